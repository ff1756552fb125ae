package interval

import "math"

// Neg encloses −x.
func Neg(x Interval) Interval { return Interval{-x.Hi, -x.Lo, x.Flags} }

// Add encloses x + y.
func Add(x, y Interval) Interval {
	lo, hi := x.Lo+y.Lo, x.Hi+y.Hi
	below := sumResidual(x.Lo, y.Lo, lo)
	above := sumResidual(x.Hi, y.Hi, hi)
	if math.IsNaN(below + above) {
		return unboundedSum(x, y)
	}
	return Interval{roundedDown(lo, below+0), -roundedDown(-hi, 0-above), x.Flags | y.Flags} // with 0, an exact sum leaves +0
}

// unboundedSum is Add where an end is infinite or nearly so.
func unboundedSum(x, y Interval) Interval {
	z := Interval{orElse(sumDown(x.Lo, y.Lo), -inf), orElse(sumUp(x.Hi, y.Hi), inf), x.Flags | y.Flags}
	if x.Lo == -inf && y.Hi == inf || x.Hi == inf && y.Lo == -inf {
		z.Flags |= indeterminate(x.Has(Infinite) && y.Has(Infinite))
	}
	a, someA := x.floats()
	b, someB := y.floats()
	if someA && someB && (a.Hi+b.Hi == inf || a.Lo+b.Lo == -inf) {
		z.Flags |= Overflow
	}
	return z
}

// Sub encloses x − y.
func Sub(x, y Interval) Interval { return Add(x, Neg(y)) }

// Mul encloses x·y.
func Mul(x, y Interval) Interval {
	// The signs tell which ends give the least product, a·b, and which the greatest, c·d.
	var a, b, c, d float64
	switch {
	case x.Lo >= 0 && y.Lo >= 0:
		a, b, c, d = x.Lo, y.Lo, x.Hi, y.Hi
	case x.Lo >= 0 && y.Hi <= 0:
		a, b, c, d = x.Hi, y.Lo, x.Lo, y.Hi
	case x.Lo >= 0:
		a, b, c, d = x.Hi, y.Lo, x.Hi, y.Hi
	case x.Hi <= 0 && y.Lo >= 0:
		a, b, c, d = x.Lo, y.Hi, x.Hi, y.Lo
	case x.Hi <= 0 && y.Hi <= 0:
		a, b, c, d = x.Hi, y.Hi, x.Lo, y.Lo
	case x.Hi <= 0:
		a, b, c, d = x.Lo, y.Hi, x.Lo, y.Lo
	case y.Lo >= 0:
		a, b, c, d = x.Lo, y.Hi, x.Hi, y.Hi
	case y.Hi <= 0:
		a, b, c, d = x.Hi, y.Lo, x.Lo, y.Lo
	default:
		return mulAcrossZero(x, y)
	}
	lo, hi := a*b, -c*d
	z := Interval{roundedDown(lo, math.FMA(a, b, -lo)), -roundedDown(hi, math.FMA(-c, d, -hi)), x.Flags | y.Flags}
	if !(z.Hi-z.Lo < inf) {
		return unboundedProduct(x, y, z)
	}
	return z
}

// mulAcrossZero is Mul where both operands take both signs.
func mulAcrossZero(x, y Interval) Interval {
	lo := smaller(productDown(x.Lo, y.Hi), productDown(x.Hi, y.Lo))
	hi := larger(productUp(x.Lo, y.Lo), productUp(x.Hi, y.Hi))
	z := Interval{lo, hi, x.Flags | y.Flags}
	if hi-lo == inf {
		return unboundedProduct(x, y, z)
	}
	return z
}

// unboundedProduct completes a product z that has an infinite end, or one that is 0·∞.
func unboundedProduct(x, y, z Interval) Interval {
	z.Lo, z.Hi = orElse(z.Lo, 0), orElse(z.Hi, 0)
	if x.Magnitude() == inf && y.Contains(0) || y.Magnitude() == inf && x.Contains(0) {
		z.Flags |= indeterminate(x.Has(Infinite) && y.Contains(0) || y.Has(Infinite) && x.Contains(0))
	}
	a, someA := x.floats()
	b, someB := y.floats()
	if someA && someB && a.Magnitude()*b.Magnitude() == inf {
		z.Flags |= Overflow
	}
	return z.infiniteIf(z.Has(Infinite))
}

