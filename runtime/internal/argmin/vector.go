package argmin

import (
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

const mostVectorSteps = 300

// vectorNewton is projected Newton (Bertsekas, 1982) with conjugate gradients, as three programs:
// judge the trial point, refine the direction, move to the next trial. The Hessian is never
// formed. Its separable part preconditions, so that k coupling terms take about k+1 refinements.
type vectorNewton struct {
	*graph.Graph
	Problem
	plan     *kernel.Plan
	value    graph.Node
	gradient []graph.Node
	diagonal []graph.Node

	// The best point so far, with its gradient, and the direction being tried from it.
	base, baseSlope, direction []graph.Node
	// Conjugate gradients: the solution so far, residual, search vector and inverse preconditioner.
	solution, residual, search, weight []graph.Node

	baseValue, played, fraction, lastLength, accepted, energy, goal, damping, active, gain graph.Node
}

func newVectorNewton(p Problem, plan *kernel.Plan) *Local {
	g := plan.Graph
	n := &vectorNewton{Graph: g, Problem: p, plan: plan, value: g.Varying(p.Cost, graph.OnOwn)}
	leaves := graph.Leaves(p.Variables)
	n.gradient = g.Dense(g.Exact(leaves)(n.value), len(leaves))
	n.findDiagonal(leaves)
	for _, vector := range []*[]graph.Node{&n.base, &n.baseSlope, &n.direction, &n.solution, &n.residual, &n.search, &n.weight} {
		*vector = plan.Variables(len(leaves), graph.OnScratch)
	}
	for _, scalar := range []*graph.Node{
		&n.baseValue, &n.played, &n.fraction, &n.lastLength, &n.accepted, &n.energy, &n.goal, &n.damping, &n.active, &n.gain,
	} {
		*scalar = plan.Variable(graph.OnScratch)
	}
	setup, judge, refine, move := plan.NewProgram(), n.judge(), n.refine(leaves), n.move()
	for variable, value := range map[graph.Node]float64{n.baseValue: inf, n.lastLength: 0, n.active: 1, n.fraction: 0} {
		setup.Set(variable, g.Const(value))
	}
	judge.Prepare(refine, graph.OnScratch)
	setup.Prepare(judge, graph.OnOwn|graph.OnScratch)
	start, judged, refined, moved := setup.Compile(), judge.Compile(), refine.Compile(), move.Compile()
	return &Local{Gain: plan.Slot(n.gain), Pending: plan.Slot(n.active), Minimize: func(m *tape.Memory, lanes int) bool {
		start.Run(m, lanes)
		for range mostVectorSteps {
			if judged.Run(m, lanes) {
				repeat(refined, m, lanes, 2*len(leaves)+10)
			}
			if !moved.Run(m, lanes) {
				return false
			}
		}
		return true
	}}
}

// findDiagonal differentiates the gradient while holding still all that couples coordinates.
func (n *vectorNewton) findDiagonal(leaves []graph.Node) {
	var seeds graph.Memo[graph.Gradient]
	coordinate := n.Coordinates()
	for _, coupling := range n.Find([]graph.Node{n.value}, graph.OnOwn, func(v graph.Node) bool { return coordinate(v) == graph.Several }) {
		seeds.Set(coupling, nil)
	}
	for d, leaf := range leaves {
		seeds.Set(leaf, graph.Gradient{{Var: int32(d), Slope: n.Const(1)}})
	}
	derive := n.Forward(graph.OnOwn, seeds.Get)
	for d, slope := range n.gradient {
		n.diagonal = append(n.diagonal, n.Const(0))
		for _, partial := range derive(slope) {
			if int(partial.Var) == d {
				n.diagonal[d] = partial.Slope
			}
		}
	}
}

// needsDamping reports whether the separable part may fail to bend upward.
func (n *vectorNewton) needsDamping() bool {
	for _, bend := range n.diagonal {
		if n.Class == Unknown || n.plan.Ranges(bend).Lo <= 0 {
			return true
		}
	}
	return false
}

func (n *vectorNewton) largest(terms []graph.Node) graph.Node {
	if len(terms) == 1 {
		return terms[0]
	}
	a, b := n.largest(terms[:len(terms)/2]), n.largest(terms[len(terms)/2:])
	return n.Select(n.Less(a, b), b, a)
}

// judge accepts or rejects the trial point, and starts conjugate gradients from it.
func (n *vectorNewton) judge() *kernel.Program {
	program, zero, count := n.plan.NewProgram(), n.Const(0), len(n.Variables)
	moves := make([]graph.Node, count)
	for d, v := range n.Variables {
		moves[d] = n.Sub(v.Node, n.base[d])
	}
	promised, ending := n.Dot(n.baseSlope, moves), n.Dot(n.gradient, moves)
	change := n.Sub(n.value, n.baseValue)
	// Once values differ only by rounding, the slopes at both ends of the step decide.
	level := n.AtMost(n.Abs(change), n.Scale(1e-10, n.Add(n.Abs(n.baseValue), n.Abs(n.Sub(n.played, n.baseValue)))))
	better := n.Or(n.AtMost(change, n.Scale(1e-4, promised)), n.And(level, n.AtMost(ending, n.Scale(-0.9, promised))),
		n.And(n.Less(change, zero), n.AtMost(ending, zero))) // a slope that starts infinite promises too much
	opening := n.Equal(n.fraction, zero)
	accepted := n.And(n.Less(zero, n.active), n.Finite(n.Cost), n.Or(opening, n.And(better, n.AtMost(promised, zero))))

	held := make([]graph.Node, count)
	for d, v := range n.Variables {
		held[d] = n.Or(n.And(n.AtMost(v.Node, v.Lo), n.AtMost(zero, n.gradient[d])), n.And(n.AtMost(v.Hi, v.Node), n.AtMost(n.gradient[d], zero)))
	}
	damping := n.dampingFor(held)
	energies := make([]graph.Node, count)
	for d, v := range n.Variables {
		bend := n.diagonal[d]
		if !n.Is(damping, 0) {
			bend = n.Add(n.Abs(bend), n.Mul(damping, n.Power(v.Unit, -2)))
		}
		inverse := n.Div(n.Const(1), bend)
		alone := n.Mul(n.gradient[d], inverse)
		// A coordinate about to hit a bound that is close goes straight there: left free, it
		// would cut every step short.
		target := n.Clamp(n.Sub(v.Node, alone), v.Lo, v.Hi)
		slide := n.Sub(target, v.Node)
		pinned := n.Or(held[d], n.And(n.Or(n.AtMost(target, v.Lo), n.AtMost(v.Hi, target)), n.Less(n.Abs(slide), n.Scale(1e-6, v.Unit))))
		search := n.Select(pinned, zero, n.Neg(alone))
		energies[d] = n.Mul(search, n.gradient[d])
		program.Set(n.weight[d], n.Select(pinned, zero, inverse))
		program.Set(n.search[d], search)
		program.Set(n.residual[d], n.Neg(n.gradient[d]))
		program.Set(n.solution[d], n.Select(pinned, slide, zero))
		program.Set(n.base[d], n.Select(n.Or(accepted, opening), v.Node, n.base[d]))
		program.Set(n.baseSlope[d], n.Select(accepted, n.gradient[d], n.baseSlope[d]))
	}
	energy := n.Select(accepted, n.Neg(n.Fold(graph.Add, energies...)), zero)
	program.Set(n.energy, energy)
	program.Set(n.goal, n.Scale(1e-12, energy))
	program.Set(n.damping, damping)
	program.Set(n.accepted, accepted)
	program.Set(n.baseValue, n.Select(accepted, n.value, n.baseValue))
	program.Set(n.played, n.Select(opening, n.value, n.played))
	program.Flag(n.Less(zero, energy))
	return program
}

// dampingFor keeps steps finite along flat directions, and vanishes with the gradient.
func (n *vectorNewton) dampingFor(held []graph.Node) graph.Node {
	if !n.needsDamping() {
		return n.Const(0)
	}
	pulls := make([]graph.Node, len(held))
	for d, v := range n.Variables {
		reach := n.Add(n.Abs(v.Node), v.Unit)
		pulls[d] = n.Select(held[d], n.Const(0), n.Div(n.Mul(n.Abs(n.gradient[d]), n.Power(v.Unit, 2)), reach))
	}
	return n.Add(n.Scale(1e-2, n.largest(pulls)), n.Const(1e-200))
}

// refine is one step of preconditioned conjugate gradients.
func (n *vectorNewton) refine(leaves []graph.Node) *kernel.Program {
	program, zero, count := n.plan.NewProgram(), n.Const(0), len(leaves)
	bent := graph.Map(n.gradient, n.Along(leaves, n.search))
	damped := n.needsDamping()
	for d, v := range n.Variables {
		if damped {
			bent[d] = n.Add(bent[d], n.Mul(n.Mul(n.damping, n.Power(v.Unit, -2)), n.search[d]))
		}
		if n.Singular || n.plan.Ranges(n.diagonal[d]).Hi == inf { // a pinned coordinate's bend may be infinite
			bent[d] = n.Select(n.Less(zero, n.weight[d]), bent[d], zero)
		}
	}
	going, curvature := n.Less(n.goal, n.energy), n.Dot(n.search, bent)
	upward := n.Less(zero, curvature)
	// Along a direction that bends down, take the step that the preconditioner suggests, and stop.
	length := n.Select(going, n.Select(upward, n.Div(n.energy, curvature), n.Const(1)), zero)
	residual, scaled := make([]graph.Node, count), make([]graph.Node, count)
	for d := range count {
		program.Set(n.solution[d], n.Add(n.solution[d], n.Mul(length, n.search[d])))
		residual[d] = n.Sub(n.residual[d], n.Mul(length, bent[d]))
		scaled[d] = n.Mul(n.weight[d], residual[d])
		program.Set(n.residual[d], residual[d])
	}
	energy := n.Select(n.And(going, upward), n.Dot(residual, scaled), zero)
	carry := n.Select(going, n.Div(energy, n.energy), zero)
	for d := range count {
		program.Set(n.search[d], n.Add(scaled[d], n.Mul(carry, n.search[d])))
	}
	program.Set(n.energy, energy)
	program.Flag(n.Less(n.goal, energy))
	return program
}

// move sets the next trial point: a full step after an accepted trial, a shorter one otherwise.
func (n *vectorNewton) move() *kernel.Program {
	program, zero, count := n.plan.NewProgram(), n.Const(0), len(n.Variables)
	accepted, live := n.Less(zero, n.accepted), n.Less(zero, n.active)
	fraction := n.Select(accepted, n.Const(1), n.Max(n.Scale(0.25, n.fraction), n.Const(1e-300)))
	moves, lengths, sound := make([]graph.Node, count), make([]graph.Node, count), []graph.Node{n.Finite(n.baseValue)}
	settled, trials := []graph.Node{accepted}, make([]graph.Node, count)
	for d, v := range n.Variables {
		lo, hi := reachable(n.Graph, v)
		direction := n.Select(accepted, n.solution[d], n.direction[d])
		size := n.Add(n.Abs(n.base[d]), n.Scale(30*nearZero, v.Unit))
		if n.Singular {
			var crawls graph.Node
			direction, crawls = n.offBoundary(direction, n.base[d], v, size)
			settled = append(settled, n.Not(crawls))
		}
		step := n.Mul(fraction, direction)
		trial := n.Clamp(n.Add(n.base[d], n.Select(n.Equal(step, step), step, zero)), lo, hi)
		moves[d], lengths[d] = n.Sub(trial, n.base[d]), n.Div(direction, size)
		program.Set(n.direction[d], direction)
		trials[d] = trial
		if !bounded(n.plan, v) {
			sound = append(sound, n.Less(n.Abs(trial), n.Const(Far/2)))
		}
	}
	// Steps shrink at least as fast as they just did, which bounds the error left.
	length := n.Power(n.Dot(lengths, lengths), 0.5)
	accurate := n.Or(n.AtMost(length, n.Const(0.03*n.Tolerance)),
		n.And(n.AtMost(length, n.Const(1e-5)), n.AtMost(n.Mul(length, length), n.Scale(n.Tolerance, n.lastLength)), n.Less(length, n.Scale(0.5, n.lastLength))))
	if n.Class >= Kinked {
		accurate = n.AtMost(length, n.Const(0.03*n.Tolerance))
	}
	stalled := n.And(n.Less(fraction, n.Const(1e-6)), n.AtMost(length, n.Const(100*n.Tolerance)))
	going := n.And(live, n.Not(n.And(n.And(sound...), n.Or(n.And(n.And(settled...), accurate), stalled))))
	for d, v := range n.Variables {
		if n.Class >= Kinked { // a last step that is not judged could cross a wall
			trials[d] = n.Select(going, trials[d], n.base[d])
		}
		program.Set(v.Node, n.Select(live, trials[d], v.Node))
	}
	fall := n.Sub(n.Sub(n.played, n.baseValue), n.Scale(0.5, n.Dot(n.baseSlope, moves)))
	program.Set(n.gain, n.Select(live, n.Max(fall, zero), n.gain))
	program.Set(n.lastLength, n.Select(accepted, length, n.lastLength))
	program.Set(n.fraction, fraction)
	program.Set(n.active, going)
	program.Flag(going)
	return program
}

// offBoundary deals with the huge bend beside a bound, where Newton's steps are short however far
// the minimiser is. It lengthens the first step away, and says whether steps are still growing.
func (n *vectorNewton) offBoundary(direction, base graph.Node, v graph.Bounded, size graph.Node) (lengthened, crawls graph.Node) {
	hop, below, above := n.Scale(1e-13, size), n.Sub(base, v.Lo), n.Sub(v.Hi, base)
	up, down := n.Less(n.Scale(0.1, below), direction), n.Less(direction, n.Scale(-0.1, above))
	direction = n.Select(n.And(up, n.AtMost(base, v.Lo)), n.Max(direction, hop), direction)
	return n.Select(n.And(down, n.AtMost(v.Hi, base)), n.Min(direction, n.Neg(hop)), direction), n.Or(up, down)
}
