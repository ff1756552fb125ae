package interval

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/elementary"
)

// libraryUlps covers the error of a function twice: once at the end of an interval, and once where
// a back end computes it inside. Tests hold each to half of this, against math/big.
const libraryUlps = 8

// A rising function increases on its domain.
type rising struct {
	f func(float64) float64
	// from is where the domain starts, and lo and hi bound the values.
	from, lo, hi float64
	// f(at) is exactly value, which keeps signs and the like known on either side.
	at, value float64
}

var (
	exp      = rising{f: elementary.Exp, from: -inf, lo: 0, hi: inf, value: 1}
	expm1    = rising{f: elementary.Expm1, from: -inf, lo: -1, hi: inf}
	log      = rising{f: elementary.Log, from: 0, lo: -inf, hi: inf, at: 1}
	log2     = rising{f: elementary.Log2, from: 0, lo: -inf, hi: inf, at: 1}
	log10    = rising{f: elementary.Log10, from: 0, lo: -inf, hi: inf, at: 1}
	log1p    = rising{f: math.Log1p, from: -1, lo: -inf, hi: inf}
	atan     = rising{f: math.Atan, from: -inf, lo: -2, hi: 2}
	tanh     = rising{f: math.Tanh, from: -inf, lo: -1, hi: 1}
	erf      = rising{f: math.Erf, from: -inf, lo: -1, hi: 1}
	sigmoid  = rising{f: elementary.Sigmoid, from: -inf, lo: 0, hi: 1, value: 0.5}
	erfcLeft = rising{f: func(x float64) float64 { return math.Erfc(-x) }, from: -inf, lo: 0, hi: 2, value: 1}
	// These two are even, and rise up to 0.
	sigmoidSlope = rising{f: elementary.SigmoidSlope, from: -inf, lo: 0, hi: 0.25, value: 0.25}
	tanhSlope    = rising{f: elementary.TanhSlope, from: -inf, lo: 0, hi: 1, value: 1}
)

func (r *rising) enclose(x Interval) Interval {
	if x.Hi < r.from {
		return undefined(x.Flags)
	}
	x = x.from(r.from)
	z := Interval{larger(r.lo, down(r.f(x.Lo), libraryUlps)), smaller(r.hi, up(r.f(x.Hi), libraryUlps)), x.Flags | Fractional}
	if x.Lo >= r.at {
		z.Lo = larger(z.Lo, r.value)
	}
	if x.Hi <= r.at {
		z.Hi = smaller(z.Hi, r.value)
	}
	if z.Hi == inf && x.Lo < inf && up(r.f(smaller(x.Hi, largest)), libraryUlps) == inf {
		z.Flags |= Overflow
	}
	return z.infiniteIf(z.Lo == -inf || x.mayBe(inf)) // only a logarithm's pole is −∞
}

// Exp encloses e^x.
func Exp(x Interval) Interval { return exp.enclose(x) }

// Expm1 encloses e^x − 1.
func Expm1(x Interval) Interval { return expm1.enclose(x) }

// Log encloses the natural logarithm.
func Log(x Interval) Interval { return log.enclose(x) }

// Log2 encloses the binary logarithm.
func Log2(x Interval) Interval { return log2.enclose(x) }

// Log10 encloses the decimal logarithm.
func Log10(x Interval) Interval { return log10.enclose(x) }

// Log1p encloses log(1 + x).
func Log1p(x Interval) Interval { return log1p.enclose(x) }

// Atan encloses the inverse tangent.
func Atan(x Interval) Interval { return atan.enclose(x) }

// Tanh encloses the hyperbolic tangent.
func Tanh(x Interval) Interval { return tanh.enclose(x) }

// TanhSlope encloses the derivative of tanh.
func TanhSlope(x Interval) Interval { return tanhSlope.enclose(Neg(Abs(x))) }

// Erf encloses the error function.
func Erf(x Interval) Interval { return erf.enclose(x) }

// Erfc encloses 1 − erf x.
func Erfc(x Interval) Interval { return erfcLeft.enclose(Neg(x)) }

// Sigmoid encloses 1/(1 + e^−x).
func Sigmoid(x Interval) Interval { return sigmoid.enclose(x) }

// SigmoidSlope encloses the derivative of the sigmoid.
func SigmoidSlope(x Interval) Interval { return sigmoidSlope.enclose(Neg(Abs(x))) }

// LogAddExp encloses log(e^x + e^y), as the larger operand plus an excess. The two may cancel, so
// the error is relative to the excess.
func LogAddExp(x, y Interval) Interval {
	z := Max(x, y)
	z.Flags |= Fractional
	if excess, ulps := logAddExcess(x.Lo, y.Lo); excess > 0 {
		z.Lo = sumDown(z.Lo, down(excess, ulps))
	}
	if z.Hi < inf && smaller(x.Hi, y.Hi) > -inf {
		z.Hi = sumUp(z.Hi, up(logAddExcess(x.Hi, y.Hi)))
	}
	return z
}

