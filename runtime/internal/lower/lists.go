package lower

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

func (ev *evaluator) unique(call *dsl.Expr, scope *Scope) Value {
	return ev.onConstants(call, []Value{ev.list(call, scope)}, func(args []Value) Value {
		var distinct []Value
		var keys keys
		seen := map[string]bool{}
		for _, item := range ev.items(call, args[0]) {
			if key := keys.of(item); !seen[key] {
				seen[key] = true
				distinct = append(distinct, item)
			}
			ev.tick(1)
		}
		return NewList(distinct)
	})
}

func (ev *evaluator) concat(call *dsl.Expr, scope *Scope) Value {
	parts := ev.someArguments(call, scope, 1, max(len(call.Args), 1))
	if len(parts) == 1 && isList(parts[0]) && !mayBeNumber(parts[0]) {
		parts = slices.Clone(ev.items(call, parts[0]))
	}
	total, plain := 0, true
	for k, part := range parts {
		if mayBeNumber(part) {
			Fail(call.Errorf("%s needs a list of one length for all players and episodes", call.Brief()).Fix("Give both branches of c ? a : b one length."))
		}
		if !isList(part) {
			parts[k] = NewList([]Value{part})
		}
		_, isVector := parts[k].(Vector)
		plain = plain && isVector
		total += max(Size(parts[k])-1, 0)
		checkLength(call, float64(total))
	}
	ev.tick(total)
	if plain { // without boxing each number
		joined := ev.newVector(total)[:0]
		for _, part := range parts {
			numbers, _ := part.(Vector)
			joined = append(joined, numbers...)
		}
		return joined
	}
	var joined []Value
	for _, part := range parts {
		joined = append(joined, ev.items(call, part)...)
		checkLength(call, float64(len(joined)))
	}
	return NewList(joined)
}

// flatList gives the elements of an argument that must hold no lists.
func (ev *evaluator) flatList(call, arg *dsl.Expr, v Value) []Value {
	items := ev.items(arg, ev.needList(call, []*dsl.Expr{arg}, []Value{v})[0])
	if slices.ContainsFunc(items, isList) {
		Fail(arg.Errorf("%s needs a list of numbers, but %s holds lists", call.Name, arg.Brief()).
			Fix("Go row by row with map(row in A, ...), or join the rows with concat(A)."))
	}
	return items
}

func (ev *evaluator) sort(call *dsl.Expr, scope *Scope) Value {
	list := ev.list(call, scope)
	items := ev.flatList(call, call.Args[0], list)
	if len(items) == 0 || slices.ContainsFunc(items, func(item Value) bool { _, isText := item.(string); return !isText }) {
		ev.requireDefined(items...)
		return NewList(ev.sorted(call, items))
	}
	return List(slices.SortedFunc(slices.Values(items), func(a, b Value) int {
		ev.tick(1)
		return strings.Compare(norm.NFC.String(Text(call, "each element", a)), norm.NFC.String(Text(call, "each element", b)))
	}))
}

// argExtreme makes argmin from graph.Min, and argmax from graph.Max.
func argExtreme(op graph.Op) builtin {
	return func(ev *evaluator, call *dsl.Expr, scope *Scope) Value {
		list := ev.list(call, scope)
		items := ev.flatList(call, call.Args[0], list)
		if len(items) == 0 {
			failUndefined(errEmpty(call))
		}
		ev.requireDefined(items...)
		best, position := ev.operand(call, items[0]), Value(1.0)
		for k, item := range items[1:] {
			lesser, greater := ev.operand(call, item), best
			if op == graph.Max {
				lesser, greater = greater, lesser
			}
			position = ev.either(call, ev.scalar(call, graph.Less, lesser, greater), always(float64(k+2)), always(position))
			best = ev.scalar(call, op, best, item)
			ev.tick(1)
		}
		return position
	}
}

// either is "c ? yes() : no()".
func (ev *evaluator) either(e *dsl.Expr, c Value, yes, no func() Value) Value {
	if later, ok := c.(condition); ok {
		return ev.choose(e, graph.Node(later), yes(), no())
	}
	if c == true {
		return yes()
	}
	return no()
}

func always(v Value) func() Value { return func() Value { return v } }
