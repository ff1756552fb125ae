package play

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/proof"
	"github.com/bestreply/bestreply/runtime/internal/reply"
)

// Numbers of history that a run keeps: from the start, and once its episodes have had to be replayed.
const (
	keptAtFirst  = 1 << 17
	keptOnReplay = 1 << 23
)

var inf = math.Inf(1)

// Run is the play of a game to its horizon.
type Run struct {
	// Episodes is the number played: the horizon, unless play diverged.
	Episodes int
	// Next is of the episode whose game stands for the one after the last. A state with no value there is NaN.
	First, Final, Next Frame
	// Violation is the largest breach of a constraint.
	Violation float64
	// Outcome is known once the run is Watched.
	Outcome
	// Doubts is what is not sure of the best replies taken so far.
	Doubts reply.Doubts

	// game is the one that is measured. It is the stepper's, if that reads states.
	game    *reply.Game
	stepper *Stepper
	// entry is nil unless the run is one of a Batch, which then gives its episodes.
	entry   *entry
	regret  []float64
	history []float64
}

// Play runs a stepper from the game's start and the given states, and measures it in a game that is the
// same but for its rules. Where regret is not asked for, only the replies that the rules need are taken.
func Play(stepper *Stepper, starts []float64, measured *reply.Game, regret bool) *Run {
	gm := stepper.Game
	r := &Run{game: measured, stepper: stepper, Episodes: gm.Episodes}
	if regret || stepper.Stages == nil || !slices.Contains(stepper.Replying, false) {
		r.regret = make([]float64, gm.Players)
		clear(r.regret) // a fresh page that is read first faults twice
	}
	r.First = Frame{Point: game.At(1, gm.Start())}
	stepper.Start(r.First.X, starts)
	r.First.State = stepper.State(nil)
	stepper.Horizon, stepper.Last = gm.Episodes, lastEpisode(gm, r.First.X)

	gm.Best().Doubts()
	watch := r.watch(r.regret)
	r.Doubts = gm.Best().Doubts()
	r.judge(watch)
	return r
}

// Watched gives the run with its Outcome, of which one from a Batch has only the Kind, Period and Gainer.
func (r *Run) Watched() *Run {
	if r.Kind != "" {
		return r
	}
	// A run of a batch has not diverged. Unless noise may hide it, its end tells all but when it settled.
	watch := newWatcher(r.game.Evaluator, r.stepper.Dynamics, r.First.X, r.Episodes)
	watch.see(r.Episodes, r.Final.X, r.Next.X)
	settled := watch.moved < r.Episodes
	switch {
	case watch.varies || settled != watch.Noisy:
	case !settled && r.kept() != nil:
		watch.recall(r.kept(), len(r.First.X)+len(r.First.State))
	default:
		watch = r.watch(nil)
	}
	r.judge(watch)
	return r
}

func (r *Run) watch(regret []float64) *watcher {
	gm := r.stepper.Game
	watch := newWatcher(r.game.Evaluator, r.stepper.Dynamics, r.First.X, gm.Episodes)
	var breach func(Frame) bool
	if gm.Constrained() && r.stepper.solver == nil { // an equilibrium breaks none
		breach = func(f Frame) bool {
			r.Violation = max(r.Violation, gm.Breach(f.Point, true).Amount)
			return true
		}
	}
	r.play(keptAtFirst, regret, breach, func(episode int, x, next []float64) bool {
		if !watch.see(episode, x, next) {
			r.Episodes = episode
		}
		return r.Episodes > episode
	})
	return watch
}

func (r *Run) judge(watch *watcher) {
	outcome := watch.outcome()
	if outcome.Kind == Converged {
		outcome.Gainer = proof.NewJudge(r.game).Stalled(r.Final.Point)
		outcome.Kind = watch.standstill(outcome.Gainer >= 0)
	}
	r.Outcome = outcome
}

