package nash

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/proof"
)

var inf = math.Inf(1)

// newton is the semismooth Newton method for x = P(x − F(x)/D). The diagonal D puts the residual
// in the units of x, so that neither the actions' nor the costs' units matter.
type newton struct {
	game     *game.Evaluator
	jacobian *game.Jacobian
	episode  int
	game.Box

	metric, size, step, trial, work, product []float64
	free                                     []bool
	// pull and centre add the proximal term pull·(x − centre) to F, where pull is not nil.
	pull, centre []float64
	// left bounds the relative error at the end of solve.
	left float64

	dense   []float64
	pivots  []int
	inverse game.OwnInverse
	krylov  arnoldi
}

// newNewton factors the Jacobian as a full matrix up to the given size.
func newNewton(gm *game.Evaluator, dense int) *newton {
	gm.Pool.Reserve(6, gm.Size)
	n := &newton{game: gm, free: make([]bool, gm.Size)}
	for _, vector := range []*[]float64{&n.metric, &n.size, &n.step, &n.trial, &n.work, &n.product} {
		*vector = kernel.Floats(gm.Size)
	}
	if gm.Size <= dense {
		n.dense = make([]float64, gm.Size*gm.Size)
		n.pivots = make([]int, gm.Size)
	}
	return n
}

func (n *newton) aim(episode int) {
	n.episode, n.Box = episode, n.game.Box(episode)
}

func (n *newton) evaluate(x []float64) {
	if n.jacobian == nil {
		n.jacobian = n.game.Jacobian()
	}
	n.jacobian.Evaluate(game.At(n.episode, x))
	for k, pull := range n.pull {
		n.jacobian.F[k] += pull * (x[k] - n.centre[k])
	}
}

// measure sets the sizes and the metric at x, which was evaluated last.
func (n *newton) measure(x []float64) {
	n.jacobian.Diagonal(n.metric)
	flat := false
	for k, v := range x {
		n.size[k], n.metric[k] = n.Size(k, v), math.Abs(n.metric[k])
		flat = flat || n.isFlat(k)
	}
	if flat { // a cost that is linear in an action takes its scale from the rest of its row
		clear(n.product)
		n.jacobian.Apply(n.product, n.size, game.Whole|game.Absolute)
		for k, f := range n.jacobian.F {
			if n.isFlat(k) {
				n.metric[k] = max(n.product[k], math.Abs(f), leastForce) / n.size[k]
			}
		}
	}
	for k, pull := range n.pull {
		n.metric[k] += pull
	}
}

func (n *newton) isFlat(k int) bool {
	return !(n.metric[k]*n.size[k] > flatShare*math.Abs(n.jacobian.F[k]))
}

// target is where a step of one over the metric would put a coordinate.
func (n *newton) target(x []float64, k int) (at float64, free bool) {
	switch at = x[k] - n.jacobian.F[k]/n.metric[k]; {
	case at <= n.Lo[k]:
		return n.Lo[k], false
	case at >= n.Hi[k]:
		return n.Hi[k], false
	}
	return at, true
}

// merit is the squared residual at x, which was evaluated last.
func (n *newton) merit(x []float64) (sum float64) {
	for k := range x {
		at, _ := n.target(x, k)
		r := (at - x[k]) / n.size[k]
		sum += r * r
	}
	return sum
}

func (n *newton) tolerance() float64 { return proof.Tolerance(n.game.Program) }

// solve moves x toward a stationary point, and reports whether it arrived.
func (n *newton) solve(x []float64, steps int) bool {
	n.evaluate(x)
	n.left = 0
	last, wary := 0.0, len(x) > fewCoordinates
	shortest := shortestFraction
	if n.game.Staged { // steps are expensive, and short ones only creep toward a kink, which replies find
		steps, shortest = min(steps, mostFollowingSteps), shortestStagedFraction
	}
	for ; steps > 0; steps-- {
		n.measure(x)
		merit := n.merit(x)
		if merit == 0 || math.IsNaN(merit) {
			return merit == 0
		}
		n.pin(x)
		if wary && n.releaseDistant() {
			wary = n.solveLinear(n.step) && n.lineSearch(x, merit, shortestWaryFraction) > 0
			if !wary {
				n.evaluate(x)
			}
			last = 0
			continue
		}
		if !n.solveLinear(n.step) {
			return merit <= roundingStride*roundingStride
		}
		stride := n.stride(x)
		// Steps shrink at least as fast as they just did, which bounds the error left.
		if stride <= n.tolerance() || stride <= quadraticStride && stride*stride <= n.tolerance()/1000*last {
			n.advance(x, x, 1)
			n.left = stride * stride / max(last, stride)
			return true
		}
		fraction := n.lineSearch(x, merit, shortest)
		if fraction == 0 {
			return stride <= 100*n.tolerance()
		}
		last = stride * math.Floor(fraction)
	}
	return false
}

// stride is the relative length of the step.
func (n *newton) stride(x []float64) (stride float64) {
	for k, step := range n.step {
		stride = max(stride, math.Abs(step)/n.Fine(k, x[k]))
	}
	return stride
}

// finish is solve down to rounding, which needs no scale: it goes on while steps shrink.
func (n *newton) finish(x []float64) bool {
	if !n.solve(x, mostNewtonSteps) {
		return false
	}
	for last := inf; n.left > roundingStride && n.dense != nil && !n.game.Numeric; {
		n.evaluate(x)
		n.measure(x)
		n.pin(x)
		if !n.solveLinear(n.step) {
			break
		}
		stride := n.stride(x)
		if !(stride < min(0.7*last, n.tolerance())) {
			break
		}
		n.advance(x, x, 1)
		n.left, last = stride, stride
	}
	return true
}

