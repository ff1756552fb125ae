package study

import (
	"sync/atomic"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
)

// manyPoints is the number from which compiling with runtime parameters pays.
const manyPoints = 32

// eachPoint visits the points of a sweep in parallel, each from the same compilation, so that results do
// not depend on the number of threads. First is the first point's model, in which the params that have
// ranges, unless that is nil, are all that change.
func (w *Workspace) eachPoint(count int, first *lower.Model, ranges map[string]lower.Range, visit func(worker *Workspace, point int)) {
	var adjustable *compilation
	if outer := w.adjustable; w.settled && outer != nil && outer.covers(ranges) {
		adjustable = outer.compilation
	} else if count >= manyPoints && ranges != nil {
		adjustable = w.Fork(1).compileAdjustable(first, ranges)
	}
	workers := make([]*Workspace, w.Pool.Threads)
	w.Pool.Each(count, func(worker, point int) {
		if workers[worker] == nil {
			workers[worker] = w.Fork(max(w.Pool.Threads/count, 1))
			workers[worker].expect(adjustable)
		}
		if worker == 0 {
			w.Pool.Report("sweeping", point*min(w.Pool.Threads, count)%count, count)
		}
		workers[worker].skimming = w.skimming || point > 0 && point < count-1
		visit(workers[worker], point)
	})
	w.Studied++
}

func (c *compilation) covers(ranges map[string]lower.Range) bool {
	for name, r := range ranges {
		if p, known := c.Params[name]; !known || !p.Holds(r) {
			return false
		}
	}
	return ranges != nil
}

// rangesOf gives the ranges of params that take lists of values, or nil unless all are numbers.
func rangesOf(model *lower.Model, keys []string, axes [][]lower.Value) map[string]lower.Range {
	ranges := map[string]lower.Range{}
	for k, key := range keys {
		r, ok := lower.RangeOf(lower.NewList(axes[k]))
		if d := model.Get(key); !ok || d == nil || d.Kind != lower.Param {
			return nil
		}
		ranges[key] = r
	}
	return ranges
}

// Over implements lower.Host.
func (w *Workspace) Over(model *lower.Model, name *dsl.Expr, values []lower.Value, of *dsl.Expr, scope *lower.Scope) lower.Value {
	key, base := keysOf(model, []dsl.Clause{{Name: name}})[0], model.Snapshot()
	if len(values) > MaxSweep {
		lower.Fail(name.Errorf("over has more than %d points, the limit", MaxSweep).Fix("Use fewer values."))
	}
	if len(values) == 0 {
		return lower.Vector{}
	}
	derive := func(point int) *lower.Model {
		derived := base
		Assign(&derived, key, values[point])
		return &derived
	}
	results := make([]lower.Value, len(values))
	var listed atomic.Int64
	w.eachPoint(len(values), derive(0), rangesOf(model, []string{key}, [][]lower.Value{values}), func(worker *Workspace, point int) {
		value, failure := worker.attempt(derive(point), of, scope.Hiding(name.Name, values[point]))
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
