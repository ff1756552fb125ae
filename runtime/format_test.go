package runtime_test

import (
	"testing"

	"github.com/bestreply/bestreply/runtime"
)

func TestFormatKeepsTheEntriesThatMatter(t *testing.T) {
	session := runtime.NewSession(runtime.Options{})
	for expression, want := range map[string]string{
		"1..4":                                 "[1, 2, 3, 4]",
		"1..20":                                "[1, 2, ..., 20]",
		"ones(20)":                             "[1 at all 20]",
		"map(j in 1..20, j == 9 ? 5 : 0)":      "[5 at 9, 0 at the other 19]",
		"map(j in 1..20, j == 9 ? -5 : j)":     "[1, 2, ..., -5 at 9, ..., 20]",
		"map(j in 1..20, j % 3 == 0 ? -j : 0)": "[-15 at 15, -18 at 18, 4 no larger, 0 at the other 14]",
		"map(j in 1..20, j == 9 ? nil : 1)":    "[nil at 9, 1 at the other 19]",
		"map(j in 1..20, 1 + j*1e-12)":         "[1 at all 20]",
		"map(j in 1..20, [0, j == 9 ? 1 : 0])": "[[0, 1] at 9, [0, 0] at the other 19]",
	} {
		value, err := session.Eval(t.Context(), expression)
		if got := runtime.Format(value, 7, 4); got != want || err != nil {
			t.Errorf("%s: got %s, want %s: %v", expression, got, want, err)
		}
	}
}
