package graph

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	iv "github.com/bestreply/bestreply/runtime/internal/interval"
)

// Outcomes is a distribution: outcome k is spread evenly between From[k] and To[k], in either order. The
// masses add up to 1 or more, and its tail is the highest outcomes that have a mass of 1 together.
type Outcomes[T any] struct{ From, To, Masses []T }

func outcomesOf[T any](args []T) Outcomes[T] {
	count := len(args) / 3
	return Outcomes[T]{args[:count], args[count : 2*count], args[2*count:]}
}

func (o Outcomes[T]) args() []T { return slices.Concat(o.From, o.To, o.Masses) }

// The mean of a tail, which is convex in the outcomes' ends and rises with them, and the level at
// which it starts.
var tailMean, tailStart *Function

// The same of a standard normal draw, as functions of the tail's share.
var normalTailMean, normalTailStart *Function

func init() {
	tailMean = &Function{Name: "·tail mean", Apply: applying(TailMean), Enclose: encloseTailMean, slopes: tailMeanSlopes, shape: convex | rising}
	tailStart = &Function{Name: "·tail start", Apply: applying(tailLevel), Enclose: encloseTailStart, slopes: tailStartSlopes}
	normalTailMean = ofShare("·normal tail mean", meanOfNormalTail, func(g *Graph, share Node) Node {
		return g.Div(g.Sub(g.Call(normalTailStart, []Node{share}), g.NormalTail(share)), share)
	})
	normalTailStart = ofShare("·normal tail start", startOfNormalTail, func(g *Graph, share Node) Node {
		return g.Div(g.Const(-1), g.Mul(share, g.NormalTail(share)))
	})
}

// ofShare makes a function that falls as a share goes from 0 to 1. Beyond those it stays level.
func ofShare(name string, f func(share float64) float64, slope func(g *Graph, share Node) Node) *Function {
	at := func(share float64) float64 {
		if math.IsNaN(share) {
			return share
		}
		return f(min(max(share, 0x1p-1022), 1))
	}
	return &Function{
		Name:   name,
		Apply:  func(args []float64) float64 { return at(args[0]) },
		slopes: func(g *Graph, args []Node) []Node { return []Node{slope(g, args[0])} },
		Enclose: func(args []iv.Interval) iv.Interval {
			const rounding = 1e-11
			lo, hi := at(args[0].Hi), at(args[0].Lo)
			return iv.Interval{Lo: lo * (1 - math.Copysign(rounding, lo)), Hi: hi * (1 + math.Copysign(rounding, hi)), Flags: args[0].Flags | iv.Fractional}
		},
	}
}

func startOfNormalTail(share float64) float64 { return -mathext.NormalQuantile(share) }

func meanOfNormalTail(share float64) float64 {
	start := startOfNormalTail(share)
	return math.Exp(-start*start/2) / (share * math.Sqrt(2*math.Pi))
}

// NormalTail is the mean of the highest share of a standard normal draw's outcomes.
func (g *Graph) NormalTail(share Node) Node {
	if value, fixed := g.Value(share); fixed {
		return g.Const(normalTailMean.Apply([]float64{value}))
	}
	return g.Call(normalTailMean, []Node{share})
}

func applying(f func(Outcomes[float64]) float64) func([]float64) float64 {
	return func(args []float64) float64 { return f(outcomesOf(args)) }
}

// Tail is the mean of a distribution's tail: its conditional value at risk. No action may move the masses.
func (g *Graph) Tail(o Outcomes[Node]) Node { return g.Call(tailMean, o.args()) }

// AugmentedTail is Kink.Augmented for a tail of single numbers. That spreads each over the inverse of the penalty, with
// the share of its weight above it. The new weights are the shares within the tail.
func (g *Graph) AugmentedTail(outcomes, masses, weights []Node, penalty Node) (term Node, moved []Node) {
	o := Outcomes[Node]{Masses: masses}
	for k, outcome := range outcomes {
		o.From = append(o.From, g.Add(outcome, g.Div(g.Sub(weights[k], g.Const(1)), penalty)))
		o.To = append(o.To, g.Add(outcome, g.Div(weights[k], penalty)))
	}
	level := g.Call(tailStart, o.args())
	for k, outcome := range outcomes {
		moved = append(moved, g.Clamp(g.Add(weights[k], g.Mul(penalty, g.Sub(outcome, level))), g.Const(0), g.Const(1)))
	}
	squares := g.Dot(masses, Map(weights, func(weight Node) Node { return g.Power(weight, 2) }))
	return g.Sub(g.Tail(o), g.Div(squares, g.Scale(2, penalty))), moved
}

// WeightedTail is nowhere above a tail of single numbers, for any weights from 0 to 1. It is the mean under the weighted
// masses, once those are moved toward none or all of each until they add up to 1.
func (g *Graph) WeightedTail(outcomes, masses, weights []Node) Node {
	one := g.Const(1)
	taken, all := g.Dot(masses, weights), g.Fold(Add, masses...)
	scale := g.Div(one, g.Max(taken, one))
	filling := g.Div(g.Max(g.Sub(one, taken), g.Const(0)), g.Sub(all, g.Min(taken, one)))
	shares := make([]Node, len(masses))
	for k, weight := range weights {
		shares[k] = g.Mul(masses[k], g.Add(g.Mul(scale, weight), g.Mul(filling, g.Sub(one, weight))))
	}
	return g.Dot(shares, outcomes)
}

