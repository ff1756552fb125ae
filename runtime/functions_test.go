package runtime_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/bestreply/bestreply/runtime"
)

// Each game has one equilibrium, which lies on the kinks of a Go function.
func TestKinksInGoFunctions(t *testing.T) {
	// Player i keeps to q = a/3.3 + 0.1·(the other's q) − i/5.
	const alongAxis = `param a = 12
players 2
  action q in [0, 6] start 1
  cost q[i]*(sum(q) - a) + 2*size(q[i] - a/3.3 - 0.1*q[-i] + i/5)`
	// Player i keeps their total at 6 + i/2, and sells (a − 11)/3 more in the first market than in the second.
	const diagonal = `param a = 12
players 2
  action q[2] in [0, 6] start 1
  cost dot(q[i], sum(q) - [a, 11]) + 3*size(sum(q[i]) - 6 - i/2)`
	cases := []struct {
		script, expression string
		want               []float64
		tolerance          float64
		slow               bool
	}{
		{alongAxis, "equilibrium.q", []float64{376.0 / 99, 358.0 / 99}, 1e-8, false},
		{alongAxis, "concat(map(e in equilibria, e.q))", []float64{376.0 / 99, 358.0 / 99}, 1e-8, true},
		{alongAxis, "sensitivity(equilibrium.q, a)", []float64{1 / 2.97, 1 / 2.97}, 1e-6, true},
		{diagonal, "concat(equilibrium.q)", []float64{41.0 / 12, 37.0 / 12, 11.0 / 3, 10.0 / 3}, 1e-5, true},
	}
	for _, c := range cases {
		if c.slow && testing.Short() {
			continue
		}
		t.Run(c.expression, func(t *testing.T) {
			t.Parallel()
			size := func(args ...float64) float64 { return math.Abs(args[0]) }
			session := hostSession(t, runtime.Options{Threads: 1, TimeLimit: -1, Functions: hostFunctions{"size": size}}, c.script)
			got, err := session.Eval(t.Context(), c.expression)
			if err != nil || !agree(c.want, got, c.tolerance) {
				t.Errorf("got %v (%v), want %v", got, err, c.want)
			}
		})
	}
}

// A fixed cost is a jump on the boundary. Firm i would earn 1/400 at q = 1/20, and pays a rent of i/600.
func TestAGoFunctionSeesTheBoundItself(t *testing.T) {
	rent := func(args ...float64) float64 {
		if args[0] > 0 {
			return args[1]
		}
		return 0
	}
	session := hostSession(t, runtime.Options{Functions: hostFunctions{"rent": rent}}, `players 2
  action q in [0, 1]
  payoff q[i]*(0.1 - q[i]) - rent(q[i], i/600)`)
	got, err := session.Eval(t.Context(), "equilibrium.q")
	if want := []float64{0.05, 0}; err != nil || !agree(want, got, 1e-6) {
		t.Errorf("got %v (%v), want %v", got, err, want)
	}
}

// A search that has only values leaves noise like this in an equilibrium.
func TestNoiseDoesNotPassForASensitivity(t *testing.T) {
	noisy := func(args ...float64) float64 {
		random := rand.New(rand.NewPCG(math.Float64bits(args[0]), 1))
		return args[0]/6 + args[1]*random.Float64()
	}
	session := hostSession(t, runtime.Options{Functions: hostFunctions{"noisy": noisy}}, "param a = 12")
	got, err := session.Eval(t.Context(), "[sensitivity(noisy(a, 1e-6), a)]")
	if err != nil || !agree([]float64{1.0 / 6}, got, 1e-4) {
		t.Errorf("with little noise the slope is %v (%v), want 1/6", got, err)
	}
	for _, noise := range []string{"1e-5", "1e-4", "1e-3", "1e-2"} {
		got, err = session.Eval(t.Context(), "[sensitivity(noisy(a, "+noise+"), a)]")
		if err == nil && !agree([]float64{1.0 / 6}, got, 1e-3) {
			t.Errorf("with noise of %s the slope is %v, want 1/6 or a refusal", noise, got)
		}
	}
}
