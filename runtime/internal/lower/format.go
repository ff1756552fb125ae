package lower

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/bestreply/bestreply/runtime/internal/graph"
)

var shortExponent = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-")

// FormatNumber writes a number with the given significant digits, or all of them for −1.
func FormatNumber(x float64, digits int) string {
	switch {
	case math.IsInf(x, 1):
		return "inf"
	case math.IsInf(x, -1):
		return "-inf"
	case x == math.Trunc(x) && math.Abs(x) < 1e15:
		return strconv.FormatInt(int64(x), 10)
	}
	return shortExponent.Replace(strconv.FormatFloat(x, 'g', digits, 64))
}

// Format writes a value as the language does. Of a list longer than most, unless that is 0, it writes
// the entries that matter.
func Format(v Value, digits, most int) string {
	switch v := v.(type) {
	case nil:
		return "nil"
	case float64:
		return FormatNumber(v, digits)
	case extended:
		return v.String()
	case string:
		if strings.Contains(v, `"`) {
			return "'" + v + "'"
		}
		return `"` + v + `"`
	case Vector:
		return formatList(v, digits, most)
	case List:
		return formatList(v, digits, most)
	case Record:
		return v.Kind()
	}
	return fmt.Sprint(v)
}

// Brief is Format for a message.
func Brief(v Value) string { return Format(v, 6, 8) }

// Describe names the kind of a value, for a message.
func Describe(v Value) string {
	switch v := v.(type) {
	case nil:
		return "nil"
	case float64, extended, graph.Node:
		return "a number"
	case bool, condition:
		return "a truth value"
	case string:
		return "text"
	case Vector:
		return fmt.Sprintf("a list of %d", len(v))
	case List:
		if len(v) > 0 && isList(v[0]) {
			return fmt.Sprintf("a list of %d lists", len(v))
		}
		return fmt.Sprintf("a list of %d", len(v))
	case Record:
		return "the whole " + v.Kind()
	}
	return "a list"
}
