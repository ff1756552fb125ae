package search

import (
	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// closeRatio is Dinkelbach's method in intervals. It reports whether it has shown that no point lies below
// a level just under the best.
func (s *searcher) closeRatio() bool {
	if s.ratio == nil {
		s.ratio = s.newEnclosure(&s.given, []graph.Node{s.level}, s.minimizer)
	}
	against := func(level float64) []interval.Interval {
		s.work += s.ratio.main.Cost()
		return s.ratio.over([]interval.Interval{interval.Action(level, level)}, nil)
	}
	for step, before := 0, inf; step < argmin.MostRatioSteps && s.best.value < before; step++ {
		before = s.best.value
		for k, z := range against(before) {
			s.z[k] = s.domain[k].Nearest(middleOf(z))
		}
		s.propose(candidate{point: s.z, value: s.sample(s.z, exactly)})
	}
	if s.best.value == inf {
		return false
	}
	level := s.best.value - s.margin(tieNoise)/2
	for k, z := range against(level) {
		s.spot[k] = interval.Action(z.Lo, z.Hi)
	}
	s.work += s.survey.main.Cost()
	value := s.survey.over(s.spot, nil)[0]
	if value.Has(interval.Rough) || !(value.Lo >= level) {
		return false
	}
	s.lower = level
	return true
}
