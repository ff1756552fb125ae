package runtime_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bestreply/bestreply/runtime"
)

// longScripts each take from a fraction of a second to many minutes.
var longScripts = map[string]string{
	"solve":     "param N = 1e6\n" + crowd + "solve",
	"analysis":  "param N = 1e6\n" + crowd + "print analysis.m",
	"optimum":   "param N = 1e6\n" + crowd + "print optimum.welfare",
	"millions":  "param N = 1e7\n" + crowd + "play",
	"save":      "param N = 1e6\n" + crowd + "save run to 'run.csv'",
	"states":    "param N = 1e6\n" + crowd + "random z[i] = normal(0, 1)\nstate s[i] start 0 next s[i] + z[i]\nrule custom(past(s[i], 3))\nprint sum(run.final.x)",
	"expect":    "random y = normal(0, 1)\nrandom z = uniform(0, 1)\nplayers 2\naction x in [0, 2]\ncost cvar(abs(x[i] - y*z - x[-i]/2), 0.1)\nsolve",
	"over":      "param a = 1\nprint sum(over(a in 1..1e6, a^2))",
	"discrete":  "players 1e6\naction k in {0, 1, 5}\ncost (k[i] - mean(k) - sin(i))^2\nsolve",
	"recursion": hungryScripts["calls"],
	"owners":    hungryScripts["owners"],
	"lists":     "param v = uniform(0, 1, 1e6)\nprint sum(sort(v)), len(unique(v)), len(concat(v, v)), sum(softmax(v)), count(v > 0.5)",
	"matrices":  "param A = uniform(0, 1, 1000, 1000)\nprint len(matmul(A, A)), len(inv(A)), len(eigenvalues(A))",
	"tune":      "param v = ones(1000)\ntune v in [-3, 3] minimize sum((v - sin(1..1000))^2) + sum(cos(5*v))",
	"plot":      "param N = 1e6\nhorizon 5\n" + crowd + "plot run.x",
	"stages": "players 5\naction x in [0, 20]\naction q in [0, 100] stage 2\naction r in [0, 100] stage 3\n" +
		"payoff q[i]*(50 - sum(q) + x[i] + r[i]/9) - x[i]^2 - (r[i] - q[i])^2\nsolve",
}

// BenchmarkStopping reports the longest that a call has outlasted its time limit, over limits of up to two seconds.
func BenchmarkStopping(b *testing.B) {
	readRows := func(o runtime.Output) error {
		if save, ok := o.Result.(*runtime.Save); ok {
			for _, err := range save.Rows {
				if err != nil {
					return err
				}
			}
		}
		return nil
	}
	for name, script := range longScripts {
		b.Run(name, func(b *testing.B) {
			var longest time.Duration
			for b.Loop() {
				for limit := 100 * time.Millisecond; limit < 2*time.Second; limit *= 2 {
					session := runtime.NewSession(runtime.Options{TimeLimit: limit, Output: readRows})
					began := time.Now()
					err := session.Exec(b.Context(), "long.game", script)
					longest = max(longest, time.Since(began)-limit)
					if err != nil && !errors.Is(err, context.DeadlineExceeded) && name != "recursion" {
						b.Fatal(err)
					}
					session.Names("") // waits for work that was left behind
				}
			}
			b.ReportMetric(float64(longest.Milliseconds()), "ms/stop")
		})
	}
}

// A Go function that blocks stands for any step that is slow to notice the time limit.
func TestACallLeavesSlowWorkBehind(t *testing.T) {
	calls := map[string]func(context.Context, *runtime.Session) error{
		"keep":  statement("keep a = slow(2)"),
		"print": statement("print slow(2)"),
		"sweep": statement("sweep a in [2] show slow(a)"),
		"Eval": func(ctx context.Context, s *runtime.Session) error {
			_, err := s.Eval(ctx, "slow(2)")
			return err
		},
	}
	for name, call := range calls {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				release := make(chan struct{})
				slow := func(args ...float64) float64 {
					<-release
					return args[0]
				}
				output := func(o runtime.Output) error {
					t.Errorf("%s has output after the call has ended", o.Command)
					return nil
				}
				session := hostSession(t, runtime.Options{Threads: 1, Functions: hostFunctions{"slow": slow}, Output: output}, "param a = 1")
				for range 2 { // the second call waits for the first one's work
					ctx, cancel := context.WithTimeout(t.Context(), time.Second)
					err := call(ctx, session)
					cancel()
					if !errors.Is(err, context.DeadlineExceeded) {
						t.Errorf("got %v, want the context's error", err)
					}
				}
				close(release)
				got, err := session.Eval(t.Context(), "slow(a)")
				if err != nil || got != 1.0 {
					t.Errorf("afterwards a is %v (%v), want 1", got, err)
				}
			})
		})
	}
}

func TestWideRowsReachTheHostInOrder(t *testing.T) {
	session := hostSession(t, runtime.Options{}, "horizon 4\nplayers 10000\naction x in [0, 9] start 0\ncost (x[i] - t)^2")
	run, err := session.Run(t.Context())
	wantNoError(t, err)
	var last []float64
	for episode, err := range run.Episodes(t.Context()) {
		wantNoError(t, err)
		last = append(last, episode.Actions.Get("x")[9999])
		if episode.T == 3 {
			break
		}
	}
	wantNumbers(t, "the last player's actions", last, 0, 1, 2)
}
