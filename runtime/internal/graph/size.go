package graph

import "math"

// resolvable is the share of a number below which its rounding would show in a tolerance.
const resolvable = 1e-6

// SizeAt is what a change in a variable is measured against: its distance from the point of its
// interval nearest 0, plus its unit.
func SizeAt(x, lo, hi, unit float64) float64 {
	switch {
	case lo > 0:
		return x - lo + unit + resolvable*lo
	case hi < 0:
		return hi - x + unit - resolvable*hi
	}
	return math.Abs(x) + unit
}

// Origin is the point of a variable's interval nearest 0.
func (g *Graph) Origin(v Bounded) Node { return g.Clamp(g.Const(0), v.Lo, v.Hi) }

// SizeOf is SizeAt as an expression, with a share of the unit.
func (g *Graph) SizeOf(v Bounded, at Node, share float64) Node {
	origin := g.Origin(v)
	return g.Add(g.Abs(g.Sub(at, origin)), g.Add(g.Scale(share, v.Unit), g.Scale(resolvable, g.Abs(origin))))
}

// Sway is how much an expression changes as the variables move by their own size, to first order.
func (g *Graph) Sway(n Node, variables []Bounded, numeric bool) Node {
	var terms []Node
	for _, partial := range g.Differentiator(variables, numeric, FirstStep)(n) {
		v := variables[partial.Var]
		terms = append(terms, g.Power(g.Mul(partial.Slope, g.Reach(v)), 2))
	}
	return g.Power(g.Fold(Add, terms...), 0.5)
}

// Reach is a variable's size, but no more than its interval's width.
func (g *Graph) Reach(v Bounded) Node { return g.Min(g.SizeOf(v, v.Node, 1), g.Sub(v.Hi, v.Lo)) }
