package lower

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/dsl"
)

// Tabular is a Record of which some fields are long lists of rows.
type Tabular interface {
	// Table gives such a field of a record, which may be one that embeds this, and nil for any other.
	Table(env *Env, of Record, name string) *Table
}

// Table is a list of rows of numbers, which an index can read without making each row a value.
type Table struct {
	Numbers []float64
	// Width is the length of a row, and 0 where each is one plain number.
	Width int

	list Value
}

// List is the table as a value.
func (t *Table) List() Value {
	if t.Width == 0 {
		return Vector(t.Numbers)
	}
	if t.list == nil {
		rows := make(List, len(t.Numbers)/t.Width)
		for k := range rows {
			rows[k] = t.row(k)
		}
		t.list = rows
	}
	return t.list
}

func (t *Table) row(k int) Vector { return t.Numbers[k*t.Width:][:t.Width:t.Width] }

// selected reads a row or a range of rows, whole or at one column. It gives nil for any other selectors, and for
// those out of range.
func (t *Table) selected(selectors []selector) Value {
	if t.Width == 0 || len(selectors) == 0 || len(selectors) > 2 {
		return nil
	}
	rows, from, to := selectors[0], selectors[0].one, selectors[0].one
	if span, isRange := rows.many.(*sequence); isRange && rows.run {
		from, to = span.first, span.last
	}
	first := plainIndex(from, len(t.Numbers)/t.Width)
	last := plainIndex(to, len(t.Numbers)/t.Width)
	column := 0
	if len(selectors) == 2 {
		column = plainIndex(selectors[1].one, t.Width)
	}
	switch {
	case first < 0 || last < first || column < 0:
		return nil
	case len(selectors) == 1 && rows.run:
		return (&Table{Numbers: slices.Clone(t.Numbers[first*t.Width : (last+1)*t.Width]), Width: t.Width}).List()
	case len(selectors) == 1:
		return slices.Clone(t.row(first))
	case !rows.run:
		return t.row(first)[column]
	}
	numbers := make(Vector, last-first+1)
	for k := range numbers {
		numbers[k] = t.row(first + k)[column]
	}
	return numbers
}

// plainIndex counts from 0 an index into a list of the given length, and is −1 unless it is a plain one in range.
func plainIndex(index Value, length int) int {
	if at, plain := index.(float64); plain && at >= 1 && at <= float64(length) && at == math.Floor(at) {
		return int(at) - 1
	}
	return -1
}

// indexed evaluates what an index reads, which may be a *Table.
func (ev *evaluator) indexed(e *dsl.Expr, scope *Scope) Value {
	if e.Form != dsl.Field {
		return ev.eval(e, scope)
	}
	return ev.remember(e, scope, 0, func() Value { return ev.field(e, scope, true) })
}

// Columns says where an action or a state lies in a profile followed by its State, if its value is one number
// or a plain list. The width is as in Table.
func (l *Layout) Columns(name string, states []StateLayout) (first, width int, ok bool) {
	if a, found := l.Action(name); found {
		if g := &l.Groups[a.Group]; !g.Single() {
			return a.Offset, g.Size, a.By == nil && a.Dim == 0
		}
		return a.Offset, a.Dim, a.By == nil
	}
	for _, s := range states {
		if s.Name != name {
			continue
		}
		if _, flat := s.Shape.(Vector); flat {
			return l.Size() + s.Offset, s.Count, s.Members == 0
		}
		return l.Size() + s.Offset, s.Members, !isList(s.Shape)
	}
	return 0, 0, false
}
