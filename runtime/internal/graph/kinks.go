package graph

import iv "github.com/bestreply/bestreply/runtime/internal/interval"

// A Kink is the largest of weight·Excess over the weights from Least to Most. So are a convex max or
// abs, and a constraint, whose weight is its multiplier and has no upper limit.
type Kink struct {
	Excess      Node
	Least, Most float64
}

// Augmented is the kink's term in the augmented Lagrangian, which is smooth, and the weight that
// the term's slope has.
func (k Kink) Augmented(g *Graph, multiplier, penalty Node) (term, weight Node) {
	// The excess counts only as far as the weight has room to move.
	shifted := k.Excess
	if k.Least > -inf {
		room := g.Div(g.Sub(g.Const(k.Least), multiplier), penalty)
		shifted = g.Select(g.Less(room, shifted), shifted, room)
	}
	if k.Most < inf {
		room := g.Div(g.Sub(g.Const(k.Most), multiplier), penalty)
		shifted = g.Select(g.Less(shifted, room), shifted, room)
	}
	term = g.Add(g.Mul(multiplier, shifted), g.Mul(g.Scale(0.5, penalty), g.Power(shifted, 2)))
	for _, end := range []float64{k.Least, k.Most} {
		if end != 0 && end > -inf && end < inf {
			beyond := g.Sub(k.Excess, shifted)
			term = g.Add(term, g.Select(g.Less(g.Const(0), g.Scale(end, beyond)), g.Scale(end, beyond), g.Const(0)))
		}
	}
	return term, g.Clamp(g.Add(multiplier, g.Mul(penalty, k.Excess)), g.Const(k.Least), g.Const(k.Most))
}

// Relaxer returns a function that replaces the convex kinks of a sum by the given terms. It takes
// those that depend on deps and pass the test, under monotone functions and under one another,
// but in no long loop. With a term of weight·Excess, the result is nowhere above the original.
func (g *Graph) Relaxer(deps Deps, ranges Ranges, wanted func(Node) bool, term func(Kink) Node) func(Node) Node {
	var done [2]Memo[Node]
	// With any weights, a kink lies between its operands.
	var loose Ranges
	loose = g.Ranges(func(n Node) (iv.Interval, bool) {
		switch op, args := g.Op(n), g.Args(n); {
		case !g.On(n, deps) || op < Add:
			return ranges(n), true
		case op == Min || op == Max:
			return iv.Hull(loose(args[0]), loose(args[1])), true
		case op == Abs:
			return iv.Hull(loose(args[0]), iv.Neg(loose(args[0]))), true
		}
		return iv.Interval{}, false
	})
	spell := g.KinkSpeller(deps)
	var relax func(n Node, rising bool) Node

	relax = func(n Node, rising bool) Node {
		if !g.On(n, deps) {
			return n
		}
		memo := &done[int(Truth(rising))]
		if known, ok := memo.Get(n); ok {
			return known
		}
		op, args := g.Op(n), g.Args(n)
		switch {
		case op == Reduce && wanted(n):
			if spelt := spell(n); spelt != 0 {
				return memo.Set(n, relax(spelt, rising))
			}
		case op == Add:
			return memo.Set(n, g.Add(relax(args[0], rising), relax(args[1], rising)))
		case op == Sub:
			return memo.Set(n, g.Sub(relax(args[0], rising), relax(args[1], !rising)))
		case op == Neg:
			return memo.Set(n, g.Neg(relax(args[0], !rising)))
		case op == Select && !g.On(args[0], deps):
			return memo.Set(n, g.Select(args[0], relax(args[1], rising), relax(args[2], rising)))
		case (op == Mul || op == Div) && g.Linear(n, deps):
			moving, factor := args[0], args[1]
			if !g.On(moving, deps) {
				moving, factor = factor, moving
			}
			if z := ranges(factor); z.Lo >= 0 || z.Hi <= 0 {
				return memo.Set(n, g.Apply(op, relax(moving, rising == (z.Lo >= 0)), factor))
			}
		case op == Exp || op == Expm1 || (op == Log || op == Log2 || op == Log10 || op == Log1p) && loose(args[0]).Lo >= 0:
			return memo.Set(n, g.Apply(op, relax(args[0], rising)))
		case op == Pow && !g.On(args[1], deps) && loose(args[0]).Lo >= 0 && !ranges(args[1]).Contains(0):
			return memo.Set(n, g.Apply(op, relax(args[0], rising == (ranges(args[1]).Lo > 0)), args[1]))
		case op == Abs && rising && wanted(n):
			return memo.Set(n, term(Kink{args[0], -1, 1}))
		case (op == Max && rising || op == Min && !rising) && wanted(n) && ranges(args[0]).Lo < inf && ranges(args[0]).Hi > -inf:
			base, other := relax(args[0], rising), relax(args[1], rising)
			if op == Max {
				return memo.Set(n, g.Add(base, term(Kink{g.Sub(other, base), 0, 1})))
			}
			return memo.Set(n, g.Sub(base, term(Kink{g.Sub(base, other), 0, 1})))
		}
		return memo.Set(n, n)
	}
	return func(n Node) Node { return relax(n, true) }
}
