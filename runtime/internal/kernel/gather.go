package kernel

import (
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// A gather is the stage that indexes a table, the profile or an array.
type gather struct {
	node  graph.Node
	table *graph.Table
	// The index is base + shift. If consecutive, base is the binder, whose lanes count upward.
	baseNode, shiftNode graph.Node
	consecutive         bool
	itemNodes           []graph.Node

	base, shift, to operand
	// An array is either size numbers in Uniform from start, or any operands.
	start, size int
	items       []operand
}

func (s *stager) newGather(n graph.Node) *gather {
	g, args := s.g, s.g.Args(n)
	index := args[len(args)-1]
	st := &gather{node: n, baseNode: index, shiftNode: g.Const(0)}
	if g.Op(index) == graph.Add && g.Op(g.Args(index)[0]) == graph.Const && !s.isKept(index) {
		st.shiftNode, st.baseNode = g.Args(index)[0], g.Args(index)[1]
	}
	if s.binder != 0 {
		if offset := g.Offset(index, s.binder); offset != 0 {
			st.baseNode, st.shiftNode, st.consecutive = s.binder, offset, true
		}
	}
	switch {
	case g.Op(n) != graph.Pick:
		st.table = g.Table(n)
	case s.binder != 0 && !g.On(args[0], g.Deps(s.binder)):
		st.start, st.size = s.array(args[0]), len(g.Args(args[0]))
	default:
		st.itemNodes = g.Args(args[0])
	}
	return st
}

func (st *gather) operands() []graph.Node {
	return append([]graph.Node{st.baseNode, st.shiftNode}, st.itemNodes...)
}

func (st *gather) bind(s *stager) {
	st.base, st.shift, st.items = s.operand(st.baseNode), s.operand(st.shiftNode), s.operandsOf(st.itemNodes)
	st.to = s.result(st.node)
}

func (st *gather) work() int { return 1 }

// Run implements tape.Runner.
func (st *gather) Run(m *tape.Memory, lanes int) bool {
	to, shift := st.to.row(m, lanes), st.shift.at(m, 0)
	if st.itemNodes != nil {
		if item := st.items[graph.Position(st.base.at(m, 0)+shift, len(st.items))]; !st.base.varies() && item.varies() {
			copy(to, item.row(m, lanes))
			return false
		}
		for l := range to {
			to[l] = st.items[graph.Position(st.base.at(m, l)+shift, len(st.items))].at(m, l)
		}
		return false
	}
	var values []float64
	if st.table != nil {
		values = st.table.Values(m.Inputs)
	} else {
		values = m.Uniform[st.start:][:st.size]
	}
	first := st.base.at(m, 0) + shift
	switch {
	case !st.base.varies():
		Fill(to, values[graph.Position(first, len(values))])
	case st.consecutive && first >= 1 && first+float64(lanes-1) <= float64(len(values)):
		copy(to, values[int(first)-1:])
	default:
		for l, base := range st.base.row(m, lanes) {
			to[l] = values[graph.Position(base+shift, len(values))]
		}
	}
	return false
}

// Enclose implements tape.Encloser.
func (st *gather) Enclose(box *tape.Box) {
	index := graph.Add.Enclose(st.base.in(box), st.shift.in(box))
	if st.table != nil {
		box.Frame[st.to.offset] = st.table.Enclose(index, box.Inputs)
		return
	}
	size := max(st.size, len(st.items))
	item := func(k int) interval.Interval {
		if st.itemNodes != nil {
			return st.items[k].in(box)
		}
		return box.Uniform[st.start+k]
	}
	first := graph.Position(index.Lo, size)
	last := graph.Position(index.Hi, size)
	z := item(first)
	for k := first + 1; k <= last; k++ {
		z = interval.Hull(z, item(k))
	}
	box.Frame[st.to.offset] = z
}
