package argmin

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// scalarNewton writes one step of bracketed Newton as expressions, so that every back end runs it.
// A smooth cost gets Halley's correction, with which two steps from a warm start usually do.
type scalarNewton struct {
	*graph.Graph
	Problem
	plan *kernel.Plan
	y    graph.Bounded
	// The objective at y, without its constant terms, and its derivatives. The third is 0
	// unless the cost is smooth.
	value, slope, curvature, third graph.Node
	// fourth bounds the size of the fourth derivative, and is infinite unless the start is Guessed.
	fourth float64
	// finite says that the cost is finite all over the box.
	finite bool
}

// An end is one side of the bracket around the minimiser.
type end struct{ at, value, slope graph.Node }

// scalarState is what one step hands to the next.
type scalarState struct {
	left, right                        end
	lastStep, lastCurvature, lastThird graph.Node
	start, played                      graph.Node
}

func newScalarNewton(p Problem, plan *kernel.Plan) *Local {
	g, zero := plan.Graph, plan.Graph.Const(0)
	n := &scalarNewton{Graph: g, Problem: p, plan: plan, y: p.Variables[0], value: g.Varying(p.Cost, graph.OnOwn), third: zero, fourth: inf}
	n.finite = plan.Ranges(p.Cost).Finite()
	if n.finite && p.Class <= Smooth && p.Often {
		n.value = g.Separated(n.value, plan.Ranges)
	}
	derivatives := g.Derivatives(n.value, n.y.Node, 2+int(graph.Truth(p.Class == Smooth)+graph.Truth(p.Guessed)), plan.Ranges)
	n.slope, n.curvature = derivatives[0], derivatives[1]
	if p.Class == Smooth {
		n.third = g.Select(n.isFinite(derivatives[2]), derivatives[2], zero)
	}
	if p.Guessed && plan.Ranges(derivatives[3]).Finite() {
		n.fourth = plan.Ranges(derivatives[3]).Magnitude()
	}
	variable := func() graph.Node { return plan.Variable(graph.OnScratch) }
	gain, active := variable(), variable()
	kept := scalarState{
		left: end{variable(), zero, zero}, right: end{variable(), zero, zero},
		lastStep: variable(), lastCurvature: variable(), lastThird: variable(), start: zero, played: variable(),
	}
	if p.Class >= Kinked {
		kept.left.value = variable()
		kept.left.slope = variable()
		kept.right.value = variable()
		kept.right.slope = variable()
		kept.start = variable()
	}
	compose := func(step scalarStep, live graph.Node) *kernel.Program {
		program, going := plan.NewProgram(), g.And(live, g.Not(step.done))
		program.Set(n.y.Node, g.Select(live, step.next, n.y.Node))
		program.Set(gain, g.Select(live, step.fall, gain))
		program.Set(active, going)
		program.Flag(going)
		kept.store(g, program, step.after)
		return program
	}
	unsettled := g.Const(1)
	var trial tape.Runner
	if n.fourth < inf { // a good guess needs no bracket
		program, step := plan.NewProgram(), n.firstStep()
		program.Set(n.y.Node, step.next)
		program.Set(active, g.Not(step.done))
		program.Flag(g.Not(step.done))
		trial, unsettled = program.Compile(), g.Less(zero, active)
	}
	first := compose(n.firstStep(), unsettled)
	later := compose(n.laterStep(kept), g.Less(zero, active))
	first.Prepare(later, graph.OnOwn|graph.OnScratch)
	opening, rest := first.Compile(), later.CompileIteration(active)
	return &Local{Gain: plan.Slot(gain), Pending: plan.Slot(active), Minimize: func(m *tape.Memory, lanes int) bool {
		return (trial == nil || trial.Run(m, lanes)) && opening.Run(m, lanes) && rest.Run(m, lanes, mostScalarSteps)
	}}
}

func (s *scalarState) nodes() []graph.Node {
	return []graph.Node{
		s.left.at, s.left.value, s.left.slope, s.right.at, s.right.value, s.right.slope, s.lastStep, s.lastCurvature, s.lastThird, s.start, s.played,
	}
}

