package graph

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/mathext"

	iv "github.com/bestreply/bestreply/runtime/internal/interval"
)

// Outcomes is a distribution: outcome k is spread evenly within Radii[k] of Centres[k]. The masses
// add up to 1 or more, and its tail is the highest outcomes that have a mass of 1 together.
type Outcomes[T any] struct{ Centres, Radii, Masses []T }

func outcomesOf[T any](args []T) Outcomes[T] {
	count := len(args) / 3
	return Outcomes[T]{args[:count], args[count : 2*count], args[2*count:]}
}

func (o Outcomes[T]) args() []T { return slices.Concat(o.Centres, o.Radii, o.Masses) }

// The mean of a tail, which is convex in the centres and radii and rises with them, and the level at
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

// TailOf takes a Tail apart, and reports whether n is one.
func (g *Graph) TailOf(n Node) (Outcomes[Node], bool) {
	if g.Op(n) != Call || g.Function(n) != tailMean {
		return Outcomes[Node]{}, false
	}
	return outcomesOf(g.Args(n)), true
}

// massAbove gives the mass above a level, and that just at it.
func massAbove(o Outcomes[float64], level float64) (above, at float64) {
	for k, centre := range o.Centres {
		switch lo, hi := centre-o.Radii[k], centre+o.Radii[k]; {
		case lo == level && hi == level:
			at += o.Masses[k]
		case level <= lo:
			above += o.Masses[k]
		case level < hi:
			above += o.Masses[k] * (hi - level) / (hi - lo)
		}
	}
	return above, at
}

func tailLevel(o Outcomes[float64]) float64 {
	ends := make([]float64, 0, 2*len(o.Centres))
	for k, centre := range o.Centres {
		ends = append(ends, centre-o.Radii[k])
		if o.Radii[k] != 0 {
			ends = append(ends, centre+o.Radii[k])
		}
	}
	slices.Sort(ends)
	if math.IsNaN(ends[0]) {
		return ends[0]
	}
	short := sort.Search(len(ends), func(k int) bool {
		above, at := massAbove(o, ends[k])
		return above+at < 1
	})
	level := ends[max(short-1, 0)]
	excess, _ := massAbove(o, level)
	if excess <= 1 || short == len(ends) {
		return level
	}
	above, at := massAbove(o, ends[short])
	return level + (ends[short]-level)*(excess-1)/(excess-above-at)
}

// TailMean is Tail for numbers, by the formula of Rockafellar and Uryasev (2000).
func TailMean(o Outcomes[float64]) float64 {
	level, total := tailLevel(o), 0.0
	if math.IsInf(level, 0) {
		return level
	}
	for k, centre := range o.Centres {
		switch over, radius := centre-level, o.Radii[k]; {
		case over >= radius && o.Masses[k] > 0:
			total += o.Masses[k] * over
		case over > -radius && radius > 0:
			total += o.Masses[k] * (over + radius) * ((over + radius) / radius) / 4
		}
	}
	return level + total
}

// encloseTail takes a function that rises with each outcome's ends, at the lowest and highest of those.
func encloseTail(args []iv.Interval, f func(Outcomes[float64]) float64, corner func(centre, radius iv.Interval, side int) (float64, float64)) iv.Interval {
	o, flags, size := outcomesOf(args), iv.Fractional, 0.0
	for _, z := range args {
		flags |= z.Flags
	}
	var ends [2]float64
	for side := range ends {
		numbers := outcomesOf(make([]float64, len(args)))
		size = 0
		for k, mass := range o.Masses {
			numbers.Centres[k], numbers.Radii[k] = corner(o.Centres[k], o.Radii[k], side)
			numbers.Masses[k] = [2]float64{mass.Lo, mass.Hi}[side]
			size = max(size, math.Abs(numbers.Centres[k])+numbers.Radii[k])
		}
		outward := float64(2*side - 1)
		ends[side] = f(numbers) + outward*size*0x1p-51*float64(len(o.Masses)+2)
		if math.IsNaN(ends[side] - ends[side]) {
			ends[side] = outward * inf
		}
	}
	return iv.Interval{Lo: ends[0], Hi: ends[1], Flags: flags}
}

