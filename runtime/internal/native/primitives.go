package native

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// A primitive is one of the vector operations that an instruction set must encode.
type primitive uint8

const (
	constant primitive = iota
	load
	validLanes // a mask in memory of the lanes that hold players
	store
	raiseFlag

	add
	sub
	mul
	div
	sqrt
	lesser  // NaN if the second operand is, and either operand if only the first is
	greater // likewise
	floor
	mulAdd // a·b + c
	mulSub // a·b − c
	subMul // c − a·b
	bitAnd
	bitOr
	bitXor
	shiftLeft
	shiftRight
	blend // mask ? a : b

	// AVX-512 only.
	timesTwoTo
	exponentOf
	mantissaOf
	roughRsqrt

	// These give masks.
	compare
	maskAnd
	maskOr
	maskNot
)

// Predicates of compare, numbered as on x86. Only isUnequal holds for NaN.
const (
	isEqual   = 0x00
	isUnequal = 0x04
	isLess    = 0x11
	isAtMost  = 0x12
)

// partialSums is a space whose slots are one vector each, and so do not advance with the lanes.
const partialSums tape.Space = math.MaxUint8

// A ref is one more than the position of a step.
type ref int32

type step struct {
	op    primitive
	space tape.Space
	args  [3]ref
	imm   uint64 // a constant's bits, a slot, a predicate or a shift
}

func (s *step) isMask() bool { return s.op >= compare }

// A builder makes a list of primitives, sharing equal ones.
type builder struct {
	steps []step
	known map[step]ref
	wide  bool // AVX-512
	// sharing is set within a function's expansion, parts of which another may need. Elsewhere
	// the graph has already shared all that is equal.
	sharing bool
	// tick is the graph's Tick, by which a long compilation is stopped.
	tick func()
}

func (b *builder) make(s step) ref {
	if s.op > validLanes && !b.sharing {
		return b.append(s)
	}
	if r, ok := b.known[s]; ok {
		return r
	}
	r := b.append(s)
	b.known[s] = r
	return r
}

func (b *builder) append(s step) ref {
	b.tick()
	b.steps = append(b.steps, s)
	return ref(len(b.steps))
}

func (b *builder) at(r ref) *step { return &b.steps[r-1] }

func (b *builder) op(op primitive, args ...ref) ref { return b.with(op, 0, args...) }

func (b *builder) with(op primitive, imm uint64, args ...ref) ref {
	s := step{op: op, imm: imm}
	copy(s.args[:], args)
	return b.make(s)
}

func (b *builder) bits(bits uint64) ref { return b.with(constant, bits) }
func (b *builder) k(value float64) ref  { return b.bits(math.Float64bits(value)) }
func (b *builder) add(x, y ref) ref     { return b.op(add, x, y) }
func (b *builder) sub(x, y ref) ref     { return b.op(sub, x, y) }
func (b *builder) mul(x, y ref) ref     { return b.op(mul, x, y) }
func (b *builder) div(x, y ref) ref     { return b.op(div, x, y) }
func (b *builder) fma(x, y, z ref) ref  { return b.op(mulAdd, x, y, z) }
func (b *builder) fnma(x, y, z ref) ref { return b.op(subMul, x, y, z) }
func (b *builder) less(x, y ref) ref    { return b.with(compare, isLess, x, y) }
func (b *builder) equal(x, y ref) ref   { return b.with(compare, isEqual, x, y) }
func (b *builder) pick(c, x, y ref) ref { return b.op(blend, c, x, y) }
func (b *builder) abs(x ref) ref        { return b.op(bitAnd, x, b.bits(1<<63-1)) }
func (b *builder) neg(x ref) ref        { return b.op(bitXor, x, b.bits(1<<63)) }

// signedAs gives a non-negative value the sign of x.
func (b *builder) signedAs(value, x ref) ref {
	return b.op(bitXor, value, b.op(bitAnd, x, b.bits(1<<63)))
}

// clamp lets NaN through.
func (b *builder) clamp(x ref, lo, hi float64) ref {
	return b.op(lesser, b.k(hi), b.op(greater, b.k(lo), x))
}

// polynomial uses Estrin's scheme, whose chain of dependent steps is short.
func (b *builder) polynomial(x ref, coefficients []float64) ref {
	terms := make([]ref, len(coefficients))
	for k, c := range coefficients {
		terms[k] = b.k(c)
	}
	for {
		paired := terms[:0]
		for ; len(terms) > 1; terms = terms[2:] {
			paired = append(paired, b.fma(x, terms[1], terms[0]))
		}
		terms = append(paired, terms...)
		if len(terms) == 1 {
			return terms[0]
		}
		x = b.mul(x, x)
	}
}
