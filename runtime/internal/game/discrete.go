package game

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// Discrete reports whether some action is.
func (p *Program) Discrete() bool { return p.discrete > 0 }

// Finite reports whether all actions are discrete.
func (p *Program) Finite() bool { return p.discrete == len(p.columns) }

// Discrete reports whether some action of the group is.
func (gr *GroupSpec) Discrete() bool { return slices.ContainsFunc(gr.Columns, Column.Discrete) }

// members gives each coordinate's in an episode, or nil if none is discrete. They are valid as Bounds are.
func (e *Evaluator) members(episode int) []search.Members {
	m, now := &e.moving, moment{episode, e.version}
	if !e.BoxTurns() {
		now = moment{1, 0}
	}
	if !e.Discrete() || m.membersAt == now {
		return m.members
	}
	m.members = slices.Grow(m.members[:0], e.Size)[:e.Size]
	for _, gr := range e.Groups {
		for d, column := range gr.Columns {
			members := m.members[gr.Position(d, 0):][:gr.Size]
			for k := range members {
				members[k].Whole = column.Whole
			}
			if column.Values != nil {
				e.listValues(members, gr.box.values[d], column, episode)
			}
		}
	}
	m.membersAt = now
	return m.members
}

func (e *Evaluator) listValues(members []search.Members, code *kernel.Code, column Column, episode int) {
	f, count := code.Bind(e.Inputs), 1
	if slices.ContainsFunc(column.Values, func(n graph.Node) bool { return e.graph.On(n, graph.OnPlayer) }) {
		count = len(members)
	}
	e.tabulate(f, nil, count, episode, func(first, lanes int) {
		for lane := range lanes {
			values := make([]float64, len(column.Values))
			for k := range values {
				values[k] = f.Out(k)[lane]
			}
			members[first+lane] = search.Listed(values)
		}
	})
	for k := count; k < len(members); k++ {
		members[k] = members[0]
	}
}

// Project moves x to the nearest profile of an episode's box in which discrete actions are members of their sets.
func (e *Evaluator) Project(episode int, x []float64) {
	e.Clamp(episode, x)
	if !e.Discrete() {
		return
	}
	lo, hi := e.Bounds(episode)
	for k, members := range e.members(episode) {
		x[k] = search.Side{Lo: lo[k], Hi: hi[k], Members: members}.Nearest(x[k])
	}
}

// Profiles is how many a finite game has, and infinite for any other.
func (b Box) Profiles() float64 {
	count := 1.0
	for k := range b.Lo {
		count *= b.Side(k).Count()
	}
	return math.Round(count)
}