// classify marks as free the coordinates that no bound holds at a solution, and gives those on a bound
// with no slope, which are free too.
func (n *newton) classify(x []float64) (degenerate []bool) {
	steep := n.steepBounds(x)
	n.evaluate(x)
	n.measure(x)
	degenerate = make([]bool, len(x))
	for k, v := range x {
		onBound := n.onBound(k, v)
		level := math.Abs(n.jacobian.F[k]) <= 10*n.tolerance()*n.metric[k]*n.size[k]
		degenerate[k] = onBound && level && n.Lo[k] < n.Hi[k] && !steep[k]
		n.free[k] = !onBound || degenerate[k]
	}
	return degenerate
}

func (n *newton) onBound(k int, v float64) bool {
	return min(v-n.Lo[k], n.Hi[k]-v) <= onBoundShare*n.Size(k, v)
}

// steepBounds marks the coordinates whose slope grows toward the bound that they stand on. At a
// singularity the curvature dwarfs any slope, which would then pass for none.
func (n *newton) steepBounds(x []float64) []bool {
	steep := make([]bool, len(x))
	if !n.game.Singular {
		return steep
	}
	inside := slices.Clone(x)
	for k, v := range x {
		if n.onBound(k, v) {
			step := min(insideShare*n.Size(k, v), (n.Hi[k]-n.Lo[k])/2)
			inside[k] += math.Copysign(step, (n.Hi[k]-v)-(v-n.Lo[k]))
		}
	}
	if slices.Equal(inside, x) {
		return steep
	}
	n.evaluate(inside)
	slopes := slices.Clone(n.jacobian.F)
	n.evaluate(x)
	for k, slope := range slopes {
		steep[k] = !(math.Abs(n.jacobian.F[k]) <= math.Abs(slope))
	}
	return steep
}

// solveOnFace is finish with the coordinates that stand on a bound held there, or at their lowest. A
// fixed cost can keep a player out whom the slope would draw in.
func (n *newton) solveOnFace(x []float64, lowest bool) bool {
	defer n.aim(n.episode)
	n.Lo, n.Hi = slices.Clone(n.Lo), slices.Clone(n.Hi)
	for k, v := range x {
		if v == n.Lo[k] || v == n.Hi[k] {
			if lowest && n.Lo[k] > -inf {
				x[k] = n.Lo[k]
			}
			n.Lo[k], n.Hi[k] = x[k], x[k]
		}
	}
	return n.finish(x)
}

func (n *newton) advance(to, x []float64, fraction float64) {
	for k, step := range n.step {
		at := x[k] + fraction*step
		if !n.free[k] && fraction == 1 { // land on the bound itself, whatever the rounding
			at = n.Hi[k]
			if math.Abs(x[k]+step-n.Lo[k]) <= math.Abs(x[k]+step-at) {
				at = n.Lo[k]
			}
		}
		if !(at > n.Lo[k] && at < n.Hi[k] && math.Abs(at) < argmin.Far) { // the built-ins are slow
			at = min(max(at, n.Lo[k], -argmin.Far), n.Hi[k], argmin.Far)
		}
		to[k] = at
	}
}

// lineSearch moves x by the longest fraction of the step that lowers the merit, and returns it.
func (n *newton) lineSearch(x []float64, merit, least float64) float64 {
	for fraction := 1.0; fraction > least; fraction *= backtrack {
		n.advance(n.trial, x, fraction)
		n.evaluate(n.trial)
		if n.merit(n.trial) <= (1-armijo*fraction)*merit {
			copy(x, n.trial)
			return fraction
		}
	}
	return 0
}

// pin sets the right-hand side of the step: the way to its bound for a coordinate that is pushed
// there, and −F for the rest.
func (n *newton) pin(x []float64) {
	for k := range x {
		var at float64
		at, n.free[k] = n.target(x, k)
		if n.free[k] {
			n.step[k] = -n.jacobian.F[k]
		} else {
			n.step[k] = at - x[k]
		}
	}
}

// releaseDistant frees the pinned coordinates that are still far from their bound, and reports
// whether there were any. Each is pushed there only while the others stand still: a crowd that
// jumps together overshoots, and then creeps back by tiny steps.
func (n *newton) releaseDistant() (released bool) {
	for k, free := range n.free {
		if !free && math.Abs(n.step[k]) > distantShare*n.size[k] {
			n.free[k], n.step[k] = true, -n.jacobian.F[k]
			released = true
		}
	}
	return released
}

// proximal is the proximal point method, which converges on every monotone game, even one whose
// Jacobian is singular. Newton solves each strongly monotone subproblem.
func (n *newton) proximal(x []float64) bool {
	n.evaluate(x)
	n.measure(x)
	metric := make([]float64, len(x))
	clear(n.product)
	n.jacobian.Apply(n.product, n.size, game.OthersPart|game.Absolute)
	for k := range metric {
		metric[k] = min(n.metric[k], steepPull*math.Abs(n.jacobian.F[k])/n.size[k]) + n.product[k]/n.size[k]
		if !(metric[k] > 0 && metric[k] < inf) {
			metric[k] = n.metric[k]
		}
	}
	n.pull, n.centre = make([]float64, len(x)), make([]float64, len(x))
	defer func() { n.pull, n.centre = nil, nil }()
	weight := 1.0
	for round := 0; round < mostProximalRounds && weight < mostPull; round++ {
		floats.ScaleTo(n.pull, weight, metric)
		copy(n.centre, x)
		if !n.solve(x, mostProximalSteps) {
			copy(x, n.centre)
			weight *= 10
			continue
		}
		if n.Distance(x, n.centre)*max(weight, 1) <= n.tolerance()/10 {
			return true
		}
		weight = max(weight/4, leastPull)
	}
	return false
}
