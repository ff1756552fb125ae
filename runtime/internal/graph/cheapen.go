package graph

import "math"

// Cheapener returns a function that rewrites finished expressions to run faster: small powers
// become products and roots, quotients share one reciprocal, and x^(p−1) comes from x^p. The
// result is no longer fit to differentiate or enclose tightly. Where exact is set, quotients
// keep their rounding, which a condition on them could notice.
func (g *Graph) Cheapener(ranges Ranges, exact bool) func(Node) Node {
	moderate := func(n Node) bool { z := ranges(n); return z.Lo > 1e-100 && z.Hi < 1e100 }
	return g.Rewriter(func(n Node, cheapen func(Node) Node) Node {
		op, args := g.Op(n), g.Args(n)
		if op == Div && !exact && g.On(n, Moving) && (moderate(args[1]) || moderate(g.Neg(args[1]))) && !g.On(n, OnScratch) {
			return g.product(cheapen(args[0]), g.reciprocal(cheapen(args[1])))
		}
		switch op {
		case Mul:
			return g.product(cheapen(args[0]), cheapen(args[1]))
		case Above:
			return g.Max(cheapen(args[0]), args[1])
		case Below:
			return g.Min(cheapen(args[0]), args[1])
		}
		if op != Pow {
			return 0
		}
		base := cheapen(args[0])
		if p, ok := g.Value(args[1]); ok && math.Abs(p) <= 16 && 2*p == math.Floor(2*p) {
			return g.smallPower(base, p, moderate(args[0]) && g.On(n, Moving) && !exact)
		}
		if higher, ok := g.higher[n]; ok && moderate(args[0]) && ranges(higher).Lo > 1e-290 && ranges(higher).Hi < 1e290 {
			return g.product(cheapen(higher), g.reciprocal(base))
		}
		return 0
	})
}

func (g *Graph) reciprocal(a Node) Node { return g.Div(g.Const(1), a) }

// product is Mul without turning a square back into a power. It gathers the factors that do not
// move, so that they are multiplied once and not in every step.
func (g *Graph) product(a, b Node) Node {
	if g.On(a, Moving) {
		a, b = b, a
	}
	if !g.On(a, Moving) && g.On(b, Moving) && g.Op(b) == Mul {
		for k, factor := range g.Args(b) {
			if !g.On(factor, Moving) && g.Deps(a)|g.Deps(factor) == max(g.Deps(a), g.Deps(factor)) {
				return g.product(g.product(a, factor), g.Args(b)[1-k])
			}
		}
	}
	if product := g.Mul(a, b); g.Op(product) != Pow || product == a || product == b {
		return product
	}
	return g.Raw(Mul, 0, a, b)
}

// smallPower builds x^p for whole and half p. Where x is safely positive, every power comes from
// the one reciprocal root, which vector units compute faster than a root and a quotient.
func (g *Graph) smallPower(x Node, p float64, positive bool) Node {
	root := func() Node { return g.Apply(Sqrt, x) }
	switch whole := p == math.Floor(p); {
	case p == 1:
		return x
	case p == 0.5 && positive:
		return g.product(x, g.reciprocal(root()))
	case p == 0.5:
		return root()
	case p < 0 && whole:
		return g.smallPower(g.reciprocal(x), -p, false)
	case p < 0:
		return g.smallPower(g.reciprocal(root()), -2*p, false)
	case !whole:
		return g.product(g.smallPower(x, p-0.5, false), g.smallPower(x, 0.5, positive))
	case math.Mod(p, 2) == 1: // derivatives need the odd powers in turn
		return g.product(g.smallPower(x, p-2, false), g.smallPower(x, 2, false))
	}
	half := g.smallPower(x, p/2, false)
	return g.product(half, half)
}
