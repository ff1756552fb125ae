package play

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// The ways that play can end.
const (
	Converged   = "converged"
	Stalled     = "stalled"
	Cycle       = "cycle"
	Diverged    = "diverged"
	Unsettled   = "unsettled"
	TimeVarying = "time-varying"
)

// Outcome is how play ended.
type Outcome struct {
	Kind string
	// Period is the length of a cycle.
	Period int
	// Settled is the episode from which converged or stalled play stood still.
	Settled int
	// Gainer is the player who gains by moving from stalled play.
	Gainer int
	// Step is the last step's length, and Rate the factor by which steps were changing, or 0.
	Step, Rate float64
	// Noisy says that a rule follows draws, so that steps tell nothing of where play is going.
	Noisy bool
}

const (
	longestPeriod = 1024
	// divergence is how many times its first steps an action may grow.
	divergence = 1e12
	// overrated is how many times its swings another player's size may be. The error of their reply is a
	// share of that size, and reaches all who answer it.
	overrated = 1e3
)

// A watcher follows play in constant memory: it keeps the last few profiles and steps.
type watcher struct {
	game  *game.Evaluator
	box   game.Box
	start []float64
	*Dynamics

	open      bool // whether the box is unbounded
	varies    bool
	tolerance float64
	// rounding is what a distant origin adds to the tolerance. It reaches all players, through their replies.
	rounding float64
	// drift is the share of a still step by which the replies' own error may move a cycle.
	drift float64

	// recent holds the last profiles, the one after the horizon included, each at the start of a row.
	recent           []float64
	row, kept        int
	steps            [64]float64 // by episode, in a ring
	opening          float64     // the longest of the first steps
	episode, horizon int

	moved    int // the last episode whose step was not negligible
	diverged bool
}

func newWatcher(gm *game.Evaluator, d *Dynamics, start []float64, horizon int) *watcher {
	drift := 1e-4
	if gm.Constrained() {
		drift = 0.1
	}
	return &watcher{
		game: gm, Dynamics: d, start: start, horizon: horizon, open: gm.Open(), varies: gm.Varies(),
		tolerance: stillness(gm), drift: drift, row: gm.Size, kept: min(max(2_000_000/gm.Size, 5), longestPeriod+1),
	}
}

// still is the step below which an action counts as still. Far from 0, the way that it has come tells
// more of its scale than its size does.
func (w *watcher) still(k int, x, gone float64) float64 {
	size := w.box.Size(k, x)
	return w.tolerance*min(size, 100*gone+size/100) + w.rounding*size
}

// see reports whether play should go on.
func (w *watcher) see(episode int, x, next []float64) bool {
	w.episode = episode
	if w.varies && !w.open {
		return true
	}
	if w.box.Units == nil {
		w.box = w.game.Box(1)
		for k, origin := range w.box.Origins {
			w.rounding = max(w.rounding, 2e-14*math.Abs(origin)/w.box.Size(k, origin))
		}
	}
	step, far, moving := 0.0, 0.0, false
	for k := range x {
		change := math.Abs(next[k] - x[k])
		if change > step {
			step = change
		}
		gone := math.Abs(next[k] - w.start[k])
		if gone > far {
			far = gone
		}
		moving = moving || change > w.still(k, x[k], gone)
	}
	w.steps[episode%len(w.steps)] = step
	if moving {
		w.moved = episode
	}
	if episode <= 3 {
		w.opening = max(w.opening, step)
	}
	if left := w.horizon - episode; left < w.kept-1 && !w.varies {
		if w.recent == nil {
			w.recent = append(make([]float64, 0, (left+2)*w.row), x...)
		}
		w.recent = append(w.recent, next...)
	}
	w.diverged = w.open && far > divergence*w.opening && far > farthest(w.game, w.Dynamics, w.varies)
	return !w.diverged
}

// farthest is how far play may go from its start, and not have diverged: steps that start tiny may
// grow a great deal on the way to an ordinary equilibrium.
func farthest(gm *game.Evaluator, d *Dynamics, varies bool) float64 {
	if varies || d.Noisy || d.Remembers {
		return 1e30
	}
	return min(1e30, 1e6*slices.Max(gm.Units()))
}

