package chance

import (
	"cmp"
	"iter"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// Scenarios resolve a kink or a jump only as finely as they lie. So one random number is integrated out first
// where that can be done exactly: a kink in closed form, and jumps piece by piece between them.

// withoutKink is the mean of a body that is one kink, over draws in which that is linear. It is 0 if there are none.
func (t *integral) withoutKink(expect func(graph.Node) graph.Node) graph.Node {
	g, exact := t.g, isKink(t.g.Op(t.body)) && t.total(t.body)
	if !exact {
		return 0
	}
	mean := t.throughExcess(t.body, func(n graph.Node) graph.Node { return n }, func(a, b graph.Node) graph.Node {
		excess := t.meanExcess(g.Sub(a, b))
		exact = exact && excess != 0
		return cmp.Or(excess, a)
	})
	if !exact {
		return 0
	}
	return expect(mean)
}

// meanExcess is the mean of max(n, 0) over normal draws or one uniform number, or 0 unless n is linear in those.
func (t *integral) meanExcess(n graph.Node) graph.Node {
	g := t.g
	if t.isLinear(n) && t.readsOnly(n, Normal) {
		return g.Apply(graph.NormalExcess, t.Expect(n), t.deviation(n))
	}
	for s := range t.splitters(n) {
		if s.innerOf(s.formula) != s.standard {
			continue
		}
		size := g.Abs(s.slope(s.formula))
		if s.draw.Kind == Normal {
			return g.Apply(graph.NormalExcess, s.at(s.formula, 0), size)
		}
		return g.Apply(graph.UniformExcess, s.at(s.formula, 0.5), g.Scale(0.5, size))
	}
	return 0
}

// splitters gives one for each continuous random number that a part of the body surely reads in one place.
func (t *integral) splitters(n graph.Node) iter.Seq[*splitter] {
	g := t.g
	return func(yield func(*splitter) bool) {
		for _, d := range t.Reads(n) {
			leaves := t.leavesOf(n, d)
			for _, leaf := range leaves {
				if !isContinuous(d) || !t.distinct(leaves) && !t.readsOnlyThere(leaf) {
					continue
				}
				s := &splitter{integral: t, draw: d, standard: g.Scratch(), degree: g.Degrees(graph.OnScratch), defined: t.total(n)}
				shift := t.byLaw(d, g.Args(leaf)[0], func(law *Law) float64 { return law.Shift })
				s.formula = g.Replace(n, leaf, g.Add(shift, g.Mul(t.scaleOf(leaf), s.standard)))
				if !yield(s) {
					return
				}
			}
		}
	}
}

// mostMembers is the most members of a draw for which positions are compared one by one.
const mostMembers = 64

// readsOnlyThere reports whether a leaf is surely the body's only way to a player's own random number.
func (t *integral) readsOnlyThere(leaf graph.Node) bool {
	g, d, own := t.g, t.drawAt(leaf), t.g.Args(leaf)[0]
	if own != g.Player() || d.Size() > mostMembers {
		return false
	}
	differs := func(position graph.Node) bool {
		for player := 1.0; player <= float64(d.Size()); player++ {
			at, fixed := g.Value(g.Replace(position, own, g.Const(player)))
			if !fixed || graph.Position(at, d.Size()) == int(player)-1 {
				return false
			}
		}
		return true
	}
	// A term that a reduction over the others leaves out reads them alone.
	visible := g.Rewriter(func(n graph.Node, visible func(graph.Node) graph.Node) graph.Node {
		if g.Op(n) != graph.Reduce {
			return 0
		}
		l := g.Loop(n)
		ownTerm := g.Replace(l.Body, g.Equal(l.Binder, own), g.Const(1))
		if t.Reads(ownTerm) != nil {
			return 0
		}
		return g.Reduce(l.Over(l.Op, visible(g.Replace(l.Body, g.Lookup(g.Aux(leaf), l.Binder), g.Scratch()))))
	})
	return !slices.ContainsFunc(t.leavesOf(visible(t.body), d), func(other graph.Node) bool { return other != leaf && !differs(g.Args(other)[0]) })
}

// A splitter integrates over one random number, for which a variable with the standard law stands.
type splitter struct {
	*integral
	draw *Draw
	// formula reads the number through that variable.
	standard, formula graph.Node
	degree            func(graph.Node) int
	// defined says that the formula has a value outside the pieces too.
	defined bool
}

func (s *splitter) at(n graph.Node, standard float64) graph.Node {
	return s.g.Replace(n, s.standard, s.g.Const(standard))
}

func (s *splitter) slope(n graph.Node) graph.Node {
	return s.g.Dense(s.g.Exact([]graph.Node{s.standard})(n), 1)[0]
}

func (s *splitter) reads(n graph.Node) bool {
	return nil != s.g.Find([]graph.Node{n}, graph.OnScratch, func(n graph.Node) bool { return n == s.standard })
}
