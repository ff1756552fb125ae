package nash

import (
	"errors"
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/reply"
)

// clearBreach is more than a finite penalty leaves of a curved constraint that only one point
// meets. No price holds a player there, so a smaller breach does not show an empty set.
const clearBreach = 1e-4

func (s *Solver) preparePrices() *priced {
	if s.priced == nil {
		p := newPriced(s.game.Evaluator, s.game.Spec(), false)
		augmented := &reply.Game{Evaluator: p.augmented, Stiff: true}
		for _, c := range p.augmented.Cohorts {
			shape := reply.Shape{Class: max(s.game.Worst(), argmin.Smooth)}
			if !s.game.ConvexSets() {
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
	shared, crowd := p.prices[len(p.prices)-len(s.game.Shared):], math.Sqrt(float64(s.game.Players))
	replies, z := p.solver.replyMap(), slices.Clone(x)
	market, perUnit := replies, make([]float64, len(shared))
	market.lo, market.hi, market.units = slices.Clone(market.lo), slices.Clone(market.hi), slices.Clone(market.units)
	for k, pr := range shared { // a price is measured by how far it moves all the players
		perUnit[k] = pr.penalty[0] / firstPenalty * pr.size[0] / crowd
		pr.penalty[0] *= 1e-12
		z, market.hi, market.units = append(z, pr.multiplier[0]/perUnit[k]), append(market.hi, inf), append(market.units, crowd)
		if market.lo = append(market.lo, 0); pr.Equality {
			market.lo[size+k] = -inf
		}
	}
	image := kernel.Floats(len(z))
	post := func(z []float64) {
		for k, pr := range shared {
			pr.multiplier[0] = z[size+k] * perUnit[k]
		}
		p.post()
	}
	market.image = func(z, near []float64) []float64 {
		if post(z); copy(image, replies.image(z[:size], near)) == 0 {
			return nil
		}
		p.measure(s.episode, image[:size])
		for k, pr := range shared {
			image[size+k] = max(z[size+k]+crowd*pr.excess[0]/pr.size[0], market.lo[size+k])
		}
		return image
	}
	met, _ := p.stepPrices(s.episode, z[:size], s.newton.tolerance()/10, func(miss float64) bool {
		settled := market.settle(z, max(miss/200, s.newton.tolerance()/10), &s.newton.krylov)
		post(z)
		return settled
	})
	// By weak duality, nobody gains more within the constraints than at these prices without them.
	if !met || !p.solver.verify(z[:size]) {
		return false
	}
	if s.game.Breach(game.At(s.episode, z[:size]), true).Broken(s.game.Evaluator) {
		return false
	}
	copy(x, z)
	copy(s.replies, p.solver.replies)
	copy(s.gains, p.solver.gains)
	return true
}

// attemptConstrained is attempt for a game with constraints.
func (s *Solver) attemptConstrained(x []float64, thorough, warm bool) bool {
	p := s.preparePrices()
	inner, smooth := p.solver, s.game.Worst() <= argmin.Smooth
	inner.aim(s.episode)
	if p.begin(s.episode, x, warm); s.game.Size > mostDense && smooth && s.game.ConvexSets() {
		if s.clearMarket(x) {
			return true
		}
		p.begin(s.episode, x, false)
	}
	met, capped := p.converge(s.episode, x, s.newton.tolerance()/100, func(miss float64) bool {
		if s.game.Size > mostDense && smooth && inner.replyMap().settle(x, max(1e-4*miss, 10*s.newton.tolerance()), &s.newton.krylov) {
			return true
		}
		if trial := slices.Clone(x); (smooth || !thorough) && inner.newton.solve(trial, 50) && (!s.game.Singular || inner.interior(trial) || inner.verify(trial)) {
			copy(x, trial)
			return true
		}
		return inner.attempt(x, thorough)
	})
	if met && s.closeIn(x) {
		return true
	}
	if breach := s.game.Breach(game.At(s.episode, x), true); capped && breach.Broken(s.game.Evaluator) && (!breach.Curved(s.game.Evaluator) || breach.Relative > clearBreach) {
		s.obstacle = breach.Fault(s.episode)
	} else if s.obstacle == nil && !met {
		s.obstacle = inner.obstacle
	}
	return false
}

// closeIn verifies x, after closing any tiny distance that the prices left to the replies. All may
// go the whole way under their own constraints, but only a share of it under coupled ones.
func (s *Solver) closeIn(x []float64) bool {
	for _, weight := range [3]float64{1, 1 / float64(s.game.Players), 1} {
		if s.verify(x) {
			return true
		}
		if s.obstacle != nil || distance(s.game.Units(), x, s.replies) > 1e-4 {
			return false
		}
		mix(x, s.replies, weight)
	}
	return s.verify(x)
}

// hopeless reports whether constraints were left unmet that no other start could meet.
func (s *Solver) hopeless() bool {
	fault := (*game.Fault)(nil)
	return errors.As(s.obstacle, &fault) && fault.Trouble == game.Infeasible && s.game.ConvexSets()
}
