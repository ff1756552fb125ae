package plots

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"image/png"
	"io"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"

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

// textsIn parses an SVG, and lists what its text elements say.
func textsIn(t *testing.T, svg []byte) (texts []string) {
	t.Helper()
	inText := false
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return texts
		} else if err != nil {
			t.Fatal(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if token.Name.Local == "text" {
				inText = true
				texts = append(texts, "")
			}
		case xml.EndElement:
			inText = inText && token.Name.Local != "text"
		case xml.CharData:
			if inText {
				texts[len(texts)-1] += string(token)
			}
		}
	}
}

func TestEveryKindDrawsInEveryFormat(t *testing.T) {
	for _, script := range []string{
		"plot run", "plot replies", "param b = 1e9\nplot replies", "plot run.distance, run.bounds.distance with logx, logy",
		"plot [1]", "plot [0, 0]", "plot [5, 5] with logy", "plot [1, nil, 2]", "plot [1, 2], [nil, nil]", "plot [-1.7e308, 1.7e308]",
		"plot [1.7e308]", "plot [5e-324, 1e308] with logy", "plot [1, 1 + 1e-15]", "plot [0, 5e-324]", "plot [1, 1.0001] with logy",
		"plot map(k in 1..3, k*(1..50))", "plot [1, 4, 2] against [3, 1, 2] with arrows", "plot [[1, 2], [3, nil]] against [5, 6] with points",
		"plot [[1, 2], [-3, 4], [9, 1]] with band, logy", "plot [1, 9, 1] with ylim = [2, 3], xlim = [nil, 2], size = [2, 2]",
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
	const markup = "</text><script>β & 北</script>"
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

func TestALabelWithMathsIsOneTextInSVG(t *testing.T) {
	svg := picture(t, plotOf(t, `plot [1, 2] with xlabel = "speed $\alpha_t$ in $5 to $10"`), "svg")
	if !slices.Contains(textsIn(t, svg), "speed αt in $5 to $10") || !bytes.Contains(svg, []byte(`<tspan font-style="italic">α</tspan><tspan dy="2.00"`)) {
		t.Errorf("got\n%s", svg)
	}
}

func TestMaths(t *testing.T) {
	for label, want := range map[string]string{
		`$x_t^2$`: "x_t^2", `$\beta_{i,t} \le -1$`: "β_(i,t) ≤ −1", `$\frac{a}{b+1}$`: "a/(b + 1)", `$\frac{1}{2}x$`: "(1/2)x",
		`$5 to $10`: "$5 to $10", `\$x\$`: "$x$", `$\text{a b}$`: "a b",
	} {
		atoms, complaints := parseLabel(label)
		if got := plainText(atoms); got != want || complaints != nil {
			t.Errorf("%s: got %q and %q, want %q", label, got, complaints, want)
		}
	}
}

func TestNoLetterIsDroppedInSilence(t *testing.T) {
	for settings, want := range map[string]string{
		`to "f.pdf" with title = "北京"`:                       `lack "北京"`,
		`to "f.png" with labels = ["北"], legend = "outside"`: `lack "北"`,
		`to "f.svg" with title = "北京"`:                       "",
		`to "f.pdf" with title = "Łódź ∇ Ж θ"`:               "",
		`with title = "$\foo$"`:                              `there is no \foo`,
		`with title = "$x^{2$"`:                              "never closed",
		`with title = "` + strings.Repeat("a", 301) + `"`:    "is cut",
	} {
		got := strings.Join(Warnings(plotOf(t, "plot [1, 2] "+settings)), "\n")
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: got %q, want %q", settings, got, want)
		}
	}
}

func TestSizeIsInInches(t *testing.T) {
	config, err := png.DecodeConfig(bytes.NewReader(picture(t, plotOf(t, "plot [1, 2] with size = [3.5, 2]"), "png")))
	if err != nil || config.Width != 1050 || config.Height != 600 {
		t.Errorf("got %d by %d: %v", config.Width, config.Height, err)
	}
}

func TestTheLegendTakesTheFreeCorner(t *testing.T) {
	for script, want := range map[string]vg.Point{"plot 1..9, 2..10": {Y: 1}, "plot 9 - (1..9), 10 - (1..9)": {X: 1, Y: 1}} {
		p := &painter{plot: plotOf(t, script), size: textSize}
		lines := p.linesPanel()
		_, place, found := p.freePlace(legendEntries(p.plot), lines.size, lines.x, lines.y)
		if !found || place != want || lines.key(lines.size) != (vg.Point{}) {
			t.Errorf("%s: the legend is at %v, want %v", script, place, want)
		}
	}
	p := &painter{plot: plotOf(t, "plot sin(1..900), cos(1..900) with ylim = [-1, 1]"), size: textSize}
	if lines := p.linesPanel(); lines.key(lines.size).X == 0 {
		t.Error("the legend lies inside a full plot")
	}
}

func TestLinesDifferInGreyscale(t *testing.T) {
	for count := 2; count <= 8; count++ {
		looks := map[string]bool{}
		for _, s := range stylesOf(plotOf(t, fmt.Sprintf("plot map(k in 1..50, k*(1..%d))", count)), 1) {
			looks[fmt.Sprintf("%v %T", s.Dashes, s.marker)] = true
		}
		if len(looks) != count {
			t.Errorf("%d lines have the looks %v", count, looks)
		}
	}
}

func TestAWordKeepsItsColourAcrossPanels(t *testing.T) {
	// Each panel has two cells of "b", which comes second in one and first in the other, and two of a word of its own.
	const script = "sweep b in [1, 2], c in [1, 2] show b > 1 ? 'b' : 'a', b > 1 ? 'b' : 'c'\nplot table with legend = 'none'"
	svg := string(picture(t, plotOf(t, duopoly+script), "svg"))
	var cells []int
	for word := range 3 {
		r, g, b, _ := wordColor(word).RGBA()
		cells = append(cells, strings.Count(svg, fmt.Sprintf("fill:#%02X%02X%02X", r>>8, g>>8, b>>8)))
	}
	if !slices.Equal(cells, []int{2, 4, 2}) {
		t.Errorf("the words a, b and c colour %v cells", cells)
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
		"0 0.1 0.2 0.3":                     {Max: 0.3},
		"1 2 3":                             {Min: 1, Max: 3, Whole: true},
		"1000 1000.001 1000.002":            {Min: 1000, Max: 1000.0026},
		"0 5e-9 1e-8 1.5e-8":                {Max: 1.5e-8},
		"0.01 0.1 1 10":                     {Min: 0.01, Max: 10, Log: true},
		"1e-15 1e-10 1e-5 1":                {Min: 1e-16, Max: 1, Log: true},
		"-1e308 0 1e308":                    {Min: -1.7e308, Max: 1.7e308},
		"first second third_is_a_long_name": {Min: 1, Max: 3, Names: []string{"first", "second", "third_is_a_long_name"}},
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
