package native

import (
	"encoding/binary"

	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// General registers. Generated code uses no stack and leaves SP, BP and R14 alone.
const (
	rax, rcx, rdx, rbx, rsi, r8, r9, r10, r11 = 0, 1, 2, 3, 6, 8, 9, 10, 11

	frameBase, dataBase, validBase, uniformBase, spillBase, constantBase = r8, r9, r10, rsi, rdx, rbx
)

// x86 encodes primitives as AVX-512 if wide, and otherwise as AVX2 with FMA.
type x86 struct {
	allocator
	wide bool
	code []byte
}

type encoding struct {
	table    int // the opcode map
	opcode   byte
	commutes bool
	imm      bool
}

var encodings = [...]encoding{
	add: {1, 0x58, true, false}, mul: {1, 0x59, true, false}, sub: {1, 0x5C, false, false}, div: {1, 0x5E, false, false},
	lesser: {1, 0x5D, false, false}, greater: {1, 0x5F, false, false}, sqrt: {1, 0x51, false, false},
	bitAnd: {1, 0x54, true, false}, bitOr: {1, 0x56, true, false}, bitXor: {1, 0x57, true, false},
	floor: {3, 0x09, false, true}, compare: {1, 0xC2, false, true},
	timesTwoTo: {2, 0x2C, false, false}, exponentOf: {2, 0x42, false, false}, mantissaOf: {3, 0x26, false, true},
	roughRsqrt: {2, 0x4E, false, false}, maskAnd: {1, 0x54, true, false}, maskOr: {1, 0x56, true, false},
}

func (x *x86) width() int {
	if x.wide {
		return 64
	}
	return 32
}

func (x *x86) emit(bytes ...byte) { x.code = append(x.code, bytes...) }
func (x *x86) int32(v int)        { x.code = binary.LittleEndian.AppendUint32(x.code, uint32(v)) }

func (x *x86) modRM(opcode byte, register int, rm operand) {
	if !rm.memory {
		x.emit(opcode, byte(0xC0|register&7<<3|rm.register&7))
		return
	}
	x.emit(opcode, byte(0x80|register&7<<3|rm.register&7)) // always 32 bits, as EVEX scales 8
	x.int32(rm.displacement)
}

func (x *x86) vex(table, w, long, prefix int, opcode byte, register, second int, rm operand) {
	x.emit(0xC4, byte(^register&8<<4|0x40|^rm.register&8<<2|table), byte(w<<7|^second&15<<3|long<<2|prefix))
	x.modRM(opcode, register, rm)
}

// packed emits an instruction on packed doubles, under the given mask register.
func (x *x86) packed(table int, opcode byte, register, second int, rm operand, mask int) {
	if !x.wide {
		w := 0
		if table == 2 && opcode >= 0x98 {
			w = 1
		}
		x.vex(table, w, 1, 1, opcode, register, second, rm)
		return
	}
	if rm.broadcast {
		mask |= 0x10
	}
	x.emit(0x62, byte(^register&8<<4|^rm.register&16<<2|^rm.register&8<<2|^register&16|table),
		byte(0x85|^second&15<<3), byte(0x40|^second&16>>1|mask))
	x.modRM(opcode, register, rm)
}

func (x *x86) fetch(class, register int, from operand) {
	switch {
	case class == masks:
		x.vex(1, 0, 0, 0, 0x90, register, 0, from) // kmovw
	case from.broadcast:
		from.broadcast = false
		x.packed(2, 0x19, register, 0, from, 0) // vbroadcastsd
	default:
		x.packed(1, 0x10, register, 0, from, 0) // vmovupd
	}
}

func (x *x86) put(class, register int, to operand) {
	if class == masks {
		x.vex(1, 0, 0, 0, 0x91, register, 0, to)
	} else {
		x.packed(1, 0x11, register, 0, to, 0)
	}
}

func (x *x86) spillSlot(slot int) operand {
	return operand{memory: true, register: spillBase, displacement: slot * x.width()}
}

// anywhere gives v as the one operand that may be in memory.
func (x *x86) anywhere(v *value) operand {
	if v.register < 0 && (x.wide || !v.home.broadcast) && (len(v.uses) < 2 || v.uses[1] > v.uses[0]+8) {
		return v.home
	}
	return operand{register: x.inRegister(v)}
}

// homes says where each load and constant lives, and writes the constants out.
func (x *x86) homes(b *builder) []value {
	values := make([]value, len(b.steps)+1)
	for k, s := range b.steps {
		v := &values[k+1]
		v.register, v.hasHome = -1, s.op < store
		v.home = operand{memory: true, register: frameBase, displacement: int(s.imm) * x.width()}
		switch {
		case s.isMask() && x.wide:
			v.class = masks
		case s.op == constant:
			v.home = operand{true, x.wide, constantBase, len(x.code)}
			for range 1 + 3*(64-x.width())/32 {
				x.code = binary.LittleEndian.AppendUint64(x.code, s.imm)
			}
		case s.op == validLanes:
			v.home.register = validBase
		case s.op == load && s.space == tape.Data:
			v.home.register = dataBase
		case s.op == load && s.space == tape.Uniform:
			v.home = operand{true, true, uniformBase, int(s.imm) * 8}
		}
	}
	return values
}

// assemble makes a loop that handles the given number of vectors a trip. The code takes a
// pointer to its arguments in DI.
func assemble(b *builder, copies int) (code []byte, entry, spillBytes int) {
	x := &x86{wide: b.wide, code: make([]byte, 0, 12*len(b.steps)+256)}
	x.allocator = allocator{mover: x, held: [2][]*value{make([]*value, x.width()/2), make([]*value, 8)}}
	values, order := x.homes(b), b.schedule()
	counts, pool := make([]int32, len(values)), make([]int32, 3*len(order))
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
	x.emit(make([]byte, -len(x.code)&63)...)
	entry = len(x.code)
	x.emit(0x48, 0x8D, 0x1D) // lea rbx, constants
	x.int32(-len(x.code) - 4)
	for k, r := range []int{frameBase, dataBase, validBase, uniformBase, spillBase, rcx} {
		x.emit(byte(0x48|r>>3<<2), 0x8B, byte(0x47|r&7<<3), byte(8*k)) // mov r, [rdi+8k]
	}
	x.emit(0x45, 0x31, 0xDB) // xor r11d, r11d
	top := len(x.code)
	var operands []*value
	for position, r := range order {
		operands = operands[:0]
		for _, arg := range b.at(r).args {
			if arg != 0 {
				operands = append(operands, &values[arg])
			}
		}
		x.instruction(b.at(r), operands, &values[r], int32(position))
	}
	for _, r := range []int{frameBase, dataBase, validBase} {
		x.emit(0x49, 0x81, byte(0xC0|r&7)) // add r, bytes
		x.int32(copies * x.width())
	}
	x.emit(0x48, 0x83, 0xE9, byte(copies*x.width()/8), 0x0F, 0x8F) // sub rcx, lanes; jg top
	x.int32(top - len(x.code) - 4)
	x.emit(0x4C, 0x89, 0x5F, 48, 0xC5, 0xF8, 0x77, 0xC3) // mov [rdi+48], r11; vzeroupper; ret
	return x.code, entry, x.spills * x.width()
}

func (x *x86) instruction(s *step, in []*value, result *value, position int32) {
	x.lock(in)
	finish := func() int { return x.release(in, position, result, -1) }
	switch e := encodings[min(s.op, maskOr)]; {
	case s.op == store:
		x.put(vectors, x.inRegister(in[0]), result.home)
		x.release(in, position, nil, -1)
	case s.op == raiseFlag:
		if from := (operand{register: x.inRegister(in[0])}); x.wide {
			x.vex(1, 0, 0, 1, 0x93, rax, 0, from) // kmovb
		} else {
			x.packed(1, 0x50, rax, 0, from, 0) // vmovmskpd
		}
		x.emit(0x41, 0x09, 0xC3) // or r11d, eax
		x.release(in, position, nil, -1)
	case s.op == mulAdd || s.op == mulSub || s.op == subMul:
		x.fused(2*byte(s.op-mulAdd), in, result, position)
	case s.op == blend:
		mask, otherwise, chosen := x.inRegister(in[0]), x.inRegister(in[2]), x.anywhere(in[1])
		if x.wide {
			x.packed(2, 0x65, finish(), otherwise, chosen, mask)
		} else {
			x.packed(3, 0x4B, finish(), otherwise, chosen, 0)
			x.emit(byte(mask << 4))
		}
	case s.op == shiftLeft || s.op == shiftRight:
		from := operand{register: x.inRegister(in[0])}
		x.packed(1, 0x73, 6-4*int(s.op-shiftLeft), finish(), from, 0)
		x.emit(byte(s.imm))
	case s.op >= maskAnd && (x.wide || s.op == maskNot):
		x.logic(s.op, x.inRegister(in[0]), x.inRegister(in[len(in)-1]), finish)
	default:
		if e.commutes && in[0].register < 0 {
			in[0], in[1] = in[1], in[0]
		}
		second := 0
		if len(in) == 2 {
			second = x.inRegister(in[0])
		}
		last := x.anywhere(in[len(in)-1])
		x.packed(e.table, e.opcode, finish(), second, last, 0)
		if s.op == floor {
			x.emit(9) // toward −∞, without exceptions
		} else if e.imm {
			x.emit(byte(s.imm))
		}
	}
}

func (x *x86) logic(op primitive, first, second int, finish func() int) {
	switch {
	case !x.wide: // a true mask is a NaN, so "ordered with itself" inverts it
		x.packed(1, 0xC2, finish(), first, operand{register: first}, 0)
		x.emit(7)
	case op == maskNot:
		x.vex(1, 0, 0, 0, 0x44, finish(), 0, operand{register: first})
	default:
		x.vex(1, 0, 1, 0, 0x41+4*byte(op-maskAnd), finish(), first, operand{register: second})
	}
}

// fused picks the form of a multiply-add that overwrites an operand no longer needed.
func (x *x86) fused(variant byte, in []*value, result *value, position int32) {
	dies := func(v *value) bool { return v.register >= 0 && len(v.uses) == 1 }
	if dies(in[1]) && !dies(in[2]) || in[0].register < 0 {
		in[0], in[1] = in[1], in[0]
	}
	opcode, target, second, last := 0xB8+variant, in[2], in[0], in[1]
	if !dies(in[2]) && dies(in[0]) {
		opcode, target, second, last = 0xA8+variant, in[0], in[1], in[2]
		if in[1].register < 0 && in[2].register >= 0 {
			opcode, second, last = 0x98+variant, in[2], in[1]
		}
	}
	middle, rm := x.inRegister(second), x.anywhere(last)
	register := target.register
	if !dies(target) {
		register = x.take(vectors)
		if target.register >= 0 {
			x.fetch(vectors, register, operand{register: target.register})
		} else {
			x.fetch(vectors, register, target.home)
		}
	}
	x.packed(2, opcode, x.release(in, position, result, register), middle, rm, 0)
}
