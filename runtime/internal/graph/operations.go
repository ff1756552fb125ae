package graph

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/elementary"
	iv "github.com/bestreply/bestreply/runtime/internal/interval"
)

// Op is an operation. Conditions are numbers too: 1 for true and 0 for false.
type Op uint8

// The operations.
const (
	none Op = iota
	Const
	Player
	Episode
	Binder
	Own
	Port
	Variable
	Read
	Reduce
	Array
	Lookup
	Pick
	Call

	Add
	Sub
	Mul
	Div
	Neg
	Abs
	Min
	Max
	Floor
	Mod
	Less
	AtMost
	Equal
	And
	Or
	Not
	Select

	Pow
	Sqrt // made only by Cheapen; elsewhere a root is a Pow
	Norm // the root of a sum of squares, with slope 0 at 0
	Exp
	Expm1
	Log
	Log1p
	Log2
	Log10
	Sin
	Cos
	Atan
	Tanh
	TanhSlope // made only by differentiation, as is SigmoidSlope
	Erf
	Erfc
	Sigmoid
	SigmoidSlope
	LogAddExp
	XLogX
	Huber

	// UniformExcess and NormalExcess are the mean of max(x, 0) for a random x, from its centre and its spread.
	UniformExcess
	NormalExcess

	// Above and Below keep an action just inside its box, and count as the identity otherwise.
	Above
	Below

	opCount
)

// An operation holds all that the engine knows about an Op.
type operation struct {
	arity int
	value func(a, b float64) float64
	// unary is value for one operand, which saves a call.
	unary   scalar
	enclose func(a, b iv.Interval) iv.Interval
	// slope is the partial derivative of n = op(a, b) in operand k. It is nil for steps and
	// for operations that pick an operand.
	slope func(g *Graph, n, a, b Node, k int) Node
	// picks, for an operation that equals one of its operands, is the condition for the first.
	picks func(g *Graph, a, b Node) Node
	shape shape
}

// shape is what an operation does to convexity and smoothness.
type shape uint8

const (
	convex shape = 1 << iota
	concave
	rising
	kinked   // continuous, but not twice differentiable
	stepping // may jump
	truth    // a condition
	commutes
)

var operations [opCount]operation

type (
	scalar     = func(float64) float64
	enclosure  = func(iv.Interval) iv.Interval
	derivative = func(g *Graph, n, a Node) Node
)

func unary(value scalar, enclose enclosure, slope derivative, s shape) operation {
	op := operation{
		arity:   1,
		unary:   value,
		value:   func(a, _ float64) float64 { return value(a) },
		enclose: func(a, _ iv.Interval) iv.Interval { return enclose(a) },
		shape:   s,
	}
	if slope != nil {
		op.slope = func(g *Graph, n, a, _ Node, _ int) Node { return slope(g, n, a) }
	}
	return op
}

func logarithm(value scalar, enclose enclosure, ofBase float64) operation {
	return unary(value, enclose, func(g *Graph, _, a Node) Node { return g.Scale(1/ofBase, g.Power(a, -1)) }, concave|rising)
}

func condition(holds func(a, b float64) bool, enclose func(a, b iv.Interval) iv.Interval, s shape) operation {
	return operation{arity: 2, value: func(a, b float64) float64 { return Truth(holds(a, b)) }, enclose: enclose, shape: s | truth | stepping}
}

var inf = math.Inf(1)

func init() {
	operations[Read].arity, operations[Reduce].arity = 1, 3
	operations[Lookup] = operation{arity: 1, shape: stepping}
	operations[Pick] = operation{arity: 2}
	operations[Select] = operation{arity: 3}
	defineArithmetic()
	defineSwitches()
	defineFunctions()
	defineCostShapes()
	defineExcesses()
}

func defineArithmetic() {
	operations[Add] = operation{
		arity: 2, value: func(a, b float64) float64 { return a + b }, enclose: iv.Add, shape: commutes,
		slope: func(g *Graph, _, _, _ Node, _ int) Node { return g.Const(1) },
	}
	operations[Sub] = operation{
		arity: 2, value: func(a, b float64) float64 { return a - b }, enclose: iv.Sub,
		slope: func(g *Graph, _, _, _ Node, k int) Node { return g.Const(float64(1 - 2*k)) },
	}
	operations[Mul] = operation{
		arity: 2, value: func(a, b float64) float64 { return a * b }, enclose: iv.Mul, shape: commutes,
		slope: func(_ *Graph, _, a, b Node, k int) Node { return [2]Node{b, a}[k] },
	}
	operations[Div] = operation{
		arity: 2, value: func(a, b float64) float64 { return a / b }, enclose: iv.Div,
		slope: func(g *Graph, _, a, b Node, k int) Node {
			if k == 0 {
				return g.Power(b, -1)
			}
			return g.Neg(g.Mul(a, g.Power(b, -2)))
		},
	}
	operations[Neg] = unary(func(a float64) float64 { return -a }, iv.Neg, func(g *Graph, _, _ Node) Node { return g.Const(-1) }, 0)
	operations[Pow] = operation{arity: 2, value: elementary.Pow, enclose: iv.Pow, slope: powerSlope}
	operations[Sqrt] = unary(math.Sqrt, iv.Sqrt, func(g *Graph, n, _ Node) Node { return g.Div(g.Const(0.5), n) }, concave|rising)
}

