package runtime

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
)

// Limits on heat maps.
const (
	mostMaps       = 6
	mostCellsAlong = 200
	mostCategories = 8
)

// drawSweep draws heat maps over two swept params, and otherwise lines over the last.
func (p *plotting) drawSweep(e *dsl.Expr, table *Table) {
	if len(table.Rows) == 0 {
		return
	}
	if table.Swept == 2 && !p.switchedOn("lines") {
		p.drawMaps(e, table)
	} else {
		p.drawSweepLines(table)
	}
}

func cellText(cell any) string {
	if text, ok := cell.(string); ok {
		return text
	}
	return Format(cell, 6, 6)
}

// positions places a swept column on an axis: numbers as they are, and other values by name.
func (p *plotting) positions(axis *Axis, table *Table, column int) []float64 {
	xs := make([]float64, len(table.Rows))
	axis.Label = table.Columns[column]
	if !slices.ContainsFunc(table.Rows, func(row []any) bool { _, ok := row[column].(float64); return !ok }) {
		for k, row := range table.Rows {
			x, _ := row[column].(float64)
			xs[k] = p.placed(axis, x)
		}
		return xs
	}
	if axis.Log {
		lower.Fail(p.statement.Errorf("%s is not a number, so its axis cannot be logarithmic", axis.Label).Fix("Use a plain axis."))
	}
	places := map[string]int{}
	for k, row := range table.Rows {
		key := Format(row[column], -1, 0)
		if places[key] == 0 {
			axis.Names = append(axis.Names, cellText(row[column]))
			places[key] = len(axis.Names)
		}
		xs[k] = float64(places[key])
	}
	return xs
}

// spread gives the names of the cells that a shown column spreads over, and those cells by row.
func spread(table *Table, column int) (names []string, cells [][]any) {
	var s shape
	for _, row := range table.Rows {
		s.see(row[column])
	}
	for _, row := range table.Rows {
		cells = append(cells, s.cells(nil, row[column]))
	}
	return s.columns(table.Columns[column]), cells
}

func isText(cell any) bool {
	_, ok := cell.(string)
	return ok
}

// settingsOf names each combination of all swept params but the last, and says which a row has.
func settingsOf(table *Table) (names []string, ofRow []int) {
	known := map[string]int{}
	for _, row := range table.Rows {
		var parts []string
		for k, cell := range row[:table.Swept-1] {
			parts = append(parts, table.Columns[k]+" = "+cellText(cell))
		}
		key := Format(row[:table.Swept-1], -1, 0)
		if _, ok := known[key]; !ok {
			known[key], names = len(names), append(names, strings.Join(parts, ", "))
		}
		ofRow = append(ofRow, known[key])
	}
	return names, ofRow
}

func (p *plotting) drawSweepLines(table *Table) {
	xs := p.positions(&p.X, table, table.Swept-1)
	settings, settingOf := settingsOf(table)
	rowsAt := map[float64][]int{}
	for k, x := range xs {
		if !math.IsNaN(x) {
			rowsAt[x] = append(rowsAt[x], k)
		}
	}
	places := slices.Sorted(maps.Keys(rowsAt))
	var families []*family
	for column := table.Swept; column < len(table.Columns) && places != nil; column++ {
		parts, cells := spread(table, column)
		if slices.ContainsFunc(cells, func(row []any) bool { return slices.ContainsFunc(row, isText) }) {
			p.warn("%s is text, so the plot leaves it out", table.Columns[column])
			continue
		}
		var names []string
		for _, setting := range settings {
			for _, part := range parts {
				if setting != "" && len(parts) == 1 && len(table.Columns) == table.Swept+1 {
					names = append(names, setting)
				} else {
					names = append(names, qualified(setting, part))
				}
			}
		}
		f, row := p.newFamily(table.Columns[column], names, places[0], places[len(places)-1]), make([]float64, len(names))
		for _, x := range places {
			for _, k := range rowsAt[x] {
				for n, cell := range cells[k] {
					row[settingOf[k]*len(parts)+n], _ = plotNumber(cell)
				}
			}
			f.add(x, row)
		}
		families = append(families, f)
	}
	if p.drawFamilies(families); len(families) == 1 {
		p.Y.Label = families[0].name
	}
}

// gridLines sorts the distinct positions, and keeps as many as a picture can show.
func (p *plotting) gridLines(axis *Axis, positions []float64) (kept []float64) {
	all := slices.Compact(slices.DeleteFunc(slices.Sorted(slices.Values(positions)), math.IsNaN))
	for _, k := range spaced(len(all), mostCellsAlong) {
		kept = append(kept, all[k])
	}
	if len(kept) < len(all) {
		p.warn("the heat map shows %d of the %d values of %s", len(kept), len(all), axis.Label)
	}
	return kept
}

func (p *plotting) drawMaps(e *dsl.Expr, table *Table) {
	xs, ys := p.positions(&p.X, table, 0), p.positions(&p.Y, table, 1)
	across, up := p.gridLines(&p.X, xs), p.gridLines(&p.Y, ys)
	for column := table.Swept; column < len(table.Columns); column++ {
		names, cells := spread(table, column)
		if len(p.Maps)+len(names) > mostMaps {
			lower.Fail(e.Errorf("the table would make more than %d heat maps, the limit", mostMaps).Fix("Show fewer numbers in the sweep, or write: plot table with lines"))
		}
		for n, name := range names {
			heat := HeatMap{X: across, Y: up, Scale: Axis{Label: name}}
			for range up {
				heat.Values = append(heat.Values, slices.Repeat([]float64{math.NaN()}, len(across)))
			}
			number := p.mapScale(e, &heat.Scale, cells, n)
			for k, row := range cells {
				x, inX := slices.BinarySearch(across, xs[k])
				if y, inY := slices.BinarySearch(up, ys[k]); inX && inY {
					heat.Values[y][x] = number(row[n])
				}
			}
			if heat.Scale.fit(heat.Values...) {
				p.Maps = append(p.Maps, heat)
			} else {
				p.warn("%s has no numbers, so the plot leaves it out", name)
			}
		}
	}
}

// mapScale names the colours of a column of text or truth values, and says how to place its cells.
func (p *plotting) mapScale(e *dsl.Expr, scale *Axis, cells [][]any, column int) func(cell any) float64 {
	isNamed := func(row []any) bool { _, isNumber := row[column].(float64); return !isNumber && row[column] != nil }
	if !slices.ContainsFunc(cells, isNamed) {
		scale.Log = p.switchedOn("logz")
		return func(cell any) float64 { y, _ := plotNumber(cell); return p.placed(scale, y) }
	}
	for _, row := range cells {
		if name := cellText(row[column]); row[column] != nil && !slices.Contains(scale.Names, name) {
			if scale.Names = append(scale.Names, name); len(scale.Names) > mostCategories {
				lower.Fail(e.Errorf("%s has more than %d different words, too many to colour", scale.Label, mostCategories).Fix("Show a number instead."))
			}
		}
	}
	slices.Sort(scale.Names)
	return func(cell any) float64 {
		if cell == nil {
			return math.NaN()
		}
		return float64(slices.Index(scale.Names, cellText(cell)) + 1)
	}
}
