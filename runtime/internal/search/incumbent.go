package search

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// A candidate is a point with its value.
type candidate struct {
	point []float64
	value float64
	// open is as in Minimum, and provisional says that the point is no local minimiser.
	open, provisional bool

	// weights are as in lagrangian.roles, or nil.
	weights []float64
}

// An incumbent is the best that a search has met.
type incumbent struct {
	best candidate
	// candidates holds the local minimisers. A mere sample near one must not win a tie with it.
	candidates []candidate
	// leader is the best of them, and noise the rounding at the best point, or NaN until it is needed.
	leader int
	// overflow is the point with the lowest enclosure among those whose value has overflowed.
	overflow candidate

	noise float64
	// spread is how far values may differ near the origin, or NaN until it is needed.
	spread float64
	// ties counts the looks at cells that can only tie.
	ties int
	// played is the value at the start, and infinite if that is not allowed.
	played float64
	// ceiling, unless it is −∞, is the value that all cells must be shown to lie above.
	ceiling float64
}

func (b *incumbent) forget() {
	b.best = candidate{point: b.best.point[:0], value: inf}
	b.overflow = candidate{point: b.overflow.point[:0], value: inf}
	b.candidates, b.leader = b.candidates[:0], -1
	b.noise, b.spread = 0, math.NaN()
	b.ties, b.ceiling = 0, -inf
}

// solved is how far the result of a solver may break a constraint, relative to its scale.
func (s *searcher) solved() float64 {
	if s.Numeric {
		return max(s.Tolerance, numericBreach)
	}
	return s.Tolerance
}

// encloseAt surveys a point, with the switches as they truly stand there, and room for a share of itself.
func (s *searcher) encloseAt(point []float64, share float64) []interval.Interval {
	for k, x := range point {
		side := s.domain[k]
		inset := min(x-side.Lo, side.Hi-x) // a bound may be singular
		room := min(share*math.Abs(x), max(negligible*inset, min(oneFloat*math.Abs(x), inset/100)))
		s.spot[k] = interval.Action(x-room, x+room)
	}
	if len(s.switches()) > 0 {
		_, switches := s.evaluator.at(s.evaluator.program, point)
		for k, state := range switches {
			s.spot[len(point)+k] = interval.Point(state)
		}
	}
	s.work += s.survey.main.Cost()
	return s.survey.over(s.spot, nil)
}

// roundingOf is how far rounding may move a candidate's value.
func (s *searcher) roundingOf(c candidate) float64 {
	noise := Resolution * math.Abs(c.value)
	if s.skipsEnclosures() {
		return noise
	}
	point := s.clearOfPoles(c.point)
	for _, share := range [2]float64{max(Resolution*min(s.headroom(point), 1), oneFloat), 0} {
		if z := s.encloseAt(point, share)[0]; z.Finite() && !z.Has(interval.Broken) {
			return noise + (z.Hi - z.Lo)
		}
	}
	return noise
}

// clearOfPoles moves a point a little off singular bounds, where rounding has no limit and would excuse anything.
func (s *searcher) clearOfPoles(point []float64) []float64 {
	if !s.Singular {
		return point
	}
	moved := make([]float64, len(point))
	for k, x := range point {
		side := s.domain[k]
		inset := argmin.CornerInset * min(side.Size(x), side.Hi-side.Lo)
		moved[k] = min(max(x, side.Lo+inset), side.Hi-inset)
	}
	return moved
}

// rounding is that of the best value.
func (s *searcher) rounding() float64 {
	if math.IsNaN(s.noise) {
		s.noise = s.roundingOf(s.best)
	}
	return s.noise
}

// headroom is how many times its rounding a point may move, before that is a move in earnest.
func (s *searcher) headroom(point []float64) float64 {
	times := inf
	for k, x := range point {
		times = min(times, mostBlur*s.domain[k].Stride()/(Resolution*math.Abs(x)))
	}
	return times
}

// excuse is so many times the rounding, and fewer far from 0, where a few floats span a well.
func (s *searcher) excuse(times float64) float64 {
	return min(times, max(s.headroom(s.best.point), 1)) * s.rounding()
}

// margin is excuse, as long as that is small for this cost.
func (s *searcher) margin(times float64) float64 {
	excuse := s.excuse(times)
	if excuse <= negligible*math.Abs(s.best.value) || s.skipsEnclosures() {
		return excuse
	}
	if math.IsNaN(s.spread) {
		for k, side := range s.domain {
			s.spot[k] = side.Range()
			if k < s.count() { // far out on a wide side, values are large for no reason
				from, to := side.nearOrigin()
				s.spot[k].Lo, s.spot[k].Hi = max(from, side.Lo), min(to, side.Hi)
			}
		}
		whole := s.survey.over(s.spot, nil)[0]
		s.spread = whole.Hi - whole.Lo
	}
	return min(excuse, mostSlack*s.spread)
}

// tied reports whether rounding explains the difference between two candidates' values.
func (s *searcher) tied(a, b candidate) bool {
	apart := math.Abs(a.value - b.value)
	if apart == 0 || apart <= s.margin(tieNoise) {
		return true
	}
	return apart <= vanishing*math.Abs(s.played) && apart <= tieNoise*(s.roundingOf(a)+s.roundingOf(b))
}

