package interval

import "math"

// libraryUlps covers the error of package math's functions.
const libraryUlps = 4

// powUlps is larger, since a power goes through exp(p·log x), which magnifies rounding.
const powUlps = 400

// Rising encloses an increasing function that is defined from the given point upward.
func Rising(f func(float64) float64, from float64, x Interval) Interval {
	if x.Hi < from {
		return Anything(x.Flags)
	}
	if x.Lo < from {
		x.Lo, x.Flags = from, x.Flags|Undefined
	}
	return Interval{down(f(x.Lo), libraryUlps), up(f(x.Hi), libraryUlps), x.Flags | Fractional}
}

// RisingInBoth encloses a function that increases in each of two arguments. Its rounding error
// may be relative to them, where the result cancels.
func RisingInBoth(f func(a, b float64) float64, x, y Interval) Interval {
	outward := func(a, b, sign float64) float64 {
		value := f(a, b)
		if math.IsInf(value, 0) {
			return value
		}
		return value + sign*libraryUlps*0x1p-52*larger(math.Abs(value), math.Abs(larger(a, b)))
	}
	z := Interval{outward(x.Lo, y.Lo, -1), outward(x.Hi, y.Hi, 1), x.Flags | y.Flags | Fractional}
	if !(z.Lo <= z.Hi) || math.IsNaN(f(x.Hi, y.Lo)) {
		return Anything(z.Flags)
	}
	return z
}

// Within cuts x down to a range that the function is known to keep.
func Within(x Interval, lo, hi float64) Interval {
	return Interval{smaller(larger(x.Lo, lo), hi), larger(smaller(x.Hi, hi), lo), x.Flags}
}

// Valley encloses a function on [0, ∞) that falls until bottom and rises after it.
func Valley(f func(float64) float64, bottom float64, x Interval) Interval {
	if x.Hi < 0 {
		return Anything(x.Flags)
	}
	if x.Lo < 0 {
		x.Lo, x.Flags = 0, x.Flags|Undefined
	}
	least := f(smaller(larger(bottom, x.Lo), x.Hi))
	return Interval{down(least, libraryUlps), up(larger(f(x.Lo), f(x.Hi)), libraryUlps), x.Flags | Fractional}
}

// Wave encloses sine or cosine, given where it first peaks.
func Wave(f func(float64) float64, peak float64, x Interval) Interval {
	z := Interval{-1, 1, x.Flags | Fractional}
	if x.Magnitude() == inf {
		z.Flags |= Undefined
	}
	if x.Magnitude() > 1e9 {
		return z
	}
	slack := 1e-15 * (1 + x.Magnitude())
	reaches := func(phase float64) bool {
		return math.Ceil((x.Lo-phase)/(2*math.Pi)-slack) <= (x.Hi-phase)/(2*math.Pi)+slack
	}
	a, b := f(x.Lo), f(x.Hi)
	noise := 4e-16 * smaller(1, x.Magnitude())
	if !reaches(peak) {
		z.Hi = smaller(1, larger(a, b)+noise)
	}
	if !reaches(peak + math.Pi) {
		z.Lo = larger(-1, smaller(a, b)-noise)
	}
	return z
}

// Pow encloses x^p.
func Pow(x, p Interval) Interval {
	flags := x.Flags | p.Flags
	if p.Has(Fractional) || p.Lo < 0 {
		flags |= Fractional
	}
	if x.Lo > 0 || x.Lo == 0 && (p.Lo > -1 || p.Lo == p.Hi && math.Mod(p.Lo, 2) != -1) { // −0 to an odd negative power is −∞
		return positivePow(math.Abs(x.Lo), math.Abs(x.Hi), p, flags)
	}
	whole := p.Lo == p.Hi && p.Lo == math.Floor(p.Lo) || !p.Has(Fractional)
	if !whole && p.Lo == p.Hi && x.Hi >= 0 {
		return positivePow(0, math.Abs(x.Hi), p, flags|Undefined)
	}
	if !whole {
		flags |= Undefined
	}
	size := Abs(x)
	z := positivePow(size.Lo, size.Hi, p, flags)
	if x.Hi >= 0 && p.Lo < 0 {
		z.Flags = jumps(z.Flags)
	}
	switch {
	case p.Lo != p.Hi || !whole:
		z.Lo = -z.Hi
	case math.Mod(p.Lo, 2) == 0:
	case x.Hi < 0:
		z = Neg(z)
	case p.Lo < 0:
		z.Lo = -z.Hi
	default:
		z.Lo, z.Hi = -positivePow(0, -x.Lo, p, flags).Hi, positivePow(0, math.Abs(x.Hi), p, flags).Hi
	}
	return z
}

// positivePow uses that x^p is monotone in each argument, so its extremes lie at corners.
func positivePow(lo, hi float64, p Interval, flags Flags) Interval {
	if lo > 1e-10 && hi < 1e10 && p.Magnitude() < 4 && p.Has(Fractional) && p != Point(0.5) {
		return moderatePow(lo, hi, p, flags)
	}
	z := Interval{inf, -inf, flags}
	corner := func(x, p float64) {
		var least, most float64
		switch p {
		case 2:
			least, most = productDown(x, x), -productDown(-x, x)
		case 0.5:
			root := math.Sqrt(x)
			least, most = down(root, 1), up(root, 1)
		default:
			if least = math.Pow(x, p); x == 0 || x == 1 || flags&Fractional == 0 && least < 1<<53 {
				most = least
			} else {
				ulps := smaller(powUlps+math.Abs(p), 1e12)
				least, most = down(least, ulps), up(least, ulps)
			}
		}
		z.Lo, z.Hi = smaller(z.Lo, least), larger(z.Hi, most)
	}
	corner(lo, p.Lo)
	corner(hi, p.Lo)
	if p.Hi != p.Lo {
		corner(lo, p.Hi)
		corner(hi, p.Hi)
	}
	return z
}

// moderatePow is positivePow at a fraction of the cost, for ranges far from overflow.
func moderatePow(lo, hi float64, p Interval, flags Flags) Interval {
	least, most := math.Log(lo), math.Log(hi)
	a, b, c, d := p.Lo*least, p.Lo*most, p.Hi*least, p.Hi*most
	end := func(exponent, ulps float64) float64 {
		if exponent == 0 {
			return 1
		}
		return up(math.Exp(exponent), ulps)
	}
	return Interval{end(smaller(smaller(a, b), smaller(c, d)), -powUlps), end(larger(larger(a, b), larger(c, d)), powUlps), flags}
}
