package host

import (
	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/lower"
)

// Functions wraps the host's Go functions for the graph. A panic in one becomes a failure.
func Functions(functions map[string]func(args ...float64) float64) map[string]*graph.Function {
	wrapped := map[string]*graph.Function{}
	for name, f := range functions {
		apply := func(args []float64) float64 {
			defer func() {
				if caught := recover(); caught != nil {
					lower.Fail(dsl.Span{}.Errorf("the Go function %s panicked: %v", name, caught).Of(dsl.NoAnswer))
				}
			}()
			return f(args...)
		}
		wrapped[name] = &graph.Function{Name: name, Apply: apply}
	}
	return wrapped
}
