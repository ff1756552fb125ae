package chance

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// Points that only sample a jump make a staircase of the mean, on whose every tread a solver could rest. So a
// draw in which all jumps are linear is integrated piece by piece between them.

// mostJumps bounds the comparisons in that draw, each of which doubles the pieces.
const mostJumps = 3

// withoutJumps is the body's mean over one such draw, or 0 if it has none.
func (t *integral) withoutJumps() graph.Node {
	g := t.g
	t.body = t.throughExtremes(t.againstRivals(t.body))
	if !t.total(t.body) || !g.Is(t.undefined(t.body), 0) {
		return 0
	}
	for _, d := range t.Reads(t.body) {
		leaves := t.leavesOf(t.body, d)
		for _, leaf := range leaves {
			if !isContinuous(d) || !t.distinct(leaves) && !t.readsOnlyThere(leaf) {
				continue
			}
			s := &splitter{integral: t, draw: d, position: g.Args(leaf)[0], standard: g.Scratch()}
			shift := t.byLaw(d, s.position, func(law *Law) float64 { return law.Shift })
			body := g.Replace(t.body, leaf, g.Add(shift, g.Mul(t.scaleOf(leaf), s.standard)))
			if jumps := s.jumps(body); jumps != nil {
				from, to := s.ends()
				return s.between(body, jumps, g.Const(from), g.Const(to))
			}
		}
	}
	return 0
}

// throughExtremes turns the many jumps of any(j, a[j] < b) into the one of min(j, a[j]) < b. On the graph, any and
// all compare a count with 0.
func (t *integral) throughExtremes(n graph.Node) graph.Node {
	g, zero, one := t.g, t.g.Const(0), t.g.Const(1)
	return g.Rewriter(func(n graph.Node, _ func(graph.Node) graph.Node) graph.Node {
		if g.Op(n) != graph.Less || g.Args(n)[0] != zero || !g.IsSum(g.Args(n)[1]) || !t.moves(n) {
			return 0
		}
		l := g.Loop(g.Args(n)[1])
		counted, skipped := l.Body, zero
		if own := g.Equal(l.Binder, g.Player()); g.Replace(counted, own, one) == zero {
			counted, skipped = g.Replace(counted, own, zero), own
		}
		op, sides := comparisonIn(g, counted)
		varies := func(side graph.Node) bool { return g.On(side, graph.OnBinder(g.Level(l.Binder))) }
		extreme := func(of graph.Op, side graph.Node) graph.Node {
			return g.Reduce(l.Over(of, g.Select(skipped, g.Const(of.Identity()), side)))
		}
		switch {
		case sides == nil || varies(sides[0]) == varies(sides[1]):
			return 0
		case varies(sides[0]):
			return g.Apply(op, extreme(graph.Min, sides[0]), sides[1])
		}
		return g.Apply(op, sides[0], extreme(graph.Max, sides[1]))
	})(n)
}

// comparisonIn gives the Less or AtMost that a term counts, with its sides. Those are nil for any other term.
func comparisonIn(g *graph.Graph, term graph.Node) (op graph.Op, sides []graph.Node) {
	if g.Op(term) != graph.Select {
		return 0, nil
	}
	condition, zero, one := g.Args(term)[0], g.Const(0), g.Const(1)
	op, sides = g.Op(condition), g.Args(condition)
	switch {
	case op != graph.Less && op != graph.AtMost:
	case term == g.Select(condition, one, zero):
		return op, sides
	case term == g.Select(condition, zero, one):
		return graph.Less + graph.AtMost - op, []graph.Node{sides[1], sides[0]}
	}
	return 0, nil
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
	draw               *Draw
	position, standard graph.Node
}

func (s *splitter) ends() (from, to float64) {
	if s.draw.Kind == Normal {
		return -normalReach, normalReach
	}
	return 0, 1
}

func (s *splitter) reads(n graph.Node) bool {
	return nil != s.g.Find([]graph.Node{n}, graph.OnScratch, func(n graph.Node) bool { return n == s.standard })
}

// jumps lists the comparisons that read the variable. It is nil unless all are linear in it, and nothing else is rough.
func (s *splitter) jumps(body graph.Node) (jumps []graph.Node) {
	g := s.g
	degree := g.Degrees(graph.OnScratch)
	for _, n := range g.Find([]graph.Node{body}, graph.OnScratch, g.IsRough) {
		switch op, args := g.Op(n), g.Args(n); {
		case !s.reads(n), op == graph.Select, op == graph.And, op == graph.Or, op == graph.Not:
		case op == graph.Equal && args[0] != args[1] && degree(args[0]) <= 1 && degree(args[1]) <= 1:
			jumps = append(jumps, n)
		case (op == graph.Less || op == graph.AtMost) && degree(args[0]) <= 1 && degree(args[1]) <= 1:
			jumps = append(jumps, n)
		default:
			return nil
		}
	}
	inLoop := func(n graph.Node) bool { return g.Deps(n) >= graph.OnBinder(s.level) }
	if len(jumps) > mostJumps || slices.ContainsFunc(jumps, inLoop) {
		return nil
	}
	return jumps
}

// between is the body's integral over a stretch of the variable.
func (s *splitter) between(body graph.Node, jumps []graph.Node, from, to graph.Node) graph.Node {
	if len(jumps) == 0 {
		return s.gauss(body, from, to)
	}
	g, zero, jump := s.g, s.g.Const(0), jumps[0]
	room := g.Sub(g.Args(jump)[1], g.Args(jump)[0])
	slope := g.Dense(g.Exact([]graph.Node{s.standard})(room), 1)[0]
	level := g.Equal(slope, zero)
	// The branch that is not taken must stay finite.
	root := g.Neg(g.Div(g.Replace(room, s.standard, zero), g.Select(level, g.Const(1), slope)))
	root = g.Clamp(root, from, to)
	side := func(holds, from, to graph.Node) graph.Node {
		if g.Op(jump) == graph.Equal {
			holds = zero
		}
		holds = g.Or(g.And(level, g.Replace(jump, s.standard, zero)), holds)
		return s.between(g.Replace(body, jump, holds), jumps[1:], from, to)
	}
	return g.Add(side(g.Less(slope, zero), from, root), side(g.Less(zero, slope), root, to))
}

// gauss integrates a smooth body by Gauss and Legendre's rule, which is exact for a polynomial of a uniform draw.
func (s *splitter) gauss(body, from, to graph.Node) graph.Node {
	g, count := s.g, 16
	if s.draw.Kind == Normal {
		count = 40
	} else if degree := g.Degrees(graph.OnScratch)(body); degree < graph.NotPolynomial {
		count = degree/2 + 1
	}
	r := axis{Uniform, &Law{Scale: 1}}.gauss(count)
	width := g.Sub(to, from)
	terms := make([]graph.Node, count)
	for k, weight := range r.weights {
		at := g.Add(from, g.Scale(r.values[0][k], width))
		terms[k] = g.Scale(weight, g.Replace(body, s.standard, at))
		if s.draw.Kind == Normal {
			density := g.Scale(1/math.Sqrt(2*math.Pi), g.Apply(graph.Exp, g.Scale(-0.5, g.Mul(at, at))))
			terms[k] = g.Mul(density, terms[k])
		}
	}
	return g.Mul(width, g.Fold(graph.Add, terms...))
}
