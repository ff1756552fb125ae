// Package native compiles a register program to one fused loop of vector machine code. It is
// the only package that uses unsafe. Generated code reads and writes fixed offsets only, which
// Run checks against its memory, and its pages are never writable and executable at once.
package native

import (
	"runtime"
	"unsafe"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// MaxStride is the most lanes that one call handles. A stride must be a multiple of 8.
const MaxStride = 256

// valid, read at the right offset, is 1 in the lanes that count and 0 in the rest.
var valid = func() (lanes [2 * MaxStride]float64) {
	for l := range MaxStride {
		lanes[l] = 1
	}
	return lanes
}()

// Program is generated code. It is safe for concurrent use, and unmapped once unreachable.
type Program struct {
	entry   *byte
	stride  int
	need    [3]int // numbers in each space
	scratch int
	// The scratch memory starts with a row of partial sums, of this width, for each of so many sums.
	sums, width int
}

// arguments is laid out for the encoders' prologues.
type arguments struct {
	frame, data, valid, uniform, spill *float64
	lanes                              int
	flag                               uint64
}

const flagOffset = int(unsafe.Offsetof(arguments{}.flag))

// maxCode is how many bytes back a jump reaches on every instruction set.
const maxCode = 1 << 27

// Compile returns nil if the program needs an operation, or the system a permission, that is
// lacking, or if the self-test fails. The ranges must hold for every lane that is run.
func Compile(spec *tape.Spec, ranges graph.Ranges, isa ISA) *Program {
	if isa == None || !isa.Runs() || spec.Stride%8 != 0 || spec.Stride > MaxStride || !trusted(isa) {
		return nil
	}
	return generate(spec, ranges, isa)
}

func generate(spec *tape.Spec, ranges graph.Ranges, isa ISA) *Program {
	b, ok := expand(spec, ranges, isa == AVX512)
	if !ok {
		return nil
	}
	p := &Program{stride: spec.Stride, sums: len(spec.Sums)}
	for _, s := range b.steps {
		switch {
		case s.space == partialSums:
		case s.space == tape.Uniform:
			p.need[s.space] = max(p.need[s.space], int(s.imm)+1)
		case s.op == load || s.op == store:
			p.need[s.space] = max(p.need[s.space], (int(s.imm)+1)*spec.Stride)
		}
	}
	if max(p.need[0], p.need[1], p.need[2]) >= 1<<27 { // displacements are 32 bits
		return nil
	}
	vectorsInRow, copies := spec.Stride/isa.lanes(), 1
	if vectorsInRow%2 == 0 && len(b.steps) < 250 {
		copies = 2
	}
	p.width = copies * isa.lanes()
	code, entry, spillBytes := assemble(b.interleaved(copies, vectorsInRow), isa, copies, 8*p.sums*p.width)
	if len(code) > maxCode {
		return nil
	}
	pages, err := mapCode(code)
	if err != nil {
		return nil
	}
	p.entry, p.scratch = &pages[entry], spillBytes/8
	runtime.AddCleanup(p, unmapCode, pages)
	return p
}

// Run implements tape.Runner. Go does not preempt code that it does not know, so a collection waits
// for the call, which runs straight-line code on at most MaxStride lanes.
func (p *Program) Run(m *tape.Memory, lanes int) bool {
	if len(m.Frame) < p.need[tape.Frame] || len(m.Data) < p.need[tape.Data] || len(m.Uniform) < p.need[tape.Uniform] ||
		uint(lanes-1) >= uint(p.stride) {
		panic("native: memory too small for the program")
	}
	if len(m.Scratch) < p.scratch {
		m.Scratch = make([]float64, max(p.scratch, 64))
		return p.Run(m, lanes)
	}
	if p.sums > 0 {
		clear(m.Scratch[:p.sums*p.width])
	}
	var args arguments // a literal would be built aside and copied, which stalls the loads that follow
	args.frame = unsafe.SliceData(m.Frame)
	args.data = unsafe.SliceData(m.Data)
	args.uniform = unsafe.SliceData(m.Uniform)
	args.valid = &valid[MaxStride-lanes]
	args.spill = unsafe.SliceData(m.Scratch)
	args.lanes = lanes
	call(p.entry, &args)
	runtime.KeepAlive(p)
	return args.flag != 0
}

// PartialSums gives numbers that add up to one of the spec's Sums, as of the last run on m.
func (p *Program) PartialSums(m *tape.Memory, k int) []float64 {
	return m.Scratch[k*p.width:][:p.width]
}
