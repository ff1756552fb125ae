package stdlib

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A request is what a caller looks for in a table.
type request struct {
	// names holds sets of column names. A row that has all of one set is the header.
	names [][]string
	edges bool
}

// A table is a file whose layout is known.
type table struct {
	dialect
	// head holds the first rows that have cells, and comments the comments among them.
	head, comments []row
	broken         error

	// header has a cell for each column, or none at all.
	header row
	// above is the last line that is no data, and body the part of head below it.
	above int
	body  []row
	width int
}

// headRows is enough for a header in row 60 to have data below it.
const headRows = 80

const separators = "\t;,| "

var separatorLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^"?(?i:sep)=([\t -!#-/:-@\\^-~])"?[\t;, ]*\r?(\n|$)`)
})

func (f File) open(want request) (*table, error) {
	d := dialect{File: f, text: decode(f.Data), edges: want.edges}
	firstLine, _, _ := strings.Cut(d.text, "\n")
	if bytes.HasPrefix(f.Data, []byte("PK\x03\x04")) || strings.Contains(trim(firstLine), "\x00") {
		return nil, d.fail(0, "this is not a text table", "Save it from the spreadsheet as CSV.")
	}
	var t *table
	stated := separatorLine().FindStringSubmatch(firstLine)
	if stated != nil {
		d.text = d.text[len(firstLine):]
		t = d.splitAt(stated[1][0])
	} else {
		t = d.splitBest(want)
	}
	if t.broken != nil {
		return nil, t.broken
	}
	if len(t.head) == 0 {
		return nil, d.fail(0, "the file is empty", "Give it a row of numbers.")
	}
	if stated == nil && (t.separator == ',' || t.separator == ' ') {
		if whole := d.splitAt(oneColumn); whole.isOneColumn(t, want) {
			t = whole
		}
	}
	return t, t.layOut(want)
}

func (d dialect) splitAt(separator byte) *table {
	d.separator = separator
	t := &table{dialect: d}
	rows := d.scan()
	for len(t.head) < headRows && rows.next() {
		r := rows.row
		r.cells = slices.Clone(r.cells)
		switch {
		case r.isComment():
			t.comments = append(t.comments, r)
		case len(t.head) == 0 && strings.Trim(r.text, "#") == "": // a rule above the table, and no cell too narrow
		case len(r.cells) > 0 || r.written == 1:
			t.head = append(t.head, r)
		}
	}
	t.broken = rows.err
	return t
}

// splitBest finds the separator: the one that reveals the names asked for, then the most numbers,
// then the most rows of one width.
func (d dialect) splitBest(want request) *table {
	best, most := d.splitAt(','), []int{0, 0, 1}
	for _, separator := range []byte(separators) {
		t := d.splitAt(separator)
		if evidence := t.evidence(want); slices.Compare(evidence, most) > 0 {
			best, most = t, evidence
		}
	}
	return best
}

func (t *table) evidence(want request) []int {
	named, numbers, alike := 0, 0, 0
	for _, r := range t.head {
		count := numbersIn(r.cells)
		// Spaces occur in any text, so they separate only where nothing else could.
		if r.written < 2 || t.separator == ' ' && count < len(r.cells) && hasSeparator(r.text) {
			continue
		}
		if t.separator != ' ' && want.foundIn(r.cells) != nil {
			named = 1
		}
		if r.written == t.head[len(t.head)-1].written {
			alike++
		}
		numbers += count
	}
	return []int{named, numbers, alike}
}

// hasSeparator reports whether a line has one other than a space, outside quotes and braces.
func hasSeparator(line string) bool {
	line, _, _ = strings.Cut(line, "{")
	for k, part := range strings.Split(line, `"`) {
		if k%2 == 0 && strings.ContainsAny(part, strings.TrimSuffix(separators, " ")) {
			return true
		}
	}
	return false
}

// isOneColumn reports whether whole lines are the cells, because a single name heads them. Their
// commas and spaces then belong to the numbers or the text.
func (t *table) isOneColumn(split *table, want request) bool {
	if t.broken != nil || want.edges {
		return false
	}
	if at := split.namedRow(want); at >= 0 {
		return split.head[at].written == 1 && !split.hasRowLabels(at)
	}
	if want.names != nil {
		return t.namedRow(want) >= 0
	}
	first := split.firstData()
	if first == 0 || first == len(split.head) {
		return false
	}
	header, body := split.head[first-1], split.head[first:]
	if header.written > 1 {
		return false
	}
	if slices.ContainsFunc(body, func(r row) bool { return r.written == 1 }) {
		return true
	}
	// Above a gap, or above rows that are no numbers as a whole, it is a title.
	return body[0].line == header.line+1 && !slices.ContainsFunc(body, func(r row) bool { return !looksNumeric(r.text) })
}

func numbersIn(cells []string) (count int) {
	for _, cell := range cells {
		if looksNumeric(cell) {
			count++
		}
	}
	return count
}

func widest(rows []row) (width int) {
	for _, r := range rows {
		width = max(width, len(r.cells))
	}
	return width
}

func firstCells(rows []row) []string {
	cells := make([]string, len(rows))
	for k, r := range rows {
		if len(r.cells) > 0 {
			cells[k] = r.cells[0]
		}
	}
	return cells
}

func isFilled(cell string) bool { return cell != "" }

// dataColumns lists the columns but for an empty margin, and for row labels, which have no name.
func (t *table) dataColumns() (columns []int) {
	first := t.width - 1
	for _, r := range append([]row{t.header}, t.body...) {
		if filled := slices.IndexFunc(r.cells, isFilled); filled >= 0 {
			first = min(first, filled)
		}
	}
	first = max(first, 0)
	if names := t.header.cells; len(names) > first+1 && names[first] == "" && !slices.Contains(names[first+1:], "") {
		first++
	}
	for column := first; column < max(t.width, 1); column++ {
		columns = append(columns, column)
	}
	return columns
}

func countsFrom(first int, cells []string) bool {
	for k, cell := range cells {
		if cell != strconv.Itoa(first+k) {
			return false
		}
	}
	return len(cells) > 0
}

// mayBeNumbered reports whether the first row could be the header 0,1,2 of a pandas frame without an index.
func (t *table) mayBeNumbered() bool {
	if t.header.cells != nil || len(t.body) < 2 || !countsFrom(0, t.body[0].cells) {
		return false
	}
	if t.width == 1 { // many series start at 0, but pandas would write 0.0 among decimals
		return !slices.ContainsFunc(t.body[1:], func(r row) bool { return !strings.Contains(r.text, ".") })
	}
	return !t.isSymmetric()
}

// isSymmetric reports whether the rows make a symmetric matrix, such as one of distances, which no header would.
func (t *table) isSymmetric() bool {
	size := min(t.width, headRows)
	if len(t.body) != size || slices.ContainsFunc(t.body, func(r row) bool { return len(r.cells) != t.width }) {
		return false
	}
	for j := range size {
		for k := range j {
			if t.body[j].cells[k] != t.body[k].cells[j] {
				return false
			}
		}
	}
	return true
}
