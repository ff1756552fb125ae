package nash

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Spectrum gives an operator's eigenvalues: all of them up to mostDense dimensions, and beyond
// that Arnoldi's estimates of the outermost. It returns nil if the operator is not finite.
func Spectrum(apply func(out, v []float64), size int) []complex128 {
	v := make([]float64, size)
	if size <= mostDense {
		matrix := mat.NewDense(size, size, nil)
		for k := range size {
			v[k] = 1
			apply(matrix.RawRowView(k), v)
			v[k] = 0
		}
		return eigenvalues(matrix)
	}
	if !Recurrent(apply, v) {
		return []complex128{0}
	}
	var a arnoldi
	spectrum, closed := a.ritz(apply, v, min(max(4e7/size/10, 12), 80))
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

// Recurrent sets v to a scattered positive vector, but for zeros at the coordinates that no cycle
// of influence reaches, and reports whether any other is left. Those have eigenvalue 0, yet a long
// chain of them looks like a cycle to an iterative method.
func Recurrent(apply func(out, v []float64), v []float64) bool {
	out, left := make([]float64, len(v)), len(v)
	for k := range v {
		v[k] = 1.01 + math.Sin(float64(k*k%8191))
	}
	for rounds, before := 1e8/len(v), 0; rounds > 0 && left != before && left > 0; rounds-- {
		apply(out, v)
		before = left
		for k, moved := range out {
			if moved == 0 && v[k] != 0 {
				v[k], left = 0, left-1
			}
		}
	}
	return left > 0
}

// mostTraced is the largest operator whose links are traced one by one.
const mostTraced = 2000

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
				sources[r], reach[k] = append(sources[r], int32(k)), reach[k]+1
			}
		}
		if reach[k] == 0 {
			ends = append(ends, int32(k))
		}
	}
	for next := 0; next < len(ends); next++ {
		for _, k := range sources[ends[next]] {
			if reach[k]--; reach[k] == 0 {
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

// restrictedSpectrum is Spectrum over some of the coordinates, with the others held at 0.
func restrictedSpectrum(apply operator, size int, kept []int) []complex128 {
	if kept == nil {
		return []complex128{}
	}
	whole, image := make([]float64, size), make([]float64, size)
	return Spectrum(func(out, v []float64) {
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
		closed = !(column[len(column)-1] > 1e-9*length(column))
	}
	matrix := mat.NewDense(len(a.columns), len(a.columns), nil)
	for k, column := range a.columns {
		copy(matrix.RawRowView(k), column)
	}
	return eigenvalues(matrix), closed
}

func eigenvalues(matrix *mat.Dense) []complex128 {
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
