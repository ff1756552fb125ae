package chance

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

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

// meanExcess is the mean of max(n, 0) over normal draws, or over the widest number in which n is linear. It is 0 if
// there is none that serves.
func (t *integral) meanExcess(n graph.Node) graph.Node {
	g := t.g
	if t.isLinear(n) && t.readsOnly(n, Normal) {
		return t.excess(graph.NormalExcess, t.Expect(n), t.deviation(n))
	}
	var widest *splitter
	most := -1.0
	for s := range t.splitters(n) {
		if s.innerOf(s.formula) != s.standard {
			continue
		}
		// A normal's mean can be blurred further, however narrow it is.
		if share := s.share(s.formula); share > most && (share >= wideShare || s.draw.Kind == Normal) {
			widest, most = s, share+tiedShare
		}
	}
	if widest == nil {
		return 0
	}
	size := g.Abs(widest.slope(widest.formula))
	if widest.draw.Kind == Normal {
		return t.excess(graph.NormalExcess, widest.at(widest.formula, 0), size)
	}
	return t.excess(graph.UniformExcess, widest.at(widest.formula, 0.5), g.Scale(0.5, size))
}

// wideShare is the least share of a spread that a number must have to be integrated out. A narrower one leaves the
// others a feature that is too sharp for their rule. Shares that differ by less than tiedShare count as equal.
const (
	wideShare = 0.15
	tiedShare = 0.05
)

// share is the variable's part of a formula's spread under all continuous draws, on average over the probes.
func (s *splitter) share(n graph.Node) float64 {
	g := s.g
	if !s.moves(n) {
		return 1
	}
	standard := Law{Scale: 1}
	middle, deviation := standard.mean(s.draw.Kind), math.Sqrt(standard.variance(s.draw.Kind))
	own := s.sketch(g.Scale(0.5, g.Sub(s.at(n, middle+deviation), s.at(n, middle-deviation))), (*integral).plain)
	rest := s.sketch(s.at(n, middle), (*integral).deviationAt)
	var shares []float64
	for k, size := range own.sizes {
		if share := size / math.Hypot(size, rest.sizes[k]); !math.IsNaN(share) {
			shares = append(shares, share)
		}
	}
	if shares == nil {
		return 1
	}
	return stat.Mean(shares, nil)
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
