package stdlib

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"github.com/bestreply/bestreply/dsl"
)

func sameName(a, b string) bool {
	plain := func(name string) string { return norm.NFC.String(strings.Join(strings.Fields(name), " ")) }
	return strings.EqualFold(plain(a), plain(b))
}

// foundIn gives the positions of the first set of names that a row has in full, or nil.
func (want request) foundIn(cells []string) []int {
	for _, names := range want.names {
		columns := make([]int, len(names))
		for k, name := range names {
			columns[k] = slices.IndexFunc(cells, func(cell string) bool { return sameName(cell, name) })
		}
		if !slices.Contains(columns, -1) {
			return columns
		}
	}
	return nil
}

// layOut finds the header, and where the data begins.
func (t *table) layOut(want request) error {
	at, first := t.namedRow(want), t.firstData()
	if at >= 0 {
		first = at + 1
	} else {
		at = t.headerAbove(first)
	}
	if at >= 0 {
		t.header = t.head[at]
		if t.hasRowLabels(at) {
			t.header.cells = slices.Concat([]string{""}, t.header.cells)
		}
		if at+1 < len(t.head) && isUnits(t.head[at+1].cells) && t.firstData() < len(t.head) {
			at++
		}
		first = at + 1
		t.above = t.head[at].line
	} else if first < len(t.head) {
		t.above = t.head[first].line - 1
	}
	t.body, t.width = t.head[first:], len(t.header.cells)
	if at < 0 {
		t.width = widest(t.body)
	}
	if at >= 0 && (len(t.body) > 0 || want.foundIn(t.header.cells) != nil) {
		return nil
	}
	return t.headerFromComment(want)
}

// namedRow finds the row that has the names asked for, or gives −1. A title may repeat them, so the
// last such row before the numbers counts.
func (t *table) namedRow(want request) int {
	first, found := t.firstData(), -1
	for k, r := range t.head {
		if want.foundIn(r.cells) == nil {
			continue
		}
		numbers := numbersIn(r.cells) > 0
		switch {
		case numbers && k >= first && (k > first || t.headerAbove(first) >= 0): // a cell of the data
		case found < 0, len(r.cells) > len(t.head[found].cells) && !numbers, k < first && first < len(t.head):
			found = k
		}
	}
	return found
}

// firstData is the position of the first row that is no title, header or units.
func (t *table) firstData() int {
	width, headed := widest(t.head), false
	for k, r := range t.head {
		if t.isNumberedHeader(k) {
			return k + 1
		}
		if len(r.cells) == 0 && k+1 < len(t.head) && !hasDigits(t.head[k+1]) && !looksLikeData(t.head[k+1].cells) {
			continue // the "" between a title and a header
		}
		if looksLikeData(r.cells) {
			return k
		}
		isTitle := !headed && len(r.cells) < width && r.cells[0] != "" && !looksNumeric(r.cells[0]) && !isGap(r.cells[0])
		if numbersIn(r.cells) > 0 && !isTitle {
			return k
		}
		headed = headed || len(r.cells) == width
	}
	return len(t.head)
}

func hasDigits(r row) bool { return strings.ContainsAny(r.text, "0123456789") }

// isNumberedHeader reports whether a row has an empty corner above row labels, and then pandas' 0,1,2 or
// those same labels, as a square table has.
func (t *table) isNumberedHeader(at int) bool {
	cells := t.head[at].cells
	if len(cells) < 2 || cells[0] != "" || at+1 == len(t.head) || widest(t.head[:at]) >= len(cells) {
		return false
	}
	names, labels := cells[1:], firstCells(t.head[at+1:])
	if len(t.head) == headRows {
		names = names[:min(len(names), len(labels))]
	}
	return labels[0] != "" && (countsFrom(0, cells[1:]) || len(names) > 1 && slices.Equal(names, labels))
}

// headerAbove is the position of the header above the first data, or −1 if there are only titles.
func (t *table) headerAbove(first int) int {
	at := first - 1
	if at > 0 && (isUnits(t.head[at].cells) || t.isSpoiltData(at)) {
		at--
	}
	if at < 0 || first == len(t.head) || t.isNumberedHeader(at) || t.hasRowLabels(at) {
		return at
	}
	r, width := t.head[at], widest(t.head[first:])
	apart := t.head[at+1].line > r.line+1
	switch names := len(r.cells); {
	case names == width:
		return at
	case t.separator == ' ' && (names != width-1 || names == 1 || apart): // a title has any number of words
		return -1
	case names < width && (names == 1 || apart || numbersIn(r.cells) > 0):
		return -1
	}
	return at
}

// isSpoiltData reports whether a row of words right below a header holds a number, as "about 5" does.
func (t *table) isSpoiltData(at int) bool {
	r, above := t.head[at], t.head[at-1]
	hasNumber := func(r row) bool { return numbersIn(strings.Fields(strings.Join(r.cells, " "))) > 0 }
	return len(r.cells) == 1 && widest(t.head) == 1 && above.line == r.line-1 && hasNumber(r) && !hasNumber(above)
}

