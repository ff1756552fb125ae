package graph

import iv "github.com/bestreply/bestreply/runtime/internal/interval"

// NotPolynomial is the Degree of everything but polynomials.
const NotPolynomial = 1 << 20

// Degrees returns a memoised function that gives an expression's degree as a polynomial in
// whatever depends on deps.
func (g *Graph) Degrees(deps Deps) func(Node) int {
	var done Memo[int]
	var degree func(Node) int
	degree = func(n Node) int {
		if !g.On(n, deps) {
			return 0
		}
		if known, ok := done.Get(n); ok {
			return known
		}
		result := NotPolynomial
		switch op, args := g.Op(n), g.Args(n); {
		case op == Array:
			result = 0
			for _, item := range args {
				result = max(result, degree(item))
			}
		case op == Pick:
			result = degree(args[0])
		case g.IsSum(n):
			result = degree(args[2])
		case op.Arity() == 0 && op != Call || op == Read:
			result = 1
		case op == Add || op == Sub || op == Neg || op == Above || op == Below:
			result = max(degree(args[0]), degree(args[len(args)-1]))
		case op == Mul || op == Div && !g.On(args[1], deps):
			result = degree(args[0]) + degree(args[1])
		case op == Select && !g.On(args[0], deps):
			result = max(degree(args[1]), degree(args[2]))
		case op == Pow:
			if p, ok := g.Value(args[1]); ok && p > 0 && p < 100 && p == float64(int(p)) {
				result = int(p) * degree(args[0])
			}
		}
		return done.Set(n, min(result, NotPolynomial))
	}
	return degree
}

// Steps lists the operations under roots that may jump as deps change.
func (g *Graph) Steps(roots []Node, deps Deps) []Node {
	return g.Find(roots, deps, func(n Node) bool { return g.shape(n)&stepping != 0 })
}

// shape is that of the operation at the top of n, or of the one that a loop repeats.
func (g *Graph) shape(n Node) shape {
	if g.Op(n) == Reduce {
		return operations[g.Loop(n).Op].shape
	}
	return operations[g.Op(n)].shape
}

// IsRough reports whether the operation at the top of n may have a kink or a jump.
func (g *Graph) IsRough(n Node) bool { return g.shape(n)&(kinked|stepping) != 0 || g.Op(n) == Call }

// Smooth reports whether n is surely free of kinks and jumps in whatever depends on deps.
func (g *Graph) Smooth(n Node, deps Deps) bool { return g.Find([]Node{n}, deps, g.IsRough) == nil }

// Opaque reports whether a function of the actions that is no formula keeps n from having enclosures.
func (g *Graph) Opaque(n Node) bool {
	return nil != g.Find([]Node{n}, OnActions, func(n Node) bool { return g.Op(n) == Call && g.Function(n).Enclose == nil })
}

// Several is what Coordinates gives for an expression of more than one coordinate.
const Several = -1

// Coordinates returns a memoised function that gives the one coordinate of the player's own
// action that an expression depends on, or Several. The expression must depend on some.
func (g *Graph) Coordinates() func(Node) int {
	var done Memo[int]
	var coordinate func(Node) int
	coordinate = func(n Node) int {
		switch g.Op(n) {
		case Own:
			return g.Aux(n)
		case Pick:
			return Several
		}
		if known, ok := done.Get(n); ok {
			return known
		}
		result, first := Several, true
		for _, arg := range g.Args(n) {
			if !g.On(arg, OnOwn) {
				continue
			}
			if k := coordinate(arg); first || k == result {
				result, first = k, false
			} else {
				result = Several
			}
		}
		return done.Set(n, result)
	}
	return coordinate
}

// Settler returns a function that removes the switches that cannot flip within the ranges.
func (g *Graph) Settler(ranges Ranges) func(Node) Node {
	return g.Rewriter(func(n Node, settle func(Node) Node) Node {
		switch op, args := g.Op(n), g.Args(n); {
		case op == Equal && args[0] == args[1] && !ranges(args[0]).Has(iv.Undefined):
			return g.Const(1)
		case op.IsCondition():
			if z := ranges(n); z.Lo == z.Hi {
				return g.Const(z.Lo)
			}
		case op == Abs && ranges(args[0]).Lo >= 0:
			return settle(args[0])
		case op == Abs && ranges(args[0]).Hi <= 0:
			return g.Neg(settle(args[0]))
		case op == Min || op == Max:
			for k, kept := range args {
				a, b := ranges(kept), ranges(args[1-k])
				if b.Finite() && (op == Min && a.Hi <= b.Lo || op == Max && a.Lo >= b.Hi) {
					return settle(kept)
				}
			}
		}
		return 0
	})
}

// Varying drops the terms of a sum that do not depend on deps. They cannot move a minimiser, and
// would only add rounding to a difference of costs.
func (g *Graph) Varying(n Node, deps Deps) Node {
	return g.Rewriter(func(n Node, varying func(Node) Node) Node {
		switch op := g.Op(n); {
		case !g.On(n, deps):
			return g.Const(0)
		case g.IsSum(n):
			return g.Reduce(g.Loop(n).Over(Add, varying(g.Loop(n).Body)))
		case op == Add || op == Sub || op == Neg:
			return 0
		}
		return n
	})(n)
}

