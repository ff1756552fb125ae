package game

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/threshold"
)

// A reduction is a Reduce node being resolved.
type reduction struct {
	*resolver
	op                  graph.Op
	bound               graph.Deps
	binder, first, last graph.Node
	over                *Group // whose members the binder numbers, if anyone's
	// ownTerm is resolved. The others' terms are body, and spelt is that with the identity for the player.
	ownTerm, body, spelt graph.Node
	theirs               graph.Memo[bool]
	separated            graph.Memo[[]product]
}

// A product is one term of a separated summand: a factor free of the binder, times one that
// depends on nothing but the player whom the binder numbers.
type product struct{ mine, theirs graph.Node }

const mostProducts = 32

var (
	// fewPlayers is the size up to which a product or an extreme is no aggregate, and a square is
	// not expanded. Intervals are then tighter, and fewer digits are lost.
	fewPlayers = threshold.New("players in a product that is spelt out", 64, 2)
	// fewTerms is the length below which a sum over a small part of a group is no aggregate.
	fewTerms = threshold.New("terms in a partial aggregate", 32, 1)
)

// reduce makes the others' part of a reduction an aggregate where it can.
func (r *resolver) reduce(n graph.Node) graph.Node {
	if known, ok := r.tabled[n]; ok {
		return known
	}
	s := r.split(n)
	others := s.aggregated(s.body)
	if others == 0 {
		others = r.loopOrUnroll(graph.Loop{Op: s.op, Binder: s.binder, First: s.first, Last: s.last, Body: s.spelt})
	}
	return r.Apply(s.op, others, s.ownTerm)
}

// split divides a reduction over the player's own group into their own term and the others'.
func (r *resolver) split(n graph.Node) *reduction {
	l, own := r.Loop(n), r.cohort.Group
	identity := r.Const(l.Op.Identity())
	s := &reduction{
		resolver: r, op: l.Op, bound: r.Deps(l.Binder), binder: l.Binder, first: r.resolve(l.First), last: r.resolve(l.Last),
		ownTerm: identity, body: l.Body, spelt: l.Body,
	}
	for _, read := range r.Find([]graph.Node{l.Body}, s.bound, s.readsByBinder) {
		if s.over != own {
			s.over = r.cohort.Game.columns[r.Aux(read)&^foreign]
		}
	}
	if s.over == nil && r.Is(s.last, float64(own.Size)) && own.Size > fewPlayers.Get() {
		s.over = own
	}
	if s.over == own {
		s.ownTerm = r.resolve(r.Select(s.covers(r.Player(), own.Size), r.Replace(l.Body, s.binder, r.Player()), identity))
		s.body = s.withoutOwn(l.Body)
		s.spelt = r.Select(r.Equal(s.binder, r.Player()), identity, s.body)
	}
	return s
}

func (s *reduction) readsByBinder(n graph.Node) bool {
	return s.Op(n) == graph.Read && s.Args(n)[0] == s.binder
}

// covers is the condition that the reduction reaches a number from 1 to size.
func (s *reduction) covers(number graph.Node, size int) graph.Node {
	if s.Is(s.first, 1) && s.Is(s.last, float64(size)) {
		return s.Const(1)
	}
	return s.And(s.AtMost(s.first, number), s.AtMost(number, s.last))
}

// withoutOwn rewrites the body for a binder that is not the player.
func (s *reduction) withoutOwn(body graph.Node) graph.Node {
	same := s.Equal(s.binder, s.Player())
	return s.Rewriter(func(n graph.Node, _ func(graph.Node) graph.Node) graph.Node {
		switch {
		case !s.On(n, s.bound):
			return n
		case n == same:
			return s.Const(0)
		case s.readsByBinder(n):
			return s.Read(s.Aux(n)|foreign, s.binder)
		}
		return 0
	})(body)
}

// aggregated returns the reduction in terms of aggregates, or 0 if it has no such form.
func (s *reduction) aggregated(body graph.Node) graph.Node {
	first, fixedFirst := s.Value(s.first)
	last, fixedLast := s.Value(s.last)
	if s.over == nil || !fixedFirst || !fixedLast || first < 1 || last > float64(s.over.Size) ||
		last-first < float64(min(s.over.Size/2, fewTerms.Get())) {
		return 0
	}
	if s.op != graph.Add {
		if s.over.Size <= fewPlayers.Get() || !s.isTheirs(body) {
			return 0
		}
		return s.aggregate(body)
	}
	products := s.separate(body)
	if products == nil {
		return 0
	}
	terms := make([]graph.Node, len(products))
	for k, p := range products {
		terms[k] = s.Mul(s.resolve(p.mine), s.aggregate(p.theirs))
	}
	return s.Fold(graph.Add, terms...)
}

