package runtime

import (
	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/command"
	"github.com/bestreply/bestreply/runtime/internal/host"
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
// for −1. Of a list longer than most, unless that is 0, it writes the entries that matter.
func Format(value any, digits, most int) string { return host.Format(value, digits, most) }

// export turns what the engine or a command made into the host's value; see command.Host.
func (s *Session) export(value any, at dsl.Span) any {
	record := func(r lower.Record) any { return s.exportRecord(r, at) }
	switch v := value.(type) {
	case command.Forecast:
		return s.analysis(v.View, false)
	case command.Tuning:
		return tuningOf(v)
	case *command.Save:
		save := &Save{Target: v.Target, Columns: v.Columns, Value: v.Value}
		if v.Rows != nil {
			save.Rows = stream(v.Context, s, len(v.Columns), v.Rows)
		}
		return save
	case *study.Table:
		return tableOf(v, at, record)
	}
	return host.Export(value, record)
}

// exportRecord computes a result as far as its report shows it.
func (s *Session) exportRecord(record lower.Record, at dsl.Span) any {
	switch v := record.(type) {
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
	}
	fields := Fields{}
	for _, name := range study.Parts(record) {
		fields = append(fields, Field{name, s.export(record.Field(s.workspace.Env, at, name), at)})
	}
	return fields
}
