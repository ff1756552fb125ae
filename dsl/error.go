package dsl

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Errorf makes an error located at the span.
func (s Span) Errorf(format string, args ...any) *Error {
	return &Error{Span: s, Message: fmt.Sprintf(format, args...)}
}

// Kind sorts errors by whose move it is.
type Kind int

// The kinds of Error.
const (
	// Mistake is a fault in the script or its data.
	Mistake Kind = iota
	// Incomplete is a mistake that more lines could mend, such as an open bracket.
	Incomplete
	// NoAnswer is a well-formed question that has no answer, or whose search was stopped.
	NoAnswer
)

// Error is a failure with its place in a script and, where one is known, its remedy.
type Error struct {
	Span    Span
	Kind    Kind
	Message string
	Remedy  string
	// Cause is the underlying error, such as context.Canceled, or nil.
	Cause error
}

// Fix sets the remedy and returns e.
func (e *Error) Fix(format string, args ...any) *Error {
	e.Remedy = fmt.Sprintf(format, args...)
	return e
}

// Of sets the kind and returns e.
func (e *Error) Of(kind Kind) *Error {
	e.Kind = kind
	return e
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Cause }

// Error gives FILE:LINE:COLUMN: and the message.
func (e *Error) Error() string {
	if e.Span.Source == nil {
		return e.Message
	}
	return fmt.Sprintf("%s:%d:%d: %s", e.Span.Source.Name, e.Span.Line, e.Span.Column(), e.Message)
}

// Detail gives the message, the line with a caret under the fault, and the remedy.
func (e *Error) Detail() string {
	lines := []string{e.Error()}
	if e.Span.Source != nil {
		lines = append(lines, e.Span.excerpt()...)
	}
	if e.Remedy != "" {
		lines = append(lines, "  "+strings.ReplaceAll(e.Remedy, "\n", "\n  "))
	}
	return strings.Join(lines, "\n")
}

func (s Span) excerpt() []string {
	const margin = 100
	plain := strings.NewReplacer("\t", " ")
	head, tail := s.around()
	before := []rune(plain.Replace(head))
	rest := []rune(plain.Replace(tail))
	if len(before) > margin {
		before = append([]rune("..."), before[len(before)-margin/2:]...)
	}
	width := min(utf8.RuneCountInString(s.Text()), len(rest), margin)
	if len(rest) > margin {
		rest = append(rest[:margin], []rune("...")...)
	}
	return []string{
		"    " + string(before) + string(rest),
		"    " + strings.Repeat(" ", len(before)) + "^" + strings.Repeat("~", max(width-1, 0)),
	}
}

// Closest returns the candidate that word most likely misspells, or "". A short word that differs by a
// letter is usually another word, as inv is from inf, so the slips allowed grow with the length.
func Closest(word string, candidates []string) string {
	letters := []rune(strings.ToLower(word))
	best, least := "", 1+min((len(letters)+1)/4, 2)
	for _, candidate := range candidates {
		slips := slipsBetween(letters, []rune(strings.ToLower(candidate)))
		if slips < least || slips == least && best != "" && candidate < best {
			best, least = candidate, slips
		}
	}
	return best
}

// slipsBetween counts the letters added, dropped, replaced or swapped with a neighbour.
func slipsBetween(a, b []rune) int {
	const short = 3
	distance := levenshtein.ComputeDistance(string(a), string(b))
	if len(a) != len(b) || distance == 0 {
		return distance
	}
	k := 0
	for a[k] == b[k] {
		k++
	}
	switch {
	case k+1 < len(a) && a[k] == b[k+1] && a[k+1] == b[k]:
		return 1 + levenshtein.ComputeDistance(string(a[k+2:]), string(b[k+2:]))
	case len(a) <= short:
		return len(a)
	}
	return distance
}
