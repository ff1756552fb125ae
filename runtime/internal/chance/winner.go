package chance

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// This file writes the ways to pick a winner, all(a[i] > a[-i]), a[i] == max(a) and argmax(a) == i, as comparisons
// of the own term with the others' extreme. That leaves few jumps, and none hidden in an equality.

// outOfRunning stands for a term that is left out, where infinity would spoil the slopes.
const outOfRunning = 1e100

func (t *integral) againstRivals(n graph.Node) graph.Node {
	g := t.g
	return g.Rewriter(func(n graph.Node, _ func(graph.Node) graph.Node) graph.Node {
		if g.Op(n) != graph.Equal || !t.moves(n) {
			return 0
		}
		for k, side := range g.Args(n) {
			switch other := g.Args(n)[1-k]; {
			case g.Op(side) == graph.Reduce:
				return t.attains(other, g.Loop(side))
			case other == g.Player():
				return t.comesFirst(side)
			}
		}
		return 0
	})(n)
}

// attains is the condition that the own term is a loop's extreme, or 0 if it is no such term.
func (t *integral) attains(own graph.Node, l graph.Loop) graph.Node {
	g := t.g
	if l.Op != graph.Min && l.Op != graph.Max || g.Replace(l.Body, l.Binder, g.Player()) != own {
		return 0
	}
	return g.And(g.Covers(l, g.Player()), t.beats(l, graph.AtMost, g.Const(1)))
}

// beats compares the own term of an extreme with the others for which a condition holds.
func (t *integral) beats(l graph.Loop, by graph.Op, among graph.Node) graph.Node {
	g := t.g
	own, rival := g.Replace(l.Body, l.Binder, g.Player()), g.Select(among, l.Body, g.Const(math.Copysign(outOfRunning, l.Op.Identity())))
	rest := g.Reduce(l.Over(l.Op, g.Select(g.Equal(l.Binder, g.Player()), g.Const(l.Op.Identity()), rival)))
	if l.Op == graph.Min {
		return g.Apply(by, own, rest)
	}
	return g.Apply(by, rest, own)
}

// comesFirst is the condition that a position, as argmin or argmax spells it out, is the player's. It is 0 for any
// other formula.
func (t *integral) comesFirst(position graph.Node) graph.Node {
	g := t.g
	var tests [][]graph.Node
	for n := position; g.Op(n) == graph.Select && g.Op(g.Args(n)[0]) == graph.Less; n = g.Args(n)[2] {
		tests = slices.Insert(tests, 0, g.Args(g.Args(n)[0]))
	}
	if tests == nil || g.Deps(position) >= graph.OnBinder(t.level) {
		return 0
	}
	for side, op := range [2]graph.Op{graph.Min, graph.Max} {
		items := []graph.Node{tests[0][1-side]}
		best, spelt := items[0], g.Const(1)
		for k, test := range tests {
			items = append(items, test[side])
			sides := [2]graph.Node{best, best}
			sides[side] = test[side]
			spelt = g.Select(g.Less(sides[0], sides[1]), g.Const(float64(k+2)), spelt)
			best = g.Apply(op, best, test[side])
		}
		count := float64(len(items))
		l := graph.Loop{Op: op, Binder: g.Binder(t.level+1, 1, count), First: g.Const(1), Last: g.Const(count)}
		l.Body = t.term(items, l.Binder)
		if spelt == position && l.Body != 0 {
			return g.And(g.Covers(l, g.Player()), t.beats(l, graph.Less, g.Less(l.Binder, g.Player())), t.beats(l, graph.AtMost, g.Const(1)))
		}
	}
	return 0
}

// term is the one formula of an index that gives each item, or 0 unless they differ only in their numbers.
func (t *integral) term(items []graph.Node, index graph.Node) graph.Node {
	g, first := t.g, items[0]
	values, counts := make([]float64, len(items)), true
	for k, item := range items {
		if g.Op(item) != g.Op(first) || len(g.Args(item)) != len(g.Args(first)) {
			return 0
		}
		values[k], _ = g.Value(item)
		counts = counts && values[k] == float64(k+1)
	}
	switch {
	case !slices.ContainsFunc(items, func(item graph.Node) bool { return item != first }):
		return first
	case counts:
		return index
	case g.Op(first) == graph.Const:
		return g.Lookup(g.AddTable(values), index)
	case g.Op(first) == graph.Reduce || slices.ContainsFunc(items, func(item graph.Node) bool { return g.Aux(item) != g.Aux(first) }):
		return 0
	}
	terms := map[graph.Node]graph.Node{}
	for at, arg := range g.Args(first) {
		term := t.term(graph.Map(items, func(item graph.Node) graph.Node { return g.Args(item)[at] }), index)
		if known := terms[arg]; term == 0 || known != 0 && known != term || g.IsRandom(first) && term != index {
			return 0
		}
		terms[arg] = term
	}
	return g.Rebuild(first, func(arg graph.Node) graph.Node { return terms[arg] })
}

// throughExtremes turns the many jumps of any(j, a[j] < b) into the one of min(j, a[j]) < b. On the graph, any and
// all compare a count with 0.
func (t *integral) throughExtremes(n graph.Node) graph.Node {
	g, zero, one := t.g, t.g.Const(0), t.g.Const(1)
	return g.Rewriter(func(n graph.Node, _ func(graph.Node) graph.Node) graph.Node {
		if g.Op(n) != graph.Less || g.Args(n)[0] != zero || !g.IsSum(g.Args(n)[1]) || !t.moves(n) {
			return 0
		}
		l := g.Loop(g.Args(n)[1])
		counted, skipped := l.Body, zero
		if own := g.Equal(l.Binder, g.Player()); g.Replace(counted, own, one) == zero {
			counted, skipped = g.Replace(counted, own, zero), own
		}
		op, sides := comparisonIn(g, counted)
		varies := func(side graph.Node) bool { return g.On(side, graph.OnBinder(g.Level(l.Binder))) }
		extreme := func(of graph.Op, side graph.Node) graph.Node {
			return g.Reduce(l.Over(of, g.Select(skipped, g.Const(of.Identity()), side)))
		}
		switch {
		case sides == nil || varies(sides[0]) == varies(sides[1]):
			return 0
		case varies(sides[0]):
			return g.Apply(op, extreme(graph.Min, sides[0]), sides[1])
		}
		return g.Apply(op, sides[0], extreme(graph.Max, sides[1]))
	})(n)
}

// comparisonIn gives the Less or AtMost that a term counts, with its sides. Those are nil for any other term.
func comparisonIn(g *graph.Graph, term graph.Node) (op graph.Op, sides []graph.Node) {
	if g.Op(term) != graph.Select {
		return 0, nil
	}
	condition, zero, one := g.Args(term)[0], g.Const(0), g.Const(1)
	op, sides = g.Op(condition), g.Args(condition)
	switch {
	case op != graph.Less && op != graph.AtMost:
	case term == g.Select(condition, one, zero):
		return op, sides
	case term == g.Select(condition, zero, one):
		return graph.Less + graph.AtMost - op, []graph.Node{sides[1], sides[0]}
	}
	return 0, nil
}
