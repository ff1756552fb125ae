package chance

import (
	"cmp"
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// The relative errors that are aimed at: for a smooth formula of a few draws, and for any other.
const (
	smoothAim = 1e-9
	roughAim  = 1e-3
	fewAxes   = 3
)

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
	switch {
	case continuous && len(axes) <= fewAxes && !tail && t.smooth():
		gauss := func(size int) rule { return tensor(axes, func(a axis) rule { return a.gauss(size) }) }
		sizes := []int{2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 400, 800}
		return ladder{rule: gauss, sizes: sizes, first: [...]int{0, 9, 7, 5}[len(axes)], axes: len(axes), aim: smoothAim}
	case continuous && len(axes) == 1:
		sizes := []int{64, 128, 256, 512, 1 << 10, 1 << 12, 1 << 14, 1 << 17}
		return ladder{rule: axes[0].midpoints, sizes: sizes, first: 5, axes: 1, aim: roughAim, blurs: true}
	}
	points := func(size int) rule { return halton(axes, size, t.Pool) }
	return ladder{rule: points, sizes: []int{1 << 10, 1 << 12, 1 << 14, 1 << 16, 1 << 18, 1 << 20}, first: 2, axes: 1, aim: roughAim, blurs: true}
}

// An estimate is the result under one rule at each probe, with the mean size of the outcomes there.
type estimate struct {
	sample
	results, sizes []float64
}

// largest is the largest finite size.
func (e estimate) largest() (largest float64) {
	for _, size := range e.sizes {
		if size < inf {
			largest = max(largest, size)
		}
	}
	return largest
}

// apart is the largest difference from a finer estimate, relative to the sizes. A probe at which that
// has no value tells nothing.
func (e estimate) apart(finer estimate, leastSize float64) (worst float64) {
	largest := finer.largest()
	for k, size := range finer.sizes {
		if size < inf && size > 0 {
			worst = max(worst, math.Abs(e.results[k]-finer.results[k])/max(size, leastSize*largest))
		}
		// Across a pole, outcomes may cancel while their sizes do not settle.
		if growth := math.Abs(e.sizes[k]-size) / size; growth > 0.02 && finer.count >= 64 && e.count > 32 {
			worst = max(worst, growth)
		}
	}
	if math.IsNaN(worst) {
		return inf
	}
	return worst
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
		t.Aim = max(t.Aim, l.aim)
		fine = at(size)
		if !closed {
			t.Size = max(t.Size, fine.largest())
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
		t.Aim = max(t.Aim, l.aim)
	}
	t.Size = max(t.Size, fine.largest())
	if closed {
		if apart := coarse.apart(fine, 0); apart > l.aim {
			t.Missed = max(t.Missed, apart)
		}
		return fine.sample, t.g.Const(fine.results[0])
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
		if e.apart(fine, leastSize) <= l.aim/8 {
			break
		}
	}
	return chosen, 0
}

// closed reports whether the body and the share depend on nothing but draws.
func (t *integral) closed(share graph.Node) bool {
	g := t.g
	deps := g.Deps(t.body) &^ graph.OnParam
	if share != 0 {
		deps |= g.Deps(share)
	}
	return deps == 0 && g.Find([]graph.Node{t.body}, graph.OnParam, g.IsParam) == nil
}

func (t *integral) sample(l ladder, size int, share graph.Node) sample {
	continuous := rule{weights: []float64{1}}
	if size > 0 {
		continuous = l.rule(size)
	}
	if size == 0 || !l.blurs {
		return t.under(continuous, false, func(func(graph.Node) graph.Node) graph.Node { return t.body })
	}
	return t.under(continuous, share != 0, t.averaged)
}

// estimate evaluates a sample at each probe, with the scenarios in the lanes.
func (t *integral) estimate(s sample, share graph.Node, probes []Probe) estimate {
	const stride = 256
	g, e := t.g, estimate{sample: s}
	outputs := []graph.Node{s.from, s.to, s.weight, cmp.Or(share, g.Const(1))}
	free := g.Deps(g.Fold(graph.Add, outputs...)) & graph.OnBinders
	binders := g.Find(outputs, free, func(n graph.Node) bool { return g.Op(n) == graph.Binder })
	inputs := []graph.Node{t.scenario, g.Player(), g.Episode()}
	for range binders {
		inputs = append(inputs, g.Scratch())
	}
	outputs = graph.Map(outputs, g.Replacer(binders, inputs[3:]))
	// What a player observes is a variable, for which 1 is as good a guess as any.
	observed := g.Find(outputs, graph.OnScratch, func(n graph.Node) bool { return g.Op(n) == graph.Variable && !slices.Contains(inputs, n) })
	code := kernel.Compile(g, append(inputs, observed...), outputs, min(s.count, stride))
	o := graph.Outcomes[float64]{From: make([]float64, s.count), To: make([]float64, s.count), Masses: make([]float64, s.count)}
	for _, probe := range probes {
		f := code.Bind(&probe.Inputs)
		kernel.Fill(f.In(1), probe.Player)
		kernel.Fill(f.In(2), probe.Episode)
		for k, binder := range binders {
			span := g.Span(binder)
			kernel.Fill(f.In(3+k), math.Floor(span.Lo+probe.Share*min(span.Hi-span.Lo, 1e6)))
		}
		for k := range observed {
			kernel.Fill(f.In(len(inputs)+k), 1)
		}
		for first := 0; first < s.count; first += f.Stride {
			lanes := min(f.Stride, s.count-first)
			kernel.Count(f.In(0)[:lanes], float64(first+1))
			f.Run(lanes)
			for k, column := range [3][]float64{o.From, o.To, o.Masses} {
				copy(column[first:], f.Out(k)[:lanes])
			}
			g.Check()
		}
		mean, size := moments(o)
		if share != 0 {
			for k := range o.Masses {
				o.Masses[k] /= f.Out(3)[0]
			}
			t.Pool.Await(pool.SortingWork*2*s.count, func() { mean = graph.TailMean(o) })
			size = max(size, math.Abs(mean))
		}
		e.results, e.sizes = append(e.results, mean), append(e.sizes, size)
	}
	return e
}

// moments gives the mean of the outcomes, and of their sizes.
func moments(o graph.Outcomes[float64]) (mean, size float64) {
	terms := make([]float64, len(o.Masses))
	for k, mass := range o.Masses {
		terms[k] = mass * (o.From[k]/2 + o.To[k]/2)
		size += math.Abs(terms[k])
	}
	return kernel.Sum(terms), size
}
