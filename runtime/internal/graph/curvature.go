package graph

import (
	"slices"

	iv "github.com/bestreply/bestreply/runtime/internal/interval"
)

// A classifier proves convexity in the player's own action by the rules of composition, and by the
// sign of the second derivative for smooth pieces of one coordinate.
type classifier struct {
	*Graph
	ranges     Ranges
	degree     func(Node) int
	coordinate func(Node) int
	derive     func(Node) Gradient
	done, logs Memo[shape]
	forms      Memo[Node]
	radicals   Memo[radical]
	smooths    Memo[bool]
}

const affine = convex | concave

// Convex reports whether n is surely convex in the variables, which are the player's own action.
func (g *Graph) Convex(n Node, variables []Node, ranges Ranges) bool {
	b := g.newClassifier(variables, ranges)
	if b.curvature(n)&convex != 0 {
		return true
	}
	return len(variables) > 1 && !ranges(n).Has(iv.Rough) && b.curvature(b.regrouped(n))&convex != 0
}

// ConvexWithForm is Convex for a formula whose Hessian no search will examine. It does so for the quadratic terms.
func (g *Graph) ConvexWithForm(n Node, variables []Node, ranges Ranges) bool {
	if g.Convex(n, variables, ranges) {
		return true
	}
	b := g.newClassifier(variables, ranges)
	rest, quadratic := g.SplitTerms(n, OnOwn, func(term Node) bool { return b.degree(term) <= 2 })
	if quadratic != n && !g.Convex(rest, variables, ranges) {
		return false
	}
	matrix, size := b.quadraticForm(quadratic)
	if matrix == nil {
		return false
	}
	var hessian []iv.Interval
	for r := range size - 1 {
		hessian = append(hessian, matrix[r*size:][:size-1]...)
	}
	return iv.Semidefinite(hessian, size-1)
}

func (g *Graph) newClassifier(variables []Node, ranges Ranges) *classifier {
	return &classifier{Graph: g, ranges: ranges, degree: g.Degrees(OnOwn), coordinate: g.Coordinates(), derive: g.Exact(variables)}
}

// WithFormsClamped gives n with each semidefinite form under a power held at 0 or above. That changes
// no value, and lets enclosures show that n is defined.
func (g *Graph) WithFormsClamped(n Node, variables []Node, ranges Ranges) Node {
	b := g.newClassifier(variables, ranges)
	return g.Rewriter(func(n Node, _ func(Node) Node) Node {
		if !g.On(n, OnOwn) || !ranges(n).Has(iv.Partial) {
			return n
		}
		if args := g.Args(n); g.Op(n) == Pow && b.semidefinite(args[0]) {
			return g.Apply(Pow, g.Max(args[0], g.Const(0)), args[1])
		}
		return 0
	})(n)
}

func flip(s shape) shape { return s&convex<<1 | s&concave>>1 }

// signed is the curvature of a function times a factor in the given range.
func signed(s shape, factor iv.Interval) shape {
	switch {
	case factor.Magnitude() == 0:
		return affine
	case s == affine || factor.Lo >= 0:
		return s
	case factor.Hi <= 0:
		return flip(s)
	}
	return 0
}

// compose is the curvature of f(inner), where f has the given curvature and its slope the given range.
func compose(f shape, slope iv.Interval, inner shape) shape { return f & signed(inner, slope) }

func (b *classifier) curvature(n Node) shape {
	if b.degree(n) <= 1 {
		return affine
	}
	if known, ok := b.done.Get(n); ok {
		return known
	}
	s := b.byRules(n)
	if s == 0 && b.Op(n) != Array && b.smooth(n) && !b.ranges(n).Has(iv.Broken) {
		s = b.bySecondDerivative(n)
	}
	return b.done.Set(n, s)
}

// smooth is Smooth in the own action, remembered by node.
func (b *classifier) smooth(n Node) bool {
	if known, ok := b.smooths.Get(n); ok || !b.On(n, OnOwn) {
		return known || !ok
	}
	return b.smooths.Set(n, !b.IsRough(n) && !slices.ContainsFunc(b.Args(n), func(arg Node) bool { return !b.smooth(arg) }))
}

// bySecondDerivative serves a function of one coordinate, or of one affine form such as a sum.
func (b *classifier) bySecondDerivative(n Node) shape {
	derive := b.derive
	if b.coordinate(n) == Several {
		form := b.form(n)
		if form == 0 {
			return 0
		}
		derive = b.Exact([]Node{form})
	}
	slope := derive(n)
	if len(slope) != 1 || len(derive(slope[0].Slope)) != 1 {
		return 0
	}
	second := b.ranges(derive(slope[0].Slope)[0].Slope)
	if second.Has(iv.Broken) {
		return 0
	}
	return signed(convex, second)
}

