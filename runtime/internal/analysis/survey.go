package analysis

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// The quantities that a survey maximises.
const (
	monotonicity = iota // −m
	coupling            // L
)

const (
	// mostSearched is the largest profile whose every coordinate is searched and proved over.
	mostSearched = 24
	// mostDense is the largest whose Jacobian is written out.
	mostDense = 300
	// surveyWork is the budget of operations for one stage of a search.
	surveyWork = 4e7
)

// stagedProbes is the budget of probes times coordinates, for a game with later stages.
const stagedProbes = 400

// A survey evaluates the Jacobian at chosen points, and remembers the worst of all it has seen.
// Each value seen is attained, so it bounds the truth from the harmless side.
type survey struct {
	game     *game.Evaluator
	jacobian game.Symbolic
	episodes episodes
	// constant says that the Jacobian does not depend on the profile; complete, that it was
	// then computed in full for every episode.
	constant, complete, windowed bool
	// thorough makes eigenvalues settle, where a search needs them only roughly.
	thorough bool
	// probes is how many evaluations the budget of one stage allows.
	probes int
	// rootOfRivals is sqrt(N−1).
	rootOfRivals float64

	x      []float64
	free   []bool
	aimed  int
	dense  []float64
	packed []float64
	family family

	worst     [2]Worst
	shares    [2][]float64 // of the worst points, where they are of the family
	focus     [2]int
	byEpisode map[int]*[2]float64
	own       ownBlocks
	pairs     *pairs
}

func newSurvey(gm *game.Evaluator, compile func(rounds int) game.Symbolic) *survey {
	s := &survey{game: gm, jacobian: compile(300), x: kernel.Floats(gm.Size), free: make([]bool, gm.Size), byEpisode: map[int]*[2]float64{}}
	expressions := s.jacobian.Expressions()
	s.constant = !movesWithActions(gm.Graph, expressions)
	s.episodes = findEpisodes(gm, expressions)
	s.probes = max(int(surveyWork/float64(s.jacobian.Work()+min(gm.Size, 60)*gm.Size*10)), 8)
	if gm.Staged { // each probe solves the later stages many times
		s.probes = min(s.probes, max(stagedProbes/max(gm.Size, 4), 8))
	}
	s.worst = [2]Worst{{Value: -inf, Episode: 1}, {Value: -inf, Episode: 1}}
	lo, hi := gm.Bounds(1)
	s.windowed = slices.Contains(lo, -inf) || slices.Contains(hi, inf)
	s.family = newFamily(gm)
	s.rootOfRivals = math.Sqrt(float64(max(choosers(gm)-1, 0)))
	if s.jacobian.F != nil {
		if gm.Size <= mostDense {
			s.dense = make([]float64, gm.Size*gm.Size)
			s.packed = make([]float64, gm.Size*gm.Size)
		}
		s.own.least = slices.Repeat([]float64{inf}, gm.Players)
		s.pairs = newPairs(s)
	}
	return s
}

// choosers counts the players who may have a choice. One who owns no entry has none.
func choosers(gm *game.Evaluator) (count int) {
	lo, hi := gm.Bounds(1)
	for _, gr := range gm.Groups {
		for member := range gr.Size {
			for d := range gr.Dim() {
				if k := gr.Position(d, member); lo[k] < hi[k] || gm.BoxMoves() {
					count++
					break
				}
			}
		}
	}
	return count
}

// evaluate computes the Jacobian at s.x, and reports whether all costs are finite there.
func (s *survey) evaluate(episode int) bool {
	gm := s.game
	if lo, hi := gm.Bounds(episode); s.aimed == 0 || gm.BoxMoves() {
		for k := range s.free {
			s.free[k] = lo[k] < hi[k]
		}
	}
	s.aimed = episode
	gm.Pool.Check()
	at := game.At(episode, s.x)
	s.jacobian.Evaluate(at)
	if floats.HasNaN(s.jacobian.F) {
		costs := make([]float64, gm.Players)
		gm.Costs(at, costs, nil)
		if slices.Contains(costs, inf) {
			return false
		}
	}
	if s.dense != nil {
		s.jacobian.Dense(s.dense)
	}
	return true
}

// probe evaluates a quantity at s.x, and records it.
func (s *survey) probe(episode, quantity int, shares []float64) float64 {
	if !s.evaluate(episode) {
		return -inf
	}
	return s.read(quantity, shares)
}

