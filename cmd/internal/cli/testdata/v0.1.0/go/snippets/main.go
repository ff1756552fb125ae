// Snippets holds the Go lines of docs/embedding.md in release 0.1.0, and the calls that its tables name.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"testing/fstest"
	"time"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime"
)

const script = `
param demand = 12
players 2
  action q in [0, 30] start 0
  payoff q[i]*(demand - sum(q))
horizon 3
`

const plant = `
param price = csv("prices.csv", "price")[1]
players 2
  action output in [0, 30]
  cost wear(output[i]) - (price - sum(output)/4)*output[i]
plot run
save run to "run.csv"
`

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func duopoly(ctx context.Context) {
	session := runtime.NewSession(runtime.Options{})
	check(session.Exec(ctx, "duopoly.game", script))
	check(session.Set("demand", 30))
	equilibrium, err := session.Equilibrium(ctx, 1)
	check(err)
	fmt.Printf("%.4f %.4f\n", equilibrium.Actions.Get("q"), equilibrium.Payoffs)

	check(session.Set("demand", runtime.Expression("2*12")))
	analysis, err := session.Analysis(ctx)
	check(err)
	welfare, err := session.Eval(ctx, "optimum.welfare")
	check(err)
	fmt.Printf("%s %.4f %.4f\n", analysis.Verdict, analysis.Rho, welfare)

	run, err := session.Run(ctx)
	check(err)
	check(run.Measure(ctx))
	fmt.Printf("%s %.4f %.4f\n", run.Outcome, *run.TrackingError, run.StaticRegret)
	for episode, err := range run.Episodes(ctx) {
		check(err)
		fmt.Printf("%.4f %.4f\n", episode.Actions.Get("q"), episode.Costs)
	}

	var failure *runtime.Error
	errors.As(session.ExecScript(ctx, runtime.Script{Name: "wrong.game", Text: "assert demand < 0"}), &failure)
	fmt.Println(failure.Span.Line, failure.Kind == dsl.NoAnswer, failure.Kind == dsl.Mistake, failure.Kind == dsl.Incomplete, failure.Detail() != "")

	ended, cancel := context.WithCancel(ctx)
	cancel()
	_, err = session.Eval(ended, "equilibria")
	fmt.Println(errors.Is(err, ended.Err()))
}

func receive(output runtime.Output) error {
	switch result := output.Result.(type) {
	case *runtime.Plot:
		fmt.Println(output.Command, len(result.Lines), result.Lines[0].Kind == runtime.CurveLine)
	case *runtime.Save:
		fmt.Println(output.Command, result.Path, result.Columns)
	}
	return nil
}

func trade(ctx context.Context, prices <-chan float64) error {
	options := runtime.Options{Functions: map[string]func(...float64) float64{
		"wear": func(args ...float64) float64 { return 20 * math.Expm1(args[0]/10) },
	}}
	options.Files = fstest.MapFS{"prices.csv": {Data: []byte("price\n10\n")}}
	options.Output = receive
	options.Progress = nil
	options.Threads = 1
	options.Portable = true
	options.TimeLimit = time.Hour
	session := runtime.NewSession(options)
	check(session.Exec(ctx, "plant.game", plant))
	dispatch := func(output, regret []float64) { fmt.Printf("%.3f %.3f\n", output, regret) }

	live, err := session.Live(ctx, "price")
	check(err)
	check(live.Observe("output", 1, 2))
	for price := range prices {
		next, err := live.Step(ctx, price)
		if err != nil {
			return err
		}
		dispatch(next.Get("output"), live.Regret())
	}
	return nil
}

func main() {
	duopoly(context.Background())
	prices := make(chan float64, 2)
	prices <- 10
	prices <- 12
	close(prices)
	check(trade(context.Background(), prices))
}