// TailOf takes a Tail apart, and reports whether n is one.
func (g *Graph) TailOf(n Node) (Outcomes[Node], bool) {
	if g.Op(n) != Call || g.Function(n) != tailMean {
		return Outcomes[Node]{}, false
	}
	return outcomesOf(g.Args(n)), true
}

// encloseTail takes a function that rises with all its operands, at the lowest and the highest of them.
func encloseTail(args []iv.Interval, f func(Outcomes[float64]) float64) iv.Interval {
	flags := iv.Fractional
	numbers := make([]float64, len(args))
	o := outcomesOf(numbers)
	var bounds [2]float64
	for side, outward := range [2]float64{-1, 1} {
		for k, z := range args {
			numbers[k] = [2]float64{z.Lo, z.Hi}[side]
			flags |= z.Flags
		}
		size := 0.0
		for k := range o.Masses {
			size = max(size, math.Abs(o.From[k]), math.Abs(o.To[k]))
		}
		bounds[side] = f(o) + outward*size*0x1p-51*float64(len(o.Masses)+2)
		if math.IsNaN(bounds[side] - bounds[side]) {
			bounds[side] = outward * inf
		}
	}
	return iv.Interval{Lo: bounds[0], Hi: bounds[1], Flags: flags}
}

func encloseTailMean(args []iv.Interval) iv.Interval { return encloseTail(args, TailMean) }

// encloseTailStart leaves room in the masses: where they add up to just 1, rounding picks the level.
func encloseTailStart(args []iv.Interval) iv.Interval {
	args = slices.Clone(args)
	for k, mass := range outcomesOf(args).Masses {
		outcomesOf(args).Masses[k] = iv.Mul(mass, iv.Interval{Lo: 1 - 1e-12, Hi: 1 + 1e-12})
	}
	return encloseTail(args, tailLevel)
}

// A tailPart is how one outcome lies to the level at which the tail starts.
type tailPart struct {
	// share is the part of it above the level, tied its mass if all of it is at the level, and density
	// its mass per unit there otherwise.
	share, tied, density Node
	// rises is the condition that From is its lower end.
	rises Node
}

func (g *Graph) tailParts(args []Node) (parts []tailPart, tied Node) {
	o, level := outcomesOf(args), g.Call(tailStart, args)
	zero, one := g.Const(0), g.Const(1)
	var ties []Node
	for k, mass := range o.Masses {
		lo, hi := g.Min(o.From[k], o.To[k]), g.Max(o.From[k], o.To[k])
		spread, rises := g.Less(lo, hi), g.Less(o.From[k], o.To[k])
		if lo == hi {
			spread, rises = zero, zero
		}
		part := tailPart{
			share:   g.Select(spread, g.Clamp(g.Div(g.Sub(hi, level), g.Sub(hi, lo)), zero, one), g.Select(g.Less(level, hi), one, zero)),
			tied:    g.Select(g.And(g.Not(spread), g.Equal(hi, level)), mass, zero),
			density: g.Select(g.And(spread, g.AtMost(lo, level), g.AtMost(level, hi)), g.Div(mass, g.Sub(hi, lo)), zero),
			rises:   rises,
		}
		parts, ties = append(parts, part), append(ties, part.tied)
	}
	return parts, g.Fold(Add, ties...)
}

// splitSlope sets the slopes in an outcome's ends, from that in both together and the lower end's part of it.
func (g *Graph) splitSlope(by Outcomes[Node], k int, part tailPart, whole, lower Node) {
	upper := g.Sub(whole, lower)
	by.From[k], by.To[k] = g.Select(part.rises, lower, upper), g.Select(part.rises, upper, lower)
}

// tailMeanSlopes shares among the outcomes that tie what the others leave of the tail, which is a subgradient.
func tailMeanSlopes(g *Graph, args []Node) []Node {
	slopes := slices.Repeat([]Node{g.Const(0)}, len(args))
	o := outcomesOf(args)
	parts, tied := g.tailParts(args)
	above := make([]Node, len(parts))
	for k, part := range parts {
		above[k] = g.Mul(o.Masses[k], part.share)
	}
	left := g.Div(g.Sub(g.Const(1), g.Fold(Add, above...)), g.Max(tied, g.Const(1e-100)))
	for k, part := range parts {
		taken := g.Mul(left, part.tied)
		whole := g.Add(above[k], taken)
		if o.From[k] == o.To[k] {
			outcomesOf(slopes).From[k] = whole
			continue
		}
		g.splitSlope(outcomesOf(slopes), k, part, whole, g.Scale(0.5, g.Add(g.Mul(above[k], part.share), taken)))
	}
	return slopes
}

// tailStartSlopes follows from the tail's mass staying 1.
func tailStartSlopes(g *Graph, args []Node) []Node {
	slopes := slices.Repeat([]Node{g.Const(0)}, len(args))
	parts, tied := g.tailParts(args)
	weights := make([]Node, len(parts))
	for k, part := range parts {
		weights[k] = g.Select(g.Less(g.Const(0), tied), part.tied, part.density)
	}
	total := g.Max(g.Fold(Add, weights...), g.Const(1e-300))
	for k, part := range parts {
		whole := g.Div(weights[k], total)
		g.splitSlope(outcomesOf(slopes), k, part, whole, g.Mul(whole, part.share))
	}
	return slopes
}
