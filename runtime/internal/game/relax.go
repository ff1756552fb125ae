package game

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// A Price is a weight on a constraint or on a convex kink, which each member of a group has.
type Price struct {
	argmin.Role
	// Group is −1 for a weight that all players share.
	Group int
}

// Index is whose weight a player reads.
func (p Price) Index(g *graph.Graph) graph.Node {
	if p.Group < 0 {
		return g.Const(1)
	}
	return g.Player()
}

// Relax replaces a spec's constraints by terms in the costs and, if asked,
// its convex kinks too. It gives the sum of the shared constraints' terms, for the caller to add.
func (s *Spec) Relax(kinks bool, term func(Price) graph.Node) (shared graph.Node) {
	g, firstColumn := s.Graph, 0
	lagrangian := func(group, size int, wanted func(graph.Node) bool, cost graph.Node, constraints []Constraint) graph.Node {
		ranges := g.Ranges(func(n graph.Node) (interval.Interval, bool) {
			if g.Op(n) == graph.Player {
				return interval.Whole(1, size), true
			}
			return interval.Whole(1, s.Reach), g.Op(n) == graph.Episode
		})
		var plain []argmin.Constraint
		for _, c := range constraints {
			plain = append(plain, c.Constraint)
		}
		return g.Add(argmin.Lagrangian(g, graph.OnOthers, ranges, wanted, cost, plain, func(r argmin.Role) graph.Node { return term(Price{r, group}) }))
	}
	s.Groups = slices.Clone(s.Groups)
	for k := range s.Groups {
		gr := &s.Groups[k]
		isOwn := func(n graph.Node) bool {
			return g.Op(n) == graph.Read && g.Aux(n) >= firstColumn && g.Aux(n) < firstColumn+len(gr.Columns)
		}
		wanted := func(n graph.Node) bool { return kinks && g.Find([]graph.Node{n}, graph.OnOthers, isOwn) != nil }
		*gr = GroupSpec{Size: gr.Size, Columns: gr.Columns, Cost: lagrangian(k, gr.Size, wanted, gr.Cost, gr.Constraints)}
		firstColumn += len(gr.Columns)
	}
	shared = lagrangian(-1, 1, func(graph.Node) bool { return kinks }, g.Const(0), s.Shared)
	s.Shared = nil
	return shared
}

// Lifted is a game on a box whose stationary points are the first-order conditions of another. Each
// weight is the action of a further player, who maximises the Lagrangian that the true one minimises.
type Lifted struct {
	*Evaluator
	// Prices lists the weights, each of which is a group after the original ones.
	Prices []Price
}

// Lift gives the evaluator's own game if that has no constraint or convex kink.
func (e *Evaluator) Lift() Lifted {
	spec, lifted := e.Spec(), Lifted{Evaluator: e}
	g, columns := spec.Graph, slices.Clone(e.ranges)
	var weights []GroupSpec
	shared := spec.Relax(true, func(p Price) graph.Node {
		size := 1
		if p.Group >= 0 {
			size = e.Groups[p.Group].Size
		}
		last := columns[len(columns)-1]
		columns = append(columns, graph.Column{Offset: last.Offset + last.Size, Size: size, Range: interval.Action(p.Least, p.Most)})
		g.SetColumns(columns)
		term := g.Mul(g.Read(len(columns)-1, p.Index(g)), p.Excess)
		weights = append(weights, GroupSpec{Size: size, Cost: g.Neg(term), Columns: []Column{{Lo: g.Const(p.Least), Hi: g.Const(p.Most)}}})
		lifted.Prices = append(lifted.Prices, p)
		return term
	})
	if weights == nil {
		return lifted
	}
	for k := range spec.Groups {
		spec.Groups[k].Cost = g.Add(spec.Groups[k].Cost, shared)
	}
	spec.Groups, spec.Rounds, spec.Solves, spec.Numeric = append(spec.Groups, weights...), 1, 1, false
	lifted.Evaluator = New(spec, e.Pool).NewEvaluator(e.Pool)
	lifted.SetParams(e.Inputs.Params)
	return lifted
}
