package chance

import (
	"errors"
	"math"
	"math/bits"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// ErrTooLarge is the failure of a formula that mixes more draws than any rule can cover.
var ErrTooLarge = errors.New("too many draws in one formula")

// Limits on a rule.
const (
	// mostNumbers bounds its scenarios times its axes.
	mostNumbers = 1 << 24
	// mostExact is the most scenarios of choices alone, and mostMixed the most beside continuous draws.
	mostExact = 1 << 20
	mostMixed = 1 << 10
)

// An integral is a formula of draws, with the axes over which it must be summed.
type integral struct {
	*Integrator
	g    *graph.Graph
	body graph.Node
	// level is that of a binder around the body, and scenario a variable that stands for it.
	level    int
	scenario graph.Node

	axes []axis
	// order lists the axes as a rule has them: first those that are listed exactly.
	order, listed []int
	// A draw that is read at a few distinct positions has an axis for each, in leaves. Any other has an axis
	// for all its positions, from the one in wholes.
	leaves map[graph.Node]int
	wholes map[*Draw]int
	// open holds the leaves whose law depends on their position, which is known only later. Their
	// axes have a standard law.
	open []graph.Node
}

func (in *Integrator) newIntegral(n graph.Node) *integral {
	g := in.Graph
	t := &integral{Integrator: in, g: g, scenario: g.Scratch(), leaves: map[graph.Node]int{}, wholes: map[*Draw]int{}}
	t.level = bits.Len32(uint32(g.Deps(n) / graph.OnBinder(0)))
	t.body = t.deepened(n)
	return t
}

// findAxes prepares for quadrature.
func (t *integral) findAxes() {
	t.mergeTotals()
	for _, d := range t.Reads(t.body) {
		t.addAxes(d, t.leavesOf(t.body, d))
	}
	t.orderAxes()
}

// deepened moves the loops over draws to levels below the integral's own.
func (t *integral) deepened(n graph.Node) graph.Node {
	g := t.g
	return g.Rewriter(func(n graph.Node, deepened func(graph.Node) graph.Node) graph.Node {
		if g.Op(n) != graph.Reduce || t.Reads(n) == nil && !g.Open(n) {
			return 0
		}
		l := g.Loop(n)
		level, span := g.Level(l.Binder)+t.level+1, g.Span(l.Binder)
		if level >= graph.MaxBinders {
			pool.Fail(ErrTooLarge)
		}
		binder := g.Binder(level, span.Lo, span.Hi)
		return g.Reduce(graph.Loop{Op: l.Op, Binder: binder, First: deepened(l.First), Last: deepened(l.Last), Body: g.Replace(deepened(l.Body), l.Binder, binder)})
	})(n)
}

// distinct reports whether leaves surely read different positions, which no loop or draw in the body moves.
func (t *integral) distinct(leaves []graph.Node) bool {
	g := t.g
	base := func(leaf graph.Node) graph.Node {
		switch position := g.Args(leaf)[0]; {
		case g.Op(position) == graph.Const:
			return 0
		case g.Op(position) == graph.Add && g.Op(g.Args(position)[0]) == graph.Const:
			return g.Args(position)[1]
		default:
			return position
		}
	}
	return !slices.ContainsFunc(leaves, func(leaf graph.Node) bool {
		return base(leaf) != base(leaves[0]) || g.Deps(leaf) >= graph.OnBinder(t.level) || t.Reads(g.Args(leaf)[0]) != nil
	})
}

func (t *integral) addAxes(d *Draw, leaves []graph.Node) {
	if !t.distinct(leaves) {
		if d.Size() > mostAxes {
			pool.Fail(ErrTooLarge)
		}
		t.wholes[d] = len(t.axes)
		for position := range d.Size() {
			t.axes = append(t.axes, axis{d.Kind, d.law(position)})
		}
		return
	}
	for _, leaf := range leaves {
		position, fixed := t.g.Value(t.g.Args(leaf)[0])
		law := d.law(graph.Position(position, d.Size()))
		if !fixed && len(d.Laws) > 1 {
			law, t.open = d.standardLaw(), append(t.open, leaf)
		}
		t.leaves[leaf] = len(t.axes)
		t.axes = append(t.axes, axis{d.Kind, law})
	}
}

// standardLaw is one from which each member's follows. For a choice it numbers the values.
func (d *Draw) standardLaw() *Law {
	law := &Law{Scale: 1}
	for k := range d.Laws {
		for len(law.values) < len(d.Laws[k].values) {
			law.values = append(law.values, float64(len(law.values)+1))
			law.chances = append(law.chances, 1)
		}
	}
	return law
}

// orderAxes lists as many choices exactly as it can afford to, and leaves the others to be sampled.
func (t *integral) orderAxes() {
	most := mostExact
	if slices.ContainsFunc(t.axes, func(a axis) bool { return a.kind != Choice }) {
		most = mostMixed
	}
	scenarios := 1
	var rest []int
	for at, a := range t.axes {
		count := len(a.law.values)
		numbered := a.kind == Choice && a.law.totals == nil
		if numbered || a.kind == Choice && (scenarios*count <= most || t.listed == nil) {
			t.listed, scenarios = append(t.listed, at), scenarios*count
		} else {
			rest = append(rest, at)
		}
		if scenarios*len(t.listed) > 2*mostNumbers {
			pool.Fail(ErrTooLarge)
		}
	}
	if rest != nil && scenarios > mostMixed && len(t.listed) > 1 && t.open == nil {
		t.listed, rest = nil, append(t.listed, rest...)
	}
	if len(rest) > mostAxes {
		pool.Fail(ErrTooLarge)
	}
	t.order = slices.Concat(t.listed, rest)
	t.Estimated = t.Estimated || rest != nil
}

func (t *integral) axesAt(places []int) (axes []axis) {
	for _, at := range places {
		axes = append(axes, t.axes[at])
	}
	return axes
}

// sampled lists the axes that are not listed exactly.
func (t *integral) sampled() []axis { return t.axesAt(t.order[len(t.listed):]) }

// A sample is an integral's body and weight as formulas of the scenario, under one rule. The body
// goes from one value to another over the outcomes that a scenario stands for.
type sample struct {
	count            int
	from, to, weight graph.Node
}

// reader returns a function that gives a leaf's number in a scenario, from a column for each axis. An empty
// column holds zeros.
func (t *integral) reader(columns [][]float64, count int) func(leaf, position graph.Node) graph.Node {
	g, tables := t.g, map[int]int{}
	return func(leaf, position graph.Node) graph.Node {
		first, width := t.leaves[leaf], 1
		index := t.scenario
		if at, whole := t.wholes[t.drawAt(leaf)]; whole {
			first, width = at, t.drawAt(leaf).Size()
			index = g.Add(g.Scale(float64(count), g.Sub(position, g.Const(1))), index)
		}
		if _, known := tables[first]; !known {
			var numbers []float64
			for at := first; at < first+width; at++ {
				if column := columns[slices.Index(t.order, at)]; len(column) > 0 {
					numbers = append(numbers, make([]float64, (at-first)*count-len(numbers))...)
					numbers = append(numbers, column...)
				}
			}
			if numbers == nil {
				return g.Const(0)
			}
			tables[first] = g.AddTable(append(numbers, make([]float64, width*count-len(numbers))...))
		}
		return g.Lookup(tables[first], index)
	}
}

// ofChoice reads a list of each member's law at the value that number counts to. Past its end that is the filler.
func (t *integral) ofChoice(leaf, number graph.Node, list func(*Law) []float64, filler func(*Law) float64) graph.Node {
	g := t.g
	d := t.drawAt(leaf)
	width := len(t.axes[t.leaves[leaf]].law.values)
	if width*d.Size() > mostNumbers {
		pool.Fail(ErrTooLarge)
	}
	var numbers []float64
	for position := range d.Size() {
		own := list(d.law(position))
		numbers = append(append(numbers, own...), slices.Repeat([]float64{filler(d.law(position))}, width-len(own))...)
	}
	return g.Lookup(g.AddTable(numbers), g.Add(g.Scale(float64(width), g.Sub(g.Args(leaf)[0], g.Const(1))), number))
}

// under puts a rule's scenarios in place of the draws in a formula, which is given the blur of any part of the
// body. A spread sample reads it at both ends of each scenario, and any other in the middle.
func (t *integral) under(continuous rule, spread bool, formula func(blur func(graph.Node) graph.Node) graph.Node) sample {
	g, r := t.g, tensor(t.axesAt(t.listed), axis.exact).times(continuous)
	s := sample{count: len(r.weights), weight: g.Lookup(g.AddTable(r.weights), t.scenario)}
	middle := t.reader(r.values, s.count)
	for _, leaf := range t.open {
		if t.drawAt(leaf).Kind == Choice {
			s.weight = g.Mul(s.weight, t.ofChoice(leaf, middle(leaf, 0), func(law *Law) []float64 { return law.chances }, func(*Law) float64 { return 0 }))
		}
	}
	body := formula(t.blur(r))
	if spread {
		s.from = t.placed(body, t.reader(r.ends(-1), s.count))
		s.to = t.placed(body, t.reader(r.ends(1), s.count))
	} else {
		s.from = t.placed(body, middle)
		s.to = s.from
	}
	return s
}

func (t *integral) scaleOf(leaf graph.Node) graph.Node {
	return t.byLaw(t.drawAt(leaf), t.g.Args(leaf)[0], func(law *Law) float64 { return law.Scale })
}

// placed is a formula with what a reader gives for its draws.
func (t *integral) placed(n graph.Node, value func(leaf, position graph.Node) graph.Node) graph.Node {
	g := t.g
	return g.Rewriter(func(n graph.Node, place func(graph.Node) graph.Node) graph.Node {
		switch d := t.drawAt(n); {
		case t.Reads(n) == nil:
			return n
		case d == nil:
			return 0
		case !slices.Contains(t.open, n):
			return value(n, place(g.Args(n)[0]))
		case d.Kind == Choice:
			return t.ofChoice(n, value(n, 0), func(law *Law) []float64 { return law.values }, func(law *Law) float64 { return law.values[0] })
		default:
			return g.Add(t.byLaw(d, g.Args(n)[0], func(law *Law) float64 { return law.Shift }), g.Mul(t.scaleOf(n), value(n, 0)))
		}
	})(n)
}

// blur returns a function that gives a formula's standard deviation, to first order, under a rule's blurs.
func (t *integral) blur(r rule) func(graph.Node) graph.Node {
	g := t.g
	var readers []func(leaf, position graph.Node) graph.Node
	for _, columns := range r.blurs {
		readers = append(readers, t.reader(columns, len(r.weights)))
	}
	var change func(graph.Node) graph.Gradient
	change = g.Forward(graph.OnParam, func(n graph.Node) (gradient graph.Gradient, known bool) {
		switch d := t.drawAt(n); {
		case g.Op(n) == graph.NormalExcess: // the change of an inner blur is of second order, and long
			centre, spread := g.Args(n)[0], g.Args(n)[1]
			for _, part := range change(centre) {
				gradient = append(gradient, graph.Partial{Var: part.Var, Slope: g.Mul(g.NormalChance(g.InSpreads(centre, spread)), part.Slope)})
			}
			return gradient, true
		case t.Reads(n) == nil || g.Op(n) == graph.Reduce && g.Loop(n).Op == graph.Mul || d != nil && d.Kind == Choice:
			return nil, true
		case d == nil:
			return nil, false
		}
		for direction, read := range readers {
			slope := read(n, g.Args(n)[0])
			if slices.Contains(t.open, n) {
				slope = g.Mul(t.scaleOf(n), slope)
			}
			if !g.Is(slope, 0) {
				gradient = append(gradient, graph.Partial{Var: int32(direction), Slope: slope})
			}
		}
		return gradient, true
	})
	return func(n graph.Node) graph.Node {
		if len(change(n)) == 1 {
			return g.Abs(change(n)[0].Slope)
		}
		variance := g.Const(0)
		for _, part := range change(n) {
			variance = g.Add(variance, g.Power(part.Slope, 2))
		}
		return g.Apply(graph.Norm, variance)
	}
}

// sum is a loop at the integral's own level, from 1 to count.
func (t *integral) sum(count int, term func(binder graph.Node) graph.Node) graph.Node {
	g := t.g
	if t.level >= graph.MaxBinders {
		pool.Fail(ErrTooLarge)
	}
	binder := g.Binder(t.level, 1, float64(count))
	return g.Reduce(graph.Loop{Op: graph.Add, Binder: binder, First: g.Const(1), Last: g.Const(float64(count)), Body: term(binder)})
}

func (t *integral) overScenarios(s sample, term graph.Node) graph.Node {
	return t.sum(s.count, func(binder graph.Node) graph.Node { return t.g.Replace(term, t.scenario, binder) })
}

// guarded makes a result NaN where the body is undefined for draws that a rule need not reach.
func (t *integral) guarded(result graph.Node) graph.Node {
	g := t.g
	undefined := t.undefined(t.body)
	if g.Is(undefined, 0) || t.sampled() == nil {
		return result
	}
	s := t.under(extremes(t.sampled()), false, func(func(graph.Node) graph.Node) graph.Node { return undefined })
	count := t.overScenarios(s, g.Select(s.from, s.weight, g.Const(0)))
	return g.Add(result, g.Select(g.Less(g.Const(0), count), g.Const(math.NaN()), g.Const(0)))
}

func (t *integral) mean() graph.Node {
	rest := t
	if smoother := t.withoutJumps(); smoother != 0 {
		rest = t.newIntegral(smoother)
		rest.findAxes()
	}
	t.findAxes()
	s, number := rest.refine(0)
	if number == 0 {
		number = rest.overScenarios(s, t.g.Mul(s.weight, s.from))
	}
	return t.guarded(number)
}

func (t *integral) tail(share graph.Node) graph.Node {
	g := t.g
	if exact := t.linearTail(share); exact != 0 {
		return exact
	}
	t.findAxes()
	s, number := t.refine(share)
	if number != 0 {
		return t.guarded(number)
	}
	var outcomes graph.Outcomes[graph.Node]
	for k := range s.count {
		at := g.Replacer([]graph.Node{t.scenario}, []graph.Node{g.Const(float64(k + 1))})
		outcomes.From = append(outcomes.From, at(s.from))
		outcomes.To = append(outcomes.To, at(s.to))
		outcomes.Masses = append(outcomes.Masses, g.Div(at(s.weight), share))
	}
	return t.guarded(g.Tail(outcomes))
}
