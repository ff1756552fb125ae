package study

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/play"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/threshold"
)

// The least points, and episodes in all, that repay compiling to play them together.
var (
	fewestTogether = threshold.New("points played together", 4, 2)
	worthTogether  = threshold.New("episodes worth playing together", 10_000, 0)
)

// A batch is some points of a grid, whose runs are played together once one of them is asked for.
type batch struct {
	models []*lower.Model
	// at is the point that is being evaluated.
	at int

	runs *play.Batch
	// studies and numbers hold each point's study and its number in runs, or nil and −1.
	studies []*Study
	numbers []int
}

// An ensemble is a workspace's means of playing batches.
type ensemble struct {
	*play.Ensemble
	machine *machine
	// last is the study whose run it stands at.
	last *Study
}

// worthBatches reports whether a grid's own points read runs, and enough of them.
func (w *Workspace) worthBatches(g *grid) bool {
	if g.count < 2 || g.total < fewestTogether.Get() || !g.mentions("run") || g.mentions("over") {
		return false
	}
	horizon := 0
	_ = pool.Catch(func() { horizon = w.Fork(1).Horizon(g.origin, nil) }) // the points meet the error again
	// Each pair of decisions takes about as long to compile as that many episodes take alone.
	const mostPairs = 24
	episodes, least := g.total*horizon, worthTogether.Get()
	if episodes < least || episodes >= mostPairs*least {
		return episodes >= least
	}
	pairs := 0
	_ = pool.Catch(func() { pairs = w.Fork(1).Compile(g.origin, nil, nil).Layout.Size() / 2 })
	return episodes >= pairs*least
}

// batchSize shares points evenly among the threads, in whole vectors. No run depends on the others of its batch.
func batchSize(count, threads int) int {
	rounds := (count + threads*play.MostTogether - 1) / (threads * play.MostTogether)
	size := (count + threads*rounds - 1) / (threads * rounds)
	return min((size+15)&^15, play.MostTogether)
}

// playsTogether reports whether the runs of a compilation with runtime parameters can be played in batches.
func (c *compilation) playsTogether(w *Workspace) bool {
	return c.playing.together.get(w, func(fork *Workspace) *compilation {
		compiled := c.forPlay(fork, c.model)
		if compiled == nil {
			return nil
		}
		compiled = fork.withRoomToCrossZero(compiled)
		if fork.newEnsemble(compiled) == nil {
			return nil
		}
		return compiled
	}) != nil
}

// withRoomToCrossZero compiles for play again with states of either sign, if that leaves the game as easy. A run
// whose state leaves its range is played alone.
func (w *Workspace) withRoomToCrossZero(c *compilation) *compilation {
	wide, _ := w.compileForEitherSign(c.model, c.ranges, w.assumedAtStart(c.model), 10_000)
	if wide == nil || !slices.Equal(wide.shapes, c.shapes) || wide.program.Singular != c.program.Singular {
		return c
	}
	return wide.compilation
}

func (w *Workspace) newEnsemble(c *compilation) (e *ensemble) {
	m := w.newMachine(c)
	_ = pool.Catch(func() { // a game that is too large spelt out is played point by point
		if runs := play.NewEnsemble(play.NewStepper(m.shaped, c.Dynamics, 0)); runs != nil {
			e = &ensemble{Ensemble: runs, machine: m}
		}
	})
	w.Pool.Check()
	return e
}

func (b *batch) moveTo(point int) {
	if b != nil {
		b.at = point
	}
}

// study gives that of the batch's present point, or nil.
func (b *batch) study(w *Workspace, model *lower.Model) *Study {
	if b == nil || model != b.models[b.at] {
		return nil
	}
	if b.studies == nil {
		b.makeStudies(w)
	}
	return b.studies[b.at]
}

// makeStudies needs one look at what was compiled: no point has a declaration of another's but those that all share.
func (b *batch) makeStudies(w *Workspace) {
	m := w.adjustable
	b.studies = make([]*Study, len(b.models))
	if !m.Reads.Hold(b.models[0]) || !m.playing.together.compiled.Reads.Hold(b.models[0]) {
		return
	}
	for k, model := range b.models {
		_ = pool.Catch(func() { // that point meets the error again
			if params, ok := w.valuesFor(m.compilation, model, nil); ok && m.suits(params) {
				b.studies[k] = w.studyOf(m, model, nil, params)
			}
		})
	}
}

// played gives the run of the batch's present point, or nil if that must be played alone.
func (b *batch) played(w *Workspace, v View, game *machine, regret bool) *played {
	if b == nil || b.studies == nil || b.studies[b.at] != v.Study {
		return nil
	}
	if w.ensemble == nil {
		w.ensemble = w.newEnsemble(w.adjustable.playing.together.compiled)
	}
	if last := w.ensemble.last; last != nil { // a result that outlives its point must play again
		last.own.played = nil
	}
	w.ensemble.last = v.Study
	if b.runs == nil {
		b.play(w)
	}
	if b.numbers[b.at] < 0 {
		return nil
	}
	m := w.ensemble.machine
	p := &played{stepping: m, measured: game}
	if v.Driven() {
		p.measured, m.game.Seed = m, v.Seed
		if m.solver != nil {
			m.solver.Forget()
		}
	}
	p.Run = b.runs.Run(b.numbers[b.at], p.measured.shaped, regret)
	if p.Run == nil {
		return nil
	}
	return p
}

func (b *batch) play(w *Workspace) {
	runs, states := w.ensemble.NewBatch(), w.ensemble.machine.Layout.States
	b.numbers = make([]int, len(b.models))
	for k, s := range b.studies {
		b.numbers[k] = -1
		if s == nil {
			continue
		}
		_ = pool.Catch(func() { // that point meets the error again
			if starts, fits := w.Starts(s.model, states, nil); fits {
				b.numbers[k] = runs.Add(s.params, starts, s.Seed)
			}
		})
	}
	b.runs = runs
}
