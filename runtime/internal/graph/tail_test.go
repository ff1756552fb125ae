package graph_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// eachTail makes trials whose root is the tail of a few outcomes, which are linear in the variables. Some
// are points, and some of those tie.
func eachTail(test func(seed uint64, tr *trial)) {
	for seed := range uint64(300) {
		g := graph.New()
		tr := &trial{Graph: g, random: rand.New(rand.NewPCG(seed, 5)), variables: []graph.Node{g.Own(0), g.Own(1)}}
		tr.box = []interval.Interval{interval.Action(-1, 1), interval.Action(0.5, 0.5+tr.random.Float64())}
		end := func() graph.Node {
			coefficient := func() graph.Node { return g.Const(tr.random.NormFloat64()) }
			return g.Add(coefficient(), g.Dot([]graph.Node{coefficient(), coefficient()}, tr.variables))
		}
		var o graph.Outcomes[graph.Node]
		masses, tied := make([]float64, 1+tr.random.IntN(6)), end()
		for k := range masses {
			point := end()
			ends := [][2]graph.Node{{end(), end()}, {point, point}, {tied, tied}}[tr.random.IntN(3)]
			o.From, o.To, masses[k] = append(o.From, ends[0]), append(o.To, ends[1]), tr.random.Float64()
		}
		floats.Scale(1/floats.Sum(masses)/(0.05+0.9*tr.random.Float64()), masses)
		for _, mass := range masses {
			o.Masses = append(o.Masses, g.Const(mass))
		}
		tr.root = g.Tail(o)
		test(seed, tr)
	}
}

// slicedTail cuts each outcome into points, and takes the highest.
func slicedTail(from, to, masses []float64) (mean float64) {
	const cuts = 400
	var points, weights []float64
	for k, mass := range masses {
		for cut := range cuts {
			points = append(points, from[k]+(to[k]-from[k])*(float64(cut)+0.5)/cuts)
			weights = append(weights, mass/cuts)
		}
	}
	order, left := make([]int, len(points)), 1.0
	floats.Argsort(points, order)
	for k, point := range slices.Backward(points) {
		taken := min(weights[order[k]], left)
		mean += taken * point
		left -= taken
	}
	return mean
}

func TestTailsAgreeWithBruteForce(t *testing.T) {
	eachTail(func(seed uint64, tr *trial) {
		args := tr.Args(tr.root)
		f, count := tr.sample(append([]graph.Node{tr.root}, args...)...), len(args)/3
		numbers := make([]float64, len(args))
		for k := range numbers {
			numbers[k] = f.Out(k + 1)[0]
		}
		if got, want := f.Out(0)[0], slicedTail(numbers[:count], numbers[count:2*count], numbers[2*count:]); math.Abs(got-want) > 1e-3 {
			t.Errorf("seed %d: the tail is %v, want %v", seed, got, want)
		}
	})
}

func TestTailsAreConvexAndEnclosedWithTheirSlopes(t *testing.T) {
	eachTail(func(seed uint64, tr *trial) {
		if !tr.Convex(tr.root, tr.variables, tr.ranges()) {
			t.Errorf("seed %d: the tail is not seen to be convex", seed)
		}
		outputs := append(tr.Dense(tr.Exact(tr.variables)(tr.root), 2), tr.root)
		f := tr.sample(outputs...)
		for k, n := range outputs {
			z, values := tr.ranges()(n), f.Out(k)[:lanes]
			if !(z.Lo <= floats.Min(values) && floats.Max(values) <= z.Hi) {
				t.Errorf("seed %d: output %d takes %v, outside %v", seed, k, values, z)
			}
		}
	})
}

// checkSlope compares the exact slope in a variable with a difference, and gives it.
func (tr *trial) checkSlope(t *testing.T, seed uint64, n, variable graph.Node) graph.Node {
	const step = 1e-7
	slope := tr.Dense(tr.Exact([]graph.Node{variable})(n), 1)[0]
	moved := func(by float64) graph.Node { return tr.Replace(n, variable, tr.Add(variable, tr.Const(by))) }
	f := tr.sample(slope, tr.Scale(0.5/step, tr.Sub(moved(step), moved(-step))))
	for l := corners; l < lanes; l++ {
		if got, want := f.Out(0)[l], f.Out(1)[l]; !(math.Abs(got-want) <= 1e-4*(1+math.Abs(want))) {
			t.Errorf("seed %d: a slope is %v, want %v", seed, got, want)
		}
	}
	return slope
}

func TestSlopesOfTailsAgreeWithDifferences(t *testing.T) {
	eachTail(func(seed uint64, tr *trial) {
		slope := tr.checkSlope(t, seed, tr.root, tr.variables[0])
		tr.checkSlope(t, seed, slope, tr.variables[1])
	})
}

// Any weights give a lower bound, and updates lead to those at which it and the augmented tail are the tail itself.
func TestWeightsOfATailBoundItAndConverge(t *testing.T) {
	for seed := range uint64(200) {
		g, random := graph.New(), rand.New(rand.NewPCG(seed, 6))
		count := 1 + random.IntN(40)
		numbers, masses, start := make([]float64, count), make([]float64, count), make([]float64, count)
		var outcomes, massNodes, weights []graph.Node
		for k := range count {
			numbers[k], masses[k], start[k] = math.Round(8*random.NormFloat64()), 0.1+random.Float64(), random.Float64()
		}
		floats.Scale(1/floats.Sum(masses)/(0.05+0.9*random.Float64()), masses)
		for k := range count {
			outcomes, massNodes = append(outcomes, g.Const(numbers[k])), append(massNodes, g.Const(masses[k]))
			weights = append(weights, g.Own(k))
		}
		augmented, moved := g.AugmentedTail(outcomes, massNodes, weights, g.Const(0.5))
		f := kernel.Compile(g, weights, append(moved, augmented, g.WeightedTail(outcomes, massNodes, weights)), 1).Bind(nil)
		want, state := slicedTail(numbers, numbers, masses), start
		for range 30 {
			for k := range count {
				f.In(k)[0] = state[k]
			}
			f.Run(1)
			state = slices.Clone(f.Outputs())
			if bound := state[count+1]; !(bound <= want+1e-9) {
				t.Fatalf("seed %d: the bound %v is above the tail %v", seed, bound, want)
			}
		}
		if !floats.EqualApprox(state[count:], []float64{want, want}, 1e-9) {
			t.Errorf("seed %d: the augmented and weighted tails end at %v, want %v", seed, state[count:], want)
		}
	}
}

func TestTheNormalTail(t *testing.T) {
	g := graph.New()
	tr := &trial{Graph: g, random: rand.New(rand.NewPCG(1, 5)), variables: []graph.Node{g.Own(0)}, box: []interval.Interval{interval.Action(0.01, 0.99)}}
	tail := g.NormalTail(g.Own(0))
	tr.checkSlope(t, 0, tr.checkSlope(t, 0, tail, g.Own(0)), g.Own(0))
	f, z := kernel.Compile(g, tr.variables, []graph.Node{tail}, 1).Bind(nil), tr.ranges()(tail)
	for _, share := range []float64{0.01, 0.3, 0.99} {
		const cuts = 100_000
		want := 0.0
		for cut := range cuts {
			want -= distuv.UnitNormal.Quantile(share*(float64(cut)+0.5)/cuts) / cuts
		}
		f.In(0)[0] = share
		f.Run(1)
		if got := f.Out(0)[0]; math.Abs(got-want) > 1e-4 || got < z.Lo || got > z.Hi {
			t.Errorf("the tail of %v is %v, want %v within %v", share, got, want, z)
		}
	}
}