// logAddExcess is log(e^a + e^b) − max(a, b), with its error: exp magnifies the rounding of a − b.
func logAddExcess(a, b float64) (excess, ulps float64) {
	apart := math.Abs(a - b)
	return math.Log1p(math.Exp(-apart)), 2*libraryUlps + smaller(apart, 750)
}

// XLogX encloses x·log x, which falls until 1/e and rises after it.
func XLogX(x Interval) Interval {
	if x.Hi < 0 {
		return undefined(x.Flags)
	}
	x = x.from(0)
	least := elementary.XLogX(smaller(larger(1/math.E, x.Lo), x.Hi))
	most := larger(elementary.XLogX(x.Lo), elementary.XLogX(x.Hi))
	z := Interval{least, most, x.Flags | Fractional}
	if least != 0 { // it is 0 only where that is exact
		z.Lo = down(least, libraryUlps)
	}
	if most != 0 {
		z.Hi = up(most, libraryUlps)
	}
	if z.Hi == inf && x.Lo < inf {
		z.Flags |= Overflow
	}
	return z.infiniteIf(x.Has(Infinite))
}

// Huber encloses the Huber loss, which rises in both |x| and delta.
func Huber(x, delta Interval) Interval {
	if delta.Hi < 0 {
		return undefined(x.Flags | delta.Flags)
	}
	x, delta = Abs(x), delta.from(0)
	z := Interval{Flags: x.Flags | delta.Flags | Fractional}
	z.Lo = larger(0, down(orElse(elementary.Huber(x.Lo, delta.Lo), 0), libraryUlps))
	if x.Hi > 0 && delta.Hi > 0 {
		z.Hi = up(orElse(elementary.Huber(x.Hi, delta.Hi), inf), libraryUlps)
	}
	if x.Hi == inf && (delta.Lo == 0 || delta.Hi == inf) {
		z.Flags |= indeterminate(x.Has(Infinite) && (delta.Lo == 0 || delta.Has(Infinite)))
	}
	if z.Hi == inf && x.Lo < inf {
		z.Flags |= Overflow
	}
	return z.infiniteIf(x.Has(Infinite))
}

// Sin encloses the sine.
func Sin(x Interval) Interval { return wave(math.Sin, math.Pi/2, x) }

// Cos encloses the cosine.
func Cos(x Interval) Interval { return wave(math.Cos, 0, x) }

// wave encloses sine or cosine, given where it first peaks.
func wave(f func(float64) float64, peak float64, x Interval) Interval {
	z := Interval{-1, 1, x.Flags&^Infinite | Fractional}
	if x.Magnitude() == inf {
		z.Flags |= indeterminate(x.Has(Infinite))
	}
	if x.Magnitude() > 1e9 {
		return z
	}
	slack := 1e-15 * (1 + x.Magnitude())
	reaches := func(phase float64) bool {
		return math.Ceil((x.Lo-phase)/(2*math.Pi)-slack) <= (x.Hi-phase)/(2*math.Pi)+slack
	}
	ends := Hull(waveAt(f, x.Lo, x.Magnitude()), waveAt(f, x.Hi, x.Magnitude()))
	if !reaches(peak) {
		z.Hi = smaller(1, ends.Hi)
	}
	if !reaches(peak + math.Pi) {
		z.Lo = larger(-1, ends.Lo)
	}
	return z
}

// waveAt allows for the absolute error of reducing the angle, which shows near a zero.
func waveAt(f func(float64) float64, angle, widest float64) Interval {
	value, reduction := f(angle), 0x1p-97*math.Abs(angle)
	if widest >= 1<<29 { // package math changes its method here
		reduction = 4 * ulp
	}
	if angle == 0 {
		return Interval{Lo: value, Hi: value}
	}
	return Interval{Lo: down(value, libraryUlps) - reduction, Hi: up(value, libraryUlps) + reduction}
}

// Excess returns the enclosure of a mean excess, which rises in a centre and in a spread that is not negative.
func Excess(mean func(centre, spread float64) float64) func(centre, spread Interval) Interval {
	return func(centre, spread Interval) Interval {
		z := Max(centre, Point(0))
		spread = Abs(spread)
		z.Flags |= spread.Flags | Fractional
		if !spread.Finite() {
			return Hull(z, Interval{z.Lo, inf, spread.Flags})
		}
		lo := sumDown(mean(centre.Lo, spread.Lo), -spread.Lo*libraryUlps*ulp)
		hi := sumUp(mean(centre.Hi, spread.Hi), spread.Hi*libraryUlps*ulp)
		z.Lo = larger(z.Lo, down(lo, libraryUlps))
		z.Hi = up(hi, libraryUlps)
		return z
	}
}
