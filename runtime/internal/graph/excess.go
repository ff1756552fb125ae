package graph

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/elementary"
	iv "github.com/bestreply/bestreply/runtime/internal/interval"
)

// defineExcesses defines the means of a kink. They are convex and rise in both operands, which their formulas
// would not show.
func defineExcesses() {
	operations[UniformExcess] = operation{
		arity: 2, value: elementary.UniformExcess, enclose: iv.Excess(elementary.UniformExcess), shape: convex | rising | kinked,
		slope: func(g *Graph, _, centre, radius Node, k int) Node {
			one := g.Const(1)
			u := g.Clamp(g.InSpreads(centre, radius), g.Neg(one), one)
			if k == 0 {
				return g.Scale(0.5, g.Add(one, u))
			}
			return g.Scale(0.25, g.Sub(one, g.Power(u, 2)))
		},
	}
	operations[NormalExcess] = operation{
		arity: 2, value: elementary.NormalExcess, enclose: iv.Excess(elementary.NormalExcess), shape: convex | rising,
		slope: func(g *Graph, _, centre, deviation Node, k int) Node {
			if k == 0 {
				return g.NormalChance(g.InSpreads(centre, deviation))
			}
			return g.NormalDensity(g.InSpreads(centre, deviation))
		},
	}
}

// LeastSpread keeps a spread from being 0, so that it can divide.
const LeastSpread = 1e-30

// leastShare is the part of a number's terms below which a spread is lost in their rounding.
const leastShare = 1e-11

// Shows is the condition that a number's spread is not 0, nor lost in its rounding.
func (g *Graph) Shows(n, spread Node) Node {
	return g.Less(g.Scale(leastShare, g.termSizes(n)), spread)
}

// InSpreads measures a number in a spread. Where that does not show, the result is a step. Its slope is then 0 as at
// any other kink, since a huge one would stop Newton's method there.
func (g *Graph) InSpreads(n, spread Node) Node {
	return g.Select(g.Shows(n, spread), g.Div(n, g.Add(spread, g.Const(LeastSpread))), g.Scale(1/LeastSpread, g.Sign(n)))
}

// termSizes adds up the sizes of the terms that no action moves. Where a sum is 0, the other terms cancel those.
func (g *Graph) termSizes(sum Node) Node {
	return g.Rewriter(func(n Node, size func(Node) Node) Node {
		switch op := g.Op(n); {
		case op == Add || op == Sub || op == Neg:
			return g.Fold(Add, Map(g.Args(n), size)...)
		case g.On(n, Moving):
			return g.Const(0)
		}
		return g.Abs(n)
	})(sum)
}

// NormalChance is the chance that a standard normal draw is below a number.
func (g *Graph) NormalChance(below Node) Node {
	return g.Scale(0.5, g.Apply(Erfc, g.Scale(-1/math.Sqrt2, below)))
}

// NormalDensity is the derivative of NormalChance.
func (g *Graph) NormalDensity(at Node) Node {
	return g.Scale(1/math.Sqrt(2*math.Pi), g.Apply(Exp, g.Scale(-0.5, g.Power(at, 2))))
}
