package graph

import (
	"math"
	"slices"

	iv "github.com/bestreply/bestreply/runtime/internal/interval"
)

// These keep the work in proportion to a formula's length: the most kinks of a sum that are compared, cases
// that nest, and operations in one case.
const (
	mostKinks  = 400
	mostTiers  = 12
	mostInCase = 100
)

type joiner struct {
	*Graph
	ranges Ranges
	wanted func(place, joined Node) bool
	// kinks lists the kinks of a sum, and terms all its parts.
	kinks, terms *spreader
	places       Memo[term]
}

// Joiner returns a function that writes a continuous piecewise formula as the largest or the least of its pieces.
// A price to buy and a lower one to sell then make one convex kink, and not a switch or two opposed kinks,
// whose cases a search would go through. Wanted, unless it is nil, may turn a joined formula down; its kink
// lies where place is 0.
func (g *Graph) Joiner(ranges Ranges, wanted func(place, joined Node) bool) func(Node) Node {
	isKink := func(n Node) bool {
		op := g.Op(n)
		return (op == Max || op == Min || op == Abs) && g.On(n, OnActions)
	}
	j := &joiner{
		Graph: g, ranges: ranges, wanted: wanted,
		kinks: &spreader{Graph: g, deps: OnActions, wanted: isKink, most: mostKinks},
		terms: &spreader{Graph: g, deps: ^Deps(0), wanted: func(Node) bool { return true }, most: mostTerms},
	}
	return g.Rewriter(func(n Node, join func(Node) Node) Node {
		if !g.On(n, OnActions) {
			return n
		}
		if joined := j.joinCases(n); joined != 0 {
			subject, at, _, _ := j.cases(n)
			if j.wants(g.Sub(subject, at), joined) {
				return join(joined)
			}
		}
		n = g.Rebuild(n, join)
		if j.kinks.joins(n) {
			return j.joinKinks(n)
		}
		return n
	})
}

func (j *joiner) wants(place, joined Node) bool { return j.wanted == nil || j.wanted(place, joined) }

func (j *joiner) isDefined(n Node) bool { return !j.ranges(n).Has(iv.Partial | iv.Infinite) }

// extreme is Max where the slope rises by each of the steps, Min where it falls, and else none.
func (j *joiner) extreme(steps ...Node) Op {
	rises, falls := true, true
	for _, step := range steps {
		z := j.ranges(j.sumOf(j.collected(step), 1))
		rises = rises && z.Lo >= 0
		falls = falls && z.Hi <= 0
	}
	switch {
	case rises:
		return Max
	case falls:
		return Min
	}
	return none
}

// collected lists the terms of a sum in a fixed order, with like ones merged.
func (j *joiner) collected(sum Node) (terms combination) {
	for _, p := range j.terms.parts(sum) {
		if t := j.split(j.Mul(p.factor, p.node)); !j.Is(t.node, 0) {
			terms = append(terms, term{p.weight * t.weight, t.node})
		}
	}
	return collect(terms)
}

func (j *joiner) sumOf(terms combination, sign float64) Node {
	sum := j.Const(0)
	for _, t := range terms {
		sum = j.Add(sum, j.Scale(sign*t.weight, t.node))
	}
	return sum
}

// cases reads n as "subject < at ? below : above". A factor that is chosen so counts too.
func (j *joiner) cases(n Node) (subject, at, below, above Node) {
	args := j.Args(n)
	if j.Op(n) == Mul {
		for k, chosen := range args {
			if j.Op(chosen) == Select && !j.On(j.Args(chosen)[1], OnActions) && !j.On(j.Args(chosen)[2], OnActions) {
				subject, at, below, above = j.cases(chosen)
				if subject != 0 {
					return subject, at, j.Mul(below, args[1-k]), j.Mul(above, args[1-k])
				}
			}
		}
	}
	if j.Op(n) != Select || j.Op(args[0]) != Less && j.Op(args[0]) != AtMost || !j.On(args[0], OnActions) {
		return 0, 0, 0, 0
	}
	sides := j.Args(args[0])
	if j.On(sides[0], OnActions) {
		return sides[0], sides[1], args[1], args[2]
	}
	return sides[1], sides[0], args[2], args[1]
}

// tiers lists the formulas of a chain of cases in one subject, and the breaks between them.
func (j *joiner) tiers(n, subject Node, depth int) (formulas, breaks []Node) {
	tested, at, below, above := j.cases(n)
	if tested != subject || depth == mostTiers {
		return []Node{n}, nil
	}
	lower, lowerBreaks := j.tiers(below, subject, depth+1)
	upper, upperBreaks := j.tiers(above, subject, depth+1)
	return slices.Concat(lower, upper), slices.Concat(lowerBreaks, []Node{at}, upperBreaks)
}

