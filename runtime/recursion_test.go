package runtime_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/bestreply/bestreply/runtime"
)

func TestARecursionStopsAtTheDeadlineAndLeavesTheSessionSound(t *testing.T) {
	// The slow sum stands deep enough to run on a later stack than the first.
	session := hostSession(t, runtime.Options{}, "let f(k, n) = k == 0 ? sum(j in 1..n, j) : f(k - 1, n) + 1")
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	_, err := session.Eval(ctx, "f(5000, 1e15)")
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v, want a time-out", err)
	}
	got, err := session.Eval(t.Context(), "f(5000, 3)")
	if got != 5006.0 {
		t.Errorf("got %v, %v; want 5006", got, err)
	}
}

func BenchmarkRecursion(b *testing.B) {
	const script = "let f(a, b) = a == 0 or b == 0 ? 1 : (f(a - 1, b) + f(a, b - 1))/2\nassert f(3000, 100) == 1"
	for b.Loop() {
		if err := runtime.NewSession(runtime.Options{}).Exec(b.Context(), "grid.game", script); err != nil {
			b.Fatal(err)
		}
	}
}
