package runtime_test

import (
	"errors"
	goruntime "runtime"
	"strings"
	"testing"

	"github.com/bestreply/bestreply/runtime"
)

const crowd = "players N\naction x in [0, 10] start 1\ncost x[i]*(x[i] + mean(x) - 3 - sin(i)) + exp(-x[i])\n"

// hungryScripts each pass every limit on size, and need several times testMemory.
var hungryScripts = map[string]string{
	"optimum":   "param N = 1e7\n" + crowd + "print optimum.welfare",
	"analysis":  "param N = 1e7\n" + crowd + "print analysis.m",
	"solve":     "param N = 2e6\n" + crowd + "solve",
	"lists":     "let v(k) = k*ones(3e6)\nprint sum(v(1) + (v(2) + (v(3) + (v(4) + (v(5) + (v(6) + (v(7) + v(8))))))))",
	"params":    "param a = ones(4e6)\nparam b = 2*a\nparam c = 2*b\nparam d = 2*c\nprint sum(d)",
	"truths":    "print count(1..5e6 > 3 and 1..5e6 < 9)",
	"concat":    "keep a = ones(3e6)\nprint len(concat(a, a, a, a, a, a, a, a))",
	"matmul":    "print len(matmul(ones(5000, 1), ones(1, 5000)))",
	"recursion": "let f(k, v) = k == 0 ? sum(v) : f(k - 1, v + 1)\nprint f(5000, ones(1e4))",
	"calls":     "let f(k, a) = k == 0 ? 1 : f(k - 1, 2*a) + f(k - 1, 2*a + 1)\nprint f(40, 1)",
	"states":    "param N = 1e5\n" + crowd + "state s[i] start ones(200) next s[i] + x[i]\nprint sum(run.final.x)",
	"past":      "param N = 1e5\nhorizon 1e5\n" + crowd + "rule custom(past(own, 9e4))\nprint sum(run.final.x)",
	"draws":     "param N = 1e5\n" + crowd + "random z[i] = normal(0, 1, 200)\nrule custom(sum(z[i]))\nprint sum(run.final.x)",
	"expect":    "option samples = 8e6\nrandom y = normal(0, 1)\nrandom z = normal(0, 1)\nprint cvar(y*z, 0.1)",
	"over":      "param a = 1\nprint len(over(a in 1..100, a*ones(2e5)))",
	"sweep":     "param N = 2\n" + crowd + "sweep N in [2, 1e7] show sum(equilibrium.x)",
	"tune":      "param N = 1e7\nparam a = 1\n" + crowd + "tune a in [0, 1] minimize a*sum(equilibrium.x)",
	"discrete":  "players 1e7\naction k in {0, 1, 5}\ncost (k[i] - mean(k) - sin(i))^2\nsolve",
	"owners": "param owner = map(j in 1..2e5, 1 + floor(1000*((j - 0.5)/2e5)^2))\nplayers 1000\naction p[2e5] in [-5, 5] by owner\n" +
		"cost sum(j in owned(p), (p[j] - sin(j) - mean(p)/2)^2)\nsolve",
	"stages":  "player boss\naction y in [0, 1]\ncost (y - mean(x))^2\nplayers 5e6\naction x in [0, 1] stage 2\ncost (x[i] - y*sin(i))^2\nsolve",
	"pairs":   "param N = 9000\nplayers N\naction x in [0, 1]\ncost x[i]^2 + sum(j in 1..N, sin(x[j] - x[i]*x[j]))/N\nprint analysis.m",
	"columns": "keep v = ones(1e6)\nplot [v, v]",
	"print":   "print ones(2e6)",
	"plot":    "param v = uniform(0, 1, 2e6)\nplot v, v, v, v against v with points",
}

// testMemory is a limit that leaves 60 MB beside what earlier tests still hold.
func testMemory() int64 {
	goruntime.GC()
	goruntime.GC() // a sync.Pool lets go at the second
	var stats goruntime.MemStats
	goruntime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc+stats.StackInuse) + 60e6
}

func TestTheMemoryLimitRefusesEveryFormAndLeavesTheSessionUsable(t *testing.T) {
	for name, script := range hungryScripts {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && name != "optimum" && name != "lists" && name != "past" {
				t.Skip("slow")
			}
			session := runtime.NewSession(runtime.Options{MemoryLimit: testMemory(), TimeLimit: -1}).Copy()
			failure := wantFailure(t, session.Exec(t.Context(), "hungry.game", script))
			if !errors.Is(failure, runtime.ErrMemoryLimit) || !strings.Contains(failure.Message, " MB") || !strings.Contains(failure.Remedy, "MemoryLimit") {
				t.Fatal(failure.Detail())
			}
			if failure.Span.Line != 1+strings.Count(script, "\n") {
				t.Errorf("the place is wrong: %v", failure)
			}
			wantNoError(t, session.Exec(t.Context(), "small.game", "reset\n"+duopolyScript+"assert sum(ones(4e6)) == 4e6"))
			wantDuopoly(t, session, 12)
		})
	}
}

func TestOnlyWhatIsHeldCounts(t *testing.T) {
	const script = `
for k in 1..10 { keep a = k*ones(1.5e6) }
assert sum(a) == 1.5e7
drop a
param b = ones(5e6)
keep same = b
assert sum(same) == 5e6
drop same
drop b
assert sum(ones(5e6)) == 5e6`
	wantNoError(t, runtime.NewSession(runtime.Options{MemoryLimit: testMemory()}).Exec(t.Context(), "garbage.game", script))
}

func TestAGameThatWasRefusedIsSolvedWhenSmaller(t *testing.T) {
	session := hostSession(t, runtime.Options{MemoryLimit: testMemory()}, "param N = 2e6\nplayers N\naction x in [0, 9]\ncost (x[i] - 1 - mean(x[-i])/2)^2")
	if _, err := session.Equilibrium(t.Context(), 1); !errors.Is(err, runtime.ErrMemoryLimit) {
		t.Fatalf("got %v, want a refusal", err)
	}
	wantNoError(t, session.Set("N", 2))
	equilibrium, err := session.Equilibrium(t.Context(), 1)
	wantNoError(t, err)
	wantNumbers(t, "x", equilibrium.Actions.Get("x"), 2, 2)
}
