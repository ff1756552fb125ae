package runtime_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bestreply/bestreply/runtime"
)

const duopoly = "param a = [1, 2]\nplayers 2\naction x in [0, 2] start 0\ncost x[i]*(a[i]*x[i]/2 + x[-i]/2 - 1)\nhorizon 5\n"

var scriptSeeds = []string{
	"print 1/2, -2^2, 5 % -3, [1, 2]*3, (1..4)[2..3], if 1 < 2 { \"a\" + 1 } else { nil }",
	"let f(z) = z > 0 ? log(z) : 0\nkeep s = 0\nfor k in 1..3 { keep s = s + f(k) }\nassert s > 1, \"low\"",
	"param A = normal(0, 1, 2, 2)\nprint quad(A, [1, 2]), softmax(A[1]), transpose(A), cumsum(diff(linspace(0, 1, 3))), norm(eye(2))",
	"print sum(j in 1..3 and j != 2, k in 1..j, j*k), mean(map(r in grid(2, 2), max(r))), count([1, 2] > 1)",
	duopoly + "analyze\nsolve at 2\nplay\nprint equilibria, optimum.price_of_anarchy, run.bounds, run.static_regret",
	duopoly + "rule damped(1/t)\nlet s = x[i]/(1 + sum(x))\nprint run.s, run.series.tracking_error\nshow\nplot replies",
	duopoly + "param b = 1\nshared sum(x) <= b as cap\nsweep b in [0.5, 1] show equilibrium.multipliers.cap\nprint sensitivity(equilibrium.x, b), table",
	duopoly + "param b = 1\nwelfare -sum(x^2)\nrule custom(own - b*slope)\ntune b in [0, 1] minimize run.distance[T]\ndrop rule\nsave game to \"g.game\"",
	"param f = ring(4)\nplayers 4 as node\naction x in [-inf, inf]\ncost huber(x[i] - mean(x[f[i]])/2, 1) + (i > 1 ? abs(x[i] - x[i-1]) : 0)\nprint equilibrium.x",
	"players 2\naction x[2] in [0, [1, 2]]\nrequire sum(x[i]) == 1\npayoff -sum(h in 1..2, xlogx(x[i, h]) + x[i, h]*sum(x[-i, h]))\n" +
		"player boss\naction y in [0, 1]\ncost (y - x[1][1] - len(ones(2)))^2\nprint equilibrium.payoffs",
	duopoly + "random z = normal(0, 1)\nstate d start [1, 2] next d/2 + z\nstate v[i] start 0 next v[i]/2 - slope\n" +
		"rule custom(own + next.v[i]/9 + past(cost, i)/9)\nprint run.d, run.next.v, over(seed in 1..2, run.final.x)",
	"random u = uniform(0, 1)\nplayers 2\naction x in [0, 2]\nrandom z[i] = choice([1, 2], [1, 3])\n" +
		"cost cvar((x[i] - z[i])^2, 0.5) + expect(u*x[i]*x[-i])\nprint equilibrium.x, equilibrium.basis",
	"player a\naction q in [0, 9]\npayoff q*(9 - q - r)\nplayer b\naction r in [0, 9] stage 2\npayoff r*(9 - q - r)\nsolve",
	"horizon 4\nplayers [\"a\", \"b\"] as firm\naction k in 0..3\naction y in {0, 0.5}\ncost (k[i] - y[-i] - 1)^2 + y[i]*k[-i]\nprint equilibria, run.k",
	"param owner = [1, 2, 1]\nhorizon 3\nplayers 2\naction p[3] in [0, 5] by owner\ncost sum(j in owned(p), (p[j] - j + mean(p)/2)^2)\n" +
		"shared sum(p) <= 3 as cap\nrule primal_dual(0.1)\nprint run.multipliers.cap, equilibrium.jacobian",
	"let f(k) = k < 2 ? k : f(k - 1) + f(k - 2)\nparam A = [[2, 1], [f(3), 3]]\nprint matmul(inv(A), A), linsolve(A, [1, 2]), eigenvalues(A)\n" +
		"print sort(concat(A)), unique([1, 1]), argmax(A[1]), quantile(A[2], 0.3), std(A[1]), interp(1, [0, 2], A[1]), atan2(1, 2)",
	"param v = [1, 1]\ntune v in [0, 3] minimize sum((v - [2, 1])^2)\nplot [v, 2*v] against [1, 2] with points\nplot [v, 2*v] with band",
}

func hasNaN(value any) bool {
	switch v := value.(type) {
	case float64:
		return math.IsNaN(v)
	case []float64:
		return slices.ContainsFunc(v, math.IsNaN)
	case []any:
		return slices.ContainsFunc(v, hasNaN)
	case [][]any:
		return slices.ContainsFunc(v, func(row []any) bool { return hasNaN(row) })
	case runtime.Fields:
		return slices.ContainsFunc(v, func(field runtime.Field) bool { return hasNaN(field.Value) })
	case runtime.Profile:
		return slices.ContainsFunc(v, func(action runtime.Action) bool { return hasNaN(action.Values) })
	case *runtime.Table:
		return hasNaN(v.Rows)
	case *runtime.Equilibrium:
		return hasNaN(v.Actions) || hasNaN(v.Costs)
	}
	return false
}

// FuzzScript holds any text to three promises: no crash, no NaN shown, and a place for each error.
func FuzzScript(f *testing.F) {
	for _, seed := range scriptSeeds {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, text string, checkOnly bool) {
		crashed := func(message string) bool {
			return strings.Contains(message, "internal error") && !strings.Contains(text, "internal error")
		}
		session := runtime.NewSession(runtime.Options{Threads: 1, TimeLimit: 200 * time.Millisecond, MemoryLimit: 1e9, Output: func(o runtime.Output) error {
			if warning, _ := o.Result.(string); hasNaN(o.Result) || crashed(warning) {
				t.Errorf("line %d shows %v", o.Span.Line, o.Result)
			}
			return nil
		}})
		script := runtime.Script{Name: "fuzz", Text: text, Mode: runtime.WithDefaults}
		if checkOnly {
			script.Mode = runtime.CheckOnly
		}
		err := session.ExecScript(t.Context(), script)
		var failure *runtime.Error
		switch {
		case err == nil, errors.Is(err, context.DeadlineExceeded): // a busy machine may not reach the first line
		case !errors.As(err, &failure) || failure.Span.Source == nil:
			t.Errorf("an error without a place: %v", err)
		case crashed(failure.Detail()) || slices.Contains(scriptSeeds, text):
			t.Error(failure.Detail())
		}
	})
}
