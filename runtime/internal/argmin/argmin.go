// Package argmin minimises an objective over a box. Its methods are local, and advance a block of
// players together.
package argmin

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// Class is what is known of an objective's shape in its variables.
type Class int

// The classes, from the easiest. All but Unknown are convex.
const (
	Quadratic Class = iota
	Smooth
	Kinked
	Unknown
)

// Problem is an objective and its box.
type Problem struct {
	Cost        graph.Node
	Variables   []graph.Bounded
	Constraints []Constraint
	Class       Class
	Numeric     bool
	// Singular says that slopes may grow without limit toward the boundary.
	Singular bool
	// Stiff says that a penalty couples the variables strongly.
	Stiff bool
	// Feasible says that the constraints should leave some point. A method that meets none then gives up.
	Feasible bool
	// Often says that it will be solved in many episodes.
	Often bool
	// Guessed says that the start is a close guess at the minimiser of a smooth scalar cost. One step then often
	// does, and a point where the cost is flat is no answer, as it would depend on the guess. No gain is set.
	Guessed   bool
	Tolerance float64
}

var inf = math.Inf(1)

// Local is a compiled local method. Unless its stride is 1, it is safe for concurrent use on
// different memories.
type Local struct {
	// Gain is the slot for how far the objective fell, and Pending the slot that is not 0 in the
	// lanes where the method gave up.
	Gain, Pending int
	// Weights holds the slots of the weights, in the order of Problem.Lagrangian.
	Weights []int

	// Minimize starts from the variables' slots and leaves its result there. It reports whether
	// any lane is pending.
	Minimize func(m *tape.Memory, lanes int) (pending bool)
	// Ease, if there are weights, follows Minimize on one lane with a round at the lowest penalty. That moves the point
	// slightly, to where the Lagrangian is level to the last digits, which a high penalty does not allow.
	Ease func(m *tape.Memory)
}

// NewLocal compiles the best local method for a problem. The plan must hold its variables.
func NewLocal(p Problem, plan *kernel.Plan) *Local {
	if local := newMultipliers(p, plan); local != nil {
		return local
	}
	return newUnconstrained(p, plan)
}

func newUnconstrained(p Problem, plan *kernel.Plan) *Local {
	local := newMethod(p, plan)
	if p.Singular && len(p.Variables) > 1 && !plan.Graph.Opaque(p.Cost) {
		doubtCorners(local, p, plan)
	}
	return local
}

func newMethod(p Problem, plan *kernel.Plan) *Local {
	switch {
	case p.Numeric:
		return newQuasiNewton(p, plan)
	case len(p.Variables) == 1:
		return newScalarNewton(p, plan)
	case plan.Stride == 1 && len(p.Variables) <= mostDense:
		return newDenseNewton(p, plan)
	}
	return newVectorNewton(p, plan)
}

// reachable is the variable's interval with any infinite end brought in to Far.
func reachable(g *graph.Graph, v graph.Bounded) (lo, hi graph.Node) {
	return g.Max(v.Lo, g.Const(-Far)), g.Min(v.Hi, g.Const(Far))
}

func bounded(plan *kernel.Plan, v graph.Bounded) bool {
	return plan.Ranges(v.Lo).Lo > -Far && plan.Ranges(v.Hi).Hi < Far
}
