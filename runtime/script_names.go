package runtime

import (
	"maps"
	"slices"
	"strings"

	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

// Names lists, in alphabetical order, what may follow a result and a dot, such as "run.final" or
// the name of a kept result. For "" it lists the declared names and the results. It computes
// nothing, so it can serve for completion.
func (s *Session) Names(result string) []string {
	var names []string
	model := s.modelOf(result)
	declared := func(all []*lower.Decl, kinds ...lower.Kind) {
		for _, d := range all {
			if d.Name != "" && slices.Contains(kinds, d.Kind) {
				names = append(names, d.Name)
			}
		}
	}
	switch kind := s.kindOf(result); {
	case result == "":
		names = slices.AppendSeq(slices.Clone(lower.ResultNames), maps.Keys(s.options.Functions))
		declared(model.All(), lower.Param, lower.Formula, lower.Function, lower.Kept, lower.Action)
		declared(structureOf(model), lower.Setting)
	case kind == "equilibrium.multipliers":
		declared(allConstraints(model.Structure()), lower.Setting)
	default:
		var readsActions bool
		if names, readsActions = study.FieldNames(kind); readsActions {
			declared(model.All(), lower.Action, lower.Formula)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// keptResult is the result that a dotted name starts from, or nil if that is not a kept one.
func (s *Session) keptResult(dotted string) (record lower.Record) {
	first, _, _ := strings.Cut(dotted, ".")
	if d := s.model.Get(first); d != nil {
		value := d.Value
		if list, ok := value.(lower.List); ok && len(list) > 0 {
			value = list[0]
		}
		record, _ = value.(lower.Record)
	}
	return record
}

func (s *Session) modelOf(dotted string) *lower.Model {
	if record := s.keptResult(dotted); record != nil {
		return study.ViewOf(record).Model
	}
	return &s.model
}

var resultKinds = map[string]string{"equilibria": "equilibrium", "equilibrium_at": "equilibrium", "optimum_at": "optimum"}

// kindOf is the kind of result that a dotted name stands for.
func (s *Session) kindOf(dotted string) string {
	first, _, _ := strings.Cut(dotted, ".")
	if record := s.keptResult(dotted); record != nil {
		return record.Kind() + dotted[len(first):]
	} else if kind := resultKinds[first]; kind != "" {
		return kind + dotted[len(first):]
	}
	return dotted
}
