//go:build unix

package cli

import (
	"encoding/json"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
)

// Two firms with demand a each sell a/3 in equilibrium, and a/4 in a cartel.
const market = `param a = 12
players 2 as firm
  action q in [0, 12] start 0
  payoff q[i]*(a - sum(q))
horizon 50
`

func invoke(stdin string, args ...string) (status int, out, errOut string) {
	var o, e strings.Builder
	status = Main(args, strings.NewReader(stdin), &o, &e)
	return status, o.String(), e.String()
}

// inOrder checks that the text holds the parts in order, however it is spaced.
func inOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := strings.Join(strings.Fields(text), " ")
	for _, part := range parts {
		var found bool
		_, rest, found = strings.Cut(rest, part)
		if !found {
			t.Fatalf("%q is missing or out of order in:\n%s", part, text)
		}
	}
}

func TestReports(t *testing.T) {
	for command, parts := range map[string][]string{
		"analyze":          {"2 players (exact)", "m 1", "L 1", "rho 1", "spectral 0.5", "Verdict: converges"},
		"solve":            {"Equilibrium", "q payoff", "firm 1 4 16", "firm 2 4 16", "Proved: no player gains"},
		"play":             {"50 episodes under best_response", "m 1, L 1, rho 1", "Converged", "firm 1 4 48", "tracking error 42.6667"},
		"print equilibria": {"Equilibria: 1", "q = [4, 4]"},
		"print optimum":    {"Optimum", "36", "firm 1 3 18", "price of anarchy is 1.125"},
		"":                 {"Analysis", "Equilibrium", "Play"},

		"sweep a in [6, 12] show equilibrium.q[1]":            {"a equilibrium.q[1] 6 2 12 4"},
		"tune a in [0, 12] minimize (equilibrium.q[1] - 3)^2": {"Tuned a 9"},
		`print "a third:", 1/3, [1, inf], nil, a > 1`:         {"a third: 0.3333333333 [1, inf] nil true"},
	} {
		t.Run(command, func(t *testing.T) {
			status, out, errOut := invoke(market + command)
			inOrder(t, out, parts...)
			if status != done || errOut != "" {
				t.Errorf("status %d: %s", status, errOut)
			}
		})
	}
}

func TestReportsDoNotHideTheAnswer(t *testing.T) {
	const lines = "players 2\naction q[40] in [0, 9]\ncost sum((q[i] - 1)^2)\nshared sum(q) <= map(l in 1..40, l in [7, 19] ? 1 : 9) as line\n"
	const owners = "players ['Acme', 'Bolt']\naction p[3] in [0, 9] by ['Bolt', 'Acme', 'Bolt']\ncost sum(j in owned(p), (p[j] - 2*j)^2)\n"
	for script, want := range map[string]string{
		lines:  "binds in 2 of 40, at prices [1 at 7, 1 at 19, 0 at the other 38]",
		owners: "owns p cost Acme [2] [4] 0 Bolt [1, 3] [2, 6] 0",

		"players 2\naction p[9] in [0, 9]\ncost sum((p[i] - (1..9))^2)\n":                  "[1, 2, 3, 4, 5, 6, 7, 8, 9]",
		"players 200\naction x in [0, 1]\ncost (x[i] - (i == 77 ? 0.5 : 0))^2\n":           "... player 77 0.5 0 ...",
		"players 50\naction p[50] in [0, 9] by 1..50\ncost (p[i] - (i == 30 ? 2 : 1))^2\n": "... player 30 [30] [2] 0 ...",
	} {
		_, out, errOut := invoke(script + "solve")
		inOrder(t, out+errOut, want)
	}
}

func TestJSONIsOneLineForEachCommand(t *testing.T) {
	_, out, errOut := invoke(market+"analyze\nsolve\nplay\nsweep a in [6] show a/2\nprint 1/3,\n  -inf, nil\n", "--json")
	lines := strings.Split(strings.TrimSpace(out), "\n")
	want := [][]string{
		{`{"command": "analyze", "line": 6, "result": {`, `"basis": "exact"`, `"verdict": "converges"`},
		{`{"command": "solve", "line": 7, "result": {"actions": {"q": [`, `"unique": true`},
		{`{"command": "play", "line": 8, "result": {"final": {"q": [`, `"outcome": "converged"`, `"period": null`},
		{`{"command": "sweep", "line": 9, "result": {"columns": ["a", "a/2"], "rows": [[6, 3]]}}`},
		{`{"command": "print", "line": 10, "result": [0.3333333333333333, "-inf", null]}`},
	}
	if len(lines) != len(want) || errOut != "" {
		t.Fatal(out, errOut)
	}
	for k, line := range lines {
		inOrder(t, line, want[k]...)
		if !json.Valid([]byte(line)) {
			t.Errorf("not JSON: %s", line)
		}
	}
}

