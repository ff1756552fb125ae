package lower

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// variance takes the squares about the mean, which loses no digits to a large one.
func (ev *evaluator) variance(call *dsl.Expr, scope *Scope) Value {
	list := ev.sample(call, call.Args, scope)
	count := ev.howMany(call, list)
	few := ev.scalar(call, graph.Less, count, 2.0)
	if few == true {
		failUndefined(call.Errorf("%s needs at least two elements, but the list has %s", call.Name, Brief(count)).Fix("It divides by one less than their number."))
	}
	if c, later := few.(condition); later {
		ev.addFault(graph.Node(c))
	}
	mean := ev.numeric(call, graph.Div, ev.reduce(call, graph.Add, list), count)
	squares := ev.each(list, func(item Value) Value {
		return ev.numeric(call, graph.Pow, ev.numeric(call, graph.Sub, item, mean), 2.0)
	})
	return ev.numeric(call, graph.Div, ev.reduce(call, graph.Add, squares), ev.minus(count, 1.0))
}

func (ev *evaluator) deviation(call *dsl.Expr, scope *Scope) Value {
	return ev.function(call, graph.Norm, ev.variance(call, scope))
}

// sample is the list that a statistic is of, with or without a binder.
func (ev *evaluator) sample(call *dsl.Expr, args []*dsl.Expr, scope *Scope) Value {
	only := *call
	only.Args = args
	if len(args) > 2 && hasBinder(&only) {
		Fail(call.Errorf("%s takes one binder", call.Name).Fix("Make one list of the values first."))
	}
	list := ev.terms(&only, scope, nil)
	if _, lazy := list.(*sequence); lazy && hasBinder(&only) {
		return ev.settle(call, list)
	}
	return list
}

func (ev *evaluator) quantile(call *dsl.Expr, scope *Scope) Value {
	if len(call.Args) < 2 {
		ev.arguments(call, scope, 2)
	}
	last := call.Args[len(call.Args)-1]
	items := ev.sorted(call, ev.items(call, ev.sample(call, call.Args[:len(call.Args)-1], scope)))
	if len(items) == 0 {
		failUndefined(errEmpty(call))
	}
	return ev.deep(ev.force(last, ev.eval(last, scope)), func(level Value) Value {
		q := finite(last, level)
		if q < 0 || q > 1 {
			Fail(last.Errorf("a quantile lies from 0 to 1, not at %s", Brief(q)).Fix("Write 0.95 for the 95th percentile."))
		}
		whole, part := math.Modf(q * float64(len(items)-1))
		below := items[int(whole)]
		if part == 0 {
			return below
		}
		return ev.zip(call, below, items[int(whole)+1], func(a, b Value) Value {
			if a == b {
				return a
			}
			return ev.numeric(call, graph.Add, ev.numeric(call, graph.Mul, a, 1-part), ev.numeric(call, graph.Mul, b, part))
		})
	})
}

// mostSortedFormulas is the longest list of formulas that is sorted.
const mostSortedFormulas = 2000

// sorted puts numbers in rising order, and lists of one length entry by entry. Formulas go through
// Batcher's network of minima and maxima.
func (ev *evaluator) sorted(e *dsl.Expr, items []Value) []Value {
	if len(items) > 0 && isList(items[0]) {
		columns := ev.each(ev.transpose(e, items), func(column Value) Value { return NewList(ev.sorted(e, ev.items(e, column))) })
		return ev.items(e, ev.transpose(e, ev.items(e, columns)))
	}
	items = slices.Clone(items)
	for k, item := range items {
		items[k] = ev.number(e, item)
		ev.env.Pool.CheckAt(k)
	}
	if numbers, plain := NewList(items).(Vector); plain {
		ev.env.Pool.Await(pool.SortingWork*len(numbers), func() { slices.Sort(numbers) })
		ev.tick(len(numbers))
		return ev.items(e, numbers)
	}
	if len(items) > mostSortedFormulas {
		Fail(e.Errorf("%s would sort more than %d formulas, the limit", e.Name, mostSortedFormulas).Fix("Use a mean, a minimum or a maximum."))
	}
	for run := 1; run < len(items); run *= 2 {
		for gap := run; gap > 0; gap /= 2 {
			for k := gap % run; k+gap < len(items); k++ {
				if (k-gap%run)/gap%2 == 0 && k/(2*run) == (k+gap)/(2*run) {
					items[k], items[k+gap] = ev.scalar(e, graph.Min, items[k], items[k+gap]), ev.scalar(e, graph.Max, items[k], items[k+gap])
				}
			}
		}
	}
	return items
}
