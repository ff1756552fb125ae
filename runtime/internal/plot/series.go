package plot

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/sheet"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

// A plotItem is one of the things that a plot command lists.
type plotItem struct {
	expr  *dsl.Expr
	value lower.Value
	name  string
	// labelled says that the user gave the name.
	labelled bool
	style    style
	// against is what it is drawn against, if not its positions.
	against *dsl.Expr
}

// drawSeries draws lists and runs over their positions, and then level lines across them.
func (p *plotting) drawSeries(items []plotItem) {
	var families []drawing
	var levels []plotItem
	longest := 0
	overTime := slices.ContainsFunc(items, p.isOverEpisodes)
	for _, item := range items {
		switch v := item.value.(type) {
		case nil:
			p.leaveOutNil(item)
		case float64:
			levels = append(levels, item)
		case study.Run:
			for _, f := range p.runFamilies(item, v, len(items) > 1) {
				families = append(families, f)
			}
			longest = max(longest, v.Basics(p.Workspace).Episodes)
		case lower.Vector, lower.List:
			if overTime && p.isByPlayer(item) {
				levels = append(levels, item)
				continue
			}
			rows := sheet.Read(p.Command, v, item.expr.Span)
			count := item.length(rows)
			position := func(k int) float64 { return float64(k + 1) }
			families = append(families, p.listDrawing(item, rows, count, position, len(items) > 1))
			longest = max(longest, count)
		default:
			refuse(item.expr, v)
		}
	}
	checkLevels(levels, families)
	for _, item := range levels {
		families = append(families, p.levelFamily(item, 1, float64(max(longest, 1))))
	}
	p.checkBand(items)
	p.drawFamilies(families)
	switch {
	case overTime:
		p.X.Label = "episode"
	case p.isByPlayer(items[0]) && p.viewIn(items[0].expr).Players == longest:
		p.X.Label = "player"
	default:
		p.X.Label = "index"
	}
	if !overTime && !p.X.Log && p.sharesEntryLabels(items, longest) {
		p.X.Names = p.entryLabels(items[0].expr)
		p.X.Label = ""
	}
	if _, isRun := items[0].value.(study.Run); !isRun && len(items) == 1 {
		p.Y.Label = items[0].name
	}
}

func (p *plotting) leaveOutNil(item plotItem) {
	p.warn("%s is nil, so the plot leaves it out", item.expr.Brief())
}

// checkLevels refuses level lines that have no series to cross.
func checkLevels(levels []plotItem, drawings []drawing) {
	if drawings == nil && levels != nil {
		e := levels[0].expr
		lower.Fail(e.Errorf("%s is one number, not a series", e.Brief()).Fix("Put a series beside it, and it becomes a level line."))
	}
}

// refuse fails at a value that is no series.
func refuse(e *dsl.Expr, value lower.Value) {
	if _, isRecord := value.(lower.Record); isRecord {
		lower.Fail(e.Errorf("%s is not a series", lower.Describe(value)).Fix("Name one of its fields or actions, as in plot run.distance or plot equilibrium.x."))
	}
	lower.Fail(e.Errorf("cannot plot %s", lower.Describe(value)).Fix(`Plot a list, run, table or replies. A file comes after to, and a title after with title =.`))
}

// resultIn is the first result that an expression reads, if any.
func (p *plotting) resultIn(e *dsl.Expr) (result lower.Record) {
	p.Model.Reaches(e, func(name *dsl.Expr) {
		value, looped := p.Scope.Find(name.Name)
		switch d := p.Model.Get(name.Name); {
		case result != nil || looped:
		case d != nil:
			value = d.Value
		case slices.Contains([]string{"run", "equilibrium", "optimum", "equilibrium_at", "optimum_at"}, name.Name):
			value = p.Workspace.Result(p.Workspace.Env, p.Model, strings.TrimSuffix(name.Name, "_at"), 1)
		}
		if record, ok := value.(lower.Record); ok && result == nil {
			result = record
		}
	})
	return result
}