func TestStatusesAndStreams(t *testing.T) {
	inFolder(t, map[string]string{
		"market.game": market + "print a\n", "false.game": "assert 1 == 2", "typo.game": "param rate = 1\nprint rat",
		"endless.game": "print sum(j in 1..1e15, j)", "sweep.game": "param a = 1\nsweep a in [-1, 4] show sqrt(a)",
	})
	for line, want := range map[string]struct {
		status      int
		out, errOut string
	}{
		"market.game":                 {done, "12", ""},
		"run market.game --set a=2*3": {done, "6", ""},
		"solve market.game --set a=6": {done, "firm 1 2 4", ""},
		"play market.game --set T=7":  {done, "Play of 7 episodes", ""},
		"analyze market.game":         {done, "Analysis", ""},
		"check false.game":            {done, "", ""},
		"sweep.game":                  {done, "-1 nil 4 2", "(at a = -1, which gives nil)"},
		"examples cournot":            {done, "players 2", ""},
		"--version":                   {done, "bestreply version", ""},
		"completion bash":             {done, "__start_bestreply", ""},
		"help solve":                  {done, "Usage:", ""},
		"help regret":                 {done, "run.static_regret", ""},
		"help hubber":                 {mistake, "", "Did you mean help huber?"},
		"help zzz":                    {mistake, "", "there is no help for zzz"},
		"completion zzz":              {mistake, "", "The shells are bash"},
		"__complete examples c":       {done, "cournot", "NoFileComp"},
		"__complete solve m":          {done, "game", "FilterFileExt"},
		"false.game":                  {noAnswer, "", "false.game:1:8: assertion failed"},
		"endless.game --timeout 50ms": {noAnswer, "", "the time limit passed"},
		"market.game --memory 2":      {mistake, "", "as in --memory 2GB"},
		"market.game --memory lots":   {mistake, "", "as in --memory 2GB"},
		"typo.game":                   {mistake, "", "typo.game:2:7: rat is not declared print rat ^~~ Did you mean rate?"},
		"check typo.game market.game": {mistake, "", "typo.game:2:7:"},
		"market.game --set b=1":       {mistake, "", "cannot set b"},
		"market.game --set a":         {mistake, "", "NAME=EXPR"},
		"market.game --threads=-1":    {mistake, "", "cannot be negative"},
		"market.game --fast":          {mistake, "", "unknown flag"},
		"absent.game":                 {mistake, "", "cannot read absent.game"},
		"analyse":                     {mistake, "", "Did you mean bestreply analyze?"},
	} {
		t.Run(line, func(t *testing.T) {
			status, out, errOut := invoke("", strings.Fields(line)...)
			if status != want.status || (out == "") != (want.out == "") || (errOut == "") != (want.errOut == "") {
				t.Errorf("status %d, output %q, errors %q; want %+v", status, out, errOut, want)
			}
			inOrder(t, out, want.out)
			inOrder(t, errOut, want.errOut)
		})
	}
}

func TestAPipedScriptPrintsBareExpressionsAndNoNotes(t *testing.T) {
	if status, out, errOut := invoke("param a = 1\nparam a = 2\na + 1"); status != done || out != "3\n" || errOut != "" {
		t.Errorf("status %d, output %q, errors %q", status, out, errOut)
	}
	_, _, errOut := invoke("max ([1, 2])\nmin (x - 1)^2")
	inOrder(t, errOut, "stdin:2:1:", "Did you mean cost?")
}

func TestAClosedPipeEndsTheScript(t *testing.T) {
	reader, writer := io.Pipe()
	succeed(t, reader.Close())
	var errOut strings.Builder
	if status := Main(nil, strings.NewReader("print 1\nprint undeclared"), writer, &errOut); status != noAnswer {
		t.Errorf("status %d", status)
	}
	inOrder(t, errOut.String(), "stdin:1:1: cannot write the result")
}

func TestTheTimeOutStopsAReadThatBlocks(t *testing.T) {
	inFolder(t, nil)
	succeed(t, syscall.Mkfifo("silent.csv", 0o600))
	held, err := os.OpenFile("silent.csv", os.O_RDWR, 0)
	succeed(t, err)
	defer held.Close() //nolint:errcheck // nothing was written
	status, _, errOut := invoke(`print csv("silent.csv")`, "--timeout", "50ms")
	inOrder(t, errOut, "the time limit passed")
	if status != noAnswer {
		t.Errorf("status %d", status)
	}
}
