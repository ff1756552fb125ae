package search

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/optimize"
)

// followRidge finishes a search that has no formula to place kinks and jumps. A descent stalls on one,
// although the cost may fall on along it, as a seller's does along the terms that a buyer just accepts.
func (s *searcher) followRidge() {
	if s.best.value == inf || s.stopped {
		return
	}
	value := func(point []float64) float64 { return s.sample(point, exactly) }
	e := &explorer{Function: Function{Value: value, Noise: 1e-15}, Goal: Goal{Work: math.MaxInt, Check: s.Check}, domain: s.domain[:s.count()]}
	e.best = trial{slices.Clone(s.best.point), e.sizes(s.best.point, 0.1), s.best.value}
	descended := e.best.value
	e.exchange()
	for k := 0; k < s.count() && s.count() <= mostEvolved; k++ {
		e.scanLine(k)
	}
	if e.best.value >= descended-1e-11*math.Abs(descended) && !s.roughAt(e.best.point) {
		return
	}
	for k := range e.domain {
		e.goldenSection(k)
	}
	if s.count() == 1 || s.count() > mostEvolved {
		return
	}
	for round := range 6 {
		before := e.best.value
		e.redraw(round)
		e.evolve(round)
		if e.best.value >= before-1e-11*math.Abs(before) {
			return
		}
	}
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
		h := 1e-3 * min(side.Size(point[k]), side.Hi-side.Lo)
		if side.Discrete() || h == 0 {
			continue
		}
		x := min(max(point[k], side.Lo+h), side.Hi-h)
		middle := at(k, x)
		long := at(k, x-h) + at(k, x+h) - 2*middle
		short := at(k, x-h/10) + at(k, x+h/10) - 2*middle
		if math.Abs(long-100*short) > 0.2*math.Abs(long)+1e-10*math.Abs(middle) {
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
		e.try(point, e.sizes(point, 0.1))
	}
}

// mostEvolved is the most sides for which the calls of evolve, which grow with their square, are affordable.
const mostEvolved = 8

// evolve runs the CMA evolution strategy (Hansen and Ostermeier, 2001) from the best point. It learns the
// direction of a ridge from the order of the values alone, so a jump is no harder than a kink.
func (e *explorer) evolve(seed int) {
	count := len(e.domain)
	method := &optimize.CmaEsChol{InitStepSize: 1, Population: 4 + 4*count, StopLogDet: math.NaN(), Src: rand.NewPCG(uint64(seed), 1)}
	e.runGonum(method, &optimize.Settings{
		FuncEvaluations: 2500 * count,
		Converger:       &optimize.FunctionConverge{Relative: 1e-15, Iterations: 30 + 10*count},
	})
}
