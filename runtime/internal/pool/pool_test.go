package pool_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/bestreply/bestreply/runtime/internal/pool"
)

func TestEachDoesEveryItemOnce(t *testing.T) {
	for threads := 1; threads <= 5; threads++ {
		c := pool.New(t.Context(), threads)
		for _, count := range []int{0, 1, 2, 7, 1000} {
			done := make([]int, count)
			c.Each(count, func(_, item int) { done[item]++ })
			if !slices.Equal(done, slices.Repeat([]int{1}, count)) {
				t.Errorf("%d threads did %v", threads, done)
			}
		}
	}
}

func TestTheFirstFailureIsReportedOnAnyNumberOfThreads(t *testing.T) {
	for round := range 200 {
		err := pool.Catch(func() {
			pool.New(t.Context(), 1+round%4).Each(500, func(_, item int) {
				if item%100 == 97 {
					pool.Fail(fmt.Errorf("item %d", item))
				}
			})
		})
		if err == nil || err.Error() != "item 97" {
			t.Fatal(err)
		}
	}
}

func TestCancellationEndsALoop(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := pool.Catch(func() { pool.New(ctx, 2).Each(1000, func(int, int) { cancel() }) }); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
