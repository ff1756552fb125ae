package argmin

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// denseNewton is an active-set Newton method for one point at a time, with the whole Hessian. Unlike
// vectorNewton it copes with stiff penalties, flat directions and curvature of either sign. It serves
// one goroutine.
type denseNewton struct {
	Problem
	setup, first, second tape.Runner
	// Slots: of the variables; of each one's lower bound, upper bound, unit and origin; of the value, which the
	// gradient follows; and of the Hessian's entries, which lie at places in its upper triangle.
	variables, box, entries, places []int
	value, gain, pending            int

	m                              *tape.Memory
	f                              float64
	x, slope, lo, hi, size, step   []float64
	trial, hessian, factor, packed []float64
	free                           []int
}

func newDenseNewton(p Problem, plan *kernel.Plan) *Local {
	g, count := plan.Graph, len(p.Variables)
	n := &denseNewton{Problem: p, gain: plan.NewSlot(), pending: plan.NewSlot(), hessian: make([]float64, count*count), factor: make([]float64, count*count)}
	for _, vector := range []*[]float64{&n.x, &n.slope, &n.lo, &n.hi, &n.size, &n.step, &n.trial, &n.packed} {
		*vector = make([]float64, count)
	}
	setup := plan.NewProgram()
	first := plan.NewProgram()
	second := plan.NewProgram()
	value := g.Varying(p.Cost, graph.OnOwn)
	derive := g.Exact(graph.Leaves(p.Variables))
	gradient := g.Dense(derive(value), count)
	n.value = first.Output(value)
	for _, slope := range gradient {
		first.Output(slope)
	}
	for r, v := range p.Variables {
		lo, hi := reachable(g, v)
		n.variables = append(n.variables, plan.Slot(v.Node))
		n.box = append(n.box, setup.Output(lo), setup.Output(hi), setup.Output(v.Unit), setup.Output(g.Origin(v)))
		for _, partial := range derive(gradient[r]) {
			if int(partial.Var) >= r {
				n.entries = append(n.entries, second.Output(partial.Slope))
				n.places = append(n.places, r*count+int(partial.Var))
			}
		}
	}
	n.setup = setup.Compile()
	n.first = first.Compile()
	n.second = second.Compile()
	return &Local{Gain: n.gain, Pending: n.pending, Minimize: n.minimize}
}

// evaluate gives the value and the gradient at a point, until the next call. Where a slope is not a
// number, the value is infinite.
func (n *denseNewton) evaluate(point []float64) (float64, []float64) {
	for k, slot := range n.variables {
		n.m.Frame[slot] = point[k]
	}
	n.m.Rounds++
	n.first.Run(n.m, 1)
	value, gradient := n.m.Frame[n.value], n.m.Frame[n.value+1:][:len(point)]
	if math.IsNaN(value) || floats.HasNaN(gradient) {
		value = inf
	}
	return value, gradient
}

func (n *denseNewton) minimize(m *tape.Memory, _ int) (pending bool) {
	n.m = m
	n.setup.Run(m, 1)
	for k, slot := range n.variables {
		n.x[k], n.lo[k], n.hi[k] = m.Frame[slot], m.Frame[n.box[4*k]], m.Frame[n.box[4*k+1]]
	}
	n.moveTo(n.x)
	played, converged := n.f, false
	for range 100 + 20*len(n.x) {
		finite := math.Abs(n.f) < inf && floats.Norm(n.x, inf) < Far
		if converged || !finite || !m.Spend() {
			break
		}
		n.aim()
		converged = n.arrived()
		if !n.advance() {
			converged = converged || -floats.Dot(n.slope, n.step) <= valueRounding*(math.Abs(n.f)+played-n.f)
			break
		}
	}
	for k, slot := range n.variables {
		m.Frame[slot] = n.x[k]
	}
	m.Frame[n.gain], m.Frame[n.pending] = max(played-n.f, 0), graph.Truth(!converged)
	return !converged
}

func (n *denseNewton) moveTo(point []float64) {
	var gradient []float64
	n.f, gradient = n.evaluate(point)
	copy(n.x, point)
	copy(n.slope, gradient)
}

func (n *denseNewton) leaves(k int, step float64) bool {
	return n.x[k] <= n.lo[k] && step <= 0 || n.x[k] >= n.hi[k] && step >= 0
}

// aim sets Newton's step, with the coordinates held that their slope, or the step, would carry out of the box.
func (n *denseNewton) aim() {
	for k, slot := range n.variables {
		n.m.Frame[slot] = n.x[k]
		n.size[k] = graph.SizeAt(n.x[k], n.m.Frame[n.box[4*k+3]], n.m.Frame[n.box[4*k+2]])
	}
	n.second.Run(n.m, 1)
	for at, slot := range n.entries {
		n.hessian[n.places[at]] = n.m.Frame[slot]
	}
	n.free = n.free[:0]
	for k, slope := range n.slope {
		if !n.leaves(k, -slope) {
			n.free = append(n.free, k)
		}
	}
	for count := -1; count != len(n.free); {
		count = len(n.free)
		n.solve()
		n.free = slices.DeleteFunc(n.free, func(k int) bool { return n.leaves(k, n.step[k]) })
	}
}

