package report

import (
	"fmt"
	"math"

	"github.com/bestreply/bestreply/runtime"
)

const slopeless = "Discrete actions have no slopes, so there is no m or L to foretell play."

func (t *text) analysis(a *runtime.Analysis) {
	title := "Analysis of " + count(a.Game.Players, "player")
	if a.Game.TimeVarying {
		title += ", over " + count(a.Game.Horizon, "episode")
	}
	if a.Game.Stages > 1 {
		title += ", as a game among those who move first"
	}
	if a.Game.Discrete && math.IsNaN(a.M) {
		t.line("%s", title)
		t.say("Verdict: unknown. %s Try play, or equilibria.", slopeless)
		return
	}
	t.line("%s (%s)", title, a.Basis)

	rate := "none"
	if a.LocalRate != nil {
		rate = rough(*a.LocalRate)
	}
	t.columns([][]string{
		{"m", rough(a.M), "monotonicity: how firmly costs pull play toward one point"},
		{"L", rough(a.L), "coupling: how far the others can tilt a player's slope"},
		{"rho", rough(a.Rho), "L·sqrt(N−1)/m; below 1, best response converges"},
		{"spectral", rough(a.Spectral), "a sharper test; below 1 is also enough"},
		{"local rate", rate, "what one episode does to a small distance from equilibrium"},
	}, "lrl")
	t.worst("m is least", a.M, a.WorstM, a, false)
	t.worst("L is largest", a.L, a.WorstL, a, true)
	if a.Window != nil {
		t.say("The box is unbounded; the search ran from %s to %s.", point(a.Window[0]), point(a.Window[1]))
	}
	if a.Convex != nil && !*a.Convex {
		t.say("A cost is not convex in the player's own action, so replies search the whole box.")
	}
	t.say("%s", verdict(a))
}

func (t *text) worst(what string, value float64, at runtime.Place, a *runtime.Analysis, byPlayer bool) {
	if byPlayer {
		what += " for " + a.Game.Who(at.Player)
	}
	if a.Game.TimeVarying {
		what += fmt.Sprint(" in episode ", at.Episode)
	}
	switch {
	case at.Actions != nil:
		t.say("%s at %s.", what, point(at.Actions))
	case math.IsInf(value, -1) || byPlayer && math.IsInf(value, 1):
		t.say("%s where the cost of %s, or its slope, jumps.", what, a.Game.Who(at.Player))
	case a.Game.TimeVarying:
		t.say("%s.", what)
	}
}

func (t *text) forecast(a *runtime.Analysis) {
	t.line("Play of %s under %s", count(a.Game.Horizon, "episode"), a.Game.Rule)
	if a.Game.Discrete && math.IsNaN(a.M) {
		t.say("%s", slopeless)
		return
	}
	t.say("m %s, L %s, rho %s (%s). %s", rough(a.M), rough(a.L), rough(a.Rho), a.Basis, promise(a))
}

// promise is the verdict in a sentence.
func promise(a *runtime.Analysis) string {
	switch {
	case a.Game.Driven:
		return "These are of the states at their starts, and promise nothing once those move."
	case !a.Tested:
		return "These promise nothing for this rule or these constraints."
	case a.Verdict == "unstable":
		return "Best response is driven away from the equilibrium."
	case a.Verdict == "unknown":
		return "These promise nothing: the test is sufficient, not necessary."
	case a.Verdict == "likely":
		return "A search suggests that best response " + reaches(a) + ", but that is not proved."
	case a.Decisive == "spectral":
		return "That test fails, but the spectral test says that best response " + reaches(a) + "."
	}
	return "So best response " + reaches(a) + "."
}

func reaches(a *runtime.Analysis) string {
	if a.Game.TimeVarying {
		return "tracks the moving equilibrium"
	}
	return "converges"
}

func verdict(a *runtime.Analysis) string {
	var says string
	switch {
	case a.Game.Driven:
		return "Verdict: unknown. The tests take the states at their starts, and do not follow them. Try play."
	case !a.Tested && a.Game.Coupled:
		return "Verdict: unknown. The tests do not reach constraints that couple players. Try play."
	case !a.Tested:
		return "Verdict: unknown. The tests speak only of rule best_response on convex sets. Try play."
	case a.Verdict == "likely" && a.Game.Sampled:
		says = fmt.Sprintf("Verdict: likely. The tests and a short play suggest that best response %s. %s", reaches(a), sampled)
	case a.Verdict == "likely" && a.Game.Stages > 1:
		says = fmt.Sprintf("Verdict: likely. A search of the box and a short play suggest that best response %s. With later stages, that is never proved.", reaches(a))
	case a.Verdict == "likely":
		says = fmt.Sprintf("Verdict: likely. A search of the box and a short play suggest that best response %s, but that is not proved. A narrower box would help.", reaches(a))
	case a.Decisive == "condition":
		says = fmt.Sprintf("Verdict: converges. As rho < 1, best response %s from any start.", reaches(a))
	case a.Decisive == "spectral":
		says = fmt.Sprintf("Verdict: converges. The rho test is only sufficient; as spectral < 1, best response %s from any start.", reaches(a))
	case a.Verdict == "unstable":
		says = "Verdict: unstable. As the local rate is above 1, best response is driven away from the equilibrium."
	case a.LocalRate == nil:
		says = "Verdict: unknown. No test passes, and there is no local rate: no equilibrium was found, or the network is too long to tell. Try solve and play."
	case a.Condition || a.Spectral < 1:
		says = "Verdict: unknown. A search of the box found nothing against convergence, but a short play from the start does not settle."
	case *a.LocalRate < 1:
		says = "Verdict: unknown. Neither test passes, but they are only sufficient, and play that starts near the equilibrium is drawn in. Try play, or narrow the box."
	default:
		says = "Verdict: unknown. Neither test passes, and near the equilibrium play is neither drawn in nor driven away."
	}

	if a.Advice != "" {
		says += " Try: rule " + a.Advice
	}
	return says
}
