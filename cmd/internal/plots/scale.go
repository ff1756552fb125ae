// Package plots draws a runtime.Plot, in the terminal or as a picture.
package plots

import (
	"math"
	"strconv"
	"strings"

	"github.com/bestreply/bestreply/runtime"
)

// A scale maps an axis to the interval from 0 to 1. The drawing libraries see only such shares, so
// no number, however large, small or close to its neighbour, can upset them.
type scale struct {
	runtime.Axis
	// lo and hi are the ends, as measure gives them.
	lo, hi float64
}

type tick struct {
	share float64
	// label is "" for a minor tick.
	label string
}

// measure is a number's logarithm on a log axis. Otherwise it is a quarter of the number, which
// leaves room for differences and margins.
func (s scale) measure(x float64) float64 {
	if s.Log {
		fraction, exponent := math.Frexp(x) // math.Log10 is wrong for subnormal numbers on amd64
		return math.Log10(fraction) + float64(exponent)*math.Log10(2)
	}
	return x / 4
}

func (s scale) share(x float64) float64 { return (s.measure(x) - s.lo) / (s.hi - s.lo) }

func (s scale) valueAt(share float64) float64 {
	if s.Log {
		return math.Pow(10, s.lo+share*(s.hi-s.lo))
	}
	return 4 * (s.lo + share*(s.hi-s.lo))
}

// newScale leaves a margin, as a share of the range, at each end that the script did not set.
func newScale(axis runtime.Axis, margin float64) scale {
	s := scale{Axis: axis}
	s.lo, s.hi = s.measure(axis.Min), s.measure(axis.Max)
	room := margin * (s.hi - s.lo)
	switch size := max(math.Abs(s.lo), math.Abs(s.hi)); {
	case s.hi-s.lo > 1e-12*size+1e-300:
		if !s.FixedMin {
			s.lo -= room
		}
		if !s.FixedMax {
			s.hi += room
		}
		return s
	case s.Log || size < 1e-290:
		room = 0.25
	default: // a constant, but for rounding
		room = size / 10
	}
	s.lo, s.hi = s.lo-room, s.hi+room
	return s
}

// cellScale gives each of the rising centres a cell, and returns the cells' edges as shares.
func cellScale(axis runtime.Axis, centres []float64) (s scale, edges []float64) {
	s, last := newScale(axis, 0), len(centres)-1
	if last > 0 {
		s.lo -= (s.measure(centres[1]) - s.measure(centres[0])) / 2
		s.hi += (s.measure(centres[last]) - s.measure(centres[last-1])) / 2
	}
	edges = []float64{0}
	for k := range last {
		edges = append(edges, (s.share(centres[k])+s.share(centres[k+1]))/2)
	}
	return s, append(edges, 1)
}

// roundStep is the least of 1, 2, 5, 10, 20 and so on that is at least the given step.
func roundStep(least float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= least {
			return factor * power
		}
	}
	return 10 * power
}

// ticks gives about the given number of labelled ticks, at most.
func (s scale) ticks(most int) (ticks []tick) {
	add := func(x float64, label string) {
		if share := s.share(x); share >= -1e-9 && share <= 1+1e-9 {
			ticks = append(ticks, tick{share, label})
		}
	}
	switch {
	case s.Names != nil:
		for k := 0; k < len(s.Names); k += (len(s.Names) + most - 1) / most {
			add(float64(k+1), s.Names[k])
		}
	case s.Log && s.hi-s.lo >= 0.8:
		s.decades(most, add)
	default:
		from := max(s.valueAt(0), -math.MaxFloat64)
		to := min(s.valueAt(1), math.MaxFloat64)
		step := roundStep(to/float64(most) - from/float64(most))
		if s.Whole && s.Max > s.Min {
			step = max(step, 1)
		}
		for k := range most + 2 {
			x := (math.Ceil(from/step) + float64(k)) * step
			add(x, number(x, step))
		}
	}
	return ticks
}

func (s scale) decades(most int, add func(x float64, label string)) {
	span := s.hi - s.lo
	step := max(1, int(roundStep(span/float64(most))))
	for exponent := int(math.Floor(s.lo)); float64(exponent) <= s.hi; exponent++ {
		power := math.Pow10(exponent)
		switch {
		case exponent%step != 0:
		case s.lo > -4 && s.hi < 5:
			add(power, number(power, power))
		default:
			add(power, strings.Replace("1e"+strconv.Itoa(exponent), "1e0", "1", 1))
		}
		for factor := 2.0; factor < 10 && span < 8; factor++ {
			label := ""
			if span < 2 && (factor == 2 || factor == 5) {
				label = number(factor*power, power)
			}
			add(factor*power, label)
		}
	}
}

// number writes x as finely as it takes to tell it from a number one step away.
func number(x, step float64) string {
	if math.Abs(x) < step/1e3 {
		return "0"
	}
	digits := math.Floor(math.Log10(math.Abs(x))+1e-9) - math.Floor(math.Log10(step)+1e-9) + 1
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', int(min(max(digits, 1), 15)), 64), 64)
	if size := math.Abs(rounded); size >= 1e-4 && (size < 1e7 || size < 1e15 && digits > 3) {
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	return strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-").Replace(strconv.FormatFloat(rounded, 'e', -1, 64))
}
