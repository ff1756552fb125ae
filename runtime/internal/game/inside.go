package game

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// A singular game is evaluated this far inside its bounds: a share of the bound, plus so many units.
const (
	insideShare = 0x1p-50
	insideUnits = 1e-50
)

// Inset gives, for each bound of a side, a distance beyond which formulas read an action as it is.
func (p *Program) Inset(side search.Side) (inset [2]float64) {
	for k, bound := range [2]float64{side.Lo, side.Hi} {
		if p.Singular && !math.IsInf(bound, 0) {
			inset[k] = 2 * (insideShare*math.Abs(bound) + insideUnits*side.Unit)
		}
	}
	return inset
}

// Move gives the ends of a step from x, over which to measure how much a cost changes. They keep clear of the
// bounds of a singular game, as beside a pole any gain would look small.
func (p *Program) Move(side search.Side, x, step float64) (from, to float64) {
	if !p.Singular || side.Discrete() {
		return x, x + step
	}
	length := min(math.Abs(step), (side.Hi-side.Lo)/4)
	from = min(max(x, side.Lo+2*length), side.Hi-2*length)
	return from, from + math.Copysign(length, step)
}

// seesBounds reports whether an operation reads actions as they are, since it may jump on a bound.
func seesBounds(op graph.Op) bool {
	return op.IsCondition() || op == graph.Floor || op == graph.Mod || op == graph.Lookup
}

// inwardRanges encloses expressions as Inward will rewrite them.
func inwardRanges(g *graph.Graph, onBox graph.Ranges) graph.Ranges {
	return g.Ranges(func(n graph.Node) (interval.Interval, bool) {
		if g.Op(n) != graph.Read {
			exact := !g.On(n, graph.OnOthers) || seesBounds(g.Op(n))
			return onBox(n), exact
		}
		z := onBox(n)
		inset := func(bound float64) float64 {
			if math.IsInf(bound, 0) {
				return 0
			}
			return min(insideShare*math.Abs(bound)+insideUnits, (z.Hi-z.Lo)/4)
		}
		z.Lo, z.Hi = z.Lo+inset(z.Lo), z.Hi-inset(z.Hi)
		z.Flags |= interval.Fractional
		return z, true
	})
}

// inside keeps an action slightly inside its interval.
func (gm *Compiler) inside(action graph.Node, column Column) graph.Node {
	g := gm.Graph
	width := g.Sub(column.Hi, column.Lo)
	for k, bound := range []graph.Node{column.Lo, column.Hi} {
		if value, ok := g.Value(bound); ok && math.IsInf(value, 0) {
			continue
		}
		margin := g.Min(g.Add(g.Scale(insideShare, g.Abs(bound)), g.Scale(insideUnits, gm.unit(column))), g.Scale(0.25, width))
		action = g.Apply(graph.Above+graph.Op(k), action, g.Select(g.Finite(bound), g.Add(bound, g.Scale(float64(1-2*k), margin)), bound))
	}
	return action
}

// Inward rewrites the actions in an expression to stay inside the box, except where a condition
// reads them: "x > 0" must still see 0. So must a Go function, which may hide such a condition.
func (gm *Compiler) Inward(root graph.Node) graph.Node {
	g := gm.Graph
	if !gm.Singular {
		return root
	}
	retried := map[*graph.Function]*graph.Function{}
	return g.Rewriter(func(n graph.Node, inward func(graph.Node) graph.Node) graph.Node {
		switch op := g.Op(n); {
		case g.TestsForNaN(n): // what is 0/0 on the boundary is approached from inside, too
		case !g.On(n, graph.OnOthers) || seesBounds(op):
			return n
		case op == graph.Read:
			return gm.inside(n, gm.columnOf(g.Aux(n), g.Args(n)[0]))
		case g.IsHostCall(n):
			f := g.Function(n)
			if retried[f] == nil {
				retried[f] = retrying(f)
			}
			return g.Call(retried[f], slices.Concat(g.Args(n), graph.Map(g.Args(n), inward)))
		}
		return 0
	})(root)
}

// retrying applies a function to the first half of its arguments and, unless all that is finite, to the second.
func retrying(f *graph.Function) *graph.Function {
	broken := func(x float64) bool { return !(math.Abs(x) < inf) }
	return &graph.Function{Name: f.Name, Apply: func(args []float64) float64 {
		half := len(args) / 2
		if exact := args[:half:half]; !slices.ContainsFunc(exact, broken) {
			if value := f.Apply(exact); !broken(value) {
				return value
			}
		}
		return f.Apply(args[half:])
	}}
}
