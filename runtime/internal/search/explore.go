package search

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Function is an objective with no enclosure, such as a Go function or one that solves a game.
type Function struct {
	// Value is infinite where a point is not allowed.
	Value func(point []float64) float64
	// Descend, if not nil, moves a point to a local minimum. Otherwise differences give the slopes.
	Descend func(point []float64)
	// Near, if not nil, gives a cheaper function for those differences, which agrees with Value to first order
	// around the point evaluated last.
	Near func() func(point []float64) float64
	// Descents is the most valleys that are descended, beside the starts.
	Descents int
	// Landmarks are sampled too, as they may lie in valleys that are too narrow to be met by chance. A coordinate
	// that is NaN is taken from the best sample.
	Landmarks [][]float64

	// Noise is the relative rounding of the values.
	Noise float64
}

// A trial is a point with its value, and by side about how far its valley may reach.
type trial struct {
	point, reach []float64
	value        float64
}

func byValue(a, b trial) int { return cmp.Compare(a.value, b.value) }

// An explorer samples a function and descends from its valleys. It remembers the best point.
type explorer struct {
	Function
	Goal
	domain Domain
	best   trial
	calls  int
}

func newExplorer(f Function, domain Domain, goal Goal) *explorer {
	return &explorer{Function: f, Goal: goal, domain: domain, best: trial{value: inf}}
}

func (e *explorer) result() Result {
	return Result{Point: e.best.point, Value: e.best.value, Lower: -inf, Status: Searched, Work: e.calls}
}

// rounding is how much lower than a value another must be to count.
func (e *explorer) rounding(value float64) float64 { return 10 * e.Noise * math.Abs(value) }

// Minimize searches a function from the given starts and from samples, and proves nothing.
func Minimize(f Function, domain Domain, goal Goal, starts ...[]float64) Result {
	e := newExplorer(f, domain, goal)
	var trials []trial
	for _, start := range starts {
		trials = append(trials, e.try(slices.Clone(start), e.sizes(start, valleyShare)))
	}
	trials = append(trials, e.valleys(e.sample())...)
	if f.Descend == nil { // descents crawl along a kink, and must leave the polish some calls
		e.Work -= goal.Work / 10
	}
	for _, t := range trials {
		if (t.value < inf || f.Descend != nil) && e.calls < e.Work+f.Descents {
			e.descend(t)
		}
	}
	e.Work = goal.Work
	if e.best.value < inf && f.Descend == nil {
		e.polish()
	}
	return e.result()
}

// try evaluates the member nearest a point, which it keeps. Of equal points the first stays best.
func (e *explorer) try(point, reach []float64) trial {
	e.Check()
	e.calls++
	for k, x := range point {
		point[k] = e.domain[k].Nearest(x)
	}
	t := trial{point, reach, e.Value(point)}
	if math.IsNaN(t.value) {
		t.value = inf
	}
	if t.value < e.best.value || e.best.point == nil {
		e.best = trial{slices.Clone(point), reach, t.value}
	}
	return t
}

func (e *explorer) sizes(point []float64, share float64) []float64 {
	sizes := make([]float64, len(point))
	for k, side := range e.domain {
		sizes[k] = share * min(side.Size(point[k]), side.Hi-side.Lo)
	}
	return sizes
}

