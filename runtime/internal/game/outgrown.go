package game

import (
	"math"
	"slices"
)

// A game's scale is measured once, at the typical values of its runtime parameters. This file tells when
// other values have moved the game far from it.

// Escapes says whether some pull turns round far below its coordinate's unit, and whether some does far beyond.
type Escapes struct{ Below, Beyond bool }

// Within reports whether there is no kind of escape but those of another.
func (e Escapes) Within(other Escapes) bool {
	return (!e.Below || other.Below) && (!e.Beyond || other.Beyond)
}

// Escapes probes the game at the present runtime parameters.
func (e *Evaluator) Escapes() Escapes {
	if e.prober == nil {
		e.prober = newProber(e)
	}
	p, box := e.prober, e.Box(1)
	p.lo, p.hi = box.Lo, box.Hi
	copy(p.origin, box.Origins)
	farthest := math.Pow(rung, rungs)
	return Escapes{Below: p.turnsBetween(1/farthest, 1/snug), Beyond: p.turnsBetween(snug, farthest)}
}

// turnsBetween reports whether some pull turns round or dies away between two distances, in units, on either side.
func (p *prober) turnsBetween(near, far float64) bool {
	units := p.Units()
	for _, side := range [2]float64{-1, 1} {
		p.pull(nil, everyCoordinate, func(k int) float64 { return side * near * units[k] })
		copy(p.signs, p.slopes)
		p.pull(nil, everyCoordinate, func(k int) float64 { return side * far * units[k] })
		if !slices.EqualFunc(p.signs, p.slopes, goesOn) {
			return true
		}
	}
	return false
}

func goesOn(near, far float64) bool {
	ends := near < 0 && far >= 0 || near > 0 && far <= 0
	return !ends
}
