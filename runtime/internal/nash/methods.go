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
	// Replies find an equilibrium under shared constraints too, but not the one with a common price.
	unshared := func(s *Solver, _ bool) bool { return len(s.game.Shared) == 0 && !s.hopeless() }
	// Newton's method factors each player's own block, so with large ones replies get the first try.
	unconstrained := func(s *Solver, first bool) bool {
		return !s.game.Constrained() && (!s.hasLargeBlocks() || !first && s.game.Worst() != argmin.Unknown)
	}
	newton := method{suits: unconstrained, propose: func(s *Solver, x []float64, _ bool) bool { return s.newton.finish(x) }}
	contraction := method{
		suits:   func(s *Solver, thorough bool) bool { return thorough && !s.game.Constrained() },
		propose: func(s *Solver, x []float64, _ bool) bool { return s.contract(x) },
	}
	jacobi := method{
		suits:   func(s *Solver, thorough bool) bool { return thorough },
		propose: func(s *Solver, x []float64, _ bool) bool { return s.jacobi(x) },
	}
	// In a large game that is not convex, its rounds cost more than replies and promise less, so it comes late.
	proximal := func(late bool) method {
		return method{
			suits: func(s *Solver, thorough bool) bool {
				unpromising := s.game.Worst() == argmin.Unknown && s.game.Size > fewCoordinates
				return unconstrained(s, thorough) && !s.game.Staged && (thorough || s.game.Worst() <= argmin.Smooth) && unpromising == late
			},
			propose: func(s *Solver, x []float64, _ bool) bool { return s.newton.proximal(x, 80) },
		}
	}
	together := method{
		suits:   func(s *Solver, _ bool) bool { return s.weighted() },
		propose: func(s *Solver, x []float64, _ bool) bool { return s.followLeads(x) },
	}
	prices := method{
		suits: func(s *Solver, _ bool) bool { return s.game.Constrained() || s.hasVectorKinks() },
		propose: func(s *Solver, x []float64, thorough bool) bool {
			if s.game.Partial() { // replies lead to where the costs are defined
				s.iterate(x, false, (*Solver).replyHalfway)
			}
			return s.byPrices(x, thorough && s.isConvex(), false)
		},
	}
	// Where a game is not convex, each step of the prices may need global replies.
	globalPrices := method{
		suits: func(s *Solver, thorough bool) bool {
			return thorough && s.game.Constrained() && !s.isConvex() && !s.hopeless()
		},
		propose: func(s *Solver, x []float64, _ bool) bool { return s.byPrices(x, true, false) },
	}
	fixedPoint := method{suits: unshared, propose: func(s *Solver, x []float64, _ bool) bool { return s.fixedPoint(x) }}
	replying := func(step func(s *Solver, x []float64, round int)) method {
		return method{unshared, func(s *Solver, x []float64, thorough bool) bool { return s.iterate(x, thorough, step) }, true}
	}
	activeSets := replying((*Solver).changeActiveSet)
	activeSets.suits = func(s *Solver, thorough bool) bool {
		return unconstrained(s, thorough) && s.game.Worst() == argmin.Unknown
	}
	// Prices cannot cross to another piece of a feasible set, as replies can.
	acrossPieces := method{
		suits: func(s *Solver, _ bool) bool { return len(s.game.Shared) > 0 && !s.convexSets() && !s.hopeless() },
		propose: func(s *Solver, x []float64, thorough bool) bool {
			s.iterate(x, false, (*Solver).letSomeReply)
			return s.weighted() && s.followLeads(x) || prices.propose(s, x, thorough)
		},
	}
	methodsIfDiscrete = discreteMethods()
	methods = []method{
		jacobi, {(*Solver).mayStay, (*Solver).stay, true}, together, contraction, newton, proximal(false), prices,
		replying((*Solver).replyTogether), newton, fixedPoint,
		replying((*Solver).replyHalfway), newton, fixedPoint,
		replying((*Solver).letSomeReply), newton, fixedPoint,
		proximal(true), activeSets, acrossPieces,

		globalPrices,
	}
}