func (s *scalarState) store(g *graph.Graph, program *kernel.Program, values scalarState) {
	for k, variable := range s.nodes() {
		if value := values.nodes()[k]; g.Op(variable) == graph.Variable && value != variable {
			program.Set(variable, value)
		}
	}
}

// isFinite and isDefined are conditions that cost nothing where they surely hold.
func (n *scalarNewton) isFinite(v graph.Node) graph.Node {
	if n.plan.Ranges(v).Finite() {
		return n.Const(1)
	}
	return n.Finite(v)
}

func (n *scalarNewton) isDefined(v graph.Node) graph.Node {
	if !n.plan.Ranges(v).Has(interval.Undefined) {
		return n.Const(1)
	}
	return n.Equal(v, v)
}

// A scalarStep is the next point, the fall in cost from the start to it, and whether it is final.
type scalarStep struct {
	next, fall, done graph.Node
	after            scalarState
}

// reach is the part of the interval that one step may go to.
func (n *scalarNewton) reach() (lo, hi graph.Node) {
	lo, hi = reachable(n.Graph, n.y)
	if bounded(n.plan, n.y) {
		return lo, hi
	}
	far := n.Scale(1024, n.Add(n.Abs(n.y.Node), n.y.Unit)) // grow toward an open end, so as not to bisect all the way back
	return n.Max(lo, n.Sub(n.y.Node, far)), n.Min(hi, n.Add(n.y.Node, far))
}

// firstStep takes Newton's step on trust, and leaves any trouble to the next. It is final for a
// quadratic, and for a point that does not move.
func (n *scalarNewton) firstStep() (s scalarStep) {
	y, zero := n.y.Node, n.Const(0)
	lo, hi := n.reach()
	correction, _ := n.correction()
	newton := n.Clamp(n.Sub(y, correction), lo, hi)
	s.next = n.Select(n.isDefined(newton), newton, y)
	s.fall = zero
	s.done = n.still(newton)
	if n.Class == Quadratic && bounded(n.plan, n.y) {
		s.fall = n.Max(n.Neg(n.ahead(s.next)), zero)
		s.done = n.isDefined(newton)
	}
	if n.fourth < inf { // the floor makes a tiny step show, too, that the curvature holds along it
		length, size := n.Abs(correction), n.size()
		cube := n.Mul(n.Mul(length, length), n.Max(length, n.Scale(10*n.Tolerance, size)))
		s.done = n.Or(s.done, n.leavesLittle(cube, n.Const(n.fourth), n.Const(1), size))
	}
	s.done = n.And(s.done, n.isFinite(n.Cost), n.withinReach(s.next), n.isTheOnly())
	s.after = scalarState{
		left: n.moved(n.Less(n.slope, zero), end{n.Const(-inf), zero, zero}), right: n.moved(n.Less(zero, n.slope), end{n.Const(inf), zero, zero}),
		lastStep: n.Abs(n.Sub(s.next, y)), lastCurvature: n.curvature, lastThird: n.third, start: y, played: n.Select(n.isDefined(n.Cost), n.value, n.Cost),
	}
	return s
}

