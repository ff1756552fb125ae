package nash

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// A method moves a profile toward an equilibrium, and reports whether it seems to have got there.
type method struct {
	suits   func(s *Solver, thorough bool) bool
	propose func(s *Solver, x []float64, thorough bool) bool
	// advances says that later methods go on from where this one ends.
	advances bool
}

// methods lists them in the order in which they are tried.
var methods, methodsIfDiscrete []method

func init() {
	// Replies find an equilibrium under shared constraints too, but among several players not the one with a
	// common multiplier.
	unshared := func(s *Solver, _ bool) bool { return (len(s.game.Shared) == 0 || s.game.Players == 1) && !s.hopeless() }
	replies := func(move step) method { return method{unshared, iterating(move), true} }
	fixedPoint := method{suits: unshared, propose: (*Solver).fixedPoint}
	stay := method{(*Solver).mayStay, (*Solver).stay, true}
	// Where replies are proposed, costs jump, and slopes lead nowhere.
	proposed := replies((*Solver).replyTogether)
	proposed.suits = func(s *Solver, thorough bool) bool {
		return s.game.Proposal != nil && (s.game.Players == 1 || unshared(s, thorough))
	}
	joint := method{
		suits:   func(s *Solver, _ bool) bool { return s.weighted() },
		propose: (*Solver).followLeads,
	}
	contraction := method{
		suits:   func(s *Solver, thorough bool) bool { return thorough && !s.game.Constrained() },
		propose: func(s *Solver, x []float64, _ bool) bool { return s.contract(x) },
	}
	jacobi := method{
		suits:   func(s *Solver, thorough bool) bool { return thorough && s.suitsJacobi() },
		propose: (*Solver).jacobi,
	}
	newton := method{
		suits:   (*Solver).suitsNewton,
		propose: func(s *Solver, x []float64, _ bool) bool { return s.newton.finish(x) },
	}
	proximal := method{
		suits: func(s *Solver, thorough bool) bool {
			// In a large game that is not convex, its rounds cost more than replies and promise less. So they do
			// where replies have a closed form.
			unpromising := s.game.Worst() == argmin.Unknown && (s.game.Size > fewCoordinates || s.strict())
			affordable := !s.game.Staged && (thorough || s.game.Worst() <= argmin.Smooth)
			return s.suitsNewton(thorough) && affordable && !unpromising
		},
		propose: func(s *Solver, x []float64, _ bool) bool { return s.newton.proximal(x) },
	}
	penalties := method{
		suits: func(s *Solver, _ bool) bool { return s.game.Constrained() || s.hasVectorKinks() },
		propose: func(s *Solver, x []float64, thorough bool) bool {
			if s.game.Partial() { // replies lead to where the costs are defined
				s.iterate(x, false, (*Solver).replyHalfway)
			}
			return s.byMultipliers(x, thorough && s.isConvex(), false)
		},
	}
	// Replies serve the kinks of single numbers more cheaply, unless they go round.
	jointOnKinks := method{
		suits: func(s *Solver, thorough bool) bool {
			return thorough && s.game.Worst() == argmin.Kinked && !s.game.Stiff && !s.game.Numeric && !s.weighted()
		},
		propose: (*Solver).followLeads,
	}
	// Multipliers cannot lead to another piece of a feasible set, as replies can.
	acrossPieces := method{
		suits: func(s *Solver, _ bool) bool { return len(s.game.Shared) > 0 && !s.convexSets() && !s.hopeless() },
		propose: func(s *Solver, x []float64, thorough bool) bool {
			s.iterate(x, false, (*Solver).replyApart)
			return s.weighted() && s.followLeads(x, thorough) || penalties.propose(s, x, thorough)
		},
	}
	// Where a game is not convex, each update of the multipliers may need global replies.
	globalPenalties := method{
		suits: func(s *Solver, thorough bool) bool {
			return thorough && s.game.Constrained() && !s.isConvex() && !s.hopeless()
		},
		propose: func(s *Solver, x []float64, _ bool) bool { return s.byMultipliers(x, true, false) },
	}
	methodsIfDiscrete = append([]method{proposed}, discreteMethods()...)
	methods = []method{
		proposed, jacobi, stay, joint, contraction, newton, proximal, penalties,
		replies((*Solver).replyTogether), fixedPoint,
		replies((*Solver).replyHalfway), replies((*Solver).replyApart), newton, fixedPoint,
		jointOnKinks, acrossPieces, globalPenalties,
	}
}

// suitsNewton gives replies the first try where own blocks are large, since Newton's method factors each.
func (s *Solver) suitsNewton(thorough bool) bool {
	if s.game.Constrained() {
		return false
	}
	return !s.hasLargeBlocks() || !thorough && s.game.Worst() != argmin.Unknown
}

