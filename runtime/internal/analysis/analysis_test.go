package analysis_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/bestreply/bestreply/runtime/internal/analysis"
	"github.com/bestreply/bestreply/runtime/internal/gametest"
)

// m is the least eigenvalue of the Jacobian's symmetric part, and L the longest row off its diagonal.
func TestConstantsOfAffineGames(t *testing.T) {
	gametest.EachAffine(t, func(t *testing.T, a gametest.Affine) {
		players, coupling := len(a.B), 0.0
		symmetric := mat.NewSymDense(players, nil)
		for r := range players {
			squares := 0.0
			for c := range players {
				symmetric.SetSym(r, c, (a.J.At(r, c)+a.J.At(c, r))/2)
				if c != r {
					squares += a.J.At(r, c) * a.J.At(r, c)
				}
			}
			coupling = max(coupling, math.Sqrt(squares))
		}
		var eigen mat.EigenSym
		eigen.Factorize(symmetric, false)
		want := []float64{eigen.Values(nil)[0], coupling}

		found := analysis.New(gametest.Compile(t, a.Script()))
		if got := []float64{found.M.Value, found.L.Value}; !floats.EqualApprox(got, want, 1e-6) {
			t.Errorf("m and L are %v, want %v", got, want)
		}
	})
}

func TestANarrowDipInCurvatureIsNeverProvedAway(t *testing.T) {
	const script = "players 2\naction x in [0, 1]\ncost x[i]^2 + 0.1*x[1]*x[2] + 1e-7*exp(-(1e4*(x[i] - 0.7137))^2)"
	found := analysis.New(gametest.Compile(t, script))
	if found.Condition() && found.Basis != analysis.Estimated {
		t.Errorf("m is %v and %s, though the curvature falls to -18", found.M.Value, found.Basis)
	}
}
