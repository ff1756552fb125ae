package analysis

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// A family maps a few shares to a profile. In a small game each coordinate has its own. In a
// large one a random profile's averages never leave the middle, so all players stand at one
// level a column, but for one player, the focus, who stands at another.
type family struct {
	game       *game.Evaluator
	dimensions int
	levels     int // 0 for a small game
	focus      int
}

func newFamily(gm *game.Evaluator) family {
	if gm.Size <= mostSearched {
		return family{game: gm, dimensions: gm.Size}
	}
	last := gm.Groups[len(gm.Groups)-1]
	levels := min(last.FirstColumn+last.Dim(), 3)
	return family{game: gm, dimensions: 2 * levels, levels: levels}
}

func (f *family) placeEach(x []float64, episode, from, to int, share func(position int) float64) {
	box := f.game.Box(episode)
	for k := from; k < to; k++ {
		f.game.Pool.CheckAt(k)
		x[k] = box.Side(k).Sample(share(k))
	}
}

func (f *family) place(x []float64, episode int, shares []float64) {
	if f.levels == 0 {
		f.placeEach(x, episode, 0, len(x), func(k int) float64 { return shares[k] })
		return
	}
	for _, gr := range f.game.Groups {
		for d := range gr.Dim() {
			level := (gr.FirstColumn + d) % f.levels
			f.placeEach(x, episode, gr.Position(d, 0), gr.Position(d+1, 0), func(int) float64 { return shares[level] })
			if member := f.focus - gr.FirstPlayer; member >= 0 && member < gr.Size {
				f.placeEach(x, episode, gr.Position(d, member), gr.Position(d, member)+1, func(int) float64 { return shares[f.levels+level] })
			}
		}
	}
}

type candidate struct {
	value   float64
	episode int
	shares  []float64
}

func (s *survey) searchMonotonicityAndCoupling() {
	s.search(monotonicity, coupling)
	if worst := s.worst[monotonicity]; !s.constant && worst.X != nil {
		copy(s.x, worst.X)
		s.thorough = true
		s.probe(worst.Episode, monotonicity, nil)
		s.thorough = false
	}
}

// A sweep takes so many steps along each share.
const sweepSteps = 4

// sweep moves a candidate to the worst of some episodes, and then one share at a time to its worst level. So it
// crosses valleys and kinks, which a climb cannot. Further rounds are a compass search.
func (s *survey) sweep(c *candidate, quantity int, episodes []int, rounds int) {
	worsens := func(episode int) bool {
		s.family.place(s.x, episode, c.shares)
		value := s.probe(episode, quantity, c.shares)
		worse := value > c.value
		if worse {
			c.value, c.episode = value, episode
		}
		return worse
	}
	try := func(k int, share float64) {
		held := c.shares[k]
		c.shares[k] = min(max(share, 0), 1)
		if math.Abs(c.shares[k]-held) < 1e-9 || !worsens(c.episode) {
			c.shares[k] = held
		}
	}
	for _, episode := range episodes {
		worsens(episode)
	}
	for k := range c.shares {
		for step := range sweepSteps + 1 {
			try(k, float64(step)/sweepSteps)
		}
	}
	for reach := 0.5 / sweepSteps; rounds > 0 && reach > 1e-4; rounds-- {
		before := c.value
		for k := range c.shares {
			try(k, c.shares[k]+reach)
			try(k, c.shares[k]-reach)
		}
		if c.value <= before+1e-6*math.Abs(before) {
			reach /= 3
		}
	}
}

// sweepCoordinates sweeps the worst point with a share for each coordinate, if the budget allows. In a large
// game all players may differ there, and in any it may lie on a kink.
func (s *survey) sweepCoordinates(quantity int) {
	worst, family := s.worst[quantity], s.family
	rounds := min((s.probes/len(s.x)-sweepSteps)/2, 30)
	if family.levels == 0 && !s.kinked() || worst.X == nil || rounds < 2 {
		return
	}
	s.family.levels = 0
	s.sweep(&candidate{worst.Value, worst.Episode, s.sharesOf(worst.Episode, worst.X)}, quantity, nil, rounds)
	s.family = family
}

