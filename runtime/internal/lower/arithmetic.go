package lower

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

var operators = map[string]graph.Op{"+": graph.Add, "-": graph.Sub, "*": graph.Mul, "/": graph.Div, "%": graph.Mod, "^": graph.Pow}

// scalar applies an operation to numbers or truth values. For one operand, pass it twice.
func (ev *evaluator) scalar(e *dsl.Expr, op graph.Op, a, b Value) Value {
	x, plainA := plainNumber(a)
	y, plainB := plainNumber(b)
	if !plainA || !plainB {
		return ev.wrap(ev.g.Apply(op, []graph.Node{ev.node(a), ev.node(b)}[:op.Arity()]...), op.IsCondition())
	}
	result := op.Evaluate(x, y)
	if op.IsCondition() {
		return result == 1
	}
	if math.IsNaN(result) {
		notANumber(e, op, x, y)
	}
	return result
}

func plainNumber(v Value) (float64, bool) {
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

func notANumber(e *dsl.Expr, op graph.Op, x, y float64) {
	values := e.Name + "(" + Brief(x) + ")"
	if op.Arity() == 2 {
		if values = e.Name + "(" + Brief(x) + ", " + Brief(y) + ")"; e.Form == dsl.Binary {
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
		return ev.scalar(e, op, ev.number(e, a), ev.number(e, b))
	}
	return ev.zipLists(e, a, b, func(a, b Value) Value { return ev.numeric(e, op, a, b) })
}

// onVectors is numeric for plain numbers, without boxing each. It returns nil for anything else.
func (ev *evaluator) onVectors(e *dsl.Expr, op graph.Op, a, b Value) Value {
	xs, listA := a.(Vector)
	ys, listB := b.(Vector)
	x, numberA := a.(float64)
	y, numberB := b.(float64)
	if fits := listA && numberB || numberA && listB || listA && listB && len(xs) == len(ys); !fits || op.IsCondition() {
		return nil
	}
	result, apply := make(Vector, max(len(xs), len(ys))), op.Scalar()
	for k := range result {
		if listA {
			x = xs[k]
		}
		if listB {
			y = ys[k]
		}
		if result[k] = apply(x, y); math.IsNaN(result[k]) {
			notANumber(e, op, x, y)
		}
		ev.tick(1)
	}
	return result
}

// zip applies f to matching elements, all the way down.
func (ev *evaluator) zip(e *dsl.Expr, a, b Value, f func(a, b Value) Value) Value {
	if !isList(a) && !isList(b) {
		return f(a, b)
	}
	return ev.zipLists(e, a, b, func(a, b Value) Value { return ev.zip(e, a, b, f) })
}

// zipLists applies f one level down, between a list and a number or two lists of one shape.
func (ev *evaluator) zipLists(e *dsl.Expr, a, b Value, f func(a, b Value) Value) Value {
	result := ev.pairUp(e, a, b, f)
	if mayBeNumber(a) || mayBeNumber(b) {
		return ev.numberWhen(result, ev.g.And(ev.isNumberWhen(ev.unwrap(a)), ev.isNumberWhen(ev.unwrap(b))))
	}
	return result
}

func (ev *evaluator) pairUp(e *dsl.Expr, a, b Value, f func(a, b Value) Value) Value {
	if isList(a) && isList(b) {
		if one := ev.unwrap(a); !isList(one) {
			a = one
		} else {
			b = ev.unwrap(b)
		}
	}
	switch {
	case !isList(b):
		return ev.each(a, func(a Value) Value { return f(a, b) })
	case !isList(a):
		return ev.each(b, func(b Value) Value { return f(a, b) })
	}
	ev.checkSameLength(e, a, b)
	pair := func(x, y Value) Value {
		if isList(x) != isList(y) {
			Fail(matrixWithVector(e))
		}
		return f(x, y)
	}
	p, lazyA := a.(*sequence)
	q, lazyB := b.(*sequence)
	switch {
	case lazyA && lazyB && p.first == q.first && p.skip == q.skip && p.keep == nil && q.keep == nil:
		return ev.lazy(*p, func(j Value) Value { return pair(p.at(j), q.at(j)) })
	case (lazyA || lazyB) && ev.indexable(a) && ev.indexable(b):
		return ev.lazy(sequence{first: 1.0, last: ev.length(a)}, func(k Value) Value { return pair(ev.element(a, k), ev.element(b, k)) })
	}
	xs, ys := ev.items(e, a), ev.items(e, b)
	out := make([]Value, len(xs))
	for k := range out {
		out[k] = pair(xs[k], ys[k])
		ev.tick(1)
	}
	return NewList(out)
}

func matrixWithVector(e *dsl.Expr) *dsl.Error {
	return e.Errorf("%s combines a matrix with a vector", e.Brief()).
		Fix("Write matvec(A, x) for their product, or map(row in A, row * x) to go row by row. The others' total is sum(x[-i]).")
}

func (ev *evaluator) checkSameLength(e *dsl.Expr, a, b Value) {
	m, n := ev.length(a), ev.length(b)
	if m == nil || n == nil {
		filtered(e)
	}
	switch same := ev.scalar(e, graph.Equal, m, n).(type) {
	case condition:
		if m != n {
			ev.addFault(ev.g.Not(graph.Node(same)))
		}
	case bool:
		if !same {
			if m != 0.0 && n != 0.0 && isList(ev.element(a, 1.0)) != isList(ev.element(b, 1.0)) {
				failUndefined(matrixWithVector(e))
			}
			failUndefined(e.Errorf("%s combines a list of %s with a list of %s", e.Brief(), Brief(m), Brief(n)).
				Fix("Lists combine element by element, so give them one length, or pick an element with [i]."))
		}
	}
}

// each applies f to the elements of a list.
func (ev *evaluator) each(list Value, f func(Value) Value) Value {
	if s, ok := list.(*sequence); ok {
		return ev.lazy(*s, func(j Value) Value { return f(s.at(j)) })
	}
	// Numbers stay unboxed for as long as possible, which takes a third of the memory.
	count, _ := ev.length(list).(float64)
	numbers, items := Vector{}, List(nil)
	for k := range int(count) {
		result := f(ev.element(list, float64(k+1)))
		switch x, plain := result.(float64); {
		case items != nil:
			items[k] = result
		case plain:
			numbers = append(slices.Grow(numbers, int(count)-k), x)
		default:
			items = make(List, int(count))
			for earlier, x := range numbers {
				items[earlier] = x
			}
			items[k] = result
		}
		ev.tick(1)
	}
	if items != nil {
		return items
	}
	return numbers
}

// deep applies f to each element that is no list.
func (ev *evaluator) deep(v Value, f func(Value) Value) Value {
	if !isList(v) {
		return f(v)
	}
	return ev.each(v, func(item Value) Value { return ev.deep(item, f) })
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
	case e.Name == "+" && isText: // for file names and labels made in a loop
		if y, ok := b.(float64); ok {
			b = FormatNumber(y, 10)
		}
		if y, ok := b.(string); ok {
			if len(x)+len(y) > maxText {
				Fail(e.Errorf("this text would be longer than %d bytes, the limit", maxText).Fix("Text only names files, columns and labels."))
			}
			return x + y
		}
	}
	return ev.numeric(e, operators[e.Name], a, b)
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
	_, textA := a.(string)
	_, textB := b.(string)
	switch {
	case isNumber(a) && isNumber(b) || isTruth(a) && isTruth(b):
		ev.requireDefined(a, b)
		return ev.scalar(e, graph.Equal, a, b)
	case a == nil || b == nil:
		return a == nil && b == nil
	case !textA || !textB:
		Fail(e.Errorf("%s compares %s with %s", e.Brief(), Describe(a), Describe(b)).Fix("Compare like with like. Join two comparisons with and."))
	}
	return a == b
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
