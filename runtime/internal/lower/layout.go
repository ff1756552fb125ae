package lower

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bestreply/bestreply/dsl"
)

// Layout ties the columns of a compiled game to the names in the script.
type Layout struct {
	Groups []GroupLayout
	// Constraints lists each group's own constraints in turn, then the shared ones. A
	// game.Constraint's Source is a position here.
	Constraints []ConstraintLayout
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
}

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
	whole := func(d *Decl, e *dsl.Expr, what string, most int) int {
		ev.constant = &Decl{Kind: Setting, Name: what}
		return Whole(e.Span, what, ev.eval(e, d.Scope), 1, most)
	}
	players, columns, size := 0, 0, 0
	for k, group := range structure.Groups {
		g, header := GroupLayout{Group: group, Size: 1, FirstPlayer: players}, group.Players.Span()
		switch {
		case len(group.Actions) == 0:
			Fail(header.Errorf("%q has no action", header.Brief()).Fix("Add one below it: action x in [0, 1]"))
		case group.Cost == nil:
			Fail(header.Errorf("%q has no cost", header.Brief()).Fix("Add a line below it: cost EXPRESSION to minimise, or payoff EXPRESSION to maximise."))
		case !group.Single():
			g.Size = whole(group.Players, group.Players.Expr, "the number of players", MaxPlayers)
		}
		for _, d := range group.Actions {
			a := ActionLayout{Decl: d, Group: k, Column: columns, Offset: size}
			if d.Statement.Size != nil {
				a.Dim = whole(d, d.Statement.Size, "the length of "+d.Name, MaxActionSize)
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
		rows := make(List, g.Size)
		for member := range rows {
			rows[member] = l.OfMember(a, x, member)
		}
		return rows
	}
}

// at makes an evaluator that stands at a profile.
func (env *Env) at(model *Model, layout *Layout, episode int, x []float64) *evaluator {
	ev, values := env.newEvaluator(model, nil), map[*Decl]Value{}
	ev.episode = float64(episode)
	ev.actions = func(d *Decl) Value {
		if values[d] == nil {
			a, _ := layout.Action(d.Name)
			values[d] = layout.Value(a, x)
		}
		return values[d]
	}
	return ev
}

// EvalAt evaluates a setting's expression in an episode.
func (env *Env) EvalAt(model *Model, e *dsl.Expr, scope *Scope, episode int, reads Reads) Value {
	ev := env.newEvaluator(model, reads)
	ev.episode, ev.inGame, ev.withoutPlayer = float64(episode), true, "All players share this number. For one each, write rule custom(...)."
	return ev.eval(e, scope)
}

// Reading gives the value of an action or formula at any episode and profile.
type Reading func(episode int, x []float64) Value

// Reader prepares to read an action or formula, and returns nil if the name is neither. A formula
// that uses i gives a list over the group whose actions it indexes.
func (env *Env) Reader(model *Model, layout *Layout, at dsl.Span, name string) Reading {
	d := model.Get(name)
	if a, ok := layout.Action(name); ok {
		return func(_ int, x []float64) Value { return layout.Value(a, x) }
	}
	if d == nil || d.Kind != Formula && d.Kind != Param && d.Kind != Kept {
		return nil
	}
	group := groupOf(model, layout, at, d)
	return func(episode int, x []float64) Value {
		ev := env.at(model, layout, episode, x)
		read := func() Value { return ev.declared(&dsl.Expr{Span: at, Name: name}, d) }
		if group == nil {
			return read()
		}
		values := make([]Value, group.Size)
		for member := range values {
			ev.setPlayer(float64(member + 1))
			values[member] = read()
		}
		return NewList(values)
	}
}

// groupOf is the group over which a formula's i runs, or nil if it has none.
func groupOf(model *Model, layout *Layout, at dsl.Span, d *Decl) *GroupLayout {
	if d.Kind != Formula || !usesPlayer(model, d.Expr, map[*Decl]bool{}) {
		return nil
	}
	var mentioned, indexed []int
	note := func(groups *[]int, name string) {
		if a, ok := layout.Action(name); ok && !layout.Groups[a.Group].Single() && !slices.Contains(*groups, a.Group) {
			*groups = append(*groups, a.Group)
		}
	}
	seen := map[*dsl.Expr]bool{}
	var walk func(e *dsl.Expr)
	walk = func(e *dsl.Expr) {
		if seen[e] {
			return
		}
		seen[e] = true
		if e.Form == dsl.Index && usesPlayer(model, e.Args[1], map[*Decl]bool{}) {
			note(&indexed, e.Args[0].Name)
		}
		if inner := model.Get(e.Name); inner != nil && (e.Form == dsl.Name || e.Form == dsl.Call) {
			if note(&mentioned, e.Name); inner.Kind == Formula || inner.Kind == Function {
				walk(inner.Expr)
			}
		}
		for _, arg := range e.Args {
			walk(arg)
		}
	}
	walk(d.Expr)
	var all []int
	for k := range layout.Groups {
		if !layout.Groups[k].Single() {
			all = append(all, k)
		}
	}
	for _, groups := range [][]int{indexed, mentioned, all} {
		if len(groups) == 1 || len(groups) > 1 && !slices.ContainsFunc(groups, func(k int) bool { return layout.Groups[k].Size != layout.Groups[groups[0]].Size }) {
			return &layout.Groups[groups[0]]
		} else if len(groups) > 1 {
			break
		}
	}
	Fail(at.Errorf("%s uses i, and it is not clear over which group", d.Name).Fix("Write it as a list: let %s = map(j in 1..N, ...).", d.Name))
	return nil
}

// usesPlayer reports whether an expression reads an i that none of its own binders binds.
func usesPlayer(model *Model, e *dsl.Expr, seen map[*Decl]bool) (uses bool) {
	bound := false
	e.Names(func(name *dsl.Expr) {
		if hasBinder(name) {
			binder, _, _ := name.Args[0].Binder()
			bound = bound || binder.Name == "i"
		}
		if d := model.Get(name.Name); d != nil && (d.Kind == Formula || d.Kind == Function) && !seen[d] {
			seen[d] = true
			uses = uses || !slices.Contains(d.Statement.Params, "i") && usesPlayer(model, d.Expr, seen)
		}
		uses = uses || name.Name == "i" && !bound
	})
	return uses
}
