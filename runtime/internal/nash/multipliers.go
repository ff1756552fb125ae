package nash

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/reply"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// multipliers is the method of multipliers for an equilibrium. It serves where josephy cannot: with numerical
// gradients, kinks that have no weight, global replies, or a Jacobian too large to factor.
type multipliers struct {
	*augmented
	// inner solves the augmented game.
	inner *Solver
	// solution is the last profile that the weights were found to hold.
	solution []float64
}

func (m *multipliers) solvedAt(x []float64) bool { return m != nil && slices.Equal(m.solution, x) }

func (s *Solver) newMultipliers() *multipliers {
	a := newAugmented(s.game.Evaluator, false)
	gm := &reply.Game{Evaluator: a.Evaluator, Stiff: true}
	for _, c := range a.Cohorts {
		shape := reply.Shape{Class: max(s.game.Worst(), argmin.Smooth), Convex: search.Holds}
		if !s.convexSets() {
			shape.Class = argmin.Unknown
		} else if len(c.Own) == 1 {
			shape.Class = max(shape.Class, argmin.Kinked)
		}
		gm.Shapes = append(gm.Shapes, shape)
	}
	return &multipliers{augmented: a, inner: New(gm)}
}

// byMultipliers moves x to an equilibrium, and reports whether the judge has passed it. Unless thorough, it
// makes no global reply on the way. Warm says to start from the last weights.
func (s *Solver) byMultipliers(x []float64, thorough, warm bool) bool {
	if s.multipliers == nil {
		s.multipliers = s.newMultipliers()
	}
	m := s.multipliers
	m.inner.aim(s.episode)
	crowd := s.game.Size > mostDense && s.game.Worst() <= argmin.Smooth && s.convexSets()
	if crowd && s.byDualNewton(x, warm) || s.byPenalties(x, thorough, warm && !crowd) {
		m.solution = append(m.solution[:0], x...)
		return true
	}
	return false
}

func (s *Solver) byPenalties(x []float64, thorough, warm bool) bool {
	m := s.multipliers
	m.sharedPenalty = sharedPenalty
	progress := m.solve(s.at(x), warm, s.newton.tolerance()/100, 0, func(float64) bool { return s.solveAugmented(x, thorough) })
	switch {
	case progress == argmin.Converged:
		return s.closeIn(x)
	case !s.game.Constrained():
	case progress == argmin.Stalled && s.noteBreach(x):
	case s.obstacle == nil:
		s.obstacle = m.inner.obstacle
	}
	return false
}

// solveAugmented moves x to an equilibrium of the augmented game.
func (s *Solver) solveAugmented(x []float64, thorough bool) bool {
	inner, class := s.multipliers.inner, s.game.Worst()
	inner.accepted = nil // the weights have moved
	smooth := class <= argmin.Smooth || class == argmin.Kinked && s.multipliers.hasKinks
	if smooth || !thorough {
		trial := slices.Clone(x)
		if inner.newton.solve(trial, mostNewtonSteps) && inner.trustStationary(trial) {
			copy(x, trial)
			return true
		}
	}
	if !thorough && inner.game.Worst() == argmin.Unknown {
		return inner.newton.proximal(x)
	}
	return inner.attempt(x, thorough)
}

// byDualNewton serves large smooth games. A penalty on a shared constraint would make every player overreact to
// the same excess, so there is next to none, and Newton's method finds its multiplier. X moves only on success.
func (s *Solver) byDualNewton(x []float64, warm bool) bool {
	m, trial := s.multipliers, slices.Clone(x)
	m.sharedPenalty = negligiblePenalty
	progress := m.solve(s.at(trial), warm, s.newton.tolerance()/10, inexactness, m.withShared(s.at(trial)))
	if progress != argmin.Converged || !s.accept(trial) {
		return false
	}
	copy(x, trial)
	return true
}

// withShared gives a method that seeks a fixed point in the profile and the shared multipliers together. Each of
// those answers the excess that the replies leave, and is measured by how far it moves all the players.
func (m *multipliers) withShared(at game.Point) func(accuracy float64) bool {
	size, crowd := len(at.X), math.Sqrt(float64(m.Players))
	shared := slices.DeleteFunc(slices.Clone(m.terms), func(t *term) bool { return !t.shared() })
	unit := func(t *term) float64 { return t.size[0] / t.compliance[0] / crowd }
	extend := func(v []float64, with float64) []float64 {
		return slices.Concat(v, slices.Repeat([]float64{with}, len(shared)))
	}
	replies := m.inner.replyMap()
	joint, z := replies, extend(at.X, 0)
	joint.Box = game.Box{Lo: extend(joint.Lo, 0), Hi: extend(joint.Hi, inf), Units: extend(joint.Units, crowd), Origins: extend(joint.Origins, 0)}
	setShared := func(z []float64) {
		for k, t := range shared {
			t.weight[0] = z[size+k] * unit(t)
		}
		m.setParams()
	}
	image := kernel.Floats(len(z))
	joint.image = func(z, near []float64) []float64 {
		setShared(z)
		replied := replies.image(z[:size], near)
		if replied == nil {
			return nil
		}
		copy(image, replied)
		m.measureExcesses(game.At(at.Episode, image[:size]))
		for k, t := range shared {
			moved := z[size+k] + crowd*t.excess[0]/t.size[0]
			image[size+k] = min(max(moved, joint.Lo[size+k]), joint.Hi[size+k])
		}
		return image
	}
	return func(accuracy float64) bool {
		for k, t := range shared {
			z[size+k] = t.weight[0] / unit(t)
			joint.Lo[size+k], joint.Hi[size+k] = t.Least/unit(t), t.Most/unit(t)
		}
		solved := joint.solve(z, accuracy, &m.inner.newton.krylov)
		setShared(z)
		copy(at.X, z)
		return solved
	}
}

// closeIn has x judged, after closing any tiny distance that the weights left to the replies. All may
// go the whole way under their own constraints, but only a share of it under coupled ones.
func (s *Solver) closeIn(x []float64) bool {
	for _, weight := range [3]float64{1, 1 / float64(s.game.Players), 1} {
		if s.accept(x) {
			return true
		}
		if s.obstacle != nil || s.box.Distance(x, s.judge.Replies) > nearReply {
			return false
		}
		mix(x, s.judge.Replies, weight)
	}
	return s.accept(x)
}
