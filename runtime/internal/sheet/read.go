package sheet

import (
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/command"
	"github.com/bestreply/bestreply/runtime/internal/host"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

// A record is a set of named values, in order.
type record []field

type field struct {
	name  string
	value any
}

func (r record) get(name string) any {
	for _, f := range r {
		if f.name == name {
			return f.value
		}
	}
	return nil
}

// Read gives a value in Go's plain types, with its records in a form that a Shape spreads over columns.
func Read(c *command.Command, value lower.Value, at dsl.Span) any {
	return host.Export(value, func(r lower.Record) any { return readRecord(c, r, at) })
}

func readRecord(c *command.Command, r lower.Record, at dsl.Span) any {
	switch r.(type) {
	case study.Analysis, *study.Equilibrium, study.Optimum, study.Run:
		return c.Host.Export(r, at) // a whole result stays in one cell, as the host knows it
	}
	return readFields(c, r, study.Parts(r), at)
}

func readFields(c *command.Command, r lower.Record, names []string, at dsl.Span) record {
	fields := record{}
	for _, name := range names {
		fields = append(fields, field{name, Read(c, r.Field(c.Workspace.Env, at, name), at)})
	}
	return fields
}

// Table is a sweep whose cells have been through Read.
type Table struct {
	Columns []string
	// Swept is how many of the columns, from the first, hold the swept values.
	Swept int
	Rows  [][]any
	// Labels names the entries of the columns that run over labelled players.
	Labels map[int][]string
}

// ReadTable is Read for a sweep.
func ReadTable(c *command.Command, table *study.Table, at dsl.Span) *Table {
	rows := host.ExportRows(table, func(r lower.Record) any { return readRecord(c, r, at) })
	return &Table{Columns: table.Columns, Swept: table.Swept, Rows: rows, Labels: table.Labels}
}

func isPlain(value any) bool {
	switch v := value.(type) {
	case nil, float64, bool, string, []float64:
		return true
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !isPlain(item) })
	case record:
		return !slices.ContainsFunc(v, func(f field) bool { return !isPlain(f.value) })
	}
	return false
}

// RowCount is the length of a list, and 1 for anything else.
func RowCount(value any) int {
	switch v := value.(type) {
	case []float64:
		return len(v)
	case []any:
		return len(v)
	}
	return 1
}

// RowOf is an item of a list, or nil past its end. Any other value is its own first row.
func RowOf(value any, row int) any {
	if row >= RowCount(value) {
		return nil
	}
	switch v := value.(type) {
	case []float64:
		return v[row]
	case []any:
		return v[row]
	}
	return value
}
