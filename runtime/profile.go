package runtime

import (
	"fmt"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/host"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

// Game describes the game that a result belongs to.
type Game struct {
	Groups []Group
	// Players counts over all groups, in the order that per-player fields have.
	Players, Horizon int
	TimeVarying      bool
	// Constrained says that there are constraints, and Coupled that one involves several players.
	Constrained, Coupled bool
	// Driven says that a cost, bound or constraint reads a state, and Sampled that one takes the mean of a
	// continuous draw, so that results are estimated.
	Driven, Sampled bool
	// Stages is the number of the last stage, and Discrete says that some action is.
	Stages   int
	Discrete bool
	// Rule is the learning rule as written.
	Rule string
}

// Group is a set of players who share one formula.
type Group struct {
	// Name is "" for a group without one.
	Name string
	Size int
	// Single marks one named player, and Payoff players who maximise.
	Single, Payoff bool
	// Labels names the players, or is nil.
	Labels []string
}

// Who names a player, counted from 0, as the script would.
func (g *Game) Who(player int) string {
	for _, group := range g.Groups {
		if player < group.Size {
			return lower.Who(group.Name, group.Single, group.Labels, player)
		}
		player -= group.Size
	}
	return fmt.Sprint("player ", player+g.Players+1)
}

// labels names every player, or is nil unless some group has labels.
func (g *Game) labels() []string {
	if !slices.ContainsFunc(g.Groups, func(group Group) bool { return group.Labels != nil }) {
		return nil
	}
	names := make([]string, g.Players)
	for player := range names {
		names[player] = g.Who(player)
	}
	return names
}

func gameOf(v study.View) *Game {
	g := &Game{Players: v.Players, Horizon: v.Episodes, TimeVarying: v.Varies(), Constrained: v.Constrained(), Coupled: v.Coupled(), Rule: v.RuleText()}
	g.Driven = v.Driven()
	g.Sampled = v.Sampled
	g.Discrete = v.Discrete()
	g.Stages = 1
	for _, a := range v.Layout.Actions() {
		if v.Staged() {
			g.Stages = max(g.Stages, a.Stage)
		}
	}
	for _, group := range v.Layout.Groups {
		if group.Before == 0 {
			g.Groups = append(g.Groups, Group{group.Name, group.Members, group.Single(), group.Payoff(), slices.Clone(group.Labels)})
		}
	}
	return g
}

// groupOf gives the position in Game.Groups of an action's group.
func groupOf(layout *lower.Layout, a lower.ActionLayout) (index int) {
	for _, group := range layout.Groups[:a.Group] {
		if group.Before == 0 {
			index++
		}
	}
	return index
}

// Profile holds every action of every player. In play, the states and draws follow them.
type Profile []Action

// Action is one declared action, for all the players of its group, or a state or a draw.
type Action struct {
	Name string
	// Group is a position in Game.Groups, or −1 for a state that is no group's. Single says that there is
	// one value, and not one for each player.
	Group  int
	Single bool
	// Dim is the length of a vector action, and 0 for a scalar.
	Dim int
	// Values holds each player's numbers in turn or, for an action with owners, its entries.
	Values []float64
	// Owners holds the member who chooses each entry, or is nil. Dim is then 0.
	Owners []int
	// Stage is when an action is chosen, from 1.
	Stage int
	// State marks a state or a draw. One that has no value is NaN.
	State bool

	// shape is that of a state.
	shape lower.Value
	// offset is where the numbers start in the engine's frame. Those with owners lie at positions.
	offset    int
	positions []int
}

// Get gives an action's Values, or nil.
func (p Profile) Get(name string) []float64 {
	for _, action := range p {
		if action.Name == name {
			return action.Values
		}
	}
	return nil
}

// Of is one player's value: a float64, a []float64 for a vector, or an []any for a matrix. Members count from 0.
func (a Action) Of(member int) any {
	if a.Owners != nil {
		own := []float64{}
		for entry, owner := range a.Owners {
			if owner == member {
				own = append(own, a.Values[entry])
			}
		}
		return own
	}
	if a.Dim == 0 {
		return a.Values[member]
	}
	if _, nested := a.shape.(lower.List); nested {
		return host.Export(lower.Shaped(a.shape, a.Values[member*a.Dim:]), nil)
	}
	return a.Values[member*a.Dim:][:a.Dim]
}

// Value is the action as Eval would give it.
func (a Action) Value() any {
	switch {
	case a.Single:
		return a.Of(0)
	case a.Dim == 0:
		return a.Values
	}
	rows := make([]any, len(a.Values)/a.Dim)
	for member := range rows {
		rows[member] = a.Of(member)
	}
	return rows
}

func profileOf(layout *lower.Layout, x []float64) Profile {
	if x == nil {
		return nil
	}
	var p Profile
	for _, a := range layout.Actions() {
		group := &layout.Groups[a.Group]
		action := Action{Name: a.Name, Group: groupOf(layout, a), Single: group.Single(), Stage: a.Stage, offset: a.Offset}
		if a.By == nil {
			action.Dim, action.Values = a.Dim, make([]float64, group.Size*max(a.Dim, 1))
		} else {
			action.Owners, action.positions, action.Values = slices.Clone(a.By.Owners), layout.Positions(a), make([]float64, len(a.By.Owners))
		}
		p = append(p, action)
	}
	p.fill(lower.FrameAt(0, x))
	return p
}

// frameOf is profileOf with the states and draws.
func frameOf(layout *lower.Layout, f lower.Frame) Profile {
	p := profileOf(layout, f.X)
	for _, s := range f.States {
		state := Action{Name: s.Name, Group: s.Group, Single: s.Members == 0, Values: make([]float64, s.Size()), State: true, shape: s.Shape, offset: s.Offset}
		if _, scalar := s.Shape.(float64); !scalar {
			state.Dim = s.Count
		}
		p = append(p, state)
	}
	p.fill(f)
	return p
}

// fill copies in the engine's frame, which runs column by column.
func (p Profile) fill(f lower.Frame) {
	for _, action := range p {
		x := f.X
		if action.State {
			x = f.State
		}
		for k, position := range action.positions {
			action.Values[k] = x[position] + 0
		}
		if action.positions != nil {
			continue
		}
		x = x[action.offset:]

		dim := max(action.Dim, 1)
		size := len(action.Values) / dim
		for d := range dim {
			for member, value := range x[:size] {
				action.Values[member*dim+d] = value + 0
			}
			x = x[size:]
		}
	}
}
