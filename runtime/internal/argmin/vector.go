package argmin

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// vectorNewton is projected Newton (Bertsekas, 1982), written as expressions. A round judges the
// trial point, finds a direction from it, and moves to the next trial.
type vectorNewton struct {
	*graph.Graph
	Problem
	plan     *kernel.Plan
	value    graph.Node
	gradient []graph.Node
	// diagonal is the separable part of the Hessian, and damped says that it may not be positive.
	diagonal []graph.Node
	damped   bool

	// kept holds the variables that last from round to round.
	kept                                         judged
	direction                                    []graph.Node
	fraction, lastLength, promised, active, gain graph.Node
	// reach is how close, in units, a bound must be to pin a coordinate that heads for it.
	reach graph.Node
}

// judged is the best point so far, once the trial has been accepted or rejected.
type judged struct {
	base, slope             []graph.Node
	value, played, accepted graph.Node
}

// A system is Newton's equations at the trial point.
type system struct {
	// weight is the inverse of the diagonal, and 0 for a coordinate that a bound pins.
	weight []graph.Node
	// slide is the step of a pinned coordinate, and 0 for the others.
	slide   []graph.Node
	damping graph.Node
}

func newVectorNewton(p Problem, plan *kernel.Plan) *Local {
	g, leaves := plan.Graph, graph.Leaves(p.Variables)
	n := &vectorNewton{Graph: g, Problem: p, plan: plan, value: g.Varying(p.Cost, graph.OnOwn)}
	n.gradient = g.Dense(g.Exact(leaves)(n.value), len(leaves))
	n.findDiagonal(leaves)
	n.kept.base, n.kept.slope, n.direction = n.vector(), n.vector(), n.vector()
	for _, scalar := range []*graph.Node{&n.kept.value, &n.kept.played, &n.fraction, &n.lastLength, &n.promised, &n.active, &n.gain, &n.reach} {
		*scalar = plan.Variable(graph.OnScratch)
	}
	setup, judge := plan.NewProgram(), plan.NewProgram()
	setup.Set(n.kept.value, g.Const(inf))
	setup.Set(n.lastLength, g.Const(0))
	setup.Set(n.fraction, g.Const(0))
	setup.Set(n.active, g.Const(1))
	setup.Set(n.reach, g.Const(max(closeBound, graph.Truth(!n.damped && !p.Stiff && !p.Singular))))
	now, equations := n.judge(judge), n.equations()

	var rest func() func(m *tape.Memory, lanes int, flag bool) bool
	if hessian := n.newLowRank(); hessian != nil {
		step, pushed := hessian.solve(equations)
		var bold []graph.Node
		if p.Stiff && !p.Singular {
			bold = hessian.withinBounds(pushed)
		}
		n.move(judge, now, step, bold)
	} else {
		rest = n.iterate(judge, now, equations)
	}
	setup.Prepare(judge, graph.OnOwn|graph.OnScratch)
	start, round := setup.Compile(), judge.Compile()
	finish := func(_ *tape.Memory, _ int, going bool) bool { return going }
	if rest != nil {
		finish = rest()
	}
	steps := mostVectorSteps
	if p.Class != Unknown { // a nearly linear cost may put its coordinates on their bounds one by one
		steps *= len(leaves)
	}
	return &Local{Gain: plan.Slot(n.gain), Pending: plan.Slot(n.active), Minimize: func(m *tape.Memory, lanes int) bool {
		start.Run(m, lanes)
		for step := 0; step < steps && m.Spend(); step++ {
			if !finish(m, lanes, round.Run(m, lanes)) {
				return false
			}
		}
		return true
	}}
}

func (n *vectorNewton) vector() []graph.Node {
	return n.plan.Variables(len(n.Variables), graph.OnScratch)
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
		n.damped = n.damped || n.Class == Unknown || n.plan.Ranges(n.diagonal[d]).Lo <= 0
	}
}