// sample tries points all over the window, and then at every magnitude down to the units: some with
// all sides alike, and some with one side alone away from its origin.
func (e *explorer) sample() (trials []trial) {
	count, classes := len(e.domain), min(len(e.domain), mostSampledApart)
	reach, magnitudes := make([]float64, count), 0.0
	for k, side := range e.domain {
		from, to := side.Window()
		reach[k] = valleyShare * (to - from)
		magnitudes = max(magnitudes, math.Log((to-from)/side.Unit))
	}
	// A share that is NaN leaves its side at the origin.
	place := func(scale float64, share func(k int) float64) {
		point := make([]float64, count)
		for k, side := range e.domain {
			from, to := side.Window()
			spread := min(max(1.3*share(k)-0.15, 0), 1) // extremes often lie on faces
			point[k] = side.Origin()
			if !math.IsNaN(spread) {
				point[k] += scale * (from + spread*(to-from) - side.Origin())
			}
		}
		if scale == 1 {
			trials = append(trials, e.try(point, reach))
		} else {
			trials = append(trials, e.try(point, e.sizes(point, 0.3)))
		}
	}
	budget := e.Work / 3
	Samples(classes, max(min(16+48*classes, budget/2), 3), func(shares []float64) {
		place(1, func(k int) float64 { return shares[k%classes] })
	})
	steps := min(int(max(magnitudes, 2))*(1+2*min(classes, 8)), budget/2)
	sequence := NewSequence(classes + 1)
	for step := range steps {
		shares := sequence.Next()
		scale := math.Exp(-magnitudes * float64(step) / float64(steps))
		place(scale, func(k int) float64 {
			switch alone := int(shares[classes] * float64(count)); {
			case step%3 == 1:
				return shares[0]
			case step%3 == 2 && k != alone:
				return math.NaN()
			}
			return shares[k%classes]
		})
	}
	for _, landmark := range e.Landmarks {
		point := slices.Clone(e.best.point)
		for k, x := range landmark {
			if !math.IsNaN(x) {
				point[k] = x
			}
		}
		trials = append(trials, e.try(point, e.sizes(point, landmarkShare)))
	}
	return append(trials, e.plateauEnds(trials)...)
}

// separation is the largest difference between two trials, relative to the first one's reach.
func separation(a, b trial) (apart float64) {
	for k, reach := range a.reach {
		if reach > 0 {
			apart = max(apart, math.Abs(a.point[k]-b.point[k])/reach)
		}
	}
	return apart
}

// plateauEnds bisects toward the edges of the level ground on which the best samples lie, if they
// do. A narrow valley often starts just there, as where a price begins to sell.
func (e *explorer) plateauEnds(trials []trial) (ends []trial) {
	const edges, halvings = 4, 20
	level := e.best.value
	var pairs [][2]trial
	inside := slices.DeleteFunc(slices.Clone(trials), func(t trial) bool { return t.value != level })
	if level == inf || !slices.ContainsFunc(inside, func(t trial) bool { return separation(t, e.best) > 0.1 }) {
		return nil
	}
	for _, outside := range trials {
		if outside.value != level {
			e.Check()
			nearer := func(a, b trial) int { return cmp.Compare(separation(outside, a), separation(outside, b)) }
			pairs = append(pairs, [2]trial{outside, slices.MinFunc(inside, nearer)})
		}
	}
	slices.SortStableFunc(pairs, func(a, b [2]trial) int { return cmp.Compare(separation(a[0], a[1]), separation(b[0], b[1])) })
	for _, pair := range pairs[:min(len(pairs), edges)] {
		for step := 0; step < halvings && pair[0].value > level && e.calls < e.Work; step++ {
			middle := make([]float64, len(e.domain))
			reach := make([]float64, len(e.domain))
			for k := range middle {
				middle[k] = pair[0].point[k]/2 + pair[1].point[k]/2
				reach[k] = pair[0].reach[k] / 2
			}
			if t := e.try(middle, reach); t.value == level {
				pair[1] = t
			} else {
				pair[0] = t
			}
		}
		// The function may only cross the level there, and fall on beyond.
		beyond := slices.Clone(pair[1].point)
		floats.Scale(2, beyond)
		floats.Sub(beyond, pair[0].point)
		ends = append(ends, pair[0])
		if t := e.try(beyond, e.sizes(beyond, 0.001)); t.value < level {
			ends = append(ends, t)
		}
	}
	return ends
}

// valleys gives the best trials that have no better one close by.
func (e *explorer) valleys(trials []trial) (chosen []trial) {
	slices.SortStableFunc(trials, byValue)
	for k, t := range trials {
		if len(chosen) == e.Descents {
			break
		}
		e.Check()
		crowded := slices.ContainsFunc(trials[:k], func(better trial) bool { return separation(t, better) < 0.6 })
		if !crowded {
			chosen = append(chosen, t)
		}
	}
	return chosen
}
