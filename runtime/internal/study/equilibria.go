package study

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/nash"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// Listing holds the fields of the list "equilibria".
type Listing struct{ View }

// Kind implements lower.Record.
func (Listing) Kind() string { return "equilibria" }

var listingFields = []field[Listing]{
	{name: "complete", get: func(w *Workspace, l Listing) lower.Value { return shown(l.Complete(w)) }},
}

// Field implements lower.Record.
func (l Listing) Field(env *lower.Env, at dsl.Span, name string) lower.Value {
	if name != listingFields[0].name {
		lower.Fail(at.Errorf("equilibria is a list, whose only field is complete").Fix("Pick one of them, as in equilibria[1].%s.", name))
	}
	return readField(env, at, name, l, l.View, listingFields, nil)
}

// Whole implements lower.Listed.
func (e *Equilibrium) Whole(env *lower.Env, count int) lower.Record {
	if e.Index != 1 || count != len(e.all(workspaceOf(env)).Found) {
		return nil
	}
	return Listing{e.View}
}

// mostConfirmed is how many of a list's equilibria the script's own arithmetic looks at.
const mostConfirmed = 100

// all lists the equilibria of the view's episode.
func (v View) all(w *Workspace) *nash.List {
	v.with(w, func(m *machine, r *results) {
		if r.all[v.Episode] != nil {
			return
		}
		all, err := m.equilibria().All(v.Episode)
		all.Complete = all.Complete && !v.Sampled && (m.Stages == nil || m.Stages.Determined())
		if err != nil {
			pool.Fail(err)
		}
		for _, p := range all.Found[:min(len(all.Found), mostConfirmed)] {
			v.confirm(w, m, m.wholeProfile(game.At(v.Episode, p.X)))
		}
		order := v.Layout.FirstStage().ScriptOrder()
		box := m.game.Box(v.Episode)
		slices.SortStableFunc(all.Found, func(a, b *nash.Point) int {
			for _, k := range order {
				if math.Abs(a.X[k]-b.X[k]) > 1e-8*box.Size(k, a.X[k]) {
					return cmp.Compare(a.X[k], b.X[k])
				}
			}
			return 0
		})
		if r.all == nil {
			r.all = map[int]*nash.List{}
		}
		r.all[v.Episode] = &all
	})
	return v.results(w).all[v.Episode]
}

// Equilibria is the result "equilibria".
func (v View) Equilibria(w *Workspace) lower.Value {
	all := v.all(w)
	list := make(lower.List, len(all.Found))
	for k, found := range all.Found {
		list[k] = &Equilibrium{v, found, k + 1}
	}
	return list
}

// Complete reports whether there is proved to be no equilibrium beside those listed.
func (v View) Complete(w *Workspace) bool {
	all := v.all(w)
	return all.Complete || len(all.Found) == 1 && (&Equilibrium{v, all.Found[0], 1}).Unique(w)
}

// Enumerated reports whether the list was proved complete as it was made.
func (v View) Enumerated(w *Workspace) bool { return v.all(w).Complete }

// Search describes how the list of equilibria was found.
func (v View) Search(w *Workspace) (count, starts int, continuum bool) {
	// Where equilibria form a curve, moving along it is a reply to itself.
	all, neutral := v.all(w), 0
	for k := 0; k < min(len(all.Found), 40) && !all.Complete; k++ {
		one := &Equilibrium{View: v, listed: all.Found[k]}
		one.LocalRate(w)
		if slices.ContainsFunc(one.solution(w).replySpectrum, func(z complex128) bool { return cmplx.Abs(z-1) < 1e-4 }) {
			neutral++
		}
	}
	return len(all.Found), all.Starts, neutral >= 10
}
