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
	e := &Ellipsoid{Centre: centre, reach: reach, axes: make([]float64, n*n), cut: make([]float64, n), turn: make([]float64, n), steps: 44 * n * (n + 1)}
	for k, r := range reach {
		e.axes[k*n+k] = r * math.Sqrt(float64(n))
	}
	return e
}

// Next takes the centre's projection, a subgradient there, and how far the value there exceeds
// the least known. It reports whether it wants more.
func (e *Ellipsoid) Next(projected, gradient []float64, excess float64) bool {
	n := len(e.Centre)
	floats.SubTo(e.cut, e.Centre, projected)
	weight := 0.0
	if outside := floats.Norm(e.cut, 2); outside > 1e-9*floats.Norm(e.reach, 2) {
		// This much of the set's normal makes the cut valid through the centre itself, and beyond.
		weight = 2 * max(floats.Norm(gradient, 2), 1e-150) / outside
		excess += floats.Dot(gradient, e.cut) + weight*outside*outside
	}
	floats.AddScaledTo(e.cut, gradient, weight, e.cut)
	clear(e.turn)
	for r, slope := range e.cut {
		floats.AddScaled(e.turn, slope, e.axes[r*n:][:n])
	}
	length := floats.Norm(e.turn, 2)
	if e.steps--; e.steps < 0 || !(length > excess && length < math.Inf(1)) {
		return false
	}
	floats.Scale(1/length, e.turn)
	size, depth := float64(n), excess/length
	squeeze := math.Sqrt((size - 1) * (1 - depth) / ((size + 1) * (1 + depth)))
	for r := range n {
		row := e.axes[r*n:][:n]
		along := floats.Dot(row, e.turn)
		e.Centre[r] -= along * (1 + size*depth) / (size + 1)
		floats.AddScaled(row, (squeeze-1)*along, e.turn)
		floats.Scale(size*math.Sqrt((1-depth*depth)/(size*size-1)), row)
	}
	return true
}
