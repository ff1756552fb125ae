package search

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// This file searches discrete variables where the cost has no enclosure.

// tryAll proposes each point that the constraints may allow, and reports whether those are few enough.
func (s *searcher) tryAll() bool {
	points, few := s.listAllowed()
	if !few {
		return false
	}
	for _, point := range points {
		s.Check()
		s.propose(candidate{point: point, value: s.sample(point, s.solved())})
	}
	return true
}

// listAllowed sets one variable after another, and turns back where a constraint cannot hold any more.
func (s *searcher) listAllowed() (points [][]float64, few bool) {
	sides := s.domain[:s.count()]
	pruning := sides.members() > mostTried
	if pruning && s.Constraints == nil || slices.ContainsFunc(sides, func(side Side) bool { return side.Count() > mostTried }) {
		return nil, false
	}
	box := make([]interval.Interval, len(s.domain))
	for k, side := range s.domain {
		box[k] = side.Range()
	}
	whole := slices.Clone(s.survey.over(box, nil))
	broken := func() bool {
		bounds := s.survey.over(box, nil)
		for k, c := range s.Constraints {
			first := s.links[k].first
			excess, room := bounds[first], s.solved()*whole[first].Magnitude()
			if excess.Lo > room || c.Equality && excess.Hi < -room {
				return true
			}
		}
		return false
	}
	point, looks := make([]float64, len(sides)), 0
	var extend func(k int) bool
	extend = func(k int) bool {
		if k == len(sides) {
			points = append(points, slices.Clone(point))
			return len(points) <= mostTried
		}
		for _, x := range sides[k].List() {
			point[k], box[k] = x, interval.Point(x)
			if pruning {
				looks++
				if looks > 32*mostTried {
					return false
				}
				if broken() {
					continue
				}
			}
			if !extend(k + 1) {
				return false
			}
		}
		box[k] = sides[k].Range()
		return true
	}
	few = extend(0)
	return points, few
}

// exchange moves the best point while it helps to step one discrete side, or two at once. Under a budget,
// one side can rise only as another falls.
func (e *explorer) exchange() {
	type step struct {
		side int
		to   float64
	}
	for before, limit := inf, e.calls+2*mostTried; e.best.value < before && e.calls < limit; {
		before = e.best.value
		from := e.best
		var steps []step
		for k, side := range e.domain {
			for _, direction := range [2]float64{-1, 1} {
				if to := side.Beside(from.point[k], direction); side.Discrete() && to != from.point[k] {
					steps = append(steps, step{k, to})
				}
			}
		}
		take := func(a, b step) {
			point := slices.Clone(from.point)
			point[a.side], point[b.side] = a.to, b.to
			e.try(point, from.reach)
		}
		for _, a := range steps {
			take(a, a)
		}
		for n := 0; n < len(steps) && e.best.value >= before && e.calls < limit; n++ {
			for _, b := range steps[:n] {
				take(steps[n], b)
			}
		}
	}
}
