package game

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// View is the game as one player of a cohort sees it: a box of a few inputs, however many
// players there are. It treats ports as independent, so it covers all that can occur, and more.
type View struct {
	// Leaves are the own action, the ports, any runtime parameters, i and t.
	Leaves []graph.Node
	// Variables describes all leaves but the last two.
	Variables []graph.Bounded
	// Domain covers all members and episodes.
	Domain search.Domain
	// Used lists the leaves that matter to the expressions that the view was made for.
	Used []int
	// Ranges encloses any expression over the domain.
	Ranges graph.Ranges

	// bounds and limits give, from i and t, each variable's lower bound, upper bound, unit and origin.
	bounds   *kernel.Function
	limits   *kernel.Enclosure
	loaded   [2]float64
	narrowed []interval.Interval
	cohort   *Formulas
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
	v := &View{Leaves: append(graph.Leaves(variables), g.Player(), g.Episode()), Variables: variables, Ranges: ranges, cohort: c}
	var bounds []graph.Node
	for _, variable := range variables {
		z := ranges(variable.Node)
		origin := ranges(g.Origin(variable))
		v.Domain = append(v.Domain, search.Side{Lo: z.Lo, Hi: z.Hi, Unit: max(ranges(variable.Unit).Lo, 1e-100), Centre: min(max(0, origin.Lo), origin.Hi)})
		bounds = append(bounds, variable.Lo, variable.Hi, variable.Unit, g.Origin(variable))
	}
	players := ranges(g.Player())
	v.Domain = append(v.Domain, search.WholeSide(players.Lo, players.Hi), search.WholeSide(1, c.Game.lastPlayed()))
	v.bounds = c.Game.tabulator(bounds, 1).Bind(c.Game.Inputs)
	if slices.ContainsFunc(bounds, func(n graph.Node) bool { return g.On(n, graph.OnPlayer|graph.OnEpisode) }) {
		v.limits = kernel.NewEnclosure(g, v.Leaves[len(variables):], bounds)
	}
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

// Box is the whole domain, with its open ends.
func (v *View) Box() []interval.Interval {
	box := make([]interval.Interval, len(v.Domain))
	for k, side := range v.Domain {
		box[k] = side.Range()
		box[k].Lo, box[k].Hi = side.Lo, side.Hi
	}
	return box
}

// Narrowed is a part of the domain within the bounds of its own players and episodes, until the next call.
func (v *View) Narrowed(box []interval.Interval) []interval.Interval {
	if v.limits == nil {
		return box
	}
	v.narrowed = append(v.narrowed[:0], box...)
	limits := v.limits.Over(box[len(v.Variables):])
	for k := range v.Variables {
		z, lo, hi := &v.narrowed[k], limits[4*k].Lo, limits[4*k+1].Hi
		z.Lo, z.Hi = min(max(z.Lo, lo), hi), max(min(z.Hi, hi), lo)
	}
	return v.narrowed
}

// NewSpot returns a function that gives a point of the domain as a box, within its player's bounds.
func (v *View) NewSpot() func(point []float64) []interval.Interval {
	box := v.Box()
	return func(point []float64) []interval.Interval {
		for k, x := range point {
			box[k].Lo, box[k].Hi = x, x
		}
		return v.Narrowed(box)
	}
}

// Side gives the range of a variable for the player and episode of a point.
func (v *View) Side(k int, point []float64) search.Side {
	if who := [2]float64(point[len(point)-2:]); who != v.loaded {
		v.bounds.In(0)[0], v.bounds.In(1)[0], v.loaded = who[0], who[1], who
		v.bounds.Run(1)
	}
	side := v.bounds.Outputs()[4*k*v.bounds.Stride:]
	return search.Side{Lo: side[0], Hi: side[v.bounds.Stride], Unit: side[2*v.bounds.Stride], Centre: side[3*v.bounds.Stride]}
}

// Near reports whether a point lies in its player's window.
func (v *View) Near(point []float64) bool {
	return !slices.ContainsFunc(v.Used, func(k int) bool {
		if k >= len(v.Variables) {
			return false
		}
		from, to := v.Side(k, point).Window()
		return point[k] < from || point[k] > to
	})
}

// Explore visits count samples, each placed in point.
func (v *View) Explore(point []float64, count int, visit func()) {
	search.Samples(len(v.Used), count, func(shares []float64) {
		v.cohort.Game.Check()
		v.Place(point, shares)
		visit()
	})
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
		point[k] = v.Side(k, point).Sample(point[k])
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
