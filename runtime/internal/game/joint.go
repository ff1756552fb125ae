package game

import (
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// Joint is a small game spelt out in full, with a leaf for each coordinate of the profile.
type Joint struct {
	// Costs is by player.
	Costs     []graph.Node
	Variables []graph.Bounded
	Ranges    graph.Ranges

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
		joint.Variables = append(joint.Variables, graph.Bounded{Node: g.Own(position), Lo: column.Lo, Hi: column.Hi, Unit: gm.unit(column)})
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
