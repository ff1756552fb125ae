package nash

import (
	"cmp"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
)

// pinpoint is the last resort. Where costs jump, an equilibrium can be one exact point, such as
// the price that equals cost, that no iteration lands on.
func (s *Solver) pinpoint(x []float64) bool {
	if s.closest == nil || s.game.Constrained() {
		return false
	}
	return s.roundOff(x, s.closest.X, 6) || s.game.Worst() == argmin.Unknown && s.game.Size <= 12 && s.roundOff(x, s.leastGapAlike(), 16)
}

// roundOff tries a profile in round numbers.
func (s *Solver) roundOff(x, near []float64, mostDigits int) bool {
	for digits := 1; digits <= mostDigits; digits++ {
		for k, v := range near {
			x[k], _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64)
		}
		if s.game.Project(s.episode, x); s.verify(x) {
			return true
		}
	}
	return false
}

// leastGapAlike minimises the gap among profiles whose actions are all the same number, since
// costs most often jump at a tie.
func (s *Solver) leastGapAlike() []float64 {
	x := slices.Clone(s.closest.X)
	gap := func(level float64) [2]float64 {
		for k := range x {
			x[k] = level
		}
		if s.game.Project(s.episode, x); !s.reply(x) {
			return [2]float64{inf, level}
		}
		return [2]float64{floats.Max(s.gains), level}
	}
	unit := s.game.Units()[0]
	from, to := s.game.Cover(s.newton.lo[0], s.newton.hi[0], unit)
	level := floats.Sum(x) / float64(len(x))
	gap(argmin.GoldenSection(min(from, level), level, max(to, level), unit, gap, func(a, b [2]float64) int { return cmp.Compare(a[0], b[0]) })[1])
	return x
}