func (s *survey) kinked() bool {
	return slices.ContainsFunc(s.game.Cohorts, func(c *game.Formulas) bool { return !s.game.Graph.Smooth(c.Cost, graph.OnActions) })
}

// searchBeyondWindow follows the worst points outward along the open-ended actions, until the
// condition fails or the arithmetic does. If the condition survives, the window's values stand.
func (s *survey) searchBeyondWindow() {
	within, seen := s.worst, map[int][2]float64{}
	for quantity, w := range within {
		s.worst[quantity].X = slices.Clone(w.X)
		if w.X != nil {
			seen[w.Episode] = *s.byEpisode[w.Episode]
		}
	}
	defer func() {
		if rho, _ := s.rho(); Snap(rho, false) < 1 {
			s.worst = within
			for episode, values := range seen {
				*s.byEpisode[episode] = values
			}
		}
	}()
	for quantity, w := range within {
		episode, from := w.Episode, w.X
		lo, hi := s.game.Bounds(episode)
		for factor := 10.0; from != nil && factor <= 1e6; factor *= 10 {
			for k, x := range from {
				s.x[k] = x
				if x > 0 && hi[k] == inf || x < 0 && lo[k] == -inf {
					s.x[k] = factor * x
				}
			}
			before := s.worst[quantity].Value
			if rho, _ := s.rho(); rho >= 1 || !s.evaluate(episode) || !s.finite() || s.read(quantity, nil) <= before {
				break
			}
		}
	}
}

func (s *survey) search(quantities ...int) {
	if s.constant {
		picked, all := s.episodes.some(10*s.probes, s.game.Episodes)
		s.complete = all
		s.screen(picked, slices.Repeat([]float64{0.5}, s.family.dimensions), quantities)
		return
	}

	candidates := s.sample(quantities)
	for _, quantity := range quantities {
		s.refine(candidates[quantity], quantity)
	}
	if len(s.episodes.distinct) > 1 {
		s.compareEpisodes(quantities)
	}
	for _, quantity := range quantities {
		s.sweepCoordinates(quantity)
	}
}

// refine sweeps from many samples, and climbs from the worst ends. It skips most of the worst samples: they tend
// to lie on one hill, of one player and one episode.
func (s *survey) refine(candidates []candidate, quantity int) {
	const mostSweeps, stride, mostClimbs = 12, 5, 3
	worstFirst := func(a, b candidate) int { return cmp.Compare(b.value, a.value) }
	slices.SortStableFunc(candidates, worstFirst)
	few, _ := s.episodes.some(min(s.probes/40, 24), s.game.Episodes)
	sweeps := min(s.probes/max(100, 2*sweepSteps*s.family.dimensions), mostSweeps, len(candidates)/stride)
	s.family.focus = s.worst[quantity].Player
	for k := range sweeps {
		s.sweep(&candidates[k*stride], quantity, few, 0)
	}
	slices.SortStableFunc(candidates, worstFirst)
	candidates = slices.CompactFunc(candidates, func(a, b candidate) bool { return a.value == b.value })
	for _, c := range candidates[:min(len(candidates), max(sweeps, 1), mostClimbs)] {
		s.family.focus = s.worst[quantity].Player
		s.climb(c.episode, quantity, c.shares, 0.3)
	}
}

// compareEpisodes takes the worst points through many episodes. It climbs in the worst, and in that of the largest ratio.
func (s *survey) compareEpisodes(quantities []int) {
	picked, _ := s.episodes.some(min(s.probes/2, 4000), s.game.Episodes)
	quantities = slices.DeleteFunc(slices.Clone(quantities), func(quantity int) bool { return s.shares[quantity] == nil })
	for _, quantity := range quantities {
		s.family.focus = s.focus[quantity]
		s.screen(picked, slices.Clone(s.shares[quantity]), []int{quantity})
	}
	_, tightest := s.rho()
	for _, quantity := range quantities {
		for _, episode := range slices.Compact([]int{s.worst[quantity].Episode, tightest}) {
			s.family.focus = s.focus[quantity]
			s.climb(episode, quantity, slices.Clone(s.shares[quantity]), 0.3)
		}
	}
}

