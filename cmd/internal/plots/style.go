package plots

import (
	"image/color"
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

var markers = []draw.GlyphDrawer{
	draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.CrossGlyph{}, draw.RingGlyph{}, draw.SquareGlyph{}, draw.TriangleGlyph{}, draw.PlusGlyph{},
}

// A style is how a line looks.
type style struct {
	draw.LineStyle
	// marker is nil for a line without. radius is its size.
	marker draw.GlyphDrawer
	radius vg.Length
}

// paler mixes a colour with white, keeping the given share of it.
func paler(shade color.NRGBA, share float64) color.NRGBA {
	mix := func(part uint8) uint8 { return 0xff - uint8(share*float64(0xff-part)) }
	return color.NRGBA{mix(shade.R), mix(shade.G), mix(shade.B), 0xff}
}

// dashesByColor gives each colour of the curves a dash of its own, so that they differ in greyscale.
// It is nil where the dashes run out, or already tell the lines of one colour apart.
func dashesByColor(lines []runtime.Line) map[int]int {
	dashOf := map[int]int{}
	var solid, levels []int
	for _, line := range lines {
		if line.Kind != runtime.CurveLine && line.Kind != runtime.ArrowLine {
			continue
		}
		dash, seen := dashOf[line.Color]
		switch {
		case seen && dash != line.Dash:
			return nil
		case seen:
		case line.Dash == 0:
			solid = append(solid, line.Color)
		default:
			levels = append(levels, line.Color)
		}
		dashOf[line.Color] = line.Dash
	}
	if solid == nil { // a level is never solid
		solid = []int{-1}
	}
	if len(solid)+len(levels) > len(dashes)-1 { // the last is too like the second
		return nil
	}
	for dash, shade := range slices.Concat(solid, levels) {
		dashOf[shade] = dash
	}
	return dashOf
}

// mostMarked is the most points of a line that are marked one by one.
const mostMarked = 25

// stylesOf styles each line. Where dashes cannot stand in for the colours, markers do.
func stylesOf(plot *runtime.Plot, width vg.Length) []style {
	dashOf := dashesByColor(plot.Lines)
	isColoured := slices.ContainsFunc(plot.Lines, func(line runtime.Line) bool { return line.Color > 0 })
	scattered := map[int]int{}
	for _, line := range plot.Lines {
		if line.Kind == runtime.ScatterLine {
			scattered[line.Color] += len(line.X)
		}
	}
	styles := make([]style, len(plot.Lines))
	for k, line := range plot.Lines {
		shade, dash := colors[line.Color%len(colors)], line.Dash+line.Color/len(colors)
		if dashOf != nil {
			dash = dashOf[line.Color]
		}
		s := style{LineStyle: draw.LineStyle{Color: shade, Width: width, Dashes: dashes[dash%len(dashes)]}, radius: 1.7 * width}
		switch line.Kind {
		case runtime.FaintLine:
			s.Color, s.Width = paler(shade, 1.0/3), 0.5
		case runtime.PathLine, runtime.PointsLine:
			s.LineStyle = draw.LineStyle{Color: color.Gray{0x50}, Width: 0.7}
		case runtime.BandLine:
			shade.A = 0x40
			s.Color = shade
		case runtime.ScatterLine:
			s.marker = markers[(line.Color+line.Dash*len(markers)/2)%len(markers)]
			s.radius = scatterRadius(scattered[line.Color]) * width
		default:
			isShort := len(line.X) <= mostMarked && line.Dash == 0 && line.Kind == runtime.CurveLine && !plot.Plane && len(scattered) == 0
			if isShort || dashOf == nil && isColoured {
				s.marker = markers[line.Color%len(markers)]
			}
		}
		styles[k] = s
	}
	return styles
}

// scatterRadius is the size of each of so many points, in widths of a line.
func scatterRadius(count int) vg.Length {
	switch {
	case count <= 100:
		return 2
	case count <= 2000:
		return 1.1
	}
	return 0.4
}
