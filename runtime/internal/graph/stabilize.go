package graph

import (
	"math"
	"slices"
)

// longestShared is the longest sum whose terms may each take a shared denominator into their
// exponent. Such terms no longer split into factors, so the sum has to be spelt out.
const longestShared = 1000

type stabilizer struct {
	*Graph
	ranges    Ranges
	stabilize func(Node) Node
	withExp   Memo[bool]
	growths   Memo[growth]
	forms     Memo[form]
	// long holds the binders of the enclosing sums that are longer than longestShared.
	long Deps
}

// A form is factor·exp(logarithm). Both are already stable.
type form struct{ factor, logarithm Node }

// Stabilizer returns a function that moves into the log domain what would overflow or underflow
// within the ranges, on the way to a result that need not: a logarithm of, a division by, or a power
// below 1 of an expression built from exponentials. So log(1 + exp z) becomes logaddexp(z, 0), and
// a/(1 + exp z) a sigmoid. All else stays as it is.
func (g *Graph) Stabilizer(ranges Ranges) func(Node) Node {
	s := &stabilizer{Graph: g, ranges: ranges}
	s.stabilize = g.Rewriter(s.rule)
	return s.stabilize
}

func (s *stabilizer) rule(n Node, stabilize func(Node) Node) Node {
	if !s.hasExp(n) {
		return n
	}
	switch op, args := s.Op(n), s.Args(n); op {
	case Log, Log2, Log10:
		if s.wild(args[0]) {
			return s.Scale(map[Op]float64{Log: 1, Log2: math.Log2E, Log10: math.Log10E}[op], s.logarithm(args[0]))
		}
	case Log1p:
		if !s.wild(args[0]) || s.growthOf(args[0]).hi <= wildLog {
			break
		}
		if sum := s.Add(s.Const(1), args[0]); s.growthOf(sum).exponential {
			return s.logarithm(sum)
		}
	case Div:
		if s.wild(args[1]) || s.wild(args[0]) && s.growthOf(args[0]).hi > 4*wildLog && s.growthOf(args[1]).exponential {
			return s.quotient(args[0], args[1])
		}
	case Pow:
		if s.wild(args[0]) && s.Is(args[1], -1) {
			return s.quotient(s.Const(1), args[0])
		}
		if s.wild(args[0]) && s.ranges(args[1]).Lo < 1 && s.growthOf(n).exponential {
			return s.value(s.split(n))
		}
	case Reduce:
		outer := s.long
		if s.isLong(n) {
			s.long |= s.Deps(s.Loop(n).Binder)
		}
		result := s.Rebuild(n, stabilize)
		s.long = outer
		return result
	}
	return 0
}

func (s *stabilizer) wild(n Node) bool { return s.hasExp(n) && s.growthOf(n).wild() }

func (s *stabilizer) isLong(sum Node) bool {
	return s.ranges(s.Args(sum)[1]).Hi-s.ranges(s.Args(sum)[0]).Lo >= longestShared
}

func (s *stabilizer) value(f form) Node { return s.Mul(f.factor, s.Apply(Exp, f.logarithm)) }

// logarithm is log n, and −∞ where n is masked.
func (s *stabilizer) logarithm(n Node) Node {
	f := s.split(n)
	if s.Op(f.factor) == Const || !s.growthOf(n).masked {
		return s.Add(s.Apply(Log, f.factor), f.logarithm)
	}
	return s.Select(s.Equal(f.factor, s.Const(0)), s.Const(-inf), s.Add(s.Apply(Log, f.factor), f.logarithm))
}

// split follows growthOf.
func (s *stabilizer) split(n Node) form {
	if !s.hasExp(n) || !s.growthOf(n).exponential {
		return form{s.stabilize(n), s.Const(0)}
	}
	if known, ok := s.forms.Get(n); ok {
		return known
	}
	return s.forms.Set(n, s.splitOperation(n))
}

func (s *stabilizer) splitOperation(n Node) form {
	one, args := s.Const(1), s.Args(n)
	switch s.Op(n) {
	case Exp:
		return form{one, s.stabilize(args[0])}
	case Sigmoid:
		return form{one, s.Neg(s.Apply(LogAddExp, s.Neg(s.stabilize(args[0])), s.Const(0)))}
	case Expm1: // e^z − 1 is tanh(z/2)·(e^z + 1)
		z := s.stabilize(args[0])
		return form{s.Apply(Tanh, s.Scale(0.5, z)), s.Apply(LogAddExp, z, s.Const(0))}
	case Neg:
		a := s.split(args[0])
		return form{s.Neg(a.factor), a.logarithm}
	case Mul:
		a, b := s.split(args[0]), s.split(args[1])
		return form{s.Mul(a.factor, b.factor), s.Add(a.logarithm, b.logarithm)}
	case Div:
		return s.ratio(s.split(args[0]), s.split(args[1]))
	case Pow:
		base, p := s.split(args[0]), s.stabilize(args[1])
		if s.growthOf(args[0]).positive {
			return form{one, s.Mul(p, s.logarithm(args[0]))}
		}
		return form{s.Apply(Pow, base.factor, p), s.Mul(p, base.logarithm)}
	case Add, Sub:
		if s.growthOf(n).positive {
			return form{one, s.Apply(LogAddExp, s.logarithm(args[0]), s.logarithm(args[1]))}
		}
		a, b := s.split(args[0]), s.split(args[1])
		weighted := func(f, other form) Node {
			return s.Mul(f.factor, s.Apply(Sigmoid, s.Sub(f.logarithm, other.logarithm)))
		}
		return form{s.Apply(s.Op(n), weighted(a, b), weighted(b, a)), s.Apply(LogAddExp, a.logarithm, b.logarithm)}
	case Select:
		return form{one, s.Select(s.stabilize(args[0]), s.logarithm(args[1]), s.logarithm(args[2]))}
	}
	return form{one, s.Reduce(s.Loop(n).Over(LogAddExp, s.logarithm(args[2])))}
}

