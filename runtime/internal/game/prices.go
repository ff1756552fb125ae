package game

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// A curved constraint may have no multiplier: where its slope vanishes, as that of x² ≤ 0 does, or where the slopes of
// several cancel, as when two discs touch. A solver then stops at a large number that depends on its tolerance.
// Kantorovich's ratio tells the two apart: residual·curvature/slope² is about a multiplier's relative error. It
// shrinks with the residual where there is a multiplier, and stays near 1 where there is none.

const (
	// mostPriceError is the largest such ratio of a price that is reported.
	mostPriceError = 1e-4
	// curveStep is the share of an action's size over which a constraint's curvature is measured.
	curveStep = 1e-3
)

// A priceTest holds a constraint's part in the ratio. Slopes and curvature are per size of the actions.
type priceTest struct{ excess, curvature, slopeSquared, costSlopeSquared float64 }

// passes takes the constraint's slope to be no more than what the cost's leaves uncancelled.
func (t priceTest) passes(multiplier float64) bool {
	residual := math.Abs(t.excess) + 1e-16*(math.Sqrt(t.slopeSquared)+t.curvature)
	return multiplier == 0 || !(residual*t.curvature > mostPriceError*min(t.slopeSquared, t.costSlopeSquared/(multiplier*multiplier)))
}

// priceTests gives the cost's slope, and then each constraint's excess, curvature and slope.
func (c *Formulas) priceTests() []graph.Node {
	g := c.Game.Graph
	moved := func(steps float64) func(graph.Node) graph.Node {
		to := make([]graph.Node, len(c.Own))
		for d, v := range c.Own { // inward, and along no special direction
			step := g.Scale(steps*curveStep*(1+math.Sin(float64(d))/2), g.Reach(v))
			to[d] = g.Add(v.Node, g.Select(g.Less(g.Sub(v.Node, v.Lo), g.Sub(v.Hi, v.Node)), step, g.Neg(step)))
		}
		return g.Replacer(graph.Leaves(c.Own), to)
	}
	once, twice := moved(1), moved(2)
	outputs := []graph.Node{g.ScaleOf(c.Cost, c.Own, c.Game.Numeric)}
	for _, excess := range c.Excess {
		curvature := g.Const(0)
		if g.Degrees(graph.OnOwn)(excess) > 1 {
			difference := g.Sub(g.Add(twice(excess), excess), g.Scale(2, once(excess)))
			curvature = g.Scale(1/(curveStep*curveStep), g.Abs(difference))
		}
		outputs = append(outputs, excess, curvature, g.ScaleOf(excess, c.Own, c.Game.Numeric))
	}
	return outputs
}

// Prices gives an equilibrium's multipliers, with inf for those that do not exist. Where one of a player's
// does not, neither do the others that enter the same first-order conditions.
func (e *Evaluator) Prices(at Point, multipliers [][]float64) [][]float64 {
	linear := func(c *Compiler) *bool { return new(c.LinearConstraints()) }
	if multipliers == nil || *Compiled(e, "linear constraints", linear) {
		return multipliers
	}
	if e.priceTests == nil {
		e.priceTests = e.SharedOutputs("price tests", e.Solves, (*Formulas).priceTests)
	}
	failed, shared := make([]bool, e.Players), make([]priceTest, len(e.Shared))
	all := func(*Block) bool { return true }
	e.priceTests.Serially(at, all, func(l *Lanes, first int) {
		c := l.Cohort
		for k := range c.Excess {
			for lane, costSlope := range l.Row(first) {
				member, slot := c.Member(l.First+lane), first+1+3*k
				slope := l.Row(slot + 2)[lane]
				own := priceTest{l.Row(slot)[lane], l.Row(slot + 1)[lane], slope * slope, costSlope * costSlope}
				if at := k - len(c.Group.Constraints); at >= 0 {
					sum := shared[at]
					shared[at] = priceTest{own.excess, sum.curvature + own.curvature, sum.slopeSquared + own.slopeSquared, sum.costSlopeSquared + own.costSlopeSquared}
				} else if !own.passes(multipliers[e.firstMultiplier(c.Group)+k][member]) {
					failed[c.Group.FirstPlayer+member] = true
				}
			}
		}
	})
	firstShared := len(multipliers) - len(shared)
	sharedFailed := false
	for k, test := range shared {
		sharedFailed = sharedFailed || !test.passes(multipliers[firstShared+k][0])
	}
	prices := make([][]float64, 0, len(multipliers))
	add := func(failed func(member int) bool) {
		row := slices.Clone(multipliers[len(prices)])
		for member, multiplier := range row {
			if multiplier != 0 && (sharedFailed || failed(member)) {
				row[member] = inf
			}
		}
		prices = append(prices, row)
	}
	for _, gr := range e.Groups {
		for range gr.Constraints {
			add(func(member int) bool { return failed[gr.FirstPlayer+member] })
		}
	}
	for range shared {
		add(func(int) bool { return slices.Contains(failed, true) })
	}
	return prices
}
