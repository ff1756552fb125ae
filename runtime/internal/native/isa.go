package native

import "slices"

// ISA is an instruction set.
type ISA int

// The instruction sets, with the slower first where a processor has two. None is the tape.
const (
	None ISA = iota
	AVX2
	AVX512
	NEON
)

var instructionSets = [...]struct {
	name       string
	lanes      int // in a vector
	newEncoder func(*assembler) encoder
}{
	None:   {name: "tape"},
	AVX2:   {"avx2", 4, newX86},
	AVX512: {"avx512", 8, newX86},
	NEON:   {"neon", 2, newNEON},
}

func (isa ISA) String() string { return instructionSets[isa].name }

func (isa ISA) lanes() int { return instructionSets[isa].lanes }

// Runs reports whether this processor and system run the instruction set.
func (isa ISA) Runs() bool { return isa == None || processorHas(isa) }

// All lists the instruction sets, from None.
func All() []ISA {
	all := make([]ISA, len(instructionSets))
	for k := range all {
		all[k] = ISA(k)
	}
	return all
}

// Available lists those that this machine runs, from None to the fastest.
func Available() []ISA {
	return slices.DeleteFunc(All(), func(isa ISA) bool { return !isa.Runs() })
}

// Best is the fastest instruction set that this machine runs.
func Best() ISA { return slices.Max(Available()) }
