package play

import (
	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// A supremum finds the largest size of an expression over a view's box, as the least of it and of
// its negative.
type supremum struct {
	view      *game.View
	moving    []int // the used leaves that are actions
	searchers [2]*search.Searcher
	queries   [2]search.Query
	// peak is where the last supremum lies, by variable.
	peak []float64
}

// The budgets of operations for function variation: in all, and at least and at most for a supremum.
const (
	variationWork      = 100_000_000
	leastVariationWork = 10_000
	mostVariationWork  = 8_000_000
)

func newSupremum(gm *game.Evaluator, view *game.View, change graph.Node) *supremum {
	g, s := gm.Graph, &supremum{view: view, peak: make([]float64, len(view.Variables))}
	problem := search.Problem{Graph: g, Inputs: view.Leaves[len(view.Variables):], Problem: argmin.Problem{
		Class: argmin.Unknown, Numeric: gm.Numeric, Singular: gm.Singular, Tolerance: gm.Tolerance,
	}}
	// The search moves the own action, so each variable becomes a coordinate of that.
	var from []graph.Node
	for _, k := range view.Used {
		if k < len(view.Variables) && !g.IsParam(view.Leaves[k]) {
			v := view.Variables[k]
			v.Node = g.Own(len(from))
			from = append(from, view.Leaves[k])
			s.moving = append(s.moving, k)
			problem.Variables = append(problem.Variables, v)
		}
	}
	problem.Ranges = func(n graph.Node) interval.Interval {
		if g.Op(n) == graph.Own {
			n = from[g.Aux(n)]
		}
		return view.Ranges(n)
	}
	change = g.Replacer(from, graph.Leaves(problem.Variables))(change)
	work := min(max(variationWork/gm.Episodes/gm.Players, leastVariationWork), mostVariationWork)
	for side, sign := range [2]float64{1, -1} {
		problem.Cost = g.Scale(sign, change)
		problem.Exact = gm.Cohorts[0].OnBoundary(problem.Cost)
		s.searchers[side] = search.New(problem, gm.Inputs)
		s.queries[side] = search.Query{Goal: search.Goal{Work: work, Check: gm.Pool.Check}, Start: make([]float64, len(from))}
	}
	return s
}

func (s *supremum) at(member, episode int) (top float64) {
	for side, searcher := range s.searchers {
		q := &s.queries[side]
		q.Given = append(q.Given[:0], interval.Whole(member+1, member+1), interval.Whole(episode, episode))
		q.Gap = 1e-9 * top
		m := searcher.Minimize(*q)
		if m.Status == search.Undefined || m.Status == search.Unbounded && !m.Fades {
			return inf
		}
		copy(q.Start, m.Point)
		if size := -(m.Value + m.Constant); size > top {
			top = size
			for d, k := range s.moving {
				s.peak[k] = m.Point[d]
			}
		}
	}
	return top
}
