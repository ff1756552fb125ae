// Package script executes statements. Declarations change a session's model, and commands hand
// what they find to the API above, through a command.Host.
package script

import (
	"maps"
	"sync/atomic"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/command"
	"github.com/bestreply/bestreply/runtime/internal/listing"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/study"
	"github.com/bestreply/bestreply/runtime/output"
)

// Session is a model, with what statements need to know in order to change it. Its methods fail
// by pool.Fail.
type Session struct {
	workspace *study.Workspace
	host      command.Host
	model     lower.Model
	// overrides holds the values that beat a script's own, by the model's key.
	overrides map[string]*override
	declarations
	// running is the statement in hand, which another goroutine may ask for.
	running atomic.Pointer[dsl.Statement]
}

// declarations is what a session knows of its declarations, beside the model itself.
type declarations struct {
	// order counts them, and readUpTo is the count when a result was last read.
	order, readUpTo int
	// group is the Players declaration of the current group.
	group *lower.Decl
	// last is the latest declaration, which the prompt's next line may amend.
	last *dsl.Statement
	// constraints numbers those that have no name.
	constraints int
	// everDeclared holds the overridden names that a script has declared, even if since dropped.
	everDeclared map[string]bool
}

// NewSession starts a session with no declarations.
func NewSession(workspace *study.Workspace, host command.Host) *Session {
	return &Session{workspace: workspace, host: host, overrides: map[string]*override{}}
}

// Copy gives a session with the same declarations and overrides, which changes apart from this one.
func (s *Session) Copy(workspace *study.Workspace, host command.Host) *Session {
	copied := &Session{workspace: workspace, host: host, model: s.model.Snapshot(), overrides: maps.Clone(s.overrides), declarations: s.declarations}
	copied.everDeclared = maps.Clone(s.everDeclared)
	return copied
}

// Sheet lays the value of an expression out as save does for a .csv file.
func (s *Session) Sheet(e *dsl.Expr) *command.Save {
	sheet := &command.Save{Target: output.Target{Format: "csv"}}
	statement := &dsl.Statement{Span: e.Span, Keyword: "save", Value: e}
	saveValue(&command.Command{Statement: statement, Workspace: s.workspace, Model: &s.model, Group: s.group, Host: s.host}, sheet)
	return sheet
}

// Running gives the place of the statement in hand, if any, and whether that has something to report once it is stopped.
func (s *Session) Running() (at dsl.Span, reports bool) {
	st := s.running.Load()
	if st == nil {
		return dsl.Span{}, false
	}
	return st.Span, st.Keyword == "tune"
}

// Model holds the declarations in force.
func (s *Session) Model() *lower.Model { return &s.model }

// Source gives them as a script to be run from the folder dir.
func (s *Session) Source(dir string) string {
	return listing.Source(s.workspace, &s.model, s.group, dir)
}

func (s *Session) note(at dsl.Span, text string) { s.host.Emit("note", at, text) }
