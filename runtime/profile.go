package runtime

import (
	"fmt"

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
}

// Who names a player, counted from 0, as the script would.
func (g *Game) Who(player int) string {
	for _, group := range g.Groups {
		if player < group.Size {
			return lower.Who(group.Name, group.Single, player)
		}
		player -= group.Size
	}
	return fmt.Sprint("player ", player+g.Players+1)
}

func gameOf(v study.View) *Game {
	g := &Game{Players: v.Players, Horizon: v.Episodes, TimeVarying: v.Varies(), Constrained: v.Constrained(), Coupled: v.Coupled(), Rule: v.RuleText()}
	g.Driven, g.Sampled, g.Discrete, g.Stages = v.Driven(), v.Sampled, v.Discrete(), 1
	for _, a := range v.Layout.Actions() {
		if v.Staged() {
			g.Stages = max(g.Stages, a.Stage)
		}
	}
	for k := range v.Layout.Groups {
		group := &v.Layout.Groups[k]
		g.Groups = append(g.Groups, Group{group.Name, group.Size, group.Single(), group.Payoff()})
	}
	return g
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
	// Values holds each player's numbers in turn.
	Values []float64
	// Stage is when an action is chosen, from 1.
	Stage int
	// State marks a state or a draw. One that has no value is NaN.
	State bool

	// shape is that of a state.
	shape lower.Value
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
		p = append(p, Action{Name: a.Name, Group: a.Group, Single: group.Single(), Dim: a.Dim, Stage: a.Stage, Values: make([]float64, group.Size*max(a.Dim, 1))})
	}
	p.fill(lower.FrameAt(0, x))
	return p
}

// frameOf is profileOf with the states and draws.
func frameOf(layout *lower.Layout, f lower.Frame) Profile {
	p := profileOf(layout, f.X)
	for _, s := range f.States {
		state := Action{Name: s.Name, Group: s.Group, Single: s.Members == 0, Values: make([]float64, s.Size()), State: true, shape: s.Shape}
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
	x := f.X
	for _, action := range p {
		if len(x) == 0 {
			x = f.State
		}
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
