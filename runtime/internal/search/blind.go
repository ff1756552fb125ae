package search

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// This file serves formulas so long that the budget would buy only a few cells.

const (
	// fewestCells is the least with which cells might close around a cost that is not convex.
	fewestCells = 32
	// leastBlindCalls is the budget for samples, and sets the number of descents.
	leastBlindCalls = 80
)

// heavy reports whether the budget buys only a few cells, of a problem that needs none to be searched.
func (s *searcher) heavy() bool {
	return s.links == nil && !s.discrete() && s.Work <= fewestCells*s.survey.main.Cost()
}

// sparing reports whether the search does without enclosures that it could have.
func (s *searcher) sparing() bool { return s.blind && !s.opaque }

// outOfReach reports whether branch and bound is sure to run out of work.
func (s *searcher) outOfReach() bool {
	if s.convex || !s.heavy() {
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
		if s.sample(s.z, exactly) > chord+1e-9*math.Abs(chord) {
			return true
		}
	}
	return false
}