// Div encloses x/y.
func Div(x, y Interval) Interval {
	if y.Contains(0) {
		return divAtPole(x, y)
	}
	if y.Hi < 0 {
		x, y = Neg(x), Neg(y)
	}
	underLo, underHi := y.Hi, y.Lo
	if x.Lo < 0 {
		underLo = y.Lo
	}
	if x.Hi < 0 {
		underHi = y.Hi
	}
	z := Interval{quotientDown(x.Lo, underLo), quotientUp(x.Hi, underHi), x.Flags | y.Flags | Fractional}
	if z.Hi-z.Lo < inf && y.Hi < inf {
		return z
	}
	z.Lo, z.Hi = orElse(z.Lo, smaller(0, x.Lo)), orElse(z.Hi, larger(0, x.Hi))
	z.Flags |= quotientFlags(x, y)
	return z.infiniteIf(x.Has(Infinite))
}

// divAtPole gives the whole line even where 0 is an end of y, since a zero may have either sign.
func divAtPole(x, y Interval) Interval {
	z := Interval{-inf, inf, jumps(x.Flags|y.Flags) | quotientFlags(x, y) | Fractional | Infinite}
	if x.Contains(0) {
		z.Flags |= Undefined | Partial
	}
	return z
}

// quotientFlags says whether x/y may be ∞/∞, or overflow.
func quotientFlags(x, y Interval) (flags Flags) {
	if x.Magnitude() == inf && y.Magnitude() == inf {
		flags = indeterminate(x.Has(Infinite) && y.Has(Infinite))
	}
	if a, some := x.floats(); some && y.Magnitude() > 0 && a.Magnitude()/larger(Abs(y).Lo, tiniest) == inf {
		flags |= Overflow
	}
	return flags
}

// indeterminate gives the flags of ∞ − ∞ and the like. Only floats meet it, unless the infinities are true ones.
func indeterminate(truly bool) Flags {
	if truly {
		return Undefined | Partial
	}
	return Undefined
}

// orElse is x, unless that is NaN.
func orElse(x, otherwise float64) float64 {
	if math.IsNaN(x) {
		return otherwise
	}
	return x
}

// Abs encloses |x|.
func Abs(x Interval) Interval {
	return Interval{larger(0, larger(x.Lo, -x.Hi)), math.Abs(x.Magnitude()), x.Flags}
}

// Min encloses the smaller of x and y.
func Min(x, y Interval) Interval { return Neg(Max(Neg(x), Neg(y))) }

// Max encloses the larger of x and y.
func Max(x, y Interval) Interval {
	z := Interval{larger(x.Lo, y.Lo), larger(x.Hi, y.Hi), x.Flags | y.Flags}
	if z.Has(Infinite) {
		return z.infiniteIf(x.mayBe(inf) || y.mayBe(inf) || x.mayBe(-inf) && y.mayBe(-inf))
	}
	return z
}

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
	z := Interval{smaller(0, y.Lo), larger(0, y.Hi), x.Flags | y.Flags}
	if y.Contains(0) || x.Magnitude() == inf {
		z.Flags = jumps(z.Flags) | indeterminate(y.Contains(0) || x.Has(Infinite))
		return z.infiniteIf(y.Has(Infinite))
	}
	if turns := Floor(Div(x, y)); turns.Lo == turns.Hi && y.Magnitude() < inf {
		rest := Sub(x, Mul(turns, y))
		return Interval{larger(z.Lo, rest.Lo), smaller(z.Hi, rest.Hi), z.Flags}
	}
	z.Flags = jumps(z.Flags)
	if !z.Has(Fractional) && y.Lo > 0 {
		z.Hi = sumUp(z.Hi, -1)
	}
	return z
}