func (p *plotting) viewIn(e *dsl.Expr) study.View { return study.ViewOf(p.resultIn(e)) }

// isByPlayer reports whether an item is something that a result holds for one moment or for
// the whole run, such as equilibrium.x or run.bounds.dynamic_regret.
func (p *plotting) isByPlayer(item plotItem) bool {
	e := item.expr
	if e.Form != dsl.Field || p.resultIn(e) == nil {
		return false
	}
	owner, isRecord := p.Eval(e.Args[0]).(lower.Record)
	if !isRecord {
		return false
	}
	switch owner.Kind() {
	case "run", "run.bounds":
		_, isFlat := item.value.(lower.Vector)
		return isFlat && slices.Contains(lower.PlayerFields, e.Name)
	case "run.series", "run.equilibria":
		return false
	}
	return true
}

func (p *plotting) isOverEpisodes(item plotItem) bool {
	length := 0
	switch v := item.value.(type) {
	case study.Run:
		return true
	case lower.Vector:
		length = len(v)
	case lower.List:
		length = len(v)
		if item.style.band && length > 0 {
			run, _ := lower.Items(v[0])
			length = cmp.Or(len(run), length)
		}
	}
	run, ok := p.resultIn(item.expr).(study.Run)
	return ok && !p.isByPlayer(item) && length == run.Basics(p.Workspace).Episodes
}

// entryLabels names the entries of a result's field, if its players have labels.
func (p *plotting) entryLabels(e *dsl.Expr) []string {
	if e.Form != dsl.Field || p.resultIn(e) == nil {
		return nil
	}
	return p.viewIn(e).EntryLabels(p.Workspace, e.Name)
}

// sharesEntryLabels reports whether all the lists have the same labels, one for each position.
func (p *plotting) sharesEntryLabels(items []plotItem, count int) bool {
	labels := p.entryLabels(items[0].expr)
	differs := func(item plotItem) bool {
		return item.value != nil && !isNumber(item.value) && (!p.isByPlayer(item) || !slices.Equal(p.entryLabels(item.expr), labels))
	}
	return labels != nil && len(labels) == count && !slices.ContainsFunc(items, differs)
}

// lineNames names the lines that rows of a shape make.
func (p *plotting) lineNames(item plotItem, s *sheet.Shape, among bool) []string {
	if p.isByPlayer(item) { // the players are the rows
		return s.Columns(item.name)
	}
	return p.entryNames(item, s, among)
}

// entryNames names the numbers of a shape whose entries may be those of players.
func (p *plotting) entryNames(item plotItem, s *sheet.Shape, among bool) []string {
	s.Label(p.entryLabels(item.expr))
	names, e := s.Columns(item.name), item.expr
	if e.Form != dsl.Field || !slices.Contains(lower.PlayerFields, e.Name) || p.resultIn(e) == nil || s.Len() != p.viewIn(e).Players {
		return names
	}
	whole, layout := "", p.viewIn(e).Layout
	if among {
		whole = item.name
	}
	for player := range names {
		names[player] = qualified(whole, layout.Who(player))
	}
	return names
}

// cellNumber reads a truth value as 0 or 1, and nil as a gap.
func cellNumber(cell any) (y float64, ok bool) {
	switch v := cell.(type) {
	case float64:
		return v, true
	case bool:
		if v {
			return 1, true
		}
		return 0, true
	}
	return math.NaN(), cell == nil
}

// shapeOf is the shape that fits every row of a list.
func (p *plotting) shapeOf(rows any) *sheet.Shape {
	var s sheet.Shape
	if _, isNumbers := rows.([]float64); !isNumbers {
		for k := range sheet.RowCount(rows) {
			s.See(p.Workspace.Pool, sheet.RowOf(rows, k))
		}
	}
	return &s
}

