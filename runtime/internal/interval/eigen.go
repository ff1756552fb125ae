package interval

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"
)

// SymmetricExtremes gives the least and largest eigenvalues of a symmetric matrix, which it
// overwrites. Diagonal entries that dwarf all else are capped first: near a boundary they reach
// 1e50, and would drown the least eigenvalue in rounding.
func SymmetricExtremes(a []float64, n int) (least, largest float64) {
	rest, top := math.Inf(1), math.Inf(-1)
	for r := range n {
		rest, top = min(rest, math.Abs(a[r*n+r])), max(top, a[r*n+r])
	}
	for r := range n {
		for k := r + 1; k < n; k++ {
			rest = max(rest, math.Abs(a[r*n+k]))
		}
	}
	for r := 0; r < n && rest > 0; r++ {
		a[r*n+r] = min(a[r*n+r], 1e8*rest)
	}
	switch total := floats.Sum(a); {
	case n == 1:
		return a[0], a[0]
	case math.IsNaN(total - total):
		return math.Inf(-1), math.Inf(1)
	case n == 2:
		mean, apart := (a[0]+a[3])/2, math.Hypot((a[0]-a[3])/2, a[1])
		return mean - apart, max(mean+apart, top)
	}
	work := make([]float64, 4*n)
	gonum.Implementation{}.Dsyev(lapack.EVNone, blas.Upper, n, a, n, work[:n], work[n:], 3*n)
	return work[0], max(work[n-1], top)
}