// form is the one affine expression through which n depends on the own action, or 0.
func (b *classifier) form(n Node) (form Node) {
	if known, ok := b.forms.Get(n); ok {
		return known
	}
	moving := slices.DeleteFunc(slices.Clone(b.Args(n)), func(arg Node) bool { return !b.On(arg, OnOwn) })
	switch op := b.Op(n); {
	case b.degree(n) == 1 && (len(moving) != 1 || op < Add):
		return b.forms.Set(n, n)
	case op < Add:
		return b.forms.Set(n, 0)
	}
	form = b.form(moving[0])
	if slices.ContainsFunc(moving[1:], func(arg Node) bool { return b.form(arg) != form }) {
		form = 0
	}
	return b.forms.Set(n, form)
}

func (b *classifier) byRules(n Node) shape {
	op, args := b.Op(n), b.Args(n)
	switch {
	case op == Reduce && b.Loop(n).Op == Add:
		return b.curvature(args[2])
	case op == Reduce:
		return b.shape(n) & b.curvature(args[2]) & affine
	case op == Pick:
		return b.curvature(args[0])
	case op == Array || op == Call:
		all := affine
		if op == Call {
			all &= b.Function(n).shape
		}
		for _, item := range args {
			all &= b.curvature(item)
		}
		return all
	case op < Add:
		return 0
	}
	x, y := args[0], args[len(args)-1]
	own := operations[op].shape
	switch {
	case op == Add:
		return b.curvature(x) & b.curvature(y)
	case op == Sub:
		return b.curvature(x) & flip(b.curvature(y))
	case op == Neg:
		return flip(b.curvature(x))
	case (op == Mul || op == Div) && !b.On(y, OnOwn):
		return signed(b.curvature(x), b.ranges(y))
	case op == Mul && !b.On(x, OnOwn):
		return signed(b.curvature(y), b.ranges(x))
	case op == Div && !b.On(x, OnOwn):
		return signed(b.power(y, b.Const(-1)), b.ranges(x))
	case op == Mul:
		return b.affineTimes(x, y) | b.affineTimes(y, x) | b.monomial(n) | convex&b.logCurvature(n)
	case op == Div:
		return b.affineTimesPower(x, y, -1) | b.share(x, y) | b.overLinear(x, y) | convex&b.logCurvature(n)
	case op == Select && !b.On(x, OnOwn):
		return b.curvature(args[1]) & b.curvature(y)
	case op == Pow && !b.On(y, OnOwn):
		return b.power(x, y)
	case op == Norm:
		return b.power(x, b.Const(0.5))
	case op == Log || op == Log2 || op == Log10:
		return b.logCurvature(x) | concave&b.curvature(x)
	case op == Log1p:
		return convex&b.logCurvature(x) | concave&b.curvature(x)
	case own&rising != 0:
		return own & b.curvature(x) & b.curvature(y) & affine
	case op == Abs || op == Huber && !b.On(y, OnOwn):
		return compose(convex, b.ranges(x), b.curvature(x))
	case op == XLogX && b.curvature(x) == affine:
		return convex
	}
	return 0
}

// power is the curvature of base^exponent.
func (b *classifier) power(base, exponent Node) shape {
	p := b.ranges(exponent)
	var s shape
	if r := b.raised(base, exponent); r.root != 0 {
		s = powerOf(r.root, b.ranges(r.exponent))
	}
	if s == 0 && (b.ranges(base).Lo >= 0 || p.Lo == 1 && p.Hi == 1) {
		s = powerOf(b.curvature(base), p)
	}
	if s == 0 && p.Lo >= 0.5 && b.semidefinite(base) {
		s = convex
	}
	return s
}

// monomial finds a product of powers of concave terms, such as a Cobb–Douglas utility, concave if the
// powers are positive and add up to at most 1.
func (b *classifier) monomial(n Node) shape {
	var degree func(n Node) iv.Interval
	degree = func(n Node) iv.Interval {
		switch op, args := b.Op(n), b.Args(n); {
		case b.ranges(n).Lo < 0:
		case !b.On(n, OnOwn):
			return iv.Point(0)
		case op == Mul:
			return Add.Enclose(degree(args[0]), degree(args[1]))
		case op == Pow && !b.On(args[1], OnOwn) && b.ranges(args[1]).Lo > 0:
			return Mul.Enclose(degree(args[0]), b.ranges(args[1]))
		case b.curvature(n)&concave != 0:
			return iv.Point(1)
		}
		return iv.Point(inf)
	}
	if Add.Enclose(degree(b.Args(n)[0]), degree(b.Args(n)[1])).Hi <= 1 {
		return concave
	}
	return 0
}

