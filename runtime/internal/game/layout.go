package game

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// MaxLinks limits the pairs of players that a game's sums take one by one.
const MaxLinks = 400_000_000

// layOut rewrites each group's cost as programs of the own action, ports and loops.
func (c *Compiler) layOut() {
	c.Cohorts, c.cohorts, c.aggregates, c.links = nil, nil, nil, 0
	for _, gr := range c.Groups {
		gr.cohorts, gr.aggregates = nil, nil
	}
	for _, gr := range c.Groups {
		roots := append(graph.Map(append(c.roots(gr), gr.Watched...), c.Inward), gr.Update...)
		for _, members := range c.partition(gr, roots) {
			f := c.newCohort(gr, members)
			r := newResolver(f)
			r.resolve = r.Rewriter(r.rule)
			watched := len(c.roots(gr))
			update := watched + len(gr.Watched)
			settle := r.Settler(f.Ranges)
			resolved := graph.Map(roots, r.resolve)
			f.written = graph.Map(resolved[:watched], settle)
			resolved = graph.Map(graph.Map(resolved, r.Canceller(f.Ranges)), settle)
			f.Cost, f.Excess = resolved[0], slices.Clip(resolved[1:watched])
			f.Watched = slices.Clip(resolved[watched:update])
			f.Update = graph.Map(resolved[update:], f.observer())
			f.Index = len(c.Cohorts)
			c.links += r.links
			gr.cohorts = append(gr.cohorts, f.Cohort)
			c.cohorts, c.Cohorts = append(c.cohorts, f.Cohort), append(c.Cohorts, f)
		}
	}
}

// observer returns a function that puts in what the variables of the group's observations stand for.
func (c *Formulas) observer() func(graph.Node) graph.Node {
	var from, to []graph.Node
	for k, o := range c.Group.Observed {
		from = append(append(from, o.Value), o.Slopes...)
		to = append(append(to, c.exact(c.Watched[k])), c.Slopes(c.Watched[k])...)
	}
	return c.Game.Graph.Replacer(from, to)
}

// finishLayout works out all that evaluators will read of the program.
func (c *Compiler) finishLayout() {
	for _, cohort := range c.cohorts {
		for _, p := range cohort.ports {
			c.connect(p)
		}
	}
	for _, a := range c.aggregates {
		a.bounds(c, false)
	}
	c.cutBlocks()
}

// A resolver replaces the Read and Reduce nodes of one cohort's expressions.
type resolver struct {
	*graph.Graph
	cohort   *Formulas
	resolve  func(graph.Node) graph.Node
	ports    map[portKey]graph.Node
	overlaps map[graph.Node]overlap
	// found holds the positions that overlap has worked out, until a port takes them over.
	found map[portKey][]int32
	// tabled holds the reductions that tableAggregates has resolved.
	tabled map[graph.Node]graph.Node
	links  int
}

func newResolver(c *Formulas) *resolver {
	r := &resolver{
		Graph: c.Game.Graph, cohort: c,
		ports: map[portKey]graph.Node{}, overlaps: map[graph.Node]overlap{}, found: map[portKey][]int32{},
		tabled: map[graph.Node]graph.Node{},
	}
	for _, p := range c.ports {
		r.ports[p.portKey] = p.leaf
	}
	return r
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
	c := r.cohort.Cohort
	p := &port{portKey: key, number: len(c.ports), leaf: r.Port(len(c.ports)), cohort: c, positions: r.found[key]}
	if key.aggregate != nil {
		p.exclusive = key.aggregate.group == c.Group
		p.uniform = !p.exclusive
	} else {
		p.uniform = !r.On(key.whose, graph.OnPlayer)
	}
	c.ports, c.Inputs, r.ports[key] = append(c.ports, p), append(c.Inputs, p.leaf), p.leaf
	return p.leaf
}

// other is another player's action: a port, unless a loop chooses the player.
func (r *resolver) other(column int, index graph.Node) graph.Node {
	if r.Open(index) {
		return r.Read(column, index)
	}
	return r.port(portKey{column: column, whose: index})
}

// read makes an action the player's own wherever its index is theirs.
func (r *resolver) read(column int, index graph.Node) graph.Node {
	gr := r.cohort.Group
	if column < gr.FirstColumn || column >= gr.FirstColumn+gr.Dim() {
		return r.other(column&^foreign, index)
	}
	switch own := r.Own(column - gr.FirstColumn); r.overlap(column, index) {
	case always:
		return own
	case sometimes:
		return r.Select(r.Equal(index, r.Player()), own, r.other(column, index))
	}
	return r.other(column, index)
}

func (r *resolver) overlap(column int, index graph.Node) overlap {
	c := r.cohort
	switch {
	case index == r.Player() || c.Group.Size == 1:
		return always
	case r.Deps(index) != graph.OnPlayer:
		return sometimes
	case r.overlaps[index] != 0:
		return r.overlaps[index]
	}
	positions, own := make([]int32, c.Count), 0
	c.Game.eachValue(index, c.members, c.Count, func(first int, numbers []float64) {
		place(positions[first:], numbers, c.Game.ranges[column])
		for k, number := range numbers {
			if number == float64(c.Member(first+k)+1) {
				own++
			}
		}
	})
	r.found[portKey{column: column, whose: index}] = positions
	switch own {
	case 0:
		r.overlaps[index] = never
	case c.Count:
		r.overlaps[index] = always
	default:
		r.overlaps[index] = sometimes
	}
	return r.overlaps[index]
}

// span gives the least and the most that an expression of i and t can be.
func (r *resolver) span(n graph.Node) (least, most float64) {
	c := r.cohort
	if r.Deps(n) != graph.OnPlayer {
		return c.Ranges(n).Lo, c.Ranges(n).Hi
	}
	least, most = inf, -inf
	c.Game.eachValue(n, c.members, c.Count, func(_ int, values []float64) {
		least = min(least, slices.Min(values))
		most = max(most, slices.Max(values))
	})
	return least, most
}
