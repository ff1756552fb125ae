package graph

import (
	"math"
	"slices"
)

// Partial is the derivative of an expression in the variable numbered Var.
type Partial struct {
	Var   int32
	Slope Node
}

// Gradient lists the partial derivatives that are not identically 0, by rising variable.
type Gradient []Partial

// Dense spreads a gradient over count variables.
func (g *Graph) Dense(gradient Gradient, count int) []Node {
	dense := slices.Repeat([]Node{g.Const(0)}, count)
	for _, p := range gradient {
		dense[p.Var] = p.Slope
	}
	return dense
}

// Forward returns a memoised function that differentiates exactly, in sparse forward mode.
// Unlike reverse mode, this never multiplies a branch that was not taken by 0. Expressions that
// do not depend on deps count as constants, and seed may give the gradient of any other.
func (g *Graph) Forward(deps Deps, seed func(Node) (Gradient, bool)) func(Node) Gradient {
	return (&forward{Graph: g, deps: deps, seed: seed}).whole
}

type forward struct {
	*Graph
	deps         Deps
	seed         func(Node) (Gradient, bool)
	done, wholes Memo[Gradient]
	blowsUp      Memo[bool]
	exponential  Memo[bool]
	standIns     []standIn
	invariants   map[invariant]Gradient
}

func (f *forward) derive(n Node) Gradient {
	if !f.On(n, f.deps) {
		return nil
	}
	if known, ok := f.done.Get(n); ok {
		return known
	}
	if given, ok := f.seed(n); ok {
		return f.done.Set(n, given)
	}
	var gradient Gradient
	switch op := f.Op(n); {
	case op == Reduce:
		gradient = f.loop(n)
	case op == Pick:
		gradient = f.pick(n)
	case op == Select || operations[op].picks != nil:
		gradient = f.chain(n, func(arg Node) Gradient { return f.selectable(f.operand(n, arg), f.tolerated(n)) })
	default:
		gradient = f.chain(n, func(arg Node) Gradient { return f.operand(n, arg) })
	}
	return f.done.Set(n, f.narrowed(n, gradient))
}

// Exact returns a memoised function that differentiates in the given leaves.
func (g *Graph) Exact(leaves []Node) func(Node) Gradient { return g.ExactByTerm(leaves, nil) }

func (g *Graph) seeds(leaves []Node) (seeds *Memo[Gradient], deps Deps) {
	seeds = new(Memo[Gradient])
	for k, v := range leaves {
		deps |= g.Deps(v)
		seeds.Set(v, Gradient{{int32(k), g.Const(1)}})
	}
	return seeds, deps
}

// Along returns a memoised function that differentiates in one direction.
func (g *Graph) Along(variables, direction []Node) func(Node) Node {
	var seeds Memo[Gradient]
	for k, v := range variables {
		seeds.Set(v, Gradient{{0, direction[k]}})
	}
	derive := g.Forward(g.Deps(variables[0]), seeds.Get)
	return func(n Node) Node { return g.Dense(derive(n), 1)[0] }
}

func (g *Graph) chain(n Node, derive func(Node) Gradient) Gradient {
	op, args := &operations[g.Op(n)], g.Args(n)
	pick := func(c, a, b Node) Gradient {
		return g.merge(derive(a), derive(b), func(da, db Node) Node { return g.Select(c, da, db) })
	}
	switch {
	case g.Op(n) == Select:
		return pick(args[0], args[1], args[2])
	case op.picks != nil:
		return pick(op.picks(g, args[0], args[1]), args[0], args[1])
	case g.Op(n) == Add:
		return g.merge(derive(args[0]), derive(args[1]), g.Add)
	case g.Op(n) == Call && !g.IsHostCall(n):
		var terms []Gradient
		for k, slope := range g.Function(n).slopes(g, args) {
			terms = append(terms, g.merge(derive(args[k]), nil, func(tangent, _ Node) Node { return g.times(slope, tangent) }))
		}
		return g.total(terms)
	case op.slope == nil:
		return nil
	}
	var parts [2]Gradient
	slopes := [2]Node{g.Const(0), g.Const(0)}
	for k, arg := range args {
		parts[k] = derive(arg)
		if len(parts[k]) > 0 {
			slopes[k] = op.slope(g, n, args[0], args[len(args)-1], k)
		}
	}
	return g.merge(parts[0], parts[1], func(da, db Node) Node { return g.Add(g.times(slopes[0], da), g.times(slopes[1], db)) })
}

// total adds gradients up, as a balanced tree.
func (g *Graph) total(terms []Gradient) Gradient {
	if len(terms) == 1 {
		return terms[0]
	}
	return g.merge(g.total(terms[:len(terms)/2]), g.total(terms[len(terms)/2:]), g.Add)
}

