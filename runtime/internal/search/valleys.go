package search

import (
	"cmp"
	"math"
	"slices"
)

// Lines are scanned for at most so many variables, and through so many of the lowest local minima.
const (
	mostScanned       = 100
	mostScannedMinima = 3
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
			for _, point := range s.otherValleys(c, k) {
				s.descendFreely(point)
				if value := s.sample(point, s.solved()); value < c.value-s.slack() {
					c, fruitless = candidate{point: point, value: value}, 0
				}
			}
		}
	}
}

// otherValleys gives a point in each valley on a variable's whole line through a point, except the point's own.
// One that is higher there may be lower once the other variables have followed.
func (s *searcher) otherValleys(through candidate, k int) (valleys [][]float64) {
	cells := scanCells
	if s.sparing() {
		cells /= 4
	}
	point := slices.Clone(through.point)
	own := point[k]
	xs := s.domain[k].grid(own, cells)
	values := []float64{inf} // with a wall at each end
	for _, x := range xs {
		s.Check()
		point[k] = x
		values = append(values, s.sample(point, exactly))
	}
	values = append(values, inf)
	for n, x := range xs {
		before, value, after := values[n], values[n+1], values[n+2]
		known := xs[max(n-1, 0)] <= own && own <= xs[min(n+1, len(xs)-1)] && value >= through.value-s.slack()
		if !known && value < before-s.slack() && value <= after {
			point[k] = x
			valleys = append(valleys, slices.Clone(point))
		}
	}
	return valleys
}
