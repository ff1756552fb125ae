package graph

import (
	"slices"

	iv "github.com/bestreply/bestreply/runtime/internal/interval"
)

// mostSpelt is the longest loop over a player's own coordinates that is looked into.
const mostSpelt = 10_000

// RatioMinimizer serves a quotient N/D with D > 0 for which N − λ·D has a minimiser in closed form, coordinate
// by coordinate, as profit under logit demand has. It gives that minimiser for the level λ, or nil. The quotient
// is nowhere below λ exactly if it is not so there (Dinkelbach, 1967).
func (g *Graph) RatioMinimizer(n, level Node, variables []Bounded, ranges Ranges) (minimizer []Node) {
	if ranges(n).Has(iv.Rough) || !g.Smooth(n, OnOwn) || slices.ContainsFunc(variables, Bounded.Discrete) {
		return nil
	}
	n, constant := g.SplitTerms(n, OnOwn, func(term Node) bool { return !g.On(term, OnOwn) })
	level = g.Sub(level, constant)
	numerator, denominator := g.overOneDenominator(g.overCoordinates(n))
	if numerator == 0 || !(ranges(denominator).Lo > 0) {
		return nil
	}
	b := g.newClassifier(Leaves(variables), ranges)
	above := g.Dense(b.derive(numerator), len(variables))
	below := g.Dense(b.derive(denominator), len(variables))
	zero, atZero := g.Const(0), b.atZero()
	for k, v := range variables {
		if ranges(v.Lo).Lo == ranges(v.Hi).Hi { // a slot that is left over
			minimizer = append(minimizer, v.Lo)
			continue
		}
		moving, still := b.withoutExponential(above[k], below[k])
		if moving == 0 || g.On(still, OnOwn) || b.degree(moving) != 1 || b.coordinate(moving) != g.Aux(v.Node) {
			return nil
		}
		slope := b.derive(moving)
		if len(slope) != 1 || !(ranges(slope[0].Slope).Lo >= 0) {
			return nil
		}
		rise, pull := slope[0].Slope, g.Sub(g.Mul(level, still), atZero(moving))
		end := g.Select(g.Less(zero, pull), v.Hi, v.Lo)
		minimizer = append(minimizer, g.Select(g.Less(zero, rise), g.Clamp(g.Div(pull, rise), v.Lo, v.Hi), end))
	}
	return minimizer
}

// overOneDenominator writes n as a quotient, or gives a numerator of 0.
func (g *Graph) overOneDenominator(n Node) (numerator, denominator Node) {
	quotients := g.Find([]Node{n}, OnOwn, func(n Node) bool { return g.Op(n) == Div && g.On(g.Args(n)[1], OnOwn) })
	if quotients == nil {
		return 0, 0
	}
	denominator = g.Args(quotients[0])[1]
	return g.cofactor(n, func(n Node) Node {
		if g.Op(n) == Div && g.Args(n)[1] == denominator {
			return g.Args(n)[0]
		}
		return 0
	}), denominator
}

// cofactor takes a factor out of every term of n, or gives 0. Without does so for a single node.
func (g *Graph) cofactor(n Node, without func(Node) Node) Node {
	var done Memo[Node]
	var rest func(n Node) Node
	rest = func(n Node) Node {
		if known, ok := done.Get(n); ok {
			return known
		}
		result := without(n)
		switch op, args := g.Op(n), g.Args(n); {
		case result != 0:
		case g.Is(n, 0):
			result = n
		case !g.On(n, OnOwn):
		case op == Neg && rest(args[0]) != 0:
			result = g.Neg(rest(args[0]))
		case (op == Add || op == Sub) && rest(args[0]) != 0 && rest(args[1]) != 0:
			result = g.Apply(op, rest(args[0]), rest(args[1]))
		case (op == Mul || op == Div) && rest(args[0]) != 0:
			result = g.Apply(op, rest(args[0]), args[1])
		case op == Mul && rest(args[1]) != 0:
			result = g.Mul(args[0], rest(args[1]))
		case op == Select && rest(args[1]) != 0 && rest(args[2]) != 0:
			result = g.Select(args[0], rest(args[1]), rest(args[2]))
		}
		return done.Set(n, result)
	}
	return rest(n)
}

// withoutExponential divides two slopes by the one exponential in them, which leaves their signs. It gives 0
// where that is no factor of both.
func (b *classifier) withoutExponential(above, below Node) (moving, still Node) {
	exponentials := b.Find([]Node{above, below}, OnOwn, func(n Node) bool { return b.Op(n) == Exp })
	if len(exponentials) != 1 || b.coordinate(exponentials[0]) == Several {
		return 0, 0
	}
	without := func(n Node) Node {
		if n == exponentials[0] {
			return b.Const(1)
		}
		return 0
	}
	moving, still = b.cofactor(above, without), b.cofactor(below, without)
	if still == 0 {
		return 0, 0
	}
	return moving, still
}
