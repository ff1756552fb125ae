package search

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Squares is a sum of squares, given by the residuals that are squared.
type Squares struct {
	// Residuals is nil where a point is not allowed.
	Residuals func(point []float64) []float64
	// Near agrees with Residuals, to first order, at each of some points around the one evaluated last.
	Near func(points [][]float64) [][]float64
	// Known says that a point lies at a minimum that was found before.
	Known func(point []float64) bool
	// Noise is the relative rounding of the residuals.
	Noise float64
}

// A fit is the state of a descent: a point, and the normal equations there.
type fit struct {
	Squares
	domain Domain
	point  []float64
	value  float64

	gradient mat.VecDense
	normal   mat.SymDense
	// scales holds the largest diagonal met so far, which keeps the damping free of units (Moré, 1978).
	scales []float64
}

// Fit moves a point to a local minimum within a box, by Gauss–Newton steps with the damping of Levenberg
// and Marquardt. It reports whether it got there, which it may not on a kink.
func (s Squares) Fit(domain Domain, point []float64) (arrived bool) {
	residuals := s.Residuals(point)
	if residuals == nil {
		return false
	}
	f := &fit{Squares: s, domain: domain, point: point, value: floats.Dot(residuals, residuals), scales: make([]float64, len(point))}
	damping := firstDamping
	for range mostFitSteps {
		if f.value == 0 || s.Known(point) {
			return true
		}
		if !f.linearize() {
			return false
		}
		for growth := 4.0; ; growth *= 2 {
			trial, predicted := f.step(damping)
			settled := damping <= 1 && f.negligible(trial, predicted)
			residuals = s.Residuals(trial)
			value := floats.Dot(residuals, residuals)
			if residuals != nil && value <= f.value && (predicted > 0 || settled) {
				agreement := 2*(f.value-value)/predicted - 1
				damping *= max(0.1, 1-agreement*agreement*agreement) // Nielsen (1999)
				copy(point, trial)
				f.value = value
				if settled {
					return true
				}
				break
			}
			damping *= growth
			if settled || damping > mostDamping {
				return settled
			}
		}
	}
	return false
}

// negligible reports whether a step gains or moves no more than rounding would.
func (f *fit) negligible(trial []float64, predicted float64) bool {
	moved := 0.0
	for k, side := range f.domain {
		moved = max(moved, math.Abs(trial[k]-f.point[k])/side.Size(f.point[k]))
	}
	return moved <= 100*f.Noise || predicted >= 0 && predicted <= f.Noise*f.value
}

// linearize sets the normal equations from forward differences, and reports whether those exist.
func (f *fit) linearize() bool {
	var points [][]float64
	for k, side := range f.domain {
		x, width := f.point[k], side.Hi-side.Lo
		step := math.Sqrt(f.Noise) / 10 * min(max(math.Abs(x), width/1000), width)
		moved := slices.Clone(f.point)
		moved[k] = x + math.Copysign(step, (side.Hi-x)-(x-side.Lo))
		points = append(points, moved)
	}
	residuals := f.Near(append(points, f.point))
	centre := residuals[len(points)]
	if len(centre) == 0 {
		return false
	}
	transposed := mat.NewDense(len(points), len(centre), nil)
	for k, moved := range points {
		if len(residuals[k]) != len(centre) {
			return false
		}
		if step := moved[k] - f.point[k]; step != 0 {
			row := transposed.RawRowView(k)
			floats.SubTo(row, residuals[k], centre)
			floats.Scale(1/step, row)
		}
	}
	f.gradient.MulVec(transposed, mat.NewVecDense(len(centre), centre))
	f.normal.SymOuterK(1, transposed)
	for k := range f.scales {
		f.scales[k] = max(f.scales[k], f.normal.At(k, k))
	}
	total := floats.Sum(f.scales)
	return !math.IsNaN(total - total)
}

// step gives the damped step's end, and the gain that the linear model predicts. A coordinate that would
// leave the box is held on its bound, and the others are solved for again.
func (f *fit) step(damping float64) (trial []float64, predicted float64) {
	var free []int
	for k, side := range f.domain {
		slope := f.gradient.AtVec(k)
		pushedOut := f.point[k] == side.Lo && slope > 0 || f.point[k] == side.Hi && slope < 0
		if f.scales[k] > 0 && !pushedOut {
			free = append(free, k)
		}
	}
	trial = slices.Clone(f.point)
	step := mat.NewVecDense(len(trial), nil)
	for len(free) > 0 {
		scaled := f.solve(free, step, damping)
		var inside []int
		for at, k := range free {
			wanted := f.point[k] + scaled[at]/math.Sqrt(f.scales[k])
			trial[k] = f.domain[k].Nearest(wanted)
			if trial[k] == wanted {
				inside = append(inside, k)
			} else {
				step.SetVec(k, trial[k]-f.point[k])
			}
		}
		if len(inside) == len(free) {
			break
		}
		free = inside
	}
	floats.SubTo(step.RawVector().Data, trial, f.point)
	return trial, -2*mat.Dot(&f.gradient, step) - mat.Inner(step, &f.normal, step)
}

// solve gives the step of the free coordinates, in units of their scales, given that of the held ones.
func (f *fit) solve(free []int, held *mat.VecDense, damping float64) []float64 {
	var pull mat.VecDense
	pull.MulVec(&f.normal, held)
	system := mat.NewSymDense(len(free), nil)
	step := mat.NewVecDense(len(free), nil)
	for r, row := range free {
		for c, column := range free[:r+1] {
			system.SetSym(r, c, f.normal.At(row, column)/math.Sqrt(f.scales[row])/math.Sqrt(f.scales[column]))
		}
		system.SetSym(r, r, system.At(r, r)+max(damping, f.Noise))
		step.SetVec(r, -(f.gradient.AtVec(row)+pull.AtVec(row))/math.Sqrt(f.scales[row]))
	}
	var factors mat.Cholesky
	if factors.Factorize(system) {
		_ = factors.SolveVecTo(step, step) // the damping bounds the condition number
	}
	return step.RawVector().Data
}
