package plots

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image/png"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/bestreply/bestreply/runtime"
)

const duopoly = `param b = 0.5
param c = 1
players 2
  action x in [-inf, inf] start i
  cost x[i]*(x[i]/2 + b*x[-i] - c)
`

func plotOf(t testing.TB, script string) (plot *runtime.Plot) {
	t.Helper()
	session := runtime.NewSession(runtime.Options{Output: func(output runtime.Output) error {
		plot, _ = output.Result.(*runtime.Plot)
		return nil
	}})
	if err := session.Exec(t.Context(), "s.game", script); err != nil {
		t.Fatal(err)
	}
	return plot
}

func picture(t *testing.T, plot *runtime.Plot, format string) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := Write(&out, plot, format); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// textsIn parses an SVG, and lists its texts.
func textsIn(t *testing.T, svg []byte) (texts []string) {
	t.Helper()
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return texts
		} else if err != nil {
			t.Fatal(err)
		}
		if text, ok := token.(xml.CharData); ok && strings.TrimSpace(string(text)) != "" {
			texts = append(texts, string(text))
		}
	}
}

func TestEveryKindDrawsInEveryFormat(t *testing.T) {
	for _, script := range []string{
		"plot run", "plot replies", "param b = 1e9\nplot replies", "plot run.distance, run.bounds.distance with logx, logy",
		"plot [1]", "plot [0, 0]", "plot [5, 5] with logy", "plot [1, nil, 2]", "plot [1, 2], [nil, nil]", "plot [-1.7e308, 1.7e308]",
		"plot [1.7e308]", "plot [5e-324, 1e308] with logy", "plot [1, 1 + 1e-15]", "plot [0, 5e-324]", "plot [1, 1.0001] with logy",
		"plot map(k in 1..3, k*(1..50))",
		"sweep b in [0.1] show b\nplot table", "sweep b in ['one', 'two'] show 1\nplot table",
		"sweep b in [1], c in [1] show 1\nplot table", "sweep b in [0, 0.1, 2], c in [1, 10] show 1/b, b < c, c\nplot table with logx, logz",
	} {
		t.Run(script, func(t *testing.T) {
			plot := plotOf(t, duopoly+script)
			text, svg, pdf := Text(plot), picture(t, plot, "svg"), picture(t, plot, "pdf")
			if !strings.Contains(text, plot.X.Label) || !strings.Contains(text, "┤") || !slices.Contains(textsIn(t, svg), plot.X.Label) {
				t.Errorf("an axis is not labelled:\n%s", text)
			}
			if all := text + string(svg); strings.Contains(all, "NaN") || strings.Contains(all, "Inf") {
				t.Errorf("a number was lost:\n%s", text)
			}
			if _, err := png.DecodeConfig(bytes.NewReader(picture(t, plot, "png"))); err != nil || !bytes.HasPrefix(pdf, []byte("%PDF")) {
				t.Errorf("bad PNG or PDF: %v", err)
			}
		})
	}
}

func TestUserTextStaysText(t *testing.T) {
	const markup = "</text><script>β & $x$</script>"
	plot := plotOf(t, "plot [1, 2], [2, 1]")
	plot.Title, plot.X.Label, plot.Lines[0].Name, plot.Lines[1].Name = markup, markup, markup, "a\x1b[2J\x00"
	texts := textsIn(t, picture(t, plot, "svg"))
	if others := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == markup }); len(texts)-len(others) != 3 {
		t.Errorf("texts are %q", texts)
	}
	if strings.ContainsAny(Text(plot), "\x1b\x00") {
		t.Error("control characters reach the terminal")
	}
}

func TestTerminalPutsNumbersBesideTheirTicks(t *testing.T) {
	lines := strings.Split(Text(plotOf(t, "plot [1000, 1000, 10, 10, 1] with logy")), "\n")
	for _, start := range []string{"1000 ┤─────", "  10 ┤" + strings.Repeat(" ", 31) + "╰─────"} {
		if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, start) }) {
			t.Errorf("no line starts %q:\n%s", start, strings.Join(lines, "\n"))
		}
	}
}

func TestTicks(t *testing.T) {
	for want, axis := range map[string]runtime.Axis{
		"0 0.1 0.2 0.3":               {Max: 0.3},
		"1 2 3":                       {Min: 1, Max: 3, Whole: true},
		"1000 1000.001 1000.002":      {Min: 1000, Max: 1000.0026},
		"0 5e-9 1e-8 1.5e-8":          {Max: 1.5e-8},
		"0.01 0.1 1 10":               {Min: 0.01, Max: 10, Log: true},
		"1e-15 1e-10 1e-5 1":          {Min: 1e-16, Max: 1, Log: true},
		"-1e308 0 1e308":              {Min: -1.7e308, Max: 1.7e308},
		"first second third_is_a_lo…": {Min: 1, Max: 3, Names: []string{"first", "second", "third_is_a_long_name"}},
	} {
		var labels []string
		for _, each := range newScale(axis, 0).ticks(5) {
			labels = append(labels, each.label)
		}
		if got := strings.Join(strings.Fields(strings.Join(labels, " ")), " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// BenchmarkMillionEpisodes compiles, plays, thins and draws a game that never settles.
func BenchmarkMillionEpisodes(b *testing.B) {
	const game = "players 2\naction x in [-9, 9]\ncost (x[i] - 0.3*x[-i] - sin(t*i/30000) - sin(t)/3)^2\nhorizon 1000000\n"
	for _, what := range []string{"run", "run.x", "run.distance"} {
		for _, format := range []string{"terminal", "svg", "png", "pdf"} {
			b.Run(what+"/"+format, func(b *testing.B) {
				for b.Loop() {
					if plot := plotOf(b, game+"plot "+what); format == "terminal" {
						Text(plot)
					} else if err := Write(io.Discard, plot, format); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
