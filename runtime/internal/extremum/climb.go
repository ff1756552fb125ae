package extremum

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
)

// Climb refines a point of the unit cube toward a local maximum of f, with differences for the
// gradient, and returns the value there. Reach is about how far away that maximum may be.
func Climb(f func(point []float64) float64, point []float64, reach float64, evaluations int) float64 {
	descent, gradient := argmin.NewDescent(len(point)), make([]float64, len(point))
	for k, x := range point {
		descent.X[k], descent.Lo[k], descent.Hi[k], descent.Unit[k] = 0, -x, 1-x, 10*reach
	}
	descent.Start(1e-3)
	origin, at := append([]float64(nil), point...), make([]float64, len(point))
	best, step := math.Inf(-1), 1e-5*reach
	for more := true; more && evaluations > 0; evaluations -= len(point) + 1 {
		for k, offset := range descent.X {
			at[k] = min(max(origin[k]+offset, 0), 1)
		}
		value := f(at)
		if value > best {
			best = value
			copy(point, at)
		}
		for k, x := range at {
			h := math.Copysign(step, 0.5-x)
			at[k] = x + h
			gradient[k], at[k] = (value-f(at))/h, x
		}
		more = descent.Next(-value, gradient)
	}
	return best
}

// Samples calls visit for count points of the unit cube: the lowest and highest corners and the
// centre, then other corners and low-discrepancy points in turn.
func Samples(dimensions, count int, visit func(point []float64)) {
	point, inside, corners := make([]float64, dimensions), argmin.NewSequence(dimensions), argmin.NewSequence(dimensions)
	for k := range count {
		switch corner := k / 3; {
		case k < 3:
			for d := range point {
				point[d] = [3]float64{0, 1, 0.5}[k]
			}
		case k%3 != 0 || dimensions < 30 && corner >= 1<<dimensions-1:
			copy(point, inside.Next())
		case dimensions < 30 && 1<<dimensions <= count/3+1:
			for d := range point {
				point[d] = float64(corner >> d & 1)
			}
		default:
			for d, share := range corners.Next() {
				point[d] = math.Round(share)
			}
		}
		visit(point)
	}
}

// TowardFaces spreads a sample so that some land on the cube's faces, where extremes often lie.
func TowardFaces(shares []float64) []float64 {
	spread := make([]float64, len(shares))
	for d, share := range shares {
		spread[d] = min(max(1.3*share-0.15, 0), 1)
	}
	return spread
}

// Stretch maps a share of [0, 1] into a window. Where the window stands for an unbounded
// interval, most of the shares go to the part near its finite end or its middle.
func Stretch(share, from, to float64, openBelow, openAbove bool) float64 {
	switch {
	case openBelow && openAbove:
		share = 0.5 + 4*cube(share-0.5)
	case openAbove:
		share = cube(share)
	case openBelow:
		share = 1 - cube(1-share)
	}
	if share >= 1 {
		return to
	}
	return min(from+share*(to-from), to)
}

func cube(x float64) float64 { return x * x * x }
