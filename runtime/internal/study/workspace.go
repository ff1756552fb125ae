// Package study computes a model's results on demand, and keeps them while the declarations that
// they came from stand.
package study

import (
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/crew"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/nash"
	"github.com/bestreply/bestreply/runtime/internal/reply"
)

// Workspace is one goroutine's interpreter with its cached results. It implements lower.Host.
type Workspace struct {
	*lower.Env
	Backend kernel.Backend
	// Read reads a file that a script names. It must be safe for concurrent use.
	Read func(at dsl.Span, path string) []byte
	// Studied counts how often a game has been asked for.
	Studied int

	current *Study
	// lock guards this workspace's studies, which a kept result lets other goroutines reach.
	lock    sync.Mutex
	holding []*sync.Mutex

	// adjustable is a compilation in which the params that keep changing are knobs.
	adjustable *machine
	turned     map[string]Range
	changes    int
	noKnobs    bool
}

// NewWorkspace makes a workspace for a session.
func NewWorkspace(leader *crew.Crew, backend kernel.Backend, read func(dsl.Span, string) []byte) *Workspace {
	w := &Workspace{Backend: backend, Read: read}
	w.Env = &lower.Env{Host: w, Crew: leader}
	return w
}

// Fork makes a workspace for derived models, with a crew of its own.
func (w *Workspace) Fork(threads int) *Workspace {
	forked := &Workspace{Backend: w.Backend, Read: w.Read}
	forked.Env = w.Env.Fork(forked, crew.New(w.Crew.Context, threads))
	return forked
}

func workspaceOf(env *lower.Env) *Workspace {
	w, _ := env.Host.(*Workspace)
	return w
}

// ReadFile implements lower.Host.
func (w *Workspace) ReadFile(at dsl.Span, path string) []byte { return w.Read(at, path) }

// Result implements lower.Host.
func (w *Workspace) Result(_ *lower.Env, model *lower.Model, name string, episode int) lower.Value {
	if name == "table" {
		if d := model.Get(lower.TableKey); d != nil {
			table, _ := d.Value.(*Table)
			return table.Rows
		}
		lower.Fail(dsl.Span{}.Errorf("there is no table yet").Fix("Make one: sweep a in [1, 2, 3] show equilibrium.x"))
	}
	v := w.View(model, episode)
	switch name {
	case "analysis":
		return Analysis{v}
	case "equilibrium":
		return &Equilibrium{View: v}
	case "equilibria":
		return v.Equilibria(w)
	case "optimum":
		return Optimum{v}
	}
	return Run{v}
}

// View is a study seen through one model's formulas, at an episode.
type View struct {
	*Study
	Model   *lower.Model
	Episode int
}

// View gives the study of a model's game, compiling it if it has changed.
func (w *Workspace) View(model *lower.Model, episode int) View {
	snapshot := model.Snapshot()
	if w.Studied++; w.current == nil || !w.current.reads.Hold(model) {
		w.current = w.newStudy(&snapshot)
	}
	if study := w.current; episode > study.Episodes+1 && study.Varies { // past the episodes that it was compiled for
		return View{w.compileStudy(&snapshot, episode), &snapshot, episode}
	}
	return View{w.current, &snapshot, episode}
}

// A machine is one compilation of a game.
type machine struct {
	*lower.Compiled
	game   *game.Game
	shaped *reply.Game
	solver *nash.Solver
	// ranges holds what was assumed of each knob, and standing whose values they hold now.
	ranges   map[string]Range
	standing *Study
}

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

func (w *Workspace) compile(model *lower.Model, ranges map[string]Range, reach, solves int) *machine {
	m := &machine{ranges: ranges}
	w.explaining(model, func() *lower.Compiled { return m.Compiled }, func() {
		m.Compiled = w.Compile(model, slices.Sorted(maps.Keys(ranges)))
		for name, r := range ranges {
			m.Knobs[name].Assume(r.Lo, r.Hi)
		}
		spec := m.Spec
		spec.Backend, spec.Reach, spec.Rounds, spec.Solves = w.Backend, max(spec.Reach, reach), max(spec.Episodes, solves), solves
		m.game = game.New(spec, w.Crew)
		if m.game.Varies() {
			m.game.Solves = max(solves, spec.Episodes)
		}
		m.shaped = reply.Examine(m.game)
	})
	return m
}

func (m *machine) equilibria() *nash.Solver {
	if m.solver == nil {
		m.solver = nash.New(m.shaped)
	}
	return m.solver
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

func (w *Workspace) newStudy(model *lower.Model) *Study {
	for attempt := range 2 {
		reads := lower.Reads{}
		if values := w.fit(w.adjustable, model, reads); values != nil {
			s := w.studyOf(w.adjustable, model, reads)
			s.knobs = values
			return s
		}
		if attempt == 0 {
			w.noteChanges(model)
		}
	}
	return w.compileStudy(model, 0)
}

func (w *Workspace) compileStudy(model *lower.Model, reach int) *Study {
	m := w.compile(model, nil, reach, 1)
	s := w.studyOf(m, model, m.Reads)
	s.exact = m
	return s
}

func (w *Workspace) studyOf(m *machine, model *lower.Model, reads lower.Reads) *Study {
	return &Study{
		Layout: m.Layout, Episodes: m.game.Episodes, Players: m.game.Players, Size: m.game.Size, Varies: m.game.Varies(),
		Constrained: m.game.Constrained(), Coupled: m.game.Coupled(), Generalised: m.game.Generalised(),
		Tolerance: m.game.Tolerance, Numeric: m.game.Numeric,
		model: model, reads: reads, lock: &w.lock, quick: m,
	}
}
