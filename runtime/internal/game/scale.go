package game

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// This file owns scale. Each coordinate has an origin, the point of its interval nearest 0, and a
// unit, which is about how far from there the game draws it. Solvers take their steps and tolerances
// from these, so neither the script's units nor a generous box changes an answer. No proof rests on them.

const (
	// snug is by how much a box may differ from the sizes at which the game happens, and still tell them.
	snug = 1e3
	// The ladder of distances at which the game is probed: rung^−rungs to rung^rungs.
	rung  = 16.0
	rungs = 18
	// mostProbed is the largest profile that is probed although its box looks ordinary.
	mostProbed = 256
	// probedApart is how many coordinates of an action are probed one by one.
	probedApart = 8
)

// unit is the measured unit, or else a guess from the box.
func (c *Compiler) unit(column Column) graph.Node {
	if column.Unit != 0 {
		return column.Unit
	}
	g, one := c.Graph, c.Graph.Const(1)
	width := g.Sub(column.Hi, column.Lo)
	return g.Select(g.Less(g.Const(0), width), g.Min(width, one), one)
}

// Units gives each coordinate's unit.
func (e *Evaluator) Units() []float64 {
	m := &e.moving
	if m.units != nil && (m.unitsAt == e.version || e.boxDeps&graph.OnParam == 0) {
		return m.units
	}
	units := make([]float64, e.Size)
	for _, gr := range e.Groups {
		all := make([]int, gr.Dim())
		for d := range all {
			all[d] = d
		}
		e.tabulateColumns(units, gr, gr.box.units, all)
	}
	m.units, m.unitsAt = units, e.version
	return units
}

// termUnit is about the size of one term of an aggregate.
func (c *Compiler) termUnit(a *aggregate) float64 {
	g, ranges := c.Graph, c.dataRanges(0, a.group.Size-1, nil)
	term := c.dataRanges(0, a.group.Size-1, func(n graph.Node) (interval.Interval, bool) {
		column := a.group.Columns[g.Aux(n)]
		origin := ranges(g.Origin(graph.Bounded{Lo: column.Lo, Hi: column.Hi}))
		return interval.Add(origin, interval.Action(0, ranges(c.unit(column)).Hi)), true
	})(a.term)
	if width := term.Hi - term.Lo; width > 0 && width < inf {
		return width
	}
	return 1
}

// Box is the bounds of an episode, with the units. It is valid until another episode's is asked for.
type Box struct{ Lo, Hi, Units []float64 }

// Box gives that of an episode.
func (e *Evaluator) Box(episode int) Box {
	lo, hi := e.Bounds(episode)
	return Box{lo, hi, e.Units()}
}

// Side is the range of one coordinate.
func (b Box) Side(k int) search.Side { return search.Side{Lo: b.Lo[k], Hi: b.Hi[k], Unit: b.Units[k]} }

// Size is what a change in a coordinate at x is measured against.
func (b Box) Size(k int, x float64) float64 { return graph.SizeAt(x, b.Lo[k], b.Hi[k], b.Units[k]) }

// Plausible is Size, but no more than so many units on a generous side: far out there, large numbers
// are no sign of a large scale.
func (b Box) Plausible(k int, x, units float64) float64 {
	if b.Hi[k]-b.Lo[k] <= snug {
		return b.Size(k, x)
	}
	return min(b.Size(k, x), units*b.Units[k])
}

// Fine is Size for a test of accuracy, which stays relative down to a small part of the unit.
func (b Box) Fine(k int, x float64) float64 {
	return graph.SizeAt(x, b.Lo[k], b.Hi[k], argmin.NearZero*b.Units[k])
}

// Distance is the largest difference between two profiles, relative to Fine.
func (b Box) Distance(x, y []float64) (apart float64) {
	for k := range b.Units {
		apart = max(apart, math.Abs(x[k]-y[k])/b.Fine(k, x[k]))
	}
	return apart
}

// generous reports whether some interval is far wider than its guessed unit.
func (p *Program) generous() bool {
	return slices.ContainsFunc(p.ranges, func(c graph.Column) bool { return c.Range.Hi-c.Range.Lo > snug })
}

// pulls is the sign of each coordinate's slope: that of the broken constraints, or else of the cost.
func (c *Formulas) pulls() []graph.Node {
	g, zero := c.Game.Graph, c.Game.Graph.Const(0)
	breach := zero
	for k, constraint := range c.Game.ConstraintsOn(c.Group) {
		constraint.Excess = c.Excess[k]
		breach = g.Add(breach, constraint.Breach(g))
	}
	derive := g.Differentiator(c.Own, g.Opaque(g.Add(c.Cost, breach)), graph.FirstStep)
	pulls := g.Dense(derive(c.Cost), len(c.Own))
	for _, partial := range derive(breach) {
		pulls[partial.Var] = g.Select(g.Equal(partial.Slope, zero), pulls[partial.Var], partial.Slope)
	}
	return pulls
}

// A prober finds the distances from the origin at which pulls turn round.
type prober struct {
	*Evaluator
	pulls                *Outputs
	lo, hi, origin       []float64
	moved, slopes, signs []float64
	// turns holds the distances found so far, with the sign of their side, or 0.
	turns []float64
}

