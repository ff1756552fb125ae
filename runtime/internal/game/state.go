package game

import (
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// state is the episode and profile that passes evaluate at.
type state struct {
	episode int
	x       []float64
	// turns counts the changes to knobs.
	turns int

	aggregates, totalled []*aggregate
	terms                *Pass
	termParts            []termPart // by cohort
	sumBlock             func(*Lanes)
	sumPlain             func(worker, block int)
	roaming              []func() // each re-aims a port whose index depends on t
	aimedAt              [2]int
	// oneThread says that a round is too short to repay sharing.
	oneThread bool
}

type termPart struct {
	program tape.Runner
	slots   []int // by aggregate
}

// Episode is the episode last given to At.
func (gm *Game) Episode() int { return gm.episode }

// Profile is the profile last given to At.
func (gm *Game) Profile() []float64 { return gm.x }

// Blocks lists all blocks.
func (gm *Game) Blocks() []*Block { return gm.blocks }

// KnobsTurned tells the game that the values in its knob tables have changed.
func (gm *Game) KnobsTurned() {
	if gm.turns++; gm.box.deps&graph.OnKnob != 0 {
		gm.box.episode, gm.box.units = 0, nil
	}
}

// At sets the episode and the profile for the passes that follow. It keeps x, which must lie in
// the box and stay unchanged until they are done.
func (gm *Game) At(episode int, x []float64) {
	if gm.episode, gm.x = episode, x; gm.sumPlain == nil {
		gm.prepareAggregates()
	}
	if gm.BoxTurns() {
		gm.Bounds(episode)
	}
	if len(gm.roaming) > 0 && gm.aimedAt != [2]int{episode, gm.turns} {
		for _, aim := range gm.roaming {
			aim()
		}
		gm.aimedAt = [2]int{episode, gm.turns}
	}
	if gm.terms != nil {
		gm.terms.Each(gm.sumBlock)
	} else {
		gm.sumActions()
	}
	for _, a := range gm.totalled {
		if a.total, a.subtracting = a.totals[0], false; a.group.blocks == 1 {
			continue
		}
		if a.total = combine(a.op, a.totals); a.dwarfsTerms() {
			a.subtracting = true
		} else {
			leaveOneOut(a.op, a.rest, a.totals, a.op.Identity())
		}
	}
}

// sumActions serves games whose aggregates are all of plain actions, read where they lie.
func (gm *Game) sumActions() {
	for _, a := range gm.aggregates {
		a.terms = gm.x[a.column:]
	}
	if len(gm.totalled) > 0 && gm.Size >= 20_000 {
		gm.Crew.Each(len(gm.blocks), gm.sumPlain)
	} else if len(gm.totalled) > 0 {
		for _, b := range gm.blocks {
			b.total()
		}
	}
}

func (b *Block) total() {
	for _, a := range b.Cohort.Group.aggregates {
		a.totals[b.index] = combine(a.op, a.terms[b.offset:][:b.Lanes])
	}
}

func (gm *Game) prepareAggregates() {
	g, plain := gm.Graph, true
	gm.aggregates, gm.totalled = nil, nil
	gm.oneThread = gm.Players*g.Size() < 300_000
	for _, gr := range gm.Groups {
		for _, a := range gr.aggregates {
			a.totals, a.rest = make([]float64, gr.blocks), make([]float64, gr.blocks)
			a.rest[0] = a.op.Identity()
			a.column, gm.aggregates = gr.Position(g.Aux(a.term), 0), append(gm.aggregates, a)
			plain = plain && g.Op(a.term) == graph.Own && len(gr.cohorts) == 1
			if gr.blocks > 1 || len(gm.Groups) > 1 || a.op != graph.Add { // a lone block scans its own terms
				gm.totalled = append(gm.totalled, a)
			}
		}
	}
	if !plain {
		gm.compileTerms()
	}
	gm.sumPlain = func(_, block int) { gm.blocks[block].total() }
}

func (gm *Game) compileTerms() {
	gm.termParts = nil
	gm.terms = gm.NewPass(gm.Rounds, func(c *Cohort, plan *kernel.Plan) {
		program, slots := plan.NewProgram(), []int{}
		for _, a := range c.Group.aggregates {
			a.terms, slots = make([]float64, c.Group.Size), append(slots, program.Output(a.term))
		}
		gm.termParts = append(gm.termParts, termPart{program.Compile(), slots})
	})
	gm.sumBlock = func(l *Lanes) {
		part := &gm.termParts[l.Cohort.Index]
		part.program.Run(&l.Memory, l.Lanes)
		for k, a := range l.Cohort.Group.aggregates {
			copy(a.terms[l.offset:], l.Row(part.slots[k]))
		}
		l.total()
	}
}
