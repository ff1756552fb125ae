package plots

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// An atom is a piece of a label: some text or a group, with its accent and its scripts. gonum's TeX
// handler is of no use here, as it sets no scripts.
type atom struct {
	text   string
	italic bool
	group  []atom
	accent accent
	// space is the room on each side, in ems.
	space    float64
	sub, sup []atom
}

// An accent has one character for pictures, which stands alone, and one for terminals, which combines.
type accent struct{ spacing, combining string }

// formulas finds text between dollar signs. As in Pandoc, no space lies just inside them and no digit
// follows, so "$5 to $10" is plain.
var formulas = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\\$|\$(?:[^\s$\\]|\\.|(?:[^\s$\\]|\\.)(?:[^$\\]|\\.)*(?:[^\s$\\]|\\.))\$`)
})

// findFormulas gives the start and end of each formula and each escaped dollar sign.
func findFormulas(label string) (found [][2]int) {
	for from := 0; ; {
		match := formulas().FindStringIndex(label[from:])
		if match == nil {
			return found
		}
		start, end := from+match[0], from+match[1]
		after, _ := utf8.DecodeRuneInString(label[end:])
		if label[start] == '$' && unicode.IsDigit(after) {
			from = start + 1
			continue
		}
		found, from = append(found, [2]int{start, end}), end
	}
}

// parseLabel reads a label. A formula that it cannot read stays as written, and gets a complaint.
func parseLabel(label string) (atoms []atom, complaints []string) {
	from := 0
	for _, at := range findFormulas(label) {
		atoms = append(atoms, atom{text: label[from:at[0]]})
		written := label[at[0]:at[1]]
		from = at[1]
		if written == `\$` {
			atoms = append(atoms, atom{text: "$"})
			continue
		}
		r := &texReader{rest: written[1 : len(written)-1]}
		formula := r.list()
		if r.rest != "" {
			r.fail("a } closes nothing")
		}
		if r.fault != "" {
			formula = []atom{{text: written}}
			complaints = append(complaints, fmt.Sprintf("%s is shown as written: %s", written, r.fault))
		}
		atoms = append(atoms, formula...)
	}
	return append(atoms, atom{text: label[from:]}), complaints
}

// A texReader reads the part of TeX's maths that fits on one line.
type texReader struct {
	rest    string
	upright bool
	// fault is the first thing that was wrong.
	fault string
}

func (r *texReader) fail(fault string) {
	if r.fault == "" {
		r.fault = fault
	}
	r.rest = ""
}

func (r *texReader) accept(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(strings.TrimLeft(r.rest, " "), prefix)
	return found
}

// atEnd reports whether a group ends here.
func (r *texReader) atEnd() bool {
	r.rest = strings.TrimLeft(r.rest, " ")
	return r.rest == "" || r.rest[0] == '}'
}

func (r *texReader) list() (atoms []atom) {
	for !r.atEnd() {
		var a atom
		if !strings.ContainsAny(r.rest[:1], "_^") {
			a = r.atom()
		}
		r.scripts(&a)
		startsTerm := len(atoms) == 0 || atoms[len(atoms)-1].space >= operatorSpace || strings.ContainsAny(atoms[len(atoms)-1].text, "([{,")
		if a.space == operatorSpace && startsTerm { // a sign
			a.space = 0
		}
		atoms = append(atoms, a)
	}
	return atoms
}

func (r *texReader) scripts(a *atom) {
	for {
		switch {
		case r.accept("_"):
			a.sub = append(a.sub, r.atom())
		case r.accept("^"):
			a.sup = append(a.sup, r.atom())
		default:
			return
		}
	}
}

func (r *texReader) atom() atom {
	switch {
	case r.atEnd():
		r.fail("something is missing at the end of a group")
		return atom{}
	case r.accept("{"):
		group := r.list()
		if !r.accept("}") {
			r.fail("a { is never closed")
		}
		return atom{group: group}
	case r.accept(`\`):
		return r.command()
	}
	letter, size := utf8.DecodeRuneInString(r.rest)
	r.rest = r.rest[size:]
	return r.symbol(keyboardSigns.Replace(string(letter)))
}

// The room on each side of a sign, in ems.
const functionSpace, operatorSpace, relationSpace = 0.08, 0.2, 0.27

func (r *texReader) symbol(text string) atom {
	a := atom{text: text}
	letter, _ := utf8.DecodeRuneInString(text)
	switch {
	case unicode.In(letter, unicode.Latin) || unicode.In(letter, unicode.Greek) && unicode.IsLower(letter):
		a.italic = !r.upright
	case strings.ContainsAny(text, "+−×±∓·∪∩"):
		a.space = operatorSpace
	case strings.ContainsAny(text, "=<>≤≥≠≈∼≡∝∈∉⊂⊆→←↦⇒≪≫"):
		a.space = relationSpace
	case text == ",":
		a.text = ", "
	}
	return a
}

func (r *texReader) command() atom {
	length := len(r.rest) - len(strings.TrimLeftFunc(r.rest, unicode.IsLetter))
	if length == 0 {
		_, length = utf8.DecodeRuneInString(r.rest)
	}
	name := r.rest[:length]
	r.rest = r.rest[length:]
	if text, ok := symbols()[name]; ok {
		return r.symbol(text)
	}
	if mark, ok := accents[name]; ok {
		return atom{group: []atom{r.atom()}, accent: mark}
	}
	switch name {
	case "log", "ln", "exp", "min", "max", "arg", "sin", "cos", "tan", "lim", "sup", "inf", "det", "Pr":
		return atom{text: name, space: functionSpace}
	case ",", ";", ":", " ", "quad":
		return atom{text: " "}
	case "left", "right", "big", "Big", "!":
		return atom{}
	case "mathrm", "operatorname", "mathit":
		before := r.upright
		r.upright = name != "mathit"
		defer func() { r.upright = before }()
		return r.atom()
	case "text":
		opened := r.accept("{")
		text, rest, closed := strings.Cut(r.rest, "}")
		r.rest = rest
		if !opened || !closed {
			r.fail(`\text needs braces`)
		}
		return atom{text: text}
	case "mathbb":
		letter := plainText([]atom{r.atom()})
		if doubleStruck[letter] == "" {
			r.fail(`\mathbb has no ` + letter)
		}
		return atom{text: doubleStruck[letter]}
	case "sqrt":
		return atom{group: []atom{{text: "√"}, bracketed(r.atom())}}
	case "frac":
		above := bracketed(r.atom())
		fraction := atom{group: []atom{above, {text: "/"}, bracketed(r.atom())}}
		if r.atEnd() || strings.ContainsAny(r.rest[:1], "+-=<>,)]") {
			return fraction
		}
		return bracketed(fraction) // or what follows would seem to be below the line
	}
	r.fail(`there is no \` + name)
	return atom{}
}

// bracketed puts an operand in brackets, unless it is one symbol or one number.
func bracketed(a atom) atom {
	if len(a.group) <= 1 || strings.Trim(plainText(a.group), "0123456789.") == "" {
		return a
	}
	return atom{group: []atom{{text: "("}, a, {text: ")"}}}
}

// plainText writes atoms for a terminal.
func plainText(atoms []atom) string {
	var out strings.Builder
	for _, a := range atoms {
		text := a.text + plainText(a.group) + a.accent.combining + plainScript("_", a.sub) + plainScript("^", a.sup)
		if a.space >= operatorSpace {
			text = " " + text + " "
		} else if a.space > 0 {
			text += " "
		}
		out.WriteString(text)
	}
	return out.String()
}

func plainScript(sign string, script []atom) string {
	text := strings.ReplaceAll(plainText(script), " ", "")
	switch utf8.RuneCountInString(text) {
	case 0:
		return ""
	case 1:
		return sign + text
	}
	return sign + "(" + text + ")"
}

var (
	keyboardSigns = strings.NewReplacer("-", "−", "'", "′", "~", " ", "*", "∗")
	doubleStruck  = map[string]string{"E": "𝔼", "N": "ℕ", "P": "ℙ", "Q": "ℚ", "R": "ℝ", "Z": "ℤ", "1": "𝟙"}
	accents       = map[string]accent{
		"hat": {"ˆ", "\u0302"}, "widehat": {"ˆ", "\u0302"}, "bar": {"ˉ", "\u0304"}, "overline": {"ˉ", "\u0304"},
		"tilde": {"˜", "\u0303"}, "dot": {"˙", "\u0307"}, "ddot": {"¨", "\u0308"},
	}
)

// symbols maps TeX's names to characters.
var symbols = sync.OnceValue(func() map[string]string {
	words := strings.Fields(`alpha α beta β gamma γ delta δ epsilon ϵ varepsilon ε zeta ζ eta η theta θ vartheta ϑ iota ι kappa κ
		lambda λ mu μ nu ν xi ξ pi π rho ρ sigma σ tau τ upsilon υ phi ϕ varphi φ chi χ psi ψ omega ω
		Gamma Γ Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π Sigma Σ Upsilon Υ Phi Φ Psi Ψ Omega Ω
		le ≤ leq ≤ ge ≥ geq ≥ ne ≠ neq ≠ approx ≈ sim ∼ equiv ≡ propto ∝ ll ≪ gg ≫ in ∈ notin ∉ subset ⊂ subseteq ⊆ cup ∪ cap ∩
		to → rightarrow → leftarrow ← mapsto ↦ Rightarrow ⇒ times × cdot · pm ± mp ∓ circ ∘ ast ∗ star ⋆ dagger † prime ′ top ⊤
		infty ∞ partial ∂ nabla ∇ sum ∑ prod ∏ int ∫ ell ℓ forall ∀ exists ∃ dots … ldots … cdots ⋯
		| ‖ Vert ‖ lVert ‖ rVert ‖ vert | lvert | rvert | mid | langle ⟨ rangle ⟩ { { } } $ $ % % & & # # _ _`)
	table := map[string]string{}
	for k := 0; k < len(words); k += 2 {
		table[words[k]] = words[k+1]
	}
	return table
})
