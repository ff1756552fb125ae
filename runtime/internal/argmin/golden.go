package argmin

import (
	"math"
)

// GoldenSection narrows a bracket around its best point, down to rounding.
func GoldenSection[T any](lo, at, hi, unit float64, evaluate func(float64) T, compare func(a, b T) int) T {
	best := evaluate(at)
	for hi-lo > 4e-16*(math.Abs(at)+nearZero*unit) {
		probe := at + (2-math.Phi)*(hi-at)
		if at-lo > hi-at {
			probe = at - (2-math.Phi)*(at-lo)
		}
		if probe == at {
			break
		}
		if tried := evaluate(probe); compare(tried, best) < 0 {
			best, at, probe = tried, probe, at
		}
		if probe < at {
			lo = probe
		} else {
			hi = probe
		}
	}
	return best
}
