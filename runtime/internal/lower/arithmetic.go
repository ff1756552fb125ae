package lower

import (
	"math"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// operator is the operation of an arithmetic sign, and 0 for any other expression.
func operator(e *dsl.Expr) graph.Op {
	if e.Form != dsl.Binary || len(e.Name) != 1 {
		return 0
	}
	return operators[e.Name[0]]
}

var operators = [256]graph.Op{'+': graph.Add, '-': graph.Sub, '*': graph.Mul, '/': graph.Div, '%': graph.Mod, '^': graph.Pow}

// An unboxed is a value that takes no allocation while it is a plain number.
type unboxed struct {
	number   float64
	isNumber bool
	other    Value
}

func (u unboxed) boxed() Value {
	if u.isNumber {
		return u.number
	}
	return u.other
}

// calculate evaluates a tree of arithmetic signs, without boxing the numbers on the way.
func (ev *evaluator) calculate(e *dsl.Expr, scope *Scope) unboxed {
	var value Value
	switch op := operator(e); {
	case e.Form == dsl.Number:
		return unboxed{number: e.Value, isNumber: true}
	case op == 0:
		value = ev.eval(e, scope)
	default:
		ev.tick(1)
		a, b := ev.calculate(e.Args[0], scope), ev.calculate(e.Args[1], scope)
		if a.isNumber && b.isNumber {
			if result := op.Evaluate(a.number, b.number); normal(result) {
				return unboxed{number: result, isNumber: true}
			}
		}
		value = ev.arithmetic(e, a.boxed(), b.boxed())
	}
	number, isNumber := value.(float64)
	return unboxed{number, isNumber, value}
}

// scalar applies an operation to numbers or truth values. For one operand, pass it twice.
func (ev *evaluator) scalar(e *dsl.Expr, op graph.Op, a, b Value) Value {
	x, plainA := plainFloat(a)
	y, plainB := plainFloat(b)
	if !plainA || !plainB {
		wideX, plainA := asExtended(a)
		wideY, plainB := asExtended(b)
		if plainA && plainB {
			return ev.beyondRange(e, op, wideX, wideY)
		}
		return ev.wrap(ev.g.Apply(op, []graph.Node{ev.node(a), ev.node(b)}[:op.Arity()]...), op.IsCondition())
	}
	result := op.Evaluate(x, y)
	if op.IsCondition() {
		return result == 1
	}
	switch {
	case normal(result):
	case math.IsNaN(result):
		notANumber(e, op, x, y)
	case leftRange(op, x, y, result):
		return ev.beyondRange(e, op, extend(x), extend(y))
	}
	return result
}

// plainNumber gives the float64 for a value that is not symbolic.
func plainNumber(v Value) (float64, bool) {
	if x, ok := v.(extended); ok {
		return x.rounded(), true
	}
	return plainFloat(v)
}

func plainFloat(v Value) (float64, bool) {
	if truth, ok := v.(bool); ok {
		return graph.Truth(truth), true
	}
	x, ok := v.(float64)
	return x, ok
}

// errNaN is the cause of an error about a NaN, as opposed to a bad index.
type errNaN struct{}

func (errNaN) Error() string { return "not a number" }
func (errNaN) Unwrap() error { return errUndefined }

func notANumber(e *dsl.Expr, op graph.Op, x, y Value) {
	values := e.Name + "(" + Brief(x) + ")"
	if op.Arity() == 2 {
		values = e.Name + "(" + Brief(x) + ", " + Brief(y) + ")"
		if e.Form == dsl.Binary {
			values = Brief(x) + " " + e.Name + " " + Brief(y)
		}
	}
	err := e.Errorf("%s is undefined: %s is not a number", e.Brief(), values)
	err.Cause = errNaN{}
	Fail(err.Fix("Keep its operands where it is defined, or guard it with c ? a : b."))
}

// numeric applies an operation element by element.
func (ev *evaluator) numeric(e *dsl.Expr, op graph.Op, a, b Value) Value {
	if result := ev.onVectors(e, op, a, b); result != nil {
		return result
	}
	if !isList(a) && !isList(b) {
		if op.IsCondition() {
			ev.requireDefined(a, b)
		}
		return ev.scalar(e, op, ev.operand(e, a), ev.operand(e, b))
	}
	return ev.zipLists(e, a, b, func(a, b Value) Value { return ev.numeric(e, op, a, b) })
}

// onVectors is numeric for plain numbers, without boxing each. It returns nil for anything else,
// and where a result leaves the range of floats.
func (ev *evaluator) onVectors(e *dsl.Expr, op graph.Op, a, b Value) Value {
	xs, listA := a.(Vector)
	ys, listB := b.(Vector)
	x, numberA := a.(float64)
	y, numberB := b.(float64)
	if fits := listA && numberB || numberA && listB || listA && listB && len(xs) == len(ys); !fits || op.IsCondition() {
		return nil
	}
	result, apply := ev.newVector(max(len(xs), len(ys))), op.Scalar()
	for k := range result {
		ev.env.Pool.CheckAt(k)
		if listA {
			x = xs[k]
		}
		if listB {
			y = ys[k]
		}
		z := apply(x, y)
		switch {
		case normal(z):
		case math.IsNaN(z):
			notANumber(e, op, x, y)
		case leftRange(op, x, y, z):
			return nil
		}
		result[k] = z
	}
	ev.tick(len(result))
	return result
}

func (ev *evaluator) function(e *dsl.Expr, op graph.Op, v Value) Value {
	return ev.numeric(e, op, v, 0.0)
}

func (ev *evaluator) unary(e *dsl.Expr, v Value) Value {
	switch e.Name {
	case "-":
		return ev.function(e, graph.Neg, v)
	case "+":
		return ev.numeric(e, graph.Add, v, 0.0)
	}
	return ev.deep(v, func(v Value) Value {
		if !isTruth(v) {
			Fail(e.Errorf("not applies to %s alone, which is %s", e.Args[0].Brief(), Describe(v)).
				Fix("Put the whole condition in brackets: not (%s > 0).", e.Args[0].Brief()))
		}
		return ev.scalar(e, graph.Not, v, v)
	})
}

func (ev *evaluator) arithmetic(e *dsl.Expr, a, b Value) Value {
	switch x, isText := a.(string); {
	case e.Name == "..":
		return ev.forceIfConcrete(e, ev.span(e, a, b))
	case e.Name == "in":
		if !isList(b) {
			Fail(e.Args[1].Errorf("in needs a list, but %s is %s", e.Args[1].Brief(), Describe(b)).Fix("Write a range as 1..N."))
		}
		return ev.reduce(e, graph.Or, ev.each(b, func(item Value) Value { return ev.equal(e, a, item) }))
	case e.Name == "+" && appends(e, a, b):
		Fail(e.Errorf("%s adds element by element, and does not join the lists", e.Brief()).Fix("%s", concatRemedy(e)))
	case e.Name == "+" && isText: // for file names and labels made in a loop
		if y, ok := inRange(b).(float64); ok {
			b = FormatNumber(y, 10)
		}
		if y, ok := b.(string); ok {
			if len(x)+len(y) > maxText {
				Fail(e.Errorf("this text would be longer than %d bytes, the limit", maxText).Fix("Text only names files, columns and labels."))
			}
			return x + y
		}
	}
	return ev.numeric(e, operator(e), a, b)
}

func (ev *evaluator) compare(e *dsl.Expr, a, b Value) Value {
	switch e.Name {
	case "<":
		return ev.numeric(e, graph.Less, a, b)
	case ">":
		return ev.numeric(e, graph.Less, b, a)
	case "<=":
		return ev.numeric(e, graph.AtMost, a, b)
	case ">=":
		return ev.numeric(e, graph.AtMost, b, a)
	}
	if a == nil || b == nil {
		return (a == nil && b == nil) == (e.Name == "==")
	}
	return ev.zip(e, a, b, func(a, b Value) Value {
		same := ev.equal(e, a, b)
		if e.Name == "!=" {
			return ev.scalar(e, graph.Not, same, same)
		}
		return same
	})
}

func (ev *evaluator) equal(e *dsl.Expr, a, b Value) Value {
	x, textA := a.(string)
	y, textB := b.(string)
	switch {
	case isNumber(a) && isNumber(b) || isTruth(a) && isTruth(b):
		ev.requireDefined(a, b)
		return ev.scalar(e, graph.Equal, a, b)
	case a == nil || b == nil:
		return a == nil && b == nil
	case !textA || !textB:
		Fail(e.Errorf("%s compares %s with %s", e.Brief(), Describe(a), Describe(b)).Fix("Compare like with like. Join two comparisons with and."))
	}
	return norm.NFC.String(x) == norm.NFC.String(y)
}

func (ev *evaluator) callHost(e *dsl.Expr, f *graph.Function, args []Value) Value {
	var flat []Value
	for _, arg := range args {
		flat = append(flat, ev.flatten(e, arg)...)
	}
	if plain, ok := NewList(slices.Clone(flat)).(Vector); ok {
		result := f.Apply(plain)
		if math.IsNaN(result) {
			err := e.Errorf("%s is undefined: %s gave NaN for %s", e.Brief(), f.Name, Brief(plain))
			err.Cause = errNaN{}
			Fail(err.Fix("Keep its arguments where it is defined."))
		}
		return result
	}
	nodes := make([]graph.Node, len(flat))
	for k, v := range flat {
		nodes[k] = ev.node(v)
	}
	return ev.g.Call(f, nodes)
}

// flatten lists the numbers in a value.
func (ev *evaluator) flatten(e *dsl.Expr, v Value) []Value {
	if !isList(v) {
		return []Value{ev.number(e, v)}
	}
	var flat []Value
	for _, item := range ev.items(e, v) {
		flat = append(flat, ev.flatten(e, item)...)
	}
	return flat
}
