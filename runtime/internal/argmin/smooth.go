package argmin

import "github.com/bestreply/bestreply/runtime/internal/graph"

// roundKinks rewrites as curves of a relative radius the kinks that can have no weight: those in
// loops or under functions, and the tip of a norm. It reports whether there were any.
func roundKinks(g *graph.Graph, p *Problem, radius graph.Node) bool {
	nearOrigin := make([]graph.Node, len(p.Variables))
	for d, v := range p.Variables {
		nearOrigin[d] = g.Clamp(g.Add(g.Origin(v), g.Scale(0.3+0.01*float64(d%7), v.Unit)), v.Lo, v.Hi)
	}
	atUnit := g.Replacer(graph.Leaves(p.Variables), nearOrigin)
	width := func(n graph.Node) graph.Node { return g.Mul(radius, atUnit(g.ScaleOf(n, p.Variables, p.Numeric))) }
	rounded := Rounder(g, graph.OnOwn, width)(p.Cost)
	changed := rounded != p.Cost
	p.Cost = rounded
	return changed
}

// Rounder returns a function that rounds off the kinks that depend on deps, each over the width
// given for its argument. A curve stays in the range of its kink, so that a root of it stays defined.
func Rounder(g *graph.Graph, deps graph.Deps, width func(graph.Node) graph.Node) func(graph.Node) graph.Node {
	softRoot := func(square, of graph.Node) graph.Node {
		w := g.Add(width(of), g.Const(leastWidth))
		return g.Div(square, g.Add(g.Power(g.Add(square, g.Power(w, 2)), 0.5), w))
	}
	return g.Rewriter(func(n graph.Node, round func(graph.Node) graph.Node) graph.Node {
		if !g.On(n, deps) {
			return n
		}
		switch op, args := g.Op(n), g.Args(n); op {
		case graph.Pow: // a square takes the edge off a kink at 0
			base := args[0]
			atZero := g.Op(base) == graph.Abs || (g.Op(base) == graph.Max || g.Op(base) == graph.Min) && g.Is(g.Args(base)[0], 0)
			if power, _ := g.Value(args[1]); atZero && g.Op(args[1]) == graph.Const && power >= 2 {
				return g.Apply(op, g.Rebuild(base, round), args[1])
			}
		case graph.Abs:
			return softRoot(g.Power(round(args[0]), 2), args[0])
		case graph.Norm:
			return softRoot(round(args[0]), n)
		case graph.Min, graph.Max:
			a, b := round(args[0]), round(args[1])
			half := g.Scale(0.5-graph.Truth(op == graph.Min), softRoot(g.Power(g.Sub(a, b), 2), g.Sub(args[0], args[1])))
			return g.Add(g.Scale(0.5, g.Add(a, b)), half)
		case graph.Call:
			if tail, is := g.TailOf(n); is && !surelySpread(g, tail, deps) {
				spread := width(n)
				tail.From = graph.Map(tail.From, func(end graph.Node) graph.Node { return g.Sub(round(end), spread) })
				tail.To = graph.Map(tail.To, func(end graph.Node) graph.Node { return g.Add(round(end), spread) })
				return g.Tail(tail)
			}
		case graph.Reduce:
			if l := g.Loop(n); l.Op == graph.Min || l.Op == graph.Max {
				soft := g.Scale(1-2*graph.Truth(l.Op == graph.Min), g.Add(width(n), g.Const(leastWidth)))
				return g.Mul(soft, g.Reduce(l.Over(graph.LogAddExp, g.Div(round(l.Body), soft))))
			}
		}
		return 0
	})
}

// surelySpread reports whether the outcomes of a tail have widths that do not depend on deps, so that it has no kink of its own.
func surelySpread(g *graph.Graph, tail graph.Outcomes[graph.Node], deps graph.Deps) bool {
	for k, from := range tail.From {
		if from == tail.To[k] || g.Varying(from, deps) != g.Varying(tail.To[k], deps) {
			return false
		}
	}
	return true
}
