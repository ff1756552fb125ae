package script

import (
	"fmt"
	"strings"

	"github.com/bestreply/bestreply/runtime/internal/command"
	"github.com/bestreply/bestreply/runtime/internal/host"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/plot"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

// commands holds the statements that show something, by keyword.
var commands = map[string]func(*command.Command){
	"":        printValues,
	"print":   printValues,
	"assert":  assert,
	"analyze": analyze,
	"solve":   solve,
	"play":    play,
	"sweep":   sweep,
	"tune":    tune,
	"plot":    plot.Run,
	"save":    save,
	"show":    show,
	"help":    help,
}

// wordsToPrint is about the memory that the host takes to spell a number, with the copies of that text.
const wordsToPrint = 10

func printValues(c *command.Command) {
	values := make([]any, len(c.Statement.Values))
	for k, e := range c.Statement.Values {
		value := c.Eval(e)
		c.Workspace.Pool.Reserve(wordsToPrint, lower.Size(value))
		values[k] = c.Export(value)
	}
	c.Emit("print", values)
	if w := c.Workspace; w.Doubt != "" && !w.Told {
		w.Told = true
		c.Emit("note", fmt.Sprintf("Note: the best reply of %s was searched, not proved, so results that rest on it are estimated. A narrower box would help.", w.Doubt))
	}
}

func analyze(c *command.Command) {
	c.Emit("analyze", c.Export(study.Analysis{View: c.View(1)}))
}

func solve(c *command.Command) {
	st := c.Statement
	episode := 1
	if st.Value != nil {
		episode = lower.Whole(st.Value.Span, "the episode", c.Eval(st.Value), 1, lower.MaxHorizon+1)
	}
	c.Emit("solve", c.Export(&study.Equilibrium{View: c.View(episode)}))
	c.Workspace.Told = c.Workspace.Doubt != ""
}

func play(c *command.Command) {
	view := c.View(1)
	c.Emit("forecast", c.Export(command.Forecast{View: view}))
	c.Emit("play", c.Export(study.Run{View: view}))
	c.Workspace.Told = c.Workspace.Doubt != ""
}

// mostFailuresShown is how many of a sweep's failed points are explained.
const mostFailuresShown = 10

func sweep(c *command.Command) {
	table := c.Workspace.Sweep(c.Model, c.Statement, c.Scope)
	for _, failure := range table.Failures[:min(len(table.Failures), mostFailuresShown)] {
		var point []string
		cells, _ := lower.Items(table.Rows[failure.Row])
		for k, name := range table.Columns[:table.Swept] {
			point = append(point, name+" = "+lower.Brief(cells[k]))
		}
		c.Emit("warning", fmt.Sprintf("%v (at %s, which gives nil)", host.AsError(c.Statement.Span, failure.Err), strings.Join(point, ", ")))
	}
	if more := len(table.Failures) - mostFailuresShown; more > 0 {
		c.Emit("warning", fmt.Sprintf("%d more points of the sweep failed", more))
	}
	c.Workspace.Pool.Check() // a caller who has left was told that this failed
	c.Model.Set(lower.TableKey, &lower.Decl{Kind: lower.Setting, Name: lower.TableKey, Value: table})
	c.Emit("sweep", c.Export(table))
}

func tune(c *command.Command) {
	st := c.Statement
	found := c.Workspace.Tune(c.Model, st, c.Scope)
	tuning := command.Tuning{Values: found.Values, Objective: found.Objective, Expression: st.Value.Brief()}
	for _, clause := range st.Clauses {
		tuning.Names = append(tuning.Names, clause.Name.Name)
	}
	if found.Stopped != nil {
		c.Emit("warning", "tune was stopped; this is its best setting so far")
		c.Emit("tune", c.Export(tuning))
		pool.Fail(found.Stopped)
	}
	for k, key := range found.Keys {
		study.Assign(c.Model, key, found.Values[k])
	}
	c.Emit("tune", c.Export(tuning))
}
