package search

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// eachBlock gives each block its part of a query, until visit returns false.
func (s *Searcher) eachBlock(q Query, visit func(block *searcher, variables []int) bool) bool {
	whole := q.Start
	for b, block := range s.blocks {
		var variables []int
		q.Start = nil
		for at := range block.Variables {
			if s.variables != nil {
				at = s.variables[b][at]
			}
			variables, q.Start = append(variables, at), append(q.Start, whole[at])
		}
		if block.opaque || block.Constraints != nil || !block.load(q) || !visit(block, variables) {
			return false
		}
	}
	return true
}

// Pinned says which variables of a query's start stand where a switch flips, so that a jump and not
// a slope holds them there.
func (s *Searcher) Pinned(q Query) []bool {
	pinned := make([]bool, len(q.Start))
	s.eachBlock(q, func(block *searcher, variables []int) bool {
		bounds := block.encloseAt(block.start, 0)
		for _, l := range block.switches() {
			for _, k := range l.reads {
				pinned[variables[k]] = pinned[variables[k]] || bounds[l.first].Contains(0)
			}
		}
		return true
	})
	return pinned
}

// Isolated proves that a cost is strictly convex near the start, in the variables that nothing holds,
// and higher than at the start everywhere else. A stationary point within the radii is then the global
// minimiser. It fails under constraints.
func (s *Searcher) Isolated(q Query, pinned []bool, radii []float64) bool {
	return s.eachBlock(q, func(block *searcher, variables []int) bool {
		block.played = block.sample(block.start, exactly)
		for _, share := range isolatingShares {
			near, covers := block.root(block.start), true
			for k, x := range block.start {
				radius := share * block.domain[k].Size(x)
				if pinned[variables[k]] {
					radius = 0
				}
				covers = covers && radius >= radii[variables[k]]
				block.limit(near, k, x-radius, x+radius)
			}
			if covers && block.convexIn(near) {
				return block.higherOutside(near)
			}
		}
		return false
	})
}

// convexIn reports whether no switch flips in a small cell, and the cost curves upward there.
func (s *searcher) convexIn(c *cell) bool {
	for range len(s.links) + 1 { // a switch may read another
		s.bounds = append(s.bounds[:0], s.survey.over(c.box, nil)...)
		for k := range s.links {
			if !s.isSet(c, k) {
				s.obey(c, k, false)
			}
		}
	}
	unset := slices.ContainsFunc(c.box[s.count():], func(state interval.Interval) bool { return state.Lo != state.Hi })
	if unset || s.bounds[0].Has(interval.Rough) || s.weighted().hasKinks() {
		return false
	}
	inner := &cell{box: slices.Clone(c.box)}
	for k, x := range s.start {
		if slope := s.bounds[1+k]; x == s.domain[k].Lo && slope.Lo > 0 || x == s.domain[k].Hi && slope.Hi < 0 {
			inner.box[k].Lo, inner.box[k].Hi = x, x
		}
	}
	s.weights = s.weights[:0]
	return s.leastCurvature(inner) > 0
}

// higherOutside searches the slabs around a cell for a value as low as the start's.
func (s *searcher) higherOutside(near *cell) bool {
	s.ceiling = s.encloseAt(s.start, 0)[0].Hi
	_, truths := s.evaluator.at(s.evaluator.program, s.start)
	truths = slices.Clone(truths)
	for k := range s.Variables {
		for end, edge := range [2]float64{near.box[k].Hi, near.box[k].Lo} {
			slab, outward := s.root(s.start), inf*float64(1-2*end)
			copy(slab.box, near.box[:k])
			slab.point[k] = math.Nextafter(edge, outward)
			if !s.limit(slab, k, min(slab.point[k], outward), max(slab.point[k], outward)) {
				continue
			}
			_, beyond := s.evaluator.at(s.evaluator.program, slab.point)
			slab.shared[k][end] = slices.Equal(beyond, truths)
			s.run(slab, s)
		}
	}
	return s.lower > s.ceiling && !s.stopped
}
