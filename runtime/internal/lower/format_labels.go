package lower

import (
	"fmt"
	"slices"
)

// PlayerFields are the fields of results that run over all players.
var PlayerFields = []string{"costs", "payoffs", "dynamic_regret", "static_regret", "function_variation"}

// EntryLabels names the entries of a result's field by the labels of their players. It is nil where the
// players have no labels.
func (env *Env) EntryLabels(model *Model, l *Layout, field string) (labels []string) {
	if !slices.ContainsFunc(l.Groups, func(g GroupLayout) bool { return g.Labels != nil }) {
		return nil
	}
	if a, isAction := l.Action(field); isAction {
		return l.ActionLabels(a)
	}
	if d := model.Get(field); d != nil && (d.Kind == State || d.Kind == Random) && d.Statement.Each {
		return l.Groups[env.stateOf(model, d, nil).Group].Labels
	} else if d != nil && d.Kind == Formula {
		if g := env.groupOf(model, l, d.Span(), d); g != nil {
			return g.Labels
		}
	}
	if slices.Contains(PlayerFields, field) {
		for _, g := range l.Groups {
			for member := range g.Size {
				labels = append(labels, g.Who(member))
			}
		}
	}
	return labels
}

// ActionLabels is EntryLabels for an action. An entry that has an owner keeps its position too.
func (l *Layout) ActionLabels(a ActionLayout) (labels []string) {
	members := l.Groups[a.Group].Labels
	if a.By == nil || members == nil {
		return members
	}
	for entry, owner := range a.By.Owners {
		labels = append(labels, fmt.Sprintf("%d: %s", entry+1, members[owner]))
	}
	return labels
}