// judge accepts or rejects the trial point, and has the program keep the better.
func (n *vectorNewton) judge(program *kernel.Program) (now judged) {
	old, zero := n.kept, n.Const(0)
	moves := make([]graph.Node, len(n.Variables))
	for d, v := range n.Variables {
		moves[d] = n.Sub(v.Node, old.base[d])
	}
	ending, change := n.Dot(n.gradient, moves), n.Sub(n.value, old.value)
	// Once values differ only by rounding, the slopes at both ends of the step decide.
	level := n.AtMost(n.Abs(change), n.Scale(valueRounding, n.Add(n.Abs(old.value), n.Abs(n.Sub(old.played, old.value)))))
	if n.Class < Kinked { // a large aggregate rounds far more than the value's size suggests
		level = n.Or(level, n.AtMost(n.lastLength, n.Const(shortStep)))
	}
	sufficient := n.AtMost(change, n.Scale(armijo, n.promised))
	flatter := n.And(level, n.AtMost(ending, n.Scale(-wolfe, n.promised)))
	falling := n.And(n.Less(change, zero), n.AtMost(ending, zero)) // a slope that starts infinite promises too much
	better := n.Or(sufficient, flatter, falling)
	opening := n.Equal(n.fraction, zero)
	now.accepted = n.And(n.Less(zero, n.active), n.Finite(n.Cost), n.Or(opening, n.And(better, n.AtMost(n.promised, zero))))
	now.value = n.Select(now.accepted, n.value, old.value)
	now.played = n.Select(n.Less(old.value, n.Const(inf)), old.played, n.value)
	program.Set(old.value, now.value)
	program.Set(old.played, now.played)
	for d, v := range n.Variables {
		now.base = append(now.base, n.Select(n.Or(now.accepted, opening), v.Node, old.base[d]))
		now.slope = append(now.slope, n.Select(now.accepted, n.gradient[d], old.slope[d]))
		program.Set(old.base[d], now.base[d])
		program.Set(old.slope[d], now.slope[d])
	}
	return now
}

func (n *vectorNewton) equations() system {
	s := system{damping: n.damping()}
	for d, v := range n.Variables {
		curvature := n.diagonal[d]
		if n.damped {
			curvature = n.Add(n.Abs(curvature), n.damp(s.damping, v))
		}
		// A coordinate about to hit a bound that is close goes straight there: left free, it
		// would cut every step short.
		inverse := n.Div(n.Const(1), curvature)
		alone := n.Sub(v.Node, n.Mul(n.gradient[d], inverse))
		target := n.Clamp(alone, v.Lo, v.Hi)
		slide := n.Sub(target, v.Node)
		hits := n.Not(n.Equal(target, alone))
		if n.Singular || n.plan.Ranges(curvature).Hi == inf { // a huge curvature hides the push
			hits = n.Or(hits, n.held(d))
		}
		pinned := n.And(hits, n.Less(n.Abs(slide), n.Mul(n.reach, v.Unit)))
		s.weight = append(s.weight, n.Select(pinned, n.Const(0), inverse))
		s.slide = append(s.slide, n.Select(pinned, slide, n.Const(0)))
	}
	return s
}

// held is the condition that a coordinate is on a bound, and its slope keeps it there.
func (n *vectorNewton) held(d int) graph.Node {
	v, zero := n.Variables[d], n.Const(0)
	return n.Or(n.And(n.AtMost(v.Node, v.Lo), n.AtMost(zero, n.gradient[d])), n.And(n.AtMost(v.Hi, v.Node), n.AtMost(n.gradient[d], zero)))
}

// damping keeps steps finite along flat directions, and vanishes with the gradient.
func (n *vectorNewton) damping() graph.Node {
	if !n.damped {
		return n.Const(0)
	}
	pulls := make([]graph.Node, len(n.Variables))
	for d, v := range n.Variables {
		pulls[d] = n.Select(n.held(d), n.Const(0), n.Mul(n.Abs(n.gradient[d]), n.SizeOf(v, v.Node, 1)))
	}
	return n.Add(n.Scale(flatDamping, n.Fold(graph.Max, pulls...)), n.Const(1/hugeSquare))
}

