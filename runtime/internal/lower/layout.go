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

// GroupLayout is one group of the engine's: a group of the script's, or a part of one whose players own very
// different numbers of entries.
type GroupLayout struct {
	Group
	Size, FirstPlayer int
	// Members is the size of the script's group, and Before counts those in its earlier parts.
	Members, Before int
	// Labels names all those members, or is nil.
	Labels  []string
	Actions []ActionLayout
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
	// By is nil unless the action's entries have owners. Dim is then the number of slots.
	By *Ownership
}

// Width is the number of its columns.
func (a ActionLayout) Width() int { return max(a.Dim, 1) }

// Discrete reports whether the action is a whole number, or one of some listed values.
func (a ActionLayout) Discrete() bool { return a.Statement.Whole || a.Statement.Values != nil }

// anyHolds reports whether a column of the game belongs to one of some actions.
func anyHolds(actions []ActionLayout, column int) bool {
	return slices.ContainsFunc(actions, func(a ActionLayout) bool { return column >= a.Column && column < a.Column+a.Width() })
}

func (env *Env) layOut(model *Model, structure Structure, reads Reads) *Layout {
	layout, ev := &Layout{}, env.newEvaluator(model, reads)
	// Stages and the players' states go by the script's groups.
	whole := structure.Staged() || slices.ContainsFunc(structure.Groups, func(g Group) bool { return g.States != nil })
	for _, group := range structure.Groups {
		g := ev.groupLayout(group)
		sizes := []int{g.Members}
		if !whole {
			sizes = g.parts()
		}
		for _, size := range sizes {
			g.Size = size
			layout.place(g)
			g.Before += size
		}
	}
	return layout
}

func (ev *evaluator) groupLayout(group Group) GroupLayout {
	g, header := GroupLayout{Group: group}, group.Players.Span()
	switch {
	case len(group.Actions) == 0:
		Fail(header.Errorf("%q has no action", header.Brief()).Fix("Add one below it: action x in [0, 1]"))
	case group.Cost == nil:
		Fail(header.Errorf("%q has no cost", header.Brief()).Fix("Add a line below it: cost EXPRESSION to minimise, or payoff EXPRESSION to maximise."))
	}
	g.Members, g.Labels = ev.roster(group)
	for _, d := range group.Actions {
		a := ActionLayout{Decl: d, Stage: 1}
		if d.Statement.Stage != nil {
			ev.withoutPlayer = "A group moves at one stage. Declare players who move at different stages apart."
			a.Stage = ev.whole(d, d.Statement.Stage, "the stage of "+d.Name, stage.Most)
			ev.withoutPlayer = ""
		}
		if d.Statement.By != nil {
			a.By = ev.ownership(&g, d)
		} else if d.Statement.Size != nil {
			a.Dim = ev.whole(d, d.Statement.Size, "the length of "+d.Name, MaxActionSize)
		}
		g.Actions = append(g.Actions, a)
	}
	return g
}

// place adds a group after the others.
func (l *Layout) place(g GroupLayout) {
	column, offset := 0, 0
	if len(l.Groups) > 0 {
		before := &l.Groups[len(l.Groups)-1]
		last := before.Actions[len(before.Actions)-1]
		g.FirstPlayer = before.FirstPlayer + before.Size
		column = last.Column + last.Width()
		offset = l.Size()
	}
	g.Actions = slices.Clone(g.Actions)
	for k := range g.Actions {
		a := &g.Actions[k]
		if a.By != nil {
			a.Dim = a.By.slots(g.Before, g.Size)
		}
		a.Group, a.Column, a.Offset = len(l.Groups), column, offset
		column += a.Width()
		offset += a.Width() * g.Size
		if offset > MaxCoordinates {
			Fail(a.Span().Errorf("the game has more than %d decisions in all, the limit", MaxCoordinates).Fix("Use fewer players or shorter actions."))
		}
	}
	l.Groups = append(l.Groups, g)
}

