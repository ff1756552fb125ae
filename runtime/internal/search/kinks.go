package search

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/optimize"
)

// followKinks finishes a search that has no formula to place kinks and jumps. A descent stalls on one,
// although the cost may fall on along it, as a seller's does along the terms that a buyer just accepts.
func (s *searcher) followKinks() {
	if s.best.value == inf || s.stopped {
		return
	}
	e := s.explorerAt(s.best)
	gained := func(before float64) bool { return e.best.value < before-leastGain*math.Abs(before) }
	descended := e.best.value
	e.exchange()
	halvings := mostHalvings
	if s.count() > mostEvolved { // enough to find another valley, though not the foot of a jump
		halvings /= s.count()
	}
	for k := 0; k < s.count() && s.count() <= mostScanned; k++ {
		e.scanLine(k, fineCells, halvings)
	}
	if !gained(descended) && !s.roughAt(e.best.point) {
		return
	}
	for k := range e.domain {
		e.goldenSection(k)
	}
	if s.count() == 1 || s.count() > mostEvolved {
		return
	}
	for round := range mostEvolutions {
		before := e.best.value
		e.redraw(round)
		e.evolve(round)
		if !gained(before) {
			return
		}
	}
}

// explorerAt samples the cost from a point on, with no budget.
func (s *searcher) explorerAt(c candidate) *explorer {
	value := func(point []float64) float64 { return s.sample(point, exactly) }
	e := newExplorer(Function{Value: value, Noise: Resolution}, s.domain[:s.count()], Goal{Work: math.MaxInt, Check: s.Check})
	e.best = trial{slices.Clone(c.point), e.sizes(c.point, valleyShare), c.value}
	return e
}

// roughAt reports whether a kink or jump lies near a point: there second differences do not shrink with the
// square of their step.
func (s *searcher) roughAt(point []float64) bool {
	point = slices.Clone(point)
	at := func(k int, x float64) float64 {
		before := point[k]
		point[k] = x
		value, _ := s.evaluator.at(s.evaluator.program, point)
		point[k] = before
		return value
	}
	for k, side := range s.domain[:s.count()] {
		h := roughStep * min(side.Size(point[k]), side.Hi-side.Lo)
		if side.Discrete() || h == 0 {
			continue
		}
		x := min(max(point[k], side.Lo+h), side.Hi-h)
		middle := at(k, x)
		long := at(k, x-h) + at(k, x+h) - 2*middle
		short := at(k, x-h/10) + at(k, x+h/10) - 2*middle
		if math.Abs(long-100*short) > math.Abs(long)/5+roughNoise*math.Abs(middle) {
			return true
		}
	}
	return false
}

// redraw samples two sides at a time afresh, with the others at the best point. That finds a second offer
// worth making, where any one change to it would go unnoticed.
func (e *explorer) redraw(seed int) {
	count, random := len(e.domain), rand.New(rand.NewPCG(uint64(seed), 0))
	for range 200 * count * (count - 2) {
		point := slices.Clone(e.best.point)
		for _, k := range random.Perm(count)[:2] {
			point[k] = e.domain[k].Sample(random.Float64())
		}
		e.try(point, e.sizes(point, valleyShare))
	}
}

// evolve runs the CMA evolution strategy (Hansen and Ostermeier, 2001) from the best point. It learns the
// direction of a kink from the order of the values alone, so a jump is no harder than a kink.
func (e *explorer) evolve(seed int) {
	count := len(e.domain)
	method := &optimize.CmaEsChol{InitStepSize: 1, Population: 4 + 4*count, StopLogDet: math.NaN(), Src: rand.NewPCG(uint64(seed), 1)}
	e.runGonum(method, &optimize.Settings{
		FuncEvaluations: 2500 * count,
		Converger:       &optimize.FunctionConverge{Relative: Resolution, Iterations: 30 + 10*count},
	})
}
