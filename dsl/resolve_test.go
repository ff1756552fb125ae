package dsl_test

import (
	"strings"
	"testing"

	"github.com/bestreply/bestreply/dsl"
)

// levelOf is the Level of the outermost expression that has the given text.
func levelOf(e *dsl.Expr, text string) int {
	if e.Text() == text {
		return e.Level
	}
	for _, arg := range e.Args {
		if level := levelOf(arg, text); level >= 0 {
			return level
		}
	}
	return -1
}

func TestLevelIsTheInnermostVariableThatTheTextUses(t *testing.T) {
	const nested = "let f(a, b) = sum(j in g(a) and h(j), k in 1..j, p(k) + q(j, b) + r(c) + mean(m in v, m*a))"
	for _, c := range []struct {
		script, part string
		level        int
	}{
		{nested, "g(a)", 1}, {nested, "h(j)", 2}, {nested, "1..j", 2}, {nested, "p(k)", 3}, {nested, "q(j, b)", 2}, {nested, "r(c)", 0},
		{nested, "m*a", 4}, {nested, "mean(m in v, m*a)", 1},
		{"let u = sum(j in v, j) + f(j)", "f(j)", 0},
		{"let u = sum(j in v, f(j in w, 2))", "f(j in w, 2)", 2},
		{"let u = map(j in v, max(j in w))", "max(j in w)", 2},
		// If the script has its own sum, this one reads the outer j.
		{"let u = map(j in v, sum(j in w, j))", "sum(j in w, j)", 2},
		{"let u = map(j in v, 0 <= f(j) <= 1)", "0 <= f(j) <= 1", 2},
	} {
		statements, err := dsl.Parse(&dsl.Source{Text: c.script})
		if err != nil {
			t.Fatal(err)
		}
		if got := levelOf(statements[0].Value, c.part); got != c.level {
			t.Errorf("%s in %s has level %d, want %d", c.part, c.script, got, c.level)
		}
	}
}

func TestNestedChainsOfComparisonsResolveOnce(t *testing.T) {
	chain := strings.Repeat("0 < (", 60) + "j" + strings.Repeat(") < 1", 60)
	e, err := dsl.ParseExpr(&dsl.Source{Text: "map(j in v, " + chain + ")"})
	if err != nil || e.Args[1].Level != 2 {
		t.Error(e, err)
	}
}