// A curve is a formula with a variable in place of its subject.
type curve struct{ formula, variable Node }

// curveOf gives a formula of 0 where that is long.
func (j *joiner) curveOf(formula, subject Node) curve {
	variable, left := j.Scratch(), mostInCase
	formula = j.Rewriter(func(n Node, _ func(Node) Node) Node {
		left--
		switch {
		case n == subject:
			return variable
		case left < 0 || !j.On(n, OnActions):
			return n
		}
		return 0
	})(formula)
	if left < 0 {
		return curve{}
	}
	return curve{formula, variable}
}

func (j *joiner) valueAt(c curve, at Node) Node {
	return j.Rewriter(func(n Node, valueOf func(Node) Node) Node {
		switch args := j.Args(n); {
		case n == c.variable:
			return at
		case !j.On(n, OnScratch):
			return n
		case j.Op(n) == Sub && valueOf(args[0]) == valueOf(args[1]):
			return j.Const(0)
		}
		return 0
	})(c.formula)
}

func (j *joiner) slopeOf(c curve) curve {
	return curve{j.Dense(j.Exact([]Node{c.variable})(c.formula), 1)[0], c.variable}
}

// meet reports whether two values are the same, but for the rounding of a constant such as 3*0.1.
func (j *joiner) meet(a, b Node) bool {
	x, fixedA := j.Value(a)
	y, fixedB := j.Value(b)
	return a == b || fixedA && fixedB && math.Abs(x-y) <= 0x1p-51*math.Abs(x)
}

// joinCases serves straight pieces, two parabolas or Huber's loss, that are seen to meet. It gives 0 for any other n.
func (j *joiner) joinCases(n Node) Node {
	subject, _, _, _ := j.cases(n)
	if subject == 0 || !j.isDefined(subject) {
		return 0
	}
	formulas, breaks := j.tiers(n, subject, 0)
	if huber := j.joinHuber(formulas, subject, breaks[0]); huber != 0 {
		return huber
	}
	curves, degree := make([]curve, len(formulas)), 0
	for k, formula := range formulas {
		curves[k] = j.curveOf(formula, subject)
		if curves[k].formula == 0 || !j.isDefined(formula) {
			return 0
		}
		degree = max(degree, j.Degrees(OnScratch)(curves[k].formula))
	}
	for k, at := range breaks {
		ordered := k == 0 || j.ranges(j.Sub(at, breaks[k-1])).Lo >= 0
		if !ordered || !j.isDefined(at) || !j.meet(j.valueAt(curves[k], at), j.valueAt(curves[k+1], at)) {
			return 0
		}
	}
	switch first, last := j.ranges(j.Sub(subject, breaks[0])), j.ranges(j.Sub(subject, breaks[len(breaks)-1])); {
	case first.Hi <= 0:
		return formulas[0]
	case last.Lo >= 0:
		return formulas[len(breaks)]
	case degree <= 1:
		return j.joinTangents(formulas, curves, breaks)
	case degree == 2 && len(breaks) == 1:
		return j.joinParabolas(curves, subject, breaks[0])
	}
	return 0
}

// joinTangents gives the largest or least of the lines that touch the curves at the breaks, or 0 if it is neither.
func (j *joiner) joinTangents(lines []Node, curves []curve, breaks []Node) Node {
	var steps []Node
	for k, at := range breaks {
		below := j.valueAt(j.slopeOf(curves[k]), at)
		above := j.valueAt(j.slopeOf(curves[k+1]), at)
		if below != above {
			steps = append(steps, j.Sub(above, below))
		}
	}
	if steps == nil {
		return lines[0]
	}
	if op := j.extreme(steps...); op != none {
		return j.Fold(op, lines...)
	}
	return 0
}

// joinParabolas adds to the kink of their tangents the square of each on its own side.
func (j *joiner) joinParabolas(curves []curve, subject, at Node) Node {
	var lines, squares []Node
	beyond := j.Sub(subject, at)
	for side, c := range curves {
		slope := j.slopeOf(c)
		hinge := j.Max(j.Scale(float64(2*side-1), beyond), j.Const(0))
		lines = append(lines, j.Add(j.valueAt(c, at), j.Mul(j.valueAt(slope, at), beyond)))
		squares = append(squares, j.Mul(j.Scale(0.5, j.slopeOf(slope).formula), j.Power(hinge, 2)))
	}
	kink := j.joinTangents(lines, curves, []Node{at})
	if kink == 0 {
		return 0
	}
	return j.Add(kink, j.Fold(Add, squares...))
}

