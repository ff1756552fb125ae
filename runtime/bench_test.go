package runtime_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bestreply/bestreply/runtime"
)

const (
	fiveFirms = `param c = [10, 8, 6, 4, 2]
param β = [1.2, 1.1, 1, 0.9, 0.8]
param demand = 5000
players 5
  action q in [1, 200] start 10
  cost c[i]*q[i] + β[i]/(β[i] + 1) * 5^(-1/β[i]) * q[i]^(1 + 1/β[i]) - q[i]*(demand/sum(q))^(1/1.1)
`
	tenPlayers = `horizon 60
players 10
  action x in [-1, 2] start 0
  cost x[i]^2 + exp(x[i]/2) + 0.05*x[i]*sin(sum(x[-i])) - (i + 0.5*sin(t/5))*x[i]
`
	playAll = "print sum(run.dynamic_regret)"
)

// declarationsOf is a script without its last line, which is its command.
func declarationsOf(b *testing.B, file string) string {
	text, err := os.ReadFile(file)
	if err != nil {
		b.Fatal(err)
	}
	return string(text[:strings.LastIndex(strings.TrimSpace(string(text)), "\n")+1])
}

func raceGame(b *testing.B, name string) string {
	return declarationsOf(b, "../examples/peers/"+name+".game")
}

func timeScript(b *testing.B, name, script string) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			if err := runtime.NewSession(runtime.Options{}).Exec(b.Context(), name, script); err != nil {
				b.Fatal(err)
			}
		}
	})
}

// BenchmarkShapes times games of many shapes, from text to answer.
func BenchmarkShapes(b *testing.B) {
	files, _ := filepath.Glob("testdata/speed/*/*.game")
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			b.Fatal(err)
		}
		timeScript(b, strings.TrimSuffix(filepath.Base(file), ".game"), string(text))
	}
}

// BenchmarkStudies times those of the race that read no file.
func BenchmarkStudies(b *testing.B) {
	for _, name := range []string{"merger", "calibration", "atlas", "bandit", "storage", "risk", "crossing", "proof"} {
		text, err := os.ReadFile("../examples/peers/" + name + ".game")
		if err != nil {
			b.Fatal(err)
		}
		timeScript(b, name, string(text))
	}
}

func BenchmarkCommands(b *testing.B) {
	timeScript(b, "analyze ten players", tenPlayers+"analyze")
	timeScript(b, "analyze crowd", raceGame(b, "crowd")+"analyze")
	timeScript(b, "play paper", raceGame(b, "paper")+"play")
	timeScript(b, "sweep", fiveFirms+"sweep demand in linspace(2000, 8000, 10000) show equilibrium.q")
	timeScript(b, "tune", fiveFirms+"tune demand in [2000, 8000] minimize (sum(equilibrium.q) - 220)^2")
	timeScript(b, "sensitivity", fiveFirms+"print sensitivity(equilibrium.q, c)")
	timeScript(b, "optimum", fiveFirms+"print optimum.price_of_anarchy")
}

func BenchmarkRules(b *testing.B) {
	for _, rule := range []string{
		"best_response", "sequential", "damped(0.5)", "proximal(1)", "fictitious", "gradient(0.1)", "optimistic(0.1)", "extragradient(0.1)",
		"custom((own + reply)/2 - 0.01*slope)",
	} {
		name, _, _ := strings.Cut(rule, "(")
		timeScript(b, name, raceGame(b, "crowd")+"rule "+rule+"\n"+playAll)
	}
}

// BenchmarkGrowth times each size beside ten times that size.
func BenchmarkGrowth(b *testing.B) {
	const network = `param friends = random_graph(N, degree/N)
horizon 200
players N
  action x in [-1, 1] start 0
  cost (x[i] - sin(i + t/10))^2 + sum(j in friends[i], sqrt(1 + (x[i] - x[j])^2))/degree
`
	for _, times := range []int{1, 10} {
		at := func(what string) string { return fmt.Sprintf("%s x%d", what, times) }
		timeScript(b, at("players"), raceGame(b, "crowd")+fmt.Sprintf("param N = %d\n", 100_000*times)+playAll)
		timeScript(b, at("episodes"), raceGame(b, "oligopoly")+fmt.Sprintf("horizon %d\n", 200_000*times)+playAll)
		timeScript(b, at("edges"), fmt.Sprintf("param N = %d\nparam degree = 8\n", 20_000*times)+network+playAll)
		timeScript(b, at("sequential"), raceGame(b, "crowd")+fmt.Sprintf("param N = %d\nhorizon 20\nrule sequential\n", 10_000*times)+playAll)
		timeScript(b, at("cars"), declarationsOf(b, "testdata/speed/games/cars.game")+fmt.Sprintf("param N = %d\nprint equilibrium.gap", 10_000*times))
	}
}

func newFiveFirms(b *testing.B) *runtime.Session {
	session := runtime.NewSession(runtime.Options{})
	if err := session.Exec(b.Context(), "firms", fiveFirms); err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	return session
}

func BenchmarkLiveStep(b *testing.B) {
	live, err := newFiveFirms(b).Live(b.Context(), "demand")
	for k := 0.0; err == nil && b.Loop(); k++ {
		_, err = live.Step(b.Context(), 5000*(1+0.2*math.Sin(k/5)))
	}
	if err != nil {
		b.Fatal(err)
	}
}

func BenchmarkSetAndSolve(b *testing.B) {
	session := newFiveFirms(b)
	for k := 0.0; b.Loop(); k++ {
		if err := session.Set("demand", 5000*(1+0.2*math.Sin(k))); err != nil {
			b.Fatal(err)
		}
		if _, err := session.Equilibrium(b.Context(), 1); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkCopySetAndSolve(b *testing.B) {
	original := newFiveFirms(b)
	for k := 0.0; b.Loop(); k++ {
		session := original.Copy()
		if err := session.Set("demand", 5000*(1+0.2*math.Sin(k))); err != nil {
			b.Fatal(err)
		}
		if _, err := session.Equilibrium(b.Context(), 1); err != nil {
			b.Fatal(err)
		}
	}
}
