package graph

import (
	"slices"

	iv "github.com/bestreply/bestreply/runtime/internal/interval"
)

// A part is one term of a sum, weight·factor·node.
type part struct {
	term
	factor Node
}

// A spreader lists the parts of sums. It multiplies out the factors that are free of deps.
type spreader struct {
	*Graph
	deps Deps
	// wanted picks the parts that are listed. A sum with more than most of them counts as one part.
	wanted func(Node) bool
	most   int
	done   Memo[[]part]
}

func (s *spreader) parts(n Node) []part {
	if known, ok := s.done.Get(n); ok {
		return known
	}
	parts, isSum := s.spread(n)
	mayUnderflow := func(p part) bool { return !moderateWeight(p.weight) }
	if !isSum || len(parts) > s.most || slices.ContainsFunc(parts, mayUnderflow) {
		parts = nil
		if s.wanted(n) {
			parts = []part{{term{1, n}, s.Const(1)}}
		}
	}
	return s.done.Set(n, parts)
}

func (s *spreader) spread(n Node) (parts []part, isSum bool) {
	switch op, args := s.Op(n), s.Args(n); {
	case !s.On(n, s.deps):
	case op == Add:
		return slices.Concat(s.parts(args[0]), s.parts(args[1])), true
	case op == Sub:
		return slices.Concat(s.parts(args[0]), s.scaled(args[1], s.Const(-1))), true
	case op == Neg:
		return s.scaled(args[0], s.Const(-1)), true
	case op == Div && !s.On(args[1], s.deps):
		return s.scaled(args[0], s.Div(s.Const(1), args[1])), true
	case op == Mul && !s.On(args[0], s.deps):
		return s.scaled(args[1], args[0]), true
	case op == Mul && !s.On(args[1], s.deps):
		return s.scaled(args[0], args[1]), true
	}
	return nil, false
}

// scaled lists the parts of by·n.
func (s *spreader) scaled(n, by Node) []part {
	parts := slices.Clone(s.parts(n))
	scale := s.split(by)
	for k := range parts {
		parts[k].weight *= scale.weight
		parts[k].factor = s.Mul(parts[k].factor, scale.node)
	}
	return parts
}

// without drops the parts with the given nodes from a sum, and leaves the rest as it is grouped.
func (s *spreader) without(sum Node, nodes []Node) Node {
	isDropped := func(p part) bool { return slices.Contains(nodes, p.node) }
	return s.Rewriter(func(n Node, _ func(Node) Node) Node {
		switch {
		case slices.Contains(nodes, n):
			return s.Const(0)
		case !slices.ContainsFunc(s.parts(n), isDropped):
			return n
		}
		return 0
	})(sum)
}

// joins reports whether n adds or subtracts two operands that both have parts.
func (s *spreader) joins(n Node) bool {
	op, args := s.Op(n), s.Args(n)
	return (op == Add || op == Sub) && len(s.parts(args[0])) > 0 && len(s.parts(args[1])) > 0
}

// Canceller returns a function that takes out of each sum the terms in the own action that it both adds
// and subtracts, as sum(x) − x[i] does. Left in, they hide convexity and widen every enclosure.
func (g *Graph) Canceller(ranges Ranges) func(Node) Node {
	s := &spreader{Graph: g, deps: OnOwn, wanted: func(n Node) bool { return g.On(n, OnOwn) }, most: mostTerms}
	return g.Rewriter(func(n Node, cancel func(Node) Node) Node {
		if !g.On(n, OnOwn) {
			return n
		}
		n = g.Rebuild(n, cancel)
		if !s.joins(n) {
			return n
		}
		var gone []Node
		for _, p := range s.parts(n) {
			if p.weight < 0 && vanishes(p.node, s.parts(n), ranges) {
				gone = append(gone, p.node)
			}
		}
		if gone == nil {
			return n
		}
		return s.without(n, gone)
	})
}

// vanishes reports whether the parts with a node add up to 0. Those that may have no finite value do not.
func vanishes(node Node, parts []part, ranges Ranges) bool {
	isFinite := func(n Node) bool { return !ranges(n).Has(iv.Undefined | iv.Infinite) }
	for _, p := range parts {
		if p.node == node && (totalWeight(p, parts) != 0 || !isFinite(p.factor)) {
			return false
		}
	}
	return isFinite(node)
}

func totalWeight(like part, parts []part) (total float64) {
	for _, p := range parts {
		if p.node == like.node && p.factor == like.factor {
			total += p.weight
		}
	}
	return total
}
