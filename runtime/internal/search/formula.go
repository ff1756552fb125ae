package search

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// Problem is a formula to minimise. Its variables are the own action, and its class what is proved
// of it together with its constraints.
type Problem struct {
	argmin.Problem
	// Graph grows while a Searcher is in use, and so belongs to its goroutine.
	Graph *graph.Graph
	// Inputs are the other leaves.
	Inputs []graph.Node
	// Exact is the cost without any approach from inside, if that differs.
	Exact graph.Node
	// Ranges encloses an expression over all searches.
	Ranges graph.Ranges
	Target kernel.Target
}

// A link ties a cell's points together: a constraint, or a switch. A switch is a comparison in the
// formula that has become a side of the domain, with the values 0 and 1. What remains once the
// switches are set is often convex.
type link struct {
	// excess is at most 0 where a constraint or a comparison holds.
	excess graph.Node
	op     graph.Op
	// state is a switch's variable, and test its comparison.
	state, test graph.Node
	// A plain switch compares one variable with a threshold, so setting it only narrows the cell.
	// Its direction is +1 if it holds below the threshold, and −1 above; other links have 0.
	direction float64
	threshold graph.Node
	// charge is the amount of a switch that is a charge, or 0.
	charge graph.Node

	// reads lists the variables of the excess, whose slopes follow it among the outputs from first.
	reads []int
	first int
	// convex says, for the values 0 and 1, whether they leave a convex set.
	convex [2]bool
}

// A formula is a problem with its switches taken out.
type formula struct {
	Problem
	// value is the cost without its constant terms, and piece the same with the switches' variables.
	value, piece graph.Node
	// links holds the constraints, then the switches.
	links []link
	// convex says that every piece is.
	convex bool
	// minimizer is that of graph.RatioMinimizer for the variable level, or nil.
	minimizer []graph.Node
	level     graph.Node
	// own holds the ranges of the variables that the search adds.
	own graph.Memo[interval.Interval]
}

func newFormula(p Problem) *formula {
	g := p.Graph
	f := &formula{Problem: p, value: g.Varying(p.Cost, graph.OnOwn), convex: p.Class != argmin.Unknown}
	f.Ranges = g.Ranges(func(n graph.Node) (interval.Interval, bool) {
		if z, added := f.own.Get(n); added {
			return z, true
		}
		if op := g.Op(n); op == graph.Own || op == graph.Read || slices.Contains(p.Inputs, n) {
			return p.Ranges(n), true
		}
		return interval.Interval{}, false
	})
	f.piece = f.value

	for _, c := range p.Constraints {
		l := link{excess: withoutOddPowers(g, c.Excess), op: graph.AtMost}
		if c.Equality {
			l.op = graph.Equal
		}
		f.links = append(f.links, l)
	}
	if !f.convex && !p.opaque() {
		f.reformulate()
	}
	for k := range f.links {
		f.describe(&f.links[k])
	}
	f.findCharges()
	return f
}

// reformulate takes switches out until the pieces are convex, or else seeks a quotient's form.
func (f *formula) reformulate() {
	g, vector := f.Graph, len(f.Variables) > 1
	if vector {
		spell := g.KinkSpeller(graph.OnOwn)
		f.rewrite(func(n graph.Node, rewrite func(graph.Node) graph.Node) graph.Node {
			if spelt := spell(n); spelt != 0 {
				return rewrite(spelt)
			}
			return 0
		})
	}
	f.rewrite(f.takeComparison)
	f.convex = g.ConvexWithForm(f.piece, f.leaves(), f.Ranges)
	if !f.convex && vector {
		f.rewrite(f.kinkTaker())
		f.convex = g.ConvexWithForm(f.piece, f.leaves(), f.Ranges)
	}
	if f.convex {
		return
	}
	if f.links == nil {
		f.level = f.variable(interval.Action(-argmin.Far, argmin.Far))
		f.minimizer = g.RatioMinimizer(f.value, f.level, f.Variables, f.Ranges)
	}
	if f.minimizer == nil {
		f.rewrite(func(n graph.Node, _ func(graph.Node) graph.Node) graph.Node { return g.ShareByComplement(n, f.Ranges) })
	}
}

// withoutOddPowers gives an excess of the same sign. An odd power has no slope where it crosses 0, so no
// descent could settle there.
func withoutOddPowers(g *graph.Graph, excess graph.Node) graph.Node {
	args := g.Args(excess)
	switch op := g.Op(excess); op {
	case graph.Pow:
		if power, fixed := g.Value(args[1]); fixed && math.Mod(power, 2) == 1 {
			return withoutOddPowers(g, args[0])
		}
	case graph.Min, graph.Max:
		return g.Apply(op, withoutOddPowers(g, args[0]), withoutOddPowers(g, args[1]))
	}
	return excess
}

func (p Problem) discrete() bool { return slices.ContainsFunc(p.Variables, graph.Bounded.Discrete) }

// opaque reports whether a Go function keeps the problem from having enclosures.
func (p Problem) opaque() bool {
	return p.Graph.Opaque(p.Cost) || slices.ContainsFunc(p.Constraints, func(c argmin.Constraint) bool { return p.Graph.Opaque(c.Excess) })
}

func (f *formula) leaves() []graph.Node { return graph.Leaves(f.Variables) }

