package nash

import (
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// pinpoint is the last resort. Where costs jump, an equilibrium can be one exact point, such as
// the price that equals cost, that no iteration lands on.
func (s *Solver) pinpoint(x []float64) bool {
	if s.closest == nil || s.game.Constrained() || s.game.Discrete() {
		return false
	}
	if s.roundOff(x, s.closest.X, 6) {
		return true
	}
	if s.game.Worst() != argmin.Unknown || s.game.Size > mostCorners || s.game.Staged {
		return false
	}
	return s.roundOff(x, s.leastGapAlike(), 16)
}

// roundOff tries a profile in round numbers.
func (s *Solver) roundOff(x, near []float64, mostDigits int) bool {
	for digits := 1; digits <= mostDigits; digits++ {
		for k, v := range near {
			x[k], _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64)
		}
		s.game.Project(s.episode, x)
		if s.accept(x) {
			return true
		}
	}
	return false
}

// leastGapAlike minimises the gap among profiles whose actions are all the same number, since
// costs most often jump at a tie.
func (s *Solver) leastGapAlike() []float64 {
	x := slices.Clone(s.closest.X)
	side, level := s.box.Side(0), floats.Sum(x)/float64(len(x))
	place := func(level []float64) {
		kernel.Fill(x, level[0])
		s.game.Project(s.episode, x)
	}
	gap := search.Function{Noise: search.Resolution / 10, Descents: 1, Value: func(level []float64) float64 {
		place(level)
		if !s.reply(x, nil) {
			return inf
		}
		return floats.Max(s.judge.Gains)
	}}
	place(search.Minimize(gap, search.Domain{side}, search.Goal{Work: 600, Check: s.game.Pool.Check}, []float64{level}).Point)
	return x
}
