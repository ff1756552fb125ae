package game

import (
	"math"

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

	column int       // where the terms lie in a profile, if they are plain actions
	terms  []float64 // in block order
	totals []float64 // by block
	rest   []float64 // by block: all the other blocks together
	total  float64
	// largest bounds the size of a term of a sum, and is infinite if that is not known.
	largest float64
	// subtracting says that the players take their own term off the total, and rest is not set.
	subtracting bool
	// In sequential play: the terms before the player, and by member those after.
	before float64
	after  []float64
}

func (gr *Group) aggregateOf(op graph.Op, term graph.Node) *aggregate {
	for _, a := range gr.aggregates {
		if a.op == op && a.term == term {
			return a
		}
	}
	gr.aggregates = append(gr.aggregates, &aggregate{group: gr, op: op, term: term, largest: inf})
	return gr.aggregates[len(gr.aggregates)-1]
}

func combine(op graph.Op, terms []float64) float64 {
	if op != graph.Add {
		total := op.Identity()
		for _, v := range terms {
			total = op.Evaluate(total, v)
		}
		return total
	}
	return Sum(terms)
}

// Sum adds in a fixed order. That of gonum's depends on where the slice lies in memory.
func Sum(terms []float64) float64 {
	var a, b, c, d float64
	for ; len(terms) >= 4; terms = terms[4:] {
		a, b, c, d = a+terms[0], b+terms[1], c+terms[2], d+terms[3]
	}
	for _, v := range terms {
		a += v
	}
	return (a + b) + (c + d)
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

// dwarfsTerms reports whether the total is a sum so much larger than any one term that taking a
// term off loses no digits, which is quicker than a scan.
func (a *aggregate) dwarfsTerms() bool {
	return math.Abs(a.total) > 4*a.largest && math.Abs(a.total) < inf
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

// bounds gives the least and the most that the aggregate can be, as expressions of i.
func (a *aggregate) bounds(gm *Game, exclusive bool) (lo, hi graph.Node) {
	if a.limits[0][0] == 0 {
		a.findLimits(gm)
	}
	limits := a.limits[int(graph.Truth(exclusive))]
	return limits[0], limits[1]
}

func (a *aggregate) findLimits(gm *Game) {
	g, gr := gm.Graph, a.group
	inputs, bounds, alike := []graph.Node{g.Player(), g.Episode()}, []graph.Node{}, !g.On(a.term, graph.OnPlayer)
	for _, own := range g.Find([]graph.Node{a.term}, graph.OnOwn, func(n graph.Node) bool { return g.Op(n) == graph.Own }) {
		column := gr.Columns[g.Aux(own)]
		inputs, bounds = append(inputs, own), append(bounds, column.Lo, column.Hi)
		alike = alike && !g.On(column.Lo, graph.OnPlayer) && !g.On(column.Hi, graph.OnPlayer)
	}
	boxOf, termOf := kernel.NewEnclosure(g, inputs[:2], bounds), kernel.NewEnclosure(g, inputs, []graph.Node{a.term})
	box, largest := make([]interval.Interval, len(inputs)), 0.0
	if a.op == graph.Add {
		defer func() { a.largest = largest }()
	}
	term := func(member int) interval.Interval {
		box[0], box[1] = interval.Whole(member+1, member+1), interval.Whole(1, gm.Reach)
		ends := boxOf.Over(box[:2])
		for k := range len(ends) / 2 {
			box[2+k] = interval.Action(ends[2*k].Lo, ends[2*k+1].Hi)
		}
		z := termOf.Over(box)[0]
		a.flags, largest = a.flags|z.Flags|interval.Moving|interval.Fractional, max(largest, z.Magnitude())
		return z
	}
	set := func(which int, z interval.Interval) { a.limits[which] = [2]graph.Node{g.Const(z.Lo), g.Const(z.Hi)} }
	if alike {
		others := a.repeated(term(0), gr.Size-1)
		set(0, a.op.Enclose(others, term(0)))
		set(1, others)
		return
	}
	lo, hi := make([]float64, gr.Size), make([]float64, gr.Size)
	terms, running := make([]interval.Interval, gr.Size), interval.Point(a.op.Identity())
	for k := range terms {
		terms[k], lo[k], hi[k] = term(k), running.Lo, running.Hi
		running = a.op.Enclose(running, terms[k])
	}
	set(0, running)
	running = interval.Point(a.op.Identity())
	for k := len(terms) - 1; k >= 0; k-- {
		z := a.op.Enclose(interval.Action(lo[k], hi[k]), running)
		lo[k], hi[k], running = z.Lo, z.Hi, a.op.Enclose(running, terms[k])
	}
	for side, values := range [][]float64{lo, hi} {
		a.limits[1][side] = g.Lookup(g.AddTable(&graph.Table{Values: values}), g.Player())
	}
}

// repeated encloses the aggregate of count terms that each lie in z.
func (a *aggregate) repeated(z interval.Interval, count int) interval.Interval {
	total := interval.Point(a.op.Identity())
	for ; count > 0; count, z = count/2, a.op.Enclose(z, z) {
		if count%2 == 1 {
			total = a.op.Enclose(total, z)
		}
	}
	return total
}

// factors linearises the aggregate: its slope in a term is row(the port's value)·column(the term).
func (a *aggregate) factors() (row, column func(float64) float64) {
	switch a.op {
	case graph.Mul:
		return func(port float64) float64 { return port }, func(term float64) float64 { return graph.Truth(term != 0) / (term + graph.Truth(term == 0)) }
	case graph.LogAddExp:
		return func(port float64) float64 { return math.Exp(min(a.total-port, 700)) }, func(term float64) float64 { return math.Exp(term - a.total) }
	}
	taken := false // one term carries an extreme, even at a tie
	return func(float64) float64 { return 1 }, func(term float64) float64 {
		first := !taken && term == a.total
		taken = taken || first
		return graph.Truth(first)
	}
}
