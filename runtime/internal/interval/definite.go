package interval

import (
	"math"
	"math/big"
)

// LeastEigenvalue bounds from below the least eigenvalue of the symmetric part of every matrix
// in an interval matrix: by Gershgorin's discs or, if wanted is above that, by the midpoint's least
// eigenvalue less the norm of the radii.
func LeastEigenvalue(entries []Interval, n int, wanted float64) float64 {
	discs, radius, size := inf, 0.0, 0.0
	var centre []float64
	if n > 1 {
		centre = make([]float64, n*n)
	}
	for r := range n {
		off, spread := 0.0, 0.0
		for k := range n {
			if k != r {
				z := Add(entries[r*n+k], entries[k*n+r])
				off += z.Magnitude() / 2
				spread += (z.Hi - z.Lo) / 4
				centre[r*n+k] = (z.Lo + z.Hi) / 4
			}
		}
		own := entries[r*n+r].Lo // raising the diagonal can only raise eigenvalues
		discs = min(discs, own-off*(1+1e-14))
		radius = max(radius, spread)
		size = max(size, off)
		if n > 1 {
			centre[r*n+r] = own
		}
	}
	if n == 1 || discs >= wanted || math.IsInf(discs, 0) || math.IsNaN(discs) {
		return discs
	}
	least, largest := SymmetricExtremes(centre, n)
	return max(discs, least-radius*(1+1e-14)-1e-14*float64(n)*max(math.Abs(largest), math.Abs(least), size))
}

// Curvature bounds a Hessian from below: d·Hd ≥ Least·Σ (d_k/Scale_k)², over some coordinates.
type Curvature struct {
	Least  float64
	Scale  []float64
	packed []Interval
}

// Set scales the Hessian by powers of two, which is exact, so that units play no part. Widths serve
// where its diagonal tells nothing.
func (c *Curvature) Set(hessian []Interval, free []int, box []Interval) {
	count := int(math.Sqrt(float64(len(hessian))))
	c.Scale, c.packed = c.Scale[:0], c.packed[:0]
	definite := true
	for _, k := range free {
		definite = definite && hessian[k*count+k].Lo > 0
	}
	for _, k := range free {
		scale := box[k].Hi - box[k].Lo
		if definite {
			scale = 1 / math.Sqrt(hessian[k*count+k].Lo)
		}
		_, exponent := math.Frexp(scale)
		c.Scale = append(c.Scale, math.Ldexp(1, exponent))
	}
	for a, r := range free {
		for b, k := range free {
			c.packed = append(c.packed, Mul(hessian[r*count+k], Point(c.Scale[a]*c.Scale[b])))
		}
	}
	c.Least = LeastEigenvalue(c.packed, len(free), math.SmallestNonzeroFloat64)
	if math.IsNaN(c.Least) {
		c.Least = -inf
	}
	if c.Least < 0 && c.Least > -1e-9*c.packed[0].Magnitude() && exactlySemidefinite(c.packed, len(free)) {
		c.Least = 0
	}
}

// Semidefinite reports whether every matrix in a symmetric interval matrix surely is.
func Semidefinite(entries []Interval, n int) bool {
	var c Curvature
	var free []int
	for k := range n {
		for _, z := range entries[k*n:][:n] {
			if z.Magnitude() > 0 {
				free = append(free, k)
				break
			}
		}
	}
	if free == nil {
		return true
	}
	ones := make([]Interval, n)
	for k := range ones {
		ones[k].Hi = 1
	}
	c.Set(entries, free, ones)
	return c.Least >= 0
}

// The largest matrix that is factored in rational numbers, and the most updates of its entries. A full one has 66 rows.
const (
	mostExact        = 500
	mostExactUpdates = 50_000
)

// exactlySemidefinite decides a singular matrix, as rounded arithmetic cannot, by Gaussian elimination
// in rational numbers. Only the diagonal may be uncertain.
func exactlySemidefinite(entries []Interval, n int) bool {
	if n > mostExact {
		return false
	}
	a := make([]big.Rat, n*n)
	for at, z := range entries {
		if z.Lo != z.Hi && at%(n+1) != 0 || z.Lo != 0 && a[at].SetFloat64(z.Lo) == nil {
			return false
		}
	}
	var factor, product big.Rat
	updates := 0
	for p := range n {
		pivot := &a[p*n+p]
		if pivot.Sign() < 0 {
			return false
		}
		for r := p + 1; r < n; r++ {
			if a[p*n+r].Sign() == 0 {
				continue
			}
			if pivot.Sign() == 0 || updates > mostExactUpdates {
				return false
			}
			factor.Quo(&a[p*n+r], pivot)
			for k := r; k < n; k++ {
				if a[p*n+k].Sign() != 0 {
					a[r*n+k].Sub(&a[r*n+k], product.Mul(&factor, &a[p*n+k]))
					updates++
				}
			}
		}
	}
	return true
}
