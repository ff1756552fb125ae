// Package interval is interval arithmetic with outward rounding. Beside its range, a value
// carries flags that say whether the function behind it may jump or be undefined.
//
// A range holds both the true value, wherever that is defined, and whatever number the back ends
// compute. An infinite end means only "unbounded", unless the flag Infinite is set.
package interval

import "math"

// Flags describe the function that an Interval encloses. Operations inherit their operands'.
type Flags uint8

// The flags.
const (
	// Moving marks a value that depends on actions. All else is data, whose rounding is part
	// of the game and whose steps are not jumps.
	Moving Flags = 1 << iota
	// Broken marks a value that may jump as actions move.
	Broken
	// Undefined marks a value for which floats may give NaN.
	Undefined
	// Fractional marks a value that need not be a whole number.
	Fractional
	// Overflow marks a value on the way to which floats may overflow, though the true result is finite.
	Overflow
	// Infinite marks a value that may truly be ±∞: a written inf, a pole, log 0. It is dropped
	// where the result cannot be, as in min(inf, x).
	Infinite
	// Partial marks a value that may be undefined in exact arithmetic. It implies Undefined.
	Partial
)

// Rough marks a function on which slopes say nothing about values.
const Rough = Broken | Partial | Infinite

// Interval is the closed range from Lo to Hi. Neither is ever NaN.
type Interval struct {
	Lo, Hi float64
	Flags  Flags
}

var inf = math.Inf(1)

// Point encloses one number.
func Point(x float64) Interval {
	switch {
	case math.IsNaN(x):
		return undefined(0)
	case math.IsInf(x, 0):
		return Interval{x, x, Infinite}
	case x != math.Floor(x):
		return Interval{x, x, Fractional}
	}
	return Interval{x, x, 0}
}

// Action is the range of something that players move.
func Action(lo, hi float64) Interval { return Interval{lo, hi, Moving | Fractional} }

// Whole is a range of whole numbers.
func Whole(lo, hi int) Interval { return Interval{float64(lo), float64(hi), 0} }

// Anything encloses a function about which nothing is known but what its operands were.
func Anything(operands Flags) Interval {
	z := undefined(operands)
	z.Flags |= Infinite
	return z
}

// undefined encloses a function that has no value.
func undefined(operands Flags) Interval {
	return Interval{-inf, inf, jumps(operands)&^Infinite | Undefined | Partial | Fractional}
}

// Has reports whether any of the flags is set.
func (x Interval) Has(flags Flags) bool { return x.Flags&flags != 0 }

// Finite reports whether the value is surely a finite number.
func (x Interval) Finite() bool { return x.Lo > -inf && x.Hi < inf && !x.Has(Undefined) }

// Fixed reports whether x is one known number that no action moves.
func (x Interval) Fixed() bool { return x.Lo == x.Hi && !x.Has(Moving|Undefined) }

// Contains reports whether v lies in x.
func (x Interval) Contains(v float64) bool { return x.Lo <= v && v <= x.Hi }

// Magnitude is the largest absolute value in x.
func (x Interval) Magnitude() float64 { return larger(-x.Lo, x.Hi) }

// Hull is the least interval that holds both.
func Hull(x, y Interval) Interval {
	return Interval{smaller(x.Lo, y.Lo), larger(x.Hi, y.Hi), x.Flags | y.Flags}
}

// mayBe reports whether the value may truly be the given infinity.
func (x Interval) mayBe(infinity float64) bool { return x.Has(Infinite) && x.Contains(infinity) }

// infiniteIf sets the flag Infinite if there is a cause and the range has room, and else clears it.
func (x Interval) infiniteIf(cause bool) Interval {
	x.Flags &^= Infinite
	if cause && (x.Lo == -inf || x.Hi == inf) {
		x.Flags |= Infinite
	}
	return x
}

// floats is the part of x that finite floats cover, if there is some.
func (x Interval) floats() (part Interval, some bool) {
	return Interval{larger(x.Lo, -largest), smaller(x.Hi, largest), x.Flags}, x.Lo < inf && x.Hi > -inf
}

// from cuts x down to a domain that starts at the given point, and that x must reach.
func (x Interval) from(start float64) Interval {
	if x.Lo < start {
		return Interval{start, x.Hi, x.Flags | Undefined | Partial}
	}
	return x
}

func jumps(flags Flags) Flags {
	if flags&Moving != 0 {
		flags |= Broken
	}
	return flags
}

// truth encloses a condition as 0, 1 or either. A comparison with NaN is false, not undefined.
func truth(surely, possibly bool, flags Flags) Interval {
	settled := flags &^ (Undefined | Partial | Infinite | Overflow | Fractional | Broken)
	switch {
	case !possibly:
		return Interval{0, 0, settled}
	case surely && flags&Undefined == 0:
		return Interval{1, 1, settled}
	}
	return Interval{0, 1, jumps(settled) | flags&Overflow}
}

// Less encloses the truth of x < y.
func Less(x, y Interval) Interval { return truth(x.Hi < y.Lo, x.Lo < y.Hi, x.Flags|y.Flags) }

// AtMost encloses the truth of x ≤ y.
func AtMost(x, y Interval) Interval { return truth(x.Hi <= y.Lo, x.Lo <= y.Hi, x.Flags|y.Flags) }

// Equal encloses the truth of x = y.
func Equal(x, y Interval) Interval {
	return truth(x.Lo == y.Hi && x.Hi == y.Lo, x.Lo <= y.Hi && y.Lo <= x.Hi, x.Flags|y.Flags)
}

// Select encloses "c ? x : y". The branch not taken leaves no trace.
func Select(c, x, y Interval) Interval {
	z := Hull(x, y)
	switch {
	case c.Lo == 1:
		z = x
	case c.Hi == 0:
		z = y
	default:
		z.Flags |= c.Flags & (Broken | Overflow)
	}
	z.Flags |= c.Flags & Moving
	return z
}
