package search

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// This file serves formulas so long that the budget would buy only a few cells.

// expensive reports whether the budget buys only a few cells, of a problem that needs none to be searched. Each
// switch may take one more.
func (s *searcher) expensive() bool {
	return s.Constraints == nil && !s.discrete() && s.Work <= (fewestCells+len(s.switches()))*s.survey.main.Cost()
}

// skipsEnclosures reports whether the search does without enclosures that it could have.
func (s *searcher) skipsEnclosures() bool { return s.unenclosed && !s.opaque }

// outOfReach reports whether branch and bound is sure to run out of work.
func (s *searcher) outOfReach() bool {
	if s.convex || !s.expensive() {
		return false
	}
	if !s.Graph.Smooth(s.value, graph.OnOwn) {
		return true
	}
	for _, place := range []func(Side) float64{Side.lowest, Side.highest} {
		for k := range s.z {
			s.z[k] = place(s.domain[k])
		}
		end := s.sample(s.z, exactly)
		for k, x := range s.start {
			s.z[k] = s.z[k]/2 + x/2
		}
		chord := end/2 + s.played/2
		if s.sample(s.z, exactly) > chord+negligible*math.Abs(chord) {
			return true
		}
	}
	return false
}
