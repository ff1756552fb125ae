package game

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/crew"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/native"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// Pass runs one family of programs over all players, at the game's current episode and profile.
// It supplies whatever the programs read that is not theirs: the own action, the ports, and the
// parts of their expressions that depend only on i, only on t, or on a table by both.
type Pass struct {
	game  *Game
	parts []*part // by cohort
	warm  bool
	work  func(*Lanes)
	item  func(worker, block int)
}

type part struct {
	cohort *Cohort
	plan   *kernel.Plan

	byPlayer []graph.Node
	data     []float64 // by block, slot and lane
	dataFrom *tape.Program
	dataAt   []bool // by block: whether its data is made

	signals        signals
	uniform        []float64
	uniforms       int
	shared, loaded []portSlot // the ports in Uniform and in the frame

	timed     []tape.Store
	timedFrom *tape.Program
	timedIn   int // the slot of i, before that of t

	workers []*Lanes
}

type portSlot struct {
	*port
	slot int
}

// Lanes is a block of players loaded for a pass. The own action is in the first slots.
type Lanes struct {
	*Block
	Memory tape.Memory

	part *part
	// The cohort's stride, and where its group's columns of the given size lie in a profile.
	stride, start, end, size int
}

// Row is one slot of the frame.
func (l *Lanes) Row(slot int) []float64 { return l.Memory.Frame[slot*l.stride:][:l.Lanes] }

// NewPass has build compile programs for each cohort. Rounds is about how often they will run.
func (gm *Game) NewPass(rounds int, build func(c *Cohort, plan *kernel.Plan)) *Pass {
	p := &Pass{game: gm}
	p.item = func(worker, block int) { p.work(p.Load(worker, gm.blocks[block])) }
	for _, c := range gm.Cohorts {
		g := gm.Graph
		pt := &part{cohort: c}
		exact := g.Steps(append([]graph.Node{c.Cost}, c.Excess...), graph.OnActions) != nil
		pt.plan = &kernel.Plan{
			Graph: g, Stride: c.Stride, Ranges: c.Ranges, Cheap: g.Cheapener(c.Ranges, exact), Outside: pt.hoist,
			// A dispatch on the tape costs as much as eight lanes.
			ISA: gm.Backend.For(float64(rounds) * float64(c.Count+8)),
		}
		for _, v := range c.Own {
			pt.plan.Hold(v.Node)
		}
		build(c, pt.plan)
		pt.finish()
		p.parts = append(p.parts, pt)
	}
	return p
}

func (pt *part) hoist(n graph.Node) (tape.Place, bool) {
	g := pt.plan.Graph
	switch op, deps := g.Op(n), g.Deps(n); {
	case op == graph.Port:
		p := pt.cohort.ports[g.Aux(n)]
		if !p.uniform(g) {
			pt.loaded = append(pt.loaded, portSlot{p, pt.plan.NewSlot()})
			return tape.Place{Slot: pt.plan.Slots() - 1}, true
		}
		pt.shared = append(pt.shared, portSlot{p, pt.uniforms})
	case deps&graph.Moving != 0 || op == graph.Variable:
		return tape.Place{}, false
	case deps == graph.OnPlayer:
		if g.ComparesWithConstant(n) {
			return tape.Place{}, false // one comparison is cheaper than a column
		}
		pt.byPlayer = append(pt.byPlayer, n)
		return tape.Place{Space: tape.Data, Slot: len(pt.byPlayer) - 1}, true
	case deps&graph.OnPlayer == 0:
		pt.signals.nodes, pt.signals.slots = append(pt.signals.nodes, n), append(pt.signals.slots, pt.uniforms)
	case native.Supports(op):
		return tape.Place{}, false
	default:
		pt.timed = append(pt.timed, tape.Store{Slot: pt.plan.NewSlot(), Value: n})
		return tape.Place{Slot: pt.plan.Slots() - 1}, true
	}
	pt.uniforms++
	return tape.Place{Space: tape.Uniform, Slot: pt.uniforms - 1}, true
}

func (pt *part) finish() {
	c, g := pt.cohort, pt.plan.Graph
	if len(pt.byPlayer)+len(pt.timed) > 0 {
		pt.timedIn = pt.plan.NewSlot()
		pt.plan.NewSlot()
	}
	compile := func(stores []tape.Store, player, episode tape.Place) *tape.Program {
		return tape.Compile(&tape.Spec{Graph: g, Stores: stores, Stride: c.Stride, Locate: func(n graph.Node) (tape.Place, bool) {
			if n == g.Player() {
				return player, true
			}
			return episode, n == g.Episode()
		}})
	}
	if len(pt.timed) > 0 {
		pt.timedFrom = compile(pt.timed, tape.Place{Slot: pt.timedIn}, tape.Place{Slot: pt.timedIn + 1})
	}
	if len(pt.byPlayer) > 0 {
		stores := make([]tape.Store, len(pt.byPlayer))
		for k, n := range pt.byPlayer {
			stores[k] = tape.Store{Slot: k, Value: n}
		}
		blocks := (c.Count + c.Stride - 1) / c.Stride
		if blocks*c.Stride*len(stores) > MaxLinks {
			crew.Fail(graph.ErrTooLarge)
		}
		pt.dataFrom = compile(stores, tape.Place{Space: tape.Data}, tape.Place{})
		pt.data, pt.dataAt = kernel.Floats((blocks*len(stores)+1)*c.Stride), make([]bool, blocks)
	}
	for _, p := range slices.Concat(pt.shared, pt.loaded) {
		c.Game.connect(c, p.port)
	}
	pt.uniform = kernel.Floats(pt.uniforms)
	pt.signals.compile(c.Game, pt.plan)
}

