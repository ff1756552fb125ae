package script

import (
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// parsingWork is about the operations that a byte of a script takes.
const parsingWork = 400

func (x *execution) parse(source *dsl.Source) []*dsl.Statement {
	source.Text, _, _ = transform.String(unicode.BOMOverride(transform.Nop), source.Text) // drops a byte order mark, and decodes UTF-16
	var statements []*dsl.Statement
	var err error
	x.workspace.Pool.Await(parsingWork*min(len(source.Text), dsl.MaxScriptBytes/4), func() { statements, err = dsl.Parse(source) })
	if err != nil {
		pool.Fail(err)
	}
	if !x.Interactive || x.including != nil {
		refuseBare(statements)
	}
	return statements
}

// refuseBare fails at an expression that stands by itself, which only the prompt prints.
func refuseBare(statements []*dsl.Statement) {
	for _, st := range statements {
		refuseBare(st.Body)
		if st.Keyword != "" {
			continue
		}
		if e := st.Values[0]; e.Form == dsl.Name && dsl.Closest(e.Name, dsl.Keywords()) != "" {
			lower.Fail(dsl.UnknownStatement(e.Span))
		}
		if meant := meantObjective(st); meant != nil {
			pool.Fail(meant)
		}
		lower.Fail(st.Errorf("an expression by itself does nothing in a script").
			Fix("Write print %s. To continue the line above, start this one with an operator.", st.Brief()))
	}
}

// meantObjective explains a line such as "min (x - 1)^2", which parses as a call. It is nil for others.
func meantObjective(st *dsl.Statement) error {
	word, rest, _ := strings.Cut(st.Text(), " ")
	if st.Keyword != "" || !strings.HasPrefix(rest, "(") || !slices.Contains([]string{"cost", "payoff"}, dsl.MeantKeyword(word)) {
		return nil
	}
	first := st.Span
	first.End = first.Start + len(word)
	return dsl.UnknownStatement(first)
}

// amended puts the last declaration in front of an indented line that starts with an operator.
func (s *Session) amended(text string) string {
	rest := strings.TrimLeft(text, " \t\u00a0")
	if rest == text || s.last == nil || s.last.Keyword == "keep" || !dsl.Continues(rest) {
		return text
	}
	return s.last.Text() + "\n" + text
}
