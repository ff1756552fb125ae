package runtime_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/bestreply/bestreply/runtime"
)

const plottedDuopoly = `param b = 0.25
param c = 1
players 2 as firm
  action x in [0, 2] start 0
  cost x[i]*(x[i]/2 + b*x[-i] - c)
horizon 20
`

func plotOf(t *testing.T, script string) (plot *runtime.Plot, warnings string, err error) {
	t.Helper()
	session := runtime.NewSession(runtime.Options{Output: func(output runtime.Output) error {
		if drawn, ok := output.Result.(*runtime.Plot); ok {
			plot = drawn
		} else if output.Command == "warning" {
			warnings += fmt.Sprintln(output.Result)
		}
		return nil
	}})
	err = session.Exec(t.Context(), "s.game", script)
	return plot, warnings, err
}

func mustPlot(t *testing.T, script string) *runtime.Plot {
	t.Helper()
	plot, _, err := plotOf(t, script)
	if err != nil {
		t.Fatal(err)
	}
	return plot
}

func TestPlotNamesItsLinesAndAxes(t *testing.T) {
	for script, want := range map[string]string{
		"plot run":                               "episode|x|x[1]|x[2]",
		"plot run.x":                             "episode|x|x[1]|x[2]",
		"plot run.series.dynamic_regret":         "episode|dynamic_regret|firm 1|firm 2",
		"plot run.distance, run.bounds.distance": "episode||distance|bounds.distance",
		"plot equilibrium.x, optimum.x":          "player||equilibrium.x|optimum.x",
		"plot [1, 2] with xlabel = \"k\"":        "k|value|value",
		"plot replies":                           "x[1]|x[2]|reply of firm 1|reply of firm 2|play|equilibrium",
		`plot run with labels = ["a", "b"]`:      "episode|x|a|b",

		"keep old = run\nparam b = 0.1\nplot old, run":                   "episode|x|old: x[1]|old: x[2]|run: x[1]|run: x[2]",
		"keep old = run\nplot old, run with labels = [\"a\", \"b\"]":     "episode|x|a: x[1]|a: x[2]|b: x[1]|b: x[2]",
		"sweep b in [0, 0.5] show equilibrium.x\nplot table":             "b|equilibrium.x|equilibrium.x[1]|equilibrium.x[2]",
		"sweep c in [1, 2], b in [0, 1] show b*c\nplot table with lines": "b|b*c|c = 1|c = 2",
	} {
		plot := mustPlot(t, plottedDuopoly+script)
		names := []string{plot.X.Label, plot.Y.Label}
		for _, line := range plot.Lines {
			names = append(names, line.Name)
		}
		if got := strings.Join(names, "|"); got != want {
			t.Errorf("%s: got %s, want %s", script, got, want)
		}
	}
}

func TestPlotUsesThePlayersLabels(t *testing.T) {
	const labelled = "param a = 9\nparam names = ['A', 'B']\nplayers names as firm\naction q in [0, 9]\npayoff q[i]*(a - sum(q))\n"
	const owned = "param owner = ['B', 'A', 'B']\nplayers ['A', 'B']\naction p[3] in [0, 9] by owner\ncost sum(j in owned(p), (p[j] - j)^2)\n"
	const vectors = "players ['A', 'B']\naction v[2] in [0, 9]\ncost sum((v[i] - 1)^2)\n"
	for script, want := range map[string]string{
		labelled + "plot run":                  "q[A]|q[B]",
		labelled + "plot run.q, equilibrium.q": "q[A]|q[B]|equilibrium.q[A]|equilibrium.q[B]",
		labelled + "plot equilibrium.payoffs":  "A|B|equilibrium.payoffs",
		labelled + "plot replies":              "reply of A|reply of B|play|equilibrium",
		owned + "plot run":                     "p[1: B]|p[2: A]|p[3: B]",
		owned + "plot run.p":                   "p[1: B]|p[2: A]|p[3: B]",
		owned + "plot equilibrium.p":           "1: B|2: A|3: B|equilibrium.p",
		vectors + "plot equilibrium.v":         "A|B|equilibrium.v[1]|equilibrium.v[2]",

		labelled + "sweep a in [6, 9] show equilibrium.q\nparam names = ['C', 'D']\nplot table":  "equilibrium.q[A]|equilibrium.q[B]",
		labelled + "sweep names in [['A', 'B'], ['B', 'A']] show equilibrium.q\nplot table":      `["A", "B"]|["B", "A"]|equilibrium.q[1]|equilibrium.q[2]`,
		labelled + "keep old = equilibrium\nparam names = ['B', 'A']\nplot old.q, equilibrium.q": "old.q|equilibrium.q",
	} {
		plot := mustPlot(t, script)
		names := plot.X.Names
		for _, line := range plot.Lines {
			names = append(names, line.Name)
		}
		if got := strings.Join(names, "|"); got != want {
			t.Errorf("%s: got %s, want %s", script, got, want)
		}
	}
}

