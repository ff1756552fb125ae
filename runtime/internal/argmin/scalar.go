package argmin

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// mostScalarSteps is enough to bisect any interval down to rounding.
const mostScalarSteps = 250

// scalarNewton writes one step of bracketed Newton as expressions, so that every back end runs it.
// A smooth cost gets Halley's correction, with which two steps from a warm start usually do.
type scalarNewton struct {
	*graph.Graph
	Problem
	plan *kernel.Plan
	y    graph.Bounded
	// The objective at y, without its constant terms, and its derivatives. The third is 0
	// unless the cost is smooth.
	value, slope, bend, twist graph.Node
}

// An end is one side of the bracket around the minimiser.
type end struct{ at, value, slope graph.Node }

// scalarState is what one step hands to the next.
type scalarState struct {
	left, right                   end
	lastStep, lastBend, lastTwist graph.Node
	start, played                 graph.Node
}

func newScalarNewton(p Problem, plan *kernel.Plan) *Local {
	g := plan.Graph
	n := &scalarNewton{Graph: g, Problem: p, plan: plan, y: p.Variables[0], value: g.Varying(p.Cost, graph.OnOwn)}
	derive := g.Exact([]graph.Node{n.y.Node})
	n.slope = g.Dense(derive(n.value), 1)[0]
	if n.bend, n.twist = g.Dense(derive(n.slope), 1)[0], g.Const(0); p.Class == Smooth {
		n.twist = g.Dense(derive(n.bend), 1)[0]
		if !plan.Ranges(n.twist).Finite() {
			n.twist = g.Select(g.Finite(n.twist), n.twist, g.Const(0))
		}
	}

	gain, active := plan.Variable(graph.OnScratch), plan.Variable(graph.OnScratch)
	variable := func() graph.Node { return plan.Variable(graph.OnScratch) }
	zero := g.Const(0)
	kept := scalarState{
		left: end{variable(), zero, zero}, right: end{variable(), zero, zero},
		lastStep: variable(), lastBend: variable(), lastTwist: variable(), start: zero, played: variable(),
	}
	if p.Class >= Kinked {
		kept.left.value, kept.left.slope, kept.right.value, kept.right.slope, kept.start = variable(), variable(), variable(), variable(), variable()
	}
	opening := scalarState{
		left: end{g.Const(-inf), zero, zero}, right: end{g.Const(inf), zero, zero}, lastStep: g.Const(inf), start: n.y.Node, played: n.value,
	}
	first, later := plan.NewProgram(), plan.NewProgram()
	for k, program := range []*kernel.Program{first, later} {
		before, live := opening, g.Const(1)
		if program == later {
			before, live = kept, g.Less(zero, active)
		}
		next, fall, done, after := n.step(before, k == 0)
		going := g.And(live, g.Not(done))
		program.Set(n.y.Node, g.Select(live, next, n.y.Node))
		program.Set(gain, g.Select(live, fall, gain))
		program.Set(active, going)
		program.Flag(going)
		kept.store(g, program, after)
	}
	first.Prepare(later, graph.OnOwn|graph.OnScratch)
	firstStep, laterStep := first.Compile(), later.Compile()
	return &Local{Gain: plan.Slot(gain), Pending: plan.Slot(active), Minimize: func(m *tape.Memory, lanes int) bool {
		return firstStep.Run(m, lanes) && repeat(laterStep, m, lanes, mostScalarSteps)
	}}
}

func (s *scalarState) nodes() []graph.Node {
	return []graph.Node{
		s.left.at, s.left.value, s.left.slope, s.right.at, s.right.value, s.right.slope, s.lastStep, s.lastBend, s.lastTwist, s.start, s.played,
	}
}

func (s *scalarState) store(g *graph.Graph, program *kernel.Program, values scalarState) {
	for k, variable := range s.nodes() {
		if value := values.nodes()[k]; g.Op(variable) == graph.Variable && value != variable {
			program.Set(variable, value)
		}
	}
}

