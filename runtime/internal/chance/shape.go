package chance

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// This file looks at how a body depends on its continuous draws.

func (t *integral) moves(n graph.Node) bool { return slices.ContainsFunc(t.Reads(n), isContinuous) }

func (t *integral) smooth() bool {
	g := t.g
	return nil == g.Find([]graph.Node{t.body}, graph.OnParam, func(n graph.Node) bool {
		return g.IsRough(n) && slices.ContainsFunc(g.Args(n), t.moves)
	})
}

// undefined is the condition that a logarithm or a power leaves its domain.
func (t *integral) undefined(n graph.Node) graph.Node {
	g, zero := t.g, t.g.Const(0)
	return g.Rewriter(func(n graph.Node, undefined func(graph.Node) graph.Node) graph.Node {
		if !t.moves(n) {
			return zero
		}
		op, args, here := g.Op(n), g.Args(n), zero
		switch op {
		case graph.Select:
			return g.Or(g.And(args[0], undefined(args[1])), g.And(g.Not(args[0]), undefined(args[2])))
		case graph.Pick:
			return g.Pick(g.Array(graph.Map(g.Args(args[0]), undefined)), args[1])
		case graph.Reduce:
			return g.Less(zero, g.Reduce(g.Loop(n).Over(graph.Add, undefined(args[2]))))
		case graph.Log, graph.Log2, graph.Log10, graph.XLogX:
			here = g.Less(args[0], zero)
		case graph.Log1p:
			here = g.Less(args[0], g.Const(-1))
		case graph.Pow:
			here = g.And(g.Less(args[0], zero), g.Less(g.Apply(graph.Floor, args[1]), args[1]))
		}
		return g.Or(append(graph.Map(args, undefined), here)...)
	})(n)
}

// leastRadius keeps a scenario's width from being 0, so that it can divide.
const leastRadius = 1e-30

// averaged replaces each kink and jump by its mean over the outcomes that a scenario stands for. Slopes
// are then as accurate as values, and a reply moves smoothly with the params.
func (t *integral) averaged(radiusOf func(graph.Node) graph.Node) graph.Node {
	g, zero, one := t.g, t.g.Const(0), t.g.Const(1)
	radius := func(n graph.Node) graph.Node { return g.Add(radiusOf(n), g.Const(leastRadius)) }
	var average func(graph.Node) graph.Node
	excess := func(a, b graph.Node) graph.Node {
		return g.MeanExcess(g.Sub(average(a), average(b)), radius(g.Sub(a, b)))
	}
	var chance func(condition graph.Node) graph.Node
	chance = func(condition graph.Node) graph.Node {
		switch op, args := g.Op(condition), g.Args(condition); {
		case op == graph.Not:
			return g.Sub(one, chance(args[0]))
		case op == graph.And:
			return g.Mul(chance(args[0]), chance(args[1]))
		case op == graph.Or:
			return g.Sub(one, g.Mul(g.Sub(one, chance(args[0])), g.Sub(one, chance(args[1]))))
		case (op == graph.Less || op == graph.AtMost) && t.moves(condition) && t.total(args[0]) && t.total(args[1]):
			room := g.Sub(args[1], args[0])
			ramp := g.Clamp(g.Add(g.Const(0.5), g.Div(g.Scale(0.5, room), radius(room))), zero, one)
			return g.Select(g.Less(zero, radiusOf(room)), ramp, g.Select(condition, one, zero))
		}
		return g.Select(condition, one, zero)
	}
	average = g.Rewriter(func(n graph.Node, _ func(graph.Node) graph.Node) graph.Node {
		op, args := g.Op(n), g.Args(n)
		switch {
		case !t.moves(n) || op == graph.Lookup || op.IsCondition():
			return n
		case op != graph.Abs && op != graph.Min && op != graph.Max && op != graph.Select || !t.total(n):
			return 0
		case op == graph.Abs:
			return g.Add(excess(args[0], zero), excess(zero, args[0]))
		case op == graph.Select && t.moves(args[0]):
			p := chance(args[0])
			return g.Add(g.Mul(p, average(args[1])), g.Mul(g.Sub(one, p), average(args[2])))
		case op == graph.Select:
			return 0
		}
		// The rules of convexity see furthest from the operand of lower degree.
		base, other := args[0], args[1]
		if degree := g.Degrees(graph.OnActions); degree(other) < degree(base) {
			base, other = other, base
		}
		if op == graph.Max {
			return g.Add(average(base), excess(other, base))
		}
		return g.Sub(average(base), excess(base, other))
	})
	return average(t.body)
}

// total reports whether a formula is finite on both sides of its switches, so that they can be averaged.
func (t *integral) total(n graph.Node) bool {
	g, total := t.g, true
	g.Walk([]graph.Node{n}, func(n graph.Node) bool {
		switch value, fixed := g.Value(n); {
		case fixed:
			total = total && !math.IsNaN(value-value)
		case g.Op(n) == graph.Reduce && t.leavesOneOut(g.Loop(n)):
			total = total && t.total(g.Args(g.Loop(n).Body)[2])
			return false
		case g.Op(n) == graph.Select && t.moves(g.Args(n)[0]):
			total = total && !slices.ContainsFunc(g.Args(n)[1:], t.partial)
		}
		return total
	})
	return total
}

// leavesOneOut reports whether a loop over several players masks the own term, with an identity that may be infinite.
func (t *integral) leavesOneOut(l graph.Loop) bool {
	g, span := t.g, t.g.Span(l.Binder)
	return span.Hi > span.Lo && g.Op(l.Body) == graph.Select && g.Args(l.Body)[0] == g.Equal(l.Binder, g.Player()) && g.Is(g.Args(l.Body)[1], l.Op.Identity())
}

// partial reports whether a branch may have a pole, or no value, where it is not taken.
func (t *integral) partial(branch graph.Node) bool {
	g := t.g
	return !g.Is(t.undefined(branch), 0) || nil != g.Find([]graph.Node{branch}, graph.OnParam, func(n graph.Node) bool {
		return g.Op(n) == graph.Div && t.moves(g.Args(n)[1]) || g.Op(n) == graph.Call
	})
}
