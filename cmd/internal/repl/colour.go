package repl

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bestreply/bestreply/dsl"
)

// The ANSI styles.
const (
	bold  = "1"
	faint = "2"
	red   = "31"
	green = "32"
	cyan  = "36"
)

// A palette is true where colour is wanted.
type palette bool

func (p palette) paint(style, text string) string {
	if !p {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

var painted = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*[\pL\pN_]+|"[^"\n]*"?|'[^'\n]*'|#.*`) })

// Paint colours the keyword, text and comment of the line being edited.
func (p palette) Paint(line []rune, _ int) []rune {
	if !p || len(line) == 0 {
		return line
	}
	return []rune(painted().ReplaceAllStringFunc(string(line), func(piece string) string {
		switch {
		case piece[0] == '#':
			return p.paint(faint, piece)
		case piece[0] == '"' || piece[0] == '\'':
			return p.paint(green, piece)
		case slices.Contains(dsl.Keywords(), strings.TrimSpace(piece)):
			return p.paint(cyan, piece)
		}
		return piece
	}))
}
