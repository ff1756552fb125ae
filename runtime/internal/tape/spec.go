// Package tape turns expressions into a register program and runs it, in plain Go, over lanes of
// numbers or over intervals. It runs everywhere, and is the oracle for generated code.
package tape

import (
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// Space is one of the memories that a program reads.
type Space uint8

// The spaces. In Frame and Data a slot is a row of Stride lanes; in Uniform it is one number.
const (
	Frame Space = iota
	Data
	Uniform
	constants
	registers
)

// Place is where a value is kept.
type Place struct {
	Space Space
	Slot  int
}

// Store writes a value to a slot of the frame.
type Store struct {
	Slot  int
	Value graph.Node
}

// Spec describes a program. All its loads happen before any of its stores.
type Spec struct {
	Graph  *graph.Graph
	Stores []Store
	// Sums are added up over the lanes. Only generated code takes them.
	Sums []graph.Node
	// Flag is a condition, or 0. Running reports whether it held in any lane.
	Flag graph.Node
	// Locate says where a node is already kept. It must answer for every leaf that is used.
	Locate func(graph.Node) (Place, bool)
	// Stride is the number of lanes in a slot.
	Stride int
}

// Roots lists the stored values, the sums, and then the flag.
func (s *Spec) Roots() []graph.Node {
	roots := make([]graph.Node, 0, len(s.Stores)+len(s.Sums)+1)
	for _, store := range s.Stores {
		roots = append(roots, store.Value)
	}
	roots = append(roots, s.Sums...)
	if s.Flag != 0 {
		roots = append(roots, s.Flag)
	}
	return roots
}

// Memory is what one goroutine runs programs on.
type Memory struct {
	// Rounds counts the rounds of iterative methods, which give up at MostRounds unless that is 0.
	Rounds, MostRounds   int
	Frame, Data, Uniform []float64
	Inputs               *graph.Inputs
	// Scratch belongs to whichever program is running, and grows as needed.
	Scratch []float64
	// Packed is a second memory of the same shape, made on demand, for a few of the lanes.
	Packed *Memory
	// Inner is the memory of a loop's body, made on demand, and Runs counts a body's runs on this one.
	Inner *Memory
	Runs  int
}

// Runner is a compiled program.
type Runner interface {
	// Run computes the first lanes lanes. It may leave rubbish in the others.
	Run(m *Memory, lanes int) (flag bool)
}

// Spend counts a round, and reports whether the method may make it.
func (m *Memory) Spend() bool {
	m.Rounds++
	if m.Rounds%64 == 0 && m.Inputs != nil && m.Inputs.Check != nil {
		m.Inputs.Check()
	}
	return m.MostRounds == 0 || m.Rounds < m.MostRounds
}