// laterStep narrows the bracket, and takes Newton's step if that stays inside and shrinks.
func (n *scalarNewton) laterStep(before scalarState) (s scalarStep) {
	y, zero, size := n.y.Node, n.Const(0), n.size()
	lo, hi := n.reach()
	falling, rising := n.Less(n.slope, zero), n.Less(zero, n.slope)
	if n.Class >= Kinked { // on a plateau, go back toward the start
		flat := n.And(n.Equal(n.slope, zero), n.Equal(n.curvature, zero))
		falling = n.Or(falling, n.And(flat, n.Less(y, before.start)))
		rising = n.Or(rising, n.And(flat, n.Less(before.start, y)))
	}
	s.after = before
	s.after.left = n.moved(falling, before.left)
	s.after.right = n.moved(rising, before.right)
	correction, mild := n.correction()
	newton := n.Clamp(n.Sub(y, correction), lo, hi)
	length := n.Abs(n.Sub(newton, y))
	crawls := n.crawls(length)
	shrinks := n.And(n.Less(length, n.Scale(0.9, before.lastStep)), n.Not(crawls))
	good := n.And(n.Less(s.after.left.at, newton), n.Less(newton, s.after.right.at), shrinks)

	// A short step is no proof, since the curvature may change fast.
	steady := n.Less(n.Abs(n.Sub(n.curvature, before.lastCurvature)), n.Scale(0.2, n.curvature))
	steady = n.And(steady, n.Not(crawls))
	arrived := n.Or(n.still(newton), n.And(n.AtMost(length, n.Scale(arrivedShare*n.Tolerance, size)), n.Or(steady, shrinks)))
	accurate := n.And(good, mild, n.accurate(before, length, size))
	if n.Class >= Kinked {
		arrived = n.And(arrived, n.Or(n.Less(zero, n.curvature), n.Not(n.Equal(n.slope, zero))))
		accurate = zero
	}
	left, right := n.Max(s.after.left.at, lo), n.Min(s.after.right.at, hi)
	narrow := n.AtMost(n.Sub(right, left), n.Max(n.Scale(bracketShare*n.Tolerance, size), n.Scale(rounding, n.Abs(y))))
	s.next = n.Select(n.Or(good, arrived), newton, n.Select(narrow, y, n.fallback(s.after, left, right, size, crawls)))
	s.after.lastStep = n.Abs(n.Sub(s.next, y))
	s.after.lastCurvature = n.curvature
	s.after.lastThird = n.third
	s.fall = n.Max(n.Sub(n.Sub(before.played, n.value), n.ahead(s.next)), zero)
	s.done = n.And(n.Or(arrived, narrow, accurate), n.isDefined(n.slope), n.withinReach(s.next), n.isTheOnly())
	if !n.finite {
		s.done = n.And(s.done, n.Finite(n.value), n.Equal(before.played, before.played))
	}
	return s
}

// crawls is the condition that Newton's step is short only for the huge curvature beside a bound, as
// that of sqrt(x) or log(x) near 0, however far the minimiser is.
func (n *scalarNewton) crawls(length graph.Node) graph.Node {
	if n.Class == Quadratic || n.plan.Ranges(n.curvature).Magnitude() < steepCurvature {
		return n.Const(0)
	}
	behind := n.Select(n.Less(n.slope, n.Const(0)), n.Sub(n.y.Node, n.y.Lo), n.Sub(n.y.Hi, n.y.Node))
	return n.Or(n.And(n.AtMost(behind, n.Scale(10, length)), n.Less(length, n.Scale(closeBound, n.size()))), n.Equal(n.curvature, n.Const(inf)))
}

func (n *scalarNewton) still(newton graph.Node) graph.Node {
	return n.And(n.Equal(newton, n.y.Node), n.isFinite(n.curvature))
}

// isTheOnly is the condition that the cost is not flat at y, where that matters.
func (n *scalarNewton) isTheOnly() graph.Node {
	if !n.Guessed || n.plan.Ranges(n.curvature).Lo > 0 {
		return n.Const(1)
	}
	return n.Less(n.Const(0), n.Add(n.curvature, n.Abs(n.slope)))
}

// ahead extrapolates the change in cost from y to a point nearby.
func (n *scalarNewton) ahead(to graph.Node) graph.Node {
	moved := n.Sub(to, n.y.Node)
	change := n.Mul(moved, n.Add(n.slope, n.Mul(n.Scale(0.5, moved), n.Add(n.curvature, n.Mul(n.Scale(1.0/3, moved), n.third)))))
	if n.plan.Ranges(n.slope).Finite() && n.plan.Ranges(n.curvature).Finite() {
		return change
	}
	return n.Select(n.Equal(moved, n.Const(0)), n.Const(0), change) // beside an infinite slope or curvature, the step is 0
}

// withinReach is the condition that a point is not merely on the way to an open end.
func (n *scalarNewton) withinReach(next graph.Node) graph.Node {
	if bounded(n.plan, n.y) {
		return n.Const(1)
	}
	near := n.Less(n.Abs(next), n.Const(Far/2))
	if n.Class != Smooth {
		return near
	}
	return n.And(near, n.Or(n.Less(n.Const(fadedAway), n.curvature), n.Less(n.Const(fadedAway), n.Abs(n.slope)))) // a cost that fades away ends by underflowing
}

