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
