package graph_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// A trial is a random expression of two variables over a random box.
type trial struct {
	*graph.Graph
	random    *rand.Rand
	variables []graph.Node
	box       []interval.Interval
	root      graph.Node
}

func eachTrial(test func(seed uint64, tr *trial)) {
	for seed := range uint64(10_000) {
		g := graph.New()
		tr := &trial{Graph: g, random: rand.New(rand.NewPCG(seed, 3)), variables: []graph.Node{g.Own(0), g.Own(1)}}
		for range tr.variables {
			lo := math.Round(8*tr.random.NormFloat64()) / 4
			tr.box = append(tr.box, interval.Action(lo, lo+[]float64{1e-6, 0.25, 1, 5}[tr.random.IntN(4)]))
		}
		tr.root = tr.expression(4)
		test(seed, tr)
	}
}

func (tr *trial) expression(depth int) graph.Node {
	if depth == 0 || tr.random.IntN(8) == 0 {
		if k := tr.random.IntN(3); k < 2 {
			return tr.variables[k]
		}
		return tr.Const(float64(tr.random.IntN(13)-4) / 2)
	}
	a, b := tr.expression(depth-1), tr.expression(tr.random.IntN(depth))
	op := graph.Add + graph.Op(tr.random.IntN(int(graph.Huber-graph.Add)+1))
	switch {
	case tr.random.IntN(3) == 0:
		op = graph.Add + graph.Op(tr.random.IntN(4))
	case op == graph.Norm:
		return tr.Apply(op, tr.Add(tr.Power(a, 2), tr.Power(b, 2)))
	case op == graph.Select || op.IsCondition():
		return tr.Select(tr.Apply(graph.Less+graph.Op(tr.random.IntN(2)), tr.expression(depth/2), b), a, tr.expression(depth-1))
	}
	return tr.Apply(op, []graph.Node{a, b}[:op.Arity()]...)
}

func (tr *trial) ranges() graph.Ranges {
	return tr.Ranges(func(n graph.Node) (interval.Interval, bool) {
		if tr.Op(n) == graph.Own {
			return tr.box[tr.Aux(n)], true
		}
		return interval.Interval{}, false
	})
}

const lanes, corners = 16, 4

// sample evaluates at the box's corners and at random points of it.
func (tr *trial) sample(outputs ...graph.Node) *kernel.Function {
	f := kernel.Compile(tr.Graph, tr.variables, outputs, lanes).Bind(nil)
	for k, side := range tr.box {
		for l := range lanes {
			f.In(k)[l] = side.Lo + tr.random.Float64()*(side.Hi-side.Lo)
			if l < corners {
				f.In(k)[l] = [2]float64{side.Lo, side.Hi}[l>>k&1]
			}
		}
	}
	f.Run(lanes)
	return f
}

func TestIntervalsEncloseValuesAndSlopes(t *testing.T) {
	eachTrial(func(seed uint64, tr *trial) {
		outputs := append(tr.Dense(tr.Exact(tr.variables)(tr.root), 2), tr.root)
		f := tr.sample(outputs...)
		for k, z := range kernel.NewEnclosure(tr.Graph, tr.variables, outputs).Over(tr.box) {
			for _, value := range f.Out(k) {
				excused := z.Has(interval.Undefined) && math.IsNaN(value-value)
				if !(z.Lo <= z.Hi) || !z.Contains(value) && !excused {
					t.Fatalf("seed %d, output %d: %v is outside %+v", seed, k, value, z)
				}
			}
		}
	})
}

// tame reports whether an expression is surely continuous and of moderate size.
func (tr *trial) tame(n graph.Node) bool {
	z := tr.ranges()(n)
	return !z.Has(interval.Broken|interval.Undefined) && z.Magnitude() < 100
}

func TestExactDerivativesAgreeWithDifferences(t *testing.T) {
	compared := 0
	eachTrial(func(seed uint64, tr *trial) {
		derive := tr.Exact(tr.variables)
		exact := tr.Dense(derive(tr.root), 2)[0]
		if !tr.tame(tr.root) || !tr.tame(exact) || !tr.tame(tr.Dense(derive(exact), 2)[0]) || tr.box[0].Hi-tr.box[0].Lo < 0.1 {
			return
		}
		bounded := []graph.Bounded{{Node: tr.variables[0], Lo: tr.Const(tr.box[0].Lo), Hi: tr.Const(tr.box[0].Hi), Unit: tr.Const(1)}}
		f := tr.sample(exact, tr.Dense(tr.Differences(bounded, graph.FirstStep)(tr.root), 1)[0], tr.Cheapener(tr.ranges(), false)(exact))
		for l, want := range f.Out(0) {
			compared++
			if !(math.Abs(f.Out(1)[l]-want) < 1e-6 && math.Abs(f.Out(2)[l]-want) < 1e-10) {
				t.Fatalf("seed %d: exact %v, by differences %v, cheapened %v", seed, want, f.Out(1)[l], f.Out(2)[l])
			}
		}
	})
	if compared < 10_000 {
		t.Errorf("only %d slopes were compared", compared)
	}
}

