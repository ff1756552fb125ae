package report

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bestreply/bestreply/runtime"
)

// text is a report in the making.
type text struct{ bytes.Buffer }

const (
	width = 100
	// mostRows is how many players or rows a report shows before it skips to the last.
	mostRows = 12
)

func (t *text) line(format string, args ...any) { t.WriteString(fmt.Sprintf(format, args...) + "\n") }

// say writes an indented paragraph.
func (t *text) say(format string, args ...any) {
	current := " "
	for word := range strings.FieldsSeq(fmt.Sprintf(format, args...)) {
		if utf8.RuneCountInString(current+word) >= width {
			t.line("%s", current)
			current = " "
		}
		current += " " + word
	}
	t.line("%s", current)
}

// columns aligns rows. Sides has l or r for each column, and its last letter serves the rest.
func (t *text) columns(rows [][]string, sides string) {
	var widths []int
	for _, row := range rows {
		for k, cell := range row {
			if k == len(widths) {
				widths = append(widths, 0)
			}
			widths[k] = max(widths[k], utf8.RuneCountInString(cell))
		}
	}
	for _, row := range rows {
		line := ""
		for k, cell := range row {
			if pad := strings.Repeat(" ", widths[k]-utf8.RuneCountInString(cell)); sides[min(k, len(sides)-1)] == 'l' {
				line += "  " + cell + pad
			} else {
				line += "  " + pad + cell
			}
		}
		t.line("%s", strings.TrimRight(line, " "))
	}
}

// shown lists the rows to show out of count, with −1 for the gap.
func shown(count, most int) []int {
	var rows []int
	for k := 0; k < count; k++ {
		if most > 0 && count > most && k == most*2/3 {
			rows, k = append(rows, -1), count-most/4
		}
		rows = append(rows, k)
	}
	return rows
}

func exact(value any) string { return fitted(value, 7) }

func rough(value any) string { return fitted(value, 4) }

// fitted writes a short list whole, and of a long one the entries that matter.
func fitted(value any, digits int) string {
	const mostEntries, fewEntries = 48, 12
	if whole := runtime.Format(value, digits, mostEntries); len(whole) <= width*3/4 {
		return whole
	}
	return runtime.Format(value, digits, fewEntries)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// A column is one more thing to show for each player.
type column struct {
	title string
	cell  func(player int, group runtime.Group) string
}

func measure(title string, values []float64) column {
	if values == nil {
		return column{}
	}
	return column{title, func(player int, _ runtime.Group) string { return runtime.Format(values[player], 6, 0) }}
}

func costs(values []float64) column {
	return column{"cost", func(player int, group runtime.Group) string {
		if group.Payoff {
			return exact(0 - values[player])
		}
		return exact(values[player])
	}}
}

// A placement says which of a group's tables has the further columns.
type placement int

const (
	lastMove placement = iota
	firstStage
)

// stages writes the players' tables in the order of their moves.
func (t *text) stages(game *runtime.Game, profile runtime.Profile, where placement, columns ...column) {
	if game.Stages == 1 {
		t.players(game, profile, columns...)
		return
	}
	for stage := 1; stage <= game.Stages; stage++ {
		chosen := slices.DeleteFunc(slices.Clone(profile), func(a runtime.Action) bool { return a.Stage != stage && (!a.State || stage < game.Stages) })
		if len(chosen) > 0 {
			t.line("  Stage %d", stage)
		}
		begun := slices.ContainsFunc(profile, func(a runtime.Action) bool { return !a.State && a.Stage < stage })
		for index := range game.Groups {
			movesLater := slices.ContainsFunc(profile, func(a runtime.Action) bool { return a.Group == index && a.Stage > stage })
			switch {
			case !slices.ContainsFunc(chosen, func(a runtime.Action) bool { return a.Group == index }):
			case where == lastMove && movesLater, where == firstStage && begun:
				t.group(game, index, chosen, nil)
			default:
				t.group(game, index, chosen, columns)
			}
		}
	}
}

func (t *text) players(game *runtime.Game, profile runtime.Profile, columns ...column) {
	for index := range game.Groups {
		t.group(game, index, profile, columns)
	}
}

func (t *text) group(game *runtime.Game, index int, profile runtime.Profile, columns []column) {
	group, first := game.Groups[index], 0
	for _, before := range game.Groups[:index] {
		first += before.Size
	}
	rows := [][]string{{""}}
	for _, member := range shownMembers(group.Size, index, profile) {
		if member < 0 {
			rows = append(rows, []string{"..."})
			continue
		}
		row, titles := []string{game.Who(first + member)}, []string{""}
		var owners []int
		for _, action := range profile {
			if action.Group != index {
				continue
			}
			if action.Owners != nil && !slices.Equal(action.Owners, owners) {
				owners = action.Owners
				row = append(row, exact(owned(action, member)))
				titles = append(titles, "owns")
			}
			row = append(row, exact(action.Of(member)))
			titles = append(titles, action.Name)
		}
		for _, c := range columns {
			if c.title == "cost" && group.Payoff {
				c.title = "payoff"
			}
			if c.cell != nil {
				row = append(row, c.cell(first+member, group))
				titles = append(titles, c.title)
			}
		}
		rows = append(rows, row)
		rows[0] = titles
	}
	t.columns(rows, "lr")
}

func point(profile runtime.Profile) string {
	parts := make([]string, len(profile))
	for k, action := range profile {
		parts[k] = action.Name + " = " + rough(action.Value())
	}
	return strings.Join(parts, ", ")
}

func (t *text) sweep(table *runtime.Table, brief bool) {
	rows := [][]string{table.Columns}
	for _, k := range shown(len(table.Rows), 2*mostItems(brief)) {
		row := []string{"..."}
		if k >= 0 {
			row = nil
			for _, cell := range table.Rows[k] {
				if label, ok := cell.(string); ok {
					row = append(row, label)
				} else {
					row = append(row, exact(cell))
				}
			}
		}
		rows = append(rows, row)
	}
	t.columns(rows, "r")
}

func (t *text) tuning(tuning *runtime.Tuning) {
	t.line("Tuned")
	var rows [][]string
	for _, param := range tuning.Params {
		rows = append(rows, []string{param.Name, exact(param.Value)})
	}
	t.columns(append(rows, []string{tuning.Expression, exact(tuning.Objective)}), "lr")
}
