package lower

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// standFor makes the evaluator speak for a group's players, or for no player if group is −1.
func (c *lowering) standFor(group int, withActions bool) {
	ev := c.symbolic
	ev.setPlayer(nil)
	ev.withoutPlayer = "This line is about all players together. Use a binder: sum(j in 1..N, x[j])."
	ev.actions = nil
	ev.commonMemo = nil
	if withActions {
		ev.actions = c.action
	}
	if group < 0 {
		return
	}
	g := &c.Layout.Groups[group]
	ev.withoutPlayer = "A single player has no i: write the action's name alone."
	ev.group = g
	if !g.Single() {
		ev.setPlayer(ev.plus(ev.g.Player(), float64(g.Before)))
	}
}

func (c *lowering) action(d *Decl) Value {
	if c.whole != nil {
		return c.stagedAction(d)
	}
	a, _ := c.Layout.Action(d.Name)
	if a.By != nil {
		return c.symbolic.ownedList(a, c.byMember)
	}
	return c.byMember(a)
}

// byMember is an action as the engine has it.
func (c *lowering) byMember(a ActionLayout) Value {
	ev := c.symbolic
	of := func(player Value) Value {
		index := ev.node(player)
		if ev.g.On(index, graph.OnOthers) {
			Fail(ev.indexing.Errorf("which player %s reads cannot depend on actions", ev.indexing.Brief()).Fix("Choose with a condition: c ? %s[1] : %[1]s[2].", a.Name))
		}

		if a.Dim == 0 {
			return ev.g.Read(a.Column, index)
		}
		entries := make(List, a.Dim)
		for k := range entries {
			entries[k] = ev.g.Read(a.Column+k, index)
		}
		return entries
	}
	if g := &c.Layout.Groups[a.Group]; !g.Single() {
		return ev.lazy(sequence{first: 1.0, last: float64(g.Size)}, of)
	}
	return of(1.0)
}

// number lowers an expression that must be one number.
func (c *lowering) number(what string, e *dsl.Expr, scope *Scope) graph.Node {
	return c.symbolic.poisoned(func() []Value { return []Value{c.symbolic.oneNumber(what, e, scope)} })[0]
}

func (ev *evaluator) oneNumber(what string, e *dsl.Expr, scope *Scope) Value {
	v := ev.unwrap(ev.eval(e, scope))
	if !isList(v) {
		return ev.number(e, v)
	}
	name := "x"
	ev.model.Reaches(e, func(n *dsl.Expr) {
		if d := ev.model.Get(n.Name); d != nil && d.Kind == Action {
			name = n.Name
		}
	})
	err := e.Errorf("%s must be one number, but this is a list", what)
	Fail(err.Fix("%s lists all players' actions: write %[1]s[i] for one's own, and sum(%[1]s[-i]) for the others' total. Index listed params too, or add up with sum(...).", name))
	return nil
}

func (c *lowering) columns(k int) (columns []game.Column) {
	ev, g := c.symbolic, &c.Layout.Groups[k]
	for _, a := range g.Actions {
		s, own := a.Statement, make([]game.Column, a.Width())
		lowered := func(e *dsl.Expr, compute func() []Value) []graph.Node {
			c.standFor(k, false)
			if e != s.Start {
				ev.actions = c.earlierActions(a, e)
			}
			nodes := ev.poisoned(compute)
			ev.requireSure(e, "a bound or a start", nodes)
			return nodes
		}
		var parts [3][]graph.Node
		for p, e := range []*dsl.Expr{s.Low, s.High, s.Start} {
			parts[p] = make([]graph.Node, len(own))
			if e != nil {
				parts[p] = lowered(e, func() []Value { return ev.perCoordinate(g, a, e) })
			}
		}
		set := graph.Set{Whole: s.Whole}
		for _, e := range s.Values {
			set.Values = append(set.Values, lowered(e, func() []Value { return ev.listedValues(e, a) })...)
		}
		for d := range own {
			own[d] = game.Column{Lo: parts[0][d], Hi: parts[1][d], Start: parts[2][d], Set: set, Stage: a.Stage}
			if set.Values != nil {
				own[d].Lo = ev.g.Fold(graph.Min, set.Values...)
				own[d].Hi = ev.g.Fold(graph.Max, set.Values...)
			}
			if a.By != nil {
				own[d] = own[d].Held(ev.g, ev.leftOver(a, d))
			}

		}
		columns = append(columns, own...)
	}
	return columns
}

