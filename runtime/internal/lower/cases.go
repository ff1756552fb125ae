package lower

import (
	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// mostCases is the most players or episodes for which one call is worked out in turn.
const mostCases = 200_000

// byCases serves a call that needs plain numbers where it met formulas with the given dependence. If
// that is on i or t, it makes a table of the call's values; otherwise it refuses. The body is what
// compute evaluates, or nil.
func (ev *evaluator) byCases(call, body *dsl.Expr, deps graph.Deps, args []Value, refusal *dsl.Error, compute func([]Value) Value) Value {
	variable, name := &ev.player, "i"
	// The leaf counts the cases from 1, and the variable from just after before.
	var leaf graph.Node
	var before, count int
	if _, symbolic := ev.player.(graph.Node); symbolic && deps&graph.OnPlayer != 0 {
		leaf, before, count = ev.g.Player(), ev.group.Before, ev.group.Size
	} else if _, symbolic := ev.episode.(graph.Node); symbolic && deps&graph.OnEpisode != 0 {
		variable, name = &ev.episode, "t"
		leaf, count = ev.g.Episode(), ev.env.Horizon(ev.model, ev.reads)+1
	}
	if count == 0 {
		Fail(refusal)
	}
	if count > mostCases {
		Fail(call.Errorf("%s would be worked out for more than %d values of %s, the limit", call.Brief(), mostCases, name).Fix("Write it as a formula in %s.", name))
	}
	args = ev.items(call, ev.force(call, List(args))) // so that no list made on demand remembers one case
	outer, common, player := *variable, ev.commonMemo, ev.playerMemo
	readsTime := name == "t" && body != nil && ev.dependence(body)&onEpisode != 0
	values := make([]Value, count)
	func() {
		defer func() { *variable, ev.commonMemo, ev.playerMemo = outer, common, player }()
		for k := range values {
			*variable = float64(before + k + 1)
			if name == "i" || readsTime {
				ev.playerMemo = nil
			}
			if readsTime {
				ev.commonMemo = nil
			}
			number := ev.g.Const(float64(k + 1))
			replace := ev.g.Replacer([]graph.Node{leaf}, []graph.Node{number})
			isCase := ev.g.Equal(leaf, number)
			values[k], _ = ev.guarded(isCase, func() Value {
				return ev.force(call, compute(ev.items(call, ev.replaced(List(args), replace))))
			})
		}
	}()
	return ev.checkedElement(call, NewList(filledIn(values, refusal)), leaf)
}

// replaced rewrites the formulas in a value.
func (ev *evaluator) replaced(v Value, replace func(graph.Node) graph.Node) Value {
	if _, concrete := size(v); concrete {
		return v
	}
	switch v := v.(type) {
	case graph.Node:
		return ev.wrap(replace(v), false)
	case condition:
		return ev.wrap(replace(graph.Node(v)), true)
	}
	return ev.each(v, func(item Value) Value { return ev.replaced(item, replace) })
}

// filledIn gives the undefined cases, which are faults, another's value for the sake of its shape.
func filledIn(values []Value, refusal *dsl.Error) []Value {
	var some Value
	for _, v := range values {
		if v != nil {
			some = v
		}
	}
	if some == nil {
		failUndefined(refusal)
	}
	for k, v := range values {
		if v == nil {
			values[k] = some
		}
	}
	return values
}

// onConstants evaluates a function that has no formula, and so takes no actions.
func (ev *evaluator) onConstants(call *dsl.Expr, args []Value, compute func([]Value) Value) Value {
	args = ev.items(call, ev.force(call, List(args)))
	if _, concrete := size(List(args)); concrete {
		return compute(ev.items(call, inRange(List(args))))
	}
	var deps graph.Deps
	ev.deep(List(args), func(v Value) Value {
		deps |= ev.g.Deps(ev.node(v))
		return v
	})
	refusal := call.Errorf("%s takes no actions, states or draws, but %s depends on one", call.Name, call.Brief()).Fix("Give it numbers and params.")
	if deps&graph.Moving != 0 {
		Fail(refusal)
	}
	if deps&graph.OnBinders != 0 {
		pool.Fail(errUnroll{deps & graph.OnBinders})
	}
	return ev.byCases(call, nil, deps, args, refusal, func(args []Value) Value { return ev.onConstants(call, args, compute) })
}
