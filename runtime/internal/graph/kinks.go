package graph

import (
	"math"
	"slices"

	iv "github.com/bestreply/bestreply/runtime/internal/interval"
)

// A Kink is the largest of weight·Excess over the weights from Least to Most. So are a convex max or
// abs, and a constraint, whose weight is its multiplier and has no upper limit.
type Kink struct {
	Excess      Node
	Least, Most float64
}

// Augmented is the kink's term in the augmented Lagrangian, which is smooth, and the weight that
// the term's slope has.
func (k Kink) Augmented(g *Graph, multiplier, penalty Node) (term, weight Node) {
	// The excess counts only as far as the weight has room to move, and beyond that with the weight at its end. One
	// condition decides both, or neither would have a slope just where they meet.
	shifted, beyond := k.Excess, g.Const(0)
	for side, end := range [2]float64{k.Least, k.Most} {
		if math.IsInf(end, 0) {
			continue
		}
		room := g.Div(g.Sub(g.Const(end), multiplier), penalty)
		within := [2]Node{g.Less(room, k.Excess), g.Less(k.Excess, room)}[side]
		shifted = g.Select(within, shifted, room)
		if end != 0 {
			beyond = g.Select(within, beyond, g.Scale(end, g.Sub(k.Excess, room)))
		}
	}
	term = g.Add(g.Add(g.Mul(multiplier, shifted), g.Mul(g.Scale(0.5, penalty), g.Power(shifted, 2))), beyond)
	return term, g.Clamp(g.Add(multiplier, g.Mul(penalty, k.Excess)), g.Const(k.Least), g.Const(k.Most))
}

// A Relaxation says which convex kinks to replace, and by what.
type Relaxation struct {
	// The kinks are those that depend on Deps and are Wanted.
	Deps   Deps
	Ranges Ranges
	Wanted func(Node) bool
	// Level, unless it is nil, lets a long loop stay one, so that an excess may read its binder. It makes a
	// variable that minimises a formula of itself, and gives that formula. Otherwise loops are spelt out.
	Level func(formula func(level Node) Node) Node
	// Tail, unless it is nil, gives the term for a tail of single numbers, with a weight from 0 to 1 on each mass.
	Tail func(outcomes, masses []Node) Node
}

// Relaxer returns a function that replaces the convex kinks of a sum by the given terms, also under
// monotone functions and under one another. With a term of weight·Excess and no Level, the result is
// nowhere above the original.
func (g *Graph) Relaxer(r Relaxation, term func(Kink) Node) func(Node) Node {
	deps, ranges := r.Deps, r.Ranges
	infinite := func(n Node) bool { return ranges(n).Has(iv.Infinite) }
	wanted := func(n Node) bool { return r.Wanted(n) && !infinite(n) }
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

	// The largest of many is the least level that none passes. Sum adds up a function of each.
	extreme := func(rising bool, sum func(of func(Node) Node) Node) Node {
		sign := 2*Truth(rising) - 1
		return g.Scale(sign, r.Level(func(level Node) Node {
			return g.Add(level, sum(func(n Node) Node { return term(Kink{g.Sub(g.Scale(sign, relax(n, rising)), level), 0, inf}) }))
		}))
	}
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
		case op == Reduce && r.Level != nil && g.isLongKinked(n, deps) && wanted(n):
			switch l := g.Loop(n); {
			case l.Op == Add:
				return memo.Set(n, g.Reduce(l.Over(Add, relax(l.Body, rising))))
			case (l.Op == Max && rising || l.Op == Min && !rising) && !infinite(l.Body):
				return memo.Set(n, extreme(rising, func(passing func(Node) Node) Node { return g.Reduce(l.Over(Add, passing(l.Body))) }))
			}
		case op == Reduce && wanted(n):
			if spelt := spell(n); spelt != 0 {
				return memo.Set(n, relax(spelt, rising))
			}
		case op == Call && (r.Level != nil || r.Tail != nil) && rising && g.isDiscreteTail(n) && wanted(n):
			o := outcomesOf(args)
			outcomes := Map(o.From, func(outcome Node) Node { return relax(outcome, true) })
			if r.Tail != nil {
				return memo.Set(n, r.Tail(outcomes, o.Masses))
			}
			return memo.Set(n, r.Level(func(level Node) Node { // Rockafellar and Uryasev (2000)
				terms := []Node{level}
				for k, mass := range o.Masses {
					terms = append(terms, g.Mul(mass, term(Kink{g.Sub(outcomes[k], level), 0, 1})))
				}
				return g.Fold(Add, terms...)
			}))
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
			if r.Level != nil && !g.Open(n) && len(g.operands(n)) > mostNested && !slices.ContainsFunc(g.operands(n), infinite) {
				return memo.Set(n, extreme(rising, func(passing func(Node) Node) Node { return g.Fold(Add, Map(g.operands(n), passing)...) }))
			}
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

// Branches lists formulas of which n is the largest, as a − c and b − c are for max(a, b) − c.
func (g *Graph) Branches(n Node, deps Deps) []Node {
	spell := g.KinkSpeller(deps)
	// Of a largest, or else of a least.
	var branches func(n Node, largest bool) []Node
	branches = func(n Node, largest bool) []Node {
		extreme := [2]Op{Min, Max}[int(Truth(largest))]
		switch op, args := g.Op(n), g.Args(n); {
		case !g.On(n, deps):
		case op == extreme:
			var all []Node
			for _, operand := range g.operands(n) {
				all = append(all, branches(operand, largest)...)
			}
			return all
		case op == Reduce && g.Loop(n).Op == extreme:
			if spelt := spell(n); spelt != 0 {
				return branches(spelt, largest)
			}
		case op == Abs && largest:
			return []Node{args[0], g.Neg(args[0])}
		case op == Neg:
			return Map(branches(args[0], !largest), g.Neg)
		case (op == Add || op == Sub) && !g.On(args[1], deps):
			return Map(branches(args[0], largest), func(branch Node) Node { return g.Apply(op, branch, args[1]) })
		case (op == Add || op == Sub) && !g.On(args[0], deps):
			return Map(branches(args[1], largest == (op == Add)), func(branch Node) Node { return g.Apply(op, args[0], branch) })
		}
		return []Node{n}
	}
	return branches(n, true)
}

// mostNested is the most operands of a max whose kinks are taken two by two. That needs no level, but
// multiplies weights by weights.
const mostNested = 4

// operands lists those of a tree of one operation.
func (g *Graph) operands(n Node) (all []Node) {
	g.Walk([]Node{n}, func(part Node) bool {
		if g.Op(part) != g.Op(n) {
			all = append(all, part)
		}
		return g.Op(part) == g.Op(n)
	})
	return all
}

// isDiscreteTail reports whether n is a Tail of outcomes that are single numbers, in no loop.
func (g *Graph) isDiscreteTail(n Node) bool {
	o, is := g.TailOf(n)
	return is && !g.Open(n) && slices.Equal(o.From, o.To)
}

// isLongKinked reports whether a loop is long, covers its binder's span, and has kinks in terms that
// read no other player's action.
func (g *Graph) isLongKinked(n Node, deps Deps) bool {
	l := g.Loop(n)
	span := g.Span(l.Binder)
	long := g.Is(l.First, span.Lo) && g.Is(l.Last, span.Hi) && span.Hi-span.Lo >= float64(MostUnrolled.Get())
	return long && !g.Open(n) && g.On(l.Body, g.Deps(l.Binder)) && !g.Smooth(n, deps) && g.playersRead(l, deps) == nil
}
