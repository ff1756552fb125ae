package search

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
)

// Descend moves a point toward a local minimum of a function, within a budget of calls, and gives
// the value there. Reach is about how far away that minimum may be, on every side.
func Descend(f Function, domain Domain, goal Goal, point []float64, reach float64) float64 {
	e := newExplorer(f, domain, goal)
	e.descend(trial{point: point, reach: slices.Repeat([]float64{reach}, len(point))})
	copy(point, e.best.point)
	return e.best.value
}

// descend runs the function's own method, or else L-BFGS on differences.
func (e *explorer) descend(from trial) {
	if e.Descend != nil {
		point := slices.Clone(from.point)
		e.Descend(point)
		e.try(point, from.reach)
		return
	}
	count := len(from.point)
	descent, gradient := argmin.NewDescent(count), make([]float64, count)
	for k, side := range e.domain {
		descent.Lo[k] = side.Lo - from.point[k]
		descent.Hi[k] = side.Hi - from.point[k]
		descent.Unit[k] = 10 * from.reach[k]
	}
	descent.Start(100 * e.Noise)
	point := make([]float64, count)
	for steps, more := 0, true; more && steps < 60+30*count && (e.calls < e.Work || steps == 0); steps++ {
		for k, offset := range descent.X {
			point[k] = from.point[k] + offset
		}
		value := e.try(point, from.reach).value
		if value < inf {
			e.slopes(gradient, point, value, from.reach)
		}
		more = descent.Next(value, gradient)
	}
}

func (e *explorer) slopes(gradient, point []float64, value float64, reach []float64) {
	near := func(moved []float64) float64 { return e.try(moved, reach).value }
	if e.Near != nil {
		near = e.Near()
	}
	for k := range gradient {
		gradient[k] = e.slope(near, point, value, k, reach)
	}
}

// slope is a central difference, or a one-sided one where the other side is not allowed.
func (e *explorer) slope(near func([]float64) float64, point []float64, value float64, k int, reach []float64) float64 {
	x, step := point[k], math.Cbrt(e.Noise)*reach[k]
	at, values := [2]float64{x, x}, [2]float64{value, value}
	for side, to := range [2]float64{x - step, x + step} {
		point[k] = e.domain[k].Nearest(to)
		if point[k] == x {
			continue
		}
		if moved := near(point); moved < inf {
			at[side], values[side] = point[k], moved
		}
	}
	point[k] = x
	if at[0] == at[1] {
		return 0
	}
	return (values[1] - values[0]) / (at[1] - at[0])
}

// polish finishes the best point without slopes, which mislead at a kink. It keeps only a gain
// that is more than noise: near a smooth minimum, a descent is the more accurate.
func (e *explorer) polish() {
	for round := 0; round < 12 && e.calls < e.Work; round++ {
		before := e.best
		for k := range e.domain {
			e.goldenSection(k)
			e.stepMembers(k)
		}
		if len(e.domain) > 1 {
			e.simplex(0.2 * math.Pow(3, -float64(round)))
		}
		if e.best.value >= before.value-e.rounding(before.value) {
			e.best = before
			return
		}
	}
}

// goldenSection narrows a bracket around the best point on one side.
func (e *explorer) goldenSection(k int) {
	side, reach := e.domain[k], e.best.reach
	lo := max(e.best.point[k]-reach[k]/3, side.Lo)
	hi := min(e.best.point[k]+reach[k]/3, side.Hi)
	for hi-lo > e.Noise*reach[k] && e.calls < e.Work && !side.Discrete() {
		point := slices.Clone(e.best.point)
		at := point[k]
		probe := at + (2-math.Phi)*(hi-at)
		if at-lo > hi-at {
			probe = at - (2-math.Phi)*(at-lo)
		}
		point[k] = probe
		if probe == at {
			return
		}
		e.try(point, reach)
		if e.best.point[k] != at {
			at, probe = probe, at
		}
		if probe < at {
			lo = probe
		} else {
			hi = probe
		}
	}
}

// stepMembers moves the best point from member to member of a discrete side, while that helps.
func (e *explorer) stepMembers(k int) {
	side := e.domain[k]
	for before := inf; side.Discrete() && e.best.value < before; {
		before = e.best.value
		x := e.best.point[k]
		for _, next := range [2]float64{side.Beside(x, -1), side.Beside(x, 1)} {
			point := slices.Clone(e.best.point)
			point[k] = next
			e.try(point, e.best.reach)
		}
	}
}

// simplex runs Nelder and Mead's method from the best point, which follows kinks across the sides.
func (e *explorer) simplex(size float64) {
	count := len(e.domain)
	e.runGonum(&optimize.NelderMead{SimplexSize: size}, &optimize.Settings{
		FuncEvaluations: max(min(120*count*count, e.Work-e.calls), 1),
		Converger:       &optimize.FunctionConverge{Relative: simplexGain, Iterations: 40 * count},
	})
}

// runGonum runs a method without slopes on the offsets from the best point, in units of its reach.
func (e *explorer) runGonum(method optimize.Method, settings *optimize.Settings) {
	start, count := e.best, len(e.domain)
	var failure any // gonum calls the function on a goroutine of its own, where nothing could catch it
	guarded := func(offsets []float64) float64 {
		if failure != nil {
			return inf
		}
		defer func() { failure = recover() }()
		point := make([]float64, count)
		for k, side := range e.domain { // the first steps lead away from the nearer end
			inward := math.Copysign(start.reach[k], (side.Hi-start.point[k])-(start.point[k]-side.Lo))
			point[k] = start.point[k] + offsets[k]*inward
		}
		return e.try(point, start.reach).value
	}
	// However the method ends, the best point met is valid.
	_, _ = optimize.Minimize(optimize.Problem{Func: guarded}, make([]float64, count), settings, method)
	if failure != nil {
		panic(failure)
	}
}
