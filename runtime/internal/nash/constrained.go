package nash

import (
	"errors"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/reply"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// hasVectorKinks reports whether a convex cost has kinks in several numbers, where replies are often
// not unique and so have no fixed point to find.
func (s *Solver) hasVectorKinks() bool {
	return !s.game.Stiff && slices.ContainsFunc(s.game.Cohorts, func(c *game.Formulas) bool {
		return len(c.Own) > 1 && s.game.Shapes[c.Index].Class == argmin.Kinked
	})
}

// noteBreach makes the obstacle a constraint that x plainly breaks, and reports whether there is one. Where
// the constraints can be met, the method is at fault and not they.
func (s *Solver) noteBreach(x []float64) bool {
	gm := s.game
	breach := gm.Breach(s.at(x), true)
	if !breach.Broken(gm.Evaluator) || breach.Curved(gm.Evaluator) && breach.Relative <= clearBreach {
		return false
	}
	if s.unmet() != nil {
		return true
	}
	fault, feasible := gm.Unmet(breach, s.episode)
	if !feasible {
		s.obstacle = fault
	}
	return !feasible
}

// unmet is the obstacle, if that is a constraint.
func (s *Solver) unmet() *game.Fault {
	fault, is := errors.AsType[*game.Fault](s.obstacle)
	if !is || fault.Trouble != game.Infeasible {
		return nil
	}
	return fault
}

// hopeless reports whether constraints were left unmet that no other start could meet: that is proved,
// or they are shared or private, and convex.
func (s *Solver) hopeless() bool {
	fault := s.unmet()
	return fault != nil && (fault.Proved || s.convexSets() && !s.game.Generalised())
}

// ownMultipliers finds each player's multipliers from their own problem, at an equilibrium that replies found.
func (s *Solver) ownMultipliers(x []float64) (all [][]float64) {
	gm, around := s.game, s.game.Surround(s.at(x), nil)
	all = gm.NoMultipliers()
	for _, c := range gm.Cohorts {
		searcher := gm.Best().Searcher(0, c.Index)
		*searcher.Inputs = around.Inputs
		for k := 0; k < c.Count && c.Excess != nil; k++ {
			query := search.Query{Goal: search.Goal{Work: reply.Work, Check: gm.Pool.Check}, Given: around.Given(nil, c.Cohort, k)}
			for d := range c.Own {
				query.Start = append(query.Start, x[c.Group.Position(d, c.Member(k))])
			}
			query.Proposal = gm.Proposed(s.at(x), c.Cohort, c.Member(k))
			found := searcher.Minimize(query).Multipliers
			for at := range c.Excess {
				if c.Moves(at) {
					c.Multiplier(all, at)[c.Member(k)], found = found[0], found[1:]
				}
			}
		}
		searcher.Inputs.Profile = nil
	}
	return all
}
