package argmin

import "github.com/bestreply/bestreply/runtime/internal/graph"

// Constraint asks that Excess be at most 0, or exactly 0.
type Constraint struct {
	Excess   graph.Node
	Equality bool
}

// Breach is by how much a constraint is broken.
func (c Constraint) Breach(g *graph.Graph) graph.Node {
	if c.Equality {
		return g.Abs(c.Excess)
	}
	return g.Max(c.Excess, g.Const(0))
}

// A Role says what a weight belongs to.
type Role struct {
	graph.Kink
	// Constraint is the number of the constraint, or −1 for a kink.
	Constraint int
}

// Lagrangian replaces a cost's convex kinks, then each constraint with its own kinks, by terms. It
// gives the cost and the sum of the constraints' terms.
func Lagrangian(g *graph.Graph, kinks graph.Relaxation, cost graph.Node, constraints []Constraint, term func(Role) graph.Node) (relaxed, terms graph.Node) {
	relax := g.Relaxer(kinks, func(k graph.Kink) graph.Node { return term(Role{k, -1}) })
	relaxed = relax(cost)
	each := make([]graph.Node, len(constraints))
	for k, c := range constraints {
		if c.Equality {
			each[k] = term(Role{graph.Kink{Excess: c.Excess, Least: -inf, Most: inf}, k})
		} else {
			each[k] = term(Role{graph.Kink{Excess: relax(c.Excess), Most: inf}, k})
		}
	}
	return relaxed, g.Fold(graph.Add, each...)
}

// Lagrangian is that of the problem. Newton's method copes with the kinks of one variable by itself. A limit
// on a max or an abs is a limit on each branch, and its multiplier is the sum of their weights.
func (p Problem) Lagrangian(g *graph.Graph, ranges graph.Ranges, term func(Role) graph.Node, tail func(outcomes, masses []graph.Node) graph.Node) (relaxed, terms graph.Node) {
	var limits []Constraint
	var origins []int
	for k, c := range p.Constraints {
		branches := []graph.Node{c.Excess}
		if !c.Equality && !g.On(c.Excess, graph.OnOthers) { // others can break it, and the least breach is of the whole
			branches = g.Branches(c.Excess, graph.OnOwn)
		}
		for _, branch := range branches {
			limits = append(limits, Constraint{branch, c.Equality})
			origins = append(origins, k)
		}
	}
	kinks := graph.Relaxation{Deps: graph.OnOwn, Ranges: ranges, Tail: tail, Wanted: func(graph.Node) bool { return len(p.Variables) > 1 }}
	return Lagrangian(g, kinks, p.Cost, limits, func(role Role) graph.Node {
		if role.Constraint >= 0 {
			role.Constraint = origins[role.Constraint]
		}
		return term(role)
	})
}

// Typical is the size of an expression's changes, seen from the current point and two others: at
// any one a slope may happen to vanish, and on a bound it may be huge.
func Typical(g *graph.Graph, p Problem, n graph.Node) graph.Node {
	here := g.ScaleOf(n, p.Variables, p.Numeric)
	there := largestNearby(g, p.Variables, here)
	size := g.Select(singular(g, here, there), there, g.Max(here, there))
	return g.Select(g.And(g.Less(g.Const(0), size), g.Finite(size)), size, g.Const(1))
}

// Scale is what a breach is measured against: the change of the excess as the variables move by their own size. Beside
// a singularity, as that of log(x) ≥ 1 at 0, the slope holds for no distance and would excuse any breach.
func (c Constraint) Scale(g *graph.Graph, variables []graph.Bounded, numeric bool) graph.Node {
	here := g.ScaleOf(c.Excess, variables, numeric)
	if g.Degrees(graph.OnOwn)(c.Excess) != graph.NotPolynomial {
		return here
	}
	there := largestNearby(g, variables, here)
	return g.Select(singular(g, here, there), g.Scale(steepness, there), here)
}

// singular compares the size of a slope with that nearby.
func singular(g *graph.Graph, here, there graph.Node) graph.Node {
	return g.Not(g.Or(g.Less(here, g.Scale(steepness, there)), g.Equal(there, g.Const(0))))
}

// largestNearby is the larger finite value of a size at two other points, or 0.
func largestNearby(g *graph.Graph, variables []graph.Bounded, here graph.Node) graph.Node {
	there := g.Const(0)
	for _, share := range []float64{0.31, 0.13} {
		elsewhere := make([]graph.Node, len(variables))
		for d, v := range variables {
			reach := g.Scale(share, g.Min(g.Add(g.Abs(g.Sub(v.Node, g.Origin(v))), v.Unit), g.Sub(v.Hi, v.Lo)))
			elsewhere[d] = g.Select(g.Less(g.Sub(v.Node, reach), v.Lo), g.Add(v.Node, reach), g.Sub(v.Node, reach))
		}
		moved := g.Replacer(graph.Leaves(variables), elsewhere)(here)
		there = g.Max(there, g.Select(g.Finite(moved), moved, g.Const(0)))
	}
	return there
}
