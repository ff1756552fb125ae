package game

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/extremum"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// View is the game as one player of a cohort sees it: a box of a few inputs, however many
// players there are. It treats ports as independent, so it covers all that can occur, and more.
type View struct {
	// Leaves are the own action, the ports, any runtime parameters, i and t.
	Leaves []graph.Node
	// Variables describes all leaves but the last two.
	Variables []graph.Bounded
	// Box covers all members and episodes.
	Box []interval.Interval
	// Used lists the leaves that matter to the expressions that the view was made for.
	Used []int
	// Ranges encloses any expression over the box.
	Ranges graph.Ranges

	bounds *kernel.Function // of i and t: each variable's lower bound, upper bound and unit
	loaded [2]float64
	zoom   float64
	cohort *Formulas
}

// NewView makes a view for the given expressions.
func (c *Formulas) NewView(of []graph.Node) *View {
	g, variables := c.Game.Graph, c.Variables()
	for _, param := range g.Find(of, graph.OnParam, func(n graph.Node) bool { return g.IsParam(n) && !g.Open(n) }) {
		z := c.Ranges(param)
		variables = append(variables, graph.Bounded{Node: param, Lo: g.Const(z.Lo), Hi: g.Const(z.Hi), Unit: g.Const(1)})
	}
	return c.newView(variables, c.Ranges, of)
}

func (c *Formulas) newView(variables []graph.Bounded, ranges graph.Ranges, of []graph.Node) *View {
	g := c.Game.Graph
	v := &View{Leaves: append(graph.Leaves(variables), g.Player(), g.Episode()), Variables: variables, Ranges: ranges, zoom: 1, cohort: c}
	for _, leaf := range v.Leaves {
		z := ranges(leaf)
		z.Flags &^= interval.Broken
		v.Box = append(v.Box, z)
	}
	v.Box[len(variables)+1].Hi = c.Game.lastPlayed()
	var bounds []graph.Node
	for _, variable := range variables {
		bounds = append(bounds, variable.Lo, variable.Hi, variable.Unit)
	}
	v.bounds = c.Game.tabulator(bounds, 1).Bind(c.Game.Inputs)
	v.Used = kernel.Used(g, v.Leaves, of)
	for _, k := range kernel.Used(g, v.Leaves[len(variables):], bounds) {
		if leaf := v.Leaves[len(variables)+k]; len(kernel.Used(g, []graph.Node{leaf}, of)) == 0 {
			v.Used = append(v.Used, len(variables)+k)
		}
	}
	return v
}

// lastPlayed is the horizon, unless the game was compiled to go on past it.
func (gm *Program) lastPlayed() float64 {
	if gm.Reach > gm.Episodes+1 {
		return float64(gm.Reach)
	}
	return float64(gm.Episodes)
}

// Interval gives the bounds of a variable for the player and episode of a point.
func (v *View) Interval(k int, point []float64) (lo, hi, unit float64) {
	if who := [2]float64(point[len(point)-2:]); who != v.loaded {
		v.bounds.In(0)[0], v.bounds.In(1)[0], v.loaded = who[0], who[1], who
		v.bounds.Run(1)
	}
	return v.bounds.Out(3 * k)[0], v.bounds.Out(3*k + 1)[0], v.bounds.Out(3*k + 2)[0]
}

// Span is the window of Interval.
func (v *View) Span(k int, point []float64) (from, to float64) {
	lo, hi, unit := v.Interval(k, point)
	from, to = v.cohort.Game.Cover(lo, hi, unit)
	return argmin.Zoom(from, to, unit, v.zoom)
}

// Near reports whether a point lies in its player's window.
func (v *View) Near(point []float64) bool {
	for _, k := range v.Used {
		if k < len(point)-2 {
			if from, to := v.Span(k, point); point[k] < from || point[k] > to {
				return false
			}
		}
	}
	return true
}

// Beyond scales up a point's variables on their open sides, and reports whether it has any.
func (v *View) Beyond(point []float64, factor float64) (moved bool) {
	for k, x := range point[:len(point)-2] {
		if lo, hi, _ := v.Interval(k, point); x > 0 && hi == inf || x < 0 && lo == -inf {
			point[k], moved = factor*x, true
		}
	}
	return moved
}

// Explore visits count samples at every scale, each placed in point.
func (v *View) Explore(point []float64, count int, visit func()) {
	for _, v.zoom = range v.cohort.Game.Zooms() {
		extremum.Samples(len(v.Used), count, func(shares []float64) {
			v.cohort.Game.Check()
			v.Place(point, shares)
			visit()
		})
	}
	v.zoom = 1
}

// Place sets a point from a share of each used leaf's range.
func (v *View) Place(point, shares []float64) {
	variables, c := len(point)-2, v.cohort
	clear(point)
	for at, k := range v.Used {
		point[k] = shares[at]
	}
	point[variables] = float64(c.Member(min(int(point[variables]*float64(c.Count)), c.Count-1)) + 1)
	if share, last := point[variables+1], c.Game.lastPlayed(); last > 1e9 { // open-ended play starts early all the same
		point[variables+1] = math.Floor(math.Pow(last, share))
	} else {
		point[variables+1] = min(math.Floor(share*last)+1, last)
	}
	for k := range variables {
		lo, hi, unit := v.Interval(k, point)
		point[k] = c.Game.Sample(lo, hi, unit, point[k], v.zoom)
	}
}

// Alike reports whether the expressions and their box are the same for all members.
func (v *View) Alike() bool { return !slices.Contains(v.Used, len(v.Leaves)-2) }

// Steady reports whether the ports mean the same in every episode.
func (c *Formulas) Steady() bool {
	g := c.Game.Graph
	return !slices.ContainsFunc(c.ports, func(p *port) bool {
		if p.aggregate != nil {
			return g.On(p.aggregate.term, graph.OnEpisode)
		}
		return g.On(p.whose, graph.OnEpisode)
	})
}

// Tangled lists the variables of a view that an expression reads and that cannot move freely: the
// aggregates that share some action with another port, and those ports.
func (c *Formulas) Tangled(n graph.Node) (variables []int) {
	g, readers, summed := c.Game.Graph, map[int][]int{}, map[int]bool{}
	for _, leaf := range g.Find([]graph.Node{n}, graph.OnOthers, func(n graph.Node) bool { return g.Op(n) == graph.Port }) {
		p := c.ports[g.Aux(leaf)]
		if p.aggregate == nil {
			readers[p.column] = append(readers[p.column], len(c.Own)+p.number)
			continue
		}
		for _, own := range g.Find([]graph.Node{p.aggregate.term}, graph.OnOwn, func(n graph.Node) bool { return g.Op(n) == graph.Own }) {
			column := p.aggregate.group.FirstColumn + g.Aux(own)
			readers[column], summed[column] = append(readers[column], len(c.Own)+p.number), true
		}
	}
	for column := range summed {
		if len(readers[column]) > 1 {
			variables = append(variables, readers[column]...)
		}
	}
	slices.Sort(variables)
	return slices.Compact(variables)
}
