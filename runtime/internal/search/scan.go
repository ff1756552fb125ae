package search

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Scan tries a grid of so many cells on the whole line of each given side, through the best point so far.
func Scan(f Function, domain Domain, goal Goal, start []float64, sides []int, cells int) Result {
	e := newExplorer(f, domain, goal)
	e.try(slices.Clone(start), e.sizes(start, valleyShare))
	for _, k := range sides {
		e.scanLine(k, cells, 0)
	}
	return e.result()
}

// scanLine searches one side's whole line through the best point. It halves cells of the grid by Piyavskii's
// method with a local Lipschitz constant (Sergeyev, 1995). Where a cost jumps its least value often lies at
// the foot of a jump, in a valley too narrow for samples.
func (e *explorer) scanLine(k, cells, halvings int) *line {
	side, through := e.domain[k], e.best
	at := func(x float64) float64 {
		point := slices.Clone(through.point)
		point[k] = x
		return e.try(point, e.sizes(point, valleyShare)).value
	}
	l := &line{side: side, xs: side.Grid(through.point[k], cells), descended: through.point[k]}
	for _, x := range l.xs {
		l.values = append(l.values, at(x))
	}
	for cell := range len(l.xs) - 1 {
		l.bounds = append(l.bounds, l.bound(cell))
	}
	for ; halvings > 0 && l.bounds != nil; halvings-- {
		cell := floats.MinIdx(l.bounds)
		if !(l.bounds[cell] < e.best.value-e.rounding(e.best.value)) {
			break
		}
		l.halve(cell, at(l.middle(cell)))
	}
	return l
}

// Grid lists members all over the window and, if that is wide, as many again at the magnitude of x.
func (s Side) Grid(x float64, cells int) (members []float64) {
	cover := func(from, to float64) {
		for n := range cells + 1 {
			members = append(members, s.Nearest(from+(to-from)*float64(n)/float64(cells)))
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
	return slices.CompactFunc(members, func(a, b float64) bool { return math.Abs(a-b) <= samePoint*math.Abs(a) })
}

// A line holds values at rising points. Cell n lies between points n and n + 1.
type line struct {
	side       Side
	xs, values []float64
	// bounds is by cell.
	bounds []float64
	// descended is where a descent has ended.
	descended float64
}

// otherValley is the lowest point in a valley of some depth, but for that where the descent has ended.
func (l *line) otherValley(depth float64) (x float64, found bool) {
	lowest := inf
	for n, value := range l.values {
		left, right := max(n-1, 0), min(n+1, len(l.xs)-1)
		valley := value <= min(l.values[left], l.values[right]) && value < max(l.values[left], l.values[right])-depth
		known := l.xs[left] <= l.descended && l.descended <= l.xs[right]
		if valley && !known && value < lowest {
			lowest, x = value, l.xs[n]
		}
	}
	return x, lowest < inf
}

// around is how many cells on each side tell of a cell's shape.
const around = 2

func (l *line) slope(cell int) float64 {
	return (l.values[cell+1] - l.values[cell]) / (l.xs[cell+1] - l.xs[cell])
}

// inSmoothValley reports whether the values around a cell lie on a parabola, on which the descent has ended.
func (l *line) inSmoothValley(cell int) bool {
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

// bound is how low a cell may fall, or infinite if halving it would tell nothing.
func (l *line) bound(cell int) float64 {
	lo, x, hi := l.xs[cell], l.middle(cell), l.xs[cell+1]
	if x <= lo || x >= hi {
		return inf
	}
	if !l.side.Discrete() && (hi-lo <= finestScan*min(l.side.Size(x), l.side.Hi-l.side.Lo) || l.inSmoothValley(cell)) {
		return inf
	}
	return min(l.values[cell], l.values[cell+1]) - l.steepness(cell)*(hi-lo)
}

func (l *line) middle(cell int) float64 { return l.side.Nearest(l.xs[cell]/2 + l.xs[cell+1]/2) }

// halve adds the value at a cell's middle.
func (l *line) halve(cell int, value float64) {
	l.xs = slices.Insert(l.xs, cell+1, l.middle(cell))
	l.values = slices.Insert(l.values, cell+1, value)
	l.bounds = slices.Insert(l.bounds, cell+1, inf)
	for n := max(cell-2*around, 0); n <= min(cell+1+2*around, len(l.bounds)-1); n++ {
		l.bounds[n] = l.bound(n)
	}
}

// steepness estimates the Lipschitz constant around a cell. It leaves out the steepest slope, which may be a jump.
func (l *line) steepness(cell int) float64 {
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
