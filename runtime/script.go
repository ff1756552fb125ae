package runtime

import (
	"context"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/host"
	"github.com/bestreply/bestreply/runtime/internal/script"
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

// Exec runs a script as written; see ExecScript.
func (s *Session) Exec(ctx context.Context, name, text string) error {
	return s.ExecScript(ctx, Script{Name: name, Text: text})
}

// ExecScript runs a script's statements in order. The first that fails ends it, and changes
// nothing; those before it stand. A script that cannot be parsed does not start.
func (s *Session) ExecScript(ctx context.Context, script Script) error {
	return s.do(ctx, s.apart, func() { s.statements.Exec(script.internal()) })
}

func (s Script) internal() script.Script {
	return script.Script{
		Name:         s.Name,
		Text:         s.Text,
		Dir:          s.Dir,
		Interactive:  s.Interactive,
		AddDefaults:  s.Mode == WithDefaults,
		SkipCommands: s.Mode >= DeclarationsOnly,
		Check:        s.Mode == CheckOnly,
		Then:         s.Then,
	}
}

// Expression is script text for Set to evaluate, such as "2*pi" or "[1, 2]".
type Expression string

// Set overrides a param, or T or seed, now and in all scripts to come. The value is a number, a
// bool, a string, a slice of those to any depth, or an Expression. Before any script has run, the
// name is checked by the first Exec.
func (s *Session) Set(name string, value any) error {
	s.behind.wait()
	return host.Guard(dsl.Span{}, func() {
		if text, ok := value.(Expression); ok {
			s.statements.SetExpression(name, string(text))
		} else {
			s.statements.Set(name, host.Import(name, value))
		}
	})
}

// Unset ends an override, so that the script's own value holds again.
func (s *Session) Unset(name string) error {
	s.behind.wait()
	return host.Guard(dsl.Span{}, func() { s.statements.Unset(name) })
}

// Source gives the declarations in force as a script that rebuilds them when it is run from the
// folder dir. A kept result is preceded by the game that it came from. The last sweep's table is
// no declaration, and is left out.
func (s *Session) Source(dir string) (text string, err error) {
	s.behind.wait()
	err = host.Guard(dsl.Span{}, func() { text = s.statements.Source(dir) })
	return text, err
}

// Names lists, in alphabetical order, what may follow a result and a dot, such as "run.final" or
// the name of a kept result. For "" it lists the declared names and the results. It computes
// nothing, so it can serve for completion.
func (s *Session) Names(result string) []string {
	s.behind.wait()
	return script.Names(s.workspace, s.statements.Model(), result)
}