// correction is Halley's where that is mild, within a factor of two of Newton's, and else Newton's.
func (n *scalarNewton) correction() (correction, mild graph.Node) {
	curvature, known := n.curvature, n.plan.Ranges(n.curvature)
	if known.Lo < Tiny {
		curvature = n.Max(curvature, n.Const(Tiny))
	}
	square, pull := n.Mul(curvature, curvature), n.Mul(n.slope, n.third)
	mild = n.Less(n.Abs(pull), square)
	if known.Hi*known.Hi > hugeSquare {
		mild = n.And(mild, n.Less(square, n.Const(hugeSquare)))
	}
	if n.Is(n.third, 0) {
		return n.Div(n.slope, curvature), mild
	}
	return n.Div(n.Select(mild, n.Mul(n.slope, curvature), n.slope), n.Select(mild, n.Sub(square, n.Scale(0.5, pull)), curvature)), mild
}

// size is what accuracy is measured against. Where the interval reaches well to both sides of 0,
// that is no special point, and an action near it is no smaller in scale than any other.
func (n *scalarNewton) size() graph.Node {
	v := n.y
	across := n.And(n.AtMost(v.Lo, n.Scale(-0.25, v.Unit)), n.AtMost(n.Scale(0.25, v.Unit), v.Hi), n.AtMost(n.Sub(v.Hi, v.Lo), n.Scale(100, v.Unit)))
	v.Unit = n.Mul(n.Select(across, n.Const(1), n.Const(NearZero)), v.Unit)
	return n.SizeOf(v, v.Node, 1)
}

func (n *scalarNewton) moved(when graph.Node, old end) end {
	return end{n.Select(when, n.y.Node, old.at), n.Select(when, n.value, old.value), n.Select(when, n.slope, old.slope)}
}

// accurate is the condition that Halley's step leaves an error within tolerance. The last step shows the
// fourth derivative.
func (n *scalarNewton) accurate(before scalarState, length, size graph.Node) graph.Node {
	short := n.AtMost(length, n.Min(n.Scale(math.Cbrt(n.Tolerance), size), n.Scale(0.1, before.lastStep)))
	return n.And(short, n.leavesLittle(n.Mul(n.Mul(length, length), length), n.Abs(n.Sub(n.third, before.lastThird)), before.lastStep, size))
}

// leavesLittle bounds the error after Halley's step by the cube of its length, times (third/2·curvature)² +
// (fourth derivative)/6·curvature. The fourth derivative is at most change/over.
func (n *scalarNewton) leavesLittle(cube, change, over, size graph.Node) graph.Node {
	growth := n.Add(n.Mul(n.Mul(n.third, n.third), over), n.Mul(n.Scale(2.0/3, change), n.curvature))
	allowed := n.Mul(n.Mul(n.Scale(2*n.Tolerance, size), over), n.Mul(n.curvature, n.curvature))
	return n.Less(n.Mul(cube, growth), allowed)
}

// fallback is the point to try when Newton's is no good: the middle of the bracket or, for a
// kinked cost, where the tangents at its ends meet, which is the kink if the sides are straight.
func (n *scalarNewton) fallback(s scalarState, left, right, size, crawls graph.Node) graph.Node {
	middle := n.Add(n.Scale(0.5, left), n.Scale(0.5, right))
	if n.Class < Kinked {
		return middle
	}
	width := n.Sub(s.right.at, s.left.at)
	rise := n.Sub(n.Sub(s.right.value, s.left.value), n.Mul(s.right.slope, width))
	meet := n.Add(s.left.at, n.Div(rise, n.Sub(s.left.slope, s.right.slope)))
	margin := n.Max(n.Scale(0.4*bracketShare*n.Tolerance, size), n.Scale(0.4*rounding, n.Abs(n.y.Node)))
	usable := n.And(n.AtMost(n.Sub(left, margin), meet), n.AtMost(meet, n.Add(right, margin)), n.Not(crawls))
	return n.Select(usable, n.Clamp(meet, n.Add(left, margin), n.Sub(right, margin)), middle)
}
