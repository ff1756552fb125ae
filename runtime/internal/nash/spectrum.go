package nash

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
)

// spectrumOf gives an operator's eigenvalues: all of them up to mostDense dimensions, and beyond
// that Arnoldi's estimates of the outermost. It returns nil if the operator is not finite.
func spectrumOf(apply operator, size int) []complex128 {
	v := make([]float64, size)
	if size <= mostDense {
		matrix := mat.NewDense(size, size, nil)
		for k := range size {
			v[k] = 1
			apply(matrix.RawRowView(k), v)
			v[k] = 0
		}
		return Eigenvalues(matrix)
	}
	v = scattered(size)
	if !recurrent(apply, v) {
		return []complex128{0}
	}
	var a arnoldi
	spectrum, closed := a.ritz(apply, v, min(max(ritzNumbers/size, 12), 80))
	if closed || spectrum == nil {
		return spectrum
	}
	if Radius(spectrum) > 1 && size <= mostTraced { // instability must not be an artefact
		if core := feedingBack(apply, size); len(core) < size {
			return restrictedSpectrum(apply, size, core)
		}
	}
	// In a regular network, all moving alike is an extreme mode, with too many others close by to resolve.
	if alike, closed := a.ritz(apply, slices.Repeat([]float64{1}, size), 2); closed {
		spectrum = append(spectrum, alike...)
	}
	return spectrum
}

// recurrent sets a positive vector to 0 at the coordinates that no cycle of influence
// reaches, and reports whether any other is left. Those have eigenvalue 0, yet a long
// chain of them looks like a cycle to an iterative method.
func recurrent(apply operator, v []float64) bool {
	out, left := make([]float64, len(v)), len(v)
	for rounds, before := propagationWork/len(v), 0; rounds > 0 && left != before && left > 0; rounds-- {
		apply(out, v)
		before = left
		for k, moved := range out {
			if moved == 0 && v[k] != 0 {
				v[k] = 0
				left--
			}
		}
	}
	return left > 0
}

// feedingBack lists the coordinates whose influence reaches a cycle. The others have eigenvalue 0.
func feedingBack(apply operator, size int) (core []int) {
	v, out := make([]float64, size), make([]float64, size)
	sources, reach := make([][]int32, size), make([]int, size)
	var ends []int32
	for k := range size {
		v[k] = 1
		apply(out, v)
		v[k] = 0
		for r, moved := range out {
			if moved != 0 {
				sources[r] = append(sources[r], int32(k))
				reach[k]++
			}
		}
		if reach[k] == 0 {
			ends = append(ends, int32(k))
		}
	}
	for next := 0; next < len(ends); next++ {
		for _, k := range sources[ends[next]] {
			reach[k]--
			if reach[k] == 0 {
				ends = append(ends, k)
			}
		}
	}
	for k, left := range reach {
		if left > 0 {
			core = append(core, k)
		}
	}
	return core
}

// restrictedSpectrum is spectrumOf over some of the coordinates, with the others held at 0.
func restrictedSpectrum(apply operator, size int, kept []int) []complex128 {
	if kept == nil {
		return []complex128{}
	}
	whole, image := make([]float64, size), make([]float64, size)
	return spectrumOf(func(out, v []float64) {
		clear(whole)
		for k, at := range kept {
			whole[at] = v[k]
		}
		apply(image, whole)
		for k, at := range kept {
			out[k] = image[at]
		}
	}, len(kept))
}

// ritz gives the eigenvalues within a Krylov space, which are exact if that closed on itself.
func (a *arnoldi) ritz(apply operator, start []float64, steps int) (spectrum []complex128, closed bool) {
	for a.start(start); !closed && len(a.columns) < steps; {
		column := a.extend(apply)
		closed = !(column[len(column)-1] > invariantShare*length(column))
	}
	matrix := mat.NewDense(len(a.columns), len(a.columns), nil)
	for k, column := range a.columns {
		copy(matrix.RawRowView(k), column)
	}
	return Eigenvalues(matrix), closed
}

// Eigenvalues gives nil for a matrix that is not finite.
func Eigenvalues(matrix *mat.Dense) []complex128 {
	var eigen mat.Eigen
	if total := mat.Sum(matrix); math.IsNaN(total-total) || !eigen.Factorize(matrix, mat.EigenNone) {
		return nil
	}
	return eigen.Values(nil)
}

// Radius is the largest modulus in a spectrum, and infinite for nil.
func Radius(spectrum []complex128) float64 {
	if spectrum == nil {
		return inf
	}
	radius := 0.0
	for _, value := range spectrum {
		radius = max(radius, cmplx.Abs(value))
	}
	return radius
}

// lateGrowth is the factor by which a vector grows in a step, once so many steps have passed.
func lateGrowth(apply operator, v []float64, steps int) float64 {
	next, logGrowth := make([]float64, len(v)), 0.0
	for step := range steps + steps/2 {
		apply(next, v)
		grown := length(next)
		floats.ScaleTo(v, 1/max(grown, argmin.Tiny), next)
		if step >= steps {
			logGrowth += math.Log(grown)
		}
	}
	return math.Exp(logGrowth / float64(steps/2))
}

// scattered is a positive vector with no pattern.
func scattered(size int) []float64 {
	v := make([]float64, size)
	for k := range v {
		v[k] = 1.01 + math.Sin(float64(k*k%8191))
	}
	return v
}
