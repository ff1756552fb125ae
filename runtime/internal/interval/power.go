package interval

import (
	"math"
	"math/bits"

	"github.com/bestreply/bestreply/runtime/internal/elementary"
)

// smallPower is the largest fixed exponent that every back end works out by multiplying.
const smallPower = 16

// Sqrt encloses the square root.
func Sqrt(x Interval) Interval {
	if x.Hi < 0 {
		return undefined(x.Flags)
	}
	x = x.from(0)
	z := Interval{rootDown(math.Abs(x.Lo)), rootUp(math.Abs(x.Hi)), x.Flags | Fractional}
	return z.infiniteIf(x.Has(Infinite))
}

// Pow encloses x^p.
func Pow(x, p Interval) Interval {
	if p.Fixed() && !p.Has(Overflow) {
		switch p.Lo {
		case 2:
			size := Abs(x)
			z := Interval{productDown(size.Lo, size.Lo), productUp(size.Hi, size.Hi), x.Flags}
			if z.Hi == inf && size.Lo < inf {
				z.Flags |= Overflow
			}
			return z
		case 0.5:
			return Sqrt(x)
		case -1:
			return Div(Interval{1, 1, 0}, x)
		}
	}
	flags := x.Flags | p.Flags
	if p.Has(Fractional) || p.Lo < 0 {
		flags |= Fractional
	}
	single := p.Lo == p.Hi
	whole := single && p.Lo == math.Floor(p.Lo) || !p.Has(Fractional)
	odd := single && whole && math.Abs(p.Lo) < 1<<53 && int64(p.Lo)&1 != 0
	if x.Lo < 0 && !whole {
		flags |= Undefined | Partial
		if single && x.Hi < 0 {
			return undefined(flags)
		} else if single {
			x = x.from(0)
		}
	}
	size := Abs(x)
	size.Flags = flags
	var z Interval
	switch {
	case x.Lo > 0 || single && !odd || x.Lo == 0 && p.Lo > -1: // −0 to an odd negative power is −∞
		z = positivePow(size, p)
	case odd && x.Hi < 0:
		z = Neg(positivePow(size, p))
	case odd && p.Lo > 0:
		z = Interval{-powerUp(-x.Lo, p.Lo, p, flags), powerUp(math.Abs(x.Hi), p.Lo, p, flags), flags}
	default:
		z = positivePow(size, p)
		z.Lo = -z.Hi
	}
	pole := size.Lo == 0 && p.Lo < 0
	if pole && (x.Lo < 0 || z.Lo < 0) {
		z.Flags = jumps(z.Flags)
	}
	if z.Magnitude() == inf && powerOverflows(size, p) {
		z.Flags |= Overflow
	}
	return z.infiniteIf(pole || x.Has(Infinite) && p.Hi > 0 || p.Has(Infinite))
}

// powerOverflows reports whether x^p may be too large for a finite x > 0 and a finite p.
func powerOverflows(x, p Interval) bool {
	x, someX := x.floats()
	p, someP := p.floats()
	x.Lo = larger(x.Lo, tiniest)
	return someX && someP && x.Hi > 0 && positivePow(x, p).Hi == inf
}

// positivePow uses that x^p is monotone in each argument, so its extremes lie at corners. The result
// has the flags of x.
func positivePow(x, p Interval) Interval {
	if p.Lo < 0 && p.Hi > 0 {
		return Hull(positivePow(x, Interval{p.Lo, 0, p.Flags}), positivePow(x, Interval{0, p.Hi, p.Flags}))
	}
	least, most := x.Lo, x.Hi
	if p.Lo < 0 {
		least, most = most, least
	}
	ofLeast, ofMost := p.Lo, p.Hi
	if least < 1 {
		ofLeast = p.Hi
	}
	if most < 1 {
		ofMost = p.Lo
	}
	if p.Has(Fractional) && x.Lo > 1e-10 && x.Hi < 1e10 && p.Magnitude() < 4 { // the common case, in half the time
		lo, hi := ofLeast*math.Log(least), ofMost*math.Log(most)
		return Interval{moderateExp(lo, -1), moderateExp(hi, 1), x.Flags}
	}
	return Interval{powerDown(least, ofLeast, p, x.Flags), powerUp(most, ofMost, p, x.Flags), x.Flags}
}

// moderateExp bounds a power with an exponent below 4, from below or above, given its logarithm.
// The error is as in powerUlps.
func moderateExp(logarithm, side float64) float64 {
	if logarithm == 0 {
		return 1
	}
	return math.Exp(logarithm) * (1 + side*ulp*(libraryUlps+4+3*math.Abs(logarithm)))
}

// powerDown and powerUp bound x^end, for x ≥ 0 and an end of the exponent p.
func powerDown(x, end float64, p Interval, flags Flags) float64 {
	value := elementary.Pow(x, end)
	if exactPower(x, end, value, p, flags) {
		return value
	}
	return larger(0, down(value, powerUlps(value, p)))
}

func powerUp(x, end float64, p Interval, flags Flags) float64 {
	value := elementary.Pow(math.Abs(x), end)
	if exactPower(x, end, value, p, flags) {
		return value
	}
	return up(value, powerUlps(value, p))
}

// exactPower reports whether the value computed for x^end has no error.
func exactPower(x, end, value float64, p Interval, flags Flags) bool {
	switch {
	case x == 0 || x == 1 || x == inf || end == 0 || math.Abs(end) == inf:
		return true
	case flags&Fractional == 0 && value < 1<<53:
		return true
	case !p.Fixed() || p.Has(Fractional) || math.Abs(end) > smallPower:
		return false
	case x < elementary.SmallestNormal || value < elementary.SmallestNormal || value == inf:
		return false
	}
	// x is an odd number times a power of two, and that number's power must fit the mantissa.
	mantissa := math.Float64bits(x)&(1<<52-1) | 1<<52
	odd := mantissa >> bits.TrailingZeros64(mantissa)
	return odd == 1 || end > 0 && float64(bits.Len64(odd)-1)*end < 53 && elementary.Pow(float64(odd), end) < 1<<53
}

// powerUlps covers the error of a power twice: once here, and once in a back end. Each factor of the
// whole part may add a rounding, and the rest goes through exp(p·log x), which turns the absolute
// error of its argument into a relative one.
func powerUlps(value float64, p Interval) float64 {
	size := p.Magnitude()
	if p.Fixed() && !p.Has(Fractional) && size <= smallPower {
		return 2*size + 1
	}
	binaryLog := float64(int(math.Float64bits(value)>>52) - 1023)
	return libraryUlps + 3*smaller(size, elementary.LongestProduct) + 2*(math.Abs(binaryLog)+1)
}