// findLargeBlocks judges by the first row of each block.
func (s *Solver) findLargeBlocks() bool {
	return slices.ContainsFunc(s.game.Cohorts, func(c *game.Formulas) bool {
		if len(c.Own)*len(c.Own) <= mostInBlock {
			return false
		}
		derive := s.game.Graph.Exact(graph.Leaves(c.Own))
		slopes := derive(c.Cost)
		return len(slopes) > 0 && len(c.Own)*len(derive(slopes[0].Slope)) > mostInBlock
	})
}

func (s *Solver) isConvex() bool { return s.game.Worst() != argmin.Unknown && s.convexSets() }

// attempt tries each method from x, and on success leaves the equilibrium there.
func (s *Solver) attempt(x []float64, thorough bool) bool {
	trial, table := slices.Clone(x), methods
	if s.game.Discrete() {
		table = methodsIfDiscrete
	}
	for _, m := range table {
		if !m.suits(s, thorough) {
			continue
		}
		copy(trial, x)
		arrived := m.propose(s, trial, thorough)
		passed := arrived && s.accept(trial)
		trapped := arrived && s.game.Singular // as when all have left a contest
		if passed || m.advances && !trapped {
			copy(x, trial)
		}
		if passed {
			return true
		}
	}
	return false
}

// mayStay reports whether a start may be an equilibrium that slopes would lead away from.
func (s *Solver) mayStay(bool) bool {
	gm := s.game
	switch {
	case len(gm.Shared) > 0 || gm.Staged:
		return false
	case gm.Generalised():
		return true
	case s.weighted() && s.hasLongPlans(): // finding out would cost more than solving
		return false
	case gm.Singular || !s.convexSets():
		return true
	}
	// An equilibrium of smooth costs is stationary, so Newton's method stays there too.
	return gm.Worst() == argmin.Unknown && (!s.suitsNewton(true) || !gm.Smooth())
}

// stay proposes the start itself. If that will not do, it steps off a singular boundary.
func (s *Solver) stay(x []float64, _ bool) bool {
	convex := s.game.Worst() != argmin.Unknown && !s.game.Constrained()
	if convex && s.interior(x) || !s.reply(x, nil) {
		return false
	}
	if s.box.Distance(x, s.judge.Replies) <= s.game.Tolerance/10 {
		return true
	}
	if convex {
		mix(x, s.judge.Replies, 0.5)
	}
	return false
}

func mix(x, toward []float64, weight float64) {
	for k, v := range toward {
		x[k] = min(max(x[k]+weight*(v-x[k]), min(x[k], v)), max(x[k], v))
	}
}

// A step moves a profile toward the replies that the judge has found.
type step func(s *Solver, x []float64, round int)

func iterating(move step) func(*Solver, []float64, bool) bool {
	return func(s *Solver, x []float64, thorough bool) bool { return s.iterate(x, thorough, move) }
}

// iterate seeks a fixed point of the best replies.
func (s *Solver) iterate(x []float64, thorough bool, move step) bool {
	var before []float64
	rounds, searched := quickRounds, s.searched()
	if thorough {
		rounds = thoroughRounds
	}
	for round := range rounds + min(s.game.Players, 3*rounds) {
		if !s.reply(x, nil) {
			return false
		}
		if s.box.Distance(x, s.judge.Replies) <= s.stillness() {
			return true
		}
		if round&(round-1) == 0 { // discrete replies may go round, which doubling finds (Brent)
			before = append(before[:0], x...)
		}
		move(s, x, round)
		if s.searched()-searched > methodWork || s.game.Discrete() && slices.Equal(x, before) {
			return s.game.Discrete()
		}
	}
	return false
}

// stillness is how close replies come to a profile that they leave alone.
func (s *Solver) stillness() float64 {
	if s.game.Staged {
		return stagedStillness
	}
	return s.game.Tolerance / 100
}

func (s *Solver) replyTogether(x []float64, _ int) { copy(x, s.judge.Replies) }

func (s *Solver) replyHalfway(x []float64, round int) { mix(x, s.judge.Replies, 1/float64(2+round/4)) }

// replyApart moves the player who gains most or, among many, each in turn. Neither overshoots, as a crowd does.
func (s *Solver) replyApart(x []float64, _ int) {
	if s.game.Players > fewCoordinates {
		game.Attempt(func() { s.game.Best().ReplyInTurn(s.at(x)) })
		return
	}
	gr, member := s.game.Member(floats.MaxIdx(s.judge.Gains))
	for d := range gr.Dim() {
		x[gr.Position(d, member)] = s.judge.Replies[gr.Position(d, member)]
	}
}