// joinHuber serves a parabola in a size that is level at 0, and goes on as its tangent. It gives 0 for any other.
func (j *joiner) joinHuber(formulas []Node, subject, at Node) Node {
	if j.Op(subject) != Abs || len(formulas) != 2 || j.On(at, OnActions) || !j.isDefined(at) || !(j.ranges(at).Lo > 0) {
		return 0
	}
	signed, zero := j.Args(subject)[0], j.Const(0)
	inner := j.curveOf(j.Replace(formulas[0], j.Power(signed, 2), j.Power(subject, 2)), subject)
	outer := j.curveOf(formulas[1], subject)
	if inner.formula == 0 || outer.formula == 0 || j.Degrees(OnScratch)(inner.formula) != 2 || !j.isDefined(j.Add(formulas[0], formulas[1])) {
		return 0
	}
	slope := j.slopeOf(inner)
	if j.valueAt(slope, zero) != zero || !j.meet(j.valueAt(inner, at), j.valueAt(outer, at)) || !j.meet(j.valueAt(slope, at), j.slopeOf(outer).formula) {
		return 0
	}
	return j.Add(j.valueAt(inner, zero), j.Mul(j.slopeOf(slope).formula, j.Apply(Huber, signed, at)))
}

// branches gives what a kink is where its argument is negative, and where that is positive.
func (j *joiner) branches(kink Node) (argument, negative, positive Node) {
	args := j.Args(kink)
	switch j.Op(kink) {
	case Abs:
		return args[0], j.Neg(args[0]), args[0]
	case Max:
		return j.Sub(args[0], args[1]), args[1], args[0]
	}
	return j.Sub(args[0], args[1]), args[0], args[1]
}

// place gives one node for all the ways to write a kink's argument or its negative, and 1 or −1 for which it is.
func (j *joiner) place(kink Node) term {
	if known, ok := j.places.Get(kink); ok {
		return known
	}
	argument, _, _ := j.branches(kink)
	terms, sign := j.collected(argument), 1.0
	if len(terms) > 0 && terms[0].weight < 0 {
		sign = -1
	}
	return j.places.Set(kink, term{sign, j.sumOf(terms, sign)})
}

// joinKinks makes one of the kinks of a sum that lie at one place, where some curve up and others down.
func (j *joiner) joinKinks(sum Node) Node {
	// Each operand has been seen to, so a place must occur in both.
	fewer := slices.MinFunc(j.Args(sum), func(a, b Node) int { return len(j.kinks.parts(a)) - len(j.kinks.parts(b)) })
	var gone, joined []Node
	for _, kink := range j.kinks.parts(fewer) {
		place := j.place(kink.node).node
		var alike []part
		for _, p := range j.kinks.parts(sum) {
			if j.place(p.node).node == place && !slices.Contains(gone, p.node) {
				alike = append(alike, p)
			}
		}
		if one := j.joinAt(alike); one != 0 && j.wants(place, one) {
			joined = append(joined, one)
			for _, p := range alike {
				gone = append(gone, p.node)
			}
		}
	}
	if gone == nil {
		return sum
	}
	return j.Add(j.kinks.without(sum, gone), j.Fold(Add, joined...))
}

// stepOf is by how much the slope in a kink's argument changes there.
var stepOf = [opCount]float64{Max: 1, Min: -1, Abs: 2}

func (j *joiner) joinAt(kinks []part) Node {
	if len(kinks) < 2 {
		return 0
	}
	var steps, below, above []Node
	for _, p := range kinks {
		factor := j.Scale(p.weight, p.factor)
		if !j.isDefined(factor) || !j.isDefined(p.node) {
			return 0
		}
		argument, negative, positive := j.branches(p.node)
		if z := j.ranges(argument); z.Lo >= 0 || z.Hi <= 0 { // Settler will remove them
			return 0
		}
		if j.place(p.node).weight < 0 {
			negative, positive = positive, negative
		}
		below = append(below, j.Mul(factor, negative))
		above = append(above, j.Mul(factor, positive))
		steps = append(steps, j.Scale(stepOf[j.Op(p.node)], factor))
	}
	op := j.extreme(j.Fold(Add, steps...))
	if op == none || j.extreme(steps...) != none {
		return 0
	}
	return j.Apply(op, j.Fold(Add, below...), j.Fold(Add, above...))
}