func TestRepliesNameTheEntryThatEachOwnerChooses(t *testing.T) {
	plot := mustPlot(t, "players 2\naction q[2] in [0, 9] by [2, 1]\ncost sum(j in owned(q), (q[j] - j)^2)\nplot replies")
	equilibrium := plot.Lines[len(plot.Lines)-1]
	if plot.X.Label != "q[2]" || plot.Y.Label != "q[1]" {
		t.Errorf("the axes are %s and %s", plot.X.Label, plot.Y.Label)
	}
	wantNumbers(t, "the equilibrium", slices.Concat(equilibrium.X, equilibrium.Y), 2, 1)
}

func TestPlotPairsListsAndMatrices(t *testing.T) {
	for script, want := range map[string]string{
		"plot [4, 5, 6] against [3, 1, 2]":                "[3 1 2] [4 5 6];",
		"plot [[1, 2], [3, 4]] against [10, 20]":          "[10 20] [1 3];[10 20] [2 4];",
		"plot [[1, 2], [3, 4]] against [[5, 6], [8, 7]]":  "[5 8] [1 3];[6 7] [2 4];",
		"plot [1, 2] against [3, 4], [5, 6] against 7..8": "[3 4] [1 2];[7 8] [5 6];",
		// Of 0, 1, ..., 100 the mean is 50, and the middle 90% run from 5 to 95.
		"plot map(k in 0..100, [k, 2*k]) against [7, 8] with band": "[7 8] [50 100];[7 8 8 7] [5 10 190 95];",
	} {
		got := ""
		for _, line := range mustPlot(t, script).Lines {
			got += fmt.Sprintf("%.9g %.9g;", line.X, line.Y)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", script, got, want)
		}
	}
}

func TestPlotLimitsFixOnlyTheEndsGiven(t *testing.T) {
	plot := mustPlot(t, "plot (1..9)^2 with xlim = [2, 4], ylim = [0, nil]")
	if x, y := plot.X, plot.Y; x.Min != 2 || x.Max != 4 || y.Min != 0 || y.Max != 16 || !y.FixedMin || y.FixedMax {
		t.Errorf("the axes are %+v and %+v", x, y)
	}
}

func TestPlotDrawsLevelsAcrossTheSeries(t *testing.T) {
	lines := mustPlot(t, plottedDuopoly+"plot run.x, equilibrium.x, 1.5").Lines
	for k, want := range []float64{0.8, 0.8, 1.5} {
		if level := lines[2+k]; !slices.Equal(level.X, []float64{1, 20}) || math.Abs(level.Y[1]-want) > 1e-9 || level.Dash == 0 {
			t.Errorf("got %+v, want a dashed level at %v", level, want)
		}
	}
	if lines[3].Color != lines[1].Color {
		t.Error("a player's level and series differ in colour")
	}
}

func TestPlotThinningKeepsSpikesAndEnds(t *testing.T) {
	for _, settings := range []string{"", "with logx"} {
		line := mustPlot(t, "plot map(k in 1..200000, k == 77777 ? 9 : k == 150001 ? -9 : sin(k)) "+settings).Lines[0]
		high, low := slices.Index(line.Y, 9), slices.Index(line.Y, -9)
		if len(line.X) > 4004 || !slices.IsSorted(line.X) || line.X[0] != 1 || line.X[len(line.X)-1] != 200000 || high < 0 || low < 0 || line.X[high] != 77777 {
			t.Errorf("%q: %d points, with the spikes at %d and %d", settings, len(line.X), high, low)
		}
	}
}

