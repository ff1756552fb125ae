package game

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/crew"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

type box struct {
	deps     graph.Deps
	lo, hi   []float64
	episode  int // that lo and hi are for, or 0
	programs []*kernel.Function
	units    []float64
}

// BoxMoves reports whether a bound depends on t.
func (gm *Game) BoxMoves() bool { return gm.box.deps&graph.OnEpisode != 0 }

// BoxTurns reports whether a bound depends on t or on a knob.
func (gm *Game) BoxTurns() bool { return gm.box.deps&graph.OnTime != 0 }

// Bounds gives the box of an episode, as two profiles that are valid until the next call.
func (gm *Game) Bounds(episode int) (lo, hi []float64) {
	b := &gm.box
	if b.episode == episode || b.episode != 0 && !gm.BoxMoves() {
		return b.lo, b.hi
	}
	if b.lo == nil {
		b.lo, b.hi = make([]float64, gm.Size), make([]float64, gm.Size)
		for _, gr := range gm.Groups {
			var outputs []graph.Node
			for _, column := range gr.Columns {
				outputs = append(outputs, column.Lo, column.Hi)
			}
			b.programs = append(b.programs, gm.tabulator(outputs, gr.Size))
		}
	}
	b.episode = 0
	for k, gr := range gm.Groups {
		f := b.programs[k]
		gm.tabulate(f, nil, gr.Size, episode, func(first, lanes int) {
			for d := range gr.Dim() {
				at := gr.Position(d, first)
				copy(b.lo[at:], f.Out(2 * d)[:lanes])
				copy(b.hi[at:], f.Out(2*d + 1)[:lanes])
			}
		})
	}
	for at, lo := range b.lo {
		if !(lo <= b.hi[at] && lo < inf && b.hi[at] > -inf) {
			gm.failAt(BadInterval, at, episode)
		}
	}
	b.episode = episode
	return b.lo, b.hi
}

func (gm *Game) failAt(trouble Trouble, position, episode int) {
	gr, coordinate, member := gm.Locate(position)
	crew.Fail(&Fault{Trouble: trouble, Group: gr.Index, Member: member, Coordinate: coordinate, Episode: episode})
}

// Project moves x to the nearest point of an episode's box.
func (gm *Game) Project(episode int, x []float64) {
	lo, hi := gm.Bounds(episode)
	for k, v := range x {
		if v < lo[k] {
			x[k] = lo[k]
		} else if v > hi[k] {
			x[k] = hi[k]
		}
	}
}

// Start makes the first profile.
func (gm *Game) Start() []float64 {
	lo, hi := gm.Bounds(1)
	x := kernel.Floats(gm.Size)
	for _, gr := range gm.Groups {
		for d, column := range gr.Columns {
			at := gr.Position(d, 0)
			if column.Start == 0 {
				for k := at; k < at+gr.Size; k++ {
					x[k] = defaultStart(lo[k], hi[k])
				}
				continue
			}
			if value, ok := gm.Graph.Value(column.Start); ok {
				kernel.Fill(x[at:][:gr.Size], value)
				continue
			}
			f := gm.tabulator([]graph.Node{column.Start}, gr.Size)
			gm.tabulate(f, nil, gr.Size, 1, func(first, lanes int) { copy(x[at+first:], f.Out(0)[:lanes]) })
		}
	}
	gm.Project(1, x)
	for k, v := range x {
		if math.IsNaN(v - v) {
			gm.failAt(BadInterval, k, 1)
		}
	}
	return x
}

func defaultStart(lo, hi float64) float64 {
	if lo > -inf && hi < inf {
		return lo/2 + hi/2
	}
	return min(max(0, lo+1), hi-1)
}

// unit is the size below which an action counts as near 0: its own scale, whatever the units.
func (gm *Game) unit(column Column) graph.Node {
	g := gm.Graph
	width := g.Sub(column.Hi, column.Lo)
	size := g.Const(1)
	for _, hint := range []graph.Node{column.Lo, column.Hi, column.Start} {
		if hint != 0 {
			size = g.Select(g.And(g.Finite(hint), g.Not(g.Equal(hint, g.Const(0)))), g.Abs(hint), size)
		}
	}
	unit := g.Select(g.Finite(width), width, size)
	return g.Select(g.Less(g.Const(0), unit), g.Min(unit, g.Max(g.Const(1), g.Scale(1e-6, unit))), g.Const(1))
}

// Units gives, for each coordinate, the size below which it counts as near 0.
func (gm *Game) Units() []float64 {
	if gm.box.units == nil {
		units := make([]float64, gm.Size)
		for _, gr := range gm.Groups {
			outputs := make([]graph.Node, gr.Dim())
			for d, column := range gr.Columns {
				outputs[d] = gm.unit(column)
			}
			f := gm.tabulator(outputs, gr.Size)
			gm.tabulate(f, nil, gr.Size, 1, func(first, lanes int) {
				for d := range outputs {
					copy(units[gr.Position(d, first):], f.Out(d)[:lanes])
				}
			})
		}
		gm.box.units = units
	}
	return gm.box.units
}

// dataRanges encloses expressions of i and t, for the members from first to last.
func (gm *Game) dataRanges(first, last int, actions func(graph.Node) (interval.Interval, bool)) graph.Ranges {
	return gm.Graph.Ranges(func(n graph.Node) (interval.Interval, bool) {
		switch gm.Graph.Op(n) {
		case graph.Player:
			return interval.Whole(first+1, last+1), true
		case graph.Episode:
			return interval.Whole(1, gm.Reach), true
		case graph.Own, graph.Port:
			return actions(n)
		}
		return interval.Interval{}, false
	})
}

// columnRange encloses one coordinate over all players and episodes.
func (gm *Game) columnRange(gr *Group, d int) interval.Interval {
	column := gr.Columns[d]
	if deps := gm.Graph.Deps(column.Lo) | gm.Graph.Deps(column.Hi); deps != graph.OnPlayer {
		ranges := gm.dataRanges(0, gr.Size-1, nil)
		return interval.Action(ranges(column.Lo).Lo, ranges(column.Hi).Hi)
	}
	z := interval.Action(inf, -inf)
	for at := gr.Position(d, 0); at < gr.Position(d+1, 0); at++ {
		z.Lo, z.Hi = min(z.Lo, gm.box.lo[at]), max(z.Hi, gm.box.hi[at])
	}
	return z
}

// columnOf describes a column for the player whose number is index.
func (gm *Game) columnOf(column int, index graph.Node) Column {
	g, gr := gm.Graph, gm.columns[column]
	c := gr.Columns[column-gr.FirstColumn]
	at := func(n graph.Node) graph.Node {
		if n == 0 || !g.On(n, graph.OnPlayer) {
			return n
		}
		return g.Replace(n, g.Player(), index)
	}
	return Column{at(c.Lo), at(c.Hi), at(c.Start)}
}
