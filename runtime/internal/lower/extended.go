package lower

import (
	"math"
	"math/big"
	"sync"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/elementary"
)

// An extended number is mantissa·2^exponent: a float64's digits, without its limits on size. Plain
// evaluation carries one while a result is too large or too small for a float64.
//
// As a Value it is always out of range. Within a calculation it may be any number, and 0, ±∞ and
// NaN are held in the mantissa.
type extended struct {
	mantissa float64 // at least 1/2 and below 1 in size
	exponent *big.Int
	// origin is the sub-expression at which the number left the range.
	origin *dsl.Expr
}

// exp takes its argument to be at most 2^clampBits in size, which is far past any float64. So an
// exponent of more than vastBits bits may be only a bound.
const (
	clampBits = 1100
	vastBits  = 1050
)

var noExponent = new(big.Int)

// scaled is x·2^exponent. Exponents are shared, and never changed.
func scaled(x float64, exponent *big.Int) extended {
	mantissa, shift := math.Frexp(x)
	n := extended{mantissa: mantissa, exponent: exponent}
	if n.special() {
		n.exponent = noExponent
	} else if shift != 0 {
		n.exponent = big.NewInt(int64(shift))
		n.exponent.Add(n.exponent, exponent)
	}
	return n
}

func extend(x float64) extended { return scaled(x, noExponent) }

// special reports whether x is 0, infinite or NaN.
func (x extended) special() bool { return x.mantissa == 0 || math.IsNaN(x.mantissa-x.mantissa) }

// shift is the exponent, cut down to a size that still takes any float64 out of range.
func (x extended) shift() int {
	if x.exponent.BitLen() > 12 {
		return x.exponent.Sign() << 12
	}
	return int(x.exponent.Int64())
}

func (x extended) huge() bool { return x.shift() > 1024 }
func (x extended) tiny() bool { return x.shift() < -1021 }

// vast reports whether x may be known only to be very large, or very small.
func (x extended) vast() bool { return x.exponent.BitLen() > vastBits }

// float rounds x, to 0 or ±∞ if need be.
func (x extended) float() float64 { return math.Ldexp(x.mantissa, x.shift()) }

// nearest is float, but stops at the ends of the range.
func (x extended) nearest() float64 { return math.Ldexp(x.mantissa, min(max(x.shift(), -1021), 1024)) }

// String writes x for a message.
func (x extended) String() string {
	if !x.huge() && !x.tiny() {
		return Brief(x.float())
	}
	sign := ""
	if x.mantissa < 0 {
		sign = "-"
	}
	return sign + "exp(" + Brief(x.abs().log().nearest()) + ")"
}

func (x extended) neg() extended { return extended{mantissa: -x.mantissa, exponent: x.exponent} }

func (x extended) abs() extended {
	return extended{mantissa: math.Abs(x.mantissa), exponent: x.exponent}
}

func (x extended) mul(y extended) extended {
	return scaled(x.mantissa*y.mantissa, new(big.Int).Add(x.exponent, y.exponent))
}

func (x extended) div(y extended) extended {
	return scaled(x.mantissa/y.mantissa, new(big.Int).Sub(x.exponent, y.exponent))
}

func (x extended) add(y extended) extended {
	if x.mantissa == 0 || y.mantissa != 0 && y.exponent.Cmp(x.exponent) > 0 {
		x, y = y, x
	}
	aligned := extended{mantissa: y.mantissa, exponent: new(big.Int).Sub(y.exponent, x.exponent)}
	return scaled(x.mantissa+aligned.float(), x.exponent)
}

func (x extended) less(y extended) bool { return x.add(y.neg()).mantissa < 0 }

func (x extended) min(y extended) extended {
	if y.less(x) {
		return y
	}
	return x
}

func (x extended) max(y extended) extended { return x.neg().min(y.neg()).neg() }

func (x extended) sqrt() extended {
	return scaled(math.Sqrt(x.mantissa*float64(1+x.exponent.Bit(0))), new(big.Int).Rsh(x.exponent, 1))
}

