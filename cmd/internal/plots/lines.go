package plots

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/bestreply/bestreply/runtime"
)

// colors is the palette of Okabe and Ito, which colour-blind readers can tell apart, with grey for
// its faint yellow.
var colors = []color.NRGBA{
	{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff},
	{0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x20, 0x20, 0x20, 0xff}, {0x90, 0x90, 0x90, 0xff},
}

var dashes = [][]vg.Length{nil, {5, 2.5}, {1.2, 1.8}, {6, 2, 1.2, 2}, {10, 3}}

const (
	// mostMarked is the most points of a line that are marked one by one.
	mostMarked              = 25
	sampleLength  vg.Length = 20
	legendSpacing vg.Length = 14
)

func styleOf(line runtime.Line) draw.LineStyle {
	shade := colors[line.Color%len(colors)]
	style := draw.LineStyle{Color: shade, Width: 1.3, Dashes: dashes[(line.Dash+line.Color/len(colors))%len(dashes)]}
	switch line.Kind {
	case runtime.FaintLine:
		pale := func(part uint8) uint8 { return 0xff - (0xff-part)/3 }
		style.Color, style.Width = color.NRGBA{pale(shade.R), pale(shade.G), pale(shade.B), 0xff}, 0.5
	case runtime.PathLine, runtime.PointsLine:
		style.Color, style.Width = color.Gray{0x50}, 0.7
	}
	return style
}

func (p *painter) linesPanel(plot *runtime.Plot) panel {
	result := panel{x: newScale(plot.X, 0.02), y: newScale(plot.Y, 0.04), size: vg.Point{X: areaWidth, Y: areaHeight}, keyWidth: 4 * gap}
	if plot.Plane {
		result.y, result.size = newScale(plot.Y, 0.02), vg.Point{X: squareSide, Y: squareSide}
	}
	entries := slices.DeleteFunc(slices.Clone(plot.Lines), func(line runtime.Line) bool { return line.Name == "" })
	if len(entries) == 1 && plot.Y.Label != "" {
		entries = nil
	}
	for _, line := range entries {
		result.keyWidth = max(result.keyWidth, 3*gap+sampleLength+p.width(clean(line.Name, mostLabel)))
	}
	result.keyHeight = legendSpacing * vg.Length(len(entries))
	result.paint = func(area vg.Rectangle) {
		p.grid(area, result.x, result.y)
		for _, line := range plot.Lines {
			p.line(area, line, stretches(area, line, result.x, result.y), !plot.Plane)
		}
		for k, line := range entries {
			from := area.Max.Add(vg.Point{X: 2 * gap, Y: -legendSpacing * (vg.Length(k) + 0.5)})
			to := from.Add(vg.Point{X: sampleLength})
			if line.Kind == runtime.PointsLine {
				p.ring(from.Add(to).Scale(0.5))
			} else {
				p.StrokeLines(styleOf(line), []vg.Point{from, to})
			}
			if line.Kind == runtime.PathLine {
				p.arrow(styleOf(line).Color, from, to)
			}
			p.text(clean(line.Name, mostLabel), to.Add(vg.Point{X: gap}), 0)
		}
	}
	return result
}

// stretches splits a line at its gaps.
func stretches(area vg.Rectangle, line runtime.Line, x, y scale) (all [][]vg.Point) {
	const farOutside = 1e9 // clipping loses its precision beyond this
	afterGap := true
	for k := range line.X {
		across, up := x.share(line.X[k]), y.share(line.Y[k])
		if !(math.Abs(across) < farOutside && math.Abs(up) < farOutside) {
			afterGap = true
			continue
		}
		if afterGap {
			all, afterGap = append(all, nil), false
		}
		all[len(all)-1] = append(all[len(all)-1], at(area, across, up))
	}
	return all
}

func (p *painter) line(area vg.Rectangle, line runtime.Line, all [][]vg.Point, marked bool) {
	inside, style := draw.Canvas{Canvas: p.Canvas.Canvas, Rectangle: area}, styleOf(line)
	marked = marked && len(line.X) <= mostMarked && line.Dash == 0 && line.Kind == runtime.CurveLine
	for _, points := range all {
		if line.Kind != runtime.PointsLine {
			for _, part := range inside.ClipLinesXY(points) {
				p.stroke(style, part)
			}
		}
		for k, point := range points {
			if line.Kind == runtime.PathLine && k > 0 && inside.Contains(point.Add(points[k-1]).Scale(0.5)) {
				p.arrow(style.Color, points[k-1], point)
			}
			switch {
			case !inside.Contains(point):
			case line.Kind == runtime.PointsLine:
				p.ring(point)
			case marked || len(points) == 1 || line.Kind == runtime.PathLine:
				p.dot(style.Color, point, 1+0.7*style.Width)
			}
		}
	}
}

// stroke draws a long solid line piece by piece, since a rasteriser's time grows with the square of
// the number of crossings in one path.
func (p *painter) stroke(style draw.LineStyle, points []vg.Point) {
	const piece = 32
	for len(points) > piece && (style.Dashes == nil || length(points[:piece]) > 10*piece) {
		p.StrokeLines(style, points[:piece])
		points = points[piece-2:]
	}
	p.StrokeLines(style, points)
}

func length(points []vg.Point) (sum vg.Length) {
	for k := 1; k < len(points); k++ {
		step := points[k].Sub(points[k-1])
		sum += vg.Length(math.Hypot(float64(step.X), float64(step.Y)))
	}
	return sum
}

func (p *painter) dot(shade color.Color, centre vg.Point, radius vg.Length) {
	p.DrawGlyphNoClip(draw.GlyphStyle{Color: shade, Radius: radius, Shape: draw.CircleGlyph{}}, centre)
}

func (p *painter) ring(centre vg.Point) {
	p.dot(ink, centre, 3.6)
	p.dot(color.White, centre, 2.4)
}

// arrow puts a head halfway along a step that is long enough for one.
func (p *painter) arrow(shade color.Color, from, to vg.Point) {
	const size = 3
	distance := length([]vg.Point{from, to})
	if distance < 5*size {
		return
	}
	middle, ahead := from.Add(to).Scale(0.5), to.Sub(from).Scale(size/distance)
	aside := vg.Point{X: -ahead.Y, Y: ahead.X}.Scale(0.7)
	p.FillPolygon(shade, []vg.Point{middle.Add(ahead), middle.Sub(ahead).Add(aside), middle.Sub(ahead).Sub(aside)})
}
