package game

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// Breach is the worst broken constraint at a profile.
type Breach struct {
	// Amount is in the constraint's own units, and Relative in those of the actions' sizes.
	Amount, Relative float64
	// Source, Group and Member say where Relative is largest.
	Source, Group, Member int
}

// Breach measures the constraints at the current profile: all, or those that involve one player.
func (gm *Game) Breach(coupled bool) Breach {
	g := gm.Graph
	if gm.breaches == nil {
		gm.breaches = gm.NewOutputs(gm.Rounds, func(c *Cohort) (outputs []graph.Node) {
			for k, constraint := range gm.ConstraintsOn(c.Group) {
				amount := argmin.Constraint{Excess: c.Excess[k], Equality: constraint.Equality}.Breach(g)
				size := argmin.Sway(g, c.Excess[k], c.Variables(), gm.Numeric)
				if g.Degrees(graph.OnOwn)(c.Excess[k]) > 1 { // its slope may vanish just here
					size = g.Max(size, argmin.Typical(g, argmin.Problem{Variables: c.Own, Numeric: gm.Numeric}, c.Excess[k]))
				}
				outputs = append(outputs, amount, g.Div(amount, g.Add(size, g.Const(1e-300))))
			}
			return outputs
		})
	}
	byBlock := make([][]Breach, len(gm.Groups))
	for k, gr := range gm.Groups {
		byBlock[k] = make([]Breach, gr.blocks)
	}
	gm.breaches.Each(nil, func(l *Lanes, slot int) {
		c := l.Cohort
		worst := &byBlock[c.Group.Index][l.index]
		for k, constraint := range gm.ConstraintsOn(c.Group) {
			if !coupled && (k >= len(c.Group.Constraints) || g.On(c.Excess[k], graph.OnOthers)) {
				continue
			}
			for lane, relative := range l.Row(slot + 2*k + 1) {
				amount := l.Row(slot + 2*k)[lane]
				if math.IsNaN(amount) {
					l.Fail(Undefined, lane, nil)
				}
				if relative <= gm.Tolerance/10 { // a solver's rounding
					continue
				}
				if worst.Amount = max(worst.Amount, amount); relative > worst.Relative {
					*worst = Breach{worst.Amount, relative, constraint.Source, c.Group.Index, c.Member(l.First + lane)}
				}
			}
		}
	})
	var worst Breach
	for _, blocks := range byBlock {
		for _, b := range blocks {
			if b.Amount = max(b.Amount, worst.Amount); b.Relative > worst.Relative {
				worst = b
			}
			worst.Amount = b.Amount
		}
	}
	return worst
}

// Broken reports whether the breach is more than a solver's inaccuracy.
func (b Breach) Broken(gm *Game) bool {
	return b.Relative > max(100*gm.Tolerance, 1e-6*graph.Truth(gm.Numeric))
}

// Fault is the failure for a constraint that cannot be met.
func (b Breach) Fault(episode int) *Fault {
	return &Fault{Trouble: Infeasible, Group: b.Group, Member: b.Member, Source: b.Source, Episode: episode}
}
