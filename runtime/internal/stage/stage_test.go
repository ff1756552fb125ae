package stage_test

import (
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/gametest"
)

// Two followers share what the leader leaves of 12, and stay out once nothing is left.
func TestLaterStagesAnswerEachMove(t *testing.T) {
	w, model := gametest.Load(t, `player leader
  action x in [0, 20]
  payoff x*(12 - x - sum(q))
players 2 as follower
  action q in [0, 20] stage 2
  payoff q[i]*(12 - x - sum(q))`)
	stages := w.Compile(model, nil, nil).Stages
	for _, x := range []float64{0, 6, 15, 12, 11.999, 3} {
		q := max(12-x, 0) / 3
		price := 12 - x - 2*q
		outcome := stages.Complete(gametest.At(x), nil)
		if !floats.EqualApprox(outcome.X, []float64{x, q, q}, 1e-9) || !floats.EqualApprox(outcome.Costs, []float64{-x * price, -q * price, -q * price}, 1e-9) {
			t.Errorf("after %v the profile is %v and the costs are %v", x, outcome.X, outcome.Costs)
		}
	}
}
