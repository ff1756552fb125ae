package plots

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/guptarohit/asciigraph"
	"gonum.org/v1/plot/vg"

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
		parts = append(parts, plain(plot.Title))
	}
	for _, heat := range plot.Maps {
		parts = append(parts, textMap(plot, heat))
	}
	if plot.Maps == nil {
		parts = append(parts, textLines(plot))
	}
	return strings.Join(parts, "\n") + "\n"
}

// plain is a label for the terminal.
func plain(label string) string {
	atoms, _ := parseLabel(clean(label))
	return plainText(atoms)
}

// marksOf gives each line its mark, or 0 to leave it out.
func marksOf(plot *runtime.Plot) []rune {
	used := make([]rune, len(plot.Lines))
	next := 0
	for k, line := range plot.Lines {
		switch {
		case line.Kind == runtime.FaintLine: // a crowd would bury its mean
		case line.Kind == runtime.BandLine:
			used[k] = '░'
		case line.Kind == runtime.PathLine:
			used[k] = 'o'
		case line.Kind == runtime.PointsLine:
			used[k] = '@'
		case line.Name == "" && k > 0:
			used[k] = used[k-1]
		default:
			if next%len(marks) == 0 && !isFunction(plot, line) { // the first mark is for level strokes
				next++
			}
			used[k] = marks[next%len(marks)]
			next++
		}
	}
	return used
}

// isFunction reports whether a line is one that asciigraph can draw.
func isFunction(plot *runtime.Plot, line runtime.Line) bool {
	return line.Kind == runtime.CurveLine && !plot.Plane
}

func textLines(plot *runtime.Plot) string {
	x, y := lineScales(plot, 0, 0)
	used := marksOf(plot)
	grid := blank()
	for k, line := range plot.Lines {
		if line.Kind == runtime.BandLine {
			shade(grid, line, used[k], x, y)
		}
	}
	for k, line := range slices.Backward(plot.Lines) { // the first is on top
		if isFunction(plot, line) {
			graph(grid, line, used[k], x, y)
		}
	}
	for k, line := range plot.Lines {
		if used[k] != 0 && line.Kind != runtime.BandLine && !isFunction(plot, line) {
			trace(grid, line, used[k], x, y)
		}
	}
	var legend []string
	for _, k := range legendEntries(plot) {
		if used[k] != 0 {
			legend = append(legend, string(used[k])+" "+plain(plot.Lines[k].Name))
		}
	}
	if plot.Legend != "none" && slices.Contains(used, '░') {
		legend = append(legend, "░ middle 90%")
	}
	return framed(joined(grid), x, y, legend)
}

// graph draws a function of x.
func graph(grid [][]rune, line runtime.Line, mark rune, x, y scale) {
	set := asciigraph.DefaultCharSet
	if mark != marks[0] {
		set = asciigraph.CreateCharSet(string(mark))
	}
	// A row above the area and one below it take what lies beyond the limits.
	heights := resampled(line, x, y)
	for column, height := range heights {
		heights[column] = min(max(height, -1), rows) + 1
	}
	drawn := asciigraph.Plot(heights, asciigraph.Height(rows+1), asciigraph.LowerBound(0), asciigraph.UpperBound(rows+1), asciigraph.SeriesChars(set))
	for k, text := range strings.Split(drawn, "\n")[1 : rows+1] {
		axis := strings.IndexAny(text, "┤┼")
		for column, letter := range []rune(text[axis+len("┤"):]) {
			if letter != ' ' && column < columns {
				grid[rows-1-k][column] = letter
			}
		}
	}
}

// resampled gives a line's row in each column. Of several points in a column it takes the one
// farthest from the last column's, which keeps spikes and shows an oscillation's full swing.
func resampled(line runtime.Line, x, y scale) []float64 {
	heights := slices.Repeat([]float64{math.NaN()}, columns+1)
	grid := vg.Rectangle{Max: vg.Point{X: columns, Y: rows - 1}}
	strip := vg.Rectangle{Min: vg.Point{X: -0.49, Y: -math.MaxFloat32}, Max: vg.Point{X: columns + 0.49, Y: math.MaxFloat32}}
	for _, points := range stretches(grid, line, x, y) {
		for _, part := range visible(strip, append(points, points[len(points)-1])) {
			last, lastHeight := columns, math.NaN()
			for _, point := range part {
				column, height := rounded(point.X), float64(rounded(point.Y))
				for between := last + 1; between < column; between++ {
					heights[between] = lastHeight + (height-lastHeight)*float64(between-last)/float64(column-last)
				}
				before := heights[max(column-1, 0)]
				if math.IsNaN(heights[column]) || column > 0 && math.Abs(height-before) > math.Abs(heights[column]-before) {
					heights[column] = height
				}
				last, lastHeight = column, height
			}
		}
	}
	return heights
}

