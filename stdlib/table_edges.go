package stdlib

import (
	"fmt"
	"math"
	"slices"
)

var endNames = [][2]string{{"from", "to"}, {"source", "target"}, {"src", "dst"}, {"u", "v"}, {"i", "j"}}

// endColumns finds a row, no lower than the header, that names the two ends of an edge.
func (t *table) endColumns(header row) (named row, columns []int) {
	for _, r := range slices.Backward(t.head) {
		find := func(name string) int {
			return slices.IndexFunc(r.cells, func(cell string) bool { return sameName(cell, name) })
		}
		for k := 0; k < len(endNames) && r.line <= header.line; k++ {
			if from, to := find(endNames[k][0]), find(endNames[k][1]); from >= 0 && to >= 0 {
				return r, []int{from, to}
			}
		}
	}
	return header, nil
}

// Neighbors reads a list of edges between nodes numbered from 1.
func (f File) Neighbors(nodes int) ([][]float64, error) {
	t, header, columns, err := f.body()
	if err != nil {
		return nil, err
	}
	width := len(header.cells)
	if len(columns) > 0 {
		width = max(width, columns[len(columns)-1]+1)
	}
	if named, ends := t.endColumns(header); ends != nil {
		header, columns, width = t.withUnits(named), ends, max(width, len(named.cells))
	}
	if columns == nil {
		return nil, &TableError{File: f.Name, Message: "there are no numbers in it", Remedy: fmt.Sprintf("Give each edge a row, with its two ends numbered from 1 to %d.", nodes)}
	}
	t.wholeNumbers = true
	if len(columns) != 2 {
		return nil, &TableError{File: f.Name, Message: fmt.Sprintf("a list of edges has 2 columns, not %d", len(columns)), Remedy: "Head the two ends' columns from and to."}
	}
	ends, err := t.read(header, columns, width)
	if err != nil {
		return nil, err
	}
	for k, end := range ends {
		if end < 1 || end > float64(nodes) || end != math.Floor(end) {
			return nil, &TableError{t.Name, t.lineOf(header, k/2), fmt.Sprint(columns[k%2] + 1), fmt.Sprintf("there is no node %v", end),
				fmt.Sprintf("Nodes count from 1 to %d. Add 1 to numbers that count from 0.", nodes)}
		}
	}
	return adjacency(nodes, ends), nil
}

func (t *table) lineOf(header row, index int) int {
	for r := range t.rows() {
		if r.line > header.line && numbersIn(r.cells) > 0 {
			index--
			if index < 0 {
				return r.line
			}
		}
	}
	return 0
}
