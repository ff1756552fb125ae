package interval_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/bestreply/bestreply/runtime/internal/interval"
)

func pick(random *rand.Rand, choices ...float64) float64 { return choices[random.IntN(len(choices))] }

func widened(radius float64, entries ...float64) (matrix []interval.Interval) {
	for _, x := range entries {
		matrix = append(matrix, interval.Interval{Lo: x - radius, Hi: x + radius})
	}
	return matrix
}

func TestSemidefiniteOnKnownMatrices(t *testing.T) {
	for _, c := range []struct {
		name   string
		matrix []interval.Interval
		want   bool
	}{
		{"zero", widened(0, 0, 0, 0, 0), true},
		{"negative", widened(0, -1e-300), false},
		{"zero row", widened(0, 0, 0, 0, 3), true},
		{"saddle", widened(0, 0, 1, 1, 0), false},
		{"zero pivot", widened(0, 0, 1e-9, 1e-9, 1), false},
		{"ones", widened(0, 1, 1, 1, 1, 1, 1, 1, 1, 1), true},
		{"one ulp short of singular", widened(0, 1, 1, 1, math.Nextafter(1, 0)), false},
		{"Laplacian", widened(0, 1, -1, 0, -1, 2, -1, 0, -1, 1), true},
		{"not diagonally dominant", widened(0, 1, 0.9, 0.9, 0.9, 1, 0.9, 0.9, 0.9, 1), true},
		{"positive minors of order 2", widened(0, 1, -0.6, -0.6, -0.6, 1, -0.6, -0.6, -0.6, 1), false},
		{"mixed units", widened(0, 1e18, 0.9, 0.9, 1e-18), true},
		{"mixed units, indefinite", widened(0, 1e18, 1.1, 1.1, 1e-18), false},
		{"narrow intervals", widened(0.4, 2, 1, 1, 2), true},
		{"wide intervals", widened(0.6, 2, 1, 1, 2), false},
		{"unbounded diagonal", []interval.Interval{{Lo: 1, Hi: math.Inf(1)}, {}, {}, {Hi: math.Inf(1)}}, true},
		{"unbounded coupling", []interval.Interval{{Lo: 1, Hi: 1}, {Hi: math.Inf(1)}, {Hi: math.Inf(1)}, {Lo: 1, Hi: 1}}, false},
	} {
		if got := interval.Semidefinite(c.matrix, int(math.Sqrt(float64(len(c.matrix))))); got != c.want {
			t.Errorf("%s: %v, want %v", c.name, got, c.want)
		}
	}
}

// A Gram matrix of whole vectors is exact, and singular if they are too short. Lowering its diagonal
// then makes it indefinite, however little.
func TestSemidefiniteOnGramMatrices(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 7))
	for range 300 {
		n := 2 + random.IntN(5)
		rank := 1 + random.IntN(n-1)
		vectors := mat.NewDense(n, rank, nil)
		for r := range n {
			unit := pick(random, 1, 1, 0x1p-30, 0x1p30)
			for k := range rank {
				vectors.Set(r, k, unit*pick(random, -3, -2, -1, 1, 2, 5))
			}
		}
		var gram mat.Dense
		gram.Mul(vectors, vectors.T())
		entries := gram.RawMatrix().Data
		if !interval.Semidefinite(widened(0, entries...), n) {
			t.Errorf("%v is semidefinite", entries)
		}
		for k := range n {
			entries[k*n+k] = math.Nextafter(entries[k*n+k], 0)
		}
		if interval.Semidefinite(widened(0, entries...), n) {
			t.Errorf("%v is indefinite", entries)
		}
	}
}

func TestLeastEigenvalueIsALowerBound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 7))
	for range 300 {
		n, radius := 1+random.IntN(6), pick(random, 0, 0.01, 0.5)
		centre := make([]float64, n*n)
		for k := range centre {
			centre[k] = 2*random.Float64() - 1
		}
		matrix := widened(radius, centre...)
		bound := interval.LeastEigenvalue(matrix, n, math.Inf(1))
		for range 30 {
			member := mat.NewSymDense(n, nil)
			end := func(r, k int) float64 { return pick(random, matrix[r*n+k].Lo, matrix[r*n+k].Hi) }
			for r := range n {
				for k := range r + 1 {
					member.SetSym(r, k, (end(r, k)+end(k, r))/2)
				}
			}
			var eigen mat.EigenSym
			eigen.Factorize(member, false)
			least := eigen.Values(nil)[0]
			if !(bound <= least+1e-15 && bound >= least-2*float64(n)*radius-1e-12) {
				t.Fatalf("the bound for %v ± %v is %v, and a member has %v", centre, radius, bound, least)
			}
		}
	}
}
