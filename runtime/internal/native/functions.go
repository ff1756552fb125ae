package native

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/elementary"
	"github.com/bestreply/bestreply/runtime/internal/interval"
)

const (
	// Adding rounder leaves a number's nearest integer in the low bits.
	rounder = 0x1.8p52
	// ln2Hi has trailing zeros, so its product with an exponent is exact.
	ln2Hi = 0x1.62e42feep-1
	ln2Lo = math.Ln2 - ln2Hi
	// largestAngle is how far three-part reduction by π keeps full accuracy.
	largestAngle = 0x1p45
)

var infinity = math.Inf(1)

func normal(z interval.Interval) bool { return z.Lo > 1e-300 && z.Hi < 1e300 && z.Finite() }

// scaled is x·2^n for whole n up to about 2000 in size.
func (b *builder) scaled(x, n ref) ref {
	if b.wide {
		return b.op(timesTwoTo, x, n)
	}
	half := b.fma(n, b.k(0.5), b.k(rounder+1023)) // two factors, to reach subnormal results
	rest := b.add(b.sub(n, b.sub(half, b.k(rounder+1023))), b.k(rounder+1023))
	return b.mul(b.mul(x, b.with(shiftLeft, 52, half)), b.with(shiftLeft, 52, rest))
}

// reduced splits x into n·ln2 + r.
func (b *builder) reduced(x ref) (n, r ref) {
	n = b.sub(b.fma(x, b.k(math.Log2E), b.k(rounder)), b.k(rounder))
	return n, b.fnma(n, b.k(ln2Lo), b.fnma(n, b.k(ln2Hi), x))
}

func (b *builder) smallExpm1(r ref) ref { return b.fma(b.mul(r, r), b.polynomial(r, expTail), r) }

func (b *builder) smallExp(r ref) ref {
	return b.fma(b.mul(r, r), b.polynomial(r, expTail), b.add(r, b.k(1)))
}

func (b *builder) exp(x ref, bounded bool) ref {
	if !bounded {
		x = b.clamp(x, -746, 710)
	}
	n, r := b.reduced(x)
	return b.scaled(b.smallExp(r), n)
}

func (b *builder) expm1(x ref) ref {
	n, r := b.reduced(b.clamp(x, -40, 710))
	half := b.scaled(b.k(0.5), n) // 2^n itself may overflow where the result does not
	result := b.fma(half, b.smallExpm1(r), b.sub(half, b.k(0.5)))
	return b.pick(b.equal(n, b.k(0)), b.smallExpm1(r), b.add(result, result))
}

// logParts gives log x = e·ln2 + rest. For 0, ∞ and NaN, e alone carries the result.
func (b *builder) logParts(x ref, regular bool) (e, rest ref) {
	var m ref
	if b.wide {
		e, m = b.op(exponentOf, x), b.with(mantissaOf, 12, x)
	} else {
		scaled, bias := x, b.k(0x1p52+1023)
		if !regular {
			tiny := b.less(x, b.k(0x1p-1022))
			scaled = b.pick(tiny, b.mul(x, b.k(0x1p54)), x)
			bias = b.pick(tiny, b.k(0x1p52+1077), bias)
		}
		e = b.sub(b.op(bitOr, b.with(shiftRight, 52, scaled), b.k(0x1p52)), bias)
		m = b.op(bitOr, b.op(bitAnd, scaled, b.bits(1<<52-1)), b.k(1))
		if !regular {
			e = b.pick(b.less(b.k(0), x), b.pick(b.less(x, b.k(infinity)), e, x), b.pick(b.equal(x, b.k(0)), b.k(-infinity), b.k(math.NaN())))
		}
	}
	big := b.less(b.k(math.Sqrt2), m)
	e = b.pick(big, b.add(e, b.k(1)), e)
	m = b.pick(big, b.mul(m, b.k(0.5)), m)
	f := b.sub(m, b.k(1))
	s := b.div(f, b.add(m, b.k(1)))
	z := b.mul(s, s)
	return e, b.fnma(s, b.fnma(z, b.polynomial(z, logTail), f), f)
}

