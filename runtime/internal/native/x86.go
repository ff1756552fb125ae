package native

import "encoding/binary"

// General registers. Generated code takes its arguments through DI, uses no stack and leaves SP, BP
// and R14 alone.
const rax, rcx, rdx, rbx, rsi, r8, r9, r10, r11 = 0, 1, 2, 3, 6, 8, 9, 10, 11

// x86 encodes primitives as AVX-512 if wide, and otherwise as AVX2 with FMA.
type x86 struct{ *assembler }

func newX86(a *assembler) encoder {
	a.bases = bases{frame: r8, data: r9, valid: r10, uniform: rsi, spill: rdx, constants: rbx}
	a.held = [2][]*value{vectors: make([]*value, a.width/2), masks: make([]*value, 8)}
	return x86{a}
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

func (x x86) emit(bytes ...byte) { x.code = append(x.code, bytes...) }
func (x x86) int32(v int)        { x.code = binary.LittleEndian.AppendUint32(x.code, uint32(v)) }

func (x x86) modRM(opcode byte, register int, rm operand) {
	if !rm.memory {
		x.emit(opcode, byte(0xC0|register&7<<3|rm.register&7))
		return
	}
	x.emit(opcode, byte(0x80|register&7<<3|rm.register&7)) // always 32 bits, as EVEX scales 8
	x.int32(rm.displacement)
}

func (x x86) vex(table, w, long, prefix int, opcode byte, register, second int, rm operand) {
	x.emit(0xC4, byte(^register&8<<4|0x40|^rm.register&8<<2|table), byte(w<<7|^second&15<<3|long<<2|prefix))
	x.modRM(opcode, register, rm)
}

// packed emits an instruction on packed doubles, under the given mask register.
func (x x86) packed(table int, opcode byte, register, second int, rm operand, mask int) {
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

func (x x86) fetch(class, register int, from operand) {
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

func (x x86) put(class, register int, to operand) {
	if class == masks {
		x.vex(1, 0, 0, 0, 0x91, register, 0, to)
	} else {
		x.packed(1, 0x11, register, 0, to, 0)
	}
}

// anywhere gives v as the one operand that may be in memory.
func (x x86) anywhere(v *value) operand {
	if v.register < 0 && (x.wide || !v.home.broadcast) && (len(v.uses) < 2 || v.uses[1] > v.uses[0]+8) {
		return v.home
	}
	return operand{register: x.inRegister(v)}
}

func (x x86) prologue() {
	x.emit(0x48, 0x8D, 0x1D) // lea rbx, constants
	x.int32(-len(x.code) - 4)
	for k, r := range []int{x.bases.frame, x.bases.data, x.bases.valid, x.bases.uniform, x.bases.spill, rcx} {
		x.emit(byte(0x48|r>>3<<2), 0x8B, byte(0x47|r&7<<3), byte(8*k)) // mov r, [rdi+8k]
	}
	x.emit(0x45, 0x31, 0xDB) // xor r11d, r11d
}

func (x x86) epilogue(top, lanes int) {
	for _, r := range x.bases.moving() {
		x.emit(0x49, 0x81, byte(0xC0|r&7)) // add r, bytes
		x.int32(8 * lanes)
	}
	x.emit(0x48, 0x83, 0xE9, byte(lanes), 0x0F, 0x8F) // sub rcx, lanes; jg top
	x.int32(top - len(x.code) - 4)
	x.emit(0x4C, 0x89, 0x5F, byte(flagOffset), 0xC5, 0xF8, 0x77, 0xC3) // mov [rdi+flag], r11; vzeroupper; ret
}

func (x x86) instruction(s *step, in []*value, result *value, position int32) {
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
		mask := x.inRegister(in[0])
		otherwise := x.inRegister(in[2])
		chosen := x.anywhere(in[1])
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

func (x x86) logic(op primitive, first, second int, finish func() int) {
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
func (x x86) fused(variant byte, in []*value, result *value, position int32) {
	if in[1].dies() && !in[2].dies() || in[0].register < 0 {
		in[0], in[1] = in[1], in[0]
	}
	opcode, target, second, last := 0xB8+variant, in[2], in[0], in[1]
	if !in[2].dies() && in[0].dies() {
		opcode, target, second, last = 0xA8+variant, in[0], in[1], in[2]
		if in[1].register < 0 && in[2].register >= 0 {
			opcode, second, last = 0x98+variant, in[2], in[1]
		}
	}
	middle, rm := x.inRegister(second), x.anywhere(last)
	x.packed(2, opcode, x.release(in, position, result, x.overwritable(target)), middle, rm, 0)
}
