package chance

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// This file looks at how a body depends on its continuous draws.

func (t *integral) moves(n graph.Node) bool { return slices.ContainsFunc(t.Reads(n), isContinuous) }

// smooth reports whether a formula has no kink or jump in its draws. The mean of a kink over one draw counts as a
// kink in the others, as that draw may be narrow.
func (t *integral) smooth(n graph.Node) bool {
	g := t.g
	return nil == g.Find([]graph.Node{n}, graph.OnParam, func(n graph.Node) bool {
		return (g.IsRough(n) || g.Op(n) == graph.NormalExcess) && slices.ContainsFunc(g.Args(n), t.moves)
	})
}

// undefined is the condition that a logarithm or a power leaves its domain.
func (t *integral) undefined(n graph.Node) graph.Node {
	g, zero := t.g, t.g.Const(0)
	ranges := g.Ranges(func(n graph.Node) (interval.Interval, bool) { return anyPlay(g, n) })
	below := func(n graph.Node, least float64) graph.Node {
		if ranges(n).Lo >= least {
			return zero
		}
		return g.Less(n, g.Const(least))
	}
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
			here = below(args[0], 0)
		case graph.Log1p:
			here = below(args[0], -1)
		case graph.Pow:
			here = g.And(below(args[0], 0), g.Less(g.Apply(graph.Floor, args[1]), args[1]))
		}
		return g.Or(append(graph.Map(args, undefined), here)...)
	})(n)
}

func isKink(op graph.Op) bool { return op == graph.Abs || op == graph.Min || op == graph.Max }

// farCap is the size of a constant that would leave no digits of an operand that is subtracted from it.
const farCap = 1e10

// throughExcess writes the mean of a kink from that of its operands, and of max(a − b, 0).
func (in *Integrator) throughExcess(kink graph.Node, mean func(graph.Node) graph.Node, excess func(a, b graph.Node) graph.Node) graph.Node {
	g := in.Graph
	op, args := g.Op(kink), g.Args(kink)
	if op == graph.Abs {
		return g.Add(excess(args[0], g.Const(0)), excess(g.Const(0), args[0]))
	}
	// The rules of convexity see furthest from the operand of lower degree.
	base, other := args[0], args[1]
	degree := g.Degrees(graph.OnActions)
	if degree(other) < degree(base) || degree(other) == degree(base) && in.Reads(other) == nil {
		base, other = other, base
	}
	if number, fixed := g.Value(base); fixed && math.Abs(number) > farCap {
		base, other = other, base
	}
	if op == graph.Max {
		return g.Add(mean(base), excess(other, base))
	}
	return g.Sub(mean(base), excess(base, other))
}

// excess is the mean of max(x, 0) for an x with a centre and a spread. Where other switches or a choice take the
// spread away, x has an atom. The kink is then written out, so that solvers can put a weight on it.
func (t *integral) excess(op graph.Op, centre, spread graph.Node) graph.Node {
	g := t.g
	mean, shows := g.Apply(op, centre, spread), g.Shows(centre, spread)
	if g.On(shows, graph.OnActions) || t.smooth(centre) && !slices.ContainsFunc(t.Reads(spread), isChoice) {
		return mean
	}
	return g.Select(shows, mean, g.Max(centre, g.Const(0)))
}

