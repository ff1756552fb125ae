package lower

import (
	"maps"
	"slices"

	"github.com/bestreply/bestreply/dsl"
)

// Kind says what a Decl declares.
type Kind int

// The kinds of declaration.
const (
	Param Kind = iota
	Formula
	Function
	Kept
	Action
	State
	Random
	// Setting is the horizon, the rule, the welfare, an option, or the Structure.
	Setting
)

// The names under which a model holds its settings. No script can spell them, but for T.
const (
	HorizonKey   = "T"
	StructureKey = "·structure"
	RuleKey      = "·rule"
	WelfareKey   = "·welfare"
	TableKey     = "·table"
	OptionPrefix = "·option "
	SeedKey      = OptionPrefix + "seed"
)

// Decl is a declaration. It never changes, so a result that read it stays valid while it stands.
type Decl struct {
	Kind      Kind
	Name      string
	Statement *dsl.Statement
	// Expr is the defining expression, or nil where Value holds the value itself.
	Expr  *dsl.Expr
	Value Value
	// Scope holds the variables of the loops around the statement.
	Scope *Scope
	// Order rises with the time of declaration.
	Order int
	// Overridden says that the host set the value, in place of Beaten, which may be nil.
	Overridden bool
	Beaten     *Decl
}

// Span is where the declaration stands.
func (d *Decl) Span() dsl.Span {
	if d.Statement == nil {
		return dsl.Span{}
	}
	return d.Statement.Span
}

// IsRead reports whether results give the name's value at their profile.
func (d *Decl) IsRead() bool {
	return d.Kind == Action || d.Kind == Formula || d.Kind == State || d.Kind == Random
}

// Group is a set of players as declared.
type Group struct {
	// Name is "" for the one group that may go unnamed.
	Name        string
	Players     *Decl
	Actions     []*Decl
	Cost        *Decl
	Constraints []*Decl
	// States lists the states and draws of its players.
	States []*Decl
}

// Single reports whether the group is one named player, who has no i.
func (g *Group) Single() bool { return g.Players.Statement.Keyword == "player" }

// Structure is who plays, and under what constraints.
type Structure struct {
	Groups []Group
	Shared []*Decl
	// Common lists the states and draws that are no group's.
	Common []*Decl
}

// Clone makes a copy that is safe to change.
func (s Structure) Clone() Structure {
	s.Groups = slices.Clone(s.Groups)
	s.Shared = slices.Clone(s.Shared)
	s.Common = slices.Clone(s.Common)
	for k := range s.Groups {
		g := &s.Groups[k]
		g.Actions = slices.Clone(g.Actions)
		g.Constraints = slices.Clone(g.Constraints)
		g.States = slices.Clone(g.States)
	}
	return s
}

// Model is a set of declarations. The zero Model is empty.
type Model struct {
	names  map[string]*Decl
	shared bool
	// changes lies over names while those are shared, so that each point of a sweep need not copy them.
	changes *change
}

// A change is a name's latest declaration, or nil, above so many earlier ones.
type change struct {
	name  string
	decl  *Decl
	below *change
	depth int
}

// mostChanges is how many lie over a model's names before those are copied.
const mostChanges = 4

// Compacted is a snapshot with room for the most changes.
func (m *Model) Compacted() Model {
	m.Snapshot()
	return Model{names: m.whole(), shared: true}
}

// whole gives all declarations by name, which the caller must not change.
func (m *Model) whole() map[string]*Decl {
	if m.changes == nil {
		return m.names
	}
	return m.copied()
}

func (m *Model) copied() map[string]*Decl {
	names := make(map[string]*Decl, len(m.names)+mostChanges)
	maps.Copy(names, m.names)
	for c := m.changes; c != nil; c = c.below {
		names[c.name] = m.Get(c.name)
		if names[c.name] == nil {
			delete(names, c.name)
		}
	}
	return names
}

// Snapshot gives a model that later changes to either leave the other alone.
func (m *Model) Snapshot() Model {
	if !m.shared {
		m.shared = true
	}
	return *m
}

// Equal reports whether two models hold the same declarations.
func (m *Model) Equal(other *Model) bool { return m == other || maps.Equal(m.whole(), other.whole()) }

// Get returns a declaration, or nil.
func (m *Model) Get(name string) *Decl {
	for c := m.changes; c != nil; c = c.below {
		if c.name == name {
			return c.decl
		}
	}
	return m.names[name]
}

// Set declares a name, or forgets it if d is nil.
func (m *Model) Set(name string, d *Decl) {
	depth := 1
	if m.changes != nil {
		depth += m.changes.depth
	}
	old := m.Get(name)
	frees := old != nil && (d == nil || old.Kind == Kept) // a change would keep the old value in memory
	if m.shared && depth <= mostChanges && !frees {
		m.changes = &change{name, d, m.changes, depth}
		return
	}
	if m.shared || m.names == nil {
		*m = Model{names: m.copied()}
	}
	m.names[name] = d
	if d == nil {
		delete(m.names, name)
	}
}

// All lists the declarations in the order they were made.
func (m *Model) All() []*Decl {
	return slices.SortedFunc(maps.Values(m.whole()), func(a, b *Decl) int { return a.Order - b.Order })
}

// Structure gives the groups and shared constraints.
func (m *Model) Structure() Structure {
	var s Structure
	if d := m.Get(StructureKey); d != nil {
		s, _ = d.Value.(Structure)
	}
	return s
}

// Reaches calls visit for each name that an expression uses, by way of formulas and functions too.
func (m *Model) Reaches(e *dsl.Expr, visit func(*dsl.Expr)) {
	seen := map[*Decl]bool{}
	var follow func(*dsl.Expr)
	follow = func(name *dsl.Expr) {
		visit(name)
		if name.Form == dsl.Name && name.Level > 0 {
			return
		}
		if d := m.Get(name.Name); d != nil && (d.Kind == Formula || d.Kind == Function) && !seen[d] {
			seen[d] = true
			d.Expr.Names(follow)
		}
	}
	e.Names(follow)
}

// Reads records the declarations that something was computed from, and the names found missing.
type Reads map[string]*Decl

// Hold reports whether a model would give the same declarations.
func (r Reads) Hold(m *Model) bool {
	for name, d := range r {
		if m.Get(name) != d {
			return false
		}
	}
	return true
}
