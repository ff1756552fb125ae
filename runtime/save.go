package runtime

import (
	"context"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/crew"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

// Target is a file that a command asks the host to write.
type Target struct {
	// Path has slashes, and starts where the paths of Options.Files do. Format is its extension,
	// in lower case and without the dot.
	Path, Format string
	// Span is where the script names it.
	Span dsl.Span
	// Inputs lists the scripts that made the declarations, and the tables they name, read yet or not.
	Inputs []string
	// Context is that of the call that runs the command.
	Context context.Context
}

// Save is the Output of the save command. It is valid until Options.Output returns.
type Save struct {
	Target
	// Columns and Rows are set for "csv", and in "json" for a run or a table. A cell is a float64,
	// bool, string or nil. Each row is overwritten by the next, and an error ends them.
	Columns []string
	Rows    iter.Seq2[[]any, error]
	// Value is set otherwise: as Eval gives it for "json", and the script's text for "game".
	Value any
}

func (s *Session) save(st *dsl.Statement, scope *lower.Scope) {
	target := s.target(st.File, scope, "csv", "json", "game")
	if target.Format == "game" && st.Value.Form == dsl.Name && st.Value.Name == "game" {
		s.emit("save", st.Span, &Save{Target: target, Value: s.sourceFor(target)})
		return
	}
	if target.Format == "game" || s.isWord(st.Value, scope, "game") {
		lower.Fail(st.File.Errorf("a .game file holds the game, and only that").Fix(`Write save game to "f.game", or save a result to .csv or .json.`))
	}
	value, save := s.workspace.Eval(&s.model, st.Value, scope), &Save{Target: target}
	run, isRun := value.(study.Run)
	switch table := s.sweepIn(st.Value, scope, value); {
	case isRun:
		save.Columns, save.Rows = s.runSheet(run)
	case table != nil:
		save.Columns, save.Rows = s.sweepSheet(table, st.Span)
	case target.Format == "json":
		save.Value = s.export(value, st.Span)
	default:
		save.Columns, save.Rows = s.valueSheet(st.Value, value)
	}
	s.emit("save", st.Span, save)
}

func (s *Session) sourceFor(target Target) string {
	text, err := s.Source(path.Dir(target.Path))
	if err != nil {
		crew.Fail(err)
	}
	return text
}

func (s *Session) target(file *dsl.Expr, scope *lower.Scope, formats ...string) Target {
	written := lower.Text(file, "the file's name", s.workspace.Eval(&s.model, file, scope))
	format := strings.ToLower(strings.TrimPrefix(path.Ext(written), "."))
	if !slices.Contains(formats, format) {
		last := len(formats) - 1
		lower.Fail(file.Errorf("the name %q gives no format that this command writes", written).
			Fix("End it in .%s or .%s.", strings.Join(formats[:last], ", ."), formats[last]))
	}
	return Target{resolve(file.Span, written), format, file.Span, s.inputs(), s.workspace.Crew.Context}
}

// inputs lists the declarations' scripts and tables. A param is read only when it is needed,
// so the host may not have seen them all.
func (s *Session) inputs() (paths []string) {
	for _, d := range s.statements() {
		if name := d.Span().Source.Name; !slices.Contains(paths, name) {
			paths = append(paths, name)
		}
		for _, e := range d.Statement.Exprs() {
			e.Names(func(call *dsl.Expr) {
				if call.Form != dsl.Call || call.Name != "csv" && call.Name != "neighbors" || len(call.Args) == 0 {
					return
				}
				_ = crew.Catch(func() { // a name that has no value here names no file
					if written, ok := s.workspace.Eval(&s.model, call.Args[0], d.Scope).(string); ok {
						paths = append(paths, resolve(call.Args[0].Span, written))
					}
				})
			})
		}
	}
	return paths
}

// isWord reports whether an expression is the given word, and no name of the user's hides it.
func (s *Session) isWord(e *dsl.Expr, scope *lower.Scope, word string) bool {
	_, looped := scope.Find(word)
	return e.Form == dsl.Name && e.Name == word && !looped && s.model.Get(word) == nil
}

// sweepIn gives the last sweep, with its columns' names, if an expression's value is its rows.
func (s *Session) sweepIn(e *dsl.Expr, scope *lower.Scope, value lower.Value) *study.Table {
	d := s.model.Get(lower.TableKey)
	if d == nil {
		return nil
	}
	table, _ := d.Value.(*study.Table)
	rows, _ := value.(lower.List)
	if s.isWord(e, scope, "table") || len(rows) > 0 && len(rows) == len(table.Rows) && &rows[0] == &table.Rows[0] {
		return table
	}
	return nil
}
