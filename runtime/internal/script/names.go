package script

import (
	"maps"
	"slices"
	"strings"

	"github.com/bestreply/bestreply/runtime/internal/listing"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

// Names lists, in alphabetical order, what may follow a result and a dot. For "" it lists the
// declared names and the results. It serves for completion, so it must compute nothing.
func Names(w *study.Workspace, present *lower.Model, result string) []string {
	var names []string
	model := modelOf(present, result)
	declared := func(all []*lower.Decl, kinds ...lower.Kind) {
		for _, d := range all {
			if d.Name != "" && slices.Contains(kinds, d.Kind) {
				names = append(names, d.Name)
			}
		}
	}
	switch kind := kindOf(present, result); {
	case result == "":
		names = slices.AppendSeq(slices.Clone(lower.ResultNames), maps.Keys(w.Functions))
		declared(model.All(), lower.Param, lower.Formula, lower.Function, lower.Kept, lower.Action, lower.State, lower.Random)
		declared(listing.Structure(model), lower.Setting)
	case kind == "run.multipliers":
		declared(model.Structure().Shared, lower.Setting)
	case kind == "equilibrium.multipliers":
		declared(listing.Constraints(model.Structure()), lower.Setting)
	default:
		fields, readsActions := study.FieldNames(kind)
		names = fields
		if result == "equilibria" {
			whole, _ := study.FieldNames(result)
			names = append(names, whole...)
		}

		if readsActions {
			declared(model.All(), lower.Action, lower.Formula, lower.State, lower.Random)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// keptResult is the result that a dotted name starts from, or nil if that is not a kept one.
func keptResult(model *lower.Model, dotted string) (record lower.Record) {
	first, _, _ := strings.Cut(dotted, ".")
	if d := model.Get(first); d != nil {
		value := d.Value
		if list, ok := value.(lower.List); ok && len(list) > 0 {
			value = list[0]
		}
		record, _ = value.(lower.Record)
	}
	return record
}

// modelOf is the model that a dotted name is read in: a kept result has its own.
func modelOf(model *lower.Model, dotted string) *lower.Model {
	if record := keptResult(model, dotted); record != nil {
		return study.ViewOf(record).Model
	}
	return model
}

var resultKinds = map[string]string{"equilibria": "equilibrium", "equilibrium_at": "equilibrium", "optimum_at": "optimum"}

// kindOf is the kind of result that a dotted name stands for.
func kindOf(model *lower.Model, dotted string) string {
	first, _, _ := strings.Cut(dotted, ".")
	if record := keptResult(model, dotted); record != nil {
		return record.Kind() + dotted[len(first):]
	}
	if kind := resultKinds[first]; kind != "" {
		return kind + dotted[len(first):]
	}
	return dotted
}
