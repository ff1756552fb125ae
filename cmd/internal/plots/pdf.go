package plots

import (
	"image/color"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgpdf"
)

// outlined is a PDF canvas that draws text as shapes. vgpdf's own text knows only Windows-1252,
// and garbles Greek letters and minus signs.
type outlined struct{ *vgpdf.Canvas }

// SetColor implements vg.Canvas. vgpdf wants a colour that its alpha has not darkened.
func (c outlined) SetColor(shade color.Color) {
	straight, _ := color.NRGBAModel.Convert(shade).(color.NRGBA)
	c.Canvas.SetColor(color.RGBA(straight))
}

// FillString implements vg.Canvas.
func (c outlined) FillString(face font.Face, start vg.Point, text string) {
	var buffer sfnt.Buffer
	units := fixed.Int26_6(face.Face.UnitsPerEm())
	for offset, r := range text {
		index, _ := face.Face.GlyphIndex(&buffer, r) // at worst 0, the glyph for a missing one
		segments, err := face.Face.LoadGlyph(&buffer, index, units, nil)
		if err != nil || len(segments) == 0 {
			continue
		}
		origin := start.Add(vg.Point{X: face.Width(text[:offset]+string(r)) - face.Width(string(r))})
		c.Fill(glyphPath(segments, func(p fixed.Point26_6) vg.Point {
			return origin.Add(vg.Point{X: vg.Length(p.X), Y: -vg.Length(p.Y)}.Scale(face.Font.Size / vg.Length(units)))
		}))
	}
}

// glyphPath raises a TrueType outline's quadratic curves to the cubic ones of PDF.
func glyphPath(segments sfnt.Segments, place func(fixed.Point26_6) vg.Point) (path vg.Path) {
	var pen vg.Point
	for _, segment := range segments {
		to := place(segment.Args[0])
		switch segment.Op {
		case sfnt.SegmentOpMoveTo:
			path.Move(to)
		case sfnt.SegmentOpQuadTo:
			control := to.Scale(2.0 / 3)
			to = place(segment.Args[1])
			path.CubeTo(control.Add(pen.Scale(1.0/3)), control.Add(to.Scale(1.0/3)), to)
		default:
			path.Line(to)
		}
		pen = to
	}
	return path
}
