package game

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/crew"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// MaxLinks limits the pairs of players that a game's sums spell out one by one.
const MaxLinks = 400_000_000

// layOut rewrites each group's cost as straight-line programs of the own action and ports.
func (gm *Game) layOut() {
	gm.Cohorts = nil
	for _, gr := range gm.Groups {
		gr.cohorts, gr.aggregates = nil, nil
	}
	for _, gr := range gm.Groups {
		roots := append(graph.Map(gm.roots(gr), gm.Inward), gr.Update...)
		for _, members := range gm.partition(gr, roots) {
			c := gm.newCohort(gr, members)
			r := &resolver{Graph: gm.Graph, cohort: c, ports: map[portKey]graph.Node{}, overlaps: map[graph.Node]overlap{}}
			r.resolve = r.Rewriter(r.rule)
			resolved := graph.Map(graph.Map(roots, r.resolve), r.Settler(c.Ranges))
			resolved, c.Update = resolved[:len(roots)-len(gr.Update)], resolved[len(roots)-len(gr.Update):]
			c.Cost, c.Excess, c.Index = resolved[0], slices.Clip(resolved[1:]), len(gm.Cohorts)
			gr.cohorts, gm.Cohorts = append(gr.cohorts, c), append(gm.Cohorts, c)
		}
	}
}

// A resolver replaces the Read and Reduce nodes of one cohort's expressions.
type resolver struct {
	*graph.Graph
	cohort   *Cohort
	resolve  func(graph.Node) graph.Node
	ports    map[portKey]graph.Node
	overlaps map[graph.Node]overlap
	links    int
}

type portKey struct {
	column    int
	whose     graph.Node
	aggregate *aggregate
}

// overlap says for which of a cohort's players an index is their own number.
type overlap int

const (
	never overlap = iota + 1
	sometimes
	always
)

// foreign marks the column of a Read whose index is known not to be the player.
const foreign = 1 << 30

func (r *resolver) rule(n graph.Node, resolve func(graph.Node) graph.Node) graph.Node {
	switch r.Op(n) {
	case graph.Read:
		return r.read(r.Aux(n), resolve(r.Args(n)[0]))
	case graph.Reduce:
		return r.reduce(n)
	case graph.Select:
		if condition := resolve(r.Args(n)[0]); r.Op(condition) == graph.Const {
			return resolve(r.Select(condition, r.Args(n)[1], r.Args(n)[2]))
		}
	}
	return 0
}

func (r *resolver) port(key portKey) graph.Node {
	if leaf, ok := r.ports[key]; ok {
		return leaf
	}
	c := r.cohort
	p := &port{number: len(c.ports), leaf: r.Port(len(c.ports)), column: key.column, whose: key.whose, aggregate: key.aggregate}
	p.exclusive = key.aggregate != nil && key.aggregate.group == c.Group
	c.ports, c.Inputs, r.ports[key] = append(c.ports, p), append(c.Inputs, p.leaf), p.leaf
	return p.leaf
}

// read makes an action the player's own wherever its index is theirs.
func (r *resolver) read(column int, index graph.Node) graph.Node {
	gr := r.cohort.Group
	other := func() graph.Node { return r.port(portKey{column: column &^ foreign, whose: index}) }
	if column < gr.FirstColumn || column >= gr.FirstColumn+gr.Dim() {
		return other()
	}
	switch own := r.Own(column - gr.FirstColumn); r.overlap(index) {
	case always:
		return own
	case sometimes:
		return r.Select(r.Equal(index, r.Player()), own, other())
	}
	return other()
}

func (r *resolver) overlap(index graph.Node) overlap {
	c := r.cohort
	switch {
	case index == r.Player() || c.Group.Size == 1:
		return always
	case r.Deps(index) != graph.OnPlayer:
		return sometimes
	case r.overlaps[index] != 0:
		return r.overlaps[index]
	}
	own := 0
	for k, number := range c.numbers(index) {
		if int(number) == c.Member(k)+1 {
			own++
		}
	}
	result := sometimes
	switch own {
	case 0:
		result = never
	case c.Count:
		result = always
	}
	r.overlaps[index] = result
	return result
}

// span gives the least and the most that an expression of i and t can be.
func (r *resolver) span(n graph.Node) (least, most float64) {
	if r.Deps(n) != graph.OnPlayer {
		return r.cohort.Ranges(n).Lo, r.cohort.Ranges(n).Hi
	}
	least, most = inf, -inf
	c := r.cohort
	f := c.Game.tabulator([]graph.Node{n}, c.Count)
	c.Game.tabulate(f, c.members, c.Count, 1, func(_, lanes int) {
		for _, value := range f.Out(0)[:lanes] {
			if value < least || value > most {
				least, most = min(least, value), max(most, value)
			}
		}
	})
	return least, most
}

// unroll spells a reduction out, term by term. Short lists repeat their last index under a mask.
func (r *resolver) unroll(op graph.Op, binder, first, last, body graph.Node) graph.Node {
	length := r.Add(r.Sub(last, first), r.Const(1))
	shortest, longest := r.span(length)
	if longest > graph.MaxNodes || float64(r.links)+longest*float64(r.cohort.Count) > MaxLinks {
		crew.Fail(graph.ErrTooLarge)
	}
	terms := make([]graph.Node, int(max(longest, 0)))
	r.links += len(terms) * r.cohort.Count
	for k := range terms {
		index := r.Add(first, r.Const(float64(k)))
		if float64(k) < shortest {
			terms[k] = r.resolve(r.Replace(body, binder, index))
			continue
		}
		term := r.resolve(r.Replace(body, binder, r.Min(index, last)))
		terms[k] = r.Select(r.Less(r.Const(float64(k)), length), term, r.Const(op.Identity()))
	}
	return r.Fold(op, terms...)
}
