package kernel

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/native"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// The back ends run straight-line code at fixed offsets. A program with loops or indexing becomes
// a sequence of stages: such code, gathers, and loops whose bodies are programs in turn.

// A stage runs over numbers and, on the tape at stride 1, over intervals.
type stage interface {
	tape.Runner
	tape.Encloser
	// work is about the number of operations for one lane.
	work() int
}

type sequence []stage

func (s sequence) Run(m *tape.Memory, lanes int) (flag bool) {
	for _, st := range s {
		flag = st.Run(m, lanes)
	}
	return flag
}

func (s sequence) Enclose(box *tape.Box) {
	for _, st := range s {
		st.Enclose(box)
	}
}

func (s sequence) work() (total int) {
	for _, st := range s {
		total += st.work()
	}
	return total
}

type interpreted struct{ *tape.Program }

func (p interpreted) work() int { return p.Len() }

type generated struct{ *native.Program }

func (generated) Enclose(*tape.Box) { panic("kernel: generated code has no intervals") }
func (generated) work() int         { return 0 }

// A stager compiles one program: a caller's, or a loop's body.
type stager struct {
	g      *graph.Graph
	ranges graph.Ranges
	target Target
	stride int
	// outside says where a node is kept before the program starts.
	outside func(graph.Node) (tape.Place, bool)
	newSlot func() int
	// binder is that of the loop whose body this is, or 0. Its values are in slot 0.
	binder graph.Node
	// bound holds the binders of all loops around, and array places an array that none of this one's
	// terms changes in Uniform.
	bound graph.Deps
	array func(graph.Node) int
	// intervals says that the program is for Enclose.
	intervals bool

	placed graph.Memo[tape.Place]
	depths graph.Memo[int32]
	// pending holds the loops and gathers, by how many others they wait for.
	pending [][]graph.Node
	stages  sequence
}

// compile finishes the program. Only its last stage stores, so all loads still come first.
func (s *stager) compile(stores []tape.Store, flag graph.Node) stage {
	spec := s.spec(stores, flag)
	s.prepare(spec.Roots())
	last := s.straight(spec)
	if s.stages == nil {
		return last
	}
	return append(s.stages, last)
}

func (s *stager) spec(stores []tape.Store, flag graph.Node) *tape.Spec {
	return &tape.Spec{Graph: s.g, Stores: stores, Flag: flag, Locate: s.locate, Stride: s.stride}
}

func (s *stager) straight(spec *tape.Spec) stage {
	if code := native.Compile(spec, s.ranges, s.target.isa()); code != nil {
		return generated{code}
	}
	return interpreted{tape.Compile(spec)}
}

func (s *stager) locate(n graph.Node) (tape.Place, bool) {
	if place, ok := s.placed.Get(n); ok {
		return place, true
	}
	if s.isInner(n) {
		return tape.Place{}, false
	}
	return s.outside(n)
}

// isInner reports whether n has no value in this program, but only in one of its loops.
func (s *stager) isInner(n graph.Node) bool {
	return s.g.Op(n) == graph.Array || s.g.On(n, graph.OnBinders&^s.bound)
}

// isStage reports whether n needs a stage of its own. Outside a loop, where an index seldom
// matters to speed, the tape looks tables up by itself.
func (s *stager) isStage(n graph.Node) bool {
	op := s.g.Op(n)
	return op == graph.Reduce || op == graph.Pick || op == graph.Read || op == graph.Lookup && s.binder != 0
}

// depth is the longest chain of stages that n waits for, its own included.
func (s *stager) depth(n graph.Node) int32 {
	if s.g.Op(n) == graph.Const || s.binder == 0 && !s.g.Indexes(n) {
		return 0
	}
	if known, ok := s.depths.Get(n); ok {
		return known
	}
	if _, kept := s.locate(n); kept {
		return s.depths.Set(n, 0)
	}
	if s.g.Op(n) == graph.Array && s.binder != 0 && !s.g.On(n, s.g.Deps(s.binder)) {
		return 0
	}
	var depth int32
	for _, arg := range s.g.Args(n) {
		depth = max(depth, s.depth(arg))
	}
	if s.isStage(n) && !s.isInner(n) {
		if int(depth) == len(s.pending) {
			s.pending = append(s.pending, nil)
		}
		s.pending[depth] = append(s.pending[depth], n)
		depth++
	}
	return s.depths.Set(n, depth)
}

// prepare adds the stages after which the roots are straight-line code.
func (s *stager) prepare(roots []graph.Node) {
	for _, root := range roots {
		s.depth(root)
	}
	for _, nodes := range s.pending {
		s.addStages(nodes)
	}
	s.pending = nil
}

// An unbound stage knows its operands, but not yet where they are.
type unbound interface {
	stage
	operands() []graph.Node
	bind(s *stager)
}

// addStages computes nodes that do not wait for one another. Loops over one range become one.
func (s *stager) addStages(nodes []graph.Node) {
	var added []unbound
	var ranges []graph.Loop
	byRange := map[graph.Loop][]graph.Node{}
	for _, n := range nodes {
		if s.g.Op(n) != graph.Reduce {
			added = append(added, s.newGather(n))
			continue
		}
		key := s.g.Loop(n).Over(0, 0)
		if byRange[key] == nil {
			ranges = append(ranges, key)
		}
		byRange[key] = append(byRange[key], n)
	}
	for _, key := range ranges {
		added = append(added, s.newReduction(key, byRange[key]))
	}
	var operands []graph.Node
	for _, st := range added {
		operands = append(operands, st.operands()...)
	}
	s.provide(operands)
	for _, st := range added {
		st.bind(s)
		s.stages = append(s.stages, st)
	}
}

// provide computes into the frame those of the nodes that are kept nowhere yet.
func (s *stager) provide(nodes []graph.Node) {
	var stores []tape.Store
	var seen graph.Memo[bool]
	for _, n := range nodes {
		if repeated, _ := seen.Get(n); repeated || s.isKept(n) {
			continue
		}
		seen.Set(n, true)
		stores = append(stores, tape.Store{Slot: s.newSlot(), Value: n})
	}
	if stores == nil {
		return
	}
	s.stages = append(s.stages, s.straight(s.spec(stores, 0)))
	for _, store := range stores {
		s.placed.Set(store.Value, tape.Place{Slot: store.Slot})
	}
}

func (s *stager) isKept(n graph.Node) bool {
	if s.g.Op(n) == graph.Const {
		return true
	}
	_, kept := s.locate(n)
	return kept
}

// result reserves the slot in which a stage leaves a node.
func (s *stager) result(n graph.Node) operand {
	s.placed.Set(n, tape.Place{Slot: s.newSlot()})
	return s.operand(n)
}

func (s *stager) operandsOf(nodes []graph.Node) []operand {
	operands := slices.Grow([]operand(nil), len(nodes))
	for _, n := range nodes {
		operands = append(operands, s.operand(n))
	}
	return operands
}

func (s *stager) operand(n graph.Node) operand {
	if value, fixed := s.g.Value(n); fixed {
		return operand{constant: true, value: value}
	}
	place, _ := s.locate(n)
	if place.Space == tape.Uniform {
		return operand{space: place.Space, offset: place.Slot}
	}
	return operand{space: place.Space, offset: place.Slot * s.stride}
}
