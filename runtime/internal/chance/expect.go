package chance

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// Integrator takes the draws out of formulas on one graph.
type Integrator struct {
	Graph   *graph.Graph
	Pool    *pool.Pool
	Backend kernel.Backend
	// Samples, unless it is 0, is how many points stand for continuous draws.
	Samples int
	// Probes gives points at which to test a rule, for a formula that depends on more than draws.
	Probes func() []Probe
	// Accuracy is that of all the results so far.
	Accuracy

	// erring has each number that missed its aim come out wrong by that much.
	erring bool

	draws  map[int]*Draw // by table
	tables map[*Draw]int
	reads  graph.Memo[[]*Draw]
	linear graph.Memo[bool]
}

// Accuracy is what is known of the error of some expectations.
type Accuracy struct {
	// Estimated says that a continuous draw was read, or a choice sampled.
	Estimated bool
	// Aim is the largest relative error that was aimed at, and Size the largest mean of a formula's size.
	Aim, Size float64
	// Missed is the relative error of the last result if it missed its aim, or 0. Error is the absolute one.
	Missed, Error float64
	// Rippled says that scattered points resolve a kink or a jump, so that curvature depends on how they happen to lie.
	Rippled bool
}

// Probe is a point at which formulas have values.
type Probe struct {
	graph.Inputs
	Player, Episode float64
	// Share places each binder within its range.
	Share float64
}

// Read is the number at a position of a draw, counted from 1.
func (in *Integrator) Read(d *Draw, position graph.Node) graph.Node {
	table, known := in.tables[d]
	if !known {
		if in.tables == nil {
			in.draws, in.tables = map[int]*Draw{}, map[*Draw]int{}
		}
		whole := d.Range()
		if d.Kind == Normal {
			whole = interval.Interval{Lo: -inf, Hi: inf, Flags: interval.Fractional}
		}
		table = in.Graph.AddRandom(d.Size(), whole)
		in.draws[table], in.tables[d] = d, table
	}
	return in.Graph.Lookup(table, position)
}

func (in *Integrator) drawAt(n graph.Node) *Draw {
	if !in.Graph.IsRandom(n) {
		return nil
	}
	return in.draws[in.Graph.Aux(n)]
}

// Reads lists the draws in a formula.
func (in *Integrator) Reads(n graph.Node) []*Draw {
	if in.draws == nil || !in.Graph.On(n, graph.OnParam) {
		return nil
	}
	found, known := in.reads.Get(n)
	if known {
		return found
	}
	if d := in.drawAt(n); d != nil {
		found = []*Draw{d}
	}
	for _, arg := range in.Graph.Args(n) {
		for _, d := range in.Reads(arg) {
			if !slices.Contains(found, d) {
				found = append(found, d)
			}
		}
	}
	return in.reads.Set(n, found)
}

// Realiser returns a function that has formulas read each draw from the table that of gives.
func (in *Integrator) Realiser(of func(*Draw) int) func(graph.Node) graph.Node {
	g := in.Graph
	return g.Rewriter(func(n graph.Node, realise func(graph.Node) graph.Node) graph.Node {
		if in.Reads(n) == nil {
			return n
		}
		if d := in.drawAt(n); d != nil {
			return g.Lookup(of(d), realise(g.Args(n)[0]))
		}
		return 0
	})
}

func isContinuous(d *Draw) bool { return d.Kind != Choice }

func isChoice(d *Draw) bool { return d.Kind == Choice }

// Integrate is Expect, or CVaR if there is a share. It sets Missed for the result as a whole, in which a part that
// missed its own aim may be too small to matter.
func (in *Integrator) Integrate(n, share graph.Node) graph.Node {
	integrate := func() graph.Node {
		if share == 0 {
			return in.Expect(n)
		}
		return in.CVaR(n, share)
	}
	earlierAim := in.Aim
	in.Aim, in.Missed = 0, 0
	defer func() { in.Aim, in.erring = max(in.Aim, earlierAim), false }()
	result := integrate()
	value, fixed := in.Graph.Value(result)
	in.Error = in.Missed * in.Size
	if in.Missed > 0 && fixed {
		in.erring = true
		if wrong, known := in.Graph.Value(integrate()); known && !math.IsNaN(wrong-value) {
			in.Error = math.Abs(wrong - value)
		}
	}
	if share := in.Error / math.Abs(value); fixed && share < in.Missed {
		in.Missed = share
	}
	if in.Missed <= in.Aim {
		in.Missed = 0
	}
	return result
}

