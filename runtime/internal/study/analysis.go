package study

import (
	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/analysis"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/play"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// Analysis is the result "analysis".
type Analysis struct{ View }

// Kind implements lower.Record.
func (Analysis) Kind() string { return "analysis" }

var analysisFields = []field[Analysis]{
	{name: "m", get: func(w *Workspace, a Analysis) lower.Value { return number(a.Paper(w).M.Value) }},
	{name: "L", get: func(w *Workspace, a Analysis) lower.Value { return number(a.Paper(w).L.Value) }},
	{name: "rho", get: func(w *Workspace, a Analysis) lower.Value { return number(a.Paper(w).Rho) }},
	{name: "condition", get: func(w *Workspace, a Analysis) lower.Value { return a.Paper(w).Condition() }},
	{name: "basis", get: func(w *Workspace, a Analysis) lower.Value { return string(a.Paper(w).Basis) }},
	{name: "convex", get: func(w *Workspace, a Analysis) lower.Value {
		if convex := a.Convex(w); convex != nil {
			return *convex
		}
		return nil
	}},
	{name: "L0", get: func(w *Workspace, a Analysis) lower.Value { return number(a.L0(w)) }},
	{name: "spectral", get: func(w *Workspace, a Analysis) lower.Value { return number(a.Spectral(w).Radius) }},
	{name: "local_rate", get: func(w *Workspace, a Analysis) lower.Value { return Optional(a.LocalRate(w)) }},
	{name: "verdict", get: func(w *Workspace, a Analysis) lower.Value { verdict, _ := a.Verdict(w); return verdict }},
}

// Field implements lower.Record.
func (a Analysis) Field(env *lower.Env, at dsl.Span, name string) lower.Value {
	return readField(env, at, name, a, a.View, analysisFields, nil)
}

func (v View) analysed(w *Workspace, use func(*analysis.Analysis)) {
	v.NeedHorizon()
	with := v.withExact
	v.with(w, func(m *machine, _ *results) {
		if m.exactly == nil && v.params != nil {
			m.exactly = new(analysis.Exactly(m.game))
		}
		if v.params != nil && *m.exactly {
			with = v.with
		}
	})
	with(w, func(m *machine, r *results) {
		if r.analysis == nil {
			r.analysis = analysis.New(m.shaped)
		}
		use(r.analysis)
	})
}

// Paper is the paper's test. Only its plain fields may be used.
func (v View) Paper(w *Workspace) (paper *analysis.Analysis) {
	v.analysed(w, func(a *analysis.Analysis) { paper = a })
	return paper
}

// L0 is the largest slope of a cost in the others' actions.
func (v View) L0(w *Workspace) (l0 float64) {
	v.analysed(w, func(a *analysis.Analysis) { l0 = a.L0() })
	return l0
}

// Spectral is the spectral test.
func (v View) Spectral(w *Workspace) (spectral analysis.Spectral) {
	v.analysed(w, func(a *analysis.Analysis) { spectral = a.Spectral() })
	return spectral
}

// Window gives the lowest and highest profiles that the analysis searched.
func (v View) Window(w *Workspace) (from, to []float64) {
	from = make([]float64, v.quick.program.Size)
	to = make([]float64, v.quick.program.Size)
	v.analysed(w, func(a *analysis.Analysis) {
		for k := range from {
			from[k], to[k] = a.Window(1, k)
		}
	})
	return from, to
}

// Convex reports whether every cost is convex in the player's own action, and is nil if that is undecided.
func (v View) Convex(w *Workspace) (convex *bool) {
	v.NeedHorizon()
	v.withExact(w, func(m *machine, _ *results) {
		if verdict := m.shaped.Convex(); verdict != search.Undecided {
			convex = new(verdict == search.Holds)
		}
	})
	return convex
}

func (v View) first() *Equilibrium { return &Equilibrium{View: View{v.Study, v.Model, 1}} }

// LocalRate is the local rate at episode 1's equilibrium, or nil if either is not found.
func (v View) LocalRate(w *Workspace) (rate *float64) {
	v.NeedHorizon()
	_ = Possibly(func() { rate = v.first().knownRate(w) })
	return rate
}

// The verdicts.
const (
	Converges = "converges"
	Likely    = "likely"
	Unstable  = "unstable"
	Unknown   = "unknown"
)

// Tested reports whether the tests speak of this play: best response, in a game that reads no
// state, with no constraint that couples players.
func (v View) Tested(w *Workspace) bool {
	return v.BestResponse() && !v.Driven() && !v.quick.program.Coupled() && !v.quick.program.Discrete() && v.convexSets(w)
}

func (v View) convexSets(w *Workspace) (convex bool) {
	if !v.Constrained() {
		return true
	}
	v.withExact(w, func(m *machine, _ *results) { convex = m.game.ConvexSets() })
	return convex
}

// Verdict gives the verdict, and the field that decided it.
func (v View) Verdict(w *Workspace) (verdict, test string) {
	switch paper := v.Paper(w); {
	case !v.Tested(w):
		return Unknown, ""
	case paper.Condition() && paper.Basis != analysis.Estimated:
		return Converges, "condition"
	case v.Spectral(w).Radius < 1 && v.Spectral(w).Basis != analysis.Estimated:
		return Converges, "spectral"
	}
	// An unstable equilibrium is a fact, which outranks a search that may have missed something.
	switch rate := v.LocalRate(w); {
	case rate != nil && *rate > 1:
		return Unstable, "local_rate"
	case rate == nil:
	case v.Paper(w).Condition() && v.survivesTrial(w):
		return Likely, "condition"
	case v.Spectral(w).Radius < 1 && v.survivesTrial(w):
		return Likely, "spectral"
	}
	return Unknown, ""
}

// survivesTrial reports whether a short play from the start neither cycles nor diverges.
func (v View) survivesTrial(w *Workspace) (survives bool) {
	const episodes = 60
	_ = Possibly(func() {
		v.with(w, func(m *machine, _ *results) {
			outcome := play.Try(w.newStepper(v.Model, m, nil), episodes)
			survives = outcome.Kind == play.Converged || outcome.Kind == play.Unsettled && outcome.Rate < 1
		})
	})
	return survives
}