// share is the curvature of a multiple of u/(u + others), which rises ever more slowly in u ≥ 0.
func (b *classifier) share(part, whole Node) shape {
	s, ok := b.asShare(part, whole, b.ranges)
	if !ok || b.ranges(s.others).Lo < 0 || b.ranges(s.u).Lo < 0 {
		return 0
	}
	return signed(b.curvature(s.u)&concave, b.ranges(s.factor))
}

// affineTimes is the curvature of a·n for an affine a. A constant in n, as in a price less a unit cost,
// only adds an affine term.
func (b *classifier) affineTimes(a, n Node) shape {
	op, args := b.Op(n), b.Args(n)
	switch isSum := op == Add || op == Sub; {
	case b.degree(a) != 1:
		return 0
	case isSum && !b.On(args[1], OnOwn):
		return b.affineTimes(a, args[0]) | b.affineTimesPower(a, n, 1)
	case op == Add && !b.On(args[0], OnOwn):
		return b.affineTimes(a, args[1]) | b.affineTimesPower(a, n, 1)
	case op == Sub && !b.On(args[0], OnOwn):
		return flip(b.affineTimes(a, args[1])) | b.affineTimesPower(a, n, 1)
	}
	return b.affineTimesPower(a, n, 1) | b.affineTimesLog(a, n) | b.affineTimesMonotone(a, n)
}

// affineTimesMonotone serves one coordinate, as in a flow times a rising price. The two terms of
// (a·n)″ = 2a′·n′ + a·n″ may have one sign, which then holds at kinks too.
func (b *classifier) affineTimesMonotone(a, n Node) shape {
	if b.coordinate(a) == Several || b.coordinate(a) != b.coordinate(n) {
		return 0
	}
	s := signed(b.curvature(n), b.ranges(a))
	if s == 0 || len(b.derive(a)) != 1 || len(b.derive(n)) != 1 {
		return 0
	}
	return s & signed(convex, iv.Mul(b.ranges(b.derive(a)[0].Slope), b.ranges(b.derive(n)[0].Slope)))
}

// affineTimesPower is the curvature of a·n^p, where a and a positive u are affine in one coordinate or total, and n
// is a multiple of a power of u, as in a share x/(x + others). Writing a as α·u + γ leaves two powers.
func (b *classifier) affineTimesPower(a, n Node, p float64) shape {
	u, exponent := b.asPower(n, iv.Point(p))
	alpha, gamma, ok := b.inTermsOf(a, u)
	if !ok {
		return 0
	}
	return signed(powerOf(affine, iv.Add(exponent, iv.Point(1))), alpha) & signed(powerOf(affine, exponent), gamma)
}

// affineTimesLog is the same for a·log u, as in an entropy: u·log u is convex, and log u concave.
func (b *classifier) affineTimesLog(a, n Node) shape {
	if op := b.Op(n); op != Log && op != Log2 && op != Log10 || b.degree(b.Args(n)[0]) > 1 {
		return 0
	}
	alpha, gamma, ok := b.inTermsOf(a, b.Args(n)[0])
	if !ok {
		return 0
	}
	return signed(convex, alpha) & signed(concave, gamma)
}

// inTermsOf writes a as α·u + γ, if both are affine and their gradients are in proportion.
func (b *classifier) inTermsOf(a, u Node) (slope, offset iv.Interval, ok bool) {
	if u == 0 || b.degree(a) != 1 || b.coordinate(a) != b.coordinate(u) || len(b.derive(a)) == 0 || len(b.derive(u)) == 0 {
		return slope, offset, false
	}
	above, below := b.derive(a)[0].Slope, b.derive(u)[0].Slope
	inProportion := func(x, y Partial) bool {
		return x.Var == y.Var && (x.Slope == above && y.Slope == below || x.Slope == y.Slope && above == below)
	}
	if !slices.EqualFunc(b.derive(a), b.derive(u), inProportion) {
		return slope, offset, false
	}
	alpha := b.Div(above, below)
	if above == below {
		alpha = b.Const(1)
	}
	slope = b.ranges(alpha)
	if a != u {
		offset = Sub.EncloseExactly(b.rangeAtZero(a), Mul.EncloseExactly(slope, b.rangeAtZero(u)))
	}
	return slope, offset, slope.Finite() && !offset.Has(iv.Partial|iv.Infinite)
}

