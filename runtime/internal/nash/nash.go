// Package nash finds equilibria. Newton's method finds where the players' gradients vanish;
// where they do not, at kinks, the solver seeks a fixed point of the best replies. Either way a
// profile counts only once no player gains by a global best reply.
package nash

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/crew"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/reply"
)

// Point is a profile whose players' best replies are known.
type Point struct {
	Episode    int
	X, Replies []float64
	// Gains is by player.
	Gains []float64
	// Multipliers runs over each group's own constraints, by member, and then the shared ones.
	Multipliers [][]float64
	// Residual is ‖x − P(x − F(x))‖∞.
	Residual float64
}

// Gap is the most that any player gains by their reply, and who does.
func (p *Point) Gap() (gap float64, player int) {
	player = floats.MaxIdx(p.Gains)
	return p.Gains[player], player
}

// NotFound is the failure of a search, with the profile that came closest.
type NotFound struct {
	Closest *Point
	Starts  int
}

func (*NotFound) Error() string { return "no equilibrium found" }

// Solver finds the equilibria of one game.
type Solver struct {
	game   *reply.Game
	newton *newton
	random *rand.Rand

	episode        int
	replies, gains []float64
	closest        *Point
	// obstacle is the first sign that there is no answer: a reply without end, or a constraint unmet.
	obstacle    error
	priced      *priced
	contraction contraction
}

// New makes a solver.
func New(gm *reply.Game) *Solver {
	return &Solver{game: gm, newton: newNewton(gm.Evaluator), replies: kernel.Floats(gm.Size), gains: make([]float64, gm.Players)}
}

func (s *Solver) aim(episode int) {
	s.episode, s.closest, s.obstacle = episode, nil, nil
	s.newton.aim(episode)
}

// Solve finds an equilibrium of an episode, near start if it can. It fails with a *NotFound.
func (s *Solver) Solve(episode int, start []float64) *Point {
	s.aim(episode)
	x := kernel.Floats(len(start))
	copy(x, start)
	s.game.Project(episode, x)
	s.contraction.failures = 0
	starts, searched := s.starts(), s.game.Best().Searched()
	for k := range starts {
		if k > 0 {
			s.game.Crew.Report("searching for an equilibrium", k, starts)
			s.scatter(x, k)
		}
		if s.attempt(x, k == 0) {
			return s.finish(x)
		}
		if s.hopeless() || s.obstacle != nil && k >= 10 || k >= 2 && s.game.Best().Searched()-searched > searchWork {
			starts = k + 1
			break
		}
	}
	if s.pinpoint(x) {
		return s.finish(x)
	}
	if s.obstacle != nil {
		crew.Fail(s.obstacle)
	}
	crew.Fail(&NotFound{s.closest, starts})
	return nil
}

// searchWork is the number of evaluations in global replies after which no new start is tried.
const searchWork = 2_000_000

func (s *Solver) starts() int { return min(max(600/s.game.Size, 3), 120) }

// Follow moves an equilibrium of one episode to one of the next, in place.
func (s *Solver) Follow(episode int, x []float64) {
	s.aim(episode)
	s.game.Project(episode, x)
	if s.game.Constrained() {
		if s.attemptConstrained(x, true, true) {
			return
		}
	} else if s.game.Worst() <= argmin.Smooth {
		// For convex costs a stationary point is an equilibrium.
		if s.contract(x) || s.newton.solve(x, 12) && (!s.game.Singular || s.interior(x) || s.verify(x)) {
			return
		}
	}
	copy(x, s.Solve(episode, x).X)
}

func (s *Solver) interior(x []float64) bool {
	for k, unit := range s.game.Units() {
		if min(x[k]-s.newton.lo[k], s.newton.hi[k]-x[k]) < 1e-9*unit {
			return false
		}
	}
	return true
}

// scatter sets x to the k-th seeded start, which often has some actions on a bound.
func (s *Solver) scatter(x []float64, k int) {
	if k == 1 || s.random == nil {
		s.random = rand.New(rand.NewPCG(s.game.Seed, uint64(s.episode)))
	}
	lo, hi, onBound := s.newton.lo, s.newton.hi, s.random.Float64()*graph.Truth(k%2 == 0)
	zooms := s.game.Zooms()
	for at, unit := range s.game.Units() {
		share := s.random.Float64()
		if s.random.Float64() < onBound {
			share = math.Round(share)
		}
		x[at] = s.game.Sample(lo[at], hi[at], unit, share, zooms[k/2%len(zooms)])
	}
}

// attempt tries each method from x, and on success leaves the equilibrium there.
func (s *Solver) attempt(x []float64, thorough bool) bool {
	if s.game.Constrained() {
		return s.attemptConstrained(x, thorough, false)
	}
	if s.game.Singular && !s.interior(x) || s.game.Worst() == argmin.Unknown {
		if s.verify(x) && distance(s.game.Units(), x, s.replies) <= s.game.Tolerance/10 {
			return true
		}
		if s.game.Worst() != argmin.Unknown && s.obstacle == nil {
			mix(x, s.replies, 0.5)
		}
	}
	if thorough && s.contract(x) && s.verify(x) || s.polish(x) {
		return true
	}
	if thorough || s.game.Worst() <= argmin.Smooth {
		if trial := slices.Clone(x); s.newton.proximal(trial, 80) && s.verify(trial) {
			copy(x, trial)
			return true
		}
	}
	return s.iterate(x, thorough)
}

// polish runs Newton's method from x, and moves x only if that ends at an equilibrium.
func (s *Solver) polish(x []float64) bool {
	trial := slices.Clone(x)
	if !s.newton.solve(trial, 50) || !s.verify(trial) {
		return false
	}
	copy(x, trial)
	return true
}

func mix(x, toward []float64, weight float64) {
	for k, v := range toward {
		x[k] = min(max(x[k]+weight*(v-x[k]), min(x[k], v)), max(x[k], v))
	}
}

// reply sets the replies and gains at x. A reply that does not exist is an infinite gain.
func (s *Solver) reply(x []float64) (exists bool) { return s.replyFrom(x, nil) }

func (s *Solver) replyFrom(x, from []float64) (exists bool) {
	clear(s.gains)
	err := crew.Catch(func() { s.game.Best().Reply(game.At(s.episode, x), s.replies, s.gains, from) })
	if err == nil {
		return true
	}
	if fault := (*game.Fault)(nil); !errors.As(err, &fault) || fault.Trouble != game.Unbounded {
		crew.Fail(err)
	}
	if copy(s.replies, x); s.obstacle == nil {
		s.obstacle = err
	}
	return false
}

func (s *Solver) point(x []float64) *Point {
	return &Point{Episode: s.episode, X: slices.Clone(x), Replies: slices.Clone(s.replies), Gains: slices.Clone(s.gains)}
}

// finish describes a profile that verify has just passed.
func (s *Solver) finish(x []float64) *Point {
	p := s.point(x)
	n := s.newton
	if s.game.Constrained() {
		p.Multipliers, n = s.priced.multipliers(), s.priced.solver.newton
	}
	field := n.work
	if n.jacobian != nil {
		n.evaluate(x)
		field = n.jacobian.F
	} else {
		n.game.Field(game.At(s.episode, x), field)
	}
	for k, f := range field {
		if r := math.Abs(x[k] - min(max(x[k]-f, n.lo[k]), n.hi[k])); r > p.Residual {
			p.Residual = r
		}
	}
	return p
}
