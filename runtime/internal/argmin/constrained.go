package argmin

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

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

// Augmented is the constraint's term in the augmented Lagrangian, and the excess as that sees it:
// an inequality with room to spare counts only as far as its multiplier has yet to fall.
func (c Constraint) Augmented(g *graph.Graph, excess, multiplier, penalty graph.Node) (term, shifted graph.Node) {
	if shifted = excess; !c.Equality {
		slack := g.Neg(g.Div(multiplier, penalty))
		shifted = g.Select(g.Less(slack, excess), excess, slack)
	}
	return g.Add(g.Mul(multiplier, shifted), g.Mul(g.Scale(0.5, penalty), g.Power(shifted, 2))), shifted
}

// The penalty of the method of multipliers, relative to the sizes of the cost and the constraint.
const (
	firstPenalty = 100
	lastPenalty  = 1e9
	mostUpdates  = 60
)

// A constraint is met relative to its size at the start. If it has shrunk by Shrinkage at the end,
// as after a start in the middle of a generous box, the method runs again from there.
const (
	Shrinkage  = 100
	MostReruns = 8
)

// Sway is how much an expression changes as the variables move by their own size, to first order.
func Sway(g *graph.Graph, n graph.Node, variables []graph.Bounded, numeric bool) graph.Node {
	var terms []graph.Node
	for _, partial := range g.Differentiator(variables, numeric, graph.FirstStep)(n) {
		v := variables[partial.Var]
		terms = append(terms, g.Power(g.Mul(partial.Slope, g.Min(g.Add(g.Abs(v.Node), v.Unit), g.Sub(v.Hi, v.Lo))), 2))
	}
	return g.Power(g.Fold(graph.Add, terms...), 0.5)
}

// Typical is the size of an expression's changes, seen from the current point and two others: at
// any one a slope may happen to vanish, and on a bound it may be huge.
func Typical(g *graph.Graph, p Problem, n graph.Node) graph.Node {
	here, there := Sway(g, n, p.Variables, p.Numeric), g.Const(0)
	for _, share := range []float64{0.31, 0.13} {
		elsewhere := make([]graph.Node, len(p.Variables))
		for d, v := range p.Variables {
			reach := g.Scale(share, g.Min(g.Add(g.Abs(v.Node), v.Unit), g.Sub(v.Hi, v.Lo)))
			elsewhere[d] = g.Select(g.Less(g.Sub(v.Node, reach), v.Lo), g.Add(v.Node, reach), g.Sub(v.Node, reach))
		}
		there = g.Max(there, g.Replacer(graph.Leaves(p.Variables), elsewhere)(here))
	}
	size := g.Select(g.Or(g.Less(here, g.Scale(1e3, there)), g.Equal(there, g.Const(0))), g.Max(here, there), there)
	return g.Select(g.And(g.Less(g.Const(0), size), g.Finite(size)), size, g.Const(1))
}