func newProber(e *Evaluator) *prober {
	p := &prober{Evaluator: e, pulls: e.NewOutputs(int(8*graph.Truth(e.Size > mostProbed)), (*Formulas).pulls)}
	for _, vector := range []*[]float64{&p.origin, &p.moved, &p.slopes, &p.signs, &p.turns} {
		*vector = kernel.Floats(e.Size)
	}
	p.lo, p.hi = e.Bounds(1)
	e.Project(1, p.origin)
	return p
}

// away is a point at a distance from an origin, and at least so far that rounding does not hide the side.
func away(origin, distance float64) float64 {
	return origin + math.Copysign(max(math.Abs(distance), 1e-12*math.Abs(origin)), distance)
}

// pull sets the slopes with the chosen coordinates at a distance from their origin. The others stand
// as in the given profile, or move along if that is nil.
func (p *prober) pull(others []float64, chosen func(k int) bool, distance func(k int) float64) {
	for k, origin := range p.origin {
		if chosen(k) {
			p.moved[k] = min(max(away(origin, distance(k)), p.lo[k]), p.hi[k])
		} else {
			p.moved[k] = others[k]
		}
	}
	if others == nil {
		others = p.moved
	}
	p.pulls.Each(At(1, others), p.moved, func(l *Lanes, first int) { l.StoreProfile(p.slopes, first) })
}

// climb moves the chosen coordinates up the ladder on one side, and notes where their pulls first turn.
func (p *prober) climb(others []float64, chosen func(k int) bool, side float64) {
	waiting := 0
	for k, origin := range p.origin {
		p.signs[k] = math.NaN()
		if chosen(k) && (side > 0 && origin < p.hi[k] || side < 0 && origin > p.lo[k]) {
			p.signs[k] = 0
			waiting++
		}
	}
	for step := -rungs; step <= rungs && waiting > 0; step++ {
		p.Crew.Check()
		distance := side * math.Pow(rung, float64(step))
		p.pull(others, chosen, func(int) float64 { return distance })
		for k, slope := range p.slopes {
			switch sign := p.signs[k]; {
			case math.IsNaN(sign):
			case sign*slope < 0:
				if turn := (p.moved[k] - p.origin[k]) / math.Sqrt(rung); math.Abs(turn) > math.Abs(p.turns[k]) {
					p.turns[k] = turn
				}
				fallthrough
			case p.moved[k] != away(p.origin[k], distance): // the end of the interval
				p.signs[k] = math.NaN()
				waiting--
			case sign == 0 && math.Abs(slope) > 0:
				p.signs[k] = math.Copysign(1, slope)
			}
		}
	}
}

func everyCoordinate(int) bool { return true }

// inSpeck reports whether slopes already turn or grow within a small part of a unit.
func (p *prober) inSpeck() bool {
	units := p.Units()
	within := func(share float64) func(int) float64 {
		return func(k int) float64 { return math.Copysign(share*units[k], p.hi[k]+p.lo[k]-2*p.origin[k]) }
	}
	p.pull(nil, everyCoordinate, within(math.Pow(rung, -rungs)))
	copy(p.signs, p.slopes)
	p.pull(nil, everyCoordinate, within(1/snug))
	for k, slope := range p.slopes {
		if slope*p.signs[k] < 0 || math.Abs(slope) > rung*math.Abs(p.signs[k]) {
			return true
		}
	}
	return false
}

// findTurns moves all players together, and then each alone against what was found so far.
func (p *prober) findTurns() {
	rounds, classes := 2, probedApart
	if p.Size > mostProbed {
		rounds, classes = 1, 1
	}
	p.climb(nil, everyCoordinate, 1)
	p.climb(nil, everyCoordinate, -1)
	others := kernel.Floats(p.Size)
	for range rounds {
		for k, turn := range p.turns {
			others[k] = p.origin[k] + turn/math.Sqrt(rung)
		}
		for class := range classes {
			inClass := func(k int) bool {
				_, d, _ := p.Locate(k)
				return d%classes == class
			}
			p.climb(others, inClass, 1)
			p.climb(others, inClass, -1)
		}
	}
}

// measureUnits gives the units where the box does not tell them, and otherwise nil.
func (e *Evaluator) measureUnits() []float64 {
	if e.Size > mostProbed && !e.generous() {
		return nil
	}
	p := newProber(e)
	if !e.generous() && !p.inSpeck() {
		return nil
	}
	p.findTurns()
	units, start, changed := slices.Clone(e.Units()), e.Start(), false
	for k, guess := range units {
		measured := math.Abs(p.turns[k])
		if gr, d, _ := e.Locate(k); measured == 0 && gr.Columns[d].Start != 0 {
			measured = math.Abs(start[k] - p.origin[k])
		}
		if measured > 0 && (measured < guess/rung || measured > guess*rung) {
			units[k], changed = measured, true
		}
	}
	if !changed {
		return nil
	}
	return units
}

// withUnits gives the program's spec with a unit for each coordinate.
func (p *Program) withUnits(units []float64) Spec {
	spec := p.Spec()
	for k, gr := range p.Groups {
		columns := slices.Clone(gr.Columns)
		for d := range columns {
			table := spec.Graph.AddTable(units[gr.Position(d, 0):gr.Position(d+1, 0)])
			columns[d].Unit = spec.Graph.Lookup(table, spec.Graph.Player())
		}
		spec.Groups[k].Columns = columns
	}
	return spec
}
