package runtime

import (
	"iter"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

type sheetRows = iter.Seq2[[]any, error]

// sheet lays out rows that each have a value for every name, and spreads lists over columns.
func sheet(names []string, count int, value func(row, column int) any) (columns []string, rows sheetRows) {
	shapes := make([]shape, len(names))
	for column, name := range names {
		for row := range count {
			shapes[column].see(value(row, column))
		}
		columns = append(columns, shapes[column].columns(name)...)
	}
	return columns, func(yield func([]any, error) bool) {
		var cells []any
		for row := range count {
			cells = cells[:0]
			for column := range shapes {
				cells = shapes[column].cells(cells, value(row, column))
			}
			if !yield(cells, nil) {
				return
			}
		}
	}
}

func recordSheet(records []Fields) ([]string, sheetRows) {
	return sheet([]string{""}, len(records), func(row, _ int) any { return records[row] })
}

func (s *Session) sweepSheet(sweep *study.Table, at dsl.Span) ([]string, sheetRows) {
	table := s.table(sweep, at)
	return sheet(table.Columns, len(table.Rows), func(row, column int) any { return table.Rows[row][column] })
}

// actionColumns names an action's Values.
func actionColumns(action Action) []string {
	var s shape
	s.see(action.Value())
	return s.columns(action.Name)
}

// runSheet has a row for each episode, and holds only one of them at a time.
func (s *Session) runSheet(record study.Run) ([]string, sheetRows) {
	run, columns, costs := s.run(record), []string{"t"}, shape{}
	for _, action := range run.Final {
		columns = append(columns, actionColumns(action)...)
	}
	costs.see(run.DynamicRegret)
	return append(columns, costs.columns("costs")...), func(yield func([]any, error) bool) {
		var cells []any
		for episode, err := range run.Episodes(s.workspace.Crew.Context) {
			cells = append(cells[:0], float64(episode.T))
			for _, action := range episode.Actions {
				for _, x := range action.Values {
					cells = append(cells, x)
				}
			}
			for _, cost := range episode.Costs {
				cells = append(cells, cost)
			}
			if !yield(cells, err) {
				return
			}
		}
	}
}

// valueSheet lays out anything but a run or a sweep.
func (s *Session) valueSheet(e *dsl.Expr, value lower.Value) ([]string, sheetRows) {
	if records := s.resultRows(value, e.Span); records != nil {
		return recordSheet(records)
	}
	if list, _ := value.(lower.List); len(list) > 0 {
		if first, ok := list[0].(lower.Record); ok && s.resultRows(first, e.Span) != nil {
			return recordSheet(s.listedRows(e, first.Kind(), list))
		}
	}
	exported := s.export(value, e.Span)
	if !isPlain(exported) {
		lower.Fail(e.Errorf("results inside this list do not fit one table").Fix("Save each by itself, or save the list to .json."))
	}
	names, values := []string{shortName(e)}, []any{exported}
	if fields, ok := exported.(Fields); ok && len(fields) > 0 {
		names, values = nil, nil
		for _, field := range fields {
			names, values = append(names, field.Name), append(values, field.Value)
		}
	}
	count := 0
	for _, v := range values {
		count = max(count, rowCount(v))
	}
	return sheet(names, count, func(row, column int) any { return rowOf(values[column], row) })
}

func isPlain(value any) bool {
	switch v := value.(type) {
	case nil, float64, bool, string, []float64:
		return true
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !isPlain(item) })
	case Fields:
		return !slices.ContainsFunc(v, func(field Field) bool { return !isPlain(field.Value) })
	}
	return false
}

// rowCount is the length of a list, and 1 for anything else.
func rowCount(value any) int {
	switch v := value.(type) {
	case []float64:
		return len(v)
	case []any:
		return len(v)
	}
	return 1
}

func rowOf(value any, row int) any {
	if row >= rowCount(value) {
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

// listedRows stacks the rows of several results, such as the equilibria, and numbers the results.
func (s *Session) listedRows(e *dsl.Expr, kind string, results lower.List) (records []Fields) {
	for k, result := range results {
		rows := s.resultRows(result, e.Span)
		if rows == nil {
			lower.Fail(e.Errorf("this list mixes results with %s", lower.Describe(result)).Fix("Save each by itself, or save the list to .json."))
		}
		for _, row := range rows {
			records = append(records, append(Fields{{kind, float64(k + 1)}}, row...))
		}
	}
	return records
}

func orNil[T any](x *T) any {
	if x == nil {
		return nil
	}
	return *x
}

// resultRows gives one row for an analysis, a row for each player for an equilibrium or an
// optimum, and nil for any other value.
func (s *Session) resultRows(value lower.Value, at dsl.Span) []Fields {
	switch v := value.(type) {
	case study.Analysis:
		row := Fields{}
		names, _ := study.FieldNames(v.Kind())
		for _, name := range names {
			row = append(row, Field{name, s.export(v.Field(s.workspace.Env, at, name), at)})
		}
		return []Fields{row}
	case study.Optimum:
		o := s.optimum(v)
		return playerRows(v.Layout, o.Actions, o.Costs, nil, Fields{{"welfare", o.Welfare}, {"price_of_anarchy", orNil(o.PriceOfAnarchy)}, {"episode", float64(o.Episode)}})
	case *study.Equilibrium:
		e := s.described(v)
		return playerRows(v.Layout, e.Actions, e.Costs, e.Multipliers, Fields{{"gap", e.Gap}, {"residual", e.Residual}, {"unique", orNil(e.Unique)}, {"episode", float64(e.Episode)}})
	}
	return nil
}

// playerRows repeats in every row what holds for the whole game.
func playerRows(layout *lower.Layout, actions Profile, costs []float64, multipliers, common Fields) []Fields {
	rows := make([]Fields, len(costs))
	for player, cost := range costs {
		group, member := layout.Member(player)
		row := Fields{{"player", group.Who(member)}}
		for _, action := range actions {
			var value any
			if &layout.Groups[action.Group] == group {
				value = action.Of(member)
			}
			row = append(row, Field{action.Name, value})
		}
		row = append(row, Field{"costs", cost}, Field{"payoffs", 0 - cost})
		for k, price := range multipliers {
			switch owner := layout.Constraints[k].Group; {
			case owner >= 0 && &layout.Groups[owner] != group:
				price.Value = nil
			case owner >= 0 && !group.Single():
				price.Value = rowOf(price.Value, member)
			}
			row = append(row, Field{"multipliers." + price.Name, price.Value})
		}
		rows[player] = distinct(append(row, common...))
	}
	return rows
}

// distinct renames a field that an earlier one, such as an action called gap, would hide.
func distinct(row Fields) Fields {
	for k := range row {
		for slices.ContainsFunc(row[:k], func(earlier Field) bool { return earlier.Name == row[k].Name }) {
			row[k].Name += "_"
		}
	}
	return row
}
