package kernel

import (
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/native"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// plain compiles outputs into the slots after the inputs', and gives the number of slots in all.
func plain(s *stager, inputs, outputs []graph.Node) (program stage, slots int) {
	var places graph.Memo[tape.Place]
	for k, n := range inputs {
		places.Set(n, tape.Place{Slot: k})
	}
	stores := make([]tape.Store, len(outputs))
	for k, n := range outputs {
		stores[k] = tape.Store{Slot: len(inputs) + k, Value: n}
	}
	slots = len(inputs) + len(outputs)
	s.outside = places.Get
	s.newSlot = func() int {
		slots++
		return slots - 1
	}
	program = s.compile(stores, 0)
	return program, slots
}

// Code is compiled expressions of a few inputs, with nothing hoisted. It never changes.
type Code struct {
	Stride                 int
	inputs, outputs, slots int
	program                tape.Runner
}

// Compile compiles outputs, as they stand, for the tape.
func Compile(g *graph.Graph, inputs, outputs []graph.Node, stride int) *Code {
	return CompileFor(Target{}, g, inputs, outputs, stride, nil)
}

// CompileFor is Compile with generated code where that pays.
func CompileFor(target Target, g *graph.Graph, inputs, outputs []graph.Node, stride int, ranges graph.Ranges) *Code {
	c := &Code{Stride: stride, inputs: len(inputs), outputs: len(outputs)}
	if target.isa() != native.None {
		outputs = graph.Map(outputs, g.Cheapener(ranges, true))
	}
	c.program, c.slots = plain(&stager{g: g, ranges: ranges, target: target, stride: stride}, inputs, outputs)
	return c
}

// Function is Code with one goroutine's memory.
type Function struct {
	*Code
	memory tape.Memory
}

// Bind gives the code memory, and what to read for runtime parameters and the profile.
func (c *Code) Bind(inputs *graph.Inputs) *Function {
	return &Function{c, tape.Memory{Frame: Floats(c.slots * c.Stride), Inputs: inputs}}
}

// In is the lanes of an input.
func (f *Function) In(k int) []float64 { return f.memory.Frame[k*f.Stride:][:f.Stride] }

// Out is the lanes of an output.
func (f *Function) Out(k int) []float64 { return f.In(f.inputs + k) }

// Outputs is the lanes of all outputs in turn.
func (f *Function) Outputs() []float64 {
	return f.memory.Frame[f.inputs*f.Stride:][:f.outputs*f.Stride]
}

// Run evaluates the first lanes.
func (f *Function) Run(lanes int) { f.program.Run(&f.memory, lanes) }

// Enclosure bounds expressions over a box of their inputs.
type Enclosure struct {
	program         stage
	box             tape.Box
	inputs, outputs int
}

// NewEnclosure compiles outputs for intervals. Runtime parameters and the actions that loops read
// may lie anywhere in their ranges.
func NewEnclosure(g *graph.Graph, inputs, outputs []graph.Node) *Enclosure {
	program, slots := plain(&stager{g: g, stride: 1, intervals: true}, inputs, outputs)
	return &Enclosure{program, tape.Box{Frame: make([]interval.Interval, slots)}, len(inputs), len(outputs)}
}

// Bind gives the same enclosure with memory of its own, at the given inputs.
func (e *Enclosure) Bind(inputs *graph.Inputs) *Enclosure {
	return &Enclosure{e.program, tape.Box{Frame: make([]interval.Interval, len(e.box.Frame)), Inputs: inputs}, e.inputs, e.outputs}
}

// Cost is about the number of operations in one evaluation.
func (e *Enclosure) Cost() int { return e.program.work() + 1 }

// Over encloses the outputs. The result is valid until the next call.
func (e *Enclosure) Over(inputs []interval.Interval) []interval.Interval {
	copy(e.box.Frame[:e.inputs], inputs)
	e.program.Enclose(&e.box)
	return e.box.Frame[e.inputs:][:e.outputs]
}

// Used keeps the candidates that some output depends on.
func Used(g *graph.Graph, candidates, outputs []graph.Node) []int {
	var seen graph.Memo[bool]
	g.Walk(outputs, func(n graph.Node) bool { return seen.Set(n, true) })
	var used []int
	for k, n := range candidates {
		if ok, _ := seen.Get(n); ok {
			used = append(used, k)
		}
	}
	return used
}
