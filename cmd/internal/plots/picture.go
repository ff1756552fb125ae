package plots

import (
	"fmt"
	"image/color"
	"io"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font/opentype"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/bestreply/bestreply/runtime"
)

// Sizes, in points. A picture with a legend is about as wide as a page's text.
const (
	textSize, titleSize vg.Length = 10, 11.5
	gap, tickLength     vg.Length = 5, 3.5
	areaWidth           vg.Length = 300
	areaHeight          vg.Length = 200
	squareSide          vg.Length = 220
	dotsPerInch                   = 250
)

var (
	ink      = color.Gray{0x20}
	thinInk  = draw.LineStyle{Color: ink, Width: 0.6}
	gridLine = draw.LineStyle{Color: color.Gray{0xe8}, Width: 0.5}
)

// A painter lays a plot out on gonum's canvases. It does without package plot itself, which would
// load twelve fonts at every start of the command.
type painter struct {
	draw.Canvas
	face font.Face
}

// A panel is a plotting area with its axes, and a key to its right.
type panel struct {
	x, y     scale
	size     vg.Point
	keyWidth vg.Length
	// keyHeight is set where the key may be taller than the area.
	keyHeight vg.Length
	paint     func(area vg.Rectangle)
}

// Write draws a plot as "svg", "png" or "pdf".
func Write(to io.Writer, plot *runtime.Plot, format string) error {
	typeface, err := opentype.Parse(liberationsansregular.TTF)
	if err != nil {
		return err
	}
	p := &painter{face: font.Face{Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: textSize}, Face: typeface}}
	var panels []panel
	for _, heat := range plot.Maps {
		panels = append(panels, p.mapPanel(plot, heat))
	}
	if panels == nil {
		panels = append(panels, p.linesPanel(plot))
	}
	var left, right, height, top vg.Length
	for _, each := range panels {
		left, right = max(left, p.leftMargin(each.y)), max(right, each.size.X+each.keyWidth)
		height = max(height, each.size.Y+2*textSize+5*gap, each.keyHeight+2*gap)
	}
	title, across := clean(plot.Title, 120), min(len(panels), 2)
	if title != "" {
		top = titleSize + gap
	}
	titleWidth := p.width(title) * titleSize / textSize
	size := vg.Point{X: max(vg.Length(across)*(left+right+gap), titleWidth+2*gap), Y: top + vg.Length((len(panels)+1)/2)*height}
	canvas, err := newCanvas(format, size)
	if err != nil {
		return err
	}
	p.Canvas = draw.New(canvas)
	p.fill(color.White, vg.Rectangle{Max: size})
	for k, each := range panels {
		corner := vg.Point{X: left + vg.Length(k%2)*(left+right+gap), Y: size.Y - top - vg.Length(k/2)*height - 1.5*gap - each.size.Y}
		area := vg.Rectangle{Min: corner, Max: corner.Add(each.size)}
		each.paint(area)
		p.axes(area, each.x, each.y)
	}
	centre := size.X / 2
	if len(panels) == 1 && titleWidth < panels[0].size.X {
		centre = left + panels[0].size.X/2
	}
	p.face.Font.Size = titleSize
	p.text(title, vg.Point{X: centre, Y: size.Y - gap - titleSize/2}, 0.5)
	_, err = canvas.WriteTo(to)
	return err
}

func newCanvas(format string, size vg.Point) (vg.CanvasWriterTo, error) {
	switch format {
	case "svg":
		return vgsvg.New(size.X, size.Y), nil
	case "pdf":
		return outlined{vgpdf.New(size.X, size.Y)}, nil
	case "png":
		return vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(size.X, size.Y), vgimg.UseDPI(dotsPerInch))}, nil
	}
	return nil, fmt.Errorf("there is no picture format %q", format)
}

func (p *painter) width(text string) vg.Length { return p.face.Width(text) }

// text centres a line of text on a point's height, with the given share of it left of the point.
func (p *painter) text(text string, at vg.Point, before vg.Length) {
	if text != "" {
		p.SetColor(ink)
		p.FillString(p.face, vg.Point{X: at.X - before*p.width(text), Y: at.Y - 0.35*p.face.Font.Size}, text)
	}
}

func (p *painter) fill(shade color.Color, r vg.Rectangle) {
	p.SetColor(shade)
	p.Fill(r.Path())
}

func at(area vg.Rectangle, x, y float64) vg.Point {
	return vg.Point{X: area.Min.X + vg.Length(x)*area.Size().X, Y: area.Min.Y + vg.Length(y)*area.Size().Y}
}
