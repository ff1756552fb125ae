package runtime_test

import (
	"fmt"
	"testing"

	"github.com/bestreply/bestreply/runtime"
)

func TestAdvisedRuleConverges(t *testing.T) {
	const (
		cournot = "players %d\naction q in [0, 12] start 0\npayoff q[i]*(12 - sum(q))"
		paper   = "param b = [%d, -1]\nparam e = [1.2, 0.8]\nplayers 2\naction x in [-5, 5] start 0\ncost x[i]*(x[i]/2 + b[i]*x[-i] - e[i]) + 1"
		// A strong skew coupling defeats best response, yet keeps F monotone.
		random = "option seed = %d\nparam A = normal(0, 2, 5, 5)\nparam e = normal(0, 1, 5)\nplayers 5\naction x in [-20, 20] start 3\n" +
			"cost x[i]*(x[i]/2 + sum(j in 1..5 and j != i, (A[i, j] - A[j, i] + 0.5)*x[j]) - e[i])"
	)
	games := map[string]string{
		"three firms":                    fmt.Sprintf(cournot, 3),
		"five firms":                     fmt.Sprintf(cournot, 5),
		"a hundred firms":                fmt.Sprintf(cournot, 100),
		"many firms":                     fmt.Sprintf(cournot, 400),
		"theta2":                         fmt.Sprintf(paper, 1),
		"theta3":                         fmt.Sprintf(paper, 2),
		"bilinear":                       "players 2\naction x in [-1, 1] start 0.5\ncost (i == 1 ? 1 : -1)*x[1]*x[2]",
		"contest":                        "players 6\naction x in [0.001, 1]\npayoff x[i]/sum(x) - x[i]",
		"steep far from the equilibrium": "players 2\naction x in [-9, 9] start 2\ncost (x[i] + 1.5*x[-i]*(i == 1 ? 1 : -1)*(1 + x[-i]^2/4))^2",
		"rock, paper, scissors": "players 2\naction x[3] in [0, 1] start [1, 0, 0]\nrequire sum(x[i]) == 1\n" +
			"cost dot(x[i], matvec([[0, 1, -1], [-1, 0, 1], [1, -1, 0]], sum(x[-i])))",
	}
	for seed := range 8 {
		games[fmt.Sprint("random ", seed)] = fmt.Sprintf(random, seed)
	}
	for name, game := range games {
		t.Run(name, func(t *testing.T) {
			ctx, session := t.Context(), hostSession(t, runtime.Options{}, game)
			analysis, err := session.Analysis(ctx)
			wantNoError(t, err)
			run, err := session.Run(ctx)
			wantNoError(t, err)
			wantNoError(t, run.Measure(ctx))
			if run.Outcome == "converged" || run.Advice == "" || analysis.Advice != run.Advice {
				t.Fatalf("play is %s; the run advises %q and the analysis %q", run.Outcome, run.Advice, analysis.Advice)
			}
			wantNoError(t, session.Exec(ctx, "advised", "horizon 20000\nrule "+run.Advice+
				"\nassert run.outcome == \"converged\"\nassert run.distance[T] < 1e-6"))
		})
	}
}

func TestLiveParamSetsTheStep(t *testing.T) {
	ctx, session := t.Context(), hostSession(t, runtime.Options{}, "param w = 0.5\nplayer a\naction x in [0, 1] start 0\ncost (x - 1)^2\nrule damped(w)")
	live, err := session.Live(ctx, "w")
	wantNoError(t, err)
	for _, step := range [][2]float64{{0.25, 0.25}, {0, 0.25}, {1, 1}} {
		next, err := live.Step(ctx, step[0])
		wantNoError(t, err)
		if next[0].Values[0] != step[1] {
			t.Errorf("with w = %g, got %v, want %g", step[0], next, step[1])
		}
	}
}
