package sheet

import (
	"slices"
	"strconv"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/command"
	"github.com/bestreply/bestreply/runtime/internal/host"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

// OfRun has a row for each episode, and holds only one of them at a time.
func OfRun(w *study.Workspace, run study.Run) ([]string, Rows) {
	final, _ := run.Ends(w)
	columns := []string{"t"}
	for _, part := range Parts(w.Pool, run.Layout, final) {
		columns = append(columns, part.Columns...)
	}
	for player := range run.Players {
		w.Pool.CheckAt(player)
		index := strconv.Itoa(player + 1)
		if group, member := run.Layout.Member(player); group.Labels != nil {
			index = group.Who(member)
		}
		columns = append(columns, "costs["+index+"]")
	}
	numbers := Numbers(run.Layout, final)
	return columns, func(yield func([]any) bool) {
		var cells []any
		run.EachWithCosts(w, func(f lower.Frame, costs []float64) bool {
			cells = append(cells[:0], float64(f.Episode))
			for _, x := range numbers(f) {
				cells = append(cells, x)
			}
			for _, cost := range costs {
				cells = append(cells, cost)
			}
			return yield(cells)
		})
	}
}

// listedRows stacks the rows of several results, such as the equilibria, and numbers the results.
func listedRows(c *command.Command, e *dsl.Expr, kind string, results lower.List) (records []record) {
	for k, result := range results {
		rows := resultRows(c, result, e.Span)
		if rows == nil {
			lower.Fail(e.Errorf("this list mixes results with %s", lower.Describe(result)).Fix("Save each by itself, or save the list to .json."))
		}
		for _, row := range rows {
			records = append(records, append(record{{kind, float64(k + 1)}}, row...))
		}
	}
	return records
}

// resultRows gives one row for an analysis, a row for each player for an equilibrium or an
// optimum, and nil for any other value.
func resultRows(c *command.Command, value lower.Value, at dsl.Span) []record {
	switch v := value.(type) {
	case study.Analysis:
		names, _ := study.FieldNames(v.Kind())
		return []record{readFields(c, v, names, at)}
	case study.Optimum:
		return optimumRows(c.Workspace, v)
	case *study.Equilibrium:
		return equilibriumRows(c, v)
	}
	return nil
}

func optimumRows(w *study.Workspace, o study.Optimum) []record {
	x, costs := o.Profile(w), o.Costs(w)
	welfare := o.Welfare(w, x)
	var priceOfAnarchy any
	_ = study.Possibly(func() { // without an equilibrium, the cell stays empty
		if price := o.PriceOfAnarchy(w); price != nil {
			priceOfAnarchy = *price
		}
	})
	common := record{{"welfare", welfare}, {"price_of_anarchy", priceOfAnarchy}, {"episode", float64(o.Episode)}, {"basis", study.Basis(o.Proved(w))}}
	return playerRows(w.Pool, o.Layout, x, costs, nil, common)
}

func equilibriumRows(c *command.Command, e *study.Equilibrium) []record {
	w := c.Workspace
	point, costs := e.Point(w), e.Costs(w)
	gap := e.Gap(w)
	var multipliers record
	for k, constraint := range e.Layout.NamedConstraints {
		multipliers = append(multipliers, field{constraint.Name, Read(c, e.Multiplier(w, k), constraint.Span())})
	}
	var unique any
	if host.ReportsUnique(w, e) {
		unique = true
	}
	common := record{{"gap", gap.Bound}, {"residual", point.Residual}, {"unique", unique}, {"episode", float64(e.Episode)}, {"basis", study.Basis(gap.Proved())}}
	return playerRows(w.Pool, e.Layout, point.X, costs, multipliers, common)
}

// playerRows repeats in every row what holds for the whole game.
func playerRows(leader *pool.Pool, layout *lower.Layout, x, costs []float64, multipliers, common record) []record {
	actions := layout.Actions()
	rows := make([]record, len(costs))
	for player, cost := range costs {
		leader.CheckAt(player)
		group, member := layout.Member(player)
		row := record{{"player", group.Who(member)}}
		for _, action := range actions {
			var value any
			if own := slices.IndexFunc(group.Actions, func(a lower.ActionLayout) bool { return a.Decl == action.Decl }); own >= 0 {
				value = host.Export(layout.OfMember(group.Actions[own], x, member), nil)
			}
			row = append(row, field{action.Name, value})
		}
		row = append(row, field{"costs", cost}, field{"payoffs", 0 - cost})
		for _, price := range multipliers {
			constraint := slices.IndexFunc(layout.Constraints, func(c lower.ConstraintLayout) bool { return c.Name == price.name })
			switch owner := layout.Constraints[constraint].Group; {
			case owner >= 0 && layout.Groups[owner].Players != group.Players:
				price.value = nil
			case owner >= 0 && !group.Single():
				price.value = RowOf(price.value, group.Before+member)
			}
			row = append(row, field{"multipliers." + price.name, price.value})
		}
		rows[player] = distinct(append(row, common...))
	}
	return entryRows(layout, rows)
}

// entryRows has a row for each entry in place of each player, if all actions have the same owners. The rows
// then match those of the table that the owners came from.
func entryRows(layout *lower.Layout, byPlayer []record) (rows []record) {
	actions := layout.Actions()
	by := actions[0].By
	if by == nil || slices.ContainsFunc(actions, func(a lower.ActionLayout) bool { return a.By != by }) {
		return byPlayer
	}
	slots := make([]int, len(byPlayer))
	for entry, owner := range by.Owners {
		row := slices.Clone(byPlayer[owner])
		for k := range actions {
			row[1+k].value = RowOf(row[1+k].value, slots[owner])
		}
		slots[owner]++
		rows = append(rows, distinct(slices.Insert(row, 1, field{"entry", float64(entry + 1)})))
	}
	return rows
}

// distinct renames a field that an earlier one, such as an action called gap, would hide.
func distinct(row record) record {
	for k := range row {
		for slices.ContainsFunc(row[:k], func(earlier field) bool { return earlier.name == row[k].name }) {
			row[k].name += "_"
		}
	}
	return row
}
