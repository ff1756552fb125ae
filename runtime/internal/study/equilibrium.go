package study

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/analysis"
	"github.com/bestreply/bestreply/runtime/internal/crew"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/nash"
)

// A solution is an equilibrium with what has been worked out about it, or the failure to find one.
type solution struct {
	*nash.Point
	failure       error
	costs         []float64
	replySpectrum []complex128
	rate          *float64
}

// Equilibrium is the result "equilibrium", or one of "equilibria".
type Equilibrium struct {
	View
	// listed is set for one of the equilibria, and Index is its place among them, from 1.
	listed *nash.Point
	Index  int
}

// Kind implements lower.Record.
func (*Equilibrium) Kind() string { return "equilibrium" }

var equilibriumFields = []field[*Equilibrium]{
	{"costs", func(w *Workspace, e *Equilibrium) lower.Value { return vector(e.Costs(w)) }},
	{"payoffs", func(w *Workspace, e *Equilibrium) lower.Value { return vector(Negated(e.Costs(w))) }},
	{"gap", func(w *Workspace, e *Equilibrium) lower.Value { gap, _ := e.Point(w).Gap(); return gap }},
	{"residual", func(w *Workspace, e *Equilibrium) lower.Value { return e.Point(w).Residual }},
	{"unique", func(w *Workspace, e *Equilibrium) lower.Value {
		if e.Unique(w) {
			return true
		}
		return nil
	}},
	{"multipliers", func(_ *Workspace, e *Equilibrium) lower.Value { return multipliers{e} }},
	{"local_rate", func(w *Workspace, e *Equilibrium) lower.Value { return Optional(e.knownRate(w)) }},
	{"attracts", func(w *Workspace, e *Equilibrium) lower.Value {
		if rate := e.knownRate(w); rate != nil {
			return *rate < 1
		}
		return nil
	}},
}

// Field implements lower.Record.
func (e *Equilibrium) Field(env *lower.Env, at dsl.Span, name string) lower.Value {
	return readField(env, at, name, e, e.View, equilibriumFields, func(read lower.Reading) lower.Value {
		return read(e.Episode, e.Point(workspaceOf(env)).X)
	})
}

func (e *Equilibrium) solution(w *Workspace) *solution {
	r := e.results(w)
	if e.listed != nil {
		if r.listed == nil {
			r.listed = map[*nash.Point]*solution{}
		}
		if r.listed[e.listed] == nil {
			r.listed[e.listed] = &solution{Point: e.listed}
		}
		return r.listed[e.listed]
	}
	episode := e.Episode
	if !e.Varies() {
		episode = 1
	}
	found := r.solved[episode]
	if found == nil {
		found = &solution{}
		found.failure = Possibly(func() {
			e.with(w, func(m *machine, _ *results) {
				found.Point = m.equilibria().Solve(episode, m.game.Start())
				e.confirm(w, m, game.At(episode, found.X))
			})
		})
		if r.solved == nil || len(r.solved)*e.Size > 1<<20 {
			r.solved = map[int]*solution{}
		}
		r.solved[episode] = found
	}
	if found.failure != nil {
		crew.Fail(found.failure)
	}
	return found
}

// Point is the equilibrium itself.
func (e *Equilibrium) Point(w *Workspace) *nash.Point { return e.solution(w).Point }

// Costs is each player's cost there.
func (e *Equilibrium) Costs(w *Workspace) []float64 {
	found := e.solution(w)
	if found.costs == nil {
		found.costs = View{e.Study, e.Model, found.Episode}.costsAt(w, found.X)
	}
	return found.costs
}

// LocalRate is the factor by which best response draws nearby play in, or NaN if it is not known.
func (e *Equilibrium) LocalRate(w *Workspace) float64 {
	found := e.solution(w)
	e.with(w, func(m *machine, _ *results) {
		if found.rate == nil {
			spectrum, rough := m.equilibria().ReplySpectrum(found.Point)
			found.replySpectrum, found.rate = spectrum, new(analysis.Snap(nash.Radius(spectrum), m.game.Numeric || rough))
		}
	})
	return *found.rate
}

func (e *Equilibrium) knownRate(w *Workspace) *float64 {
	if rate := e.LocalRate(w); !math.IsNaN(rate) {
		return &rate
	}
	return nil
}

