package chance

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// The relative errors that are aimed at: for a smooth formula of a few draws, and for any other.
const (
	smoothAim = 1e-9
	RoughAim  = 1e-3
	fewAxes   = 3
)

// Hopeless is the relative error at which a mean does not settle, and is no answer.
const Hopeless = 0.02

// The most scenarios in a formula that solvers evaluate again and again: in a mean, which is a loop, and in
// a tail, which is spelt out.
const (
	mostInMean = 1 << 15
	mostInTail = 1 << 12
)

// A ladder is a family of ever finer rules.
type ladder struct {
	rule func(size int) rule
	// sizes rises. Refinement starts at the one numbered first, as coarser rules might agree in missing a feature.
	sizes []int
	first int
	// least is the smallest size that is chosen. Probes test values, which settle before curvature does.
	least int
	// axes is how many times a size multiplies the scenarios.
	axes int
	aim  float64
	// blurs says that scenarios stand for the outcomes around them.
	blurs bool
}

func (l ladder) scenarios(size int) int { return int(math.Pow(float64(size), float64(l.axes))) }

func (t *integral) ladder(tail bool) ladder {
	axes := t.sampled()
	continuous := !slices.ContainsFunc(axes, func(a axis) bool { return a.kind == Choice })
	smooth := t.smooth(t.body)
	// A tail is spelt out, which makes many scenarios too dear.
	finer := int(graph.Truth(!tail && !smooth))
	switch {
	case continuous && len(axes) <= fewAxes && !tail && smooth:
		gauss := func(size int) rule { return tensor(axes, func(a axis) rule { return a.gauss(size) }) }
		sizes := []int{2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 400, 800}
		return ladder{rule: gauss, sizes: sizes, first: [...]int{0, 9, 7, 5}[len(axes)], axes: len(axes), aim: smoothAim}
	case continuous && len(axes) == 1:
		sizes := []int{64, 128, 256, 512, 1 << 10, 1 << 12, 1 << 14, 1 << 17}
		blur := cellBlur
		if tail {
			blur = tailBlur
		}
		// A result settles only within the reach of the last rule but one, so that must be one that a cost can have too.
		if tail && axes[0].kind == Normal {
			sizes = sizes[:slices.Index(sizes, mostInTail)+2]
		}
		cells := func(size int) rule { return axes[0].cells(size, blur, reach(size, sizes[len(sizes)-4])) }
		return ladder{rule: cells, sizes: sizes, first: 5, least: 256 * finer, axes: 1, aim: RoughAim, blurs: true}
	}
	t.Rippled = t.Rippled || axes != nil && (tail || !smooth)
	points := func(size int) rule { return halton(axes, size, t.Pool) }
	return ladder{rule: points, sizes: []int{1 << 10, 1 << 12, 1 << 14, 1 << 16, 1 << 18, 1 << 20}, first: 2, least: 4096 * finer, axes: 1, aim: RoughAim, blurs: true}
}

// reach is how many standard deviations a rule of some size covers. It grows from the usual size on, so that refinement
// tests the tails too.
func reach(size, usual int) float64 {
	return normalReach + max(math.Log2(float64(size)/float64(usual)), 0)
}

