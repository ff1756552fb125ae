package nash

import (
	"errors"
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/reply"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// clearBreach is more than a finite penalty leaves of a curved constraint that only one point
// meets. No price holds a player there, so a smaller breach does not show an empty set.
const clearBreach = 1e-4

// hasVectorKinks reports whether a convex cost has kinks in several numbers, where replies are often
// not unique and so have no fixed point to find.
func (s *Solver) hasVectorKinks() bool {
	return !s.game.Stiff && slices.ContainsFunc(s.game.Cohorts, func(c *game.Formulas) bool { return len(c.Own) > 1 && s.game.Shapes[c.Index].Class == argmin.Kinked })
}

func (s *Solver) preparePrices() *priced {
	if s.priced == nil {
		p := newPriced(s.game.Evaluator, s.game.Spec(), false)
		augmented := &reply.Game{Evaluator: p.augmented, Stiff: true}
		for _, c := range p.augmented.Cohorts {
			shape := reply.Shape{Class: max(s.game.Worst(), argmin.Smooth), Convex: search.Holds}
			if !s.convexSets() {
				shape.Class = argmin.Unknown
			} else if len(c.Own) == 1 {
				shape.Class = max(shape.Class, argmin.Kinked)
			}
			augmented.Shapes = append(augmented.Shapes, shape)
		}
		p.solver, s.priced = New(augmented), p
	}
	return s.priced
}

// clearMarket serves large smooth games. A penalty on a shared constraint would make every player
// overreact to the same excess, so there is none: shared prices join the profile as unknowns, and
// each answers the excess that the replies leave.
func (s *Solver) clearMarket(x []float64) bool {
	p, size := s.priced, len(x)
	shared := slices.DeleteFunc(slices.Clone(p.prices), func(pr *price) bool { return !pr.shared() })
	crowd := math.Sqrt(float64(s.game.Players))
	replies, z := p.solver.replyMap(), slices.Clone(x)
	market, perUnit := replies, make([]float64, len(shared))
	market.Box = game.Box{Lo: slices.Clone(market.Lo), Hi: slices.Clone(market.Hi), Units: slices.Clone(market.Units), Origins: append(slices.Clone(market.Origins), make([]float64, len(shared))...)}
	for k, pr := range shared { // a price is measured by how far it moves all the players
		perUnit[k] = pr.penalty[0] / firstPenalty * pr.size[0] / crowd
		pr.penalty[0] *= 1e-12
		z = append(z, pr.multiplier[0]/perUnit[k])
		market.Units = append(market.Units, crowd)
		market.Lo, market.Hi = append(market.Lo, pr.Least/perUnit[k]), append(market.Hi, pr.Most/perUnit[k])
	}
	image := kernel.Floats(len(z))
	post := func(z []float64) {
		for k, pr := range shared {
			pr.multiplier[0] = z[size+k] * perUnit[k]
		}
		p.post()
	}
	market.image = func(z, near []float64) []float64 {
		post(z)
		if copy(image, replies.image(z[:size], near)) == 0 {
			return nil
		}
		p.measure(s.episode, image[:size])
		for k, pr := range shared {
			image[size+k] = min(max(z[size+k]+crowd*pr.excess[0]/pr.size[0], market.Lo[size+k]), market.Hi[size+k])
		}
		return image
	}
	met, _ := p.stepPrices(s.episode, z[:size], s.newton.tolerance()/10, func(miss float64) bool {
		settled := market.settle(z, max(miss/200, s.newton.tolerance()/10), &s.newton.krylov)
		post(z)
		return settled
	})
	if !met || !s.accept(z[:size]) {
		return false
	}
	copy(x, z)
	return true
}

// byPrices is the method for a game with constraints or kinks.
func (s *Solver) byPrices(x []float64, thorough, warm bool) bool {
	p := s.preparePrices()
	if !s.settlePrices(x, thorough, warm) {
		return false
	}
	p.settled = append(p.settled[:0], x...)
	return true
}

func (s *Solver) settlePrices(x []float64, thorough, warm bool) bool {
	p := s.priced
	inner, smooth := p.solver, s.game.Worst() <= argmin.Smooth
	inner.aim(s.episode)
	p.begin(s.episode, x, warm)
	if s.game.Size > mostDense && smooth && s.convexSets() {
		if s.clearMarket(x) {
			return true
		}
		p.begin(s.episode, x, false)
	}
	met, capped := p.converge(s.episode, x, s.newton.tolerance()/100, func(miss float64) bool {
		if s.game.Size > mostDense && smooth && inner.replyMap().settle(x, max(1e-4*miss, 10*s.newton.tolerance()), &s.newton.krylov) {
			return true
		}
		inner.accepted = nil // the prices have moved
		stationary := s.game.Worst() <= argmin.Kinked && p.relaxed || smooth || !thorough
		if trial := slices.Clone(x); stationary && inner.newton.solve(trial, 50) && (!s.game.Singular || inner.interior(trial) || inner.accept(trial)) {
			copy(x, trial)
			return true
		}
		if !thorough && inner.game.Worst() == argmin.Unknown {
			return inner.newton.proximal(x, 80)
		}
		return inner.attempt(x, thorough)
	})
	if met && s.closeIn(x) {
		return true
	}
	if !s.game.Constrained() {
		return false
	}
	if breach := s.game.Breach(game.At(s.episode, x), true); capped && breach.Broken(s.game.Evaluator) && (!breach.Curved(s.game.Evaluator) || breach.Relative > clearBreach) {
		if !s.unmet() {
			s.obstacle = s.game.Unmet(breach, s.episode)
		}

	} else if s.obstacle == nil && !met {
		s.obstacle = inner.obstacle
	}
	return false
}

// closeIn has x judged, after closing any tiny distance that the prices left to the replies. All may
// go the whole way under their own constraints, but only a share of it under coupled ones.
func (s *Solver) closeIn(x []float64) bool {
	for _, weight := range [3]float64{1, 1 / float64(s.game.Players), 1} {
		if s.accept(x) {
			return true
		}
		if s.obstacle != nil || s.box.Distance(x, s.judge.Replies) > 1e-4 {
			return false
		}
		mix(x, s.judge.Replies, weight)
	}
	return s.accept(x)
}

// unmet reports whether the obstacle is a constraint.
func (s *Solver) unmet() bool {
	fault := (*game.Fault)(nil)
	return errors.As(s.obstacle, &fault) && fault.Trouble == game.Infeasible
}

// hopeless reports whether constraints were left unmet that no other start could meet: that is proved,
// or they are shared or private, and convex.
func (s *Solver) hopeless() bool {
	fault := (*game.Fault)(nil)
	return s.unmet() && errors.As(s.obstacle, &fault) && (fault.Proved || s.convexSets() && !s.game.Generalised())
}

// ownMultipliers finds each player's multipliers from their own problem, at an equilibrium without prices.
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
