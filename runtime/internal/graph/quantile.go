package graph

import (
	"math"
	"slices"
)

// This file evaluates a Tail for numbers.

// A spread is an outcome with its ends in order.
type spread struct{ lo, hi, mass float64 }

// spreadsOf gives nil if an end is NaN. An outcome that reaches an infinity lies there.
func spreadsOf(o Outcomes[float64]) []spread {
	spreads := make([]spread, len(o.Masses))
	for k, mass := range o.Masses {
		lo, hi := o.From[k], o.To[k]
		if hi < lo {
			lo, hi = hi, lo
		}
		switch {
		case !(lo <= hi):
			return nil
		case hi == inf:
			lo = hi
		case lo == -inf:
			hi = lo
		}
		spreads[k] = spread{lo, hi, mass}
	}
	return spreads
}

// massAbove gives the mass above a level, and that just at it.
func massAbove(spreads []spread, level float64) (above, at float64) {
	for _, s := range spreads {
		switch {
		case s.hi < level:
		case s.lo == level && s.hi == level:
			at += s.mass
		case level <= s.lo:
			above += s.mass
		case level < s.hi:
			above += s.mass * (s.hi - level) / (s.hi - s.lo)
		}
	}
	return above, at
}

// levelOf finds the start of the tail by Hoare's selection: it narrows down the two ends that it lies between, and
// drops the outcomes beyond them, which it overwrites.
func levelOf(spreads []spread) float64 {
	// The tail reaches down past high, but not past low. Each is NaN until one is found.
	low, high := math.NaN(), math.NaN()
	var aboveLow, fromHigh, dropped float64
	for round := 1; ; round++ {
		pivot, found := endBetween(spreads, low, high, round)
		if !found {
			break
		}
		above, at := massAbove(spreads, pivot)
		above += dropped
		if above+at >= 1 {
			low, aboveLow = pivot, above
		} else {
			high, fromHigh = pivot, above+at
		}
		kept := spreads[:0]
		for _, s := range spreads {
			if s.lo >= high {
				dropped += s.mass
			} else if !(s.hi <= low) {
				kept = append(kept, s)
			}
		}
		spreads = kept
	}
	switch {
	case math.IsNaN(low):
		return high
	case aboveLow <= 1 || math.IsNaN(high):
		return low
	}
	return low + (high-low)*(aboveLow-1)/(aboveLow-fromHigh)
}

// endBetween picks an end that lies strictly between two levels, from another place in each round.
func endBetween(spreads []spread, low, high float64, round int) (end float64, found bool) {
	_, share := math.Modf(float64(round) * math.Phi)
	first := int(share * float64(len(spreads)))
	for _, part := range [2][]spread{spreads[first:], spreads[:first]} {
		for _, s := range part {
			for _, end := range [2]float64{s.lo, s.hi} {
				if !(end <= low || end >= high) {
					return end, true
				}
			}
		}
	}
	return 0, false
}

func tailLevel(o Outcomes[float64]) float64 { return levelOf(spreadsOf(o)) }

// TailMean is Tail for numbers, by the formula of Rockafellar and Uryasev (2000).
func TailMean(o Outcomes[float64]) float64 {
	spreads := spreadsOf(o)
	level, total := levelOf(slices.Clone(spreads)), 0.0
	if math.IsInf(level, 0) {
		return level
	}
	for _, s := range spreads {
		switch {
		case s.mass == 0 || s.hi <= level:
		case s.lo >= level:
			total += s.mass * ((s.lo - level) + (s.hi - level)) / 2
		default:
			total += s.mass * (s.hi - level) * ((s.hi - level) / (s.hi - s.lo)) / 2
		}
	}
	return level + total
}
