package nash

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"gonum.org/v1/gonum/floats"
)

// augmented is a game on a box whose costs are another's augmented Lagrangians (Kanzow and Steck, 2016), with the
// weights and penalties in runtime parameters. A shared constraint has one multiplier and adds the same term to
// every cost, so the method of multipliers leads to the variational equilibrium.
type augmented struct {
	*game.Evaluator
	original *game.Evaluator
	schedule argmin.Schedule
	// sharedPenalty is the first of a shared constraint, as in argmin.FirstPenalty.
	sharedPenalty float64
	terms         []*term   // each group's own, then the shared ones
	byGroup       [][]*term // matching Cohort.Watched, which ends in the original cost
	params        []float64
	// strength and radius are the parts of params that follow the schedule.
	strength, radius []float64
	excesses, sizes  *game.Outputs
	// hasKinks says that some weight is a kink's.
	hasKinks bool
	// radiusUnit is what the radius is relative to, and 0 if no kink is rounded.
	radiusUnit float64
}

// A term stands for a constraint or a convex kink. Its slices run over members, or have one entry if it is shared.
type term struct {
	game.Dual
	weight, penalty []float64 // parts of params
	excess, size    []float64
	// compliance is how far the excess falls for a unit of weight, if the players answer that alone.
	compliance []float64
}

func (t *term) shared() bool { return t.Group < 0 }

// newAugmented adds the terms to a game's costs. A planner's last group alone gets those of shared constraints,
// and its kinks are rounded off, since no one player's weight could stand for them.
func newAugmented(original *game.Evaluator, planner bool) *augmented {
	a := &augmented{original: original, sharedPenalty: sharedPenalty}
	a.schedule.FinestRadius = argmin.FirstRadius
	spec := original.Spec()
	g := spec.Graph
	strength := spec.AddParam([]float64{1}, 1/widestParam, widestParam)
	radius := spec.AddParam([]float64{1}, 1/widestParam, widestParam)
	round := argmin.Rounder(g, graph.OnActions, func(graph.Node) graph.Node { return g.Lookup(radius.Table, g.Const(1)) })
	costs := make([]graph.Node, len(spec.Groups))
	for k := range spec.Groups {
		gr := &spec.Groups[k]
		if planner && round(gr.Cost) != gr.Cost {
			gr.Cost = round(gr.Cost)
			units := original.Units()[:original.Size-1]
			a.radiusUnit = floats.Max(units)
			a.schedule.FinestRadius = finestRadius * floats.Min(units) / a.radiusUnit
		}
		costs[k] = gr.Cost
		if original.Constrained() && original.Partial() { // a cost need only be defined where it is allowed
			gr.Cost = g.Select(g.Equal(gr.Cost, gr.Cost), gr.Cost, g.Const(inf))
		}
	}
	var weights, penalties []graph.Param
	shared := spec.Relax(!planner, func(of game.Dual) graph.Node {
		ones := []float64{1}
		if of.Group >= 0 {
			ones = slices.Repeat(ones, spec.Groups[of.Group].Size)
		}
		weight := spec.AddParam(ones, -widestParam, widestParam)
		penalty := spec.AddParam(ones, 1/widestParam, widestParam)
		weights = append(weights, weight)
		penalties = append(penalties, penalty)
		a.terms = append(a.terms, &term{Dual: of, excess: ones, size: slices.Clone(ones), compliance: slices.Clone(ones)})
		a.hasKinks = a.hasKinks || of.Constraint < 0
		raised := g.Mul(g.Lookup(strength.Table, g.Const(1)), g.Lookup(penalty.Table, of.Index(g)))
		value, _ := of.Augmented(g, g.Lookup(weight.Table, of.Index(g)), raised)
		return value
	}, nil)
	a.byGroup = make([][]*term, len(spec.Groups))
	for k := range spec.Groups {
		gr, last := &spec.Groups[k], len(spec.Groups)-1
		for _, t := range a.terms {
			if t.Group == k || t.shared() {
				a.byGroup[k] = append(a.byGroup[k], t)
				gr.Watched = append(gr.Watched, t.Excess)
			}
		}
		if planner && k < last {
			costs[k] = g.Add(costs[k], costs[last])
		} else {
			gr.Cost = g.Add(gr.Cost, shared)
		}
		gr.Watched = append(gr.Watched, costs[k])
	}
	spec.Solves = 20 * (spec.Solves + 1)
	spec.Rounds = max(spec.Rounds, 100)
	a.params = slices.Clone(spec.Params)
	a.strength, a.radius = strength.In(a.params), radius.In(a.params)
	for k, t := range a.terms {
		t.weight, t.penalty = weights[k].In(a.params), penalties[k].In(a.params)
	}
	a.Evaluator = game.New(spec, original.Pool).NewEvaluator(original.Pool)
	a.excesses = a.NewOutputs(spec.Solves, func(c *game.Formulas) []graph.Node { return c.Watched[:len(c.Watched)-1] })
	a.sizes = a.NewOutputs(original.Solves, sizesOf)
	return a
}