func (s *survey) screen(episodes []int, shares []float64, quantities []int) {
	for k, episode := range episodes {
		s.game.Pool.Report("analysing", k, len(episodes))
		if k == 0 || s.game.BoxMoves() {
			s.family.place(s.x, episode, shares)
		}
		if s.evaluate(episode) {
			for _, quantity := range quantities {
				s.read(quantity, shares)
			}
		}
	}
}

func (s *survey) sample(quantities []int) (candidates [2][]candidate) {
	count, k := min(s.probes, 60+30*s.family.dimensions), 0
	picked, _ := s.episodes.some(count, s.game.Episodes)
	visit := func(episode int, shares []float64) {
		if s.evaluate(episode) {
			for _, quantity := range quantities {
				if value := s.read(quantity, shares); shares != nil {
					candidates[quantity] = append(candidates[quantity], candidate{value, episode, slices.Clone(shares)})
				}
			}
		}
	}
	search.Samples(s.family.dimensions, count, func(shares []float64) {
		s.game.Pool.Report("analysing", k, count)
		episode := picked[k%len(picked)]
		s.family.focus, k = s.worst[quantities[k%len(quantities)]].Player, k+1
		s.family.place(s.x, episode, shares)
		visit(episode, shares)
	})
	if s.windowed && s.family.levels == 0 { // the start may lie in a speck of the window
		copy(s.x, s.game.Start())
		visit(1, s.sharesOf(1, s.x))
	}
	random := rand.New(rand.NewPCG(s.game.Seed, 1))
	for k := 0; k < count/4 && s.family.levels > 0; k++ { // neighbours who differ matter too
		s.family.placeEach(s.x, picked[k%len(picked)], 0, len(s.x), func(int) float64 {
			if k%2 == 0 {
				return float64(random.IntN(2))
			}
			return random.Float64()
		})
		visit(picked[k%len(picked)], nil)
	}
	return candidates
}

func (s *survey) climb(episode, quantity int, shares []float64, reach float64) {
	s.climbShares(func(shares []float64) float64 {
		s.family.place(s.x, episode, shares)
		return s.probe(episode, quantity, shares)
	}, shares, reach, min(s.probes/2, 25*(len(shares)+1)))
}

// climbShares refines a point of the unit cube toward a local maximum.
func (s *survey) climbShares(height func(shares []float64) float64, shares []float64, reach float64, calls int) {
	depth := search.Function{Value: func(shares []float64) float64 { return -height(shares) }, Noise: 1e-12}
	cube := slices.Repeat(search.Domain{{Hi: 1, Unit: 1}}, len(shares))
	search.Descend(depth, cube, search.Goal{Work: calls, Check: s.game.Pool.Check}, shares, reach)
}

// sharesOf inverts placeEach.
func (s *survey) sharesOf(episode int, x []float64) []float64 {
	shares, box := make([]float64, len(x)), s.game.Box(episode)
	for k, at := range x {
		shares[k] = box.Side(k).ShareOf(at)
	}
	return shares
}

// growsBeyondWindow reports whether the coupling keeps rising as open-ended actions do.
func (s *survey) growsBeyondWindow() bool {
	within := s.worst[coupling]
	if within.X == nil {
		return false
	}
	lo, hi := s.game.Bounds(within.Episode)
	for k, x := range within.X {
		s.x[k] = x
		if x > 0 && hi[k] == inf || x < 0 && lo[k] == math.Inf(-1) {
			s.x[k] = 4 * x
		}
	}
	return s.probe(within.Episode, coupling, nil) > 1.2*within.Value
}

// finite reports whether the Jacobian last evaluated is free of overflow.
func (s *survey) finite() bool {
	product := make([]float64, len(s.x))
	s.jacobian.Apply(product, slices.Repeat([]float64{1}, len(s.x)), game.Whole)
	return floats.Norm(product, 1) < 1e100 && floats.Norm(s.jacobian.F, 1) < 1e100
}
