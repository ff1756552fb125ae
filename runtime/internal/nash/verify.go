package nash

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// verify is the last word: it finds every player's global best reply to x, and reports whether
// none gains by it. A gain is judged against how much that player's choice matters, so that the
// units of cost play no part.
func (s *Solver) verify(x []float64) bool {
	gm, near := s.game, 100*s.newton.tolerance()
	if !s.reply(x) || gm.Constrained() && gm.Breach(true).Broken(gm.Game) {
		return false
	}
	for player, gain := range s.gains {
		s.gains[player] = max(gain, 0)
	}
	if gm.Worst() <= argmin.Kinked && !gm.Singular && distance(gm.Game, x, s.replies) <= near {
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
	for k, unit := range gm.Units() {
		reach := min((0.05+0.05*math.Abs(math.Sin(float64(k+1))))*(math.Abs(x[k])+unit), (hi[k]-lo[k])/2)
		if moved[k] = x[k] - reach; moved[k] < lo[k] {
			moved[k] = x[k] + reach
		}
	}
	for _, profiles := range [][2][]float64{{moved, x}, {x, moved}} {
		gm.At(s.episode, profiles[0])
		gm.Costs(held, nil)
		gm.Costs(changed, profiles[1])
		for player := range stakes {
			if change := math.Abs(changed[player] - held[player]); change < inf {
				stakes[player] = max(stakes[player], change)
			}
		}
	}
	for player, cost := range held {
		if math.IsInf(cost, 0) {
			stakes[player] = math.NaN()
		}
	}
	return stakes
}

// iterate seeks a fixed point of the best replies: by replying all at once, then half way, then
// one or a few players at a time, with Newton's method on x − reply(x) in between.
func (s *Solver) iterate(x []float64, thorough bool) bool {
	rounds := 6
	if thorough {
		rounds = 30
	}
	for phase := range 3 {
		for round := range rounds + phase/2*min(s.game.Players, 10*rounds) {
			if !s.reply(x) {
				return false
			}
			if distance(s.game.Game, x, s.replies) <= s.game.Tolerance/100 {
				if s.verify(x) {
					return true
				}
				break
			}
			switch phase {
			case 0:
				copy(x, s.replies)
			case 1:
				mix(x, s.replies, 1/float64(2+round/4))
			default:
				s.letSomeReply(x, round)
			}
		}
		if s.polish(x) || s.fixedPoint(x) {
			return true
		}
	}
	return false
}

// letSomeReply moves the player who gains most and, in a large game, a scattered few others.
func (s *Solver) letSomeReply(x []float64, round int) {
	keenest := floats.MaxIdx(s.gains)
	for player := range s.gains {
		if player == keenest || s.game.Players > 50 && (player*2654435761+round*40503)>>7%8 == 0 {
			gr, member := s.game.Member(player)
			for d := range gr.Dim() {
				x[gr.Position(d, member)] = s.replies[gr.Position(d, member)]
			}
		}
	}
}

// replySlope returns the derivative of the best replies at x, by differences, with each
// coordinate in units of its size. The replies to x must be current.
func (s *Solver) replySlope(x []float64) (slope operator, sizes []float64) {
	base, moved, sizes := slices.Clone(s.replies), kernel.Floats(len(x)), slices.Clone(s.game.Units())
	for k := range sizes {
		sizes[k] += math.Abs(x[k])
	}
	return func(out, v []float64) {
		h := math.Sqrt(s.newton.tolerance()) / 30 / max(floats.Norm(v, inf), 1e-300)
		for k := range moved {
			if moved[k] = x[k] + h*v[k]*sizes[k]; v[k] != 0 && len(v) <= mostDense && (moved[k] < s.newton.lo[k] || moved[k] > s.newton.hi[k]) && floats.Norm(v, 1) == math.Abs(v[k]) {
				h, moved[k] = -h, x[k]-h*v[k]*sizes[k]
			}
		}
		s.game.Project(s.episode, moved)
		s.reply(moved)
		for k := range out {
			out[k] = (s.replies[k] - base[k]) / (h * sizes[k])
		}
	}, sizes
}

// fixedPoint is Newton's method on x − reply(x), and moves x only if that ends at an equilibrium.
func (s *Solver) fixedPoint(start []float64) bool {
	x, trial, step := slices.Clone(start), slices.Clone(start), make([]float64, len(start))
	s.reply(x)
	apart := floats.Distance(x, s.replies, 2)
	for steps := 0; steps < 25 && distance(s.game.Game, x, s.replies) > s.game.Tolerance/100; steps++ {
		slope, sizes := s.replySlope(x)
		floats.Div(floats.SubTo(step, s.replies, x), sizes)
		s.newton.krylov.gmres(func(out, v []float64) {
			slope(out, v)
			floats.SubTo(out, v, out)
		}, step, min(len(x), 20), 1e-5)
		floats.Mul(step, sizes)
		fraction := 1.0
		for ; fraction > 0.01; fraction /= 3 {
			floats.AddScaledTo(trial, x, fraction, step)
			if s.game.Project(s.episode, trial); !floats.HasNaN(trial) && s.reply(trial) && floats.Distance(trial, s.replies, 2) < (1-0.1*fraction)*apart {
				break
			}
		}
		if fraction <= 0.01 {
			break
		}
		x, trial, apart = trial, x, floats.Distance(trial, s.replies, 2)
	}
	if !s.verify(x) {
		return false
	}
	copy(start, x)
	return true
}