// lastEpisode is T+1, or T where the data ends there.
func lastEpisode(gm *reply.Game, start []float64) int {
	if !gm.Varies() {
		return gm.Episodes + 1
	}
	undefined := slices.ContainsFunc(gm.Cohorts, func(c *game.Formulas) bool {
		return slices.ContainsFunc(append([]graph.Node{c.Cost}, c.Excess...), func(n graph.Node) bool { return !c.Ranges(n).Finite() })
	})
	defined := game.Attempt(func() {
		if gm.BoxMoves() {
			gm.Bounds(gm.Episodes + 1)
		}
		if undefined {
			x := slices.Clone(start)
			gm.Project(gm.Episodes+1, x)
			gm.Costs(game.At(gm.Episodes+1, x), make([]float64, gm.Players), nil)
		}
	})
	if !defined {
		return gm.Episodes
	}
	return gm.Episodes + 1
}

// play calls before, if not nil, ahead of each episode, and after once it is played, until either returns
// false. If it gets to the end, it keeps the last frames, and the history if that fits the budget.
func (r *Run) play(budget int, regret []float64, before func(Frame) bool, after func(episode int, x, next []float64) bool) {
	s, gm := r.stepper, r.stepper.Game
	x, next := kernel.Floats(gm.Size), kernel.Floats(gm.Size)
	copy(x, r.First.X)
	s.Restart(r.First.State)
	if regret != nil {
		r.chargeInfiniteStart(regret)
	}
	if r.entry != nil {
		r.retrace(x, regret, before, after)
		return
	}
	var history, state []float64
	if size := r.Episodes * (gm.Size + len(r.First.State)); size <= budget {
		history = make([]float64, 0, size)
	}
	for episode, quiet := 1, 0; ; episode++ {
		quiet--
		if quiet <= 0 {
			gm.Pool.Report("playing", episode-1, r.Episodes)
			quiet = 2000 / gm.Size
		}
		if history != nil {
			history = s.State(append(history, x...))
		}
		if before != nil {
			state = s.State(state[:0])
			if !before(Frame{game.At(episode, x), state}) {
				return
			}
		}
		s.Step(episode, x, next, regret)
		s.Advance(episode, x, next)
		if !after(episode, x, next) {
			r.finish(episode, x, next, history)
			return
		}
		x, next = next, x
	}
}

// retrace is play for a run of a Batch. X is scratch memory.
func (r *Run) retrace(x, regret []float64, before func(Frame) bool, after func(episode int, x, next []float64) bool) {
	s, going := r.stepper, true
	r.entry.each(func(f Frame) bool {
		if f.Episode%256 == 0 {
			s.Game.Pool.Check()
		}
		s.SetState(f.State)
		going = (f.Episode == 1 || after(f.Episode-1, x, f.X)) && (before == nil || before(f))
		if going && regret != nil {
			s.Game.Best().ReplyOf(s.Replying, f.Point, s.replies, regret, nil)
		}
		copy(x, f.X)
		return going
	})
	if going {
		after(r.Episodes, x, r.Next.X)
	}
}

func (r *Run) finish(episode int, x, next, history []float64) {
	s := r.stepper
	if history != nil {
		r.history = history
	}
	if r.Final.X != nil {
		return
	}
	r.Next = Frame{game.At(min(episode+1, s.Last), next), s.State(nil)}
	s.swapStates()
	r.Final = Frame{game.At(episode, x), s.State(nil)}
	r.endWithData()
}

// endWithData has the last episode's game stand for the next, if a state has no value there.
func (r *Run) endWithData() {
	if floats.HasNaN(r.Next.State) {
		r.Next.Episode = r.Final.Episode
	}
}

