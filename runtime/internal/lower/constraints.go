package lower

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// ConstraintLayout is one require or shared statement.
type ConstraintLayout struct {
	*Decl
	// Group is −1 for a shared constraint.
	Group int
	// Shape is a plain value of the constraint's shape.
	Shape Value
	// Count is how many numbers that holds.
	Count int

	entries []constraintEntry
}

// A constraintEntry is one number of a constraint.
type constraintEntry struct {
	equality bool
	// unpriced says that it constrains discrete actions alone.
	unpriced bool
	// In a ragged list, lengths holds each member's length, and position is this entry's, from 1.
	lengths  Vector
	position float64
}

// Multipliers gives a member's multipliers in the constraint's shape, from one for each of its numbers.
func (c ConstraintLayout) Multipliers(member int, numbers []float64) Value {
	next := 0
	var fill func(shape Value) (value Value, present bool)
	fill = func(shape Value) (Value, bool) {
		items, listed := Items(shape)
		if !listed {
			entry, multiplier := c.entries[next], Value(numbers[next]+0)
			if entry.unpriced || math.IsInf(numbers[next], 0) {
				multiplier = nil
			}
			next++
			return multiplier, entry.lengths == nil || entry.position <= entry.lengths[member]
		}
		var kept []Value
		for _, item := range items {
			if value, present := fill(item); present {
				kept = append(kept, value)
			}
		}
		return NewList(kept), true
	}
	value, _ := fill(c.Shape)
	return value
}

// sides evaluates a constraint to its excess, which is at most 0 where it holds, and describes each number in that.
func (ev *evaluator) sides(e *dsl.Expr, scope *Scope) (excess Value, entries []constraintEntry) {
	if e.Is("and") {
		first, a := ev.sides(e.Args[0], scope)
		second, b := ev.sides(e.Args[1], scope)
		return List{first, second}, append(a, b...)
	}
	if e.Form == dsl.Conditional {
		Fail(e.Errorf("a constraint compares two sides, and cannot be a choice").Fix("Put the choice on one side, in brackets: x[i] <= (i > 1 ? x[i-1] : inf)."))
	}
	if !e.Is("<=") && !e.Is(">=") && !e.Is("==") {
		Fail(e.Errorf("a constraint compares two sides with <=, >= or ==").Fix("Write it like sum(x[i]) <= 1. A strict < has no best point, so use <=."))
	}
	small, large := ev.eval(e.Args[0], scope), ev.eval(e.Args[1], scope)
	if e.Is(">=") {
		small, large = large, small
	}
	excess = ev.numeric(e, graph.Sub, small, large)
	entry := constraintEntry{equality: e.Is("==")}
	if ev.longest(excess) > 0 {
		entry.lengths = ev.memberLengths(excess)
		excess = ev.filledOut(e, excess, graph.Truth(entry.equality)-1) // which always holds
	}
	excess = ev.force(e, excess)
	for range ev.flatten(e, excess) {
		entry.position++
		entries = append(entries, entry)
	}
	return excess, entries
}

func (c *lowering) constraint(d *Decl, group int) []game.Constraint {
	ev, layout := c.symbolic, ConstraintLayout{Decl: d, Group: group}
	nodes := ev.poisoned(func() []Value {
		var excess Value
		excess, layout.entries = ev.sides(d.Expr, d.Scope)
		layout.Shape = ev.deep(excess, func(Value) Value { return 0.0 })
		return ev.flatten(d.Expr, excess)
	})
	ev.requireSure(d.Expr, "a constraint", nodes)
	constraints := make([]game.Constraint, len(nodes))
	unpriced := c.unpriced(group)
	for k, n := range nodes {
		constraints[k].Excess = n
		constraints[k].Equality = layout.entries[k].equality
		constraints[k].Source = len(c.Layout.Constraints)
		layout.entries[k].unpriced = unpriced(n)
	}
	layout.Count = len(nodes)
	c.Layout.Constraints = append(c.Layout.Constraints, layout)
	return constraints
}

// unpriced returns a test for an excess that a group, or everyone, can move by discrete actions alone.
func (c *lowering) unpriced(group int) func(excess graph.Node) bool {
	g, actions := c.symbolic.g, c.Layout.placed()
	if group >= 0 {
		actions = c.Layout.Groups[group].Actions
	}
	discrete := slices.DeleteFunc(slices.Clone(actions), func(a ActionLayout) bool { return !a.Discrete() })
	continuous := slices.DeleteFunc(slices.Clone(actions), ActionLayout.Discrete)
	reads := func(excess graph.Node, some []ActionLayout) bool {
		return g.Find([]graph.Node{excess}, graph.Moving, func(n graph.Node) bool { return g.Op(n) == graph.Read && anyHolds(some, g.Aux(n)) }) != nil
	}
	return func(excess graph.Node) bool {
		return len(discrete) > 0 && reads(excess, discrete) && !reads(excess, continuous)
	}
}
