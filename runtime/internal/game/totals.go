package game

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/threshold"
)

// sums is an aggregate's values at the current point.
type sums struct {
	// enclosure is that of a term, once Surround has needed it.
	enclosure *kernel.Enclosure
	// terms is in block order. It is nil where the terms are plain actions, read where they lie.
	terms  []float64
	totals []float64 // by block
	rest   []float64 // by block: all the other blocks together
	total  float64
	// subtracting says that the players take their own term off the total, and rest is not set.
	subtracting bool

	// In sequential play: the terms before the player, and by member those after.
	before float64
	after  []float64
}

// A totaler is an evaluator's means of computing the aggregates.
type totaler struct {
	// terms is nil where all aggregates are of plain actions.
	terms    *Outputs
	store    func(l *Lanes, first int)
	addPlain func(worker, block int)
	// totalled lists the aggregates that need more than a lone block's scan of its own terms.
	totalled []*aggregate
	// idle says that there is nothing to compute ahead of a pass.
	idle bool
}

func (e *Evaluator) termsOf(a *aggregate) []float64 {
	if terms := e.sums[a.index].terms; terms != nil {
		return terms
	}
	return e.Inputs.Profile[a.column:]
}

func (e *Evaluator) prepareTotals() {
	t, plain := &e.totaler, true
	for _, a := range e.aggregates {
		s, gr := &e.sums[a.index], a.group
		s.totals = make([]float64, gr.blocks)
		s.rest = make([]float64, gr.blocks)
		s.rest[0] = a.op.Identity()
		plain = plain && a.column >= 0 && len(gr.cohorts) == 1
		if gr.blocks > 1 || len(e.Groups) > 1 || a.op != graph.Add {
			t.totalled = append(t.totalled, a)
		}
	}
	if !plain {
		e.prepareTerms()
	}
	t.idle = plain && t.totalled == nil
	t.addPlain = func(_, block int) { e.totalBlock(e.blocks[block]) }
}

func (e *Evaluator) prepareTerms() {
	e.totaler.terms = e.SharedOutputs("terms", e.Rounds, func(c *Formulas) (terms []graph.Node) {
		for _, a := range c.Group.aggregates {
			terms = append(terms, a.term)
		}
		return terms
	})
	for _, a := range e.aggregates {
		e.sums[a.index].terms = make([]float64, a.group.Size)
	}
	e.totaler.store = func(l *Lanes, first int) {
		for k, a := range l.Cohort.Group.aggregates {
			copy(e.sums[a.index].terms[l.offset:], l.Row(first+k))
		}
		e.totalBlock(l.Block)
	}
}

func (e *Evaluator) totalBlock(b *Block) {
	for _, a := range b.Cohort.Group.aggregates {
		e.sums[a.index].totals[b.index] = combine(a.op, e.termsOf(a)[b.offset:][:b.Lanes])
	}
}

// mostAddedAlone is the largest profile whose plain actions one goroutine adds up.
var mostAddedAlone = threshold.New("actions added on one thread", 20_000, 0)

// total computes the aggregates at the current point.
func (e *Evaluator) total() {
	t := &e.totaler
	if t.addPlain == nil {
		e.prepareTotals()
	}
	switch {
	case t.terms != nil:
		t.terms.use = t.store
		t.terms.pass.run(t.terms.work)
	case t.totalled == nil:
	case e.Size >= mostAddedAlone.Get():
		e.Pool.Each(len(e.blocks), t.addPlain)
	default:
		for _, b := range e.blocks {
			e.totalBlock(b)
		}
	}
	for _, a := range t.totalled {
		e.sums[a.index].join(a)
	}
}

// join combines the blocks' totals.
func (s *sums) join(a *aggregate) {
	s.total, s.subtracting = s.totals[0], false
	if len(s.totals) == 1 {
		return
	}
	s.total = combine(a.op, s.totals)
	// Taking a term off a sum that dwarfs it loses no digits, and is quicker than a scan.
	s.subtracting = math.Abs(s.total) > 4*a.largest && math.Abs(s.total) < inf
	if !s.subtracting {
		leaveOneOut(a.op, s.rest, s.totals, a.op.Identity())
	}
}

// without sets a block's row to the aggregate without each player's own term.
func (e *Evaluator) without(a *aggregate, row []float64, b *Block) {
	s, terms := &e.sums[a.index], e.termsOf(a)[b.offset:][:b.Lanes]
	switch {
	case s.subtracting:
		subtractFrom(row, terms, s.total)
	case a.op == graph.Add:
		sumWithout(row, terms, s.rest[b.index])
	default:
		leaveOneOut(a.op, row, terms, s.rest[b.index])
	}
}
