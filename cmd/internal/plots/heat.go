package plots

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"

	"github.com/bestreply/bestreply/runtime"
)

// viridis holds evenly spaced colours of that map, whose lightness rises steadily.
var viridis = [][3]float64{
	{68, 1, 84}, {71, 45, 123}, {59, 82, 139}, {44, 114, 142}, {33, 145, 140}, {40, 174, 128}, {94, 201, 98}, {173, 220, 48}, {253, 231, 37},
}

const barWidth vg.Length = 10

func shadeAt(share float64) color.Color {
	place := min(max(share, 0), 1) * float64(len(viridis)-1)
	below := min(int(place), len(viridis)-2)
	mix := func(part int) uint8 {
		return uint8(viridis[below][part] + (place-float64(below))*(viridis[below+1][part]-viridis[below][part]))
	}
	return color.NRGBA{mix(0), mix(1), mix(2), 0xff}
}

func (p *painter) mapPanel(plot *runtime.Plot, heat runtime.HeatMap) panel {
	x, across := cellScale(plot.X, heat.X)
	y, up := cellScale(plot.Y, heat.Y)
	depth := newScale(heat.Scale, 0)
	result := panel{x: x, y: y, size: vg.Point{X: squareSide, Y: areaHeight}}
	result.keyWidth = 5*gap + barWidth + p.widest(depth, depth.ticks(mostTicks)) + textSize
	if depth.Names != nil {
		result.keyWidth = 2*gap + p.width(clean(depth.Label, mostLabel))
		for _, name := range depth.Names {
			result.keyWidth = max(result.keyWidth, 3*gap+barWidth+p.width(clean(name, mostLabel)))
		}
	}
	result.paint = func(area vg.Rectangle) {
		for row, values := range heat.Values {
			for column, value := range values {
				var shade color.Color = color.White
				switch {
				case math.IsNaN(value):
				case depth.Names != nil:
					shade = colors[(int(value)-1)%len(colors)]
				default:
					shade = shadeAt(depth.share(value))
				}
				p.cell(shade, area, vg.Rectangle{Min: at(area, across[column], up[row]), Max: at(area, across[column+1], up[row+1])})
			}
		}
		if corner := area.Max.Add(vg.Point{X: 2 * gap}); depth.Names != nil {
			p.swatches(corner, depth)
		} else {
			p.bar(vg.Rectangle{Min: vg.Point{X: corner.X, Y: area.Min.Y}, Max: corner.Add(vg.Point{X: barWidth})}, depth)
		}
	}
	return result
}

// cell reaches under the cells that are drawn after it, so that smoothing leaves no pale seams.
func (p *painter) cell(shade color.Color, within, r vg.Rectangle) {
	r.Max = vg.Point{X: min(r.Max.X+1, within.Max.X), Y: min(r.Max.Y+1, within.Max.Y)}
	p.fill(shade, r)
}

func (p *painter) bar(area vg.Rectangle, depth scale) {
	const steps = 128
	for k := range steps {
		share := float64(k) / steps
		p.cell(shadeAt(share+0.5/steps), area, vg.Rectangle{Min: at(area, 0, share), Max: at(area, 1, share+1.0/steps)})
	}
	p.SetLineStyle(thinInk)
	p.Stroke(area.Path())
	ticks := depth.ticks(mostTicks)
	for _, t := range ticks {
		foot := at(area, 1, t.share)
		p.StrokeLine2(thinInk, foot.X, foot.Y, foot.X+t.length(), foot.Y)
		p.tickLabel(depth, t.label, foot.Add(vg.Point{X: 1.2 * gap}), 0)
	}
	p.upright(depth.Label, at(area, 1, 0.5).Add(vg.Point{X: 2.2*gap + p.widest(depth, ticks) + textSize/2}))
}

func (p *painter) swatches(corner vg.Point, depth scale) {
	p.text(clean(depth.Label, mostLabel), corner.Sub(vg.Point{Y: legendSpacing / 2}), 0)
	for k, name := range depth.Names {
		foot := corner.Sub(vg.Point{Y: legendSpacing*(vg.Length(k)+1.5) + barWidth/2})
		p.fill(colors[k%len(colors)], vg.Rectangle{Min: foot, Max: foot.Add(vg.Point{X: barWidth, Y: barWidth})})
		p.text(clean(name, mostLabel), foot.Add(vg.Point{X: barWidth + gap, Y: barWidth / 2}), 0)
	}
}
