package extremum

import (
	"cmp"
	"math"
	"slices"
)

// Terrain is a set of samples of the unit cube, which finds those that stand on separate hills.
type Terrain struct {
	Points [][]float64
	near   [][]int // by point, made on demand
}

// Peaks appends, highest first, the points above floor that have no higher point near them.
// A point's height is its value times sign.
func (t *Terrain) Peaks(peaks []int, values []float64, sign, floor float64) []int {
	for k, value := range values {
		higher := func(j int) bool { return sign*values[j] > sign*value || values[j] == value && j < k }
		if sign*value > floor && !slices.ContainsFunc(t.around(k), higher) {
			peaks = append(peaks, k)
		}
	}
	slices.SortStableFunc(peaks, func(a, b int) int { return cmp.Compare(sign*values[b], sign*values[a]) })
	return peaks
}

// around lists the points in a cube about one, wide enough to hold a few on every side.
func (t *Terrain) around(k int) []int {
	if t.near == nil {
		t.near = make([][]int, len(t.Points))
	}
	if t.near[k] != nil {
		return t.near[k]
	}
	dimensions := float64(len(t.Points[k]))
	reach := math.Pow((4+4*dimensions)/float64(len(t.Points)), 1/dimensions) / 2
	for j, other := range t.Points {
		if slices.EqualFunc(t.Points[k], other, func(a, b float64) bool { return math.Abs(a-b) <= reach }) {
			t.near[k] = append(t.near[k], j)
		}
	}
	return t.near[k]
}
