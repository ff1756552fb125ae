package game

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// This file serves sums whose terms each add up many players, as each type of consumer does in a mixed logit.

// mostRepeated bounds the players times the rounds for which each player may add up all others in every term of
// a loop. Beyond it, an aggregate for each term repays its compilation.
const mostRepeated = 10_000

// needsAggregate reports whether n is a loop over players that is too long to repeat in each term of another.
func (c *Compiler) needsAggregate(n graph.Node) bool {
	g := c.Graph
	if g.Op(n) != graph.Reduce {
		return false
	}
	span := g.Span(g.Loop(n).Binder)
	players := span.Hi - span.Lo + 1
	return readsIn(g, g.Loop(n)) != nil && (isLong(players) || players*float64(c.Rounds) > mostRepeated)
}

// tableAggregates resolves each such total in a sum's terms as an item of an array of aggregates. It reports
// whether there were any, and the sum can now stay a loop.
func (r *resolver) tableAggregates(l graph.Loop) bool {
	gm, bound, span := r.cohort.Game, r.Deps(l.Binder), r.Span(l.Binder)
	if l.Op != graph.Add || gm.Numeric || !r.Is(l.First, span.Lo) || !r.Is(l.Last, span.Hi) {
		return false
	}
	totals := r.Find([]graph.Node{l.Body}, bound, gm.needsAggregate)
	inOtherLoop := func(total graph.Node) bool { return r.Deps(total)&graph.OnBinders != bound }
	if totals == nil || slices.ContainsFunc(totals, inOtherLoop) {
		return false
	}
	withoutTotals := r.Replacer(totals, slices.Repeat([]graph.Node{l.Binder}, len(totals)))(l.Body)
	if !gm.canLoop(l.Over(l.Op, withoutTotals)) {
		return false
	}
	slices.Sort(totals) // inner ones first
	for _, total := range totals {
		s := r.split(total)
		var items []graph.Node
		for term := span.Lo; term <= span.Hi; term++ {
			item := s.aggregated(r.Replace(s.body, l.Binder, r.Const(term)))
			if item == 0 {
				return false
			}
			items = append(items, item)
		}
		others := r.Pick(r.Array(items), r.Sub(l.Binder, r.Const(span.Lo-1)))
		r.tabled[total] = r.Apply(s.op, others, s.ownTerm)
	}
	return true
}
