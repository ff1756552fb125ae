package nash

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// rounded is a game whose kinks are curves of a radius that can be set.
type rounded struct {
	game   *game.Game
	slopes *game.Jacobian
	radius *graph.Table
}

// newRounded returns nil for a game with nothing to round.
func newRounded(gm *game.Game) *rounded {
	g, r, spec, kinked := gm.Graph, &rounded{radius: &graph.Table{Values: []float64{1}, Knob: true}}, gm.Spec, false
	radius := g.Lookup(g.AddTable(r.radius), g.Const(1))
	r.radius.Assume(1e-31, 1e100)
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
			if op, level := g.Reduction(n); op == graph.Min || op == graph.Max {
				width, extreme := g.Scale(1-2*graph.Truth(op == graph.Min), radius), g.Rebuild(n, round)
				weights := g.Reduce(graph.Add, level, args[0], args[1], g.Apply(graph.Exp, g.Div(g.Sub(round(args[2]), extreme), width)))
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
	r.game = game.New(spec, gm.Crew)
	r.slopes = r.game.NewCostSlopes(1000)
	return r
}

// setRadius also takes up any change in the other knobs, such as prices.
func (r *rounded) setRadius(radius float64) {
	r.radius.Values[0] = radius
	r.game.KnobsTurned()
}