// averaged replaces each kink and jump by its mean under a normal blur. The sum over scenarios is then
// smooth, and its slopes and curvature follow those of the true mean.
func (t *integral) averaged(blur func(graph.Node) graph.Node) graph.Node {
	g, zero, one := t.g, t.g.Const(0), t.g.Const(1)
	var average func(graph.Node) graph.Node
	kink := func(n graph.Node) graph.Node {
		return t.throughExcess(n, average, func(a, b graph.Node) graph.Node {
			room := g.Sub(average(a), average(b))
			spread := blur(room)
			// A wide blur would carry a clamp past its other bound, where what reads it may be undefined.
			if width := t.clampWidth(n); width > 0 {
				spread = g.Div(spread, g.Add(one, g.Scale(10/width, spread)))
			}
			return t.excess(graph.NormalExcess, room, spread)
		})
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
		case (op == graph.Less || op == graph.AtMost) && t.moves(condition) && t.varies(condition) && t.total(args[0]) && t.total(args[1]):
			room := g.Sub(args[1], args[0])
			blurred := t.step(room, blur(room))
			return g.Select(g.Less(zero, blur(room)), blurred, g.Select(condition, one, zero))
		}
		return g.Select(condition, one, zero)
	}
	average = g.Rewriter(func(n graph.Node, _ func(graph.Node) graph.Node) graph.Node {
		op, args := g.Op(n), g.Args(n)
		switch {
		case !t.moves(n) || op == graph.Lookup || op.IsCondition():
			return n
		case isKink(op) && t.varies(n) && t.total(n):
			return kink(n)
		case op == graph.NormalExcess && t.varies(n):
			centre := average(args[0])
			return g.Apply(op, centre, g.Max(average(args[1]), blur(centre)))
		case op == graph.UniformExcess && t.varies(n):
			centre := average(args[0])
			return g.Apply(op, centre, g.Max(average(args[1]), g.Scale(evenBlur, blur(centre))))
		case op == graph.Floor && t.varies(n):
			return t.stairs(average(args[0]), blur)
		case op == graph.Reduce && isKink(g.Loop(n).Op) && g.On(n, graph.OnActions) && !t.leavesOneOut(g.Loop(n)) && t.total(n):
			return t.softExtreme(g.Loop(n).Over(g.Loop(n).Op, average(args[2])), blur)
		case op == graph.Select && t.moves(args[0]):
			p := chance(args[0])
			first := t.extended(args[0], args[1], args[2], average)
			second := t.extended(g.Not(args[0]), args[2], args[1], average)
			return g.Add(g.Mul(p, first), g.Mul(g.Sub(one, p), second))
		}
		return 0
	})
	return average(t.body)
}

// clampWidth is the distance between the constants that a kink and the one within it clamp to, or 0.
func (t *integral) clampWidth(kink graph.Node) float64 {
	g, args := t.g, t.g.Args(kink)
	outer, fixed := g.Value(args[0])
	if !fixed || g.Op(args[1]) != graph.Min+graph.Max-g.Op(kink) {
		return 0
	}
	if inner, fixed := g.Value(g.Args(args[1])[0]); fixed {
		return math.Abs(outer - inner)
	}
	return 0
}

// softExtreme is the mean of a loop's least or largest term, when each has a Gumbel blur.
func (t *integral) softExtreme(l graph.Loop, blur func(graph.Node) graph.Node) graph.Node {
	g := t.g
	deviation := g.Add(g.Reduce(l.Over(graph.Max, blur(l.Body))), g.Const(graph.LeastSpread))
	scale := g.Scale(math.Sqrt(6)/math.Pi, deviation)
	if l.Op == graph.Min {
		scale = g.Neg(scale)
	}
	return g.Mul(scale, g.Reduce(l.Over(graph.LogAddExp, g.Div(l.Body, scale))))
}

// step is the chance that a blurred room is above 0. The slope of a jump that moves is a kink's curvature, so
// scattered points need a wider blur for it. A kernel of fourth order keeps that from biasing the mean.
func (t *integral) step(room, blur graph.Node) graph.Node {
	const wider = 4
	g := t.g
	u := g.InSpreads(room, blur)
	if len(t.sampled()) == 1 {
		return g.NormalChance(u)
	}
	u = g.Scale(1.0/wider, u)
	return g.Add(g.NormalChance(u), g.Mul(g.Scale(0.5, u), g.NormalDensity(u)))
}

// stairs is the mean of a floor under a blur, which is kept narrow enough to reach only the two nearest steps.
func (t *integral) stairs(n graph.Node, blur func(graph.Node) graph.Node) graph.Node {
	g := t.g
	whole, spread := g.Apply(graph.Floor, n), g.Min(blur(n), g.Const(0.2))
	past := func(step graph.Node) graph.Node { return g.NormalChance(g.InSpreads(g.Sub(n, step), spread)) }
	blurred := g.Add(g.Add(whole, g.Const(-1)), g.Add(past(whole), past(g.Add(whole, g.Const(1)))))
	return g.Select(g.Less(g.Const(0), spread), blurred, whole)
}

// varies reports whether a formula may have slopes taken. A kink that does not is summed as it is.
func (t *integral) varies(n graph.Node) bool { return t.g.On(n, graph.Moving) || t.readsParams(n) }

func (t *integral) readsParams(n graph.Node) bool {
	return t.g.Find([]graph.Node{n}, graph.OnParam, t.g.IsParam) != nil
}

// extended is the average of a branch. Where it is not taken and has no value, the other branch stands in.
func (t *integral) extended(taken, branch, other graph.Node, average func(graph.Node) graph.Node) graph.Node {
	g := t.g
	if t.total(branch) && !t.partial(branch) {
		return average(branch)
	}
	return g.Select(g.Or(taken, g.Finite(average(branch))), average(branch), average(other))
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
