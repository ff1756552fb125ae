package sheet

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/host"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// A Shape spreads the values of Read over columns. It grows to fit every value that it has seen,
// so that ragged lists and the nil of a failed point leave empty cells.
type Shape struct {
	plain bool
	items []*Shape
	// labels, unless it is nil, names the items.
	labels []string

	// names is set, in step with fields, for values that are records.
	names  []string
	fields []*Shape
}

func (s *Shape) item(k int) *Shape {
	if k == len(s.items) {
		s.items = append(s.items, &Shape{})
	}
	return s.items[k]
}

// wordsPerColumn is about what a column takes, with its name and its cell.
const wordsPerColumn = 30

// See grows the shape to fit a value.
func (s *Shape) See(leader *pool.Pool, value any) {
	switch v := value.(type) {
	case nil:
	case []float64:
		count := max(len(v)-len(s.items), 0)
		leader.Reserve(wordsPerColumn, count)
		added := make([]Shape, count) // at one stroke, as there may be millions
		s.items = slices.Grow(s.items, len(added))
		for k := range added {
			leader.CheckAt(k)
			s.items = append(s.items, &added[k])
		}
		for k := range v {
			s.items[k].plain = true
		}
	case []any:
		for k, item := range v {
			leader.CheckAt(k)
			s.item(k).See(leader, item)
		}
	case record:
		for _, field := range v {
			if !slices.Contains(s.names, field.name) {
				s.names = append(s.names, field.name)
				s.fields = append(s.fields, &Shape{})
			}
			s.fields[slices.Index(s.names, field.name)].See(leader, field.value)
		}
	default:
		s.plain = true
	}
}

// Label names the items of the lists seen, if there is a label for each.
func (s *Shape) Label(labels []string) {
	if len(labels) == s.Len() {
		s.labels = labels
	}
}

// Len is the length of the longest list seen.
func (s *Shape) Len() int { return len(s.items) }

func (s *Shape) hasCell() bool { return s.plain || s.items == nil && s.fields == nil }

// Width is the number of cells.
func (s *Shape) Width() (cells int) {
	if s.hasCell() {
		cells++
	}
	for _, part := range s.items {
		cells += part.Width()
	}
	for _, part := range s.fields {
		cells += part.Width()
	}
	return cells
}

// Columns names the cells as a script would reach them: x[2], x[2][1], bounds.distance.
func (s *Shape) Columns(name string) []string {
	return s.appendColumns(make([]string, 0, s.Width()), name)
}

func (s *Shape) appendColumns(names []string, name string) []string {
	if s.hasCell() {
		names = append(names, name)
	}
	for k, item := range s.items {
		index := strconv.Itoa(k + 1)
		if s.labels != nil {
			index = s.labels[k]
		}
		names = item.appendColumns(names, name+"["+index+"]")
	}
	for k, field := range s.fields {
		names = field.appendColumns(names, strings.TrimPrefix(name+"."+s.names[k], "."))
	}
	return names
}

// Cells appends a cell for each column.
func (s *Shape) Cells(row []any, value any) []any {
	numbers, isNumbers := value.([]float64)
	list, isList := value.([]any)
	fields, isRecord := value.(record)
	if isNumbers || isList || isRecord {
		value = nil
	}
	if s.hasCell() {
		row = append(row, value)
	}
	for k, item := range s.items {
		switch {
		case k < len(numbers):
			row = item.Cells(row, numbers[k])
		case k < len(list):
			row = item.Cells(row, list[k])
		default:
			row = item.Cells(row, nil)
		}
	}
	for k, field := range s.fields {
		row = field.Cells(row, fields.get(s.names[k]))
	}
	return row
}

// ShortName is an expression as a heading or in a legend: run.series.dynamic_regret is
// dynamic_regret, and a list written out is just "value".
func ShortName(e *dsl.Expr) string {
	switch e.Form {
	case dsl.List, dsl.Number, dsl.Text, dsl.Truth, dsl.Nil:
		return "value"
	case dsl.Field, dsl.Index:
		if name, ok := strings.CutPrefix(e.Brief(), "run."); ok {
			return strings.TrimPrefix(name, "series.")
		}
	}
	if e.Is("..") {
		return "value"
	}
	return e.Brief()
}

// A Part is an action, a state or a draw of a run, with names for its numbers, each player's in turn.
type Part struct {
	*lower.Decl
	Columns []string
}

// namingWork is about the operations that the name of a column takes.
const namingWork = 100

// Parts lists those of a frame.
func Parts(leader *pool.Pool, layout *lower.Layout, f lower.Frame) (parts []Part) {
	add := func(d *lower.Decl, value lower.Value, labels []string) {
		s := Shape{labels: labels}
		s.See(leader, host.Export(value, nil))
		part := Part{Decl: d}
		leader.Await(namingWork*s.Width(), func() { part.Columns = s.Columns(d.Name) })
		parts = append(parts, part)
	}
	for _, a := range layout.Actions() {
		add(a.Decl, layout.Value(a, f.X), layout.ActionLabels(a))
	}
	for _, s := range f.States {
		var labels []string
		if s.Members > 0 {
			labels = layout.Groups[s.Group].Labels
		}
		add(s.Decl, s.Value(f.State[s.Offset:]), labels)
	}
	return parts
}

// Numbers returns a function that lists the numbers of frames like the given one, in the order of its
// Parts. Each call overwrites the last one's.
func Numbers(layout *lower.Layout, like lower.Frame) func(lower.Frame) []float64 {
	positions := layout.ScriptOrder()
	for _, s := range like.States {
		for k := range s.Size() {
			positions = append(positions, len(like.X)+s.Offset+k%s.Count*s.Copies()+k/s.Count)
		}
	}
	var all []float64
	numbers := make([]float64, len(positions))
	return func(f lower.Frame) []float64 {
		all = append(append(all[:0], f.X...), f.State...)
		for k, position := range positions {
			numbers[k] = all[position] + 0 // no negative zero
		}
		return numbers
	}
}