// sizesOf gives the typical change of each excess, or 0 if the player does not move it, and then of the cost.
func sizesOf(c *game.Formulas) (sizes []graph.Node) {
	g := c.Game.Graph
	for k, n := range c.Watched {
		size := g.Const(0)
		if g.On(n, graph.OnOwn) || k == len(c.Watched)-1 {
			size = argmin.Typical(g, argmin.Problem{Variables: c.Own, Numeric: c.Game.Numeric}, g.Varying(n, graph.OnOwn))
		}
		sizes = append(sizes, size)
	}
	return sizes
}

// setParams gives the game the weights, the schedule's state, and the original's own parameters.
func (a *augmented) setParams() {
	a.strength[0] = a.schedule.Strength
	a.radius[0] = a.schedule.Radius * a.radiusUnit
	a.original.Params(a.params[:0])
	a.SetParams(a.params)
}

// measureSizes sets each term's size and compliance at a point.
func (a *augmented) measureSizes(at game.Point) {
	for _, t := range a.terms {
		clear(t.size)
		clear(t.compliance)
	}
	a.sizes.Serially(at, nil, func(l *game.Lanes, slot int) {
		terms := a.byGroup[l.Cohort.Group.Index]
		costSizes := l.Row(slot + len(terms))
		for k, t := range terms {
			for lane, size := range l.Row(slot + k) {
				member := min(l.Cohort.Member(l.First+lane), len(t.size)-1)
				t.size[member] += size
				t.compliance[member] += size * size / costSizes[lane]
			}
		}
	})
	for _, t := range a.terms {
		for member, compliance := range t.compliance {
			if compliance == 0 { // no action moves this constraint
				t.size[member], t.compliance[member] = 1, 1
			}
		}
	}
}

// measureExcesses sets each term's excess at a point.
func (a *augmented) measureExcesses(at game.Point) {
	a.excesses.Each(at, nil, func(l *game.Lanes, slot int) {
		for k, t := range a.byGroup[l.Cohort.Group.Index] {
			if !t.shared() {
				l.Scatter(t.excess, l.Row(slot+k))
			} else if l.Cohort.Index == 0 && l.First == 0 {
				t.excess[0] = l.Row(slot + k)[0]
			}
		}
	})
}

// begin sets each penalty so that an update is about Newton's step. Unless warm, the weights start from 0.
func (a *augmented) begin(at game.Point, warm bool) {
	a.schedule.Begin()
	a.setParams()
	a.measureSizes(at)
	for _, t := range a.terms {
		for member, compliance := range t.compliance {
			switch {
			case t.Constraint < 0: // a kink's weight has no units
				t.penalty[member] = 1 / t.size[member]
			case t.shared():
				t.penalty[member] = a.sharedPenalty / compliance
			default:
				t.penalty[member] = argmin.FirstPenalty / compliance
			}
		}
		if !warm {
			clear(t.weight)
		}
	}
	a.setParams()
}

// update moves the weights, and gives the residual.
func (a *augmented) update(at game.Point) (residual float64) {
	a.measureExcesses(at)
	for _, t := range a.terms {
		for member, excess := range t.excess {
			penalty := a.schedule.Strength * t.penalty[member]
			wanted := t.weight[member] + penalty*excess
			moved := min(max(wanted, t.Least), t.Most)
			if moved != wanted {
				excess = (moved - t.weight[member]) / penalty
			}
			t.weight[member] = moved
			residual = max(residual, math.Abs(excess)/t.size[member])
		}
	}
	return residual
}

func (a *augmented) shrunk(at game.Point) bool {
	all := func() (sizes []float64) {
		for _, t := range a.terms {
			sizes = append(sizes, t.size...)
		}
		return sizes
	}
	before := all()
	a.measureSizes(at)
	return argmin.Shrunk(before, all())
}

// solve is the method of multipliers. Inner moves the point's profile to a solution of this game, within a share
// of the last residual, and reports whether it could. If not, the result may be argmin.Going.
func (a *augmented) solve(at game.Point, warm bool, accuracy, share float64, inner func(accuracy float64) bool) (progress argmin.Progress) {
	a.schedule.Accuracy = accuracy
	a.schedule.Noise = 100 * accuracy
	if a.original.Numeric {
		a.schedule.Noise = max(a.schedule.Noise, numericNoise)
	}
	begin := func() {
		a.begin(at, warm)
		warm = false
	}
	round := func() bool {
		progress = argmin.Going
		loose := share * min(a.schedule.Residual, 1)
		if !inner(max(loose, accuracy)) {
			if a.schedule.Residual <= a.schedule.Noise {
				progress = argmin.Converged
			}
			return false
		}
		progress = a.schedule.Next(a.update(at))
		a.setParams()
		return progress == argmin.Going || progress == argmin.Converged && loose > accuracy
	}
	argmin.Alternate(begin, round, func() bool { return a.shrunk(at) })
	return progress
}

// ofConstraints copies the multipliers, as in Point.
func (a *augmented) ofConstraints() (all [][]float64) {
	for _, t := range a.terms {
		if t.Constraint >= 0 {
			all = append(all, slices.Clone(t.weight))
		}
	}
	return all
}
