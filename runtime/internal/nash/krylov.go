package nash

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// An operator sets out to a matrix times v.
type operator func(out, v []float64)

// arnoldi builds an orthonormal basis of a Krylov space, and the operator's matrix in it.
type arnoldi struct {
	basis   [][]float64
	columns [][]float64
}

func (a *arnoldi) vector(k, size int) []float64 {
	if k == len(a.basis) {
		a.basis = append(a.basis, make([]float64, size))
	}
	return a.basis[k]
}

func length(v []float64) float64 { return math.Sqrt(floats.Dot(v, v)) }

func (a *arnoldi) start(v []float64) float64 {
	if len(a.basis) > 0 && len(a.basis[0]) != len(v) {
		a.basis = nil
	}
	norm := length(v)
	floats.ScaleTo(a.vector(0, len(v)), 1/norm, v)
	a.columns = a.columns[:0]
	return norm
}

// extend adds a vector, and returns its column, whose last entry is the part that was new.
func (a *arnoldi) extend(apply operator) []float64 {
	k := len(a.columns)
	next, column := a.vector(k+1, len(a.basis[0])), make([]float64, k+2)
	apply(next, a.basis[k])
	for r, known := range a.basis[:k+1] {
		column[r] = floats.Dot(next, known)
		floats.AddScaled(next, -column[r], known)
	}
	column[k+1] = length(next)
	if column[k+1] > 0 {
		floats.Scale(1/column[k+1], next)
	}
	a.columns = append(a.columns, column)
	return column
}

// gmres overwrites b with an approximate solution of apply(x) = b, and returns the share of the
// residual that is left.
func (a *arnoldi) gmres(apply operator, b []float64, steps int, tolerance float64) float64 {
	norm := a.start(b)
	if norm == 0 {
		return 0
	}
	var cosines, sines []float64
	residual := []float64{norm}
	for k := 0; k < steps && math.Abs(residual[k]) > tolerance*norm; k++ {
		column := a.extend(apply)
		for r := range k {
			upper, lower := column[r], column[r+1]
			column[r] = cosines[r]*upper + sines[r]*lower
			column[r+1] = cosines[r]*lower - sines[r]*upper
		}
		size := math.Hypot(column[k], column[k+1])
		if !(size > breakdown*length(column)) {
			break
		}
		cosines = append(cosines, column[k]/size)
		sines = append(sines, column[k+1]/size)
		column[k] = size
		residual = append(residual[:k], cosines[k]*residual[k], -sines[k]*residual[k])
	}
	clear(b)
	for k := len(cosines) - 1; k >= 0; k-- {
		residual[k] /= a.columns[k][k]
		floats.AddScaled(residual[:k], -residual[k], a.columns[k][:k])
		floats.AddScaled(b, residual[k], a.basis[k])
	}
	return math.Abs(residual[len(cosines)]) / norm
}
