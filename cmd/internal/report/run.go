package report

import (
	"fmt"
	"strings"

	"github.com/bestreply/bestreply/runtime"
)

func outcome(r *runtime.Run) string {
	switch r.Outcome {
	case "converged":
		return fmt.Sprintf("Converged: play stands still from episode %d.", r.Settled)
	case "stalled":
		says := fmt.Sprintf("Stalled: play stands still from episode %d, but this is no equilibrium, as %s can gain.", r.Settled, r.Game.Who(r.Gainer))
		if r.Game.Rule == "fictitious" {
			says += " The means that players answer still move, so play will go on after the horizon."
		}
		return says
	case "cycle":
		return fmt.Sprintf("Cycle: play repeats every %d episodes.", *r.Period)
	case "diverged":
		return fmt.Sprintf("Diverged: actions grew without limit, and play stopped at episode %d.", r.Played)
	case "time-varying":
		switch {
		case r.Game.Rule == "equilibrium":
			return "Time-varying: each episode is the equilibrium of its own game."
		case r.Game.Driven:
			return "Time-varying: the game moves with its states, and players answer the previous episode."
		}
		return "Time-varying: players answer the previous episode, so play lags the data by one."
	}
	says := fmt.Sprintf("Unsettled: the last step was %s", rough(r.Step))
	switch {
	case r.Noisy:
		return "Unsettled: play follows random draws, and has not come to rest at an equilibrium. To compare runs, take over(seed in 1..100, ...)."
	case r.Rate == 0:
		return says + ". Raise the horizon to see more."
	case r.Rate < 1-1e-9:
		return fmt.Sprintf("%s, and steps shrink by a factor of %s an episode. Raise the horizon to see where it ends.", says, runtime.Format(r.Rate, 6, 0))
	}
	return says + ", and the last steps did not shrink."
}

func (t *text) run(r *runtime.Run) {
	says := outcome(r)
	if r.Advice != "" {
		says += " Try: rule " + r.Advice
	}
	t.say("%s", says)
	switch {
	case r.Game.Sampled:
		t.say("%s", sampled)
	case r.Unproved >= 0 && r.Game.Stages > 1:
		t.say("Searched: each best reply is the best first move that was found, with the later stages answering it.")
	case r.Unproved >= 0:
		t.say("Searched: a best reply of %s is not proved to be the best. %s", r.Game.Who(r.Unproved), towardProof)
	default:
		t.say("Proved: every best reply was the best in the whole box.")
	}
	if r.Open >= 0 {
		t.say("At times %s had no best reply, and took the number just below or just above a jump.", r.Game.Who(r.Open))
	}

	variation := r.FunctionVariation
	if !r.Game.TimeVarying {
		variation = nil
	}
	final := make(runtime.Profile, len(r.Final))
	for k, action := range r.Final {
		final[k], final[k].Name = action, "final "+action.Name
	}
	staticBound := r.Bounds.StaticRegret
	if r.StaticRegret == nil {
		staticBound = nil
	}
	t.stages(r.Game, final, firstStage, measure("dynamic regret", r.DynamicRegret), measure("bound", r.Bounds.DynamicRegret),
		measure("static regret", r.StaticRegret), measure("bound", staticBound), measure("function variation", variation))
	var rows [][]string
	for _, state := range final {
		if state.Group < 0 {
			rows = append(rows, []string{state.Name, exact(state.Value())})
		}
	}
	add := func(name string, value, bound *float64) {
		if value != nil {
			rows = append(rows, []string{name, runtime.Format(*value, 6, 0)})
			if bound != nil {
				rows[len(rows)-1] = append(rows[len(rows)-1], "bound "+runtime.Format(*bound, 6, 0))
			}
		}
	}
	add("tracking error", r.TrackingError, r.Bounds.TrackingError)
	if r.Game.TimeVarying || r.Game.Driven {
		add("equilibrium variation", r.EquilibriumVariation, nil)
	} else if r.Outcome != "converged" {
		add("distance from equilibrium", r.Distance, r.Bounds.Distance)
	}
	if r.Game.Constrained {
		add("largest breach of a constraint", &r.Violation, nil)
	}
	t.columns(rows, "lrl")
	if r.Untracked != "" {
		t.say("The tracking error is undefined: %s.", r.Untracked)
	}
	if r.Omitted != nil {
		t.say("Left out as slow at this size. To have them: print run.%s", strings.Join(r.Omitted, ", run."))
	}
}
