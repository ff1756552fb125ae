package stage

import (
	"errors"
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/nash"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// The Jacobian of an earlier stage is a difference of the slopes made here, which therefore need nearly all
// the digits of a solved cost. A long step keeps those, and five points keep its truncation small. Beside
// a kink the step is short.
const (
	longStep  = 2e-3
	shortStep = 5 * graph.FirstStep
	// kinked is the share of a first difference beyond which a higher one shows a kink.
	kinked = 1e-4
)

// jacobianStep is the step by which those slopes are differenced. A Go function leaves them two digits fewer.
func (gm *Game) jacobianStep() float64 {
	if gm.Whole.Numeric {
		return 100 * graph.SecondStep
	}
	return 10 * graph.SecondStep
}

// A stencil gives a slope from values at whole steps from a point.
type stencil struct {
	steps, weights []float64
	// checks holds the weights of higher differences, which vanish where the values are smooth.
	checks [][]float64
}

var (
	fiveChecks   = [][]float64{{-1, 2, 0, -2, 1}, {1, -4, 6, -4, 1}}
	fiveCentral  = stencil{[]float64{-2, -1, 0, 1, 2}, []float64{1. / 12, -8. / 12, 0, 8. / 12, -1. / 12}, fiveChecks}
	fiveForward  = stencil{[]float64{0, 1, 2, 3, 4}, []float64{-25. / 12, 4, -3, 4. / 3, -1. / 4}, fiveChecks}
	threeCentral = stencil{steps: []float64{-1, 1}, weights: []float64{-0.5, 0.5}}
	threeForward = stencil{steps: []float64{0, 1, 2}, weights: []float64{-1.5, 2, -0.5}}
)

// differentiate gives an answer's slopes in an earlier action.
func (s *sequel) differentiate(a *answer, position int) *Outcome {
	l := s.level()
	side := s.game.Whole.Box(a.episode).Side(position)
	at := a.X[position]
	size := min(side.Size(at), side.Hi-side.Lo)
	if size == 0 || side.Discrete() {
		return &Outcome{X: make([]float64, len(a.X)), Costs: make([]float64, len(a.Costs))}
	}
	if a.path == nil {
		a.path = l.pathFrom(a)
	}
	x := slices.Clone(a.X)
	difference := func(central, forward stencil, h float64) (*Outcome, bool) {
		chosen := central
		if reach := h * slices.Max(central.steps); at-reach < side.Lo {
			chosen = forward
		} else if at+reach > side.Hi {
			chosen, h = forward, -h
		}
		outcomes := make([]Outcome, len(chosen.steps))
		for k, steps := range chosen.steps {
			x[position], outcomes[k] = at+steps*h, a.Outcome
			if steps != 0 {
				outcomes[k] = a.path(x)
			}
		}
		actions, smoothActions := chosen.slopes(outcomes, h, func(o Outcome) []float64 { return o.X })
		costs, smoothCosts := chosen.slopes(outcomes, h, func(o Outcome) []float64 { return o.Costs })
		return &Outcome{X: actions, Costs: costs}, smoothActions && smoothCosts
	}

	long, short := longStep, shortStep
	if l.shaped.Numeric { // its replies have only the digits of a difference
		long, short = 5*longStep, 10*graph.SecondStep
	}
	var slopes *Outcome
	if l.shaped.Size <= mostOnTangent { // a larger stage is too slow to solve four times
		var smooth bool
		err := pool.Catch(func() { slopes, smooth = difference(fiveCentral, fiveForward, long*size) })
		if smooth {
			return slopes
		}
		if err != nil && !errors.As(err, new(*Failure)) { // a long step along the tangent may leave a cost's domain
			pool.Fail(err)
		}
	}
	slopes, _ = difference(threeCentral, threeForward, short*size)
	return slopes
}

// slopes differentiates a part of the outcomes, and reports whether it seems smooth. Its entries are
// judged together, as one that hardly moves is all rounding.
func (st stencil) slopes(outcomes []Outcome, h float64, part func(Outcome) []float64) (slopes []float64, smooth bool) {
	first := part(outcomes[0])
	slopes = make([]float64, len(first))
	var change, rough, largest float64
	for n, base := range first {
		weighted := func(weights []float64) (sum float64) {
			for k, weight := range weights {
				sum += weight * (part(outcomes[k])[n] - base)
			}
			return sum
		}
		slopes[n] = weighted(st.weights) / h
		for _, check := range st.checks {
			rough = max(rough, math.Abs(weighted(check)))
		}
		change = max(change, math.Abs(slopes[n]*h))
		largest = max(largest, math.Abs(base))
	}
	return slopes, rough <= kinked*change+1e-13*largest
}

// A path gives the outcome after earlier actions close to an answer's.
type path func(x []float64) Outcome

// mostOnTangent is the largest stage whose tangent costs less than solving it again.
const mostOnTangent = 100

// pathFrom takes the cheapest way to move this stage: along its tangent, by Newton's method alone if the
// answer is a stationary point, or by solving it again.
func (l *level) pathFrom(a *answer) path {
	solveAgain := func(x []float64) Outcome {
		o, _ := l.settle(a.episode, a.params, x)
		return o
	}
	l.hold(&l.solver, a.params, a.X)
	if l.shaped.Size > mostOnTangent || !l.shaped.Smooth() || l.pinched(a) {
		return solveAgain
	}
	if l.shaped.Worst() <= argmin.Smooth {
		tangent := l.Tangent(a.point)
		if tangent == nil {
			return solveAgain
		}
		return func(x []float64) Outcome {
			params := slices.Clone(l.Params)
			l.Hold(params, a.params, x)
			return l.outcome(a.episode, a.params, x, tangent.At(params))
		}
	}
	nearby := func(x []float64, share float64) (own *nash.Point, found bool) {
		own = &nash.Point{Episode: a.episode, X: slices.Clone(a.point.X)}
		l.hold(&l.solver, a.params, x)
		game.Attempt(func() { found = l.Nearby(a.episode, own.X, share) })
		return own, found
	}
	if _, stationary := nearby(a.X, 1e-6); !stationary {
		return solveAgain
	}
	return func(x []float64) Outcome {
		if own, found := nearby(x, 0.1); found {
			return l.outcome(a.episode, a.params, x, own)
		}
		return solveAgain(x)
	}
}

// pinched reports whether a continuous action has no room after an answer's moves, but has after others.
// A tangent cannot tell where it goes as its bounds part.
func (l *level) pinched(a *answer) bool {
	own, whole := l.shaped.Box(a.episode), l.game.Whole.Box(a.episode)
	for k, position := range l.Positions {
		if own.Lo[k] == own.Hi[k] && whole.Lo[position] < whole.Hi[position] {
			return true
		}
	}
	return false
}
