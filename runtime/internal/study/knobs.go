package study

import (
	"maps"
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/crew"
	"github.com/bestreply/bestreply/runtime/internal/lower"
)

// Range is the least and the most that a param's numbers may be.
type Range struct{ Lo, Hi float64 }

// RangeOf is the range of a number or a list of numbers. It fails for any other value.
func RangeOf(v lower.Value) (r Range, ok bool) {
	numbers, ok := v.(lower.Vector)
	if x, isNumber := v.(float64); isNumber {
		numbers, ok = lower.Vector{x}, true
	}
	if !ok || len(numbers) == 0 {
		return r, false
	}
	r = Range{slices.Min(numbers), slices.Max(numbers)}
	return r, !math.IsInf(r.Lo, 0) && !math.IsInf(r.Hi, 0)
}

// Join is the least range that holds both.
func (r Range) Join(other Range) Range { return Range{min(r.Lo, other.Lo), max(r.Hi, other.Hi)} }

// Holds reports whether other lies within r.
func (r Range) Holds(other Range) bool { return r.Lo <= other.Lo && other.Hi <= r.Hi }

// Widened leaves room for a param to move by a factor without changing its sign.
func (r Range) Widened(factor float64) Range {
	if r.Lo == 0 && r.Hi == 0 {
		return Range{1 - factor, factor - 1}
	}
	return Range{min(r.Lo*factor, r.Lo/factor), max(r.Hi*factor, r.Hi/factor)}
}

// mostAdjustable is the largest profile for which compiling costs more than solving.
const mostAdjustable = 500

// Expect says that the given params are about to take many values within their ranges.
func (w *Workspace) Expect(model *lower.Model, ranges map[string]Range) {
	w.noKnobs = true // what is compiled must not depend on the order of the values
	w.adjustable = w.tryKnobs(model, ranges)
}

// tryKnobs compiles a game with knobs, or returns nil if that would not pay or cannot be done.
func (w *Workspace) tryKnobs(model *lower.Model, ranges map[string]Range) (m *machine) {
	err := crew.Catch(func() {
		if compiled := w.Compile(model, nil); compiled.Layout.Size() <= mostAdjustable {
			m = w.compile(model, ranges, 0, 10_000)
		}
	})
	if w.Crew.Check(); err != nil || m == nil || m.shaped.Worst() == argmin.Unknown || m.game.Constrained() {
		return nil
	}
	return m
}

// noteChanges sees which params differ from the last study's. Once that keeps happening, they
// become knobs, so that the next change costs no compilation.
func (w *Workspace) noteChanges(model *lower.Model) {
	if w.noKnobs || w.current == nil {
		return
	}
	turned := map[string]Range{}
	for name, old := range w.current.reads {
		d, known := model.Get(name), w.turned[name] != Range{}
		if d == old && !known {
			continue
		}
		var r Range
		ok := d != nil && old != nil && d.Kind == lower.Param && crew.Catch(func() { r, _ = RangeOf(w.Constant(model, d, nil)) }) == nil
		if !ok {
			w.changes, w.turned = 0, nil
			return
		}
		if turned[name] = r.Widened(4); known {
			turned[name] = turned[name].Join(w.turned[name])
		}
	}
	// A failure is likely to repeat, so attempts grow rare.
	if w.turned, w.changes = turned, w.changes+1; w.changes >= 2 && (w.adjustable != nil || w.changes&(w.changes-1) == 0) {
		w.adjustable = w.tryKnobs(model, turned)
	}
}

// fit gives the values of a machine's knobs in a model, if the machine can serve that model.
func (w *Workspace) fit(m *machine, model *lower.Model, reads lower.Reads) map[string]lower.Vector {
	if m == nil || !m.Reads.Hold(model) {
		return nil
	}
	values := make(map[string]lower.Vector, len(m.Knobs))
	for name, table := range m.Knobs {
		d := model.Get(name)
		if d == nil || d.Kind != lower.Param {
			return nil
		}
		value := w.Constant(model, d, reads)
		numbers, isList := value.(lower.Vector)
		if x, isNumber := value.(float64); isNumber {
			numbers = lower.Vector{x}
		}
		if r, ok := RangeOf(value); !ok || !m.ranges[name].Holds(r) || len(numbers) != len(table.Values) || isList != m.ListKnobs[name] {
			return nil
		}
		values[name], reads[name] = numbers, d
	}
	maps.Copy(reads, m.Reads)
	return values
}
