package chance

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// mostJumps bounds the comparisons in one random number, each of which doubles the pieces.
const mostJumps = 3

// withoutJumps is the body's mean over one wide random number in which each jump can be located, or 0 if it has none.
func (t *integral) withoutJumps() graph.Node {
	t.body = t.throughExtremes(t.againstRivals(t.body))
	// A jump that is linear in a number gives the simplest pieces.
	for _, linear := range [2]bool{true, false} {
		for s := range t.splitters(t.body) {
			jumps := s.jumps()
			if jumps == nil || linear == slices.ContainsFunc(jumps, func(j jump) bool { return !j.linear }) {
				continue
			}
			if slices.ContainsFunc(jumps, func(j jump) bool { return s.share(j.room) < wideShare }) {
				continue
			}
			if mean := s.mean(jumps); mean != 0 {
				return mean
			}
		}
	}
	return 0
}

// A jump is a comparison that changes at most once along the variable.
type jump struct {
	condition, room graph.Node
	// The room is 0 at the root, and moves with the variable in the sense of the trend's sign.
	root, trend graph.Node
	// linear says that the room is.
	linear bool
}

// jumps lists the comparisons that read the variable. It is nil unless all can be located, and nothing else is rough.
func (s *splitter) jumps() (jumps []jump) {
	g := s.g
	for _, n := range g.Find([]graph.Node{s.formula}, graph.OnScratch, g.IsRough) {
		switch op, args := g.Op(n), g.Args(n); {
		case !s.reads(n), op == graph.Select, op == graph.And, op == graph.Or, op == graph.Not:
		case op != graph.Equal && op != graph.Less && op != graph.AtMost, g.Deps(n) >= graph.OnBinder(s.level):
			return nil
		default:
			j := jump{condition: n, room: g.Sub(args[1], args[0])}
			j.linear = s.innerOf(j.room) == s.standard
			j.root, j.trend = s.solve(j.room, g.Const(0))
			if j.root == 0 || !s.total(j.room) || len(jumps) == mostJumps {
				return nil
			}
			jumps = append(jumps, j)
		}
	}
	return jumps
}

// solve gives the variable at which a formula meets a target, and a number with the sign of its slope. Beyond
// the formula's range that is at or past the proper end. It gives 0 if the formula cannot be inverted.
func (s *splitter) solve(n, target graph.Node) (root, trend graph.Node) {
	g, zero, one := s.g, s.g.Const(0), s.g.Const(1)
	if n == s.standard {
		return target, one
	}
	inner := s.innerOf(n)
	if inner != n {
		stand := g.Scratch()
		outer := g.Replace(n, inner, stand)
		slope := g.Dense(g.Exact([]graph.Node{stand})(outer), 1)[0]
		// The branch that is not taken must stay finite.
		divisor := g.Select(g.Equal(slope, zero), one, slope)
		root, trend = s.solve(inner, g.Div(g.Sub(target, g.Replace(outer, stand, zero)), divisor))
		if root == 0 {
			return 0, 0
		}
		return root, g.Mul(slope, trend)
	}
	op, args := g.Op(n), g.Args(n)
	if op != graph.Exp && op != graph.Log && (op != graph.Pow || g.Op(args[1]) != graph.Const || !s.monotone(n)) {
		return 0, 0
	}
	target = s.nearRange(n, target)
	switch op {
	case graph.Exp:
		return s.solve(args[0], g.Apply(graph.Log, target))
	case graph.Log:
		return s.solve(args[0], g.Apply(graph.Exp, target))
	}
	power, _ := g.Value(args[1])
	if root, trend = s.solve(args[0], g.Power(target, 1/power)); root == 0 {
		return 0, 0
	}
	return root, g.Scale(power, trend)
}

// margin keeps the variable off its ends, where a function of it may be singular.
const margin = 1e-12

// nearRange brings a target close to the values that a monotone formula takes, where its inverse is finite. One beyond
// them stays beyond, also where rounding leaves the formula level.
func (s *splitter) nearRange(n, target graph.Node) graph.Node {
	g := s.g
	from, to := s.ends(normalReach)
	first, last := s.at(n, from+margin), s.at(n, to-margin)
	least, most := g.Min(first, last), g.Max(first, last)
	if g.Op(n) == graph.Log {
		least, most = g.Sub(least, g.Const(1)), g.Add(most, g.Const(1))
	} else {
		least, most = g.Scale(0.5, least), g.Scale(2, most)
	}
	// The lower limit goes last, so that no blur carries the target out of the inverse's domain.
	return g.Max(g.Min(target, most), least)
}

// monotone reports whether a power's base is surely not negative wherever it is defined.
func (s *splitter) monotone(power graph.Node) bool {
	g := s.g
	exponent, _ := g.Value(g.Args(power)[1])
	ranges := g.Ranges(func(n graph.Node) (interval.Interval, bool) {
		if n == s.standard {
			return interval.Action(s.ends(normalReach)), true
		}
		return anyPlay(g, n)
	})
	return exponent != math.Floor(exponent) || ranges(g.Args(power)[0]).Lo >= 0
}

