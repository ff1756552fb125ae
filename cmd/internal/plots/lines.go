package plots

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/bestreply/bestreply/runtime"
)

// lineScales are the scales of a plot of lines, with the given margins. Names get half a step at each end.
func lineScales(plot *runtime.Plot, across, up float64) (x, y scale) {
	if count := len(plot.X.Names); count > 1 {
		across = 0.5 / float64(count-1)
	}
	return newScale(plot.X, across), newScale(plot.Y, up)
}

func (p *painter) linesPanel() panel {
	plot := p.plot
	result := panel{size: vg.Point{X: areaWidth, Y: areaHeight}, key: func(vg.Point) vg.Point { return vg.Point{} }}
	result.x, result.y = lineScales(plot, 0.02, 0.04)
	if plot.Plane {
		result.y = newScale(plot.Y, 0.02)
		result.size = vg.Point{X: squareSide, Y: squareSide}
	}
	styles := stylesOf(plot, 0.125*p.size)
	paintLegend := p.placeLegend(&result, styles)
	result.paint = func(area vg.Rectangle) {
		for k, line := range plot.Lines {
			if line.Kind == runtime.BandLine {
				p.band(area, styles[k], stretches(area, line, result.x, result.y))
			}
		}
		for k, line := range plot.Lines {
			p.line(area, line, styles[k], stretches(area, line, result.x, result.y))
		}
		paintLegend(area)
	}
	return result
}

// stretches splits a line at its gaps.
func stretches(area vg.Rectangle, line runtime.Line, x, y scale) (all [][]vg.Point) {
	const farOutside = 1e9 // clipping loses its precision beyond this
	afterGap := true
	for k := range line.X {
		if math.IsNaN(line.X[k]) || math.IsNaN(line.Y[k]) {
			afterGap = true
			continue
		}
		if afterGap {
			all, afterGap = append(all, nil), false
		}
		across, up := x.share(line.X[k]), y.share(line.Y[k])
		all[len(all)-1] = append(all[len(all)-1], at(area, min(max(across, -farOutside), farOutside), min(max(up, -farOutside), farOutside)))
	}
	return all
}

// clip gives the part of a step that lies in a box (Liang and Barsky, 1984).
func clip(box vg.Rectangle, from, to vg.Point) (start, end vg.Point, meets bool) {
	step := to.Sub(from)
	enter, leave := vg.Length(0), vg.Length(1)
	for _, side := range [4][2]vg.Length{
		{-step.X, from.X - box.Min.X}, {step.X, box.Max.X - from.X}, {-step.Y, from.Y - box.Min.Y}, {step.Y, box.Max.Y - from.Y},
	} {
		outward, room := side[0], side[1]
		switch {
		case outward < 0:
			enter = max(enter, room/outward)
		case outward > 0:
			leave = min(leave, room/outward)
		case room < 0:
			return from, to, false
		}
	}
	return from.Add(step.Scale(enter)), to.Sub(step.Scale(1 - leave)), enter <= leave
}

// visible gives the parts of a stretch that lie in a box.
func visible(box vg.Rectangle, points []vg.Point) (parts [][]vg.Point) {
	for k := 1; k < len(points); k++ {
		start, end, meets := clip(box, points[k-1], points[k])
		if !meets {
			continue
		}
		if parts == nil || start != points[k-1] {
			parts = append(parts, []vg.Point{start})
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], end)
	}
	return parts
}

func outside(box vg.Rectangle, point vg.Point) bool {
	return point.X < box.Min.X || point.X > box.Max.X || point.Y < box.Min.Y || point.Y > box.Max.Y
}

func (p *painter) band(area vg.Rectangle, s style, outlines [][]vg.Point) {
	inside := draw.Canvas{Canvas: p.Canvas.Canvas, Rectangle: area}
	for _, outline := range outlines {
		p.FillPolygon(s.Color, inside.ClipPolygonXY(outline))
	}
}

func (p *painter) line(area vg.Rectangle, line runtime.Line, s style, all [][]vg.Point) {
	area = grown(area, 0.01) // so that rounding loses nothing on a limit
	for _, points := range all {
		shown := slices.DeleteFunc(slices.Clone(points), func(point vg.Point) bool { return outside(area, point) })
		switch {
		case line.Kind == runtime.BandLine:
		case line.Kind == runtime.PointsLine:
			for _, point := range shown {
				p.ring(point)
			}
		case line.Kind == runtime.ScatterLine || len(points) == 1:
			p.scatter(s, shown)
		default:
			p.curve(line, s, visible(area, points), shown)
		}
	}
}

