package output

import (
	"context"
	"iter"

	"github.com/bestreply/bestreply/dsl"
)

// Target is a file that a command asks the host to write.
type Target struct {
	// Path has slashes, and starts where the paths of runtime.Options.Files do. Format is its
	// extension, in lower case and without the dot.
	Path, Format string
	// Span is where the script names it.
	Span dsl.Span
	// Inputs lists the scripts that made the declarations, and the tables they name, read yet or not.
	Inputs []string
	// Context is that of the call that runs the command.
	Context context.Context
}

// Save is the result of the save command. It is valid until runtime.Options.Output returns.
type Save struct {
	Target
	// Columns and Rows are set for "csv", and in "json" for a run or a table. A cell is a float64,
	// bool, string or nil. Each row is overwritten by the next, and an error ends them.
	Columns []string
	Rows    iter.Seq2[[]any, error]
	// Value is set otherwise: as Session.Eval gives it for "json", and the script's text for "game".
	Value any
}
