package search

import (
	"math"
	"slices"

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

// mostScanned is the most variables whose lines are scanned.
const mostScanned = 100

// scanLines looks along each variable's whole line through the best point, and descends from the lowest other
// valley on it. That need not be lower than the best point until the other variables have moved.
func (s *searcher) scanLines() {
	const samples = 16
	for k := 0; k < s.count() && s.count() <= mostScanned && s.best.value < inf && !s.stopped; k++ {
		through, before := slices.Clone(s.best.point), s.best.value
		from, to := s.domain[k].Window()
		known, step := through[k], (to-from)/samples
		var values [samples + 1]float64
		for n := range values {
			s.Check()
			through[k] = from + (to-from)*float64(n)/samples
			values[n] = s.sample(through, exactly)
		}
		lowest := inf
		for n, value := range values {
			at := from + (to-from)*float64(n)/samples
			left, right := values[max(n-1, 0)], values[min(n+1, samples)]
			valley := value <= min(left, right) && value < max(left, right)-s.slack()
			if valley && value < lowest && math.Abs(at-known) > step {
				lowest, through[k] = value, at
			}
		}
		if s.best.value < before-s.slack() {
			s.descendFreely(slices.Clone(s.best.point))
		} else if lowest < inf {
			s.descendFreely(through)
		}
	}
}
