package stdlib

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// A notation is a way to write numbers: its decimal mark, and the other, which groups thousands.
type notation struct {
	decimal, group string
	pattern        func() *regexp.Regexp
}

func newNotation(decimal, group string) notation {
	return notation{decimal, group, sync.OnceValue(func() *regexp.Regexp {
		fraction := `([` + decimal + `]\d*)?`
		return regexp.MustCompile(`^[-+]?(\d*` + fraction + `([eE][-+]?\d+)?|[1-9]\d{0,2}([` + group + ` ']\d{3})+` + fraction + `)$`)
	})}
}

var notations = [2]notation{newNotation(".", ","), newNotation(",", ".")}

// plainSign turns typeset and full-width signs and digits into those of ASCII.
func plainSign(r rune) rune {
	switch {
	case r == '−' || r == '–':
		return '-'
	case r == '’':
		return '\''
	case r >= '＋' && r <= '９':
		return r - '０' + '0'
	}
	return plainSpace(r)
}

// plainSpace turns no-break and thin spaces into the usual one.
func plainSpace(r rune) rune {
	if r == '\u00a0' || r == '\u202f' || r == '\u2009' {
		return ' '
	}
	return r
}

func isDigits(text string) bool {
	for k := range len(text) {
		if text[k]-'0' > 9 {
			return false
		}
	}
	return text != ""
}

// readingsAround is readings for the usual cell, digits around one mark, without the cost of a pattern.
func readingsAround(cell string, mark int, mayGroup bool) [2]float64 {
	decimal, grouped := math.NaN(), math.NaN()
	if value, err := strconv.ParseFloat(cell[:mark]+"."+cell[mark+1:], 64); err == nil {
		decimal = value
	}
	if mayGroup {
		grouped = math.Round(1000 * decimal)
	}
	if cell[mark] == ',' {
		return [2]float64{grouped, decimal}
	}
	return [2]float64{decimal, grouped}
}

// readings gives a cell's value in each notation, or NaN.
func readings(cell string) [2]float64 {
	values := [2]float64{math.NaN(), math.NaN()}
	cell = strings.Map(plainSign, cell)
	if value, ok := plain(cell); ok && !strings.Contains(cell, ".") {
		return [2]float64{value, value}
	}
	if !strings.ContainsAny(cell, "0123456789") || strings.Trim(cell, "0123456789.,eE+- '") != "" {
		return values
	}
	if mark := strings.IndexAny(cell, ".,"); mark >= 0 {
		if whole, fraction := strings.TrimPrefix(cell[:mark], "-"), cell[mark+1:]; isDigits(whole) && isDigits(fraction) {
			return readingsAround(cell, mark, len(whole) <= 3 && whole[0] != '0' && len(fraction) == 3)
		}
	}
	for k, n := range notations {
		if n.pattern().MatchString(cell) {
			digits := strings.Map(func(r rune) rune {
				if strings.ContainsRune(n.group+" '", r) {
					return -1
				}
				return r
			}, cell)
			if value, ok := plain(strings.Replace(digits, n.decimal, ".", 1)); ok {
				values[k] = value
			}
		}
	}
	return values
}

// shortWhole reads plain digits, as in a list of edges, several times as fast as plain.
func shortWhole(cell string) (float64, bool) {
	const mostDigits = 15 // which a float64 holds exactly
	if len(cell) > mostDigits || !isDigits(cell) {
		return 0, false
	}
	value := int64(0)
	for k := range len(cell) {
		value = 10*value + int64(cell[k]-'0')
	}
	return float64(value), true
}

func plain(cell string) (float64, bool) {
	for k := range len(cell) {
		if c := cell[k]; c == ',' || c == '_' || c == 'x' || c == 'X' { // ParseFloat takes Go's own notations too
			return 0, false
		}
	}
	value, err := strconv.ParseFloat(cell, 64)
	return value, err == nil && !math.IsNaN(value)
}

func looksNumeric(cell string) bool {
	values := readings(cell)
	return !math.IsNaN(values[0]) || !math.IsNaN(values[1])
}

// A cellReader reads numbers in one notation, which the cells that allow only one decide. A cell
// such as 1,234 waits for that decision.
type cellReader struct {
	table   *table
	numbers []float64
	// witness is a cell that shows each notation to be in use.
	witness [2]*doubtful
	// waiting holds the undecided cells: those with a point, and those with a comma.
	waiting [2]undecided
	// roundThousand says that one of them ends in 000, and so is whole in either notation.
	roundThousand bool
}

