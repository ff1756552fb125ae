package stdlib

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode"

	unicodetext "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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
	// wholeNumbers says that the cells count things, so that 1,200 is not 1.2.
	wholeNumbers bool
}

const headRows = 60

func trim(cell string) string {
	if n := len(cell); n > 0 && cell[0] > ' ' && cell[0] < 0x80 && cell[n-1] > ' ' && cell[n-1] < 0x80 {
		return cell
	}
	return strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
}

// rows yields the rows that are neither empty nor Markdown fences, without their trailing empty cells.
func (t *table) rows() iter.Seq[row] {
	return func(yield func(row) bool) {
		reader := csv.NewReader(bytes.NewReader(t.Data))
		reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord, reader.TrimLeadingSpace = t.separator, -1, true, t.separator != '\t'
		reader.LazyQuotes = true
		for count := 1; ; count++ {
			start := reader.InputOffset()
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
			line, _ := reader.FieldPos(0)
			if t.swallowsRows(t.Data[start:reader.InputOffset()]) {
				t.broken = &TableError{t.Name, line, "", "a quote in this row is not closed where its cell ends", "Close it, or remove it."}
				return
			}
			for k, cell := range cells {
				cells[k] = trim(cell)
			}
			for len(cells) > 0 && cells[len(cells)-1] == "" {
				cells = cells[:len(cells)-1]
			}
			if len(cells) > 0 && !strings.HasPrefix(cells[0], "```") && !yield(row{line, cells}) {
				return
			}
		}
	}
}

// swallowsRows reports whether a record runs over several lines only because of a stray quote,
// which is harmless within one line.
func (t *table) swallowsRows(record []byte) bool {
	if bytes.IndexByte(record, '"') < 0 || bytes.IndexByte(bytes.TrimSpace(record), '\n') < 0 {
		return false
	}
	strict := csv.NewReader(bytes.NewReader(record))
	strict.Comma, strict.TrimLeadingSpace = t.separator, t.separator != '\t'
	_, err := strict.Read()
	return err != nil
}

func (f File) split(separator rune) *table {
	t := &table{File: f, separator: separator}
	for r := range t.rows() {
		t.head = append(t.head, row{r.line, slices.Clone(r.cells)})
		if len(t.head) == headRows {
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
	if best.broken != nil {
		return nil, best.broken
	}
	if len(best.head) == 0 {
		return nil, &TableError{File: f.Name, Message: "the file is empty", Remedy: "Give it a row of numbers."}
	}
	return best, nil
}
