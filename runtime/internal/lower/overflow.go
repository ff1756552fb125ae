package lower

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/elementary"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/stdlib"
)

// This file says when plain evaluation turns to extended numbers, and how they become floats again.

// errRange is the cause of an error about an overflow or an underflow.
type errRange struct{}

func (errRange) Error() string { return "out of range" }

// normal reports whether x is finite, with all its digits, and not 0.
func normal(x float64) bool {
	return math.Float64bits(x)<<1>>53-1 < 2046 // the exponent is neither the least nor the greatest
}

// leftRange reports whether a result that is not normal is an overflow or an underflow, as opposed
// to an exact 0 or a pole.
func leftRange(op graph.Op, x, y, result float64) bool {
	if math.IsNaN(result) || math.IsInf(x, 0) || math.IsInf(y, 0) {
		return false
	}
	switch op {
	case graph.Add, graph.Sub, graph.Expm1:
		return math.IsInf(result, 0)
	case graph.Mul, graph.Div, graph.Huber:
		return x != 0 && y != 0
	case graph.Pow:
		return x != 0
	case graph.XLogX:
		return x != 0 && x != 1
	case graph.LogAddExp:
		return max(x, y) == 0
	}
	return op == graph.Exp || op == graph.Sigmoid || op == graph.Erfc
}

// asExtended converts any plain number.
func asExtended(v Value) (x extended, plain bool) {
	switch v := v.(type) {
	case extended:
		return v, true
	case float64:
		return extend(v), true
	}
	return x, false
}

// beyondRange is scalar for operands or a result that no float64 holds.
func (ev *evaluator) beyondRange(e *dsl.Expr, op graph.Op, x, y extended) Value {
	if undecidable(op, x, y) {
		culprit := x
		if !x.huge() && !x.vast() && y.origin != nil {
			culprit = y
		}
		Fail(rangeError(culprit.origin, culprit.huge()))
	}
	switch op {
	case graph.Less:
		return x.less(y)
	case graph.AtMost:
		return !y.less(x)
	case graph.Equal:
		return !x.less(y) && !y.less(x)
	}
	z := applyExtended(op, x, y)
	if math.IsNaN(z.mantissa) {
		notANumber(e, op, x, y)
	}
	if !z.huge() && !z.tiny() {
		return z.float()
	}
	z.origin = e
	for _, operand := range []extended{y, x} {
		if operand.origin != nil && operand.huge() == z.huge() {
			z.origin = operand.origin
		}
	}
	if ev.outOfRange == nil {
		ev.outOfRange, ev.overflowed = z.origin, z.huge()
	}
	return z
}

// undecidable reports whether the result depends on digits that an operand does not have.
func undecidable(op graph.Op, x, y extended) bool {
	alike := x.exponent.Sign() == y.exponent.Sign()
	both := x.vast() && y.vast()
	switch op {
	case graph.Sin, graph.Cos:
		return x.huge()
	case graph.Mod:
		return x.huge() || y.tiny()
	case graph.Log, graph.Log2, graph.Log10:
		return x.vast()
	case graph.Log1p:
		return x.vast() && x.huge()
	case graph.Pow:
		return x.vast() && !y.special() && math.Abs(y.float()) < 1e-9
	case graph.Mul:
		return both && !alike
	case graph.Add:
		return both && alike && x.mantissa*y.mantissa < 0
	case graph.Div:
		return both && alike
	case graph.Sub, graph.Less, graph.AtMost, graph.Equal:
		return both && alike && x.mantissa*y.mantissa > 0
	}
	return false
}

