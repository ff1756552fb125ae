package game

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// This file decides which reductions stay loops, and spells the others out.
func isLong(length float64) bool { return length > float64(graph.MostUnrolled.Get()) }

// readsIn lists the actions whose player a loop's binder chooses.
func readsIn(g *graph.Graph, l graph.Loop) []graph.Node {
	return g.Find([]graph.Node{l.Body}, g.Deps(l.Binder), func(n graph.Node) bool { return g.Op(n) == graph.Read })
}

// canLoop reports whether a reduction may stay a loop. The actions that it reads must be the same
// in every episode, and no long loop over players may depend on it, since that could be an aggregate.
// Products have no derivative as loops, and differences move one named variable at a time.
func (c *Compiler) canLoop(l graph.Loop) bool {
	g, bound := c.Graph, c.Graph.Deps(l.Binder)
	if l.Op == graph.Mul && g.On(l.Body, graph.Moving) {
		return false
	}
	ends := g.Deps(l.First) | g.Deps(l.Last)
	return nil == g.Find([]graph.Node{l.Body}, bound, func(n graph.Node) bool {
		switch g.Op(n) {
		case graph.Reduce:
			return c.needsAggregate(n)
		case graph.Read:
			return c.Numeric || (ends|g.Deps(g.Args(n)[0])&^bound)&^graph.OnPlayer != 0
		case graph.Pick:
			return c.Numeric && g.On(n, graph.OnActions)
		}
		return false
	})
}

// loopOrUnroll resolves a reduction that is no aggregate. Its ends are resolved already.
func (r *resolver) loopOrUnroll(l graph.Loop) graph.Node {
	shortest, longest := r.span(r.Length(l))
	body := l.Body
	switch {
	case !isLong(longest):
		return r.unroll(l, shortest, longest)
	case r.tableAggregates(l):
	case !r.cohort.Game.canLoop(l):
		return r.unroll(l, shortest, longest)
	case l.Op == graph.Mul && r.On(r.resolve(body), graph.Moving): // a sum in its terms became an aggregate
		return r.unroll(l, shortest, longest)
	default:
		body = r.markForeign(l)
	}
	r.countTerms(l, longest)
	r.cohort.looped = true
	return r.Reduce(l.Over(l.Op, r.resolve(body)))
}

// countTerms adds a loop's terms to the cohort's links.
func (r *resolver) countTerms(l graph.Loop, longest float64) {
	c := r.cohort
	if length := r.Length(l); r.Deps(length) == graph.OnPlayer {
		total := 0.0
		c.Game.eachValue(r.Max(length, r.Const(0)), c.members, c.Count, func(_ int, lengths []float64) { total += kernel.Sum(lengths) })
		r.addLinks(total)
		return
	}
	r.addLinks(longest * float64(c.Count))
}

func (r *resolver) addLinks(count float64) {
	if !(float64(r.links)+count <= MaxLinks) {
		pool.Fail(graph.ErrTooLarge)
	}
	r.links += int(count)
}

// markForeign marks the actions in a loop's body that are the player's own in no term.
func (r *resolver) markForeign(l graph.Loop) graph.Node {
	var from, to []graph.Node
	selfish := map[graph.Node]bool{}
	for _, read := range readsIn(r.Graph, l) {
		column, index := r.Aux(read), r.Args(read)[0]
		if column&foreign != 0 || r.cohort.Game.columns[column] != r.cohort.Group {
			continue
		}
		if _, known := selfish[index]; !known {
			_, most := r.span(r.Reduce(l.Over(graph.Add, r.Equal(r.resolve(index), r.Player()))))
			selfish[index] = most > 0
		}
		if !selfish[index] {
			from = append(from, read)
			to = append(to, r.Read(column|foreign, index))
		}
	}
	return r.Replacer(from, to)(l.Body)
}

// unroll spells a reduction out, term by term. Short lists repeat their last index under a mask.
func (r *resolver) unroll(l graph.Loop, shortest, longest float64) graph.Node {
	if longest > graph.MaxNodes {
		pool.Fail(graph.ErrTooLarge)
	}
	terms := make([]graph.Node, int(max(longest, 0)))
	r.addLinks(float64(len(terms)) * float64(r.cohort.Count))
	for k := range terms {
		index := r.Add(l.First, r.Const(float64(k)))
		if float64(k) < shortest {
			terms[k] = r.resolve(r.Replace(l.Body, l.Binder, index))
			continue
		}
		term := r.resolve(r.Replace(l.Body, l.Binder, r.Min(index, l.Last)))
		terms[k] = r.Select(r.Less(r.Const(float64(k)), r.Length(l)), term, r.Const(l.Op.Identity()))
	}
	return r.Fold(l.Op, terms...)
}

// Unrolled gives the cohort with a port for each action that its loops read, for a search that
// moves them one by one. No pass can load those ports.
func (c *Formulas) Unrolled() *Formulas {
	g := c.Game.Graph
	if c.loopReads(append([]graph.Node{c.Cost}, c.Excess...)) == nil {
		return c
	}
	copied := *c.Cohort
	copied.ports = slices.Clip(c.ports)
	copied.Inputs = slices.Clip(c.Inputs)
	twin := c.Game.formulasOf(&copied)
	r := newResolver(twin)
	r.resolve = g.Rewriter(func(n graph.Node, resolve func(graph.Node) graph.Node) graph.Node {
		switch {
		case !g.On(n, graph.OnOthers):
			return n
		case g.Op(n) == graph.Read:
			return r.other(g.Aux(n), resolve(g.Args(n)[0]))
		case g.Op(n) == graph.Reduce && readsIn(g, g.Loop(n)) != nil:
			shortest, longest := r.span(g.Length(g.Loop(n)))
			return r.unroll(g.Loop(n), shortest, longest)
		}
		return 0
	})
	twin.Cost = r.resolve(c.Cost)
	twin.Excess = graph.Map(c.Excess, r.resolve)
	return twin
}

// ReadsProfile reports whether loops in the cost read actions themselves, and not through ports.
func (c *Formulas) ReadsProfile() bool { return c.loopReads([]graph.Node{c.Cost}) != nil }

// A loopRead is an action that loops read in each term, with a range that covers all those loops.
type loopRead struct {
	node graph.Node
	loop graph.Loop
}

func (c *Formulas) loopReads(roots []graph.Node) (reads []loopRead) {
	if !c.looped {
		return nil
	}
	g := c.Game.Graph
	var place graph.Memo[int]
	for _, n := range g.Find(roots, graph.OnOthers, func(n graph.Node) bool { return g.Op(n) == graph.Reduce }) {
		l := g.Loop(n)
		for _, read := range readsIn(g, l) {
			k, seen := place.Get(read)
			if !seen {
				k = place.Set(read, len(reads))
				reads = append(reads, loopRead{read, l.Over(0, 0)})
			}
			all := &reads[k].loop
			all.First, all.Last = g.Min(all.First, l.First), g.Max(all.Last, l.Last)
		}
	}
	return reads
}
