// Package interval is interval arithmetic with outward rounding. Beside its range, a value
// carries flags that say whether the function behind it may jump or be undefined.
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
	// Undefined marks a value that may be NaN.
	Undefined
	// Fractional marks a value that need not be a whole number.
	Fractional
)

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
		return Interval{-inf, inf, Undefined | Fractional}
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
	return Interval{-inf, inf, jumps(operands) | Undefined | Fractional}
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

// smaller and larger skip the NaN and signed-zero care that makes the built-ins slow.
func smaller(a, b float64) float64 {
	if b < a {
		return b
	}
	return a
}

func larger(a, b float64) float64 {
	if b > a {
		return b
	}
	return a
}

func jumps(flags Flags) Flags {
	if flags&Moving != 0 {
		flags |= Broken
	}
	return flags
}

// down and up step outward by at least the given number of ulps. Zero stays, to keep signs known.
func down(x, ulps float64) float64 {
	if x == inf {
		return x
	}
	return x - math.Abs(x)*ulps*0x1p-52
}

func up(x, ulps float64) float64 { return -down(-x, ulps) }

// sumDown and productDown round toward −∞, stepping only when the operation was inexact.
func sumDown(a, b float64) float64 {
	s := a + b
	part := s - a
	if (a-(s-part))+(b-part) < 0 {
		return down(s, 1)
	}
	return s
}

func productDown(a, b float64) float64 {
	if a == 0 || b == 0 {
		return 0
	}
	p := a * b
	if math.FMA(a, b, -p) < 0 {
		return down(p, 1)
	}
	return p
}

// Neg encloses −x.
func Neg(x Interval) Interval { return Interval{-x.Hi, -x.Lo, x.Flags} }

// Add encloses x + y.
func Add(x, y Interval) Interval {
	z := Interval{sumDown(x.Lo, y.Lo), -sumDown(-x.Hi, -y.Hi), x.Flags | y.Flags}
	if x.Lo == -inf && y.Hi == inf || x.Hi == inf && y.Lo == -inf {
		return Interval{-inf, inf, z.Flags | Undefined}
	}
	return z
}

// Sub encloses x − y.
func Sub(x, y Interval) Interval { return Add(x, Neg(y)) }

// Mul encloses x·y.
func Mul(x, y Interval) Interval {
	z := Interval{Flags: x.Flags | y.Flags}
	if x.Lo >= 0 && y.Lo >= 0 {
		z.Lo, z.Hi = productDown(x.Lo, y.Lo), -productDown(-x.Hi, y.Hi)
	} else {
		z.Lo = smaller(smaller(productDown(x.Lo, y.Lo), productDown(x.Lo, y.Hi)), smaller(productDown(x.Hi, y.Lo), productDown(x.Hi, y.Hi)))
		z.Hi = -smaller(smaller(productDown(-x.Lo, y.Lo), productDown(-x.Lo, y.Hi)), smaller(productDown(-x.Hi, y.Lo), productDown(-x.Hi, y.Hi)))
	}
	if x.Magnitude() == inf && y.Contains(0) || y.Magnitude() == inf && x.Contains(0) {
		z.Flags |= Undefined
	}
	return z
}

// Div encloses x/y.
func Div(x, y Interval) Interval { return Mul(x, reciprocal(y)) }

func reciprocal(x Interval) Interval {
	flags := x.Flags | Fractional
	if x.Contains(0) { // even at an end, since a zero may have either sign
		return Interval{-inf, inf, jumps(flags)}
	}
	return Interval{down(1/x.Hi, 1), up(1/x.Lo, 1), flags}
}

// Abs encloses |x|.
func Abs(x Interval) Interval {
	return Interval{larger(0, larger(x.Lo, -x.Hi)), x.Magnitude(), x.Flags}
}

// Min encloses the smaller of x and y.
func Min(x, y Interval) Interval {
	return Interval{smaller(x.Lo, y.Lo), smaller(x.Hi, y.Hi), x.Flags | y.Flags}
}

// Max encloses the larger of x and y.
func Max(x, y Interval) Interval { return Neg(Min(Neg(x), Neg(y))) }

// Floor encloses the greatest whole number up to x.
func Floor(x Interval) Interval {
	z := Interval{math.Floor(x.Lo), math.Floor(x.Hi), x.Flags &^ Fractional}
	if z.Lo != z.Hi {
		z.Flags = jumps(z.Flags)
	}
	return z
}

// Mod encloses the remainder of x/y that has the sign of y.
func Mod(x, y Interval) Interval {
	flags := x.Flags | y.Flags
	if y.Contains(0) || !x.Finite() || !y.Finite() {
		return Anything(flags)
	}
	if turns := Floor(Div(x, y)); turns.Lo == turns.Hi {
		z := Sub(x, Mul(turns, y))
		return Interval{z.Lo, z.Hi, flags}
	}
	z := Interval{smaller(0, y.Lo), larger(0, y.Hi), jumps(flags)}
	if !z.Has(Fractional) && y.Lo > 0 {
		z.Hi--
	}
	return z
}

// truth encloses a condition as 0, 1 or either. A comparison with NaN is false, not undefined.
func truth(surely, possibly bool, flags Flags) Interval {
	settled := flags &^ (Undefined | Fractional | Broken)
	switch {
	case !possibly:
		return Interval{0, 0, settled}
	case surely && flags&Undefined == 0:
		return Interval{1, 1, settled}
	}
	return Interval{0, 1, jumps(settled)}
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
		z.Flags |= c.Flags & Broken
	}
	z.Flags |= c.Flags & Moving
	return z
}
