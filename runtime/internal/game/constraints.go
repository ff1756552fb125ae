package game

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// ConstraintsOn lists a group's own constraints, then the shared ones.
func (gm *Program) ConstraintsOn(gr *Group) []Constraint {
	return append(gr.Constraints[:len(gr.Constraints):len(gr.Constraints)], gm.Shared...)
}

// Constrained reports whether there are constraints beyond the box.
func (gm *Program) Constrained() bool {
	for _, gr := range gm.Groups {
		if len(gr.Constraints) > 0 {
			return true
		}
	}
	return len(gm.Shared) > 0
}

// Coupled reports whether any constraint is shared, or involves the others' actions.
func (gm *Program) Coupled() bool { return len(gm.Shared) > 0 || gm.Generalised() }

// Generalised reports whether a player's own constraint involves the others' actions.
func (gm *Program) Generalised() bool {
	for _, c := range gm.cohorts {
		for _, excess := range c.Excess[:len(c.Group.Constraints)] {
			if gm.graph.On(excess, graph.OnOthers) {
				return true
			}
		}
	}
	return false
}

// ConvexSets reports whether every player's constraints are shown to leave a convex set.
func (gm *Compiler) ConvexSets() bool {
	for _, c := range gm.Cohorts {
		for k, constraint := range gm.ConstraintsOn(c.Group) {
			if !c.ConvexConstraint(c.Excess[k], constraint.Equality) {
				return false
			}
		}
	}
	return true
}

// ConvexConstraint reports whether a constraint is shown to leave a player a convex set.
func (c *Formulas) ConvexConstraint(excess graph.Node, equality bool) bool {
	g := c.Game.Graph
	return g.Degrees(graph.OnOwn)(excess) <= 1 || !equality && g.ConvexWithForm(excess, graph.Leaves(c.Own), c.Ranges)
}

// LinearConstraints reports whether all are linear in the player's own action, so that every
// minimiser has multipliers.
func (gm *Compiler) LinearConstraints() bool {
	degree := gm.Graph.Degrees(graph.OnOwn)
	return !slices.ContainsFunc(gm.Cohorts, func(c *Formulas) bool {
		return slices.ContainsFunc(c.Excess, func(excess graph.Node) bool { return degree(excess) > 1 })
	})
}

// Moves reports whether a player's own action moves one of their constraints.
func (c *Formulas) Moves(constraint int) bool {
	return c.Game.Graph.On(c.Excess[constraint], graph.OnOwn)
}

// Multiplier picks that of one of a cohort's constraints from all the game's. It has an entry for each member
// of the group, or one if it is shared.
func (c *Formulas) Multiplier(all [][]float64, constraint int) []float64 {
	if constraint >= len(c.Group.Constraints) {
		return all[len(all)-len(c.Excess)+constraint]
	}
	return all[c.Game.firstMultiplier(c.Group)+constraint]
}

// firstMultiplier is the place of a group's first among all the game's.
func (gm *Program) firstMultiplier(gr *Group) (place int) {
	for _, before := range gm.Groups[:gr.Index] {
		place += len(before.Constraints)
	}
	return place
}

// Breach is the worst broken constraint at a profile.
type Breach struct {
	// Amount is in the constraint's own units, and Relative in those of the actions' sizes.
	Amount, Relative float64
	// Source, Group and Member say where Relative is largest.
	Source, Group, Member int

	excess graph.Node
}

// A breachMeter is an evaluator's memory for Breach, which live play calls in every step.
type breachMeter struct {
	outputs *Outputs
	// worst is by group and block.
	worst   [][]Breach
	coupled bool
	note    func(l *Lanes, slot int)
}

func (gm *Evaluator) newBreachMeter() *breachMeter {
	m := &breachMeter{note: gm.noteBreaches}
	m.outputs = gm.SharedOutputs("breaches", gm.Rounds, func(c *Formulas) (outputs []graph.Node) {
		g, variables := c.Game.Graph, c.Variables()
		for k, constraint := range gm.ConstraintsOn(c.Group) {
			limit := argmin.Constraint{Excess: c.Excess[k], Equality: constraint.Equality}
			amount, size := limit.Breach(g), limit.Scale(g, variables, gm.Numeric)
			if g.Degrees(graph.OnOwn)(c.Excess[k]) > 1 { // its slope may vanish just here
				size = g.Max(size, argmin.Typical(g, argmin.Problem{Variables: c.Own, Numeric: gm.Numeric}, c.Excess[k]))
			}
			outputs = append(outputs, amount, g.Div(amount, g.Add(size, g.Const(1e-300))))
		}
		return outputs
	})
	for _, gr := range gm.Groups {
		m.worst = append(m.worst, make([]Breach, gr.blocks))
	}
	return m
}

// noteBreaches finds the worst of a block.
func (gm *Evaluator) noteBreaches(l *Lanes, slot int) {
	c, own := l.Cohort, l.Cohort.Group.Constraints
	worst := &gm.breaches.worst[c.Group.Index][l.index]
	for k, excess := range c.Excess {
		if !gm.breaches.coupled && (k >= len(own) || gm.graph.On(excess, graph.OnOthers)) {
			continue
		}
		constraints, at := own, k
		if k >= len(own) {
			constraints, at = gm.Shared, k-len(own)
		}
		for lane, relative := range l.Row(slot + 2*k + 1) {
			amount := l.Row(slot + 2*k)[lane]
			if math.IsNaN(amount) {
				l.Fail(Undefined, lane, nil)
			}
			if relative <= gm.Tolerance/10 { // a solver's rounding
				continue
			}
			worst.Amount = max(worst.Amount, amount)
			if relative > worst.Relative {
				*worst = Breach{worst.Amount, relative, constraints[at].Source, c.Group.Index, c.Member(l.First + lane), excess}
			}
		}
	}
}

// Breach measures the constraints at a point: all, or those that involve one player.
func (gm *Evaluator) Breach(at Point, coupled bool) Breach {
	if gm.breaches == nil {
		gm.breaches = gm.newBreachMeter()
	}
	m := gm.breaches
	m.coupled = coupled
	for _, blocks := range m.worst {
		clear(blocks)
	}
	m.outputs.Each(at, nil, m.note)
	var worst Breach
	for _, blocks := range m.worst {
		for _, b := range blocks {
			b.Amount = max(b.Amount, worst.Amount)
			if b.Relative > worst.Relative {
				worst = b
			}
			worst.Amount = b.Amount
		}
	}
	return worst
}

// Broken reports whether the breach is more than a solver's inaccuracy.
func (b Breach) Broken(gm *Evaluator) bool {
	return b.Relative > max(100*gm.Tolerance, 1e-6*graph.Truth(gm.Numeric))
}

// Curved reports whether the broken constraint is not linear in the player's own action.
func (b Breach) Curved(gm *Evaluator) bool { return gm.Graph.Degrees(graph.OnOwn)(b.excess) > 1 }

// Fault is the failure for a constraint that cannot be met.
func (b Breach) Fault(episode int) *Fault {
	return &Fault{Trouble: Infeasible, Group: b.Group, Member: b.Member, Source: b.Source, Episode: episode}
}
