// Package host is the engine's boundary with the program that embeds it: failures become errors
// here, files are read, and values change between the engine's types and Go's.
package host

import (
	"context"
	"errors"
	"fmt"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// Guard runs work, and returns its failure as a *dsl.Error that has a place if at does. A panic
// from Call resumes at the first Guard without a place, which is that of a call of the API.
func Guard(at dsl.Span, work func()) (err error) {
	defer func() {
		switch caught := recover().(type) {
		case nil:
		case hostPanic:
			if at.Source == nil {
				panic(caught.value)
			}
			panic(caught)
		default:
			err = at.Errorf("internal error: %v", caught).Fix("This is a fault in bestreply; please report it with the script.")
		}
	}()
	return AsError(at, pool.Catch(work))
}

// At runs work, and gives its failure a place if it has none.
func At(at dsl.Span, work func()) {
	if err := Guard(at, work); err != nil {
		pool.Fail(err)
	}
}

// A hostPanic passes through the engine untouched: it belongs to the host's own callback.
type hostPanic struct{ value any }

// Call runs a callback of the host's, so that Guard does not take its panic for the engine's.
func Call(callback func()) {
	defer func() {
		if caught := recover(); caught != nil {
			panic(hostPanic{caught})
		}
	}()
	callback()
}

const lessMemory = "Use fewer players or shorter lists, or drop what is kept. " +
	"To raise the limit, use --memory, or memory in Python, or Options.MemoryLimit in Go."

// AsError makes any error a *dsl.Error, with a place if it has none. It leaves nil alone.
func AsError(at dsl.Span, err error) error {
	var failure *dsl.Error
	switch {
	case err == nil:
		return nil
	case errors.As(err, &failure):
		placed := *failure // the original may be cached with a result
		failure = &placed
	case errors.Is(err, context.DeadlineExceeded):
		failure = &dsl.Error{Kind: dsl.NoAnswer, Cause: err, Message: "the time limit passed", Remedy: "Allow more time, or use fewer players or episodes."}
	case errors.Is(err, context.Canceled):
		failure = &dsl.Error{Kind: dsl.NoAnswer, Cause: err, Message: "interrupted"}
	case errors.Is(err, pool.ErrMemory):
		failure = &dsl.Error{Cause: err, Message: err.Error(), Remedy: lessMemory}
	case errors.Is(err, graph.ErrTooLarge):
		failure = &dsl.Error{Message: fmt.Sprintf("the game has more than %d terms, the limit", graph.MaxNodes), Remedy: "Use shorter sums or fewer players."}
	default:
		failure = &dsl.Error{Cause: err, Message: err.Error()}
	}
	if failure.Span.Source == nil {
		failure.Span = at
	}
	return failure
}