// Each calls work for every block, on all the crew's goroutines.
func (p *Pass) Each(work func(*Lanes)) {
	gm := p.game
	if p.Prepare(); len(gm.blocks) == 1 {
		work(p.Load(0, gm.blocks[0]))
		return
	}
	p.work = work
	gm.eachBlock(p.item)
}

// Prepare brings the pass up to the game's episode and profile. Each does so itself.
func (p *Pass) Prepare() {
	gm := p.game
	for _, pt := range p.parts {
		if len(pt.workers) < gm.Crew.Threads {
			pt.workers = append(pt.workers, make([]*Lanes, gm.Crew.Threads)...)
		}
		if len(pt.signals.nodes) > 0 {
			pt.signals.read(gm, pt.uniform)
		}
		for _, s := range pt.shared {
			if s.aggregate != nil {
				pt.uniform[s.slot] = s.aggregate.total
			} else {
				pt.uniform[s.slot] = gm.x[s.positions[0]]
			}
		}
	}
}

// Load fills a worker's frame for one block.
func (p *Pass) Load(worker int, b *Block) *Lanes {
	gm, pt := p.game, p.parts[b.Cohort.Index]
	l := pt.workers[worker]
	if l == nil || l.Block != b {
		l = pt.moveTo(worker, b)
	}
	if pt.timedFrom != nil {
		l.loadTimed()
	}
	l.LoadProfile(0, gm.x)
	for _, s := range pt.loaded {
		switch row, a := l.Row(s.slot), s.aggregate; {
		case a == nil:
			gather(row, gm.x, s.positions[b.First:])
		case a.subtracting:
			subtractFrom(row, a.terms[b.offset:], a.total)
		case a.op == graph.Add:
			sumWithout(row, a.terms[b.offset:], a.rest[b.index])
		default:
			leaveOneOut(a.op, row, a.terms[b.offset:][:b.Lanes], a.rest[b.index])
		}
	}
	return l
}

func (pt *part) moveTo(worker int, b *Block) *Lanes {
	if c, gr := pt.cohort, pt.cohort.Group; pt.workers[worker] == nil {
		pt.workers[worker] = &Lanes{
			Memory: tape.Memory{Frame: kernel.Floats(pt.plan.Slots() * c.Stride), Uniform: pt.uniform},
			part:   pt, stride: c.Stride, start: gr.Offset, end: gr.Position(gr.Dim(), 0), size: gr.Size,
		}
	}
	l := pt.workers[worker]
	l.Block = b
	l.loadData()
	return l
}

func (l *Lanes) loadTimed() {
	numberPlayers(l.Row(l.part.timedIn), l.Cohort.members, l.First)
	kernel.Fill(l.Row(l.part.timedIn+1), float64(l.Cohort.Game.episode))
	l.part.timedFrom.Run(&l.Memory, l.Lanes)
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

func (l *Lanes) loadData() {
	pt, c := l.part, l.Cohort
	if pt.dataFrom == nil {
		return
	}
	block, size := l.First/c.Stride, len(pt.byPlayer)*c.Stride
	l.Memory.Data = pt.data[block*size+l.First%c.Stride:][:size]
	if !pt.dataAt[block] {
		numberPlayers(l.Row(pt.timedIn), c.members, l.First)
		swapped := tape.Memory{Frame: l.Memory.Data, Data: l.Row(pt.timedIn), Scratch: l.Memory.Scratch}
		pt.dataFrom.Run(&swapped, l.Lanes)
		l.Memory.Scratch, pt.dataAt[block] = swapped.Scratch, true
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
	inputs[0], inputs[1] = float64(l.Cohort.Member(l.First+lane)+1), float64(l.Cohort.Game.episode)
	for _, s := range l.part.shared {
		inputs[2+s.number] = l.part.uniform[s.slot]
	}
	for _, s := range l.part.loaded {
		inputs[2+s.number] = l.Row(s.slot)[lane]
	}
}

// Fail reports trouble for one lane's player, at the given own action or, if nil, the current.
func (l *Lanes) Fail(trouble Trouble, lane int, own []float64) {
	gm, gr, member := l.Cohort.Game, l.Cohort.Group, l.Cohort.Member(l.First+lane)
	profile := slices.Clone(gm.x)
	for d, v := range own {
		profile[gr.Position(d, member)] = v
	}
	crew.Fail(&Fault{Trouble: trouble, Group: gr.Index, Member: member, Episode: gm.episode, Profile: profile})
}
