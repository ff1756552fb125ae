package game

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// This file owns scale. Each coordinate has an origin, as a rule the point of its interval nearest 0,
// and a unit, which is about how far from there the game draws it. Solvers take their steps and tolerances
// from these, so neither the script's units nor a wide box changes an answer. No bound that is proved rests on them.

const (
	// snug is by how much a box may differ from the sizes at which the game happens, and still tell them.
	snug = 1e3
	// distant is how many units from its origin a coordinate must happen, to be given another.
	distant = 64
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

// bounded describes a variable that stands for a column.
func (c *Compiler) bounded(n graph.Node, column Column) graph.Bounded {
	return graph.Bounded{Node: n, Lo: column.Lo, Hi: column.Hi, Unit: c.unit(column), Centre: column.Centre, Set: column.Set}
}

// Units gives each coordinate's unit.
func (e *Evaluator) Units() []float64 {
	m := &e.moving
	if m.units != nil && (m.unitsAt == e.version || e.boxDeps&graph.OnParam == 0) {
		return m.units
	}
	units, origins := make([]float64, e.Size), make([]float64, e.Size)

	for _, gr := range e.Groups {
		all := make([]int, gr.Dim())
		for d := range all {
			all[d] = d
		}
		e.tabulateColumns(units, gr, gr.box.units, all)
		e.tabulateColumns(origins, gr, gr.box.origins, all)
	}
	m.units, m.origins, m.unitsAt = units, origins, e.version
	return units
}

// termUnit is about the size of one term of an aggregate.
func (c *Compiler) termUnit(a *aggregate) float64 {
	g, ranges := c.Graph, c.dataRanges(0, a.group.Size-1, nil)
	term := c.dataRanges(0, a.group.Size-1, func(n graph.Node) (interval.Interval, bool) {
		column := a.group.Columns[g.Aux(n)]
		origin := ranges(g.Origin(c.bounded(0, column)))
		return interval.Add(origin, interval.Action(0, ranges(c.unit(column)).Hi)), true
	})(a.term)
	if width := term.Hi - term.Lo; width > 0 && width < inf {
		return width
	}
	return 1
}

// Box is the bounds of an episode, with the units. It is valid until another episode's is asked for.
type Box struct {
	Lo, Hi, Units, Origins []float64
	// Members is nil unless some action is discrete.
	Members []search.Members
}

// Box gives that of an episode.
func (e *Evaluator) Box(episode int) Box {
	lo, hi := e.Bounds(episode)
	units := e.Units()
	if e.growth.units != nil && e.growth.at == (moment{episode, e.version}) {
		units = e.growth.units
	}
	return Box{lo, hi, units, e.moving.origins, e.members(episode)}
}

// Side is the range of one coordinate.
func (b Box) Side(k int) search.Side {
	side := search.Side{Lo: b.Lo[k], Hi: b.Hi[k], Unit: b.Units[k], Centre: b.Origins[k]}
	if b.Members != nil {
		side.Members = b.Members[k]
	}
	return side
}

// Size is what a change in a coordinate at x is measured against.
func (b Box) Size(k int, x float64) float64 { return graph.SizeAt(x, b.Origins[k], b.Units[k]) }

// Plausible is Size, but no more than so many units on a wide side: far out there, large numbers
// are no sign of a large scale.
func (b Box) Plausible(k int, x, units float64) float64 {
	if b.Hi[k]-b.Lo[k] <= snug {
		return b.Size(k, x)
	}
	return min(b.Size(k, x), units*b.Units[k])
}

// Remote reports whether some coordinate of a profile lies far out for its unit.
func (b Box) Remote(x []float64) bool {
	for k, unit := range b.Units {
		if math.Abs(x[k]-b.Origins[k]) > snug*unit {
			return true
		}
	}
	return false
}

// Fine is Size for a test of accuracy, which stays relative down to a small part of the unit.
func (b Box) Fine(k int, x float64) float64 {
	return graph.SizeAt(x, b.Origins[k], argmin.NearZero*b.Units[k])
}

// Distance is the largest difference between two profiles, relative to Fine.
func (b Box) Distance(x, y []float64) (apart float64) {
	for k := range b.Units {
		apart = max(apart, math.Abs(x[k]-y[k])/b.Fine(k, x[k]))
	}
	return apart
}

// wide reports whether some interval is far wider than its guessed unit.
func (p *Program) wide() bool {
	return slices.ContainsFunc(p.ranges, func(c graph.Column) bool { return c.Range.Hi-c.Range.Lo > snug })
}