// refine finds a rule that is accurate enough for the mean, or for the tail if there is a share. Where the
// body depends on draws alone, it gives the result too.
func (t *integral) refine(share graph.Node) (chosen sample, number graph.Node) {
	probes, closed := []Probe{{}}, t.closed(share)
	if !closed && t.sampled() == nil {
		return t.sample(ladder{}, 0, share), 0
	}
	if !closed {
		probes = t.Probes()
	}
	l, listed := t.ladder(share != 0), 1
	for _, a := range t.axesAt(t.listed) {
		listed *= len(a.law.values)
	}
	at := func(size int) estimate { return t.estimate(t.sample(l, size, share), share, probes) }
	fits := func(size int) bool { return l.scenarios(size)*listed*len(t.axes)*len(probes) <= mostNumbers/2 }
	leastSize := graph.Truth(l.blurs) / 10
	var coarse, fine estimate
	switch {
	case t.sampled() == nil:
		fine = at(0)
		coarse = fine
	case t.Samples > 0:
		size := t.Samples
		if !l.blurs {
			size = min(int(math.Ceil(math.Pow(float64(size), 1/float64(l.axes))-1e-9)), l.sizes[len(l.sizes)-1])
		}
		if l.scenarios(size)*listed*len(t.axes) > 2*mostNumbers {
			pool.Fail(ErrTooLarge)
		}
		fine = at(size)
		if !closed {
			t.note(l.aim, fine)
			return fine.sample, 0
		}
		coarse = at((size + 1) / 2)
	default:
		level := l.first
		for level > 0 && !fits(l.sizes[level+1]) {
			level--
		}
		for fine = at(l.sizes[level]); coarse.count == 0 || coarse.apart(fine, leastSize) > l.aim/4 && level+1 < len(l.sizes) && fits(l.sizes[level+1]); {
			level++
			coarse, fine = fine, at(l.sizes[level])
		}
	}
	t.note(l.aim*graph.Truth(t.sampled() != nil), fine)
	if closed {
		result := fine.results[0]
		if apart := coarse.apart(fine, 0); apart > l.aim {
			t.Missed = max(t.Missed, apart)
			if t.erring {
				result += errorOf(apart, l.aim) * fine.sizes[0]
			}
		}
		return fine.sample, t.g.Const(result)
	}
	most := mostInMean
	if share != 0 {
		most = mostInTail
	}
	for _, size := range l.sizes {
		if l.scenarios(size)*listed > min(most, fine.count) && chosen.count > 0 {
			break
		}
		e := at(size)
		chosen = e.sample
		if size >= l.least && e.apart(fine, leastSize) <= l.aim/8 {
			break
		}
	}
	return chosen, 0
}

// errorOf is the relative error of a mean that missed its aim. One that does not settle may be infinite, so it
// counts as wrong by many times its size, and passes only as a tiny part of the whole.
func errorOf(apart, aim float64) float64 {
	if apart > Hopeless {
		return max(apart, 1/math.Sqrt(aim))
	}
	return apart
}

// smallestSize is above what is left of a blurred kink, which is never quite 0.
const smallestSize = 1e-200

// note records the aim of a rule, and the size that it is relative to. A formula that is 0 in every scenario has neither.
func (in *Integrator) note(aim float64, e estimate) {
	if size := e.largest(); size > 0 {
		in.Aim, in.Size = max(in.Aim, aim), max(in.Size, size, smallestSize)
	}
}

// sketchPoints is how many scenarios give a rough view of a formula.
const sketchPoints = 16

// sketch estimates, from a few scenarios at each probe, the formula that of makes of a body.
func (in *Integrator) sketch(body graph.Node, of func(t *integral, blur func(graph.Node) graph.Node) graph.Node) estimate {
	t := in.newIntegral(body)
	t.findAxes()
	formula := func(blur func(graph.Node) graph.Node) graph.Node { return of(t, blur) }
	return t.estimate(t.under(halton(t.sampled(), sketchPoints, in.Pool), false, formula), 0, in.Probes())
}

// plain is the body, with no blur.
func (t *integral) plain(func(graph.Node) graph.Node) graph.Node { return t.body }

// deviationAt is the body's standard deviation, to first order, from the blur of a sketch.
func (t *integral) deviationAt(blur func(graph.Node) graph.Node) graph.Node {
	return t.g.Scale(1/pointBlur(len(t.sampled()), sketchPoints), blur(t.body))
}

// agree reports whether two spellings of one mean differ by far less than the aim.
func (in *Integrator) agree(coarse, fine graph.Node) bool {
	finer := in.sketch(fine, (*integral).averaged)
	in.note(RoughAim, finer)
	return !floats.HasNaN(finer.results) && in.sketch(coarse, (*integral).averaged).apart(finer, 0.1) <= RoughAim/100
}

// closed reports whether the body and the share depend on nothing but draws.
func (t *integral) closed(share graph.Node) bool {
	g := t.g
	deps := g.Deps(t.body) &^ graph.OnParam
	if share != 0 {
		deps |= g.Deps(share)
	}
	return deps == 0 && !t.readsParams(t.body)
}

func (t *integral) sample(l ladder, size int, share graph.Node) sample {
	continuous := rule{weights: []float64{1}}
	if size > 0 {
		continuous = l.rule(size)
	}
	if size == 0 || !l.blurs {
		return t.under(continuous, false, t.plain)
	}
	return t.under(continuous, share != 0, t.averaged)
}
