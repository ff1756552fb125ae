package study

import (
	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/analysis"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/play"
)

// Analysis is the result "analysis".
type Analysis struct{ View }

// Kind implements lower.Record.
func (Analysis) Kind() string { return "analysis" }

var analysisFields = []field[Analysis]{
	{"m", func(w *Workspace, a Analysis) lower.Value { return a.Paper(w).M.Value }},
	{"L", func(w *Workspace, a Analysis) lower.Value { return a.Paper(w).L.Value }},
	{"rho", func(w *Workspace, a Analysis) lower.Value { return a.Paper(w).Rho }},
	{"condition", func(w *Workspace, a Analysis) lower.Value { return a.Paper(w).Condition() }},
	{"basis", func(w *Workspace, a Analysis) lower.Value { return string(a.Paper(w).Basis) }},
	{"convex", func(w *Workspace, a Analysis) lower.Value { return a.Convex(w) }},
	{"L0", func(w *Workspace, a Analysis) lower.Value { return a.L0(w) }},
	{"spectral", func(w *Workspace, a Analysis) lower.Value { return a.Spectral(w).Radius }},
	{"local_rate", func(w *Workspace, a Analysis) lower.Value { return Optional(a.LocalRate(w)) }},
	{"verdict", func(w *Workspace, a Analysis) lower.Value { verdict, _ := a.Verdict(w); return verdict }},
}

// Field implements lower.Record.
func (a Analysis) Field(env *lower.Env, at dsl.Span, name string) lower.Value {
	return readField(env, at, name, a, a.View, analysisFields, nil)
}

func (v View) analysed(w *Workspace, use func(*analysis.Analysis)) {
	v.NeedHorizon()
	v.withExact(w, func(m *machine, r *results) {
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
	from, to = make([]float64, v.Size), make([]float64, v.Size)
	v.analysed(w, func(a *analysis.Analysis) {
		for k := range from {
			from[k], to[k] = a.Window(1, k)
		}
	})
	return from, to
}

// Convex reports whether every cost is convex in the player's own action.
func (v View) Convex(w *Workspace) bool {
	v.NeedHorizon()
	v.withExact(w, func(m *machine, r *results) {
		if r.convex == nil {
			r.convex = new(m.shaped.Convex())
		}
	})
	return *v.results(w).convex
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
	Unstable  = "unstable"
	Unknown   = "unknown"
)

// Tested reports whether the tests speak of this play: best response, with no constraint that
// couples players.
func (v View) Tested(w *Workspace) bool {
	return v.RuleName() == play.BestResponse && !v.Coupled() && v.convexSets(w)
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
	case v.Paper(w).Condition():
		return Converges, "condition"
	case v.Spectral(w).Radius < 1:
		return Converges, "spectral"
	}
	return Unknown, ""
}
