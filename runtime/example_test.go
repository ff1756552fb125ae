package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"sync"
	"testing/fstest"

	"github.com/bestreply/bestreply/runtime"
)

const duopolyScript = `
param demand = 12
players 2
  action q in [0, 100] start 0
  payoff q[i]*(demand - sum(q))
`

func Example() {
	ctx := context.Background()
	session := runtime.NewSession(runtime.Options{})
	if err := session.Exec(ctx, "duopoly.game", duopolyScript); err != nil {
		log.Fatal(err)
	}
	for _, demand := range []float64{12, 30} {
		if err := session.Set("demand", demand); err != nil {
			log.Fatal(err)
		}
		equilibrium, err := session.Equilibrium(ctx, 1)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("outputs %.2f, profits %.2f\n", equilibrium.Actions.Get("q"), equilibrium.Payoffs)
	}
	// Output:
	// outputs [4.00 4.00], profits [16.00 16.00]
	// outputs [10.00 10.00], profits [100.00 100.00]
}

func ExampleSession_Copy() {
	ctx := context.Background()
	original := runtime.NewSession(runtime.Options{})
	if err := original.Exec(ctx, "duopoly.game", duopolyScript); err != nil {
		log.Fatal(err)
	}
	outputs := make([][]float64, 3)
	var requests sync.WaitGroup
	for k, demand := range []float64{9, 12, 15} {
		requests.Go(func() {
			session := original.Copy()
			if err := session.Set("demand", demand); err != nil {
				log.Fatal(err)
			}
			equilibrium, err := session.Equilibrium(ctx, 1)
			if err != nil {
				log.Fatal(err)
			}
			outputs[k] = equilibrium.Actions.Get("q")
		})
	}
	requests.Wait()
	fmt.Printf("%.2f\n", outputs)
	// Output: [[3.00 3.00] [4.00 4.00] [5.00 5.00]]
}

func ExampleSession_Analysis() {
	ctx := context.Background()
	session := runtime.NewSession(runtime.Options{})
	if err := session.Exec(ctx, "duopoly.game", duopolyScript); err != nil {
		log.Fatal(err)
	}
	analysis, err := session.Analysis(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("rho %.2f, spectral %.2f: %s\n", analysis.Rho, analysis.Spectral, analysis.Verdict)
	// Output: rho 1.00, spectral 0.50: converges
}

func ExampleSession_Live() {
	ctx := context.Background()
	session := runtime.NewSession(runtime.Options{})
	if err := session.Exec(ctx, "duopoly.game", duopolyScript); err != nil {
		log.Fatal(err)
	}
	live, err := session.Live(ctx, "demand")
	if err != nil {
		log.Fatal(err)
	}
	for _, demand := range []float64{12, 14, 9} {
		next, err := live.Step(ctx, demand)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("next %.1f, regret %.2f\n", next.Get("q"), live.Regret())
	}
	// Output:
	// next [6.0 6.0], regret [36.00 36.00]
	// next [4.0 4.0], regret [40.00 40.00]
	// next [2.5 2.5], regret [42.25 42.25]
}

func ExampleRun_Episodes() {
	ctx := context.Background()
	session := runtime.NewSession(runtime.Options{})
	if err := session.Exec(ctx, "duopoly.game", duopolyScript+"horizon 4"); err != nil {
		log.Fatal(err)
	}
	run, err := session.Run(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for episode, err := range run.Episodes(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%d %.1f\n", episode.T, episode.Actions.Get("q"))
	}
	// Output:
	// 1 [0.0 0.0]
	// 2 [6.0 6.0]
	// 3 [3.0 3.0]
	// 4 [4.5 4.5]
}

func ExampleOptions() {
	session := runtime.NewSession(runtime.Options{
		Files:     fstest.MapFS{"sites.csv": {Data: []byte("east,north\n3,4\n")}},
		Functions: map[string]func(...float64) float64{"hypot": func(args ...float64) float64 { return math.Hypot(args[0], args[1]) }},
		Output: func(output runtime.Output) error {
			_, err := fmt.Println(output.Command, output.Result)
			return err
		},
	})
	const script = `print hypot(csv("sites.csv", "east"), csv("sites.csv", "north"))`
	if err := session.Exec(context.Background(), "sites.game", script); err != nil {
		log.Fatal(err)
	}
	// Output: print [5]
}

func ExampleError() {
	err := runtime.NewSession(runtime.Options{}).Exec(context.Background(), "typo.game", "param demand = 12\nprint 2*demnd")
	if failure := (*runtime.Error)(nil); errors.As(err, &failure) {
		fmt.Printf("line %d, column %d: %s\n", failure.Span.Line, failure.Span.Column(), failure.Span.Text())
	}
	// Output: line 2, column 9: demnd
}
