package game

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/threshold"
)

// mostCoupling is the most entries in a player's rows of the Jacobian that compile in a moment.
var mostCoupling = threshold.New("entries in a player's Jacobian", 150, 3)

// DenselyCoupled reports whether some player's slopes read so many others that the Jacobian costs far more
// than the slopes themselves. It judges by the first slope of each.
func (c *Compiler) DenselyCoupled() bool {
	g := c.Graph
	return slices.ContainsFunc(c.Cohorts, func(f *Formulas) bool {
		if len(f.Own)*len(f.ports) <= mostCoupling.Get() {
			return false
		}
		ports := g.Find(f.Slopes(f.Cost)[:1], graph.OnOthers, func(n graph.Node) bool { return g.Op(n) == graph.Port })
		return len(f.Own)*len(ports) > mostCoupling.Get()
	})
}

// longestJacobiStep is the share of its size by which a coordinate with little curvature moves.
const longestJacobiStep = 0.1

// JacobiStep moves each coordinate downhill by Newton's step in it alone, within its bounds. It sets the field too.
func (e *Evaluator) JacobiStep(at Point, next, field []float64) {
	if e.jacobi == nil {
		e.jacobi = e.SharedOutputs("jacobi", 20*e.Solves, jacobiStep)
	}
	e.jacobi.Each(at, nil, func(l *Lanes, first int) {
		l.StoreProfile(field, first)
		l.StoreProfile(next, first+len(l.Cohort.Own))
	})
}

func jacobiStep(c *Formulas) []graph.Node {
	g := c.Game.Graph
	slopes := c.Slopes(c.Cost)
	var moved []graph.Node
	for d, slope := range slopes {
		own := c.Own[d]
		curvature := g.Dense(g.Exact([]graph.Node{own.Node})(slope), 1)[0]
		least := g.Div(g.Abs(slope), g.Scale(longestJacobiStep, g.SizeOf(own, own.Node, 1)))
		step := g.Div(slope, g.Max(g.Max(curvature, least), g.Const(1e-300)))
		moved = append(moved, g.Clamp(g.Sub(own.Node, step), own.Lo, own.Hi))
	}
	return slices.Concat(slopes, moved)
}