func (f *formula) switches() []link { return f.links[len(f.Constraints):] }

// variable makes a leaf that stays the same throughout a descent.
func (f *formula) variable(z interval.Interval) graph.Node {
	n := f.Graph.Variable(graph.OnOthers)
	f.own.Set(n, z)
	return n
}

// rewrite applies a rule to the piece and to the links that there are.
func (f *formula) rewrite(rule func(n graph.Node, rewrite func(graph.Node) graph.Node) graph.Node) {
	g, count := f.Graph, len(f.links)
	rewrite := g.Rewriter(func(n graph.Node, rewrite func(graph.Node) graph.Node) graph.Node {
		if !g.On(n, graph.OnOwn) {
			return n
		}
		if g.Open(n) {
			return 0
		}
		return rule(n, rewrite)
	})
	f.piece = rewrite(f.piece)
	for k := range count {
		excess := rewrite(f.links[k].excess)
		f.links[k].excess = excess
	}
}

// addSwitch gives the variable for a comparison.
func (f *formula) addSwitch(op graph.Op, a, b graph.Node) graph.Node {
	g := f.Graph
	test := g.Apply(op, a, b)
	if known := slices.IndexFunc(f.links, func(l link) bool { return l.test == test }); known >= 0 {
		return f.links[known].state
	}
	l := link{excess: g.Sub(a, b), op: op, state: f.variable(interval.Whole(0, 1)), test: test}
	switch {
	case g.Op(a) == graph.Own && !g.On(b, graph.OnOwn):
		l.direction, l.threshold = 1, b
	case g.Op(b) == graph.Own && !g.On(a, graph.OnOwn):
		l.direction, l.threshold = -1, a
	}
	f.links = append(f.links, l)
	return l.state
}

func (f *formula) takeComparison(n graph.Node, rewrite func(graph.Node) graph.Node) graph.Node {
	g := f.Graph
	switch op, args := g.Op(n), g.Args(n); {
	case op == graph.Equal && args[0] == args[1]: // a test for NaN, which the enclosures' flags make too
		return g.Const(1)
	case op == graph.Less || op == graph.AtMost || op == graph.Equal:
		if a, b := rewrite(args[0]), rewrite(args[1]); f.deservesSwitch(a, b) {
			return f.addSwitch(op, a, b)
		}
	}
	return 0
}

// deservesSwitch reports whether a comparison gets one. A switch keeps its boundary on both sides, which in
// a finite problem only a threshold can leave out. Splitting the sides decides the others exactly.
func (f *formula) deservesSwitch(a, b graph.Node) bool {
	g := f.Graph
	if slices.ContainsFunc(f.Variables, func(v graph.Bounded) bool { return !v.Discrete() }) {
		return g.On(a, graph.OnOwn) || g.On(b, graph.OnOwn)
	}
	return g.Op(a) == graph.Own && !g.On(b, graph.OnOwn) || g.Op(b) == graph.Own && !g.On(a, graph.OnOwn)
}

// kinkTaker makes switches of the kinks that can have no weight.
func (f *formula) kinkTaker() func(graph.Node, func(graph.Node) graph.Node) graph.Node {
	g := f.Graph
	var weighted graph.Memo[bool]
	note := func(n graph.Node) bool { return weighted.Set(n, true) }
	argmin.Lagrangian(g, graph.Relaxation{Deps: graph.OnOwn, Ranges: f.Ranges, Wanted: note}, f.piece, f.constraints(), func(r argmin.Role) graph.Node { return r.Excess })
	return func(n graph.Node, rewrite func(graph.Node) graph.Node) graph.Node {
		op := g.Op(n)
		if has, _ := weighted.Get(n); has || op != graph.Abs && op != graph.Min && op != graph.Max {
			return 0
		}
		args := graph.Map(g.Args(n), rewrite)
		switch {
		case !slices.ContainsFunc(args, func(arg graph.Node) bool { return g.On(arg, graph.OnOwn) }):
			return 0
		case op == graph.Abs:
			return g.Select(f.addSwitch(graph.AtMost, args[0], g.Const(0)), g.Neg(args[0]), args[0])
		case op == graph.Min:
			return g.Select(f.addSwitch(graph.AtMost, args[0], args[1]), args[0], args[1])
		}
		return g.Select(f.addSwitch(graph.AtMost, args[0], args[1]), args[1], args[0])
	}
}

func (f *formula) describe(l *link) {
	g := f.Graph
	for _, partial := range g.Exact(f.leaves())(l.excess) {
		l.reads = append(l.reads, int(partial.Var))
	}
	affine := g.Degrees(graph.OnOwn)(l.excess) <= 1
	l.convex = [2]bool{true, affine}
	if l.op != graph.Equal && !affine {
		l.convex = [2]bool{g.ConvexWithForm(g.Neg(l.excess), f.leaves(), f.Ranges), g.ConvexWithForm(l.excess, f.leaves(), f.Ranges)}
	}
}

// constraints gives the problem's constraints, with the switches' variables.
func (f *formula) constraints() (constraints []argmin.Constraint) {
	for k, c := range f.Constraints {
		constraints = append(constraints, argmin.Constraint{Excess: f.links[k].excess, Equality: c.Equality})
	}
	return constraints
}
