package runtime

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bestreply/bestreply/dsl"
)

// A shape spreads exported values over columns. It grows to fit every value that it has seen, so
// that ragged lists and the nil of a failed point leave empty cells.
type shape struct {
	plain bool
	items []*shape
	// names is set, in step with fields, for values that are Fields.
	names  []string
	fields []*shape
}

func (s *shape) item(k int) *shape {
	if k == len(s.items) {
		s.items = append(s.items, &shape{})
	}
	return s.items[k]
}

func (s *shape) see(value any) {
	switch v := value.(type) {
	case nil:
	case []float64:
		for k := range v {
			s.item(k).plain = true
		}
	case []any:
		for k, item := range v {
			s.item(k).see(item)
		}
	case Fields:
		for _, field := range v {
			if !slices.Contains(s.names, field.Name) {
				s.names, s.fields = append(s.names, field.Name), append(s.fields, &shape{})
			}
			s.fields[slices.Index(s.names, field.Name)].see(field.Value)
		}
	default:
		s.plain = true
	}
}

func (s *shape) hasCell() bool { return s.plain || s.items == nil && s.fields == nil }

// columns names the cells as a script would reach them: x[2], x[2][1], bounds.distance.
func (s *shape) columns(name string) (names []string) {
	if s.hasCell() {
		names = append(names, name)
	}
	for k, item := range s.items {
		names = append(names, item.columns(fmt.Sprintf("%s[%d]", name, k+1))...)
	}
	for k, field := range s.fields {
		names = append(names, field.columns(strings.TrimPrefix(name+"."+s.names[k], "."))...)
	}
	return names
}

// cells appends a cell for each column.
func (s *shape) cells(row []any, value any) []any {
	numbers, isNumbers := value.([]float64)
	list, isList := value.([]any)
	fields, isFields := value.(Fields)
	if isNumbers || isList || isFields {
		value = nil
	}
	if s.hasCell() {
		row = append(row, value)
	}
	for k, item := range s.items {
		switch {
		case k < len(numbers):
			row = item.cells(row, numbers[k])
		case k < len(list):
			row = item.cells(row, list[k])
		default:
			row = item.cells(row, nil)
		}
	}
	for k, field := range s.fields {
		row = field.cells(row, fields.Get(s.names[k]))
	}
	return row
}

// shortName is an expression as a heading or in a legend: run.series.dynamic_regret is
// dynamic_regret, and a list written out is just "value".
func shortName(e *dsl.Expr) string {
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
