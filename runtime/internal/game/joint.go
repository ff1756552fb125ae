package game

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// Joint is a small game spelt out in full, with a leaf for each coordinate of the profile.
type Joint struct {
	// Costs is by player.
	Costs     []graph.Node
	Variables []graph.Bounded
	Ranges    graph.Ranges
	// Constraints holds each group's own, by member, and then the shared ones.
	Constraints []Constraint

	game *Compiler
}

// Joint spells the game out. Its size is that of a dense Jacobian.
func (gm *Compiler) Joint() *Joint {
	g, joint := gm.Graph, &Joint{game: gm}
	data := gm.dataRanges(0, 0, nil)
	joint.Ranges = gm.dataRanges(0, 0, func(n graph.Node) (interval.Interval, bool) {
		v := joint.Variables[g.Aux(n)]
		return interval.Action(data(v.Lo).Lo, data(v.Hi).Hi), true
	})
	for position := range gm.Size {
		gr, d, member := gm.Locate(position)
		column := gm.columnOf(gr.FirstColumn+d, g.Const(float64(member+1)))
		joint.Variables = append(joint.Variables, gm.bounded(g.Own(position), column))
	}
	r := newResolver(&Formulas{Cohort: &Cohort{Count: 1}, Game: gm, Ranges: data})
	r.resolve = g.Rewriter(func(n graph.Node, resolve func(graph.Node) graph.Node) graph.Node {
		switch g.Op(n) {
		case graph.Reduce:
			l := g.Loop(n)
			l.First, l.Last = resolve(l.First), resolve(l.Last)
			if shortest, longest := r.span(g.Length(l)); !isLong(longest) || l.Op == graph.Mul {
				return r.unroll(l, shortest, longest)
			}
		case graph.Read:
			column := gm.ranges[g.Aux(n)]
			return g.Pick(g.Array(graph.Leaves(joint.Variables[column.Offset:][:column.Size])), resolve(g.Args(n)[0]))
		}
		return 0
	})
	settle, cancel := g.Settler(joint.Ranges), g.Canceller(joint.Ranges)
	spell := func(n graph.Node, member int) graph.Node {
		n = g.Replace(gm.Inward(n), g.Player(), g.Const(float64(member+1)))
		return cancel(settle(r.resolve(n)))
	}
	add := func(constraints []Constraint, members int) {
		for _, c := range constraints {
			general := c.Excess
			for member := range members {
				c.Excess = spell(general, member)
				joint.Constraints = append(joint.Constraints, c)
			}
		}
	}
	for _, gr := range gm.Groups {
		for member := range gr.Size {
			joint.Costs = append(joint.Costs, spell(gr.Cost, member))
		}
		add(gr.Constraints, gr.Size)
	}
	add(gm.Shared, 1)
	return joint
}

// ConstraintsOn lists a player's own constraints, then the shared ones.
func (j *Joint) ConstraintsOn(player int) (constraints []Constraint) {
	own, member := j.game.Member(player)
	rest := j.Constraints
	for _, gr := range j.game.Groups {
		for range gr.Constraints {
			if gr == own {
				constraints = append(constraints, rest[member])
			}
			rest = rest[gr.Size:]
		}
	}
	return append(constraints, rest...)
}

// NewView makes a view of the whole profile for the given expressions.
func (j *Joint) NewView(of []graph.Node) *View {
	return j.game.Cohorts[0].newView(j.Variables, j.Ranges, of)
}

// Problem is the minimisation of an expression over all allowed profiles. Its one input is t.
func (j *Joint) Problem(cost graph.Node) search.Problem {
	gm := j.game
	p := search.Problem{Graph: gm.Graph, Inputs: []graph.Node{gm.Graph.Episode()}, Ranges: j.Ranges, Problem: argmin.Problem{
		Cost: cost, Variables: j.Variables, Class: argmin.Unknown, Numeric: gm.Numeric, Singular: gm.Singular, Tolerance: gm.Tolerance,
	}}
	for _, c := range j.Constraints {
		p.Constraints = append(p.Constraints, c.Constraint)
	}
	return p
}

// Thresholds lists, by coordinate and rising, the numbers that costs compare it with in an episode.
func (j *Joint) Thresholds(episode int) [][]float64 {
	g := j.game.Graph
	var coordinates []int
	var levels []graph.Node
	for _, test := range g.Steps(j.Costs, graph.OnOwn) {
		args := g.Args(test)
		for k := 0; k < 2 && len(args) == 2 && g.Op(test).IsCondition(); k++ {
			if g.Op(args[k]) == graph.Own && !g.On(args[1-k], graph.OnOwn) && !g.Open(test) {
				coordinates = append(coordinates, g.Aux(args[k]))
				levels = append(levels, args[1-k])
			}
		}
	}
	f := j.game.Function([]graph.Node{g.Episode()}, levels, 1)
	f.In(0)[0] = float64(episode)
	f.Run(1)
	thresholds := make([][]float64, len(j.Variables))
	for at, k := range coordinates {
		thresholds[k] = append(thresholds[k], f.Out(at)[0])
		slices.Sort(thresholds[k])
		thresholds[k] = slices.Compact(thresholds[k])
	}
	return thresholds
}
