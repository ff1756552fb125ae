// Package dsl turns the text of a .game script into statements and syntax trees, resolves their
// local variables, and says where a mistake lies. What they mean is the runtime's work.
package dsl

import (
	"strings"
	"unicode/utf8"
)

// Source is a named piece of script.
type Source struct {
	Name string
	Text string
	// Dir is the folder that the script's relative paths start from.
	Dir string
}

// Span is a stretch of a Source, in bytes. The zero Span is nowhere.
type Span struct {
	Source     *Source
	Start, End int
	// Line is the line of Start, from 1.
	Line int
}

// Text is the script text that the span covers.
func (s Span) Text() string {
	if s.Source == nil {
		return ""
	}
	return s.Source.Text[s.Start:s.End]
}

// Brief is Text on one line, without comments, shortened to fit a message.
func (s Span) Brief() string {
	const most = 60
	text := []rune(OneLine(s.Text()))
	if len(text) > most {
		return string(text[:most-3]) + "..."
	}
	return string(text)
}

// Column is the column of Start in characters, from 1.
func (s Span) Column() int {
	before, _ := s.around()
	return utf8.RuneCountInString(before) + 1
}

// around splits the span's first line at Start.
func (s Span) around() (before, rest string) {
	if s.Source == nil {
		return "", ""
	}
	before, rest = s.Source.Text[:s.Start], s.Source.Text[s.Start:]
	if end := strings.IndexAny(rest, "\r\n"); end >= 0 {
		rest = rest[:end]
	}
	return strings.TrimPrefix(before[strings.LastIndexAny(before, "\r\n")+1:], "\ufeff"), rest
}

func (s Span) through(last Span) Span {
	s.End = last.End
	return s
}
