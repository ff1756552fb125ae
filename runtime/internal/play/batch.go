package play

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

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

// A batch keeps the history of as many runs as fit the first size, and of two vectors if those fit the second.
const keptTogether = 1 << 18

var mostKeptTogether = threshold.New("numbers of history in a batch", 1<<21, 200)

// Ensemble plays many runs of a small game side by side, each at its own runtime parameters and seed. A run
// that meets anything unusual, such as a fault or a reply that needs a search, is left to be played alone.
type Ensemble struct {
	// stepper starts the runs, and stands at the run that was last handed out.
	stepper *Stepper
	run     Run
	// players and records are by measure.
	players [3]*lanePlayer
	records [3]record
	// recording says that history has been asked for, so that the next runs are recorded as they are first played.
	recording bool
}

// A record holds the episodes of some runs of one batch, run after run: their frames, or else a measure.
type record struct {
	runs    []*entry
	numbers []float64
}

// NewEnsemble returns nil if the runs of a stepper's game cannot be played together.
func NewEnsemble(s *Stepper) *Ensemble {
	gm := s.Game
	if gm.Size > mostDecisions || len(gm.Inputs.Params) > mostParams || gm.Constrained() || gm.Discrete() || gm.Numeric || gm.Staged || s.Given != nil {
		return nil
	}
	e := &Ensemble{stepper: s}
	if e.player(playOnly) == nil {
		return nil
	}
	return e
}

func (e *Ensemble) player(m measure) *lanePlayer {
	if s := e.stepper; e.players[m] == nil {
		code := game.Compiled(s.Game.Evaluator, fmt.Sprint("episode ", m), func(c *game.Compiler) *episodeCode {
			return compileEpisode(s.Game, c, s.Dynamics, m)
		})
		if code.step != nil {
			e.players[m] = newLanePlayer(s, code)
		}
	}
	return e.players[m]
}

// Batch is runs that are played together, once one is asked for. Their measures are worked out by playing again.
type Batch struct {
	*Ensemble
	entries []*entry
	// counted says that the regret has been worked out.
	counted bool
}

// An entry is one run of a batch.
type entry struct {
	batch *Batch
	index int
	// numbers holds the first profile, and the runtime parameters at that episode.
	numbers []float64
	seed    uint64
	limit   float64
	// final and next each hold a profile and its State, once it is played. They are nil for a run that met trouble.
	played      bool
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
	numbers := make([]float64, gm.Size+len(gm.Inputs.Params))
	x := numbers[:gm.Size]
	err := pool.Catch(func() {
		s.SetState(starts)
		s.Start(gm.StartIn(x), starts)
	})
	if err != nil {
		return -1
	}
	copy(numbers[gm.Size:], gm.Inputs.Params)
	run := &entry{batch: b, index: len(b.entries), numbers: numbers, seed: seed}
	if gm.Open() {
		run.limit = farthest(gm.Evaluator, s.Dynamics, gm.Varies()) - max(slices.Max(x), -slices.Min(x))
	}
	b.entries = append(b.entries, run)
	return run.index
}

// play plays some runs, and calls visit, unless it is nil, at each episode up to the one after the last.
func (b *Batch) play(p *lanePlayer, runs []*entry, visit func(p *lanePlayer)) {
	width, horizon := b.width(), b.stepper.Game.Episodes
	ends := make([]float64, 2*width*len(runs))
	p.start(runs)
	for episode := 1; visit != nil && episode < horizon; episode++ {
		p.playTo(episode)
		visit(p)
	}
	for k := range 2 {
		p.playTo(horizon + k)
		p.read(p.shown, ends[k*width:], 2*width)
		if visit != nil {
			visit(p)
		}
	}
	for lane, run := range runs {
		run.played = run.played || !p.troubled[lane] || p.gauge == nil // a measure has troubles of its own
		if !p.troubled[lane] {
			run.final, run.next = ends[2*lane*width:][:width:width], ends[(2*lane+1)*width:][:width:width]
		}
	}
}

func (b *Batch) width() int { return b.stepper.Game.Size + b.stepper.StateSize() }

