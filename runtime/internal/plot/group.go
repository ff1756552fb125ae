package plot

// A group is the lines that one of the things plotted makes.
type group struct {
	plot *plotting
	// name is that of the whole, and names those of its lines.
	name  string
	names []string
	// isLevel marks a bound or a level line, and standsApart a group that needs its own colours.
	isLevel, standsApart bool
}

func (g *group) about() *group { return g }

// isCrowd reports whether the lines are too many for a colour and a legend entry each.
func (g *group) isCrowd() bool { return len(g.names) > mostNamed }

// A drawing is a group that has its numbers.
type drawing interface {
	about() *group
	// draw adds the lines to the plot, in colours from the given one on.
	draw(color, dash int)
}

// A series is a drawing that takes its numbers a row at a time, as x rises.
type series interface {
	drawing
	add(x float64, row []float64)
}

func (p *plotting) newSeries(name string, names []string, first, last float64, s style) series {
	if s.points || s.arrows {
		return p.newCurves(name, names, s)
	}
	return p.newFamily(name, names, first, last)
}

// drawFamilies gives a group that answers to an earlier one, line for line, the same colours and
// another dash.
func (p *plotting) drawFamilies(drawings []drawing) {
	firstColor, repeats := map[int]int{}, map[int]int{}
	for _, d := range drawings {
		g := d.about()
		count := len(g.names)
		if g.isCrowd() {
			count = 1
		}
		color, seen := firstColor[count]
		dash := 0
		if seen && count > 1 && !g.standsApart {
			repeats[count]++
			dash = repeats[count]
		} else {
			color = p.colors
			p.colors += count
			if !seen {
				firstColor[count] = color
			}
			if g.isLevel {
				dash = 1
			}
		}
		d.draw(color, dash)
	}
}
