package study

import (
	"math"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/analysis"
	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/nash"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/proof"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// A solution is an equilibrium with what has been worked out about it, or the failure to find one.
type solution struct {
	*nash.Point
	// own is the point in the machine's own game, which leaves later stages out.
	own            *nash.Point
	failure        error
	costs          []float64
	prices         [][]float64
	replySpectrum  []complex128
	rate, accuracy *float64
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
	{name: "costs", get: func(w *Workspace, e *Equilibrium) lower.Value { return vector(e.Costs(w)) }},
	{name: "payoffs", get: func(w *Workspace, e *Equilibrium) lower.Value { return vector(Negated(e.Costs(w))) }},
	{name: "gap", get: func(w *Workspace, e *Equilibrium) lower.Value { return e.Gap(w).Bound }},
	{name: "basis", yields: true, get: func(w *Workspace, e *Equilibrium) lower.Value { return Basis(e.Gap(w).Proved()) }},
	{name: "accuracy", yields: true, get: func(w *Workspace, e *Equilibrium) lower.Value { return Optional(e.Accuracy(w)) }},
	{name: "residual", get: func(w *Workspace, e *Equilibrium) lower.Value { return e.Point(w).Residual }},
	{name: "unique", get: func(w *Workspace, e *Equilibrium) lower.Value { return shown(e.Unique(w)) }},
	{name: "multipliers", get: func(_ *Workspace, e *Equilibrium) lower.Value { return multipliers{e} }},
	{name: "jacobian", yields: true, get: func(w *Workspace, e *Equilibrium) lower.Value { return e.jacobian(w) }},
	{name: "local_rate", get: func(w *Workspace, e *Equilibrium) lower.Value { return Optional(e.knownRate(w)) }},
	{name: "attracts", get: func(w *Workspace, e *Equilibrium) lower.Value {
		if rate := e.knownRate(w); rate != nil {
			return *rate < 1
		}
		return nil
	}},
}

// Field implements lower.Record.
func (e *Equilibrium) Field(env *lower.Env, at dsl.Span, name string) lower.Value {
	return readField(env, at, name, e, e.View, equilibriumFields, func(read lower.Reading) lower.Value {
		return read(lower.FrameAt(e.Episode, e.Point(workspaceOf(env)).X))
	})
}

func (e *Equilibrium) solution(w *Workspace) *solution {
	r := e.results(w)
	if e.listed != nil {
		if r.listed == nil {
			r.listed = map[*nash.Point]*solution{}
		}
		if r.listed[e.listed] == nil {
			e.with(w, func(m *machine, _ *results) {
				own := *e.listed // a point caches its gap, and other goroutines may have this one
				r.listed[e.listed] = &solution{Point: m.wholePoint(&own), own: &own}
			})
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
			e.briefly(w, func(m *machine, _ *results) {
				found.own = w.tangents.at(e.Study, episode)
				if found.own == nil {
					found.own = e.solve(w, m, episode)
				}
				found.Point = m.wholePoint(found.own)
			})
		})
		if r.solved == nil || len(r.solved)*e.Size > 1<<20 {
			r.solved = map[int]*solution{}
		}
		r.solved[episode] = found
	}
	if found.failure != nil {
		pool.Fail(found.failure)
	}
	return found
}

func (e *Equilibrium) solve(w *Workspace, m *machine, episode int) *nash.Point {
	p, err := m.equilibria().Solve(episode, m.game.Start())
	if err != nil {
		pool.Fail(err)
	}
	e.confirm(w, m, m.wholeProfile(game.At(episode, p.X)))
	if m.Stages == nil {
		w.doubt(m, m.equilibria().Unproved(p))
	}
	return p
}

// Gap is what is proved of the most that any player gains. Where that is nothing, its bound is the
// most that any was found to.
func (e *Equilibrium) Gap(w *Workspace) (gap proof.Gap) {
	p := e.Point(w)
	gap.Unproved = e.Player(0)
	if !e.Sampled && !e.Staged() {
		e.briefly(w, func(m *machine, _ *results) { gap = m.equilibria().Gap(p) })
	}
	if !gap.Proved() {
		gap.Bound, _ = p.Gain()
	}
	return gap
}

// Accuracy is a distance within which an exact equilibrium is proved to lie, or nil.
func (e *Equilibrium) Accuracy(w *Workspace) *float64 {
	found := e.solution(w)
	if found.accuracy == nil && e.Gap(w).Proved() {
		e.briefly(w, func(m *machine, _ *results) { found.accuracy = new(m.equilibria().Accuracy(found.Point)) })
	}
	if found.accuracy == nil || math.IsNaN(*found.accuracy) {
		return nil
	}
	return found.accuracy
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
			spectrum, rough := m.equilibria().ReplySpectrum(found.own)
			found.replySpectrum = spectrum
			found.rate = new(analysis.Snap(nash.Radius(spectrum), m.game.Numeric || rough))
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

// fewProfiles is the most of a finite game that are all gone through to show uniqueness.
const fewProfiles = 1 << 16

// Unique reports whether the equilibrium is shown to be the only one.
func (e *Equilibrium) Unique(w *Workspace) (unique bool) {
	e.solution(w)
	if e.Sampled || e.Staged() || e.Varies() && (e.Model.Get(lower.HorizonKey) == nil || e.Episode > e.Episodes) {
		return false
	}
	if e.Finite() {
		small := false
		e.with(w, func(m *machine, _ *results) { small = e.Episode == 1 && m.game.Box(1).Profiles() <= fewProfiles })
		return small && len(e.all(w).Found) == 1
	}
	hopeless := false
	e.withExact(w, func(m *machine, r *results) {
		hopeless = m.shaped.Worst() == argmin.Unknown && m.shaped.Convex() == search.Refuted
		if r.plainlyUnique == nil {
			r.plainlyUnique = new(!hopeless && analysis.PlainlyUnique(m.game))
		}
		unique = *r.plainlyUnique
	})
	if !unique && !hopeless {
		e.analysed(w, func(a *analysis.Analysis) { unique = a.Unique() })
	}
	return unique
}

// Analysed reports whether the analysis is already at hand.
func (s *Study) Analysed(w *Workspace) bool { return s.results(w).analysis != nil }

// Multiplier is the price of a named constraint, by player where each has their own.
func (e *Equilibrium) Multiplier(w *Workspace, constraint int) lower.Value {
	found := e.solution(w)
	if found.prices == nil {
		e.briefly(w, func(m *machine, _ *results) { found.prices = m.prices(found) })
	}
	all, wanted := found.prices, e.Layout.Constraints[constraint]
	var byPlayer []lower.Value
	for _, c := range e.Layout.Constraints {
		for member := 0; c.Decl == wanted.Decl && (member == 0 || c.Group >= 0 && member < e.Layout.Groups[c.Group].Size); member++ {
			numbers := make([]float64, c.Count)
			for k := range numbers {
				numbers[k] = all[k][member]
			}
			byPlayer = append(byPlayer, c.Multipliers(member, numbers))
		}
		all = all[c.Count:]
	}
	if wanted.Group < 0 || e.Layout.Groups[wanted.Group].Single() {
		return byPlayer[0]
	}
	return lower.NewList(byPlayer)
}

type multipliers struct{ *Equilibrium }

func (multipliers) Kind() string { return "equilibrium.multipliers" }

func (m multipliers) fields() (fields []field[multipliers]) {
	for k, c := range m.Layout.NamedConstraints {
		fields = append(fields, field[multipliers]{name: c.Name, get: func(w *Workspace, m multipliers) lower.Value { return m.Multiplier(w, k) }})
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
