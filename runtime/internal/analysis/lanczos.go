package analysis

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"
)

// lanczos estimates the extreme eigenvalues of a symmetric operator, from within. It starts from
// the given vector, which it overwrites, and reports whether the least has settled.
func lanczos(apply func(out, v []float64), v []float64, steps int, tolerance float64) (least, largest float64, settled bool) {
	previous, next := make([]float64, len(v)), make([]float64, len(v))
	floats.Scale(1/floats.Norm(v, 2), v)
	var diagonal, beside []float64
	least = math.Inf(1)
	for step, link := 1, 0.0; step <= steps && !settled; step++ {
		apply(next, v)
		floats.AddScaled(next, -link, previous)
		diagonal = append(diagonal, floats.Dot(next, v))
		floats.AddScaled(next, -diagonal[step-1], v)
		link = math.Sqrt(floats.Dot(next, next))
		if math.IsNaN(link - link) {
			return math.Inf(-1), math.Inf(1), false
		}
		settled = link <= 1e-11*floats.Norm(diagonal, math.Inf(1))
		if settled || step%10 == 0 || step == steps {
			values := append([]float64(nil), diagonal...)
			gonum.Implementation{}.Dsterf(step, values, append([]float64(nil), beside...))
			settled = settled || least-values[0] <= tolerance*max(math.Abs(values[0]), math.Abs(values[step-1]))
			least, largest = values[0], values[step-1]
		}
		beside = append(beside, link)
		floats.Scale(1/link, next)
		previous, v, next = v, next, previous
	}
	return least, largest, settled
}
