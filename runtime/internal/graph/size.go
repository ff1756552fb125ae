package graph

import "math"

// resolvable is the share of a number below which its rounding would show in a tolerance.
const resolvable = 4e-6

// SizeAt is what a change in a variable is measured against: its distance from its origin, plus its unit.
func SizeAt(x, origin, unit float64) float64 {
	return math.Abs(x-origin) + unit + resolvable*math.Abs(origin)
}

// Origin is a variable's centre, or else the point of its interval nearest 0.
func (g *Graph) Origin(v Bounded) Node {
	if v.Centre != 0 {
		return v.Centre
	}
	return g.Clamp(g.Const(0), v.Lo, v.Hi)
}

// SizeOf is SizeAt as an expression, with a share of the unit.
func (g *Graph) SizeOf(v Bounded, at Node, share float64) Node {
	origin := g.Origin(v)
	return g.Add(g.Abs(g.Sub(at, origin)), g.Add(g.Scale(share, v.Unit), g.Scale(resolvable, g.Abs(origin))))
}

// ScaleOf is how much an expression changes as the variables move by their own size, to first order.
func (g *Graph) ScaleOf(n Node, variables []Bounded, numeric bool) Node {
	var terms []Node
	for _, partial := range g.Differentiator(variables, numeric, FirstStep)(n) {
		v := variables[partial.Var]
		terms = append(terms, g.Power(g.Mul(partial.Slope, g.SizeOf(v, v.Node, 1)), 2))
	}
	return g.Power(g.Fold(Add, terms...), 0.5)
}

// Reach is a variable's size, but no more than its interval's width.
func (g *Graph) Reach(v Bounded) Node { return g.Min(g.SizeOf(v, v.Node, 1), g.Sub(v.Hi, v.Lo)) }
