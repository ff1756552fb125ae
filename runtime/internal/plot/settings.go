package plot

import (
	"maps"
	"math"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
)

var (
	switchSettings = []string{"logx", "logy", "logz", "lines", "points", "band", "arrows"}
	// valueSettings has an example of each.
	valueSettings = map[string]string{
		"title": `"Prices"`, "xlabel": `"episode"`, "ylabel": `"$x_t$"`, "labels": `["before", "after"]`,
		"xlim": "[1, 10]", "ylim": "[1, 10]", "size": "[3.5, 2.5]", "legend": `"top left"`,
	}
	legendPlaces = []string{"top left", "top right", "bottom left", "bottom right", "outside", "none"}
)

func (p *plotting) readSettings() {
	p.settings = map[string]dsl.Clause{}
	known := slices.Concat(switchSettings, slices.Sorted(maps.Keys(valueSettings)))
	for _, clause := range p.Statement.Clauses {
		name := clause.Name.Name
		_, twice := p.settings[name]
		switch {
		case !slices.Contains(known, name):
			lower.Fail(clause.Name.Errorf("plot has no setting %s", name).Fix("%s", lower.Among(name, "It has", known)))
		case twice:
			lower.Fail(clause.Name.Errorf("%s is set twice", name).Fix("Keep one of them."))
		case clause.Value == nil && valueSettings[name] != "":
			lower.Fail(clause.Name.Errorf("%s needs a value", name).Fix("%s", settingExample(name)))
		}
		p.settings[name] = clause
	}
}

func settingExample(name string) string {
	return "Write it like this: with " + name + " = " + valueSettings[name]
}

func (p *plotting) switchedOn(name string) bool {
	clause, given := p.settings[name]
	if clause.Value == nil {
		return given
	}
	on, ok := p.Eval(clause.Value).(bool)
	if !ok {
		lower.Fail(clause.Value.Errorf("%s is true or false", name).Fix("Write just: with %s", name))
	}
	return on
}

// A style is how one of the things plotted is drawn.
type style struct{ points, band, arrows bool }

// styles gives each thing plotted its style.
func (p *plotting) styles() []style {
	points := p.switchedForEach("points")
	band := p.switchedForEach("band")
	arrows := p.switchedForEach("arrows")
	styles := make([]style, len(points))
	for k := range styles {
		styles[k] = style{points[k], band[k], arrows[k]}
		if points[k] && band[k] || arrows[k] && (points[k] || band[k]) {
			e := p.Statement.Values[k]
			lower.Fail(e.Errorf("%s can take only one of points, band and arrows", e.Brief()).
				Fix("Keep one, or say which thing each is for: with points = [true, false]"))
		}
	}
	return styles
}

// switchedForEach reads a switch that may also be a list, with a truth value for each thing plotted.
func (p *plotting) switchedForEach(name string) []bool {
	count := len(p.Statement.Values)
	e := p.settings[name].Value
	if e == nil {
		return slices.Repeat([]bool{p.switchedOn(name)}, count)
	}
	value := p.Eval(e)
	items, isList := lower.Items(value)
	if !isList {
		items = slices.Repeat([]lower.Value{value}, count)
	}
	var switches []bool
	for _, item := range items {
		on, ok := item.(bool)
		if !ok || len(items) != count {
			lower.Fail(e.Errorf("%s is true or false, or a list of those with one for each thing plotted", name).Fix("Write just: with %s", name))
		}
		switches = append(switches, on)
	}
	return switches
}

func (p *plotting) refuseStyles(what string, names ...string) {
	for _, name := range names {
		if slices.Contains(p.switchedForEach(name), true) {
			lower.Fail(p.settings[name].Name.Errorf("%s is not for %s", name, what).Fix("Remove it, or plot a list."))
		}
	}
}

// pair reads a setting that is two numbers. A nil becomes NaN.
func (p *plotting) pair(name string) (a, b float64) {
	e := p.settings[name].Value
	items, _ := lower.Items(p.Eval(e))
	var numbers []float64
	for _, item := range items {
		if x, ok := item.(float64); ok {
			numbers = append(numbers, x)
		} else if item == nil {
			numbers = append(numbers, math.NaN())
		}
	}
	if len(items) != 2 || len(numbers) != 2 {
		lower.Fail(e.Errorf("%s is a list of two numbers", name).Fix("%s", settingExample(name)))
	}
	return numbers[0], numbers[1]
}

// limits reads xlim or ylim.
func (p *plotting) limits(name string, log bool) limits {
	l := limits{math.Inf(-1), math.Inf(1)}
	e := p.settings[name].Value
	if e == nil {
		return l
	}
	lo, hi := p.pair(name)
	if !math.IsNaN(lo) {
		l.lo = lo
	}
	if !math.IsNaN(hi) {
		l.hi = hi
	}
	if l.lo >= l.hi {
		lower.Fail(e.Errorf("%s must rise", name).Fix("Put the lower end first. nil leaves an end to the data."))
	}
	if log && (l.hi <= 0 || l.lo <= 0 && !math.IsInf(l.lo, -1)) {
		lower.Fail(e.Errorf("%s must be positive on a log axis", name).Fix("Give positive ends. nil leaves an end to the data."))
	}
	return l
}

// The range of a picture's sides, in inches.
const leastSide, mostSide = 1, 20

func (p *plotting) readSize() {
	e := p.settings["size"].Value
	if e == nil {
		return
	}
	p.Width, p.Height = p.pair("size")
	fits := min(p.Width, p.Height) >= leastSide && max(p.Width, p.Height) <= mostSide
	if !fits {
		lower.Fail(e.Errorf("size is a width and a height in inches, each from %d to %d", leastSide, mostSide).Fix("%s", settingExample("size")))
	}
}

func (p *plotting) readLegend() {
	place := p.text("legend")
	if place == nil {
		return
	}
	if !slices.Contains(legendPlaces, *place) {
		lower.Fail(p.settings["legend"].Value.Errorf("a legend cannot be at %q", *place).Fix("%s", lower.Among(*place, "The places are", legendPlaces)))
	}
	p.Legend = *place
}

func (p *plotting) text(name string) *string {
	if e := p.settings[name].Value; e != nil {
		return new(lower.Text(e, "the "+name, p.Eval(e)))
	}
	return nil
}

// labels is the setting of that name, or nil.
func (p *plotting) labels() (labels []string) {
	e := p.settings["labels"].Value
	if e == nil {
		return nil
	}
	value := p.Eval(e)
	items, isList := lower.Items(value)
	if !isList {
		items = []lower.Value{value}
	}
	for _, item := range items {
		labels = append(labels, lower.Text(e, "a label", item))
	}
	return labels
}

// relabel gives each entry of the legend its label. Labels that go one to each thing plotted were
// applied as the lines were named.
func (p *plotting) relabel() {
	var entries []*string
	for k, line := range p.Lines {
		if line.Name != "" {
			entries = append(entries, &p.Lines[k].Name)
		}
	}
	for k := range p.Maps {
		entries = append(entries, &p.Maps[k].Scale.Label)
	}
	e, labels := p.settings["labels"].Value, p.labels()
	switch {
	case len(labels) == len(entries):
		for k, entry := range entries {
			*entry = labels[k]
		}
	case e != nil && (len(labels) != len(p.Statement.Values) || p.IsWord(p.Statement.Values[0], "replies") || p.Maps != nil):
		lower.Fail(e.Errorf("the legend has %d entries, but labels has %d", len(entries), len(labels)).Fix("Give one label for each line."))
	}
}
