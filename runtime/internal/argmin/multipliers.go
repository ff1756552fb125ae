package argmin

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// augmenter writes a problem's augmented Lagrangian, and the programs that start and update its weights.
type augmenter struct {
	*graph.Graph
	Problem
	plan          *kernel.Plan
	begin, update *kernel.Program
	// strength, costSize and going are variables.
	strength, costSize, going graph.Node
	residuals                 []graph.Node
	// weights holds slots, and sizes those of each constraint's size at the beginning and at present.
	weights []int
	sizes   [][2]int
	measure *kernel.Program
}

func (a *augmenter) term(role Role) graph.Node {
	size := a.sizeOf(role.Excess)
	weight := a.plan.Variable(graph.OnOthers)
	penalty := a.Div(a.strength, size)
	if role.Constraint >= 0 { // a kink's weight has no units
		penalty = a.Mul(penalty, a.Scale(FirstPenalty, a.Div(a.costSize, size)))
	}
	term, moved := role.Augmented(a.Graph, weight, penalty)
	a.addWeight(weight, moved, a.Mul(penalty, size))
	return term
}

func (a *augmenter) tail(outcomes, masses []graph.Node) graph.Node {
	size := a.sizeOf(a.Tail(graph.Outcomes[graph.Node]{From: outcomes, To: outcomes, Masses: masses}))
	weights := a.plan.Variables(len(outcomes), graph.OnOthers)
	term, moved := a.AugmentedTail(outcomes, masses, weights, a.Div(a.strength, size))
	for k, weight := range weights {
		a.addWeight(weight, moved[k], a.strength)
	}
	return term
}

// sizeOf gives a variable that holds the typical size of an excess.
func (a *augmenter) sizeOf(excess graph.Node) graph.Node {
	size, typical := a.plan.Variable(graph.OnOthers), Typical(a.Graph, a.Problem, excess)
	a.begin.Set(size, typical)
	a.sizes = append(a.sizes, [2]int{a.plan.Slot(size), a.measure.Output(typical)})
	return size
}

// addWeight has a weight start at 0, and move in each update. Its residual is that move, relative to the unit.
func (a *augmenter) addWeight(weight, moved, unit graph.Node) {
	a.begin.Set(weight, a.Const(0))
	a.update.Set(weight, a.Select(a.Less(a.Const(0), a.going), moved, weight))
	a.residuals = append(a.residuals, a.Div(a.Abs(a.Sub(moved, weight)), unit))
	a.weights = append(a.weights, a.plan.Slot(weight))
}

// multipliers is the method of multipliers around an unconstrained one, with a Schedule for each lane.
type multipliers struct {
	plan                         *kernel.Plan
	inner                        *Local
	schedule                     Schedule
	open, begin, update, measure tape.Runner
	sizes                        [][2]int
	// These are slots: of the schedules' state, and of the residual that update leaves.
	strength, radius, last, going, residual int
	feasible                                bool
}

// newMultipliers gives nil for a problem with no constraint or kink.
func newMultipliers(p Problem, plan *kernel.Plan) *Local {
	g, vector := plan.Graph, len(p.Variables) > 1
	if p.Constraints == nil && (!vector || p.Class < Kinked || g.Smooth(p.Cost, graph.OnOwn)) {
		return nil
	}
	a := &augmenter{
		Graph: g, Problem: p, plan: plan, begin: plan.NewProgram(), update: plan.NewProgram(), measure: plan.NewProgram(),
		strength: plan.Variable(graph.OnOthers), costSize: plan.Variable(graph.OnOthers), going: plan.Variable(graph.OnScratch),
	}
	inner := p
	inner.Cost = g.Add(p.Lagrangian(g, plan.Ranges, a.term, a.tail))
	inner.Constraints = nil
	inner.Class = max(p.Class, Smooth)
	inner.Tolerance = p.Tolerance / 10
	inner.Stiff = true
	if !vector {
		inner.Class = max(p.Class, Kinked)
	}
	radius := plan.Variable(graph.OnOthers)
	rounded := vector && roundKinks(g, &inner, radius)
	if a.weights == nil && !rounded {
		return nil
	}
	m := &multipliers{
		plan: plan, inner: newUnconstrained(inner, plan), schedule: p.schedule(rounded), sizes: a.sizes,
		strength: plan.Slot(a.strength), radius: plan.Slot(radius), last: plan.NewSlot(), going: plan.Slot(a.going),
		feasible: p.Feasible,
	}
	value := g.Varying(p.Cost, graph.OnOwn)
	played := plan.Variable(graph.OnScratch)
	open := plan.NewProgram()
	open.Set(played, value)
	a.begin.Set(a.costSize, Typical(g, p, value))
	a.update.Store(m.inner.Gain, g.Sub(played, value))
	m.residual = a.update.Output(g.Fold(graph.Add, a.residuals...))
	m.open = open.Compile()
	m.begin = a.begin.Compile()
	m.update = a.update.Compile()
	m.measure = a.measure.Compile()
	return &Local{Gain: m.inner.Gain, Pending: m.inner.Pending, Weights: a.weights, Minimize: m.minimize, Ease: m.ease}
}

func (p Problem) schedule(rounded bool) Schedule {
	s := Schedule{Accuracy: p.Tolerance / 100, FinestRadius: p.Tolerance / 100}
	if p.Numeric { // differences see no finer curve than their step
		s = Schedule{Accuracy: max(p.Tolerance, 10*NoiseFloor), FinestRadius: graph.FirstStep}
	}
	if !rounded {
		s.FinestRadius = FirstRadius
	}
	s.Begin()
	return s
}

func (m *multipliers) minimize(memory *tape.Memory, lanes int) (pending bool) {
	row := func(slot int) []float64 { return m.plan.Row(memory, slot, lanes) }
	strength, radius, last := row(m.strength), row(m.radius), row(m.last)
	going, residual := row(m.going), row(m.residual)
	begin := func() {
		m.begin.Run(memory, lanes)
		kernel.Fill(strength, m.schedule.Strength)
		kernel.Fill(radius, m.schedule.Radius)
		kernel.Fill(last, m.schedule.Residual)
		kernel.Fill(going, 1)
	}
	round := func() bool {
		pending = m.inner.Minimize(memory, lanes)
		m.update.Run(memory, lanes)
		s := m.schedule
		for l := range lanes {
			if going[l] == 0 {
				continue
			}
			s.Strength, s.Radius, s.Residual = strength[l], radius[l], last[l]
			going[l] = graph.Truth(s.Next(residual[l]) == Going)
			strength[l], radius[l], last[l] = s.Strength, s.Radius, s.Residual
		}
		return slices.Contains(going, 1) && memory.Spend()
	}
	shrunk := func() bool {
		m.measure.Run(memory, lanes)
		return slices.ContainsFunc(m.sizes, func(slots [2]int) bool { return Shrunk(row(slots[0]), row(slots[1])) })
	}
	m.open.Run(memory, lanes)
	Alternate(begin, round, shrunk)
	for l := 0; l < lanes && m.feasible; l++ {
		if !(last[l] <= 100*m.schedule.Accuracy) {
			row(m.inner.Pending)[l], pending = 1, true
		}
	}
	return pending
}

func (m *multipliers) ease(memory *tape.Memory) {
	memory.Frame[m.strength], memory.Frame[m.going] = m.schedule.Strength, 1
	m.inner.Minimize(memory, 1)
	m.update.Run(memory, 1)
}
