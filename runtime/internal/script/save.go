package script

import (
	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/command"
	"github.com/bestreply/bestreply/runtime/internal/host"
	"github.com/bestreply/bestreply/runtime/internal/listing"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/sheet"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

func save(c *command.Command) {
	st := c.Statement
	result := &command.Save{Target: c.Target("csv", "json", "game")}
	switch {
	case result.Format == "game" && st.Value.Form == dsl.Name && st.Value.Name == "game":
		result.Value = listing.Source(c.Workspace, c.Model, c.Group, host.Dir(result.Path))
	case result.Format == "game" || c.IsWord(st.Value, "game"):
		lower.Fail(st.File.Errorf("a .game file holds the game, and only that").Fix(`Write save game to "f.game", or save a result to .csv or .json.`))
	default:
		saveValue(c, result)
	}
	c.Emit("save", c.Export(result))
}

// saveValue gives a run or a sweep as rows in either format, and anything else as rows for csv only.
func saveValue(c *command.Command, result *command.Save) {
	e := c.Statement.Value
	value := c.Eval(e)
	run, isRun := value.(study.Run)
	table := c.SweepIn(e, value)
	switch {
	case isRun:
		result.Columns, result.Rows = sheet.OfRun(c.Workspace, run)
	case table != nil:
		result.Columns, result.Rows = sheet.OfTable(c.Workspace.Pool, sheet.ReadTable(c, table, c.Statement.Span))
	case result.Format == "json":
		result.Value = c.Export(value)
	default:
		result.Columns, result.Rows = sheet.OfValue(c, e, value)
	}
}
