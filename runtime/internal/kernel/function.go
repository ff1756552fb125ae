package kernel

import (
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/native"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

func plain(g *graph.Graph, inputs, outputs []graph.Node, stride int) *tape.Spec {
	var slots graph.Memo[int]
	for k, n := range inputs {
		slots.Set(n, k)
	}
	spec := &tape.Spec{Graph: g, Stride: stride, Locate: func(n graph.Node) (tape.Place, bool) {
		slot, ok := slots.Get(n)
		return tape.Place{Slot: slot}, ok
	}}
	for k, n := range outputs {
		spec.Stores = append(spec.Stores, tape.Store{Slot: len(inputs) + k, Value: n})
	}
	return spec
}

// Function evaluates expressions of a few inputs over lanes, with nothing hoisted.
type Function struct {
	Stride int

	inputs  int
	program tape.Runner
	memory  tape.Memory
}

// NewFunction compiles outputs, as they stand, for the tape.
func NewFunction(g *graph.Graph, inputs, outputs []graph.Node, stride int) *Function {
	return NewFastFunction(g, inputs, outputs, stride, nil, native.None)
}

// NewFastFunction is NewFunction with generated code where it can be had.
func NewFastFunction(g *graph.Graph, inputs, outputs []graph.Node, stride int, ranges graph.Ranges, isa native.ISA) *Function {
	f := &Function{Stride: stride, inputs: len(inputs)}
	f.memory.Frame = Floats((len(inputs) + len(outputs)) * stride)
	if isa != native.None {
		cheap := graph.Map(outputs, g.Cheapener(ranges, true))
		if generated := native.Compile(plain(g, inputs, cheap, stride), ranges, isa); generated != nil {
			f.program = generated
			return f
		}
	}
	f.program = tape.Compile(plain(g, inputs, outputs, stride))
	return f
}

// Clone gives the same function with memory of its own, for another goroutine.
func (f *Function) Clone() *Function {
	return &Function{Stride: f.Stride, inputs: f.inputs, program: f.program, memory: tape.Memory{Frame: Floats(len(f.memory.Frame))}}
}

// In is the lanes of an input.
func (f *Function) In(k int) []float64 { return f.memory.Frame[k*f.Stride:][:f.Stride] }

// Out is the lanes of an output.
func (f *Function) Out(k int) []float64 { return f.In(f.inputs + k) }

// Outputs is the lanes of all outputs in turn.
func (f *Function) Outputs() []float64 { return f.memory.Frame[f.inputs*f.Stride:] }

// Run evaluates the first lanes.
func (f *Function) Run(lanes int) { f.program.Run(&f.memory, lanes) }

// Enclosure bounds expressions over a box of their inputs.
type Enclosure struct {
	program *tape.Program
	box     *tape.Box
	inputs  int
}

// NewEnclosure compiles outputs for intervals.
func NewEnclosure(g *graph.Graph, inputs, outputs []graph.Node) *Enclosure {
	program := tape.Compile(plain(g, inputs, outputs, 1))
	return &Enclosure{program, program.NewBox(len(inputs) + len(outputs)), len(inputs)}
}

// Clone gives the same enclosure with memory of its own, for another goroutine.
func (e *Enclosure) Clone() *Enclosure {
	return &Enclosure{e.program, e.program.NewBox(len(e.box.Frame)), e.inputs}
}

// Cost is the number of operations in one evaluation.
func (e *Enclosure) Cost() int { return e.program.Len() + 1 }

// Over encloses the outputs. The result is valid until the next call.
func (e *Enclosure) Over(inputs []interval.Interval) []interval.Interval {
	copy(e.box.Frame, inputs)
	e.program.Enclose(e.box)
	return e.box.Frame[e.inputs:]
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
