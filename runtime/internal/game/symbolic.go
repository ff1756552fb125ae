package game

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// Symbolic is a Jacobian whose expressions are on its evaluator's own graph.
type Symbolic struct{ *Jacobian }

// expressions lists a sheet's columns, then its weights, then for each slope by term the largest
// size that it has.
func (s *sheet) expressions() []graph.Node {
	g, nodes := s.game.Graph, slices.Clone(s.nodes)
	for _, w := range s.weights {
		nodes = append(nodes, w.node)
	}
	for _, terms := range s.loops {
		for _, slope := range terms.slopes {
			nodes = append(nodes, g.Max(g.Reduce(terms.loop.Over(graph.Max, g.Abs(slope))), g.Const(0)))
		}
	}
	return nodes
}

// Expressions lists all that the derivatives are computed from.
func (j Symbolic) Expressions() (nodes []graph.Node) {
	for _, s := range j.sheets {
		nodes = append(nodes, s.expressions()...)
		for _, l := range s.linked {
			if l.aggregate == nil && l.starts == nil {
				nodes = append(nodes, l.whose)
			}
		}
	}
	return nodes
}

// Terms lists the terms of a group's aggregates that some row depends on.
func (j Symbolic) Terms(gr *Group) (terms []graph.Node) {
	used := map[*aggregate]bool{}
	for _, s := range j.sheets {
		for _, k := range kernel.Used(j.game.Graph, s.Inputs[2:], s.rows) {
			used[s.ports[k].aggregate] = true
		}
	}
	for _, a := range gr.aggregates {
		if used[a] {
			terms = append(terms, a.term)
		}
	}
	return terms
}

// Work is about how many operations one evaluation takes.
func (j Symbolic) Work() int {
	work := 10 * j.game.links
	for _, s := range j.sheets {
		operations := 0
		j.game.Graph.Walk(s.nodes, func(n graph.Node) bool {
			operations++
			return j.game.Graph.On(n, graph.OnActions)
		})
		for _, entries := range s.own {
			operations += len(entries)
		}
		work += (operations + 4*len(s.linked) + 10) * max(s.Count, 4)
	}
	return work
}

// Enclose replaces the values of the Jacobian of F by bounds on their size over the whole box and
// all episodes, and bounds from below the least eigenvalue of each player's own block. It spends
// about the given number of interval operations, and fails where F may jump.
func (j Symbolic) Enclose(work int) (leastOwn []float64, ok bool) {
	leastOwn = make([]float64, j.game.Players)
	for _, s := range j.sheets {
		curved := slices.ContainsFunc(s.linked, func(l link) bool { return l.spread != nil && l.spread.terms != nil })
		if curved || !j.game.Cohorts[s.Index].Steady() || !j.enclose(s, work/len(j.sheets), leastOwn[s.Group.FirstPlayer:]) {
			return nil, false
		}
	}
	return leastOwn, true
}

func (j Symbolic) enclose(s *sheet, work int, leastOwn []float64) bool {
	outputs := s.expressions()
	sized, dim := len(outputs), len(s.own)
	outputs = append(outputs, s.rows...)
	view := j.game.Cohorts[s.Index].NewView(outputs)
	enclosure := kernel.NewEnclosure(j.game.Graph, view.Leaves, outputs)
	boxes := max(work/(enclosure.Cost()+dim*dim), 1)
	runs := min(s.Count, max(boxes/32, 1))
	if view.Alike() {
		runs = 1
	}
	sizes := make([]float64, sized)
	block := make([]interval.Interval, dim*dim)
	sound := true
	for run := 0; run < runs && sound; run++ {
		j.game.Pool.Check()
		first, end, least := run*s.Count/runs, (run+1)*s.Count/runs, inf
		box := view.Box()
		box[len(box)-2] = interval.Whole(s.Member(first)+1, s.Member(end-1)+1)
		clear(sizes)
		view.Domain.Cover(box, view.Used, min(boxes/runs, 1024), func(part []interval.Interval) {
			bounds := enclosure.Over(view.Narrowed(part))
			for k, z := range bounds {
				sound = sound && !z.Has(interval.Undefined) && (k < sized || !z.Has(interval.Broken))
				if k < sized {
					sizes[k] = max(sizes[k], z.Magnitude())
				}
			}
			for d, entries := range s.own {
				for _, e := range entries {
					block[e.row*dim+d] = bounds[e.column]
				}
			}
			least = min(least, interval.LeastEigenvalue(block, dim, least))
		})
		for k := first; k < end; k++ {
			leastOwn[s.Member(k)] = least
			j.setAll(s, k, sizes)
		}
	}
	return sound
}

// setAll gives the values of a cohort's k-th player, in the order of the sheet's expressions.
func (j *Jacobian) setAll(s *sheet, k int, values []float64) {
	for at, column := range s.values {
		column[k] = values[at]
	}
	values = values[len(s.values):]
	for at, w := range s.weights {
		j.weight(w)[s.Member(k)] = values[at]
	}
	values = values[len(s.weights):]
	for at := range s.linked {
		l := &s.linked[at]
		from, to := l.span(k)
		for e, terms := range l.terms {
			kernel.Fill(terms[from:to], values[e])
		}
		values = values[len(l.terms):]
	}
}
