package runtime

import (
	"context"
	"errors"
	"fmt"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/crew"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// located runs work, and returns its failure as an *Error that has a place if at does.
func located(at dsl.Span, work func()) (err error) {
	defer func() {
		if caught := recover(); caught != nil {
			if passing, ok := caught.(hostPanic); ok && at.Source == nil {
				panic(passing.value)
			} else if ok {
				panic(passing)
			}
			err = at.Errorf("internal error: %v", caught).Fix("This is a fault in bestreply; please report it with the script.")
		}
	}()
	return asError(at, crew.Catch(work))
}

// A hostPanic passes through the engine untouched: it belongs to the host's own callback.
type hostPanic struct{ value any }

func callHost(callback func()) {
	defer func() {
		if caught := recover(); caught != nil {
			panic(hostPanic{caught})
		}
	}()
	callback()
}

func asError(at dsl.Span, err error) error {
	var failure *Error
	switch {
	case err == nil:
		return nil
	case errors.As(err, &failure):
		placed := *failure // the original may be cached with a result
		failure = &placed
	case errors.Is(err, context.DeadlineExceeded):
		failure = &Error{Kind: dsl.NoAnswer, Cause: err, Message: "the time limit passed", Remedy: "Allow more time, or use fewer players or episodes."}
	case errors.Is(err, context.Canceled):
		failure = &Error{Kind: dsl.NoAnswer, Cause: err, Message: "interrupted"}
	case errors.Is(err, graph.ErrTooLarge):
		failure = &Error{Message: fmt.Sprintf("the game has more than %d terms, the limit", graph.MaxNodes), Remedy: "Use shorter sums or fewer players."}
	default:
		failure = &Error{Cause: err, Message: err.Error()}
	}
	if failure.Span.Source == nil {
		failure.Span = at
	}
	return failure
}
