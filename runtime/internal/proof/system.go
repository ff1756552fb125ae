package proof

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// A system encloses the first-order conditions of a small game on a box.
type system struct {
	game.Box
	joint *game.Joint
	size  int
	// owners gives the player of each coordinate.
	owners []int
	// field encloses F and then the costs, and slopes the entries of its Jacobian that are not always 0.
	field, slopes *kernel.Enclosure
	entries       [][2]int
	leaves        []interval.Interval
	// jacobian is that of the last step, and work counts operations.
	jacobian []interval.Interval
	work     int
}

func newSystem(gm *game.Evaluator, episode int) *system {
	s := &system{Box: gm.Box(episode), joint: gm.Joint(), size: gm.Size, leaves: make([]interval.Interval, gm.Size+1)}
	g, variables := gm.Graph, graph.Leaves(s.joint.Variables)
	derive := g.Exact(variables)
	var field, slopes []graph.Node
	for row := range gm.Size {
		gr, _, member := gm.Locate(row)
		s.owners = append(s.owners, gr.FirstPlayer+member)
		field = append(field, g.Dense(g.Exact(variables[row:][:1])(s.joint.Costs[s.owners[row]]), 1)[0])
		for _, partial := range derive(field[row]) {
			s.entries = append(s.entries, [2]int{row, int(partial.Var)})
			slopes = append(slopes, partial.Slope)
		}
	}

	variables = append(variables, g.Episode())
	s.field = kernel.NewEnclosure(g, variables, append(field, s.joint.Costs...)).Bind(gm.Inputs)
	s.slopes = kernel.NewEnclosure(g, variables, slopes).Bind(gm.Inputs)
	s.leaves[gm.Size] = interval.Whole(episode, episode)
	s.jacobian = make([]interval.Interval, gm.Size*gm.Size)
	return s
}

func (s *system) over(e *kernel.Enclosure, box []interval.Interval) []interval.Interval {
	copy(s.leaves, box)
	s.work += e.Cost()
	return e.Over(s.leaves)
}

func spot(x []float64) []interval.Interval {
	box := make([]interval.Interval, len(x))
	for k, v := range x {
		box[k] = interval.Action(v, v)
	}
	return box
}

func middle(z interval.Interval) float64 { return z.Lo + (z.Hi-z.Lo)/2 }

// encloseJacobian reports whether the given rows of it are bounded over a box.
func (s *system) encloseJacobian(box []interval.Interval, rows []int) bool {
	for k, z := range s.over(s.slopes, box) {
		s.jacobian[s.entries[k][0]*s.size+s.entries[k][1]] = z
	}
	for _, r := range rows {
		for _, k := range rows {
			if z := s.jacobian[r*s.size+k]; z.Magnitude() == inf || z.Has(interval.Partial) {
				return false
			}
		}
	}
	return true
}

// krawczyk maps a box to one that holds all its solutions of F = 0 in the free coordinates, or gives
// nil. If that lies in the interior of the box, there is exactly one. F must be continuous on the box,
// whose Jacobian has just been enclosed.
//
// A loose coordinate may end on a bound. Its equation is x = clamp(x − γF), whose slope lies between
// those of its two cases.
func (s *system) krawczyk(box []interval.Interval, centre []float64, free []int, loose []bool) []interval.Interval {
	n, at := len(free), spot(centre)
	field := s.over(s.field, at)
	residual := make([]interval.Interval, n)
	matrix := make([]interval.Interval, n*n)
	inverse := make([]float64, n*n)
	for a, r := range free {
		row := matrix[a*n:][:n]
		residual[a] = field[r]
		for b, k := range free {
			row[b] = s.jacobian[r*s.size+k]
		}
		if loose != nil && loose[r] {
			gamma := interval.Point(1 / max(row[a].Magnitude(), 1e-100))
			target := interval.Sub(at[r], interval.Mul(gamma, field[r]))
			residual[a] = interval.Sub(at[r], interval.Min(interval.Max(target, interval.Point(s.Lo[r])), interval.Point(s.Hi[r])))
			for b := range row {
				row[b] = interval.Hull(interval.Mul(gamma, row[b]), interval.Point(graph.Truth(a == b)))
			}
		}
		for b, z := range row {
			inverse[a*n+b] = middle(z)
		}
	}
	s.work += n * n * n
	if !invert(inverse, n) {
		return nil
	}
	image, row := slices.Clone(box), make([]interval.Interval, n)
	for a, r := range free {
		step := interval.Point(0)
		clear(row)
		row[a] = interval.Point(1)
		for m, y := range inverse[a*n:][:n] {
			step = interval.Sub(step, interval.Mul(interval.Point(y), residual[m]))
			for b, z := range matrix[m*n:][:n] {
				if z.Lo != 0 || z.Hi != 0 {
					row[b] = interval.Sub(row[b], interval.Mul(interval.Point(y), z))
				}
			}
		}
		for b, k := range free {
			step = interval.Add(step, interval.Mul(row[b], interval.Sub(box[k], at[k])))
		}
		image[r] = interval.Add(at[r], step)
		image[r].Flags = interval.Action(0, 0).Flags
	}
	return image
}

// invert needs no rigour: any matrix will do as the preconditioner.
func invert(a []float64, n int) bool {
	pivots := make([]int, n)
	if !(gonum.Implementation{}).Dgetf2(n, n, a, n, pivots) || !(gonum.Implementation{}).Dgetri(n, a, n, pivots, make([]float64, n), n) {
		return false
	}
	return !slices.ContainsFunc(a, func(x float64) bool { return math.IsNaN(x - x) })
}

// within reports whether one box lies in the interior of another, over some coordinates.
func within(inner, outer []interval.Interval, coordinates []int) bool {
	return !slices.ContainsFunc(coordinates, func(k int) bool { return !(outer[k].Lo < inner[k].Lo && inner[k].Hi < outer[k].Hi) })
}

// continuous reports whether the given rows of an enclosure of the field, and their players' costs, are.
func (s *system) continuous(field []interval.Interval, rows []int) bool {
	return !slices.ContainsFunc(rows, func(r int) bool { return field[r].Has(interval.Rough) || field[s.size+s.owners[r]].Has(interval.Rough) })
}

// pushes reports whether a coordinate is on a bound, and its slope surely does not lead off it.
func (s *system) pushes(k int, x float64, slope interval.Interval) bool {
	return x == s.Lo[k] && (slope.Lo >= 0 || x == s.Hi[k]) || x == s.Hi[k] && slope.Hi <= 0
}

// SmoothAt reports whether a small game surely has no kink or jump close to a point.
func SmoothAt(gm *game.Evaluator, at game.Point) bool {
	if gm.Size > MostDense {
		return false
	}
	s, box := newSystem(gm, at.Episode), spot(at.X)
	for k, x := range at.X {
		radius := sought * s.Size(k, x)
		box[k] = interval.Action(x-radius, x+radius)
	}
	return !slices.ContainsFunc(s.over(s.field, box), func(z interval.Interval) bool { return z.Has(interval.Rough) })
}