func applyExtended(op graph.Op, x, y extended) extended {
	switch op {
	case graph.Add:
		return x.add(y)
	case graph.Sub:
		return x.add(y.neg())
	case graph.Mul:
		return x.mul(y)
	case graph.Div:
		return x.div(y)
	case graph.Pow:
		return x.pow(y)
	case graph.Neg:
		return x.neg()
	case graph.Abs:
		return x.abs()
	case graph.Min:
		return x.min(y)
	case graph.Max:
		return x.max(y)
	case graph.Sqrt, graph.Norm:
		return x.sqrt()
	case graph.Exp:
		return x.exp()
	case graph.Log:
		return x.log()
	case graph.Log2:
		return x.log2()
	case graph.Log10:
		return x.log2().mul(extend(math.Ln2 / math.Ln10))
	case graph.Log1p:
		return x.log1p()
	case graph.Sigmoid:
		return x.sigmoid()
	case graph.Erfc:
		return x.erfc()
	case graph.XLogX:
		return x.mul(x.log())
	case graph.LogAddExp:
		return x.max(y).add(x.add(y.neg()).abs().neg().exp().log1p())
	case graph.Huber:
		if y.mantissa < 0 {
			return extend(math.NaN())
		}
		inner := x.abs().min(y)
		return inner.mul(x.abs().add(inner.mul(extend(-0.5))))
	case graph.Mod: // the divisor is the larger in size
		if y.mantissa == 0 {
			return extend(math.NaN())
		} else if x.mantissa*y.mantissa < 0 {
			return x.add(y)
		}
		return x
	}
	switch {
	case op == graph.Floor && x.huge():
		return x
	case op == graph.Floor || op == graph.Cos:
	case op == graph.Erf && x.tiny():
		return x.mul(extend(2 / math.SqrtPi))
	case x.tiny(): // the rest pass through 0 with slope 1
		return x
	case op == graph.Expm1:
		return x.exp().add(extend(-1))
	}
	return extend(op.Evaluate(x.nearest(), 0))
}

// rangeError names a sub-expression whose value no float64 holds.
func rangeError(e *dsl.Expr, huge bool) *dsl.Error {
	verb, limit := "underflows", "1e-308"
	if huge {
		verb, limit = "overflows", "1.8e308"
	}
	err := e.Errorf("%s %s", e.Brief(), verb).Of(dsl.NoAnswer)
	err.Cause = errRange{}
	return err.Fix("Numbers end near %s. Use other units, or work with logarithms, as softplus, logsumexp and softmax do.", limit)
}

// rounded is the float64 for a number that leaves the interpreter. A huge one has none.
func (x extended) rounded() float64 {
	if x.huge() {
		Fail(rangeError(x.origin, true))
	}
	return x.float()
}

// inRange rounds the extended numbers in a value that leaves the interpreter.
func inRange(v Value) Value {
	v, _ = mapExtended(v, func(x extended) Value { return x.rounded() })
	return v
}

// mapExtended replaces the extended numbers in a value, and copies only the lists that hold some.
func mapExtended(v Value, f func(extended) Value) (result Value, changed bool) {
	switch v := v.(type) {
	case extended:
		return f(v), true
	case List:
		var items []Value
		for k, item := range v {
			replacement, differs := mapExtended(item, f)
			if differs && items == nil {
				items = slices.Clone(v)
			}
			if differs {
				items[k] = replacement
			}
		}
		if items != nil {
			return NewList(items), true
		}
	}
	return v, false
}

// blameCall makes the user's call the origin of what left the range in the library's own code.
func (ev *evaluator) blameCall(call *dsl.Expr, result Value) Value {
	if ev.outOfRange == nil {
		return result
	}
	if stdlib.Defines(ev.outOfRange.Span) {
		ev.outOfRange = call
	}
	result, _ = mapExtended(result, func(x extended) Value {
		if stdlib.Defines(x.origin.Span) {
			x.origin = call
		}
		return x
	})
	return result
}

// operand is number for arithmetic, which takes extended numbers as they are.
func (ev *evaluator) operand(e *dsl.Expr, v Value) Value {
	v = ev.unwrap(v)
	if !isNumber(v) {
		ev.notNumber(e, v)
	}
	return v
}

// staysInRange reports whether floats can reduce the numbers, in any order.
func staysInRange(op graph.Op, numbers Vector) bool {
	switch op {
	case graph.Add:
		return floats.Norm(numbers, 1) < math.MaxFloat64/2
	case graph.Mul:
		large, small := 1.0, 1.0
		for _, x := range numbers {
			if size := math.Abs(x); size > 1 {
				large *= size
			} else if size > 0 {
				small *= size
			}
		}
		return large < math.MaxFloat64/2 && small > 2*elementary.SmallestNormal
	}
	return true
}
