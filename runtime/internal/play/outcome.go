package play

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/reply"
)

// The ways that play can end.
const (
	Converged   = "converged"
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
	// Settled is the episode from which converged play stood still.
	Settled int
	// Step is the last step's length, and Rate the factor by which steps were changing, or 0.
	Step, Rate float64
}

const (
	longestPeriod = 1024
	// divergence is how many times its first steps an action may grow.
	divergence = 1e12
)

// A watcher follows play in constant memory: it keeps the last few profiles and steps.
type watcher struct {
	game      *game.Evaluator
	start     []float64
	open      bool // whether the box is unbounded
	varies    bool
	tolerance float64

	recent   [][]float64 // the last profiles, the one after the horizon included
	kept     int
	steps    [64]float64 // by episode, in a ring
	opening  float64     // the longest of the first steps
	episode  int
	moved    int // the last episode whose step was not negligible
	diverged bool
}

func newWatcher(gm *game.Evaluator, start []float64) *watcher {

	return &watcher{
		game: gm, start: start, open: gm.Open(), varies: gm.Varies(),
		tolerance: stillness(gm), kept: min(max(2_000_000/gm.Size, 5), longestPeriod+1),
	}
}

// see reports whether play should go on.
func (w *watcher) see(episode int, x, next []float64) bool {
	if w.episode = episode; w.varies && !w.open {
		return true
	}
	step, far, moving := 0.0, 0.0, false
	for k, unit := range w.game.Units() {
		change := math.Abs(next[k] - x[k])
		if change > step {
			step = change
		}
		if gone := math.Abs(next[k] - w.start[k]); gone > far {
			far = gone
		}
		moving = moving || change > w.tolerance*(math.Abs(x[k])+unit)
	}
	if w.steps[episode%len(w.steps)] = step; moving {
		w.moved = episode
	}
	if episode <= 3 {
		w.opening = max(w.opening, step)
	}
	if left := w.game.Episodes - episode; left < w.kept-1 && !w.varies {
		if w.recent == nil {
			w.recent = append(w.recent, slices.Clone(x))
		}
		w.recent = append(w.recent, slices.Clone(next))
	}
	// Steps that start tiny may grow that much on the way to an ordinary equilibrium.
	w.diverged = w.open && far > divergence*w.opening && (far > 1e30 || !w.varies && far > 1e6*slices.Max(w.game.Units()))
	return !w.diverged
}

func (w *watcher) outcome() Outcome {
	o := Outcome{Step: w.steps[w.episode%len(w.steps)]}
	if span := min(w.episode/4, 12); span > 0 {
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
	default:
		if o.Kind, o.Period = Unsettled, w.period(); o.Period > 0 {
			o.Kind = Cycle
		}
	}
	return o
}

// period measures the return to an earlier profile against the size of the swings in between,
// coordinate by coordinate, so that a slowly dying oscillation is no cycle.
func (w *watcher) period() int {
	last := w.recent[len(w.recent)-1]
	swings, units := make([]float64, len(last)), w.game.Units()
	for period := 1; period < len(w.recent); period++ {
		returned := period > 1
		for k, v := range w.recent[len(w.recent)-1-period] {
			miss := math.Abs(v - last[k])
			size := math.Abs(v) + units[k]
			still := max(swings[k], miss) <= w.tolerance*size
			returned = returned && (still || miss <= w.tolerance*swings[k]+1e-4*w.tolerance*size)
			swings[k] = max(swings[k], miss)
		}
		if returned {
			return period
		}
	}
	return 0
}

// Settles reports whether play under a rule, from the start of a game without t, stops moving
// within so many episodes.
func Settles(gm *reply.Game, rule Rule, episodes int) bool {
	stepper, x, next := NewStepper(gm, rule), gm.Start(), kernel.Floats(gm.Size)
	gm.Admit(1, x)
	for episode := 1; episode <= episodes && floats.Norm(x, inf) < 1e30; episode++ {
		gm.Crew.Check()
		if stepper.Step(1, x, next, nil); gm.Constrained() {
			gm.Admit(1, next)
		}
		moving := false
		for k, unit := range gm.Units() {
			moving = moving || math.Abs(next[k]-x[k]) > stillness(gm.Evaluator)*(math.Abs(x[k])+unit)
		}
		if !moving {
			return true
		}
		x, next = next, x
	}
	return false
}

// stillness is the relative step below which an action counts as still.
func stillness(gm *game.Evaluator) float64 {
	if gm.Numeric {
		return max(gm.Tolerance, 1e-7)
	}
	return gm.Tolerance
}
