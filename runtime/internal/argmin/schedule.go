package argmin

import "math"

// This file is the outer loop of the method of multipliers (Hestenes and Powell), for one player's reply, a
// game and a planner alike: solve the augmented Lagrangian on the box, move the weights, and raise the penalty
// where that was slow. It needs no feasible start and no independent constraints. Where no point is feasible,
// it ends at the one that breaks them least.

// Progress is how the method stands after an update of the weights.
type Progress int

// Stalled says that the highest penalty no longer helps, so that the constraints may be impossible to meet.
const (
	Going Progress = iota
	Converged
	Stalled
)

// A Schedule sets the penalty and the rounding of kinks for one problem, and decides when to stop. A residual
// is how far the point is from feasible and complementary, relative to each constraint's size.
type Schedule struct {
	// Accuracy is the residual to reach. One up to Noise will do once it stops falling.
	Accuracy, Noise float64
	// FinestRadius is where Radius ends, and FirstRadius if no kink is rounded.
	FinestRadius float64

	// Strength multiplies the first penalties, Radius is that of Rounder, and Residual is the last one.
	Strength, Radius, Residual float64
}

// Begin starts a run.
func (s *Schedule) Begin() {
	s.Strength = 1
	s.Radius = FirstRadius
	s.Residual = inf
}

// Next takes the residual of an update.
func (s *Schedule) Next(residual float64) Progress {
	progress := s.adjustPenalty(residual, residual/s.Residual)
	s.Residual = residual
	if s.Radius > s.FinestRadius {
		s.Radius /= scheduleFactor
		return Going
	}
	return progress
}

func (s *Schedule) adjustPenalty(residual, rate float64) Progress {
	halved := rate <= 0.5
	// Where only one point meets a curved constraint, no multiplier will do, but each raise still helps.
	capped := s.Strength >= utmostStrength || s.Strength >= mostStrength && !halved
	// Close to the noise, a higher penalty would spoil the multipliers.
	blurred := residual <= noiseMargin*s.Noise && halved && s.Strength < mostStrength
	switch {
	case residual <= s.Accuracy, residual <= s.Noise && !halved:
		return Converged
	case math.IsNaN(residual), capped && rate > stalledRate:
		return Stalled
	case rate > slowRate && !capped && !blurred:
		s.Strength *= scheduleFactor
	}
	return Going
}

// Shrunk reports whether some constraint has become so much smaller, as after a start in the middle of a wide
// box, that its residual was measured against the wrong size.
func Shrunk(before, after []float64) bool {
	for k, size := range before {
		if size > mostShrinkage*after[k] {
			return true
		}
	}
	return false
}

// Alternate runs rounds of a solve and an update while they are going, and begins again if a constraint has shrunk.
func Alternate(begin func(), round func() (going bool), shrunk func() bool) {
	for run := 1; ; run++ {
		begin()
		for range mostUpdates {
			if !round() {
				break
			}
		}
		if run == mostRuns || !shrunk() {
			return
		}
	}
}
