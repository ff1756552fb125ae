package main

import (
	"fmt"
	"io"
	"math"
	"strings"
	"testing"
)

// replyByBisection finds where a generator's marginal profit, derived by hand, crosses zero.
func replyByBisection(price, fuel, rivals float64) float64 {
	lo, hi := 0.0, 30.0
	for range 60 {
		if q := (lo + hi) / 2; price-0.5*rivals-q-fuel-2*math.Exp(q/10) > 0 {
			lo = q
		} else {
			hi = q
		}
	}
	return lo
}

func TestEachPriceGetsBestReplies(t *testing.T) {
	prices := []float64{40, 42, 55, 12, 300, 38}
	var in, out strings.Builder
	for _, price := range prices {
		fmt.Fprintln(&in, price)
	}
	if err := trade(t.Context(), strings.NewReader(in.String()), &out); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	if len(lines) != len(prices) {
		t.Fatalf("%d prices got these answers:\n%s", len(prices), &out)
	}
	outputs := [3]float64{5, 5, 5}
	for k, line := range lines {
		var price float64
		var got [3]float64
		if _, err := fmt.Sscanf(line, "price %g outputs [%f %f %f]", &price, &got[0], &got[1], &got[2]); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		total := outputs[0] + outputs[1] + outputs[2]
		for g, fuel := range fuelCosts {
			outputs[g] = replyByBisection(prices[k], fuel, total-outputs[g])
			if math.Abs(got[g]-outputs[g]) > 1e-4 {
				t.Errorf("at price %g, generator %d makes %g, want %g", price, g+1, got[g], outputs[g])
			}
		}
	}
}

func TestABadPriceIsNamed(t *testing.T) {
	for _, bad := range []string{"cheap", "NaN", "Inf"} {
		err := trade(t.Context(), strings.NewReader("40\n"+bad+"\n"), io.Discard)
		if err == nil || !strings.HasPrefix(err.Error(), "price 2:") {
			t.Errorf("%s gives %v, want an error about price 2", bad, err)
		}
	}
}
