package game

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// A Dual is a weight on a constraint or on a convex kink, which each member of a group has.
type Dual struct {
	argmin.Role
	// Group is −1 for a weight that all players share.
	Group int
}

// Index is whose weight a player reads.
func (p Dual) Index(g *graph.Graph) graph.Node {
	if p.Group < 0 {
		return g.Const(1)
	}
	return g.Player()
}

// mostLooped is the most weights on the kinks of one loop.
const mostLooped = 1_000_000

// Relax replaces a spec's constraints by terms in the costs and, if asked, its convex kinks too. It gives
// the sum of the shared constraints' terms, for the caller to add. Level is as in graph.Relaxation.
func (s *Spec) Relax(kinks bool, term func(Dual) graph.Node, level func(group int, formula func(graph.Node) graph.Node) graph.Node) (shared graph.Node) {
	g, firstColumn := s.Graph, 0
	lagrangian := func(group, size int, wanted func(graph.Node) bool, cost graph.Node, constraints []Constraint) graph.Node {
		onBox := g.Ranges(func(n graph.Node) (interval.Interval, bool) {
			if g.Op(n) == graph.Player {
				return interval.Whole(1, size), true
			}
			return interval.Whole(1, s.Reach), g.Op(n) == graph.Episode
		})
		ranges := inwardRanges(g, onBox) // a pole on a bound is never met, and so keeps no kink from its weight
		var plain []argmin.Constraint
		for _, c := range constraints {
			plain = append(plain, c.Constraint)
		}
		relaxation := graph.Relaxation{Deps: graph.OnOthers, Ranges: ranges, Wanted: func(n graph.Node) bool {
			return wanted(n) && (g.Op(n) != graph.Reduce || float64(size)*ranges(g.Length(g.Loop(n))).Hi <= mostLooped)
		}}
		if level != nil {
			relaxation.Level = func(formula func(graph.Node) graph.Node) graph.Node { return level(group, formula) }
		}
		return g.Add(argmin.Lagrangian(g, relaxation, cost, plain, func(r argmin.Role) graph.Node { return term(Dual{r, group}) }))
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