// mostInBlock is the most entries of a player's own block that are worth writing out.
const mostInBlock = 40_000

// hasLargeBlocks judges by the first row of each block.
func (s *Solver) hasLargeBlocks() bool {
	if s.largeBlocks == nil {
		s.largeBlocks = new(slices.ContainsFunc(s.game.Cohorts, func(c *game.Formulas) bool {
			if len(c.Own)*len(c.Own) <= mostInBlock {
				return false
			}
			derive := s.game.Graph.Exact(graph.Leaves(c.Own))
			slopes := derive(c.Cost)
			return len(slopes) > 0 && len(c.Own)*len(derive(slopes[0].Slope)) > mostInBlock
		}))
	}
	return *s.largeBlocks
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
	if s.weighted() && s.hasLongPlans() && !s.game.Generalised() { // finding out would cost more than solving
		return false
	}
	return len(s.game.Shared) == 0 && !s.game.Staged && (s.game.Singular || s.game.Worst() == argmin.Unknown || s.game.Generalised() || !s.convexSets())
}

// stay proposes the start itself. If that will not do, it steps off a singular boundary.
func (s *Solver) stay(x []float64, _ bool) bool {
	convex := s.game.Worst() != argmin.Unknown && !s.game.Constrained()
	if convex && s.interior(x) || s.sloping(x) || !s.reply(x, nil) {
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

// sloping reports whether a smooth cost plainly falls from x, which spares the search for replies.
func (s *Solver) sloping(x []float64) bool {
	if s.game.Singular || s.game.Constrained() || s.hasLargeBlocks() || !s.game.Smooth() {
		return false
	}
	s.newton.evaluate(x)
	s.newton.measure(x)
	return s.newton.merit(x) > 1e-6
}

func mix(x, toward []float64, weight float64) {
	for k, v := range toward {
		x[k] = min(max(x[k]+weight*(v-x[k]), min(x[k], v)), max(x[k], v))
	}
}

// iterate seeks a fixed point of the best replies, by steps toward them.
func (s *Solver) iterate(x []float64, thorough bool, step func(s *Solver, x []float64, round int)) bool {
	var before []float64
	rounds, searched := 6, s.searched()
	if thorough {
		rounds = 30
	}
	for round := 0; round < rounds+min(s.game.Players, 3*rounds) && s.reply(x, nil); round++ {
		if s.box.Distance(x, s.judge.Replies) <= s.stillness() {
			return true
		}
		if round&(round-1) == 0 { // discrete replies may go round, which doubling finds (Brent)
			before = append(before[:0], x...)
		}
		step(s, x, round)
		if s.searched()-searched > searchWork/4 || s.game.Discrete() && slices.Equal(x, before) {
			return s.game.Discrete()
		}
	}
	return false
}

// stillness is how close replies come to a profile that they leave alone.
func (s *Solver) stillness() float64 {
	if s.game.Staged { // a search that compares values has half their digits
		return 1e-7
	}
	return s.game.Tolerance / 100
}

func (s *Solver) replyTogether(x []float64, _ int) { copy(x, s.judge.Replies) }

func (s *Solver) replyHalfway(x []float64, round int) { mix(x, s.judge.Replies, 1/float64(2+round/4)) }

// changeActiveSet lets some enter or leave, and solves the game among those who are off their bounds.
func (s *Solver) changeActiveSet(x []float64, round int) {
	s.letSomeReply(x, round)
	if trial := slices.Clone(x); s.newton.solveOnFace(trial, false) {
		copy(x, trial)
	}
}

// letSomeReply moves the player who gains most and, in a large game, a scattered few others.
func (s *Solver) letSomeReply(x []float64, round int) {
	keenest := floats.MaxIdx(s.judge.Gains)
	for player := range s.game.Players {
		if player == keenest || s.game.Players > 50 && (player*2654435761+round*40503)>>7%8 == 0 {
			gr, member := s.game.Member(player)
			for d := range gr.Dim() {
				x[gr.Position(d, member)] = s.judge.Replies[gr.Position(d, member)]
			}
		}
	}
}
