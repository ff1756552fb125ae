package proof

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// mostDual is the longest action, and mostDualWork the most players times its square, for which Hessians
// of Lagrangians are enclosed.
const (
	mostDual     = 400
	mostDualWork = 2_000_000
)

// DualBounds gives, for each player, a negligible bound on their gain, or NaN. It needs no search: where
// the constraints hold, a Lagrangian is nowhere above the cost, and it may be convex though the player's
// problem is not, as when a convex cost must keep out of a disc.
func (j *Judge) DualBounds(at game.Point, multipliers [][]float64) []float64 {
	gm := j.game
	bounds := slices.Repeat([]float64{math.NaN()}, gm.Players)
	var allowances []float64
	var around *game.Surroundings
	for _, c := range gm.Cohorts {
		dim := len(c.Own)
		if dim > mostDual || c.Count*dim*dim > mostDualWork {
			continue
		}
		l := j.lagrangianOf(c)
		if l == nil {
			continue
		}
		if around == nil {
			allowances, around = j.allowances(at), gm.Surround(at, nil)
		}
		l.inputs = around.Inputs
		hints, box := hintsFor(c, multipliers), gm.Box(at.Episode)
		for k := range c.Count {
			gm.Pool.Check()
			member, player := c.Member(k), c.Group.FirstPlayer+c.Member(k)
			given := around.Given(nil, c.Cohort, k)
			for number, hint := range hints {
				multiplier := max(hint[min(member, len(hint)-1)], l.least[number])
				given = append(given, interval.Action(multiplier, multiplier))
			}
			action := make([]interval.Interval, dim)
			sides := make([]interval.Interval, dim)
			for d := range dim {
				position := c.Group.Position(d, member)
				action[d], sides[d] = interval.Action(at.X[position], at.X[position]), interval.Action(box.Lo[position], box.Hi[position])
			}
			if gain := l.gain(given, action, sides); gain <= allowances[player] {
				bounds[player] = max(gain, 0)
			}
		}
		l.inputs = graph.Inputs{}
	}
	return bounds
}

// A lagrangian is a cohort's. Its leaves are the cohort's inputs, the multipliers and the action.
type lagrangian struct {
	inputs graph.Inputs
	// least is the least value of each multiplier.
	least []float64
	// slopes encloses the constraints' terms together, the whole, and its gradient. Entries encloses the
	// partials in rows: those of the gradient, and then of its cuts.
	slopes, entries *kernel.Enclosure
	rows            []graph.Gradient
}

// lagrangianOf gives nil unless the cost and the constraints are smooth.
func (j *Judge) lagrangianOf(c *game.Formulas) *lagrangian {
	if l, made := j.lagrangians[c.Index]; made {
		return l
	}
	g, own := c.Game.Graph, graph.Leaves(c.Own)
	l, leaves, priced := &lagrangian{}, slices.Clone(c.Inputs), g.Const(0)
	for k, constraint := range c.Game.ConstraintsOn(c.Group) {
		if !c.Moves(k) {
			continue
		}
		multiplier, least := g.Variable(graph.OnOthers), 0.0
		if constraint.Equality {
			least = -inf
		}
		leaves, l.least = append(leaves, multiplier), append(l.least, least)
		priced = g.Add(priced, g.Mul(multiplier, squared(c, c.OnBoundary(c.Excess[k]))))
	}
	whole := g.Add(g.Varying(c.OnBoundary(c.Cost), graph.OnOwn), priced)
	if !g.Smooth(whole, graph.OnOwn) || g.Opaque(whole) {
		j.lagrangians[c.Index] = nil
		return nil
	}
	leaves = append(leaves, own...)
	gradient := g.Adjoint(whole, own)
	l.rows = g.WithCuts(gradient, own, nil)
	var entries []graph.Node
	for _, partial := range slices.Concat(l.rows...) {
		entries = append(entries, partial.Slope)
	}
	l.slopes = kernel.NewEnclosure(g, leaves, append([]graph.Node{priced, whole}, gradient...)).Bind(&l.inputs)
	l.entries = kernel.NewEnclosure(g, leaves, entries).Bind(&l.inputs)
	j.lagrangians[c.Index] = l
	return l
}

// squared writes r − √q, or a multiple of it, as (r² − q)/2r. That has the same sign, and the same slope
// where it is 0. Any other excess stays as it is.
func squared(c *game.Formulas, excess graph.Node) graph.Node {
	g := c.Game.Graph
	outer, sum := g.Factor(excess)
	inner, root := g.Factor(g.Neg(g.Varying(sum, graph.OnOwn)))
	radius := g.Div(g.Constant(sum, graph.OnOwn), g.Const(inner))
	op := g.Op(root)
	isRoot := op == graph.Sqrt || op == graph.Norm || op == graph.Pow && g.Is(g.Args(root)[1], 0.5)
	if !isRoot || !(c.Ranges(radius).Lo > 0) {
		return excess
	}
	return g.Scale(outer*inner, g.Sub(g.Scale(0.5, radius), g.Div(g.Args(root)[0], g.Scale(2, radius))))
}

// gain bounds the cost at an action less the least of the Lagrangian over a box. It is NaN unless that is convex.
func (l *lagrangian) gain(given, action, box []interval.Interval) float64 {
	over := slices.Concat(given, box)
	rough := func(z interval.Interval) bool { return z.Has(interval.Rough) }
	if slices.ContainsFunc(l.slopes.Over(over), rough) {
		return math.NaN()
	}
	hessian := l.hessian(l.entries.Over(over), len(box))
	var moving []int
	for d, side := range box {
		if side.Lo < side.Hi && slices.ContainsFunc(hessian[d*len(box):][:len(box)], func(z interval.Interval) bool { return z.Magnitude() != 0 }) {
			moving = append(moving, d)
		}
	}
	var curvature interval.Curvature
	if moving != nil {
		curvature.Set(hessian, moving, box)
	}
	if !(curvature.Least >= 0) || slices.ContainsFunc(hessian, rough) {
		return math.NaN()
	}
	at := l.slopes.Over(slices.Concat(given, action))
	gain := interval.Neg(at[0])
	for d, slope := range at[2:] {
		fall := -interval.Mul(slope, interval.Sub(box[d], action[d])).Lo
		if place, curves := slices.BinarySearch(moving, d); curves && curvature.Least > 0 {
			scaled := interval.Point(slope.Magnitude() * curvature.Scale[place])
			fall = min(fall, interval.Div(interval.Mul(scaled, scaled), interval.Point(2*curvature.Least)).Hi)
		}
		gain = interval.Add(gain, interval.Point(fall))
	}
	return gain.Hi
}

// hessian multiplies the cuts out, row by row.
func (l *lagrangian) hessian(entries []interval.Interval, dim int) []interval.Interval {
	full := make([]interval.Interval, len(l.rows)*dim)
	firsts := make([]int, len(l.rows)+1)
	for r, row := range l.rows {
		firsts[r+1] = firsts[r] + len(row)
	}
	for k := range l.rows {
		r := (k + dim) % len(l.rows) // the cuts first
		row := full[r*dim:][:dim]
		for at, partial := range l.rows[r] {
			entry, variable := entries[firsts[r]+at], int(partial.Var)
			if variable < dim {
				row[variable] = interval.Add(row[variable], entry)
				continue
			}
			for d, z := range full[variable*dim:][:dim] {
				if z.Lo != 0 || z.Hi != 0 {
					row[d] = interval.Add(row[d], interval.Mul(entry, z))
				}
			}
		}
	}
	return full[:dim*dim]
}
