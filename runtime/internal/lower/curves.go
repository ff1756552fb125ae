package lower

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/interp"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

func (ev *evaluator) interp(call *dsl.Expr, scope *Scope) Value {
	args := ev.arguments(call, scope, 3)
	xs := ev.knots(call, call.Args[1], args[1])
	ys := ev.knots(call, call.Args[2], args[2])
	if len(xs) != len(ys) || len(xs) == 0 {
		Fail(call.Errorf("interp has %d xs and %d ys", len(xs), len(ys)).Fix("Give it one y for each x, and at least one."))
	}
	for k := 1; k < len(xs); k++ {
		switch rises := ev.scalar(call, graph.Less, xs[k-1], xs[k]).(type) {
		case condition:
			ev.addFault(ev.g.Not(graph.Node(rises)))
		case bool:
			if !rises {
				failUndefined(call.Args[1].Errorf("interp needs rising xs, but %s follows %s at position %d", Brief(xs[k]), Brief(xs[k-1]), k+1).
					Fix("Order the table by x, and give each x once."))
			}
		}
	}
	var fitted interp.PiecewiseLinear
	plainXs, _ := NewList(xs).(Vector)
	plainYs, _ := NewList(ys).(Vector)
	isFitted := len(plainXs) > 1 && len(plainYs) > 1 && normal(plainXs[len(xs)-1]-plainXs[0]) && fitted.Fit(plainXs, plainYs) == nil
	return ev.deep(args[0], func(x Value) Value {
		x = ev.number(call.Args[0], x)
		if at, plain := x.(float64); plain && isFitted {
			if y := fitted.Predict(at); y == 0 || normal(y) { // else it has left the range of floats
				return y
			}
		}
		return ev.polyline(call, x, xs, ys)
	})
}

func (ev *evaluator) knots(call, arg *dsl.Expr, v Value) []Value {
	knots := slices.Clone(ev.flatList(call, arg, v))
	for k, knot := range knots {
		knots[k] = ev.number(arg, knot)
		if x, plain := knots[k].(float64); plain && math.IsInf(x, 0) {
			Fail(arg.Errorf("interp needs a finite table, but %s holds %s", arg.Brief(), Brief(x)).Fix("Leave that point out: the curve is level beyond its ends."))
		}
	}
	return knots
}

// polyline adds up each segment's rise as far as x. It uses min alone, since min and max together
// could give a knot the slope of neither side.
func (ev *evaluator) polyline(e *dsl.Expr, x Value, xs, ys []Value) Value {
	apply := func(op graph.Op, a, b Value) Value { return ev.scalar(e, op, a, b) }
	if _, plain := x.(float64); plain { // which may be −inf
		x = apply(graph.Max, x, xs[0])
	}
	y := ys[0]
	for k := 1; k < len(xs); k++ {
		run := apply(graph.Sub, apply(graph.Min, x, xs[k]), apply(graph.Min, x, xs[k-1]))
		slope := apply(graph.Div, apply(graph.Sub, ys[k], ys[k-1]), apply(graph.Sub, xs[k], xs[k-1]))
		y = apply(graph.Add, y, apply(graph.Mul, slope, run))
		ev.tick(1)
	}
	return y
}

// mm1 is not in the library, where a condition cannot go element by element.
func (ev *evaluator) mm1(call *dsl.Expr, scope *Scope) Value {
	args := ev.arguments(call, scope, 2)
	return ev.zip(call, args[0], args[1], func(flow, capacity Value) Value {
		delay := func() Value { return ev.numeric(call, graph.Div, 1.0, ev.numeric(call, graph.Sub, capacity, flow)) }
		return ev.either(call, ev.numeric(call, graph.Less, flow, capacity), delay, always(math.Inf(1)))
	})
}

func (ev *evaluator) atan2(call *dsl.Expr, scope *Scope) Value {
	args := ev.arguments(call, scope, 2)
	return ev.zip(call, args[0], args[1], func(y, x Value) Value { return ev.angle(call, ev.number(call, y), ev.number(call, x)) })
}

// angle is atan2. For formulas it picks a half-plane in which an arctangent is smooth, and first one
// that a constant operand settles.
func (ev *evaluator) angle(e *dsl.Expr, y, x Value) Value {
	plainY, fixedY := y.(float64)
	plainX, fixedX := x.(float64)
	if fixedY && fixedX {
		return math.Atan2(withoutNegativeZero(plainY), withoutNegativeZero(plainX))
	}
	ev.requireDefined(y, x)
	less := func(a, b Value) Value { return ev.scalar(e, graph.Less, a, b) }
	arc := func(from float64, op graph.Op, a, b Value) func() Value {
		return func() Value {
			return ev.scalar(e, op, from, ev.function(e, graph.Atan, ev.scalar(e, graph.Div, a, b)))
		}
	}
	onAxis := func() Value { return ev.either(e, less(x, 0.0), arc(math.Pi, graph.Add, y, x), always(0.0)) }
	below := func() Value { return ev.either(e, less(y, 0.0), arc(-math.Pi/2, graph.Sub, x, y), onAxis) }
	byY := func() Value { return ev.either(e, less(0.0, y), arc(math.Pi/2, graph.Sub, x, y), below) }
	switch {
	case fixedY && plainY != 0:
		return byY()
	case fixedX && plainX < 0:
		return ev.either(e, less(y, 0.0), arc(-math.Pi, graph.Add, y, x), onAxis)
	}
	return ev.either(e, less(0.0, x), arc(0, graph.Add, y, x), byY)
}

func withoutNegativeZero(x float64) float64 {
	if x == 0 {
		return 0
	}
	return x
}
