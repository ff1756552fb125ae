package plots

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/guptarohit/asciigraph"

	"github.com/bestreply/bestreply/runtime"
)

// The size of the plotting area, in characters.
const columns, rows = 64, 16

// marks tell lines apart without colour, so that a plot survives a pipe or a paste.
var marks = []rune("─*+ox#%@=~&$")

// Text draws a plot for the terminal.
func Text(plot *runtime.Plot) string {
	var parts []string
	if plot.Title != "" {
		parts = append(parts, clean(plot.Title, 80))
	}
	for _, heat := range plot.Maps {
		parts = append(parts, textMap(plot, heat))
	}
	if plot.Maps == nil {
		parts = append(parts, textLines(plot))
	}
	return strings.Join(parts, "\n") + "\n"
}

func textLines(plot *runtime.Plot) string {
	x, y := newScale(plot.X, 0), newScale(plot.Y, 0)
	var lines []runtime.Line
	var used []rune
	var legend []string
	for _, line := range plot.Lines {
		if line.Kind == runtime.FaintLine { // a crowd would bury its mean
			continue
		}
		mark := marks[len(legend)%len(marks)]
		if plot.Plane {
			mark = map[runtime.LineKind]rune{runtime.CurveLine: marks[1+len(legend)%2], runtime.PathLine: 'o', runtime.PointsLine: '@'}[line.Kind]
		}
		if line.Name == "" && used != nil {
			mark = used[len(used)-1]
		} else {
			legend = append(legend, string(mark)+" "+clean(line.Name, 40))
		}
		lines, used = append(lines, line), append(used, mark)
	}
	if len(legend) == 1 && lines[0].Name == plot.Y.Label {
		legend = nil
	}
	if plot.Plane {
		return framed(plane(lines, used, x, y), x, y, legend)
	}
	return framed(graph(lines, used, x, y), x, y, legend)
}

// graph draws functions of x, the first of them on top.
func graph(lines []runtime.Line, used []rune, x, y scale) (area []string) {
	var data [][]float64
	var characters []asciigraph.CharSet
	for k, line := range slices.Backward(lines) {
		set := asciigraph.DefaultCharSet
		if used[k] != marks[0] {
			set = asciigraph.CreateCharSet(string(used[k]))
		}
		data, characters = append(data, resampled(line, x, y)), append(characters, set)
	}
	drawn := asciigraph.PlotMany(data, asciigraph.Height(rows-1), asciigraph.LowerBound(0), asciigraph.UpperBound(rows-1), asciigraph.SeriesChars(characters...))
	for row := range strings.Lines(drawn) {
		axis := strings.IndexAny(row, "┤┼")
		area = append(area, strings.TrimRight(row[axis+len("┤"):], "\n"))
	}
	return area
}

// resampled gives a line's row in each column. Of several points in a column it takes the one
// farthest from the last column's, which keeps spikes and shows an oscillation's full swing.
func resampled(line runtime.Line, x, y scale) []float64 {
	heights := slices.Repeat([]float64{math.NaN()}, columns+1)
	last, lastHeight := 0, math.NaN()
	for k := range line.X {
		column, height := int(math.Round(x.share(line.X[k])*columns)), math.Round(y.share(line.Y[k])*(rows-1))
		for between := last + 1; between < column; between++ {
			heights[between] = lastHeight + (height-lastHeight)*float64(between-last)/float64(column-last)
		}
		if before := heights[max(column-1, 0)]; math.IsNaN(heights[column]) || column > 0 && math.Abs(height-before) > math.Abs(heights[column]-before) {
			heights[column] = height
		}
		last, lastHeight = column, height
	}
	return heights
}

func blank() [][]rune {
	grid := make([][]rune, rows)
	for row := range grid {
		grid[row] = slices.Repeat([]rune{' '}, columns)
	}
	return grid
}

func joined(grid [][]rune) (area []string) {
	for _, row := range slices.Backward(grid) {
		area = append(area, string(row))
	}
	return area
}

// plane marks the points of curves that need not be functions of x, which asciigraph cannot draw.
func plane(lines []runtime.Line, used []rune, x, y scale) []string {
	grid := blank()
	for n, line := range lines {
		for k := range line.X {
			column, row := math.Round(x.share(line.X[k])*(columns-1)), math.Round(y.share(line.Y[k])*(rows-1))
			if column >= 0 && column < columns && row >= 0 && row < rows {
				grid[int(row)][int(column)] = used[n]
			}
		}
	}
	return joined(grid)
}

func textMap(plot *runtime.Plot, heat runtime.HeatMap) string {
	x, across := cellScale(plot.X, heat.X)
	y, up := cellScale(plot.Y, heat.Y)
	shades, depth, grid := []rune("·░▒▓█"), newScale(heat.Scale, 0), blank()
	legend := []string{clean(heat.Scale.Label, 40) + ":"}
	if names := heat.Scale.Names; names != nil {
		shades = []rune("·█▒*+ox#")
		for k, name := range names {
			legend = append(legend, string(shades[k])+" "+clean(name, 40))
		}
	} else {
		step := 1 / float64(len(shades))
		for k, shade := range shades {
			from := depth.valueAt(float64(k) * step)
			legend = append(legend, fmt.Sprintf("%c from %s", shade, number(from, (depth.valueAt(step)-depth.valueAt(0))/10)))
		}
	}
	cell := func(edges []float64, share float64) int {
		after, _ := slices.BinarySearch(edges, share)
		return min(max(after, 1), len(edges)-1) - 1
	}
	for row := range grid {
		for column := range grid[row] {
			switch value := heat.Values[cell(up, float64(row)/(rows-1))][cell(across, float64(column)/(columns-1))]; {
			case math.IsNaN(value):
			case heat.Scale.Names != nil:
				grid[row][column] = shades[int(value)-1]
			default:
				grid[row][column] = shades[min(int(depth.share(value)*float64(len(shades))), len(shades)-1)]
			}
		}
	}
	return framed(joined(grid), x, y, legend)
}

// framed puts the axes around a plotting area, and the legend below it.
func framed(area []string, x, y scale, legend []string) string {
	labels, width := make([]string, rows), 0
	for _, t := range y.ticks(6) {
		if t.label != "" {
			labels[rows-1-int(math.Round(t.share*(rows-1)))], width = t.label, max(width, len([]rune(t.label)))
		}
	}
	var out []string
	if y.Label != "" {
		out = append(out, clean(y.Label, columns))
	}
	for row, label := range labels {
		axis := "┤"
		if label == "" {
			axis = "│"
		}
		out = append(out, fmt.Sprintf("%*s %s%s", width, label, axis, area[row]))
	}
	axis, below := slices.Repeat([]rune{'─'}, columns), ""
	for _, t := range x.ticks(6) {
		column := int(math.Round(t.share * (columns - 1)))
		if gap := width + 2 + column - len([]rune(t.label))/2 - len([]rune(below)); t.label != "" && gap > 0 {
			axis[column], below = '┬', below+strings.Repeat(" ", gap)+t.label
		}
	}
	margin, label := strings.Repeat(" ", width+1), clean(x.Label, columns)
	out = append(out, margin+"└"+string(axis), below, margin+strings.Repeat(" ", (columns-len([]rune(label)))/2+1)+label)
	for k, entry := range legend {
		if last := len(out) - 1; k > 0 && len([]rune(out[last]+entry)) < width+columns {
			out[last] += "   " + entry
		} else {
			out = append(out, margin+" "+entry)
		}
	}
	for k, line := range out {
		out[k] = strings.TrimRight(line, " ")
	}
	return strings.Join(out, "\n")
}