func (s *stabilizer) ratio(a, b form) form {
	difference := s.Sub(a.logarithm, b.logarithm)
	if a.logarithm == b.logarithm {
		difference = s.Const(0)
	}
	return form{s.Div(a.factor, b.factor), difference}
}

// quotient is a/b. It divides each term of a by itself, as they may differ in sign.
func (s *stabilizer) quotient(a, b Node) Node {
	var done Memo[Node]
	var over func(a Node) Node
	over = func(a Node) Node {
		if known, ok := done.Get(a); ok {
			return known
		}
		result := s.distribute(a, b, over)
		if result == 0 {
			result = s.share(a, b)
		}
		return done.Set(a, result)
	}
	return over(a)
}

// distribute takes a division by b into the operands of a, or returns 0.
func (s *stabilizer) distribute(a, b Node, over func(Node) Node) Node {
	if !s.hasExp(a) || s.Op(a) != Add && s.growthOf(a).exponential && s.growthOf(a).positive && !s.growthOf(a).masked {
		return 0
	}
	switch op, args := s.Op(a), s.Args(a); op {
	case Add, Sub:
		return s.Apply(op, over(args[0]), over(args[1]))
	case Neg:
		return s.Neg(over(args[0]))
	case Expm1:
		if s.ranges(args[0]).Hi > wildLog {
			return s.Sub(over(s.Apply(Exp, args[0])), over(s.Const(1)))
		}
	case Mul, Div:
		if !s.hasExp(args[1]) {
			return s.Apply(op, over(args[0]), args[1])
		}
		if !s.hasExp(args[0]) && op == Mul {
			return s.Mul(args[0], over(args[1]))
		}
	case Select:
		return s.Select(s.stabilize(args[0]), over(args[1]), over(args[2]))
	case Reduce:
		if l := s.Loop(a); l.Op == Add && !s.growthOf(a).exponential && !s.isLong(a) && !s.On(b, s.Deps(l.Binder)) {
			return s.Reduce(l.Over(Add, over(l.Body)))
		}
	}
	return 0
}

// share is a/b for one term a. If a is a multiple of a term of b, it is a sigmoid: that stays in
// [0, 1] under intervals, and keeps its digits however large the exponents are.
func (s *stabilizer) share(a, b Node) Node {
	top := s.split(a)
	if s.Is(top.factor, 0) {
		return top.factor
	}
	if s.Deps(top.logarithm)&s.long&^s.Deps(b) != 0 {
		return s.Div(s.stabilize(a), s.stabilize(b))
	}
	terms := s.terms(b, nil)
	for k := 0; k < len(terms) && len(terms) <= mostTerms; k++ {
		if own, rest := s.without(terms[k], top.logarithm); own != 0 {
			others := append(Map(slices.Delete(terms, k, k+1), s.logarithm), rest)
			return s.Mul(s.Div(top.factor, s.split(own).factor), s.Apply(Sigmoid, s.Sub(s.logarithm(own), s.Fold(LogAddExp, others...))))
		}
	}
	return s.value(s.ratio(top, s.split(b)))
}

// terms adds to a list the terms of a positive sum, up to a little past mostTerms.
func (s *stabilizer) terms(sum Node, list []Node) []Node {
	if s.Op(sum) != Add || !s.growthOf(sum).exponential || !s.growthOf(sum).positive || len(list) > mostTerms {
		return append(list, sum)
	}
	return s.terms(s.Args(sum)[1], s.terms(s.Args(sum)[0], list))
}

// without finds in a term of a denominator the part that has the given logarithm: the whole term, or
// the player's own in a sum over players. It gives that part, or 0, and the logarithm of the rest.
func (s *stabilizer) without(term, logarithm Node) (part, rest Node) {
	matches := func(n Node) bool {
		return s.growthOf(n).positive && !s.growthOf(n).masked && s.split(n).logarithm == logarithm
	}
	if matches(term) {
		return term, s.Const(-inf)
	}
	if s.Op(term) != Reduce || !s.growthOf(term).exponential || !s.On(logarithm, OnPlayer) {
		return 0, 0
	}

	args := s.Args(term)
	binder := s.Loop(term).Binder
	players := s.ranges(s.Player())
	own := s.Replace(args[2], binder, s.Player())
	if players.Lo < s.ranges(args[0]).Hi || players.Hi > s.ranges(args[1]).Lo || !matches(own) {
		return 0, 0
	}
	return own, s.Reduce(s.Loop(term).Over(LogAddExp, s.Select(s.Equal(binder, s.Player()), s.Const(-inf), s.logarithm(args[2]))))
}
