package lcp

import (
	"math"
	"math/bits"
	"slices"
)

// leastPivot is how small a diagonal entry may be, against the largest of its column, and still be the
// pivot. The order of elimination counts on the diagonal.
const leastPivot = 1e-4

// A row that is no step's pivot is waiting to become one, or is held and plays no part.
const (
	waiting = -1
	held    = -2
)

// factors is the LU factorisation of a matrix without its held rows and columns, made column by column
// with threshold pivoting (Gilbert and Peierls, 1988).
type factors struct {
	triangles

	// The rest is scratch memory: the column at hand, by row; those of its rows that are waiting; and the
	// steps that it has yet to undergo.
	cells []cell
	below []int32
	due   stepSet
}

type triangles struct {
	steps []step
	// rows and values hold each step's part of U, and then its part of L.
	rows   []int32
	values []float64
}

type cell struct {
	// value is that in the column last seen.
	value      float64
	seen, step int32
}

type step struct {
	row, column       int32
	upper, lower, end int32
	inverse           float64
}

// A stepSet is a set of bits, with a further bit for each word that is not 0.
type stepSet struct{ words, summary []uint64 }

func (s *stepSet) add(k int32) {
	s.words[k>>6] |= 1 << (k & 63)
	s.summary[k>>12] |= 1 << (k >> 6 & 63)
}

// take removes the least member, which is no less than from, or gives −1.
func (s *stepSet) take(from int32) int32 {
	for at := int(from >> 12); at < len(s.summary); at++ {
		if s.summary[at] == 0 {
			continue
		}
		word := at<<6 + bits.TrailingZeros64(s.summary[at])
		k := word<<6 + bits.TrailingZeros64(s.words[word])
		s.words[word] &= s.words[word] - 1
		if s.words[word] == 0 {
			s.summary[at] &= s.summary[at] - 1
		}
		return int32(k)
	}
	return -1
}

// factor adds a diagonal to the matrix, and reports whether that is regular. Side is not 0 where held.
func (f *factors) factor(m *Matrix, diagonal []float64, side []int8, check func()) bool {
	if len(f.cells) != m.size {
		f.cells, f.below = make([]cell, m.size), make([]int32, m.size)
		f.due = stepSet{make([]uint64, m.size>>6+1), make([]uint64, m.size>>12+1)}
	}
	f.steps, f.rows, f.values = f.steps[:0], f.rows[:0], f.values[:0]
	for row, on := range side {
		f.cells[row] = cell{seen: -1, step: waiting}
		if on != 0 {
			f.cells[row].step = held
		}
	}
	checked := 0
	for _, column := range m.order {
		if side[column] != 0 {
			continue
		}
		if len(f.rows) > checked+1<<12 {
			check()
			checked = len(f.rows)
		}
		if !f.eliminate(m, column, diagonal[column]) {
			return false
		}
	}
	return true
}

// eliminate adds the step for one column.
func (f *factors) eliminate(m *Matrix, column int32, diagonal float64) bool {
	cells, below := f.cells, f.below[:0]
	rows := slices.Grow(f.rows, m.size)
	values := slices.Grow(f.values, m.size)
	s := step{column: column, upper: int32(len(rows))}
	own := &cells[column]
	own.value, own.seen = diagonal, column
	if own.step == waiting {
		below = append(below, column)
	} else {
		f.due.add(own.step)
	}
	// First the matrix's column is added, and then a multiple of each earlier one that it meets.
	addedRows, addedValues := m.Column(int(column))
	for factor, k := 1.0, int32(0); ; {
		addedValues = addedValues[:len(addedRows)]
		for at, row := range addedRows {
			c := &cells[row]
			if c.seen == column {
				c.value += factor * addedValues[at]
				continue
			}
			c.value, c.seen = factor*addedValues[at], column
			if c.step >= 0 {
				f.due.add(c.step)
			} else if c.step == waiting {
				below = append(below, row)
			}
		}
		k = f.due.take(k)
		if k < 0 {
			break
		}
		earlier := &f.steps[k]
		entry := cells[earlier.row].value
		addedRows = nil
		if entry != 0 {
			rows, values = append(rows, earlier.row), append(values, entry)
			factor, addedRows, addedValues = -entry, rows[earlier.lower:earlier.end], values[earlier.lower:]
		}
	}
	s.row = f.choosePivot(column, below)
	if s.row < 0 {
		return false
	}
	s.inverse, s.lower = 1/cells[s.row].value, int32(len(rows))
	for _, row := range below {
		if entry := cells[row].value; row != s.row && entry != 0 {
			rows, values = append(rows, row), append(values, entry*s.inverse)
		}
	}
	s.end, cells[s.row].step = int32(len(rows)), int32(len(f.steps))
	f.steps, f.rows, f.values = append(f.steps, s), rows, values
	return true
}

// choosePivot gives −1 if no row will do.
func (f *factors) choosePivot(column int32, below []int32) int32 {
	best, largest := int32(-1), 0.0
	for _, row := range below {
		if size := math.Abs(f.cells[row].value); size > largest && size < inf {
			best, largest = row, size
		}
	}
	if own := f.cells[column]; best >= 0 && own.step == waiting && math.Abs(own.value) >= leastPivot*largest {
		return column
	}
	return best
}

// solve sets the unknowns that are not held, and spoils the right-hand side.
func (f *triangles) solve(unknowns, rhs []float64) {
	for k := range f.steps {
		if s := &f.steps[k]; rhs[s.row] != 0 {
			addScaled(rhs, -rhs[s.row], f.rows[s.lower:s.end], f.values[s.lower:])
		}
	}
	for k := len(f.steps) - 1; k >= 0; k-- {
		s := &f.steps[k]
		value := rhs[s.row] * s.inverse
		unknowns[s.column] = value
		addScaled(rhs, -value, f.rows[s.upper:s.lower], f.values[s.upper:])
	}
}
