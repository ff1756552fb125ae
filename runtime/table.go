package runtime

import (
	"context"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/host"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

// Table is the result of a sweep, or of Session.Table.
type Table struct {
	Columns []string `json:"columns"`
	// Swept is how many of the columns, from the first, hold the swept values.
	Swept int `json:"-"`
	// Rows holds values as Eval gives them, and nil where a point failed.
	Rows [][]any `json:"rows"`
	// Failures holds the reason for each row in which a point failed, by its position in Rows.
	Failures map[int]error `json:"-"`
}

func tableOf(swept *study.Table, at dsl.Span, record func(lower.Record) any) *Table {
	table := &Table{Columns: slices.Clone(swept.Columns), Swept: swept.Swept, Rows: host.ExportRows(swept, record), Failures: map[int]error{}}
	for _, failure := range swept.Failures {
		table.Failures[failure.Row] = host.AsError(at, failure.Err)
	}
	return table
}

// Sweep evaluates expressions at every combination of values, in parallel, as the sweep command does.
// Each field of over names a param, T or seed, and holds a slice or an Expression that lists its values;
// the last varies fastest. The session's own params, and its table, stay as they are.
func (s *Session) Sweep(ctx context.Context, over Fields, show ...string) (*Table, error) {
	return ask(ctx, s, func() *Table {
		if len(over) == 0 || len(show) == 0 {
			lower.Fail(dsl.Span{}.Errorf("a sweep needs a param and an expression").Fix("Give at least one of each."))
		}
		statement := &dsl.Statement{Keyword: "sweep"}
		var lists *lower.Scope
		for _, axis := range over {
			name := &dsl.Expr{Form: dsl.Name, Name: axis.Name}
			list := &dsl.Expr{Form: dsl.Name, Name: "·" + axis.Name} // which no expression can spell
			if text, ok := axis.Value.(Expression); ok {
				list = mustParse(string(text))
			} else {
				lists = lists.With(list.Name, host.Import(axis.Name, axis.Value))
			}
			statement.Clauses = append(statement.Clauses, dsl.Clause{Name: name, Value: list})
		}
		for _, text := range show {
			statement.Values = append(statement.Values, mustParse(text))
		}
		swept := s.workspace.Sweep(s.statements.Model(), statement, lists)
		table, _ := s.export(swept, dsl.Span{}).(*Table)
		return table
	})
}

func mustParse(expression string) *dsl.Expr {
	e, err := parseExpression(expression)
	if err != nil {
		pool.Fail(err)
	}
	return e
}

// Table gives the value of an expression in the rows and columns that save writes to a .csv file. A
// cell is a float64, bool, string or nil.
func (s *Session) Table(ctx context.Context, expression string) (*Table, error) {
	return ask(ctx, s, func() (table *Table) {
		e := mustParse(expression)
		host.At(e.Span, func() { table = s.table(e) })
		return table
	})
}

func (s *Session) table(e *dsl.Expr) *Table {
	sheet := s.statements.Sheet(e)
	table := &Table{Columns: sheet.Columns, Rows: [][]any{}}
	for row := range sheet.Rows {
		s.workspace.Pool.Check()
		cells := slices.Clone(row)
		for k, cell := range cells {
			if cell == 0.0 {
				cells[k] = 0.0 // and not −0
			}
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}
