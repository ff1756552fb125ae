package study

import (
	"sync/atomic"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
)

// Over implements lower.Host.
func (w *Workspace) Over(model *lower.Model, name *dsl.Expr, values []lower.Value, of *dsl.Expr, scope *lower.Scope) lower.Value {
	keys := keysOf(model, []dsl.Clause{{Name: name}})
	if len(values) > MaxSweep {
		lower.Fail(name.Errorf("over has more than %d points, the limit", MaxSweep).Fix("Use fewer values."))
	}
	if len(values) == 0 {
		return lower.Vector{}
	}
	results := make([]lower.Value, len(values))
	var listed atomic.Int64
	points := &grid{base: model.Snapshot(), keys: keys, axes: [][]lower.Value{values}, count: len(values), shown: []*dsl.Expr{of}}
	w.eachPoint(points, func(worker *Workspace, point int, derived *lower.Model) {
		value, failure := worker.attempt(derived, of, scope.Hiding(name.Name, values[point]))
		if failure != nil {
			named := *failure
			named.Message += " (at " + name.Name + " = " + lower.Brief(values[point]) + ")"
			lower.Fail(&named)
		}
		if listed.Add(int64(lower.Size(value))) > lower.MaxElements {
			lower.Fail(of.Errorf("over would list more than %d numbers, the limit", lower.MaxElements).Fix("List a summary, such as mean(...), or use fewer values."))
		}
		results[point] = value
	})
	return lower.NewList(results)
}
