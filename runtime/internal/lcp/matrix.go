// Package lcp solves sparse linear complementarity problems on a box: the linearised first-order
// conditions of a game, in its actions and multipliers together.
package lcp

import (
	"math"
	"slices"
)

// Matrix is square and sparse, and held by columns. Its entries are given between Begin and End. All
// that depends only on their places is kept for as long as those stay the same.
type Matrix struct {
	size         int
	starts, rows []int32
	values       []float64

	// given lists the entries as they were added, and added counts them since Begin.
	given []entry
	added int
	moved bool
	// order is that in which to eliminate the columns, or nil if none will do. It is chosen on demand.
	order   []int32
	ordered bool
	// version counts the changes.
	version int
}

type entry struct {
	row, column, slot int32
	value             float64
}

// Begin empties the matrix, which will have about so many entries.
func (m *Matrix) Begin(size, entries int) {
	if m.given == nil {
		m.given = make([]entry, 0, entries)
	}
	m.moved = size != m.size
	m.size, m.added = size, 0
}

// Add adds to an entry.
func (m *Matrix) Add(row, column int, value float64) {
	if m.added == len(m.given) {
		m.given = append(m.given, entry{row: -1})
	}
	e := &m.given[m.added]
	if e.row != int32(row) || e.column != int32(column) {
		e.row, e.column, m.moved = int32(row), int32(column), true
	}
	e.value = value
	m.added++
}

// End finishes the matrix.
func (m *Matrix) End() {
	if m.moved || m.added < len(m.given) {
		m.given = m.given[:m.added]
		m.layOut()
	}
	clear(m.values)
	for _, e := range m.given {
		m.values[e.slot] += e.value
	}
	m.version++
}

// layOut gives each distinct place a slot.
func (m *Matrix) layOut() {
	ends := make([]int32, m.size+1)
	for _, e := range m.given {
		ends[e.column+1]++
	}
	for column := range m.size {
		ends[column+1] += ends[column]
	}
	byColumn := make([]int32, len(m.given))
	for k, e := range m.given {
		byColumn[ends[e.column]] = int32(k)
		ends[e.column]++
	}
	m.starts, m.rows, m.ordered = make([]int32, m.size+1), make([]int32, 0, len(m.given)), false
	slots, first := slices.Repeat([]int32{-1}, m.size), int32(0)
	for column, end := range ends[:m.size] {
		for _, k := range byColumn[first:end] {
			e := &m.given[k]
			if slots[e.row] < m.starts[column] {
				slots[e.row] = int32(len(m.rows))
				m.rows = append(m.rows, e.row)
			}
			e.slot = slots[e.row]
		}
		first = end
		m.starts[column+1] = int32(len(m.rows))
	}
	m.values = make([]float64, len(m.rows))
}

// Column gives the rows and the values of a column's entries.
func (m *Matrix) Column(k int) ([]int32, []float64) {
	from, to := m.starts[k], m.starts[k+1]
	return m.rows[from:to], m.values[from:to]
}

// Scale divides each row by its size, and multiplies each column by its own. It reports whether all
// entries are then finite.
func (m *Matrix) Scale(rowSizes, columnSizes []float64) (finite bool) {
	total := 0.0
	for column, size := range columnSizes {
		rows, values := m.Column(column)
		for at, row := range rows {
			values[at] *= size / rowSizes[row]
			total += values[at]
		}
	}
	m.version++
	return math.Abs(total) < inf
}

// addProduct adds the matrix times v to out.
func (m *Matrix) addProduct(out, v []float64) {
	for column, factor := range v {
		if factor != 0 {
			rows, values := m.Column(column)
			addScaled(out, factor, rows, values)
		}
	}
}

// addScaled adds a multiple of a sparse vector to a full one.
func addScaled(out []float64, factor float64, places []int32, values []float64) {
	values = values[:len(places)]
	for at, place := range places {
		out[place] += factor * values[at]
	}
}