// read records a quantity of the Jacobian last evaluated.
func (s *survey) read(quantity int, shares []float64) float64 {
	var value float64
	var player int
	if quantity == coupling {
		value, player = s.jacobian.Coupling(s.free)
	} else {
		value, player = s.leastEigenvalue()
		value = -value
	}
	if s.game.Singular && value > 1e14 { // the limit on the boundary, seen from slightly inside
		value = inf
	}
	seen := s.byEpisode[s.aimed]
	if seen == nil {
		seen = &[2]float64{-inf, 0}
		s.byEpisode[s.aimed] = seen
	}
	seen[quantity] = max(seen[quantity], value)
	if w := &s.worst[quantity]; value > w.Value {
		*w = Worst{value, s.aimed, append(w.X[:0], s.x...), player}
		if shares != nil {
			s.shares[quantity], s.focus[quantity] = append(s.shares[quantity][:0], shares...), s.family.focus
		}
	}
	return value
}

func (s *survey) leastEigenvalue() (least float64, player int) {
	least, player = s.own.see(s)
	n, size := 0, s.game.Size
	if s.dense == nil || size > 60 && !s.constant {
		return min(least, s.lanczos()), player
	}
	packed := s.packed[:0]
	for r := range size {
		for k := 0; k < size && s.free[r]; k++ {
			if s.free[k] {
				packed = append(packed, (s.dense[r*size+k]+s.dense[k*size+r])/2)
			}
		}
		if s.free[r] {
			n++
		}
	}
	if n == 0 {
		return inf, player
	}
	joint, largest := interval.SymmetricExtremes(packed, n)
	if math.Abs(joint) <= 1e-14*float64(n)*math.Abs(largest) && math.Abs(largest) < 1e6*math.Abs(least) {
		joint = 0
	}
	return min(least, joint), player
}

func (s *survey) lanczos() float64 {
	start := make([]float64, len(s.x))
	s.jacobian.Diagonal(start)
	softest := inf
	for k, free := range s.free {
		if free {
			softest = min(softest, start[k])
		}
	}
	for k, curvature := range start {
		start[k] = 0
		if s.free[k] {
			start[k] = (0.3 + math.Sin(float64(k*k%8191))) / (1e-3*math.Abs(softest) + 1e-300 + (curvature - softest))
		}
	}
	if size := floats.Norm(start, inf); size > 0 {
		floats.Scale(1/size, start)
	} else {
		return inf
	}
	steps, tolerance := min(max(s.probes/2, 10), 40), 1e-5
	if s.constant {
		steps, tolerance = min(max(40*s.probes/len(s.episodes.distinct), 30), 3000), 1e-12
	} else if s.thorough {
		steps, tolerance = min(max(5*s.probes, 60), 1500), 1e-9
	}
	least, largest, settled := lanczos(func(out, v []float64) {
		clear(out)
		s.jacobian.Apply(out, v, game.Whole)
		s.jacobian.Apply(out, v, game.Whole|game.Transposed)
		for k, free := range s.free {
			out[k] /= 2
			if !free {
				out[k] = 0
			}
		}
	}, start, steps, tolerance)
	s.complete = s.complete && settled
	if largest > 1e12*math.Abs(softest) && softest != 0 { // rounding has drowned the least eigenvalue
		return inf
	}
	if math.Abs(least) <= 1e-13*math.Abs(largest) {
		return 0
	}
	return least
}

// ownBlocks tracks the least eigenvalue of each player's own block.
type ownBlocks struct {
	least []float64
	now   []float64 // at the last point seen
}

func (o *ownBlocks) see(s *survey) (least float64, softest int) {
	least = inf
	if o.now == nil {
		o.now = make([]float64, len(o.least))
	}
	var last []float64
	var lastValue float64
	s.jacobian.EachOwn(s.free, func(player int, block []float64, positions []int) {
		switch {
		case len(block) == 0:
			lastValue, last = inf, last[:0]
		case len(block) == 1:
			lastValue, last = block[0], last[:0]
		case !slices.Equal(block, last):
			last = append(last[:0], block...)
			n := len(positions)
			s.game.Pool.Await(n*n*n, func() { lastValue, _ = interval.SymmetricExtremes(block, n) })
		}
		if math.IsNaN(lastValue) {
			lastValue = -inf
		}
		o.now[player], o.least[player] = lastValue, min(o.least[player], lastValue)
		if lastValue < least {
			least, softest = lastValue, player
		}
	})
	s.pairs.see()
	return least, softest
}

// rho is the largest ratio in any episode seen, and which that is.
func (s *survey) rho() (rho float64, episode int) {
	episode, rho = 1, -1
	for t, seen := range s.byEpisode {
		ratio := inf
		if m := -seen[monotonicity]; m > 0 && seen[coupling] < inf {
			ratio = seen[coupling] * s.rootOfRivals / m
		}
		if ratio > rho || ratio == rho && t < episode {
			rho, episode = ratio, t
		}
	}
	if rho < 0 { // no profile tried had finite costs
		return inf, 1
	}
	return rho, episode
}
