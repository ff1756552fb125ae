package extremum

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// MostEllipsoid is the most variables for which an Ellipsoid is worth its steps.
const MostEllipsoid = 32

// Ellipsoid is the ellipsoid method, in Shor's form. It needs only subgradients, so it minimises a
// convex function along the creases where a descent stalls. The caller evaluates.
type Ellipsoid struct {
	// Centre is the point to project on the feasible set, and evaluate there.
	Centre []float64

	axes, reach, cut, turn []float64
	steps                  int
}

// NewEllipsoid encloses all points within reach of centre, coordinate by coordinate. It needs at
// least two.
func NewEllipsoid(centre, reach []float64) *Ellipsoid {
	n := len(centre)
	e := &Ellipsoid{Centre: centre, reach: reach, axes: make([]float64, n*n), cut: make([]float64, n), turn: make([]float64, n), steps: 56 * n * (n + 1)}
	for k, r := range reach {
		e.axes[k*n+k] = r * math.Sqrt(float64(n))
	}
	return e
}

// Next takes the centre's projection and a subgradient there, and reports whether it wants more.
func (e *Ellipsoid) Next(projected, gradient []float64) bool {
	n := len(e.Centre)
	floats.SubTo(e.cut, e.Centre, projected)
	weight := 0.0
	if outside := floats.Norm(e.cut, 2); outside > 1e-11*floats.Norm(e.reach, 2) {
		// This much of the set's normal makes the cut valid through the centre itself.
		weight = 2 * max(floats.Norm(gradient, 2), 1e-150) / outside
	}
	floats.AddScaledTo(e.cut, gradient, weight, e.cut)
	clear(e.turn)
	for r, slope := range e.cut {
		floats.AddScaled(e.turn, slope, e.axes[r*n:][:n])
	}
	length := floats.Norm(e.turn, 2)
	if e.steps--; e.steps < 0 || !(length > 0 && length < math.Inf(1)) {
		return false
	}
	floats.Scale(1/length, e.turn)
	size := float64(n)
	for r := range n {
		row := e.axes[r*n:][:n]
		along := floats.Dot(row, e.turn)
		e.Centre[r] -= along / (size + 1)
		floats.AddScaled(row, (math.Sqrt((size-1)/(size+1))-1)*along, e.turn)
		floats.Scale(size/math.Sqrt(size*size-1), row)
	}
	return true
}
