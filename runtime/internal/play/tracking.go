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
		t.move[k] = move
		t.turn[k] = move - last
		moved += move * move
		turned += (move - last) * (move - last)
	}
	t.steady = turned < 0.1*moved
}

// Path holds the equilibria of all episodes, for the next run in the same game. The zero Path holds none.
type Path struct{ profiles []float64 }

// mostPath is the most numbers in a Path.
const mostPath = 1 << 20

// Track follows the equilibrium from that of episode 1, which find gives. Visit, if not nil, sees each episode's
// equilibrium and the totals up to it. Known is nil unless the game is the same for all runs.
func (r *Run) Track(solver *nash.Solver, find func() []float64, known *Path, visit func(equilibrium Frame, soFar Tracking)) (total Tracking) {
	first := r.First.X
	if r.stepper.solver == nil {
		first = find()
	}
	now := Frame{Point: game.At(1, slices.Clone(first))}
	next := slices.Clone(first)
	path := trend{move: make([]float64, len(first)), turn: make([]float64, len(first))}
	var recalled, found []float64
	switch {
	case known == nil || r.stepper.solver != nil || r.Episodes < r.game.Episodes || r.Episodes*len(first) > mostPath:
	case known.profiles != nil && slices.Equal(known.profiles[:len(first)], first):
		recalled = known.profiles
	case r.game.Varies():
		found = slices.Clone(first)
	}
	// An episode's totals include the move to the next one's equilibrium.
	moveTo := func(f Frame) {
		moves := r.game.Varies() && f.Episode > now.Episode
		if moves && len(recalled) > now.Episode*len(next) {
			copy(next, recalled[now.Episode*len(next):])
		} else if moves {
			if path.steady && f.Episode <= r.game.Episodes && r.game.Worst() <= argmin.Smooth {
				floats.Add(next, path.move)
				floats.Add(next, path.turn)
			}
			r.follow(solver, f, next)
			path.see(now.X, next)
		}
		if moves {
			total.Variation += squaredDistance(now.X, next)
		}
		if moves && found != nil {
			found = append(found, next...)
		}
		if visit != nil {
			visit(now, total)
		}
		if moves {
			copy(now.X, next)
		}
	}
	r.Each(func(f Frame) bool {
		if f.Episode > 1 {
			moveTo(f)
		}
		squared := squaredDistance(f.X, now.X)
		total.Distance, total.Error = math.Sqrt(squared), total.Error+squared
		if f.Episode == 1 {
			total.Opening = total.Distance
		}
		if visit != nil {
			now.State = append(now.State[:0], f.State...)
		}
		now.Episode = f.Episode
		return true
	})
	r.Load(r.Next)
	moveTo(r.Next)
	if found != nil && !solver.Scattered() {
		known.profiles = found
	}
	return total
}

// follow treats constraints that cannot be met after the horizon like data that ends there.
func (r *Run) follow(solver *nash.Solver, f Frame, x []float64) {
	if r.stepper.solver != nil { // play is at the equilibrium
		copy(x, f.X)
		return
	}
	moved := x
	if f.Episode > r.game.Episodes {
		moved = slices.Clone(x)
	}
	_, err := solver.Follow(f.Episode, moved)
	fault := (*game.Fault)(nil)
	if err == nil {
		copy(x, moved)
	} else if f.Episode <= r.game.Episodes || !errors.As(err, &fault) || fault.Trouble != game.Infeasible && fault.Trouble != game.BadInterval {
		pool.Fail(err)
	}
}

// Ends gives each player's first cost less their cost in the episode after the last.
func (r *Run) Ends() []float64 {
	first := make([]float64, r.game.Players)
	last := make([]float64, r.game.Players)
	r.game.Costs(r.First.Point, first, nil)
	r.game.Costs(r.Next.Point, last, nil)
	for player := range first {
		first[player] -= last[player]
		if math.IsNaN(first[player]) {
			first[player] = inf
		}
	}
	return first
}