// damp is the curvature that a damping adds to a coordinate. It goes by the size, as one that lies many units out could not move.
func (n *vectorNewton) damp(damping graph.Node, v graph.Bounded) graph.Node {
	return n.Div(damping, n.Power(n.SizeOf(v, v.Node, 1), 2))
}

// move sets the next trial point: a full step after an accepted trial, a shorter one otherwise.
// A bold step, if given, is tried first; only the solution is sure to lead downhill.
func (n *vectorNewton) move(program *kernel.Program, now judged, solution, bold []graph.Node) {
	zero := n.Const(0)
	count := len(n.Variables)
	live := n.Less(n.Const(0), n.active)
	// Pinned coordinates can spoil a direction. Then pin fewer, and open again from the base.
	creeps := n.And(n.Less(n.Const(rounding), n.reach), n.Less(zero, n.fraction), n.Less(n.fraction, n.Const(spoiltFraction)))
	spoilt := n.Or(n.Less(n.Const(closeBound), n.reach), creeps)
	shorter := n.Max(n.Scale(0.25, n.fraction), n.Const(Tiny))
	fraction := n.Select(now.accepted, n.Const(1), n.Select(spoilt, zero, shorter))
	program.Set(n.reach, n.Select(n.And(n.Not(now.accepted), spoilt), n.Scale(closeBound, n.reach), n.reach))
	directions, settled := make([]graph.Node, count), []graph.Node{now.accepted}
	for d, v := range n.Variables {
		directions[d] = n.Select(now.accepted, solution[d], n.direction[d])
		if n.Singular {
			var crawls graph.Node
			directions[d], crawls = n.offBoundary(directions[d], now.base[d], v)
			settled = append(settled, n.Not(crawls))
		}
		program.Set(n.direction[d], directions[d])
	}
	if n.Class != Quadratic {
		settled = append(settled, n.Not(n.grows(directions, now.base)))
	}
	length := n.relativeLength(directions, now.base)
	accurate := n.accurate(length)
	stalled := n.And(n.Less(fraction, n.Const(stalledFraction)), n.AtMost(length, n.Const(100*n.Tolerance)))
	done := []graph.Node{n.Finite(now.value), n.Or(n.And(n.And(settled...), accurate), stalled)}
	for d, v := range n.Variables {
		if !bounded(n.plan, v) {
			done = append(done, n.Less(n.Abs(now.base[d]), n.Const(Far/2)))
		}
	}
	going := n.And(live, n.Not(n.And(done...)))
	moves := make([]graph.Node, count)
	steps, dares := n.And(live, n.Finite(length)), zero
	if bold != nil { // its passes can circle back to where they began
		for d, v := range n.Variables {
			bold[d] = n.Sub(n.Clamp(n.Add(now.base[d], bold[d]), v.Lo, v.Hi), now.base[d])
		}
		dares = n.And(now.accepted, n.Less(n.Const(shortStep/10), length), n.Less(n.Dot(now.slope, bold), n.Scale(armijo, n.Dot(now.slope, directions))))
	}
	for d, v := range n.Variables {
		lo, hi := reachable(n.Graph, v)
		step := n.Mul(fraction, directions[d])
		if bold != nil {
			step = n.Select(dares, bold[d], step)
		}
		trial := n.Clamp(n.Add(now.base[d], step), lo, hi)
		moves[d] = n.Sub(trial, now.base[d])
		if n.Class >= Kinked { // a last step that is not judged could cross a wall
			trial = n.Select(going, trial, now.base[d])
		}
		program.Set(v.Node, n.Select(steps, trial, v.Node))
	}
	promised := n.Dot(now.slope, moves)
	program.Set(n.promised, promised)
	program.Set(n.gain, n.Select(live, n.Max(n.Sub(n.Sub(now.played, now.value), n.Scale(0.5, promised)), zero), n.gain))
	program.Set(n.lastLength, n.Select(now.accepted, length, n.lastLength))
	program.Set(n.fraction, fraction)
	program.Set(n.active, going)
	program.Flag(going)
}