// aggregate returns the port for a term, which it rewrites from that player's own point of view.
func (s *reduction) aggregate(term graph.Node) graph.Node {
	term = s.Select(s.covers(s.binder, s.over.Size), term, s.Const(s.op.Identity()))
	if value, ok := s.Value(term); ok && s.op == graph.Add {
		return s.Const(value * (float64(s.over.Size) - graph.Truth(s.over == s.cohort.Group)))
	}
	term = s.Rewriter(func(n graph.Node, _ func(graph.Node) graph.Node) graph.Node {
		switch {
		case !s.On(n, s.bound):
			return n
		case n == s.binder:
			return s.Player()
		case s.readsByBinder(n):
			return s.Own(s.Aux(n)&^foreign - s.over.FirstColumn)
		}
		return 0
	})(term)
	return s.port(portKey{aggregate: s.cohort.Game.aggregateOf(s.over, s.op, term)})
}

func (s *reduction) isTheirs(n graph.Node) bool {
	// Deeper binders are those of loops within the term.
	if deeper := ^(s.bound - 1); s.Deps(n)&^(deeper|graph.OnTime) == 0 && (!s.On(n, s.bound) || n == s.binder) {
		return true
	}
	if known, ok := s.theirs.Get(n); ok {
		return known
	}
	result := s.Op(n) >= graph.Array || s.Op(n) == graph.Reduce && s.On(n, s.bound) && s.cohort.Game.canLoop(s.Loop(n))
	if s.readsByBinder(n) {
		result = s.cohort.Game.columns[s.Aux(n)&^foreign] == s.over
	}
	for _, arg := range s.Args(n) {
		result = result && s.isTheirs(arg)
	}
	return s.theirs.Set(n, result)
}

// separate writes n as a sum of products, or returns nil.
func (s *reduction) separate(n graph.Node) []product {
	switch {
	case !s.On(n, s.bound):
		return []product{{n, s.Const(1)}}
	case s.isTheirs(n):
		factor, rest := s.Factor(n)
		return []product{{s.Const(factor), rest}}
	}
	if known, ok := s.separated.Get(n); ok {
		return known
	}
	return s.separated.Set(n, s.separateOperation(s.Op(n), s.Args(n)))
}

func (s *reduction) separateOperation(op graph.Op, args []graph.Node) []product {
	minusOne := []product{{s.Const(-1), s.Const(1)}}
	switch op {
	case graph.Add:
		return s.plus(s.separate(args[0]), s.separate(args[1]))
	case graph.Sub:
		return s.plus(s.separate(args[0]), s.times(minusOne, s.separate(args[1])))
	case graph.Neg:
		return s.times(minusOne, s.separate(args[0]))
	case graph.Mul:
		return s.times(s.separate(args[0]), s.separate(args[1]))
	case graph.Div:
		return s.times(s.separate(args[0]), s.power(s.separate(args[1]), -1))
	case graph.Pow:
		if p, ok := s.Value(args[1]); ok && p == math.Floor(p) {
			return s.power(s.separate(args[0]), p)
		}
	case graph.Select:
		return s.plus(s.guarded(args[0], s.separate(args[1])), s.guarded(s.Not(args[0]), s.separate(args[2])))
	}
	return nil
}

func (s *reduction) plus(a, b []product) []product {
	if a == nil || b == nil || len(a)+len(b) > 2*mostProducts {
		return nil
	}
	sum := append([]product{}, a...)
next:
	for _, p := range b {
		for k := range sum {
			if sum[k].theirs == p.theirs {
				sum[k].mine = s.Add(sum[k].mine, p.mine)
				continue next
			}
		}
		sum = append(sum, p)
	}
	return sum
}

func (s *reduction) times(a, b []product) []product {
	if a == nil || b == nil || len(a)*len(b) > mostProducts {
		return nil
	}
	sum := []product{}
	for _, p := range a {
		for _, q := range b {
			sum = s.plus(sum, []product{{s.Mul(p.mine, q.mine), s.Mul(p.theirs, q.theirs)}})
		}
	}
	return sum
}

func (s *reduction) power(base []product, exponent float64) []product {
	switch {
	case len(base) == 1:
		return []product{{s.Power(base[0].mine, exponent), s.Power(base[0].theirs, exponent)}}
	case exponent == 1:
		return base
	case exponent < 1 || exponent > 4 || s.over.Size <= fewPlayers.Get(): // expanding loses digits
		return nil
	}
	return s.times(base, s.power(base, exponent-1))
}

func (s *reduction) guarded(condition graph.Node, products []product) []product {
	theirs := s.isTheirs(condition)
	if products == nil || !theirs && s.On(condition, s.bound) {
		return nil
	}
	kept := []product{}
	for _, p := range products {
		if theirs {
			p.theirs = s.Select(condition, p.theirs, s.Const(0))
		} else {
			p.mine = s.Select(condition, p.mine, s.Const(0))
		}
		if !s.Is(p.mine, 0) {
			kept = append(kept, p)
		}
	}
	return kept
}
