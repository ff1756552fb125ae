// Package study computes a model's results on demand, and keeps them while the declarations that
// they came from stand.
package study

import (
	"sync"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// Workspace is one goroutine's interpreter with its cached results. It implements lower.Host.
type Workspace struct {
	*lower.Env
	// Read reads a file that a script names. It must be safe for concurrent use.
	Read func(at dsl.Span, path string) []byte
	// Studied counts how often a game has been asked for.
	Studied int

	// Doubt names the first player whose reply to a cost not shown convex was only searched, or is empty.
	Doubt string
	// Told says that the user has heard of it.
	Told bool

	current *Study
	// tangents is nil unless the workspace takes a derivative.
	tangents *tangents
	lending  sync.Mutex

	// borrowed holds the results for studies that other workspaces made.
	borrowed map[*Study]*results
	// adjustable is a compilation in which the params that keep changing are runtime parameters.
	adjustable *machine
	changing   map[string]lower.Range
	changes    int
	// settled says that no other compilation with runtime parameters is to be made.
	settled bool
	// skimming says that this is neither the first nor the last point of a sweep or a search.
	skimming bool
	// grid is the one whose point it evaluates, if any, and batch the points whose runs are played with that one's.
	grid     *grid
	batch    *batch
	ensemble *ensemble
	// inner is the last worker for a grid within the point.
	inner *Workspace
	// family is nil unless the workspace is a copy, and offspring is that of its own latest copies.
	family, offspring *family
}

// NewWorkspace makes a workspace for a session.
func NewWorkspace(leader *pool.Pool, backend kernel.Backend, read func(dsl.Span, string) []byte) *Workspace {
	w := &Workspace{Read: read, borrowed: map[*Study]*results{}}
	w.Env = &lower.Env{Host: w, Pool: leader, Backend: backend, Shortfalls: new(lower.Shortfalls)}
	return w
}

// Fork makes a workspace for derived models, with a pool of its own.
func (w *Workspace) Fork(threads int) *Workspace {
	forked := &Workspace{Read: w.Read, borrowed: map[*Study]*results{}}
	forked.Env = w.Env.Fork(forked, pool.New(w.Pool.Context, threads))
	return forked
}

// ForgetStudies frees the games and results that can be worked out again. They may be what fills the
// memory, and would stay until the next game had been compiled beside them.
func (w *Workspace) ForgetStudies() {
	w.current, w.adjustable, w.offspring = nil, nil, nil
	clear(w.borrowed)
}

func workspaceOf(env *lower.Env) *Workspace {
	w, _ := env.Host.(*Workspace)
	return w
}

// doubt notes a player whose reply was only searched, unless that is −1.
func (w *Workspace) doubt(m *machine, player int) {
	if player >= 0 && w.Doubt == "" && m.shaped.Worst() == argmin.Unknown && m.Stages == nil {
		group, member := m.Layout.Member(m.player(player))
		w.Doubt = group.Who(member)
	}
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
	case lower.ListingName:
		return Listing{v}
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
	w.Studied++
	if s := w.batch.study(w, model); s != nil && episode <= s.Episodes+1 {
		return View{s, model, episode}
	}
	snapshot := model.Snapshot()
	if w.current == nil || !w.current.reads.Hold(model) {
		w.current = w.newStudy(&snapshot)
	}
	if study := w.current; episode > study.Episodes+1 && study.Varies() { // past the episodes that it was compiled for
		return View{w.compileStudy(&snapshot, episode), &snapshot, episode}
	}
	return View{w.current, &snapshot, episode}
}

func (w *Workspace) newStudy(model *lower.Model) *Study {
	if s := w.family.study(w, model); s != nil {
		return s
	}
	if s := w.adjusted(model); s != nil {
		return s
	}
	w.noteChanges(model)
	if s := w.adjusted(model); s != nil {
		return s
	}
	return w.compileStudy(model, 0)
}

func (w *Workspace) compileStudy(model *lower.Model, reach int) *Study {
	m := w.compile(model, nil, nil, reach, 1)
	return w.studyOf(m, model, m.Reads, nil)
}

func (w *Workspace) studyOf(m *machine, model *lower.Model, reads lower.Reads, params []float64) *Study {
	return &Study{
		Program: m.whole().Program, Layout: m.Layout, Seed: w.Seed(model, nil), model: model, reads: reads, quick: m.compilation, params: params, owner: w, own: results{quick: m},
	}
}
