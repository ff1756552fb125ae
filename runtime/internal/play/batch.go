package play

import (
	"fmt"
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/chance"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/reply"
	"github.com/bestreply/bestreply/runtime/internal/threshold"
)

const (
	// MostTogether is the most runs in a Batch. Rows whose length is a power of 2 would meet in the cache.
	MostTogether = 112
	// The largest game whose runs take the lanes: the decisions, past which its players fill them
	// well enough, and the numbers in its runtime parameters.
	mostDecisions = 48
	mostParams    = 4000

	largest = math.MaxFloat64
)

// keptTogether is the most numbers of history that a batch keeps.
var keptTogether = threshold.New("numbers of history in a batch", 1<<20, 200)

// Ensemble plays many runs of a small game side by side, each at its own runtime parameters and seed. A run
// that meets anything unusual, such as a fault or a reply that needs a search, is left to be played alone.
type Ensemble struct {
	// stepper starts the runs, and stands at the one that was last handed out.
	stepper *Stepper
	// players holds the plain one, and the one that counts regret.
	players [2]*lanePlayer
}

// NewEnsemble returns nil if the runs of a stepper's game cannot be played together.
func NewEnsemble(s *Stepper) *Ensemble {
	gm := s.Game
	if gm.Size > mostDecisions || len(gm.Inputs.Params) > mostParams || gm.Constrained() || gm.Discrete() || gm.Numeric || gm.Staged || s.Given != nil {
		return nil
	}
	e := &Ensemble{stepper: s}
	if e.player(false) == nil {
		return nil
	}
	return e
}

func (e *Ensemble) player(regret bool) *lanePlayer {
	s, known := e.stepper, &e.players[0]
	if regret {
		known = &e.players[1]
	}
	if *known == nil {
		code := game.Compiled(s.Game.Evaluator, fmt.Sprint("episode ", regret), func(c *game.Compiler) *episodeCode {
			return compileEpisode(s.Game, c, s.Dynamics, regret)
		})
		if code.step != nil {
			*known = newLanePlayer(s, code)
		}
	}
	return *known
}

// Batch is runs that are played together. Their regret and history are worked out, by playing again, if one is asked.
type Batch struct {
	*Ensemble
	entries []*entry
	// counted says that the regret has been asked for.
	counted bool
	// history holds the episodes of so many entries from first, entry after entry.
	history     []float64
	first, held int
}

// An entry is one run of a batch.
type entry struct {
	batch *Batch
	index int
	// numbers holds the first profile, and the runtime parameters at that episode.
	numbers []float64
	streams []chance.Stream
	limit   float64
	// final and next each hold a profile and its State. They are nil for a run that met trouble.
	final, next []float64
	regret      []float64
}

// NewBatch starts an empty batch.
func (e *Ensemble) NewBatch() *Batch { return &Batch{Ensemble: e} }

// Add enters a run, with the first of the runtime parameters and the states' starts. It returns the
// run's number, or −1 if it cannot start.
func (b *Batch) Add(params, starts []float64, seed uint64) int {
	s, gm := b.stepper, b.stepper.Game
	copy(gm.Inputs.Params, params)
	gm.ParamsChanged()
	s.Reseed(seed)
	var x []float64
	err := pool.Catch(func() {
		s.SetState(starts)
		x = gm.Start()
		s.Start(x, starts)
	})
	if err != nil {
		return -1
	}
	run := &entry{batch: b, index: len(b.entries), numbers: slices.Concat(x, gm.Inputs.Params), streams: slices.Clone(s.streams)}
	if gm.Open() {
		run.limit = farthest(gm.Evaluator, s.Dynamics, gm.Varies()) - max(slices.Max(x), -slices.Min(x))
	}
	b.entries = append(b.entries, run)
	return run.index
}

