package lcp

import "math"

// A wall is a finite bound, with the distance from it and the force that it exerts.
type wall struct {
	unknown int
	// sign is +1 for a lower bound, and −1 for an upper.
	sign         float64
	slack, force float64
	// aim is what the product of the two should become, and the moves are Newton's step toward that.
	aim, slackMove, forceMove float64
}

// interior is the memory of followPath.
type interior struct {
	walls     []wall
	rhs, move []float64
}

const (
	// mostPathSteps is several times what a monotone problem takes.
	mostPathSteps = 60
	// mostShortSteps is how often the path may all but stall, as it does where it has no end.
	mostShortSteps = 5
	// toWall is the most of the way to a wall that one step goes.
	toWall = 0.995
)

// followPath is Mehrotra's predictor-corrector method (1992). The accuracy is that of the mean product of
// slack and force. It ends with the unknowns that press on a bound moved onto it.
func (s *Solver) followPath(accuracy float64) bool {
	in := &s.interior
	s.startInside()
	left, short := 1.0, 0
	for range mostPathSteps {
		gap := in.gap(0)
		if max(gap, left) <= accuracy || math.IsNaN(gap) || !s.factorWithWalls() {
			break
		}
		s.evaluate()
		for k := range in.walls {
			in.walls[k].aim = 0
		}
		centring := math.Pow(in.gap(min(s.direct(), 1))/gap, 3)
		for k := range in.walls {
			w := &in.walls[k]
			w.aim = centring*gap - w.slackMove*w.forceMove
		}
		length := min(toWall*s.direct(), 1)
		if length < 0.1 { // the second-order term misleads, so only centre
			for k := range in.walls {
				in.walls[k].aim = gap / 2
			}
			length = min(0.9*s.direct(), 1)
		}
		if !(length > 0.01) {
			short++
		}
		if !(length > 0) || short > mostShortSteps {
			break
		}
		for k, move := range in.move {
			s.whole[k] += length * move
		}
		for k := range in.walls {
			w := &in.walls[k]
			w.slack += length * w.slackMove
			w.force += length * w.forceMove
		}
		left *= 1 - length
	}
	for _, w := range in.walls {
		if w.slack < w.force && w.sign > 0 {
			s.Step[w.unknown] = s.Lo[w.unknown]
		} else if w.slack < w.force {
			s.Step[w.unknown] = s.Hi[w.unknown]
		}
	}
	return max(in.gap(0), left) <= max(accuracy, 1e-6)
}

func (s *Solver) startInside() {
	in := &s.interior
	if in.move == nil {
		in.rhs = make([]float64, len(s.whole))
		in.move = make([]float64, len(s.whole))
	}
	in.walls = in.walls[:0]
	clear(s.whole)
	clear(s.side)
	clear(in.move)
	for k, lo := range s.Lo {
		hi := s.Hi[k]
		if lo == hi {
			s.side[k] = -1
			continue
		}
		margin := min((hi-lo)/2, 1)
		s.Step[k] = min(max(0, lo+margin), hi-margin)
		for side, slack := range [2]float64{s.Step[k] - lo, hi - s.Step[k]} {
			if slack < inf {
				in.walls = append(in.walls, wall{unknown: k, sign: float64(1 - 2*side), slack: slack, force: 1 / slack})
			}
		}
	}
}

// gap is the mean product of slack and force, after a step of some length.
func (in *interior) gap(length float64) (sum float64) {
	for k := range in.walls {
		w := &in.walls[k]
		sum += (w.slack + length*w.slackMove) * (w.force + length*w.forceMove)
	}
	return sum / float64(max(len(in.walls), 1))
}

func (s *Solver) factorWithWalls() bool {
	for k := range s.Step {
		s.diagonal[k] = s.shift
	}
	for _, w := range s.interior.walls {
		s.diagonal[w.unknown] += w.force / w.slack
	}
	return s.factors.factor(&s.Matrix, s.diagonal, s.side, s.Check)
}

// direct sets the moves toward the walls' aims, and gives the length at which a slack or force reaches 0.
func (s *Solver) direct() float64 {
	in := &s.interior
	for k, slope := range s.slope {
		in.rhs[k] = -slope
	}
	for k := range in.walls {
		w := &in.walls[k]
		in.rhs[w.unknown] += w.sign * w.aim / w.slack
	}
	s.factors.solve(in.move, in.rhs)
	steepest := 0.0
	for k := range in.walls {
		w := &in.walls[k]
		w.slackMove = w.sign * in.move[w.unknown]
		w.forceMove = (w.aim-w.force*w.slackMove)/w.slack - w.force
		if -w.slackMove > steepest*w.slack {
			steepest = -w.slackMove / w.slack
		}
		if -w.forceMove > steepest*w.force {
			steepest = -w.forceMove / w.force
		}
	}
	return 1 / steepest
}
