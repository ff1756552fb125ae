package stdlib

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

var edgeList = request{edges: true, names: [][]string{{"from", "to"}, {"source", "target"}, {"src", "dst"}, {"u", "v"}, {"i", "j"}}}

// Neighbors reads a list of edges between nodes numbered from 1.
func (f File) Neighbors(nodes int) ([][]float64, error) {
	t, err := f.open(edgeList)
	if err != nil {
		return nil, err
	}
	columns := edgeList.foundIn(t.header.cells)
	if columns == nil && len(t.body) == 0 {
		return nil, t.fail(0, "there are no numbers in it", fmt.Sprintf("Give each edge a row, with its two ends numbered from 1 to %d.", nodes))
	}
	if columns == nil {
		columns = t.dataColumns()
	}
	if len(columns) != 2 {
		return nil, t.fail(0, fmt.Sprintf("a list of edges has 2 columns, not %d", len(columns)), "Head the two ends' columns from and to.")
	}
	ends, err := t.numbers(columns)
	if err != nil {
		return nil, err
	}
	bad := slices.IndexFunc(ends, func(end float64) bool { return end < 1 || end > float64(nodes) || end != math.Floor(end) })
	if bad < 0 {
		return adjacency(nodes, ends), nil
	}
	seen := 0
	return nil, t.eachCell(columns, func(_ string, line, column int) error {
		seen++
		if seen <= bad {
			return nil
		}
		return &TableError{t.Name, line, strconv.Itoa(column + 1), fmt.Sprintf("there is no node %v", ends[bad]),
			fmt.Sprintf("Nodes count from 1 to %d. Add 1 to numbers that count from 0.", nodes)}
	})
}
