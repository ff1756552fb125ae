package lower

import (
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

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
		return ev.each(ev.beside(a, b), func(a Value) Value { return f(a, b) })
	case !isList(a):
		return ev.each(ev.beside(b, a), func(b Value) Value { return f(a, b) })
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
	case (lazyA || lazyB || ev.weighs(a, b) || ev.weighs(b, a)) && ev.indexable(a) && ev.indexable(b):
		return ev.lazy(sequence{first: 1.0, last: ev.length(a)}, func(k Value) Value { return pair(ev.element(a, k), ev.element(b, k)) })
	}
	xs, ys := ev.items(e, a), ev.items(e, b)
	out := ev.newItems(len(xs))
	for k := range out {
		out[k] = pair(xs[k], ys[k])
		ev.tick(1)
	}
	return NewList(out)
}

// beside makes a sequence of data that meets a formula, so that the result still takes a symbolic index.
func (ev *evaluator) beside(list, scalar Value) Value {
	numbers, _ := list.(Vector)
	if _, symbolic := scalar.(graph.Node); !symbolic || len(numbers) < 2 {
		return list
	}
	return ev.asSequence(numbers)
}

// weighs reports whether data meets a long list of formulas, as each row does in a matrix product.
func (ev *evaluator) weighs(data, formulas Value) bool {
	_, plain := data.(Vector)
	return plain && ev.isLongArray(formulas)
}

func matrixWithVector(e *dsl.Expr) *dsl.Error {
	return e.Errorf("%s combines a matrix with a vector", e.Brief()).
		Fix("Write matvec(A, x) for their product, or map(row in A, row * x) to go row by row. The others' total is sum(x[-i]).")
}

func (ev *evaluator) checkSameLength(e *dsl.Expr, a, b Value) {
	m, n := ev.knownLength(e, a), ev.knownLength(e, b)
	if m == n || !ev.violated(ev.scalar(e, graph.Equal, m, n)) {
		return
	}
	if m != 0.0 && n != 0.0 && isList(ev.element(a, 1.0)) != isList(ev.element(b, 1.0)) {
		failUndefined(matrixWithVector(e))
	}
	err := e.Errorf("%s combines a list of %s with a list of %s", e.Brief(), Brief(m), Brief(n)).
		Fix("Lists combine element by element, so give them one length, or pick an element with [i].")
	if e.Is("+") && len(e.Args) == 2 {
		err.Remedy += " " + concatRemedy(e)
	}
	failUndefined(err)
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
			items = ev.newItems(int(count))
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
