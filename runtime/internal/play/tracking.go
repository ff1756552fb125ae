package play

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/nash"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// Tracking is how play follows the equilibria, in total or up to an episode.
type Tracking struct {
	// Distance is ‖x_t − x*_t‖ in the last episode counted, and Opening in the first.
	Distance, Opening float64
	Error, Variation  float64
}

func squaredDistance(a, b []float64) (sum float64) {
	for k, v := range a {
		sum += (v - b[k]) * (v - b[k])
	}
	return sum
}

// A trend is the equilibrium's last move, and how that differed from the one before. While it is
// steady, carrying it on spares Newton's method a step.
type trend struct {
	move, turn []float64
	steady     bool
}

func (t *trend) see(from, to []float64) {
	var moved, turned float64
	for k, last := range t.move {
		move := to[k] - from[k]
		t.move[k], t.turn[k], moved, turned = move, move-last, moved+move*move, turned+(move-last)*(move-last)
	}
	t.steady = turned < 0.1*moved
}

// Track follows the equilibrium from that of episode 1. Visit, if not nil, sees each episode's
// equilibrium and the totals up to it.
func (r *Run) Track(solver *nash.Solver, first []float64, visit func(episode int, equilibrium []float64, soFar Tracking)) (total Tracking) {
	now, next, varies := slices.Clone(first), slices.Clone(first), r.game.Varies()
	path := trend{move: make([]float64, len(first)), turn: make([]float64, len(first))}
	r.Each(func(episode int, x []float64) bool {
		squared := squaredDistance(x, now)
		total.Distance, total.Error = math.Sqrt(squared), total.Error+squared
		if episode == 1 {
			total.Opening = total.Distance
		}
		if varies && episode < r.last {
			if path.steady && episode < r.game.Episodes && r.game.Worst() <= argmin.Smooth {
				floats.Add(next, path.move)
				floats.Add(next, path.turn)
			}
			r.follow(solver, episode+1, next)
			path.see(now, next)
			total.Variation += squaredDistance(now, next)
		}
		if visit != nil {
			visit(episode, now, total)
		}
		if varies {
			copy(now, next)
		}
		return true
	})
	return total
}

// follow treats constraints that cannot be met after the horizon like data that ends there.
func (r *Run) follow(solver *nash.Solver, episode int, x []float64) {
	moved := x
	if episode > r.game.Episodes {
		moved = slices.Clone(x)
	}
	err, fault := solver.Follow(episode, moved), (*game.Fault)(nil)
	if err == nil {
		copy(x, moved)
	} else if episode <= r.game.Episodes || !errors.As(err, &fault) || fault.Trouble != game.Infeasible {
		pool.Fail(err)
	}
}

// Ends gives each player's first cost less their cost in the episode after the last.
func (r *Run) Ends() []float64 {
	first, last := make([]float64, r.game.Players), make([]float64, r.game.Players)
	r.game.Costs(game.At(1, r.First), first, nil)
	r.game.Costs(game.At(r.NextEpisode(), r.Next), last, nil)
	for player := range first {
		first[player] -= last[player]
		if math.IsNaN(first[player]) {
			first[player] = inf
		}
	}
	return first
}