func powerSlope(g *Graph, n, base, exponent Node, k int) Node {
	if k == 1 {
		return g.Select(g.Equal(n, g.Const(0)), g.Const(0), g.Mul(n, g.Apply(Log, base)))
	}
	lower := g.Apply(Pow, base, g.Sub(exponent, g.Const(1)))
	if g.Op(lower) == Pow && lower > n {
		g.higher[lower] = n
	}
	// x^0 has slope 0 even where x^-1 is infinite.
	flat := g.Equal(exponent, g.Const(0))
	if g.On(exponent, Moving) { // elsewhere the guard would hide the next derivative
		flat = g.And(flat, g.Equal(base, g.Const(0)))
	}
	return g.Select(flat, g.Const(0), g.Mul(exponent, lower))
}

func defineSwitches() {
	operations[Abs] = unary(math.Abs, iv.Abs, func(g *Graph, _, a Node) Node { return g.Sign(a) }, convex|kinked)
	operations[Min] = operation{
		arity: 2, value: func(a, b float64) float64 { return min(a, b) }, enclose: iv.Min, shape: concave | rising | kinked | commutes,
		picks: func(g *Graph, a, b Node) Node { return g.Less(a, b) },
	}
	operations[Max] = operation{
		arity: 2, value: func(a, b float64) float64 { return max(a, b) }, enclose: iv.Max, shape: convex | rising | kinked | commutes,
		picks: func(g *Graph, a, b Node) Node { return g.Less(b, a) },
	}
	for inside, extreme := range map[Op]Op{Above: Max, Below: Min} {
		operations[inside] = operation{
			arity: 2, value: operations[extreme].value, enclose: operations[extreme].enclose, slope: operations[Add].slope,
		}
	}
	operations[Floor] = unary(math.Floor, iv.Floor, nil, stepping)
	operations[Mod] = operation{
		arity: 2, value: elementary.Mod, enclose: iv.Mod, shape: stepping,
		slope: func(g *Graph, _, a, b Node, k int) Node {
			return [2]Node{g.Const(1), g.Neg(g.Apply(Floor, g.Div(a, b)))}[k]
		},
	}
	operations[Less] = condition(func(a, b float64) bool { return a < b }, iv.Less, 0)
	operations[AtMost] = condition(func(a, b float64) bool { return a <= b }, iv.AtMost, 0)
	operations[Equal] = condition(func(a, b float64) bool { return a == b }, iv.Equal, commutes)
	operations[And] = condition(func(a, b float64) bool { return a != 0 && b != 0 }, iv.Min, commutes)
	operations[Or] = condition(func(a, b float64) bool { return a != 0 || b != 0 }, iv.Max, commutes)
	operations[Not] = unary(func(a float64) float64 { return 1 - a },
		func(a iv.Interval) iv.Interval { return iv.Sub(iv.Point(1), a) }, nil, truth|stepping)
}

func defineFunctions() {
	bell := func(g *Graph, a Node) Node { return g.Scale(2/math.SqrtPi, g.Apply(Exp, g.Neg(g.Power(a, 2)))) }
	operations[Exp] = unary(elementary.Exp, iv.Exp, func(_ *Graph, n, _ Node) Node { return n }, convex|rising)
	operations[Expm1] = unary(elementary.Expm1, iv.Expm1, func(g *Graph, _, a Node) Node { return g.Apply(Exp, a) }, convex|rising)
	operations[Log] = logarithm(elementary.Log, iv.Log, 1)
	operations[Log2] = logarithm(elementary.Log2, iv.Log2, math.Ln2)
	operations[Log10] = logarithm(elementary.Log10, iv.Log10, math.Ln10)
	operations[Log1p] = unary(math.Log1p, iv.Log1p,
		func(g *Graph, _, a Node) Node { return g.Power(g.Add(a, g.Const(1)), -1) }, concave|rising)
	operations[Sin] = unary(math.Sin, iv.Sin, func(g *Graph, _, a Node) Node { return g.Apply(Cos, a) }, 0)
	operations[Cos] = unary(math.Cos, iv.Cos, func(g *Graph, _, a Node) Node { return g.Neg(g.Apply(Sin, a)) }, 0)
	operations[Atan] = unary(math.Atan, iv.Atan,
		func(g *Graph, _, a Node) Node { return g.Power(g.Add(g.Power(a, 2), g.Const(1)), -1) }, rising)
	// 1 − tanh² would lose all its digits in the tails.
	operations[Tanh] = unary(math.Tanh, iv.Tanh, func(g *Graph, _, a Node) Node { return g.Apply(TanhSlope, a) }, rising)
	operations[TanhSlope] = unary(elementary.TanhSlope, iv.TanhSlope,
		func(g *Graph, n, a Node) Node { return g.Scale(-2, g.Mul(n, g.Apply(Tanh, a))) }, 0)
	operations[Erf] = unary(math.Erf, iv.Erf, func(g *Graph, _, a Node) Node { return bell(g, a) }, rising)
	operations[Erfc] = unary(math.Erfc, iv.Erfc, func(g *Graph, _, a Node) Node { return g.Neg(bell(g, a)) }, 0)
}

