package study

import (
	"maps"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// mostAdjustable is the largest profile for which compiling costs more than solving.
const mostAdjustable = 500

// expect has the workspace use a compilation with runtime parameters, if not nil, and make no other:
// what is compiled must not depend on the order in which their values come.
func (w *Workspace) expect(c *compilation) {
	w.settled = true
	if c != nil {
		w.adjustable = w.newMachine(c)
	}
}

// compileAdjustable compiles a game with runtime parameters, or returns nil if that would not pay
// or cannot be done.
func (w *Workspace) compileAdjustable(model *lower.Model, ranges map[string]lower.Range) *compilation {
	var m *machine
	err := pool.Catch(func() {
		if compiled := w.Compile(model, nil, nil); compiled.Layout.Size() > mostAdjustable || compiled.Stages != nil {
			return
		}
		m = w.compile(model, ranges, nil, 0, 10_000)
		if m.losesConvexity(func() *machine { return w.compile(model, nil, nil, 0, 1) }) {
			m = nil
			return
		}
		m.escapes = m.escapesIfUnsteady()
	})
	w.Pool.Check()
	if err != nil || m == nil {
		return nil
	}
	return m.compilation
}

// noteChanges sees which params differ from the last study's. Once that keeps happening, they
// become runtime parameters, so that the next change costs no compilation.
func (w *Workspace) noteChanges(model *lower.Model) {
	if w.settled || w.current == nil {
		return
	}
	changing := map[string]lower.Range{}
	for name, old := range w.current.reads {
		d := model.Get(name)
		before, known := w.changing[name]
		if d == old && !known {
			continue
		}
		var r lower.Range
		ok := d != nil && old != nil && d.Kind == lower.Param && pool.Catch(func() { r, _ = lower.RangeOf(w.Constant(model, d, nil)) }) == nil
		if !ok {
			w.changes, w.changing = 0, nil
			return
		}
		changing[name] = r.Widened(4)
		if known {
			changing[name] = changing[name].Join(before)
		}
	}
	w.changing = changing
	w.changes++
	// A failure is likely to repeat, so attempts grow rare.
	if w.changes >= 2 && (w.adjustable != nil || w.changes&(w.changes-1) == 0) {
		w.adjustable = nil
		if c := w.compileAdjustable(model, changing); c != nil {
			w.adjustable = w.newMachine(c)
		}
	}
}

// adjusted gives a study on the machine with runtime parameters, or nil if that cannot serve a model.
func (w *Workspace) adjusted(model *lower.Model) *Study {
	m := w.adjustable
	if m == nil {
		return nil
	}
	reads, params, ok := w.paramsFor(m.compilation, model)
	if !ok || !m.suits(params) {
		return nil
	}
	return w.studyOf(m, model, reads, params)
}

// paramsFor gives a model's values of a compilation's runtime parameters, and all that its game reads.
// It fails if the compilation cannot serve the model.
func (w *Workspace) paramsFor(c *compilation, model *lower.Model) (reads lower.Reads, params []float64, ok bool) {
	if !c.Reads.Hold(model) {
		return nil, nil, false
	}
	if c.ranges == nil {
		return c.Reads, nil, true
	}
	reads = maps.Clone(c.Reads)
	for name := range c.ranges {
		reads[name] = model.Get(name)
	}
	params, ok = w.valuesFor(c, model, reads)
	return reads, params, ok
}

// valuesFor is paramsFor once the rest is known to hold. It adds to reads, unless that is nil.
func (w *Workspace) valuesFor(c *compilation, model *lower.Model, reads lower.Reads) (params []float64, ok bool) {
	params = make([]float64, len(c.Spec.Params))
	for name, p := range c.Params {
		d := model.Get(name)
		if d == nil || d.Kind != lower.Param {
			return nil, false
		}
		value := w.Constant(model, d, reads)
		numbers, isList := lower.AsNumbers(value)
		if r, ok := lower.RangeOf(value); !ok || !p.Holds(r) || len(numbers) != len(p.In(params)) || isList != p.IsList {
			return nil, false
		}
		copy(p.In(params), numbers)
	}
	return params, true
}

// losesConvexity reports whether less is shown convex over the ranges of the runtime parameters than at exact
// values. Convexity is worth a compilation for each value.
func (m *machine) losesConvexity(exact func() *machine) bool {
	parts := m.convexParts()
	return parts < 2 && parts < exact().convexParts()
}

// convexParts counts which of the costs and the feasible sets are shown convex.
func (m *machine) convexParts() float64 {
	return graph.Truth(m.shaped.Worst() != argmin.Unknown) + graph.Truth(m.game.ConvexSets())
}
