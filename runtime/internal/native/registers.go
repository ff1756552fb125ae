package native

import "math"

// An operand is a register, or memory at a base register plus a displacement.
type operand struct {
	memory, broadcast bool
	register          int
	displacement      int
}

// The register classes. AVX2 and NEON keep masks in vector registers.
const (
	vectors = iota
	masks
)

type value struct {
	class    int
	register int // or −1
	home     operand
	hasHome  bool
	spilled  bool
	next     int32   // the first of uses, or MaxInt32
	uses     []int32 // the positions of the instructions still to read it
}

func (v *value) setUses(uses []int32) {
	v.uses, v.next = uses, math.MaxInt32
	if len(uses) > 0 {
		v.next = uses[0]
	}
}

// dies reports whether v is in a register that the coming instruction reads last.
func (v *value) dies() bool { return v.register >= 0 && len(v.uses) == 1 }

// A mover emits the moves between registers and memory that allocation needs.
type mover interface {
	fetch(class, register int, from operand)
	put(class, register int, to operand)
}

// An allocator hands out registers in one pass, evicting the value whose next use is furthest.
type allocator struct {
	mover      mover
	bases      bases
	width      int // of a vector, in bytes
	held       [2][]*value
	locked     [2]uint32
	freeSpill  []operand
	spillBytes int
}

// lock protects the operands of the coming instruction from eviction.
func (a *allocator) lock(operands []*value) {
	a.locked = [2]uint32{0, 1} // mask register 0 cannot select
	for _, v := range operands {
		if v.register >= 0 {
			a.locked[v.class] |= 1 << v.register
		}
	}
}

// take returns a free register and locks it.
func (a *allocator) take(class int) int {
	best, furthest, held := -1, int32(-1), a.held[class]
	for r, v := range held {
		if a.locked[class]>>r&1 == 1 {
			continue
		}
		if v == nil {
			best = r
			break
		}
		if v.next > furthest {
			best, furthest = r, v.next
		}
	}
	if v := held[best]; v != nil {
		if !v.hasHome && len(v.uses) > 0 {
			a.spill(v)
		}
		v.register, held[best] = -1, nil
	}
	a.locked[class] |= 1 << best
	return best
}

func (a *allocator) spill(v *value) {
	if len(a.freeSpill) == 0 {
		a.freeSpill = append(a.freeSpill, operand{memory: true, register: a.bases.spill, displacement: a.spillBytes})
		a.spillBytes += a.width
	}
	last := len(a.freeSpill) - 1
	v.home, v.hasHome, v.spilled, a.freeSpill = a.freeSpill[last], true, true, a.freeSpill[:last]
	a.mover.put(v.class, v.register, v.home)
}

// inRegister brings v into a register.
func (a *allocator) inRegister(v *value) int {
	if v.register < 0 {
		v.register = a.take(v.class)
		a.held[v.class][v.register] = v
		a.mover.fetch(v.class, v.register, v.home)
	}
	return v.register
}

// overwritable gives a register that holds v and that the coming instruction may overwrite.
func (a *allocator) overwritable(v *value) int {
	if v.dies() {
		return v.register
	}
	register, from := a.take(v.class), v.home
	if v.register >= 0 {
		from = operand{register: v.register}
	}
	a.mover.fetch(v.class, register, from)
	return register
}

// release frees the operands that the instruction at the given position reads last, and gives
// result the wanted register, or any if that is negative.
func (a *allocator) release(operands []*value, position int32, result *value, wanted int) int {
	for _, v := range operands {
		if v.next != position {
			continue
		}
		v.setUses(v.uses[1:])
		if len(v.uses) == 0 && v.register >= 0 {
			a.held[v.class][v.register] = nil
			a.locked[v.class] &^= 1 << v.register
		}
	}
	if result != nil {
		if wanted < 0 {
			wanted = a.take(result.class)
		}
		result.register, a.held[result.class][wanted] = wanted, result
	}
	for _, v := range operands { // only now, or a spill above could take a slot that is still read
		if len(v.uses) == 0 && v.spilled {
			v.spilled, a.freeSpill = false, append(a.freeSpill, v.home)
		}
	}
	return wanted
}
