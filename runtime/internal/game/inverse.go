package game

import (
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"
)

// OwnInverse solves with the players' own blocks.
type OwnInverse struct {
	// diagonal stands for all else where every action is one number.
	diagonal  []float64
	factors   []float64
	positions []int
	pivots    []int
	sizes     []int32
	buffer    []float64
}

// Factor takes the own blocks over the free coordinates, with shift added to their diagonal. It
// reports whether all are regular; a singular one is replaced by the identity.
func (inverse *OwnInverse) Factor(j *Jacobian, free []bool, shift []float64) (regular bool) {
	if j.game.Size == j.game.Players {
		return inverse.factorScalars(j, free, shift)
	}
	inverse.factors = inverse.factors[:0]
	inverse.positions = inverse.positions[:0]
	inverse.pivots = inverse.pivots[:0]
	inverse.sizes = inverse.sizes[:0]
	regular = true
	var pivots []int

	j.EachOwn(free, func(_ int, block []float64, positions []int) {
		n := len(positions)
		if n == 0 {
			return
		}
		for d, at := range positions {

			if shift != nil {
				block[d*n+d] += shift[at]
			}
		}
		pivots = slices.Grow(pivots[:0], n)[:n]
		factored := block[0] != 0
		if n > 1 {
			factored = j.game.Factorize(block, pivots)
		}
		if !factored {
			clear(block)
			for d := range n {
				block[d*n+d], pivots[d], regular = 1, d, false
			}
		}
		inverse.factors, inverse.positions = append(inverse.factors, block...), append(inverse.positions, positions...)
		inverse.pivots, inverse.sizes = append(inverse.pivots, pivots...), append(inverse.sizes, int32(n))
	})
	return regular
}

func (inverse *OwnInverse) factorScalars(j *Jacobian, free []bool, shift []float64) (regular bool) {
	regular = true
	if inverse.diagonal == nil {
		inverse.diagonal = make([]float64, len(free))
	}
	j.Diagonal(inverse.diagonal)
	if shift != nil {
		floats.Add(inverse.diagonal, shift)
	}
	for k, curvature := range inverse.diagonal {
		if curvature == 0 || !free[k] {
			inverse.diagonal[k], regular = 1, regular && !free[k]
		}
	}
	return regular
}

// Solve applies the inverse to the free coordinates of v.
func (inverse *OwnInverse) Solve(v []float64) {
	if inverse.diagonal != nil {
		floats.Div(v, inverse.diagonal)
		return
	}
	factors, positions, pivots := inverse.factors, inverse.positions, inverse.pivots
	for _, size := range inverse.sizes {
		n := int(size)
		if n == 1 {
			v[positions[0]] /= factors[0]
		} else {
			inverse.buffer = inverse.buffer[:0]
			for _, at := range positions[:n] {
				inverse.buffer = append(inverse.buffer, v[at])
			}
			SolveFactored(factors, pivots[:n], inverse.buffer)
			for d, at := range positions[:n] {
				v[at] = inverse.buffer[d]
			}
		}
		factors, positions, pivots = factors[n*n:], positions[n:], pivots[n:]
	}
}

// mostUnblocked is the size up to which the plain algorithm is the quicker.
const mostUnblocked = 150

// Factorize overwrites a square matrix with its LU factors, and reports whether it is regular.
func (e *Evaluator) Factorize(matrix []float64, pivots []int) bool {
	n := len(pivots)
	if n <= mostUnblocked {
		return gonum.Implementation{}.Dgetf2(n, n, matrix, n, pivots)
	}
	// A failure leaves the library at work, and the caller may use its own memory again.
	factors, order, found := slices.Clone(matrix), make([]int, n), false
	e.Pool.Await(n*n*n, func() { found = gonum.Implementation{}.Dgetrf(n, n, factors, n, order) })
	copy(matrix, factors)
	copy(pivots, order)
	return found
}

// SolveFactored solves in place with the results of Factorize. LAPACK's routine is slow for one right-hand side.
func SolveFactored(factors []float64, pivots []int, b []float64) {
	n := len(pivots)
	for k, pivot := range pivots {
		b[k], b[pivot] = b[pivot], b[k]
	}
	blas64.Implementation().Dtrsv(blas.Lower, blas.NoTrans, blas.Unit, n, factors, n, b, 1)
	blas64.Implementation().Dtrsv(blas.Upper, blas.NoTrans, blas.NonUnit, n, factors, n, b, 1)
}
