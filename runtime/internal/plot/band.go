package plot

import (
	"cmp"
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/sheet"
	"github.com/bestreply/bestreply/runtime/output"
)

// bandTail is the share of the runs that a band leaves out on each side.
const bandTail = 0.05

// A band is the mean of repeated runs and their middle, for each number that a run has at a position.
type band struct {
	group
	mean, low, high []thinner
}

// isBand reports whether an item's rows are repeated runs. A list of numbers beside them stays a line.
func (item plotItem) isBand(rows any) bool {
	runs, _ := rows.([]any)
	return item.style.band && slices.ContainsFunc(runs, isList)
}

func isList(value any) bool {
	switch value.(type) {
	case []float64, []any:
		return true
	}
	return false
}

// length is the number of positions that an item's rows are drawn at.
func (item plotItem) length(rows any) (count int) {
	if !item.isBand(rows) {
		return sheet.RowCount(rows)
	}
	for k := range sheet.RowCount(rows) {
		count = max(count, sheet.RowCount(sheet.RowOf(rows, k)))
	}
	return count
}

// checkBand refuses the setting where it would do nothing.
func (p *plotting) checkBand(items []plotItem) {
	asked := slices.ContainsFunc(items, func(item plotItem) bool { return item.style.band })
	if asked && !p.hasBand {
		lower.Fail(p.settings["band"].Name.Errorf("a band needs a list of runs, each a list").Fix("Write it like this: plot over(seed in 1..20, run.distance) with band"))
	}
}

func (p *plotting) newBand(item plotItem, rows any, count int, position func(int) float64, among bool) *band {
	runs, _ := rows.([]any)
	var s sheet.Shape
	for _, run := range runs {
		if run != nil && !isList(run) {
			lower.Fail(item.expr.Errorf("a run of %s is no list", item.expr.Brief()).Fix("Give a band a list of runs, each a list."))
		}
		nested, _ := run.([]any)
		for _, row := range nested {
			s.See(p.Workspace.Pool, row)
		}
	}
	b := &band{group: group{plot: p, name: item.name, names: p.lineNames(item, &s, among)}}
	if b.isCrowd() {
		lower.Fail(item.expr.Errorf("%s would make %d bands, and the limit is %d", item.expr.Brief(), len(b.names), mostNamed).Fix("Pick some of the columns, or take their mean."))
	}
	p.hasBand = true
	b.mean = make([]thinner, len(b.names))
	b.low = make([]thinner, len(b.names))
	b.high = make([]thinner, len(b.names))
	order := risingOrder(count, position)
	stripes := p.newStripes(ends(len(order), func(k int) float64 { return position(order[k]) }))
	read := item.rowReader(&s)
	samples := make([][]float64, len(b.names))
	for _, k := range order {
		x := position(k)
		if stripes.enter(x) {
			b.endStripe()
		}
		for _, run := range runs {
			for column, y := range read(run, k) {
				if math.IsInf(y, 0) {
					p.hidden++
				} else if !math.IsNaN(y) {
					samples[column] = append(samples[column], y)
				}
			}
		}
		for column, sample := range samples {
			b.addSample(column, x, sample)
			samples[column] = sample[:0]
		}
	}
	b.endStripe()
	return b
}

// risingOrder sorts the positions that have a place on the axis.
func risingOrder(count int, position func(int) float64) (order []int) {
	for k := range count {
		if !math.IsNaN(position(k)) {
			order = append(order, k)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(position(a), position(b)) })
	return order
}

func (b *band) addSample(column int, x float64, sample []float64) {
	p := b.plot
	mean, low, high := math.NaN(), math.NaN(), math.NaN()
	if len(sample) > 0 {
		slices.Sort(sample)
		mean = 0
		low = quantile(sample, bandTail)
		high = quantile(sample, 1-bandTail)
		for _, y := range sample {
			mean += y / float64(len(sample))
		}
	}
	if p.Y.Log {
		low = max(low, offScale)
		if high <= 0 {
			low, high = math.NaN(), math.NaN()
		}
	}
	b.mean[column].add(x, p.placed(&p.Y, mean))
	b.low[column].add(x, low)
	b.high[column].add(x, high)
}

// quantile interpolates as the language's function does, which gonum's does not.
func quantile(sorted []float64, q float64) float64 {
	whole, part := math.Modf(q * float64(len(sorted)-1))
	below := int(whole)
	above := min(below+1, len(sorted)-1)
	return (1-part)*sorted[below] + part*sorted[above]
}

func (b *band) endStripe() {
	for k := range b.names {
		b.mean[k].endStripe()
		b.low[k].endStripe()
		b.high[k].endStripe()
	}
}

func (b *band) draw(color, dash int) {
	for k, name := range b.names {
		mean := output.Line{Name: name, X: b.mean[k].xs, Y: b.mean[k].ys, Color: color + k, Dash: dash}
		area := output.Line{Kind: output.BandLine, Color: color + k, Dash: dash}
		area.X, area.Y = outline(b.low[k], b.high[k])
		b.plot.Lines = append(b.plot.Lines, mean, area)
	}
}

// outline goes along a lower edge and back along an upper one, between each two of the gaps that they share.
func outline(low, high thinner) (xs, ys []float64) {
	top := 0
	for k := 0; k <= len(low.xs); k++ {
		if k < len(low.xs) && !math.IsNaN(low.ys[k]) {
			xs, ys = append(xs, low.xs[k]), append(ys, low.ys[k])
			continue
		}
		end := top
		for end < len(high.ys) && !math.IsNaN(high.ys[end]) {
			end++
		}
		for n := end - 1; n >= top; n-- {
			xs, ys = append(xs, high.xs[n]), append(ys, high.ys[n])
		}
		top = end + 1
		if k < len(low.xs) {
			xs, ys = append(xs, low.xs[k]), append(ys, math.NaN())
		}
	}
	return xs, ys
}