func TestCollectedDerivativesAgreeWithExactOnes(t *testing.T) {
	compared := 0
	eachTrial(func(seed uint64, tr *trial) {
		x := tr.variables[0]
		root := tr.Replace(tr.root, tr.variables[1], tr.Add(tr.Scale(3, x), tr.Const(0.7)))
		exact := []graph.Node{root}
		for order := range 3 {
			exact = append(exact, tr.Dense(tr.Exact(tr.variables)(exact[order]), 2)[0])
		}
		f := tr.sample(append(tr.Derivatives(root, x, 3, tr.ranges()), exact[1:]...)...)
		for order := 0; order < 3 && tr.tame(root) && tr.ranges()(exact[order+1]).Magnitude() < 1e4; order++ {
			for l := corners; l < lanes; l++ {
				want := f.Out(3 + order)[l]
				compared++
				if !(math.Abs(f.Out(order)[l]-want) < 1e-8) && !math.IsNaN(want) {
					t.Fatalf("seed %d, derivative %d: got %v, want %v", seed, order+1, f.Out(order)[l], want)
				}
			}
		}
	})
	if compared < 100_000 {
		t.Errorf("only %d derivatives were compared", compared)
	}
}

// checkChords reports whether the root is proved convex, and fails the test if it then is not.
func (tr *trial) checkChords(t *testing.T, seed uint64) bool {
	t.Helper()
	if !tr.Convex(tr.root, tr.variables, tr.ranges()) || tr.ranges()(tr.root).Has(interval.Undefined) {
		return false
	}
	f := tr.sample(tr.root)
	for l := 0; l+2 < lanes; l += 3 {
		for k := range tr.variables {
			f.In(k)[l+2] = (f.In(k)[l] + f.In(k)[l+1]) / 2
		}
	}
	f.Run(lanes)
	for l, values := 0, f.Out(0); l+2 < lanes; l += 3 {
		if chord := (values[l] + values[l+1]) / 2; values[l+2] > chord+1e-9*(1+math.Abs(chord)) {
			t.Fatalf("seed %d: %v lies above the chord at %v", seed, values[l+2], chord)
		}
	}
	return true
}

// share is a random (a + b·x)·(c + d·y)^p, in one of the ways that people write it. Often y is x.
func (tr *trial) share() graph.Node {
	number := func() graph.Node { return tr.Const(math.Round(8*tr.random.NormFloat64()) / 4) }
	totals := []graph.Node{tr.variables[0], tr.Add(tr.variables[0], tr.variables[1]), tr.Add(tr.variables[0], tr.Scale(2, tr.variables[1]))}
	line := func() graph.Node { return tr.Add(number(), tr.Mul(number(), totals[tr.random.IntN(5)%3])) }
	switch power := tr.Apply(graph.Pow, line(), number()); tr.random.IntN(4) {
	case 0:
		return tr.Mul(line(), power)
	case 1:
		return tr.Div(line(), power)
	case 2:
		return tr.Mul(line(), tr.Apply(graph.Min+graph.Op(tr.random.IntN(2)), line(), power))
	}
	return tr.Mul(tr.Apply(graph.Pow, tr.Div(number(), line()), number()), line())
}

// mean is a random power of a sum of powers, which is often a power mean.
func (tr *trial) mean() graph.Node {
	exponents := []float64{-2, -1, -0.3, 0.3, 0.6, 1, 1.5, 2, 3, 4}
	exponent := func() float64 { return exponents[tr.random.IntN(len(exponents))] }
	p := exponent()
	term := func(k int) graph.Node {
		base := []graph.Node{tr.variables[k], tr.Abs(tr.variables[k]), tr.expression(1), tr.Add(tr.Const(6), tr.variables[k])}[tr.random.IntN(4)]
		return tr.Scale(tr.random.NormFloat64()+1.5, tr.Power(base, []float64{p, p, p, exponent()}[tr.random.IntN(4)]))
	}
	sum := tr.Fold(graph.Add, term(0), term(1), tr.Const(float64(tr.random.IntN(4)-1)))
	if tr.random.IntN(5) == 0 {
		return tr.Div(sum, tr.Add(tr.Const(3), tr.expression(2)))
	}
	return tr.Power(sum, []float64{1 / p, exponent() / p, exponent()}[tr.random.IntN(3)])
}

// likelihood is a random product of factors whose logarithms are convex or concave, or the logarithm of that.
func (tr *trial) likelihood() graph.Node {
	factor := func() graph.Node {
		op := []graph.Op{graph.Exp, graph.Sigmoid, graph.Erfc, graph.Abs}[tr.random.IntN(4)]
		return tr.Add(tr.Const(float64(tr.random.IntN(2))), tr.Apply(op, tr.expression(1)))
	}
	product := tr.Apply(graph.Mul+graph.Op(tr.random.IntN(2)), factor(), tr.Power(factor(), float64(tr.random.IntN(7)-3)/2))
	return []graph.Node{product, tr.Apply(graph.Log, product), tr.Apply(graph.Log1p, product)}[tr.random.IntN(3)]
}

func TestWhatIsProvedConvexLiesUnderItsChords(t *testing.T) {
	families := map[string]func(*trial) graph.Node{
		"expressions": func(tr *trial) graph.Node { return tr.root },
		"shares":      (*trial).share, "means": (*trial).mean, "likelihoods": (*trial).likelihood,
	}
	for name, family := range families {
		proved := 0
		eachTrial(func(seed uint64, tr *trial) {
			root := family(tr)
			for _, sign := range []float64{1, -1} {
				tr.root = tr.Scale(sign, root)
				if tr.checkChords(t, seed) {
					proved++
				}
			}
		})
		if proved < 1000 {
			t.Errorf("only %d %s were proved convex", proved, name)
		}
	}
}
