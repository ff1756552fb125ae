package proof

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/reply"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// The budget of operations for a proof of the gap: for all players, and at least for each.
const (
	gapWork      = 2 * reply.Work
	leastGapWork = 20_000
)

// Gap is what is proved of the most that any player gains by deviating from a profile.
type Gap struct {
	// Bound is at least that gain, and negligible, unless a player is Unproved. That is −1 for none.
	Bound    float64
	Unproved int
	// Truncated says that the proof stops far out on an open side.
	Truncated bool
	// Better is the profile in which the Unproved player has moved, if they were found to gain.
	Better []float64
}

// Proved reports whether the bound stands.
func (g Gap) Proved() bool { return g.Unproved < 0 }

// eachPlayer shares the players among the pool, and gives each a query of their own cost in the given
// surroundings. A stretch of players stops when visit returns false.
func (j *Judge) eachPlayer(c *game.Cohort, at game.Point, around *game.Surroundings, visit func(s *reply.Searcher, q search.Query, stretch, member int) bool) {
	gm, best := j.game, j.game.Best()
	goal := search.Goal{Work: min(max(gapWork/gm.Players, leastGapWork*len(c.Own)), reply.Work), Certify: true, Check: gm.Pool.Check}
	gm.Pool.Each(stretches(c), func(worker, stretch int) {
		s := best.Searcher(worker, c.Index)
		q := search.Query{Goal: goal, Start: make([]float64, len(c.Own))}
		*s.Inputs = around.Inputs
		for k := stretch * stretchLength; k < min((stretch+1)*stretchLength, c.Count); k++ {
			for d := range q.Start {
				q.Start[d] = at.X[c.Group.Position(d, c.Member(k))]
			}
			q.Given = around.Given(q.Given[:0], c, k)
			if !visit(s, q, stretch, c.Member(k)) {
				break
			}
		}
		s.Inputs.Profile, s.Inputs.Radii = nil, nil
	})
}

const stretchLength = 256

func stretches(c *game.Cohort) int { return (c.Count + stretchLength - 1) / stretchLength }

// Gap bounds each player's gain by a search of their whole box, which for a convex cost is one tangent
// plane. The multipliers, in the order of the game's constraints, are only hints.
func (j *Judge) Gap(at game.Point, multipliers [][]float64) Gap {
	gm := j.game
	allowances := j.allowances(at)
	around := j.game.Surround(at, nil)
	all := Gap{Unproved: -1}
	for _, c := range gm.Cohorts {
		gaps := slices.Repeat([]Gap{{Unproved: -1}}, stretches(c.Cohort))
		hints := hintsFor(c, multipliers)
		j.eachPlayer(c.Cohort, at, around, func(s *reply.Searcher, q search.Query, stretch, member int) bool {
			gap, player := &gaps[stretch], c.Group.FirstPlayer+member
			allowed := allowances[player]
			q.Gap = allowed / 2
			for _, hint := range hints {
				q.Multipliers = append(q.Multipliers, hint[min(member, len(hint)-1)])
			}
			m := s.Minimize(q)
			allowed += 2 * m.Rounding
			if gain := s.Gain(); m.Status < search.Undefined && gain <= allowed {
				gap.Bound, gap.Truncated = max(gap.Bound, gain), gap.Truncated || m.Truncated
				return true
			}
			gap.Unproved = player
			if m.Status < search.Undefined && m.Played-m.Value > 100*allowed {
				gap.Better = slices.Clone(at.X)
				for d, x := range m.Point {
					gap.Better[c.Group.Position(d, member)] = x
				}
			}
			return gap.Better == nil && c.Count <= stretchLength
		})
		for _, gap := range gaps {
			all.Bound, all.Truncated = max(all.Bound, gap.Bound), all.Truncated || gap.Truncated
			if all.Better == nil && (all.Proved() && !gap.Proved() || gap.Better != nil) {
				all.Unproved, all.Better = gap.Unproved, gap.Better
			}
		}
	}
	return all
}

// allowances gives each player's negligible gain. A cost scale that dwarfs the cost itself may come of an overrated
// size, and counts for no more than mostUnits times what about one stride is worth.
func (j *Judge) allowances(at game.Point) []float64 {
	const ordinary = 1 / nearby
	allowed, box := j.costScales(at, at.X, inf, nil), j.game.Box(at.Episode)
	large := false
	for k, x := range at.X {
		large = large || box.Plausible(k, x, mostUnits) > ordinary*box.Side(k).Stride()
	}
	if large {
		costs := make([]float64, len(allowed))
		j.game.Varying(at, costs, nil)
		for player, near := range j.costScales(at, at.X, ordinary, nil) {
			if allowed[player] > mostUnits*math.Abs(costs[player]) {
				allowed[player] = min(allowed[player], mostUnits*near)
			}
		}
	}
	floats.Scale(negligible, allowed)
	return allowed
}

// hintsFor picks the multipliers of the constraints that a cohort's players can do something about.
func hintsFor(c *game.Formulas, multipliers [][]float64) (hints [][]float64) {
	for k := range c.Excess {
		if multipliers != nil && c.Moves(k) {
			hints = append(hints, c.Multiplier(multipliers, k))
		}
	}
	return hints
}
