package plots

import (
	"bytes"
	"fmt"
	"html"
	"io"
	"regexp"
	"strings"
	"sync"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// flowing is an SVG canvas on which each line of a label is one text element, whose parts follow one
// another. So it can be edited as a whole, and its parts do not collide in a viewer that has other fonts.
type flowing struct {
	*vgsvg.Canvas
	// lines holds the markup of each, in order. vgsvg has written an empty text element in its place.
	lines []string
}

// svgFonts have the same widths, but for the last.
const svgFonts = "Liberation Sans,Arial,Helvetica,sans-serif"

// line writes runs with the given share of them, which is 0, 0.5 or 1, left of a point on their baseline.
func (c *flowing) line(runs []run, at vg.Point, before, size vg.Length) {
	var markup strings.Builder
	anchor := []string{"start", "middle", "end"}[int(2*before)]
	fmt.Fprintf(&markup, `<text x="%.2f" y="%.2f" transform="scale(1, -1)" text-anchor="%s" font-family="%s" font-size="%.4g" fill="#%02x%02[6]x%02[6]x" xml:space="preserve">`,
		at.X, -at.Y, anchor, svgFonts, size, ink.Y)
	var pen vg.Point
	for _, r := range runs {
		attributes := spanAttributes(r, r.at.Sub(pen), size)
		if attributes == "" {
			markup.WriteString(html.EscapeString(r.text))
		} else {
			fmt.Fprintf(&markup, "<tspan%s>%s</tspan>", attributes, html.EscapeString(r.text))
		}
		pen = vg.Point{X: r.end, Y: r.at.Y}
	}
	c.lines = append(c.lines, markup.String()+"</text>")
	c.FillString(regular(), at, "")
}

// spanAttributes says how a run differs from the plain text of its line.
func spanAttributes(r run, shift vg.Point, size vg.Length) (attributes string) {
	if shift.X != 0 {
		attributes += fmt.Sprintf(` dx="%.2f"`, shift.X)
	}
	if shift.Y != 0 {
		attributes += fmt.Sprintf(` dy="%.2f"`, -shift.Y)
	}
	if r.face.Font.Size != size {
		attributes += fmt.Sprintf(` font-size="%.4g"`, r.face.Font.Size)
	}
	if r.face.Font.Style == xfont.StyleItalic {
		attributes += ` font-style="italic"`
	}
	if r.face.Font.Typeface != regular().Font.Typeface {
		attributes += ` font-family="DejaVu Sans,sans-serif"`
	}
	return attributes
}

var emptyText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<text [^>]*></text>`) })

// WriteTo implements io.WriterTo.
func (c *flowing) WriteTo(to io.Writer) (int64, error) {
	var svg bytes.Buffer
	_, _ = c.Canvas.WriteTo(&svg) // a buffer never fails
	line := -1
	n, err := to.Write(emptyText().ReplaceAllFunc(svg.Bytes(), func([]byte) []byte {
		line++
		return []byte(c.lines[line])
	}))
	return int64(n), err
}
