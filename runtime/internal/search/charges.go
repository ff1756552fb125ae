package search

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// A fixed charge is a plain switch that only adds an amount to the cost, as a start-up cost does. Where the
// rest curves upward in each variable by itself, every charge can be weighed alone against what its variable
// earns, which bounds all their combinations at once.

// findCharges sets the amount of each switch that is a charge, at most one for a variable.
func (f *formula) findCharges() {
	g, states := f.Graph, f.sideLeaves()[len(f.Variables):]
	if len(f.Variables) == 1 || !f.convex || states == nil {
		return
	}
	amounts := make([]graph.Node, len(states))
	taken := make([]bool, len(f.Variables))
	roots := g.Terms(f.piece, graph.OnActions)
	terms := len(roots)
	for _, l := range f.links {
		roots = append(roots, l.excess)
	}
	for at, root := range roots {
		read := g.Find([]graph.Node{root}, graph.OnOthers, func(n graph.Node) bool { return slices.Contains(states, n) })
		for _, state := range read {
			k := slices.Index(states, state)
			if at >= terms || len(read) > 1 || g.On(root, graph.OnOwn) || amounts[k] != 0 {
				amounts[k] = -1
				continue
			}
			amounts[k] = g.Sub(g.Replace(root, state, g.Const(1)), g.Replace(root, state, g.Const(0)))
		}
	}
	for k, amount := range amounts {
		if l := &f.switches()[k]; amount > 0 && l.direction != 0 && l.op != graph.Equal && !taken[l.reads[0]] {
			l.charge, taken[l.reads[0]] = amount, true
		}
	}
}

// boundCharges bounds a convex cell about its point, with each charge that is not set paid or spared, whichever
// is better. It gives −∞ unless the Hessian is diagonally dominant.
func (s *searcher) boundCharges(c *cell) float64 {
	count := s.count()
	if !slices.ContainsFunc(s.switches(), func(l link) bool { return l.charge != 0 }) || s.entangled || !s.encloseHessian(c, c.box) {
		return -inf
	}
	curves := make([]float64, count)
	for r := range curves {
		least := s.hessian[r*count+r]
		for k, entry := range s.hessian[r*count:][:count] {
			if k != r && c.box[k].Lo < c.box[k].Hi {
				least = interval.Sub(least, interval.Abs(entry))
			}
		}
		curves[r] = least.Lo
		if least.Lo < 0 && c.box[r].Lo < c.box[r].Hi {
			s.entangled = c.depth == 0
			return -inf
		}
	}
	unset, charges := slices.Clone(c.box[count:]), make([]*link, count)
	for k := range unset {
		if l := &s.switches()[k]; l.charge != 0 && unset[k].Lo != unset[k].Hi {
			c.box[count+k], charges[l.reads[0]] = interval.Point(0), l
		}
	}
	at := s.lagrangianAt(c, c.point, true)
	copy(c.box[count:], unset)
	lower := at[0]
	for k, l := range charges {
		least := func(lo, hi float64) interval.Interval {
			return parabola(at[1+k], curves[k], c.point[k], max(lo, c.box[k].Lo), min(hi, c.box[k].Hi))
		}
		if l == nil {
			lower = interval.Add(lower, least(-inf, inf))
			continue
		}
		threshold, amount := s.bounds[l.first+2], s.bounds[l.first+3]
		holds, fails := least(-inf, threshold.Hi), least(threshold.Lo, inf)
		if l.direction < 0 {
			holds, fails = fails, holds
		}
		lower = interval.Add(lower, interval.Min(interval.Add(holds, amount), fails))
	}
	if lower.Has(interval.Partial) {
		return -inf
	}
	return lower.Lo
}

// parabola bounds slope·d + curve·d²/2 from below, with curve ≥ 0, as centre + d goes from lo to hi.
func parabola(slope interval.Interval, curve, centre, lo, hi float64) interval.Interval {
	if lo > hi {
		return interval.Point(inf)
	}
	// By convexity, the tangent at any point will do, and is best at the vertex.
	vertex := lo
	if middleOf(slope) < 0 || curve > 0 {
		vertex = min(max(centre-middleOf(slope)/max(curve, argmin.Tiny), lo), hi)
	}
	at := interval.Action(vertex, vertex)
	d := interval.Sub(at, interval.Point(centre))
	rise := interval.Mul(interval.Point(curve), d)
	value := interval.Mul(d, interval.Add(slope, interval.Mul(interval.Point(0.5), rise)))
	return interval.Add(value, interval.Mul(interval.Add(slope, rise), interval.Sub(interval.Action(lo, hi), at)))
}
