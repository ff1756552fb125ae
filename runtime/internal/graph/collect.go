package graph

import (
	"cmp"
	"math"
	"slices"
)

// A term is weight·node, and a combination a sum of terms.
type (
	term struct {
		weight float64
		node   Node
	}
	combination []term
)

// mostTerms bounds a combination, so that a long chain of sums is not copied at every link.
const mostTerms = 48

// A collector differentiates in one variable. It keeps constant factors out of the nodes and
// collects like terms, which makes a third derivative about half as long as Exact's.
type collector struct {
	*Graph
	variable Node
	ranges   Ranges
	exact    func(Node) Gradient
	done     Memo[combination]
}

// Derivatives gives the first few derivatives of n in a coordinate of the own action, which must
// be the only one that n reads. They hold within the ranges.
func (g *Graph) Derivatives(n, variable Node, count int, ranges Ranges) []Node {
	c := &collector{Graph: g, variable: variable, ranges: ranges, exact: g.Exact([]Node{variable})}
	derivatives, last := make([]Node, count), combination{{1, n}}
	for order := range derivatives {
		var next combination
		for _, t := range last {
			next = c.extend(next, t.weight, c.derive(t.node))
		}
		last = collect(next)
		derivatives[order] = c.total(last, 1)
	}
	return derivatives
}

// extend adds weight·terms to a combination.
func (c *collector) extend(to combination, weight float64, terms combination) combination {
	for _, t := range terms {
		if product := weight * t.weight; moderateWeight(product) {
			to = append(to, term{product, t.node})
		} else {
			to = append(to, term{1, c.Scale(weight, c.Scale(t.weight, t.node))})
		}
	}
	return to
}

func moderateWeight(weight float64) bool { return math.Abs(weight) > 1e-50 && math.Abs(weight) < 1e50 }

// collect merges like terms, and orders the rest so that weights of one size stand together.
func collect(terms combination) combination {
	slices.SortFunc(terms, func(a, b term) int { return cmp.Or(cmp.Compare(a.node, b.node), cmp.Compare(a.weight, b.weight)) })
	merged := terms[:0]
	for _, t := range terms {
		if last := len(merged) - 1; last >= 0 && merged[last].node == t.node {
			merged[last].weight += t.weight
		} else {
			merged = append(merged, t)
		}
	}
	merged = slices.DeleteFunc(merged, func(t term) bool { return t.weight == 0 })
	slices.SortStableFunc(merged, func(a, b term) int { return cmp.Compare(math.Abs(b.weight), math.Abs(a.weight)) })
	return merged
}

// split takes the constant factors out of n.
func (g *Graph) split(n Node) term {
	if value, ok := g.Value(n); ok && moderateWeight(value) {
		return term{value, g.Const(1)}
	}
	if g.Op(n) == Neg {
		t := g.split(g.Args(n)[0])
		return term{-t.weight, t.node}
	}
	if factor, rest := g.Factor(n); moderateWeight(factor) {
		return term{factor, rest}
	}
	return term{1, n}
}

// total is the sum of the terms, divided by unit. Each product comes last in its addition, where
// the two fuse into one instruction.
func (c *collector) total(terms combination, unit float64) Node {
	var groups []Node
	for len(terms) > 0 {
		count, weight := 1, terms[0].weight
		for count < len(terms) && math.Abs(terms[count].weight) == math.Abs(weight) {
			count++
		}
		alike := make([]Node, count)
		for k, t := range terms[:count] {
			alike[k] = c.Scale(t.weight/weight, t.node)
		}
		if math.Abs(weight) == math.Abs(unit) {
			groups = append(groups, Map(alike, func(n Node) Node { return c.Scale(weight/unit, n) })...)
		} else {
			groups = append(groups, c.Scale(weight/unit, c.chained(alike)))
		}
		terms = terms[count:]
	}
	return c.chained(groups)
}

func (c *collector) chained(terms []Node) Node {
	isProduct := func(n Node) bool { return c.Op(n) == Mul || c.Op(n) == Neg && c.Op(c.Args(n)[0]) == Mul }
	sum := c.Fold(Add, slices.DeleteFunc(slices.Clone(terms), isProduct)...)
	for _, n := range terms {
		if isProduct(n) {
			sum = c.Add(sum, n)
		}
	}
	return sum
}

// seal makes one term of a combination.
func (c *collector) seal(terms combination) term {
	if len(terms) == 0 {
		return term{1, c.Const(0)}
	}
	if len(terms) == 1 {
		return terms[0]
	}
	return term{terms[0].weight, c.total(terms, terms[0].weight)}
}

func (c *collector) derive(n Node) combination {
	if n == c.variable {
		return combination{{1, c.Const(1)}}
	}
	if !c.On(n, OnOwn) {
		return nil
	}
	if known, ok := c.done.Get(n); ok {
		return known
	}
	terms := collect(c.chain(n))
	if len(terms) > mostTerms {
		terms = combination{c.seal(terms)}
	}
	return c.done.Set(n, terms)
}

func (c *collector) chain(n Node) (terms combination) {
	op, args := &operations[c.Op(n)], c.Args(n)
	switch {
	case c.IsSum(n) && c.Find(args, OnOwn, func(n Node) bool { return c.Op(n) == Pick }) == nil:
		slope := c.seal(c.derive(args[2]))
		return combination{{slope.weight, c.Reduce(c.Loop(n).Over(Add, slope.node))}}
	case c.Op(n) == Reduce || c.Op(n) == Pick || c.Op(n) == Call:
		return combination{{1, c.Dense(c.exact(n), 1)[0]}}
	case c.Op(n) == Select:
		return c.pick(args[0], args[1], args[2])
	case op.picks != nil:
		return c.pick(op.picks(c.Graph, args[0], args[1]), args[0], args[1])
	case op.slope == nil:
		return nil
	}
	for k, arg := range args {
		inner := c.derive(arg)
		if len(inner) == 0 {
			continue
		}
		slope := op.slope(c.Graph, n, args[0], args[len(args)-1], k)
		if c.Op(n) == Pow && k == 0 && c.Op(slope) == Select && c.ranges(arg).Lo > 1e-100 { // its guard is for a base of 0
			slope = c.Args(slope)[2]
		}
		outer := c.split(slope)
		if !c.Is(outer.node, 1) {
			sealed := c.seal(inner)
			inner = combination{{sealed.weight, c.times(outer.node, sealed.node)}}
		}
		terms = c.extend(terms, outer.weight, inner)
	}
	return terms
}

func (c *collector) pick(condition, yes, no Node) combination {
	a, b := c.derive(yes), c.derive(no)
	if len(a)+len(b) == 0 {
		return nil
	}
	weight := slices.Concat(a, b)[0].weight
	return combination{{weight, c.Select(condition, c.total(a, weight), c.total(b, weight))}}
}
