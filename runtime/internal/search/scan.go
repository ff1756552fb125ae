package search

import (
	"math"
	"slices"
)

// A scan starts with so many cells, and halves at most so many, down to a share of the side's size.
const (
	scanCells    = 48
	mostHalvings = 400
	finestScan   = 1e-6
)

// scanLine searches one side's whole line through the best point, by Piyavskii's method with a local
// Lipschitz constant (Sergeyev, 1995). Where a cost jumps its least value often lies at the foot of a
// jump, in a valley too narrow for samples.
func (e *explorer) scanLine(k int) {
	side, through := e.domain[k], e.best
	at := func(x float64) float64 {
		point := slices.Clone(through.point)
		point[k] = x
		return e.try(point, e.sizes(point, 0.1)).value
	}
	l := line{xs: side.grid(through.point[k]), descended: through.point[k]}
	for _, x := range l.xs {
		l.values = append(l.values, at(x))
	}
	for range mostHalvings {
		cell, middle := l.mostPromising(side, e.best.value-10*e.Noise*math.Abs(e.best.value))
		if cell < 0 {
			return
		}
		l.xs, l.values = slices.Insert(l.xs, cell+1, middle), slices.Insert(l.values, cell+1, at(middle))
	}
}

// grid lists members all over the window and, if that is wide, as many again at the magnitude of x.
func (s Side) grid(x float64) (members []float64) {
	cover := func(from, to float64) {
		for n := range scanCells + 1 {
			members = append(members, s.Nearest(from+(to-from)*float64(n)/scanCells))
		}
	}
	from, to := s.Window()
	cover(from, to)
	reach := 3 * math.Abs(x-s.Origin())
	if reach == 0 {
		reach = 3 * s.Unit
	}
	lo, hi := max(s.Origin()-reach, s.Lo), min(s.Origin()+reach, s.Hi)
	if hi-lo < (to-from)/2 || x < from || x > to {
		cover(lo, hi)
	}
	slices.Sort(members)
	// Between two points that differ by rounding, a slope would be noise.
	return slices.CompactFunc(members, func(a, b float64) bool { return math.Abs(a-b) <= 1e-12*math.Abs(a) })
}

// A line holds values at rising points. Cell n lies between points n and n + 1.
type line struct {
	xs, values []float64
	// descended is where a descent has ended.
	descended float64
}

// around is how many cells on each side tell of a cell's shape.
const around = 2

func (l line) slope(cell int) float64 {
	return (l.values[cell+1] - l.values[cell]) / (l.xs[cell+1] - l.xs[cell])
}

// inSmoothValley reports whether the values around a cell lie on a parabola, on which the descent has ended.
func (l line) inSmoothValley(cell int) bool {
	const alike = 0.01
	first := max(min(cell-around, len(l.xs)-2-2*around), 0)
	last := first + 2*around
	if last+1 >= len(l.xs) || l.descended < l.xs[first] || l.descended > l.xs[last+1] {
		return false
	}
	least, most := inf, -inf
	for n := first; n < last; n++ {
		curvature := (l.slope(n+1) - l.slope(n)) / (l.xs[n+2] - l.xs[n])
		least, most = min(least, curvature), max(most, curvature)
	}
	return most-least < alike*least
}

// mostPromising gives the cell that may fall furthest below a value, and where to halve it; or −1.
func (l line) mostPromising(side Side, below float64) (cell int, middle float64) {
	cell = -1
	for n := range len(l.xs) - 1 {
		lo, hi := l.xs[n], l.xs[n+1]
		bound := min(l.values[n], l.values[n+1]) - l.steepness(n)*(hi-lo)
		if !(bound < below) || !side.Discrete() && l.inSmoothValley(n) {
			continue
		}
		x := side.Nearest(lo/2 + hi/2)
		if lo < x && x < hi && (side.Discrete() || hi-lo > finestScan*min(side.Size(x), side.Hi-side.Lo)) {
			cell, middle, below = n, x, bound
		}
	}
	return cell, middle
}

// steepness estimates the Lipschitz constant around a cell. It leaves out the steepest slope, which may be a jump.
func (l line) steepness(cell int) float64 {
	const caution = 1.5
	var steepest, second float64
	for n := max(cell-around, 0); n <= min(cell+around, len(l.xs)-2); n++ {
		slope := math.Abs(l.slope(n))
		if slope < inf {
			steepest, second = max(steepest, slope), max(second, min(steepest, slope))
		}
	}
	return caution * second
}