// Expect is a formula's mean. It goes through sums, and products of independent or linear factors, and
// leaves to quadrature only what remains.
func (in *Integrator) Expect(n graph.Node) graph.Node {
	g := in.Graph
	in.Estimated = in.Estimated || slices.ContainsFunc(in.Reads(n), isContinuous)
	return g.Rewriter(func(n graph.Node, expect func(graph.Node) graph.Node) graph.Node {
		switch op, args := g.Op(n), g.Args(n); {
		case in.Reads(n) == nil:
			return n
		case in.passesMean(n), op == graph.Mul && in.independent(args[0], args[1]):
			return 0
		case op == graph.Div && !g.Is(args[0], 1) && in.independent(args[0], args[1]):
			return g.Mul(expect(args[0]), expect(g.Div(g.Const(1), args[1])))
		case g.IsRandom(n) && in.isLinear(n):
			d := in.drawAt(n)
			return in.byLaw(d, args[0], func(law *Law) float64 { return law.mean(d.Kind) })
		case op == graph.Mul && in.isLinear(args[0]) && in.isLinear(args[1]):
			t := in.newIntegral(n)
			return g.Add(g.Rebuild(n, expect), t.covariance(t.deepened(args[0]), t.deepened(args[1])))
		case op == graph.Pow && g.Is(args[1], 2) && in.isLinear(args[0]):
			t := in.newIntegral(args[0])
			return g.Add(g.Rebuild(n, expect), t.covariance(t.body, t.body))
		case op == graph.Exp && in.isLinear(args[0]) && in.readsOnly(n, Normal):
			t := in.newIntegral(args[0])
			return g.Apply(graph.Exp, g.Add(expect(args[0]), g.Scale(0.5, t.covariance(t.body, t.body))))
		}
		t := in.newIntegral(n)
		if mean := t.withoutKink(expect); mean != 0 {
			return mean
		}
		return t.mean()
	})(in.joined(n))
}

// joined makes one kink of the pieces that a draw chooses among, before a mean parts them. Cases in several
// continuous draws stay, as withoutJumps integrates them more closely.
func (in *Integrator) joined(n graph.Node) graph.Node {
	g := in.Graph
	ranges := g.Ranges(func(n graph.Node) (interval.Interval, bool) { return anyPlay(g, n) })
	return g.Joiner(ranges, func(place, joined graph.Node) bool {
		several := len(g.Find([]graph.Node{joined}, graph.OnParam, g.IsRandom)) > 1 && slices.ContainsFunc(in.Reads(joined), isContinuous)
		return in.Reads(place) != nil && !several
	})(n)
}

// anyPlay bounds the leaves of a formula whose game is not known yet.
func anyPlay(g *graph.Graph, n graph.Node) (interval.Interval, bool) {
	switch g.Op(n) {
	case graph.Player, graph.Episode:
		return interval.Whole(1, math.MaxInt32), true
	case graph.Read:
		return interval.Action(-inf, inf), true
	}
	return interval.Interval{}, false
}

// CVaR is the mean of a formula's highest outcomes, which make up the given share of all.
func (in *Integrator) CVaR(n, share graph.Node) graph.Node {
	g := in.Graph
	in.Estimated = in.Estimated || slices.ContainsFunc(in.Reads(n), isContinuous)
	if in.Reads(n) == nil || g.Is(share, 1) {
		return in.Expect(n)
	}
	random, sure := g.SplitTerms(in.joined(n), graph.OnParam, func(term graph.Node) bool { return in.Reads(term) == nil })
	return g.Add(sure, in.newIntegral(random).tail(share))
}

func (in *Integrator) independent(a, b graph.Node) bool {
	return !slices.ContainsFunc(in.Reads(a), func(d *Draw) bool { return slices.Contains(in.Reads(b), d) })
}

// byLaw is a property of the law at a position of a draw.
func (in *Integrator) byLaw(d *Draw, position graph.Node, of func(*Law) float64) graph.Node {
	if len(d.Laws) == 1 {
		return in.Graph.Const(of(&d.Laws[0]))
	}
	values := make([]float64, d.Size())
	for k := range values {
		values[k] = of(d.law(k))
	}
	return in.Graph.Lookup(in.Graph.AddTable(values), position)
}