func (s *searcher) slack() float64 {
	if s.Certify {
		return max(s.Gap, s.margin(tieNoise))
	}
	return max(s.Gap, s.margin(slackNoise))
}

// sample gives the value at a point, which is infinite if that breaks a constraint by more than allowed.
func (s *searcher) sample(point []float64, allowed float64) float64 {
	value, _ := s.evaluator.at(s.evaluator.program, point)
	s.work += 1 + s.survey.main.Cost()/8
	breach := s.evaluator.breach()
	switch {
	case breach > allowed || breach > 0 && math.IsNaN(value):
		return inf
	case !(math.Abs(value) < inf) || math.IsNaN(breach):
		s.diagnose(point, value+breach)
		return inf
	case value < s.best.value:
		s.best = candidate{point: append(s.best.point[:0], point...), value: value, weights: s.best.weights}
		s.noise = math.NaN()
	}
	return value
}

// diagnose fails the search at a point whose value is no number, unless it is a wall, or an overflow
// that may prove too high to matter.
func (s *searcher) diagnose(point []float64, value float64) {
	bounds := s.encloseAt(point, 0)
	z := bounds[0]
	overflows := slices.ContainsFunc(bounds, func(z interval.Interval) bool { return z.Has(interval.Overflow) })
	switch {
	case z.Has(interval.Overflow) && !z.Has(interval.Infinite|interval.Partial) && z.Lo > -inf:
		if z.Lo <= s.overflow.value {
			s.overflow = candidate{point: append(s.overflow.point[:0], point...), value: z.Lo}
		}
	case value == -inf:
		s.fail(Unbounded, point)
	case math.IsNaN(value) && (!overflows || s.inWindow(point)):
		s.fail(Undefined, point)
	}
}

func (s *searcher) inWindow(point []float64) bool {
	for k, x := range point {
		if from, to := s.domain[k].Window(); x < from || x > to {
			return false
		}
	}
	return true
}

// propose keeps a local minimiser that has been sampled, if it may be the best.
func (s *searcher) propose(c candidate) {
	if c.provisional || c.value == inf || !s.tied(c, s.best) {
		return
	}
	c.point, c.weights = slices.Clone(c.point), slices.Clone(c.weights)
	if s.leader < 0 || s.prefers(c, s.candidates[s.leader]) {
		s.leader = len(s.candidates)
	}
	s.candidates = append(s.candidates, c)
}

// prefers orders candidates by value and, in a tie, by distance from the start.
func (s *searcher) prefers(a, b candidate) bool {
	if !s.tied(a, b) || s.domain.Distance(a.point, b.point) < samePoint {
		return a.value < b.value
	}
	return floats.Distance(a.point, s.start, 2) < floats.Distance(b.point, s.start, 2)
}

// wanted implements examiner.
func (s *searcher) wanted(c *cell) bool {
	if c.lower == inf || c.lower > max(s.best.value, s.ceiling) && c.lower > s.best.value+s.margin(tieNoise) {
		return false
	}
	if s.best.value == inf {
		return true
	}
	for k, x := range s.best.point {
		side, reach := s.domain[k], Farthest*s.domain[k].Size(x)
		if side.Hi == inf && c.box[k].Lo >= x+reach || side.Lo == -inf && c.box[k].Hi <= x-reach {
			c.lower, s.truncated = inf, true
			return false
		}
	}
	if s.ceiling > -inf {
		return c.lower <= s.ceiling
	}
	if s.Certify {
		return c.lower < s.best.value-s.slack()
	}
	if s.leader < 0 || c.lower < s.candidates[s.leader].value-s.slack() {
		return true
	}
	// Only a tie is left to find, which matters if it is nearer.
	s.ties++
	return s.Class == argmin.Unknown && s.ties < mostTies && s.nearerThanLeader(c)
}

func (s *searcher) nearerThanLeader(c *cell) bool {
	squares := 0.0
	for k, x := range s.start {
		away := max(c.box[k].Lo-x, x-c.box[k].Hi, 0)
		squares += away * away
	}
	nearer := 1 - Resolution
	if s.count() > 1 { // cells would multiply along a curve of minimisers
		nearer = 0.99
	}
	return math.Sqrt(squares) < nearer*floats.Distance(s.candidates[s.leader].point, s.start, 2)
}

// choose takes, among the minimisers that tie, the one nearest the start.
func (s *searcher) choose() candidate {
	start := candidate{point: s.start, value: s.played}
	if s.best.value == inf {
		return start
	}
	chosen := s.best
	if s.leader >= 0 && (s.candidates[s.leader].value <= s.best.value+s.slack() || s.tied(s.candidates[s.leader], s.best)) {
		chosen = s.candidates[s.leader]
	}
	// A start that ties with a distant minimiser, or with its neighbour, is one itself.
	distance := s.domain.Distance(chosen.point, s.start)
	if s.played <= chosen.value && (distance > distinct || distance < Resolution && !chosen.open) {
		return start
	}
	return chosen
}