// Unique reports whether the equilibrium is shown to be the only one.
func (e *Equilibrium) Unique(w *Workspace) (unique bool) {
	e.solution(w)
	if e.Varies() && (e.Model.Get(lower.HorizonKey) == nil || e.Episode > e.Episodes) {
		return false
	}
	e.withExact(w, func(m *machine, r *results) {
		if r.plainlyUnique == nil {
			r.plainlyUnique = new(analysis.PlainlyUnique(m.game))
		}
		unique = *r.plainlyUnique
	})
	if !unique {
		e.analysed(w, func(a *analysis.Analysis) { unique = a.Unique() })
	}
	return unique
}

// Analysed reports whether the analysis is already at hand.
func (s *Study) Analysed(w *Workspace) bool { return s.results(w).analysis != nil }

// Multiplier gives a constraint's multipliers, shaped like it, and by player for a require.
func (e *Equilibrium) Multiplier(w *Workspace, constraint int) lower.Value {
	all, c := e.Point(w).Multipliers, e.Layout.Constraints[constraint]
	for _, earlier := range e.Layout.Constraints[:constraint] {
		all = all[earlier.Count:]
	}
	shaped := func(member int) lower.Value {
		numbers := make([]float64, c.Count)
		for k := range numbers {
			numbers[k] = all[k][member]
		}
		return lower.Shaped(c.Shape, numbers)
	}
	if c.Group < 0 || e.Layout.Groups[c.Group].Single() {
		return shaped(0)
	}
	byPlayer := make([]lower.Value, e.Layout.Groups[c.Group].Size)
	for member := range byPlayer {
		byPlayer[member] = shaped(member)
	}
	return lower.NewList(byPlayer)
}

type multipliers struct{ *Equilibrium }

func (multipliers) Kind() string { return "equilibrium.multipliers" }

func (m multipliers) fields() (fields []field[multipliers]) {
	for k, c := range m.Layout.Constraints {
		fields = append(fields, field[multipliers]{c.Name, func(w *Workspace, m multipliers) lower.Value { return m.Multiplier(w, k) }})
	}
	return fields
}

func (m multipliers) Field(env *lower.Env, at dsl.Span, name string) lower.Value {
	if len(m.Layout.Constraints) == 0 {
		lower.Fail(at.Errorf("the game has no constraints, so it has no multipliers").Fix("Declare one: shared sum(x) <= 1 as cap"))
	}
	return readField(env, at, name, m, m.View, m.fields(), nil)
}

// IndexOf is the place among the equilibria of the one that a record belongs to, or 0.
func IndexOf(record lower.Record) int {
	switch r := record.(type) {
	case *Equilibrium:
		return r.Index
	case multipliers:
		return r.Index
	}
	return 0
}

type allEquilibria struct {
	found  []*nash.Point
	starts int
}

func (v View) all(w *Workspace) *allEquilibria {
	v.with(w, func(m *machine, r *results) {
		if r.all != nil {
			return
		}
		points, starts := m.equilibria().All(1)
		for _, p := range points {
			v.confirm(w, m, game.At(1, p.X))
		}
		all := &allEquilibria{points, starts}
		order := v.Layout.ScriptOrder()
		slices.SortStableFunc(all.found, func(a, b *nash.Point) int {
			for _, k := range order {
				if math.Abs(a.X[k]-b.X[k]) > 1e-6*(math.Abs(a.X[k])+m.game.Units()[k]) {
					return cmp.Compare(a.X[k], b.X[k])
				}
			}
			return 0
		})
		r.all = all
	})
	return v.results(w).all
}

// Equilibria is the result "equilibria".
func (v View) Equilibria(w *Workspace) lower.Value {
	all := v.all(w)
	list := make(lower.List, len(all.found))
	for k, found := range all.found {
		list[k] = &Equilibrium{v, found, k + 1}
	}
	return list
}

// Search describes how the list that this equilibrium belongs to was found.
func (e *Equilibrium) Search(w *Workspace) (count, starts int, continuum bool) {
	// Where equilibria form a curve, moving along it is a reply to itself.
	all, neutral := e.all(w), 0
	for _, found := range all.found[:min(len(all.found), 40)] {
		one := &Equilibrium{View: e.View, listed: found}
		one.LocalRate(w)
		if slices.ContainsFunc(one.solution(w).replySpectrum, func(z complex128) bool { return cmplx.Abs(z-1) < 1e-4 }) {
			neutral++
		}
	}
	return len(all.found), all.starts, neutral >= 10
}