// rowReader returns a function that gives the numbers in a row of a list. Each call overwrites the last one's.
func (item plotItem) rowReader(s *sheet.Shape) func(rows any, k int) []float64 {
	row, cells := make([]float64, s.Width()), []any(nil)
	return func(rows any, k int) []float64 {
		if numbers, ok := rows.([]float64); ok && len(row) == 1 && k < len(numbers) {
			return numbers[k : k+1]
		}
		cells = s.Cells(cells[:0], sheet.RowOf(rows, k))
		return item.numbers(row, cells)
	}
}

// listDrawing draws a list of numbers, or each column of a list of lists, at count positions, which
// rise unless it is a band.
func (p *plotting) listDrawing(item plotItem, rows any, count int, position func(int) float64, among bool) drawing {
	if item.isBand(rows) {
		return p.newBand(item, rows, count, position, among)
	}
	s := p.shapeOf(rows)
	first, last := ends(count, position)
	f := p.newSeries(item.name, p.lineNames(item, s, among), first, last, item.style)
	f.about().isLevel = strings.Contains(item.expr.Text(), ".bounds.")
	read := item.rowReader(s)
	for k := range count {
		p.Workspace.Pool.Check()
		f.add(position(k), read(rows, k))
	}
	return f
}

// ends gives the first and the last of some positions, or 1 if there are none.
func ends(count int, position func(int) float64) (first, last float64) {
	if count == 0 {
		return 1, 1
	}
	return position(0), position(count - 1)
}

// levelFamily makes a level line of each number in an item.
func (p *plotting) levelFamily(item plotItem, first, last float64) drawing {
	var s sheet.Shape
	value := sheet.Read(p.Command, item.value, item.expr.Span)
	s.See(p.Workspace.Pool, value)
	f := p.newFamily(item.name, p.entryNames(item, &s, true), first, last)
	row := item.numbers(make([]float64, len(f.names)), s.Cells(nil, value))
	f.add(first, row)
	f.add(last, row)
	f.isLevel = true
	return f
}

// numbers fills a row from its cells.
func (item plotItem) numbers(row []float64, cells []any) []float64 {
	for k, cell := range cells {
		var ok bool
		row[k], ok = cellNumber(cell)
		if !ok {
			lower.Fail(item.expr.Errorf("%s holds more than numbers", item.expr.Brief()).Fix("Plot a list of numbers, or a list of lists of them."))
		}
	}
	return row
}

// runFamilies streams a run into a family for each action.
func (p *plotting) runFamilies(item plotItem, run study.Run, among bool) (families []series) {
	if item.style.band {
		lower.Fail(item.expr.Errorf("a band needs many runs, and this is one").Fix("Repeat it: plot over(seed in 1..20, run.distance) with band"))
	}
	final, _ := run.Ends(p.Workspace)
	actions := slices.DeleteFunc(sheet.Parts(p.Workspace.Pool, run.Layout, final), func(part sheet.Part) bool { return part.Kind != lower.Action })
	whole := ""
	if among || item.labelled {
		whole = item.name
	}
	for k, action := range actions {
		names := action.Columns
		for n, name := range names {
			names[n] = qualified(whole, name)
		}
		f := p.newSeries(qualified(whole, action.Name), names, 1, float64(final.Episode), item.style)
		f.about().standsApart = k > 0 && !among
		families = append(families, f)
	}
	p.Y.Label = cmp.Or(p.Y.Label, actions[0].Name)
	if len(actions) > 1 || p.Y.Label != actions[0].Name {
		p.Y.Label = "action"
	}
	numbers := sheet.Numbers(run.Layout, final)
	run.Each(p.Workspace, func(frame lower.Frame) bool {
		rest := numbers(frame)
		for k, f := range families {
			count := len(actions[k].Columns)
			f.add(float64(frame.Episode), rest[:count])
			rest = rest[count:]
		}
		return true
	})
	return families
}
