// Package analysis holds the tests of whether best response converges. It searches the box for
// the worst point, since sampling errs on the unsafe side, and then tries to prove that there is
// none worse.
package analysis

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/reply"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// Basis says how far a test can be trusted.
type Basis string

// The bases.
const (
	Exact     Basis = "exact"
	Proved    Basis = "proved"
	Estimated Basis = "estimated"
)

// Worst is an extreme value and where it was found. X is nil where the value comes from a jump.
type Worst struct {
	Value   float64
	Episode int
	X       []float64
	Player  int
}

// Analysis is the paper's test of a game, with the others to be had on demand.
type Analysis struct {
	M, L Worst
	// Rho is the largest ratio, and RhoEpisode where it falls.
	Rho        float64
	RhoEpisode int
	Basis      Basis
	// Constant says that the Jacobian is the same all over the box.
	Constant bool
	// Windowed says that the box is unbounded, so that searches covered only a window of it.
	Windowed bool

	game     *reply.Game
	survey   *survey
	jumps    jumps
	prover   *prover
	bounds   []bounds
	spectral *Spectral
	l0       *float64
}

var inf = math.Inf(1)

// nearOne is how close to 1 a rate counts as 1, so that rounding never decides.
const nearOne = 1e-9

// Snap rounds a rate that is within rounding of 1.
func Snap(rate float64, numeric bool) float64 {
	if math.Abs(rate-1) <= nearOne || numeric && math.Abs(rate-1) <= 1e-5 {
		return 1
	}
	return rate
}

// New runs the paper's test.
func New(gm *reply.Game) *Analysis {
	if gm.Discrete() { // there are no slopes to test
		none := math.NaN()
		return &Analysis{M: Worst{Value: none}, L: Worst{Value: none}, Rho: none, Basis: Estimated, game: gm, l0: &none, spectral: &Spectral{none, Estimated}}
	}
	a := &Analysis{game: gm, survey: newSurvey(gm.Evaluator, gm.SymbolicJacobian)}
	a.jumps = findJumps(gm, a.survey.jacobian)
	a.Constant = a.survey.constant
	a.Windowed = a.survey.windowed && (!a.survey.constant || a.jumps.possible)
	a.survey.searchMonotonicityAndCoupling()
	a.collect()
	// Later stages show no switches. Where a cost is not convex though its curvature is positive, they make it jump.
	if gm.Staged && a.M.Value > 0 && gm.Convex() == search.Refuted {
		a.jumps.breaksMonotonicity, a.jumps.episode, a.jumps.player = true, 1, gm.NotConvex
		a.collect()
	}
	switch {
	case a.Constant && a.survey.complete && !a.jumps.possible:
		a.Basis = Exact
	case !a.Condition():
		a.Basis = Proved
	default:
		a.Basis = Estimated
		if a.provable() && a.proveCondition() || !a.Condition() {
			a.Basis = Proved
		} else if a.Windowed && !gm.Numeric {
			a.survey.searchBeyondWindow()
			a.collect()
			if !a.Condition() {
				a.Basis = Proved
			}
		}
	}
	if gm.Estimated() || gm.Numeric && a.Rho <= 1.001 && (a.Basis == Exact || a.Rho >= 0.999) { // differences are too rough to settle a near thing
		a.Basis = Estimated
	}
	return a
}

// Exactly reports whether a small game's Jacobian is the same all over the box and nothing jumps. Its
// analysis then reads only the present values of any runtime parameters.
func Exactly(gm *game.Evaluator) bool {
	return gm.Size <= mostSearched && !gm.Numeric && !gm.Discrete() && gm.Smooth() && !movesWithActions(gm.Graph, gm.SymbolicJacobian(300).Expressions())
}

// provable reports whether formulas alone make the game.
func (a *Analysis) provable() bool {
	return !slices.ContainsFunc(a.game.Cohorts, (*game.Formulas).Opaque)
}

// Condition reports whether m > L·sqrt(N−1) in every episode.
func (a *Analysis) Condition() bool { return a.Rho < 1 }

func (a *Analysis) collect() {
	s := a.survey
	a.M, a.L = s.worst[monotonicity], s.worst[coupling]
	a.M.Value = -a.M.Value + 0
	a.Rho, a.RhoEpisode = s.rho()
	if a.jumps.breaksMonotonicity {
		a.M, a.Rho = Worst{Value: -inf, Episode: a.jumps.episode, Player: a.jumps.player}, inf
	}
	if a.jumps.inOthers {
		a.L, a.Rho = Worst{Value: inf, Episode: a.jumps.episode, Player: a.jumps.player}, inf
	}
	a.Rho = Snap(a.Rho, a.game.Numeric)
}

// L0 is the largest slope of a cost in the others' actions.
func (a *Analysis) L0() float64 {
	if a.l0 == nil {
		s := newSurvey(a.game.Evaluator, a.game.NewCostSlopes)
		s.search(coupling)
		l0 := s.worst[coupling].Value
		if s.windowed && s.growsBeyondWindow() || costsJump(a.game, s.jacobian) {
			l0 = inf
		}
		a.l0 = &l0
	}
	return *a.l0
}

// Unique reports whether the game is shown to have one equilibrium only.
func (a *Analysis) Unique() bool {
	if a.game.Discrete() || a.game.Generalised() || !a.game.ConvexSets() {
		return false
	}
	if a.M.Value > 0 && (a.Basis == Exact || a.Basis == Proved && a.Condition()) {
		return true
	}
	if spectral := a.Spectral(); spectral.Radius < 1 && spectral.Basis != Estimated && !a.game.Coupled() {
		return true
	}
	return a.M.Value > 0 && a.provable() && a.proveMonotone()
}

// Window gives the finite box that was searched in an episode.
func (a *Analysis) Window(episode, position int) (from, to float64) {
	return a.game.Box(episode).Side(position).Window()
}

func movesWithActions(g *graph.Graph, nodes []graph.Node) bool {
	for _, n := range nodes {
		if g.On(n, graph.OnActions) {
			return true
		}
	}
	return false
}
