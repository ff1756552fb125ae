package chance

import (
	"context"
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// A trial is a draw of a few members, with formulas of it and of one action.
type trial struct {
	*Integrator
	g      *graph.Graph
	random *rand.Rand
	draw   *Draw
	action graph.Node
}

func newTrial(seed uint64, kind Kind, members int) *trial {
	g := graph.New()
	g.Check = func() {}
	tr := &trial{g: g, random: rand.New(rand.NewPCG(seed, 9)), draw: &Draw{Kind: kind, Members: members, Entries: 1}, action: g.Scratch()}
	tr.Integrator = &Integrator{Graph: g, Pool: pool.New(context.Background(), 1), Probes: func() []Probe { return []Probe{{}} }}
	for range members {
		law := Law{Shift: tr.random.Float64() - 0.5, Scale: 0.2 + tr.random.Float64()}
		if kind == Choice {
			law = ChoiceOf([]float64{-1, tr.random.Float64(), 2}, []float64{1, float64(tr.random.IntN(3)), tr.random.Float64()})
		}
		tr.draw.Laws = append(tr.draw.Laws, law)
	}
	return tr
}

// formula is a random one, which may read the draw at the given binders too.
func (tr *trial) formula(depth int, binders []graph.Node) graph.Node {
	g, members := tr.g, float64(tr.draw.Members)
	if depth == 0 {
		position := g.Const(float64(1 + tr.random.IntN(tr.draw.Members)))
		if binders != nil && tr.random.IntN(4) > 0 {
			position = binders[tr.random.IntN(len(binders))]
		}
		read := tr.Read(tr.draw, position)
		return []graph.Node{read, g.Mul(read, tr.action), g.Div(read, position), g.Sub(tr.action, read)}[tr.random.IntN(4)]
	}
	if tr.random.IntN(4) == 0 {
		binder := g.Binder(len(binders), 1, members)
		last := append([]graph.Node{g.Const(members)}, binders...)[tr.random.IntN(len(binders)+1)]
		body := tr.formula(depth-1, append(slices.Clip(binders), binder))
		return g.Reduce(graph.Loop{Op: graph.Add, Binder: binder, First: g.Const(1), Last: last, Body: g.Scale(1/members, body)})
	}
	a, b := tr.formula(depth-1, binders), tr.formula(tr.random.IntN(depth), binders)
	return []graph.Node{g.Add(a, b), g.Sub(a, b), g.Mul(a, b), g.Power(a, 2), g.Max(a, b), g.Apply(graph.Sin, a)}[tr.random.IntN(6)]
}

// at gives a formula's value where the action is 1, which is also where its rule was tested.
func (tr *trial) at(n graph.Node) float64 {
	f := kernel.Compile(tr.g, []graph.Node{tr.action}, []graph.Node{n}, 1).Bind(&graph.Inputs{})
	f.In(0)[0] = 1
	f.Run(1)
	return f.Out(0)[0]
}

// grid stands for up to two continuous laws by a lattice, whose rows follow no axis, or for choices by their own values.
func grid(axes []axis) (r rule) {
	if axes[0].kind == Choice {
		return tensor(axes, axis.exact)
	}
	const count, step = 196418, 121393 // Fibonacci numbers
	r.weights = slices.Repeat([]float64{1}, count)
	for at, a := range axes {
		nodes := make([]float64, count)
		for k := range nodes {
			nodes[k] = (float64(k*[2]int{1, step}[at]%count) + 0.5) / count
			if a.kind == Normal {
				nodes[k] = 16*nodes[k] - 8
				r.weights[k] *= distuv.UnitNormal.Prob(nodes[k])
			}
		}
		r.addAxis(a.scaled(nodes, r.weights).values[0])
	}
	return r
}

// bruteForce gives a formula's mean, the mean of its highest share, and the mean of its size.
func (tr *trial) bruteForce(n graph.Node, share float64) (mean, tail, size float64) {
	var axes []axis
	for k := range tr.draw.Laws {
		axes = append(axes, axis{tr.draw.Kind, &tr.draw.Laws[k]})
	}
	r, drawn := grid(axes), tr.g.AddParam(len(axes), -inf, inf)
	inputs := &graph.Inputs{Params: make([]float64, len(axes))}
	code := kernel.Compile(tr.g, []graph.Node{tr.action}, []graph.Node{tr.Realiser(func(*Draw) int { return drawn.Table })(n)}, 1)
	f, values := code.Bind(inputs), make([]float64, len(r.weights))
	for k, weight := range r.weights {
		for at := range axes {
			inputs.Params[at] = r.values[at][k]
		}
		f.In(0)[0] = 1
		f.Run(1)
		values[k] = f.Out(0)[0]
		mean += weight * values[k]
		size += weight * math.Abs(values[k])
	}
	order, left := make([]int, len(values)), share
	floats.Argsort(values, order)
	for k, value := range slices.Backward(values) {
		taken := min(r.weights[order[k]], left)
		tail += taken * value / share
		left -= taken
	}
	return mean, tail, size
}

func (tr *trial) check(t *testing.T, seed uint64, depth int, tolerance float64) {
	n, share := tr.formula(depth, nil), 0.1+0.8*tr.random.Float64()
	mean, tail, size := tr.bruteForce(n, share)
	if got := tr.at(tr.Expect(n)); !(math.Abs(got-mean) <= tolerance*size+1e-12) {
		t.Errorf("seed %d: the mean is %v, want %v", seed, got, mean)
	}
	if got := tr.at(tr.CVaR(n, tr.g.Const(share))); !(math.Abs(got-tail) <= tolerance*max(size, math.Abs(tail))+1e-12) {
		t.Errorf("seed %d: the tail is %v, want %v", seed, got, tail)
	}
}

func TestChoicesAreExact(t *testing.T) {
	for seed := range uint64(500) {
		tr := newTrial(seed, Choice, 1+int(seed%3))
		tr.check(t, seed, 3, 1e-12)
		if tr.Estimated {
			t.Errorf("seed %d: the result is called estimated", seed)
		}
	}
}

func TestContinuousDrawsMeetTheirAim(t *testing.T) {
	count := uint64(24)
	if testing.Short() {
		count = 4
	}
	for seed := range count {
		newTrial(seed, Kind(seed%2), 1+int(seed/2%2)).check(t, seed, 2, 2*RoughAim)
	}
}

// rough is a random kink or jump between curved functions of the draw.
func (tr *trial) rough() graph.Node {
	g := tr.g
	side := func() graph.Node {
		read := tr.formula(0, nil)
		curved := []graph.Node{read, g.Apply(graph.Exp, g.Scale(0.5, read)), g.Power(read, 2), g.Apply(graph.Log1p, g.Power(read, 2))}
		if tr.draw.Kind == Uniform {
			curved = append(curved, g.Apply(graph.Log, g.Add(read, g.Const(3))), g.Power(g.Add(read, g.Const(3)), -1.5))
		}
		return g.Add(g.Scale(tr.random.NormFloat64(), curved[tr.random.IntN(len(curved))]), g.Const(tr.random.NormFloat64()/4))
	}
	jump := func(taken graph.Node) graph.Node { return g.Select(g.Less(side(), side()), taken, side()) }
	kink := func(n graph.Node) graph.Node { return g.Apply(graph.Min+graph.Op(tr.random.IntN(2)), n, side()) }
	return []graph.Node{jump(side()), jump(jump(side())), kink(side()), kink(kink(side())), g.Abs(g.Add(side(), side())), jump(kink(side()))}[tr.random.IntN(6)]
}

var roughTrials = flag.Uint64("formulas", 24, "random kinks and jumps whose means are held to brute force")

func TestKinksAndJumpsMeetTheirAim(t *testing.T) {
	count := *roughTrials
	if testing.Short() {
		count = 4
	}
	for seed := range count {
		tr := newTrial(seed, Kind(seed%2), 1+int(seed/2%2))
		n := tr.rough()
		want, _, size := tr.bruteForce(n, 1)
		if got := tr.at(tr.Expect(n)); !(math.Abs(got-want) <= 2*RoughAim*size) {
			t.Errorf("seed %d: the mean is %v, want %v", seed, got, want)
		}
	}
}

func TestDrawsFollowTheirLaws(t *testing.T) {
	const members = 20_000
	for kind := range Choice + 1 {
		d := newTrial(1, kind, 1).draw
		d.Members = members
		first, second := make([]float64, members), make([]float64, members)
		NewSampler().Fill(d, d.Key(7), 1, first)
		NewSampler().Fill(d, d.Key(7), 2, second)
		mean, variance := stat.MeanVariance(first, nil)
		want := d.Laws[0].variance(kind)
		if math.Abs(mean-d.Laws[0].mean(kind)) > 4*math.Sqrt(want/members) || math.Abs(variance/want-1) > 0.05 {
			t.Errorf("kind %d: the mean is %v and the variance %v, for %+v", kind, mean, variance, d.Laws[0])
		}
		if link := stat.Correlation(first, second, nil); math.Abs(link) > 4/math.Sqrt(members) {
			t.Errorf("kind %d: two episodes have the correlation %v", kind, link)
		}
		if z := d.Range(); floats.Min(first) < z.Lo || floats.Max(first) > z.Hi {
			t.Errorf("kind %d: a number lies outside %v", kind, z)
		}
	}
}

func TestRowsHoldEachSeedsOwnDraws(t *testing.T) {
	const seeds, members = 5000, 70
	for kind := range Choice + 1 {
		d, sampler := newTrial(2, kind, 1).draw, NewSampler()
		d.Members, d.Laws = members, d.Laws[:1]
		keys, rows, alone := make([]uint64, seeds), make([]float64, d.Size()*seeds), make([]float64, d.Size())
		for seed := range keys {
			keys[seed] = d.Key(uint64(seed))
		}
		sampler.FillRows(d, keys, 3, rows, seeds)
		sampler.Fill(d, keys[17], 3, alone)
		for k, x := range alone {
			if rows[k*seeds+17] != x {
				t.Fatalf("kind %d: number %d is %v in a row, but %v alone", kind, k, rows[k*seeds+17], x)
			}
		}
		for what, link := range map[string]float64{
			"seeds":   stat.Correlation(rows[:len(rows)-1], rows[1:], nil),
			"members": stat.Correlation(rows[:len(rows)-seeds], rows[seeds:], nil),
		} {
			if math.Abs(link) > 4/math.Sqrt(seeds*members) {
				t.Errorf("kind %d: neighbouring %s have the correlation %v", kind, what, link)
			}
		}
	}
}