func encloseTailMean(args []iv.Interval) iv.Interval {
	return encloseTail(args, TailMean, func(centre, radius iv.Interval, side int) (float64, float64) {
		return [2]float64{centre.Lo, centre.Hi}[side], max([2]float64{radius.Lo, radius.Hi}[side], 0)
	})
}

// encloseTailStart leaves room in the masses: where they add up to just 1, rounding picks the level.
func encloseTailStart(args []iv.Interval) iv.Interval {
	args = slices.Clone(args)
	for k, mass := range outcomesOf(args).Masses {
		outcomesOf(args).Masses[k] = iv.Mul(mass, iv.Interval{Lo: 1 - 1e-12, Hi: 1 + 1e-12})
	}
	return encloseTail(args, tailLevel, func(centre, radius iv.Interval, side int) (float64, float64) {
		return [2]float64{centre.Lo - radius.Hi, centre.Hi + radius.Hi}[side], 0
	})
}

// A tailPart is how one outcome lies to the level at which the tail starts.
type tailPart struct {
	// share is the part of it above the level, tied its mass if all of it is at the level, and density
	// its mass per unit there otherwise.
	share, tied, density Node
}

func (g *Graph) tailParts(args []Node) (parts []tailPart, tied Node) {
	o, level, zero := outcomesOf(args), g.Call(tailStart, args), g.Const(0)
	var ties []Node
	for k, centre := range o.Centres {
		radius, over := o.Radii[k], g.Sub(centre, level)
		spread := g.Less(g.Sub(centre, radius), g.Add(centre, radius))
		if g.Is(radius, 0) {
			spread = zero
		}
		part := tailPart{
			share:   g.Select(spread, g.Clamp(g.Add(g.Const(0.5), g.Div(g.Scale(0.5, over), radius)), zero, g.Const(1)), g.Select(g.Less(level, centre), g.Const(1), zero)),
			tied:    g.Select(g.And(g.Not(spread), g.Equal(centre, level)), o.Masses[k], zero),
			density: g.Select(g.And(spread, g.AtMost(g.Abs(over), radius)), g.Div(o.Masses[k], radius), zero),
		}
		parts, ties = append(parts, part), append(ties, part.tied)
	}
	return parts, g.Fold(Add, ties...)
}

// tailMeanSlopes shares among the outcomes that tie what the others leave of the tail, which is a subgradient.
func tailMeanSlopes(g *Graph, args []Node) []Node {
	slopes := slices.Repeat([]Node{g.Const(0)}, len(args))
	o, by := outcomesOf(args), outcomesOf(slopes)
	parts, tied := g.tailParts(args)
	for k, part := range parts {
		by.Centres[k] = g.Mul(o.Masses[k], part.share)
		by.Radii[k] = g.Mul(by.Centres[k], g.Sub(g.Const(1), part.share))
	}
	left := g.Div(g.Sub(g.Const(1), g.Fold(Add, by.Centres...)), g.Max(tied, g.Const(1e-100)))
	for k, part := range parts {
		by.Centres[k] = g.Add(by.Centres[k], g.Mul(left, part.tied))
	}
	return slopes
}

// tailStartSlopes follows from the tail's mass staying 1.
func tailStartSlopes(g *Graph, args []Node) []Node {
	slopes := slices.Repeat([]Node{g.Const(0)}, len(args))
	by := outcomesOf(slopes)
	parts, tied := g.tailParts(args)
	for k, part := range parts {
		by.Centres[k] = g.Select(g.Less(g.Const(0), tied), part.tied, part.density)
	}
	total := g.Max(g.Fold(Add, by.Centres...), g.Const(1e-300))
	for k, part := range parts {
		by.Centres[k] = g.Div(by.Centres[k], total)
		by.Radii[k] = g.Mul(by.Centres[k], g.Sub(g.Const(1), g.Scale(2, part.share)))
	}
	return slopes
}
