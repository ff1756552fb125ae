package proof

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/reply"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// MostDense is the most unknowns, weights included, whose first-order conditions are spelt out in full.
const MostDense = 300

// sought is the share of its size within which an exact equilibrium is sought, where a cost is not convex.
const sought = 1e-9

// Accuracy gives a distance, in each coordinate, within which an exact equilibrium lies, or NaN. The
// lifted point is a stationary point of the lifted game, close to the profile; see game.Lift.
func (j *Judge) Accuracy(at game.Point, lifted *game.Evaluator, z []float64) float64 {
	gm, none := j.game, math.NaN()
	if !gm.ConvexSets() || slices.ContainsFunc(gm.Cohorts, (*game.Formulas).Opaque) {
		return none
	}
	centre := game.At(at.Episode, z[:gm.Size])
	pinned, allowed, global := j.isolate(centre)
	if !global {
		return none
	}
	var radii []float64
	switch {
	case lifted.Size <= MostDense && (lifted.Size <= 64 || lifted.Size > lifted.Players || lifted.Size > gm.Size):
		radii = newSystem(lifted, at.Episode).enclose(z, pinned, lifted.Singular)
	case lifted.Size == gm.Players:
		radii = encloseCrowd(gm.Evaluator, centre, pinned)
	}
	if radii == nil {
		return none
	}
	accuracy := 0.0
	for k, x := range at.X {
		if allowed != nil && radii[k] > allowed[k] {
			return none
		}
		away := interval.Abs(interval.Sub(interval.Point(x), interval.Point(z[k])))
		accuracy = max(accuracy, interval.Add(away, interval.Point(radii[k])).Hi)
	}
	return accuracy
}

// isolate shows that a stationary point near a profile is an equilibrium. That needs no more where costs
// are convex. Otherwise it holds within the radii, and with the coordinates that a jump pins left alone.
func (j *Judge) isolate(at game.Point) (pinned []bool, radii []float64, global bool) {
	gm, box := j.game, j.game.Box(at.Episode)
	pinned = make([]bool, gm.Size)
	doubted := slices.DeleteFunc(slices.Clone(gm.Cohorts), func(c *game.Formulas) bool { return gm.Shapes[c.Index].Convex == search.Holds })
	if len(doubted) == 0 {
		return pinned, nil, true
	}
	around := gm.Surround(at, nil)
	for _, c := range doubted {
		j.eachPlayer(c.Cohort, at, around, func(s *reply.Searcher, q search.Query, _, member int) bool {
			for d, is := range s.Pinned(q) {
				pinned[c.Group.Position(d, member)] = is
			}
			return true
		})
	}
	radii = make([]float64, gm.Size)
	for k, x := range at.X {
		if !pinned[k] {
			radii[k] = sought * box.Size(k, x) * inside(box, k, x)
		}
	}
	var failed atomic.Bool
	around = gm.Surround(at, radii)
	for _, c := range doubted {
		j.eachPlayer(c.Cohort, at, around, func(s *reply.Searcher, q search.Query, _, member int) bool {
			var ownPins []bool
			var ownRadii []float64
			for d := range c.Own {
				ownPins = append(ownPins, pinned[c.Group.Position(d, member)])
				ownRadii = append(ownRadii, radii[c.Group.Position(d, member)])
			}
			if !s.Isolated(q, ownPins, ownRadii) {
				failed.Store(true)
			}
			return !failed.Load()
		})
	}
	return pinned, radii, !failed.Load()
}

// enclose gives radii within which the conditions hold exactly, or nil. It inflates a box about the point
// until Krawczyk's test passes. A singular game's formulas do not go on beyond its bounds.
func (s *system) enclose(z []float64, pinned []bool, singular bool) []float64 {
	box, radii := spot(z), make([]float64, s.size)
	var free, held []int
	exact := true
	for k, slope := range s.over(s.field, box)[:s.size] {
		switch {
		case k < len(pinned) && pinned[k]:
		case s.pushes(k, z[k], slope) && (!slope.Contains(0) || s.Lo[k] == s.Hi[k]):
			held = append(held, k)
		default:
			free = append(free, k)
			exact = exact && (slope.Magnitude() == 0 || s.pushes(k, z[k], slope))
		}
	}
	if exact {
		return radii
	}
	loose := make([]bool, s.size)
	for range 8 {
		field := s.over(s.field, box)
		holds := !slices.ContainsFunc(held, func(k int) bool { return !s.pushes(k, z[k], field[k]) })
		if !holds || !s.continuous(field, free) || !s.encloseJacobian(box, free) {
			return nil
		}
		image := s.krawczyk(box, z, free, loose)
		if image == nil {
			return nil
		}
		for _, k := range free {
			radii[k] = interval.Sub(image[k], interval.Point(z[k])).Magnitude()
		}
		if within(image, box, free) {
			return radii
		}
		for _, k := range free {
			radius := 2*radii[k] + 1e-15*s.Fine(k, z[k])
			box[k] = interval.Add(interval.Action(z[k], z[k]), interval.Action(-radius, radius))
			loose[k] = box[k].Lo <= s.Lo[k] || box[k].Hi >= s.Hi[k]
			if loose[k] && singular {
				return nil
			}
		}
	}
	return nil
}
