package lower

import "github.com/bestreply/bestreply/dsl"

// Scope is a chain of variables: those of the loops around a statement, then a function's
// arguments, then binders.
type Scope struct {
	name   string
	value  Value
	parent *Scope
	// level is as in dsl.Expr, and 0 for a variable that the expression's own text does not bind.
	level int
	// memo holds expressions that use this variable and none inside it.
	memo memo
}

// With adds a variable from outside the expression, such as a loop's.
func (s *Scope) With(name string, value Value) *Scope {
	return &Scope{name: name, value: value, parent: s}
}

func (s *Scope) withArguments(names []string, values []Value) *Scope {
	for k, name := range names {
		s = &Scope{name: name, value: values[k], parent: s, level: dsl.ArgumentLevel}
	}
	return s
}

func (s *Scope) withBinder(name *dsl.Expr, value Value) *Scope {
	return &Scope{name: name.Name, value: value, parent: s, level: name.Level}
}

// Find looks a variable up.
func (s *Scope) Find(name string) (Value, bool) {
	found := s.find(name)
	if found == nil {
		return nil, false
	}
	return found.value, true
}

func (s *Scope) find(name string) *Scope {
	for s != nil && s.name != name {
		s = s.parent
	}
	return s
}

// upTo drops the variables that lie deeper than a level.
func (s *Scope) upTo(level int) *Scope {
	for s != nil && s.level > level {
		s = s.parent
	}
	return s
}

// isLocal reports whether the scope lasts for one evaluation only.
func (s *Scope) isLocal() bool { return s != nil && s.level > 0 }

// fresh is the same scope for another evaluation, which must not share its memos.
func (s *Scope) fresh() *Scope { return s.mapped(func(v Value) Value { return v }) }

func (s *Scope) mapped(f func(Value) Value) *Scope {
	if !s.isLocal() {
		return s
	}
	return &Scope{name: s.name, value: f(s.value), parent: s.parent.mapped(f), level: s.level}
}

// Hiding gives a name that is also a variable of the scope another value.
func (s *Scope) Hiding(name string, value Value) *Scope {
	if s.find(name) == nil {
		return s
	}
	return &Scope{name: name, value: value, parent: s, level: s.level}
}
