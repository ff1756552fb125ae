package chance

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/pool"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/samplemv"
)

// An axis is one independent random number of an integrand.
type axis struct {
	kind Kind
	law  *Law
}

// A rule is a quadrature rule: a list of scenarios with their weights. The rest has a column for each axis.
type rule struct {
	weights []float64
	values  [][]float64
	// radii say how far to either side of its value the outcomes reach which a scenario stands for.
	radii [][]float64
	// blurs are the standard deviations by which kinks and jumps are smoothed, in independent directions. An empty
	// column has none.
	blurs [directions][][]float64
}

// directions is how many a blur has. Up to that many axes have one each.
const directions = 3

// ends gives, by axis, the ends of the scenarios on one side, −1 or +1.
func (a rule) ends(side float64) (columns [][]float64) {
	for at, values := range a.values {
		columns = append(columns, floats.AddScaledTo(make([]float64, len(values)), values, side, a.radii[at]))
	}
	return columns
}

// addAxis adds one whose scenarios are single points.
func (a *rule) addAxis(values []float64) {
	a.values = append(a.values, values)
	a.radii = append(a.radii, make([]float64, len(values)))
	for k := range a.blurs {
		a.blurs[k] = append(a.blurs[k], nil)
	}
}

// pointRule is a rule of one axis.
func pointRule(values, weights []float64) rule {
	r := rule{weights: weights}
	r.addAxis(values)
	return r
}

// times is the rule over the axes of two.
func (a rule) times(b rule) (product rule) {
	if a.values == nil {
		return b
	}
	for _, weight := range a.weights {
		for _, other := range b.weights {
			product.weights = append(product.weights, weight*other)
		}
	}
	spread := func(first, second [][]float64) (all [][]float64) {
		for _, column := range first {
			repeated := make([]float64, len(column)*len(b.weights))
			for k := range repeated {
				repeated[k] = column[k/len(b.weights)]
			}
			all = append(all, repeated)
		}
		for _, column := range second {
			all = append(all, slices.Repeat(column, len(a.weights)))
		}
		return all
	}
	product.values = spread(a.values, b.values)
	product.radii = spread(a.radii, b.radii)
	for k := range product.blurs {
		product.blurs[k] = spread(a.blurs[k], b.blurs[k])
	}
	return product
}

func tensor(axes []axis, of func(axis) rule) rule {
	product := rule{weights: []float64{1}}
	for _, a := range axes {
		product = product.times(of(a))
	}
	return product
}

// scaled makes a rule of one axis from standard values.
func (a axis) scaled(standard, weights []float64) rule {
	floats.Scale(a.law.Scale, standard)
	floats.AddConst(a.law.Shift, standard)
	floats.Scale(1/floats.Sum(weights), weights)
	return pointRule(standard, weights)
}

// within shortens a radius that would reach an end of the axis, where a formula may be singular.
func (a axis) within(value, radius float64) float64 {
	if a.kind != Uniform {
		return radius
	}
	return min(radius, (value-a.extreme(-1))/2, (a.extreme(1)-value)/2)
}

// exact lists a choice's values.
func (a axis) exact() rule { return pointRule(a.law.values, a.law.chances) }

// hermiteReach is how many standard deviations a Gauss–Hermite rule covers, at most. Further out an overflow could only
// do harm. It grows with the rule, as two that end at one place would agree in missing a heavy tail.
func hermiteReach(count int) float64 { return 3 * math.Log2(float64(count+1)) }

// gauss is Gauss's rule, of Legendre or of Hermite.
func (a axis) gauss(count int) rule {
	nodes, weights := make([]float64, count), make([]float64, count)
	if a.kind == Uniform {
		quad.Legendre{}.FixedLocations(nodes, weights, 0, 1)
		return a.scaled(nodes, weights)
	}
	quad.Hermite{}.FixedLocations(nodes, weights, -inf, inf)
	floats.Scale(math.Sqrt2, nodes)
	far, _ := slices.BinarySearch(nodes, -hermiteReach(count))
	return a.scaled(nodes[far:count-far], weights[far:count-far])
}

// normalReach is how many standard deviations cells and pieces cover, at least.
const normalReach = 9

// evenReach is how many of them have cells of about one width. Further out the cells grow.
const evenReach = 1.5

// The blur of a cell, in widths. Neighbours add up to a density that ripples by 2e-7, so that even its slope is
// steady. A tail spreads each outcome over its cell, and needs less.
const (
	cellBlur = 0.9
	tailBlur = 0.5
)

// evenBlur is the radius, in blurs, of an even spread over four whole cells. Its neighbours add up to a level density.
const evenBlur = 2 / cellBlur

