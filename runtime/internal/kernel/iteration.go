package kernel

import (
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// Iteration runs a program until it lowers its flag. A few slow lanes would hold up a whole block, so
// they are packed together and go on alone.
type Iteration struct {
	program tape.Runner
	stride  int
	active  int
	// The offsets of the rows that the program reads in the frame and the data, and that it writes.
	frame, data, written []int
}

// mostPacked is the most lanes that go on alone.
const mostPacked = 32

// CompileIteration finishes a program that leaves alone the lanes in which the variable active is 0.
func (p *Program) CompileIteration(active graph.Node) *Iteration {
	plan := p.plan
	l := &Iteration{stride: plan.Stride, active: plan.Slot(active) * plan.Stride}
	defer p.receive()()
	l.program = p.compile()
	plan.Graph.Walk(p.roots(), func(n graph.Node) bool {
		place, kept := plan.placed.Get(n)
		if kept && place.Space == tape.Frame {
			l.frame = append(l.frame, place.Slot*l.stride)
		} else if kept && place.Space == tape.Data {
			l.data = append(l.data, place.Slot*l.stride)
		}
		return !kept
	})
	for _, store := range p.stores {
		l.written = append(l.written, store.Slot*l.stride)
	}
	return l
}

// Run makes at most so many rounds, and reports whether the flag is still up.
func (l *Iteration) Run(m *tape.Memory, lanes, rounds int) bool {
	for ; rounds > 0; rounds-- {
		m.Rounds++
		if !l.program.Run(m, lanes) {
			return false
		}
		if lanes <= mostPacked {
			continue
		}
		var room [mostPacked]int
		if left := stragglers(m.Frame[l.active:][:lanes], room[:0:min(lanes/4, mostPacked)]); left != nil {
			return l.runPacked(m, left, rounds-1)
		}
	}
	return true
}

// stragglers lists the active lanes, or gives nil if there is no room for them all.
func stragglers(active []float64, lanes []int) []int {
	for lane, going := range active {
		if going > 0 {
			if len(lanes) == cap(lanes) {
				return nil
			}
			lanes = append(lanes, lane)
		}
	}
	return lanes
}

func (l *Iteration) runPacked(m *tape.Memory, lanes []int, rounds int) bool {
	if m.Packed == nil {
		m.Packed = &tape.Memory{Frame: Floats(len(m.Frame)), Data: Floats(len(m.Data)), Uniform: m.Uniform, Inputs: m.Inputs}
	}
	packed := m.Packed
	for k, lane := range lanes {
		for _, row := range l.frame {
			packed.Frame[row+k] = m.Frame[row+lane]
		}
		for _, row := range l.data {
			packed.Data[row+k] = m.Data[row+lane]
		}
	}
	going := l.Run(packed, len(lanes), rounds)
	for k, lane := range lanes {
		for _, row := range l.written {
			m.Frame[row+lane] = packed.Frame[row+k]
		}
	}
	return going
}
