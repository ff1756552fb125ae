package plot

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/output"
)

// Limits on points that need not rise in x.
const (
	// gridCells is how finely they are resolved along each axis.
	gridCells = 700
	// mostJoined is the most that may be left to join.
	mostJoined = 100_000
)

// curves are lines that may go anywhere in the plane, or scattered points. A crowd of them is drawn
// whole, in one colour.
type curves struct {
	group
	kind   output.LineKind
	xs, ys [][]float64
}

func (p *plotting) newCurves(name string, names []string, s style) *curves {
	c := &curves{group: group{plot: p, name: name, names: names}, xs: make([][]float64, len(names)), ys: make([][]float64, len(names))}
	if s.points {
		c.kind = output.ScatterLine
	} else if s.arrows {
		c.kind = output.ArrowLine
	}
	return c
}

func (c *curves) add(x float64, row []float64) {
	for column, y := range row {
		c.addPoint(column, x, y)
	}
}

// addPoint takes an x that has been placed, and a y that has not.
func (c *curves) addPoint(column int, x, y float64) {
	p := c.plot
	p.Workspace.Pool.CheckAt(len(c.xs[column]))
	c.xs[column] = append(c.xs[column], x)
	c.ys[column] = append(c.ys[column], p.placed(&p.Y, y))
}

// ruler returns a function that gives the cell of a number, on a grid over what an axis will show of
// the lists. The grid goes on beyond its ends.
func ruler(axis output.Axis, l limits, lists [][]float64) func(float64) float64 {
	if !fit(&axis, lists...) {
		axis.Min, axis.Max = 1, 1
	}
	l.impose(&axis)
	measure := func(x float64) float64 {
		if axis.Log {
			return math.Log(x)
		}
		return x / 4 // so that differences stay finite
	}
	origin := measure(axis.Min)
	span := max(measure(axis.Max)-origin, math.SmallestNonzeroFloat64)
	return func(x float64) float64 { return math.Floor((measure(x) - origin) / span * gridCells) }
}

// draw leaves out a point whose cell has one already or, along a line, holds the point before it.
func (c *curves) draw(color, dash int) {
	p := c.plot
	var heights [][]float64
	for column, xs := range c.xs {
		heights = append(heights, heightsWithin(output.Line{X: xs, Y: c.ys[column]}, p.xLimits))
	}
	across := ruler(p.X, p.xLimits, c.xs)
	up := ruler(p.Y, p.yLimits, heights)
	taken, joined := map[point]bool{}, 0
	for column, name := range c.names {
		line := output.Line{Name: name, Kind: c.kind, Color: color + column, Dash: dash}
		switch {
		case !c.isCrowd():
			clear(taken)
		case column == 0:
			line.Name, line.Color = c.name, color
		default:
			line.Name, line.Color = "", color
		}
		last := point{math.NaN(), math.NaN()}
		for k, x := range c.xs[column] {
			p.Workspace.Pool.CheckAt(k)
			y := c.ys[column][k]
			cell := point{across(x), up(y)}
			if c.kind == output.ScatterLine {
				if taken[cell] || math.IsNaN(x) || math.IsNaN(y) {
					continue
				}
				taken[cell] = true
			} else if cell == last && k < len(c.xs[column])-1 {
				continue
			}
			last = cell
			line.X = append(line.X, x)
			line.Y = append(line.Y, y)
		}
		joined += len(line.X)
		if c.kind != output.ScatterLine && joined > mostJoined {
			lower.Fail(p.Statement.Errorf("%s has more than %d steps that would show, the limit", c.name, mostJoined).Fix("Plot a part of it, or add: with points"))
		}
		p.Lines = append(p.Lines, line)
	}
}
