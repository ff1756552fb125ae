package search

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// state is the range of a link's truth in a cell. A constraint's is 1.
func (s *searcher) state(c *cell, k int) interval.Interval {
	if k < len(s.Constraints) {
		return interval.Point(1)
	}
	return c.box[s.count()+k-len(s.Constraints)]
}

func (s *searcher) isSet(c *cell, k int) bool { return s.state(c, k).Lo == s.state(c, k).Hi }

// narrow cuts from a cell what breaks its links and what has a better point beside it, and leaves
// its survey in bounds. It reports whether anything is left.
func (s *searcher) narrow(c *cell) bool {
	for pass := 1; ; pass++ {
		s.work += s.survey.main.Cost()
		s.bounds = append(s.bounds[:0], s.survey.over(c.box, nil)...)
		copy(s.near, c.box)
		s.central = s.central[:0]
		for k := range s.links {
			if !s.obey(c, k, pass < mostNarrowings) {
				return false
			}
		}
		if pass == mostNarrowings {
			return true
		}
		if !s.shrunk(c) && !s.followSlopes(c) {
			return false
		}
		if !s.shrunk(c) {
			return true
		}
	}
}

// shrunk reports whether a cell has changed enough since its survey to need another. What was
// surveyed still holds for a part of it.
func (s *searcher) shrunk(c *cell) bool {
	for k, was := range s.near {
		if is := c.box[k]; is != was && !(is.Hi-is.Lo > 0.9*(was.Hi-was.Lo)) {
			return true
		}
	}
	return false
}

// limit cuts a side of a cell down to a range, and reports whether anything is left.
func (s *searcher) limit(c *cell, k int, lo, hi float64) bool {
	z := &c.box[k]
	if lo > z.Lo {
		z.Lo, c.shared[k][0] = s.domain[k].above(lo), false
	}
	if hi < z.Hi {
		z.Hi, c.shared[k][1] = s.domain[k].below(hi), false
	}
	return z.Lo <= z.Hi
}

// obey holds a cell to one link, and notes whether that may still bind.
func (s *searcher) obey(c *cell, k int, contract bool) bool {
	l, state := &s.links[k], s.state(c, k)
	excess := s.bounds[l.first]
	excess.Flags &^= interval.Undefined
	truth := l.op.Enclose(excess, interval.Point(0))
	s.binding[k] = truth.Lo != truth.Hi
	isLimit := state.Lo == state.Hi && slices.ContainsFunc(l.reads, func(variable int) bool { return c.limiting[variable] })
	if !s.binding[k] && !excess.Has(interval.Partial) && !isLimit {
		if state.Lo != state.Hi {
			c.box[s.count()+k-len(s.Constraints)] = interval.Point(truth.Lo)
		}
		return state.Contains(truth.Lo)
	}
	if state.Lo != state.Hi {
		s.binding[k] = true
		return true
	}
	// What is kept is the closure of the link's set.
	allowed := interval.Interval{Lo: -inf, Hi: inf}
	if state.Lo == 1 {
		allowed.Hi = 0
	}
	if (state.Lo == 1) == (l.op == graph.Equal) {
		allowed.Lo = 0
	}
	if excess.Lo > allowed.Hi || excess.Hi < allowed.Lo {
		return false
	}
	s.binding[k] = l.direction == 0 && (excess.Lo < allowed.Lo || excess.Hi > allowed.Hi)
	if l.direction != 0 {
		if l.direction < 0 {
			allowed = interval.Neg(allowed)
		}
		threshold := s.bounds[l.first+2]
		if !s.limit(c, l.reads[0], threshold.Lo+allowed.Lo, threshold.Hi+allowed.Hi) {
			return false
		}
		strict := (state.Lo == 1) == (l.op == graph.Less)
		return !strict || threshold.Lo != threshold.Hi || s.leaveOut(c, l.reads[0], threshold.Lo)
	}
	return !s.binding[k] || !contract || excess.Has(interval.Rough) || s.contract(c, l, allowed)
}

// leaveOut cuts a number from the end of a discrete side, whose other members do not approach it.
func (s *searcher) leaveOut(c *cell, k int, x float64) bool {
	switch z := c.box[k]; {
	case !s.domain[k].Discrete():
	case z.Lo == x:
		return z.Hi > x && s.limit(c, k, math.Nextafter(x, inf), inf)
	case z.Hi == x:
		return s.limit(c, k, -inf, math.Nextafter(x, -inf))
	}
	return true
}

// surveyCentre sets the spot from which all links of a pass are contracted, and its survey. That is where the cell is
// nearest the origin, since a far centre would drown a threshold in rounding.
func (s *searcher) surveyCentre(c *cell) {
	copy(s.spot, c.box)
	for k := range s.Variables {
		centre := min(max(s.domain[k].Origin(), c.box[k].Lo), c.box[k].Hi)
		s.spot[k] = interval.Action(centre, centre)
	}
	s.work += s.survey.main.Cost()
	s.central = append(s.central, s.survey.over(s.spot, nil)...)
}

// contract is an interval Newton step toward an allowed range of a link's excess.
func (s *searcher) contract(c *cell, l *link, allowed interval.Interval) bool {
	if len(s.central) == 0 {
		s.surveyCentre(c)
	}
	room := interval.Sub(allowed, s.central[l.first])
	slopes := s.bounds[l.first+1:]
	change := func(at int) interval.Interval {
		return interval.Mul(slopes[at], interval.Sub(c.box[l.reads[at]], s.spot[l.reads[at]]))
	}
	after := make([]interval.Interval, len(l.reads)+1)
	for at := range slices.Backward(l.reads) {
		after[at] = interval.Add(after[at+1], change(at))
	}
	for at, k := range l.reads {
		if !slopes[at].Contains(0) {
			to := interval.Add(s.spot[k], interval.Div(interval.Sub(room, after[at+1]), slopes[at]))
			if !s.limit(c, k, to.Lo, to.Hi) {
				return false
			}
		}
		room = interval.Sub(room, change(at))
	}
	return true
}

// mayMove reports whether a variable can move in a direction, all over a cell, and break no link.
func (s *searcher) mayMove(c *cell, variable int, direction float64) bool {
	for k := range s.links {
		l := &s.links[k]
		if !s.binding[k] {
			continue
		}
		if s.bounds[l.first].Has(interval.Rough) {
			return false
		}
		at, reads := slices.BinarySearch(l.reads, variable)
		if !reads {
			continue
		}
		slope := interval.Mul(s.bounds[l.first+1+at], interval.Point(direction*(2*s.state(c, k).Lo-1)))
		if !s.isSet(c, k) || l.op == graph.Equal || slope.Hi > 0 {
			return false
		}
	}
	return true
}

// followSlopes narrows each variable whose slope keeps its sign to its lower end. It reports false
// if a neighbour holds that end.
func (s *searcher) followSlopes(c *cell) bool {
	if s.bounds[0].Has(interval.Rough) {
		return true
	}
	for k := range s.Variables {
		z, slope := &c.box[k], s.bounds[1+k]
		if z.Lo == z.Hi || slope.Contains(0) || !s.mayMove(c, k, -math.Copysign(1, slope.Lo)) {
			continue
		}
		end := int(graph.Truth(slope.Lo < 0))
		if c.shared[k][end] {
			return false
		}
		x := [2]float64{z.Lo, z.Hi}[end]
		s.limit(c, k, x, x)
		c.limiting[k] = true
	}
	return true
}
