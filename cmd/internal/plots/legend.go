package plots

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/bestreply/bestreply/runtime"
)

// legendEntries lists the lines that the legend names. A lone one that the y axis names needs none.
func legendEntries(plot *runtime.Plot) (entries []int) {
	for k, line := range plot.Lines {
		if line.Name != "" {
			entries = append(entries, k)
		}
	}
	if plot.Legend == "none" || plot.Legend == "" && len(entries) == 1 && plot.Y.Label != "" {
		return nil
	}
	return entries
}

// A legend is a table of entries, filled column by column.
type legend struct {
	entries []int
	rows    int
	// widths are the columns'.
	widths []vg.Length
	size   vg.Point
}

func (p *painter) sampleLength() vg.Length { return 2.2 * p.size }

func (p *painter) rowHeight() vg.Length { return 1.35 * p.size }

func (p *painter) newLegend(entries []int, columns int) legend {
	l := legend{entries: entries, rows: (len(entries) + columns - 1) / columns}
	for column := range slices.Chunk(entries, l.rows) {
		var width vg.Length
		for _, k := range column {
			width = max(width, p.sampleLength()+p.width(p.plot.Lines[k].Name)+2*gap)
		}
		l.widths = append(l.widths, width)
		l.size.X += width
	}
	l.size.Y = vg.Length(l.rows) * p.rowHeight()
	return l
}

// corners has the places that a script can name, as shares of the room that a legend leaves.
var corners = map[string]vg.Point{"top right": {X: 1, Y: 1}, "top left": {Y: 1}, "bottom right": {X: 1}, "bottom left": {}}

// inside is where a legend lies at a place in an area.
func (l legend) inside(area vg.Rectangle, place vg.Point) vg.Rectangle {
	room := area.Size().Sub(l.size).Sub(vg.Point{X: 2 * edge, Y: 2 * edge})
	corner := area.Min.Add(vg.Point{X: edge + place.X*room.X, Y: edge + place.Y*room.Y})
	return vg.Rectangle{Min: corner, Max: corner.Add(l.size)}
}

// fitting lists the shapes of a legend that fit inside an area, the narrowest first.
func (p *painter) fitting(entries []int, area vg.Point) (legends []legend) {
	const mostColumns = 4
	for columns := 1; columns <= min(len(entries), mostColumns); columns++ {
		l := p.newLegend(entries, columns)
		if l.size.X+2*edge <= area.X && l.size.Y+2*edge <= area.Y {
			legends = append(legends, l)
		}
	}
	return legends
}

// freePlace finds a shape and a place for the legend in which it hides nothing.
func (p *painter) freePlace(entries []int, size vg.Point, x, y scale) (l legend, place vg.Point, found bool) {
	places := []vg.Point{{X: 1, Y: 1}, {Y: 1}, {X: 1}, {}, {X: 0.5, Y: 1}, {X: 0.5}, {X: 1, Y: 0.5}, {Y: 0.5}}
	area := vg.Rectangle{Max: size}
	drawn := make([][][]vg.Point, len(p.plot.Lines))
	for k, line := range p.plot.Lines {
		drawn[k] = stretches(area, line, x, y)
	}
	for _, l := range p.fitting(entries, size) {
		for _, place := range places {
			if !hides(grown(l.inside(area, place), edge), p.plot.Lines, drawn) {
				return l, place, true
			}
		}
	}
	return legend{}, vg.Point{}, false
}

func grown(r vg.Rectangle, by vg.Length) vg.Rectangle {
	return vg.Rectangle{Min: r.Min.Sub(vg.Point{X: by, Y: by}), Max: r.Max.Add(vg.Point{X: by, Y: by})}
}

// hides reports whether a box meets any of the lines, given their stretches.
func hides(box vg.Rectangle, lines []runtime.Line, drawn [][][]vg.Point) bool {
	for k, line := range lines {
		isJoined := line.Kind != runtime.ScatterLine && line.Kind != runtime.PointsLine
		for _, points := range drawn[k] {
			if line.Kind == runtime.BandLine && encloses(points, box.Min) {
				return true
			}
			for n, to := range points {
				from := to
				if isJoined && n > 0 {
					from = points[n-1]
				}
				if _, _, meets := clip(box, from, to); meets {
					return true
				}
			}
		}
	}
	return false
}

// encloses counts the edges of a polygon that pass above a point.
func encloses(polygon []vg.Point, point vg.Point) (odd bool) {
	a := polygon[len(polygon)-1]
	for _, b := range polygon {
		if a.X < point.X != (b.X < point.X) && a.Y+(b.Y-a.Y)*(point.X-a.X)/(b.X-a.X) > point.Y {
			odd = !odd
		}
		a = b
	}
	return odd
}

