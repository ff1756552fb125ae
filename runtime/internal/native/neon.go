package native

import (
	"encoding/binary"
	"slices"
)

// General registers. Generated code uses no stack and only X0 to X15, so it leaves alone the
// linker's X16 and X17, the platform's X18, and Go's X27, X28 (the goroutine), X29 and X30. A signal
// handler thus finds what it expects.
const (
	xArguments = 0
	xCount     = 6
	xAddress   = 8 // of one uniform value
	xFirstPage = 9 // this and the rest point to far pages
	xPages     = 7

	// vFlag gathers the masks that raise the flag. The vector registers below it are allocated.
	vFlag = 31
)

// neonBases and xCount follow the order of the arguments, which are loaded in pairs.
var neonBases = bases{frame: 1, data: 2, valid: 3, uniform: 4, spill: 5, constants: 7}

// Instructions with their operand fields zero. Those on vectors take two doubles, or 16 bytes.
const (
	armADD    = 0x8B000000
	armADDImm = 0x91000000
	armADRP   = 0x90000000
	armB      = 0x14000000
	armBLE    = 0x5400000D
	armLDP    = 0xA9400000
	armMOVZ16 = 0xD2A00000 // shifted left by 16
	armRET    = 0xD65F03C0
	armSUBS   = 0xF1000000

	armLD1R = 0x4D40CC00
	armLDRQ = 0x3DC00000
	armSTRD = 0xFD000000
	armSTRQ = 0x3D800000

	armADDP   = 0x5EF1B800
	armAND    = 0x4E201C00
	armBIF    = 0x6EE01C00
	armBIT    = 0x6EA01C00
	armBSL    = 0x6E601C00
	armEOR    = 0x6E201C00
	armFADD   = 0x4E60D400
	armFCMEQ  = 0x4E60E400
	armFCMGE  = 0x6E60E400
	armFCMGT  = 0x6EE0E400
	armFDIV   = 0x6E60FC00
	armFMAX   = 0x4E60F400
	armFMIN   = 0x4EE0F400
	armFMLA   = 0x4E60CC00
	armFMLS   = 0x4EE0CC00
	armFMUL   = 0x6E60DC00
	armFNEG   = 0x6EE0F800
	armFRINTM = 0x4E619800
	armFSQRT  = 0x6EE1F800
	armFSUB   = 0x4EE0D400
	armMOVI0  = 0x6F00E400
	armNOT    = 0x6E205800
	armORR    = 0x4EA01C00
	armSHL    = 0x4F405400
	armUSHR   = 0x6F400400
)

// neonEncodings has the primitives that are one instruction with the same operands.
var neonEncodings = [...]uint32{
	add: armFADD, sub: armFSUB, mul: armFMUL, div: armFDIV, sqrt: armFSQRT,
	lesser: armFMIN, greater: armFMAX, floor: armFRINTM,
	bitAnd: armAND, bitOr: armORR, bitXor: armEOR,
	maskAnd: armAND, maskOr: armORR, maskNot: armNOT,
}

// A page is a stretch of memory within reach of one register, by its base and where it starts.
type page struct{ base, start int }

// neon encodes primitives for arm64.
type neon struct {
	*assembler
	// pages says where the registers from xFirstPage point. They are reused in turn.
	pages    [xPages]page
	nextPage int
}

func newNEON(a *assembler) encoder {
	a.bases = neonBases
	a.held[vectors] = make([]*value, vFlag)
	return &neon{assembler: a}
}

// emit fills the fields at bits 0, 5 and 16: as a rule the destination and two sources.
func (n *neon) emit(opcode uint32, to, first, second int) {
	n.code = binary.LittleEndian.AppendUint32(n.code, opcode|uint32(to|first<<5|second<<16))
}

// immediate emits an instruction that has a number of up to 12 bits in place of a second source.
func (n *neon) immediate(opcode uint32, to, from, number int) {
	n.emit(opcode|uint32(number)<<10, to, from, 0)
}

// reach gives a register from which the operand lies less than 2^bits bytes on, and how far.
func (n *neon) reach(o operand, bits int) (register, offset int) {
	offset = o.displacement & (1<<bits - 1)
	start := o.displacement - offset
	if start == 0 {
		return o.register, offset
	}
	wanted := page{o.register, start}
	if k := slices.Index(n.pages[:], wanted); k >= 0 {
		return xFirstPage + k, offset
	}
	register = xFirstPage + n.nextPage
	n.pages[n.nextPage] = wanted
	n.nextPage = (n.nextPage + 1) % xPages
	from := o.register
	if high := start >> 24; high != 0 {
		n.emit(armMOVZ16, register, high<<8, 0)
		n.emit(armADD, register, from, register)
		from = register
	}
	n.immediate(armADDImm|1<<22, register, from, start>>12&0xFFF) // shifted left by 12
	return register, offset
}

