package kernel

import (
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/native"
	"github.com/bestreply/bestreply/runtime/internal/tape"
	"github.com/bestreply/bestreply/runtime/internal/threshold"
)

// mostTerms is the most terms of a loop that run side by side.
var mostTerms = threshold.New("terms side by side", 256, 8)

// A body computes the terms of a loop for one lane of the program around it. Its own lanes are
// the terms, and all that does not depend on the binder is uniform across them.
type body struct {
	program       stage
	stride, slots int
	// outputs holds where the terms are left, unless adder, the program's last stage, adds them up itself.
	outputs []operand
	adder   *native.Program
	// trips is about the number of terms.
	trips int

	loop graph.Loop
	// inputNodes lists what the program around must provide, by slot of Uniform.
	inputNodes  []graph.Node
	inputs      []operand
	first, last operand
	// varying lists the inputs that differ by lane of the program around.
	varying []int
}

// newBody compiles terms. Summed says that only their sums are wanted.
func (s *stager) newBody(l graph.Loop, terms []graph.Node, summed bool) *body {
	g, span := s.g, s.g.Span(l.Binder)
	b := &body{loop: l, slots: 1, trips: int(min(span.Hi-span.Lo+1, 1e6))}
	target := s.target.times(float64(b.trips))
	summed = summed && target.isa() != native.None
	b.stride = s.bodyStride(len(terms), summed)
	inner := &stager{
		g: g, ranges: s.ranges, target: target, stride: b.stride,
		intervals: s.intervals, binder: l.Binder, bound: s.bound | g.Deps(l.Binder),
	}
	inner.placed.Set(l.Binder, tape.Place{})
	inner.newSlot = func() int {
		b.slots++
		return b.slots - 1
	}
	inner.outside = func(n graph.Node) (tape.Place, bool) {
		if g.On(n, g.Deps(l.Binder)) {
			return tape.Place{}, false
		}
		b.inputNodes = append(b.inputNodes, n)
		return inner.placed.Set(n, tape.Place{Space: tape.Uniform, Slot: len(b.inputNodes) - 1}), true
	}
	var arrays graph.Memo[int]
	inner.array = func(array graph.Node) int {
		start, known := arrays.Get(array)
		if !known {
			start = arrays.Set(array, len(b.inputNodes))
			b.inputNodes = append(b.inputNodes, g.Args(array)...)
		}
		return start
	}
	terms = s.inOrder(l, terms)
	inner.prepare(terms)
	if summed {
		spec := inner.spec(nil, 0)
		spec.Sums = terms
		b.adder = native.Compile(spec, s.ranges, target.isa())
	}
	if b.adder != nil {
		b.program = append(inner.stages, generated{b.adder})
		return b
	}
	inner.provide(terms)
	b.program, b.outputs = inner.stages, inner.operandsOf(terms)
	return b
}

// bodyStride keeps a frame with many rows in the caches. Intervals take one term at a time.
func (s *stager) bodyStride(outputs int, summed bool) int {
	switch {
	case s.intervals:
		return 1
	case outputs > 32 && !summed:
		return min(mostTerms.Get(), 64)
	}
	return mostTerms.Get()
}

func (b *body) operands() []graph.Node {
	return append([]graph.Node{b.loop.First, b.loop.Last}, b.inputNodes...)
}

func (b *body) bind(s *stager) {
	b.first, b.last, b.inputs = s.operand(b.loop.First), s.operand(b.loop.Last), s.operandsOf(b.inputNodes)
	for k := range b.inputs {
		if b.inputs[k].varies() {
			b.varying = append(b.varying, k)
		}
	}
}

func (b *body) work() int { return len(b.inputs) + b.trips*(b.program.work()+len(b.outputs)) }

// enter gives the memory for the body, with the inputs that all lanes share.
func (b *body) enter(m *tape.Memory) *tape.Memory {
	if m.Inner == nil {
		m.Inner = new(tape.Memory)
	}
	inner := m.Inner
	inner.Inputs = m.Inputs
	if len(inner.Frame) < b.slots*b.stride {
		inner.Frame = Floats(b.slots * b.stride)
	}
	if len(inner.Uniform) < len(b.inputs) {
		inner.Uniform = Floats(len(b.inputs))
	}
	for k := range b.inputs {
		inner.Uniform[k] = b.inputs[k].at(m, 0)
	}
	return inner
}

// checkEvery is the number of runs of a body between two looks at the clock.
const checkEvery = 256

// each computes one lane's terms, and calls use for every run of them with the binder's first value.
func (b *body) each(m, inner *tape.Memory, lane int, use func(from float64, count int)) {
	for _, k := range b.varying {
		inner.Uniform[k] = b.inputs[k].at(m, lane)
	}
	last := b.last.at(m, lane)
	for from := b.first.at(m, lane); from <= last; from += float64(b.stride) {
		count := int(min(last-from+1, float64(b.stride)))
		Count(inner.Frame[:count], from)
		b.program.Run(inner, count)
		use(from, count)
		inner.Runs++
		if inner.Runs%checkEvery == 0 && m.Inputs != nil && m.Inputs.Check != nil {
			m.Inputs.Check()
		}
	}
}

// enterBox is enter for intervals.
func (b *body) enterBox(box *tape.Box) *tape.Box {
	if box.Inner == nil {
		box.Inner = new(tape.Box)
	}
	inner := box.Inner
	inner.Inputs = box.Inputs
	if len(inner.Frame) < b.slots {
		inner.Frame = make([]interval.Interval, b.slots)
	}
	inner.Uniform = inner.Uniform[:0]
	for k := range b.inputs {
		inner.Uniform = append(inner.Uniform, b.inputs[k].in(box))
	}
	return inner
}