// newConstrained is the method of multipliers (Hestenes and Powell): minimise the augmented
// Lagrangian over the box, move the multipliers, and raise the penalty where that was slow. It
// needs no feasible start and no independent constraints, and where none is feasible it ends at
// the point that breaks them least.
func newConstrained(p Problem, plan *kernel.Plan) *Local {
	g, zero := plan.Graph, plan.Graph.Const(0)
	begin, open, update := plan.NewProgram(), plan.NewProgram(), plan.NewProgram()
	value, inner := g.Varying(p.Cost, graph.OnOwn), p
	played, lastError, going := plan.Variable(graph.OnScratch), plan.Variable(graph.OnScratch), plan.Variable(graph.OnScratch)
	penalty, costSize := plan.Variable(graph.OnOthers), plan.Variable(graph.OnScratch)
	live, errors, terms := g.Less(zero, going), []graph.Node{}, []graph.Node{p.Cost}
	shrunk := zero
	for _, c := range p.Constraints {
		weight, multiplier := plan.Variable(graph.OnOthers), plan.Variable(graph.OnOthers)
		size := Typical(g, p, c.Excess)
		shrunk = g.Or(shrunk, g.Less(g.Mul(weight, size), g.Const(1.0/Shrinkage)))
		open.Set(weight, g.Div(g.Const(1), size))
		open.Set(multiplier, zero)
		// Multipliers are those of the scaled constraints.
		term, shifted := c.Augmented(g, g.Mul(weight, c.Excess), multiplier, penalty)
		terms, errors = append(terms, term), append(errors, g.Abs(shifted))
		update.Set(multiplier, g.Select(live, g.Add(multiplier, g.Mul(penalty, shifted)), multiplier))
	}
	begin.Set(played, value)
	open.Flag(shrunk)
	open.Set(costSize, Typical(g, p, value))
	open.Set(penalty, g.Scale(firstPenalty, Typical(g, p, value)))
	open.Set(lastError, g.Const(inf))
	open.Set(going, g.Const(1))

	inner.Constraints, inner.Cost, inner.Class, inner.Tolerance = nil, g.Fold(graph.Add, terms...), max(p.Class, Smooth), p.Tolerance/10
	if inner.Stiff = true; len(p.Variables) == 1 {
		inner.Class = max(p.Class, Kinked)
	}
	local := NewLocal(inner, plan)
	accuracy := p.Tolerance / 100
	if p.Numeric {
		accuracy = max(p.Tolerance, 10*NoiseFloor)
	}
	miss := g.Fold(graph.Add, errors...)
	// Where only one point meets a curved constraint, no multiplier will do, but each raise still helps.
	limit := g.Select(g.Less(miss, g.Scale(0.5, lastError)), g.Const(lastPenalty*lastPenalty*1e3), g.Const(lastPenalty))
	slow, capped := g.Less(g.Scale(0.1, lastError), miss), g.AtMost(g.Mul(limit, costSize), penalty)
	stuck := g.And(capped, g.Less(g.Scale(0.99, lastError), miss))
	more := g.And(live, g.Less(g.Const(accuracy), miss), g.Not(stuck))
	update.Set(penalty, g.Select(g.And(more, slow, g.Not(capped)), g.Scale(10, penalty), penalty))
	update.Set(lastError, miss)
	update.Set(going, more)
	update.Store(local.Gain, g.Sub(played, value))
	update.Flag(more)
	begun, opened, updated := begin.Compile(), open.Compile(), update.Compile()
	return &Local{Gain: local.Gain, Pending: local.Pending, Minimize: func(m *tape.Memory, lanes int) (pending bool) {
		begun.Run(m, lanes)
		for run := 0; (opened.Run(m, lanes) || run == 0) && run <= MostReruns; run++ {
			for range mostUpdates {
				if pending = local.Minimize(m, lanes); !updated.Run(m, lanes) {
					break
				}
			}
		}
		return pending
	}}
}

// walled is the cost where the constraints hold, and elsewhere a huge multiple of their breach,
// so that a search which compares values finds the best feasible point, or the least infeasible.
func walled(g *graph.Graph, p Problem, cost graph.Node) graph.Node {
	var breaches, allowances []graph.Node
	for _, c := range p.Constraints {
		allowance := 1e-13
		if len(p.Variables) > 1 { // the method of multipliers ends a little outside
			allowance = max(p.Tolerance/10, 100*NoiseFloor*graph.Truth(p.Numeric))
		}
		breaches = append(breaches, c.Breach(g))
		allowances = append(allowances, g.AtMost(c.Breach(g), g.Scale(allowance, Sway(g, c.Excess, p.Variables, p.Numeric))))
	}
	return g.Select(g.And(allowances...), cost, g.Scale(1e150, g.Fold(graph.Add, breaches...)))
}

// compileConstrained searches the walled cost, and measures the gain on the cost itself.
func (spec Global) compileConstrained() func() Searcher {
	g, local := spec.Graph, spec.Problem
	value := kernel.Compile(g, slices.Concat(spec.Inputs, graph.Leaves(spec.Variables)), []graph.Node{g.Varying(spec.Cost, graph.OnOwn)}, 1)
	spec.Cost, spec.Exact, spec.Constraints = walled(g, local, spec.Cost), walled(g, local, spec.Exact), nil
	newSearcher := spec.compileWith(local)
	return func() Searcher {
		given := new(graph.Inputs)
		search, f := newSearcher(), value.Bind(given)
		at := func(inputs, point []float64) float64 {
			for k, x := range slices.Concat(inputs, point) {
				f.In(k)[0] = x
			}
			f.Run(1)
			return f.Out(0)[0]
		}
		return func(game *graph.Inputs, inputs, point []float64, evaluations *int) (float64, Status) {
			*given = *game
			played := at(inputs, point)
			_, status := search(game, inputs, point, evaluations)
			best := at(inputs, point)
			return fall(played, best) - fall(best, played), status
		}
	}
}
