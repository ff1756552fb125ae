package dsl

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

type tokenKind uint8

const (
	endOfText tokenKind = iota
	newline
	word
	number
	quoted
	operator
	opening
	closing
	comma
	invalid
)

// A token is a piece of script in its plain ASCII spelling. expr's lexer cannot serve: it knows
// neither line ends nor # comments, and one pasted sign loses the whole text.
type token struct {
	Span
	kind tokenKind
	text string
}

func (t token) is(text string) bool { return t.text == text && t.kind != quoted }

// endsOperand reports whether an expression could stop after t.
func (t token) endsOperand() bool {
	return t.kind == word && !t.is("if") || t.kind == number || t.kind == quoted || t.kind == closing
}

// pasted maps the signs of a typeset paper to the language's own.
var pasted = map[rune]string{
	'−': "-", '–': "-", '‐': "-", '‑': "-", '×': "*", '·': "*", '⋅': "*", '∙': "*", '∗': "*", '÷': "/", '∕': "/",
	'≤': "<=", '⩽': "<=", '≥': ">=", '⩾': ">=", '≠': "!=", '∈': "in", 'ˆ': "^",
}

var (
	operatorWords = []string{"in", "and", "or", "not", "else"}
	longOperators = []string{"...", "..", "**", "<=", ">=", "==", "!=", "&&", "||", "//", "/*", ".*", "./", ".^", "~="}
	closingQuotes = map[rune]string{'"': `"`, '\'': "'", '“': "”\"", '”': "”", '„': "“”", '‘': "’'"}
)

func isBlank(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func inWord(r rune) bool { return r == '_' || unicode.IsLetter(r) && r != 'ˆ' || unicode.IsDigit(r) }

// continuesWord also takes the accents that follow a letter as characters of their own.
func continuesWord(r rune) bool { return inWord(r) || unicode.In(r, unicode.Mn, unicode.Mc) }

// exponentLength is the length of the raised digits, perhaps after a raised sign, that text starts with.
func exponentLength(text string) int {
	if text[0] < utf8.RuneSelf {
		return 0
	}
	sign := 0
	if strings.HasPrefix(text, "⁻") || strings.HasPrefix(text, "⁺") {
		sign = len("⁻")
	}
	digits := leading(text[sign:], func(r rune) bool { return strings.ContainsRune("⁰¹²³⁴⁵⁶⁷⁸⁹", r) })
	if digits == 0 {
		return 0
	}
	return sign + digits
}

// leading is the length of the prefix of text whose characters all pass.
func leading(text string, pass func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text, pass))
}

func tokenize(source *Source) []token {
	tokens := make([]token, 0, min(len(source.Text)/3, maxTokens)+3)
	line := 1
	for at := 0; at < len(source.Text) && len(tokens) <= maxTokens; {
		rest := source.Text[at:]
		r, size := utf8.DecodeRuneInString(rest)
		t := token{Span: Span{Source: source, Start: at, Line: line}}
		switch {
		case r == '\n' || r == '\r' && !strings.HasPrefix(rest, "\r\n"):
			t.kind = newline
			line++
		case r == '#':
			at += leading(rest, func(r rune) bool { return r != '\n' && r != '\r' })
			continue
		case isBlank(r):
			at += size
			continue
		case exponentLength(rest) > 0:
			size = exponentLength(rest)
			t.End = at + size
			tokens = append(tokens, token{t.Span, operator, "^"})
			digits, negative := strings.CutPrefix(strings.TrimPrefix(rest[:size], "⁺"), "⁻")
			if negative {
				tokens = append(tokens, token{t.Span, operator, "-"})
			}
			t.kind, t.text = number, norm.NFKC.String(digits)
		default:
			afterOperand := len(tokens) > 0 && tokens[len(tokens)-1].endsOperand() && tokens[len(tokens)-1].End == at
			t.kind, t.text, size = scan(rest, afterOperand)
			if t.kind == operator && inWord(r) && len(tokens) > 0 && tokens[len(tokens)-1].is(".") { // a field's name
				t.kind = word
			}
		}
		at += size
		t.End = at
		tokens = append(tokens, t)
	}
	end := len(strings.TrimRightFunc(source.Text, isBlank))
	line -= strings.Count(source.Text[end:], "\n")
	return append(tokens, token{Span: Span{source, end, end, line}})
}

