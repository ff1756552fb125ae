// Package command holds what a command, such as solve or plot, sees of its session and of the API
// above it. Packages script, plot and sheet hold the commands themselves.
package command

import (
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/host"
	"github.com/bestreply/bestreply/runtime/internal/listing"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/study"
	"github.com/bestreply/bestreply/runtime/output"
)

// Host is the API as the statements below it see it.
type Host struct {
	// Export turns one of the engine's values into the API's, computing as much of a result as its
	// report shows. It also takes a *study.Table, a Forecast, a Tuning and a Save.
	Export func(value any, at dsl.Span) any
	// Emit hands over what a command produced.
	Emit func(command string, at dsl.Span, result any)
}

// Forecast stands for the part of the analysis that precedes a play.
type Forecast struct{ View study.View }

// Tuning is what tune found.
type Tuning struct {
	// Names and Values are the params'.
	Names  []string
	Values []lower.Value
	// Objective is the value of Expression there.
	Objective  float64
	Expression string
}

// Save is an output.Save whose rows may fail as the engine does.
type Save struct {
	output.Target
	Columns []string
	Rows    iter.Seq[[]any]
	Value   any
}

// Command is one command at work.
type Command struct {
	Statement *dsl.Statement
	// Scope holds the variables of the loops around it.
	Scope     *lower.Scope
	Workspace *study.Workspace
	Model     *lower.Model
	// Group is the Players declaration of the current group.
	Group *lower.Decl
	Host  Host
}

// Eval gives the value of one of the command's expressions.
func (c *Command) Eval(e *dsl.Expr) lower.Value { return c.Workspace.Eval(c.Model, e, c.Scope) }

// View is the game at an episode.
func (c *Command) View(episode int) study.View { return c.Workspace.View(c.Model, episode) }

// Export is Host.Export at the command's place.
func (c *Command) Export(value any) any { return c.Host.Export(value, c.Statement.Span) }

// Emit is Host.Emit at the command's place.
func (c *Command) Emit(kind string, result any) { c.Host.Emit(kind, c.Statement.Span, result) }

// IsWord reports whether an expression is the given word, and no name of the user's hides it.
func (c *Command) IsWord(e *dsl.Expr, word string) bool {
	_, looped := c.Scope.Find(word)
	return e.Form == dsl.Name && e.Name == word && !looped && c.Model.Get(word) == nil
}

// SweepIn gives the last sweep, with its columns' names, if an expression's value is its rows.
func (c *Command) SweepIn(e *dsl.Expr, value lower.Value) *study.Table {
	d := c.Model.Get(lower.TableKey)
	if d == nil {
		return nil
	}
	table, _ := d.Value.(*study.Table)
	rows, _ := value.(lower.List)
	if c.IsWord(e, "table") || len(rows) > 0 && len(rows) == len(table.Rows) && &rows[0] == &table.Rows[0] {
		return table
	}
	return nil
}

// Target is the file that the command names, which must be in one of the given formats.
func (c *Command) Target(formats ...string) output.Target {
	file := c.Statement.File
	written := lower.Text(file, "the file's name", c.Eval(file))
	format := strings.ToLower(strings.TrimPrefix(path.Ext(written), "."))
	if !slices.Contains(formats, format) {
		last := len(formats) - 1
		lower.Fail(file.Errorf("the name %q gives no format that this command writes", written).
			Fix("End it in .%s or .%s.", strings.Join(formats[:last], ", ."), formats[last]))
	}
	return output.Target{
		Path:    host.Resolve(file.Span, written),
		Format:  format,
		Span:    file.Span,
		Inputs:  listing.Inputs(c.Workspace, c.Model),
		Context: c.Workspace.Pool.Context,
	}
}