// step gives the next point, the fall in cost from the start to it, and whether it is final.
func (n *scalarNewton) step(s scalarState, first bool) (next, fall, done graph.Node, after scalarState) {
	y, zero := n.y.Node, n.Const(0)
	lo, hi := reachable(n.Graph, n.y)
	if !bounded(n.plan, n.y) { // grow toward an open end, so as not to bisect all the way back
		reach := n.Scale(1024, n.Add(n.Abs(y), n.y.Unit))
		lo, hi = n.Max(lo, n.Sub(y, reach)), n.Min(hi, n.Add(y, reach))
	}
	falling, rising := n.Less(n.slope, zero), n.Less(zero, n.slope)
	if n.Class >= Kinked && !first { // on a plateau, go back toward the start
		flat := n.And(n.Equal(n.slope, zero), n.Equal(n.bend, zero))
		falling, rising = n.Or(falling, n.And(flat, n.Less(y, s.start))), n.Or(rising, n.And(flat, n.Less(s.start, y)))
	}
	after = s
	after.left, after.right = n.moved(falling, s.left), n.moved(rising, s.right)

	newton := n.Clamp(n.Sub(y, n.correction()), lo, hi)
	length := n.Abs(n.Sub(newton, y))
	inside := n.And(n.Less(after.left.at, newton), n.Less(newton, after.right.at))
	good := inside
	if !first {
		good = n.And(inside, n.Less(length, n.Scale(0.9, s.lastStep)))
	}
	size := n.size()
	arrived, accurate := n.arrived(s, first, newton, length, size)
	if n.Class >= Kinked && !first {
		arrived = n.And(arrived, n.Or(n.Less(zero, n.bend), n.Not(n.Equal(n.slope, zero))))
	}
	left, right := n.Max(after.left.at, lo), n.Min(after.right.at, hi)
	narrow := n.AtMost(n.Sub(right, left), n.Max(n.Scale(1e-4*n.Tolerance, size), n.Scale(1e-15, n.Abs(y))))
	if first && !n.Singular && n.Class < Kinked { // the next step can see to it
		narrow = zero
	}
	next = n.Select(n.Or(good, arrived), newton, n.Select(narrow, y, n.fallback(after, left, right, size)))

	moved := n.Sub(next, y)
	after.lastStep, after.lastBend, after.lastTwist = n.Abs(moved), n.bend, n.twist
	// An infinite slope or bend would spoil the extrapolation, but then the step is 0.
	ahead := n.Select(n.Equal(moved, zero), zero, n.Mul(moved, n.Add(n.slope, n.Mul(n.Scale(0.5, moved), n.Add(n.bend, n.Mul(n.Scale(1.0/3, moved), n.twist))))))
	sound := n.And(n.Finite(n.value), n.Equal(n.slope, n.slope))
	if fall = n.Neg(ahead); first {
		sound = n.And(n.Finite(n.Cost), n.Equal(n.slope, n.slope))
		after.played = n.Select(n.Equal(n.Cost, n.Cost), n.value, n.Cost)
	} else {
		fall = n.Sub(n.Sub(s.played, n.value), ahead)
		sound = n.And(sound, n.Equal(s.played, s.played))
	}
	if !bounded(n.plan, n.y) {
		sound = n.And(sound, n.Less(n.Abs(next), n.Const(Far/2)))
		if n.Class == Smooth { // a cost that fades away ends by underflowing
			sound = n.And(sound, n.Or(n.Less(n.Const(1e-290), n.bend), n.Less(n.Const(1e-290), n.Abs(n.slope))))
		}
	}
	return next, n.Max(fall, zero), n.And(sound, n.Or(arrived, narrow, n.And(good, accurate))), after
}

// correction is Newton's, or Halley's where that is within a factor of two of it.
func (n *scalarNewton) correction() graph.Node {
	bend := n.Max(n.bend, n.Const(1e-300))
	if n.Is(n.twist, 0) {
		return n.Div(n.slope, bend)
	}
	square, pull := n.Mul(bend, bend), n.Mul(n.Scale(0.5, n.slope), n.twist)
	mild := n.And(n.Less(n.Abs(pull), n.Scale(0.5, square)), n.Less(square, n.Const(1e200)))
	return n.Div(n.Select(mild, n.Mul(n.slope, bend), n.slope), n.Select(mild, n.Sub(square, pull), bend))
}

