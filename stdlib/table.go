package stdlib

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// File is a table as a spreadsheet or a program saves it.
type File struct {
	Name string
	Data []byte
	// Check, if set, is called now and then while reading.
	Check func()
}

// TableError says what is wrong with a table, and where.
type TableError struct {
	File string
	// Row is a line of the file, or 0; Column is a header or a number, or "".
	Row     int
	Column  string
	Message string
	Remedy  string
}

func (e *TableError) Error() string {
	place := e.File
	if e.Row > 0 {
		place += fmt.Sprintf(", row %d", e.Row)
	}
	if e.Column != "" {
		place += ", column " + e.Column
	}
	return place + ": " + e.Message
}

// Column reads the numbers in the column with the given header.
func (f File) Column(name string) ([]float64, error) {
	t, column, err := f.openAt(name)
	if err != nil {
		return nil, err
	}
	return t.numbers([]int{column})
}

// Labels reads the column with the given header as text, in NFC and with plain spaces, so that labels
// which look the same are equal.
func (f File) Labels(name string) ([]string, error) {
	t, column, err := f.openAt(name)
	if err != nil {
		return nil, err
	}
	var labels []string
	err = t.eachCell([]int{column}, func(cell string, _, _ int) error {
		label := norm.NFC.String(strings.Map(plainSpace, cell))
		labels = append(labels, strings.Clone(label)) // a slice would keep the whole file alive
		return nil
	})
	return labels, err
}

// Rows reads all rows, below any title and header.
func (f File) Rows() ([][]float64, error) {
	t, err := f.open(request{})
	if err != nil {
		return nil, err
	}
	if len(t.body) == 0 {
		return nil, t.fail(0, "there are no numbers in it", "Give it a row of numbers.")
	}
	if t.mayBeNumbered() {
		return nil, t.fail(t.body[0].line, "this row could be data, or the header of column numbers that pandas writes",
			"If it is a header, delete it, or save with header=False. If it is data, put a header of names above it.")
	}
	columns := t.dataColumns()
	numbers, err := t.numbers(columns)
	return slices.Collect(slices.Chunk(numbers, len(columns))), err
}

// openAt opens a table to read one column.
func (f File) openAt(name string) (t *table, column int, err error) {
	t, err = f.open(request{names: [][]string{{name}}})
	if err != nil {
		return nil, 0, err
	}
	column, err = t.column(name)
	if err == nil && len(t.body) == 0 {
		err = &TableError{f.Name, t.header.line, name, "there are no rows below the header", "Give it a row of data."}
	}
	return t, column, err
}

// numbers reads some columns, row by row.
func (t *table) numbers(columns []int) ([]float64, error) {
	reader := newCellReader(t, strings.Count(t.text, "\n")*len(columns))
	if err := t.eachCell(columns, reader.add); err != nil {
		return nil, err
	}
	return reader.finish()
}

// eachCell visits some columns of the rows below the header. Every reading goes through it, so that
// all columns of a file have the same rows.
func (t *table) eachCell(columns []int, visit func(cell string, line, column int) error) error {
	bare := 0
	rows := t.scan()
	for rows.next() {
		r := &rows.row
		switch {
		case r.line <= t.above || r.isComment():
			continue
		case len(r.cells) == 0 && r.written > 1:
			if bare == 0 {
				bare = r.line
			}
			continue
		case bare != 0:
			return t.fail(bare, "this row has only separators, and could be a blank row or a row of missing values", "Delete the row, or fill it in.")
		}
		if err := t.checkRow(r); err != nil {
			return err
		}
		for _, column := range columns {
			if column >= len(r.cells) || r.cells[column] == "" {
				return &TableError{t.Name, r.line, t.label(column), "the cell is empty", t.remedyAt(r.line, "")}
			}
			if err := visit(r.cells[column], r.line, column); err != nil {
				return err
			}
		}
	}
	return rows.err
}

// remedyAt says what to do about a cell that cannot be read.
func (t *table) remedyAt(line int, cell string) string {
	if first := t.firstData(); first < len(t.head) && line < t.head[first].line {
		return "If this row holds units, delete it or put them in brackets. " + remedyFor(cell)
	}
	if top := t.body[0]; t.header.cells == nil && line == top.line && cell == "" && len(top.cells) > 1 && top.cells[0] == "" {
		return "If this row is a header of numbers, start each with a letter, or ask for one column by name. If it is data, fill it in."
	}
	return remedyFor(cell)
}

func (t *table) checkRow(r *row) error {
	// Where spaces separate, a missing cell leaves no trace, and moves the others.
	short := t.separator == ' ' && r.written < t.width
	if short || len(r.cells) > t.width {
		remedy := "Name every column, also one of row labels. A number with a comma in it needs quotes, or semicolons between the cells."
		if t.separator == ' ' {
			remedy = "Give every row a cell for each column, and put names and text with spaces in quotes. Name a column of row labels too."
		}
		return t.fail(r.line, fmt.Sprintf("this row has %d cells, where the table has %d columns", len(r.cells), t.width), remedy)
	}
	if len(r.cells) > 0 && isSummary(r.cells[0]) {
		return t.fail(r.line, fmt.Sprintf("the row %q looks like a summary, not data", r.cells[0]), "Delete the row, or rename it if it is data.")
	}
	return nil
}

var summaryWords = []string{"total", "totals", "sum", "grand total", "mean", "average"}

func isSummary(label string) bool {
	label = strings.TrimSuffix(label, ":")
	if label == "" || label[0] <= '9' {
		return false
	}
	return slices.ContainsFunc(summaryWords, func(word string) bool { return len(word) == len(label) && strings.EqualFold(word, label) })
}
