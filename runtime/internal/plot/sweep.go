package plot

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/host"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/sheet"
	"github.com/bestreply/bestreply/runtime/output"
)

// drawSweep draws heat maps over two swept params, and otherwise lines over the last.
func (p *plotting) drawSweep(e *dsl.Expr, table *sheet.Table, s style) {
	if len(table.Rows) == 0 {
		return
	}
	if table.Swept == 2 && !p.switchedOn("lines") && !s.points {
		p.drawMaps(e, table)
	} else {
		p.drawSweepLines(table, s)
	}
}

func cellText(cell any) string {
	if text, ok := cell.(string); ok {
		return text
	}
	return host.Format(cell, 6, 6)
}

// positions places a swept column on an axis: numbers as they are, and other values by name.
func (p *plotting) positions(axis *output.Axis, table *sheet.Table, column int) []float64 {
	xs := make([]float64, len(table.Rows))
	axis.Label = table.Columns[column]
	if !slices.ContainsFunc(table.Rows, func(row []any) bool { return !isNumber(row[column]) }) {
		for k, row := range table.Rows {
			x, _ := row[column].(float64)
			xs[k] = p.placed(axis, x)
		}
		return xs
	}
	cells := make([]any, len(table.Rows))
	for k, row := range table.Rows {
		cells[k] = row[column]
	}
	return p.placeNames(axis, axis.Label, cells)
}

// placeNames puts values on an axis by name, in the order of their first appearance.
func (p *plotting) placeNames(axis *output.Axis, what string, cells []any) []float64 {
	if axis.Log {
		lower.Fail(p.Statement.Errorf("%s is not a number, so its axis cannot be logarithmic", what).Fix("Use a plain axis."))
	}
	xs := make([]float64, len(cells))
	for k, cell := range cells {
		key := placeKey{axis, host.Format(cell, -1, 0)}
		if p.places[key] == 0 {
			axis.Names = append(axis.Names, cellText(cell))
			p.places[key] = len(axis.Names)
		}
		xs[k] = float64(p.places[key])
	}
	return xs
}

// A placeKey is a value, written in full, on an axis of names.
type placeKey struct {
	axis  *output.Axis
	value string
}

// spread gives the names of the cells that a shown column spreads over, and those cells by row.
func (p *plotting) spread(table *sheet.Table, column int) (names []string, cells [][]any) {
	var s sheet.Shape
	for _, row := range table.Rows {
		s.See(p.Workspace.Pool, row[column])
	}
	for _, row := range table.Rows {
		cells = append(cells, s.Cells(nil, row[column]))
	}
	s.Label(table.Labels[column])
	return s.Columns(table.Columns[column]), cells
}

func isNumber(cell any) bool {
	_, ok := cell.(float64)
	return ok
}

func isText(cell any) bool {
	_, ok := cell.(string)
	return ok
}

// settingsOf names each combination of all swept params but the last, and says which a row has.
func settingsOf(table *sheet.Table) (names []string, ofRow []int) {
	known := map[string]int{}
	for _, row := range table.Rows {
		var parts []string
		for k, cell := range row[:table.Swept-1] {
			parts = append(parts, table.Columns[k]+" = "+cellText(cell))
		}
		key := host.Format(row[:table.Swept-1], -1, 0)
		if _, ok := known[key]; !ok {
			known[key] = len(names)
			names = append(names, strings.Join(parts, ", "))
		}
		ofRow = append(ofRow, known[key])
	}
	return names, ofRow
}

func (p *plotting) drawSweepLines(table *sheet.Table, s style) {
	xs := p.positions(&p.X, table, table.Swept-1)
	settings, settingOf := settingsOf(table)
	rowsAt := map[float64][]int{}
	for k, x := range xs {
		if !math.IsNaN(x) {
			rowsAt[x] = append(rowsAt[x], k)
		}
	}
	places := slices.Sorted(maps.Keys(rowsAt))
	var families []drawing
	var name string
	for column := table.Swept; column < len(table.Columns) && places != nil; column++ {
		parts, cells := p.spread(table, column)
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
		name = table.Columns[column]
		f := p.newSeries(name, names, places[0], places[len(places)-1], s)
		row := make([]float64, len(names))
		for _, x := range places {
			for _, k := range rowsAt[x] {
				for n, cell := range cells[k] {
					row[settingOf[k]*len(parts)+n], _ = cellNumber(cell)
				}
			}
			f.add(x, row)
		}
		families = append(families, f)
	}
	p.drawFamilies(families)
	if len(families) == 1 {
		p.Y.Label = name
	}
}
