package game

import (
	"cmp"
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// derivatives is the code for a Jacobian. It never changes.
type derivatives struct {
	outputCode
	sheets []*sheetCode // by cohort
	// spreads lists the aggregates that some row depends on.
	spreads []*spreadCode
	// isField says that the rows are the players' gradients.
	isField bool
	// cutting says that sheets have cuts, as further rows and own coordinates. Only Sparse reads those.
	cutting bool
}

// A sheetCode is one cohort's part. Its values are columns that run over the cohort's members.
type sheetCode struct {
	*Cohort
	rows   []graph.Node
	own    [][]entryCode // by coordinate
	linked []linkCode
	// nodes holds the expression of each column. Those that are not constants are the outputs.
	nodes    []graph.Node
	computed []int
	fixed    []fixedColumn
	// weights holds the slopes of the group's aggregates' terms.
	weights []weightCode
	loops   []termCode

	number graph.Memo[int]
}

type fixedColumn struct {
	column int
	value  float64
}

type entryCode struct{ row, column int }

// A linkCode is the entries of one port, or of one action that loops read. The entries of that run
// over terms and not members, and their columns count among the outputs of its termCode.
type linkCode struct {
	*port
	entries []entryCode
	// through is the spread of an aggregate.
	through int
	// For an action that loops read: its termCode, and where each member's terms start.
	loop   int
	starts []int32
}

type termCode struct {
	loop    graph.Loop
	slopes  []graph.Node
	program *kernel.Terms
}

type spreadCode struct {
	*aggregate
	coordinates []int
	// forPivot marks the second spread of an aggregate that is not a sum; see linearisation.
	forPivot bool
}

// A weightCode is a term's slope in the k-th of a spread's coordinates, or for k = −1 the term.
type weightCode struct {
	node      graph.Node
	spread, k int
}

func fieldRows(c *Formulas) []graph.Node { return c.Slopes(c.Cost) }

func (c *Compiler) compileField(rounds int) *derivatives {
	return c.compileInto(&derivatives{isField: true}, rounds, fieldRows, cmp.Or(c.JacobianStep, graph.SecondStep))
}

func (c *Compiler) compileInto(d *derivatives, rounds int, rowsOf func(*Formulas) []graph.Node, step float64) *derivatives {
	for _, f := range c.Cohorts {
		d.sheets = append(d.sheets, d.newSheet(f, rowsOf(f), step))
	}
	d.kernel = c.NewKernel(rounds, func(f *Formulas, plan *kernel.Plan) {
		s := d.sheets[f.Index]
		d.addWeights(f, s)
		d.add(plan, s.outputs(f))
		for k := range s.loops {
			s.loops[k].program = plan.Terms(s.loops[k].loop, s.loops[k].slopes)
		}
	})
	return d
}

func (s *sheetCode) outputs(f *Formulas) []graph.Node {
	g, outputs := f.Game.Graph, slices.Clone(s.rows)
	// The gradient of an infinite cost is no guide, and an undefined one must be noticed.
	if !f.Ranges(f.Cost).Finite() {
		outputs[0] = g.Select(g.Less(f.Cost, g.Const(inf)), outputs[0], g.Const(math.NaN()))
	}
	for column, n := range s.nodes {
		if value, fixed := g.Value(n); fixed {
			s.fixed = append(s.fixed, fixedColumn{column, value})
		} else {
			s.computed, outputs = append(s.computed, column), append(outputs, n)
		}
	}
	for _, w := range s.weights {
		outputs = append(outputs, w.node)
	}
	return outputs
}

// column gives an expression a column, which equal expressions share.
func (s *sheetCode) column(n graph.Node) int {
	if k, ok := s.number.Get(n); ok {
		return k
	}
	return s.number.Set(n, s.privateColumn(n))
}

func (s *sheetCode) privateColumn(n graph.Node) int {
	s.nodes = append(s.nodes, n)
	return len(s.nodes) - 1
}

// A slope is one row's derivative in some variable.
type slope struct {
	row  int
	node graph.Node
}

func (d *derivatives) newSheet(c *Formulas, rows []graph.Node, step float64) *sheetCode {
	s := &sheetCode{Cohort: c.Cohort, rows: rows, own: make([][]entryCode, len(c.Own))}
	ports := slices.Concat(c.ports, c.termPorts(rows))
	reads := c.loopReads(rows)
	gradients := d.differentiate(c, rows, ports, reads, step)
	variables := len(c.Own) + len(ports) + len(reads)
	slopes := make([][]slope, variables+len(gradients)-len(rows))
	for r, gradient := range gradients {
		for _, partial := range gradient {
			slopes[partial.Var] = append(slopes[partial.Var], slope{r, partial.Slope})
		}
	}
	for k := range c.Own {
		s.own[k] = entriesOf(slopes[k], s.column)
	}
	for _, cut := range slopes[variables:] {
		s.own = append(s.own, entriesOf(cut, s.column))
	}
	for k, p := range ports {
		if slopes := slopes[len(c.Own)+k]; slopes != nil {
			s.linked = append(s.linked, d.linkPort(s, p, slopes)...)
		}
	}
	for k, read := range reads {
		if slopes := slopes[len(c.Own)+len(ports)+k]; slopes != nil {
			s.linked = append(s.linked, s.linkLoop(c, read, slopes))
		}
	}
	return s
}

// termPorts gives a port to each action that a row reads outside any loop. A slope in one entry of
// an array picks one term out of its loop, with the actions that this term reads.
func (c *Formulas) termPorts(rows []graph.Node) (ports []*port) {
	if !c.looped {
		return nil
	}
	g := c.Game.Graph
	for _, read := range g.Find(rows, graph.OnOthers, func(n graph.Node) bool { return g.Op(n) == graph.Read && !g.Open(n) }) {
		whose := g.Args(read)[0]
		p := &port{portKey: portKey{column: g.Aux(read), whose: whose}, leaf: read, uniform: !g.On(whose, graph.OnPlayer), cohort: c.Cohort}
		c.Game.connect(p)
		ports = append(ports, p)
	}
	return ports
}

// differentiate works in the own action, the ports, and the actions that loops read.
func (d *derivatives) differentiate(c *Formulas, rows []graph.Node, ports []*port, reads []loopRead, step float64) (gradients []graph.Gradient) {
	byTerm := make([]graph.LoopRead, len(reads))
	for k, read := range reads {
		byTerm[k] = graph.LoopRead{Read: read.node, Binder: read.loop.Binder}
	}
	leaves := graph.Leaves(c.Own)
	for _, p := range ports {
		leaves = append(leaves, p.leaf)
	}
	if d.cutting {
		return c.Game.Graph.WithCuts(rows, leaves, byTerm)
	}
	derive := c.Game.Graph.ExactByTerm(leaves, byTerm)
	if c.Game.Numeric {
		derive = c.Game.Differentiator(c.Variables(), step)
	}
	for _, row := range rows {
		gradients = append(gradients, derive(row))
	}
	return gradients
}

func entriesOf(slopes []slope, column func(graph.Node) int) []entryCode {
	entries := make([]entryCode, len(slopes))
	for k, s := range slopes {
		entries[k] = entryCode{s.row, column(s.node)}
	}
	return entries
}

func (d *derivatives) linkPort(s *sheetCode, p *port, slopes []slope) []linkCode {
	switch {
	case p.aggregate == nil:
		return []linkCode{{port: p, entries: entriesOf(slopes, s.column)}}
	case p.aggregate.op == graph.Add:
		return []linkCode{{port: p, entries: entriesOf(slopes, s.column), through: d.spreadOf(p.aggregate, false)}}
	}
	// These entries are rescaled in place, so they cannot be shared.
	links := []linkCode{{port: p, entries: entriesOf(slopes, s.privateColumn), through: d.spreadOf(p.aggregate, false)}}
	if p.exclusive {
		links = append(links, linkCode{port: p, entries: entriesOf(slopes, s.privateColumn), through: d.spreadOf(p.aggregate, true)})
	}
	return links
}

func (s *sheetCode) linkLoop(c *Formulas, read loopRead, slopes []slope) linkCode {
	g := c.Game.Graph
	key := portKey{column: g.Aux(read.node), whose: g.Args(read.node)[0]}
	starts, numbers := c.termsOf(read.loop, key.whose)
	l := linkCode{port: &port{portKey: key, positions: make([]int32, len(numbers))}, loop: len(s.loops), starts: starts}
	place(l.positions, numbers, c.Game.ranges[key.column])
	terms := termCode{loop: read.loop}
	terms.loop.Binder = g.Term(read.loop.Binder)
	l.entries = entriesOf(slopes, func(n graph.Node) int {
		terms.slopes = append(terms.slopes, n)
		return len(terms.slopes) - 1
	})
	s.loops = append(s.loops, terms)
	return l
}

func (d *derivatives) spreadOf(a *aggregate, forPivot bool) int {
	at := slices.IndexFunc(d.spreads, func(sp *spreadCode) bool { return sp.aggregate == a && sp.forPivot == forPivot })
	if at >= 0 {
		return at
	}
	d.spreads = append(d.spreads, &spreadCode{aggregate: a, forPivot: forPivot})
	return len(d.spreads) - 1
}

func (d *derivatives) addWeights(c *Formulas, s *sheetCode) {
	for at, sp := range d.spreads {
		if sp.group != c.Group {
			continue
		}
		sp.coordinates = nil
		for k, partial := range c.gradient(sp.term) {
			sp.coordinates = append(sp.coordinates, int(partial.Var))
			s.weights = append(s.weights, weightCode{partial.Slope, at, k})
		}
		if sp.op != graph.Add {
			s.weights = append(s.weights, weightCode{sp.term, at, -1})
		}
	}
}
