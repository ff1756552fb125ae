package runtime_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/bestreply/bestreply/runtime"
)

// longScripts each take from a fraction of a second to many minutes.
var longScripts = map[string]string{
	"solve":     "param N = 1e6\n" + crowd + "solve",
	"analysis":  "param N = 1e6\n" + crowd + "print analysis.m",
	"optimum":   "param N = 1e6\n" + crowd + "print optimum.welfare",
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

// A stopwatch is a context that times the longest stretch in which nobody has looked at it. It serves one goroutine.
type stopwatch struct {
	context.Context
	looked  time.Time
	longest time.Duration
	// waiting says that the engine is waiting on Done, and so would notice at once.
	waiting bool
}

func (s *stopwatch) Err() error {
	if !s.waiting {
		s.longest = max(s.longest, time.Since(s.looked))
	}
	s.looked, s.waiting = time.Now(), false
	return s.Context.Err()
}

func (s *stopwatch) Done() <-chan struct{} {
	_ = s.Err()
	s.waiting = true
	return s.Context.Done()
}

// BenchmarkStopping reports the longest that a time-out would have gone unnoticed, in a script's first seconds.
func BenchmarkStopping(b *testing.B) {
	for name, script := range longScripts {
		b.Run(name, func(b *testing.B) {
			watch := &stopwatch{}
			for b.Loop() {
				ctx, cancel := context.WithTimeout(b.Context(), 5*time.Second)
				watch.Context, watch.looked = ctx, time.Now()
				err := runtime.NewSession(runtime.Options{Threads: 1, TimeLimit: -1}).Exec(watch, "long.game", script)
				_ = watch.Err()
				cancel()
				if err != nil && !errors.Is(err, context.DeadlineExceeded) && name != "recursion" {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(watch.longest.Milliseconds()), "ms/stop")
		})
	}
}
