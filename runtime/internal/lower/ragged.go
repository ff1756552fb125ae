package lower

import (
	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// A list is ragged if its length differs by player, as that of owned(p) does. Compiled code holds as many
// numbers as the longest has.

// longest is the greatest length of a ragged list, and 0 for any other value.
func (ev *evaluator) longest(v Value) int {
	length, symbolic := ev.length(v).(graph.Node)
	if !symbolic || ev.g.Deps(length) != graph.OnPlayer {
		return 0
	}
	most := ev.enclose(length).Hi
	if !(most*float64(ev.group.Size) <= MaxCoordinates) {
		return 0
	}
	return int(most)
}

// elementOr is the k-th number of a list where it has one, and otherwise the filler.
func (ev *evaluator) elementOr(e *dsl.Expr, list, k, present Value, filler float64) Value {
	return ev.where(e, present, func() Value { return ev.number(e, ev.element(list, k)) }, filler)
}

// filledOut brings a ragged list to its greatest length.
func (ev *evaluator) filledOut(e *dsl.Expr, list Value, filler float64) List {
	numbers := make(List, ev.longest(list))
	for k := range numbers {
		position := float64(k + 1)
		numbers[k] = ev.elementOr(e, list, position, ev.scalar(e, graph.AtMost, position, ev.length(list)), filler)
	}
	return numbers
}

// firstOf is the start of a list, up to a length that may differ by player.
func (ev *evaluator) firstOf(list, length Value) Value {
	return ev.lazy(sequence{first: 1.0, last: length}, func(k Value) Value { return ev.element(list, k) })
}

// memberLengths lists a ragged list's length for each member of the current group.
func (ev *evaluator) memberLengths(list Value) Vector {
	g, lengths := ev.g, make(Vector, ev.group.Size)
	length := ev.node(ev.length(list))
	for member := range lengths {
		lengths[member], _ = g.Value(g.Replacer([]graph.Node{g.Player()}, []graph.Node{g.Const(float64(member + 1))})(length))
	}
	return lengths
}
