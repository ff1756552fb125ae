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
		return regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}([` + group + ` ']\d{3})+)([` + decimal + `]\d*)?([eE][-+]?\d+)?$`)
	})}
}

var (
	notations  = [2]notation{newNotation(".", ","), newNotation(",", ".")}
	plainSigns = strings.NewReplacer("−", "-", "–", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "’", "'")
)

// readings gives a cell's value in each notation, or NaN.
func readings(cell string) [2]float64 {
	values := [2]float64{math.NaN(), math.NaN()}
	if value, ok := plain(cell); ok && !strings.Contains(cell, ".") {
		return [2]float64{value, value}
	}
	if !strings.ContainsAny(cell, "0123456789") || strings.Trim(cell, "0123456789.,eE+-−– '’\u00a0\u202f\u2009") != "" {
		return values
	}
	cell = plainSigns.Replace(cell)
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

func plain(cell string) (float64, bool) {
	if whole, err := strconv.ParseUint(cell, 10, 53); err == nil {
		return float64(whole), true
	}
	value, err := strconv.ParseFloat(cell, 64)
	return value, err == nil && !math.IsNaN(value) && !strings.ContainsAny(cell, "xX_")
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
	waiting []doubtful
}

type doubtful struct {
	cell, column string
	line, index  int
	values       [2]float64
}

func newCellReader(t *table, expected int) *cellReader {
	return &cellReader{table: t, numbers: make([]float64, 0, min(expected, len(t.Data)/2)+2)}
}

func (r *cellReader) fail(d *doubtful, message, remedy string) error {
	return &TableError{r.table.Name, d.line, d.column, message, remedy}
}

func (r *cellReader) add(cell string, line int, column string) error {
	if r.witness[1] == nil {
		if value, ok := plain(cell); ok && (r.witness[0] != nil || !strings.Contains(cell, ".")) {
			r.numbers = append(r.numbers, value)
			return nil
		}
	}
	d := &doubtful{cell, column, line, len(r.numbers), readings(cell)}
	point, comma := !math.IsNaN(d.values[0]), !math.IsNaN(d.values[1])
	switch {
	case cell == "":
		return r.fail(d, "the cell is empty", "Fill it in, or delete the row.")
	case !point && !comma:
		return r.fail(d, fmt.Sprintf("%q is not a number", cell[:min(len(cell), 40)]), "Write plain numbers, without units, % or currency signs.")
	case point && comma:
		if r.numbers = append(r.numbers, d.values[0]); d.values[0] != d.values[1] {
			r.waiting = append(r.waiting, *d)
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
	r.witness[shown], r.numbers = d, append(r.numbers, d.values[shown])
	return nil
}

// hint is the notation that other columns show, or −1.
func (r *cellReader) hint() int {
	for _, row := range r.table.head {
		for _, cell := range row.cells {
			if values := readings(cell); math.IsNaN(values[0]) != math.IsNaN(values[1]) && row.line > r.table.names().line {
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
	if len(r.waiting) == 0 {
		return r.numbers, nil
	}
	shown := r.hint()
	for k, witness := range r.witness {
		if witness != nil {
			shown = k
		}
	}
	for _, d := range r.waiting {
		chosen, hasComma := shown, strings.Contains(d.cell, ",")
		switch semicolons := r.table.separator == ';'; {
		case chosen >= 0:
		case hasComma && semicolons:
			chosen = 1
		case !hasComma && !semicolons:
			chosen = 0
		default:
			return nil, r.fail(&d, fmt.Sprintf("%s could be %v or %v", d.cell, d.values[0], d.values[1]),
				"Save the numbers without separators for thousands, or with one more decimal.")
		}
		r.numbers[d.index] = d.values[chosen]
	}
	return r.numbers, nil
}
