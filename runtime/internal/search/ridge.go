package search

import (
	"cmp"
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
	for k := 0; k < s.count() && s.count() <= mostEvolved; k++ {
		e.tryJumps(k)
	}
	if !s.roughAt(e.best.point) {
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

// tryJumps tries both sides of the largest jumps on a line through the best point. The least value often
// lies there, in a valley too narrow for samples.
func (e *explorer) tryJumps(k int) {
	const cells, mostJumps = 48, 4
	side, through := e.domain[k], e.best
	from, to := side.Window()
	if side.Discrete() || from == to {
		return
	}
	at := func(x float64) float64 {
		point := slices.Clone(through.point)
		point[k] = x
		return e.try(point, through.reach).value
	}
	width, values := (to-from)/cells, make([]float64, cells+1)
	for n := range values {
		values[n] = at(from + float64(n)*width)
	}
	// A jump is what a cell's rise has beyond the median among it and its neighbours.
	type jump struct{ lo, hi, left, right, slope, size float64 }
	var jumps []jump
	for n := range cells {
		first := min(max(n-1, 0), cells-3)
		rises := []float64{values[first+1] - values[first], values[first+2] - values[first+1], values[first+3] - values[first+2]}
		slices.Sort(rises)
		if size := math.Abs(values[n+1] - values[n] - rises[1]); size > 1e-10*math.Abs(values[n]) && size < inf {
			lo := from + float64(n)*width
			jumps = append(jumps, jump{lo, lo + width, values[n], values[n+1], rises[1] / width, size})
		}
	}
	slices.SortFunc(jumps, func(a, b jump) int { return cmp.Compare(b.size, a.size) })
	for _, j := range jumps[:min(len(jumps), mostJumps)] {
		for size := j.size; size > j.size/4 && j.hi-j.lo > e.Noise*max(side.Size(j.lo), math.Abs(j.lo)); {
			middle := j.lo/2 + j.hi/2
			value, rise := at(middle), j.slope*(j.hi-j.lo)/2
			before, after := math.Abs(value-j.left-rise), math.Abs(j.right-value-rise)
			if before > after {
				j.hi, j.right = middle, value
			} else {
				j.lo, j.left = middle, value
			}
			size = max(before, after)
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
		long, short := at(k, x-h)+at(k, x+h)-2*middle, at(k, x-h/10)+at(k, x+h/10)-2*middle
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