// placeLegend gives a panel of lines its legend, and returns how to paint that.
func (p *painter) placeLegend(result *panel, styles []style) (paint func(area vg.Rectangle)) {
	entries := legendEntries(p.plot)
	if entries == nil {
		return func(vg.Rectangle) {}
	}
	size := p.arrange([]panel{*result}).area
	if place, named := corners[p.plot.Legend]; named {
		if legends := p.fitting(entries, size); legends != nil {
			return func(area vg.Rectangle) {
				box := legends[0].inside(area, place)
				p.fill(color.White, box)
				p.legend(legends[0], box, styles)
			}
		}
	}
	// Where the lines leave no room, the y axis may grow by these shares to make some.
	headrooms := []float64{0, 0.1, 0.2, 0.3, 0.45}
	if p.plot.Legend != "" {
		headrooms = nil
	} else if p.plot.Y.FixedMax || p.plot.Plane {
		headrooms = headrooms[:1]
	}
	for _, headroom := range headrooms {
		trial := *result
		trial.y.hi += headroom * (trial.y.hi - trial.y.lo)
		if math.IsInf(trial.y.hi-trial.y.lo, 0) {
			break
		}
		if l, place, found := p.freePlace(entries, p.arrange([]panel{trial}).area, trial.x, trial.y); found {
			*result = trial
			return func(area vg.Rectangle) { p.legend(l, l.inside(area, place), styles) }
		}
	}
	return p.placeOutside(result, entries, size, styles)
}

// placeOutside puts the legend right of the area, or below it where that would take too much of the width.
func (p *painter) placeOutside(result *panel, entries []int, size vg.Point, styles []style) (paint func(area vg.Rectangle)) {
	const mostShare = 0.4
	l := p.newLegend(entries, 1)
	if l.size.Y <= size.Y && (p.plot.Width == 0 || l.size.X <= mostShare*size.X) {
		result.key = func(vg.Point) vg.Point { return vg.Point{X: l.size.X + gap} }
		return func(area vg.Rectangle) {
			corner := area.Max.Add(vg.Point{X: gap, Y: -l.size.Y})
			p.legend(l, vg.Rectangle{Min: corner, Max: corner.Add(l.size)}, styles)
		}
	}
	for columns := 2; columns <= len(entries); columns++ {
		wider := p.newLegend(entries, columns)
		if wider.size.X > size.X {
			break
		}
		l = wider
	}
	result.key = func(area vg.Point) vg.Point { return vg.Point{X: max(0, l.size.X-area.X), Y: l.size.Y + edge} }
	return func(area vg.Rectangle) {
		corner := vg.Point{X: area.Min.X + max(0, area.Size().X-l.size.X)/2, Y: edge}
		p.legend(l, vg.Rectangle{Min: corner, Max: corner.Add(l.size)}, styles)
	}
}

func (p *painter) legend(l legend, box vg.Rectangle, styles []style) {
	left := box.Min.X + gap/2
	for n, k := range l.entries {
		if n > 0 && n%l.rows == 0 {
			left += l.widths[n/l.rows-1]
		}
		from := vg.Point{X: left, Y: box.Max.Y - p.rowHeight()*(vg.Length(n%l.rows)+0.5)}
		to := from.Add(vg.Point{X: p.sampleLength()})
		if k+1 < len(styles) && p.plot.Lines[k+1].Kind == runtime.BandLine {
			half := vg.Point{Y: 0.4 * p.size}
			p.fill(styles[k+1].Color, vg.Rectangle{Min: from.Sub(half), Max: to.Add(half)})
		}
		p.sample(p.plot.Lines[k].Kind, styles[k], from, to)
		p.text(p.plot.Lines[k].Name, to.Add(vg.Point{X: gap}), 0)
	}
}

func (p *painter) sample(kind runtime.LineKind, s style, from, to vg.Point) {
	const leastRadius = 1.5
	middle := from.Add(to).Scale(0.5)
	switch kind {
	case runtime.PointsLine:
		p.ring(middle)
	case runtime.ScatterLine:
		s.radius = max(s.radius, leastRadius)
	case runtime.PathLine, runtime.ArrowLine:
		p.arrow(s.Color, middle, to.Sub(from))
		fallthrough
	default:
		p.StrokeLines(s.LineStyle, []vg.Point{from, to})
	}
	if s.marker != nil {
		p.mark(s, middle)
	}
}
