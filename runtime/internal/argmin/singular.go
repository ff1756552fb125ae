package argmin

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// doubtCorners has a method give up where it ends beside a bound, unless the tangent plane just inside leaves nothing
// to gain. At the tip of a cone, as of sqrt(x*y) or x²/y at 0, Newton's steps are all rounding, and a difference sees
// nothing gained by one coordinate alone. The formula's slope is a true subgradient even there.
func doubtCorners(local *Local, p Problem, plan *kernel.Plan) {
	g, zero := plan.Graph, plan.Graph.Const(0)
	value, leaves := g.Varying(p.Cost, graph.OnOwn), graph.Leaves(p.Variables)
	within := func(share float64) (point []graph.Node) {
		for _, v := range p.Variables {
			inset := g.Scale(share, g.Reach(v))
			point = append(point, g.Clamp(v.Node, g.Add(v.Lo, inset), g.Sub(v.Hi, inset)))
		}
		return point
	}
	inside := within(CornerInset)
	atInside, atFarther := g.Replacer(leaves, inside), g.Replacer(leaves, within(firstStep))
	beside, gain := zero, zero
	for _, partial := range g.Exact(leaves)(value) {
		v, slope := p.Variables[partial.Var], atInside(partial.Slope)
		room := g.Select(g.Less(slope, zero), g.Sub(v.Hi, v.Node), g.Sub(v.Node, v.Lo))
		gain = g.Add(gain, g.Mul(g.Abs(slope), g.Min(room, g.Reach(v))))
		beside = g.Max(beside, g.Abs(g.Sub(inside[partial.Var], v.Node)))
	}
	size := g.Add(g.Abs(atInside(value)), g.Abs(atFarther(value)))
	caught := g.Select(g.And(g.Less(zero, beside), g.Not(g.AtMost(gain, g.Scale(cornerGain, size)))), g.Const(1), zero)
	program := plan.NewProgram()
	slot := program.Output(caught)
	test, minimize := program.Compile(), local.Minimize
	local.Minimize = func(m *tape.Memory, lanes int) bool {
		pending := minimize(m, lanes)
		test.Run(m, lanes)
		for l, isCaught := range plan.Row(m, slot, lanes) {
			if isCaught != 0 {
				plan.Row(m, local.Pending, lanes)[l] = 1
				pending = true
			}
		}
		return pending
	}
}

// singularities is what a Descent knows of them. A singularity is a bound at which the slope has no limit, as
// that of sqrt(x) at 0. One such slope would swamp all others and spoil the curvature learnt, so the
// method closes in on it by degrees, and takes finer steps near it.
type singularities struct {
	singular    []float64 // by coordinate: the side that is one, as in pushedOff
	anySingular bool
	// hop is the share of their sizes by which coordinates are being moved off their bounds, or 0.
	hop float64
}

// pushedOff is the side, +1 for the lower bound and −1 for the upper, that a coordinate stands on
// while its slope points inside. Otherwise it is 0.
func (d *Descent) pushedOff(k int, x, slope float64) float64 {
	switch {
	case d.Lo[k] == d.Hi[k]:
	case x <= d.Lo[k] && slope < 0:
		return 1
	case x >= d.Hi[k] && slope > 0:
		return -1
	}
	return 0
}

// stepOff proposes the start with the coordinates that are pushed off a bound moved just inside.
func (d *Descent) stepOff(gradient []float64, hop float64) (moved bool) {
	copy(d.base, d.X)
	copy(d.slope, gradient)
	for k, x := range d.base {
		if side := d.pushedOff(k, x, gradient[k]); side != 0 {
			d.X[k] = x + side*hop*d.size[k]
			d.hop, moved = hop, true
		}
	}
	return moved
}

// land judges a step off the bounds. It is taken only from singularities, and shortened until it helps.
func (d *Descent) land(value float64, gradient []float64, defined bool) bool {
	hop := d.hop
	d.hop = 0
	if defined {
		d.findSingularities(d.base, d.slope, d.X, gradient)
	}
	if d.anySingular && defined && value <= d.Value {
		return d.accept(value, gradient, 0)
	}
	copy(d.X, d.base)
	if d.anySingular && hop > leastHop {
		return d.stepOff(d.slope, hop/steepness)
	}
	return d.accept(d.Value, d.slope, 0)
}

// findSingularities compares the slopes at a point on some bounds with those at a point off them.
func (d *Descent) findSingularities(on, onSlopes, off, offSlopes []float64) (found bool) {
	usual := -1.0
	for k, x := range on {
		side := d.pushedOff(k, x, onSlopes[k])
		if side == 0 || off[k] == x || d.singular[k] == side {
			continue
		}
		if usual < 0 {
			usual = 0
			for j, slope := range offSlopes {
				usual = max(usual, math.Abs(slope)*d.size[j])
			}
		}
		if math.Abs(onSlopes[k])*d.size[k] > steepness*usual {
			d.singular[k] = side
			d.anySingular, found = true, true
		}
	}
	return found
}

// edge is the bound that is a coordinate's singularity.
func (d *Descent) edge(k int) float64 {
	if d.singular[k] > 0 {
		return d.Lo[k]
	}
	return d.Hi[k]
}

// keepOffSingularities lets the proposal go only most of the way to each singularity.
func (d *Descent) keepOffSingularities() {
	for k, side := range d.singular {
		if limit := d.base[k] + 0.9*(d.edge(k)-d.base[k]); side*d.X[k] < side*limit {
			d.X[k] = limit
		}
	}
}

// rescaleNearSingularities fits the coordinates' sizes to their distances, and reports a change.
func (d *Descent) rescaleNearSingularities() (changed bool) {
	fit := func(k int) float64 {
		usual := d.usualSize(k)
		return max(min(usual, usual*math.Pow(10*math.Abs(d.X[k]-d.edge(k))/usual, 0.7)), leastSize*usual)
	}
	for k, side := range d.singular {
		changed = changed || side != 0 && math.Abs(math.Log(fit(k)/d.size[k])) > 1
	}
	for k, side := range d.singular {
		if changed && side != 0 {
			d.size[k] = fit(k)
		}
	}
	return changed
}
