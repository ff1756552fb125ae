package search

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// The bounds in this file are those of the Lagrangian, with the searcher's weights, about a cell's point.

func (s *searcher) weighted() *lagrangian {
	if s.lagrangian == nil {
		s.lagrangian = s.newLagrangian(&s.given)
	}
	return s.lagrangian
}

func (l *lagrangian) hasKinks() bool {
	return slices.ContainsFunc(l.roles, func(r argmin.Role) bool { return r.Constraint < 0 })
}

// borrowWeights takes those of the best point, for the constraints that may bind in a cell and the kinks.
func (s *searcher) borrowWeights() {
	s.weights = append(s.weights[:0], s.best.weights...)
	linked := slices.Contains(s.binding, true)
	for k := range s.weights {
		at := s.lagrangian.roles[k].Constraint
		if at >= 0 && (!linked || at < len(s.Constraints) && !s.binding[at]) {
			s.weights[k] = 0
		}
	}
}

// sign is the factor that makes a switch's excess a constraint in a cell.
func (s *searcher) sign(c *cell, k int) float64 {
	state := c.box[s.count()+k]
	if state.Lo != state.Hi || state.Lo == 0 && s.switches()[k].op == graph.Equal {
		return 0
	}
	return 2*state.Lo - 1
}

// weigh lists the Lagrangian's leaves that follow a cell's sides.
func (s *searcher) weigh(c *cell, withCost bool) []interval.Interval {
	s.weighing = s.weighing[:0]
	for k, role := range s.weighted().roles {
		weight := 0.0
		if k < len(s.weights) && math.Abs(s.weights[k]) < inf {
			weight = min(max(s.weights[k], role.Least), role.Most)
		}
		s.weighing = append(s.weighing, interval.Action(weight, weight))
	}
	for k := range s.switches() {
		s.weighing = append(s.weighing, interval.Point(s.sign(c, k)))
	}
	return append(s.weighing, interval.Point(graph.Truth(withCost)))
}

// lagrangianAt encloses the value and the gradient at a point, over the cell's switches.
func (s *searcher) lagrangianAt(c *cell, point []float64, withCost bool) []interval.Interval {
	copy(s.spot, c.box)
	for k, x := range point {
		s.spot[k] = interval.Action(x, x)
	}
	s.work += s.weighted().slopes.main.Cost()
	return s.lagrangian.slopes.over(s.spot, s.weigh(c, withCost))
}

// plane is the least of a value plus slopes times the way from a cell's point.
func plane(c *cell, value interval.Interval, slopes []interval.Interval) float64 {
	if value.Has(interval.Rough) {
		return -inf
	}
	for k, x := range c.point {
		value = interval.Add(value, interval.Mul(slopes[k], interval.Sub(c.box[k], interval.Action(x, x))))
	}
	return value.Lo
}

// tangent bounds a convex cell by its tangent plane. Without the cost, a bound above 0 shows that the
// links cannot be met (Farkas).
func (s *searcher) tangent(c *cell, withCost bool) float64 {
	at := s.lagrangianAt(c, c.point, withCost)
	return plane(c, at[0], at[1:])
}

// leastCurvature encloses the Hessian and the gradient over a cell, and bounds the curvature from below over the
// variables that move there. That is −∞ where a slope may jump.
func (s *searcher) leastCurvature(c *cell) float64 {
	box := c.box
	if s.count() > MostCurved || !s.encloseHessian(c, box) {
		s.hessian = s.hessian[:0]
		return -inf
	}
	if slices.ContainsFunc(s.hessian[s.count()*s.count():], func(z interval.Interval) bool { return z.Has(interval.Rough) }) {
		return -inf
	}
	s.free = s.free[:0]
	for k := range s.Variables {
		if box[k].Lo < box[k].Hi {
			s.free = append(s.free, k)
		}
	}
	s.curvature.Set(s.hessian[:s.count()*s.count()], s.free, box)
	return s.curvature.Least
}

func (s *searcher) encloseHessian(c *cell, box []interval.Interval) bool {
	l := s.weighted()
	if s.count() > mostHessian || s.count()*l.slopes.main.Cost() > s.Work {
		return false
	}
	if l.hessian == nil {
		l.hessian = s.newHessian(&s.given, l)
	}
	s.work += l.hessian.main.Cost() + s.count()*s.count()*s.count()/4
	s.hessian = append(s.hessian[:0], l.hessian.over(box, s.weigh(c, true))...)
	return true
}

// boundNearby bounds a convex cell from a small box around its point, where it curves strictly upward.
// A convex function that is least inside that box is least there in the whole cell, however wide.
func (s *searcher) boundNearby(c *cell) float64 {
	count := s.count()
	for _, share := range nearbyShares {
		copy(s.near, c.box)
		for k, x := range c.point {
			radius := share * s.domain[k].Size(x)
			s.near[k].Lo = max(x-radius, c.box[k].Lo)
			s.near[k].Hi = min(x+radius, c.box[k].Hi)
		}
		if !s.encloseHessian(c, s.near) {
			break
		}
		s.free = s.free[:0]
		for k, x := range c.point {
			slope := s.hessian[count*count+k]
			held := x == c.box[k].Lo && (slope.Lo > 0 || x == c.box[k].Hi) || x == c.box[k].Hi && slope.Hi < 0
			if !held {
				s.free = append(s.free, k)
			}
		}
		s.curvature.Set(s.hessian[:count*count], s.free, s.near)
		if !(s.curvature.Least > 0) {
			continue
		}
		at, squares := s.lagrangianAt(c, c.point, true), 0.0
		for place, k := range s.free {
			squares += math.Pow(at[1+k].Magnitude()*s.curvature.Scale[place], 2)
		}
		inside := !at[0].Has(interval.Rough)
		for place, k := range s.free {
			inside = inside && 4*math.Sqrt(squares)/s.curvature.Least*s.curvature.Scale[place] < share*s.domain[k].Size(c.point[k])
		}
		if inside {
			return interval.Sub(at[0], interval.Point(upward*squares/(2*s.curvature.Least))).Lo
		}
	}
	return -inf
}

// taylor bounds any cell by the mean-value form and, given the least curvature just
// found, to second order.
func (s *searcher) taylor(c *cell, least float64) float64 {
	at, count := s.lagrangianAt(c, c.point, true), s.count()
	lower := -inf
	if len(s.hessian) > 0 {
		lower = plane(c, at[0], s.hessian[count*count:])
	}
	if len(s.hessian) == 0 || s.lagrangian.hasKinks() {
		lower = max(lower, plane(c, s.survey.over(s.spot, nil)[0], s.bounds[1:]))
	}
	if least == -inf || at[0].Has(interval.Rough) {
		return lower
	}
	fall := 0.0
	for place, k := range s.free {
		curve := least / s.curvature.Scale[place] / s.curvature.Scale[place]
		fall += max(parabolaFall(at[1+k].Lo, curve, c.box[k].Hi-c.point[k]), parabolaFall(-at[1+k].Hi, curve, c.point[k]-c.box[k].Lo))
	}
	if math.IsNaN(fall) {
		return lower
	}
	return max(lower, interval.Sub(at[0], interval.Point(upward*fall)).Lo)
}

// parabolaFall is how far below 0 slope·d + curve·d²/2 goes, for d from 0 to reach.
func parabolaFall(slope, curve, reach float64) float64 {
	if curve > 0 {
		reach = min(reach, max(-slope, 0)/curve)
	}
	rise, arc := slope*reach, curve*reach*reach/2
	return max(-(rise+arc)+(upward-1)*(math.Abs(rise)+math.Abs(arc)), 0)
}
