package game

import (
	"cmp"
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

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

// A prober finds the distances from a centre at which pulls turn round.
type prober struct {
	*Evaluator
	// probed is the episode.
	probed               int
	pulls                *Outputs
	lo, hi, origin       []float64
	moved, slopes, signs []float64
	// turns holds the distances found so far, with the sign of their side, or 0. For a pull that never
	// turns, doubles holds the distance at which it has changed by as much as it was.
	turns, doubles []float64
}

func newProber(e *Evaluator) *prober {
	p := &prober{Evaluator: e, probed: 1, pulls: e.NewOutputs(int(8*graph.Truth(e.Size > mostProbed)), (*Formulas).pulls)}
	for _, vector := range []*[]float64{&p.origin, &p.moved, &p.slopes, &p.signs, &p.turns, &p.doubles} {
		*vector = kernel.Floats(e.Size)
	}
	p.lo, p.hi = e.Bounds(1)
	e.Project(1, p.origin)

	return p
}

// away is a point at a distance from an origin, and at least so far that rounding does not hide the side.
func away(origin, distance float64) float64 {
	return origin + math.Copysign(max(math.Abs(distance), grain*math.Abs(origin)), distance)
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
	p.pulls.Each(At(p.probed, others), p.moved, func(l *Lanes, first int) { l.StoreProfile(p.slopes, first) })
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
		p.Pool.Check()
		distance := side * math.Pow(rung, float64(step))
		p.pull(others, chosen, func(int) float64 { return distance })
		for k, slope := range p.slopes {
			// A pull that vanishes at the origin, or has no limit there, changes at every size.
			if first := p.signs[k]; p.doubles[k] == 0 && first != 0 && math.Abs(slope-first) > math.Abs(first) {
				p.doubles[k] = math.Abs(p.moved[k]-p.origin[k]) / math.Sqrt(rung)
				if step <= 1-rungs || math.Abs(distance) < 1e-9*math.Abs(p.origin[k]) {
					p.doubles[k] = math.NaN()
				}
			}
			switch sign := p.signs[k]; {
			case math.IsNaN(sign):
			case sign > 0 && slope < 0 || sign < 0 && slope > 0:
				if turn := (p.moved[k] - p.origin[k]) / math.Sqrt(rung); math.Abs(turn) > math.Abs(p.turns[k]) {
					p.turns[k] = turn
				}
				fallthrough
			case p.moved[k] != away(p.origin[k], distance): // the end of the interval
				p.signs[k] = math.NaN()
				waiting--
			case sign == 0 && math.Abs(slope) > 0:
				p.signs[k] = slope
			}
		}
	}
}

func everyCoordinate(int) bool { return true }

// inSpeck reports whether slopes already change by as much as they are within a small part of a unit.
func (p *prober) inSpeck() bool {
	units := p.Units()
	within := func(share float64) func(int) float64 {
		return func(k int) float64 { return math.Copysign(share*units[k], p.hi[k]+p.lo[k]-2*p.origin[k]) }
	}
	p.pull(nil, everyCoordinate, within(math.Pow(rung, -rungs)))
	copy(p.signs, p.slopes)
	p.pull(nil, everyCoordinate, within(1/snug))
	for k, slope := range p.slopes {
		if first := p.signs[k]; slope != first && !(math.Abs(slope-first) < 0.9*math.Abs(first)) {
			return true
		}
	}
	return false
}

