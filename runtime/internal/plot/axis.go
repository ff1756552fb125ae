package plot

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/output"
)

// placed is a number if the axis has a place for it, and otherwise NaN.
func (p *plotting) placed(axis *output.Axis, x float64) float64 {
	if math.IsInf(x, 0) || axis.Log && x <= 0 {
		p.hidden++
		return math.NaN()
	}
	return x
}

// fit sets an axis's range to that of the numbers, and reports whether there were any.
func fit(a *output.Axis, lists ...[]float64) bool {
	a.Min, a.Max, a.Whole = math.Inf(1), math.Inf(-1), true
	for _, list := range lists {
		for _, x := range list {
			if !math.IsNaN(x) {
				a.Min, a.Max = min(a.Min, x), max(a.Max, x)
				a.Whole = a.Whole && x == math.Trunc(x)
			}
		}
	}
	return a.Min <= a.Max
}

func (p *plotting) fitAxes() {
	if p.Plane {
		return
	}
	var xs, ys [][]float64
	for _, line := range p.Lines {
		xs = append(xs, line.X)
		ys = append(ys, line.Y)
	}
	for _, heat := range p.Maps {
		xs = append(xs, heat.X)
		ys = append(ys, heat.Y)
	}
	hasX := fit(&p.X, xs...)
	hasY := fit(&p.Y, ys...)
	if hasX && hasY {
		return
	}
	if p.hidden > 0 {
		lower.Fail(p.Statement.Errorf("there is nothing to plot: every number is infinite, or not positive on a log axis").Fix("Use plain axes, or plot abs(...)."))
	}
	lower.Fail(p.Statement.Errorf("there is nothing to plot: no numbers").Fix("See what is there with print."))
}

// frame shows an action's whole interval, unless that dwarfs the points of interest.
func frame(a *output.Axis, lo, hi float64, points ...[]float64) {
	const margin, dwarfs = 0.5, 4
	hasPoints := fit(a, points...)
	if !hasPoints {
		a.Min, a.Max = lo, hi
		if !math.IsInf(hi-lo, 0) {
			return
		}
		a.Min = min(max(0, lo), hi)
		a.Max = a.Min
	}
	room := max(a.Max-a.Min, math.Abs(a.Min), math.Abs(a.Max))
	if room < 1e-9 {
		room = min(1, hi-lo)
	}
	a.Min, a.Max = max(lo, a.Min-margin*room), min(hi, a.Max+margin*room)
	a.Whole = false
	if hi-lo <= dwarfs*(a.Max-a.Min) {
		a.Min, a.Max = lo, hi
	}
}
