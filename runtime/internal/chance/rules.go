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

// A rule is a quadrature rule: a list of scenarios with their weights. By axis it has each scenario's
// value, and how far to either side of that the outcomes reach which the scenario stands for.
type rule struct {
	weights       []float64
	values, radii [][]float64
}

// ends gives, by axis, the ends of the scenarios on one side, −1 or +1.
func (a rule) ends(side float64) (columns [][]float64) {
	for at, values := range a.values {
		columns = append(columns, floats.AddScaledTo(make([]float64, len(values)), values, side, a.radii[at]))
	}
	return columns
}

// times is the rule over the axes of two.
func (a rule) times(b rule) (product rule) {
	for _, weight := range a.weights {
		for _, other := range b.weights {
			product.weights = append(product.weights, weight*other)
		}
	}
	spread := func(first, second [][]float64) (all [][]float64) {
		for _, column := range first {
			repeated := make([]float64, len(product.weights))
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
func (a axis) scaled(standard, weights []float64, radius float64) rule {
	floats.Scale(a.law.Scale, standard)
	floats.AddConst(a.law.Shift, standard)
	floats.Scale(1/floats.Sum(weights), weights)
	return rule{weights, [][]float64{standard}, [][]float64{a.radii(standard, radius*a.law.Scale)}}
}

// radii gives values a radius, or less where that would reach an end of the axis: a formula may be singular there.
func (a axis) radii(values []float64, radius float64) []float64 {
	radii := slices.Repeat([]float64{radius}, len(values))
	for k, value := range values {
		if a.kind == Uniform {
			radii[k] = min(radius, (value-a.extreme(-1))/2, (a.extreme(1)-value)/2)
		}
	}
	return radii
}

// exact lists a choice's values.
func (a axis) exact() rule {
	return rule{a.law.chances, [][]float64{a.law.values}, [][]float64{make([]float64, len(a.law.values))}}
}

// leastWeight drops the far nodes of a Gauss–Hermite rule, where an overflow could only do harm.
const leastWeight = 1e-200

// gauss is Gauss's rule, of Legendre or of Hermite.
func (a axis) gauss(count int) rule {
	nodes, weights := make([]float64, count), make([]float64, count)
	if a.kind == Uniform {
		quad.Legendre{}.FixedLocations(nodes, weights, 0, 1)
		return a.scaled(nodes, weights, 0)
	}
	quad.Hermite{}.FixedLocations(nodes, weights, -inf, inf)
	floats.Scale(math.Sqrt2, nodes)
	far := slices.IndexFunc(weights, func(weight float64) bool { return weight > leastWeight })
	return a.scaled(nodes[far:count-far], weights[far:count-far], 0)
}

// normalReach is how many standard deviations the midpoint rule covers.
const normalReach = 9

// midpoints cuts the axis into equal cells, which no kink misleads.
func (a axis) midpoints(count int) rule {
	nodes := make([]float64, count)
	weights := slices.Repeat([]float64{1}, count)
	from, width := 0.0, 1/float64(count)
	if a.kind == Normal {
		from, width = -normalReach, 2*normalReach/float64(count)
	}
	for k := range nodes {
		nodes[k] = from + (float64(k)+0.5)*width
		if a.kind == Normal {
			weights[k] = math.Exp(-nodes[k] * nodes[k] / 2)
		}
	}
	return a.scaled(nodes, weights, width/2)
}

// mostAxes is the most that gonum's Halton sequence has.
const mostAxes = 1000

// haltonWork is about the operations that one of its coordinates takes.
const haltonWork = 200

// halton is a quasi-Monte Carlo rule: scrambled Halton points, each with its mirror image. Normal
// axes are scaled to their true variance.
func halton(axes []axis, count int, leader *pool.Pool) rule {
	leader.Reserve(2*len(axes)+1, count)
	half := max(count/2, 1)
	points := mat.NewDense(half, len(axes), nil)
	signs := rand.New(rand.NewPCG(1, 2))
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
		radius := a.law.Scale / math.Sqrt(float64(count)) // blurs kinks, by much less than the rule's error
		if a.kind == Normal && a.law.Scale > 0 {
			floats.AddConst(-a.law.Shift, values)
			floats.Scale(a.law.Scale*math.Sqrt(float64(len(values)))/floats.Norm(values, 2), values)
			floats.AddConst(a.law.Shift, values)
			radius *= 2
		}
		radii := a.radii(values, radius)
		for k := range radii {
			radii[k] *= float64(1 - 2*signs.IntN(2))
		}
		r.values, r.radii = append(r.values, values), append(r.radii, radii)
	}
	return r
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
			return rule{[]float64{1, 1, 1}, [][]float64{{a.extreme(-1), a.extreme(0), a.extreme(1)}}, [][]float64{{0, 0, 0}}}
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
		r.values, r.radii = append(r.values, values), append(r.radii, make([]float64, count))
	}
	return r
}
