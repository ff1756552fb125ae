package graph

import (
	"slices"

	iv "github.com/bestreply/bestreply/runtime/internal/interval"
)

// A part is one term of a sum, weight·factor·node. The own action does not move the factor.
type part struct {
	term
	factor Node
}

type canceller struct {
	*Graph
	ranges Ranges
	done   Memo[[]part]
}

// Canceller returns a function that takes out of each sum the terms in the own action that it both adds
// and subtracts, as sum(x) − x[i] does. Left in, they hide convexity and widen every enclosure.
func (g *Graph) Canceller(ranges Ranges) func(Node) Node {
	c := &canceller{Graph: g, ranges: ranges}
	return g.Rewriter(func(n Node, cancel func(Node) Node) Node {
		if !g.On(n, OnOwn) {
			return n
		}
		n = g.Rebuild(n, cancel)
		op, args := g.Op(n), g.Args(n)
		if op != Add && op != Sub || !g.On(args[0], OnOwn) || !g.On(args[1], OnOwn) {
			return n
		}
		return c.cancelled(n)
	})
}

func (c *canceller) cancelled(sum Node) Node {
	parts := c.parts(sum)
	var gone []Node
	for _, p := range parts {
		if p.weight < 0 && c.vanishes(p.node, parts) {
			gone = append(gone, p.node)
		}
	}
	if gone == nil {
		return sum
	}
	return c.Rewriter(func(n Node, _ func(Node) Node) Node {
		switch {
		case slices.Contains(gone, n):
			return c.Const(0)
		case c.parts(n)[0].node == n:
			return n
		}
		return 0
	})(sum)
}

// vanishes reports whether the parts with a node add up to 0. Those that may have no finite value do not.
func (c *canceller) vanishes(node Node, parts []part) bool {
	isFinite := func(n Node) bool { return !c.ranges(n).Has(iv.Undefined | iv.Infinite) }
	for _, p := range parts {
		if p.node == node && (totalWeight(p, parts) != 0 || !isFinite(p.factor)) {
			return false
		}
	}
	return c.On(node, OnOwn) && isFinite(node)
}

func totalWeight(like part, parts []part) (total float64) {
	for _, p := range parts {
		if p.node == like.node && p.factor == like.factor {
			total += p.weight
		}
	}
	return total
}

// parts spreads factors over the sums that the own action moves. A long sum stays one part, and so does one
// whose weights could underflow.
func (c *canceller) parts(n Node) []part {
	if known, ok := c.done.Get(n); ok {
		return known
	}
	parts := c.spread(n)
	if parts == nil || len(parts) > mostTerms || slices.ContainsFunc(parts, func(p part) bool { return !moderateWeight(p.weight) }) {
		parts = []part{{term{1, n}, c.Const(1)}}
	}
	return c.done.Set(n, parts)
}

func (c *canceller) spread(n Node) []part {
	switch op, args := c.Op(n), c.Args(n); {
	case !c.On(n, OnOwn):
	case op == Add:
		return slices.Concat(c.parts(args[0]), c.parts(args[1]))
	case op == Sub:
		return slices.Concat(c.parts(args[0]), c.scaled(args[1], c.Const(-1)))
	case op == Neg:
		return c.scaled(args[0], c.Const(-1))
	case op == Div && c.Op(args[1]) == Const:
		return c.scaled(args[0], c.Div(c.Const(1), args[1]))
	case op == Mul:
		if fixed, moving, ok := c.splitOperands(n); ok {
			return c.scaled(moving, fixed)
		}
	}
	return nil
}

// scaled lists the parts of by·n.
func (c *canceller) scaled(n, by Node) []part {
	parts := slices.Clone(c.parts(n))
	scale := c.split(by)
	for k := range parts {
		parts[k].weight *= scale.weight
		parts[k].factor = c.Mul(parts[k].factor, scale.node)
	}
	return parts
}