// alone moves each player against a profile, a few classes of their coordinates in turn.
func (p *prober) alone(others []float64) {
	classes := probedApart
	if p.Size > mostProbed {
		classes = 1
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

// findTurns moves each player alone against the given profile. Where that shows nothing, as at the
// origin of a contest or of a game without constants, all move together. Then each answers the others' turns.
func (p *prober) findTurns(others []float64) {
	p.alone(others)
	if found := slices.Clone(p.turns); p.Singular || slices.Contains(found, 0) {
		p.climb(nil, everyCoordinate, 1)
		p.climb(nil, everyCoordinate, -1)
		for k, turn := range found {
			if turn != 0 && (!p.Singular || others[k] != p.origin[k]) {
				p.turns[k] = turn
			}
		}
	}
	if p.Size > mostProbed {
		return
	}
	others = slices.Clone(others)
	for k, turn := range p.turns {
		if others[k] == p.origin[k] {
			others[k] += turn / math.Sqrt(rung)
		}
	}
	p.alone(others)
	if p.Singular {
		p.settleTurns(others)
	}
}

// settleTurns has the coordinates answer each other's turns until those stand still, and takes the result if it lies
// far off. A move of all by one distance misleads where a cost holds a ratio of actions in different units.
func (p *prober) settleTurns(others []float64) {
	first, turns, guesses := slices.Clone(p.turns), slices.Clone(p.turns), p.Units()
	settled := false
	for round := 0; round < rungs && !settled; round++ {
		for k, turn := range turns {
			others[k] = min(max(p.origin[k]+cmp.Or(turn, guesses[k]), p.lo[k]), p.hi[k])
		}
		clear(p.turns)
		p.alone(others)
		for k, answer := range p.turns {
			p.turns[k] = cmp.Or(answer, turns[k])
		}
		settled = largestRatio(p.turns, turns) <= rung/2
		for k, answer := range p.turns { // half way, since whole steps may cycle
			turns[k] = math.Copysign(math.Sqrt(math.Abs(answer*cmp.Or(turns[k], answer))), answer)
		}
	}
	if !settled || largestRatio(p.turns, first) <= snug {
		copy(p.turns, first)
	}
}

// largestRatio is the largest factor by which the sizes of two lists differ in one place.
func largestRatio(a, b []float64) float64 {
	largest := 1.0
	for k := range a {
		if a[k] != b[k] {
			largest = max(largest, math.Abs(a[k]/b[k]), math.Abs(b[k]/a[k]))
		}
	}
	return largest
}

// measure gives the centres and units where the box does not tell them, and otherwise nil.
func (e *Evaluator) measure() (centres, units []float64) {
	centres, units = e.probe()
	if !e.Numeric {
		return centres, units
	}
	probed := units != nil
	if !probed {
		box := e.Box(1)
		centres, units = slices.Clone(box.Origins), slices.Clone(box.Units)
	}
	if !e.suitDifferences(centres, units) && !probed {
		return nil, nil
	}
	return centres, units
}

// suitDifferences raises each unit until it changes the player's cost by a fair part of itself: a difference over
// less is lost in the cost's rounding. No unit outgrows its interval or its centre's distance from 0.
func (e *Evaluator) suitDifferences(centres, units []float64) (changed bool) {
	lo, hi := e.Bounds(1)
	most, moved := make([]float64, e.Size), kernel.Floats(e.Size)
	raising := false
	for k, centre := range centres {
		most[k] = min(math.Abs(centre), hi[k]-lo[k])
		raising = raising || units[k] < most[k]
	}
	held, costs := make([]float64, e.Players), make([]float64, e.Players)
	for raising {
		for k, centre := range centres {
			step := units[k] * graph.Truth(units[k] < most[k])
			moved[k] = centre + step
			if moved[k] > hi[k] {
				moved[k] = max(centre-step, lo[k])
			}
		}
		e.Varying(At(1, centres), held, nil)
		e.Varying(At(1, centres), costs, moved)
		raising = false
		for k, unit := range units {
			gr, _, member := e.Locate(k)
			player := gr.FirstPlayer + member
			if unit < most[k] && math.Abs(costs[player]-held[player]) < math.Abs(held[player])/4 {
				units[k] = min(4*unit, most[k])
				raising, changed = true, true
			}
		}
	}
	return changed
}

// probe is measure by the places where pulls turn.
func (e *Evaluator) probe() (centres, units []float64) {
	if e.Size > mostProbed && !e.wide() {
		return nil, nil
	}
	p := newProber(e)
	centres, units = slices.Clone(p.origin), slices.Clone(e.Units())
	changed := (e.wide() || p.inSpeck()) && p.fit(centres, units)
	if p.locate(centres, units) || changed {
		return centres, units
	}
	return nil, nil
}

// fit changes the units and centres that are far off, and reports whether there are any.
func (p *prober) fit(centres, units []float64) (changed bool) {
	start := p.Start()
	for k := range start {
		if gr, d, _ := p.Locate(k); gr.Columns[d].Start == 0 {
			start[k] = p.origin[k]
		}
	}
	p.findTurns(start)
	for k, guess := range units {
		measured := math.Abs(cmp.Or(p.turns[k], start[k]-p.origin[k]))
		if p.turns[k] == 0 && p.doubles[k] > 0 && p.doubles[k] < p.hi[k]-p.lo[k] {
			measured = p.doubles[k]
		}

		if measured > 0 && (measured < guess/rung || measured > guess*rung) {
			units[k], changed = measured, true
		}
	}
	return p.wide() && p.recentre(start, centres, units) || changed
}

// recentre measures from a distant start, or from the one end of an open interval, the coordinates
// that all happen close to it. It reports whether there are any.
func (p *prober) recentre(start, centres, units []float64) (changed bool) {
	for k, x := range start {
		p.origin[k] = x
		if x == centres[k] && (p.lo[k] == -inf) != (p.hi[k] == inf) {
			p.origin[k] = min(max(-math.Copysign(inf, p.lo[k]+p.hi[k]), p.lo[k]), p.hi[k])
		}
	}
	if slices.Equal(p.origin, centres) {
		return false
	}
	clear(p.turns)
	clear(p.doubles)
	p.alone(slices.Clone(p.origin))
	for k, turn := range p.turns {
		unit := math.Abs(cmp.Or(turn, p.doubles[k]))
		if !(unit > 0) {
			unit = min(p.origin[k]-p.lo[k], p.hi[k]-p.origin[k])
		}
		if unit > 0 && unit*distant < math.Abs(p.origin[k]-centres[k]) && p.hi[k]-p.lo[k] > snug {
			centres[k], units[k], changed = p.origin[k], unit, true
		}
	}
	return changed
}

// scaled gives the program's spec with a centre and a unit for each coordinate.
func (p *Program) scaled(centres, units []float64) Spec {
	spec := p.Spec()
	g := spec.Graph
	for k, gr := range p.Groups {
		columns := slices.Clone(gr.Columns)
		for d := range columns {
			column := &columns[d]
			from := gr.Position(d, 0)
			to := gr.Position(d+1, 0)
			column.Unit = g.Lookup(g.AddTable(units[from:to]), g.Player())
			column.Centre = g.Clamp(g.Lookup(g.AddTable(centres[from:to]), g.Player()), column.Lo, column.Hi)
		}
		spec.Groups[k].Columns = columns
	}
	return spec
}