// cells cuts the axis into narrow ones, which no kink misleads, and which sum a smooth formula to high order. On a
// uniform axis they are those of Gauss's rule. These narrow towards the ends, so that blurs do not reach past them.
func (a axis) cells(count int, blur, reach float64) rule {
	nodes, widths := make([]float64, count), make([]float64, count)
	if a.kind == Uniform {
		quad.Legendre{}.FixedLocations(nodes, widths, 0, 1)
	}
	weights := slices.Clone(widths)
	step := 2 * math.Asinh(reach/evenReach) / float64(count)
	for k := 0; k < count && a.kind == Normal; k++ {
		at := step * (float64(k) - float64(count-1)/2)
		nodes[k] = evenReach * math.Sinh(at)
		widths[k] = evenReach * math.Cosh(at) * step
		weights[k] = widths[k] * math.Exp(-nodes[k]*nodes[k]/2)
	}
	r := a.scaled(nodes, weights)
	r.radii[0] = make([]float64, count)
	for k, width := range widths {
		r.radii[0][k] = a.within(nodes[k], width*a.law.Scale/2)
	}
	floats.Scale(blur*a.law.Scale, widths)
	r.blurs[0][0] = widths
	return r
}

// mostAxes is the most that gonum's Halton sequence has.
const mostAxes = 1000

// haltonWork is about the operations that one of its coordinates takes.
const haltonWork = 200

// pointBlur is the blur of one of many points, in standard deviations. More would bias the mean, and less
// would let its curvature ripple, the more so the more axes there are.
func pointBlur(axes, count int) float64 { return 2 * math.Sqrt(float64(min(axes, 9))/float64(count)) }

// halton is a quasi-Monte Carlo rule: scrambled Halton points, each with its mirror image. Normal
// axes are scaled to their true variance.
func halton(axes []axis, count int, leader *pool.Pool) rule {
	if axes == nil {
		return rule{weights: []float64{1}}
	}
	leader.Reserve((2+directions)*len(axes)+1, count)
	half := max(count/2, 1)
	points := mat.NewDense(half, len(axes), nil)
	random := rand.New(rand.NewPCG(1, 2))
	sequence := samplemv.Halton{Kind: samplemv.Owen, Q: distmv.NewUnitUniform(len(axes), nil), Src: rand.NewPCG(3, 4)}
	leader.Await(haltonWork*half*len(axes), func() { sequence.Sample(points) })
	r := rule{weights: slices.Repeat([]float64{0.5 / float64(half)}, 2*half)}
	for at, a := range axes {
		leader.Check()
		values := make([]float64, 2*half)
		for k := range half {
			leader.CheckAt(k)
			share := min(max(points.At(k, at), leastShare), 1-leastShare)
			values[2*k] = a.law.quantile(a.kind, share)
			values[2*k+1] = a.law.quantile(a.kind, 1-share)
		}
		if a.kind == Normal && a.law.Scale > 0 {
			floats.AddConst(-a.law.Shift, values)
			floats.Scale(a.law.Scale*math.Sqrt(float64(len(values)))/floats.Norm(values, 2), values)
			floats.AddConst(a.law.Shift, values)
		}
		r.addAxis(values)
	}
	for at, a := range axes {
		leader.Check()
		if a.kind != Choice {
			r.blurAxis(at, a, random)
		}
	}
	return r
}

// blurAxis gives scattered points their radii and blurs along an axis.
func (a *rule) blurAxis(at int, along axis, random *rand.Rand) {
	axes, values := len(a.values), a.values[at]
	blurs := slices.Repeat([]float64{pointBlur(axes, len(values)) * math.Sqrt(along.law.variance(along.kind))}, len(values))
	a.radii[at] = make([]float64, len(values))
	for k, value := range values {
		if along.kind == Uniform && along.law.Scale > 0 { // it narrows as cells do
			share := min(max((value-along.law.Shift)/along.law.Scale, 0), 1)
			blurs[k] *= 2.5 * math.Sqrt(share*(1-share))
		}
		a.radii[at][k] = along.within(value, blurs[k]) * float64(1-2*random.IntN(2))
	}
	if axes <= directions {
		a.blurs[at][at] = blurs
		return
	}
	// Random shares give a sum of many draws the right blur on average, and seldom none.
	for direction := range a.blurs {
		a.blurs[direction][at] = make([]float64, len(values))
		for k, blur := range blurs {
			a.blurs[direction][at][k] = blur * random.NormFloat64() / math.Sqrt(directions)
		}
	}
}

// extreme is the end of an axis on one side, −1 or +1, or its middle for 0.
func (a axis) extreme(side float64) float64 {
	if a.kind == Normal {
		return a.law.Shift + a.law.Scale*side*1e9
	}
	return a.law.quantile(a.kind, (1+side)/2)
}

// extremes lists the scenarios in which a formula is likeliest to be undefined: every corner of a few
// axes, and of more, each axis at an end against all the others.
func extremes(axes []axis) rule {
	const few, some = 3, 16
	if len(axes) <= few {
		return tensor(axes, func(a axis) rule {
			return pointRule([]float64{a.extreme(-1), a.extreme(0), a.extreme(1)}, []float64{1, 1, 1})
		})
	}
	count := 2 * (min(len(axes), some) + 1)
	r := rule{weights: slices.Repeat([]float64{1}, count)}
	for at, a := range axes {
		values := make([]float64, count)
		for k := range values {
			side := float64(1 - 2*(k%2))
			if k/2 == at+1 {
				side = -side
			}
			values[k] = a.extreme(side)
		}
		r.addAxis(values)
	}
	return r
}