func rounded(x vg.Length) int { return int(math.Round(float64(x))) }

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

// cells spans the centres of the characters.
var cells = vg.Rectangle{Max: vg.Point{X: columns - 1, Y: rows - 1}}

// trace marks points, and curves that need not be functions of x.
func trace(grid [][]rune, line runtime.Line, mark rune, x, y scale) {
	isJoined := line.Kind == runtime.CurveLine || line.Kind == runtime.ArrowLine
	for _, points := range stretches(cells, line, x, y) {
		for k, to := range points {
			from := to
			if isJoined && k > 0 {
				from = points[k-1]
			}
			start, end, meets := clip(grown(cells, 0.49), from, to)
			if !meets {
				continue
			}
			count := 1 + int(length([]vg.Point{start, end}))
			for n := range count + 1 {
				point := start.Add(end.Sub(start).Scale(vg.Length(n) / vg.Length(count)))
				grid[rounded(point.Y)][rounded(point.X)] = mark
			}
		}
	}
}

// shade marks the cells inside a band.
func shade(grid [][]rune, line runtime.Line, mark rune, x, y scale) {
	for _, outline := range stretches(grown(cells, 0.01), line, x, y) {
		for row := range grid {
			for column := range grid[row] {
				if encloses(outline, vg.Point{X: vg.Length(column), Y: vg.Length(row)}) {
					grid[row][column] = mark
				}
			}
		}
	}
}

// wordMarks has one for each word that the heat maps of a plot can hold.
var wordMarks = []rune("·█▒*+ox#ABCDEFGHIJKLMNPQRSTUVWYZabcdefghijklmnpq")

func textMap(plot *runtime.Plot, heat runtime.HeatMap) string {
	x, across := cellScale(plot.X, heat.X)
	y, up := cellScale(plot.Y, heat.Y)
	shades := []rune("·░▒▓█")
	depth := newScale(heat.Scale, 0)
	grid := blank()
	legend := []string{plain(heat.Scale.Label) + ":"}
	if names := heat.Scale.Names; names != nil {
		shades = nil
		for k, name := range names {
			shades = append(shades, wordMarks[slices.Index(wordsOf(plot), name)%len(wordMarks)])
			legend = append(legend, string(shades[k])+" "+plain(name))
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
	if plot.Legend == "none" {
		legend = nil
	}
	return framed(joined(grid), x, y, legend)
}

// framed puts the axes around a plotting area, and the legend below it.
func framed(area []string, x, y scale, legend []string) string {
	labels, width := make([]string, rows), 0
	for _, t := range y.ticks(6) {
		t.label = plain(t.label)
		if t.label != "" {
			labels[rows-1-int(math.Round(t.share*(rows-1)))] = t.label
			width = max(width, len([]rune(t.label)))
		}
	}
	var out []string
	if y.Label != "" {
		out = append(out, plain(y.Label))
	}
	for row, label := range labels {
		axis := "┤"
		if label == "" {
			axis = "│"
		}
		out = append(out, fmt.Sprintf("%*s %s%s", width, label, axis, area[row]))
	}
	axis, below := slices.Repeat([]rune{'─'}, columns), ""
	most := 6
	if x.Names != nil {
		most = columns / 2
	}
	for _, t := range x.ticks(most) {
		t.label = plain(t.label)
		column := int(math.Round(t.share * (columns - 1)))
		if gap := width + 2 + column - len([]rune(t.label))/2 - len([]rune(below)); t.label != "" && gap > 0 {
			axis[column], below = '┬', below+strings.Repeat(" ", gap)+t.label
		}
	}
	margin, label := strings.Repeat(" ", width+1), plain(x.Label)
	out = append(out, margin+"└"+string(axis), below, margin+strings.Repeat(" ", max(0, columns-len([]rune(label)))/2+1)+label)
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
