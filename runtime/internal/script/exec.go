package script

import (
	"path"
	"slices"
	"strings"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/command"
	"github.com/bestreply/bestreply/runtime/internal/host"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

const maxIncludeDepth = 32

// Script is text to execute, and how.
type Script struct {
	// Name starts each error's place, and Dir is the folder that the script's paths start from.
	Name, Text, Dir string
	// Interactive is for text typed at a prompt or, with AddDefaults, a whole script from a pipe.
	Interactive bool
	// AddDefaults gives a game that has no commands analyze, solve and play.
	AddDefaults bool
	// SkipCommands runs the declarations alone. Check goes with it, and reports the errors that can
	// be found without solving or playing.
	SkipCommands, Check bool
	// Then, if set, is one of the default commands to run last, even with SkipCommands.
	Then string
}

// defaultCommands are those that can be added to a script.
var defaultCommands = []string{"analyze", "solve", "play"}

// Exec runs a script's statements in order. The first that fails ends it, and changes nothing.
func (s *Session) Exec(script Script) {
	x := &execution{Session: s, Script: script}
	source := &dsl.Source{Name: script.Name, Text: script.Text, Dir: script.Dir}
	if script.Interactive {
		source.Text = s.amended(source.Text)
	}
	statements := x.parse(source)
	if !script.Interactive {
		s.checkOverrides(statements)
	}
	x.block(statements, nil)
	if !x.atPrompt() {
		s.checkOverrides(nil)
	}
	x.finish()
}

// An execution is one call of Exec.
type execution struct {
	*Session
	Script
	// commands counts the commands met, run or not.
	commands int
	// including holds the files being included, outermost first.
	including []*dsl.Source
	// unchecked holds the names whose values a check cannot know.
	unchecked []string
}

// atPrompt reports whether a person is there to read notes on each declaration.
func (x *execution) atPrompt() bool { return x.Interactive && !x.AddDefaults }

func (x *execution) block(statements []*dsl.Statement, scope *lower.Scope) {
	for _, st := range statements {
		undo := func() {}
		if st.Keyword == "for" || st.Keyword == "include" {
			model, state := x.model.Snapshot(), x.declarations
			undo = func() { x.model, x.declarations = model, state }
		}
		studied := x.workspace.Studied
		err := host.Guard(st.Span, func() { x.statement(st, scope) })
		if err != nil {
			undo()
			if meant := meantObjective(st); meant != nil && x.workspace.Pool.Context.Err() == nil {
				err = meant
			}
			pool.Fail(err)
		}
		for _, warning := range x.workspace.Shortfalls.Take() {
			x.host.Emit("warning", warning.Span, warning.Error())
		}
		if x.workspace.Studied != studied {
			x.readUpTo = x.order
		}
	}
}

func (x *execution) statement(st *dsl.Statement, scope *lower.Scope) {
	outer := x.running.Swap(st)
	defer x.running.Store(outer)
	x.workspace.Pool.Check()
	if x.Check {
		replaced := x.check(st, scope)
		if replaced {
			return
		}
	}
	switch {
	case st.IsDeclaration():
		x.declare(st, scope)
	case st.Keyword == "for":
		x.loop(st, scope)
	case st.Keyword == "include":
		x.include(st, scope)
	case st.Keyword == "reset":
		x.reset()
	case x.SkipCommands:
		x.commands++
		x.readUpTo = x.order
	default:
		x.commands++
		commands[st.Keyword](&command.Command{
			Statement: st, Scope: scope, Workspace: x.workspace, Model: &x.model, Group: x.group, Host: x.host,
		})
	}
}

func (x *execution) loop(st *dsl.Statement, scope *lower.Scope) {
	checkName(st.Name)
	list := x.workspace.Eval(&x.model, st.Value, scope)
	items, ok := lower.Items(list)
	if !ok {
		lower.Fail(st.Value.Errorf("for runs over a list, not %s", lower.Describe(list)).Fix("Write a range as 1..N."))
	}
	if x.Check {
		items = items[:min(len(items), 1)]
	}
	for _, item := range items {
		x.workspace.Pool.Check()
		x.block(st.Body, scope.With(st.Name.Name, item))
	}
}

func (x *execution) include(st *dsl.Statement, scope *lower.Scope) {
	written := lower.Text(st.File, "the file's name", x.workspace.Eval(&x.model, st.File, scope))
	name := host.Resolve(st.File.Span, written)
	text := string(x.workspace.Read(st.File.Span, written))
	var names []string
	circular := false
	for _, outer := range x.including {
		names = append(names, outer.Name)
		// Through a link, paths that clean to the same may lead to different files.
		circular = circular || path.Clean(outer.Name) == path.Clean(name) && outer.Text == text
	}
	if circular {
		lower.Fail(st.Errorf("%s includes itself: %s", written, strings.Join(append(names, name), " → ")).Fix("Move what they share to a third file."))
	}
	if len(x.including) >= maxIncludeDepth {
		lower.Fail(st.Errorf("files are included more than %d deep, the limit", maxIncludeDepth).Fix("Include them side by side."))
	}
	outer := x.including
	source := &dsl.Source{Name: name, Text: text, Dir: host.Dir(name)}
	defer func() { x.including = outer }()
	x.including = append(x.including, source)
	x.block(x.parse(source), nil)
}

// finish runs the commands that are added to the script.
func (x *execution) finish() {
	groups := x.model.Structure().Groups
	var added []string
	switch {
	case x.Then != "":
		added = []string{x.Then}
	case x.commands == 0 && len(groups) > 0 && (x.AddDefaults || x.Check):
		added = defaultCommands
	}
	at := dsl.Span{Source: &dsl.Source{Name: x.Name, Text: x.Text}, Line: 1}
	if len(groups) > 0 {
		at = groups[0].Players.Span()
	}
	if x.Check {
		host.At(at, x.checkAll)
	} else {
		x.SkipCommands = false
	}
	for _, keyword := range added {
		if !slices.Contains(defaultCommands, keyword) {
			lower.Fail(dsl.Span{}.Errorf("%q cannot follow a script", keyword).Fix("Use analyze, solve or play."))
		}
		x.block([]*dsl.Statement{{Span: at, Keyword: keyword}}, nil)
	}
}
