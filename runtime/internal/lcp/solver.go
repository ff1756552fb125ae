package lcp

import "math"

var inf = math.Inf(1)

// Status is how a problem was solved.
type Status int

// The statuses.
const (
	// Exact says that the active set was found.
	Exact Status = iota
	// Close says that the step is an interior point's.
	Close
	Failed
	// TooFull says that the matrix cannot be factored at a reasonable cost.
	TooFull
)

// Solver finds a Step between Lo and Hi at which each entry of (Matrix + shift)·Step + Q is 0, or pushes
// against a bound. Only the first unknowns have bounds, an entry of Q and the shift: the others are
// defined by their rows. All should be scaled to about 1.
type Solver struct {
	Matrix
	Q, Lo, Hi, Step []float64
	// Allowance adds to the operations that a factorisation may take.
	Allowance float64
	// Check is called now and then, and may fail the computation.
	Check func()

	shift float64
	// side is −1 or +1 for an unknown that is held on its lower or upper bound, and else 0.
	side []int8
	// whole is the Step with the further unknowns.
	whole, slope, diagonal []float64

	factors  factors
	archive  archive
	interior interior
}

// NewSolver makes room for so many unknowns with bounds, and for all.
func NewSolver(bounded, all int, check func()) *Solver {
	s := &Solver{Q: make([]float64, bounded), Lo: make([]float64, bounded), Hi: make([]float64, bounded), Check: check}
	s.whole = make([]float64, all)
	s.slope = make([]float64, all)
	s.diagonal = make([]float64, all)
	s.side, s.Step = make([]int8, all), s.whole[:bounded]
	return s
}

// Solve first tries a guess at the active set, and those near it. If they will not do, it starts from the
// interior, and gets within the given accuracy. The guess is −1 or +1 for an unknown on its lower or upper
// bound, and else 0. The step 0 must lie in the box.
func (s *Solver) Solve(guess []int8, shift, accuracy float64) Status {
	s.Check()
	if !s.ordered {
		s.order, s.ordered = s.minimumDegree(s.Allowance, s.Check), true
	}
	if s.order == nil {
		return TooFull
	}
	s.shift = shift
	for k, side := range guess {
		if side < 0 && s.Lo[k] == -inf || side > 0 && s.Hi[k] == inf {
			side = 0
		}
		s.side[k] = side
	}
	if s.pivot() {
		return Exact
	}
	s.archive.last = nil
	if s.followPath(accuracy) {
		return Close
	}
	return Failed
}

// rounding is how far a bound or a sign may be missed.
const rounding = 1e-14

// patience is how many exchanges in a row may fail to lower the number of unknowns that are wrong.
const patience = 3

// pivot is block principal pivoting (Júdice and Pires, 1994): it solves on an active set, and exchanges all
// unknowns that leave the box or are pulled off their bound.
func (s *Solver) pivot() bool {
	fewest := math.MaxInt
	for left := patience; left >= 0; left-- {
		if !s.solveOnActiveSet() {
			return false
		}
		wrong := s.exchange()
		if wrong == 0 {
			return true
		}
		if wrong < fewest-fewest/8 {
			fewest, left = wrong, patience
		}
	}
	return false
}

// solveOnActiveSet sets the step and the slopes there.
func (s *Solver) solveOnActiveSet() bool {
	factors := s.activeFactors()
	if factors == nil {
		return false
	}
	clear(s.whole)
	for k := range s.Step {
		if s.side[k] < 0 {
			s.Step[k] = s.Lo[k]
		} else if s.side[k] > 0 {
			s.Step[k] = s.Hi[k]
		}
	}
	s.evaluate()
	for k, slope := range s.slope {
		s.slope[k] = -slope
	}
	factors.solve(s.whole, s.slope)
	s.evaluate()
	return true
}

// evaluate sets the slopes at the step.
func (s *Solver) evaluate() {
	clear(s.slope[len(s.Q):])
	for k, q := range s.Q {
		s.slope[k] = q + s.shift*s.Step[k]
	}
	s.addProduct(s.slope, s.whole)
}

// exchange changes the side of the unknowns that are wrong, and counts them.
func (s *Solver) exchange() (wrong int) {
	for k, step := range s.Step {
		side := s.side[k]
		switch {
		case side == 0 && !(step >= s.Lo[k]-rounding) && s.Lo[k] > -inf:
			s.side[k] = -1
		case side == 0 && step > s.Hi[k]+rounding:
			s.side[k] = 1
		case float64(side)*s.slope[k] > rounding && s.Lo[k] < s.Hi[k]:
			s.side[k] = 0
		default:
			continue
		}
		wrong++
	}
	return wrong
}
