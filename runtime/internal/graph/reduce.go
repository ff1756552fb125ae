package graph

import (
	"math"
	"slices"

	iv "github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/threshold"
)

// MaxBinders is how deeply a script's reductions may nest. One more level is kept for Term, and
// one for a loop around a whole cost.
const MaxBinders = 24

// MostUnrolled is the longest reduction that is spelt out term by term. That lets all players run
// side by side and shows more structure, at a price in compile time.
var MostUnrolled = threshold.New("longest unrolled reduction", 64, 1)

// OnBinders is the dependency on any binder.
const OnBinders = ^(onFirstBinder - 1)

// OnBinder is the dependency on the binder of the given nesting level.
func OnBinder(level int) Deps { return onFirstBinder << level }

// Binder is the variable of a reduction at the given nesting level, which stays from least to most.
// Since it carries its range, an expression has one enclosure wherever it stands.
func (g *Graph) Binder(level int, least, most float64) Node {
	span := iv.Interval{Lo: least, Hi: max(least, most)}
	number := slices.Index(g.spans, span)
	if number < 0 {
		number = len(g.spans)
		g.spans = append(g.spans, span)
	}
	return g.intern(node{op: Binder, deps: OnBinder(level), aux: uint64(number)<<8 | uint64(level)})
}

// Term is a binder that no reduction binds. It stands for any one value of the given binder.
func (g *Graph) Term(binder Node) Node {
	return g.Binder(MaxBinders, g.Span(binder).Lo, g.Span(binder).Hi)
}

// Level is the nesting level of a binder.
func (g *Graph) Level(binder Node) int { return g.Aux(binder) & 0xff }

// Span is the range of a binder.
func (g *Graph) Span(binder Node) iv.Interval { return g.spans[g.Aux(binder)>>8] }

// Loop is a reduction: it combines Body with Op, as Binder goes from First to Last.
type Loop struct {
	Op                        Op
	Binder, First, Last, Body Node
}

// Less and AtMost, as the Op of a Loop, give the first value of the binder at which the body is
// least and most.
const (
	ArgMin = Less
	ArgMax = AtMost
)

// Over is the loop with another operation and body.
func (l Loop) Over(op Op, body Node) Loop {
	l.Op, l.Body = op, body
	return l
}

// Reduce makes the node of a loop.
func (g *Graph) Reduce(l Loop) Node {
	if value, fixed := g.Value(l.Body); fixed && l.Op == Add && !math.IsInf(value, 0) && !math.IsNaN(value) {
		return g.Mul(l.Body, g.Max(g.Length(l), g.Const(0)))
	}
	deps := g.Deps(l.First) | g.Deps(l.Last) | g.Deps(l.Body)&^g.Deps(l.Binder)
	return g.intern(node{op: Reduce, aux: uint64(l.Binder)<<8 | uint64(l.Op), args: [3]Node{l.First, l.Last, l.Body}, deps: deps})
}

// Loop takes a Reduce node apart.
func (g *Graph) Loop(n Node) Loop {
	nd := &g.nodes[n]
	return Loop{Op(nd.aux), Node(nd.aux >> 8), nd.args[0], nd.args[1], nd.args[2]}
}

// overCoordinates spells out the sums in n whose terms each read a coordinate of the own action.
func (g *Graph) overCoordinates(n Node) Node {
	return g.unrolledIf(n, mostSpelt, func(l Loop) bool { return g.Picks(l, OnOwn) })
}

// Picks reports whether a loop's terms each take an item from an array that depends on deps.
func (g *Graph) Picks(l Loop, deps Deps) bool {
	return nil != g.Find([]Node{l.Body}, g.Deps(l.Binder), func(n Node) bool { return g.Op(n) == Pick && g.On(n, deps) })
}

// unrolled spells out the sums in n that have a fixed start, and at most so many terms. A term past
// the end counts as 0.
func (g *Graph) unrolled(n Node, most float64) Node {
	return g.unrolledIf(n, most, func(Loop) bool { return true })
}

func (g *Graph) unrolledIf(n Node, most float64, wanted func(Loop) bool) Node {
	return g.Rewriter(func(n Node, unroll func(Node) Node) Node {
		if !g.IsSum(n) || g.Open(n) {
			return 0
		}
		l := g.Loop(n)
		first, fixed := g.Value(l.First)
		length := g.Span(l.Binder).Hi - first + 1
		if !fixed || length > most || !wanted(l) {
			return n
		}
		terms := make([]Node, int(max(length, 0)))
		for k := range terms {
			terms[k] = unroll(g.termAt(l, l.Body, g.Const(first+float64(k))))
		}
		return g.Fold(Add, terms...)
	})(n)
}

// IsSum reports whether n is a loop that adds.
func (g *Graph) IsSum(n Node) bool { return g.Op(n) == Reduce && g.Loop(n).Op == Add }

// Length is the number of a loop's terms, unless that is negative.
func (g *Graph) Length(l Loop) Node { return g.Add(g.Sub(l.Last, l.First), g.Const(1)) }

// Covers is the condition that a loop's binder takes the given whole value.
func (g *Graph) Covers(l Loop, index Node) Node {
	return g.And(g.AtMost(l.First, index), g.AtMost(index, l.Last))
}

// Array is a list of expressions, for Pick to choose from. It has no value of its own.
func (g *Graph) Array(items []Node) Node { return g.variadic(Array, nil, items) }

// Pick is the item of an array at an index, from 1, that no action moves. An index outside the
// array reads its nearest end.
func (g *Graph) Pick(array, index Node) Node {
	if at, fixed := g.Value(index); fixed {
		items := g.Args(array)
		return items[Position(at, len(items))]
	}
	return g.Raw(Pick, 0, array, index)
}

