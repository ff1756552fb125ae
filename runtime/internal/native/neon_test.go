package native

import (
	"regexp"
	"strings"
	"testing"

	"golang.org/x/arch/arm64/arm64asm"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// These tests only read the code, so they run on every processor.

func disassemble(t *testing.T, code []byte) string {
	t.Helper()
	var lines []string
	for ; len(code) > 0; code = code[4:] {
		instruction, err := arm64asm.Decode(code)
		if err != nil {
			t.Fatalf("% x: %v", code[:4], err)
		}
		lines = append(lines, strings.TrimSpace(arm64asm.GNUSyntax(instruction)))
	}
	return strings.Join(lines, "; ")
}

func wantCode(t *testing.T, code []byte, want string) {
	t.Helper()
	if got := disassemble(t, code); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestNEONEncodesEachPrimitive(t *testing.T) {
	// The operands are in v21, v10 and v30. Each is read again (r), dies (d), or is in memory (m).
	cases := []struct {
		op       primitive
		imm      uint64
		operands string
		want     string
	}{
		{store, 0, "r", "str q21, [x1,#48]"},
		{raiseFlag, 0, "r", "orr v31.16b, v31.16b, v21.16b"},
		{add, 0, "rr", "fadd v0.2d, v21.2d, v10.2d"},
		{sub, 0, "rr", "fsub v0.2d, v21.2d, v10.2d"},
		{sub, 0, "rm", "ldr q0, [x2,#16]; fsub v0.2d, v21.2d, v0.2d"},
		{mul, 0, "rr", "fmul v0.2d, v21.2d, v10.2d"},
		{div, 0, "rr", "fdiv v0.2d, v21.2d, v10.2d"},
		{sqrt, 0, "r", "fsqrt v0.2d, v21.2d"},
		{lesser, 0, "rr", "fmin v0.2d, v21.2d, v10.2d"},
		{greater, 0, "rr", "fmax v0.2d, v21.2d, v10.2d"},
		{floor, 0, "r", "frintm v0.2d, v21.2d"},
		{mulAdd, 0, "rrd", "fmla v30.2d, v21.2d, v10.2d"},
		{mulAdd, 0, "ddr", "mov v0.16b, v30.16b; fmla v0.2d, v21.2d, v10.2d"},
		{mulAdd, 0, "rrm", "ldr q0, [x2,#32]; fmla v0.2d, v21.2d, v10.2d"},
		{mulSub, 0, "ddd", "fneg v0.2d, v30.2d; fmla v0.2d, v21.2d, v10.2d"},
		{subMul, 0, "rrd", "fmls v30.2d, v21.2d, v10.2d"},
		{bitAnd, 0, "rr", "and v0.16b, v21.16b, v10.16b"},
		{bitOr, 0, "rr", "orr v0.16b, v21.16b, v10.16b"},
		{bitXor, 0, "rr", "eor v0.16b, v21.16b, v10.16b"},
		{shiftLeft, 52, "r", "shl v0.2d, v21.2d, #52"},
		{shiftLeft, 63, "r", "shl v0.2d, v21.2d, #63"},
		{shiftRight, 52, "r", "ushr v0.2d, v21.2d, #52"},
		{blend, 0, "drr", "bsl v21.16b, v10.16b, v30.16b"},
		{blend, 0, "rdr", "bif v10.16b, v30.16b, v21.16b"},
		{blend, 0, "rrd", "bit v30.16b, v10.16b, v21.16b"},
		{blend, 0, "rmr", "ldr q0, [x2,#16]; bif v0.16b, v30.16b, v21.16b"},
		{blend, 0, "rrr", "mov v0.16b, v30.16b; bit v0.16b, v10.16b, v21.16b"},
		{compare, isEqual, "rr", "fcmeq v0.2d, v21.2d, v10.2d"},
		{compare, isUnequal, "rr", "fcmeq v0.2d, v21.2d, v10.2d; mvn v0.16b, v0.16b"},
		{compare, isLess, "rr", "fcmgt v0.2d, v10.2d, v21.2d"},
		{compare, isAtMost, "rr", "fcmge v0.2d, v10.2d, v21.2d"},
		{maskAnd, 0, "rr", "and v0.16b, v21.16b, v10.16b"},
		{maskOr, 0, "rr", "orr v0.16b, v21.16b, v10.16b"},
		{maskNot, 0, "r", "mvn v0.16b, v21.16b"},
	}
	checked := map[primitive]bool{}
	for _, c := range cases {
		a, e := newAssembler(NEON, 1)
		var in []*value
		for k, state := range c.operands {
			v := &value{register: -1, hasHome: true, home: operand{memory: true, register: a.bases.data, displacement: 16 * k}}
			v.setUses([]int32{0})
			if state == 'r' {
				v.setUses([]int32{0, 1})
			}
			if state != 'm' {
				v.register = []int{21, 10, 30}[k]
				a.held[vectors][v.register] = v
			}
			in = append(in, v)
		}
		a.lock(in)
		result := &value{home: operand{memory: true, register: a.bases.frame, displacement: 48}}
		e.instruction(&step{op: c.op, imm: c.imm}, in, result, 0)
		wantCode(t, a.code, c.want)
		checked[c.op] = true
	}
	for op := store; op <= maskNot; op++ {
		if onlyWide := op >= timesTwoTo && op <= roughRsqrt; !checked[op] && !onlyWide {
			t.Errorf("primitive %d has no case", op)
		}
	}
}

func TestNEONReachesFarMemory(t *testing.T) {
	a, e := newAssembler(NEON, 1)
	for _, c := range []struct {
		from operand
		want string
	}{
		{operand{true, false, 2, 0xFFF0}, "ldr q21, [x2,#65520]"},
		{operand{true, false, 2, 0x10000}, "add x9, x2, #0x10, lsl #12; ldr q21, [x9]"},
		{operand{true, false, 1, 0x10010}, "add x10, x1, #0x10, lsl #12; ldr q21, [x10,#16]"},
		{operand{true, false, 2, 0x10020}, "ldr q21, [x9,#32]"},
		{operand{true, false, 2, 0x3FFF0040}, "mov x11, #0x3f000000; add x11, x2, x11; add x11, x11, #0xff0, lsl #12; ldr q21, [x11,#64]"},
		{operand{true, true, 4, 0xFF8}, "add x8, x4, #0xff8; ld1r {v21.2d}, [x8]"},
		{operand{true, true, 4, 0x3008}, "add x12, x4, #0x3, lsl #12; add x8, x12, #0x8; ld1r {v21.2d}, [x8]"},
	} {
		a.code = nil
		e.fetch(vectors, 21, c.from)
		wantCode(t, a.code, c.want)
	}
}

func TestNEONEncodesTheLoop(t *testing.T) {
	const constants, body = 0x5040, 0x200000
	a, e := newAssembler(NEON, 1)
	a.code = make([]byte, constants)
	e.prologue()
	wantCode(t, a.code[constants:], "adrp x7, .+0xffffffffffffb000; ldp x1, x2, [x0]; ldp x3, x4, [x0,#16]; ldp x5, x6, [x0,#32]; movi v31.2d, #0x0")

	a.code = make([]byte, body)
	e.epilogue(20, 4) // as far from the start as the jump is from the body's end
	wantCode(t, a.code[body:], "add x1, x1, #0x20; add x2, x2, #0x20; add x3, x3, #0x20; subs x6, x6, #0x4; "+
		"b.le .+0x8; b .+0xffffffffffe00000; addp d31, v31.2d; str d31, [x0,#48]; ret")
}

func TestNEONLeavesReservedRegistersAlone(t *testing.T) {
	spec := sampleProgram(MaxStride)
	for k := range 50 {
		value := spec.Graph.Apply(graph.Pow, spec.Stores[k].Value, spec.Stores[k/2].Value)
		spec.Stores = append(spec.Stores, tape.Store{Slot: 40 * (k + 1), Value: value})
	}
	b, _ := expand(spec, func(graph.Node) interval.Interval { return interval.Anything(interval.Moving) }, false)
	code, entry, _ := assemble(b.interleaved(2, MaxStride/2), NEON, 2, 0)
	text := disassemble(t, code[entry:])
	if !strings.Contains(text, "x15") {
		t.Error("the program is too small to need every register")
	}
	if found := regexp.MustCompile(`\b([xw](1[6-9]|2\d|30)|w?sp)\b`).FindString(text); found != "" {
		t.Errorf("the code uses %s", found)
	}
}