// hasRowLabels reports whether the rows below a header have one more cell in front, as R writes them.
// Without quotes a label is a word or the row's number, and not where a decimal comma could be the cause.
// Nor do numbers count between spaces, where the header could be a title.
func (t *table) hasRowLabels(at int) bool {
	header, body := t.head[at], t.head[at+1:]
	labels := firstCells(body)
	mayCount := t.separator != ',' && t.separator != ' ' && header.written > 1 && header.written == len(header.cells) && len(body) > 1
	counted := mayCount && numbersIn(header.cells) == 0 && (countsFrom(0, labels) || countsFrom(1, labels))
	return len(body) > 0 && !slices.ContainsFunc(body, func(r row) bool {
		if r.written != len(header.cells)+1 || len(r.cells) < 2 {
			return true
		}
		quoted := header.startsQuoted() && r.startsQuoted()
		word := t.separator != ',' && !looksNumeric(r.cells[0]) && !looksLikeData(r.cells[:1]) && looksNumeric(r.cells[1])
		return !quoted && !word && !counted
	})
}

// headerFromComment takes the last comment above the data that has the names asked for, as NumPy writes it.
func (t *table) headerFromComment(want request) error {
	body, tried := t.body, string(t.separator)+separators
	if len(body) == 0 { // all is text
		body, tried = t.head, tried[:1]
	}
	var misfit error
	for _, comment := range slices.Backward(t.comments) {
		if comment.line > body[0].line || want.names == nil {
			continue
		}
		text := strings.TrimLeft(strings.TrimLeft(comment.text, "#"), " ")
		if strings.HasPrefix(want.names[0][0], "#") {
			text = comment.text
		}
		for _, separator := range []byte(tried) {
			names := dialect{separator: separator}.cellsOf(text)
			switch {
			case want.foundIn(names) == nil:
			case len(names) == widest(body) || len(names) == body[0].written:
				comment.cells = names
				t.header, t.above, t.body, t.width = comment, comment.line, body, len(names)
				return nil
			case misfit == nil && !want.edges:
				misfit = t.fail(comment.line, fmt.Sprintf("this comment has %d names, where the table has %d columns", len(names), widest(body)),
					"To serve as the header, it needs one name for each column.")
			}
		}
	}
	return misfit
}

// cellsOf divides one line.
func (d dialect) cellsOf(line string) []string {
	cells, _ := d.csvReader(strings.NewReader(line), true).Read() // only an empty line fails
	for k, cell := range cells {
		cells[k] = trim(cell)
	}
	return cells
}

// column finds a name in the header.
func (t *table) column(name string) (int, error) {
	var matches, exact []int
	for k, cell := range t.header.cells {
		if sameName(cell, name) {
			matches = append(matches, k)
		}
		if norm.NFC.String(cell) == norm.NFC.String(name) {
			exact = append(exact, k)
		}
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(exact) == 1:
		return exact[0], nil
	case len(matches) > 1:
		return 0, &TableError{t.Name, t.header.line, name, "several columns have this name", "Rename all but one of them."}
	}
	remedy := "The file has no header: add one, or read all rows with csv(FILE)."
	if names := t.knownNames(); len(names) > 0 {
		remedy = "Its columns are " + strings.Join(names[:min(len(names), 20)], ", ") + "."
		if closest := dsl.Closest(name, names); closest != "" {
			remedy = fmt.Sprintf("Did you mean %q? %s", closest, remedy)
		}
	}
	return 0, t.fail(0, fmt.Sprintf("there is no column %q", name), remedy)
}

// knownNames lists the names that could have been asked for.
func (t *table) knownNames() []string {
	names := t.header.cells
	if len(t.body) == 0 { // in a table of text, the header is the first full row
		width := widest(t.head)
		names = t.head[slices.IndexFunc(t.head, func(r row) bool { return len(r.cells) == width })].cells
	}
	for _, comment := range t.comments {
		if t.header.cells == nil && comment.line <= t.above {
			if cells := t.cellsOf(strings.TrimLeft(comment.text, "# ")); len(cells) == t.width {
				names = cells
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" })
}

// label is how a message names a column.
func (t *table) label(column int) string {
	if column < len(t.header.cells) && t.header.cells[column] != "" {
		return t.header.cells[column]
	}
	return strconv.Itoa(column + 1)
}

// looksLikeData reports whether a row holds only gaps and numbers, perhaps with signs or units. To
// skip it as a title would lose a row in silence.
func looksLikeData(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" && !isGap(cell) && !dressedNumber().MatchString(cell) })
}

var dressedNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[-+−(<>~\p{Sc} ]*[\d.,]*\d[\d.,]*([-%)*?\p{Sc} ]*|\s?\pL{1,3})$`)
})

var gapWords = []string{"na", "n/a", "nan", "null", "nil", "none", "missing", "-", "–", "—", "?", "."}

func isGap(cell string) bool {
	return slices.Contains(gapWords, strings.ToLower(cell)) || strings.HasPrefix(cell, "#") && !isComment(cell)
}

// isUnits reports whether every cell is empty or a word in brackets, as in (kW).
func isUnits(cells []string) bool {
	return !looksLikeData(cells) && !slices.ContainsFunc(cells, func(cell string) bool {
		return cell != "" && (!strings.ContainsAny(cell[:1], "([") || !strings.ContainsAny(cell[len(cell)-1:], ")]"))
	})
}
