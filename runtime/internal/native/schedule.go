package native

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// window is how many ready steps the scheduler chooses among. A wider one overlaps more chains
// and spills more registers.
const window = 8

func latency(op primitive) int32 {
	switch op {
	case div, sqrt:
		return 15
	case mul, mulAdd, mulSub, subMul, compare, roughRsqrt, timesTwoTo:
		return 4
	}
	return 2
}

// schedule orders the computing steps so that independent chains overlap: among the earliest
// steps whose operands are made, it takes the one that can start first, then the most urgent.
func (b *builder) schedule() []ref {
	count := len(b.steps) + 1
	users := b.users()
	height := make([]int32, count)
	waiting := make([]int32, count)
	readyAt := make([]int32, count)
	for r := ref(count - 1); r > 0; r-- {
		for _, user := range users[r] {
			height[r] = max(height[r], height[user])
			waiting[user]++
		}
		height[r] += latency(b.at(r).op)
	}
	var order, ready []ref
	next, clock := ref(1), int32(0) // steps below next have been looked at
	for {
		for ; len(ready) < window && int(next) < count && (len(ready) == 0 || next < ready[0]+40*window); next++ {
			if b.at(next).op >= store && waiting[next] == 0 {
				ready = append(ready, next)
			}
		}
		if len(ready) == 0 {
			return order
		}
		b.tick()
		best := 0
		for k, r := range ready[:min(len(ready), window)] {
			start := max(readyAt[r], clock)
			least := max(readyAt[ready[best]], clock)
			if start < least || start == least && height[r] > height[ready[best]] {
				best = k
			}
		}
		r := ready[best]
		ready, order = slices.Delete(ready, best, best+1), append(order, r)
		clock = max(clock, readyAt[r]) + 1
		for _, user := range users[r] {
			readyAt[user] = max(readyAt[user], clock+3*latency(b.at(r).op)) // three steps issue a cycle
			waiting[user]--
			if waiting[user] == 0 && user < next {
				at, _ := slices.BinarySearch(ready, user)
				ready = slices.Insert(ready, at, user)
			}
		}
	}
}

// users lists, for each computing step, those that must follow it: its readers, and any store
// that overwrites a slot it reads.
func (b *builder) users() [][]ref {
	overwrites := map[uint64]ref{}
	counts := make([]int32, len(b.steps)+1)
	for k, s := range b.steps {
		if s.op == store && s.space == tape.Frame {
			overwrites[s.imm] = ref(k + 1)
		}
	}
	each := func(visit func(before, after ref)) {
		for k := range b.steps {
			b.tick()
			for _, arg := range b.steps[k].args {
				if arg == 0 {
					break
				}
				if from := b.at(arg); from.op >= store {
					visit(arg, ref(k+1))
				} else if from.op == load && from.space == tape.Frame && overwrites[from.imm] != 0 {
					visit(ref(k+1), overwrites[from.imm])
				}
			}
		}
	}
	total := 0
	each(func(before, _ ref) { counts[before]++; total++ })
	users, pool := make([][]ref, len(counts)), make([]ref, total)
	for r, n := range counts {
		users[r], pool = pool[:0:n], pool[n:]
	}
	each(func(before, after ref) { users[before] = append(users[before], after) })
	return users
}

// interleaved repeats the steps for several vectors, which share constants and uniform values.
// A slot's number becomes its offset in vectors.
func (b *builder) interleaved(copies, vectorsInRow int) *builder {
	out := &builder{wide: b.wide, steps: b.steps[:0], tick: b.tick}
	if copies > 1 {
		out.steps = make([]step, 0, copies*len(b.steps))
	}
	first := make([]ref, len(b.steps)+1)
	shared := func(s *step) bool { return s.op == constant || s.op == load && s.space == tape.Uniform }
	for k := range b.steps {
		first[k+1] = ref(len(out.steps) + 1)
		for c := range copies {
			s := b.steps[k]
			if shared(&s) {
				out.append(s)
				break
			}
			for a, arg := range s.args {
				if arg != 0 {
					s.args[a] = first[arg]
					if !shared(b.at(arg)) {
						s.args[a] += ref(c)
					}
				}
			}
			if s.space == partialSums {
				s.imm = s.imm*uint64(copies) + uint64(c)
			} else if s.op == load || s.op == store || s.op == validLanes {
				s.imm = s.imm*uint64(vectorsInRow) + uint64(c)
			}
			out.append(s)
		}
	}
	return out
}
