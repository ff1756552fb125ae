package nash

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/lcp"
	"github.com/bestreply/bestreply/runtime/internal/proof"
)

// josephy is Newton's method for a lifted game (Josephy, 1979): each step solves the linearised conditions,
// with their bounds. A proximal term on actions and weights alike lets constraints be redundant and costs
// flat, and grows where steps fail.
type josephy struct {
	*game.Sparse
	game.Box
	game *game.Evaluator
	// actions counts the unknowns that are no weights.
	actions int
	episode int
	linear  *lcp.Solver
	// sizes and forces scale the columns and the rows, and scaled says that the matrix is fit to use again.
	sizes, forces, pulls []float64
	scaled               bool
	// measured holds the forces that were at work where they were last measured.
	measured, trial, scratch []float64
	// rough says that the last solution is only as good as steps could make it.
	rough bool
	// leaps counts the steps left that may raise the merit.
	leaps int
	forecast
}

func newJosephy(lifted *game.Lifted, original *game.Evaluator) *josephy {
	n := &josephy{Sparse: lifted.Sparse(3 * original.Solves), game: lifted.Evaluator, actions: original.Size, trial: kernel.Floats(lifted.Size)}
	n.forecast = newForecast(lifted.Successors())
	n.linear = lcp.NewSolver(lifted.Size, n.Unknowns, lifted.Pool.Check)
	for _, gr := range original.Groups { // any other method factors each player's own block, and many times
		n.linear.Allowance += 10 * float64(gr.Size) * math.Pow(float64(gr.Dim()), 3)
	}
	n.sizes, n.forces, n.pulls = make([]float64, n.Unknowns), make([]float64, n.Unknowns), make([]float64, n.Unknowns)
	n.measured, n.scratch = make([]float64, lifted.Size), make([]float64, n.Unknowns)
	return n
}

func (n *josephy) aim(episode int) { n.episode, n.Box = episode, n.game.Box(episode) }

// hold narrows the box to a point's own coordinates where held, until the next aim.
func (n *josephy) hold(z []float64, held func(k int) bool) {
	n.Lo, n.Hi = slices.Clone(n.Lo), slices.Clone(n.Hi)
	for k, v := range z {
		if held(k) {
			n.Lo[k], n.Hi[k] = v, v
		}
	}
}

// solve moves z toward a solution, and reports whether it arrived. Unless bold, it starts with short steps,
// which lead to where each player's cost is least and not just level.
func (n *josephy) solve(z []float64, bold bool) bool {
	n.scaled = false
	if bold {
		return n.iterate(z, usualShift, false)
	}
	return n.iterate(z, cautiousShift, false)
}

// follow is solve from the last solution, which was of the episode before.
func (n *josephy) follow(z []float64) bool {
	return n.iterate(z, leastShift, true)
}

// approach takes steps that leave out the constraints' curvature. For a constraint that keeps players out
// of a convex set, that is the convex-concave procedure, whose problems are all monotone. The proximal term
// lets a step break constraints that cannot be met at once.
func (n *josephy) approach(z []float64) {
	shift := usualShift
	for range mostApproaches {
		copy(n.trial, z)
		clear(n.trial[n.actions:])
		n.Evaluate(game.At(n.episode, n.trial))
		n.scaled = false
		if !n.linearise(n.trial) || shift > cautiousShift {
			return
		}
		if n.linear.Solve(n.guess(z, n.Box, false), shift, roughPath) > lcp.Close {
			shift *= 30
			continue
		}
		n.advance(z, n.trial, 1)
		if floats.Norm(n.linear.Step[:n.actions], inf) < nearStep {
			return
		}
	}
}

