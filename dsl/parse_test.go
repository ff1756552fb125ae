package dsl_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/bestreply/bestreply/dsl"
)

func parse(text string) ([]*dsl.Statement, *dsl.Error) {
	statements, err := dsl.Parse(&dsl.Source{Name: "f", Text: text})
	var failure *dsl.Error
	errors.As(err, &failure)
	return statements, failure
}

// tree writes an expression with every bracket.
func tree(e *dsl.Expr) string {
	switch e.Form {
	case dsl.Number:
		return fmt.Sprint(e.Value)
	case dsl.Text:
		return fmt.Sprintf("%q", e.Name)
	case dsl.Name, dsl.Truth, dsl.Nil:
		return e.Text()
	}
	parts := []string{map[dsl.Form]string{dsl.List: "list", dsl.Conditional: "if", dsl.Index: "index", dsl.Field: "."}[e.Form] + e.Name}
	for _, arg := range e.Args {
		parts = append(parts, tree(arg))
	}
	return "(" + strings.Join(parts, " ") + ")"
}

func outline(statements []*dsl.Statement) string {
	var lines []string
	for _, s := range statements {
		parts := []string{s.Keyword}
		if s.Name != nil {
			parts = append(parts, s.Name.Name)
		}
		for _, e := range s.Exprs() {
			parts = append(parts, tree(e))
		}
		if s.Body != nil {
			parts = append(parts, "{"+outline(s.Body)+"}")
		}
		lines = append(lines, strings.TrimSpace(strings.Join(parts, " ")))
	}
	return strings.Join(lines, "; ")
}

var wellFormed = map[string]string{
	"-x^2":                             "(- (^ x 2))",
	"2**3^2":                           "(^ 2 (^ 3 2))",
	"a − b × c² ≤ 1_000":               "(<= (- a (* b (^ c 2))) 1000)",
	"x[-i, h]":                         "(index x (- i) h)",
	"run.x[1..T - 1]":                  "(index (.x run) (.. 1 (- T 1)))",
	"0 < a < 1":                        "(and (< 0 a) (< a 1))",
	"if c { 1 } else { .5e1 }":         "(if c 1 5)",
	"sum(j in 1..N and j != i, w)":     "(sum (and (in j (.. 1 N)) (!= j i)) w)",
	"param cost = 3":                   "param cost 3",
	"let f(a, b) = a # note":           "let f a",
	"players as as start":              "players start as",
	"action x[3] in [0, inf] start 1":  "action x 3 0 inf 1",
	"cost a +\n b\n\n # note\n * c":    "cost (+ a (* b c))",
	"cost a\n  % b":                    "cost (% a b)",
	"print [1,\r\n 2], 'a#b'\r\nsolve": `print (list 1 2) "a#b"; solve`,
	"shared sum(x) <= 1 as cap":        "shared cap (<= (sum x) 1)",
	"sweep a in [1], b in v show a, b": "sweep a b (list 1) v",
	"tune a in [0, 1] maximize a":      "tune a (list 0 1)",
	`plot y to "f" with logy, n = 2`:   `plot "f" y 2`,
	"for k in v {\n play\n print k }":  "for k v {play; print k}",
	"help run.bounds":                  "help run.bounds",
	"\ufeff\n# nothing\n":              "",
}

func TestParseReadsStatements(t *testing.T) {
	for text, want := range wellFormed {
		if statements, err := parse(text); err != nil || outline(statements) != want {
			t.Errorf("%q: got %s and %v, want %s", text, outline(statements), err, want)
		}
	}
}

