package game

import (
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// Surroundings encloses what each player sees of the others, over a small box of profiles. Unlike the
// ports of a pass, its aggregates hold their exact values.
type Surroundings struct {
	evaluator *Evaluator
	at        Point
	// Inputs is what loops read in that box.
	Inputs graph.Inputs
	// By aggregate: the whole, and by member the whole without that member.
	wholes  []interval.Interval
	without [][]interval.Interval
}

// Surround takes the box of the given radii about a point, or the point alone if they are nil.
func (e *Evaluator) Surround(at Point, radii []float64) *Surroundings {
	e.enter(at)
	e.leave()
	s := &Surroundings{evaluator: e, at: at, Inputs: graph.Inputs{Params: e.Inputs.Params, Profile: at.X, Radii: radii, Check: e.Inputs.Check}}
	for _, a := range e.aggregates {
		terms := s.terms(a)
		whole := leaveEachOut(a.op, terms)
		s.wholes, s.without = append(s.wholes, whole), append(s.without, terms)
	}
	return s
}

// Action encloses the coordinate at a position.
func (s *Surroundings) Action(position int) interval.Interval { return s.Inputs.Action(position) }

func (s *Surroundings) terms(a *aggregate) []interval.Interval {
	e, gr := s.evaluator, a.group
	terms := make([]interval.Interval, gr.Size)
	if a.column >= 0 {
		for member := range terms {
			terms[member] = s.Action(a.column + member)
		}
		return terms
	}
	kept := &e.sums[a.index]
	if kept.enclosure == nil {
		leaves := append(graph.Leaves(gr.cohorts[0].Own), gr.cohorts[0].Inputs[:2]...)
		kept.enclosure = kernel.NewEnclosure(e.Graph, leaves, []graph.Node{a.term})
	}
	term := kept.enclosure.Bind(&s.Inputs)
	box := make([]interval.Interval, gr.Dim()+2)
	for member := range terms {
		for d := range gr.Dim() {
			box[d] = s.Action(gr.Position(d, member))
		}
		box[gr.Dim()], box[gr.Dim()+1] = interval.Whole(member+1, member+1), interval.Whole(s.at.Episode, s.at.Episode)
		terms[member] = term.Over(box)[0]
	}
	return terms
}

// leaveEachOut replaces each term by all the others combined, and gives the whole. It works on a
// balanced tree, so that rounding grows only with the logarithm of their number.
func leaveEachOut(op graph.Op, terms []interval.Interval) interval.Interval {
	count := len(terms)
	tree := append(make([]interval.Interval, count, 2*count), terms...)
	for k := count - 1; k > 0; k-- {
		tree[k] = op.EncloseExactly(tree[2*k], tree[2*k+1])
	}
	whole := tree[1]
	tree[1] = interval.Point(op.Identity())
	for k := 1; k < count; k++ {
		left, right := tree[2*k], tree[2*k+1]
		tree[2*k], tree[2*k+1] = op.EncloseExactly(tree[k], right), op.EncloseExactly(tree[k], left)
	}
	copy(terms, tree[count:])
	return whole
}

// Given appends the ranges of Cohort.Inputs for a cohort's k-th player.
func (s *Surroundings) Given(given []interval.Interval, c *Cohort, k int) []interval.Interval {
	member := c.Member(k)
	given = append(given, interval.Whole(member+1, member+1), interval.Whole(s.at.Episode, s.at.Episode))
	for _, p := range c.ports {
		switch {
		case p.aggregate == nil:
			given = append(given, s.Action(int(s.evaluator.positions(p)[min(k, p.readers()-1)])))
		case p.exclusive:
			given = append(given, s.without[p.aggregate.index][member])
		default:
			given = append(given, s.wholes[p.aggregate.index])
		}
	}
	return given
}

// A Sum is an aggregate that adds, as a cohort's port or as what its players add to.
type Sum struct {
	// Index numbers the aggregates of a program.
	Index int
	// Port is its place among Cohort.Inputs, and Exclusive says that it leaves the player out.
	Port      int
	Exclusive bool
	// Term is what a player adds.
	Term graph.Node
}

// Sums lists the sums that a cohort reads, and those that it adds to.
func (c *Cohort) Sums() (read, added []Sum) {
	for _, p := range c.ports {
		if p.aggregate != nil && p.aggregate.op == graph.Add {
			read = append(read, Sum{Index: p.aggregate.index, Port: 2 + p.number, Exclusive: p.exclusive})
		}
	}
	for _, a := range c.Group.aggregates {
		if a.op == graph.Add {
			added = append(added, Sum{Index: a.index, Term: a.term})
		}
	}
	return read, added
}

// Aggregates is the number of aggregates.
func (p *Program) Aggregates() int { return len(p.aggregates) }
