package report

import (
	"fmt"
	"slices"

	"github.com/bestreply/bestreply/runtime"
)

func ofEpisode(game *runtime.Game, episode int) string {
	if !game.TimeVarying {
		return ""
	}
	return fmt.Sprint(" of episode ", episode)
}

func (t *text) equilibrium(e *runtime.Equilibrium) {
	title := "Equilibrium" + ofEpisode(e.Game, e.Episode)
	if e.Unique != nil {
		title += " (the only one)"
	}
	t.line("%s", title)
	t.players(e.Game, e.Actions, costs(e.Costs))
	var rows [][]string
	for _, constraint := range e.Multipliers {
		binding, all := priced(constraint.Value)
		switch {
		case binding == 0:
			rows = append(rows, []string{constraint.Name, "does not bind"})
		case all == 1:
			rows = append(rows, []string{constraint.Name, "binds, at price " + exact(constraint.Value)})
		default:
			rows = append(rows, []string{constraint.Name, fmt.Sprintf("binds in %d of %d, at prices %s", binding, all, runtime.Format(constraint.Value, 5, 4))})
		}
	}
	t.columns(rows, "l")
	t.say("Checked: no player gains more than %s by deviating.", runtime.Format(e.Gap, 2, 0))
	if e.Generalised {
		t.say("A require involves other players, so there are often many solutions. Declare it with shared for the one in which all face the same price.")
	}
}

// priced counts the multipliers that are not 0, and all of them.
func priced(value any) (binding, all int) {
	switch v := value.(type) {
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
	t.line("Equilibria%s: %d found from %d starts", ofEpisode(first.Game, first.Episode), len(list), first.Listing.Starts)
	rows := [][]string{{"", "actions", "gap", "local rate", "best response"}}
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
		rows = append(rows, []string{fmt.Sprint(e.Listing.Index), point(e.Actions), runtime.Format(e.Gap, 2, 0), rough(e.Listing.LocalRate), pull})
	}
	t.columns(rows, "rlrrl")
	switch {
	case first.Unique != nil:
		t.say("The analysis shows that there is no other.")
	case first.Listing.Continuum:
		t.say("These look like samples of a continuum of equilibria, so the list is partial.")
	default:
		t.say("The list may be partial: it holds what the starts led to.")
	}
}

func (t *text) optimum(o *runtime.Optimum) {
	t.line("Optimum%s: the most welfare found is %s", ofEpisode(o.Game, o.Episode), exact(o.Welfare))
	t.players(o.Game, o.Actions, costs(o.Costs))
	if o.PriceOfAnarchy != nil {
		t.say("The price of anarchy is %s.", exact(*o.PriceOfAnarchy))
	}
}