// recall takes the last profiles from a history of all, in rows of the given length.
func (w *watcher) recall(history []float64, row int) {
	w.recent, w.row = history[max(len(history)-w.kept*row, 0):], row
}

func (w *watcher) profile(k int) []float64 { return w.recent[k*w.row:][:len(w.start)] }

func (w *watcher) outcome() Outcome {
	o := Outcome{Step: w.steps[w.episode%len(w.steps)], Noisy: w.Noisy}
	if span := min(w.episode/4, 12); span > 0 && !w.Noisy {
		longest := func(last int) (step float64) {
			for episode := last; episode > last-span; episode-- {
				step = max(step, w.steps[episode%len(w.steps)])
			}
			return step
		}
		if before := longest(w.episode - span); before > 0 {
			o.Rate = math.Pow(longest(w.episode)/before, 1/float64(span))
		}
	}
	switch {
	case w.diverged:
		o.Kind = Diverged
	case w.varies:
		o.Kind = TimeVarying
	case w.moved < w.episode:
		o.Kind, o.Settled = Converged, w.moved+1
	case w.Noisy:
		o.Kind = Unsettled
	default:
		o.Kind, o.Period = Unsettled, w.period()
		if o.Period > 0 {
			o.Kind = Cycle
		}
	}
	return o
}

// standstill names the end of play that has stopped moving. Under noise it may only have paused.
func (w *watcher) standstill(someoneGains bool) string {
	switch {
	case !someoneGains:
		return Converged
	case w.Noisy && w.moved > w.episode/2:
		return Unsettled
	}
	return Stalled
}

// period is the first at which the last profile returns. Where rules remember more than a profile, that
// must have been so for a while.
func (w *watcher) period() int {
	const memory = 64
	count := len(w.recent) / w.row
	for period := w.returns(count-1, 1); period > 0; period = w.returns(count-1, period+1) {
		lasting := true
		for back := 1; w.Remembers && lasting && back <= memory && back+2*period < count; back++ {
			lasting = w.returns(count-1-back, period) == period
		}
		if lasting {
			return period
		}
	}
	return 0
}

// returns gives the first period, from the least, after which a profile repeats an earlier one, or 0. It
// measures that against the swings in between, so that a slowly dying oscillation is no cycle.
func (w *watcher) returns(at, least int) int {
	last := w.profile(at)
	swings := make([]float64, len(last))
	for period := 1; period <= at; period++ {
		returned := period > 1 && period >= least
		for k, v := range w.profile(at - period) {
			miss := math.Abs(v - last[k])
			if returned {
				still := w.still(k, v, math.Abs(v-w.start[k]))
				exact := w.tolerance * swings[k]
				returned = max(swings[k], miss) <= still || miss <= exact+w.drift*max(still, overrated*exact)
			}
			if miss > swings[k] {
				swings[k] = miss
			}
		}
		if returned {
			return period
		}
	}
	return 0
}

// Try plays the game of episode 1 from its start, for at most so many episodes, and tells how that ends.
func Try(stepper *Stepper, episodes int) Outcome {
	gm := stepper.Game
	x, next := gm.Start(), kernel.Floats(gm.Size)
	gm.Admit(1, x)
	watch := newWatcher(gm.Evaluator, stepper.Dynamics, slices.Clone(x), episodes)
	watch.varies = false
	for episode := 1; episode <= episodes; episode++ {
		gm.Pool.Check()
		stepper.Step(1, x, next, nil)
		if gm.Constrained() {
			gm.Admit(1, next)
		}
		if !watch.see(episode, x, next) || watch.moved < episode {
			break
		}
		x, next = next, x
	}
	return watch.outcome()
}

// stillness is the relative step below which an action counts as still.
func stillness(gm *game.Evaluator) float64 {
	if gm.Numeric {
		return max(gm.Tolerance, 1e-7)
	}
	return gm.Tolerance
}
