package argmin

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// Rounded rewrites kinks as curves of the given relative radius, and walls of infinite cost as
// logarithmic barriers.
func Rounded(g *graph.Graph, ranges graph.Ranges, cost, radius graph.Node) graph.Node {
	width := func(n graph.Node) graph.Node {
		z := ranges(n)
		if size := z.Hi - z.Lo; size > 0 && size < inf {
			return g.Scale(min(size, max(1, 1e-6*size)), radius)
		}
		return radius
	}
	softRoot := func(squares, of graph.Node) graph.Node { return g.Power(g.Add(squares, g.Power(width(of), 2)), 0.5) }
	return g.Rewriter(func(n graph.Node, round func(graph.Node) graph.Node) graph.Node {
		if !g.On(n, graph.OnOwn) {
			return n
		}
		switch op, args := g.Op(n), g.Args(n); op {
		case graph.Abs:
			return softRoot(g.Power(round(args[0]), 2), args[0])
		case graph.Norm:
			return softRoot(round(args[0]), n)
		case graph.Min, graph.Max:
			a, b := round(args[0]), round(args[1])
			half := g.Scale(0.5-graph.Truth(op == graph.Min), softRoot(g.Power(g.Sub(a, b), 2), g.Sub(args[0], args[1])))
			return g.Add(g.Scale(0.5, g.Add(a, b)), half)
		case graph.Reduce:
			if l := g.Loop(n); l.Op == graph.Min || l.Op == graph.Max {
				soft := g.Scale(1-2*graph.Truth(l.Op == graph.Min), width(n))
				return g.Mul(soft, g.Reduce(l.Over(graph.LogAddExp, g.Div(round(l.Body), soft))))
			}
		case graph.Select:
			allowed, inside := args[0], args[1]
			if g.Is(inside, inf) {
				allowed, inside = g.Not(allowed), args[2]
			} else if !g.Is(args[2], inf) {
				return g.Select(allowed, round(inside), round(args[2]))
			}
			return g.Select(allowed, g.Sub(round(inside), g.Mul(width(inside), barrier(g, allowed, true))), g.Const(inf))
		}
		return 0
	})(cost)
}

// barrier sums the logarithms of the slack in the comparisons that make a condition hold, or fail.
func barrier(g *graph.Graph, condition graph.Node, holds bool) graph.Node {
	switch op, args := g.Op(condition), g.Args(condition); {
	case !g.On(condition, graph.OnOwn):
	case op == graph.Not:
		return barrier(g, args[0], !holds)
	case op == graph.And && holds || op == graph.Or && !holds:
		return g.Add(barrier(g, args[0], holds), barrier(g, args[1], holds))
	case op == graph.Less || op == graph.AtMost:
		slack := g.Scale(2*graph.Truth(holds)-1, g.Sub(args[1], args[0]))
		return g.Apply(graph.Log, g.Add(slack, g.Const(1e-15)))
	}
	return g.Const(0)
}

// newSmoothed follows the minimiser of the rounded cost as the rounding vanishes. It returns
// nil if there is nothing to round.
func newSmoothed(p Problem, plan *kernel.Plan) *Local {
	g := plan.Graph
	radius, smooth := plan.Variable(graph.OnOthers), p
	if smooth.Cost = Rounded(g, plan.Ranges, p.Cost, radius); smooth.Cost == p.Cost {
		return nil
	}
	inner, value := newDirect(smooth, plan), g.Varying(p.Cost, graph.OnOwn)
	before, after := plan.NewProgram(), plan.NewProgram()
	played, start := plan.Variable(graph.OnScratch), plan.Variables(len(p.Variables), graph.OnScratch)
	before.Set(played, value)
	fall := g.Sub(played, value)
	better := g.Less(g.Const(0), fall) // rounding tilts a plateau; a player who gains nothing stays
	for d, v := range p.Variables {
		before.Set(start[d], v.Node)
		after.Set(v.Node, g.Select(better, v.Node, start[d]))
	}
	after.Store(inner.Gain, g.Select(better, fall, g.Const(0)))
	open, finish := before.Compile(), after.Compile()
	finest, radiusSlot := math.Max(p.Tolerance/100, 1e-13), plan.Slot(radius)
	if p.Numeric {
		finest = graph.FirstStep
	}
	return &Local{Gain: inner.Gain, Pending: inner.Pending, Minimize: func(m *tape.Memory, lanes int) (pending bool) {
		open.Run(m, lanes)
		for r := 0.1; r > finest/2; r /= 10 {
			kernel.Fill(plan.Row(m, radiusSlot, lanes), r)
			pending = inner.Minimize(m, lanes)
		}
		finish.Run(m, lanes)
		return pending
	}}
}
