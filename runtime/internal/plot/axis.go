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

// limits are the ends that xlim or ylim gives an axis. A free end is infinite.
type limits struct{ lo, hi float64 }

func (l limits) hold(x float64) bool { return l.lo <= x && x <= l.hi }

// impose puts the ends on an axis that has been fitted.
func (l limits) impose(a *output.Axis) {
	a.FixedMin, a.FixedMax = !math.IsInf(l.lo, 0), !math.IsInf(l.hi, 0)
	if a.FixedMin {
		a.Min, a.Max = l.lo, max(a.Max, l.lo)
	}
	if a.FixedMax {
		a.Min, a.Max = min(a.Min, l.hi), l.hi
	}
	a.Whole = a.Whole && a.Max-a.Min >= 1
}

// offScale stands for a band's edge that lies below a log axis.
const offScale = math.SmallestNonzeroFloat64

// heightsWithin lists the heights of a line's points within limits on x, and of the steps that cross them all.
func heightsWithin(line output.Line, l limits) (heights []float64) {
	for k, y := range line.Y {
		switch {
		case line.Kind == output.BandLine && y == offScale:
		case l.hold(line.X[k]):
			heights = append(heights, y)
		case k > 0 && line.Kind != output.ScatterLine && line.X[k-1] < l.lo && line.X[k] > l.hi:
			heights = append(heights, line.Y[k-1], y)
		}
	}
	return heights
}

func (p *plotting) fitAxes() {
	if !p.framed {
		p.fitData()
	}
	for name, axis := range map[string]*output.Axis{"xlim": &p.X, "ylim": &p.Y} {
		if e := p.settings[name].Value; e != nil && axis.Names != nil {
			lower.Fail(e.Errorf("%s needs an axis of numbers", name).Fix("Remove it, and plot fewer values."))
		}
	}
	if p.Maps != nil { // their cells lie within the limits, and fill the axes
		return
	}
	if p.X.Max < p.xLimits.lo || p.X.Min > p.xLimits.hi || p.Y.Max < p.yLimits.lo || p.Y.Min > p.yLimits.hi {
		p.warn("every point lies outside the limits of the plot")
	}
	p.xLimits.impose(&p.X)
	p.yLimits.impose(&p.Y)
}

// fitData fits the axes to the numbers; the y axis only to those within xlim, if there are any.
func (p *plotting) fitData() {
	var xs, ys, shownYs [][]float64
	for _, line := range p.Lines {
		xs = append(xs, line.X)
		ys = append(ys, line.Y)
		shownYs = append(shownYs, heightsWithin(line, p.xLimits))
	}
	for _, heat := range p.Maps {
		xs = append(xs, heat.X)
		ys = append(ys, heat.Y)
	}
	hasX := fit(&p.X, xs...)
	hasY := fit(&p.Y, shownYs...) || fit(&p.Y, ys...)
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
