package graph

import "math"

// Apply makes op(args...), folding constants and dropping what has no effect.
func (g *Graph) Apply(op Op, args ...Node) Node {
	if op == Select {
		return g.Select(args[0], args[1], args[2])
	}
	a, b := args[0], args[len(args)-1]
	x, fixedA := g.Value(a)
	y, fixedB := g.Value(b)
	if fixedA && fixedB {
		return g.Const(op.Evaluate(x, y))
	}
	if operations[op].shape&commutes != 0 && (fixedB || !fixedA && b < a) {
		a, b = b, a
	}
	if simpler := g.simplify(op, a, b); simpler != 0 {
		return simpler
	}
	if len(args) == 1 {
		return g.Raw(op, 0, a)
	}
	return g.Raw(op, 0, a, b)
}

// simplify returns a simpler form of op(a, b), or 0. A constant that commutes comes first.
func (g *Graph) simplify(op Op, a, b Node) Node {
	switch op {
	case Add, Sub:
		return g.simplifySum(op, a, b)
	case Mul:
		return g.simplifyProduct(a, b)
	case Div:
		if g.Is(b, 1) {
			return a
		}
	case Neg:
		if g.Op(a) == Neg {
			return g.Args(a)[0]
		}
		if factor, rest := g.Factor(a); rest != a {
			return g.Scale(-factor, rest)
		}
	case Pow:
		if g.Is(b, 1) {
			return a
		}
		if g.Is(b, 0) {
			return g.Const(1)
		}
		if g.Op(a) == Norm && g.Is(b, 2) { // which has no kink
			return g.Args(a)[0]
		}

	case Min, Max, And, Or, LogAddExp:
		if a == b && op != LogAddExp || g.Is(a, op.Identity()) {
			return b
		}
		if (op == And || op == Or) && g.Op(a) == Const {
			return a
		}
	case Not:
		if g.Op(a) == Not {
			return g.Args(a)[0]
		}
	case Equal:
		if a == b && (g.Op(a) == Player || g.Op(a) == Binder) {
			return g.Const(1)
		}
	}
	return 0
}

func (g *Graph) simplifySum(op Op, a, b Node) Node {
	opposite := Add + Sub - op
	switch {
	case g.Is(b, 0):
		return a
	case g.Is(a, 0) && op == Add:
		return b
	case g.Is(a, 0):
		return g.Neg(b)
	case a == b && op == Add:
		return g.Scale(2, a)
	case g.Op(b) == Neg:
		return g.Apply(opposite, a, g.Args(b)[0])
	case g.Op(a) == Neg && op == Add:
		return g.Sub(b, g.Args(a)[0])
	}
	return 0
}

func (g *Graph) simplifyProduct(a, b Node) Node {
	switch {
	case g.Is(a, 1):
		return b
	case g.Is(a, 0):
		return a
	case g.Is(a, -1):
		return g.Neg(b)
	case a == b:
		return g.Power(a, 2)
	case g.Op(a) == Neg:
		return g.Neg(g.Mul(g.Args(a)[0], b))
	case g.Op(b) == Neg:
		return g.Neg(g.Mul(a, g.Args(b)[0]))
	}
	// Regrouping changes rounding, which conditions on data such as t/10 == 3 would notice.
	if outer, ok := g.Value(a); ok && g.On(b, Moving) {
		if inner, rest := g.Factor(b); rest != b && math.Abs(outer*inner) > 1e-300 && math.Abs(outer*inner) < 1e300 {
			return g.Scale(outer*inner, rest)
		}
	}
	return 0
}

// Factor splits n into a constant factor and the rest.
func (g *Graph) Factor(n Node) (factor float64, rest Node) {
	if g.Op(n) == Mul {
		if factor, ok := g.Value(g.Args(n)[0]); ok {
			return factor, g.Args(n)[1]
		}
	}
	return 1, n
}

// Select is "c ? a : b".
func (g *Graph) Select(c, a, b Node) Node {
	switch {
	case a == b || g.Is(c, 1):
		return a
	case g.Is(c, 0):
		return b
	case g.Op(c) == Not:
		return g.Select(g.Args(c)[0], b, a)
	case g.Op(a) == Select && g.Args(a)[0] == c:
		return g.Select(c, g.Args(a)[1], b)
	case g.Op(b) == Select && g.Args(b)[0] == c:
		return g.Select(c, a, g.Args(b)[2])
	}
	return g.Raw(Select, 0, c, a, b)
}

// Fold combines terms with an associative operation, as a balanced tree.
func (g *Graph) Fold(op Op, terms ...Node) Node {
	switch len(terms) {
	case 0:
		return g.Const(op.Identity())
	case 1:
		return terms[0]
	}
	half := (len(terms) + 1) / 2
	return g.Apply(op, g.Fold(op, terms[:half]...), g.Fold(op, terms[half:]...))
}

// Dot is the inner product of a and b.
func (g *Graph) Dot(a, b []Node) Node {
	terms := make([]Node, len(a))
	for k := range a {
		terms[k] = g.Mul(a[k], b[k])
	}
	return g.Fold(Add, terms...)
}

// Add is a + b.
func (g *Graph) Add(a, b Node) Node { return g.Apply(Add, a, b) }

// Sub is a − b.
func (g *Graph) Sub(a, b Node) Node { return g.Apply(Sub, a, b) }

// Mul is a·b.
func (g *Graph) Mul(a, b Node) Node { return g.Apply(Mul, a, b) }

// Div is a/b.
func (g *Graph) Div(a, b Node) Node { return g.Apply(Div, a, b) }

// Neg is −a.
func (g *Graph) Neg(a Node) Node { return g.Apply(Neg, a) }

// Abs is |a|.
func (g *Graph) Abs(a Node) Node { return g.Apply(Abs, a) }

// Min is the smaller of a and b.
func (g *Graph) Min(a, b Node) Node { return g.Apply(Min, a, b) }

// Max is the larger of a and b.
func (g *Graph) Max(a, b Node) Node { return g.Apply(Max, a, b) }

// Less is a < b.
func (g *Graph) Less(a, b Node) Node { return g.Apply(Less, a, b) }

// AtMost is a ≤ b.
func (g *Graph) AtMost(a, b Node) Node { return g.Apply(AtMost, a, b) }

// Equal is a = b.
func (g *Graph) Equal(a, b Node) Node { return g.Apply(Equal, a, b) }

// And holds when all the conditions do.
func (g *Graph) And(conditions ...Node) Node { return g.Fold(And, conditions...) }

// Or holds when any of the conditions does.
func (g *Graph) Or(conditions ...Node) Node { return g.Fold(Or, conditions...) }

// Not holds when c does not.
func (g *Graph) Not(c Node) Node { return g.Apply(Not, c) }

// Scale is factor·a.
func (g *Graph) Scale(factor float64, a Node) Node { return g.Mul(g.Const(factor), a) }

// Power is a^exponent.
func (g *Graph) Power(a Node, exponent float64) Node { return g.Apply(Pow, a, g.Const(exponent)) }

// Clamp is the point of [lo, hi] nearest a.
func (g *Graph) Clamp(a, lo, hi Node) Node { return g.Min(g.Max(a, lo), hi) }

// Sign is −1, 0 or 1.
func (g *Graph) Sign(a Node) Node {
	zero := g.Const(0)
	return g.Select(g.Less(zero, a), g.Const(1), g.Select(g.Less(a, zero), g.Const(-1), zero))
}

// Finite holds when a is neither infinite nor NaN.
func (g *Graph) Finite(a Node) Node { return g.Less(g.Abs(a), g.Const(inf)) }
