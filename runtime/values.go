package runtime

import (
	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

// Fields is a set of named values, in order.
type Fields []Field

// Field is one of them.
type Field struct {
	Name  string
	Value any
}

// Get is the value of a field, or nil.
func (f Fields) Get(name string) any {
	for _, field := range f {
		if field.Name == name {
			return field.Value
		}
	}
	return nil
}

// Format writes a value of Eval as the language does, with the given significant digits, or all
// for −1. Lists longer than most lose their middle, unless most is 0.
func Format(value any, digits, most int) string { return lower.Format(reimported(value), digits, most) }

func reimported(value any) lower.Value {
	switch v := value.(type) {
	case []float64:
		return lower.Vector(v)
	case []any:
		list := make(lower.List, len(v))
		for k, item := range v {
			list[k] = reimported(item)
		}
		return list
	}
	return value
}

// export turns a value into the host's. A result is computed as far as its report shows it.
func (s *Session) export(value lower.Value, at dsl.Span) any {
	switch v := value.(type) {
	case float64:
		return v + 0 // no negative zero
	case lower.Vector:
		numbers := make([]float64, len(v))
		for k, x := range v {
			numbers[k] = x + 0
		}
		return numbers
	case lower.List:
		return s.exportAll(v, at)
	case study.Analysis:
		return s.analysis(v.View, true)
	case *study.Equilibrium:
		return s.described(v)
	case study.Optimum:
		return s.optimum(v)
	case study.Run:
		run := s.run(v)
		for _, warning := range run.measure(false) {
			s.emit("warning", at, warning)
		}
		return run
	case lower.Record:
		fields := Fields{}
		for _, name := range study.Parts(v) {
			fields = append(fields, Field{name, s.export(v.Field(s.workspace.Env, at, name), at)})
		}
		return fields
	}
	return value
}

func (s *Session) exportAll(values []lower.Value, at dsl.Span) []any {
	exported := make([]any, len(values))
	for k, v := range values {
		exported[k] = s.export(v, at)
	}
	return exported
}