// setting evaluates a constant that shapes the game.
func (ev *evaluator) setting(d *Decl, e *dsl.Expr, what string) Value {
	outer := ev.constant
	defer func() { ev.constant = outer }()
	ev.constant = &Decl{Kind: Setting, Name: what}
	return ev.plain(e, ev.eval(e, d.Scope))
}

func (ev *evaluator) whole(d *Decl, e *dsl.Expr, what string, most int) int {
	return Whole(e.Span, what, ev.setting(d, e, what), 1, most)
}

// Payoff reports whether the group's players maximise.
func (g *GroupLayout) Payoff() bool { return g.Cost.Statement.Keyword == "payoff" }

// Who names a member, counted from 0, as the script would.
func (g *GroupLayout) Who(member int) string {
	return Who(g.Name, g.Single(), g.Labels, g.Before+member)
}

// Who names a member of a group.
func Who(group string, single bool, labels []string, member int) string {
	switch {
	case single:
		return group
	case labels != nil:
		return labels[member]
	}
	return fmt.Sprintf("%s %d", cmp.Or(group, "player"), member+1)
}

// number is a member's i.
func (g *GroupLayout) number(member int) float64 { return float64(g.Before + member + 1) }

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

// Actions lists all actions in order, each in the first part of its group.
func (l *Layout) Actions() []ActionLayout {
	return slices.DeleteFunc(l.placed(), func(a ActionLayout) bool { return l.Groups[a.Group].Before > 0 })
}

// placed lists all actions of all parts.
func (l *Layout) placed() (all []ActionLayout) {
	for _, g := range l.Groups {
		all = append(all, g.Actions...)
	}
	return all
}

// parts lists one action in each part of its group.
func (l *Layout) parts(name string) []ActionLayout {
	return slices.DeleteFunc(l.placed(), func(a ActionLayout) bool { return a.Name != name })
}

// NamedConstraints visits the constraints by position, each in the first part of its group.
func (l *Layout) NamedConstraints(visit func(int, ConstraintLayout) bool) {
	for k, c := range l.Constraints {
		if (c.Group < 0 || l.Groups[c.Group].Before == 0) && !visit(k, c) {
			return
		}
	}
}

// Size is the number of coordinates in a profile.
func (l *Layout) Size() int {
	if len(l.Groups) == 0 {
		return 0
	}
	g := &l.Groups[len(l.Groups)-1]
	last := g.Actions[len(g.Actions)-1]
	return last.Offset + last.Width()*g.Size
}

// Positions lists an action's places in a profile as a script sees them: by player and then entry, or by entry
// if it has owners.
func (l *Layout) Positions(a ActionLayout) (positions []int) {
	if a.By == nil {
		for member, size := 0, l.Groups[a.Group].Size; member < size; member++ {
			for d := range a.Width() {
				positions = append(positions, a.Offset+d*size+member)
			}
		}
		return positions
	}
	positions = make([]int, len(a.By.Owners))
	for _, part := range l.parts(a.Name) {
		g := &l.Groups[part.Group]
		for member, entries := range a.By.Entries[g.Before:][:g.Size] {
			for slot, entry := range entries {
				positions[int(entry)-1] = part.Offset + slot*g.Size + member
			}
		}
	}
	return positions
}

// ScriptOrder lists the Positions of all actions in turn.
func (l *Layout) ScriptOrder() (positions []int) {
	for _, a := range l.Actions() {
		positions = append(positions, l.Positions(a)...)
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
	if a.By != nil {
		action = action[:len(a.By.Entries[l.Groups[a.Group].Before+member])]
	}

	for d := range action {
		action[d] = x[a.Offset+d*l.Groups[a.Group].Size+member]
	}
	return action
}

// Value is an action's value in a profile, as a script sees it.
func (l *Layout) Value(a ActionLayout, x []float64) Value {
	switch g := &l.Groups[a.Group]; {
	case a.By != nil:
		entries := make(Vector, len(a.By.Owners))
		for k, position := range l.Positions(a) {
			entries[k] = x[position]
		}
		return entries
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
