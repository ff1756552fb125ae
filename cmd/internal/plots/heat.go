package plots

import (
	"image/color"
	"math"
	"slices"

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

// wordsOf lists the words of all heat maps. A word's position here gives it one look in every panel.
func wordsOf(plot *runtime.Plot) (words []string) {
	for _, heat := range plot.Maps {
		words = append(words, heat.Scale.Names...)
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// wordColors alternate in lightness, so that a few words differ in greyscale too.
var wordColors = []color.NRGBA{colors[0], colors[4], colors[6], {0xf0, 0xe4, 0x42, 0xff}, colors[2], colors[5], colors[1], colors[3]}

// wordColor gives the words beyond the palette paler shades of it.
func wordColor(position int) color.Color {
	return paler(wordColors[position%len(wordColors)], 1/float64(1+position/len(wordColors)))
}

func (p *painter) mapPanel(heat runtime.HeatMap) panel {
	x, across := cellScale(p.plot.X, heat.X)
	y, up := cellScale(p.plot.Y, heat.Y)
	depth := newScale(heat.Scale, 0)
	var shades []color.Color
	words := wordsOf(p.plot)
	for _, name := range depth.Names {
		shades = append(shades, wordColor(slices.Index(words, name)))
	}
	result := panel{x: x, y: y, size: vg.Point{X: squareSide, Y: areaHeight}}
	result.key = func(area vg.Point) vg.Point {
		if p.plot.Legend == "none" {
			return vg.Point{}
		}
		return vg.Point{X: 2*gap + p.keyWidth(depth, area.Y) + gap}
	}
	result.paint = func(area vg.Rectangle) {
		for row, values := range heat.Values {
			for column, value := range values {
				var shade color.Color = color.White
				switch {
				case math.IsNaN(value):
				case depth.Names != nil:
					shade = shades[int(value)-1]
				default:
					shade = shadeAt(depth.share(value))
				}
				p.cell(shade, area, vg.Rectangle{Min: at(area, across[column], up[row]), Max: at(area, across[column+1], up[row+1])})
			}
		}
		corner := area.Max.Add(vg.Point{X: 2 * gap})
		switch {
		case p.plot.Legend == "none":
		case depth.Names != nil:
			p.swatches(corner, depth, shades)
		default:
			p.bar(vg.Rectangle{Min: vg.Point{X: corner.X, Y: area.Min.Y}, Max: corner.Add(vg.Point{X: barWidth})}, depth)
		}
	}
	return result
}

func (p *painter) keyWidth(depth scale, height vg.Length) vg.Length {
	if depth.Names == nil {
		return barWidth + tickRoom + p.widest(depth, p.ticksUp(depth, height)) + edge + p.height(depth.Label, height, p.size)
	}
	width := min(p.width(depth.Label), 7*p.size) // a longer heading wraps
	for _, name := range depth.Names {
		width = max(width, p.size+gap+p.width(name))
	}
	return width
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
	ticks := p.ticksUp(depth, area.Size().Y)
	for _, t := range ticks {
		foot := at(area, 1, t.share)
		p.StrokeLine2(thinInk, foot.X, foot.Y, foot.X+t.length(), foot.Y)
		p.text(depth.typeset(t.label), foot.Add(vg.Point{X: tickRoom}), 0)
	}
	p.upright(depth.Label, at(area, 1, 0.5).Add(vg.Point{X: tickRoom + p.widest(depth, ticks) + edge}), area.Size().Y)
}

func (p *painter) swatches(corner vg.Point, depth scale, shades []color.Color) {
	width := p.keyWidth(depth, 0)
	p.paragraph(depth.Label, corner.Add(vg.Point{X: width / 2}), width, p.size)
	corner.Y -= p.height(depth.Label, width, p.size)
	for k, name := range depth.Names {
		foot := corner.Sub(vg.Point{Y: p.rowHeight()*(vg.Length(k)+0.5) + p.size/2})
		p.fill(shades[k], vg.Rectangle{Min: foot, Max: foot.Add(vg.Point{X: p.size, Y: p.size})})
		p.text(name, foot.Add(vg.Point{X: p.size + gap, Y: p.size / 2}), 0)
	}
}
