package argmin

import (
	"sync"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// quasiNewton is the plain path: numerical gradients, and a Descent for each lane.
type quasiNewton struct {
	Problem
	plan            *kernel.Plan
	setup, evaluate tape.Runner
	// Slots. The box's hold each variable's lower bound, upper bound, unit and origin in turn.
	variables, gradient, box []int
	value, gain, pending     int
	descents                 sync.Pool
}

func newQuasiNewton(p Problem, plan *kernel.Plan) *Local {
	g := plan.Graph
	q := &quasiNewton{Problem: p, plan: plan, gain: plan.NewSlot(), pending: plan.NewSlot()}
	setup := plan.NewProgram()
	evaluate := plan.NewProgram()
	value := g.Varying(p.Cost, graph.OnOwn)
	q.value = evaluate.Output(g.Select(g.Equal(p.Cost, p.Cost), value, p.Cost))
	for d, slope := range g.Dense(g.Differences(p.Variables, graph.FirstStep)(value), len(p.Variables)) {
		v := p.Variables[d]
		q.variables = append(q.variables, plan.Slot(v.Node))
		q.gradient = append(q.gradient, evaluate.Output(slope))
		q.box = append(q.box, setup.Output(v.Lo), setup.Output(v.Hi), setup.Output(v.Unit), setup.Output(g.Origin(v)))
	}
	setup.Prepare(evaluate, graph.OnOwn)
	q.setup, q.evaluate = setup.Compile(), evaluate.Compile()
	q.descents.New = func() any { return new([]*Descent) }
	return &Local{Gain: q.gain, Pending: q.pending, Minimize: q.minimize}
}

func (q *quasiNewton) minimize(m *tape.Memory, lanes int) (pending bool) {
	pooled, _ := q.descents.Get().(*[]*Descent)
	defer q.descents.Put(pooled)
	for len(*pooled) < lanes {
		*pooled = append(*pooled, NewDescent(len(q.variables)))
	}
	descents, stride := (*pooled)[:lanes], q.plan.Stride
	values := q.plan.Row(m, q.value, lanes)
	gains := q.plan.Row(m, q.gain, lanes)
	going := q.plan.Row(m, q.pending, lanes)
	q.setup.Run(m, lanes)
	for l, descent := range descents {
		for d, slot := range q.variables {
			descent.X[d] = m.Frame[slot*stride+l]
			for part, vector := range [4][]float64{descent.Lo, descent.Hi, descent.Unit, descent.Origin} {
				vector[d] = m.Frame[q.box[4*d+part]*stride+l]
			}
		}
		descent.Start(max(q.Tolerance, NoiseFloor))
		going[l] = 1
	}
	gradient := make([]float64, len(q.variables))
	for round, left := 0, lanes; left > 0; round++ {
		m.Spend()
		q.evaluate.Run(m, lanes)
		if round == 0 {
			copy(gains, values)
		}
		for l, descent := range descents {
			if going[l] == 0 {
				continue
			}
			for d, slot := range q.gradient {
				gradient[d] = m.Frame[slot*stride+l]
			}
			if !descent.Next(values[l], gradient) {
				going[l] = 0
				left--
			}
			for d, slot := range q.variables {
				m.Frame[slot*stride+l] = descent.X[d]
			}
		}
	}
	for l, descent := range descents {
		gains[l] = max(gains[l]-descent.Value, 0)
		going[l] = graph.Truth(descent.Failed)
		pending = pending || descent.Failed
	}
	return pending
}
