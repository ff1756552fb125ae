package search

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// descend moves a cell's point to a local minimiser of its piece, sets the weights, and reports
// whether the method converged. A switch that is not set stands as it does at the best point.
func (s *searcher) descend(c *cell) (converged bool) {
	if s.count() == 1 && !slices.Contains(s.binding, true) {
		c.point[0] = s.start[0] // of several minimisers, the nearest is wanted
	}
	return s.descendFromPoint(c)
}

func (s *searcher) descendFromPoint(c *cell) (converged bool) {
	for k, x := range c.point {
		c.point[k] = min(max(x, c.box[k].Lo), c.box[k].Hi)
	}
	if !s.unenclosed && s.bounds[0].Has(interval.Partial|interval.Infinite) {
		s.startWhereFinite(c)
	}

	s.weights = s.weights[:0]
	if !s.unenclosed && s.isFlat() {
		return true
	}
	return s.runLocal(c)
}

// startWhereFinite moves a cell's point, if need be, to the best point, the middle, or near the lowest corner.
func (s *searcher) startWhereFinite(c *cell) {
	for try := range 3 {
		if value, _ := s.evaluator.at(s.evaluator.program, c.point); math.Abs(value) < inf {
			return
		}
		s.middle(c.point, c)
		for k, x := range c.point {
			switch {
			case try == 0 && s.best.value < inf:
				c.point[k] = min(max(s.best.point[k], c.box[k].Lo), c.box[k].Hi)
			case try == 2:
				c.point[k] = c.box[k].Lo + (x-c.box[k].Lo)/float64(s.count()+1)
			}
		}
	}
}

func (s *searcher) runLocal(c *cell) (converged bool) {
	s.weights = s.weights[:0]
	linked := 0

	for k := range s.links {
		if s.binding[k] && s.isSet(c, k) {
			linked = 1
		}
	}
	if s.descenders[linked] == nil {
		s.descenders[linked] = s.newDescender(&s.given, linked == 1)
	}
	d := s.descenders[linked]
	frame := d.load()
	copy(frame, c.point)
	for k := range c.point {
		frame[d.ends[2*k]], frame[d.ends[2*k+1]] = c.box[k].Lo, c.box[k].Hi
	}
	truths := s.truthsAtBest()
	for k, state := range c.box[s.count():] {
		frame[d.states[k]], frame[d.signs[k]] = min(max(truths[k], state.Lo), state.Hi), s.sign(c, k)
	}
	d.memory.Rounds, d.memory.MostRounds = 0, max(s.Work/s.roundWork()/2, leastRounds)
	if s.Constraints != nil && !s.descended {
		d.memory.MostRounds = max(d.memory.MostRounds, leastFirstRounds)
	}
	converged = !d.local.Minimize(&d.memory, 1)
	s.descended = s.descended || converged
	s.lastDescender = d
	return s.takeDescent(c) && converged
}

// roundWork is that of one round of a local method, in interval operations.
func (s *searcher) roundWork() int { return s.survey.main.Cost()/4 + 10*s.count() }

// takeDescent sets a cell's point and the weights from the last descent, and reports whether that ended at a point.
func (s *searcher) takeDescent(c *cell) bool {
	d := s.lastDescender
	s.work += (2 + d.memory.Rounds) * s.roundWork()
	s.weights = s.weights[:0]
	if slices.ContainsFunc(d.memory.Frame[:s.count()], math.IsNaN) {
		return false
	}
	copy(c.point, d.memory.Frame)
	for _, slot := range d.local.Weights {
		s.weights = append(s.weights, d.memory.Frame[slot])
		s.weighted()
	}
	return true
}

// ease moves a cell's point from the end of a descent with weights to a better one for a tangent plane.
func (s *searcher) ease(c *cell) bool {
	d := s.lastDescender
	d.memory.Rounds = 0
	d.local.Ease(&d.memory)
	return s.takeDescent(c)
}

func (s *searcher) truthsAtBest() []float64 {
	if len(s.switches()) == 0 {
		return nil
	}
	point := s.start
	if s.best.value < inf {
		point = s.best.point
	}
	_, truths := s.evaluator.at(s.evaluator.program, point)
	return truths
}

// descendFreely moves a point to a local minimiser, with the switches as they stand there.
func (s *searcher) descendFreely(point []float64) {
	c := s.root(point)
	_, truths := s.evaluator.at(s.evaluator.program, point)
	for k, truth := range truths {
		c.box[s.count()+k].Lo, c.box[s.count()+k].Hi = truth, truth
	}
	for k := range s.binding {
		s.binding[k] = true
	}
	if s.unenclosed || s.narrow(c) {
		s.descendFromPoint(c)
		found := s.admit(c)
		copy(point, found.point)
		s.propose(found)
	}
	c.lower = inf
	s.close(c)
}

