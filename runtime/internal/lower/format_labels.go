package lower

import (
	"fmt"
	"slices"
)

// PlayerFields are the fields of results that run over all players.
var PlayerFields = []string{"costs", "payoffs", "dynamic_regret", "static_regret", "function_variation"}

// EntryLabels names the entries of a result's field by the labels of their players. An entry that has an
// owner keeps its position too. It is nil where the players have no labels.
func (l *Layout) EntryLabels(field string) (labels []string) {
	if !slices.ContainsFunc(l.Groups, func(g GroupLayout) bool { return g.Labels != nil }) {
		return nil
	}
	if a, isAction := l.Action(field); isAction {
		members := l.Groups[a.Group].Labels
		if a.By == nil || members == nil {
			return members
		}
		for entry, owner := range a.By.Owners {
			labels = append(labels, fmt.Sprintf("%d: %s", entry+1, members[owner]))
		}
		return labels
	}
	for _, s := range l.States {
		if s.Name == field && s.Members > 0 {
			return l.Groups[s.Group].Labels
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
