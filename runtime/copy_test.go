package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime"
)

const oligopolyScript = `
param demand = 12
param intercept = 2*demand
param c = [1, 2, 3]
players len(c)
  action q in [0, 1e6] start 0
  payoff q[i]*(intercept - sum(q) - c[i])
`

// sideBySide visits 0 to count−1 on several goroutines.
func sideBySide(count int, visit func(k int)) {
	var group sync.WaitGroup
	var next atomic.Int64
	for range 8 {
		group.Go(func() {
			for k := int(next.Add(1)) - 1; k < count; k = int(next.Add(1)) - 1 {
				visit(k)
			}
		})
	}
	group.Wait()
}

func TestCopiesSolveTheirOwnGames(t *testing.T) {
	original := hostSession(t, runtime.Options{}, oligopolyScript)
	sideBySide(120, func(k int) {
		random := rand.New(rand.NewPCG(1, uint64(k)))
		session, demand, c := original.Copy(), 12.0, []float64{1, 2, 3}
		var err error
		if k%2 == 0 {
			demand = 10 * math.Pow(1000, random.Float64())
			err = session.Set("demand", demand)
		}
		if k%3 == 0 {
			c = []float64{random.NormFloat64(), random.Float64(), 0, 1}[:2+random.IntN(3)]
			err = errors.Join(err, session.Set("c", c))
		}
		equilibrium, failure := session.Equilibrium(t.Context(), 1)
		if err = errors.Join(err, failure); err != nil {
			t.Error(err)
			return
		}
		want := make([]float64, len(c))
		for i := range want {
			want[i] = (2*demand+floats.Sum(c))/float64(len(c)+1) - c[i]
		}
		wantNumbers(t, fmt.Sprint("copy ", k), equilibrium.Actions.Get("q"), want...)
	})
	equilibrium, err := original.Equilibrium(t.Context(), 1)
	wantNoError(t, err)
	wantNumbers(t, "the original", equilibrium.Actions.Get("q"), 6.5, 5.5, 4.5)
}

func TestACopysDigitsDoNotDependOnTheOthers(t *testing.T) {
	const duopoly = "param demand = 5\nplayers 2\naction q in [0, 9] start 1\n"
	const all = "[equilibrium, analysis, run, equilibria, over(demand in [4, 6], equilibrium.q)]"
	for name, c := range map[string]struct{ script, expression string }{
		"smooth":      {fiveFirms, "[equilibrium.q, equilibrium.gap, equilibrium.accuracy, run.final.q]"},
		"a rule":      {duopoly + "payoff q[i]*(demand - sum(q))\nrule damped(0.5)\nhorizon 9", all},
		"constrained": {duopoly + "payoff q[i]*(demand - sum(q)) + i*sqrt(1 + q[i])\nshared sum(q) <= 2", "equilibrium"},
		"not convex":  {duopoly + "payoff q[i]*(demand - sum(q)) - (q[i] > 0 ? 1 : 0)", "equilibrium"},
		"kept":        {duopoly + "payoff q[i]*(demand - sum(q))\nkeep all = equilibria\nkeep old = run", "[all, all[1].gap, old, equilibrium]"},
		"stages":      {duopoly + "action y in [0, 9] stage 2\npayoff y[i]*(demand - sum(y) + q[i]) - q[i]^2", "equilibrium.q"},
	} {
		t.Run(name, func(t *testing.T) {
			ask := func(original *runtime.Session, k int) string {
				session := original.Copy()
				if k%3 > 0 {
					_ = session.Set("demand", []float64{4, 30, 6, 1500}[k%4]) // a failure would show below
				}
				value, err := session.Eval(t.Context(), c.expression)
				if err != nil {
					t.Error(err)
				}
				return jsonOf(t, value)
			}
			shared := hostSession(t, runtime.Options{}, c.script)
			sideBySide(12, func(k int) {
				if got, alone := ask(shared, k), ask(hostSession(t, runtime.Options{}, c.script), k); got != alone {
					t.Errorf("copy %d gives\n%s, but alone\n%s", k, got, alone)
				}
			})
		})
	}
}

