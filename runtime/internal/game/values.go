package game

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// outputCode computes a few expressions for every player.
type outputCode struct {
	kernel   *Kernel
	programs []tape.Runner // by cohort
	first    []int         // the slot of each cohort's first output
}

func (c *Compiler) compileOutputs(rounds int, of func(c *Formulas) []graph.Node) *outputCode {
	o := &outputCode{}
	o.kernel = c.NewKernel(rounds, func(c *Formulas, plan *kernel.Plan) { o.add(plan, of(c)) })
	return o
}

func (o *outputCode) add(plan *kernel.Plan, outputs []graph.Node) {
	program := plan.NewProgram()
	o.first = append(o.first, plan.Slots())
	for _, n := range outputs {
		program.Output(n)
	}
	o.programs = append(o.programs, program.Compile())
}

// Outputs evaluates a few expressions for every player.
type Outputs struct {
	pass *Pass
	own  []float64
	use  func(l *Lanes, first int)
	work func(*Lanes)
}

// NewOutputs compiles the expressions that of gives for each cohort, for this evaluator alone.
func (e *Evaluator) NewOutputs(rounds int, of func(c *Formulas) []graph.Node) *Outputs {
	return e.bindOutputs(e.compileOutputs(rounds, of))
}

// SharedOutputs is NewOutputs with code that is Compiled under a key.
func (e *Evaluator) SharedOutputs(key string, rounds int, of func(c *Formulas) []graph.Node) *Outputs {
	return e.bindOutputs(Compiled(e, key, func(c *Compiler) *outputCode { return c.compileOutputs(rounds, of) }))
}

func (e *Evaluator) bindOutputs(code *outputCode) *Outputs {
	o := &Outputs{pass: e.Bind(code.kernel)}
	o.work = func(l *Lanes) {
		if o.own != nil {
			l.LoadProfile(0, o.own)
		}
		code.programs[l.Cohort.Index].Run(&l.Memory, l.Lanes)
		o.use(l, code.first[l.Cohort.Index])
	}
	return o
}

// Each evaluates the outputs, which use finds in the slots from first. If own is not nil, each
// player alone deviates to their action in it.
func (o *Outputs) Each(at Point, own []float64, use func(l *Lanes, first int)) {
	o.own, o.use = own, use
	o.pass.Each(at, o.work)
	o.own = nil
}

// Serially is Each as in Pass.Serially.
func (o *Outputs) Serially(at Point, wanted func(*Block) bool, use func(l *Lanes, first int)) {
	o.own, o.use = nil, use
	o.pass.Serially(at, wanted, o.work)
}

// exact is a cost as it is on the boundary, where it has a value there.
func (c *Formulas) exact(cost graph.Node) graph.Node {
	g, exact := c.Game.Graph, c.OnBoundary(cost)
	return g.Select(g.Equal(exact, exact), exact, cost)
}

// ReportedCost is the cost as results give it, and NaN where a constraint is.
func (c *Formulas) ReportedCost() graph.Node {
	g, cost := c.Game.Graph, c.exact(c.Cost)
	for k, constraint := range c.Game.ConstraintsOn(c.Group) { // a cost need only be defined where it is allowed
		excess := c.Excess[k]
		constraint.Excess = excess
		cost = g.Select(g.Or(g.Equal(cost, cost), g.Equal(constraint.Breach(g), g.Const(0))), cost, g.Const(inf))
		cost = g.Select(g.Equal(excess, excess), cost, excess)
	}
	return cost
}

// Costs sets each player's cost, and fails if one is undefined. Own is as for Outputs.Each.
func (e *Evaluator) Costs(at Point, costs, own []float64) {
	if e.costs == nil {
		e.costs = e.SharedOutputs("costs", e.Rounds/4, func(c *Formulas) []graph.Node { return []graph.Node{c.ReportedCost()} })
	}
	e.costs.Each(at, own, func(l *Lanes, slot int) {
		for lane, cost := range l.Row(slot) {
			if math.IsNaN(cost) {
				l.Fail(Undefined, lane, l.Action(lane))
			}
		}
		l.Scatter(costs[l.Cohort.Group.FirstPlayer:], l.Row(slot))
	})
}

// Varying is Costs without the terms that a player's own action does not move, and never fails.
func (e *Evaluator) Varying(at Point, costs, own []float64) {
	if e.varying == nil {
		e.varying = e.SharedOutputs("varying", e.Solves, func(c *Formulas) []graph.Node { return []graph.Node{c.Game.Graph.Varying(c.Cost, graph.OnOwn)} })
	}
	e.varying.Each(at, own, func(l *Lanes, slot int) { l.Scatter(costs[l.Cohort.Group.FirstPlayer:], l.Row(slot)) })
}

// Field sets F: each player's gradient in their own action.
func (e *Evaluator) Field(at Point, field []float64) {
	if e.field == nil {
		e.field = e.SharedOutputs("field", e.Rounds, func(c *Formulas) []graph.Node { return c.Slopes(c.Cost) })
		e.storeField = func(l *Lanes, first int) { l.StoreProfile(e.fieldTo, first) }
	}
	e.fieldTo = field
	e.field.Each(at, nil, e.storeField)
	e.fieldTo = nil
}