// Open reports whether n has no value outside a loop: it has a free binder, or is an array.
func (g *Graph) Open(n Node) bool { return g.On(n, OnBinders) || g.Op(n) == Array }

// SummedOverBinders adds n up over the whole span of each of its free binders.
func (g *Graph) SummedOverBinders(n Node) Node {
	for _, binder := range g.Find([]Node{n}, g.Deps(n)&OnBinders, func(n Node) bool { return g.Op(n) == Binder }) {
		span := g.Span(binder)
		n = g.Reduce(Loop{Add, binder, g.Const(span.Lo), g.Const(min(span.Hi, span.Lo+MaxNodes)), n})
	}
	return n
}

// Offset writes an index as the binder plus something free of it. It gives 0 if there is no such form.
func (g *Graph) Offset(index, binder Node) Node {
	if index == binder {
		return g.Const(0)
	}
	op, args, bound := g.Op(index), g.Args(index), g.Deps(binder)
	if op != Add && op != Sub {
		return 0
	}
	moving, still := args[0], args[1]
	if op == Add && g.On(still, bound) {
		moving, still = still, moving
	}
	if g.On(still, bound) {
		return 0
	}
	offset := g.Offset(moving, binder)
	if offset == 0 {
		return 0
	}
	return g.Apply(op, offset, still)
}

// EncloseLoop bounds a loop whose terms all lie in body.
func EncloseLoop(op Op, first, last, body iv.Interval) iv.Interval {
	if op == ArgMin || op == ArgMax {
		at := iv.Interval{Lo: first.Lo, Hi: max(first.Lo, last.Hi)}
		if body.Has(iv.Moving) {
			at.Flags = iv.Moving | iv.Broken
		}
		return at
	}
	fewest := min(max(last.Lo-first.Hi+1, 0), 1<<53)
	most := min(max(last.Hi-first.Lo+1, 0), 1<<53)
	z := Repeated(op, body, int64(most))
	if fewest == most {
		return z
	}
	// All else is monotone in the count, but a product's sign alternates.
	z = iv.Hull(z, Repeated(op, body, int64(fewest)))
	if op == Mul && body.Lo < 0 {
		z.Lo, z.Hi = -z.Magnitude(), z.Magnitude()
	}
	return z
}

// Repeated encloses the reduction of count terms that each lie in z.
func Repeated(op Op, z iv.Interval, count int64) iv.Interval {
	total := iv.Point(op.Identity())
	for first := true; count > 0; count /= 2 {
		switch {
		case count%2 == 0:
		case first:
			total, first = z, false
		default:
			total = op.EncloseExactly(total, z)
		}
		z = op.EncloseExactly(z, z)
	}
	return total
}

// EncloseExactly is Enclose without its rule that data is rounded as floats are: a long sum has no
// one order of rounding.
func (op Op) EncloseExactly(a, b iv.Interval) iv.Interval { return operations[op].enclose(a, b) }

// SumFactored is Reduce for a sum that is not empty, with all that is free of the binder taken outside.
func (g *Graph) SumFactored(l Loop) Node {
	bound := g.Deps(l.Binder)
	return g.Rewriter(func(n Node, sum func(Node) Node) Node {
		switch op := g.Op(n); {
		case !g.On(n, bound):
			return g.Mul(g.Length(l), n)
		case op == Reduce || !g.Linear(n, bound):
			return g.Reduce(l.Over(Add, n))
		case op == Select:
			return g.Select(g.Args(n)[0], sum(g.Args(n)[1]), sum(g.Args(n)[2]))
		case op == Mul || op == Div:
			return g.Rebuild(n, func(factor Node) Node {
				if g.On(factor, bound) {
					return sum(factor)
				}
				return factor
			})
		}
		return 0
	})(l.Body)
}

// Spell writes out a loop whose ends are constants, term by term.
func (g *Graph) Spell(l Loop) Node {
	first, _ := g.Value(l.First)
	last, _ := g.Value(l.Last)
	var terms []Node
	for index := first; index <= last; index++ {
		terms = append(terms, g.Replace(l.Body, l.Binder, g.Const(index)))
	}
	return g.Fold(l.Op, terms...)
}

// mostSpeltKinks is the most terms with kinks or jumps that a solver spells out to treat them one by one. Of
// terms that read actions through a table of each player's own, it is mostSpeltListed.
const (
	mostSpeltKinks  = 2000
	mostSpeltListed = 32
)

// KinkSpeller returns a function that spells out a loop with kinks or jumps in deps, while it can afford
// to. For any other expression it gives 0.
func (g *Graph) KinkSpeller(deps Deps) func(Node) Node {
	left := float64(mostSpeltKinks)
	return func(n Node) Node {
		if g.Op(n) != Reduce || g.Open(n) || g.Smooth(n, deps) {
			return 0
		}
		l := g.Loop(n)
		length, fixed := g.Value(g.Length(l))
		forAll := func(read Node) bool { return !g.On(g.Args(read)[0], OnPlayer) || length > mostSpeltListed }
		if !fixed || length > left || slices.ContainsFunc(g.playersRead(l, deps), forAll) || l.Op == ArgMin || l.Op == ArgMax {
			return 0
		}
		left -= length
		return g.Spell(l)
	}
}

// playersRead lists the actions among deps whose player a loop's binder chooses.
func (g *Graph) playersRead(l Loop, deps Deps) []Node {
	return g.Find([]Node{l.Body}, g.Deps(l.Binder), func(n Node) bool { return g.Op(n) == Read && g.On(n, deps) })
}
