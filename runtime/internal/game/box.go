package game

import (
	"math"
	"slices"
	"sync"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// boxCode computes a group's bounds, starts and units from i and t.
type boxCode struct {
	bounds, starts, units, origins *kernel.Code
	// values is by column, for those that list them.
	values []*kernel.Code
}

type box struct{ lo, hi []float64 }

// movingBox is an evaluator's last box and units, where those depend on t or a runtime parameter.
type movingBox struct {
	box
	at        moment
	bounds    []*kernel.Function // by group
	units     []float64
	origins   []float64
	unitsAt   int
	members   []search.Members
	membersAt moment
}

// BoxMoves reports whether a bound depends on t.
func (p *Program) BoxMoves() bool { return p.boxDeps&graph.OnEpisode != 0 }

// BoxTurns reports whether a bound depends on t or on a runtime parameter.
func (p *Program) BoxTurns() bool { return p.boxDeps&graph.OnTime != 0 }

// compileBox works out the first box, and gives each column its range.
func (c *Compiler) compileBox() {
	for _, gr := range c.Groups {
		var bounds, starts, units, origins []graph.Node
		for _, column := range gr.Columns {
			bounds = append(bounds, column.Lo, column.Hi)
			units = append(units, c.unit(column))
			origins = append(origins, c.Graph.Origin(c.bounded(0, column)))
			if column.Start != 0 && c.Graph.Op(column.Start) != graph.Const {
				starts = append(starts, column.Start)
			}
		}
		gr.box = boxCode{c.tabulator(bounds, gr.Size), c.tabulator(starts, gr.Size), c.tabulator(units, gr.Size), c.tabulator(origins, gr.Size), make([]*kernel.Code, gr.Dim())}
		for d, column := range gr.Columns {
			if column.Values != nil {
				gr.box.values[d] = c.tabulator(column.Values, gr.Size)
			}
		}
	}
	if c.boxDeps != 0 {
		first := c.newBox()
		c.fillBox(first, c.bindBounds(), 1)
		c.firstBox = func() box { return first }
	} else {
		c.firstBox = sync.OnceValue(c.uniformBox)
	}
	for _, gr := range c.Groups {
		for d := range gr.Columns {
			c.ranges = append(c.ranges, graph.Column{Offset: gr.Position(d, 0), Size: gr.Size, Range: c.columnRange(gr, d)})
		}
	}
	c.Graph.SetColumns(c.ranges)
}

func (p *Program) newBox() box { return box{make([]float64, p.Size), make([]float64, p.Size)} }

// uniformBox spells out bounds that are all plain numbers, which play seldom needs.
func (p *Program) uniformBox() box {
	b := p.newBox()
	for _, column := range p.ranges {
		kernel.Fill(b.lo[column.Offset:][:column.Size], column.Range.Lo)
		kernel.Fill(b.hi[column.Offset:][:column.Size], column.Range.Hi)
	}
	return b
}

// Open reports whether some action has no bound on a side.
func (p *Program) Open() bool {
	return slices.ContainsFunc(p.ranges, func(c graph.Column) bool { return c.Range.Magnitude() == inf })
}

func isInterval(lo, hi float64) bool { return lo <= hi && lo < inf && hi > -inf }

func (c *Compiler) bindBounds() (bounds []*kernel.Function) {
	for _, gr := range c.Groups {
		bounds = append(bounds, gr.box.bounds.Bind(c.Inputs))
	}
	return bounds
}

func (c *Compiler) fillBox(b box, bounds []*kernel.Function, episode int) {
	for k, gr := range c.Groups {
		f := bounds[k]
		c.tabulate(f, nil, gr.Size, episode, func(first, lanes int) {
			for d := range gr.Dim() {
				at := gr.Position(d, first)
				copy(b.lo[at:], f.Out(2 * d)[:lanes])
				copy(b.hi[at:], f.Out(2*d + 1)[:lanes])
			}
		})
	}
	for at, lo := range b.lo {
		if !isInterval(lo, b.hi[at]) {
			c.failAt(BadInterval, at, episode)
		}
	}
}

// Bounds gives the box of an episode, as two profiles to be read before the next is asked for.
func (e *Evaluator) Bounds(episode int) (lo, hi []float64) {
	if !e.BoxTurns() {
		b := e.firstBox()
		return b.lo, b.hi
	}
	m, now := &e.moving, moment{episode, e.version}
	if !e.BoxMoves() {
		now.episode = 1
	}
	if m.bounds == nil {
		m.box, m.bounds = e.newBox(), e.bindBounds()
	}
	if m.at != now {
		m.at = moment{} // in case this fails
		e.fillBox(m.box, m.bounds, episode)
		m.at = now
	}
	return m.lo, m.hi
}

func (p *Program) failAt(trouble Trouble, position, episode int) {
	gr, coordinate, member := p.Locate(position)
	pool.Fail(&Fault{Trouble: trouble, Group: gr.Index, Member: member, Coordinate: coordinate, Episode: episode})
}

// Clamp moves x to the nearest point between an episode's bounds.
func (e *Evaluator) Clamp(episode int, x []float64) {
	if e.boxDeps == 0 {
		for _, column := range e.ranges {
			for k := column.Offset; k < column.Offset+column.Size; k++ {
				clamp(&x[k], column.Range.Lo, column.Range.Hi)
			}
		}
		return
	}
	lo, hi := e.Bounds(episode)
	for k := range x {
		clamp(&x[k], lo[k], hi[k])
	}
}

// clamp is quicker than the built-ins, and lets NaN through.
func clamp(x *float64, lo, hi float64) {
	if *x < lo {
		*x = lo
	} else if *x > hi {
		*x = hi
	}
}

// Start makes the first profile.
func (e *Evaluator) Start() []float64 { return e.StartIn(kernel.Floats(e.Size)) }

// StartIn is Start in the given memory.
func (e *Evaluator) StartIn(x []float64) []float64 {
	for _, gr := range e.Groups {
		var computed []int
		for d, column := range gr.Columns {
			at := gr.Position(d, 0)
			switch value, fixed := e.graph.Value(column.Start); {
			case column.Start == 0:
				lo, hi := e.Bounds(1)
				for k := at; k < at+gr.Size; k++ {
					x[k] = defaultStart(lo[k], hi[k])
					if column.Discrete() && lo[k] > -inf {
						x[k] = lo[k]
					}
				}
			case fixed:
				kernel.Fill(x[at:][:gr.Size], value)
			default:
				computed = append(computed, d)
			}
		}
		e.tabulateColumns(x, gr, gr.box.starts, computed)
	}
	e.Project(1, x)
	for k, v := range x {
		if math.IsNaN(v - v) {
			e.failAt(BadInterval, k, 1)
		}
	}
	return x
}

// tabulateColumns writes episode 1's outputs to the given coordinates of a group.
func (e *Evaluator) tabulateColumns(x []float64, gr *Group, code *kernel.Code, coordinates []int) {
	if coordinates == nil {
		return
	}
	f := code.Bind(e.Inputs)
	e.tabulate(f, nil, gr.Size, 1, func(first, lanes int) {
		for k, d := range coordinates {
			copy(x[gr.Position(d, first):], f.Out(k)[:lanes])
		}
	})
}

func defaultStart(lo, hi float64) float64 {
	if lo > -inf && hi < inf {
		return lo/2 + hi/2
	}
	return min(max(0, lo+1), hi-1)
}

// dataRanges encloses expressions of i and t, for the members from first to last.
func (c *Compiler) dataRanges(first, last int, actions func(graph.Node) (interval.Interval, bool)) graph.Ranges {
	return c.Graph.Ranges(func(n graph.Node) (interval.Interval, bool) {
		switch c.Graph.Op(n) {
		case graph.Player:
			return interval.Whole(first+1, last+1), true
		case graph.Episode:
			return interval.Whole(1, c.Reach), true
		case graph.Own, graph.Port:
			return actions(n)
		}
		return interval.Interval{}, false
	})
}

// columnRange encloses one coordinate over all players and episodes.
func (c *Compiler) columnRange(gr *Group, d int) interval.Interval {
	column := gr.Columns[d]
	lo, fixedLo := c.Graph.Value(column.Lo)
	hi, fixedHi := c.Graph.Value(column.Hi)
	if fixedLo && fixedHi && !isInterval(lo, hi) {
		c.failAt(BadInterval, gr.Position(d, 0), 1)
	}
	if deps := c.Graph.Deps(column.Lo) | c.Graph.Deps(column.Hi); deps != graph.OnPlayer {
		ranges := c.dataRanges(0, gr.Size-1, nil)
		return interval.Action(ranges(column.Lo).Lo, ranges(column.Hi).Hi)
	}
	from, to := gr.Position(d, 0), gr.Position(d+1, 0)
	return interval.Action(slices.Min(c.firstBox().lo[from:to]), slices.Max(c.firstBox().hi[from:to]))
}

// columnOf describes a column for the player whose number is index.
func (c *Compiler) columnOf(column int, index graph.Node) Column {
	g, gr := c.Graph, c.columns[column]
	return gr.Columns[column-gr.FirstColumn].rewritten(g.Replacer([]graph.Node{g.Player()}, []graph.Node{index}))
}