func (n *josephy) iterate(z []float64, shift float64, onward bool) (arrived bool) {
	defer func() { n.learn(z, n.Box, onward && arrived) }()
	n.Evaluate(game.At(n.episode, z))
	n.rough, n.leaps = false, mostLeaps
	floor := min(shift, usualShift)
	lastStride, lastLength, lastResidual := 0.0, inf, inf
	for steps, stalled := 0, 0; steps < mostSteps && stalled < mostStalled && shift <= mostShift; steps++ {
		if !n.linearise(z) {
			return false
		}
		merit, residual := n.residual(z, z, 0)
		if residual <= rounding/10 || residual <= noise && residual > lastResidual/4 {
			n.rough = residual > rounding
			return true
		}
		if residual < lastResidual { // as in the method of Levenberg and Marquardt
			shift = max(min(shift, residual), floor)
		}
		lastResidual = residual
		status := n.linear.Solve(n.guess(z, n.Box, onward && steps == 0), shift, max(pathShare*residual*residual, noise))
		if status == lcp.TooFull {
			return false
		}
		stride, length := n.stride(z)
		if status == lcp.Exact && shift*length <= noise/10 && n.negligible(stride, lastStride) {
			n.advance(z, z, 1)
			return true
		}
		fraction := 0.0
		if status != lcp.Failed && length <= longestStep {
			fraction = n.lineSearch(z, merit, shift)
		}
		stalled, lastStride = stalled+1, 0
		switch {
		case fraction == 0 && residual <= n.tolerance():
			n.rough = true
			return true
		case fraction == 0:
			shift = max(10*shift, raisedShift)
		case fraction == 1 && shift > floor:
			shift = max(shift/10, floor)
		case fraction == 1 && floor > leastShift && residual <= 2*shift*lastLength && length > lastLength/100:
			floor, shift = leastShift, leastShift // the proximal term is all that holds the steps back
		case fraction == 1:
			lastStride = stride
		}
		lastLength = length
		if after, _ := n.residual(z, z, 0); after < 0.9*merit {
			stalled = 0
		}
	}
	return false
}

func (n *josephy) tolerance() float64 { return proof.Tolerance(n.game.Program) }

// negligible reports whether a step leaves no error to speak of. Steps shrink at least as fast as they just did.
func (n *josephy) negligible(stride, last float64) bool {
	return stride <= n.tolerance()/100 || stride <= quadraticStride && stride*stride <= quadraticStride*n.tolerance()*last
}

// residual gives the length and the largest entry of z − P(z − F), with the proximal term about a centre.
// Z was evaluated last.
func (n *josephy) residual(z, centre []float64, shift float64) (length, largest float64) {
	for k, v := range z {
		size := n.sizes[k]
		move := -n.F[k]/n.forces[k]*size - shift*(v-centre[k])
		if move < n.Lo[k]-v {
			move = n.Lo[k] - v
		} else if move > n.Hi[k]-v {
			move = n.Hi[k] - v
		}
		if move != 0 {
			move = math.Abs(move / size)
			length, largest = length+move*move, max(largest, move)
		}
	}
	return math.Sqrt(length), largest
}

// stride gives the relative length of the step in the actions, and its scaled length in all unknowns.
func (n *josephy) stride(z []float64) (stride, length float64) {
	for k, step := range n.linear.Step {
		if step == 0 {
			continue
		}
		length = max(length, math.Abs(step))
		if k < n.actions {
			stride = max(stride, math.Abs(step)*n.sizes[k]/n.Fine(k, z[k]))
		}
	}
	return stride, length
}

func (n *josephy) advance(to, z []float64, fraction float64) {
	m := n.linear
	for k, step := range m.Step {
		at := z[k] + fraction*step*n.sizes[k]
		switch { // land on a bound itself, whatever the rounding
		case at <= n.Lo[k] || fraction*step <= m.Lo[k]:
			at = n.Lo[k]
		case at >= n.Hi[k] || fraction*step >= m.Hi[k]:
			at = n.Hi[k]
		}
		to[k] = at
	}
}

// lineSearch moves z by the longest fraction of the step that lowers the merit, and returns it. A few
// undamped steps need only end where F is finite.
func (n *josephy) lineSearch(z []float64, merit, shift float64) float64 {
	for fraction := 1.0; fraction > 0.01; fraction *= backtrack {
		n.advance(n.trial, z, fraction)
		if slices.ContainsFunc(n.trial, func(v float64) bool { return !(math.Abs(v) < argmin.Far) }) {
			continue
		}
		n.Evaluate(game.At(n.episode, n.trial))
		after, _ := n.residual(n.trial, z, shift)
		better := after <= (1-armijo*fraction)*merit
		if !better && n.leaps > 0 && shift < raisedShift && after < inf && !n.game.Singular {
			n.leaps--
			better = true
		}
		if better {
			copy(z, n.trial)
			return fraction
		}
	}
	n.Evaluate(game.At(n.episode, z))
	return 0
}
