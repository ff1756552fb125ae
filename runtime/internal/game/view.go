package game

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// View is the game as one player of a cohort sees it: a box of a few inputs, however many
// players there are. It treats ports as independent, so it covers all that can occur, and more.
type View struct {
	// Leaves are the own action, the ports, any knobs, i and t.
	Leaves []graph.Node
	// Variables describes all leaves but the last two.
	Variables []graph.Bounded
	// Box covers all members and episodes.
	Box []interval.Interval
	// Used lists the leaves that matter to the expressions that the view was made for.
	Used []int

	bounds *kernel.Function // of i and t: each variable's lower bound, upper bound and unit
	loaded [2]float64
	cohort *Cohort
}

// NewView makes a view for the given expressions.
func (c *Cohort) NewView(of []graph.Node) *View {
	g, variables := c.Game.Graph, c.Variables()
	for _, knob := range g.Find(of, graph.OnKnob, func(n graph.Node) bool { return g.Op(n) == graph.Lookup && g.Table(n).Knob }) {
		z := c.Ranges(knob)
		variables = append(variables, graph.Bounded{Node: knob, Lo: g.Const(z.Lo), Hi: g.Const(z.Hi), Unit: g.Const(1)})
	}
	return c.newView(variables, c.Ranges, of)
}

func (c *Cohort) newView(variables []graph.Bounded, ranges graph.Ranges, of []graph.Node) *View {
	g := c.Game.Graph
	v := &View{Leaves: append(graph.Leaves(variables), g.Player(), g.Episode()), Variables: variables, cohort: c}
	for _, leaf := range v.Leaves {
		z := ranges(leaf)
		z.Flags &^= interval.Broken
		v.Box = append(v.Box, z)
	}
	v.Box[len(variables)+1].Hi = float64(c.Game.Episodes)
	var bounds []graph.Node
	for _, variable := range variables {
		bounds = append(bounds, variable.Lo, variable.Hi, variable.Unit)
	}
	v.bounds = c.Game.tabulator(bounds, 1)
	v.Used = kernel.Used(g, v.Leaves, of)
	for _, k := range kernel.Used(g, v.Leaves[len(variables):], bounds) {
		if leaf := v.Leaves[len(variables)+k]; len(kernel.Used(g, []graph.Node{leaf}, of)) == 0 {
			v.Used = append(v.Used, len(variables)+k)
		}
	}
	return v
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
func (v *View) Span(k int, point []float64) (from, to float64) { return Window(v.Interval(k, point)) }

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

// Place sets a point from a share of each used leaf's range.
func (v *View) Place(point, shares []float64, stretch func(share, from, to float64, openBelow, openAbove bool) float64) {
	variables, c := len(point)-2, v.cohort
	clear(point)
	for at, k := range v.Used {
		point[k] = shares[at]
	}
	point[variables] = float64(c.Member(min(int(point[variables]*float64(c.Count)), c.Count-1)) + 1)
	point[variables+1] = min(math.Floor(point[variables+1]*float64(c.Game.Episodes))+1, float64(c.Game.Episodes))
	for k := range variables {
		lo, hi, unit := v.Interval(k, point)
		from, to := Window(lo, hi, unit)
		point[k] = stretch(point[k], from, to, lo == -inf, hi == inf)
	}
}

// Alike reports whether the expressions and their box are the same for all members.
func (v *View) Alike() bool { return !slices.Contains(v.Used, len(v.Leaves)-2) }

// Joint is a small game spelt out in full, with a leaf for each coordinate of the profile.
type Joint struct {
	// Costs is by player.
	Costs     []graph.Node
	Variables []graph.Bounded
	Ranges    graph.Ranges

	game *Game
}

// Joint spells the game out. Its size is that of a dense Jacobian.
func (gm *Game) Joint() *Joint {
	g, joint := gm.Graph, &Joint{game: gm}
	data := gm.dataRanges(0, 0, nil)
	joint.Ranges = gm.dataRanges(0, 0, func(n graph.Node) (interval.Interval, bool) {
		v := joint.Variables[g.Aux(n)]
		return interval.Action(data(v.Lo).Lo, data(v.Hi).Hi), true
	})
	for position := range gm.Size {
		gr, d, member := gm.Locate(position)
		column := gm.columnOf(gr.FirstColumn+d, g.Const(float64(member+1)))
		joint.Variables = append(joint.Variables, graph.Bounded{Node: g.Own(position), Lo: column.Lo, Hi: column.Hi, Unit: gm.unit(column)})
	}
	r := &resolver{Graph: g, cohort: &Cohort{Game: gm, Count: 1, Ranges: data}}
	r.resolve = g.Rewriter(func(n graph.Node, resolve func(graph.Node) graph.Node) graph.Node {
		switch args := g.Args(n); g.Op(n) {
		case graph.Reduce:
			op, level := g.Reduction(n)
			return r.unroll(op, g.Binder(level), resolve(args[0]), resolve(args[1]), args[2])
		case graph.Read:
			gr, index := gm.columns[g.Aux(n)], resolve(args[0])
			action := g.Own(gr.Position(g.Aux(n)-gr.FirstColumn, 0))
			for member := 1; member < gr.Size; member++ {
				action = g.Select(g.Equal(index, g.Const(float64(member+1))), g.Own(gr.Position(g.Aux(n)-gr.FirstColumn, member)), action)
			}
			return action
		}
		return 0
	})
	settle := g.Settler(joint.Ranges)
	for _, gr := range gm.Groups {
		cost := gm.Inward(gr.Cost)
		for member := range gr.Size {
			joint.Costs = append(joint.Costs, settle(r.resolve(g.Replace(cost, g.Player(), g.Const(float64(member+1))))))
		}
	}
	return joint
}

// NewView makes a view of the whole profile for the given expressions.
func (j *Joint) NewView(of []graph.Node) *View {
	return j.game.Cohorts[0].newView(j.Variables, j.Ranges, of)
}

// Steady reports whether the ports mean the same in every episode.
func (c *Cohort) Steady() bool {
	g := c.Game.Graph
	return !slices.ContainsFunc(c.ports, func(p *port) bool {
		if p.aggregate != nil {
			return g.On(p.aggregate.term, graph.OnEpisode)
		}
		return g.On(p.whose, graph.OnEpisode)
	})
}
