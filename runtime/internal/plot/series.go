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
}

// byPlayerFields are the fields of results that run over all players.
var byPlayerFields = []string{"costs", "payoffs", "dynamic_regret", "static_regret", "function_variation"}

// drawSeries draws lists and runs over their positions, and then level lines across them.
func (p *plotting) drawSeries(items []plotItem) {
	var families []*family
	var levels []plotItem
	longest := 0
	overTime := slices.ContainsFunc(items, p.isOverEpisodes)
	for _, item := range items {
		switch v := item.value.(type) {
		case nil:
			p.warn("%s is nil, so the plot leaves it out", item.expr.Brief())
		case float64:
			levels = append(levels, item)
		case study.Run:
			families = append(families, p.runFamilies(item, v, len(items) > 1)...)
			longest = max(longest, v.Basics(p.Workspace).Episodes)
		case lower.Vector, lower.List:
			if overTime && p.isByPlayer(item) {
				levels = append(levels, item)
				continue
			}
			rows := sheet.Read(p.Command, v, item.expr.Span)
			families = append(families, p.listFamily(item, rows, len(items) > 1))
			longest = max(longest, sheet.RowCount(rows))
		case lower.Record:
			lower.Fail(item.expr.Errorf("%s is not a series", lower.Describe(v)).Fix("Name one of its fields or actions, as in plot run.distance or plot equilibrium.x."))
		default:
			lower.Fail(item.expr.Errorf("cannot plot %s", lower.Describe(v)).Fix(`Plot a list, run, table or replies. A file comes after to, and a title after with title =.`))
		}
	}
	if families == nil && levels != nil {
		lower.Fail(levels[0].expr.Errorf("%s is one number, not a series", levels[0].expr.Brief()).Fix("Put a series beside it, and it becomes a level line."))
	}
	for _, item := range levels {
		families = append(families, p.levelFamily(item, float64(max(longest, 1))))
	}
	p.drawFamilies(families)
	switch {
	case overTime:
		p.X.Label = "episode"
	case p.isByPlayer(items[0]) && p.viewIn(items[0].expr).Players == longest:
		p.X.Label = "player"
	default:
		p.X.Label = "index"
	}
	if _, isRun := items[0].value.(study.Run); !isRun && len(items) == 1 {
		p.Y.Label = items[0].name
	}
}

// drawFamilies gives a family that answers to an earlier one, line for line, the same colours and
// another dash.
func (p *plotting) drawFamilies(families []*family) {
	firstColor, repeats := map[int]int{}, map[int]int{}
	for _, f := range families {
		count := f.colorsNeeded()
		color, seen := firstColor[count]
		dash := 0
		if seen && count > 1 && !f.standsApart {
			repeats[count]++
			dash = repeats[count]
		} else {
			color = p.colors
			p.colors += count
			if !seen {
				firstColor[count] = color
			}
			if f.isLevel {
				dash = 1
			}
		}
		f.draw(color, dash)
	}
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
		return isFlat && slices.Contains(byPlayerFields, e.Name)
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
	}
	run, ok := p.resultIn(item.expr).(study.Run)
	return ok && !p.isByPlayer(item) && length == run.Basics(p.Workspace).Episodes
}

// lineNames names the lines that rows of a shape make.
func (p *plotting) lineNames(item plotItem, s *sheet.Shape, among bool) []string {
	names, e := s.Columns(item.name), item.expr
	if e.Form != dsl.Field || !slices.Contains(byPlayerFields, e.Name) || p.resultIn(e) == nil || s.Len() != p.viewIn(e).Players {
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

// listFamily makes a line of a list of numbers, and of each column of a list of lists.
func (p *plotting) listFamily(item plotItem, rows any, among bool) *family {
	var s sheet.Shape
	count := sheet.RowCount(rows)
	numbers, isNumbers := rows.([]float64)
	for k := 0; k < count && !isNumbers; k++ {
		s.See(sheet.RowOf(rows, k))
	}
	f := p.newFamily(item.name, p.lineNames(item, &s, among), 1, float64(max(count, 1)))
	f.isLevel = strings.Contains(item.expr.Text(), ".bounds.")
	row, cells := make([]float64, len(f.names)), []any(nil)
	for k := range count {
		if isNumbers {
			f.add(float64(k+1), numbers[k:k+1])
			continue
		}
		cells = s.Cells(cells[:0], sheet.RowOf(rows, k))
		f.add(float64(k+1), item.numbers(row, cells))
	}
	return f
}

// levelFamily makes a level line of each number in an item.
func (p *plotting) levelFamily(item plotItem, last float64) *family {
	var s sheet.Shape
	value := sheet.Read(p.Command, item.value, item.expr.Span)
	s.See(value)
	f := p.newFamily(item.name, p.lineNames(item, &s, true), 1, last)
	row := item.numbers(make([]float64, len(f.names)), s.Cells(nil, value))
	f.add(1, row)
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
func (p *plotting) runFamilies(item plotItem, run study.Run, among bool) (families []*family) {
	final, _ := run.Ends(p.Workspace)
	actions := slices.DeleteFunc(sheet.Parts(run.Layout, final), func(part sheet.Part) bool { return part.Kind != lower.Action })
	whole := ""
	if among || item.labelled {
		whole = item.name
	}
	for k, action := range actions {
		names := action.Columns
		for n, name := range names {
			names[n] = qualified(whole, name)
		}
		f := p.newFamily(qualified(whole, action.Name), names, 1, float64(final.Episode))
		f.standsApart = k > 0 && !among
		families = append(families, f)
	}
	p.Y.Label = cmp.Or(p.Y.Label, actions[0].Name)
	if len(actions) > 1 || p.Y.Label != actions[0].Name {
		p.Y.Label = "action"
	}
	numbers := sheet.Numbers(run.Layout, final)
	run.Each(p.Workspace, func(frame lower.Frame) bool {
		rest := numbers(frame)
		for _, f := range families {
			f.add(float64(frame.Episode), rest[:len(f.names)])
			rest = rest[len(f.names):]
		}
		return true
	})
	return families
}
