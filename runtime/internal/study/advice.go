package study

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/nash"
	"github.com/bestreply/bestreply/runtime/internal/play"
)

// Advice is a rule under which play converges.
type Advice struct {
	Rule string
	Step float64
	// Rate is the factor by which the Jacobian says that the distance shrinks in each episode.
	Rate float64
}

// String is the expression of its rule statement.
func (a *Advice) String() string { return a.Rule + "(" + lower.FormatNumber(a.Step, 2) + ")" }

// A method is a rule with what it does to an eigenvalue of its Jacobian.
type method struct {
	rule     string
	longest  float64
	spectrum []complex128
	mapped   func(step float64, z complex128) complex128
}

// trialWork is the budget, in actions updated, for trying out one rule.
const trialWork = 200_000

// Advise finds a rule for a game whose best response does not settle, or returns nil. The Jacobian
// speaks only of play near the equilibrium, so each rule is tried from the game's start, with ever
// shorter steps, where that is affordable.
func (v View) Advise(w *Workspace) (advice *Advice) {
	if v.Discrete() || v.Staged() {
		return nil
	}
	_ = Possibly(func() {
		for _, m := range v.methods(w) {
			advice = m.bestStep(m.longest)
			for halvings := 0; advice != nil && halvings < 8; halvings++ {
				settles, tried := v.tryOut(w, advice)
				if settles || !tried && halvings == 0 {
					return
				}
				if !tried {
					break
				}
				advice = m.bestStep(advice.Step / 2)
			}
		}
		advice = nil
	})
	return advice
}

// tryOut plays a rule for as long as its rate says is needed, unless that is too expensive.
func (v View) tryOut(w *Workspace, advice *Advice) (settles, tried bool) {
	v.with(w, func(m *machine, _ *results) {
		episodes, work := 100+60/(1-advice.Rate), float64(v.Size)
		if v.Constrained() || m.shaped.Worst() == argmin.Unknown {
			work *= 20
		}
		tried = !v.Varies() && episodes*work <= trialWork
		if tried {
			settles = v.tryRule(w, advice.String(), int(episodes)) == play.Converged
		}
	})
	return settles, tried
}

// tryRule tells how play ends if all follow a rule, without any states.
func (v View) tryRule(w *Workspace, text string, episodes int) string {
	rule, _ := dsl.ParseExpr(&dsl.Source{Name: "advice", Text: text})
	model, structure := v.Model.Snapshot(), v.Model.Structure().Clone()
	model.Set(lower.RuleKey, &lower.Decl{Kind: lower.Setting, Name: lower.RuleKey, Expr: rule})
	for k, g := range structure.Groups {
		model.Set(lower.GroupRuleKey(g.Name), nil)
		structure.Groups[k].States = slices.DeleteFunc(g.States, isState)
	}
	structure.Common = slices.DeleteFunc(structure.Common, isState)
	model.Set(lower.StructureKey, &lower.Decl{Kind: lower.Setting, Name: lower.StructureKey, Value: structure})
	stepper := w.newStepper(&model, w.compile(&model, nil, &lower.Play{}, 0, 1), nil)
	stepper.Start(stepper.Game.Start(), make([]float64, stepper.StateSize()))
	return play.Try(stepper, episodes).Kind
}

func isState(d *lower.Decl) bool { return d.Kind == lower.State }

func (v View) methods(w *Workspace) (methods []method) {
	e := v.first()
	e.LocalRate(w)
	if replies := e.solution(w).replySpectrum; replies != nil {
		methods = append(methods, method{"damped", 0.95, replies, func(s float64, z complex128) complex128 { return 1 + complex(s, 0)*(z-1) }})
	}
	var field []complex128
	v.with(w, func(m *machine, _ *results) { field = m.equilibria().FieldSpectrum(e.solution(w).own) })
	if top := nash.Radius(field); top > 0 && !math.IsInf(top, 0) {
		var moving []complex128
		for _, z := range field { // a constraint may hold still the directions that F ignores
			if !v.Constrained() || cmplx.Abs(z) > 1e-9*top {
				moving = append(moving, z)
			}
		}
		methods = append(methods, method{"extragradient", 0.9 / top, moving, func(s float64, z complex128) complex128 {
			z *= complex(s, 0)
			return 1 - z + z*z
		}})
	}
	return methods
}

// bestStep tries steps of two digits up to most, and keeps the one whose map contracts most.
func (m method) bestStep(most float64) (best *Advice) {
	for step := most; step > 1e-7*most; step *= 0.95 {
		digit := math.Pow(10, math.Floor(math.Log10(step))-1)
		tried := &Advice{Rule: m.rule, Step: math.Floor(step/digit) * digit}
		for _, z := range m.spectrum {
			tried.Rate = max(tried.Rate, cmplx.Abs(m.mapped(tried.Step, z)))
		}
		if tried.Rate < 1-1e-6 && (best == nil || tried.Rate < best.Rate) {
			best = tried
		}
	}
	return best
}