// chargeInfiniteStart sees what the approach from inside hides: a start that costs infinity.
func (r *Run) chargeInfiniteStart(regret []float64) {
	gm, x := r.stepper.Game, r.First.X
	if !gm.Singular {
		return
	}
	lo, hi := gm.Bounds(1)
	onBoundary := false
	for k, v := range x {
		onBoundary = onBoundary || v == lo[k] || v == hi[k]
	}
	if !onBoundary {
		return
	}
	played := make([]float64, len(regret))
	best := make([]float64, len(regret))
	replies := kernel.Floats(len(x))
	at := game.At(1, x)
	gm.Costs(at, played, nil)
	if slices.Contains(played, inf) {
		gm.Best().Reply(at, replies, nil, nil)
		gm.Costs(at, best, replies)
		for player, cost := range played {
			if cost == inf && best[player] < inf {
				regret[player] = inf
			}
		}
	}
}

func (r *Run) goesOn(episode int, _, _ []float64) bool { return episode < r.Episodes }

// Each visits the episodes, from memory or by playing again, until visit returns false. The visitor
// may use the game, which stands at the frame's states, and must not keep or change the frame.
func (r *Run) Each(visit func(Frame) bool) {
	history := r.kept()
	if history == nil {
		r.play(keptOnReplay, nil, visit, r.goesOn)
		return
	}
	size := r.game.Size
	for k, row := 0, size+len(r.First.State); k < r.Episodes; k++ {
		f := Frame{game.At(k+1, history[k*row:][:size]), history[k*row+size : (k+1)*row]}
		if r.game == r.stepper.Game && row > size {
			r.Load(f)
		}
		if !visit(f) {
			return
		}
		if k&63 == 63 || row > 100 {
			r.game.Pool.Report("measuring", k+1, r.Episodes)
		}
	}
}

// kept is each episode's profile and State, or nil where they must be played again.
func (r *Run) kept() []float64 {
	if r.entry != nil {
		return r.entry.history()
	}
	return r.history
}

// Columns lists so many numbers of each episode, from a place in its profile followed by its State.
func (r *Run) Columns(first, count int) []float64 {
	numbers, row := make([]float64, r.Episodes*count), len(r.First.X)+len(r.First.State)
	if history := r.kept(); history != nil {
		for k := range count {
			for episode := range r.Episodes {
				numbers[episode*count+k] = history[episode*row+first+k]
			}
		}
		return numbers
	}
	r.Each(func(f Frame) bool {
		if to := numbers[(f.Episode-1)*count:][:count]; first < len(f.X) {
			copy(to, f.X[first:])
		} else {
			copy(to, f.State[first-len(f.X):])
		}
		return true
	})
	return numbers
}

// Costs lists the players' costs in each episode, if the run's batch can work them out, and else gives nil.
func (r *Run) Costs() []float64 {
	if r.entry == nil {
		return nil
	}
	if costs := r.entry.costs(); !floats.HasNaN(costs) {
		return slices.Clone(costs)
	}
	return nil
}

// Load has the measured game stand at a frame's states. Where they have no value, it takes the last that had.
func (r *Run) Load(f Frame) {
	if r.game != r.stepper.Game {
		return
	}
	if floats.HasNaN(f.State) {
		f = r.Final
	}
	r.stepper.SetState(f.State)
}

// Regret is each player's dynamic regret. It may have to play again, with all the best replies.
func (r *Run) Regret() []float64 {
	if r.regret == nil && r.entry != nil && r.entry.totalRegret() != nil {
		r.stepper.Restart(r.First.State)
		r.chargeInfiniteStart(r.entry.regret)
		r.regret = r.entry.regret
	}
	if r.regret == nil {
		r.RunningRegret(func(int, []float64) {})
	}
	return r.regret
}

// RunningRegret visits the dynamic regret up to each episode.
func (r *Run) RunningRegret(visit func(episode int, regret []float64)) {
	regret, best := make([]float64, r.game.Players), r.stepper.Game.Best()
	best.Doubts()
	r.play(0, regret, nil, func(episode int, _, _ []float64) bool {
		visit(episode, regret)
		return episode < r.Episodes
	})
	r.regret, r.Doubts = regret, best.Doubts()
}
