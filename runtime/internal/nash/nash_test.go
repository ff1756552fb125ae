package nash_test

import (
	"errors"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/gametest"
	"github.com/bestreply/bestreply/runtime/internal/nash"
)

func solve(t *testing.T, script string) (*nash.Point, error) {
	gm := gametest.Compile(t, script)
	return nash.New(gm).Solve(1, gm.Start())
}

func TestSolveFindsTheFixedPointOfTheReplies(t *testing.T) {
	gametest.EachAffine(t, func(t *testing.T, a gametest.Affine) {
		found, err := solve(t, a.Script())
		if err != nil {
			t.Fatal(err)
		}
		if want := a.Play(300); !floats.EqualApprox(found.X, want, 1e-9) {
			t.Errorf("got %v, want %v", found.X, want)
		}
	})
}

func TestSolvePricesASharedConstraint(t *testing.T) {
	found, err := solve(t, "players 2\naction q in [0, 12]\npayoff q[i]*(12 - sum(q))\nshared sum(q) <= 6")
	if err != nil {
		t.Fatal(err)
	}
	if !floats.EqualApprox(append(found.X, found.Multipliers[0]...), []float64{3, 3, 3}, 1e-8) {
		t.Errorf("got %v at the price %v, want 3 each at 3", found.X, found.Multipliers)
	}
}

func TestNoEquilibriumIsAStatus(t *testing.T) {
	_, err := solve(t, "players 2\naction x in [0, 1]\ncost (i == 1 ? 1 : -1)*(x[1] - x[2])^2")
	var notFound *nash.NotFound
	if !errors.As(err, &notFound) || !notFound.Proved {
		t.Errorf("a chase gives %v, and no proof that it has no equilibrium", err)
	}
}
