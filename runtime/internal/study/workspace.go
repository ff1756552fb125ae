// Package study computes a model's results on demand, and keeps them while the declarations that
// they came from stand.
package study

import (
	"maps"
	"slices"
	"sync"

	"github.com/bestreply/bestreply/dsl"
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
