package host

import (
	"fmt"
	"math"
	"reflect"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

// Import copies the value that the host gives a param into the engine's types.
func Import(name string, value any) lower.Value {
	in := importer{name: name}
	return in.value(reflect.ValueOf(value))
}

type importer struct {
	name string
	// path holds the positions, from 1, that lead to the value in hand.
	path  []int
	count int
}

func (in *importer) value(v reflect.Value) lower.Value {
	switch {
	case !v.IsValid():
		in.refuse("nil")
	case len(in.path) > dsl.MaxNesting:
		lower.Fail(dsl.Span{}.Errorf("%s nests lists more than %d deep, the limit", in.name, dsl.MaxNesting).Fix("Use a flatter list."))
	case v.CanFloat() && math.IsNaN(v.Float()):
		in.refuse("NaN")
	case v.CanFloat():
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
		return in.value(v.Elem())
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		return in.list(v)
	}
	in.refuse("a " + v.Type().String())
	return nil
}

func (in *importer) list(v reflect.Value) lower.Value {
	in.count += v.Len()
	if in.count > lower.MaxElements {
		lower.Fail(dsl.Span{}.Errorf("%s would hold more than %d numbers, the limit", in.name, lower.MaxElements).Fix("Give it fewer."))
	}
	if numbers, plain := v.Interface().([]float64); plain && !floats.HasNaN(numbers) {
		return append(lower.Vector{}, numbers...)
	}
	items, depth := make([]lower.Value, v.Len()), len(in.path)
	for k := range items {
		in.path = append(in.path[:depth], k+1)
		items[k] = in.value(v.Index(k))
	}
	return lower.NewList(items)
}

func (in *importer) refuse(what string) {
	place := in.name
	for _, position := range in.path {
		place += fmt.Sprintf("[%d]", position)
	}
	lower.Fail(dsl.Span{}.Errorf("%s cannot be %s", place, what).Fix("Give numbers, truth values, text, or lists of those, with none missing."))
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
