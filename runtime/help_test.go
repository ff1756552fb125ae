package runtime_test

import (
	"strings"
	"testing"

	"github.com/bestreply/bestreply/runtime"
)

const scriptDuopoly = "param a = 12\nplayers 2\n  action q in [0, 20]\n  payoff q[i]*(a - sum(q))\n"

// lastText runs a script, and gives the last text that it showed, or its error in full.
func lastText(t *testing.T, script string) (text string) {
	t.Helper()
	session := runtime.NewSession(runtime.Options{Output: func(o runtime.Output) error { text, _ = o.Result.(string); return nil }})
	if failure, ok := session.Exec(t.Context(), "test", script).(*runtime.Error); ok { //nolint:errorlint // it is never wrapped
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
		"help equilibria.gap":     "The most that any player can gain",
		"help hubber":             "Did you mean help huber?",
		"help run.outcme":         "Did you mean help run.outcome?",
		"help regret":             "run.series.static_regret",
		"help static regret":      "mention static regret:\n\n  run.static_regret",
		"help hindsight":          "run.static_regret",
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
	session := runtime.NewSession(runtime.Options{})
	if err := session.Exec(t.Context(), "test", scriptDuopoly+"keep old = run\nshared sum(q) <= 5 as cap\nlet total = sum(q)"); err != nil {
		t.Fatal(err)
	}
	for result, want := range map[string]string{
		"":                        "a analysis cap equilibria equilibrium old optimum q run table total",
		"run.final":               "costs payoffs q total",
		"old.final":               "costs payoffs q",
		"equilibrium.multipliers": "cap",
		"optimum_at":              "basis costs payoffs price_of_anarchy q total welfare",
		"a":                       "",
		"no.such.thing":           "",
	} {
		if got := strings.Join(session.Names(result), " "); got != want {
			t.Errorf("Names(%q) = %s, want %s", result, got, want)
		}
	}
}
