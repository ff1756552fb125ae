package graph_test

import (
	"math"
	"math/big"

	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// This file works out the true value of each operation with math/big, by series that share nothing
// with package math.

const precision = 256

func exactly(x float64) *big.Float     { return blank().SetFloat64(x) }
func blank() *big.Float                { return new(big.Float).SetPrec(precision) }
func plus(a, b *big.Float) *big.Float  { return blank().Add(a, b) }
func minus(a, b *big.Float) *big.Float { return blank().Sub(a, b) }
func times(a, b *big.Float) *big.Float { return blank().Mul(a, b) }
func over(a, b *big.Float) *big.Float  { return blank().Quo(a, b) }
func negated(a *big.Float) *big.Float  { return blank().Neg(a) }
func size(a *big.Float) *big.Float     { return blank().Abs(a) }

func rounded(a *big.Float) float64 {
	x, _ := a.Float64()
	return x
}

var (
	one    = exactly(1)
	two    = exactly(2)
	ln2    = times(two, oddSeries(over(one, exactly(3)), 1))
	ln10   = bigLog(exactly(10))
	pi     = times(exactly(4), bigAtan(one))
	rootPi = blank().Sqrt(pi)
)

// series sums terms, each the one before times ratio·factor(k), for k from 1, until they vanish.
func series(first, ratio *big.Float, factor func(k float64) (above, below float64)) *big.Float {
	sum, term := blank().Set(first), blank().Set(first)
	for k := 1.0; term.Sign() != 0 && term.MantExp(nil) > sum.MantExp(nil)-precision; k++ {
		above, below := factor(k)
		term.Mul(term, ratio).Mul(term, big.NewFloat(above)).Quo(term, big.NewFloat(below))
		sum.Add(sum, term)
	}
	return sum
}

// oddSeries is atanh x for sign 1, and atan x for sign −1.
func oddSeries(x *big.Float, sign float64) *big.Float {
	return series(x, times(x, x), func(k float64) (float64, float64) { return sign * (2*k - 1), 2*k + 1 })
}

func bigExpm1(x *big.Float) *big.Float {
	if math.Abs(rounded(x)) > 1 {
		return minus(bigExp(x), one)
	}
	return series(x, x, func(k float64) (float64, float64) { return 1, k + 1 })
}

// bigExp stops growing or shrinking far outside the range of floats.
func bigExp(x *big.Float) *big.Float {
	if rough := rounded(x); math.Abs(rough) > 5000 {
		x = exactly(math.Copysign(5000, rough))
	}
	twos := math.Round(rounded(x) / math.Ln2)
	return blank().SetMantExp(plus(one, bigExpm1(minus(x, times(exactly(twos), ln2)))), int(twos))
}

func bigLog1p(x *big.Float) *big.Float {
	if math.Abs(rounded(x)) > 0.5 {
		return bigLog(plus(one, x))
	}
	return times(two, oddSeries(over(x, plus(two, x)), 1))
}

func bigLog(x *big.Float) *big.Float {
	twos := times(x, exactly(math.Sqrt2)).MantExp(nil) - 1
	return plus(bigLog1p(minus(blank().SetMantExp(x, -twos), one)), times(exactly(float64(twos)), ln2))
}

func bigAtan(x *big.Float) *big.Float {
	if math.Abs(rounded(x)) > 0.25 {
		return times(two, bigAtan(over(x, plus(one, blank().Sqrt(plus(one, times(x, x)))))))
	}
	return oddSeries(x, -1)
}

func bigSin(x *big.Float) *big.Float {
	turns := math.Round(rounded(x) / math.Pi)
	x = minus(x, times(exactly(turns), pi))
	sine := series(x, times(x, x), func(k float64) (float64, float64) { return -1, 2 * k * (2*k + 1) })
	return times(sine, exactly(1-2*math.Abs(math.Mod(turns, 2))))
}

func bigErf(x *big.Float) *big.Float {
	if math.Abs(rounded(x)) > 9 {
		return times(exactly(float64(x.Sign())), minus(one, bigErfc(size(x))))
	}
	square := times(x, x)
	sum := series(x, square, func(k float64) (float64, float64) { return 2, 2*k + 1 })
	return over(times(times(two, sum), bigExp(negated(square))), rootPi)
}

// bigErfc uses Laplace's continued fraction in the tail.
func bigErfc(x *big.Float) *big.Float {
	if rounded(x) <= 9 {
		return minus(one, bigErf(x))
	}
	fraction := x
	for k := 80.0; k > 0; k-- {
		fraction = plus(x, over(exactly(k/2), fraction))
	}
	return over(bigExp(negated(times(x, x))), times(rootPi, fraction))
}

func bigSigmoid(x *big.Float) *big.Float { return over(one, plus(one, bigExp(negated(x)))) }

func bigSigmoidSlope(x *big.Float) *big.Float { return times(bigSigmoid(x), bigSigmoid(negated(x))) }

func bigPow(x, p float64) *big.Float {
	switch {
	case x < 0 && p != math.Floor(p):
		return nil
	case x < 0:
		return times(bigPow(-x, p), exactly(1-2*math.Abs(math.Mod(p, 2))))
	case p == 0:
		return one
	case x == 0 && p < 0:
		return exactly(math.Inf(1))
	case x == 0:
		return blank()
	}
	return bigExp(times(exactly(p), bigLog(exactly(x))))
}

func bigMod(x, y float64) *big.Float {
	a, b := new(big.Rat).SetFloat64(x), new(big.Rat).SetFloat64(y)
	ratio := new(big.Rat).Quo(a, b)
	turns := new(big.Rat).SetInt(new(big.Int).Div(ratio.Num(), ratio.Denom()))
	return new(big.Float).SetPrec(2200).SetRat(a.Sub(a, b.Mul(b, turns)))
}

// trueValue is op(x, y) for finite operands: nil where it is undefined, and infinite at a pole.
func trueValue(op graph.Op, x, y float64) *big.Float {
	a, b, long := exactly(x), exactly(y), new(big.Float).SetPrec(2200)
	switch op {
	case graph.Add:
		return long.Add(a, b)
	case graph.Sub:
		return long.Sub(a, b)
	case graph.Mul:
		return times(a, b)
	case graph.Div:
		if x == 0 && y == 0 {
			return nil
		}
		return over(a, b)
	case graph.Mod:
		if y == 0 {
			return nil
		}
		return bigMod(x, y)
	case graph.Neg, graph.Abs, graph.Min, graph.Max, graph.Floor, graph.Less, graph.AtMost, graph.Equal:
		return exactly(op.Evaluate(x, y))
	}
	value := trueFunction(op, x, y)
	if value == nil {
		return nil
	}
	return new(big.Float).SetPrec(precision / 2).Set(value) // drops the series' error, so that 3^3 is 27
}

func trueFunction(op graph.Op, x, y float64) *big.Float {
	a, b := exactly(x), exactly(y)
	logarithm := func(start float64, value func() *big.Float) *big.Float {
		switch {
		case x < start:
			return nil
		case x == start:
			return exactly(math.Inf(-1))
		}
		return value()
	}
	switch op {
	case graph.Pow:
		return bigPow(x, y)
	case graph.Sqrt, graph.Norm:
		return bigPow(x, 0.5)
	case graph.Exp:
		return bigExp(a)
	case graph.Expm1:
		return bigExpm1(a)
	case graph.Log:
		return logarithm(0, func() *big.Float { return bigLog(a) })
	case graph.Log2:
		return logarithm(0, func() *big.Float { return over(bigLog(a), ln2) })
	case graph.Log10:
		return logarithm(0, func() *big.Float { return over(bigLog(a), ln10) })
	case graph.Log1p:
		return logarithm(-1, func() *big.Float { return bigLog1p(a) })
	case graph.XLogX:
		if x == 0 {
			return a
		}
		return logarithm(0, func() *big.Float { return times(a, bigLog(a)) })
	case graph.Sin:
		return bigSin(a)
	case graph.Cos:
		return bigSin(plus(a, over(pi, two)))
	case graph.Atan:
		return bigAtan(a)
	case graph.Tanh:
		grown := bigExpm1(times(two, a))
		return over(grown, plus(grown, two))
	case graph.TanhSlope:
		return times(exactly(4), bigSigmoidSlope(times(two, a)))
	case graph.Erf:
		return bigErf(a)
	case graph.Erfc:
		return bigErfc(a)
	case graph.Sigmoid:
		return bigSigmoid(a)
	case graph.SigmoidSlope:
		return bigSigmoidSlope(a)
	case graph.LogAddExp:
		return plus(exactly(max(x, y)), bigLog1p(bigExp(negated(size(minus(a, b))))))
	case graph.Huber:
		if y < 0 {
			return nil
		}
		inner := exactly(min(math.Abs(x), y))
		return times(inner, minus(size(a), over(inner, two)))
	}
	panic("no reference for this operation")
}
