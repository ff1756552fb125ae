// Package nash proposes equilibria and optima. One driver tries a short table of methods from a few
// starts, and takes a profile only once the judge in package proof has passed it, or its multipliers show
// it to be an equilibrium of a convex game.
package nash

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/proof"
	"github.com/bestreply/bestreply/runtime/internal/reply"
)

// Point is a profile whose players' best replies are known.
type Point struct {
	Episode    int
	X, Replies []float64
	// Gains is by player.
	Gains  []float64
	Doubts reply.Doubts
	// Multipliers runs over each group's own constraints, by member, and then the shared ones.
	Multipliers [][]float64
	// Residual is ‖x − P(x − F(x))‖∞.
	Residual float64

	// gap is worked out on demand.
	gap *proof.Gap
	// unreplied says that the actions themselves stand for the replies, as their weights suggest.
	unreplied bool
}

// Gain is the most that any player gains by their reply, and who does.
func (p *Point) Gain() (gain float64, player int) {
	player = floats.MaxIdx(p.Gains)
	if p.Doubts.Open >= 0 && p.Gains[player] <= 0 {
		player = p.Doubts.Open
	}
	return p.Gains[player], player
}

// NotFound is the end of a search without an equilibrium, with the profile that came closest.
type NotFound struct {
	Closest *Point
	Starts  int
	// Proved says that there is none.
	Proved bool
}

func (*NotFound) Error() string { return "no equilibrium found" }

// Solver finds the equilibria of one game.
type Solver struct {
	game   *reply.Game
	judge  *proof.Judge
	newton *newton
	random *rand.Rand

	episode int
	box     game.Box
	// accepted is the last profile that the judge has passed, and closest the best that it has not.
	accepted, closest *Point
	// lead is a profile that the judge has found on its way, from which to start next.
	lead []float64
	// obstacle is the first sign that there is no answer: a reply without end, or a constraint unmet.
	obstacle error

	// These take a while to find.
	convexSets, strict, hasLongPlans, hasLargeBlocks, suitsJacobi func() bool

	contraction contraction
	// These are made on demand.
	multipliers *multipliers
	lifted      *lifted
	continuous  *continuous
	shrunk      map[*reply.Game]*Solver
}

// New makes a solver.
func New(gm *reply.Game) *Solver {
	s := &Solver{game: gm, judge: proof.NewJudge(gm), newton: newNewton(gm.Evaluator, mostDense)}
	s.convexSets = lazily(gm.ConvexSets)
	s.strict = lazily(gm.Strict)
	s.hasLongPlans = lazily(s.findLongPlans)
	s.suitsJacobi = lazily(s.findSuitsJacobi)
	s.hasLargeBlocks = lazily(s.findLargeBlocks)
	return s
}

// lazily is sync.OnceValue, but tries again after a failure such as a time-out.
func lazily(find func() bool) func() bool {
	var found *bool
	return func() bool {
		if found == nil {
			found = new(find())
		}
		return *found
	}
}

func (s *Solver) aim(episode int) {
	s.episode = episode
	s.accepted, s.closest = nil, nil
	s.lead, s.obstacle = nil, nil
	if s.lifted != nil { // the parameters may have changed
		s.lifted.episode = 0
	}
	if s.continuous != nil {
		s.continuous.failures = nil
	}
	s.newton.aim(episode)
	s.box = s.newton.Box
}

func (s *Solver) at(x []float64) game.Point { return game.At(s.episode, x) }

// Solve finds an equilibrium of an episode, near start if it can. Its error is a *NotFound, or the
// *game.Fault that stood in the way.
func (s *Solver) Solve(episode int, start []float64) (*Point, error) {
	found, err := s.solve(episode, start)
	if err != nil {
		return nil, err
	}
	if smaller := s.suited(episode, found.X); smaller != s {
		return smaller.Solve(episode, found.X)
	}
	return found, nil
}

// suited is the solver whose units suit a profile.
func (s *Solver) suited(episode int, x []float64) *Solver {
	gm := s.game.Shrunk(game.At(episode, x))
	if gm == s.game {
		return s
	}
	if s.shrunk == nil {
		s.shrunk = map[*reply.Game]*Solver{}
	}
	if s.shrunk[gm] == nil {
		s.shrunk[gm] = New(gm)
	}
	return s.shrunk[gm]
}