func (b *builder) log(x ref, regular bool) ref {
	e, rest := b.logParts(x, regular)
	return b.fma(e, b.k(math.Ln2), rest)
}

func (b *builder) log1p(x ref) ref {
	u := b.add(x, b.k(1))
	lost := b.div(b.sub(x, b.sub(u, b.k(1))), u)
	return b.add(b.log(u, false), b.pick(b.equal(lost, lost), lost, b.k(0)))
}

// pow keeps p·e exact, since exp(p·log x) would magnify the rounding of a large logarithm.
func (b *builder) pow(x, p ref, base, exponent, result interval.Interval) ref {
	signed := base.Lo < 0
	size := x
	if signed {
		size = b.abs(x)
	}
	e, rest := b.logParts(size, normal(base))
	whole, part := b.mul(p, e), b.mul(p, rest)
	total := b.fma(part, b.k(math.Log2E), whole)
	n := b.sub(b.add(total, b.k(rounder)), b.k(rounder))
	value := b.scaled(b.smallExp(b.fma(b.add(b.sub(whole, n), b.op(mulSub, p, e, whole)), b.k(math.Ln2), part)), n)
	if normal(base) && normal(result) && exponent.Finite() {
		return value
	}
	// Out of range, the sign of (|x| − 1)·p tells 0 from ∞, and 0·∞ there means 1.
	growth := b.mul(b.op(lesser, b.k(1), b.sub(size, b.k(1))), b.clamp(p, -1, 1))
	extreme := b.pick(b.less(b.k(0), growth), b.k(infinity), b.pick(b.less(growth, b.k(0)), b.k(0), b.add(growth, b.k(1))))
	value = b.pick(b.less(b.abs(total), b.k(1100)), value, extreme)
	if !signed && exponent.Lo > 0 {
		return value
	}
	half := b.mul(p, b.k(0.5))
	fractional := b.less(b.op(floor, p), p)
	odd := b.op(maskAnd, b.less(b.op(floor, half), half), b.op(maskNot, fractional))
	undefined := b.op(maskAnd, fractional, b.less(x, b.k(0)))
	return b.pick(undefined, b.k(math.NaN()), b.pick(odd, b.signedAs(value, x), value))
}

func (b *builder) sine(x ref, cosine bool) ref {
	count := b.fma(x, b.k(1/math.Pi), b.k(rounder))
	turns := b.sub(count, b.k(rounder))
	if cosine {
		count = b.add(b.fma(x, b.k(1/math.Pi), b.k(0.5)), b.k(rounder))
		turns = b.sub(b.sub(count, b.k(rounder)), b.k(0.5))
	}
	r := b.fnma(turns, b.k(-2.9947698097183397e-33), b.fnma(turns, b.k(1.2246467991473532e-16), b.fnma(turns, b.k(math.Pi), x)))
	z := b.mul(r, r)
	value := b.clamp(b.fma(b.mul(r, z), b.polynomial(z, sinTail), r), -1, 1) // rounding may carry a peak past 1
	return b.op(bitXor, value, b.with(shiftLeft, 63, count))
}

func (b *builder) atan(x ref) ref {
	size, one := b.abs(x), b.k(1)
	middle := b.less(b.k(math.Sqrt2-1), size)
	far := b.less(b.k(math.Sqrt2+1), size)
	three := func(near, between, beyond ref) ref { return b.pick(far, beyond, b.pick(middle, between, near)) }
	r := b.div(three(size, b.sub(size, one), b.k(-1)), three(one, b.add(size, one), size))
	z := b.mul(r, r)
	return b.signedAs(b.add(three(b.k(0), b.k(math.Pi/4), b.k(math.Pi/2)), b.fma(b.mul(r, z), b.polynomial(z, atanTail), r)), x)
}

