package search

import (
	"cmp"
	"math"
	"slices"
)

// hopValleys improves the lowest few local minima by moving one variable at a time to another valley.
func (s *searcher) hopValleys(minima [][]float64) {
	var all []candidate
	for _, point := range minima {
		all = append(all, candidate{point: point, value: s.sample(point, s.solved())})
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(a.value, b.value) })
	all = slices.CompactFunc(all, func(a, b candidate) bool { return math.Abs(a.value-b.value) <= s.slack() })
	for _, c := range all[:min(len(all), mostScannedMinima)] {
		for k, fruitless := 0, 0; fruitless < s.count() && c.value < inf && !s.stopped; k = (k + 1) % s.count() {
			fruitless++
			if reached := s.hop(c, k); reached.value < c.value-s.slack() {
				c, fruitless = reached, 0
			}
		}
	}
}

// hop scans a variable's whole line through a point, and descends from a better point or else from the lowest
// other valley on it. That need not be lower until the other variables have followed.
func (s *searcher) hop(from candidate, k int) candidate {
	cells := fineCells
	if s.unenclosed {
		cells = coarseCells
	}
	e := s.explorerAt(from)
	valley, found := e.scanLine(k, cells, 0).otherValley(s.slack())
	point := slices.Clone(from.point)
	switch {
	case e.best.value < from.value-s.slack():
		point[k] = e.best.point[k]
	case found:
		point[k] = valley
	default:
		return from
	}
	s.descendFreely(point)
	return candidate{point: point, value: s.sample(point, s.solved())}
}