// log2E is 1/ln 2, with enough digits to leave a fraction in its product with any argument of exp.
var log2E = sync.OnceValue(func() *big.Float {
	const precision = clampBits + 100
	ln2 := new(big.Float).SetPrec(precision)
	for k := 1; k < precision; k++ { // the sum of 2^−k/k
		term := new(big.Float).SetPrec(precision).SetInt64(1)
		term.Quo(term, big.NewFloat(float64(k)))
		ln2.Add(ln2, term.SetMantExp(term, -k))
	}
	return ln2.Quo(big.NewFloat(1), ln2)
})

func (x extended) exp() extended {
	const ln2Rest = math.Ln2 - 0x1.62e42fefa39efp-1 // what a float64 leaves of ln 2
	switch z := x.float(); {
	case x.special() || math.Abs(z) < 700:
		return extend(elementary.Exp(z))
	case math.Abs(z) < 1e12:
		twos := math.Round(z * math.Log2E)
		return scaled(math.Exp(math.FMA(-twos, math.Ln2, z)-twos*ln2Rest), big.NewInt(int64(twos)))
	}
	twos := new(big.Float).SetMantExp(big.NewFloat(x.mantissa), min(x.shift(), clampBits))
	return twoTo(twos.SetPrec(log2E().Prec()).Mul(twos, log2E()))
}

func twoTo(power *big.Float) extended {
	whole, _ := power.Int(nil)
	fraction, _ := new(big.Float).Sub(power, new(big.Float).SetInt(whole)).Float64()
	return scaled(math.Exp2(fraction), whole)
}

// log2 is for an x far from 1, so that the parts do not cancel.
func (x extended) log2() extended {
	twos := new(big.Float).SetInt(x.exponent)
	size := twos.MantExp(twos)
	mantissa, _ := twos.Float64()
	return scaled(mantissa, big.NewInt(int64(size))).add(extend(math.Log2(x.mantissa)))
}

func (x extended) log() extended {
	if !x.huge() && !x.tiny() {
		return extend(elementary.Log(x.float()))
	}
	return x.log2().mul(extend(math.Ln2))
}

func (x extended) log1p() extended {
	switch {
	case x.tiny():
		return x
	case x.huge():
		return x.log()
	}
	return extend(math.Log1p(x.float()))
}

func (x extended) pow(p extended) extended {
	power := p.nearest() // a huge one is even, and a tiny one fractional
	if x.special() || p.special() || x.mantissa < 0 && power != math.Floor(power) {
		return extend(elementary.Pow(x.nearest(), power))
	}
	sign := extend(elementary.Pow(math.Copysign(1, x.mantissa), power))
	if p.huge() || p.tiny() {
		return x.abs().log().mul(p).exp().mul(sign)
	}
	// With the mantissa nearest 1, its power and that of 2 do not cancel.
	mantissa, exponent := math.Abs(x.mantissa), x.exponent
	if mantissa < math.Sqrt2/2 {
		mantissa, exponent = 2*mantissa, new(big.Int).Sub(exponent, big.NewInt(1))
	}
	size := extend(elementary.Pow(mantissa, power))
	if math.Abs(power) > 2000 {
		size = extend(math.Log(mantissa)).mul(p).exp()
	}
	twos := new(big.Float).SetPrec(uint(exponent.BitLen() + 64)).SetInt(exponent)
	result := size.mul(twoTo(twos.Mul(twos, big.NewFloat(power)))).mul(sign)
	if result.exponent.BitLen() > clampBits {
		result.exponent = new(big.Int).Lsh(big.NewInt(int64(result.exponent.Sign())), clampBits)
	}
	return result
}

func (x extended) sigmoid() extended {
	if x.float() < -700 {
		return x.exp()
	}
	return extend(elementary.Sigmoid(x.float()))
}

// erfc uses the asymptotic series where floats underflow.
func (x extended) erfc() extended {
	z := x.float()
	if z < 26 {
		return extend(math.Erfc(z))
	}
	sum := 1.0
	for k := 8.0; k > 0; k-- {
		sum = 1 - sum*(2*k-1)/(2*z*z)
	}
	lost := math.FMA(x.mantissa, x.mantissa, -(x.mantissa * x.mantissa)) // exp would magnify the square's rounding
	bell := x.mul(x).neg().exp()
	if !bell.vast() {
		bell = bell.mul(scaled(-lost, new(big.Int).Lsh(x.exponent, 1)).exp())
	}
	return bell.mul(extend(sum / math.SqrtPi)).div(x)
}