// atZero returns a function that sets the own action to 0.
func (b *classifier) atZero() func(Node) Node {
	return b.Rewriter(func(n Node, atZero func(Node) Node) Node {
		switch op := b.Op(n); {
		case !b.On(n, OnOwn):
			return n
		case op == Own:
			return b.Const(0)
		case op == Above || op == Below:
			return atZero(b.Args(n)[0])
		}
		return 0
	})
}

// rangeAtZero encloses n where the own action is 0. Folding its constants would round the 1 out of (x − 1e9)² − 1.
func (b *classifier) rangeAtZero(n Node) iv.Interval {
	var enclose Ranges
	enclose = b.Ranges(func(n Node) (iv.Interval, bool) {
		switch op := b.Op(n); {
		case !b.On(n, OnOwn):
			return b.ranges(n), true
		case op == Own:
			return iv.Action(0, 0), true
		case op == Above || op == Below:
			return enclose(b.Args(n)[0]), true
		}
		return iv.Interval{}, false
	})
	return enclose(n)
}

// asPower writes n^p as a multiple of a power of an affine base, none of them negative, or gives 0.
func (b *classifier) asPower(n Node, p iv.Interval) (base Node, exponent iv.Interval) {
	switch op, args := b.Op(n), b.Args(n); {
	case b.ranges(n).Lo < 0:
	case b.degree(n) == 1:
		return n, p
	case op == Pow && !b.On(args[1], OnOwn):
		return b.asPower(args[0], iv.Mul(p, b.ranges(args[1])))
	case op == Div && !b.On(args[0], OnOwn):
		return b.asPower(args[1], iv.Neg(p))
	case op == Mul && !b.On(args[0], OnOwn):
		return b.asPower(args[1], p)
	case (op == Mul || op == Div) && !b.On(args[1], OnOwn):
		return b.asPower(args[0], p)
	}
	return 0, p
}

// mostInForm is the most coordinates of a quadratic form whose matrix is examined.
const mostInForm = 500

// semidefinite reports whether n is a quadratic that is nowhere below 0, so that its root is a norm.
func (b *classifier) semidefinite(n Node) bool {
	matrix, size := b.quadraticForm(n)
	return matrix != nil && iv.Semidefinite(matrix, size)
}

// quadraticForm encloses the matrix of n as a form in (x, 1), or gives nil.
func (b *classifier) quadraticForm(n Node) (matrix []iv.Interval, size int) {
	if b.degree(n) != 2 || b.Open(n) || len(b.derive(n)) >= mostInForm {
		return nil, 0
	}
	n = b.unrolled(n, mostInForm)
	slopes := b.derive(n)
	size = len(slopes) + 1
	if size == 1 {
		return nil, 0
	}
	atZero := b.atZero()
	matrix = make([]iv.Interval, size*size)
	matrix[size*size-1] = iv.Mul(iv.Point(2), b.rangeAtZero(n))
	for r, slope := range slopes {
		second := b.Dense(b.derive(slope.Slope), int(slopes[size-2].Var)+1)
		for k, other := range slopes {
			matrix[r*size+k] = b.ranges(second[other.Var])
		}
		matrix[r*size+size-1] = b.ranges(atZero(slope.Slope))
		matrix[(size-1)*size+r] = matrix[r*size+size-1]
	}
	return matrix, size
}

// WithinWalls drops from a sum the walls of infinite cost that leave a convex set, so that n is convex
// if what remains is.
func (g *Graph) WithinWalls(n Node, variables []Node, ranges Ranges) Node {
	var convexSet func(condition Node, holds bool) bool
	convexSet = func(condition Node, holds bool) bool {
		switch op, args := g.Op(condition), g.Args(condition); {
		case !g.On(condition, OnOwn):
			return true
		case op == Not:
			return convexSet(args[0], !holds)
		case op == And && holds || op == Or && !holds:
			return convexSet(args[0], holds) && convexSet(args[1], holds)
		case op == Less || op == AtMost:
			return g.Convex(g.Scale(2*Truth(holds)-1, g.Sub(args[0], args[1])), variables, ranges)
		}
		return false
	}
	return g.Rewriter(func(n Node, within func(Node) Node) Node {
		switch op, args := g.Op(n), g.Args(n); {
		case op == Add:
			return 0
		case op == Select && g.Is(args[2], inf) && convexSet(args[0], true):
			return within(args[1])
		case op == Select && g.Is(args[1], inf) && convexSet(args[0], false):
			return within(args[2])
		}
		return n
	})(n)
}
