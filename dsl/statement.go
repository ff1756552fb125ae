package dsl

import "slices"

// Statement is one declaration or command. Keyword says which of the other fields it uses.
type Statement struct {
	Span
	// Keyword is the first word, or "" for a bare expression.
	Keyword string
	// Name is the declared, dropped or looped name, or the name after "as" or a rule's "for".
	Name *Expr
	// Group is the name after "drop rule for".
	Group *Expr
	// Params are the arguments of a let function; nil for a formula.
	Params []string
	// Value is the statement's one expression: the cost, the count, the objective, the episode.
	Value *Expr
	// Values are the expressions of print, assert, sweep and plot.
	Values []*Expr
	// Size, Low, High, Start, Stage and By describe an action, and Start a state too.
	Size, Low, High, Start, Stage, By *Expr
	// Whole says that an action is a whole number. One that lists its values has them in Values, and no bounds.
	Whole bool
	// Each says that every player of a group has the state or draw.
	Each bool
	// Clauses are the "P in LIST" of sweep and tune, or the settings of plot.
	Clauses []Clause
	// Maximize says which way tune goes.
	Maximize bool
	// File is the path of save, plot and include.
	File *Expr
	// Against holds what each of plot's first Values is drawn against. Values in a row may share one.
	Against []*Expr
	// Body holds the lines of a for loop.
	Body []*Statement
}

// Clause pairs a name with a value, which is nil for a setting that stands alone.
type Clause struct {
	Name, Value *Expr
}

var (
	declarations = []string{
		"param", "let", "keep", "players", "player", "action", "cost", "payoff", "require", "shared",
		"state", "random", "welfare", "horizon", "rule", "option", "drop",
	}
	commands = []string{
		"analyze", "solve", "play", "print", "assert", "sweep", "tune", "plot", "save", "for", "include",
		"show", "reset", "help",
	}
)

// Keywords lists the first words of all statements.
func Keywords() []string { return slices.Concat(declarations, commands) }

// IsDeclaration reports whether the statement describes the game, as opposed to asking about it.
func (s *Statement) IsDeclaration() bool { return slices.Contains(declarations, s.Keyword) }

// Exprs lists the statement's expressions, those of a loop's body aside.
func (s *Statement) Exprs() []*Expr {
	all := append([]*Expr{s.Value, s.Size, s.Low, s.High, s.Start, s.Stage, s.By, s.File}, s.Values...)
	all = append(all, slices.Compact(slices.Clone(s.Against))...)
	for _, clause := range s.Clauses {
		all = append(all, clause.Value)
	}
	return slices.DeleteFunc(all, func(e *Expr) bool { return e == nil })
}
