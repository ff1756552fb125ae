package argmin

import (
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// NewRatio finds the global minimiser of a quotient by Dinkelbach's method: it moves to the point that does
// best against the present value, until that is no better. It returns nil unless graph.RatioMinimizer serves.
func NewRatio(p Problem, plan *kernel.Plan) *Local {
	if p.Numeric || p.Constraints != nil {
		return nil
	}
	g, leaves := plan.Graph, graph.Leaves(p.Variables)
	value := g.Varying(p.Cost, graph.OnOwn)
	level := g.Variable(graph.OnScratch)
	minimizer := g.RatioMinimizer(value, level, p.Variables, plan.Ranges)
	if minimizer == nil {
		return nil
	}
	plan.Hold(level)
	played := plan.Variable(graph.OnScratch)
	gain := plan.NewSlot()
	pending := plan.NewSlot()
	open := plan.NewProgram()
	move := plan.NewProgram()
	judge := plan.NewProgram()
	open.Set(played, g.Select(g.Equal(p.Cost, p.Cost), value, p.Cost))
	open.Set(level, g.Const(inf))
	for k, v := range p.Variables {
		open.Set(leaves[k], g.Clamp(v.Node, v.Lo, v.Hi))
		move.Set(leaves[k], minimizer[k])
	}
	falls := g.Less(value, level)
	judge.Set(level, g.Select(falls, value, level))
	judge.Store(gain, g.Max(g.Sub(played, value), g.Const(0)))
	finite := g.Finite(g.Add(played, g.Fold(graph.Add, leaves...))) // a step may lead to the end of an open side
	unsettled := g.Or(falls, g.Not(finite))
	judge.Store(pending, unsettled)
	judge.Flag(unsettled)

	opened := open.Compile()
	moved := move.Compile()
	judged := judge.Compile()
	return &Local{Gain: gain, Pending: pending, Minimize: func(m *tape.Memory, lanes int) bool {
		opened.Run(m, lanes)
		for range MostRatioSteps {
			if !judged.Run(m, lanes) {
				return false
			}
			moved.Run(m, lanes)
		}
		return true
	}}
}