// mostListed limits the values of an action that lists them.
const mostListed = 100_000

// listedValues evaluates one entry between an action's braces: a number, or a list of them.
func (ev *evaluator) listedValues(e *dsl.Expr, a ActionLayout) []Value {
	values := ev.flatten(e, ev.eval(e, a.Scope))
	infinite := slices.ContainsFunc(values, func(v Value) bool { return v == math.Inf(1) || v == math.Inf(-1) })
	if infinite || len(values) == 0 || len(values) > mostListed {
		Fail(e.Errorf("the values of %s cannot be %s", a.Name, Brief(NewList(values))).Fix("List from 1 to %d finite numbers. For more, scale a whole number.", mostListed))
	}
	return values
}

// requireSure refuses formulas that read a draw.
func (ev *evaluator) requireSure(e *dsl.Expr, what string, nodes []graph.Node) {
	for _, n := range nodes {
		if d := ev.drawIn(n); d != nil {
			Fail(e.Errorf("%s reads the draw %s only inside expect or cvar", what, d.Name).
				Fix("Say in what sense it holds: expect(...) on average, or cvar(..., 0.05) in the worst 5%% of outcomes."))
		}
	}
}

// group lowers a group's cost and constraints, and gives the cost as it is at an episode's draws.
func (c *lowering) group(k int) (observed graph.Node) {
	ev, g, spec := c.symbolic, &c.Layout.Groups[k], &c.compiled.Spec.Groups[k]
	c.standFor(k, true)
	observed = c.number("a "+g.Cost.Statement.Keyword, g.Cost.Expr, g.Cost.Scope)
	if g.Payoff() {
		observed = ev.g.Neg(observed)
	}
	spec.Cost = ev.integrate(g.Cost.Expr, observed, 0)
	for _, d := range g.Constraints {
		spec.Constraints = append(spec.Constraints, c.constraint(d, k)...)
	}
	return observed
}

// perCoordinate evaluates a bound or a start, for the current player.
func (ev *evaluator) perCoordinate(g *GroupLayout, a ActionLayout, e *dsl.Expr) []Value {
	var values []Value
	if v := ev.unwrap(ev.eval(e, a.Scope)); a.By != nil {
		values = ev.perSlot(a, e, v)
	} else {
		values = ev.perEntry(g, a, e, v)
	}
	for d := range values {
		values[d] = ev.number(e, values[d])
		if a.Statement.Whole && e != a.Statement.Start {
			values[d] = ev.wholeEnd(e, values[d], e == a.Statement.Low)
		}
	}
	return values
}

func (ev *evaluator) perEntry(g *GroupLayout, a ActionLayout, e *dsl.Expr, v Value) []Value {
	byPlayer := isList(v) && !g.Single() && (a.Dim == 0 || ev.length(v) != 0.0 && isList(ev.element(v, 1.0)))
	if byPlayer {
		if ev.length(v) != float64(g.Size) {
			Fail(e.Errorf("%s is a list of %s, but there are %d players", e.Brief(), Brief(ev.length(v)), g.Size).Fix("Give one number, or one for each player."))
		}
		ev.indexing = e
		v = ev.element(v, ev.player)
	}
	values := make([]Value, a.Width())
	if isList(v) && ev.length(v) != float64(len(values)) {
		Fail(e.Errorf("%s is a list of %s, but %s has length %d", e.Brief(), Brief(ev.length(v)), a.Name, len(values)).
			Fix("Give one number, or one for each entry. For a number per player, index the list with [i]."))
	}
	for d := range values {
		values[d] = v
		if isList(v) {
			values[d] = ev.element(v, float64(d+1))
		}
	}
	return values
}

// wholeEnd checks an end of a range. One that earlier actions set may lie anywhere, and is rounded inward.
func (ev *evaluator) wholeEnd(e *dsl.Expr, end Value, lower bool) Value {
	x, plain := end.(float64)
	switch {
	case plain && x != math.Floor(x):
		failUndefined(e.Errorf("a range needs whole numbers, not %s", FormatNumber(x, -1)).Fix("Round it with floor or ceil, or write [LO, HI] for an interval."))
	case plain:
	case ev.g.On(ev.node(end), graph.OnOthers):
		sign := 1 - 2*graph.Truth(lower)
		return ev.g.Scale(sign, ev.g.Apply(graph.Floor, ev.g.Scale(sign, ev.node(end))))
	default:
		ev.requireWhole(end)
	}
	return end
}
