package plot

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/sheet"
	"github.com/bestreply/bestreply/runtime/output"
)

// Limits on heat maps.
const (
	mostMaps       = 6
	mostCellsAlong = 200
	mostCategories = 8
)

// gridLines sorts the distinct positions, and keeps as many as a picture can show.
func (p *plotting) gridLines(axis *output.Axis, positions []float64, l limits) (kept []float64) {
	all := slices.Compact(slices.Sorted(slices.Values(positions)))
	all = slices.DeleteFunc(all, func(x float64) bool { return !l.hold(x) })
	for _, k := range spaced(len(all), mostCellsAlong) {
		kept = append(kept, all[k])
	}
	if len(kept) < len(all) {
		p.warn("the heat map shows %d of the %d values of %s", len(kept), len(all), axis.Label)
	}
	return kept
}

func (p *plotting) drawMaps(e *dsl.Expr, table *sheet.Table) {
	xs, ys := p.positions(&p.X, table, 0), p.positions(&p.Y, table, 1)
	across := p.gridLines(&p.X, xs, p.xLimits)
	up := p.gridLines(&p.Y, ys, p.yLimits)
	for column := table.Swept; column < len(table.Columns); column++ {
		names, cells := p.spread(table, column)
		if len(p.Maps)+len(names) > mostMaps {
			lower.Fail(e.Errorf("the table would make more than %d heat maps, the limit", mostMaps).Fix("Show fewer numbers in the sweep, or write: plot table with lines"))
		}
		for n, name := range names {
			heat := output.HeatMap{X: across, Y: up, Scale: output.Axis{Label: name}}
			for range up {
				heat.Values = append(heat.Values, slices.Repeat([]float64{math.NaN()}, len(across)))
			}
			number := p.mapScale(e, &heat.Scale, cells, n)
			for k, row := range cells {
				x, inX := slices.BinarySearch(across, xs[k])
				y, inY := slices.BinarySearch(up, ys[k])
				if inX && inY {
					heat.Values[y][x] = number(row[n])
				}
			}
			hasNumbers := fit(&heat.Scale, heat.Values...)
			if hasNumbers {
				p.Maps = append(p.Maps, heat)
			} else {
				p.warn("%s has no numbers, so the plot leaves it out", name)
			}
		}
	}
}

// mapScale names the colours of a column of text or truth values, and says how to place its cells.
func (p *plotting) mapScale(e *dsl.Expr, scale *output.Axis, cells [][]any, column int) func(cell any) float64 {
	isNamed := func(row []any) bool { return !isNumber(row[column]) && row[column] != nil }
	if !slices.ContainsFunc(cells, isNamed) {
		scale.Log = p.switchedOn("logz")
		return func(cell any) float64 {
			y, _ := cellNumber(cell)
			return p.placed(scale, y)
		}
	}
	for _, row := range cells {
		if name := cellText(row[column]); row[column] != nil && !slices.Contains(scale.Names, name) {
			scale.Names = append(scale.Names, name)
			if len(scale.Names) > mostCategories {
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
