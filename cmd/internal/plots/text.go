package plots

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"codeberg.org/go-fonts/dejavu/dejavusans"
	"codeberg.org/go-fonts/liberation/liberationsansitalic"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	xfont "golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/text/unicode/norm"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"

	"github.com/bestreply/bestreply/runtime"
)

func lazyFace(typeface font.Typeface, style xfont.Style, data []byte) func() font.Face {
	return sync.OnceValue(func() font.Face {
		face, _ := opentype.Parse(data) // it is part of the program
		return font.Face{Font: font.Font{Typeface: typeface, Variant: "Sans", Style: style}, Face: face}
	})
}

var (
	regular = lazyFace("Liberation", xfont.StyleNormal, liberationsansregular.TTF)
	italic  = lazyFace("Liberation", xfont.StyleItalic, liberationsansitalic.TTF)
	// spare has the signs and alphabets that the others lack.
	spare = lazyFace("DejaVu", xfont.StyleNormal, dejavusans.TTF)
)

// faceFor is the first face that has a letter. Scripts that run from the right would come out
// backwards, and count as missing.
func faceFor(letter rune, isItalic bool) (face font.Face, found bool) {
	faces := []func() font.Face{italic, regular, spare}
	if !isItalic {
		faces = faces[1:]
	}
	for _, each := range faces {
		index, _ := each().Face.GlyphIndex(nil, letter)
		if index != 0 && !unicode.In(letter, unicode.Arabic, unicode.Hebrew, unicode.Nko) {
			return each(), true
		}
	}
	return regular(), false
}

// mostLetters is the length of the longest label.
const mostLetters = 300

// clean shortens a user's text, and blanks the characters that a terminal would obey or XML refuse.
func clean(text string) string {
	runes := []rune(norm.NFC.String(text))
	for k, r := range runes {
		if !unicode.IsGraphic(r) {
			runes[k] = ' '
		}
	}
	if len(runes) > mostLetters {
		runes = append(runes[:mostLetters-1], '…')
	}
	return string(runes)
}

// labelsOf lists the texts that a plot may show.
func labelsOf(plot *runtime.Plot) []string {
	labels := slices.Concat([]string{plot.Title, plot.X.Label, plot.Y.Label}, plot.X.Names, plot.Y.Names)
	for _, line := range legendEntries(plot) {
		labels = append(labels, plot.Lines[line].Name)
	}
	for _, heat := range plot.Maps {
		labels = append(append(labels, heat.Scale.Label), heat.Scale.Names...)
	}
	return labels
}

