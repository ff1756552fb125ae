package stdlib

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
)

var summaryWords = []string{"total", "totals", "sum", "grand total", "mean", "average"}

func isSummary(label string) bool {
	label = strings.TrimSuffix(label, ":")
	return label != "" && label[0] > '9' && slices.ContainsFunc(summaryWords, func(word string) bool { return len(word) == len(label) && strings.EqualFold(word, label) })
}

// readDigits is read for a table that holds nothing but short whole numbers in the columns asked
// for, as a list of edges does. It is ten times as fast, and gives nil for any other table.
func (t *table) readDigits(header row, columns []int, width int) []float64 {
	first := slices.IndexFunc(t.head, func(r row) bool { return r.line > header.line })
	if first < 0 || len(columns) != width || !slices.IsSorted(columns) {
		return nil
	}
	body := t.Data
	for range t.head[first].line - 1 {
		_, body, _ = bytes.Cut(body, []byte("\n"))
	}
	const mostDigits = 15 // which a float64 holds exactly
	numbers := make([]float64, 0, min((bytes.Count(body, []byte("\n"))+1)*width, len(body)/2+1))
	for at, column := 0, 0; at < len(body) || column > 0; at++ {
		start, value := at, int64(0)
		for ; at < len(body) && body[at]-'0' <= 9; at++ {
			value = 10*value + int64(body[at]-'0')
		}
		if at == start || at-start > mostDigits {
			return nil
		}
		end := byte(t.separator)
		column++
		if column == width {
			end, column = '\n', 0
			if at < len(body) && body[at] == '\r' {
				at++
			}
		}
		if at < len(body) && body[at] != end {
			return nil
		}
		numbers = append(numbers, float64(value))
	}
	return numbers
}

// read gives the numbers in some columns of the rows below the header, row by row.
func (t *table) read(header row, columns []int, width int) ([]float64, error) {
	if numbers := t.readDigits(header, columns, width); numbers != nil {
		return numbers, nil
	}
	numbers := newCellReader(t, bytes.Count(t.Data, []byte("\n"))*len(columns))
	label := func(column int) string {
		if column < len(header.cells) && header.cells[column] != "" {
			return header.cells[column]
		}
		return fmt.Sprint(column + 1)
	}
	labels := make([]string, len(columns))
	for k, column := range columns {
		labels[k] = label(column)
	}
	for r := range t.rows() {
		first := r.cells[0]
		if r.line <= header.line || strings.HasPrefix(first, "#") && !isGap(first) && numbersIn(r.cells) == 0 {
			continue
		}
		if len(r.cells) > width {
			return nil, &TableError{t.Name, r.line, "", fmt.Sprintf("this row has %d cells, where the table has %d columns", len(r.cells), width),
				"Name every column. A number with a comma in it needs quotes, or semicolons between the cells."}
		}
		if isSummary(first) {
			return nil, &TableError{t.Name, r.line, "", fmt.Sprintf("the row %q looks like a summary, not data", first), "Delete the row, or rename it if it is data."}
		}
		for k, column := range columns {
			cell := ""
			if column < len(r.cells) {
				cell = r.cells[column]
			}
			if err := numbers.add(cell, r.line, labels[k]); err != nil {
				return nil, err
			}
		}
	}
	if t.broken != nil {
		return nil, t.broken
	}
	return numbers.finish()
}

// Column reads the column with the given header.
func (f File) Column(name string) ([]float64, error) {
	t, err := f.open()
	if err != nil {
		return nil, err
	}
	header, column, err := t.header(name)
	if err != nil {
		return nil, err
	}
	if len(header.cells) == 1 && (t.separator == ',' || t.separator == ' ') { // with one column, these belong to the numbers
		t = t.split('\t')
	}
	numbers, err := t.read(t.withUnits(header), []int{column}, len(header.cells))
	if err == nil && len(numbers) == 0 {
		return nil, &TableError{f.Name, header.line, name, "there are no rows below the header", "Give it a row of numbers."}
	}
	return numbers, err
}

// body finds the header and the columns of a table that is read by position.
func (f File) body() (t *table, header row, columns []int, err error) {
	if t, err = f.open(); err != nil {
		return nil, header, nil, err
	}
	header = t.names()
	first, end := math.MaxInt, 0
	for _, r := range t.head {
		if r.line > header.line {
			first, end = min(first, slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" })), max(end, len(r.cells))
		}
	}
	if first < end && len(header.cells) > first+1 && t.separator != ' ' && !slices.Contains(header.cells[first+1:], "") {
		// A named column must have numbers. An unnamed one before them all holds the rows' labels, as
		// pandas and R write them.
		end = max(end, len(header.cells))
		if header.cells[first] == "" && len(header.cells) == end && !isUnits(header.cells) {
			first++
		}
	}
	for column := first; column < end; column++ {
		columns = append(columns, column)
	}
	return t, header, columns, nil
}

// Rows reads all rows, below any title and header.
func (f File) Rows() ([][]float64, error) {
	t, header, columns, err := f.body()
	if err != nil {
		return nil, err
	}
	if columns == nil {
		return nil, &TableError{File: f.Name, Message: "there are no numbers in it", Remedy: "Give it a row of numbers."}
	}
	numbers, err := t.read(header, columns, columns[len(columns)-1]+1)
	return slices.Collect(slices.Chunk(numbers, len(columns))), err
}

// Labels reads the column with the given header as text.
func (f File) Labels(name string) ([]string, error) {
	t, err := f.open()
	if err != nil {
		return nil, err
	}
	header, column, err := t.header(name)
	if err != nil {
		return nil, err
	}
	var labels []string
	for r := range t.rows() {
		if r.line <= header.line {
			continue
		}
		if column >= len(r.cells) || r.cells[column] == "" {
			return nil, &TableError{t.Name, r.line, name, "the cell is empty", "Fill it in, or delete the row."}
		}
		labels = append(labels, r.cells[column])
	}
	return labels, t.broken
}
