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
	} {
		if _, _, err := plotOf(t, plottedDuopoly+script); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "s.game:") {
			t.Errorf("%s: got %v, want %q", script, err, want)
		}
	}
}
