package runtime

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

// commands holds the statements that show something, by keyword.
var commands = map[string]func(*Session, *dsl.Statement, *lower.Scope){
	"":        (*Session).print,
	"print":   (*Session).print,
	"assert":  (*Session).assert,
	"analyze": (*Session).analyze,
	"solve":   (*Session).solve,
	"play":    (*Session).play,
	"sweep":   (*Session).sweep,
	"tune":    (*Session).tune,
	"plot":    (*Session).plot,
	"save":    (*Session).save,
	"show":    (*Session).show,
	"help":    (*Session).help,
}

func (s *Session) print(st *dsl.Statement, scope *lower.Scope) {
	values := make([]any, len(st.Values))
	for k, e := range st.Values {
		values[k] = s.export(s.workspace.Eval(&s.model, e, scope), st.Span)
	}
	s.emit("print", st.Span, values)
}

// holds reports whether a value is true throughout, and whether it is made of truth values at all.
func holds(v lower.Value) (all, truths bool) {
	items, isList := lower.Items(v)
	if !isList {
		all, truths = v.(bool)
		return all, truths
	}
	all = true
	for _, item := range items {
		itemHolds, isTruth := holds(item)
		if all = all && itemHolds; !isTruth {
			return false, false
		}
	}
	return all, true
}

func (s *Session) assert(st *dsl.Statement, scope *lower.Scope) {
	if len(st.Values) > 2 {
		lower.Fail(st.Values[2].Errorf("assert takes one condition and one message").Fix("Join conditions with and."))
	}
	claim := st.Values[0]
	value := s.workspace.Eval(&s.model, claim, scope)
	passed, truths := holds(value)
	if !truths {
		lower.Fail(claim.Errorf("assert needs a condition, but this is %s", lower.Describe(value)).Fix("Compare, as in assert abs(a - b) < 1e-9."))
	}
	message := "assertion failed"
	if len(st.Values) == 2 {
		message += ": " + lower.Text(st.Values[1], "the message", s.workspace.Eval(&s.model, st.Values[1], scope))
	}
	if !passed {
		lower.Fail(claim.Errorf("%s", message).Of(dsl.NoAnswer).Fix("%s", strings.Join(s.sides(claim, scope), "\n")))
	}
	s.emit("assert", st.Span, true)
}

// sides shows the values in the comparison that made a condition false.
func (s *Session) sides(claim *dsl.Expr, scope *lower.Scope) (lines []string) {
	eval := func(e *dsl.Expr) lower.Value { return s.workspace.Eval(&s.model, e, scope) }
	switch {
	case claim.Is("and"):
		if first, _ := holds(eval(claim.Args[0])); first {
			return s.sides(claim.Args[1], scope)
		}
		return s.sides(claim.Args[0], scope)
	case claim.Is("or"):
		return append(s.sides(claim.Args[0], scope), s.sides(claim.Args[1], scope)...)
	case claim.Form == dsl.Call && claim.Name == "all" && len(claim.Args) == 1:
		return s.sides(claim.Args[0], scope)
	case claim.Form != dsl.Binary:
		return []string{claim.Brief() + " is false"}
	}
	for k, side := range claim.Args {
		lines = append(lines, fmt.Sprintf("%-6s %s", [2]string{"left:", "right:"}[k], lower.Format(eval(side), -1, 12)))
	}
	return lines
}

func (s *Session) analyze(st *dsl.Statement, _ *lower.Scope) {
	s.emit("analyze", st.Span, s.analysis(s.workspace.View(&s.model, 1), true))
}

// mostForUniqueness is the largest profile for which solve runs the analysis to show uniqueness.
const mostForUniqueness = 2000

func (s *Session) solve(st *dsl.Statement, scope *lower.Scope) {
	episode := 1
	if st.Value != nil {
		episode = lower.Whole(st.Value.Span, "the episode", s.workspace.Eval(&s.model, st.Value, scope), 1, lower.MaxHorizon+1)
	}
	s.emit("solve", st.Span, s.export(&study.Equilibrium{View: s.workspace.View(&s.model, episode)}, st.Span))
}

func (s *Session) play(st *dsl.Statement, _ *lower.Scope) {
	view := s.workspace.View(&s.model, 1)
	s.emit("forecast", st.Span, s.analysis(view, false))
	s.emit("play", st.Span, s.export(study.Run{View: view}, st.Span))
}

// Table is the result of a sweep.
type Table struct {
	Columns []string `json:"columns"`
	// Swept is how many of the columns, from the first, hold the swept values.
	Swept int `json:"-"`
	// Rows holds values as Eval gives them, and nil where a point failed.
	Rows [][]any `json:"rows"`
}

func (s *Session) table(table *study.Table, at dsl.Span) *Table {
	exported := &Table{Columns: slices.Clone(table.Columns), Swept: table.Swept, Rows: make([][]any, len(table.Rows))}
	for k, row := range table.Rows {
		cells, _ := lower.Items(row)
		exported.Rows[k] = s.exportAll(cells, at)
	}
	return exported
}

// mostFailuresShown is how many of a sweep's failed points are explained.
const mostFailuresShown = 10

func (s *Session) sweep(st *dsl.Statement, scope *lower.Scope) {
	table := s.workspace.Sweep(&s.model, st, scope)
	for _, failure := range table.Failures[:min(len(table.Failures), mostFailuresShown)] {
		var point []string
		cells, _ := lower.Items(table.Rows[failure.Row])
		for k, name := range table.Columns[:table.Swept] {
			point = append(point, name+" = "+lower.Brief(cells[k]))
		}
		s.emit("warning", st.Span, fmt.Sprintf("%v (at %s, which gives nil)", asError(st.Span, failure.Err), strings.Join(point, ", ")))
	}
	if more := len(table.Failures) - mostFailuresShown; more > 0 {
		s.emit("warning", st.Span, fmt.Sprintf("%d more points of the sweep failed", more))
	}
	s.model.Set(lower.TableKey, &lower.Decl{Kind: lower.Setting, Name: lower.TableKey, Value: table})
	s.emit("sweep", st.Span, s.table(table, st.Span))
}

// Tuning is the result of tune.
type Tuning struct {
	Params Fields `json:"params"`
	// Objective is the value reached, and Expression what it is the value of.
	Objective  float64 `json:"objective"`
	Expression string  `json:"-"`
}

func (s *Session) tune(st *dsl.Statement, scope *lower.Scope) {
	keys, values, objective := s.workspace.Tune(&s.model, st, scope)
	tuning := &Tuning{Objective: objective, Expression: st.Value.Brief()}
	for k, key := range keys {
		study.Assign(&s.model, key, values[k])
		tuning.Params = append(tuning.Params, Field{st.Clauses[k].Name.Name, values[k]})
	}
	s.emit("tune", st.Span, tuning)
}
