package game

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// An aggregate combines one term from each player of a group. Scans give every player the result
// without their own term. Subtracting it could lose digits, and make NaN of an infinite term.
type aggregate struct {
	group *Group
	op    graph.Op
	term  graph.Node // of i, t and Own
	flags interval.Flags
	// limits[0] bounds the whole, and limits[1] the whole without player i.
	limits [2][2]graph.Node

	// index is its place among the program's, and column where its terms lie in a profile if they are
	// plain actions, or else −1.
	index, column int
	// largest bounds the size of a term of a sum, and is infinite if that is not known.
	largest float64
}

func (c *Compiler) aggregateOf(gr *Group, op graph.Op, term graph.Node) *aggregate {
	for _, a := range gr.aggregates {
		if a.op == op && a.term == term {
			return a
		}
	}
	a := &aggregate{group: gr, op: op, term: term, index: len(c.aggregates), column: -1, largest: inf}
	if c.Graph.Op(term) == graph.Own {
		a.column = gr.Position(c.Graph.Aux(term), 0)
	}
	gr.aggregates, c.aggregates = append(gr.aggregates, a), append(c.aggregates, a)
	return a
}

func combine(op graph.Op, terms []float64) float64 {
	if op != graph.Add {
		total := op.Identity()
		for _, v := range terms {
			total = op.Evaluate(total, v)
		}
		return total
	}
	return kernel.Sum(terms)
}

// leaveOneOut sets each out[k] to base combined with all terms but the k-th.
func leaveOneOut(op graph.Op, out, terms []float64, base float64) {
	out = out[:len(terms)]
	if op == graph.Add {
		sumWithout(out, terms, base)
		return
	}
	before := op.Identity()
	for k, v := range terms {
		out[k], before = before, op.Evaluate(before, v)
	}
	for k := len(terms) - 1; k >= 0; k-- {
		out[k], base = op.Evaluate(out[k], base), op.Evaluate(base, terms[k])
	}
}

func subtractFrom(out, terms []float64, total float64) {
	for terms = terms[:len(out)]; len(out) >= 4 && len(terms) >= 4; out, terms = out[4:], terms[4:] {
		out[0], out[1], out[2], out[3] = total-terms[0], total-terms[1], total-terms[2], total-terms[3]
	}
	for k := range out {
		out[k] = total - terms[k]
	}
}

// sumWithout is leaveOneOut for sums. It scans four terms at a time, which shortens the chain of
// dependent additions.
func sumWithout(out, terms []float64, after float64) {
	terms = terms[:len(out)]
	whole, before := len(out)&^3, 0.0
	for k := 0; k < whole; k += 4 {
		t := (*[4]float64)(terms[k:])
		out[k], before = before, before+((t[0]+t[1])+(t[2]+t[3]))
	}
	for k := whole; k < len(out); k++ {
		out[k], before = before, before+terms[k]
	}
	for k := len(out) - 1; k >= whole; k-- {
		out[k], after = out[k]+after, after+terms[k]
	}
	for k := whole - 4; k >= 0; k -= 4 {
		t, o := (*[4]float64)(terms[k:]), (*[4]float64)(out[k:])
		outside, left, right := o[0]+after, t[0]+t[1], t[2]+t[3]
		o[0], o[1], o[2], o[3] = outside+right+t[1], outside+right+t[0], outside+left+t[3], outside+left+t[2]
		after += left + right
	}
}

// bounds gives the least and the most that the aggregate can be, as expressions of i. They
// are found while the program is laid out.
func (a *aggregate) bounds(gm *Compiler, exclusive bool) (lo, hi graph.Node) {
	if a.limits[0][0] == 0 {
		a.findLimits(gm)
	}
	limits := a.limits[int(graph.Truth(exclusive))]
	return limits[0], limits[1]
}

func (a *aggregate) findLimits(gm *Compiler) {
	g, gr := gm.Graph, a.group
	set := func(which int, z interval.Interval) { a.limits[which] = [2]graph.Node{g.Const(z.Lo), g.Const(z.Hi)} }
	terms := a.termRanges(gm)
	largest := 0.0
	for _, z := range terms {
		a.flags |= z.Flags | interval.Moving | interval.Fractional
		largest = max(largest, z.Magnitude())
	}
	if a.op == graph.Add {
		a.largest = largest
	}
	if len(terms) == 1 {
		set(0, graph.Repeated(a.op, terms[0], int64(gr.Size)))
		set(1, graph.Repeated(a.op, terms[0], int64(gr.Size-1)))
		return
	}
	lo, hi := make([]float64, gr.Size), make([]float64, gr.Size)
	running := interval.Point(a.op.Identity())
	for k, term := range terms {
		lo[k], hi[k] = running.Lo, running.Hi
		running = a.op.EncloseExactly(running, term)
	}
	set(0, running)
	a.flags |= running.Flags
	running = interval.Point(a.op.Identity())
	for k, term := range slices.Backward(terms) {
		z := a.op.EncloseExactly(interval.Action(lo[k], hi[k]), running)
		lo[k], hi[k] = z.Lo, z.Hi
		running = a.op.EncloseExactly(running, term)
	}
	for side, values := range [][]float64{lo, hi} {
		a.limits[1][side] = g.Lookup(g.AddTable(values), g.Player())
	}
}

// termRanges encloses each member's term over all episodes, or gives one range if they are alike.
func (a *aggregate) termRanges(gm *Compiler) []interval.Interval {
	g, gr := gm.Graph, a.group
	inputs, bounds, deps := []graph.Node{g.Player(), g.Episode()}, []graph.Node{}, g.Deps(a.term)
	for _, own := range g.Find([]graph.Node{a.term}, graph.OnOwn, func(n graph.Node) bool { return g.Op(n) == graph.Own }) {
		column := gr.Columns[g.Aux(own)]
		inputs, bounds = append(inputs, own), append(bounds, column.Lo, column.Hi)
		deps |= g.Deps(column.Lo) | g.Deps(column.Hi)
	}
	terms := make([]interval.Interval, 1)
	if deps&graph.OnPlayer != 0 {
		terms = make([]interval.Interval, gr.Size)
	} else if a.column >= 0 {
		terms[0] = gm.ranges[gr.FirstColumn+g.Aux(a.term)].Range
		return terms
	}
	boxOf, termOf := kernel.NewEnclosure(g, inputs[:2], bounds), kernel.NewEnclosure(g, inputs, []graph.Node{a.term})
	box := make([]interval.Interval, len(inputs))
	for member := range terms {
		box[0], box[1] = interval.Whole(member+1, member+1), interval.Whole(1, gm.Reach)
		ends := boxOf.Over(box[:2])
		for k := range len(ends) / 2 {
			box[2+k] = interval.Action(ends[2*k].Lo, ends[2*k+1].Hi)
		}
		terms[member] = termOf.Over(box)[0]
	}
	return terms
}
