package runtime

import (
	"fmt"
	"math"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
)

// Plot is the Output of the plot command: lines or heat maps, thinned and ready to draw. Every
// number in it can be placed on its axis, or is NaN for a gap.
type Plot struct {
	// Target is nil for a plot in the terminal.
	Target *Target
	Title  string
	X, Y   Axis
	Lines  []Line
	Maps   []HeatMap
	// Plane says that the lines are curves in a plane, and not functions of X.
	Plane bool
}

// Axis is one axis of a Plot.
type Axis struct {
	Label string
	Log   bool
	// Min and Max are the range to show.
	Min, Max float64
	// Whole says that only whole numbers occur. Names, if set, stand for 1, 2, 3 and so on.
	Whole bool
	Names []string
}

// Line is one line of a Plot.
type Line struct {
	// Name is "" for a line that shares the legend entry of the one before it.
	Name string
	X, Y []float64
	Kind LineKind
	// Color and Dash count from 0, which is solid. Lines that belong together share one of them.
	Color, Dash int
}

// LineKind says how a Line is drawn.
type LineKind int

// The kinds of line.
const (
	// CurveLine joins its points.
	CurveLine LineKind = iota
	// FaintLine is one of a crowd.
	FaintLine
	// PathLine shows each step and its direction.
	PathLine
	// PointsLine marks its points and does not join them.
	PointsLine
)

// HeatMap is one quantity over a grid.
type HeatMap struct {
	// X and Y rise, and Values holds a row over X for each Y.
	X, Y   []float64
	Values [][]float64
	Scale  Axis
}

// A plotting is one plot command at work.
type plotting struct {
	*Session
	Plot
	statement *dsl.Statement
	scope     *lower.Scope
	// settings holds the clauses after "with", by name.
	settings map[string]dsl.Clause
	// colors counts those handed out, and hidden the numbers that the axes have no place for.
	colors, hidden int
}

var (
	plotSwitches = []string{"logx", "logy", "logz", "lines"}
	plotTexts    = []string{"title", "xlabel", "ylabel", "labels"}
)

func (s *Session) plot(st *dsl.Statement, scope *lower.Scope) {
	p := &plotting{Session: s, statement: st, scope: scope}
	p.readSettings()
	if p.X.Log, p.Y.Log = p.switchedOn("logx"), p.switchedOn("logy"); st.File != nil {
		p.Target = new(s.target(st.File, scope, "svg", "png", "pdf"))
	}
	title, xLabel, yLabel := p.text("title"), p.text("xlabel"), p.text("ylabel")
	p.draw()
	if p.fitAxes(); p.Maps == nil && p.switchedOn("logz") {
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
	s.emit("plot", st.Span, &p.Plot)
}

func (p *plotting) eval(e *dsl.Expr) lower.Value { return p.workspace.Eval(&p.model, e, p.scope) }

func (p *plotting) warn(format string, args ...any) {
	p.emit("warning", p.statement.Span, p.statement.Errorf(format, args...).Error())
}

func (p *plotting) readSettings() {
	p.settings = map[string]dsl.Clause{}
	known := slices.Concat(plotSwitches, plotTexts)
	for _, clause := range p.statement.Clauses {
		name := clause.Name.Name
		switch _, twice := p.settings[name]; {
		case !slices.Contains(known, name):
			lower.Fail(clause.Name.Errorf("plot has no setting %s", name).Fix("%s", lower.Among(name, "It has", known)))
		case twice:
			lower.Fail(clause.Name.Errorf("%s is set twice", name).Fix("Keep one of them."))
		case clause.Value == nil && slices.Contains(plotTexts, name):
			lower.Fail(clause.Name.Errorf("%s needs a value", name).Fix(`Write it like this: with title = "Prices", labels = ["before", "after"]`))
		}
		p.settings[name] = clause
	}
}

func (p *plotting) switchedOn(name string) bool {
	clause, given := p.settings[name]
	if clause.Value == nil {
		return given
	}
	on, ok := p.eval(clause.Value).(bool)
	if !ok {
		lower.Fail(clause.Value.Errorf("%s is true or false", name).Fix("Write just: with %s", name))
	}
	return on
}

func (p *plotting) text(name string) *string {
	if e := p.settings[name].Value; e != nil {
		return new(lower.Text(e, "the "+name, p.eval(e)))
	}
	return nil
}

// labels is the setting of that name, or nil.
func (p *plotting) labels() (labels []string) {
	e := p.settings["labels"].Value
	if e == nil {
		return nil
	}
	value := p.eval(e)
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
	switch e, labels := p.settings["labels"].Value, p.labels(); {
	case len(labels) == len(entries):
		for k, entry := range entries {
			*entry = labels[k]
		}
	case e != nil && (len(labels) != len(p.statement.Values) || p.Plane || p.Maps != nil):
		lower.Fail(e.Errorf("the legend has %d entries, but labels has %d", len(entries), len(labels)).Fix("Give one label for each line."))
	}
}

func (p *plotting) draw() {
	var items []plotItem
	labels, all := p.labels(), p.statement.Values
	for k, e := range all {
		alone := func() {
			if len(all) > 1 {
				lower.Fail(e.Errorf("%s needs a plot to itself", e.Brief()).Fix("Plot the rest with a second command."))
			}
		}
		if p.isWord(e, p.scope, "replies") {
			alone()
			p.drawReplies(e)
			return
		}
		item := plotItem{expr: e, name: shortName(e), value: p.eval(e)}
		if item.labelled = len(labels) == len(all); item.labelled {
			item.name = labels[k]
		} else if item.name == "value" && len(all) > 1 {
			item.name = e.Brief()
		}
		if table := p.sweepIn(e, p.scope, item.value); table != nil {
			alone()
			p.drawSweep(e, p.table(table, e.Span))
			return
		}
		items = append(items, item)
	}
	p.drawSeries(items)
}

// placed is a number if the axis has a place for it, and otherwise NaN.
func (p *plotting) placed(axis *Axis, x float64) float64 {
	if math.IsInf(x, 0) || axis.Log && x <= 0 {
		p.hidden++
		return math.NaN()
	}
	return x
}

// fit sets the range to that of the numbers, and reports whether there were any.
func (a *Axis) fit(lists ...[]float64) bool {
	a.Min, a.Max, a.Whole = math.Inf(1), math.Inf(-1), true
	for _, list := range lists {
		for _, x := range list {
			if !math.IsNaN(x) {
				a.Min, a.Max, a.Whole = min(a.Min, x), max(a.Max, x), a.Whole && x == math.Trunc(x)
			}
		}
	}
	return a.Min <= a.Max
}

func (p *plotting) fitAxes() {
	if p.Plane {
		return
	}
	var xs, ys [][]float64
	for _, line := range p.Lines {
		xs, ys = append(xs, line.X), append(ys, line.Y)
	}
	for _, heat := range p.Maps {
		xs, ys = append(xs, heat.X), append(ys, heat.Y)
	}
	if p.X.fit(xs...) && p.Y.fit(ys...) {
		return
	}
	if p.hidden > 0 {
		lower.Fail(p.statement.Errorf("there is nothing to plot: every number is infinite, or not positive on a log axis").Fix("Use plain axes, or plot abs(...)."))
	}
	lower.Fail(p.statement.Errorf("there is nothing to plot: no numbers").Fix("See what is there with print."))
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
