package search

import "math"

// Sequence gives low-discrepancy points of the unit cube: Roberts' additive recurrence, whose
// steps are the powers of a generalised golden ratio. It needs no table and has no last point.
type Sequence struct{ point, steps []float64 }

// NewSequence starts a sequence in the given number of dimensions.
func NewSequence(dimensions int) *Sequence {
	ratio := 2.0
	for range 30 {
		ratio = math.Pow(1+ratio, 1/float64(min(dimensions, 6)+1))
	}
	s := &Sequence{make([]float64, dimensions), make([]float64, dimensions)}
	for d := range s.steps {
		s.point[d], s.steps[d] = 0.5, math.Pow(ratio, -float64(d+1))
		if d >= 6 {
			// Higher powers lie too close together; these roots have no small common measure.
			_, s.steps[d] = math.Modf(1e3 * math.Sqrt(float64(d)+1/math.Pi))
		}
	}
	return s
}

// Next is the next point, valid until the call after.
func (s *Sequence) Next() []float64 {
	for d, step := range s.steps {
		s.point[d] += step
		if s.point[d] >= 1 {
			s.point[d]--
		}
	}
	return s.point
}

// Samples calls visit for count points of the unit cube: the lowest and highest corners and the
// centre, then other corners and low-discrepancy points in turn.
func Samples(dimensions, count int, visit func(point []float64)) {
	point := make([]float64, dimensions)
	inside := NewSequence(dimensions)
	corners := NewSequence(dimensions)
	for k := range count {
		switch corner := k / 3; {
		case k < 3:
			for d := range point {
				point[d] = [3]float64{0, 1, 0.5}[k]
			}
		case k%3 != 0 || dimensions < 30 && corner >= 1<<dimensions-1:
			copy(point, inside.Next())
		case dimensions < 30 && 1<<dimensions <= count/3+1:
			for d := range point {
				point[d] = float64(corner >> d & 1)
			}
		default:
			for d, share := range corners.Next() {
				point[d] = math.Round(share)
			}
		}
		visit(point)
	}
}