// Warnings says what of a plot's text will not appear as it was meant.
func Warnings(plot *runtime.Plot) (warnings []string) {
	const mostNamed = 20
	var missing []rune
	for _, label := range labelsOf(plot) {
		if letters := []rune(label); len(letters) > mostLetters {
			warnings = append(warnings, fmt.Sprintf("the label %q... is cut at %d letters", string(letters[:mostNamed]), mostLetters))
		}
		atoms, complaints := parseLabel(clean(label))
		warnings = append(warnings, complaints...)
		if plot.Target == nil || plot.Target.Format == "svg" {
			continue
		}
		for _, letter := range plainText(atoms) {
			if _, found := faceFor(letter, false); !found && len(missing) < mostNamed && !slices.Contains(missing, letter) {
				missing = append(missing, letter)
			}
		}
	}
	if missing != nil {
		warnings = append(warnings, fmt.Sprintf("the fonts lack %q, so the picture has boxes there; an .svg file keeps every letter", string(missing)))
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}

// A run is text in one face, at an offset from the start of its line.
type run struct {
	text string
	face font.Face
	at   vg.Point
	// end is where the next letter would go.
	end vg.Length
}

// A setter turns atoms into runs.
type setter struct {
	runs []run
	// keepsMissing leaves a letter that no face has to the viewer's fonts.
	keepsMissing bool
}

// The size and the shifts of scripts, and the lift of an accent over a tall letter, as shares of the size of their base.
const scriptScale, subDrop, supRise, tallLift = 0.72, 0.2, 0.38, 0.2

// set adds atoms from a point on, and returns where they end. Signs in scripts get no room.
func (s *setter) set(atoms []atom, at vg.Point, size vg.Length, inScript bool) vg.Length {
	for _, a := range atoms {
		space := vg.Length(a.space) * size
		if inScript {
			space, a.text = 0, strings.TrimSuffix(a.text, " ")
		}
		at.X += space
		start := at.X
		at.X = s.letters(a.text, a.italic, at, size)
		at.X = s.set(a.group, at, size, inScript)
		if a.accent.spacing != "" {
			s.accent(a, vg.Point{X: (start + at.X) / 2, Y: at.Y}, size)
		}
		below := s.set(a.sub, at.Sub(vg.Point{Y: subDrop * size}), scriptScale*size, true)
		above := at.X
		if a.sup != nil {
			above = s.set(a.sup, at.Add(vg.Point{X: 0.06 * size, Y: supRise * size}), scriptScale*size, true)
		}
		at.X = max(below, above) + space
	}
	return at.X
}

func (s *setter) accent(a atom, centre vg.Point, size vg.Length) {
	const short, slant = "acegmnopqrsuvwxyzαγεϵηικμνπρστυφχω", 0.1
	if !strings.Contains(short, plainText(a.group)) {
		centre.Y += tallLift * size
	}
	face := regular()
	face.Font.Size = size
	centre.X += slant*size - face.Width(a.accent.spacing)/2
	s.letters(a.accent.spacing, false, centre, size)
}

func (s *setter) letters(text string, isItalic bool, at vg.Point, size vg.Length) vg.Length {
	for _, letter := range text {
		face, found := faceFor(letter, isItalic)
		face.Font.Size = size
		if !found && !s.keepsMissing {
			letter = '□'
		}
		last := len(s.runs) - 1
		if last < 0 || s.runs[last].face != face || s.runs[last].end != at.X || s.runs[last].at.Y != at.Y {
			s.runs = append(s.runs, run{face: face, at: at})
			last++
		}
		r := &s.runs[last]
		if !found && s.keepsMissing {
			at.X += size
		} else {
			at.X += advance(face, r.text, letter)
		}
		r.text += string(letter)
		r.end = at.X
	}
	return at.X
}

// advance is the width of a letter after some text, with their kerning.
func advance(face font.Face, text string, letter rune) vg.Length {
	_, size := utf8.DecodeLastRuneInString(text)
	before := text[len(text)-size:]
	return face.Width(before+string(letter)) - face.Width(before)
}

// widerFont leaves room for DejaVu Sans, which a viewer falls back on for want of the fonts named.
const widerFont = 1.18

func (p *painter) typeset(label string, size vg.Length) (runs []run, width vg.Length) {
	atoms, _ := parseLabel(clean(label))
	s := setter{keepsMissing: p.viewerSets}
	width = s.set(atoms, vg.Point{}, size, false)
	if p.viewerSets {
		width *= widerFont
	}
	return s.runs, width
}

func (p *painter) width(label string) vg.Length {
	_, width := p.typeset(label, p.size)
	return width
}

// text centres a line of text on a point's height, with the given share of it left of the point.
func (p *painter) text(label string, at vg.Point, before vg.Length) {
	p.sizedText(label, at, before, p.size)
}

func (p *painter) sizedText(label string, at vg.Point, before, size vg.Length) {
	runs, width := p.typeset(label, size)
	at.Y -= 0.35 * size
	if p.svg != nil && runs != nil {
		p.svg.line(runs, at, before, size)
		return
	}
	at.X -= before * width
	p.SetColor(ink)
	for _, r := range runs {
		p.FillString(r.face, at.Add(r.at), r.text)
	}
}

// wrap breaks a label into lines at the spaces outside its formulas.
func (p *painter) wrap(label string, room, size vg.Length) (lines []string) {
	label = clean(label)
	formulas := findFormulas(label)
	start, end := 0, 0
	for k, letter := range label + " " {
		inFormula := func(at [2]int) bool { return at[0] < k && k < at[1] }
		if letter != ' ' || slices.ContainsFunc(formulas, inFormula) {
			continue
		}
		if _, width := p.typeset(label[start:k], size); width > room && end > start {
			lines = append(lines, label[start:end])
			start = end + 1
		}
		end = k
	}
	if start < len(label) {
		lines = append(lines, label[start:])
	}
	return lines
}

// leading is the distance between lines, as a share of their size.
const leading = 1.25

// height is that of a paragraph.
func (p *painter) height(label string, room, size vg.Length) vg.Length {
	return vg.Length(len(p.wrap(label, room, size))) * leading * size
}

// paragraph centres a label below a point. A word too long for the room shrinks to fit.
func (p *painter) paragraph(label string, top vg.Point, room, size vg.Length) {
	for k, line := range p.wrap(label, room, size) {
		_, width := p.typeset(line, size)
		centre := top.Sub(vg.Point{Y: (vg.Length(k) + 0.5) * leading * size})
		p.sizedText(line, centre, 0.5, size*min(1, room/width))
	}
}

// turned paints with the origin at a point, and the axes turned anticlockwise.
func (p *painter) turned(origin vg.Point, angle float64, paint func()) {
	p.Push()
	defer p.Pop()
	p.Translate(origin)
	p.Rotate(angle)
	paint()
}
