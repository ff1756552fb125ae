package plots

import (
	"math"
	"regexp"
	"strings"
	"sync"

	"gonum.org/v1/plot/vg"
)

const (
	mostTicks = 8
	// mostLabel is the length of the longest label of an axis, in characters.
	mostLabel = 48
)

var exponential = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(-?[\d.]+)e(-?\d+)$`) })

// typeset turns 2e-6 into 2×10 and a raised −6.
func (s scale) typeset(label string) (base, exponent string) {
	if s.Names != nil {
		return label, ""
	}
	if parts := exponential().FindStringSubmatch(label); parts != nil {
		label, exponent = parts[1]+"×10", parts[2]
		if parts[1] == "1" {
			label = "10"
		}
	}
	return strings.Replace(label, "-", "−", 1), strings.Replace(exponent, "-", "−", 1)
}

const exponentScale = 0.72

func (p *painter) tickWidth(s scale, label string) vg.Length {
	base, exponent := s.typeset(label)
	return p.width(base) + exponentScale*p.width(exponent)
}

// tickLabel is text for the label of a tick.
func (p *painter) tickLabel(s scale, label string, at vg.Point, before vg.Length) {
	base, exponent := s.typeset(label)
	at.X -= before * p.tickWidth(s, label)
	p.text(base, at, 0)
	raised := at.Add(vg.Point{X: p.width(base), Y: 0.3 * textSize})
	p.face.Font.Size = exponentScale * textSize
	p.text(exponent, raised, 0)
	p.face.Font.Size = textSize
}

func (p *painter) widest(s scale, ticks []tick) (width vg.Length) {
	for _, t := range ticks {
		width = max(width, p.tickWidth(s, t.label))
	}
	return width
}

// ticksAcross gives as many ticks as have room for their labels side by side.
func (p *painter) ticksAcross(s scale, room vg.Length) []tick {
	for most := mostTicks; ; most-- {
		ticks, crowded, end := s.ticks(most), false, vg.Length(math.Inf(-1))
		for _, t := range ticks {
			if centre, half := vg.Length(t.share)*room, p.tickWidth(s, t.label)/2; t.label != "" {
				crowded, end = crowded || centre-half < end+gap, centre+half
			}
		}
		if !crowded || most == 2 {
			return ticks
		}
	}
}

func (p *painter) leftMargin(y scale) vg.Length {
	margin := p.widest(y, y.ticks(mostTicks)) + 2.5*gap
	if y.Label != "" {
		margin += textSize + gap
	}
	return margin
}

func (t tick) length() vg.Length {
	if t.label == "" {
		return tickLength / 2
	}
	return tickLength
}

func (p *painter) axes(area vg.Rectangle, x, y scale) {
	p.SetLineStyle(thinInk)
	p.Stroke(area.Path())
	for _, t := range p.ticksAcross(x, area.Size().X) {
		foot := at(area, t.share, 0)
		p.StrokeLine2(thinInk, foot.X, foot.Y, foot.X, foot.Y-t.length())
		p.tickLabel(x, t.label, vg.Point{X: foot.X, Y: foot.Y - 1.2*gap - textSize/2}, 0.5)
	}
	for _, t := range y.ticks(mostTicks) {
		foot := at(area, 0, t.share)
		p.StrokeLine2(thinInk, foot.X, foot.Y, foot.X-t.length(), foot.Y)
		p.tickLabel(y, t.label, vg.Point{X: foot.X - 1.2*gap, Y: foot.Y}, 1)
	}
	p.text(clean(x.Label, mostLabel), at(area, 0.5, 0).Sub(vg.Point{Y: 2*gap + 1.5*textSize}), 0.5)
	p.upright(y.Label, at(area, 0, 0.5).Sub(vg.Point{X: p.leftMargin(y) - gap - textSize/2}))
}

// upright writes a label from the bottom up, centred on a point.
func (p *painter) upright(label string, centre vg.Point) {
	p.Push()
	defer p.Pop()
	p.Translate(centre)
	p.Rotate(math.Pi / 2)
	p.text(clean(label, mostLabel), vg.Point{}, 0.5)
}

func (p *painter) grid(area vg.Rectangle, x, y scale) {
	for _, t := range p.ticksAcross(x, area.Size().X) {
		if t.label != "" {
			p.StrokeLines(gridLine, []vg.Point{at(area, t.share, 0), at(area, t.share, 1)})
		}
	}
	for _, t := range y.ticks(mostTicks) {
		if t.label != "" {
			p.StrokeLines(gridLine, []vg.Point{at(area, 0, t.share), at(area, 1, t.share)})
		}
	}
}