// Play plays all runs.
func (b *Batch) Play() {
	if len(b.entries) == 0 {
		return
	}
	p, width := b.player(false), b.width()
	ends := make([]float64, 2*width*len(b.entries))
	horizon := b.stepper.Game.Episodes
	p.start(b.entries)
	p.playTo(horizon)
	for lane := range b.entries {
		p.read(lane, ends[2*lane*width:])
	}
	p.playTo(horizon + 1)
	for lane, run := range b.entries {
		if !p.troubled[lane] {
			run.final, run.next = ends[2*lane*width:][:width:width], ends[(2*lane+1)*width:][:width:width]
			p.read(lane, run.next)
		}
	}
}

func (b *Batch) width() int { return b.stepper.Game.Size + b.stepper.StateSize() }

// Run gives a run by its number, to be measured in a game as for Play, or nil if it must be played alone. It is
// valid until the ensemble is used for another.
func (b *Batch) Run(number int, measured *reply.Game) *Run {
	run, s, gm := b.entries[number], b.stepper, b.stepper.Game
	if run.final == nil {
		return nil
	}
	gm.SetParams(run.numbers[gm.Size:])
	r := &Run{game: measured, stepper: s, entry: run, Episodes: gm.Episodes, Doubts: reply.Doubts{Unproved: -1, Open: -1}}
	r.First = Frame{game.At(1, run.numbers[:gm.Size:gm.Size]), s.State(nil)}
	r.Final = b.frame(gm.Episodes, run.final)
	r.Next = b.frame(lastEpisode(gm, r.First.X), run.next)
	r.endWithData()
	return r
}

func (b *Batch) frame(episode int, numbers []float64) Frame {
	size := b.stepper.Game.Size
	f := Frame{Point: game.At(episode, numbers[:size:size])}
	if len(numbers) > size {
		f.State = numbers[size:]
	}
	return f
}

// totalRegret is nil if some reply of the run needs a search.
func (run *entry) totalRegret() []float64 {
	b := run.batch
	if b.counted {
		return run.regret
	}
	if p := b.player(true); p != nil {
		p.start(b.entries)
		p.playTo(b.stepper.Game.Episodes + 1)
		for lane, run := range b.entries {
			for player := 0; player < b.stepper.Game.Players && !p.troubled[lane]; player++ {
				run.regret = append(run.regret, p.Row(p.regret + player)[lane])
			}
		}
	}
	b.counted = true
	return run.regret
}

// each visits the run's episodes, until visit returns false.
func (run *entry) each(visit func(Frame) bool) {
	b := run.batch
	horizon, width := b.stepper.Game.Episodes, b.width()
	if horizon*width > keptTogether.Get() {
		run.stream(visit)
		return
	}
	if run.index < b.first || run.index >= b.first+b.held {
		b.record(run.index)
	}
	history := b.history[(run.index-b.first)*horizon*width:]
	for k := range horizon {
		if !visit(b.frame(k+1, history[k*width:][:width:width])) {
			return
		}
	}
}

// stream is each for a run that is too long to keep. A lane plays alike whatever is beside it.
func (run *entry) stream(visit func(Frame) bool) {
	b := run.batch
	p, numbers := newLanePlayer(b.stepper, b.player(false).episodeCode), make([]float64, b.width())
	p.start([]*entry{run})
	for episode := 1; episode <= b.stepper.Game.Episodes; episode++ {
		p.playTo(episode)
		p.read(0, numbers)
		if !visit(b.frame(episode, numbers)) {
			return
		}
	}
}

// record keeps the history of as many runs from the first as it may.
func (b *Batch) record(first int) {
	p, horizon, width := b.player(false), b.stepper.Game.Episodes, b.width()
	count := min(keptTogether.Get()/(horizon*width), len(b.entries)-first)
	b.held = 0
	b.history = slices.Grow(b.history[:0], count*horizon*width)[:count*horizon*width]
	p.start(b.entries[first:][:count])
	for k := range horizon {
		p.playTo(k + 1)
		for lane := range count {
			p.read(lane, b.history[(lane*horizon+k)*width:])
		}
	}
	b.first, b.held = first, count
}