func (s *Solver) solve(episode int, start []float64) (*Point, error) {
	s.aim(episode)
	x := kernel.Floats(len(start))
	copy(x, start)
	s.game.Project(episode, x)
	s.contraction.failures = 0
	starts := min(max(startCoordinates/s.game.Size, fewestStarts), mostStarts)
	searched := s.searched()
	none := false
	if s.game.Staged {
		starts = min(starts, stagedStarts)
	}
	for k := range starts {
		if k > 0 {
			s.game.Pool.Report("searching for an equilibrium", k, starts)
			s.scatter(x, k)
		}
		if s.attempt(x, k == 0) {
			return s.finish(x), nil
		}
		if s.withinQuadrature() {
			s.accepted = s.closest
			return s.finish(s.closest.X), nil
		}
		if k == 0 {
			s.checkFeasible()
		}
		if k == 0 && !s.hopeless() {
			found, complete := s.enumerate()
			if len(found) > 0 {
				return slices.MinFunc(found, nearestTo(start)), nil
			}
			none = complete
		}
		obstructed := s.obstacle != nil && k >= obstructedStarts
		exhausted := k+1 >= fewestStarts && s.searched()-searched > searchWork
		if none || s.hopeless() || obstructed || exhausted {
			starts = k + 1
			break
		}
	}
	if !none && s.pinpoint(x) {
		return s.finish(x), nil
	}
	if s.obstacle != nil {
		return nil, s.obstacle
	}
	return nil, &NotFound{s.closest, starts, none && !s.game.Estimated()}
}

// withinQuadrature reports whether the closest profile is as good as means that ripple can tell. There
// each reply may find a slightly better trough nearby.
func (s *Solver) withinQuadrature() bool {
	gm, p := s.game, s.closest
	if !gm.Rippled || p == nil || gm.Constrained() || gm.Discrete() {
		return false
	}
	for k, x := range p.X {
		if math.Abs(x-p.Replies[k]) > math.Sqrt(gm.Aim)*s.box.Plausible(k, x, 1) {
			return false
		}
	}
	return floats.Max(p.Gains) <= gm.Aim*gm.Extent
}

// searched counts the operations of global replies so far, also those in the augmented game.
func (s *Solver) searched() int64 {
	if s.multipliers == nil {
		return s.game.Searched()
	}
	return s.game.Searched() + s.multipliers.inner.searched()
}

// Follow moves an equilibrium of one episode to one of the next, in place, and gives its multipliers. Its
// error is as for Solve.
func (s *Solver) Follow(episode int, x []float64) (multipliers [][]float64, err error) {
	s = s.suited(episode, x)
	s.aim(episode)
	s.game.Project(episode, x)
	warm := s.multipliers != nil && s.multipliers.solution != nil
	if s.weighted() && (!warm || s.lift().smooth) && s.solveLifted(x, true) && s.accept(x) {
		return s.lifted.Multipliers(s.lifted.z), nil
	}
	if s.game.Constrained() && !s.game.Discrete() {
		if s.byMultipliers(x, true, warm) {
			return s.multipliers.ofConstraints(), nil
		}
	} else if s.game.Worst() <= argmin.Smooth {
		if s.contract(x) || s.newton.solve(x, mostFollowingSteps) && s.trustStationary(x) {
			return nil, nil
		}
	}
	found, err := s.Solve(episode, x)
	if err != nil {
		return nil, err
	}
	copy(x, found.X)
	return found.Multipliers, nil
}

// Nearby moves x to where the first-order conditions of a game without constraints hold, and reports whether
// that is within a share of the actions' sizes. No judge sees it.
func (s *Solver) Nearby(episode int, x []float64, share float64) bool {
	if s.game.Constrained() || s.game.Discrete() {
		return false
	}
	s.aim(episode)
	from := slices.Clone(x)
	s.game.Project(episode, x)
	if !s.newton.solve(x, mostNearbySteps) {
		return false
	}
	for k, was := range from {
		if math.Abs(x[k]-was) > share*s.box.Size(k, was) {
			return false
		}
	}
	return true
}

// Forget drops the warm start that Follow keeps, so that the same calls give the same digits again.
func (s *Solver) Forget() {
	for _, smaller := range s.shrunk {
		smaller.Forget()
	}
	s.contraction.failures = 0
	if s.lifted != nil {
		s.lifted.solved = false
	}
	if s.multipliers != nil {
		s.multipliers.solution = nil
	}
}

// trustStationary reports whether a stationary point of convex costs is an equilibrium. On a singular boundary
// only the judge can tell.
func (s *Solver) trustStationary(x []float64) bool {
	return !s.game.Singular || s.interior(x) || s.accept(x)
}

func (s *Solver) interior(x []float64) bool {
	for k, unit := range s.box.Units {
		if min(x[k]-s.box.Lo[k], s.box.Hi[k]-x[k]) < nearBoundary*unit {
			return false
		}
	}
	return true
}

// Scattered reports whether the seed has had a say in any answer.
func (s *Solver) Scattered() bool { return s.random != nil }

