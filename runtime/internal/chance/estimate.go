package chance

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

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
		unit := max(size, leastSize*largest)
		if size < inf && size > 0 {
			worst = max(worst, math.Abs(e.results[k]-finer.results[k])/unit)
		}
		// Across a pole, outcomes may cancel while their sizes do not settle.
		if growth := math.Abs(e.sizes[k]-size) / unit; growth > Hopeless && finer.count >= 64 && e.count > 32 {
			worst = max(worst, growth)
		}
	}
	if math.IsNaN(worst) {
		return inf
	}
	return worst
}

// estimate evaluates a sample at each probe: its mean, or its tail if there is a share.
func (t *integral) estimate(s sample, share graph.Node, probes []Probe) estimate {
	if share != 0 {
		return t.estimateTail(s, share, probes)
	}
	g, e := t.g, estimate{sample: s}
	term := t.unroller()(g.Mul(s.weight, s.from))
	sums := []graph.Node{t.overScenarios(s, term), t.overScenarios(s, g.Abs(term))}
	t.atProbes(probes, sums, 1, func(f *kernel.Function) {
		f.Run(1)
		e.results, e.sizes = append(e.results, f.Out(0)[0]), append(e.sizes, f.Out(1)[0])
	})
	return e
}

func (t *integral) estimateTail(s sample, share graph.Node, probes []Probe) estimate {
	const stride = 256
	g, e := t.g, estimate{sample: s}
	outputs := graph.Map([]graph.Node{s.from, s.to, g.Div(s.weight, share), share}, t.unroller())
	o := graph.Outcomes[float64]{From: make([]float64, s.count), To: make([]float64, s.count), Masses: make([]float64, s.count)}
	t.atProbes(probes, outputs, min(s.count, stride), func(f *kernel.Function) {
		for first := 0; first < s.count; first += f.Stride {
			lanes := min(f.Stride, s.count-first)
			kernel.Count(f.In(0)[:lanes], float64(first+1))
			f.Run(lanes)
			for k, column := range [3][]float64{o.From, o.To, o.Masses} {
				copy(column[first:], f.Out(k)[:lanes])
			}
			g.Check()
		}
		var mean, size float64
		t.Pool.Await(pool.SortingWork*2*s.count, func() { mean = graph.TailMean(o) })
		for k, mass := range o.Masses {
			size += math.Abs(f.Out(3)[0] * mass * (o.From[k]/2 + o.To[k]/2))
		}
		e.results, e.sizes = append(e.results, mean), append(e.sizes, max(size, math.Abs(mean)))
	})
	return e
}

// atProbes visits compiled formulas with their inputs set to each probe's. The first input, the scenario, is left open.
func (t *integral) atProbes(probes []Probe, outputs []graph.Node, stride int, visit func(*kernel.Function)) {
	g := t.g
	free := g.Deps(g.Fold(graph.Add, outputs...)) & graph.OnBinders
	binders := g.Find(outputs, free, func(n graph.Node) bool { return g.Op(n) == graph.Binder })
	inputs := []graph.Node{t.scenario, g.Player(), g.Episode()}
	for range binders {
		inputs = append(inputs, g.Scratch())
	}
	outputs = graph.Map(outputs, g.Replacer(binders, inputs[3:]))
	// What a player observes is a variable, for which 1 is as good a guess as any.
	observed := g.Find(outputs, graph.OnScratch, func(n graph.Node) bool { return g.Op(n) == graph.Variable && !slices.Contains(inputs, n) })
	ranges := g.Ranges(func(graph.Node) (interval.Interval, bool) { return interval.Interval{}, false })
	code := kernel.CompileFor(t.Backend.For(float64(len(probes))), g, append(inputs, observed...), outputs, stride, ranges)
	for _, probe := range probes {
		probe.Check = g.Check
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
		visit(f)
	}
}

// unroller returns a function that spells out short loops, which would take the lanes from the scenarios.
func (t *integral) unroller() func(graph.Node) graph.Node {
	const longest = 16
	g := t.g
	return g.Rewriter(func(n graph.Node, unroll func(graph.Node) graph.Node) graph.Node {
		if g.Op(n) != graph.Reduce || g.Open(n) || g.Loop(n).Op.IsCondition() {
			return 0
		}
		l := g.Loop(n)
		first, fixedFirst := g.Value(l.First)
		last, fixedLast := g.Value(l.Last)
		if !fixedFirst || !fixedLast || last-first >= longest {
			return 0
		}
		var terms []graph.Node
		for at := first; at <= last; at++ {
			terms = append(terms, unroll(g.Replace(l.Body, l.Binder, g.Const(at))))
		}
		return g.Fold(l.Op, terms...)
	})
}
