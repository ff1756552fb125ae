package stdlib

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strings"
	"unicode"

	unicodetext "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bestreply/bestreply/dsl"
)

// File is a table as a spreadsheet saves it.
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

type row struct {
	line  int
	cells []string
}

// A table is a file whose separator is known. Its first rows are at hand, to find the header in.
type table struct {
	File
	separator rune
	head      []row
	broken    error
}

const headRows = 60

func trim(cell string) string {
	if n := len(cell); n > 0 && cell[0] > ' ' && cell[0] < 0x80 && cell[n-1] > ' ' && cell[n-1] < 0x80 {
		return cell
	}
	return strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
}

// rows yields the rows that are not empty, without their trailing empty cells.
func (t *table) rows() iter.Seq[row] {
	return func(yield func(row) bool) {
		reader := csv.NewReader(bytes.NewReader(t.Data))
		reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord, reader.TrimLeadingSpace = t.separator, -1, true, t.separator != '\t'
		reader.LazyQuotes = true
		for count := 1; ; count++ {
			cells, err := reader.Read()
			if err != nil {
				if !errors.Is(err, io.EOF) {
					t.broken = &TableError{File: t.Name, Message: err.Error(), Remedy: "Save it again as CSV."}
				}
				return
			}
			if count%4096 == 0 && t.Check != nil {
				t.Check()
			}
			for k, cell := range cells {
				cells[k] = trim(cell)
			}
			for len(cells) > 0 && cells[len(cells)-1] == "" {
				cells = cells[:len(cells)-1]
			}
			if line, _ := reader.FieldPos(0); len(cells) > 0 && !yield(row{line, cells}) {
				return
			}
		}
	}
}

func (f File) split(separator rune) *table {
	t := &table{File: f, separator: separator}
	for r := range t.rows() {
		if t.head = append(t.head, row{r.line, slices.Clone(r.cells)}); len(t.head) == headRows {
			break
		}
	}
	return t
}

func numbersIn(cells []string) (count int) {
	for _, cell := range cells {
		if looksNumeric(cell) {
			count++
		}
	}
	return count
}

// open finds the separator: the one that yields the most numbers.
func (f File) open() (*table, error) {
	f.Data, _, _ = transform.Bytes(unicodetext.BOMOverride(transform.Nop), f.Data)
	if bytes.HasPrefix(f.Data, []byte("PK\x03\x04")) || bytes.IndexByte(f.Data[:min(len(f.Data), 512)], 0) >= 0 {
		return nil, &TableError{File: f.Name, Message: "this is not a text table", Remedy: "Save it from the spreadsheet as CSV."}
	}
	if !bytes.Contains(f.Data, []byte("\n")) {
		f.Data = bytes.ReplaceAll(f.Data, []byte("\r"), []byte("\n"))
	}
	var best *table
	most := -1
	for _, separator := range "\t;,| " {
		t, numbers, split := f.split(separator), 0, false
		for _, r := range t.head {
			if count := numbersIn(r.cells); separator != ' ' || count == len(r.cells) {
				numbers, split = numbers+count, split || len(r.cells) > 1 && count > 0
			}
		}
		if numbers > most && (split || separator == ',') {
			best, most = t, numbers
		}
	}
	if len(best.head) == 0 {
		return nil, &TableError{File: f.Name, Message: "the file is empty", Remedy: "Give it a row of numbers."}
	}
	return best, nil
}

func sameName(a, b string) bool {
	return strings.EqualFold(strings.Join(strings.Fields(a), " "), strings.Join(strings.Fields(b), " "))
}

// header finds the row that names a column. A title may repeat the name, so the last such row
// before the numbers counts.
func (t *table) header(name string) (header row, column int, err error) {
	for _, r := range t.head {
		if column = slices.IndexFunc(header.cells, func(cell string) bool { return sameName(cell, name) }); column >= 0 && numbersIn(r.cells) > 0 {
			break
		}
		if slices.ContainsFunc(r.cells, func(cell string) bool { return sameName(cell, name) }) {
			header = r
		}
	}
	var matches, exact []int
	for k, cell := range header.cells {
		if sameName(cell, name) {
			if matches = append(matches, k); cell == name {
				exact = append(exact, k)
			}
		}
	}
	switch {
	case len(matches) == 1:
		return header, matches[0], nil
	case len(exact) == 1:
		return header, exact[0], nil
	case len(matches) > 1:
		return header, 0, &TableError{t.Name, header.line, name, "several columns have this name", "Rename all but one of them."}
	}
	missing := &TableError{File: t.Name, Message: fmt.Sprintf("there is no column %q", name), Remedy: "The file has no header: add one, or read all rows with csv(FILE)."}
	if names := t.names().cells; names != nil {
		if missing.Remedy = "Its columns are " + strings.Join(names[:min(len(names), 20)], ", ") + "."; dsl.Closest(name, names) != "" {
			missing.Remedy = fmt.Sprintf("Did you mean %q? %s", dsl.Closest(name, names), missing.Remedy)
		}
	}
	return header, 0, missing
}

// names is the last row of words before the numbers begin, if any.
func (t *table) names() (header row) {
	widest := 0
	for _, r := range t.head {
		widest = max(widest, len(r.cells))
	}
	for _, r := range t.head {
		numbers := numbersIn(r.cells)
		isTitle := numbers < len(r.cells) && len(r.cells) < widest && header.line == 0 && !looksNumeric(r.cells[0]) && r.cells[0] != ""
		if numbers > 0 && !isTitle {
			break
		}
		header = r
	}
	return header
}

var summaryWords = []string{"total", "totals", "sum", "grand total", "mean", "average"}

// read gives the numbers in some columns of the rows below the header, row by row.
func (t *table) read(header row, columns []int, width int) ([]float64, error) {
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
		if r.line <= header.line || strings.HasPrefix(first, "#") && !strings.Contains(first, "!") && !strings.HasPrefix(first, "#N") && numbersIn(r.cells) == 0 {
			continue
		}
		if len(r.cells) > width {
			return nil, &TableError{t.Name, r.line, "", fmt.Sprintf("this row has %d cells, where the table has %d columns", len(r.cells), width),
				"Name every column. A number with a comma in it needs quotes, or semicolons between the cells."}
		}
		if first != "" && first[0] > '9' && slices.Contains(summaryWords, strings.ToLower(strings.TrimSuffix(first, ":"))) {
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
	return t.read(header, []int{column}, len(header.cells))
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

var endNames = [][2]string{{"from", "to"}, {"source", "target"}, {"src", "dst"}, {"u", "v"}, {"i", "j"}}

// Neighbors reads a list of edges between nodes numbered from 1.
func (f File) Neighbors(nodes int) ([][]float64, error) {
	t, header, columns, err := f.body()
	if err != nil {
		return nil, err
	}
	if columns == nil {
		return adjacency(nodes, nil), nil
	}
	width := max(columns[len(columns)-1]+1, len(header.cells))
	for _, names := range endNames {
		find := func(name string) int {
			return slices.IndexFunc(header.cells, func(cell string) bool { return sameName(cell, name) })
		}
		if from, to := find(names[0]), find(names[1]); from >= 0 && to >= 0 {
			columns = []int{from, to}
			break
		}
	}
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
			if index--; index < 0 {
				return r.line
			}
		}
	}
	return 0
}