// scan reads the token that text starts with.
func scan(text string, afterOperand bool) (kind tokenKind, spelling string, size int) {
	r, size := utf8.DecodeRuneInString(text)
	switch {
	case isDigit(r) || r == '.' && len(text) > 1 && isDigit(rune(text[1])):
		size = numberLength(text)
		return number, strings.ReplaceAll(text[:size], "−", "-"), size
	case inWord(r):
		size = leading(text, continuesWord)
		if slices.Contains(operatorWords, text[:size]) {
			return operator, text[:size], size
		}
		return word, norm.NFC.String(text[:size]), size
	case r == '∞':
		return word, "inf", size
	case closingQuotes[r] != "" && (r != '\'' || !afterOperand):
		end := strings.IndexAny(text[size:], closingQuotes[r]+"\r\n")
		if end < 0 || text[size+end] == '\r' || text[size+end] == '\n' {
			return invalid, `"`, size
		}
		_, closer := utf8.DecodeRuneInString(text[size+end:])
		return quoted, text[size : size+end], size + end + closer
	case pasted[r] != "":
		return operator, pasted[r], size
	case strings.ContainsRune("([{", r):
		return opening, text[:1], 1
	case strings.ContainsRune(")]}", r):
		return closing, text[:1], 1
	case r == ',':
		return comma, ",", 1
	}
	for _, long := range longOperators {
		if strings.HasPrefix(text, long) {
			if strayRemedies[long] != "" {
				return invalid, long, len(long)
			}
			return operator, long, len(long)
		}
	}
	if strings.ContainsRune("+-*/^%<>=!?:.", r) {
		return operator, text[:1], 1
	}
	return invalid, text[:size], size
}

func numberLength(text string) int {
	digit := func(r rune) bool { return isDigit(r) || r == '_' }
	size := leading(text, digit)
	if strings.HasPrefix(text[size:], ".") && !strings.HasPrefix(text[size:], "..") {
		size += 1 + leading(text[size+1:], digit)
	}
	if size < len(text) && text[size]|0x20 == 'e' {
		digits := size + 1
		if sign, width := utf8.DecodeRuneInString(text[digits:]); sign == '-' || sign == '+' || sign == '−' {
			digits += width
		}
		if count := leading(text[digits:], isDigit); count > 0 {
			return digits + count
		}
	}
	return size
}

// strayRemedies explains signs that other languages use and this one does not.
var strayRemedies = map[string]string{
	"//":  "Comments start with #. For whole division write floor(a/b).",
	"/*":  "Comments start with # and run to the end of the line.",
	"...": "A range has two dots, as in 1..3. A line that ends in an operator continues by itself.",
	".*":  "Arithmetic already works element by element: write *.",
	"./":  "Arithmetic already works element by element: write /.",
	".^":  "Arithmetic already works element by element: write ^.",
	"~=":  "Write != for \"not equal\".",
	"'":   "Write transpose(A) for a transpose, and dot(a, b) for an inner product.",
	"@":   "Write matmul(A, B), matvec(A, x) or dot(a, b) for a matrix product.",
	";":   "Write one statement a line, and a matrix as [[1, 2], [3, 4]].",
	"|":   "Write abs(x) for an absolute value, and \"or\" between conditions.",
	"&":   "Write \"and\" between conditions.",
	"\\":  "A line continues by itself when it ends in an operator or a bracket is open.",
	`"`:   "Close the quotes on the same line.",
	"√":   "Write sqrt(x).",
	"∑":   "Write sum(j in 1..N, ...).",
}

func (t token) strayError() *Error {
	switch {
	case t.text == `"`:
		return t.Errorf("this text has no closing quote").Fix("%s", strayRemedies[t.text])
	case !utf8.ValidString(t.text):
		return t.Errorf("the script is not UTF-8 text").Fix("Save it with the encoding UTF-8.")
	case strayRemedies[t.text] != "":
		return t.Errorf("%s is not part of the language", t.text).Fix("%s", strayRemedies[t.text])
	}
	return t.Errorf("%q is not part of the language", t.text).Fix("Remove it, or type the plain sign it stands for.")
}

// OneLine joins the lines of one statement and drops its comments.
func OneLine(text string) string {
	var out strings.Builder
	end := 0
	for _, t := range tokenize(&Source{Text: text}) {
		if t.kind == newline || t.kind == endOfText || t.Start < end {
			continue
		}
		if t.Start > end && out.Len() > 0 {
			out.WriteByte(' ')
		}
		out.WriteString(t.Text())
		end = t.End
	}
	return out.String()
}
