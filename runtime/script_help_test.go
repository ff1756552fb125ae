package runtime

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/play"
	"github.com/bestreply/bestreply/runtime/internal/study"
	"github.com/bestreply/bestreply/stdlib"
)

// libraryFunctions reads the names from the sources, since the table of builtins is private.
func libraryFunctions(t *testing.T) (names []string) {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), "internal/lower/builtins.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		if entry, ok := node.(*ast.KeyValueExpr); ok {
			if key, ok := entry.Key.(*ast.BasicLit); ok && key.Kind == token.STRING {
				name, _ := strconv.Unquote(key.Value)
				names = append(names, name)
			}
		}
	}
	library, err := os.ReadFile("../stdlib/library.game")
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile(`(?m)^let (\w+)`).FindAllStringSubmatch(string(library), -1) {
		names = append(names, match[1])
	}
	return names
}

func TestEveryNameHasAHelpTopic(t *testing.T) {
	functions := libraryFunctions(t)
	if got, want := slices.Sorted(slices.Values(stdlib.Functions())), slices.Sorted(slices.Values(functions)); !slices.Equal(got, want) {
		t.Errorf("reference.md has the functions\n%v\nbut the library has\n%v", got, want)
	}
	names := slices.Concat(dsl.Keywords(), lower.OptionNames, slices.Collect(maps.Keys(play.Rules)), lower.ResultNames)
	for k := 0; k < len(names); k++ {
		fields, _ := study.FieldNames(names[k])
		for _, field := range fields {
			names = append(names, names[k]+"."+field)
		}
		if !slices.ContainsFunc(stdlib.Topics(), func(topic stdlib.Topic) bool { return topic.Name == names[k] }) {
			t.Errorf("%s has no topic", names[k])
		}
	}
}

const scriptDuopoly = "param a = 12\nplayers 2\n  action q in [0, 20]\n  payoff q[i]*(a - sum(q))\n"

// lastText runs a script, and gives the last text that it showed, or its error in full.
func lastText(t *testing.T, script string) (text string) {
	t.Helper()
	session := NewSession(Options{Output: func(o Output) error { text, _ = o.Result.(string); return nil }})
	if failure, ok := session.Exec(t.Context(), "test", script).(*Error); ok { //nolint:errorlint // it is never wrapped
		return failure.Detail()
	}
	return text
}

func TestHelpFindsTheTopic(t *testing.T) {
	for line, want := range map[string]string{
		"help":                    "help NAME explains",
		"help huber":              "huber(x, delta)",
		"help(sum)":               "An empty sum is 0",
		`help "action"`:           "action NAME in [LO, HI]",
		"help rho":                "analysis.rho",
		"help run":                "Fields: final, next,",
		"help run.bounds":         "Fields: distance,",
		"help a":                  "param a = 12",
		"help equilibrium.q":      "A Nash equilibrium",
		"help equilibria.gap":     "The most that any player gains",
		"help hubber":             "Did you mean help huber?",
		"help run.outcom":         "Did you mean help run.outcome?",
		"help nothing_like_it_is": "help by itself lists the topics",
	} {
		if got := lastText(t, scriptDuopoly+line); !strings.Contains(got, want) {
			t.Errorf("%s: %q is not in\n%s", line, want, got)
		}
	}
}

func TestShowListsWhatIsInForce(t *testing.T) {
	got := lastText(t, scriptDuopoly+"shared sum(q) <= 5\nkeep before = equilibrium\nfor k in [-2] { let z = k^2 }\nparam a = 9\nhorizon 7\nshow")
	want := `keep before = equilibrium  # as it was then
param a = 9
let z = (-2)^2

players 2
  action q in [0, 20]
  payoff q[i]*(a - sum(q))

shared sum(q) <= 5 as c1
horizon 7
`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if got := lastText(t, scriptDuopoly+"reset\nshow"); got != "Nothing is declared." {
		t.Errorf("after reset: %s", got)
	}
}

func TestNamesFollowDeclarationsAndKeptResults(t *testing.T) {
	session := NewSession(Options{})
	if err := session.Exec(t.Context(), "test", scriptDuopoly+"keep old = run\nshared sum(q) <= 5 as cap\nlet total = sum(q)"); err != nil {
		t.Fatal(err)
	}
	for result, want := range map[string]string{
		"":                        "a analysis cap equilibria equilibrium old optimum q run table total",
		"run.final":               "costs payoffs q total",
		"old.final":               "costs payoffs q",
		"equilibrium.multipliers": "cap",
		"optimum_at":              "costs payoffs price_of_anarchy q total welfare",
		"a":                       "",
		"no.such.thing":           "",
	} {
		if got := strings.Join(session.Names(result), " "); got != want {
			t.Errorf("Names(%q) = %s, want %s", result, got, want)
		}
	}
}
