package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime"
)

func ofEpisode(game *runtime.Game, episode int) string {
	text := ""
	if game.TimeVarying {
		text = fmt.Sprint(" of episode ", episode)
	}
	if game.Driven {
		text += ", with the states at their starts"
	}
	return text
}

func (t *text) equilibrium(e *runtime.Equilibrium) {
	title := "Equilibrium" + ofEpisode(e.Game, e.Episode)
	if e.Game.Stages > 1 {
		title = "Subgame-perfect equilibrium" + ofEpisode(e.Game, e.Episode)
	}
	if e.Unique != nil {
		title += " (the only one)"
	}
	t.line("%s", title)
	t.stages(e.Game, e.Actions, lastMove, costs(e.Costs))

	var rows [][]string
	for _, constraint := range e.Multipliers {
		binding, all := priced(constraint.Value)
		switch {
		case binding == 0: // an equation, or a limit on whole numbers, may bind all the same
			rows = append(rows, []string{constraint.Name, "has no price"})
		case all == 1:
			rows = append(rows, []string{constraint.Name, "binds, at price " + exact(constraint.Value)})
		default:
			rows = append(rows, []string{constraint.Name, fmt.Sprintf("binds in %d of %d, at prices %s", binding, all, fitted(constraint.Value, 5))})
		}
	}
	t.columns(rows, "l")
	t.say("%s", evidence(e))
	for _, later := range e.Later {
		t.say("%s", laterEvidence(later))
	}
	if e.Game.Sampled && e.Game.Stages > 1 {
		t.say("%s", sampled)
	}

	if e.Generalised {
		t.say("A require involves other players, so there are often many solutions. Declare it with shared for the one in which all face the same price.")
	}
}

const towardProof = "A narrower box, or fewer numbers in the action, would help; a Go function cannot be proved."

const sampled = "Estimated: the means of continuous draws are taken by quadrature, and so are not proved. With choice they are exact."

func evidence(e *runtime.Equilibrium) string {
	if e.Game.Sampled && e.Game.Stages == 1 {
		return fmt.Sprintf("Searched: no player was found to gain more than %s by deviating. %s", runtime.Format(e.Gap, 2, 0), sampled)
	}
	if e.Game.Stages > 1 {
		return fmt.Sprintf("Searched: no first move was found to gain more than %s, with the later stages answering each.", runtime.Format(e.Gap, 2, 0))
	}
	if e.Unproved >= 0 {
		return fmt.Sprintf("Searched: no player was found to gain more than %s by deviating, but the reply of %s is not proved to be the best. %s",
			runtime.Format(e.Gap, 2, 0), e.Game.Who(e.Unproved), towardProof)
	}
	says := "Proved: no player gains more than " + roundedUp(e.Gap) + " by deviating"
	if e.Truncated {
		says += " up to 1e12 times the size of their action"
	}
	if e.Accuracy != nil && !e.Game.Discrete {
		says += ", and an exact equilibrium lies within " + roundedUp(*e.Accuracy)
	}
	return says + "."
}

func laterEvidence(later runtime.LaterStage) string {
	says := fmt.Sprintf("Searched: after these moves, no player of stage %d was found to gain by deviating.", later.Stage)
	if later.Basis == "proved" {
		says = fmt.Sprintf("Proved: after these moves, no player of stage %d gains by deviating.", later.Stage)
	}
	if later.Indifferent {
		says += " That stage has several equilibria here, all alike to its players, and none suits the stage before better than the one shown."
	} else if later.Equilibria > 1 {
		says += fmt.Sprintf(" That stage has several equilibria here: %d were found. The one shown is reached from its start, as after every move, "+
			"with ties broken for the stage before. Another start may select another.", later.Equilibria)
	}
	return says
}

// roundedUp writes a bound in two digits, so that it stays one.
func roundedUp(bound float64) string {
	if bound > 0 {
		digit := math.Pow(10, math.Floor(math.Log10(bound))-1)
		bound = math.Ceil(bound/max(digit, 1e-300)) * max(digit, 1e-300)
	}
	return runtime.Format(bound, 2, 0)
}

// priced counts the multipliers that are not 0, and all of them.
func priced(value any) (binding, all int) {
	switch v := value.(type) {
	case nil:
		return 0, 1
	case float64:
		return priced([]float64{v})
	case []float64:
		return len(slices.DeleteFunc(slices.Clone(v), func(x float64) bool { return x == 0 })), len(v)
	case []any:
		for _, item := range v {
			b, n := priced(item)
			binding, all = binding+b, all+n
		}
	}
	return binding, all
}

func (t *text) equilibria(list []any) {
	first, _ := list[0].(*runtime.Equilibrium)
	title := fmt.Sprintf("Equilibria%s: %d", ofEpisode(first.Game, first.Episode), len(list))
	if first.Listing.Complete == nil {
		title += " found"
	}
	if first.Listing.Complete == nil && first.Listing.Starts > 0 {
		title += fmt.Sprintf(" from %d starts", first.Listing.Starts)
	}
	t.line("%s", title)
	rows := [][]string{{"", "actions", "gap", "basis", "local rate", "best response"}}
	for _, k := range shown(len(list), 2*mostRows) {
		if k < 0 {
			rows = append(rows, []string{"..."})
			continue
		}
		e, ok := list[k].(*runtime.Equilibrium)
		if !ok || e.Listing == nil {
			continue
		}
		pull := "neutral"
		if rate := e.Listing.LocalRate; rate < 1 {
			pull = "is drawn to it"
		} else if rate > 1 {
			pull = "is driven away"
		} else if rate != 1 {
			pull = "unknown"
		}
		rows = append(rows, []string{fmt.Sprint(e.Listing.Index), point(e.Actions), roundedUp(e.Gap), e.Basis, rough(e.Listing.LocalRate), pull})
	}
	if first.Game.Discrete && math.IsNaN(first.Listing.LocalRate) { // there are no small disturbances
		for k, row := range rows {
			rows[k] = row[:min(len(row), 4)]
		}
	}
	t.columns(rows, "rlrlrl")
	switch {
	case first.Listing.Complete != nil:
		t.say("Proved: there is no other.")
	case first.Game.Stages > 1 && first.Listing.Starts == 0:
		t.say("Searched: all first moves were tried, each with one equilibrium of the later stages. If those have others, so may the game.")
	case first.Listing.Continuum:
		t.say("These look like samples of a continuum of equilibria, so the list is partial.")
	default:
		t.say("Searched: the list may be partial, as it holds what the starts led to.")
	}
}

func (t *text) optimum(o *runtime.Optimum) {
	t.line("Optimum%s: the welfare is %s", ofEpisode(o.Game, o.Episode), exact(o.Welfare))
	t.stages(o.Game, o.Actions, lastMove, costs(o.Costs))
	switch {
	case o.Basis == "proved":
		t.say("Proved: no profile has more welfare.")
	case o.Game.Sampled:
		t.say("Searched: no profile with more welfare was found. %s", sampled)
	default:
		t.say("Searched: no profile with more welfare was found. %s", towardProof)
	}

	if o.PriceOfAnarchy != nil {
		t.say("The price of anarchy is %s, against the worst equilibrium found.", exact(*o.PriceOfAnarchy))
	}
}
