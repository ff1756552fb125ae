package search

import (
	"math"
	"math/bits"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// examine implements examiner.
func (s *searcher) examine(c *cell) {
	c.side = -1
	if s.stopped || !s.narrow(c) {
		c.lower = inf
		return
	}
	value := s.bounds[0]
	partial := value.Has(interval.Partial) || slices.ContainsFunc(s.links, func(l link) bool { return s.bounds[l.first].Has(interval.Partial) })
	if !partial || c.depth >= doubtedDepth {
		c.lower = max(c.lower, value.Lo)
	}
	if !s.wanted(c) {
		return
	}
	unset := slices.IndexFunc(c.box[s.count():], func(state interval.Interval) bool { return state.Lo != state.Hi })
	s.splitBroadest(c, s.count())
	switch {
	case unset >= 0:
		s.branchOnSwitch(c, s.count()+unset)
	case c.side < 0:
		s.settleLeaf(c)
	case s.convex && s.linksConvex(c) && !value.Has(interval.Broken) && (!partial || s.Constraints != nil):
		s.closeConvex(c) // a convex piece has a convex domain, to which the constraints may keep it
	case partial || value.Has(interval.Rough):
		s.probe(c)
	case s.isFlat():
		s.closeConvex(c)
	default:
		s.boundCurved(c)
	}
}

func (s *searcher) isFlat() bool {
	return !slices.Contains(s.binding, true) && !slices.ContainsFunc(s.bounds[1:1+s.count()], func(z interval.Interval) bool { return z.Magnitude() > 0 })
}

// linksConvex reports whether the links that are set leave a convex part of a cell.
func (s *searcher) linksConvex(c *cell) bool {
	for k := range s.links {
		if s.binding[k] && s.isSet(c, k) && !s.links[k].convex[int(s.state(c, k).Lo)] {
			return false
		}
	}
	return true
}

// branchOnSwitch aims at a switch. Where pieces are convex, one tangent plane bounds them all, and the
// switch to set is the one that its point of contact would pay most for.
func (s *searcher) branchOnSwitch(c *cell, first int) {
	c.side, c.at = first, 0
	if s.count() == 1 || !s.convex || !s.linksConvex(c) || s.bounds[0].Has(interval.Rough) {
		return
	}
	s.descend(c)
	s.raise(c, max(s.tangent(c, true), s.boundCharges(c)))
	s.propose(s.admit(c))

	if !s.wanted(c) {
		return
	}
	_, truths := s.evaluator.at(s.evaluator.program, c.point)
	most := -inf
	for k, truth := range slices.Clone(truths) {
		side := s.count() + k
		if unset := c.box[side]; unset.Lo != unset.Hi {
			c.box[side] = interval.Point(truth)
			if value := s.lagrangianAt(c, c.point, true)[0].Lo; value > most {
				c.side, most = side, value
			}
			c.box[side] = unset
		}
	}
}

func (s *searcher) raise(c *cell, lower float64) {
	if lower > c.lower {
		c.lower = lower
	}
}

// settleLeaf closes a cell that cannot be split: a point, or neighbouring numbers.
func (s *searcher) settleLeaf(c *cell) {
	value, least := s.bounds[0], inf
	var ends [2]candidate
	for end := range ends {
		for k := range c.point {
			c.point[k] = [2]float64{c.box[k].Lo, c.box[k].Hi}[end]
		}
		s.weights = s.weights[:0]
		ends[end] = s.admit(c)
		ends[end].point = slices.Clone(ends[end].point)
		least = min(least, ends[end].value)
	}
	for end := range ends {
		// Of two neighbouring numbers, the round one is where a step such as floor lies.
		roundness := func(c candidate) int { return bits.TrailingZeros64(math.Float64bits(c.point[0])) }
		jumps := ends[1-end].value > ends[end].value+s.slack() && value.Has(interval.Broken)
		ends[end].open = ends[end].open || jumps && roundness(ends[1-end]) > roundness(ends[end])+8
		s.propose(ends[end])
	}
	if value.Lo == -inf && least < -poleDepth*(1+math.Abs(s.played)) {
		s.fail(Unbounded, c.point)
	}
}

// probe samples a cell's middle, and descends from it if that is the best point yet. A cell whose
// values rounding cannot tell apart closes there.
func (s *searcher) probe(c *cell) {
	s.middle(c.point, c)

	before, value := s.best.value, s.bounds[0]
	found := s.sample(c.point, exactly)
	if value.Hi-value.Lo <= s.margin(tieNoise) && found < inf {
		kinked := slices.ContainsFunc(s.bounds[:1+s.count()], func(z interval.Interval) bool { return z.Has(interval.Broken) })
		if kinked {
			s.propose(candidate{point: c.point, value: found})
		}
		c.side = -1
		return
	}
	linked := slices.Contains(s.binding, true)
	seeksFeasible := linked && s.best.value == inf && c.depth%4 == 0
	if found < before && (s.count() > 1 || linked) || seeksFeasible {
		s.improve(c)
	}
}

// closeConvex solves a convex cell. Unless asked to certify, it trusts a local method that converges.
func (s *searcher) closeConvex(c *cell) {
	converged := s.descend(c)
	if !converged && s.Singular && s.count() > 1 { // the tip of a cone holds a descent that starts there
		s.propose(s.admit(c))
		s.middle(c.point, c)
		converged = s.descendFromPoint(c)
	}
	found := s.admit(c)
	s.propose(found)
	if !s.Certify && converged && found.value < inf && !s.discrete() {
		c.lower, c.side = found.value, -1
		return
	}
	if found.value == inf && s.tangent(c, false) > 0 {
		c.lower, c.side = inf, -1
		return
	}
	s.boundConvex(c)
	s.aimNearContact(c)
	if converged && len(s.weights) > 0 && s.Certify && !s.discrete() && s.wanted(c) && s.ease(c) {
		s.boundConvex(c)
	}
}

// aimNearContact splits at the point of contact, or close beside it: what keeps a convex cell open
// is a kink there, a discrete side, or a box so wide that rounding tilts the tangent plane.
func (s *searcher) aimNearContact(c *cell) {
	for k, x := range c.point {
		if s.domain[k].Nearest(x) != x {
			c.side, c.at = k, x
			return
		}
	}
	z, x := c.box[c.side], c.point[c.side]
	if s.domain[c.side].Breadth(z) > 3 {
		return
	}
	for _, at := range [3]float64{x, x + (z.Hi-x)/64, x - (x-z.Lo)/64} {
		if z.Lo < at && at < z.Hi {
			c.at = at
			return
		}
	}
}

func (s *searcher) boundConvex(c *cell) {
	s.raise(c, s.tangent(c, true))
	if s.wanted(c) {
		s.raise(c, s.boundNearby(c))
	}
}

// certifyStart tries to close a convex problem by its tangent plane at the start.
func (s *searcher) certifyStart(multipliers []float64) bool {
	if !s.convex || len(s.switches()) > 0 || s.played == inf {
		return false
	}
	c := s.root(s.start)
	for k := range s.links {
		if !s.links[k].convex[1] {
			return false
		}
	}
	s.weights = s.weights[:0]
	for _, role := range s.weighted().roles {
		weight := 0.0
		if role.Constraint >= 0 && multipliers != nil {
			weight = multipliers[role.Constraint]
		}
		s.weights = append(s.weights, weight)
	}
	s.boundConvex(c)
	closes := !s.wanted(c)
	if !closes {
		c.lower = inf
	}
	s.close(c)
	return closes
}

// boundCurved bounds a cell to second order, with the weights of the best point.
func (s *searcher) boundCurved(c *cell) {
	s.borrowWeights()
	plain := !slices.ContainsFunc(s.weights, func(w float64) bool { return w != 0 }) && !s.weighted().hasKinks()
	least := s.leastCurvature(c)
	if plain && least > -inf && s.leaveConcave(c) {
		return
	}
	if least >= 0 && plain && s.linksConvex(c) {
		s.closeConvex(c)
		return
	}
	s.middle(c.point, c)
	s.raise(c, s.taylor(c, least))
	if !s.wanted(c) {
		return
	}
	if least < 0 {
		s.probe(c)
		return
	}
	// The Lagrangian is convex here, so its least value bounds the cell, with the cell's own weights.
	s.improve(c)
	s.raise(c, s.taylor(c, s.leastCurvature(c)))
}

// improve descends within a cell. If that leads to the best point yet and on into a neighbour, it follows.
func (s *searcher) improve(c *cell) {
	before := s.best.value
	s.descend(c)
	found := s.admit(c)
	s.propose(found)
	if found.value < before && found.provisional && s.count() > 1 {
		weights := slices.Clone(s.weights)
		s.descendFreely(found.point)
		s.weights = weights
		s.narrow(c)
	}
}

// leaveConcave keeps only the ends of a variable in which the cost curves down, and reports whether
// there is one.
func (s *searcher) leaveConcave(c *cell) bool {
	for _, k := range s.free {
		second := s.hessian[k*s.count()+k]
		concave := second.Hi < 0 || second.Hi == 0 && s.count() > 1
		if !concave || !s.mayMove(c, k, 1) || !s.mayMove(c, k, -1) {
			continue
		}
		c.side, c.at = k, math.NaN()
		if second.Hi < 0 && c.shared[k] == [2]bool{true, true} {
			c.lower, c.side = inf, -1
		}
		return true
	}
	return false
}