// admit makes a candidate of a cell's point: the nearest member, on the cell's side of each switch.
// A point from which the cost falls on into a neighbour is only sampled.
func (s *searcher) admit(c *cell) candidate {
	found := candidate{point: make([]float64, s.count()), weights: s.weights}
	for k, x := range c.point {
		found.point[k] = s.domain[k].Nearest(x)
	}
	var edges [][2][]float64 // the points just before and across the strict comparisons that it touches
	for k := range s.switches() {
		state := c.box[s.count()+k]
		if state.Lo != state.Hi {
			continue
		}
		strict := (state.Lo == 1) == (s.switches()[k].op == graph.Less)
		if strict && s.touches(found.point, k) {
			across := slices.Clone(found.point)
			s.cross(across, k, 1-state.Lo)
			before := slices.Clone(across)
			s.cross(before, k, state.Lo)
			edges = append(edges, [2][]float64{before, across})
		}
		s.cross(found.point, k, state.Lo)
	}
	before := s.best.value
	found.value = s.sample(found.point, s.solved())
	found.provisional = s.fallsOn(c, found.point)
	if !found.provisional && found.value < inf && (found.value < before || s.domain.Distance(found.point, s.best.point) < distinct) {
		s.best.weights = slices.Clone(s.weights)
	}
	for _, edge := range edges {
		inside, _ := s.evaluator.at(s.evaluator.program, edge[0])
		across := s.sample(edge[1], s.solved())
		found.open = found.open || across > max(found.value, inside)+s.margin(slackNoise)
	}
	s.best.open = s.best.open || found.open && found.value == s.best.value

	return found
}

// fallsOn reports whether a point lies on an end that a neighbour holds, and may fall on there.
func (s *searcher) fallsOn(c *cell, point []float64) bool {
	for k, x := range point {
		lower, upper := x == c.box[k].Lo && c.shared[k][0], x == c.box[k].Hi && c.shared[k][1]
		if !lower && !upper {
			continue
		}
		slope := s.encloseAt(point, 0)[1+k]
		if lower && slope.Lo > 0 || upper && slope.Hi < 0 || slices.Contains(s.binding, true) {
			return true
		}
	}
	return false
}

// steepest gives a switch's excess at a point, how much it changes as the variables move by their
// size, and the step that raises it by 1.
func (s *searcher) steepest(point []float64, k int) (excess, scale float64, step []float64) {
	l := &s.switches()[k]
	bounds := s.encloseAt(point, 0)[l.first:]
	step = make([]float64, len(point))
	for at, variable := range l.reads {
		size := s.domain[variable].Size(point[variable])
		slope := middleOf(bounds[1+at])
		step[variable] = slope * size * size
		scale = math.Hypot(scale, slope*size)
	}
	for variable := range step {
		step[variable] /= scale * scale
	}
	return middleOf(bounds[0]), scale, step
}

// touches reports whether a point lies where a switch flips, as far as a solver can tell.
func (s *searcher) touches(point []float64, k int) bool {
	if l := &s.switches()[k]; l.direction != 0 {
		return s.bounds[l.first+2].Contains(point[l.reads[0]])
	}
	excess, scale, _ := s.steepest(point, k)
	return math.Abs(excess) <= s.solved()*scale
}

// cross moves a point that touches a switch by as little as gives the switch the wanted value.
func (s *searcher) cross(point []float64, k int, wanted float64) {
	holds := func() bool {
		_, truths := s.evaluator.at(s.evaluator.program, point)
		return truths[k] == wanted
	}
	if holds() {
		return
	}
	from := slices.Clone(point)
	excess, scale, step := s.steepest(point, k)
	farthest := crossingMargin * s.solved()
	if !(math.Abs(excess) < farthest*scale) {
		return
	}
	for margin := 0.0; margin < farthest; margin = max(8*margin, leastCrossing) {
		for _, side := range [2]float64{-1, 1} {
			for variable, x := range from {
				to := x + (side*margin*scale-excess)*step[variable]
				if margin > 0 && to == x && step[variable] != 0 {
					to = math.Nextafter(x, side*step[variable]*inf)
				}
				point[variable] = s.domain[variable].Nearest(to)
			}
			if holds() {
				return
			}
		}
	}
	copy(point, from)
}