// defineCostShapes defines the functions that would lose their slope at 0, or overflow, if they
// were composed from the others.
func defineCostShapes() {
	operations[Norm] = unary(math.Sqrt, iv.Sqrt, func(g *Graph, _, a Node) Node {
		return g.Select(g.Less(g.Const(0), a), g.Scale(0.5, g.Power(a, -0.5)), g.Const(0))
	}, kinked|rising)
	operations[Sigmoid] = unary(elementary.Sigmoid, iv.Sigmoid, func(g *Graph, _, a Node) Node { return g.Apply(SigmoidSlope, a) }, rising)
	operations[SigmoidSlope] = unary(elementary.SigmoidSlope, iv.SigmoidSlope, func(g *Graph, n, a Node) Node {
		return g.Scale(-2, g.Mul(n, g.Sub(g.Apply(Sigmoid, a), g.Const(0.5))))
	}, 0)
	operations[LogAddExp] = operation{
		arity: 2, value: elementary.LogAddExp, enclose: iv.LogAddExp, shape: convex | rising | commutes,
		slope: logAddExpSlope,
	}
	operations[XLogX] = unary(elementary.XLogX, iv.XLogX, func(g *Graph, _, a Node) Node { return g.Add(g.Apply(Log, a), g.Const(1)) }, convex)
	operations[Huber] = operation{
		arity: 2, value: elementary.Huber, enclose: iv.Huber, shape: convex | kinked,
		slope: func(g *Graph, _, a, b Node, k int) Node {
			return [2]Node{g.Clamp(a, g.Neg(b), b), g.Max(g.Sub(g.Abs(a), b), g.Const(0))}[k]
		},
	}
}

func logAddExpSlope(g *Graph, _, a, b Node, k int) Node {
	slope := g.Apply(Sigmoid, [2]Node{g.Sub(a, b), g.Sub(b, a)}[k])
	return g.Select(g.bothMasked(a, b), g.Const(0), slope) // −∞ less −∞ is NaN
}

// masked is the condition under which a filter leaves no term in a logsumexp, which is then −∞.
func (g *Graph) masked(n Node) Node {
	switch args := g.Args(n); g.Op(n) {
	case Select:
		if g.Is(args[1], -inf) || g.Is(args[2], -inf) {
			return g.Or(g.And(args[0], g.masked(args[1])), g.And(g.Not(args[0]), g.masked(args[2])))
		}
	case LogAddExp:
		return g.bothMasked(args[0], args[1])
	}
	return g.Const(Truth(g.Is(n, -inf)))
}

func (g *Graph) bothMasked(a, b Node) Node {
	first := g.masked(a)
	if g.Is(first, 0) {
		return first
	}
	return g.And(first, g.masked(b))
}

// Arity is the number of operands.
func (op Op) Arity() int { return operations[op].arity }

// IsCondition reports whether the result is a truth value.
func (op Op) IsCondition() bool { return operations[op].shape&truth != 0 }

// Evaluate applies an operation of one or two operands to numbers.
func (op Op) Evaluate(a, b float64) float64 { return operations[op].value(a, b) }

// EvaluateLanes is Evaluate for each lane.
func (op Op) EvaluateLanes(to, a, b []float64) {
	a, b = a[:len(to)], b[:len(to)]
	if value := operations[op].unary; value != nil {
		for l := range to {
			to[l] = value(a[l])
		}
		return
	}
	for l, value := 0, operations[op].value; l < len(to); l++ {
		to[l] = value(a[l], b[l])
	}
}

// Scalar is Evaluate as a function.
func (op Op) Scalar() func(a, b float64) float64 { return operations[op].value }

// Enclose applies an operation of one or two operands to intervals. Fixed data give the float
// result, whose rounding is part of the game, unless that is an overflow.
func (op Op) Enclose(a, b iv.Interval) iv.Interval {
	o := &operations[op]
	if !a.Fixed() || o.arity == 2 && !b.Fixed() {
		return o.enclose(a, b)
	}
	z := iv.Point(o.value(a.Lo, b.Lo))
	if z.Has(iv.Infinite) {
		if exact := o.enclose(a, b); !exact.Has(iv.Infinite) {
			return exact
		}
	}
	if o.shape&truth == 0 && (a.Has(iv.Overflow) || o.arity == 2 && b.Has(iv.Overflow)) {
		z.Flags |= iv.Overflow
	}
	return z
}

// Identity is the result of reducing nothing with the operation.
func (op Op) Identity() float64 {
	switch op {
	case Mul, And:
		return 1
	case Min:
		return inf
	case Max, LogAddExp:
		return -inf
	}
	return 0
}
