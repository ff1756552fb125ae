package native

import (
	"encoding/binary"

	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// An encoder is all that differs between instruction sets: their encodings and their registers.
type encoder interface {
	mover
	// prologue loads the base registers and the count of lanes from the arguments.
	prologue()
	instruction(s *step, in []*value, result *value, position int32)
	// epilogue moves on by so many lanes and jumps to top while any remain. Then it stores the flag and returns.
	epilogue(top, lanes int)
}

// bases names the general register that points to each memory.
type bases struct{ frame, data, valid, uniform, spill, constants int }

// moving lists those that advance with the lanes.
func (b bases) moving() [3]int { return [3]int{b.frame, b.data, b.valid} }

// An assembler holds what an encoder writes to. The code starts with its constants.
type assembler struct {
	allocator
	code []byte
	// wide says that masks have registers of their own, and that any operand can be broadcast.
	wide bool
}

// assemble makes a loop that handles the given number of vectors a trip. Its spills come after
// so many bytes of partial sums.
func assemble(b *builder, isa ISA, copies, sumBytes int) (code []byte, entry, spillBytes int) {
	a, e := newAssembler(isa, len(b.steps))
	a.spillBytes = sumBytes
	values, order := a.homes(b), b.schedule()
	findUses(b, values, order)
	a.code = append(a.code, make([]byte, -len(a.code)&63)...)
	entry = len(a.code)
	e.prologue()
	top := len(a.code)
	var operands []*value
	for position, r := range order {
		b.tick()
		operands = operands[:0]
		for _, arg := range b.at(r).args {
			if arg != 0 {
				operands = append(operands, &values[arg])
			}
		}
		a.lock(operands)
		e.instruction(b.at(r), operands, &values[r], int32(position))
	}
	e.epilogue(top, copies*isa.lanes())
	return a.code, entry, a.spillBytes
}

func newAssembler(isa ISA, steps int) (*assembler, encoder) {
	a := &assembler{code: make([]byte, 0, 12*steps+256), wide: isa == AVX512}
	a.width = 8 * isa.lanes()
	e := instructionSets[isa].newEncoder(a)
	a.mover = e
	return a, e
}

// homes says where each load and constant lives, and writes the constants out.
func (a *assembler) homes(b *builder) []value {
	values := make([]value, len(b.steps)+1)
	for k, s := range b.steps {
		v := &values[k+1]
		v.register, v.hasHome = -1, s.op < store
		v.home = operand{memory: true, register: a.bases.frame, displacement: int(s.imm) * a.width}
		switch {
		case s.isMask() && a.wide:
			v.class = masks
		case s.op == constant:
			v.home = a.constant(s.imm)
		case s.op == validLanes:
			v.home.register = a.bases.valid
		case s.space == partialSums:
			v.home.register = a.bases.spill
		case s.op == load && s.space == tape.Data:
			v.home.register = a.bases.data
		case s.op == load && s.space == tape.Uniform:
			v.home = operand{true, true, a.bases.uniform, int(s.imm) * 8}
		}
	}
	return values
}

// constant writes a whole vector, unless broadcasting is free.
func (a *assembler) constant(bits uint64) operand {
	home := operand{true, a.wide, a.bases.constants, len(a.code)}
	lanes := a.width / 8
	if a.wide {
		lanes = 1
	}
	for range lanes {
		a.code = binary.LittleEndian.AppendUint64(a.code, bits)
	}
	return home
}

// findUses tells each value the positions in order at which it is read.
func findUses(b *builder, values []value, order []ref) {
	counts := make([]int32, len(values))
	pool := make([]int32, 3*len(order))
	for _, r := range order {
		for _, arg := range b.at(r).args {
			counts[arg]++
		}
	}
	for r, count := range counts[1:] {
		values[r+1].setUses(pool[:0:count])
		pool = pool[count:]
	}
	for position, r := range order {
		for _, arg := range b.at(r).args {
			if v := &values[arg]; arg != 0 && (len(v.uses) == 0 || v.uses[len(v.uses)-1] != int32(position)) {
				v.setUses(append(v.uses, int32(position)))
			}
		}
	}
}
