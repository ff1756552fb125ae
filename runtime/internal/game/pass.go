package game

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// Pass runs a Kernel over all players, in one evaluator's memory.
type Pass struct {
	evaluator *Evaluator
	size      int
	parts     []*part // by cohort
	work      func(*Lanes)
	item      func(worker, block int)
	// cold marks the workers that have yet to prefetch the profile in this round.
	cold []bool
	// seats holds a block of one for each member of each group, once InTurn has needed them.
	seats [][]Block
}

type part struct {
	*partCode
	data    []float64 // by block, slot and lane
	hasData []bool    // by block

	signals signals
	uniform []float64
	// The positions of the action ports, as in shared and loaded.
	sharedAt, loadedAt [][]int32

	workers []*Lanes
}

// NewPass compiles a kernel that no other evaluator shares, and binds it.
func (e *Evaluator) NewPass(rounds int, build func(c *Formulas, plan *kernel.Plan)) *Pass {
	return e.Bind(e.NewKernel(rounds, build))
}

// Bind gives a kernel of the evaluator's program its memory.
func (e *Evaluator) Bind(k *Kernel) *Pass {
	p := &Pass{evaluator: e, size: k.size, cold: make([]bool, e.Pool.Threads)}
	p.item = func(worker, block int) {
		if p.cold[worker] {
			p.cold[worker] = false
			prefetch(e.Inputs.Profile)
		}
		p.work(p.load(worker, e.blocks[block]))
	}
	for _, code := range k.parts {
		pt := &part{partCode: code, signals: code.signals.bind(e), uniform: kernel.Floats(code.uniforms), workers: make([]*Lanes, e.Pool.Threads)}
		if rows, c := len(code.byPlayer.nodes), code.cohort; rows > 0 {
			e.Pool.Reserve(c.blocks()*rows, c.Stride)
			pt.data, pt.hasData = kernel.Floats((c.blocks()*rows+1)*c.Stride), make([]bool, c.blocks())
		}
		for _, s := range code.shared {
			pt.sharedAt = append(pt.sharedAt, e.positions(s.port))
		}
		for _, s := range code.loaded {
			pt.loadedAt = append(pt.loadedAt, e.positions(s.port))
		}
		p.parts = append(p.parts, pt)
	}
	return p
}

// Each calls work for every block at a point, on all the pool's goroutines.
func (p *Pass) Each(at Point, work func(*Lanes)) {
	p.evaluator.enter(at)
	p.run(work)
	p.evaluator.leave()
}

// Serially is Each on one goroutine, in a fixed order, for the blocks that pass a test or for all.
func (p *Pass) Serially(at Point, wanted func(*Block) bool, work func(*Lanes)) {
	e := p.evaluator
	e.enter(at)
	p.prepare()
	for _, b := range e.blocks {
		if wanted == nil || wanted(b) {
			work(p.load(0, b))
		}
	}
	e.leave()
}

func (p *Pass) run(work func(*Lanes)) {
	e := p.evaluator
	p.prepare()
	if len(e.blocks) == 1 {
		work(p.load(0, e.blocks[0]))
		return
	}
	p.work = work
	for worker := range p.cold {
		p.cold[worker] = e.links >= e.Size && e.Size <= 1<<16
	}
	e.eachBlock(p.size, p.item)
}

// prepare brings the uniform values up to the evaluator's point.
func (p *Pass) prepare() {
	e := p.evaluator
	for _, pt := range p.parts {
		if pt.signals.function != nil {
			pt.signals.read(moment{e.episode, e.version}, e.Reach, pt.uniform)
		}
		for k, s := range pt.shared {
			if s.aggregate != nil {
				pt.uniform[s.slot] = e.sums[s.aggregate.index].total
			} else {
				pt.uniform[s.slot] = e.Inputs.Profile[pt.sharedAt[k][0]]
			}
		}
	}
}

// load fills a worker's frame for one block.
func (p *Pass) load(worker int, b *Block) *Lanes {
	e, pt := p.evaluator, p.parts[b.Cohort.Index]
	l := pt.workers[worker]
	if l == nil {
		l = pt.newLanes(e)
		l.Worker, pt.workers[worker] = worker, l
	}
	if l.Block != b {
		l.moveTo(b)
	}
	if l.timed != nil {
		l.loadTimed()
	}
	for _, s := range pt.owned {
		b.Gather(l.Row(s.slot), e.Inputs.Params[s.offset:])
	}
	x := e.Inputs.Profile
	l.LoadProfile(0, x)
	for k, s := range pt.loaded {
		if s.aggregate == nil {
			gather(l.Row(s.slot), x, pt.loadedAt[k][b.First:])
		} else {
			e.without(s.aggregate, l.Row(s.slot), b)
		}
	}
	return l
}

func gather(row, x []float64, positions []int32) {
	for ; len(row) >= 4; row, positions = row[4:], positions[4:] {
		at := (*[4]int32)(positions)
		row[0], row[1], row[2], row[3] = x[uint32(at[0])], x[uint32(at[1])], x[uint32(at[2])], x[uint32(at[3])]
	}
	for lane := range row {
		row[lane] = x[positions[lane]]
	}
}

// prefetch reads a number of each cache line, in order.
//
//go:noinline
func prefetch(x []float64) (bits uint64) {
	for k := 0; k < len(x); k += 8 {
		bits |= math.Float64bits(x[k])
	}
	return bits
}
