package argmin

import (
	"slices"
)

const ridgeStarts = 4

// followRidges continues the best distinct trials without derivatives. A descent can stop where
// it meets a kink that couples coordinates, and no coordinate's line leads on from there.
func (w *boxWork) followRidges(trials []trial) {
	if !w.ridged {
		return
	}
	slices.SortStableFunc(trials, byValue)
	var begun [][]float64
	for k, t := range trials {
		crowded := slices.ContainsFunc(begun, func(other []float64) bool { return w.apart(t.point, other) < sameBasin })
		if crowded || len(begun) == ridgeStarts || t.value == inf {
			continue
		}
		begun = append(begun, t.point)
		for _, reach := range []float64{0.05, 1e-3} { // a simplex can flatten early, and a new one mends that
			trials[k] = w.simplex(trials[k], reach)
		}
	}
}

// simplex runs Nelder and Mead's method from a trial, and returns the best point that it met.
func (w *boxWork) simplex(start trial, reach float64) trial {
	best, probe := start, []trial{{point: make([]float64, len(start.point))}}
	Simplex(len(start.point), reach, 150*len(start.point), func(shares []float64) float64 {
		for d, share := range shares {
			lo, hi, _ := w.interval(w.memory, d)
			probe[0].point[d] = min(max(start.point[d]+share*(w.to[d]-w.from[d]), lo), hi)
		}
		undefined := w.undefined
		if w.evaluate(probe, false); probe[0].value < best.value {
			best = trial{slices.Clone(probe[0].point), probe[0].value}
		}
		w.undefined = undefined
		return probe[0].value
	})
	return best
}
