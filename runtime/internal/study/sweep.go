package study

import (
	"errors"
	"slices"
	"sync/atomic"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// Table is the result of a sweep.
type Table struct {
	Columns []string
	// Swept is the number of columns that hold the swept values.
	Swept int
	Rows  lower.List
	// Failures holds the reason for each row that has a nil, in order.
	Failures []Failure
	// Labels names the entries of the columns that run over labelled players.
	Labels map[int][]string
}

// Failure is why a row of a sweep has a nil.
type Failure struct {
	Row int
	Err *dsl.Error
}

// MaxSweep limits the points of a sweep.
const MaxSweep = 5_000_000

// KeyOf is the key under which a model holds a param, T or seed.
func KeyOf(model *lower.Model, name string) (key string, ok bool) {
	d := model.Get(name)
	switch {
	case name == lower.HorizonKey:
		return name, true
	case name == "seed" && d == nil:
		return lower.SeedKey, true
	}
	return name, d != nil && d.Kind == lower.Param
}

// NotAParam is the error for a name that KeyOf refuses.
func NotAParam(model *lower.Model, at dsl.Span, name string) *dsl.Error {
	params := []string{"T", "seed"}
	for _, d := range model.All() {
		if d.Kind == lower.Param {
			params = append(params, d.Name)
		}
	}
	err := at.Errorf("%s is not a param", name)
	if guess := dsl.Closest(name, params); guess != "" && model.Get(name) == nil {
		return err.Fix("Did you mean %s?", guess)
	}
	return err.Fix("Declare it in the script: param %s = 1", name)
}

func keysOf(model *lower.Model, clauses []dsl.Clause) []string {
	keys := make([]string, len(clauses))
	for k, clause := range clauses {
		key, ok := KeyOf(model, clause.Name.Name)
		if !ok {
			lower.Fail(NotAParam(model, clause.Name.Span, clause.Name.Name))
		}
		keys[k] = key
		if slices.Contains(keys[:k], key) {
			lower.Fail(clause.Name.Errorf("%s is listed twice", clause.Name.Name).Fix("Give each param one range."))
		}
	}
	return keys
}

// Assign gives a param or setting a plain value.
func Assign(model *lower.Model, key string, value lower.Value) {
	d := lower.Decl{Kind: lower.Setting, Name: key}
	if old := model.Get(key); old != nil {
		d = *old
	}
	d.Expr, d.Value, d.Scope = nil, value, nil
	model.Set(key, &d)
}

// attempt evaluates an expression, and returns the error of a point that has no value. A stop
// or an internal error still fails the whole.
func (w *Workspace) attempt(model *lower.Model, e *dsl.Expr, scope *lower.Scope) (value lower.Value, failure *dsl.Error) {
	err := pool.Catch(func() { value = w.Eval(model, e, scope) })
	w.Pool.Check()
	if err != nil && (!errors.As(err, &failure) || errors.Is(err, lower.ErrMismatch)) {
		pool.Fail(err)
	}
	return value, failure
}

// Sweep makes a row for each combination of values.
func (w *Workspace) Sweep(model *lower.Model, s *dsl.Statement, scope *lower.Scope) *Table {
	w.CheckNames(model, s, scope)
	keys, table := keysOf(model, s.Clauses), &Table{Swept: len(s.Clauses)}
	axes, count := make([][]lower.Value, len(keys)), 1
	for k, clause := range s.Clauses {
		list := w.Eval(model, clause.Value, scope)
		values, ok := lower.Items(list)
		if !ok {
			lower.Fail(clause.Value.Errorf("a sweep runs over a list, not %s", lower.Describe(list)).Fix("Write [1, 2, 5], 1..10 or linspace(0, 1, 11)."))
		}
		count *= len(values)
		if count > MaxSweep {
			lower.Fail(clause.Value.Errorf("the sweep has more than %d points, the limit", MaxSweep).Fix("Use fewer values."))
		}
		axes[k], table.Columns = values, append(table.Columns, clause.Name.Name)
	}
	for _, e := range s.Values {
		table.Columns = append(table.Columns, dsl.OneLine(e.Text()))
	}
	failures := make([]*dsl.Error, count)
	table.Rows = make(lower.List, count)
	if count == 0 {
		return table
	}
	var listed atomic.Int64
	table.Labels = map[int][]string{}
	labels := columnLabels{byColumn: table.Labels}
	points := &grid{base: model.Snapshot(), keys: keys, axes: axes, count: count, shown: s.Values}
	w.eachPoint(points, func(worker *Workspace, point int, derived *lower.Model) {
		row := make([]lower.Value, len(table.Columns))
		points.values(point, row)
		for k, e := range s.Values {
			var failure *dsl.Error
			row[len(keys)+k], failure = worker.attempt(derived, e, scope)
			if failures[point] == nil {
				failures[point] = failure
			}
			if lower.Size(row[len(keys)+k]) > 1 {
				labels.see(worker, derived, scope, e, len(keys)+k)
			}
			if record, whole := row[len(keys)+k].(lower.Record); whole {
				lower.Fail(e.Errorf("a sweep shows values, not the whole %s", record.Kind()).Fix("Name a field; see help %s.", record.Kind()))
			}
			if listed.Add(int64(lower.Size(row[len(keys)+k])-1)) > lower.MaxElements {
				lower.Fail(e.Errorf("the sweep shows more than %d numbers, the limit", lower.MaxElements).Fix("Show a summary, such as mean(...), or use fewer values."))
			}
		}
		table.Rows[point] = lower.NewList(row)
	})
	for point, failure := range failures {
		if failure != nil {
			table.Failures = append(table.Failures, Failure{point, failure})
		}
	}

	return table
}