// times multiplies a slope by a tangent. A tangent that is 0 by selection stays 0 even where the
// slope is infinite, as for sqrt(max(0, x)) at negative x.
func (g *Graph) times(slope, tangent Node) Node {
	if g.Op(tangent) == Select && g.Op(slope) != Const {
		if args := g.Args(tangent); g.Is(args[1], 0) || g.Is(args[2], 0) {
			return g.Select(args[0], g.Mul(slope, args[1]), g.Mul(slope, args[2]))
		}
	}
	return g.Mul(slope, tangent)
}

func (g *Graph) merge(a, b Gradient, combine func(da, db Node) Node) Gradient {
	out, zero := make(Gradient, 0, max(len(a), len(b))), g.Const(0)
	for len(a) > 0 || len(b) > 0 {
		at, da, db := int32(math.MaxInt32), zero, zero
		if len(b) > 0 {
			at = b[0].Var
		}
		if len(a) > 0 && a[0].Var <= at {
			at, da, a = a[0].Var, a[0].Slope, a[1:]
		}
		if len(b) > 0 && b[0].Var == at {
			db, b = b[0].Slope, b[1:]
		}
		if slope := combine(da, db); !g.Is(slope, 0) {
			out = append(out, Partial{at, slope})
		}
	}
	return out
}

// Bounded is a variable with the range that differences must stay in.
type Bounded struct {
	Node, Lo, Hi Node
	// Unit is the size below which the variable's own value no longer sets the step.
	Unit Node
	// Centre, unless it is 0, is the origin that its size is measured from.
	Centre Node
	Set
}

// Set says which numbers of its interval a variable may take. The zero Set allows all.
type Set struct {
	Whole bool
	// Values lists them, in any order, unless it is nil.
	Values []Node
}

// Discrete reports whether the set leaves numbers out.
func (s Set) Discrete() bool { return s.Whole || s.Values != nil }

// The relative steps that balance rounding against truncation in a first and a second difference.
const (
	FirstStep  = 6e-6
	SecondStep = 1e-4
)

// Differences returns a function that differentiates numerically: its results are expressions
// that evaluate the original at shifted points. Each term of a sum is differenced by itself, so
// that large terms add no noise to the slopes of small ones.
func (g *Graph) Differences(variables []Bounded, step float64) func(Node) Gradient {
	var deps Deps
	var number Memo[int32]
	for k, v := range variables {
		deps |= g.Deps(v.Node)
		number.Set(v.Node, int32(k))
	}
	stencils := make([]func(Node) Node, len(variables))
	return g.Forward(deps, func(n Node) (Gradient, bool) {
		if k, ok := number.Get(n); ok {
			return Gradient{{k, g.Const(1)}}, true
		}
		op := g.Op(n)
		guarded := op == Select && !g.On(g.Args(n)[0], deps)
		if guarded || op == Add || op == Sub || op == Neg || op == Mul && g.Op(g.Args(n)[0]) == Const || g.IsSum(n) || op == Call && g.Function(n).Enclose == nil && !g.IsHostCall(n) {
			return nil, false
		}
		var gradient Gradient
		for _, v := range g.Find([]Node{n}, deps, func(v Node) bool { _, ok := number.Get(v); return ok }) {
			k, _ := number.Get(v)
			if stencils[k] == nil {
				stencils[k] = g.stencil(variables[k], step)
			}
			gradient = append(gradient, Partial{k, stencils[k](n)})
		}
		slices.SortFunc(gradient, func(a, b Partial) int { return int(a.Var - b.Var) })
		return gradient, true
	})
}

// stencil is a three-point difference: central where there is room, one-sided at a bound.
func (g *Graph) stencil(v Bounded, step float64) func(Node) Node {
	h := g.Scale(step, g.Reach(v))
	below, above := g.Sub(v.Node, h), g.Add(v.Node, h)
	first := g.Select(g.Less(below, v.Lo), g.Add(above, h), below)
	second := g.Select(g.Less(v.Hi, above), g.Sub(below, h), above)
	a, b := g.Sub(first, v.Node), g.Sub(second, v.Node)
	weightA := g.Div(b, g.Mul(a, g.Sub(b, a)))
	weightB := g.Div(a, g.Mul(b, g.Sub(b, a)))
	atFirst := g.Replacer([]Node{v.Node}, []Node{first})
	atSecond := g.Replacer([]Node{v.Node}, []Node{second})
	return func(f Node) Node {
		slope := g.Sub(g.Mul(weightA, g.Sub(atFirst(f), f)), g.Mul(weightB, g.Sub(atSecond(f), f)))
		return g.Select(g.And(g.Less(below, v.Node), g.Finite(g.Max(f, g.Const(0)))), slope, g.Const(0))
	}
}

// Differentiator is Differences if numeric, and otherwise Exact.
func (g *Graph) Differentiator(variables []Bounded, numeric bool, step float64) func(Node) Gradient {
	if numeric {
		return g.Differences(variables, step)
	}
	return g.Exact(Leaves(variables))
}

// Leaves lists the variables' nodes.
func Leaves(variables []Bounded) []Node {
	nodes := make([]Node, len(variables))
	for k, v := range variables {
		nodes[k] = v.Node
	}
	return nodes
}