// BlowsUp reports whether a value or a first or second derivative under roots may fail to be
// finite within the ranges, other than by overflow.
func (g *Graph) BlowsUp(roots []Node, ranges Ranges) bool {
	return nil != g.Find(roots, OnActions, func(n Node) bool {
		switch args := g.Args(n); g.Op(n) {
		case Div:
			return g.On(args[1], OnActions) && ranges(args[1]).Contains(0)
		case Pow:
			p := ranges(args[1])
			return g.On(args[0], OnActions) && ranges(args[0]).Contains(0) && p.Lo < 2 && (p.Lo < 0 || p.Has(iv.Fractional))
		case Log, Log2, Log10, XLogX:
			return ranges(args[0]).Contains(0)
		case Log1p:
			return ranges(args[0]).Contains(-1)
		}
		return g.IsHostCall(n)
	})
}

// Constant is the terms that Varying drops.
func (g *Graph) Constant(n Node, deps Deps) Node {
	return g.Rewriter(func(n Node, constant func(Node) Node) Node {
		switch op := g.Op(n); {
		case !g.On(n, deps):
			return n
		case g.IsSum(n):
			return g.Reduce(g.Loop(n).Over(Add, constant(g.Loop(n).Body)))
		case op == Add || op == Sub || op == Neg:
			return 0
		}
		return g.Const(0)
	})(n)
}

// Linear reports whether the operation at the top of n is linear in its operands that depend on deps.
func (g *Graph) Linear(n Node, deps Deps) bool {
	switch args := g.Args(n); g.Op(n) {
	case Add, Sub, Neg:
		return true
	case Mul:
		return !g.On(args[0], deps) || !g.On(args[1], deps)
	case Div:
		return !g.On(args[1], deps)
	case Select:
		return !g.On(args[0], deps)
	}
	return g.IsSum(n)
}

// ComparesWithConstant reports whether n is a comparison with a constant, which costs no more to
// make again than to read back as a truth value.
func (g *Graph) ComparesWithConstant(n Node) bool {
	op := g.Op(n)
	return (op == Less || op == AtMost || op == Equal) && (g.Op(g.Args(n)[0]) == Const || g.Op(g.Args(n)[1]) == Const)
}

// TestsForNaN reports whether n is a condition made, in part, of a comparison of a value with itself.
func (g *Graph) TestsForNaN(n Node) bool {
	return g.Op(n).IsCondition() && nil != g.Find([]Node{n}, OnActions, func(n Node) bool { return g.Op(n) == Equal && g.Args(n)[0] == g.Args(n)[1] })
}

// Terms splits what Varying keeps into the terms of a sum, through factors that are free of deps.
func (g *Graph) Terms(n Node, deps Deps) (terms []Node) {
	var split func(n, factor Node)
	split = func(n, factor Node) {
		switch op, args := g.Op(n), g.Args(n); {
		case !g.On(n, deps):
		case len(terms) > mostSplit:
			terms = append(terms, g.Mul(factor, n))
		case op == Add:
			split(args[0], factor)
			split(args[1], factor)
		case op == Sub:
			split(args[0], factor)
			split(args[1], g.Neg(factor))
		case op == Neg:
			split(args[0], g.Neg(factor))
		case op == Mul && !g.On(args[0], deps) && g.isSumOf(args[1], deps):
			split(args[1], g.Mul(factor, args[0]))
		case op == Mul && !g.On(args[1], deps) && g.isSumOf(args[0], deps):
			split(args[0], g.Mul(factor, args[1]))
		case op == Div && !g.On(args[1], deps) && g.isSumOf(args[0], deps):
			split(args[0], g.Div(factor, args[1]))
		default:
			terms = append(terms, g.Mul(factor, n))
		}
	}
	split(n, g.Const(1))
	return terms
}

// mostSplit stops Terms where a sum that is used again and again would double each time.
const mostSplit = 100_000

// isSumOf reports whether n adds up parts that all depend on deps, so that spreading a factor over
// them loses no constant.
func (g *Graph) isSumOf(n Node, deps Deps) bool {
	op := g.Op(n)
	return (op == Add || op == Sub) && g.Varying(n, deps) == n
}

// SplitTerms parts the simple terms of a sum from the rest. It looks inside all that is linear in deps, so that no
// factor, guard or loop hides a term.
func (g *Graph) SplitTerms(sum Node, deps Deps, simple func(Node) bool) (rest, part Node) {
	keep := func(wanted bool) Node {
		return g.Rewriter(func(n Node, keep func(Node) Node) Node {
			switch op, args := g.Op(n), g.Args(n); {
			case op == Add || op == Sub || op == Neg:
				return 0
			case simple(n) || !g.Linear(n, deps):
				if simple(n) != wanted {
					return g.Const(0)
				}
				return n
			case op == Select:
				return g.Select(args[0], keep(args[1]), keep(args[2]))
			case op == Reduce:
				return g.Reduce(g.Loop(n).Over(Add, keep(args[2])))
			case g.On(args[0], deps):
				return g.Apply(op, keep(args[0]), args[1])
			default:
				return g.Mul(args[0], keep(args[1]))
			}
		})(sum)
	}
	return keep(false), keep(true)
}
