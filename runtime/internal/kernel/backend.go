package kernel

import (
	"github.com/bestreply/bestreply/runtime/internal/native"
	"github.com/bestreply/bestreply/runtime/internal/threshold"
)

// Backend says when to generate machine code.
type Backend struct {
	ISA native.ISA
	// Always generates code even for programs that will run too little to repay it.
	Always bool
}

// worthGenerating is the number of lane evaluations at which generated code repays its making.
var worthGenerating = threshold.New("lanes worth generated code", 2500, 0)

// Target is a back end, with about how many lanes a program will be evaluated on. The zero Target
// is the tape.
type Target struct {
	Backend
	lanes float64
}

// For is the target for a program that will be evaluated on about so many lanes.
func (b Backend) For(lanes float64) Target { return Target{b, lanes} }

func (t Target) times(factor float64) Target { return t.For(t.lanes * factor) }

func (t Target) isa() native.ISA {
	if t.Always || t.lanes >= float64(worthGenerating.Get()) {
		return t.ISA
	}
	return native.None
}
