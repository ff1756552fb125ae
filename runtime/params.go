package runtime

import (
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/crew"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

// Expression is script text for Set to evaluate, such as "2*pi" or "[1, 2]".
type Expression string

// Set overrides a param, or T or seed, now and in all scripts to come. The value is a number, a
// bool, a string, a slice of those to any depth, or an Expression. Before any script has run, the
// name is checked by the first Exec.
func (s *Session) Set(name string, value any) error {
	return located(dsl.Span{}, func() {
		o := &override{name: name}
		if text, ok := value.(Expression); ok {
			var err error
			if o.expr, err = dsl.ParseExpr(&dsl.Source{Name: "--set " + name, Text: string(text)}); err != nil {
				crew.Fail(err)
			}
		} else {
			o.value = imported(name, reflect.ValueOf(value), 0)
		}
		key, known := study.KeyOf(&s.model, name)
		if !known && s.order > 0 {
			lower.Fail(study.NotAParam(&s.model, dsl.Span{}, name))
		}
		if s.overrides[key] = o; known {
			s.applyOverride(key)
		}
	})
}

func (s *Session) applyOverride(key string) {
	o := s.overrides[key]
	if study.Assign(&s.model, key, o.value); o.expr != nil {
		d := *s.model.Get(key)
		d.Expr = o.expr
		s.model.Set(key, &d)
	}
}

func imported(name string, v reflect.Value, depth int) lower.Value {
	switch {
	case !v.IsValid() || depth > dsl.MaxNesting:
	case v.CanFloat() && !math.IsNaN(v.Float()):
		return v.Float()
	case v.CanInt():
		return float64(v.Int())
	case v.CanUint():
		return float64(v.Uint())
	case v.Kind() == reflect.Bool:
		return v.Bool()
	case v.Kind() == reflect.String:
		return v.String()
	case v.Kind() == reflect.Interface:
		return imported(name, v.Elem(), depth+1)
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		items := make([]lower.Value, v.Len())
		for k := range items {
			items[k] = imported(name, v.Index(k), depth+1)
		}
		return lower.NewList(items)
	}
	lower.Fail(dsl.Span{}.Errorf("%s cannot take this value", name).Fix("Give a number that is not NaN, a bool, a string, or a slice of those."))
	return nil
}

// checkOverrides refuses an override that no param line takes, before the script does any work
// or, if it includes others, after it.
func (s *Session) checkOverrides(statements []*dsl.Statement) {
	declared, includes := s.model.Snapshot(), false
	var scan func([]*dsl.Statement)
	scan = func(statements []*dsl.Statement) {
		for _, st := range statements {
			if includes = includes || st.Keyword == "include"; st.Keyword == "param" {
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
