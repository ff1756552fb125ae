package script

import (
	"maps"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

// An override is a value set from outside, or an expression for one.
type override struct {
	name  string
	expr  *dsl.Expr
	value lower.Value
}

// Set overrides a param, or T or seed, now and in all scripts to come.
func (s *Session) Set(name string, value lower.Value) {
	s.addOverride(&override{name: name, value: value})
}

// SetExpression is Set for the text of an expression.
func (s *Session) SetExpression(name, text string) {
	e, err := dsl.ParseExpr(&dsl.Source{Name: "--set " + name, Text: text})
	if err != nil {
		pool.Fail(err)
	}
	s.addOverride(&override{name: name, expr: e})
}

func (s *Session) addOverride(o *override) {
	key, known := study.KeyOf(&s.model, o.name)
	if !known && s.order > 0 { // until something is declared, checkOverrides has the last word
		lower.Fail(study.NotAParam(&s.model, dsl.Span{}, o.name))
	}
	s.overrides[key] = o
	if known {
		s.applyOverride(key)
	}
}

func (s *Session) applyOverride(key string) {
	o, old := s.overrides[key], s.model.Get(key)
	study.Assign(&s.model, key, o.value)
	d := s.model.Get(key) // a new declaration, which nothing has seen yet
	d.Expr = o.expr
	if !d.Overridden {
		d.Overridden, d.Beaten = true, old
	}
}

// Unset ends a name's override, if it has one, and brings back what that beat.
func (s *Session) Unset(name string) {
	overridden := false
	for key, o := range s.overrides {
		if o.name != name {
			continue
		}
		overridden = true
		delete(s.overrides, key)
		if d := s.model.Get(key); d != nil && d.Overridden {
			s.model.Set(key, d.Beaten)
		}
	}
	if _, known := study.KeyOf(&s.model, name); !known && !overridden {
		lower.Fail(study.NotAParam(&s.model, dsl.Span{}, name))
	}
}

// checkOverrides refuses an override that no param line takes, before the script does any work
// or, if it includes others, after it.
func (s *Session) checkOverrides(statements []*dsl.Statement) {
	declared, includes := s.model.Snapshot(), false
	var scan func([]*dsl.Statement)
	scan = func(statements []*dsl.Statement) {
		for _, st := range statements {
			includes = includes || st.Keyword == "include"
			if st.Keyword == "param" {
				declared.Set(st.Name.Name, &lower.Decl{Kind: lower.Param, Name: st.Name.Name})
			}
			scan(st.Body)
		}
	}
	if len(s.overrides) > 0 {
		scan(statements)
	}
	for _, key := range slices.Sorted(maps.Keys(s.overrides)) {
		name := s.overrides[key].name
		if _, known := study.KeyOf(&declared, name); !known && !includes && !s.everDeclared[name] {
			delete(s.overrides, key)
			err := study.NotAParam(&declared, dsl.Span{}, name)
			err.Message = "cannot set " + name + ": the script has no such param"
			lower.Fail(err)
		}
	}
}
