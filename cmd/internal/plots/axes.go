package plots

import (
	"math"
	"regexp"
	"strings"
	"sync"

	"gonum.org/v1/plot/vg"
)

const mostTicks = 8

var exponential = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(-?[\d.]+)e(-?\d+)$`) })

// typeset writes a tick's label for a picture: 2e-6 becomes 2×10 and a raised −6.
func (s scale) typeset(label string) string {
	if s.Names != nil {
		return label
	}
	parts := exponential().FindStringSubmatch(label)
	switch {
	case parts == nil:
		return strings.Replace(label, "-", "−", 1)
	case parts[1] == "1":
		return "$10^{" + parts[2] + "}$"
	}
	return "$" + parts[1] + `{\times}10^{` + parts[2] + "}$"
}

func (p *painter) widest(s scale, ticks []tick) (width vg.Length) {
	for _, t := range ticks {
		width = max(width, p.width(s.typeset(t.label)))
	}
	return width
}

// ticksUp gives as many ticks as have room for their labels one above another.
func (p *painter) ticksUp(s scale, room vg.Length) []tick {
	if s.Names != nil {
		return s.ticks(max(1, int(room/(leading*p.size))))
	}
	return s.ticks(min(max(3, int(room/(2*p.size))), mostTicks))
}

// ticksAcross gives as many ticks as have room for their labels side by side. Names stand upright
// instead, where they have none.
func (p *painter) ticksAcross(s scale, room vg.Length) (ticks []tick, upright bool) {
	if s.Names != nil {
		ticks = p.ticksUp(s, room)
		return ticks, p.crowded(s, ticks, room)
	}
	for most := mostTicks; ; most-- {
		ticks = s.ticks(most)
		if !p.crowded(s, ticks, room) || most == 2 {
			return ticks, false
		}
	}
}

func (p *painter) crowded(s scale, ticks []tick, room vg.Length) bool {
	end := vg.Length(math.Inf(-1))
	for _, t := range ticks {
		if t.label == "" {
			continue
		}
		centre, half := vg.Length(t.share)*room, p.width(s.typeset(t.label))/2
		if centre-half < end+gap {
			return true
		}
		end = centre + half
	}
	return false
}

// margins are the room around a plotting area.
type margins struct{ left, right, bottom, top vg.Length }

// tickMargins is the room that the ticks and their labels take around an area.
func (p *painter) tickMargins(size vg.Point, x, y scale) margins {
	m := margins{left: p.widest(y, p.ticksUp(y, size.Y)) + tickRoom, bottom: tickRoom + p.size, top: p.size / 2}
	ticks, upright := p.ticksAcross(x, size.X)
	if upright {
		m.bottom = tickRoom + p.widest(x, ticks)
		return m
	}
	for _, t := range ticks {
		centre, half := vg.Length(t.share)*size.X, p.width(x.typeset(t.label))/2
		m.left, m.right = max(m.left, half-centre), max(m.right, centre+half-size.X)
	}
	return m
}

// axisMargins adds the labels of the axes, and a blank edge.
func (p *painter) axisMargins(size vg.Point, x, y scale) margins {
	m := p.tickMargins(size, x, y)
	m.left += p.height(y.Label, size.Y, p.size) + 2*edge
	m.bottom += p.height(x.Label, size.X, p.size) + 2*edge
	m.right += edge
	m.top += edge
	return m
}

func (t tick) length() vg.Length {
	if t.label == "" {
		return tickLength / 2
	}
	return tickLength
}

func (p *painter) axes(area vg.Rectangle, x, y scale) {
	size := area.Size()
	p.SetLineStyle(thinInk)
	p.Stroke(area.Path())
	ticks, upright := p.ticksAcross(x, size.X)
	for _, t := range ticks {
		foot := at(area, t.share, 0)
		p.StrokeLine2(thinInk, foot.X, foot.Y, foot.X, foot.Y-t.length())
		foot.Y -= tickRoom
		if upright {
			p.turned(foot, math.Pi/2, func() { p.text(t.label, vg.Point{}, 1) })
		} else {
			p.text(x.typeset(t.label), foot.Sub(vg.Point{Y: p.size / 2}), 0.5)
		}
	}
	for _, t := range p.ticksUp(y, size.Y) {
		foot := at(area, 0, t.share)
		p.StrokeLine2(thinInk, foot.X, foot.Y, foot.X-t.length(), foot.Y)
		p.text(y.typeset(t.label), foot.Sub(vg.Point{X: tickRoom}), 1)
	}
	m := p.tickMargins(size, x, y)
	p.paragraph(x.Label, at(area, 0.5, 0).Sub(vg.Point{Y: m.bottom + edge}), size.X, p.size)
	p.upright(y.Label, at(area, 0, 0.5).Sub(vg.Point{X: m.left + edge + p.height(y.Label, size.Y, p.size)}), size.Y)
}

// upright writes a paragraph from the bottom up, to the right of a point.
func (p *painter) upright(label string, left vg.Point, room vg.Length) {
	p.turned(left, math.Pi/2, func() { p.paragraph(label, vg.Point{}, room, p.size) })
}
