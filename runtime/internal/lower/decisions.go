package lower

import (
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// A rule has a formula for each of a group's columns, but a script sees only what a player decides: no slot
// that an owner leaves over. This file converts between the two.

// hasOwners reports whether an action of the current group has owners.
func (t *turn) hasOwners() bool {
	return t.group >= 0 && slices.ContainsFunc(t.Layout.Groups[t.group].Actions, func(a ActionLayout) bool { return a.By != nil })
}

// decided is how many numbers of an action the current player decides.
func (t *turn) decided(a ActionLayout) Value {
	ev := t.symbolic
	if a.By == nil {
		return float64(a.Width())
	}
	return ev.countOf(ev.currentPart(ev.holding(a)))
}

// asValue gives a script a formula for each column. The library's rules work on the columns themselves.
func (t *turn) asValue(nodes []graph.Node) Value {
	ev, actions := t.symbolic, t.Layout.Groups[t.group].Actions
	columns := make(List, len(nodes))
	for k, n := range nodes {
		columns[k] = n
	}
	if !t.hasOwners() || ev.inLibrary {
		return ev.unwrap(columns)
	}
	return ev.lazy(sequence{first: 1.0, last: t.decidedBefore(len(actions))}, func(k Value) Value {
		column := k
		for next, a := range actions[:len(actions)-1] {
			beyond := ev.count(ev.scalar(nil, graph.Less, t.decidedBefore(next+1), k))
			spare := ev.minus(float64(a.Width()), t.decided(a))
			column = ev.plus(column, ev.scalar(nil, graph.Mul, beyond, spare))
		}
		return ev.element(columns, column)
	})
}

// decidedBefore adds that up over the group's first few actions.
func (t *turn) decidedBefore(action int) Value {
	total := Value(0.0)
	for _, a := range t.Layout.Groups[t.group].Actions[:action] {
		total = t.symbolic.plus(total, t.decided(a))
	}
	return total
}

// byColumn is the reverse of asValue, with 0 in the slots left over.
func (t *turn) byColumn(e *dsl.Expr, v Value) (columns []Value) {
	ev, actions := t.symbolic, t.Layout.Groups[t.group].Actions
	if !t.hasOwners() {
		return ev.flatten(e, v)
	}
	if _, plain := ev.length(v).(float64); plain || !isList(v) {
		v = NewList(ev.flatten(e, v))
	}
	length := ev.knownLength(e, v)
	if wanted := t.decidedBefore(len(actions)); wanted != 0.0 && length != wanted {
		Fail(e.Errorf("%s has length %s, but the player decides %s", e.Brief(), Brief(length), Brief(wanted)).
			Fix("Build it from own, reply and slope, which have the right length. Select from a list by entry with owned."))
	}
	for k, a := range actions {
		for d := range a.Width() {
			slot := float64(d + 1)
			filled := ev.scalar(e, graph.AtMost, slot, t.decided(a))
			columns = append(columns, ev.elementOr(e, v, ev.plus(t.decidedBefore(k), slot), filled, 0))
		}
	}
	return columns
}
