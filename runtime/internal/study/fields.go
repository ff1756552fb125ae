package study

import (
	"math"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/analysis"
	"github.com/bestreply/bestreply/runtime/internal/lower"
)

// A field computes one field of a record.
type field[R any] struct {
	name string
	get  func(w *Workspace, record R) lower.Value
	// yields says that an action or formula of the same name is read instead; otherwise that is an error.
	yields bool
}

// readField finds a field in a table, or else an action or formula through read.
func readField[R lower.Record](env *lower.Env, at dsl.Span, name string, record R, v View, fields []field[R], read func(lower.Reading) lower.Value) lower.Value {
	var reading lower.Reading
	if read != nil {
		reading = env.Reader(v.Model, v.Layout, at, name)
	}
	for _, f := range fields {
		if f.name != name || f.yields && reading != nil {
			continue
		}
		if d := v.Model.Get(name); reading != nil && d.IsRead() && !f.yields {
			lower.Fail(at.Errorf("%s is both your own name and a field of %s", name, record.Kind()).Fix("Rename yours, declared on line %d.", d.Span().Line))
		}
		return f.get(workspaceOf(env), record)
	}
	if reading != nil {
		return read(reading)
	}
	names := namesOf(fields)
	for _, d := range v.Model.All() {
		if read != nil && d.IsRead() {
			names = append(names, d.Name)
		}
	}
	lower.Fail(at.Errorf("%s has no field %s", record.Kind(), name).Fix("%s", lower.Among(name, "It has", names)))
	return nil
}

// Optional is a number, or nil.
func Optional(x *float64) lower.Value {
	if x == nil {
		return nil
	}
	return *x
}

// number is nil for NaN.
func number(x float64) lower.Value {
	if math.IsNaN(x) {
		return nil
	}
	return x
}

// shown is true for what is proved, and otherwise nil.
func shown(proved bool) lower.Value {
	if proved {
		return true
	}
	return nil
}

// Basis names what stands behind a result.
func Basis(proved bool) string {
	if proved {
		return string(analysis.Proved)
	}
	return string(analysis.Estimated)
}

func vector(numbers []float64) lower.Value {
	if numbers == nil {
		return nil
	}
	return lower.Vector(numbers)
}

// Parts lists the fields of a record that is printed field by field, and is nil for others.
func Parts(record lower.Record) (names []string) {
	add := func(v View) {
		for _, a := range v.Layout.Actions() {
			names = append(names, a.Name)
		}
	}
	switch r := record.(type) {
	case profile:
		add(r.View)
		for _, s := range r.Model.Structure().States() {
			names = append(names, s.Name)
		}
	case prices:
		names = r.names()
	case movingEquilibria:
		add(r.View)
	case multipliers:
		names = append([]string{}, namesOf(r.fields())...)
	case series:
		names = namesOf(seriesFields)
	case Bounds:
		names = namesOf(boundFields)
	}
	return names
}

func namesOf[R any](fields []field[R]) (names []string) {
	for _, f := range fields {
		names = append(names, f.name)
	}
	return names
}

// FieldNames lists the fields of a kind of record, and says whether actions and formulas can be
// read from it too.
func FieldNames(kind string) (names []string, readsActions bool) {
	switch kind {
	case "analysis":
		return namesOf(analysisFields), false
	case "equilibrium":
		return namesOf(equilibriumFields), true
	case "equilibria":
		return namesOf(listingFields), false
	case "optimum":
		return namesOf(optimumFields), true
	case "run":
		return namesOf(runFields), true
	case "run.final", "run.next":
		return namesOf(profileFields), true
	case "run.series":
		return namesOf(seriesFields), false
	case "run.bounds":
		return namesOf(boundFields), false
	}
	return nil, kind == "run.equilibria"
}