// mistakes gives the place of each error, and a part of its message or remedy.
var mistakes = map[string][2]string{
	"a = 3;":                     {"1:1", `"param a = 3"`},
	"f(z) = z^2":                 {"1:1", `"let f(z) = z^2"`},
	"print 2x":                   {"1:8", "2*x"},
	"min x^2":                    {"1:1", "Did you mean cost?"},
	"plyers 2":                   {"1:1", "Did you mean players?"},
	"print 1:5":                  {"1:8", "1..N"},
	"print v[:]":                 {"1:9", "A[1..len(A), c]"},
	"print [1 2 3]":              {"1:10", "[1, 2, 3]"},
	"print [0.6 -0.5]":           {"1:12", "[0.6, -0.5]"},
	"print [1, 2; 3, 4]":         {"1:12", "[[1, 2], [3, 4]]"},
	"print np.exp(1)":            {"1:10", "no prefix"},
	"print θ // 2":               {"1:9", "floor(a/b)"},
	"print 1e999":                {"1:7", "write inf"},
	`print "open`:                {"1:7", "no closing quote"},
	"print (1]":                  {"1:9", "Close it with )"},
	"cost (a\nsolve":             {"1:6", "never closed"},
	"for i in range(3):":         {"1:18", "for k in 1..3 { print k }"},
	"for n = 1:3":                {"1:7", "for n in 1..3 { print n }"},
	"print(a, f(b))":             {"1:8", "Write print a, f(b)"},
	"solve()":                    {"1:6", "Write solve"},
	"param a = 3\n% comment":     {"2:1", "Comments start with #"},
	"param a = 3 % the slope":    {"1:19", "Comments start with #"},
	"param a = 3; # note":        {"1:12", "Leave it out"},
	"v[1] = 3":                   {"1:6", "param v = [1, 2, 3]"},
	"v(1) = 3":                   {"1:1", "param v = [1, 2, 3]"},
	"a *= 1 + b":                 {"1:4", "keep a = a * (1 + b)"},
	"a, b = 1, 2":                {"1:6", "a line for each"},
	"players = 2":                {"1:9", "Write players 2"},
	"f = lambda z: z^2":          {"1:1", "let f(z) = z^2"},
	"f = @(y, z) y*z;":           {"1:1", "let f(y, z) = y*z"},
	"function y = g(z)":          {"1:1", "let g(z) = ..."},
	"from math import exp":       {"1:1", "nothing to import"},
	"if a > 1:":                  {"1:9", "c ? a : b"},
	"1 if a else 2":              {"1:3", "c ? a : b"},
	"[j^2 for j in v]":           {"1:6", "map(j in v, j^2)"},
	"sum(j^2 for j in v)":        {"1:9", "sum(j in v, j^2)"},
	"action y in (0, 1) start 0": {"1:15", "action y in [0, 1] start 0"},
	"sum?":                       {"1:4", "help sum"},
}

func TestMistakesLeadToTheRightLine(t *testing.T) {
	for text, want := range mistakes {
		_, err := parse(text)
		if err == nil {
			t.Errorf("%q is accepted", text)
			continue
		}
		if err.Kind != dsl.Mistake || !strings.HasPrefix(err.Error(), "f:"+want[0]+":") || !strings.Contains(err.Message+"\n"+err.Remedy, want[1]) {
			t.Errorf("%q: want %v, got kind %d and\n%s", text, want, err.Kind, err.Detail())
		}
	}
}

func TestUnfinishedTextIsIncomplete(t *testing.T) {
	for _, text := range []string{"cost a +", "print 1,", "param v = [1,\n2", "for k in v {\nprint k\n", "let a =", "cost c ?", "cost c ? a :", "print(f(a, b)"} {
		if _, err := parse(text); err == nil || err.Kind != dsl.Incomplete {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestLimitsAreErrors(t *testing.T) {
	for _, text := range []string{
		strings.Repeat("(", dsl.MaxNesting+1),
		strings.Repeat("for k in v {", dsl.MaxNesting+1),
		strings.Repeat("1+", dsl.MaxChain+2) + "1",
		strings.Repeat(" ", dsl.MaxScriptBytes+1),
	} {
		if _, err := parse(text); err == nil || !strings.Contains(err.Message, "the limit") {
			t.Errorf("%.20q...: %v", text, err)
		}
	}
}

func TestDetailPutsTheCaretUnderTheFault(t *testing.T) {
	_, err := parse("solve\n\tprint θ .* 2")
	want := "f:2:10: .* is not part of the language\n     print θ .* 2\n             ^~\n  Arithmetic already works element by element: write *."
	if err == nil || err.Detail() != want {
		t.Errorf("got\n%s\nwant\n%s", err.Detail(), want)
	}
}

// FuzzParse checks that any text gives a placed error, or statements whose text means the same again.
func FuzzParse(f *testing.F) {
	f.Add("state v[i] start 0 next past(v[i], 2) + next.z\nrandom z = choice([1, 2], [1, 3])\nrule gradient(0.1) for firm")
	f.Add("players labels(\"f.csv\", \"firm\") as firm\naction p[3] in {1, 2} start 1 by owner stage 2\naction k in 0..3 stage 1")
	f.Add("plot over(seed in 1..3, run.x) against 1..T with band, points\ntune v in [0, [1, 2]] minimize cvar(z, 0.1)")
	for text := range wellFormed {
		f.Add(text)
	}
	for text := range mistakes {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		statements, err := parse(text)
		if err != nil && (err.Span.Line < 1 || !strings.HasPrefix(err.Detail(), "f:")) {
			t.Errorf("the error has no place: %s", err.Detail())
		}
		for _, s := range statements {
			again, err := parse(s.Text())
			if err != nil || len(text) < 200 && outline(again) != outline([]*dsl.Statement{s}) {
				t.Errorf("%q reads differently by itself: %v", s.Text(), err)
			}
		}
	})
}
