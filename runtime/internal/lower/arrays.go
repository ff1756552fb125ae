package lower

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// An array is a long list of formulas, from which a loop picks by its binder.

// pickInLoop chooses among formulas by a binder. Only a long loop is worth keeping for that.
func (ev *evaluator) pickInLoop(items List, index graph.Node) Value {
	binder := ev.binders[bits.Len32(uint32(ev.g.Deps(index)/graph.OnBinder(0)))-1]
	span := ev.g.Span(binder)
	array := ev.arrayOf(items)
	if array == 0 || ev.g.On(index, graph.Moving) || !isLong(span.Hi-span.Lo+1) {
		ev.needPlain(index)
	}
	if ev.g.Deps(index) == ev.g.Deps(binder) && span.Hi-span.Lo+1 < float64(len(items)) {
		key := [2]graph.Node{array, index}
		if ev.reached[key] == 0 {
			ev.reached[key] = ev.reachedPart(items, index, binder)
		}
		array = ev.reached[key]
	}
	return ev.g.Pick(array, index)
}

// reachedPart is the array of a list without the groups that an index never reaches. Otherwise a sum over one
// player's part of concat(x, y) would seem to involve the other.
func (ev *evaluator) reachedPart(items List, index, binder graph.Node) graph.Node {
	g, array := ev.g, ev.arrayOf(items)
	if ev.layout == nil || ev.groupsIn(array) < 2 {
		return array
	}
	nodes, span := make([]graph.Node, len(items)), g.Span(binder)
	var some graph.Node
	for j := span.Lo; j <= span.Hi; j++ {
		at, known := g.Value(g.Replace(index, binder, g.Const(j)))
		if !known {
			return array
		}
		k := graph.Position(at, len(items))
		some = ev.node(items[k])
		nodes[k] = some
	}
	return g.Array(graph.Map(nodes, func(n graph.Node) graph.Node { return cmp.Or(n, some) }))
}

// groupsIn counts the groups whose actions a formula reads.
func (ev *evaluator) groupsIn(n graph.Node) (count int) {
	g := ev.g
	reads := g.Find([]graph.Node{n}, graph.Moving, func(n graph.Node) bool { return g.Op(n) == graph.Read })
	for _, group := range ev.layout.Groups {
		if slices.ContainsFunc(reads, func(read graph.Node) bool { return anyHolds(group.Actions, g.Aux(read)) }) {
			count++
		}
	}
	return count
}

// arrayOf makes an array of a list of numbers and formulas. It gives 0 for any other list.
func (ev *evaluator) arrayOf(items List) graph.Node {
	key := listKey{items: &items[0], length: len(items)}
	array, known := ev.arrays[key]
	if known {
		return array
	}
	if !slices.ContainsFunc(items, func(item Value) bool { return !isNumber(item) }) {
		nodes := make([]graph.Node, len(items))
		for k, item := range items {
			nodes[k] = ev.node(item)
		}
		array = ev.g.Array(nodes)
	}
	ev.arrays[key] = array
	return array
}

// isLongArray reports whether a list holds more formulas than are worth spelling out.
func (ev *evaluator) isLongArray(list Value) bool {
	items, ok := list.(List)
	return ok && ev.g != nil && isLong(float64(len(items))) && ev.arrayOf(items) != 0
}
