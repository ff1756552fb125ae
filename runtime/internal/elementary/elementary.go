// Package elementary holds the scalar functions that package math lacks, or gets wrong somewhere
// in their range. The enclosures of package interval rest on their error bounds.
package elementary

import "math"

// SmallestNormal is the least positive float64 that has full precision.
const SmallestNormal = 0x1p-1022

// LongestProduct is the largest exponent that Pow reaches by multiplying. Beyond it, the roundings
// of the products would add up to more than that of a logarithm.
const LongestProduct = 2048

// Exp is e^x. On amd64 math.Exp overflows from 709.44, short of the true limit of 709.78.
func Exp(x float64) float64 {
	if x > 709 {
		return math.Exp(x-1) * math.E
	}
	return math.Exp(x)
}

// Expm1 is e^x − 1. math.Expm1 overflows a little early, too.
func Expm1(x float64) float64 {
	if x > 709 {
		return Exp(x)
	}
	return math.Expm1(x)
}

// Pow is x^p. It passes NaN on, where math.Pow gives 1 for NaN^0 and 1^NaN, and −∞ has no roots.
func Pow(x, p float64) float64 {
	switch {
	case p == 2:
		return x * x
	case x > 1e-30 && x < 1e30 && p > -4 && p < 4 && math.Abs(p) != 0.5:
		return moderatePow(x, p)
	case math.IsNaN(x) || math.IsNaN(p) || x < 0 && p != math.Floor(p):
		return math.NaN()
	case x > 0 && x < SmallestNormal && math.Abs(p) < 2 && p != math.Floor(p): // see Log
		return math.Pow(x*0x1p64, p) * math.Exp2(-64*p)
	case math.Abs(p) > LongestProduct && math.Abs(x) != 1:
		size := Exp(p * Log(math.Abs(x)))
		if math.Signbit(x) && math.Abs(math.Mod(p, 2)) == 1 {
			return -size
		}
		return size
	}
	return math.Pow(x, p)
}

// moderatePow splits the exponent as math.Pow does, without its care for overflow, which takes
// half its time.
func moderatePow(x, p float64) float64 {
	size := math.Abs(p)
	whole, power := int(size+0.5), 1.0
	if rest := size - float64(whole); rest != 0 {
		power = math.Exp(rest * math.Log(x))
	}
	for range whole {
		power *= x
	}
	if p < 0 {
		return 1 / power
	}
	return power
}

// Mod is the remainder of a/b that has the sign of b.
func Mod(a, b float64) float64 {
	var r float64
	if whole, divisor := int64(a), int64(b); float64(whole) == a && float64(divisor) == b && divisor > 0 && math.Abs(a) < 1<<62 {
		r = float64(whole % divisor)
	} else {
		r = math.Mod(a, b)
	}
	if r != 0 && (r < 0) != (b < 0) {
		return r + b
	}
	return r
}

// Log rescales subnormal numbers, for which math.Log is far off on amd64.
func Log(x float64) float64 {
	if x < SmallestNormal {
		return math.Log(x*0x1p54) - 54*math.Ln2
	}
	return math.Log(x)
}

// Log2 keeps its precision just above 1, where math.Log2 cancels.
func Log2(x float64) float64 {
	if x > 1 && x < 2 {
		return math.Log(x) * math.Log2E
	}
	return math.Log2(x)
}

// Log10 is exact at powers of ten, so that floor(log10(1000)) is 3.
func Log10(x float64) float64 {
	value := Log(x) / math.Ln10
	if whole := math.Round(value); math.Abs(whole) < 300 && math.Pow10(int(whole)) == x {
		return whole
	}
	return value
}

// Sigmoid is 1/(1 + e^−x).
func Sigmoid(x float64) float64 {
	small := math.Exp(-math.Abs(x))
	if x < 0 {
		return small / (1 + small)
	}
	return 1 / (1 + small)
}

// SigmoidSlope is the derivative of Sigmoid, at most 1/4 despite rounding.
func SigmoidSlope(x float64) float64 {
	small := math.Exp(-math.Abs(x))
	return min(0.25, small/(1+small*(2+small)))
}

// TanhSlope is the derivative of tanh.
func TanhSlope(x float64) float64 { return 4 * SigmoidSlope(2*x) }

// LogAddExp is log(e^a + e^b).
func LogAddExp(a, b float64) float64 {
	if a == b {
		return a + math.Ln2
	}
	return max(a, b) + math.Log1p(math.Exp(-math.Abs(a-b)))
}

// XLogX is x·log x, and 0 at 0.
func XLogX(x float64) float64 {
	if x == 0 {
		return 0
	}
	return x * Log(x)
}

// Huber is x²/2 up to |x| = delta, and linear beyond.
func Huber(x, delta float64) float64 {
	if delta < 0 {
		return math.NaN()
	}
	inner := min(math.Abs(x), delta)
	return inner * (math.Abs(x) - inner/2)
}

// UniformExcess is the mean of max(x, 0) for an x spread evenly within a radius of a centre.
func UniformExcess(centre, radius float64) float64 {
	beyond := max(1-math.Abs(centre)/(radius+SmallestNormal), 0)
	return max(centre, 0) + radius*beyond*beyond/4
}

// NormalReach is the most standard deviations that NormalExcess tells apart. Beyond it the density underflows.
const NormalReach = 37

// NormalExcess is the same for a normal x. Its standard deviation sets the size of the error.
func NormalExcess(centre, deviation float64) float64 {
	u := min(math.Abs(centre)/(deviation+SmallestNormal), NormalReach) / math.Sqrt2
	return max(centre, 0) + deviation*(math.Exp(-u*u)/math.SqrtPi-u*math.Erfc(u))/math.Sqrt2
}
