package plot

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/sheet"
)

// drawAgainst draws lists against lists, and then level lines across them.
func (p *plotting) drawAgainst(items []plotItem) {
	var drawings []drawing
	var levels []plotItem
	var x abscissa
	var numbers [][]float64
	for _, item := range items {
		switch {
		case item.value == nil:
			p.leaveOutNil(item)
			continue
		case item.against == nil && (isNumber(item.value) || p.isByPlayer(item)):
			levels = append(levels, item)
			continue
		case item.against == nil:
			lower.Fail(item.expr.Errorf("%s is plotted against nothing, and the rest is", item.expr.Brief()).Fix("Put it before an against, or give it one of its own."))
		case item.against != x.expr:
			x = p.readAbscissa(item.against, numbers == nil)
			numbers = append(numbers, x.numbers)
		}
		if isNumber(item.value) && !x.isNumber {
			levels = append(levels, item)
		} else {
			drawings = append(drawings, p.pairUp(item, x, len(items) > 1))
		}
	}
	checkLevels(levels, drawings)
	span := p.X
	if fit(&span, numbers...) {
		for _, item := range levels {
			drawings = append(drawings, p.levelFamily(item, span.Min, span.Max))
		}
	}
	p.checkBand(items)
	p.drawFamilies(drawings)
	p.X.Label = sheet.ShortName(p.Statement.Against[0])
	if p.X.Names != nil { // they speak for themselves
		p.X.Label = ""
	}
	if len(items) == 1 {
		p.Y.Label = items[0].name
	}
}

// An abscissa is what follows against: a number, a list or a matrix.
type abscissa struct {
	expr *dsl.Expr
	rows any
	// numbers holds each row in turn, placed on the axis.
	numbers      []float64
	count, width int
	// isMatrix says that the rows are lists.
	isNumber, isMatrix bool
}

func (p *plotting) readList(e *dsl.Expr, value lower.Value) any {
	switch value.(type) {
	case float64, lower.Vector, lower.List:
	default:
		refuse(e, value)
	}
	return sheet.Read(p.Command, value, e.Span)
}

func (p *plotting) readAbscissa(e *dsl.Expr, isFirst bool) abscissa {
	rows := p.readList(e, p.Eval(e))
	s := p.shapeOf(rows)
	x := abscissa{expr: e, rows: rows, count: sheet.RowCount(rows), width: s.Width(), isNumber: isNumber(rows), isMatrix: s.Len() > 0}
	cells, _ := rows.([]any)
	isNamed := !x.isMatrix && slices.ContainsFunc(cells, isText)
	if !isFirst && isNamed != (p.X.Names != nil) {
		lower.Fail(e.Errorf("one axis cannot hold both text and numbers").Fix("Plot the rest with a second command."))
	}
	if isNamed {
		x.numbers = p.placeNames(&p.X, sheet.ShortName(e), cells)
		return x
	}
	read := plotItem{expr: e}.rowReader(s)
	for k := range x.count {
		for _, number := range read(rows, k) {
			x.numbers = append(x.numbers, p.placed(&p.X, number))
		}
	}
	return x
}

// rises reports whether the abscissa is a list of numbers that never falls.
func (x abscissa) rises() bool {
	return !x.isMatrix && slices.IsSorted(x.numbers) && !slices.ContainsFunc(x.numbers, math.IsNaN)
}

// pairUp draws an item against its abscissa.
func (p *plotting) pairUp(item plotItem, x abscissa, among bool) drawing {
	rows := p.readList(item.expr, item.value)
	p.checkShape(x, item, rows)
	if x.isNumber {
		item.style = style{points: true}
	}
	if x.rises() || item.isBand(rows) {
		return p.listDrawing(item, rows, x.count, func(k int) float64 { return x.numbers[k] }, among)
	}
	s := p.shapeOf(rows)
	c := p.newCurves(item.name, p.lineNames(item, s, among), item.style)
	read := item.rowReader(s)
	for k := range x.count {
		for column, y := range read(rows, k) {
			c.addPoint(column, x.numbers[k*x.width+column%x.width], y)
		}
	}
	p.Plane = p.Plane || !item.style.points
	return c
}

// checkShape refuses rows that do not pair with the abscissa.
func (p *plotting) checkShape(x abscissa, item plotItem, rows any) {
	y, name, other := item.expr, item.expr.Brief(), x.expr.Brief()
	count := item.length(rows)
	switch {
	case item.isBand(rows) && x.isMatrix:
		lower.Fail(x.expr.Errorf("a band is drawn against a list, and %s is a matrix", other).Fix("Give one number for each entry of a run."))
	case count != x.count:
		err := y.Errorf("%s has %d entries, but %s has %d", name, count, other, x.count).Fix("Give them one length.")
		crosswise := sheet.RowCount(sheet.RowOf(rows, 0))
		if item.isBand(rows) {
			err.Message = "each run of " + err.Message
			crosswise = sheet.RowCount(rows)
		}
		if crosswise == x.count && isList(sheet.RowOf(rows, 0)) {
			err.Remedy = "Its rows and columns may be swapped: plot transpose(" + name + ") against " + other
		}
		lower.Fail(err)
	case x.isMatrix:
		width := p.shapeOf(rows).Width()
		for k := range count {
			row, xRow := sheet.RowOf(rows, k), sheet.RowOf(x.rows, k)
			if isList(row) != isList(xRow) || sheet.RowCount(row) != sheet.RowCount(xRow) || width != x.width {
				lower.Fail(y.Errorf("%s and %s differ in shape", name, other).Fix("Plot a matrix against one of its shape, or against a list with an entry for each row."))
			}
		}
	}
}