// accurate is the condition that a step of this length leaves an error within tolerance. Steps shrink at least
// as fast as they just did, until they are rounding.
func (n *vectorNewton) accurate(length graph.Node) graph.Node {
	last, tolerance := n.lastLength, n.Tolerance
	tiny := n.AtMost(length, n.Const(0.03*tolerance))
	noise := n.And(n.AtMost(length, n.Const(tolerance)), n.AtMost(last, length), n.Less(n.Const(0), last))
	if n.Class >= Kinked {
		return n.Or(tiny, noise)
	}
	shrinking := n.And(n.AtMost(n.Mul(length, length), n.Scale(tolerance, last)), n.Less(length, n.Scale(0.5, last)))
	// A step a hundredth of the last is Newton's quadratic convergence, which squares that ratio.
	ratio := n.Div(length, last)
	left := n.Mul(length, n.Mul(ratio, n.Add(ratio, n.Const(leastRatio))))
	squaring := n.And(n.Less(ratio, n.Const(0.01)), n.AtMost(left, n.Const(tolerance/10)))
	short := n.AtMost(length, n.Const(math.Sqrt(tolerance)))
	return n.Or(tiny, n.And(short, n.Or(shrinking, squaring)), noise)
}

// relativeLength measures a step against the point it starts from: as a whole where all
// coordinates have one interval, and so one unit, and otherwise each against itself.
func (n *vectorNewton) relativeLength(step, base []graph.Node) graph.Node {
	first := n.Variables[0]
	if !slices.ContainsFunc(n.Variables, func(v graph.Bounded) bool { return v.Lo != first.Lo || v.Hi != first.Hi || v.Unit != first.Unit }) && n.Is(n.Origin(first), 0) {
		size := n.Add(n.Dot(base, base), n.Power(n.Scale(30*NearZero, first.Unit), 2))
		return n.Power(n.Div(n.Dot(step, step), size), 0.5)
	}
	shares := make([]graph.Node, len(step))
	for d, v := range n.Variables {
		shares[d] = n.Div(step[d], n.SizeOf(v, base[d], 30*NearZero))
	}
	return n.Power(n.Dot(shares, shares), 0.5)
}

// grows is the condition that a step leads away from 0, and is not short beside the point itself. It may be short beside
// the way that is left all the same, as Newton's steps down 1/x are, which only grow by half.
func (n *vectorNewton) grows(step, base []graph.Node) graph.Node {
	return n.And(n.Less(n.Const(0), n.Dot(step, base)), n.Less(n.Scale(n.Tolerance, n.Dot(base, base)), n.Dot(step, step)))
}

// offBoundary deals with the huge curvature beside a bound, where Newton's steps are short however far
// the minimiser is. It lengthens the first step away, and says whether steps are still growing.
func (n *vectorNewton) offBoundary(direction, base graph.Node, v graph.Bounded) (lengthened, crawls graph.Node) {
	hop := n.Scale(leastHop, n.Add(n.Abs(base), v.Unit))
	below := n.Sub(base, v.Lo)
	above := n.Sub(v.Hi, base)
	up := n.Less(n.Scale(0.1, below), direction)
	down := n.Less(direction, n.Scale(-0.1, above))
	direction = n.Select(n.And(up, n.AtMost(base, v.Lo)), n.Max(direction, hop), direction)
	return n.Select(n.And(down, n.AtMost(v.Hi, base)), n.Min(direction, n.Neg(hop)), direction), n.Or(up, down)
}
