package nash

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// verify is the last word: it finds every player's global best reply to x, and reports whether
// none gains by it. A gain is judged against how much that player's choice matters, so that the
// units of cost play no part.
func (s *Solver) verify(x []float64) bool {
	gm, near := s.game, 100*s.newton.tolerance()
	if !s.reply(x) || gm.Constrained() && gm.Breach(game.At(s.episode, x), true).Broken(gm.Evaluator) {
		return false
	}
	for player, gain := range s.gains {
		s.gains[player] = max(gain, 0)
	}
	if gm.Worst() <= argmin.Kinked && !gm.Singular && distance(gm.Units(), x, s.replies) <= near {
		return true
	}
	stakes, units, passed := s.stakes(x), gm.Units(), true
	for player, gain := range s.gains {
		gr, member := gm.Member(player)
		allowed := 1e3 * near / 100
		for d := range gr.Dim() {
			if at := gr.Position(d, member); math.Abs(x[at]-s.replies[at]) > near*(math.Abs(x[at])+1e-3*units[at]) {
				allowed = 1e-5 * near // so small a gain is a tie, however far the reply
				if gm.Constrained() { // the little slack in a constraint is worth its price
					allowed = 1e-2 * near
				}
			}
		}
		if math.IsNaN(stakes[player]) {
			s.gains[player] = inf
		}
		passed = passed && gain <= allowed*stakes[player]
	}
	if !passed && (s.closest == nil || floats.Max(s.gains) < floats.Max(s.closest.Gains)) {
		s.closest = s.point(x)
	}
	return passed
}

// stakes is, by player, how much a modest change of action changes the cost near x. It is NaN
// for a player whose cost at x is infinite.
func (s *Solver) stakes(x []float64) []float64 {
	gm, lo, hi := s.game, s.newton.lo, s.newton.hi
	stakes, held, changed := make([]float64, gm.Players), make([]float64, gm.Players), make([]float64, gm.Players)
	moved := kernel.Floats(len(x))
	// A change that runs into a wall of infinite cost tells nothing, so try a smaller one.
	for scale, walled := 0.05, true; walled && scale > 1e-8; scale /= 30 {
		for k, unit := range gm.Units() {
			reach := min(scale*(1+math.Abs(math.Sin(float64(k+1))))*(math.Abs(x[k])+unit), (hi[k]-lo[k])/2)
			if moved[k] = x[k] - reach; moved[k] < lo[k] {
				moved[k] = x[k] + reach
			}
		}
		walled = false
		for _, profiles := range [][2][]float64{{moved, x}, {x, moved}} {
			at := game.At(s.episode, profiles[0])
			gm.Costs(at, held, nil)
			gm.Costs(at, changed, profiles[1])
			for player := range stakes {
				if change := math.Abs(changed[player] - held[player]); change < inf {
					stakes[player] = max(stakes[player], change)
				} else {
					walled = true
				}
			}
		}
		walled = walled && slices.Contains(stakes, 0) && !slices.Contains(held, inf)
	}
	for player, cost := range held {
		if math.IsInf(cost, 0) {
			stakes[player] = math.NaN()
		}
	}
	return stakes
}
