package lower

import (
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// choose is "c ? a : b" for a condition that is known only later.
func (ev *evaluator) choose(e *dsl.Expr, c graph.Node, a, b Value) Value {
	if isList(a) != isList(b) {
		a, b = ev.unwrap(a), ev.unwrap(b)
	}
	switch {
	case isList(a) && isList(b) && ev.length(a) != ev.length(b) && ev.length(a) != nil && ev.length(b) != nil:
		return ev.lazy(sequence{first: 1.0, last: ev.choose(e, c, ev.length(a), ev.length(b))}, func(k Value) Value {
			side := func(when graph.Node, list Value) Value {
				if value, defined := ev.guarded(when, func() Value { return ev.checkedElement(e, list, k) }); defined {
					return value
				}
				return 0.0
			}
			return ev.choose(e, c, side(c, a), side(ev.g.Not(c), b))
		})
	case isList(a) || isList(b):
		return ev.zipLists(e, a, b, func(a, b Value) Value { return ev.choose(e, c, a, b) })
	case isTruth(a) && isTruth(b):
		return ev.wrap(ev.g.Or(ev.g.And(c, ev.node(a)), ev.g.And(ev.g.Not(c), ev.node(b))), true)
	}
	return ev.wrap(ev.g.Select(c, ev.node(ev.number(e, a)), ev.node(ev.number(e, b))), false)
}

// chooseBranch is choose for the script's own choices. Where one branch is a number and the other a
// list, the result repeats the number, and remembers when it is really no list.
func (ev *evaluator) chooseBranch(e *dsl.Expr, c graph.Node, yes, no Value) Value {
	result := ev.choose(e, c, yes, no)
	if !isList(result) {
		return result
	}
	g := ev.g
	return ev.numberWhen(result, g.Or(g.And(c, ev.isNumberWhen(yes)), g.And(g.Not(c), ev.isNumberWhen(no))))
}

// isNumberWhen is the condition under which a value is really one number.
func (ev *evaluator) isNumberWhen(v Value) graph.Node {
	if s, lazy := v.(*sequence); lazy && s.number != 0 {
		return s.number
	}
	return ev.g.Const(graph.Truth(!isList(v)))
}

// numberWhen marks a list as standing for one number while a condition holds.
func (ev *evaluator) numberWhen(list Value, when graph.Node) Value {
	s, lazy := list.(*sequence)
	switch never := ev.g.Is(when, 0); {
	case never && (!lazy || s.number == 0):
		return list
	case never:
		when = 0
	case !lazy:
		s = ev.asSequence(list)
	}
	marked := *s
	marked.number = when
	return &marked
}

func mayBeNumber(v Value) bool {
	s, lazy := v.(*sequence)
	return lazy && s.number != 0
}

// requireList adds the fault of using a number as a list. Only 0 may stand for a list, of zeros.
func (ev *evaluator) requireList(v Value) {
	if !mayBeNumber(v) {
		return
	}
	g, when := ev.g, ev.isNumberWhen(v)
	test, outcome := when, 1.0
	if g.Op(when) == graph.Not {
		test, outcome = g.Args(when)[0], 0
	}
	repeated, _ := ev.isolated(func() Value {
		for isList(v) && ev.length(v) != 0.0 {
			v = ev.element(v, 1.0)
		}
		return v
	})
	if isList(repeated) || !g.Is(g.Replace(ev.node(repeated), test, g.Const(outcome)), 0) {
		ev.addFault(when)
	}
}

// requireDefined adds the fault of a NaN, which a comparison would otherwise swallow.
func (ev *evaluator) requireDefined(operands ...Value) {
	for _, v := range operands {
		if n, later := v.(graph.Node); later && ev.mayBeUndefined(n) {
			ev.addFault(ev.g.Not(ev.g.Equal(n, n)))
		}
	}
}

// mayBeUndefined keeps its answers, or a recursion's conditions would each walk all those before them.
func (ev *evaluator) mayBeUndefined(root graph.Node) (found bool) {
	partial := func(n graph.Node) bool {
		if ev.g.Op(n) == graph.Pow {
			p, fixed := ev.g.Value(ev.g.Args(n)[1])
			return !fixed || p != float64(int(p))
		}
		if ev.g.Op(n) == graph.Div || ev.g.Op(n) == graph.Mod {
			divisor, fixed := ev.g.Value(ev.g.Args(n)[1])
			return !fixed || divisor == 0
		}
		return slices.Contains([]graph.Op{graph.Log, graph.Log2, graph.Log10, graph.Log1p, graph.XLogX}, ev.g.Op(n)) || ev.g.IsHostCall(n)
	}
	ev.g.Walk([]graph.Node{root}, func(n graph.Node) bool {
		answer, known := ev.undefinable.Get(n)
		varies := ev.g.On(n, ^graph.Deps(0))
		found = found || answer || varies && partial(n)
		return varies && !known && !found
	})
	ev.undefinable.Set(root, found)
	return found
}