// innerOf is the one part through which a formula reads the variable linearly. It is the formula if there is no other.
func (s *splitter) innerOf(n graph.Node) graph.Node {
	g := s.g
	var parts []graph.Node
	g.Walk([]graph.Node{n}, func(n graph.Node) bool {
		reading := slices.DeleteFunc(slices.Clone(g.Args(n)), func(arg graph.Node) bool { return !s.reads(arg) })
		switch op := g.Op(n); {
		case !s.reads(n):
			return false
		case op == graph.Add, op == graph.Sub, op == graph.Neg,
			op == graph.Mul && len(reading) == 1,
			op == graph.Div && !s.reads(g.Args(n)[1]),
			op == graph.Select && !s.reads(g.Args(n)[0]):
			return true
		}
		parts = append(parts, n)
		return false
	})
	if len(parts) != 1 {
		return n
	}
	return parts[0]
}

func (s *splitter) ends(reach float64) (from, to float64) {
	if s.draw.Kind == Normal {
		return -reach, reach
	}
	return 0, 1
}

// A pieceRule integrates a smooth body over a stretch of the variable.
type pieceRule func(body, from, to graph.Node) graph.Node

// mostMoments is the highest degree of a polynomial that is integrated against a normal density in closed form.
const mostMoments = 6

// mean integrates between the jumps: exactly for a polynomial, or else by Gauss and Legendre's rule. It is 0 if
// that does not settle.
func (s *splitter) mean(jumps []jump) graph.Node {
	g := s.g
	from, to := s.ends(normalReach)
	by := func(rule pieceRule) graph.Node { return s.between(s.formula, jumps, g.Const(from), g.Const(to), rule) }
	piece := s.formula
	for k, j := range jumps {
		piece = g.Replace(piece, j.condition, g.Equal(g.Player(), g.Const(float64(k+1)))) // an unknown of its own
	}
	degree, counts := s.degree(piece), []int{10, 20, 40, 80, 160}
	switch {
	case s.draw.Kind == Uniform && degree < graph.NotPolynomial:
		return by(s.gauss(degree/2 + 1))
	case s.draw.Kind == Normal && degree <= mostMoments:
		return by(s.moments(degree))
	case s.draw.Kind == Normal:
		counts = counts[2:]
	}
	var coarse graph.Node
	for _, count := range counts {
		from, to = s.ends(reach(count, counts[0]))
		from, to = from+margin, to-margin
		fine := by(s.gauss(count))
		if coarse != 0 && s.agree(coarse, fine) {
			return coarse
		}
		coarse = fine
	}
	return 0
}

// between is the body's integral over a stretch of the variable.
func (s *splitter) between(body graph.Node, jumps []jump, from, to graph.Node, rule pieceRule) graph.Node {
	g, zero := s.g, s.g.Const(0)
	if len(jumps) == 0 && s.defined {
		return rule(body, from, to)
	}
	if len(jumps) == 0 {
		return g.Select(g.Less(from, to), rule(body, from, to), zero)
	}
	j := jumps[0]
	root := g.Clamp(j.root, from, to)
	side := func(holds, from, to graph.Node) graph.Node {
		if g.Op(j.condition) == graph.Equal {
			holds = zero
		}
		holds = g.Or(g.And(g.Equal(j.trend, zero), s.at(j.condition, 0.5)), holds)
		return s.between(g.Replace(body, j.condition, holds), jumps[1:], from, to, rule)
	}
	return g.Add(side(g.Less(j.trend, zero), from, root), side(g.Less(zero, j.trend), root, to))
}

func (s *splitter) gauss(count int) pieceRule {
	g, r := s.g, axis{Uniform, &Law{Scale: 1}}.gauss(count)
	return func(body, from, to graph.Node) graph.Node {
		width := g.Sub(to, from)
		terms := make([]graph.Node, count)
		for k, weight := range r.weights {
			at := g.Add(from, g.Scale(r.values[0][k], width))
			terms[k] = g.Scale(weight, g.Replace(body, s.standard, at))
			if s.draw.Kind == Normal {
				terms[k] = g.Mul(g.NormalDensity(at), terms[k])
			}
		}
		return g.Mul(width, g.Fold(graph.Add, terms...))
	}
}

// moments integrates a polynomial term by term. Integration by parts gives each truncated moment from the last but one.
func (s *splitter) moments(degree int) pieceRule {
	g := s.g
	return func(body, from, to graph.Node) graph.Node {
		moment, before := g.Sub(g.NormalChance(to), g.NormalChance(from)), g.Const(0)
		total := g.Const(0)
		for k := range degree + 1 {
			total = g.Add(total, g.Mul(s.at(body, 0), moment))
			edge := func(at graph.Node) graph.Node { return g.Mul(g.Power(at, float64(k)), g.NormalDensity(at)) }
			moment, before = g.Add(g.Scale(float64(k), before), g.Sub(edge(from), edge(to))), moment
			body = g.Scale(1/float64(k+1), s.slope(body))
		}
		return total
	}
}
