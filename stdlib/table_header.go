package stdlib

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bestreply/bestreply/dsl"
)

func sameName(a, b string) bool {
	return strings.EqualFold(strings.Join(strings.Fields(a), " "), strings.Join(strings.Fields(b), " "))
}

// header finds the row that names a column. A title may repeat the name, so the last such row
// before the numbers counts.
func (t *table) header(name string) (header row, column int, err error) {
	for _, r := range t.head {
		column = slices.IndexFunc(header.cells, func(cell string) bool { return sameName(cell, name) })
		if column >= 0 && numbersIn(r.cells) > 0 {
			break
		}
		if slices.ContainsFunc(r.cells, func(cell string) bool { return sameName(cell, name) }) {
			header = r
		}
	}
	var matches, exact []int
	for k, cell := range header.cells {
		if sameName(cell, name) {
			matches = append(matches, k)
			if cell == name {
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
		missing.Remedy = "Its columns are " + strings.Join(names[:min(len(names), 20)], ", ") + "."
		if dsl.Closest(name, names) != "" {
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
		if numbers > 0 && !isTitle || looksLikeData(r.cells) {
			break
		}
		header = r
	}
	return header
}

// looksLikeData reports whether a row without plain numbers holds only gaps and numbers with signs
// or units. To skip it as a title would lose a row in silence.
func looksLikeData(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" && !isGap(cell) && !dressedNumber().MatchString(cell) })
}

var dressedNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[-+−(<>~\p{Sc} ]*[\d.,]*\d[\d.,]*([-%)*?\p{Sc} ]*|\s?\pL{1,3})$`)
})

func isGap(cell string) bool {
	return slices.Contains([]string{"na", "n/a", "#n/a", "nan", "null", "nil", "none", "missing", "-", "–", "—", "?", "."}, strings.ToLower(cell)) ||
		strings.HasPrefix(cell, "#") && !strings.Contains(cell, " ") && strings.ContainsAny(cell[len(cell)-1:], "!?#")
}

// isUnits reports whether every cell is empty or a word in brackets, as in (kW).
func isUnits(cells []string) bool {
	return !looksLikeData(cells) && !slices.ContainsFunc(cells, func(cell string) bool {
		return cell != "" && (!strings.ContainsAny(cell[:1], "([") || !strings.ContainsAny(cell[len(cell)-1:], ")]"))
	})
}

// withUnits moves a header's line past a row of units right below it.
func (t *table) withUnits(header row) row {
	if below := slices.IndexFunc(t.head, func(r row) bool { return r.line > header.line }); below >= 0 && isUnits(t.head[below].cells) {
		header.line = t.head[below].line
	}
	return header
}