func TestPlotSummarisesACrowd(t *testing.T) {
	lines := mustPlot(t, "players 1001\naction x in [0, 2000] start i\ncost x[i]\nhorizon 2\nplot run").Lines
	if len(lines) != 27 || lines[0].Name != "x: 24 of 1001" || lines[24].Y[0] != 501 || lines[25].Y[0] != 1 || lines[26].Y[0] != 1001 {
		t.Errorf("got %+v", lines)
	}
}

func TestPlotLeavesGapsAndSaysSo(t *testing.T) {
	plot, warnings, err := plotOf(t, "plot [1, 0, inf, nil, -1, 100], nil with logy")
	if err != nil || fmt.Sprint(plot.Lines[0].Y) != "[1 NaN NaN NaN NaN 100]" || !strings.Contains(warnings, "leaves out 3") || !strings.Contains(warnings, "is nil") {
		t.Errorf("got %+v, %q, %v", plot, warnings, err)
	}
}

func TestPlotMapsTwoSweptParams(t *testing.T) {
	maps := mustPlot(t, plottedDuopoly+"sweep b in [2, 1], c in [1, 2, 3] show 10*b + c, b < c\nplot table").Maps
	if got := fmt.Sprint(maps[0].X, maps[0].Values, maps[1].Scale.Names, maps[1].Values); got != "[1 2] [[11 21] [12 22] [13 23]] [false true] [[1 1] [2 1] [2 2]]" {
		t.Error(got)
	}
}

func TestReactionCurvesAreBestRepliesAndBreakAtJumps(t *testing.T) {
	lines := mustPlot(t, `player a
  action x in [0, 1]
  cost x*(y - 0.3013)
player b
  action y in [0, 1]
  cost (y - x/2)^2
plot replies`).Lines
	gaps := 0
	for k, reply := range lines[0].X {
		if math.IsNaN(reply) {
			gaps++
		} else if (reply == 1) != (lines[0].Y[k] < 0.3013) {
			t.Errorf("a replies %v to %v", reply, lines[0].Y[k])
		}
	}
	if gaps != 1 {
		t.Errorf("%d gaps, want one at the jump", gaps)
	}
	for k, reply := range lines[1].Y {
		if !(math.Abs(reply-lines[1].X[k]/2) < 1e-9) {
			t.Errorf("b replies %v to %v", reply, lines[1].X[k])
		}
	}
}

func TestPlotRefusals(t *testing.T) {
	for script, want := range map[string]string{
		"plot 3":                              "one number",
		"plot []":                             "nothing to plot",
		"plot [0, -1] with logy":              "not positive",
		`plot "f.svg"`:                        "cannot plot text",
		`plot ["a"]`:                          "more than numbers",
		"plot equilibrium":                    "not a series",
		"plot table":                          "no table yet",
		"plot replies, run":                   "to itself",
		"plot replies with logx":              "plain axes",
		"plot run with logz":                  "heat map",
		"plot run with titel = \"a\"":         "no setting titel",
		"plot run with title":                 "needs a value",
		"plot run with logy, logy":            "twice",
		`plot run to "f.jpg"`:                 "no format",
		"action y in [0, 1]\nplot replies":    "one number each",
		"plot run with labels = ['', '', '']": "2 entries",
		"plot [1, 2] against 1..3":            "2 entries, but 1..3 has 3",
		"plot [1, 2] against [[1], [2, 3]]":   "differ in shape",
		"plot run with xlim = [2, 1]":         "must rise",
		"plot run with logy, ylim = [0, 1]":   "must be positive",
		"plot run with legend = 'left'":       "cannot be at",
	} {
		if _, _, err := plotOf(t, plottedDuopoly+script); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "s.game:") {
			t.Errorf("%s: got %v, want %q", script, err, want)
		}
	}
}
