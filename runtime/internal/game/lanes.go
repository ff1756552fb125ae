package game

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// Lanes is a block of players loaded for a pass. The own action is in the first slots.
type Lanes struct {
	*Block
	Memory tape.Memory
	// Worker is the number of the goroutine that they belong to.
	Worker int

	evaluator       *Evaluator
	part            *part
	byPlayer, timed *kernel.Function
	// The cohort's stride, and where its group's columns of the given size lie in a profile.
	stride, start, end, size int
}

func (pt *part) newLanes(e *Evaluator) *Lanes {
	c, gr := pt.cohort, pt.cohort.Group
	l := &Lanes{
		Memory:    tape.Memory{Frame: kernel.Floats(pt.slots * c.Stride), Uniform: pt.uniform, Inputs: e.Inputs},
		evaluator: e, part: pt, stride: c.Stride, start: gr.Offset, end: gr.Position(gr.Dim(), 0), size: gr.Size,
	}
	if pt.byPlayer.code != nil {
		l.byPlayer = pt.byPlayer.code.Bind(e.Inputs)
	}
	if pt.timed.code != nil {
		l.timed = pt.timed.code.Bind(e.Inputs)
	}
	return l
}

// Row is one slot of the frame.
func (l *Lanes) Row(slot int) []float64 { return l.Memory.Frame[slot*l.stride:][:l.Lanes] }

// moveTo points Data at a block's rows, and computes those of the whole stride the first time.
func (l *Lanes) moveTo(b *Block) {
	pt, c := l.part, b.Cohort
	if l.byPlayer != nil {
		block, size := b.First/c.perBlock, len(pt.byPlayer.nodes)*c.Stride
		if first := block * c.perBlock; !pt.hasData[block] {
			lanes := min(c.perBlock, c.Count-first)
			numberPlayers(l.byPlayer.In(0)[:lanes], c.members, first)
			l.byPlayer.Run(lanes)
			copy(pt.data[block*size:], l.byPlayer.Outputs())
			pt.hasData[block] = true
		}
		l.Memory.Data = pt.data[block*size+b.First%c.perBlock:][:size]
	}
	l.Block = b
}

func (l *Lanes) loadTimed() {
	numberPlayers(l.timed.In(0)[:l.Lanes], l.Cohort.members, l.First)
	kernel.Fill(l.timed.In(1)[:l.Lanes], float64(l.evaluator.episode))
	l.timed.Run(l.Lanes)
	for k, slot := range l.part.timed.slots {
		copy(l.Row(slot), l.timed.Out(k))
	}
}

// LoadProfile copies the block's actions in a profile to the slots from first.
func (l *Lanes) LoadProfile(first int, x []float64) {
	for row, column := first*l.stride, l.start; column < l.end; row, column = row+l.stride, column+l.size {
		l.Gather(l.Memory.Frame[row:], x[column:])
	}
}

// StoreProfile is the reverse of LoadProfile.
func (l *Lanes) StoreProfile(x []float64, first int) {
	for row, column := first*l.stride, l.start; column < l.end; row, column = row+l.stride, column+l.size {
		l.Scatter(x[column:], l.Memory.Frame[row:])
	}
}

// Inputs gives one lane's values of Cohort.Inputs. Ports that the pass does not read are left.
func (l *Lanes) Inputs(lane int, inputs []float64) {
	inputs[0], inputs[1] = float64(l.Cohort.Member(l.First+lane)+1), float64(l.evaluator.episode)
	for _, s := range l.part.shared {
		inputs[2+s.number] = l.part.uniform[s.slot]
	}
	for _, s := range l.part.loaded {
		inputs[2+s.number] = l.Row(s.slot)[lane]
	}
}

// Action copies one lane's own action out of the frame.
func (l *Lanes) Action(lane int) []float64 {
	action := make([]float64, len(l.Cohort.Own))
	for d := range action {
		action[d] = l.Row(d)[lane]
	}
	return action
}

// Fail reports trouble for one lane's player, at the given own action or, if nil, the current.
func (l *Lanes) Fail(trouble Trouble, lane int, own []float64) {
	e := l.evaluator
	gr := l.Cohort.Group
	member := l.Cohort.Member(l.First + lane)
	profile := slices.Clone(e.Inputs.Profile)
	for d, v := range own {
		profile[gr.Position(d, member)] = v
	}
	pool.Fail(&Fault{Trouble: trouble, Group: gr.Index, Member: member, Episode: e.episode, Profile: profile})
}
