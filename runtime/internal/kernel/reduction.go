package kernel

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// A reduction is the stage that computes all loops over one range.
type reduction struct {
	*body
	nodes   []graph.Node
	results []result
}

type result struct {
	op graph.Op
	to operand
	// extreme is where ArgMin and ArgMax keep the best term so far.
	extreme operand
}

func (s *stager) newReduction(l graph.Loop, nodes []graph.Node) *reduction {
	terms := graph.Map(nodes, func(n graph.Node) graph.Node { return s.g.Loop(n).Body })
	summed := !slices.ContainsFunc(nodes, func(n graph.Node) bool { return s.g.Loop(n).Op != graph.Add })
	return &reduction{body: s.newBody(l, terms, summed), nodes: nodes}
}

func (r *reduction) bind(s *stager) {
	r.body.bind(s)
	for _, n := range r.nodes {
		res := result{op: s.g.Loop(n).Op, to: s.result(n)}
		if res.locates() {
			res.extreme = operand{offset: s.newSlot() * s.stride}
		}
		r.results = append(r.results, res)
	}
}

func (res *result) locates() bool { return res.op == graph.ArgMin || res.op == graph.ArgMax }

// Run implements tape.Runner.
func (r *reduction) Run(m *tape.Memory, lanes int) bool {
	inner := r.enter(m)
	for k := range r.results {
		Fill(r.results[k].to.row(m, lanes), r.results[k].op.Identity())
	}
	for lane := range lanes {
		opening := true
		r.each(m, inner, lane, func(from float64, count int) {
			for k := range r.results {
				res := &r.results[k]
				if r.adder != nil {
					m.Frame[res.to.offset+lane] += Sum(r.adder.PartialSums(inner, k))
					continue
				}
				terms := &r.outputs[k]
				if res.op == graph.Add && terms.varies() {
					m.Frame[res.to.offset+lane] += Sum(terms.row(inner, count))
					continue
				}
				for l := range count {
					res.take(m, lane, from+float64(l), terms.at(inner, l), opening && l == 0)
				}
			}
			opening = false
		})
	}
	return false
}

func (res *result) take(m *tape.Memory, lane int, binder, term float64, opening bool) {
	total := &m.Frame[res.to.offset+lane]
	if !res.locates() {
		*total = res.op.Evaluate(*total, term)
		return
	}
	if res.op == graph.ArgMax {
		term = -term
	}
	if least := &m.Frame[res.extreme.offset+lane]; opening || term < *least {
		*total, *least = binder, term
	}
}

// mostEnclosedTerms is the longest loop that is enclosed term by term.
const mostEnclosedTerms = 1 << 20

// Enclose implements tape.Encloser. Where the loop's ends are not known exactly, one enclosure
// stands for all its terms.
func (r *reduction) Enclose(box *tape.Box) {
	inner, first, last := r.enterBox(box), r.first.in(box), r.last.in(box)
	if !first.Fixed() || !last.Fixed() || last.Hi-first.Lo > mostEnclosedTerms {
		inner.Frame[0] = interval.Interval{Lo: first.Lo, Hi: max(first.Lo, last.Hi)}
		r.program.Enclose(inner)
		for k, res := range r.results {
			box.Frame[res.to.offset] = graph.EncloseLoop(res.op, first, last, r.outputs[k].in(inner))
		}
		return
	}
	for _, res := range r.results {
		box.Frame[res.to.offset] = interval.Point(res.op.Identity())
	}
	for binder := first.Lo; binder <= last.Hi; binder++ {
		inner.Frame[0] = interval.Point(binder)
		r.program.Enclose(inner)
		for k := range r.results {
			r.results[k].enclose(box, binder, r.outputs[k].in(inner), binder == first.Lo)
		}
	}
}

func (res *result) enclose(box *tape.Box, binder float64, term interval.Interval, opening bool) {
	total := &box.Frame[res.to.offset]
	if !res.locates() {
		*total = res.op.EncloseExactly(*total, term)
		return
	}
	if res.op == graph.ArgMax {
		term = interval.Neg(term)
	}
	least := &box.Frame[res.extreme.offset]
	if opening {
		*total, *least = interval.Point(binder), term
		return
	}
	*total = interval.Select(interval.Less(term, *least), interval.Point(binder), *total)
	*least = interval.Min(*least, term)
}

// Sum adds in a fixed order. That of gonum's depends on where the slice lies in memory.
func Sum(terms []float64) float64 {
	var a, b, c, d, e, f, g, h float64
	for ; len(terms) >= 8; terms = terms[8:] {
		a, b, c, d = a+terms[0], b+terms[1], c+terms[2], d+terms[3]
		e, f, g, h = e+terms[4], f+terms[5], g+terms[6], h+terms[7]
	}
	for _, v := range terms {
		a += v
	}
	return ((a + b) + (c + d)) + ((e + f) + (g + h))
}