func TestCopiesAgreeWithSessionsOfTheirOwn(t *testing.T) {
	const duopoly = "players 2\naction q in [0, 9] start 1\npayoff q[i]*(demand - sum(q))"
	for name, c := range map[string]struct {
		script string
		shares bool
	}{
		"shared":     {duopoly + " - q[i]^2\nshared sum(q) <= demand/4", true},
		"require":    {duopoly + " - q[i]^2\nrequire q[i]^2 <= demand/8", true},
		"not convex": {duopoly + " - (q[i] > 0 ? 0.1 : 0)", true},
		"states":     {duopoly + " + s*q[i]\nstate s start 1 next demand/9", true},
		"large":      {"players 600\naction q in [0, 9] start 1\npayoff q[i]*(demand - q[i] - mean(q))", true},
		"owners":     {`players ["A", "B"]` + "\naction q[3] in [0, 9] by [1, 2, 1]\npayoff sum(j in owned(q), q[j]*(demand - sum(q) - q[j]))", true},
		"stages":     {duopoly + " + y[i]\naction y in [0, 1] stage 2", false},
	} {
		t.Run(name, func(t *testing.T) {
			script := "param demand = 5\nhorizon 3\n" + c.script
			original := hostSession(t, runtime.Options{}, script)
			demands := []float64{4, 6, 7}
			copies := make([]*runtime.Session, len(demands))
			sideBySide(len(demands), func(k int) {
				copies[k] = original.Copy()
				var answers [][]float64
				for _, session := range []*runtime.Session{copies[k], hostSession(t, runtime.Options{}, script)} {
					err := session.Set("demand", demands[k])
					value, failure := session.Eval(t.Context(), "concat(equilibrium.q, run.final.q, run.dynamic_regret, optimum.welfare)")
					if err = errors.Join(err, failure); err != nil {
						t.Error(err)
					}
					numbers, _ := value.([]float64)
					answers = append(answers, numbers)
				}
				wantNumbers(t, fmt.Sprint("demand ", demands[k]), answers[0], answers[1]...)
			})
			if c.shares && !copies[0].SharesProgramWith(copies[1]) {
				t.Error("a copy compiled again")
			}
		})
	}
}

// One step that takes a machine of its own, and not an idle one, makes the whole several times as slow.
func TestACopySolvesOnABorrowedMachine(t *testing.T) {
	if testing.Short() {
		t.Skip("under -race a sync.Pool drops what it is given")
	}
	original := hostSession(t, runtime.Options{}, fiveFirms)
	allocations := testing.AllocsPerRun(200, func() {
		session := original.Copy()
		wantNoError(t, session.Set("demand", 5100))
		must(session.Equilibrium(t.Context(), 1))
	})
	if allocations > 500 {
		t.Errorf("%g allocations", allocations)
	}
}

type countedFiles struct {
	fs.FS
	opened atomic.Int64
}

func (f *countedFiles) Open(name string) (fs.File, error) {
	f.opened.Add(1)
	return f.FS.Open(name)
}

func TestCopiesNeitherCompileNorReadAgain(t *testing.T) {
	files := &countedFiles{FS: fstest.MapFS{"c.csv": {Data: []byte("c\n1\n2\n3\n")}}}
	original := hostSession(t, runtime.Options{Files: files}, oligopolyScript+`param c = csv("c.csv", "c")`)
	for demand := range 20 {
		session := original.Copy()
		wantNoError(t, session.Set("demand", 10+demand))
		_, err := session.Equilibrium(t.Context(), 1)
		wantNoError(t, err)
		first := original.Copy()
		wantNoError(t, first.Set("demand", 13))
		if !session.SharesProgramWith(first) {
			t.Fatalf("demand %d compiled again", 10+demand)
		}
	}
	if opened := files.opened.Load(); opened > 2 {
		t.Errorf("the file was opened %d times", opened)
	}
}

func TestACopyAndItsOriginalChangeApart(t *testing.T) {
	original := hostSession(t, runtime.Options{}, duopolyScript)
	before := original.Copy()
	wantNoError(t, original.Set("demand", 30))
	after := original.Copy()
	wantNoError(t, after.Exec(t.Context(), "more", "param demand = 1"))
	changed := after.Copy()
	wantNoError(t, changed.Exec(t.Context(), "more", "payoff q[i]*(2*demand - sum(q))"))
	wantDuopoly(t, before, 12)
	wantDuopoly(t, changed, 60)
	wantDuopoly(t, after, 30)
	wantDuopoly(t, original, 30)
}

func TestACopyThatIsStoppedLeavesTheOthersAlone(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stop := func(args ...float64) float64 {
		cancel()
		return args[0]
	}
	original := hostSession(t, runtime.Options{Functions: hostFunctions{"stop": stop}}, duopolyScript+"param demand = stop(12)")
	if _, err := original.Copy().Equilibrium(ctx, 1); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want a stop", err)
	}
	wantDuopoly(t, original.Copy(), 12)
	if !original.Copy().SharesProgramWith(original.Copy()) {
		t.Error("the stop was taken for a failure to compile")
	}
}
