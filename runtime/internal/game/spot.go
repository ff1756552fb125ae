package game

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/threshold"
)

// Spot is what compiled code makes of one player's formulas at a point, for the script's own
// arithmetic to confirm.
type Spot struct {
	Group  *Group
	Member int
	// Values holds the cost, then the excesses as in Program.ConstraintsOn.
	Values []float64

	cohort *Cohort
	// leaves holds the own action, then Cohort.Inputs.
	leaves []float64
}

// mostSpotted is the largest profile in which every player is looked at.
var mostSpotted = threshold.New("decisions all confirmed", 64, 4)

// spotted lists the places in a cohort that stand for it. In a crowd they take turns by episode,
// from the last, whom most slips of an index reach.
func (p *Program) spotted(c *Cohort, episode int) (places []int) {
	if p.Size > mostSpotted.Get() {
		return []int{c.Count - 1 - (episode-1)%c.Count}
	}
	for k := range c.Count {
		places = append(places, k)
	}
	return places
}

func spotValues(c *Formulas) []graph.Node { return append([]graph.Node{c.ReportedCost()}, c.Excess...) }

// Spots evaluates every player's formulas or, in a crowd, those of one in each cohort.
func (e *Evaluator) Spots(at Point) (spots []Spot) {
	if e.spots == nil {
		e.spots = e.SharedOutputs("spots", 0, spotValues)
	}
	wanted := func(b *Block) bool { return slices.ContainsFunc(e.spotted(b.Cohort, at.Episode), b.Holds) }
	e.spots.Serially(at, wanted, func(l *Lanes, slot int) {
		c := l.Cohort
		for _, k := range e.spotted(c, at.Episode) {
			if !l.Holds(k) {
				continue
			}
			s := Spot{Group: c.Group, Member: c.Member(k), cohort: c, Values: make([]float64, 1+len(c.Excess))}
			for n := range s.Values {
				s.Values[n] = l.Row(slot + n)[k-l.First]
			}
			s.leaves = append(l.Action(k-l.First), make([]float64, len(c.Inputs))...)
			l.Inputs(k-l.First, s.leaves[len(c.Own):])
			spots = append(spots, s)
		}
	})
	return spots
}

// Near is a point about half a unit away.
func (e *Evaluator) Near(at Point) Point {
	box := e.Box(at.Episode)
	at.X = slices.Clone(at.X)
	for d, unit := range box.Units {
		at.X[d] += math.Copysign(unit/2, (box.Hi[d]-at.X[d])-unit)
	}
	e.Project(at.Episode, at.X)
	return at
}

// roundingShare is the most that rounding may change a sum, relative to its terms. It leaves room
// for millions of them, in any order.
const roundingShare = 1e-11

// Agrees reports whether rounding explains the difference between one of a spot's values and another
// computation of it. A comparison that rounding decides may go either way.
func (e *Evaluator) Agrees(at Point, s Spot, k int, other float64) bool {
	if value := s.Values[k]; value == other || math.Abs(value-other) <= roundingShare*min(math.Abs(value), math.Abs(other)) {
		return true
	}
	c, g := e.Cohorts[s.cohort.Index].asWritten(), e.Graph
	blur := g.Scratch()
	blurred := g.Rewriter(func(n graph.Node, blurred func(graph.Node) graph.Node) graph.Node {
		term := func(n graph.Node) graph.Node {
			if !c.Ranges(n).Has(interval.Fractional) { // whole numbers, such as indices, are exact
				return blurred(n)
			}
			return g.Mul(blur, blurred(n))
		}
		switch op := g.Op(n); {
		case op == graph.Equal && g.Args(n)[0] == g.Args(n)[1]: // a test for NaN
			return g.Const(1)
		case op == graph.Add || op == graph.Sub || op == graph.Less || op == graph.AtMost || op == graph.Equal || op == graph.Floor:
			return g.Rebuild(n, term)
		case g.IsSum(n):
			return g.Reduce(g.Loop(n).Over(graph.Add, term(g.Loop(n).Body)))
		}
		return 0
	})
	leaves := slices.Concat(graph.Leaves(c.Own), c.Inputs, []graph.Node{blur})
	enclosure := kernel.NewEnclosure(g, leaves, []graph.Node{g.Mul(blur, blurred(spotValues(c)[k]))})
	box := append(e.blurredLeaves(at, s), interval.Action(1-roundingShare, 1+roundingShare))
	return enclosure.Bind(&graph.Inputs{Params: e.Inputs.Params, Profile: at.X}).Over(box)[0].Contains(other)
}

func (c *Formulas) asWritten() *Formulas {
	cohort, formulas := *c.Cohort, *c
	cohort.Cost, cohort.Excess = c.written[0], c.written[1:]
	formulas.Cohort = &cohort
	return &formulas
}

// blurredLeaves encloses a spot's leaves, with room for the rounding of its aggregates.
func (e *Evaluator) blurredLeaves(at Point, s Spot) []interval.Interval {
	box := make([]interval.Interval, len(s.leaves))
	for k, value := range s.leaves {
		box[k] = interval.Point(value)
	}
	e.enter(at)
	for _, p := range s.cohort.ports {
		if p.aggregate == nil {
			continue
		}
		k := len(s.cohort.Own) + 2 + p.number
		size := math.Abs(s.leaves[k])
		if p.aggregate.op == graph.Add {
			size = floats.Norm(e.termsOf(p.aggregate)[:p.aggregate.group.Size], 1)
		}
		if size < inf {
			box[k] = interval.Action(s.leaves[k]-roundingShare*size, s.leaves[k]+roundingShare*size)
		}
	}
	e.leave()
	return box
}

// OnSingularity reports whether a cost at the point may be a limit, approached from inside the box.
func (e *Evaluator) OnSingularity(at Point) bool {
	if !e.Singular {
		return false
	}
	box := e.Box(at.Episode)
	for k, x := range at.X {
		if inset := e.Inset(box.Side(k)); x-box.Lo[k] <= inset[0] || box.Hi[k]-x <= inset[1] {
			return true
		}
	}
	return false
}
