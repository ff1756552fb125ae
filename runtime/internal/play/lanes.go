package play

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/chance"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// A lanePlayer runs an episodeCode in one goroutine's memory.
type lanePlayer struct {
	*episodeCode
	*game.FlatFrame
	pool    *pool.Pool
	sampler *chance.Sampler
	// shown lists the slots of a profile and its State, and gauged those of the measure.
	shown, gauged []int
	draws         []laneDraw

	// episode is the one that the rows hold.
	episode int
	// troubled marks the lanes whose runs are given up. Each goes on as the twin of a sound one, so as
	// not to hold up the replies. Sound counts the others.
	troubled []bool
	sound    int
}

// A laneDraw fills the rows from slot with a state's next draws.
type laneDraw struct {
	*chance.Draw
	keys []uint64
	slot int
}

func newLanePlayer(s *Stepper, code *episodeCode) *lanePlayer {
	gm := s.Game
	p := &lanePlayer{episodeCode: code, FlatFrame: code.NewFrame(gm.Evaluator), pool: gm.Pool, sampler: s.sampler}
	for slot := range gm.Size {
		p.shown = append(p.shown, slot)
	}
	for player := range gm.Players {
		p.gauged = append(p.gauged, code.measured+player)
	}
	for _, state := range s.States {
		for k := range state.Now.Size() {
			p.shown = append(p.shown, gm.Size+state.Now.Offset()+k)
		}
		if state.Draw != nil {
			p.draws = append(p.draws, laneDraw{state.Draw, make([]uint64, MostTogether), gm.Size + state.Next.Offset()})
		}
	}
	return p
}

// start puts runs in the lanes, at episode 1.
func (p *lanePlayer) start(runs []*entry) {
	p.episode, p.troubled, p.sound = 1, make([]bool, len(runs)), len(runs)
	p.attempt(func() { p.Load(len(runs), func(lane int) []float64 { return runs[lane].numbers }) })
	for lane, run := range runs {
		p.Row(p.limit)[lane] = run.limit
	}
	for _, d := range p.draws {
		for lane, run := range runs {
			d.keys[lane] = d.Key(run.seed)
		}
	}
}

// attempt gives all runs up if work fails, as a Go function may in any one lane.
func (p *lanePlayer) attempt(work func()) {
	if pool.Catch(work) == nil {
		return
	}
	p.pool.Check()
	p.troubled, p.sound = slices.Repeat([]bool{true}, p.Lanes), 0
}

// read copies out some slots of each lane, to places that lie the given distance apart.
func (p *lanePlayer) read(slots []int, to []float64, apart int) {
	for k, slot := range slots {
		for lane, x := range p.Row(slot) {
			to[lane*apart+k] = x
		}
	}
}

// playTo plays until the rows hold an episode, or no run is left.
func (p *lanePlayer) playTo(episode int) {
	p.attempt(func() {
		for ; p.episode < episode && p.sound > 0; p.episode++ {
			if p.episode%32 == 0 {
				p.pool.Check()
			}
			p.play()
		}
	})
}

func (p *lanePlayer) play() {
	m := &p.Memory
	for _, d := range p.draws {
		p.sampler.FillRows(d.Draw, d.keys[:p.Lanes], p.episode+1, m.Frame[d.slot*MostTogether:], MostTogether)
	}
	p.keep(p.copied)
	p.Enter(p.episode)
	for _, r := range p.replies {
		if !r.Guessed || p.episode == 1 {
			for d, position := range r.Positions {
				copy(p.Row(r.Slot+d), p.Row(position))
			}
		}
		if r.Minimize(m, p.Lanes) {
			p.giveUp(r.Pending)
		}
	}
	if p.gauge != nil {
		p.gauge.Run(m, p.Lanes)
	}
	if p.step.Run(m, p.Lanes) {
		p.giveUp(p.trouble)
	}
	p.keep(p.recorded)
}

func (p *lanePlayer) keep(rings []ring) {
	for _, r := range rings {
		to := r.to + p.episode%r.depth*r.rows
		for k := range r.rows {
			copy(p.Row(to+k), p.Row(r.from+k))
		}
	}
}

// giveUp drops the runs in whose lanes a slot is not 0.
func (p *lanePlayer) giveUp(slot int) {
	marks := p.Row(slot)
	for lane, mark := range marks {
		if mark != 0 && !p.troubled[lane] {
			p.troubled[lane] = true
			p.sound--
		}
	}
	sound := slices.Index(p.troubled, false)
	for lane, mark := range marks {
		if mark != 0 && sound >= 0 {
			p.CopyLane(lane, sound)
		}
	}
}
