package game_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/command"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/native"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/reply"
	"github.com/bestreply/bestreply/runtime/internal/script"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

func compileText(t testing.TB, text string, ranges map[string]lower.Range) (*lower.Compiled, *pool.Pool) {
	w := study.NewWorkspace(pool.New(t.Context(), 1), kernel.Backend{}, nil)
	session := script.NewSession(w, command.Host{})
	session.Exec(script.Script{Text: text})
	compiled := w.Compile(session.Model(), ranges, nil)
	compiled.Spec.Backend.ISA = native.Best()
	return compiled, w.Pool
}

const taxed = `param tax = 1
players 200
  action q in [0, 10*tax]
  cost q[i]*(tax*t + mean(q) + q[(i + t) % 200 + 1]) + sum(j in 1..200, sin(i*j)*q[j])^2`

// Goroutines share one program at different parameters, and evaluate it inside their own passes.
func TestEvaluatorsShareAProgram(t *testing.T) {
	compiled, leader := compileText(t, taxed, map[string]lower.Range{"tax": {Lo: 1, Hi: 8}})
	program := game.New(compiled.Spec, leader)
	var group sync.WaitGroup
	for tax := 1.0; tax <= 8; tax++ {
		fixed, own := compileText(t, fmt.Sprintf("%s\nparam tax = %v", taxed, tax), nil)
		alone := game.New(fixed.Spec, own).NewEvaluator(own)
		group.Go(func() {
			outer, inner := program.NewEvaluator(pool.New(t.Context(), 2)), program.NewEvaluator(pool.New(t.Context(), 1))
			params := []float64{tax}
			outer.SetParams(params)
			params[0] = 0 // the evaluator has its own copy
			x, got, want := outer.Start(), make([]float64, 200), make([]float64, 200)
			for episode := 1; episode <= 3; episode++ {
				x[rand.IntN(200)] = rand.Float64()
				costs := outer.NewOutputs(1, func(c *game.Formulas) []graph.Node { return []graph.Node{c.Cost} })
				costs.Serially(game.At(episode, x), nil, func(l *game.Lanes, slot int) {
					inner.Costs(game.At(episode+1, inner.Start()), want, nil)
					l.Scatter(got, l.Row(slot))
				})
				alone.Costs(game.At(episode, x), want, nil)
				if !floats.EqualApprox(got, want, 1e-9) || !slices.Equal(outer.Start(), alone.Start()) {
					t.Errorf("at tax %v in episode %d the costs start %v, want %v", tax, episode, got[:3], want[:3])
				}
			}
		})
	}
	group.Wait()
}

const hubs = `param N = %d
param friends = map(j in 1..N, j <= 200 ? map(k in 1..floor(N/j/2), (k*2*j) %% N + 1) : [j %% 200 + 1, (7*j) %% 200 + 1])
players N
  action x in [-1, 1] start 0
  cost (x[i] - sin(i + t/10))^2 + 0.5*mean(j in friends[i], sqrt(1 + (x[i] - x[j])^2))`

// The graph grows with the players' own decisions, and not with their neighbours or a matrix's entries.
func TestGraphSizeFollowsTheScript(t *testing.T) {
	for _, c := range []struct {
		script      string
		small, size int
		most        float64
	}{
		{hubs, 20_000, 60_000, 1.1},
		{"param N = %d\nparam W = uniform(0, 1, N, N)\nplayers N\naction x in [0, 1]\ncost x[i]*matvec(W, x)[i]", 100, 400, 1.1},
		{"param S = %d\nplayers 2\naction x in [0, 1]\ncost mean(s in 1..S, max(x[i]*sin(s) - x[-i], 0))", 100, 100_000, 1.1},
		{"param D = %d\nparam A = uniform(0, 1, D, D)\nplayers 2\naction x[D] in [0, 1]\ncost quad(A, sum(x)) + sum(matvec(A, x[i])^4)", 100, 400, 4.4},
	} {
		nodes := func(size int) int {
			compiled, leader := compileText(t, fmt.Sprintf(c.script, size), nil)
			e := game.New(compiled.Spec, leader).NewEvaluator(leader)
			for _, cohort := range e.Cohorts {
				cohort.Slopes(cohort.Cost)
			}
			return e.Graph.Size()
		}
		if small, large := nodes(c.small), nodes(c.size); float64(large) > c.most*float64(small) {
			t.Errorf("%d nodes at size %d, and %d at size %d, for\n%s", small, c.small, large, c.size, c.script)
		}
	}
}

// BenchmarkCompile times a game from its declarations, with the params computed, to its replies' code.
func BenchmarkCompile(b *testing.B) {
	const matrix = "param A = uniform(0, 0.001, 1000, 1000)\n"
	for _, c := range [][2]string{
		{"hubs", fmt.Sprintf(hubs, 20_000)},
		{"matvec over players", matrix + "players 1000\naction x in [0, 5]\ncost exp(x[i]) + x[i]*matvec(A, x)[i]"},
		{"matvec over entries", matrix + "players 2\naction x[1000] in [0, 1]\ncost sum(x[i]^2) + dot(x[i], matvec(A, x[3 - i]))"},
	} {
		b.Run(c[0], func(b *testing.B) {
			w := study.NewWorkspace(pool.New(b.Context(), 2), kernel.Backend{}, nil)
			session := script.NewSession(w, command.Host{})
			session.Exec(script.Script{Text: c[1]})
			w.Compile(session.Model(), nil, nil)
			for b.Loop() {
				spec := w.Compile(session.Model(), nil, nil).Spec
				spec.Backend.ISA, spec.Rounds = native.Best(), 100
				reply.Examine(game.New(spec, w.Pool).NewEvaluator(w.Pool)).Best()
			}
		})
	}
}