func (b *builder) tanh(x ref) ref {
	size := b.op(lesser, b.k(20), b.abs(x))
	grown := b.expm1(b.add(size, size))
	return b.signedAs(b.div(grown, b.add(grown, b.k(2))), x)
}

// tail is erfc(|x|).
func (b *builder) tail(x ref) ref {
	size := b.op(lesser, b.k(28), b.abs(x))
	square := b.mul(size, size)
	n, r := b.reduced(b.neg(square))
	bell := b.smallExp(b.sub(r, b.op(mulSub, size, size, square)))
	at := b.div(b.sub(size, b.k(4)), b.add(size, b.k(4)))
	core := b.fma(at, b.polynomial(at, erfcCore[1:]), b.k(erfcCore[0])) // the largest term is rounded once
	return b.scaled(b.div(b.mul(bell, core), b.fma(size, b.k(2), b.k(1))), n)
}

func (b *builder) erf(x ref) ref {
	near := b.mul(x, b.polynomial(b.mul(x, x), erfCore))
	return b.pick(b.less(b.abs(x), b.k(1)), near, b.signedAs(b.sub(b.k(1), b.tail(x)), x))
}

func (b *builder) erfc(x ref) ref {
	return b.pick(b.less(x, b.k(0.5)), b.sub(b.k(1), b.erf(x)), b.tail(x))
}

func (b *builder) sigmoid(x ref) ref {
	small := b.exp(b.neg(b.abs(x)), false)
	return b.div(b.pick(b.less(x, b.k(0)), small, b.k(1)), b.add(small, b.k(1)))
}

func (b *builder) sigmoidSlope(x ref) ref {
	small := b.exp(b.neg(b.abs(x)), false)
	return b.op(lesser, b.k(0.25), b.div(small, b.fma(small, b.add(small, b.k(2)), b.k(1))))
}

func (b *builder) logAddExp(x, y ref) ref {
	apart := b.pick(b.equal(x, y), b.k(0), b.abs(b.sub(x, y)))
	return b.add(b.op(greater, x, y), b.log1p(b.exp(b.neg(apart), false)))
}

func (b *builder) huber(x, delta ref) ref {
	inner := b.op(lesser, b.abs(x), delta)
	return b.pick(b.less(delta, b.k(0)), b.k(math.NaN()), b.mul(inner, b.fnma(inner, b.k(0.5), b.abs(x))))
}

func (b *builder) uniformExcess(centre, radius ref) ref {
	u := b.div(b.abs(centre), b.add(radius, b.k(elementary.SmallestNormal)))
	beyond := b.op(greater, b.k(0), b.sub(b.k(1), u))
	return b.fma(b.mul(radius, b.k(0.25)), b.mul(beyond, beyond), b.op(greater, b.k(0), centre))
}

func (b *builder) normalExcess(centre, deviation ref) ref {
	u := b.div(b.abs(centre), b.add(deviation, b.k(elementary.SmallestNormal)))
	u = b.mul(b.op(lesser, b.k(elementary.NormalReach), u), b.k(1/math.Sqrt2))
	bell := b.mul(b.exp(b.neg(b.mul(u, u)), true), b.k(1/math.SqrtPi))
	return b.fma(b.mul(deviation, b.k(1/math.Sqrt2)), b.fnma(u, b.erfc(u), bell), b.op(greater, b.k(0), centre))
}

// reciprocalRoot refines the processor's 14-bit estimate. x must be positive and normal.
func (b *builder) reciprocalRoot(x ref) ref {
	r := b.op(roughRsqrt, x)
	e := b.fnma(b.mul(x, r), r, b.k(1))
	return b.fma(b.mul(r, e), b.fma(e, b.fma(e, b.k(0.3125), b.k(0.375)), b.k(0.5)), r)
}
