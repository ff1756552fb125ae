// Package plot runs the plot command. It turns values into lines and heat maps, thinned to what a
// picture can show; the host draws them.
package plot

import (
	"fmt"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/command"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/sheet"
	"github.com/bestreply/bestreply/runtime/output"
)

// A plotting is one plot command at work.
type plotting struct {
	*command.Command
	output.Plot
	// settings holds the clauses after "with", by name.
	settings         map[string]dsl.Clause
	xLimits, yLimits limits
	places           map[placeKey]int
	// framed says that the axes have their ranges already.
	framed, hasBand bool
	// colors counts those handed out, and hidden the numbers that the axes have no place for.
	colors, hidden int
}

// Run runs a plot command, and emits an *output.Plot.
func Run(c *command.Command) {
	p := &plotting{Command: c, places: map[placeKey]int{}}
	p.readSettings()
	p.X.Log = p.switchedOn("logx")
	p.Y.Log = p.switchedOn("logy")
	p.xLimits = p.limits("xlim", p.X.Log)
	p.yLimits = p.limits("ylim", p.Y.Log)
	p.readSize()
	p.readLegend()
	if c.Statement.File != nil {
		p.Plot.Target = new(c.Target("svg", "png", "pdf"))
	}
	title := p.text("title")
	xLabel := p.text("xlabel")
	yLabel := p.text("ylabel")
	p.draw()
	p.fitAxes()
	if p.Maps == nil && p.switchedOn("logz") {
		lower.Fail(p.settings["logz"].Name.Errorf("logz is for the colours of a heat map").Fix("Write logy."))
	}
	p.relabel()
	for label, given := range map[*string]*string{&p.Title: title, &p.X.Label: xLabel, &p.Y.Label: yLabel} {
		if given != nil {
			*label = *given
		}
	}
	if p.hidden > 0 {
		p.warn("the plot leaves out %d of the numbers: they are infinite, or not positive on a log axis", p.hidden)
	}
	c.Emit("plot", &p.Plot)
}

func (p *plotting) warn(format string, args ...any) {
	p.Emit("warning", p.Statement.Errorf(format, args...).Error())
}

func (p *plotting) draw() {
	var items []plotItem
	labels, styles, all := p.labels(), p.styles(), p.Statement.Values
	for k, e := range all {
		alone := func() {
			if len(all) > 1 {
				lower.Fail(e.Errorf("%s needs a plot to itself", e.Brief()).Fix("Plot the rest with a second command."))
			}
			if p.Statement.Against != nil {
				lower.Fail(e.Errorf("%s has its own axes", e.Brief()).Fix("Leave out against, or name a list on each side of it."))
			}
		}
		if p.IsWord(e, "replies") {
			alone()
			p.refuseStyles("replies", "points", "band", "arrows")
			p.drawReplies(e)
			return
		}
		item := plotItem{expr: e, name: sheet.ShortName(e), value: p.Eval(e), style: styles[k]}
		if k < len(p.Statement.Against) {
			item.against = p.Statement.Against[k]
		}
		item.labelled = len(labels) == len(all)
		if item.labelled {
			item.name = labels[k]
		} else if item.name == "value" && len(all) > 1 {
			item.name = e.Brief()
		}
		if table := p.SweepIn(e, item.value); table != nil {
			alone()
			p.refuseStyles("a table", "band", "arrows")
			p.drawSweep(e, sheet.ReadTable(p.Command, table, e.Span), item.style)
			return
		}
		items = append(items, item)
	}
	if p.Statement.Against != nil {
		p.drawAgainst(items)
	} else {
		p.drawSeries(items)
	}
}

func (p *plotting) newColor() int {
	p.colors++
	return p.colors - 1
}

// spaced picks at most the given number of positions below count, evenly, with both ends.
func spaced(count, most int) []int {
	positions := make([]int, min(count, most))
	for k := 1; k < len(positions); k++ {
		positions[k] = k * (count - 1) / (len(positions) - 1)
	}
	return positions
}

// qualified joins the name of a whole, if it has one, and that of its part.
func qualified(whole, part string) string {
	if whole == "" {
		return part
	}
	return fmt.Sprintf("%s: %s", whole, part)
}
