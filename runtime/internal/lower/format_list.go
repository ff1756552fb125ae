package lower

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

func formatList[T any](list []T, digits, most int) string {
	if most > 0 && len(list) > most {
		return "[" + strings.Join(abridged(list, digits, most), ", ") + "]"
	}
	var text strings.Builder
	text.WriteByte('[')
	for k, item := range list {
		if k > 0 {
			text.WriteString(", ")
		}
		text.WriteString(Format(item, digits, most))
	}
	text.WriteByte(']')
	return text.String()
}

// abridged gives the exceptions to a list's usual entry, if it has one. Otherwise it gives the ends of the
// list, and its extremes.
func abridged[T any](list []T, digits, most int) (parts []string) {
	at := func(k int) string { return fmt.Sprintf("%s at %d", Format(list[k], digits, most), k+1) }
	usual, others := exceptions(list, digits)
	count := len(list) - len(others)
	switch {
	case others == nil:
		return []string{fmt.Sprintf("%s at all %d", Format(usual, digits, most), count)}
	case count > len(others) && (len(others) <= most || magnitude(usual) == 0):
		largest := slices.Clone(others)
		slices.SortStableFunc(largest, func(a, b int) int { return cmp.Compare(magnitude(list[b]), magnitude(list[a])) })
		if len(largest) > most {
			largest = largest[:max(most/2, 1)]
		}
		for _, k := range slices.Sorted(slices.Values(largest)) {
			parts = append(parts, at(k))
		}
		if len(largest) < len(others) {
			parts = append(parts, fmt.Sprint(len(others)-len(largest), " no larger"))
		}
		return append(parts, fmt.Sprintf("%s at the other %d", Format(usual, digits, most), count))
	}
	head, tail := most/2, len(list)-max(most/4, 1)
	for _, item := range list[:head] {
		parts = append(parts, Format(item, digits, most))
	}
	parts = append(parts, "...")
	for _, k := range extremes(list, head, tail, digits) {
		parts = append(parts, at(k), "...")
	}
	for _, item := range list[tail:] {
		parts = append(parts, Format(item, digits, most))
	}
	return parts
}

// exceptions gives the entry that more than half of a list have, if any does (Boyer and Moore, 1981), and
// the positions of those unlike it.
func exceptions[T any](list []T, digits int) (usual Value, others []int) {
	lead := 0
	for _, item := range list {
		switch {
		case lead == 0:
			usual, lead = item, 1
		case alike(item, usual, digits):
			lead++
		default:
			lead--
		}
	}
	for k, item := range list {
		if !alike(item, usual, digits) {
			others = append(others, k)
		}
	}
	return usual, others
}

// alike reports whether two values are written the same.
func alike(a, b Value, digits int) bool {
	switch a := a.(type) {
	case float64:
		b, ok := b.(float64)
		isNear := math.Abs(a-b) <= math.Abs(a)*math.Pow10(1-digits)
		return ok && (a == b || isNear && FormatNumber(a, digits) == FormatNumber(b, digits))
	case Vector:
		b, ok := b.(Vector)
		return ok && slices.EqualFunc(a, b, func(x, y float64) bool { return alike(x, y, digits) })
	case List:
		b, ok := b.(List)
		return ok && slices.EqualFunc(a, b, func(x, y Value) bool { return alike(x, y, digits) })
	case nil, bool, string:
		return a == b
	}
	return false
}

// magnitude is the largest size of a number in a value, and 1 for what holds none.
func magnitude(v Value) (size float64) {
	if x, ok := v.(float64); ok {
		return math.Abs(x)
	}
	items, isList := Items(v)
	if !isList {
		return 1
	}
	for _, item := range items {
		size = max(size, magnitude(item))
	}
	return size
}

// extremes gives the positions, from head up to tail, of a list's least and greatest number, unless its ends
// have the like.
func extremes[T any](list []T, head, tail, digits int) (positions []int) {
	numbers, ok := any(list).([]float64)
	if !ok {
		return nil
	}
	for _, extreme := range []float64{slices.Min(numbers), slices.Max(numbers)} {
		shows := func(x float64) bool { return alike(x, extreme, digits) }
		if k := slices.Index(numbers, extreme); k >= 0 && !slices.ContainsFunc(numbers[:head], shows) && !slices.ContainsFunc(numbers[tail:], shows) {
			positions = append(positions, k)
		}
	}
	slices.Sort(positions)
	return positions
}