// solve damps the Hessian by as little as makes it positive definite. The damping vanishes with the
// slope, and keeps a step along a flat direction within longestStep times its size.
func (n *denseNewton) solve() {
	count, whole := len(n.free), len(n.x)
	clear(n.step)
	n.m.Rounds += 1 + count*count/200
	for damping := leastDamping; damping < mostDamping && count > 0; damping = max(10*damping, raisedDamping) {
		for a, r := range n.free {
			spread := 0.0
			for b, k := range n.free {
				entry := n.hessian[min(r, k)*whole+max(r, k)] * n.size[r] * n.size[k]
				n.factor[a*count+b] = entry
				spread += math.Abs(entry)
			}
			n.packed[a] = -n.slope[r] * n.size[r]
			n.factor[a*count+a] += damping*spread + math.Abs(n.packed[a])/longestStep + Tiny
		}
		if (gonum.Implementation{}).Dpotf2(blas.Upper, count, n.factor, count) {
			gonum.Implementation{}.Dpotrs(blas.Upper, count, 1, n.factor, count, n.packed, 1)
			break
		}
	}
	for a, k := range n.free {
		n.step[k] = n.packed[a] * n.size[k]
		if !(math.Abs(n.step[k]) < inf) { // the curvature has overflowed
			n.step[k] = -math.Copysign(n.size[k]/longestStep, n.slope[k])
		}
	}
}

// arrived reports whether the step is negligible, or the slopes are rounding. Beside a bound where
// the curvature has no limit, a step is short however far the minimiser is.
func (n *denseNewton) arrived() bool {
	short, level := true, true
	for _, r := range n.free {
		behind, spread := n.x[r]-n.lo[r], 0.0
		if n.step[r] < 0 {
			behind = n.hi[r] - n.x[r]
		}
		if n.Singular && math.Abs(n.step[r]) > behind/10 {
			return false
		}
		for _, k := range n.free {
			unit := min(n.size[k], n.m.Frame[n.box[4*k+2]]) // the way to a far origin adds no rounding
			spread += math.Abs(n.hessian[min(r, k)*len(n.x)+max(r, k)]) * (math.Abs(n.x[k]) + NearZero*unit)
		}
		short = short && math.Abs(n.step[r]) <= n.Tolerance*min(math.Abs(n.x[r])+NearZero*n.size[r], n.size[r])
		level = level && math.Abs(n.slope[r]) <= rounding*spread
	}
	grows := floats.Dot(n.step, n.x) > 0 && floats.Dot(n.step, n.step) > n.Tolerance*floats.Dot(n.x, n.x) // as in vectorNewton
	short = short && !grows
	if level && !short {
		clear(n.step)
	}
	return short || level
}

// try sets the trial to a fraction of the step, cut off at the bounds. It gives the value there, and
// the slope along the way.
func (n *denseNewton) try(fraction float64) (value, ending float64) {
	for k, x := range n.x {
		n.trial[k] = min(max(x+fraction*n.step[k], n.lo[k]), n.hi[k])
		for _, bound := range [2]float64{n.lo[k], n.hi[k]} { // land on a bound, whatever the rounding
			if math.Abs(n.trial[k]-bound) < landing*math.Abs(x-bound) {
				n.trial[k] = bound
			}
		}
	}
	value, gradient := n.evaluate(n.trial)
	for k, x := range n.x {
		ending += gradient[k] * (n.trial[k] - x) / fraction
	}
	return value, ending
}

// advance moves along the step, and reports whether it could. It takes the whole if that helps.
// Otherwise it goes no further than the first bound, and seeks where the slope changes sign.
func (n *denseNewton) advance() bool {
	promised, reach := floats.Dot(n.slope, n.step), 1.0
	for k, step := range n.step {
		if step != 0 {
			reach = min(reach, max((n.lo[k]-n.x[k])/step, (n.hi[k]-n.x[k])/step))
		}
	}
	if !(promised < 0) {
		return false
	}
	// Once values differ only by rounding, the slope decides.
	helps := func(value, ending float64) bool {
		return value < n.f || value <= n.f+100*rounding*math.Abs(n.f) && ending < -promised/2
	}
	value, ending := n.try(1)
	if helps(value, ending) && ending < -promised/2 {
		fraction := 1.0
		for n.Singular && ending < promised/8 && reach == 1 && fraction < longestFraction { // off a steep bound, steps only triple
			further, _ := n.try(30 * fraction)
			if !(further < value) {
				break
			}
			fraction, value = 30*fraction, further
		}
		n.try(fraction)
		return n.accept()
	}
	near, far, best := 0.0, reach, 0.0
	for tries, fraction := 0, reach; tries < 60 && far-near > near/100; tries++ {
		value, ending = n.try(fraction)
		good := helps(value, ending)
		if good {
			best = fraction
		}
		if good && (math.Abs(ending) < -promised/10 || ending < 0 && fraction == reach) {
			break
		}
		if good && ending < 0 {
			near = fraction
		} else {
			far = fraction
		}
		fraction = max(math.Sqrt(near*far), far/8)
	}
	if best == 0 {
		return false
	}
	n.try(best)
	return n.accept()
}

func (n *denseNewton) accept() (moved bool) {
	moved = !slices.Equal(n.x, n.trial)
	n.f = n.m.Frame[n.value]
	copy(n.x, n.trial)
	copy(n.slope, n.m.Frame[n.value+1:])
	return moved
}