// Run gives a run by its number, or nil if it must be played alone. The other arguments are as for Play. It is
// valid until the ensemble is used for another.
func (b *Batch) Run(number int, measured *reply.Game, regret bool) *Run {
	run, s, gm := b.entries[number], b.stepper, b.stepper.Game
	if regret {
		b.count()
	}
	if !run.played && (!b.recording || run.history() == nil) {
		b.play(b.player(playOnly), b.entries[number:], nil)
	}
	if run.final == nil {
		return nil
	}
	gm.SetParams(run.numbers[gm.Size:])
	r := &b.run
	*r = Run{game: measured, stepper: s, entry: run, Episodes: gm.Episodes, Doubts: reply.Doubts{Unproved: -1, Open: -1}}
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
	run.batch.count()
	return run.regret
}

// count plays all runs with their regret, once.
func (b *Batch) count() {
	if b.counted || b.player(withRegret) == nil {
		return
	}
	p, players := b.player(withRegret), b.stepper.Game.Players
	b.play(p, b.entries, nil)
	all := make([]float64, players*len(b.entries))
	p.read(p.gauged, all, players)
	for lane, run := range b.entries {
		if regret := all[lane*players:][:players:players]; !p.troubled[lane] && floats.Sum(regret) < inf {
			run.regret = regret
		}
	}
	b.counted = true
}

// recorded gives the run's so many numbers of a record, or nil if they are too many to keep. Unless it is
// there already, fill writes those of this run and some that follow. They are valid until it does so again.
func (run *entry) recorded(r *record, size int, fill func(runs []*entry, to []float64)) []float64 {
	if size > mostKeptTogether.Get() {
		return nil
	}
	at := slices.Index(r.runs, run)
	if at < 0 {
		runs := run.batch.entries[run.index:]
		runs = runs[:min(len(runs), max(keptTogether/size&^15, 16), mostKeptTogether.Get()/size)]
		r.runs, at = nil, 0
		r.numbers = slices.Grow(r.numbers[:0], len(runs)*size)[:len(runs)*size]
		fill(runs, r.numbers)
		r.runs = runs
	}
	return r.numbers[at*size:][:size]
}

// history holds each episode's profile and State, up to the one after the last.
func (run *entry) history() []float64 {
	b := run.batch
	width := b.width()
	size := (b.stepper.Game.Episodes + 1) * width
	b.recording = true
	return run.recorded(&b.records[playOnly], size, func(runs []*entry, to []float64) {
		b.play(b.player(playOnly), runs, func(p *lanePlayer) {
			p.read(p.shown, to, size)
			to = to[width:]
		})
	})
}

// costs holds each episode's, by player. Some are NaN if they cannot be had so.
func (run *entry) costs() []float64 {
	b, gm := run.batch, run.batch.stepper.Game
	size := gm.Episodes * gm.Players
	return run.recorded(&b.records[withCosts], size, func(runs []*entry, to []float64) {
		p := b.player(withCosts)
		p.start(runs)
		for k := range gm.Episodes {
			p.playTo(k + 2)
			p.read(p.gauged, to[k*gm.Players:], size)
		}
		for lane, troubled := range p.troubled {
			if troubled {
				to[lane*size] = math.NaN()
			}
		}
	})
}

// each visits the run's episodes, until visit returns false.
func (run *entry) each(visit func(Frame) bool) {
	b := run.batch
	horizon, width := b.stepper.Game.Episodes, b.width()
	if history := run.history(); history != nil {
		for k := range horizon {
			if !visit(b.frame(k+1, history[k*width:][:width:width])) {
				break
			}
		}
		return
	}
	// A lane plays alike whatever is beside it.
	p := newLanePlayer(b.stepper, b.player(playOnly).episodeCode)
	numbers := make([]float64, width)
	p.start([]*entry{run})
	for episode := 1; episode <= horizon; episode++ {
		p.playTo(episode)
		p.read(p.shown, numbers, 0)
		if !visit(b.frame(episode, numbers)) {
			return
		}
	}
}