// undecided cells stand among the numbers as the first notation reads them.
type undecided struct {
	first   doubtful
	indices []int
	others  []float64
}

func (r *cellReader) wait(d doubtful) {
	u := &r.waiting[0]
	if strings.Contains(d.cell, ",") {
		u = &r.waiting[1]
	}
	if u.indices == nil {
		u.first = d
	}
	u.indices, u.others = append(u.indices, d.index), append(u.others, d.values[1])
	r.roundThousand = r.roundThousand || strings.HasSuffix(d.cell, "000")
}

type doubtful struct {
	cell                string
	line, column, index int
	values              [2]float64
}

func newCellReader(t *table, expected int) *cellReader {
	return &cellReader{table: t, numbers: make([]float64, 0, min(expected, len(t.text)/2)+2)}
}

func (r *cellReader) fail(d doubtful, message, remedy string) error {
	return &TableError{r.table.Name, d.line, r.table.label(d.column), message, remedy}
}

func (r *cellReader) add(cell string, line, column int) error {
	if value, ok := shortWhole(cell); ok {
		r.numbers = append(r.numbers, value)
		return nil
	}
	if r.witness[1] == nil {
		if value, ok := plain(cell); ok && (r.witness[0] != nil || !strings.Contains(cell, ".")) {
			r.numbers = append(r.numbers, value)
			return nil
		}
	}
	d := doubtful{cell, line, column, len(r.numbers), readings(cell)}
	point, comma := !math.IsNaN(d.values[0]), !math.IsNaN(d.values[1])
	switch {
	case !point && !comma:
		return r.fail(d, fmt.Sprintf("%q is not a number", cell[:min(len(cell), 40)]), r.table.remedyAt(line, cell))
	case point && comma:
		r.numbers = append(r.numbers, d.values[0])
		switch {
		case r.witness[1] != nil:
			r.numbers[d.index] = d.values[1]
		case r.witness[0] == nil && d.values[0] != d.values[1]:
			r.wait(d)
		}
		return nil
	}
	shown := 0
	if comma {
		shown = 1
	}
	if other := r.witness[1-shown]; other != nil {
		return r.fail(d, fmt.Sprintf("%s has another decimal mark than %s in row %d", cell, other.cell, other.line), "Use one decimal mark throughout.")
	}
	r.numbers = append(r.numbers, d.values[shown])
	if r.witness[shown] == nil {
		r.witness[shown] = new(d)
	}
	return nil
}

func remedyFor(cell string) string {
	switch {
	case cell == "" || isGap(cell):
		return "Fill it in, or delete the row."
	case strings.ContainsAny(cell, "0123456789"):
		return "Write plain numbers such as -2.5, without units, brackets, % or currency signs."
	}
	return "Write a number there. Delete the row if it holds units or a note."
}

// hint is the notation that other columns show, or −1.
func (r *cellReader) hint() int {
	for _, row := range r.table.body {
		for _, cell := range row.cells {
			if values := readings(cell); math.IsNaN(values[0]) != math.IsNaN(values[1]) {
				if math.IsNaN(values[0]) {
					return 1
				}
				return 0
			}
		}
	}
	return -1
}

func (r *cellReader) finish() ([]float64, error) {
	for mark, u := range r.waiting {
		if u.indices == nil {
			continue
		}
		switch r.notationFor(mark) {
		case 0:
		case 1:
			for k, index := range u.indices {
				r.numbers[index] = u.others[k]
			}
		default:
			return nil, r.fail(u.first, fmt.Sprintf("%s could be %v or %v", u.first.cell, u.first.values[0], u.first.values[1]),
				"Save the numbers without separators for thousands, or with one more decimal.")
		}
	}
	return r.numbers, nil
}

// notationFor decides the cells that hold the decimal mark of the given notation, or gives −1.
func (r *cellReader) notationFor(mark int) int {
	for k, witness := range r.witness {
		if witness != nil {
			return k
		}
	}
	if shown := r.hint(); shown >= 0 {
		return shown
	}
	switch semicolons, whole := r.table.separator == ';', r.table.edges; {
	case whole && !r.roundThousand:
		return 1 - mark
	case mark == 0 && !semicolons, mark == 1 && semicolons && !whole:
		return mark
	}
	return -1
}