// The distances along a long line between its markers, and between its arrows.
const markerSpacing, arrowSpacing vg.Length = 45, 70

// curve draws the visible parts of a stretch, and marks its points.
func (p *painter) curve(line runtime.Line, s style, parts [][]vg.Point, points []vg.Point) {
	marksEach := s.marker != nil && len(line.X) <= mostMarked && line.Dash == 0
	for _, part := range parts {
		p.stroke(s.LineStyle, part)
		if line.Kind == runtime.PathLine {
			p.steps(s, part)
		}
		if line.Kind == runtime.ArrowLine {
			along(part, arrowSpacing, 0.4, func(point vg.Point, k int) { p.arrow(s.Color, point, part[k].Sub(part[k-1])) })
		}
		if s.marker != nil && !marksEach {
			_, stagger := math.Modf(0.2 + float64(line.Color)*math.Phi + float64(line.Dash)/4) // lines that coincide show all their markers
			along(part, markerSpacing, stagger, func(point vg.Point, k int) {
				if len(line.X) > 2 { // on a number, unless the line is a level
					point = part[k]
				}
				p.mark(s, point)
			})
		}
	}
	if marksEach || line.Kind == runtime.PathLine {
		p.scatter(s, points)
	}
}

// along visits evenly spaced places on a line, from a share of the spacing on. A line that wanders
// gets a wider spacing, and a short one a narrower.
func along(points []vg.Point, spacing vg.Length, share float64, visit func(point vg.Point, next int)) {
	const mostPlaces = 8
	total := length(points)
	spacing = min(max(spacing, total/mostPlaces), total)
	next := vg.Length(share) * spacing
	for k := 1; k < len(points); k++ {
		step, distance := points[k].Sub(points[k-1]), length(points[k-1:k+1])
		for ; next < distance; next += spacing {
			visit(points[k-1].Add(step.Scale(next/distance)), k)
		}
		next -= distance
	}
}

// steps puts an arrow halfway along each step that is long enough for one.
func (p *painter) steps(s style, points []vg.Point) {
	for k := 1; k < len(points); k++ {
		if length(points[k-1:k+1]) >= 5*arrowSize {
			p.arrow(s.Color, points[k].Add(points[k-1]).Scale(0.5), points[k].Sub(points[k-1]))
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

// scatter marks points. Those too small to have a shape are squares, many to a path, which keeps a file small.
func (p *painter) scatter(s style, points []vg.Point) {
	const shapeless, batch = 0.5, 256
	if s.radius > shapeless {
		for _, point := range points {
			p.mark(s, point)
		}
		return
	}
	p.SetColor(s.Color)
	for some := range slices.Chunk(points, batch) {
		var path vg.Path
		for _, point := range some {
			path = append(path, grown(vg.Rectangle{Min: point, Max: point}, 0.7*s.radius).Path()...)
		}
		p.Fill(path)
	}
}

// mark draws a style's marker, or a dot if it has none.
func (p *painter) mark(s style, centre vg.Point) {
	if s.marker == nil {
		p.dot(s.Color, centre, 1+0.7*s.Width)
		return
	}
	p.DrawGlyphNoClip(draw.GlyphStyle{Color: s.Color, Radius: s.radius, Shape: s.marker}, centre)
}

func (p *painter) dot(shade color.Color, centre vg.Point, radius vg.Length) {
	p.DrawGlyphNoClip(draw.GlyphStyle{Color: shade, Radius: radius, Shape: draw.CircleGlyph{}}, centre)
}

func (p *painter) ring(centre vg.Point) {
	p.dot(ink, centre, 3.6)
	p.dot(color.White, centre, 2.4)
}

const arrowSize = 3

func (p *painter) arrow(shade color.Color, centre, direction vg.Point) {
	ahead := direction.Scale(arrowSize / length([]vg.Point{{}, direction}))
	aside := vg.Point{X: -ahead.Y, Y: ahead.X}.Scale(0.7)
	p.FillPolygon(shade, []vg.Point{centre.Add(ahead), centre.Sub(ahead).Add(aside), centre.Sub(ahead).Sub(aside)})
}
