package game

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// Outputs evaluates a few expressions for every player.
type Outputs struct {
	pass     *Pass
	programs []tape.Runner // by cohort
	first    []int         // the slot of each cohort's first output

	own  []float64
	use  func(l *Lanes, first int)
	work func(*Lanes)
}

// NewOutputs compiles the expressions that of gives for each cohort.
func (gm *Game) NewOutputs(rounds int, of func(c *Cohort) []graph.Node) *Outputs {
	o := &Outputs{}
	o.pass = gm.NewPass(rounds, func(c *Cohort, plan *kernel.Plan) {
		program := plan.NewProgram()
		o.first = append(o.first, plan.Slots())
		for _, n := range of(c) {
			program.Output(n)
		}
		o.programs = append(o.programs, program.Compile())
	})
	o.work = func(l *Lanes) {
		if o.own != nil {
			l.LoadProfile(0, o.own)
		}
		o.programs[l.Cohort.Index].Run(&l.Memory, l.Lanes)
		o.use(l, o.first[l.Cohort.Index])
	}
	return o
}

// Each evaluates the outputs, which use finds in the slots from first. If own is not nil, each
// player alone deviates to their action in it.
func (o *Outputs) Each(own []float64, use func(l *Lanes, first int)) {
	o.own, o.use = own, use
	o.pass.Each(o.work)
}

// Serially is Each on one goroutine, in a fixed order.
func (o *Outputs) Serially(use func(l *Lanes, first int)) {
	o.own, o.use = nil, use
	o.pass.Prepare()
	for _, b := range o.pass.game.blocks {
		o.work(o.pass.Load(0, b))
	}
}

// Costs sets each player's cost, and fails if one is undefined. Own is as for Outputs.Each.
func (gm *Game) Costs(costs, own []float64) {
	if gm.costs == nil {
		g := gm.Graph
		gm.costs = gm.NewOutputs(gm.Rounds/4, func(c *Cohort) []graph.Node {
			exact := c.OnBoundary(c.Cost)
			cost := g.Select(g.Equal(exact, exact), exact, c.Cost)
			for _, excess := range c.Excess {
				cost = g.Select(g.Equal(excess, excess), cost, excess)
			}
			return []graph.Node{cost}
		})
	}
	gm.costs.Each(own, func(l *Lanes, slot int) {
		for lane, cost := range l.Row(slot) {
			if math.IsNaN(cost) {
				l.Fail(Undefined, lane, l.Action(lane))
			}
		}
		l.Scatter(costs[l.Cohort.Group.FirstPlayer:], l.Row(slot))
	})
}

// Action copies one lane's own action out of the frame.
func (l *Lanes) Action(lane int) []float64 {
	action := make([]float64, len(l.Cohort.Own))
	for d := range action {
		action[d] = l.Row(d)[lane]
	}
	return action
}

// Field sets F: each player's gradient in their own action.
func (gm *Game) Field(field []float64) {
	if gm.field == nil {
		gm.field = gm.NewOutputs(gm.Rounds, func(c *Cohort) []graph.Node { return c.Slopes(c.Cost) })
		gm.storeField = func(l *Lanes, first int) { l.StoreProfile(gm.fieldTo, first) }
	}
	gm.fieldTo = field
	gm.field.Each(nil, gm.storeField)
}