func (n *neon) fetch(_, register int, from operand) {
	switch {
	case !from.memory:
		n.emit(armORR, register, from.register, from.register)
	case from.broadcast: // LD1R takes no offset
		base, offset := n.reach(from, 12)
		n.immediate(armADDImm, xAddress, base, offset)
		n.emit(armLD1R, register, xAddress, 0)
	default:
		base, offset := n.reach(from, 16)
		n.immediate(armLDRQ, register, base, offset/16)
	}
}

func (n *neon) put(_, register int, to operand) {
	base, offset := n.reach(to, 16)
	n.immediate(armSTRQ, register, base, offset/16)
}

func (n *neon) prologue() {
	back := -(len(n.code) >> 12) // the constants start a page
	n.emit(armADRP|uint32(back&3)<<29, n.bases.constants, back>>2&(1<<19-1), 0)
	for k, pair := range [][2]int{{n.bases.frame, n.bases.data}, {n.bases.valid, n.bases.uniform}, {n.bases.spill, xCount}} {
		n.emit(armLDP|uint32(2*k<<15|pair[1]<<10), pair[0], xArguments, 0)
	}
	n.emit(armMOVI0, vFlag, 0, 0)
}

func (n *neon) epilogue(top, lanes int) {
	for _, r := range n.bases.moving() {
		n.immediate(armADDImm, r, r, 8*lanes)
	}
	n.immediate(armSUBS, xCount, xCount, lanes)
	n.emit(armBLE, 0, 2, 0) // over the jump, as a conditional one reaches only 1 MB
	n.emit(armB|uint32((top-len(n.code))/4&(1<<26-1)), 0, 0, 0)
	n.emit(armADDP, vFlag, vFlag, 0)
	n.immediate(armSTRD, vFlag, xArguments, flagOffset/8)
	n.emit(armRET, 0, 0, 0)
}

func (n *neon) instruction(s *step, in []*value, result *value, position int32) {
	switch s.op {
	case mulAdd:
		n.accumulate(armFMLA, in[2], in[0], in[1], in, result, position)
		return
	case subMul:
		n.accumulate(armFMLS, in[2], in[0], in[1], in, result, position)
		return
	case blend:
		n.blend(in, result, position)
		return
	}
	var from [3]int
	for k, v := range in {
		from[k] = n.inRegister(v)
	}
	switch s.op {
	case store:
		n.put(vectors, from[0], result.home)
		n.release(in, position, nil, -1)
	case raiseFlag:
		n.emit(armORR, vFlag, vFlag, from[0])
		n.release(in, position, nil, -1)
	case mulSub: // into a new register, as the factors are read after it is written
		to := n.release(in, position, result, n.take(vectors))
		n.emit(armFNEG, to, from[2], 0)
		n.emit(armFMLA, to, from[0], from[1])
	case shiftLeft:
		n.emit(armSHL, n.release(in, position, result, -1), from[0], int(s.imm))
	case shiftRight:
		n.emit(armUSHR, n.release(in, position, result, -1), from[0], 64-int(s.imm))
	case compare:
		n.compare(s.imm, n.release(in, position, result, -1), from[0], from[1])
	default:
		n.emit(neonEncodings[s.op], n.release(in, position, result, -1), from[0], from[1])
	}
}

// accumulate emits an instruction that overwrites its operand target.
func (n *neon) accumulate(opcode uint32, target, first, second *value, in []*value, result *value, position int32) {
	x, y := n.inRegister(first), n.inRegister(second)
	n.emit(opcode, n.release(in, position, result, n.overwritable(target)), x, y)
}

// blend picks the form that overwrites an operand no longer needed, or else one that must be loaded anyway.
func (n *neon) blend(in []*value, result *value, position int32) {
	mask, chosen, otherwise := in[0], in[1], in[2]
	switch {
	case mask.dies():
		n.accumulate(armBSL, mask, chosen, otherwise, in, result, position)
	case chosen.dies() || chosen.register < 0 && !otherwise.dies():
		n.accumulate(armBIF, chosen, otherwise, mask, in, result, position)
	default:
		n.accumulate(armBIT, otherwise, chosen, mask, in, result, position)
	}
}

func (n *neon) compare(predicate uint64, to, x, y int) {
	switch predicate {
	case isLess:
		n.emit(armFCMGT, to, y, x)
	case isAtMost:
		n.emit(armFCMGE, to, y, x)
	case isEqual:
		n.emit(armFCMEQ, to, x, y)
	case isUnequal:
		n.emit(armFCMEQ, to, x, y)
		n.emit(armNOT, to, to, 0)
	}
}
