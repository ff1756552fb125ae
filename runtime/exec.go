package runtime

import (
	"context"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/crew"
	"github.com/bestreply/bestreply/runtime/internal/lower"
)

// Mode says which of a script's commands run.
type Mode int

// The modes.
const (
	// AsWritten runs the script's own commands.
	AsWritten Mode = iota
	// WithDefaults does too, and gives a game that has none analyze, solve and play.
	WithDefaults
	// DeclarationsOnly skips them.
	DeclarationsOnly
	// CheckOnly skips them, but reports the errors that can be found without solving or playing.
	CheckOnly
)

// Script is text to execute.
type Script struct {
	// Name starts each error's place.
	Name string
	Text string
	// Dir is the folder, within Options.Files, that the script's paths start from.
	Dir  string
	Mode Mode
	// Interactive is for text typed at a prompt: a bare expression prints, a declaration notes
	// what it replaces, and an indented line that starts with an operator amends the last one.
	// With the mode WithDefaults the text is a whole script from a pipe, which gets no such notes.
	Interactive bool
	// Then, if set, is a command to run last: "analyze", "solve" or "play".
	Then string
}

const maxIncludeDepth = 32

// Exec runs a script as written; see ExecScript.
func (s *Session) Exec(ctx context.Context, name, text string) error {
	return s.ExecScript(ctx, Script{Name: name, Text: text})
}

// ExecScript runs a script's statements in order. The first that fails ends it, and changes
// nothing; those before it stand. A script that cannot be parsed does not start.
func (s *Session) ExecScript(ctx context.Context, script Script) error {
	return s.do(ctx, func() {
		x := &execution{Session: s, Script: script}
		if script.Interactive {
			script.Text = s.amended(script.Text)
		}
		statements := x.parse(&dsl.Source{Name: script.Name, Text: script.Text, Dir: script.Dir})
		if !script.Interactive {
			s.checkOverrides(statements)
		}
		x.block(statements, nil)
		if !script.Interactive || script.Mode == WithDefaults {
			s.checkOverrides(nil)
		}
		x.finish()
	})
}

// An execution is one call of ExecScript.
type execution struct {
	*Session
	Script
	commands  int
	including []string
	// unchecked holds the names whose values CheckOnly cannot know.
	unchecked []string
}

// atPrompt reports whether a person is there to read notes on each declaration.
func (x *execution) atPrompt() bool { return x.Interactive && x.Mode != WithDefaults }

func (x *execution) parse(source *dsl.Source) []*dsl.Statement {
	source.Text, _, _ = transform.String(unicode.BOMOverride(transform.Nop), source.Text)
	statements, err := dsl.Parse(source)
	if err != nil {
		crew.Fail(err)
	}
	var refuseBare func([]*dsl.Statement)
	refuseBare = func(statements []*dsl.Statement) {
		for _, st := range statements {
			if refuseBare(st.Body); st.Keyword != "" {
				continue
			}
			if e := st.Values[0]; e.Form == dsl.Name && dsl.Closest(e.Name, dsl.Keywords()) != "" {
				lower.Fail(dsl.UnknownStatement(e.Span))
			}
			if meant := meantObjective(st); meant != nil {
				crew.Fail(meant)
			}
			lower.Fail(st.Errorf("an expression by itself does nothing in a script").Fix("Write print %s. To continue the line above, start this one with an operator.", st.Brief()))
		}
	}
	if !x.Interactive || x.including != nil {
		refuseBare(statements)
	}
	return statements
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

func (x *execution) block(statements []*dsl.Statement, scope *lower.Scope) {
	for _, st := range statements {
		undo := func() {}
		if st.Keyword == "for" || st.Keyword == "include" {
			model, state := x.model.Snapshot(), x.declarations
			undo = func() { x.model, x.declarations = model, state }
		}
		studied := x.workspace.Studied
		if err := located(st.Span, func() { x.statement(st, scope) }); err != nil {
			undo()
			if meant := meantObjective(st); meant != nil && x.workspace.Crew.Context.Err() == nil {
				err = meant
			}
			crew.Fail(err)
		}
		if x.workspace.Studied != studied {
			x.readUpTo = x.order
		}
	}
}

func (x *execution) statement(st *dsl.Statement, scope *lower.Scope) {
	x.workspace.Crew.Check()
	switch {
	case x.Mode == CheckOnly && x.check(st, scope):
	case st.IsDeclaration():
		x.declare(st, scope)
	case st.Keyword == "for":
		x.loop(st, scope)
	case st.Keyword == "include":
		x.include(st, scope)
	case st.Keyword == "reset":
		x.reset()
	case x.Mode >= DeclarationsOnly:
		x.commands, x.readUpTo = x.commands+1, x.order
	default:
		x.commands++
		commands[st.Keyword](x.Session, st, scope)
	}
}

func (x *execution) loop(st *dsl.Statement, scope *lower.Scope) {
	x.checkName(st.Name)
	list := x.workspace.Eval(&x.model, st.Value, scope)
	items, ok := lower.Items(list)
	if !ok {
		lower.Fail(st.Value.Errorf("for runs over a list, not %s", lower.Describe(list)).Fix("Write a range as 1..N."))
	}
	if x.Mode == CheckOnly {
		items = items[:min(len(items), 1)]
	}
	for _, item := range items {
		x.workspace.Crew.Check()
		x.block(st.Body, scope.With(st.Name.Name, item))
	}
}

func (x *execution) include(st *dsl.Statement, scope *lower.Scope) {
	written := lower.Text(st.File, "the file's name", x.workspace.Eval(&x.model, st.File, scope))
	name := resolve(st.File.Span, written)
	if slices.Contains(x.including, name) {
		lower.Fail(st.Errorf("%s includes itself: %s", written, strings.Join(append(x.including, name), " → ")).Fix("Move what they share to a third file."))
	}
	if len(x.including) >= maxIncludeDepth {
		lower.Fail(st.Errorf("files are included more than %d deep, the limit", maxIncludeDepth).Fix("Include them side by side."))
	}
	text := string(x.readFile(st.File.Span, written))
	outer := x.including
	defer func() { x.including = outer }()
	x.including = append(x.including, name)
	x.block(x.parse(&dsl.Source{Name: name, Text: text, Dir: path.Dir(name)}), nil)
}

// finish runs what the mode adds to the script.
func (x *execution) finish() {
	groups := x.model.Structure().Groups
	var added []string
	switch {
	case x.Then != "":
		added = []string{x.Then}
	case x.commands == 0 && len(groups) > 0 && (x.Mode == WithDefaults || x.Mode == CheckOnly):
		added = []string{"analyze", "solve", "play"}
	}
	at := dsl.Span{Source: &dsl.Source{Name: x.Name, Text: x.Text}, Line: 1}
	if len(groups) > 0 {
		at = groups[0].Players.Span()
	}
	if x.Mode == CheckOnly {
		if err := located(at, x.checkAll); err != nil {
			crew.Fail(err)
		}
	} else {
		x.Mode = AsWritten
	}
	for _, keyword := range added {
		if !slices.Contains([]string{"analyze", "solve", "play"}, keyword) {
			lower.Fail(dsl.Span{}.Errorf("%q cannot follow a script", keyword).Fix("Use analyze, solve or play."))
		}
		x.block([]*dsl.Statement{{Span: at, Keyword: keyword}}, nil)
	}
}
