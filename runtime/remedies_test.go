package runtime_test

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime"
)

const remedyGame = "param a = 12\nplayers 2 as firm\naction x in [0, 12]\npayoff x[i]*(a - sum(x))\n"

// failureOf runs a script, and gives its error or nil.
func failureOf(t *testing.T, script string) (failure *runtime.Error) {
	t.Helper()
	session := runtime.NewSession(runtime.Options{Files: fstest.MapFS{"market.game": {}}})
	if err := session.Exec(t.Context(), "s.game", script); err != nil && !errors.As(err, &failure) {
		t.Fatal(err)
	}
	return failure
}

// A remedyCase is a script with a mistake, and the same script after its remedy, which has the quotes.
type remedyCase struct {
	broken, mended string
	quotes         []string
}

// remedyCases reads testdata/remedies.txt, which explains its form.
func remedyCases(t *testing.T) (cases []remedyCase) {
	text, err := os.ReadFile("testdata/remedies.txt")
	if err != nil {
		t.Fatal(err)
	}
	own := regexp.MustCompile(`«[^»]*»`)
	for _, block := range strings.Split(strings.ReplaceAll(string(text), "GAME\n", remedyGame), "\n\n")[1:] {
		var c remedyCase
		for line := range strings.SplitSeq(block, "\n") {
			if mistake, ok := strings.CutPrefix(line, "- "); ok {
				c.broken += mistake + "\n"
			} else if remedy, ok := strings.CutPrefix(line, "+ "); ok {
				c.mended += strings.NewReplacer("«", "", "»", "").Replace(remedy) + "\n"
				c.quotes = append(c.quotes, own.Split(remedy, -1)...)
			} else {
				c.broken += line + "\n"
				c.mended += line + "\n"
			}
		}
		cases = append(cases, c)
	}
	return cases
}

// quotingTexts gives, by place, each sentence in the sources that quotes a statement or a setting.
func quotingTexts(t *testing.T) map[string]string {
	quotes := regexp.MustCompile(`(?s)^[A-Z].*(?:rite|:|as in|with|Put) "?(?:` + strings.Join(dsl.Keywords(), "|") + `|with) `)
	texts, files := map[string]string{}, token.NewFileSet()
	visit := func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, 0)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
				if text, _ := strconv.Unquote(literal.Value); quotes.MatchString(text) {
					texts[files.Position(literal.Pos()).String()] = text
				}
			}
		}
		return nil
	}
	if err := errors.Join(filepath.WalkDir("../dsl", visit), filepath.WalkDir("../stdlib", visit), filepath.WalkDir(".", visit)); err != nil {
		t.Fatal(err)
	}
	return texts
}

func TestEveryRemedyThatQuotesALineRuns(t *testing.T) {
	var remedies []string
	for _, c := range remedyCases(t) {
		failure := failureOf(t, c.broken)
		if failure == nil {
			t.Errorf("this has no mistake:\n%s", c.broken)
			continue
		}
		remedies = append(remedies, failure.Remedy)
		if slices.ContainsFunc(c.quotes, func(quote string) bool { return !strings.Contains(failure.Remedy, quote) }) {
			t.Errorf("%q is not in\n%s", c.quotes, failure.Detail())
		}
		if again := failureOf(t, c.mended); again != nil {
			t.Errorf("%s\nbut that gives\n%s", failure.Detail(), again.Detail())
		}
	}
	verbs := regexp.MustCompile(`%(?:\\\[\d\\\])?[sdqv]|\\\$\d`)
	for place, text := range quotingTexts(t) {
		pattern := regexp.MustCompile(verbs.ReplaceAllString(strings.ReplaceAll(regexp.QuoteMeta(text), "%%", "%"), ".*"))
		if !slices.ContainsFunc(remedies, pattern.MatchString) {
			t.Errorf("%s: testdata/remedies.txt needs a case for %q", place, text)
		}
	}
}

func TestTheFormOfEveryStatementRuns(t *testing.T) {
	const market = "param a = 12\nparam tax = 0\nlet price = 1\nplayers 2\naction x in [0, 1]\naction q in [0, 9]\n"
	const payoff = "payoff q[i]*(a - tax - sum(q) - q[i]) - 5*(x[i] - 0.5)^2\n"
	for _, keyword := range dsl.Keywords() {
		_, form, found := strings.Cut(failureOf(t, strings.ToUpper(keyword)+" x").Remedy, "Write it like this: ")
		script := market + payoff + form
		if slices.Contains([]string{"cost", "payoff"}, keyword) {
			script = market + form
		}
		if failure := failureOf(t, script); !found || failure != nil {
			t.Errorf("%s: %q gives %v", keyword, form, failure)
		}
	}
}

func TestGuessesAreLikely(t *testing.T) {
	for script, want := range map[string]string{
		"print smu([1])":                  "Did you mean sum?",
		"print sqr(2)":                    "Did you mean sqrt?",
		"print stdev([1, 2])":             "Did you mean std?",
		"print equliibrium":               "Did you mean equilibrium?",
		"param price = 1\nprint prise":    "Did you mean price?",
		"print cov([1], [2])":             "Define it",
		"print ind(1)":                    "Define it",
		"print rank(1)":                   "Define it",
		"print means":                     "Declare it",
		"param cap = 1\nprint gap":        "Declare it",
		"print median([1])":               "quantile(v, 0.5)",
		"print [] + [1]":                  "concat([], [1])",
		"keep v = []\nkeep v = v + [2*3]": "concat(v, [2*3])",
		"print [1, 2] + [1, 2, 3]":        "concat([1, 2], [1, 2, 3])",
		`print ["a"] + ["b"]`:             `concat(["a"], ["b"])`,
	} {
		if failure := failureOf(t, script); failure == nil || !strings.Contains(failure.Remedy, want) {
			t.Errorf("%s: got %#v, want %q", script, failure, want)
		}
	}
}
