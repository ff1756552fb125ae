package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// Members says which numbers of an interval a variable may take. The zero value allows all.
type Members struct {
	Whole bool
	// Values lists them in rising order, unless it is nil.
	Values []float64
}

// Listed gives the members that a list holds, which it sorts.
func Listed(values []float64) Members {
	slices.Sort(values)
	return Members{Values: slices.Compact(values)}
}

// Discrete reports whether numbers are left out.
func (m Members) Discrete() bool { return m.Whole || m.Values != nil }

// Side is the range of one variable. Its unit is the size at which it happens; see graph.SizeAt.
type Side struct {
	Lo, Hi, Unit float64
	Members
	// Centre is where the side's size is measured from, as far as the side reaches.
	Centre float64
}

// Domain is a box, some of whose sides may be discrete or open-ended.
type Domain []Side

// WholeSide is a range of whole numbers.
func WholeSide(lo, hi float64) Side {
	return Side{Lo: lo, Hi: hi, Unit: 1, Members: Members{Whole: true}}
}

// Origin is the point nearest the centre.
func (s Side) Origin() float64 { return min(max(s.Centre, s.Lo), s.Hi) }

// Size is what a change at x is measured against.
func (s Side) Size(x float64) float64 { return graph.SizeAt(x, s.Origin(), s.Unit) }

// Stride is a move that surely counts. A unit is only measured, and a time stamp may pass for one, so this is
// at most the script's own.
func (s Side) Stride() float64 { return min(cmp.Or(s.Unit, 1), 1) }

// Range is the side as an interval, with an open end brought in to argmin.Far.
func (s Side) Range() interval.Interval {
	if s.Whole {
		return interval.Interval{Lo: max(s.Lo, -argmin.Far), Hi: min(s.Hi, argmin.Far)}
	}
	return interval.Action(max(s.Lo, -argmin.Far), min(s.Hi, argmin.Far))
}

// above is the least member from x up, and below the greatest up to x.
func (m Members) above(x float64) float64 {
	if m.Whole {
		return math.Ceil(x)
	}
	at, found := slices.BinarySearch(m.Values, x)
	switch {
	case found || m.Values == nil:
		return x
	case at == len(m.Values):
		return inf
	}
	return m.Values[at]
}

func (m Members) below(x float64) float64 {
	if m.Whole {
		return math.Floor(x)
	}
	at, found := slices.BinarySearch(m.Values, x)
	switch {
	case found || m.Values == nil:
		return x
	case at == 0:
		return -inf
	}
	return m.Values[at-1]
}

// Count is how many members the side has.
func (s Side) Count() float64 {
	switch {
	case s.Values != nil:
		return float64(len(s.Values))
	case s.Whole || s.Lo == s.Hi:
		return s.Hi - s.Lo + 1
	}
	return inf
}

// List gives them, of a side that has few.
func (s Side) List() []float64 {
	members := make([]float64, int(s.Count()))
	kernel.Count(members, s.Lo)
	copy(members, s.Values)
	return members
}

// Beside is the next member from x in a direction, or x where there is none.
func (s Side) Beside(x, direction float64) float64 {
	if direction > 0 {
		return min(s.above(math.Nextafter(x, inf)), s.Hi)
	}
	return max(s.below(math.Nextafter(x, -inf)), s.Lo)
}

// Nearest is the member of the side that is closest to x.
func (s Side) Nearest(x float64) float64 {
	x = min(max(x, s.Lo), s.Hi)
	if !s.Discrete() {
		return x
	}
	down, up := s.below(x), s.above(x)
	if up > s.Hi || down >= s.Lo && x-down <= up-x {
		return down
	}
	return up
}

// Cut is where to split a part of the side: at the origin, by magnitude if it spans many, or else in
// the middle. A float's exponent has 11 bits, so any size is about 11 cuts away.
func (s Side) Cut(z interval.Interval) float64 {
	origin := s.Origin()
	near, far, sign := z.Lo-origin, z.Hi-origin, 1.0
	if near < 0 && far > 0 {
		if far-near > wideUnits*s.Unit || min(-near, far) > (far-near)/8 {
			return origin
		}
		return z.Lo + (z.Hi-z.Lo)/2
	}
	if near < 0 {
		near, far, sign = -far, -near, -1
	}
	cut := z.Lo
	switch {
	case near < s.Unit && far > 32*s.Unit:
		cut = origin + sign*math.Sqrt(s.Unit)*math.Sqrt(far)
	case near == 0 && far < s.Unit/64:
		cut = origin + sign*far*(far/s.Unit)
	case near > 0 && far > 32*near:
		cut = origin + sign*math.Sqrt(near)*math.Sqrt(far)
	}
	if cut <= z.Lo || cut >= z.Hi {
		return z.Lo + (z.Hi-z.Lo)/2
	}
	return cut
}

// Breadth is how far a part of the side is from being a point: about 1 for the whole of a snug side,
// more for each magnitude beyond, and 0 if it cannot be cut.
func (s Side) Breadth(z interval.Interval) float64 {
	width := z.Hi - z.Lo
	if middle := z.Lo + width/2; !s.Discrete() && (middle <= z.Lo || middle >= z.Hi || width < finest*s.Unit) {
		return 0
	}
	if s.Whole && s.Hi-s.Lo < mostEvenMembers {
		return width / max(s.Hi-s.Lo, 1)
	}
	return math.Log1p(width / s.Size(min(max(s.Origin(), z.Lo), z.Hi)))
}

// Window is the finite part of the side that samples cover.
func (s Side) Window() (from, to float64) {
	from, to = s.nearOrigin()
	if s.Lo > -inf {
		from = s.Lo
	}
	if s.Hi < inf {
		to = s.Hi
	}
	return from, to
}

// nearOrigin is the stretch, bounds aside, in which a game of the side's scale happens.
func (s Side) nearOrigin() (from, to float64) {
	origin := s.Origin()
	reach := 100 * s.Size(origin)
	return origin - reach, origin + reach
}

// Sample is the point at a share of the window. In a wide window all that matters may happen
// near the origin, so half the shares go to the magnitudes below its size.
func (s Side) Sample(share float64) float64 {
	const snug, part = 24, 1.0 / 12
	from, to := s.Window()
	if share >= 1 {
		return to
	}
	if to-from <= snug*s.Unit || s.Discrete() {
		return s.Nearest(from + share*(to-from))
	}
	origin, middle := s.Origin(), 0.0
	if from < origin {
		middle = 1 - graph.Truth(origin < to)/2
	}
	room, out := to-origin, (share-middle)/(1-middle)
	if share < middle {
		room, out = from-origin, (middle-share)/middle
	}
	if out >= 0.5 {
		return s.Nearest(origin + room*(part+(1-part)*(2*out-1)))
	}
	return s.Nearest(origin + math.Copysign(s.Unit*math.Sinh(2*out*math.Asinh(part*math.Abs(room)/s.Unit)), room))
}

// ShareOf inverts Sample.
func (s Side) ShareOf(x float64) (share float64) {
	for step := 0.5; step > Resolution/100; step /= 2 {
		if s.Sample(share+step) <= x {
			share += step
		}
	}
	return share
}

// Distance is the largest difference between two points, relative to their size.
func (d Domain) Distance(a, b []float64) (apart float64) {
	for k, x := range a {
		apart = max(apart, math.Abs(x-b[k])/d[k].Size(x))
	}
	return apart
}

func (d Domain) members() float64 {
	count := 1.0
	for _, side := range d {
		count *= side.Count()
	}
	return count
}
