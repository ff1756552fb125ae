package chance

import (
	"maps"
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// This file treats formulas that are linear in their draws. However many they read, their moments are
// known, and often their law.

// passesMean reports whether an operation is linear in its operands that read draws.
func (in *Integrator) passesMean(n graph.Node) bool {
	g := in.Graph
	sure := func(k int) bool { return in.Reads(g.Args(n)[k]) == nil }
	switch g.Op(n) {
	case graph.Add, graph.Sub, graph.Neg, graph.Array:
		return true
	case graph.Mul:
		return sure(0) || sure(1)
	case graph.Div, graph.Pick:
		return sure(1)
	case graph.Select:
		return sure(0)
	}
	return g.IsSum(n) && sure(0) && sure(1)
}

func (in *Integrator) isLinear(n graph.Node) bool {
	if in.Reads(n) == nil {
		return true
	}
	linear, known := in.linear.Get(n)
	switch args := in.Graph.Args(n); {
	case known:
		return linear
	case in.Graph.IsRandom(n):
		linear = in.Reads(args[0]) == nil
	default:
		linear = in.passesMean(n) && !slices.ContainsFunc(args, func(arg graph.Node) bool { return !in.isLinear(arg) })
	}
	return in.linear.Set(n, linear)
}

// leavesOf lists the places where a formula reads a draw.
func (in *Integrator) leavesOf(n graph.Node, d *Draw) []graph.Node {
	return in.Graph.Find([]graph.Node{n}, graph.OnParam, func(n graph.Node) bool { return in.drawAt(n) == d })
}

// coefficient is the factor of one position of a draw in a linear formula. No loop in that may bind the position.
func (in *Integrator) coefficient(n graph.Node, d *Draw, position graph.Node) graph.Node {
	g, total := in.Graph, in.Graph.Const(0)
	for _, leaf := range in.leavesOf(n, d) {
		total = g.Add(total, in.coefficientThrough(n, leaf, position))
	}
	return total
}

// coefficientThrough is the part of a coefficient that comes from one leaf.
func (in *Integrator) coefficientThrough(n, leaf, position graph.Node) graph.Node {
	g, zero, read := in.Graph, in.Graph.Const(0), in.Graph.Args(leaf)[0]
	return g.Rewriter(func(n graph.Node, through func(graph.Node) graph.Node) graph.Node {
		switch op, args := g.Op(n), g.Args(n); {
		case n == leaf && read == position:
			return g.Const(1)
		case n == leaf:
			return g.Select(g.Equal(read, position), g.Const(1), zero)
		case in.Reads(n) == nil || g.IsRandom(n):
			return zero
		case op == graph.Mul && in.Reads(args[0]) == nil:
			return g.Mul(through(args[1]), args[0])
		case (op == graph.Mul || op == graph.Div) && through(args[0]) == zero:
			return zero
		case op == graph.Mul || op == graph.Div:
			return g.Apply(op, through(args[0]), args[1])
		case op == graph.Select:
			return g.Select(args[0], through(args[1]), through(args[2]))
		case op == graph.Pick:
			return g.Pick(through(args[0]), args[1])
		case op == graph.Reduce:
			return in.sumAt(g.Loop(n).Over(graph.Add, through(args[2])), read, position)
		}
		return 0
	})(n)
}

// sumAt is a sum whose terms are 0 unless read equals position. Where that singles one out, it needs no loop.
func (in *Integrator) sumAt(l graph.Loop, read, position graph.Node) graph.Node {
	g := in.Graph
	offset := g.Offset(read, l.Binder)
	if offset == 0 || g.Open(offset) {
		return g.Reduce(l)
	}
	at := g.Sub(position, offset)
	term := g.Replacer([]graph.Node{g.Equal(read, position), l.Binder}, []graph.Node{g.Const(1), at})(l.Body)
	if g.Op(at) == graph.Binder && g.Is(l.First, g.Span(at).Lo) && g.Is(l.Last, g.Span(at).Hi) {
		return term
	}
	return g.Select(g.Covers(l, at), term, g.Const(0))
}

// covariance is that of two linear parts of the body. Of a part with itself it is a sum of squares, so
// that it and its root are seen to be convex.
func (t *integral) covariance(a, b graph.Node) graph.Node {
	g, total := t.g, t.g.Const(0)
	for _, d := range t.Reads(a) {
		term := func(position graph.Node) graph.Node {
			variance := t.byLaw(d, position, func(law *Law) float64 { return law.variance(d.Kind) })
			return g.Mul(variance, g.Mul(t.coefficient(a, d, position), t.coefficient(b, d, position)))
		}
		leaves := t.leavesOf(a, d)
		if others := t.leavesOf(b, d); !t.distinct(leaves) || t.distinct(others) && len(others) < len(leaves) {
			leaves = others
		}
		if !t.distinct(leaves) {
			total = g.Add(total, t.sum(d.Size(), term))
			continue
		}
		for _, leaf := range leaves {
			total = g.Add(total, term(g.Args(leaf)[0]))
		}
	}
	return total
}

// deviation is the standard deviation of a linear part of the body.
func (t *integral) deviation(n graph.Node) graph.Node {
	g := t.g
	leaf := t.loneLeaf(n)
	if leaf == 0 {
		return g.Apply(graph.Norm, t.covariance(n, n))
	}
	d, position := t.drawAt(leaf), g.Args(leaf)[0]
	deviation := t.byLaw(d, position, func(law *Law) float64 { return math.Sqrt(law.variance(d.Kind)) })
	return g.Mul(deviation, g.Abs(t.coefficient(n, d, position)))
}

// loneLeaf is the one random number that a part of the body reads, or 0 if it may read more.
func (t *integral) loneLeaf(n graph.Node) graph.Node {
	leaves := t.g.Find([]graph.Node{n}, graph.OnParam, t.g.IsRandom)
	if len(leaves) != 1 || !t.distinct(leaves) {
		return 0
	}
	return leaves[0]
}

func (in *Integrator) readsOnly(n graph.Node, kind Kind) bool {
	return !slices.ContainsFunc(in.Reads(n), func(d *Draw) bool { return d.Kind != kind })
}

// linearTail is the tail of a body whose law is normal or uniform, or 0 for any other.
func (t *integral) linearTail(share graph.Node) graph.Node {
	g := t.g
	var deviations graph.Node
	switch {
	case !t.isLinear(t.body):
		return 0
	case t.readsOnly(t.body, Normal):
		deviations = g.NormalTail(share)
	case t.readsOnly(t.body, Uniform) && t.loneLeaf(t.body) != 0:
		deviations = g.Scale(math.Sqrt(3), g.Sub(g.Const(1), share))
	default:
		return 0
	}
	return g.Add(t.Expect(t.body), g.Mul(deviations, t.deviation(t.body)))
}

// totals lists the linear parts through which the body reads its draws, without their sure terms and factors.
func (t *integral) totals() (totals []graph.Node) {
	g := t.g
	g.Walk([]graph.Node{t.body}, func(n graph.Node) bool {
		random := slices.DeleteFunc(slices.Clone(g.Args(n)), func(arg graph.Node) bool { return t.Reads(arg) == nil })
		mixes := len(random) > 1 || g.IsSum(n)
		if g.IsRandom(n) || t.Reads(n) != nil && mixes && g.Op(n) != graph.Array && t.isLinear(n) {
			totals = append(totals, n)
			return g.IsRandom(n)
		}
		return t.Reads(n) != nil
	})
	return totals
}

// mergeTotals puts one draw in place of each total whose law is known, and whose draws nothing else reads.
func (t *integral) mergeTotals() {
	totals := t.totals()
	readers := map[*Draw]int{}
	for _, total := range totals {
		for _, d := range t.Reads(total) {
			readers[d]++
		}
	}
	for _, total := range totals {
		shared := slices.ContainsFunc(t.Reads(total), func(d *Draw) bool { return readers[d] > 1 })
		if shared || t.g.IsRandom(total) || t.g.Deps(total) >= graph.OnBinder(t.level) {
			continue
		}
		if merged := t.merged(total); merged != 0 {
			t.body = t.g.Replace(t.body, total, t.deepened(merged))
		}
	}
}

// merged is a formula of one new draw with the law of a total, or 0.
func (t *integral) merged(total graph.Node) graph.Node {
	g := t.g
	draw := func(kind Kind, law Law) graph.Node {
		return t.Read(&Draw{Name: t.Reads(total)[0].Name, Kind: kind, Members: 1, Entries: 1, Laws: []Law{law}}, g.Const(1))
	}
	if t.readsOnly(total, Normal) {
		// One that actions move would hide that the body is convex.
		if deviation := t.deviation(total); !g.On(deviation, graph.Moving) {
			return g.Add(t.Expect(total), g.Mul(deviation, draw(Normal, Law{Scale: 1})))
		}
	}
	if t.readsOnly(total, Choice) {
		if law, known := t.convolved(total); known {
			return g.Add(t.atZero(total), draw(Choice, law))
		}
	}
	return 0
}

// atZero is a formula with 0 for every draw.
func (in *Integrator) atZero(n graph.Node) graph.Node {
	g := in.Graph
	leaves := g.Find([]graph.Node{n}, graph.OnParam, g.IsRandom)
	return g.Replacer(leaves, slices.Repeat([]graph.Node{g.Const(0)}, len(leaves)))(n)
}

// convolved is the law of the random terms in a total of choices, if their factors are numbers and many
// scenarios share few values, as in a count.
func (t *integral) convolved(total graph.Node) (law Law, known bool) {
	g, scenarios := t.g, 1.0
	law = ChoiceOf([]float64{0}, []float64{1})
	for _, d := range t.Reads(total) {
		for position := range d.Size() {
			factor, fixed := g.Value(t.coefficient(total, d, g.Const(float64(position+1))))
			own := d.law(position)
			if !fixed || math.IsNaN(factor-factor) || len(law.values) > mostInTail || len(law.values)*len(own.values) > mostExact {
				return law, false
			}
			if factor != 0 {
				law = law.plus(factor, own)
				scenarios *= float64(len(own.values))
			}
		}
	}
	return law, scenarios > mostMixed
}

// plus is the law of the sum with a multiple of an independent choice.
func (l *Law) plus(factor float64, other *Law) Law {
	chances := map[float64]float64{}
	for k, value := range l.values {
		for j, added := range other.values {
			chances[value+factor*added] += l.chances[k] * other.chances[j]
		}
	}
	values := slices.Sorted(maps.Keys(chances))
	weights := make([]float64, len(values))
	for k, value := range values {
		weights[k] = chances[value]
	}
	return ChoiceOf(values, weights)
}
