package graph

import (
	"math"

	iv "github.com/bestreply/bestreply/runtime/internal/interval"
)

// This file proves the curvature of power means, such as norms and CES utilities, and of logarithms and products.

// A radical says that an expression is u^exponent for some u ≥ 0 of the given curvature. One that the own action
// does not move is so for any exponent, and has none.
type radical struct {
	exponent Node
	root     shape
}

// powerOf is the curvature of u^p for a u ≥ 0.
func powerOf(u shape, p iv.Interval) shape {
	switch {
	case p.Lo == 0 && p.Hi == 0:
		return affine
	case p.Lo == 1 && p.Hi == 1:
		return u
	case p.Lo >= 1 || p.Hi <= 0:
		return compose(convex, p, u)
	case p.Lo >= 0 && p.Hi <= 1:
		return compose(concave, p, u)
	}
	return 0
}

// radical gives a root of 0 where n is neither a power nor a sum of like powers.
func (b *classifier) radical(n Node) radical {
	if !b.On(n, OnOwn) && b.ranges(n).Lo >= 0 {
		return radical{root: affine}
	}
	if known, ok := b.radicals.Get(n); ok || !b.On(n, OnOwn) {
		return known
	}
	isWeight := func(n Node) bool { return !b.On(n, OnOwn) && b.ranges(n).Lo >= 0 }
	var r radical
	switch op, args := b.Op(n), b.Args(n); {
	case op == Pow && !b.On(args[1], OnOwn):
		r = b.raised(args[0], args[1])
	case op == Norm:
		r = b.raised(args[0], b.Const(0.5))
	case op == Div && isWeight(args[0]):
		r = b.raised(args[1], b.Const(-1))
	case op == Mul && isWeight(args[0]):
		r = b.radical(args[1])
	case (op == Mul || op == Div) && isWeight(args[1]):
		r = b.radical(args[0])
	case op == Add:
		r = b.added(b.radical(args[0]), b.radical(args[1]))
	case op == Select && !b.On(args[0], OnOwn):
		r = b.added(b.radical(args[1]), b.radical(args[2]))
	case b.IsSum(n):
		if term := b.radical(args[2]); term.exponent != 0 && !b.On(term.exponent, b.Deps(b.Loop(n).Binder)) {
			r = b.added(term, term)
		}
	}
	return b.radicals.Set(n, r)
}

func (b *classifier) raised(base, exponent Node) radical {
	if inner := b.radical(base); inner.root != 0 {
		return radical{b.exponentProduct(inner.exponent, exponent), inner.root}
	}
	if b.ranges(base).Lo >= 0 {
		return radical{exponent, b.curvature(base)}
	}
	if isEven(b.ranges(exponent)) { // a power of the absolute value
		return radical{exponent, compose(convex, b.ranges(base), b.curvature(base))}
	}
	return radical{}
}

func isEven(p iv.Interval) bool { return p.Lo == p.Hi && p.Lo > 0 && math.Mod(p.Lo, 2) == 0 }

// exponentProduct is exactly 1 for p and 1/p, however the quotient was rounded.
func (b *classifier) exponentProduct(p, q Node) Node {
	quotient := func(n Node) [2]Node {
		if b.Op(n) == Div {
			return [2]Node(b.Args(n))
		}
		return [2]Node{n, b.Const(1)}
	}
	product, x, y := b.Mul(p, q), quotient(p), quotient(q)
	value, fixed := b.Value(product)
	if fixed && math.Abs(value-1) <= 0x1p-52 || x[0] == y[1] && x[1] == y[0] {
		return b.Const(1)
	}
	return product
}

// added is Minkowski's inequality: (u^p + v^p)^(1/p) is convex in u and v for p ≥ 1, and else concave.
func (b *classifier) added(u, v radical) radical {
	if u.exponent == 0 {
		u, v = v, u
	}
	if u.exponent == 0 || v.exponent != 0 && v.exponent != u.exponent {
		return radical{}
	}
	var mean shape
	p := b.ranges(u.exponent)
	if p.Lo >= 1 {
		mean |= convex
	}
	if p.Hi <= 1 && !p.Contains(0) {
		mean |= concave
	}
	return radical{u.exponent, mean & u.root & v.root}
}

// overLinear is the curvature of u²/v, which is convex for a convex u ≥ 0 and a concave v > 0.
func (b *classifier) overLinear(square, v Node) shape {
	r := b.radical(square)
	if r.root&convex == 0 || b.ranges(r.exponent).Lo < 2 || b.ranges(v).Lo <= 0 {
		return 0
	}
	return convex & flip(b.curvature(v))
}

// logCurvature is that of log n, or 0 if n may be negative.
func (b *classifier) logCurvature(n Node) shape {
	if b.ranges(n).Lo < 0 {
		return 0
	}
	if !b.On(n, OnOwn) {
		return affine
	}
	if known, ok := b.logs.Get(n); ok {
		return known
	}
	var s shape
	switch op, args := b.Op(n), b.Args(n); {
	case op == Exp:
		s = b.curvature(args[0])
	case op == Mul:
		s = b.logCurvature(args[0]) & b.logCurvature(args[1])
	case op == Div:
		s = b.logCurvature(args[0]) & flip(b.logCurvature(args[1]))
	case op == Pow && !b.On(args[1], OnOwn):
		s = signed(b.logCurvature(args[0]), b.ranges(args[1]))
	case op == Add:
		s = convex & b.logCurvature(args[0]) & b.logCurvature(args[1])
	case b.IsSum(n):
		s = convex & b.logCurvature(args[2])
	case op == Sigmoid:
		s = concave & b.curvature(args[0])
	case op == Erfc:
		s = concave & flip(b.curvature(args[0]))
	}
	if s == 0 && b.Op(n) != Mul && b.Op(n) != Div { // those ask for this themselves
		s = concave & b.curvature(n)
	}
	return b.logs.Set(n, s)
}
