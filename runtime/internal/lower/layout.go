package lower

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/stage"
)

// Layout ties the columns of a compiled game to the names in the script.
type Layout struct {
	Groups []GroupLayout
	// Constraints lists each group's own constraints in turn, then the shared ones. A
	// game.Constraint's Source is a position here.
	Constraints []ConstraintLayout
	// States lists the states and draws of a game that was compiled for play.
	States []StateLayout
}

// GroupLayout is one group.
type GroupLayout struct {
	Group
	Size, FirstPlayer int
	Actions           []ActionLayout
}

// ActionLayout is one action of a group.
type ActionLayout struct {
	*Decl
	Group int
	// Dim is the length of a vector action, and 0 for a scalar.
	Dim int
	// Column is its first column in the game, and Offset where that starts in a profile.
	Column, Offset int
	// Stage counts from 1.
	Stage int
}

// Discrete reports whether the action is a whole number, or one of some listed values.
func (a ActionLayout) Discrete() bool { return a.Statement.Whole || a.Statement.Values != nil }

// ConstraintLayout is one require or shared statement.
type ConstraintLayout struct {
	*Decl
	// Group is −1 for a shared constraint.
	Group int
	// Shape is a plain value of the constraint's shape.
	Shape Value
	// Count is how many numbers that holds.
	Count int
}

func (env *Env) layOut(model *Model, structure Structure, reads Reads) *Layout {
	layout, ev := &Layout{}, env.newEvaluator(model, reads)
	players, columns, size := 0, 0, 0
	for k, group := range structure.Groups {
		g, header := GroupLayout{Group: group, FirstPlayer: players}, group.Players.Span()
		switch {
		case len(group.Actions) == 0:
			Fail(header.Errorf("%q has no action", header.Brief()).Fix("Add one below it: action x in [0, 1]"))
		case group.Cost == nil:
			Fail(header.Errorf("%q has no cost", header.Brief()).Fix("Add a line below it: cost EXPRESSION to minimise, or payoff EXPRESSION to maximise."))
		}
		g.Size = ev.groupSize(group)
		for _, d := range group.Actions {
			a := ActionLayout{Decl: d, Group: k, Column: columns, Offset: size, Stage: 1}
			if d.Statement.Stage != nil {
				a.Stage = ev.whole(d, d.Statement.Stage, "the stage of "+d.Name, stage.Most)
			}
			if d.Statement.Size != nil {
				a.Dim = ev.whole(d, d.Statement.Size, "the length of "+d.Name, MaxActionSize)
			}
			g.Actions, columns, size = append(g.Actions, a), columns+max(a.Dim, 1), size+max(a.Dim, 1)*g.Size
			if size > MaxCoordinates {
				Fail(d.Span().Errorf("the game has more than %d decisions in all, the limit", MaxCoordinates).Fix("Use fewer players or shorter actions."))
			}
		}
		layout.Groups, players = append(layout.Groups, g), players+g.Size
	}
	return layout
}

func (ev *evaluator) whole(d *Decl, e *dsl.Expr, what string, most int) int {
	outer := ev.constant
	defer func() { ev.constant = outer }()
	ev.constant = &Decl{Kind: Setting, Name: what}
	return Whole(e.Span, what, ev.plain(e, ev.eval(e, d.Scope)), 1, most)
}

func (ev *evaluator) groupSize(group Group) int {
	if group.Single() {
		return 1
	}
	return ev.whole(group.Players, group.Players.Expr, "the number of players", MaxPlayers)
}

// Payoff reports whether the group's players maximise.
func (g *GroupLayout) Payoff() bool { return g.Cost.Statement.Keyword == "payoff" }

// Who names a member, counted from 0, as the script would.
func (g *GroupLayout) Who(member int) string { return Who(g.Name, g.Single(), member) }

// Who names a member of a group.
func Who(group string, single bool, member int) string {
	if single {
		return group
	}
	return fmt.Sprintf("%s %d", cmp.Or(group, "player"), member+1)
}

// Member finds the group of a player, counted from 0 over all groups.
func (l *Layout) Member(player int) (*GroupLayout, int) {
	at := slices.IndexFunc(l.Groups, func(g GroupLayout) bool { return player < g.FirstPlayer+g.Size })
	return &l.Groups[at], player - l.Groups[at].FirstPlayer
}

// Who names a player.
func (l *Layout) Who(player int) string {
	group, member := l.Member(player)
	return group.Who(member)
}

// Actions lists all actions in order.
func (l *Layout) Actions() []ActionLayout {
	var all []ActionLayout
	for _, g := range l.Groups {
		all = append(all, g.Actions...)
	}
	return all
}

// Size is the number of coordinates in a profile.
func (l *Layout) Size() (size int) {
	for _, a := range l.Actions() {
		size += max(a.Dim, 1) * l.Groups[a.Group].Size
	}
	return size
}

// ScriptOrder lists a profile's positions as a script sees them: by action, player, then entry.
func (l *Layout) ScriptOrder() (positions []int) {
	for _, a := range l.Actions() {
		for member, size := 0, l.Groups[a.Group].Size; member < size; member++ {
			for d := range max(a.Dim, 1) {
				positions = append(positions, a.Offset+d*size+member)
			}
		}
	}
	return positions
}

// Action finds an action by name.
func (l *Layout) Action(name string) (ActionLayout, bool) {
	for _, g := range l.Groups {
		for _, a := range g.Actions {
			if a.Name == name {
				return a, true
			}
		}
	}
	return ActionLayout{}, false
}

// OfMember is one player's value of an action in a profile.
func (l *Layout) OfMember(a ActionLayout, x []float64, member int) Value {
	if a.Dim == 0 {
		return x[a.Offset+member]
	}
	action := make(Vector, a.Dim)
	for d := range action {
		action[d] = x[a.Offset+d*l.Groups[a.Group].Size+member]
	}
	return action
}

// Value is an action's value in a profile, as a script sees it.
func (l *Layout) Value(a ActionLayout, x []float64) Value {
	switch g := &l.Groups[a.Group]; {
	case g.Single():
		return l.OfMember(a, x, 0)
	case a.Dim == 0:
		return Vector(slices.Clone(x[a.Offset:][:g.Size]))
	default:
		rows, all := make(List, g.Size), make(Vector, g.Size*a.Dim)
		for d := range a.Dim {
			for member, value := range x[a.Offset+d*g.Size:][:g.Size] {
				all[member*a.Dim+d] = value
			}
		}
		for member := range rows {
			rows[member] = all[member*a.Dim:][:a.Dim:a.Dim]
		}
		return rows
	}
}
