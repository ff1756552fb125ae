package argmin

import (
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// conjugateGradients holds the variables of that method, preconditioned by the diagonal. The
// Hessian is never formed.
type conjugateGradients struct {
	solution, residual, search, weight []graph.Node
	energy, goal, damping              graph.Node
}

// iterate has the judging program start conjugate gradients. It returns a function that compiles
// the rest of the round, whose flag says whether any lane has a direction to refine.
func (n *vectorNewton) iterate(judge *kernel.Program, now judged, s system) func() func(*tape.Memory, int, bool) bool {
	scalar := func() graph.Node { return n.plan.Variable(graph.OnScratch) }
	c := conjugateGradients{n.vector(), n.vector(), n.vector(), n.vector(), scalar(), scalar(), scalar()}
	search := make([]graph.Node, len(n.Variables))
	for d := range search {
		search[d] = n.Select(n.Less(n.Const(0), s.weight[d]), n.Neg(n.Mul(s.weight[d], n.gradient[d])), n.Const(0))
		judge.Set(c.solution[d], s.slide[d])
		judge.Set(c.residual[d], n.Neg(n.gradient[d]))
		judge.Set(c.search[d], search[d])
		judge.Set(c.weight[d], s.weight[d])
	}
	energy := n.Select(now.accepted, n.Neg(n.Dot(search, n.gradient)), n.Const(0))
	accepted := scalar()
	judge.Set(c.energy, energy)
	judge.Set(c.goal, n.Scale(conjugateShare, energy))
	judge.Set(c.damping, s.damping)
	judge.Set(accepted, now.accepted)
	judge.Flag(n.Less(n.Const(0), energy))

	refine, move, kept := n.refine(c), n.plan.NewProgram(), n.kept
	kept.accepted = n.Less(n.Const(0), accepted)
	n.move(move, kept, c.solution, nil)
	judge.Prepare(refine, graph.OnScratch)
	return func() func(*tape.Memory, int, bool) bool {
		refined, moved := refine.Compile(), move.Compile()
		return func(m *tape.Memory, lanes int, rough bool) bool {
			for left := 2*len(search) + 10; rough && left > 0 && m.Spend(); left-- {
				rough = refined.Run(m, lanes)
			}
			return moved.Run(m, lanes)
		}
	}
}

// refine is one step of conjugate gradients.
func (n *vectorNewton) refine(c conjugateGradients) *kernel.Program {
	program := n.plan.NewProgram()
	zero := n.Const(0)
	count := len(n.Variables)
	product := graph.Map(n.gradient, n.Along(graph.Leaves(n.Variables), c.search))
	for d, v := range n.Variables {
		if n.damped {
			product[d] = n.Add(product[d], n.Mul(n.damp(c.damping, v), c.search[d]))
		}
		if n.Singular || n.plan.Ranges(n.diagonal[d]).Hi == inf { // a pinned coordinate's curvature may be infinite
			product[d] = n.Select(n.Less(zero, c.weight[d]), product[d], zero)
		}
	}
	going, curvature := n.Less(c.goal, c.energy), n.Dot(c.search, product)
	upward := n.Less(zero, curvature)
	// Along a direction that curves down, take the step that the preconditioner suggests, and stop.
	length := n.Select(going, n.Select(upward, n.Div(c.energy, curvature), n.Const(1)), zero)
	residual := make([]graph.Node, count)
	scaled := make([]graph.Node, count)
	for d := range count {
		program.Set(c.solution[d], n.Add(c.solution[d], n.Mul(length, c.search[d])))
		residual[d] = n.Sub(c.residual[d], n.Mul(length, product[d]))
		scaled[d] = n.Mul(c.weight[d], residual[d])
		program.Set(c.residual[d], residual[d])
	}
	energy := n.Select(n.And(going, upward), n.Dot(residual, scaled), zero)
	carry := n.Select(going, n.Div(energy, c.energy), zero)
	for d := range count {
		program.Set(c.search[d], n.Add(scaled[d], n.Mul(carry, c.search[d])))
	}
	program.Set(c.energy, energy)
	program.Flag(n.Less(c.goal, energy))
	return program
}
