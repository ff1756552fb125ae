package nash

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// rounded is a game whose kinks are curves of a radius that is the last runtime parameter.
type rounded struct {
	game   *game.Evaluator
	slopes game.Symbolic
}

// newRounded returns nil for a game with nothing to round.
func newRounded(gm *game.Evaluator) *rounded {
	r, spec, kinked := &rounded{}, gm.Spec(), false
	g := spec.Graph
	radius := g.Lookup(spec.AddParam([]float64{1}, 1e-31, 1e100).Table, g.Const(1))
	// Each curve stays within the range of its kink, so that a root or logarithm of it stays defined.
	softRoot := func(square graph.Node) graph.Node {
		return g.Div(square, g.Add(g.Power(g.Add(square, g.Power(radius, 2)), 0.5), radius))
	}
	round := g.Rewriter(func(n graph.Node, round func(graph.Node) graph.Node) graph.Node {
		if !g.On(n, graph.OnActions) {
			return n
		}
		var curve graph.Node
		switch op, args := g.Op(n), g.Args(n); op {
		case graph.Abs:
			curve = softRoot(g.Power(round(args[0]), 2))
		case graph.Norm:
			curve = softRoot(round(args[0]))
		case graph.Min, graph.Max:
			a, b := round(args[0]), round(args[1])
			curve = g.Add(g.Scale(0.5, g.Add(a, b)), g.Scale(0.5-graph.Truth(op == graph.Min), softRoot(g.Power(g.Sub(a, b), 2))))
		case graph.Reduce:
			if l := g.Loop(n); l.Op == graph.Min || l.Op == graph.Max {
				width, extreme := g.Scale(1-2*graph.Truth(l.Op == graph.Min), radius), g.Rebuild(n, round)
				weights := g.Reduce(l.Over(graph.Add, g.Apply(graph.Exp, g.Div(g.Sub(round(l.Body), extreme), width))))
				count := g.Add(g.Sub(args[1], args[0]), g.Const(1))
				curve = g.Add(extreme, g.Mul(width, g.Apply(graph.Log, g.Div(weights, count))))
			}
		}
		kinked = kinked || curve != 0
		return curve
	})
	spec.Groups = slices.Clone(spec.Groups)
	for k := range spec.Groups {
		spec.Groups[k].Cost = round(spec.Groups[k].Cost)
	}
	if !kinked {
		return nil
	}
	r.game = game.New(spec, gm.Crew).NewEvaluator(gm.Crew)
	r.slopes = r.game.NewCostSlopes(1000)
	return r
}
