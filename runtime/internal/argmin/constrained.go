package argmin

import (
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// Constraint asks that Excess be at most 0, or exactly 0.
type Constraint struct {
	Excess   graph.Node
	Equality bool
}

// Breach is by how much a constraint is broken.
func (c Constraint) Breach(g *graph.Graph) graph.Node {
	if c.Equality {
		return g.Abs(c.Excess)
	}
	return g.Max(c.Excess, g.Const(0))
}

// A Role says what a weight belongs to.
type Role struct {
	graph.Kink
	// Constraint is the number of the constraint, or −1 for a kink.
	Constraint int
}

// Lagrangian replaces a cost's convex kinks, then each constraint with its own kinks, by terms. It
// gives the cost and the sum of the constraints' terms.
func Lagrangian(g *graph.Graph, kinks graph.Relaxation, cost graph.Node, constraints []Constraint, term func(Role) graph.Node) (relaxed, priced graph.Node) {
	relax := g.Relaxer(kinks, func(k graph.Kink) graph.Node { return term(Role{k, -1}) })
	relaxed = relax(cost)
	terms := make([]graph.Node, len(constraints))
	for k, c := range constraints {
		if c.Equality {
			terms[k] = term(Role{graph.Kink{Excess: c.Excess, Least: -inf, Most: inf}, k})
		} else {
			terms[k] = term(Role{graph.Kink{Excess: relax(c.Excess), Most: inf}, k})
		}
	}
	return relaxed, g.Fold(graph.Add, terms...)
}

// Lagrangian is that of the problem. Newton's method copes with the kinks of one variable by itself.
func (p Problem) Lagrangian(g *graph.Graph, ranges graph.Ranges, term func(Role) graph.Node) (relaxed, priced graph.Node) {
	kinks := graph.Relaxation{Deps: graph.OnOwn, Ranges: ranges, Wanted: func(graph.Node) bool { return len(p.Variables) > 1 }}
	return Lagrangian(g, kinks, p.Cost, p.Constraints, term)
}

// The strength of the penalty, relative to the sizes of the cost and the constraint.
const (
	firstStrength = 100
	lastStrength  = 1e9
	mostUpdates   = 60
)

// A constraint is met relative to its size at the start. If it has shrunk by Shrinkage at the end,
// as after a start in the middle of a wide box, the method runs again from there.
const (
	Shrinkage  = 100
	MostReruns = 8
)

// Typical is the size of an expression's changes, seen from the current point and two others: at
// any one a slope may happen to vanish, and on a bound it may be huge.
func Typical(g *graph.Graph, p Problem, n graph.Node) graph.Node {
	here, there := g.ScaleOf(n, p.Variables, p.Numeric), g.Const(0)
	for _, share := range []float64{0.31, 0.13} {
		elsewhere := make([]graph.Node, len(p.Variables))
		for d, v := range p.Variables {
			reach := g.Scale(share, g.Reach(v))
			elsewhere[d] = g.Select(g.Less(g.Sub(v.Node, reach), v.Lo), g.Add(v.Node, reach), g.Sub(v.Node, reach))
		}
		moved := g.Replacer(graph.Leaves(p.Variables), elsewhere)(here)
		there = g.Max(there, g.Select(g.Finite(moved), moved, g.Const(0)))
	}
	size := g.Select(g.Or(g.Less(here, g.Scale(1e3, there)), g.Equal(there, g.Const(0))), g.Max(here, there), there)
	return g.Select(g.And(g.Less(g.Const(0), size), g.Finite(size)), size, g.Const(1))
}

// multipliers is the method of multipliers (Hestenes and Powell) in the making: minimise the augmented
// Lagrangian over the box, move the weights, and raise the penalty where that was slow. It needs no
// feasible start and no independent constraints, and where none is feasible it ends at the point that
// breaks them least.
type multipliers struct {
	*graph.Graph
	Problem
	plan         *kernel.Plan
	open, update *kernel.Program
	// strength and costSize are variables, and live is the condition that a lane goes on.
	strength, costSize, live graph.Node
	// misses holds how far each weight is from settled, and shrunk the conditions to run again.
	misses, shrunk []graph.Node
	weights        []int
}

func (m *multipliers) term(role Role) graph.Node {
	size := m.plan.Variable(graph.OnOthers)
	weight := m.plan.Variable(graph.OnOthers)
	now := Typical(m.Graph, m.Problem, role.Excess)
	penalty := m.Div(m.strength, size)
	if role.Constraint >= 0 {
		penalty = m.Mul(penalty, m.Div(m.costSize, size))
	} else {
		penalty = m.Scale(1.0/firstStrength, penalty)
	}
	term, moved := role.Augmented(m.Graph, weight, penalty)
	m.open.Set(size, now)
	m.open.Set(weight, m.Const(0))
	m.update.Set(weight, m.Select(m.live, moved, weight))
	m.shrunk = append(m.shrunk, m.Less(m.Scale(Shrinkage, now), size))
	m.misses = append(m.misses, m.Div(m.Abs(m.Sub(moved, weight)), m.Mul(penalty, size)))
	m.weights = append(m.weights, m.plan.Slot(weight))
	return term
}

// newMultipliers gives nil for a problem with no constraint or kink.
func newMultipliers(p Problem, plan *kernel.Plan) *Local {
	g, zero := plan.Graph, plan.Graph.Const(0)
	if p.Constraints == nil && (len(p.Variables) == 1 || p.Class < Kinked || g.Smooth(p.Cost, graph.OnOwn)) {
		return nil
	}
	played := plan.Variable(graph.OnScratch)
	lastMiss := plan.Variable(graph.OnScratch)
	going := plan.Variable(graph.OnScratch)
	m := &multipliers{
		Graph: g, Problem: p, plan: plan, open: plan.NewProgram(), update: plan.NewProgram(),
		strength: plan.Variable(graph.OnOthers), costSize: plan.Variable(graph.OnOthers), live: g.Less(zero, going),
	}
	inner, accuracy := p, p.Tolerance/100
	if p.Numeric {
		accuracy = max(p.Tolerance, 10*NoiseFloor)
	}
	inner.Cost = g.Add(p.Lagrangian(g, plan.Ranges, m.term))
	inner.Constraints = nil
	inner.Class = max(p.Class, Smooth)
	inner.Tolerance = p.Tolerance / 10
	inner.Stiff = true
	if len(p.Variables) == 1 {
		inner.Class = max(p.Class, Kinked)
	}
	settled := g.Const(1)
	if radius := plan.Variable(graph.OnOthers); len(p.Variables) > 1 && roundKinks(g, &inner, radius) {
		finest := accuracy
		if p.Numeric { // differences see no finer curve
			finest = graph.FirstStep
		}
		settled = g.AtMost(radius, g.Const(finest))
		m.open.Set(radius, g.Const(0.1))
		m.update.Set(radius, g.Select(settled, radius, g.Scale(0.1, radius)))
	}
	if m.misses == nil && g.Is(settled, 1) {
		return nil
	}
	local := newUnconstrained(inner, plan)
	value := g.Varying(p.Cost, graph.OnOwn)
	begin, again := plan.NewProgram(), plan.NewProgram()
	begin.Set(played, value)
	again.Flag(g.Or(m.shrunk...))

	m.open.Set(m.costSize, Typical(g, p, value))
	m.open.Set(m.strength, g.Const(firstStrength))
	m.open.Set(lastMiss, g.Const(inf))
	m.open.Set(going, g.Const(1))

	miss := g.Fold(graph.Add, m.misses...)
	// Where only one point meets a curved constraint, no multiplier will do, but each raise still helps.
	limit := g.Select(g.Less(miss, g.Scale(0.5, lastMiss)), g.Const(lastStrength*lastStrength*1e3), g.Const(lastStrength))
	slow := g.Less(g.Scale(0.09, lastMiss), miss)
	capped := g.AtMost(limit, m.strength)
	stuck := g.And(capped, g.Less(g.Scale(0.99, lastMiss), miss))
	unmet := g.And(g.Less(g.Const(accuracy), miss), g.Not(stuck))
	more := g.And(m.live, g.Or(unmet, g.Not(settled)))
	m.update.Set(m.strength, g.Select(g.And(m.live, unmet, slow, g.Not(capped)), g.Scale(10, m.strength), m.strength))
	m.update.Set(lastMiss, miss)
	m.update.Set(going, more)
	m.update.Store(local.Gain, g.Sub(played, value))
	m.update.Flag(more)
	begun := begin.Compile()
	opened := m.open.Compile()
	updated := m.update.Compile()
	shrunk := again.Compile()
	return &Local{Gain: local.Gain, Pending: local.Pending, Weights: m.weights, Minimize: func(m *tape.Memory, lanes int) (pending bool) {
		begun.Run(m, lanes)
		for run := 0; run == 0 || run <= MostReruns && shrunk.Run(m, lanes); run++ {
			opened.Run(m, lanes)
			for range mostUpdates {
				pending = local.Minimize(m, lanes)
				if !updated.Run(m, lanes) || !m.Spend() {
					break
				}
			}
		}
		return pending
	}}
}