// size is what accuracy is measured against. Where the interval reaches well to both sides of 0,
// that is no special point, and an action near it is no smaller in scale than any other.
func (n *scalarNewton) size() graph.Node {
	v := n.y
	across := n.And(n.AtMost(v.Lo, n.Scale(-0.25, v.Unit)), n.AtMost(n.Scale(0.25, v.Unit), v.Hi), n.AtMost(n.Sub(v.Hi, v.Lo), n.Scale(100, v.Unit)))
	size := n.Add(n.Abs(v.Node), n.Mul(n.Select(across, n.Const(1), n.Const(nearZero)), v.Unit))
	if n.On(v.Lo, graph.OnScratch) { // a cell of a search, whose width means nothing
		return size
	}
	return n.Min(size, n.Sub(v.Hi, v.Lo))
}

func (n *scalarNewton) moved(when graph.Node, old end) end {
	return end{n.Select(when, n.y.Node, old.at), n.Select(when, n.value, old.value), n.Select(when, n.slope, old.slope)}
}

// arrived gives two conditions under which Newton's point is the minimiser, to tolerance: that
// the step is next to nothing, and that it leaves a small error. A short step is
// no proof, since the bend may change fast; how it did over the last step bounds the error.
func (n *scalarNewton) arrived(s scalarState, first bool, newton, length, size graph.Node) (there, accurate graph.Node) {
	never := n.Const(0)
	still := n.And(n.Equal(newton, n.y.Node), n.Less(n.bend, n.Const(inf)))
	switch {
	case first && n.Class == Quadratic && bounded(n.plan, n.y):
		return n.Equal(newton, newton), never
	case first:
		return still, never
	}
	drift := n.Abs(n.Sub(n.bend, s.lastBend))
	steady := n.Less(drift, n.Scale(0.2, n.bend))
	tiny := n.And(n.AtMost(length, n.Scale(1e-3*n.Tolerance, size)), n.Or(steady, n.Less(length, n.Scale(0.9, s.lastStep))))
	if n.Class >= Kinked {
		return n.Or(still, tiny), never
	}
	// Halley's error is d³ times (twist/2bend)² + (fourth derivative)/6bend, at most.
	short := n.AtMost(length, n.Scale(math.Cbrt(n.Tolerance), size))
	growth := n.Add(n.Mul(n.Scale(0.5, n.Mul(n.twist, n.twist)), s.lastStep), n.Mul(n.Scale(1.0/3, n.Abs(n.Sub(n.twist, s.lastTwist))), n.bend))
	allowed := n.Mul(n.Mul(n.Scale(n.Tolerance, size), s.lastStep), n.Mul(n.bend, n.bend))
	accurate = n.And(n.Less(n.Mul(n.Mul(n.Mul(length, length), length), growth), allowed), n.Less(allowed, n.Const(inf)))
	return n.Or(still, tiny), n.And(short, accurate, n.Less(length, n.Scale(0.1, s.lastStep)))
}

// fallback is the point to try when Newton's is no good: the middle of the bracket or, for a
// kinked cost, where the tangents at its ends meet, which is the kink if the sides are straight.
func (n *scalarNewton) fallback(s scalarState, left, right, size graph.Node) graph.Node {
	middle := n.Add(n.Scale(0.5, left), n.Scale(0.5, right))
	if n.Class < Kinked {
		return middle
	}
	width := n.Sub(s.right.at, s.left.at)
	rise := n.Sub(n.Sub(s.right.value, s.left.value), n.Mul(s.right.slope, width))
	meet := n.Add(s.left.at, n.Div(rise, n.Sub(s.left.slope, s.right.slope)))
	margin := n.Max(n.Scale(4e-5*n.Tolerance, size), n.Scale(4e-16, n.Abs(n.y.Node)))
	usable := n.And(n.AtMost(n.Sub(left, margin), meet), n.AtMost(meet, n.Add(right, margin)))
	return n.Select(usable, n.Clamp(meet, n.Add(left, margin), n.Sub(right, margin)), middle)
}