// scatter sets x to the k-th seeded start, which often has some actions on a bound.
func (s *Solver) scatter(x []float64, k int) {
	if k == 1 || s.random == nil {
		s.random = rand.New(rand.NewPCG(s.game.Seed, uint64(s.episode)))
	}
	if s.lead != nil {
		copy(x, s.lead)
		s.lead = nil
		return
	}
	onBound := s.random.Float64() * graph.Truth(k%2 == 0)
	for at := range x {
		share := s.random.Float64()
		if s.random.Float64() < onBound {
			share = math.Round(share)
		}
		x[at] = s.box.Side(at).Sample(share)
	}
}

// reply has the judge find the replies and gains at x, and reports whether all exist.
func (s *Solver) reply(x, from []float64) bool {
	exist := s.judge.Reply(s.at(x), from)
	s.noteObstacle()
	return exist
}

func (s *Solver) noteObstacle() {
	if s.obstacle == nil {
		s.obstacle = s.judge.Obstacle
	}
}

// accept asks the judge. Where a reply was only searched, the judge searches further before it answers.
func (s *Solver) accept(x []float64) bool {
	if s.accepted != nil && slices.Equal(s.accepted.X, x) {
		return true
	}
	if s.box.Remote(x) && s.game.Outgrown(s.episode) {
		s.newton.aim(s.episode)
		s.box = s.newton.Box
	}
	if passed, decided := s.judgeByWeights(x); decided {
		return passed
	}
	passed := s.judge.Screen(s.at(x))
	s.noteObstacle()
	if !passed {
		if s.judge.Obstacle == nil && (s.closest == nil || floats.Max(s.judge.Gains) < floats.Max(s.closest.Gains)) {
			s.closest = s.judged(x)
		}
		return false
	}
	p := s.judged(x)
	if s.lifted.solvedAt(s.episode, x) {
		p.Multipliers = s.lifted.Multipliers(s.lifted.z)
	}
	searched := p.Doubts.Unproved >= 0 && s.game.Worst() == argmin.Unknown
	// Under constraints, a local method may be caught on a singular boundary even where the cost is convex.
	caught := s.game.Singular && s.game.Constrained() && !s.interior(x)
	if (searched || caught) && !s.game.Staged && s.Gap(p).Better != nil {
		s.lead = p.gap.Better
		return false
	}
	s.accepted = p
	return true
}

// judged is the profile that the judge saw last.
func (s *Solver) judged(x []float64) *Point {
	j := s.judge
	return &Point{Episode: s.episode, X: slices.Clone(x), Replies: slices.Clone(j.Replies), Gains: slices.Clone(j.Gains), Doubts: j.Doubts}
}

// Gap is what the judge proves of the gains at an equilibrium.
func (s *Solver) Gap(p *Point) proof.Gap {
	if p.gap == nil {
		s = s.suited(p.Episode, p.X)
		p.gap = new(s.judge.Gap(game.At(p.Episode, p.X), p.Multipliers))
		if p.unreplied && !p.gap.Proved() && s.judge.Reply(game.At(p.Episode, p.X), nil) {
			p.Replies = slices.Clone(s.judge.Replies)
			p.Gains = slices.Clone(s.judge.Gains)
		}
	}
	return *p.gap
}

// Unproved is the first player whose reply at an equilibrium is only searched, or −1. It spares a proof
// that has next to no chance.
func (s *Solver) Unproved(p *Point) int {
	if p.Doubts.Unproved < 0 || p.unreplied {
		return p.Doubts.Unproved
	}
	return s.Gap(p).Unproved
}

// finish describes the profile just accepted.
func (s *Solver) finish(x []float64) *Point {
	if s.game.Constrained() && !s.game.Discrete() && !s.lifted.solvedAt(s.episode, x) {
		s.polish(x)
	}
	s.placeKinks(x)
	p, field := s.accepted, s.newton.work
	switch {
	case s.game.Discrete():
		p.Multipliers = s.discreteMultipliers(x)
		copy(field, x)
		floats.Sub(field, p.Replies)
	case s.lifted.solvedAt(s.episode, x):
		p.Multipliers = s.lifted.Multipliers(s.lifted.z)
		field = s.lifted.field()[:len(x)]
	case s.multipliers.solvedAt(x):
		s.multipliers.Field(s.at(x), field)
	case s.game.Constrained():
		copy(field, x)
		floats.Sub(field, p.Replies)
	case s.suitsJacobi():
		s.game.JacobiStep(s.at(x), s.newton.trial, field)
	case s.newton.jacobian != nil:
		s.newton.evaluate(x)
		field = s.newton.jacobian.F
	default:
		s.game.Field(s.at(x), field)
	}
	for k, f := range field {
		if r := math.Abs(x[k] - min(max(x[k]-f, s.box.Lo[k]), s.box.Hi[k])); r > p.Residual {
			p.Residual = r
		}
	}
	s.absorbRounding(p)
	return p
}
