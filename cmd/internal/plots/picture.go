package plots

import (
	"image/color"
	"io"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/bestreply/bestreply/runtime"
)

// Sizes, in points.
const (
	// A picture narrower than narrow, as one for a column of a journal is, has the smaller text.
	textSize, smallTextSize, narrow vg.Length = 10, 8, 4.5 * vg.Inch
	titleScale                                = 1.15

	gap, edge, tickLength, tickRoom vg.Length = 5, 3, 3.5, 6
	areaWidth, areaHeight           vg.Length = 300, 200
	squareSide, leastSide           vg.Length = 220, 24
	dotsPerInch                               = 300
)

var (
	ink     = color.Gray{0x10}
	thinInk = draw.LineStyle{Color: ink, Width: 0.6}
)

// A painter lays a plot out on gonum's canvases. It does without package plot itself, which would
// load twelve fonts at every start of the command.
type painter struct {
	draw.Canvas
	plot *runtime.Plot
	// size is that of text.
	size vg.Length
	// viewerSets says that the viewer sets the text, in fonts that may be wider and have more letters.
	viewerSets bool
	// svg is the canvas, once there is one of that format.
	svg *flowing
}

// A panel is a plotting area with its axes and its key.
type panel struct {
	x, y scale
	// size is that of the area, unless the script gives that of the picture.
	size vg.Point
	// key is the room that the key takes right of the axes, and below them, for an area of some size.
	key   func(area vg.Point) vg.Point
	paint func(area vg.Rectangle)
}

// A layout places panels in rows of two, below the title.
type layout struct {
	whole, area vg.Point
	margins
	across int
	title  vg.Length
}

// cell is the size of a panel with its margins.
func (l layout) cell() vg.Point {
	return l.area.Add(vg.Point{X: l.left + l.right, Y: l.bottom + l.top})
}

func (l layout) areaOf(panel int) vg.Rectangle {
	column, row := vg.Length(panel%l.across), vg.Length(panel/l.across)
	corner := vg.Point{X: column*l.cell().X + l.left, Y: l.whole.Y - l.title - (row+1)*l.cell().Y + l.bottom}
	return vg.Rectangle{Min: corner, Max: corner.Add(l.area)}
}

func (p *painter) marginsOf(panels []panel, area vg.Point) (all margins) {
	for _, each := range panels {
		m, key := p.axisMargins(area, each.x, each.y), each.key(area)
		all = margins{max(all.left, m.left), max(all.right, m.right, key.X), max(all.bottom, m.bottom+key.Y), max(all.top, m.top)}
	}
	return all
}

func (p *painter) titleHeight(width vg.Length) vg.Length {
	if p.plot.Title == "" {
		return 0
	}
	return edge + p.height(p.plot.Title, width-2*edge, titleScale*p.size)
}

// arrange fits the picture around the panels, or the panels into a picture of the given size.
func (p *painter) arrange(panels []panel) layout {
	l := layout{area: panels[0].size, across: min(len(panels), 2)}
	across, down := vg.Length(l.across), vg.Length((len(panels)+1)/2)
	if p.plot.Width == 0 {
		l.margins = p.marginsOf(panels, l.area)
		l.title = p.titleHeight(across * l.cell().X)
		l.whole = vg.Point{X: across * l.cell().X, Y: down*l.cell().Y + l.title}
		return l
	}
	l.whole = vg.Point{X: vg.Length(p.plot.Width), Y: vg.Length(p.plot.Height)}.Scale(vg.Inch)
	l.title = p.titleHeight(l.whole.X)
	cell := vg.Point{X: l.whole.X / across, Y: (l.whole.Y - l.title) / down}
	// Ticks and line breaks depend on the area, and it on them. Margins only grow, so this settles.
	for l.area = cell; min(l.area.X, l.area.Y) >= leastSide; {
		m := p.marginsOf(panels, l.area)
		m = margins{max(l.left, m.left), max(l.right, m.right), max(l.bottom, m.bottom), max(l.top, m.top)}
		if m.left+m.right+m.bottom+m.top < l.left+l.right+l.bottom+l.top+0.1 {
			break
		}
		l.margins = m
		l.area = cell.Sub(vg.Point{X: m.left + m.right, Y: m.bottom + m.top})
	}
	return l
}

// Write draws a plot as "svg", "png" or "pdf".
func Write(to io.Writer, plot *runtime.Plot, format string) error {
	p := &painter{plot: plot, size: textSize, viewerSets: format == "svg"}
	if plot.Width > 0 && vg.Length(plot.Width)*vg.Inch < narrow {
		p.size = smallTextSize
	}
	var panels []panel
	for _, heat := range plot.Maps {
		panels = append(panels, p.mapPanel(heat))
	}
	if panels == nil {
		panels = append(panels, p.linesPanel())
	}
	l := p.arrange(panels)
	if min(l.area.X, l.area.Y) < leastSide || max(l.whole.X, l.whole.Y) > mostSide {
		return noRoom(plot)
	}
	canvas, err := newCanvas(format, l.whole)
	if err != nil {
		return err
	}
	p.Canvas = draw.New(canvas)
	p.svg, _ = canvas.(*flowing)
	p.fill(color.White, vg.Rectangle{Max: l.whole})
	for k, each := range panels {
		each.paint(l.areaOf(k))
		p.axes(l.areaOf(k), each.x, each.y)
	}
	top := vg.Point{X: l.whole.X / 2, Y: l.whole.Y - edge}
	if len(panels) == 1 && titleScale*p.width(plot.Title) < l.area.X {
		top.X = l.left + l.area.X/2
	}
	p.paragraph(plot.Title, top, l.whole.X-2*edge, titleScale*p.size)
	_, err = canvas.WriteTo(to)
	return err
}

// mostSide bounds a picture that grows to hold its labels.
const mostSide = 40 * vg.Inch

func noRoom(plot *runtime.Plot) error {
	err := &runtime.Error{Message: "the labels and the legend leave no room for the plot", Remedy: "Give a larger size, or fewer and shorter labels."}
	if plot.Target != nil {
		err.Span = plot.Target.Span
	}
	return err
}

func (p *painter) fill(shade color.Color, r vg.Rectangle) {
	p.SetColor(shade)
	p.Fill(r.Path())
}

func at(area vg.Rectangle, x, y float64) vg.Point {
	return vg.Point{X: area.Min.X + vg.Length(x)*area.Size().X, Y: area.Min.Y + vg.Length(y)*area.Size().Y}
}
