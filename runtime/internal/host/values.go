package host

import (
	"math"
	"reflect"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

// Import turns the value that the host gives a param into the engine's.
func Import(name string, value any) lower.Value { return imported(name, reflect.ValueOf(value), 0) }

func imported(name string, v reflect.Value, depth int) lower.Value {
	switch {
	case !v.IsValid() || depth > dsl.MaxNesting:
	case v.CanFloat() && !math.IsNaN(v.Float()):
		return v.Float()
	case v.CanInt():
		return float64(v.Int())
	case v.CanUint():
		return float64(v.Uint())
	case v.Kind() == reflect.Bool:
		return v.Bool()
	case v.Kind() == reflect.String:
		return v.String()
	case v.Kind() == reflect.Interface:
		return imported(name, v.Elem(), depth+1)
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		items := make([]lower.Value, v.Len())
		for k := range items {
			items[k] = imported(name, v.Index(k), depth+1)
		}
		return lower.NewList(items)
	}
	lower.Fail(dsl.Span{}.Errorf("%s cannot take this value", name).Fix("Give a number that is not NaN, a bool, a string, or a slice of those."))
	return nil
}

// Export copies a value into Go's plain types: a vector becomes a []float64, and a list an []any.
// It leaves each record to the given function.
func Export(value lower.Value, record func(lower.Record) any) any {
	switch v := value.(type) {
	case float64:
		return v + 0 // no negative zero
	case lower.Vector:
		numbers := make([]float64, len(v))
		for k, x := range v {
			numbers[k] = x + 0
		}
		return numbers
	case lower.List:
		items := make([]any, len(v))
		for k, item := range v {
			items[k] = Export(item, record)
		}
		return items
	case lower.Record:
		return record(v)
	}
	return value
}

// ExportRows is Export for the cells of a sweep.
func ExportRows(table *study.Table, record func(lower.Record) any) [][]any {
	rows := make([][]any, len(table.Rows))
	for k, row := range table.Rows {
		cells, _ := lower.Items(row)
		rows[k] = make([]any, len(cells))
		for n, cell := range cells {
			rows[k][n] = Export(cell, record)
		}
	}
	return rows
}

// Format is lower.Format for an exported value.
func Format(value any, digits, most int) string { return lower.Format(reimported(value), digits, most) }

func reimported(value any) lower.Value {
	switch v := value.(type) {
	case []float64:
		return lower.Vector(v)
	case []any:
		list := make(lower.List, len(v))
		for k, item := range v {
			list[k] = reimported(item)
		}
		return list
	}
	return value
}

// mostForUniqueness is the largest profile for which a report runs the analysis to show uniqueness.
const mostForUniqueness = 2000

// ReportsUnique says whether the host is told that an equilibrium is the only one.
func ReportsUnique(w *study.Workspace, e *study.Equilibrium) bool {
	if e.Size > mostForUniqueness && !e.Analysed(w) {
		return false
	}

	if e.Index > 0 {
		if count, _, _ := e.Search(w); count != 1 {
			return false
		}
	}
	return e.Unique(w)
}
