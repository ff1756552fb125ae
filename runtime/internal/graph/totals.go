package graph

import "slices"

// A product is one term of a regrouped sum: a factor that many terms share, times what is left of them.
type product struct{ shared, rest Node }

// mostShared bounds the products of a regrouped sum.
const mostShared = 8

// A regrouper takes a total out of the terms that it multiplies: Σ q_k·(a_k − Q) is Σ q_k·a_k − Q·Σ q_k.
type regrouper struct {
	*classifier
	uses Memo[int]
	done Memo[[]product]
}

// regrouped writes n so, with each sum that equals a total but for a constant in terms of that total. The rules
// of composition can then see that a firm's revenue depends on its outputs only through their sum.
func (b *classifier) regrouped(n Node) Node {
	r := &regrouper{classifier: b}
	n = b.Settler(b.ranges)(b.overCoordinates(n))
	b.Walk([]Node{n}, func(n Node) bool {
		for _, arg := range b.Args(n) {
			uses, _ := r.uses.Get(arg)
			r.uses.Set(arg, uses+1)
		}
		return b.On(n, OnOwn)
	})
	var terms []Node
	for _, p := range r.products(n) {
		terms = append(terms, b.Mul(p.shared, r.inTermsOfTotal(p)))
	}
	return b.Fold(Add, terms...)
}

func (r *regrouper) inTermsOfTotal(p product) Node {
	if !r.On(p.shared, OnOwn) || r.degree(p.rest) != 1 {
		return p.rest
	}
	total := r.form(p.shared)
	if total == 0 {
		return p.rest
	}
	slopes, atZero := r.derive(p.rest), r.atZero()
	for _, sign := range [2]float64{1, -1} {
		signed := r.Scale(sign, total)
		if slices.EqualFunc(slopes, r.derive(total), func(a, b Partial) bool { return a.Var == b.Var && r.isMultiple(a.Slope, b.Slope, sign) }) {
			return r.Add(signed, r.Sub(atZero(p.rest), atZero(signed)))
		}
	}
	return p.rest
}

// isMultiple reports whether a is surely sign·b.
func (r *regrouper) isMultiple(a, b Node, sign float64) bool {
	if x, y := r.Args(a), r.Args(b); r.Op(a) == Select && r.Op(b) == Select && x[0] == y[0] {
		return r.isMultiple(x[1], y[1], sign) && r.isMultiple(x[2], y[2], sign)
	}
	if r.Op(a) == Neg {
		return r.isMultiple(r.Args(a)[0], b, -sign)
	}
	return a == r.Scale(sign, b) || r.Is(a, 0) && r.Is(b, 0)
}

// local reports whether n reads at most one coordinate.
func (r *regrouper) local(n Node) bool { return !r.On(n, OnOwn) || r.coordinate(n) != Several }

func (r *regrouper) products(n Node) []product {
	one := r.Const(1)
	if r.local(n) {
		return []product{{one, n}}
	}
	if uses, _ := r.uses.Get(n); uses > 1 {
		return []product{{n, one}}
	}
	if known, ok := r.done.Get(n); ok {
		return known
	}
	found := r.split(n)
	if found == nil || len(found) > mostShared {
		found = []product{{one, n}}
	}
	return r.done.Set(n, found)
}

func (r *regrouper) split(n Node) []product {
	each := func(n Node, change func(rest Node) Node) (changed []product) {
		for _, p := range r.products(n) {
			changed = append(changed, product{p.shared, change(p.rest)})
		}
		return changed
	}
	switch op, args := r.Op(n), r.Args(n); {
	case op == Add:
		return r.joined(r.products(args[0]), r.products(args[1]))
	case op == Sub:
		return r.joined(r.products(args[0]), each(args[1], r.Neg))
	case op == Neg:
		return each(args[0], r.Neg)
	case (op == Mul || op == Div) && r.local(args[1]):
		return each(args[0], func(rest Node) Node { return r.Apply(op, rest, args[1]) })
	case op == Mul && r.local(args[0]):
		return each(args[1], func(rest Node) Node { return r.Mul(args[0], rest) })
	case op == Select && !r.On(args[0], OnOwn) && r.Is(args[2], 0):
		return each(args[1], func(rest Node) Node { return r.Select(args[0], rest, args[2]) })
	}
	return nil
}

func (r *regrouper) joined(a, b []product) []product {
	sum := slices.Clone(a)
	for _, p := range b {
		if at := slices.IndexFunc(sum, func(q product) bool { return q.shared == p.shared }); at >= 0 {
			sum[at].rest = r.Add(sum[at].rest, p.rest)
		} else {
			sum = append(sum, p)
		}
	}
	return sum
}
