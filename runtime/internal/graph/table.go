package graph

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// Measure records the range of the table's values.
func (t *Table) Measure() {
	lo, hi, fractional := math.Inf(1), math.Inf(-1), false
	for _, v := range t.Values {
		if !(v >= lo && v <= hi) { // rare, and the built-ins are slow
			lo, hi = min(lo, v), max(hi, v)
		}
		fractional = fractional || v != math.Floor(v)
	}
	t.lo, t.hi, t.fractional = lo, hi, fractional
}

// Assume sets the range within which a knob's values are taken to stay.
func (t *Table) Assume(lo, hi float64) { t.lo, t.hi, t.fractional = lo, hi, true }

func (t *Table) position(index float64) int {
	if index >= float64(len(t.Values)) {
		return len(t.Values) - 1
	}
	if index >= 1 {
		return int(index) - 1
	}
	return 0
}

// At is the entry at index, or at the nearest end.
func (t *Table) At(index float64) float64 { return t.Values[t.position(index)] }

// Enclose bounds the entries over a range of indices.
func (t *Table) Enclose(index interval.Interval) interval.Interval {
	const longestScan = 1024
	first, last := t.position(index.Lo), t.position(index.Hi)
	z := interval.Interval{Lo: t.lo, Hi: t.hi}
	switch {
	case t.Knob && t.lo != t.hi || last-first > longestScan:
		if math.IsNaN(t.lo) {
			z = interval.Anything(0)
		} else if t.fractional {
			z.Flags = interval.Fractional
		}
	default:
		z = interval.Point(t.Values[first])
		for _, v := range t.Values[first+1 : last+1] {
			z = interval.Hull(z, interval.Point(v))
		}
	}
	if index.Has(interval.Moving) {
		if z.Flags |= interval.Moving; first != last {
			z.Flags |= interval.Broken
		}
	}
	return z
}
