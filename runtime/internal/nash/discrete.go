package nash

import (
	"errors"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/reply"
)

// discreteMethods takes the place of methods where some action is discrete.
func discreteMethods() []method {
	// Under a shared constraint, only solveContinuous gives those actions a common multiplier.
	unshared := func(s *Solver, _ bool) bool { return s.game.Finite() || len(s.game.Shared) == 0 }
	mixed := func(s *Solver, _ bool) bool { return !s.game.Finite() }
	alternating := func(move step) func(*Solver, []float64, bool) bool {
		return func(s *Solver, x []float64, thorough bool) bool {
			s.solveContinuous(x)
			return s.iterate(x, thorough, func(s *Solver, x []float64, round int) {
				move(s, x, round)
				s.solveContinuous(x)
			})
		}
	}
	// Among many whole numbers, the equilibrium of all numbers is a good start.
	relaxed := method{
		suits: func(s *Solver, thorough bool) bool { return thorough && !s.game.Constrained() && !s.game.Numeric },
		propose: func(s *Solver, x []float64, _ bool) bool {
			if trial := slices.Clone(x); s.newton.finish(trial) {
				copy(x, trial)
			}
			s.roundTogether(x)
			return s.iterate(x, false, (*Solver).replyApart)
		},
	}
	finite := func(s *Solver, _ bool) bool { return s.game.Finite() }
	return []method{
		{mixed, alternating((*Solver).replyTogether), false},
		{finite, iterating((*Solver).replyTogether), false},
		{mixed, alternating((*Solver).replyApart), true},
		{unshared, iterating((*Solver).replyApart), true},
		relaxed,
	}
}

// roundTogether moves a profile to members, and carries each player's error on to the next. Totals then stay
// as they were, which leaves no one much to answer.
func (s *Solver) roundTogether(x []float64) {
	carry := 0.0
	for k, v := range x {
		if _, _, member := s.game.Locate(k); member == 0 {
			carry = 0
		}
		side := s.box.Side(k)
		x[k] = side.Nearest(v + carry)
		carry += min(max(v, side.Lo), side.Hi) - x[k]
	}
}

// continuous is the game in the continuous actions, with the discrete ones held.
type continuous struct {
	*game.Subgame
	solver *Solver
	// solution is the last whole profile that it solved, with its multipliers.
	solution    []float64
	multipliers [][]float64
	// failures holds the runtime parameters, and so the discrete actions, at which all its starts found nothing.
	failures [][]float64
}

func (s *Solver) newContinuous() *continuous {
	spec := s.game.Spec()
	spec.Solves = 20 * (spec.Solves + 1)
	part := s.game.Restrict(spec, game.Restriction{
		Role: func(c game.Column) game.Role {
			if c.Discrete() {
				return game.Held
			}
			return game.Free
		},
		Keeps: func(gr *game.Group, c game.Constraint) bool {
			return slices.ContainsFunc(s.game.ColumnsIn(spec.Graph, c.Excess, gr), func(c game.Column) bool { return !c.Discrete() })
		},
	})
	return &continuous{Subgame: part, solver: New(reply.Classified(game.New(part.Spec, s.game.Pool).NewEvaluator(s.game.Pool)))}
}

// solveContinuous moves the continuous actions to their equilibrium at the discrete ones, if it finds one.
func (s *Solver) solveContinuous(x []float64) {
	if s.continuous == nil {
		s.continuous = s.newContinuous()
	}
	c := s.continuous
	gm, own := c.solver.game, make([]float64, len(c.Positions))
	c.Hold(gm.Inputs.Params, s.game.Inputs.Params, x)
	if slices.ContainsFunc(c.failures, func(params []float64) bool { return slices.Equal(params, gm.Inputs.Params) }) {
		return
	}
	gm.ParamsChanged()
	c.Take(own, x)
	var multipliers [][]float64
	solved := game.Attempt(func() {
		var err error
		multipliers, err = c.solver.Follow(s.episode, own)
		if errors.As(err, new(*NotFound)) {
			c.failures = append(c.failures, slices.Clone(gm.Inputs.Params))
		}
		if err != nil {
			pool.Fail(&game.Fault{})
		}
	})
	if solved {
		c.Put(x, own)
		c.solution = append(c.solution[:0], x...)
		c.multipliers = s.game.NoMultipliers()
		c.PutMultipliers(c.multipliers, multipliers)
	}
}

// discreteMultipliers are those of the game in the continuous actions.
func (s *Solver) discreteMultipliers(x []float64) [][]float64 {
	if s.game.Finite() || !s.game.Constrained() {
		return s.game.NoMultipliers()
	}
	if s.game.Proposal != nil && s.game.Shared == nil { // it holds them, with the discrete actions as they are
		return s.ownMultipliers(x)
	}
	if s.continuous == nil || !slices.Equal(s.continuous.solution, x) {
		s.solveContinuous(slices.Clone(x))
	}
	if s.continuous.multipliers == nil {
		return s.game.NoMultipliers()
	}
	return s.continuous.multipliers
}

// tabulate lists the equilibria of a finite game. The table needs no further judge.
func (s *Solver) tabulate() (found []*Point, complete bool) {
	list := s.judge.Tabulate(s.episode)
	gains := make([]float64, s.game.Players)
	multipliers, doubts := s.game.NoMultipliers(), reply.Doubts{Unproved: -1, Open: -1}
	for _, x := range list.Points {
		found = append(found, &Point{Episode: s.episode, X: x, Replies: x, Gains: gains, Doubts: doubts, Multipliers: multipliers})
	}
	return found, list.Complete
}

// checkFeasible makes the obstacle a constraint that the closest profile breaks, if none is proved to meet it.
func (s *Solver) checkFeasible() {
	if s.obstacle != nil || s.closest == nil || !s.game.Discrete() || !s.game.Constrained() {
		return
	}
	breach := s.game.Breach(s.at(s.closest.X), true)
	if !breach.Broken(s.game.Evaluator) {
		return
	}
	if fault, _ := s.game.Unmet(breach, s.episode); fault.Proved {
		s.obstacle = fault
	}
}
