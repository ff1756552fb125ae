// Package gametest compiles scripts for the tests of the solver packages.
package gametest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/bestreply/bestreply/runtime/internal/command"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/reply"
	"github.com/bestreply/bestreply/runtime/internal/script"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

// Load runs a script's declarations, and shows the script if the test fails.
func Load(t *testing.T, text string) (*study.Workspace, *lower.Model) {
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("in the script\n%s", text)
		}
	})
	w := study.NewWorkspace(pool.New(t.Context(), 1), kernel.Backend{}, nil)
	session := script.NewSession(w, command.Host{})
	session.Exec(script.Script{Text: text})
	return w, session.Model()
}

// Compile gives a script's game, of its first stage.
func Compile(t *testing.T, text string) *reply.Game {
	w, model := Load(t, text)
	return reply.Examine(game.New(w.Compile(model, nil, nil).Spec, w.Pool).NewEvaluator(w.Pool))
}

// At is a profile in episode 1.
func At(x ...float64) game.Point { return game.At(1, append(kernel.Floats(len(x))[:0], x...)) }

// Affine is a game on the box from −1 to 1, whose players' slopes are Jx − b.
type Affine struct {
	J *mat.Dense
	B []float64
}

// NewAffine draws one whose diagonal outweighs the rest of each row and column, so that replies contract.
func NewAffine(random *rand.Rand, players int) Affine {
	a := Affine{mat.NewDense(players, players, nil), make([]float64, players)}
	for r := range players {
		for c := range players {
			a.J.Set(r, c, (2*random.Float64()-1)/float64(players))
		}
		a.J.Set(r, r, 1+random.Float64())
		a.B[r] = 4*random.Float64() - 2
	}
	return a
}

// Script declares the game.
func (a Affine) Script() string {
	list := func(numbers []float64) string { return strings.ReplaceAll(fmt.Sprint(numbers), " ", ", ") }
	rows := make([]string, len(a.B))
	for r := range rows {
		rows[r] = list(a.J.RawRowView(r))
	}
	return fmt.Sprintf(`param J = [%s]
param b = %s
players len(b)
  action x in [-1, 1] start 0
  cost x[i]*(dot(J[i], x) - J[i, i]*x[i]/2 - b[i])
`, strings.Join(rows, ", "), list(a.B))
}

// Replies gives the best replies in closed form.
func (a Affine) Replies(x []float64) []float64 {
	replies := make([]float64, len(x))
	for r := range x {
		slope := mat.Dot(a.J.RowView(r), mat.NewVecDense(len(x), x)) - a.B[r]
		replies[r] = min(max(x[r]-slope/a.J.At(r, r), -1), 1)
	}
	return replies
}

// Play gives the profile after so many rounds of replies from 0.
func (a Affine) Play(rounds int) []float64 {
	x := make([]float64, len(a.B))
	for range rounds {
		x = a.Replies(x)
	}
	return x
}

// EachAffine runs a test on seeded games, of sizes on both sides of the engine's thresholds.
func EachAffine(t *testing.T, test func(t *testing.T, a Affine)) {
	sizes := []int{2, 3, 9, 31, 65, 151}
	if testing.Short() {
		sizes = sizes[:3]
	}
	for _, players := range sizes {
		t.Run(fmt.Sprint(players), func(t *testing.T) {
			test(t, NewAffine(rand.New(rand.NewPCG(uint64(players), 1)), players))
		})
	}
}
