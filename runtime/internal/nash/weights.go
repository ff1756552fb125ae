package nash

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/proof"
	"github.com/bestreply/bestreply/runtime/internal/reply"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// judgeByWeights decides on a solution of the first-order conditions without any reply, where it can. In a
// convex game that is an equilibrium. In another, the judge may find each player's Lagrangian convex.
func (s *Solver) judgeByWeights(x []float64) (passed, decided bool) {
	l, gm := s.lifted, s.game
	if !l.solvedAt(s.episode, x) {
		return false, false
	}
	for k, v := range x {
		if math.Abs(v-s.box.Origins[k]) > mostUnits*s.box.Plausible(k, v, 1) {
			return false, false
		}
	}
	x = slices.Clone(x)
	p := &Point{Episode: s.episode, X: x, Replies: x, Gains: make([]float64, gm.Players), Doubts: reply.Doubts{Unproved: -1, Open: -1}, unreplied: true}
	if s.isConvex() {
		if !l.smooth || l.josephy.rough || gm.Singular && !s.interior(x) {
			return false, false
		}
		s.accepted = p
		return true, true
	}
	multipliers := l.Multipliers(l.z)
	bounds := s.judge.DualBounds(s.at(x), multipliers)
	p.Doubts.Unproved = slices.IndexFunc(bounds, math.IsNaN)
	if p.Doubts.Unproved < 0 {
		p.gap = &proof.Gap{Bound: slices.Max(bounds), Unproved: -1}
	} else if !s.hasLongPlans() || s.contacts(multipliers) > mostContacts {
		return false, false
	}
	for player, bound := range bounds {
		if math.IsNaN(bound) && s.deviates(player, x) {
			return false, true
		}
	}
	s.accepted = p
	return true, true
}

// findLongPlans reports whether the costs are convex but the constraints are not, and every action has too
// many numbers that hang together for branch and bound to close.
func (s *Solver) findLongPlans() bool {
	gm := s.game
	if gm.Worst() == argmin.Unknown || s.convexSets() || gm.Players > mostPlanners {
		return false
	}
	return !slices.ContainsFunc(gm.Cohorts, func(c *game.Formulas) bool {
		if len(c.Own) <= search.MostCurved || gm.Graph.Steps(append([]graph.Node{c.Cost}, c.Excess...), graph.OnOwn) != nil {
			return true
		}
		own := gm.Problem(c, reply.Within(c, reply.Objective{Cost: c.Cost}, reply.All))
		return search.Problem{Problem: own, Graph: gm.Graph}.Largest() <= search.MostCurved
	})
}

// contacts gives the most constraints that bind one player and are not convex.
func (s *Solver) contacts(multipliers [][]float64) (most int) {
	for _, c := range s.game.Cohorts {
		counts := make([]int, c.Count)
		for k, constraint := range s.game.ConstraintsOn(c.Group) {
			weights := c.Multiplier(multipliers, k)
			if floats.Norm(weights, 1) == 0 || c.ConvexConstraint(c.Excess[k], constraint.Equality) {
				continue
			}
			for at := range counts {
				counts[at] += int(graph.Truth(weights[min(c.Member(at), len(weights)-1)] != 0))
			}
		}
		most = max(most, slices.Max(counts))
	}
	return most
}

// deviates reports whether a player does better by a descent from afar, with the others held. That plan is
// then the lead.
func (s *Solver) deviates(player int, x []float64) bool {
	l, gm := s.lifted, s.game
	owners, n := l.Owners(), l.sparse(s.episode)
	n.hold(l.z, func(k int) bool { return owners[k] != player && owners[k] >= 0 })
	costs := make([]float64, gm.Players)
	costOf := func(own []float64) float64 {
		gm.Varying(s.at(x), costs, own)
		return costs[player]
	}
	gr, member := gm.Member(player)
	played := costOf(x)
	z := slices.Clone(l.z)
	shares := search.NewSequence(gr.Dim())
	for range planStarts {
		for k := len(x); k < len(z); k++ {
			z[k] = min(max(0, n.Lo[k]), n.Hi[k])
		}
		for d, share := range shares.Next() {
			k := gr.Position(d, member)
			z[k] = s.box.Side(k).Sample(share)
		}
		if !s.solveAfresh(n, z) || s.box.Distance(x, z) <= sameEquilibrium {
			continue
		}
		if cost := costOf(z[:len(x)]); cost < played-s.game.Tolerance*(math.Abs(cost)+math.Abs(played)) {
			s.lead = z[:len(x)]
			return true
		}
	}
	return false
}
