// Embed runs a market of three generators on prices that arrive one a line:
//
//	printf '40\n42\n55\n' | go run ./examples/embed
//
// It imports only the public package, so this file can be copied into another module as it is.
package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/bestreply/bestreply/runtime"
)

const market = `
param price = 40  # a typical value; each step brings the real one
param fuel = [0, 0, 0]

players len(fuel) as generator
  action output in [0, 30] start 5
  payoff output[i]*(price - 0.5*sum(output) - fuel[i]) - wear(output[i])
`

var fuelCosts = []float64{10, 14, 18}

// wear is the cost term that lives in Go: machines age faster the harder they are driven.
func wear(args ...float64) float64 { return 20 * math.Expm1(args[0]/10) }

func main() {
	if err := trade(context.Background(), os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func open(ctx context.Context) (*runtime.Live, error) {
	session := runtime.NewSession(runtime.Options{Functions: map[string]func(...float64) float64{"wear": wear}})
	if err := session.Set("fuel", fuelCosts); err != nil {
		return nil, err
	}
	if err := session.Exec(ctx, "market.game", market); err != nil {
		return nil, err
	}
	return session.Live(ctx, "price")
}

// trade answers each price with the generators' next outputs and their regret so far.
func trade(ctx context.Context, prices io.Reader, out io.Writer) error {
	live, err := open(ctx)
	if err != nil {
		return err
	}
	lines := bufio.NewScanner(prices)
	for lines.Scan() {
		price, err := strconv.ParseFloat(strings.TrimSpace(lines.Text()), 64)
		if err != nil {
			return fmt.Errorf("price %d: %w", live.Episode(), err)
		}
		next, err := live.Step(ctx, price)
		if err != nil {
			return fmt.Errorf("price %d: %w", live.Episode(), err)
		}
		if _, err := fmt.Fprintf(out, "price %g  outputs %.4f  regret %.4f\n", price, next.Get("output"), live.Regret()); err != nil {
			return err
		}
	}
	return lines.Err()
}
