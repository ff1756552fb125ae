// Package sheet lays values out in rows and columns, for save and plot.
package sheet

import (
	"iter"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/command"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

// Rows yields the cells of each row, in a slice that the next row overwrites.
type Rows = iter.Seq[[]any]

// layOut takes rows that each have a value for every name, and spreads lists over columns. Labels names the entries
// of those lists, where they have labels.
func layOut(leader *pool.Pool, names []string, labels map[int][]string, count int, value func(row, column int) any) (columns []string, rows Rows) {
	shapes := make([]Shape, len(names))
	for column, name := range names {
		for row := range count {
			leader.CheckAt(row)
			shapes[column].See(leader, value(row, column))
		}
		shapes[column].Label(labels[column])
		columns = append(columns, shapes[column].Columns(name)...)
	}
	return columns, func(yield func([]any) bool) {
		var cells []any
		for row := range count {
			cells = cells[:0]
			for column := range shapes {
				cells = shapes[column].Cells(cells, value(row, column))
			}
			if !yield(cells) {
				return
			}
		}
	}
}

func ofRecords(leader *pool.Pool, records []record) ([]string, Rows) {
	return layOut(leader, []string{""}, nil, len(records), func(row, _ int) any { return records[row] })
}

// OfTable has a row for each point of a sweep.
func OfTable(leader *pool.Pool, table *Table) ([]string, Rows) {
	return layOut(leader, table.Columns, table.Labels, len(table.Rows), func(row, column int) any { return table.Rows[row][column] })
}

// OfValue lays out anything but a run or a sweep.
func OfValue(c *command.Command, e *dsl.Expr, value lower.Value) ([]string, Rows) {
	if records := resultRows(c, value, e.Span); records != nil {
		return ofRecords(c.Workspace.Pool, records)
	}
	if list, _ := value.(lower.List); len(list) > 0 {
		if first, ok := list[0].(lower.Record); ok && resultRows(c, first, e.Span) != nil {
			return ofRecords(c.Workspace.Pool, listedRows(c, e, first.Kind(), list))
		}
	}
	exported := Read(c, value, e.Span)
	if !isPlain(exported) {
		lower.Fail(e.Errorf("results inside this list do not fit one table").Fix("Save each by itself, or save the list to .json."))
	}
	names, values := []string{ShortName(e)}, []any{exported}
	labels := map[int][]string{}
	if e.Form == dsl.Field {
		labels[0] = seriesLabels(c, c.Eval(e.Args[0]), e.Name)
	}
	if fields, ok := exported.(record); ok && len(fields) > 0 {
		names, values = nil, nil
		for k, field := range fields {
			labels[k] = seriesLabels(c, value, field.name)
			names = append(names, field.name)
			values = append(values, field.value)
		}
	}
	count := 0
	for _, v := range values {
		count = max(count, RowCount(v))
	}
	return layOut(c.Workspace.Pool, names, labels, count, func(row, column int) any { return RowOf(values[column], row) })
}

// seriesLabels names the entries of a field that has a row for each episode. In other fields the players are the rows.
func seriesLabels(c *command.Command, result lower.Value, field string) []string {
	r, isRecord := result.(lower.Record)
	if !isRecord || !slices.Contains([]string{"run", "run.series", "run.equilibria"}, r.Kind()) {
		return nil
	}
	return study.ViewOf(r).EntryLabels(c.Workspace, field)
}
