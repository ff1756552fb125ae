package nash

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/crew"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// sameEquilibrium is how close, relative to the actions' sizes, two equilibria count as one.
const sameEquilibrium = 1e-6

// All gives the distinct equilibria found from many starts, and the number of starts. Newton's
// method is drawn to unstable equilibria as much as to stable ones.
func (s *Solver) All(episode int) (found []*Point, starts int) {
	gm := s.game
	if starts = 1200; gm.Size > fewCoordinates {
		starts = max(36_000/gm.Size, 4)
	}
	s.aim(episode)
	var tried [][]float64 // stationary points already judged
	same := func(a, b []float64) bool {
		for k, unit := range gm.Units() {
			if math.Abs(a[k]-b[k]) > sameEquilibrium*(math.Abs(a[k])+unit) {
				return false
			}
		}
		return true
	}
	searched := gm.Best().Searched() // as of the last new find
	keep := func(x []float64) {
		if !slices.ContainsFunc(found, func(p *Point) bool { return same(p.X, x) }) {
			found, searched = append(found, s.finish(x)), gm.Best().Searched()
		}
	}
	polish := func(from []float64, solve func(x []float64, steps int) bool) {
		x := slices.Clone(from)
		if solve(x, 30) && !slices.ContainsFunc(tried, func(known []float64) bool { return same(known, x) }) {
			if tried = append(tried, x); s.verify(x) {
				keep(x)
			}
		}
	}
	x := kernel.Floats(gm.Size)
	for k := 0; k < starts && !s.hopeless(); k++ {
		gm.Crew.Report("searching for equilibria", k, starts)
		if k == 0 {
			copy(x, gm.Start())
			gm.Project(episode, x)
		} else {
			s.scatter(x, k)
		}
		if !gm.Constrained() {
			if polish(x, s.newton.solve); gm.Worst() == argmin.Unknown && k%2 == 0 {
				polish(x, func(x []float64, steps int) bool { return s.newton.solveOnFace(x, steps, k%4 == 0) })
			}
		}
		// Once global replies have long found nothing new, the dear methods stop, and then the cheap.
		spent := gm.Best().Searched() - searched
		if gm.Constrained() || spent < searchWork && (k%(1+starts/20) == 0 || gm.Worst() >= argmin.Kinked && gm.Size <= 4 && k%4 == 0) {
			if s.attempt(x, k == 0) {
				keep(x)
			}
		} else if gm.Worst() >= argmin.Kinked && spent < 3*searchWork/2 { // replies lead into the wells that are global
			for round := 0; round < 2+k%3 && s.reply(x); round++ {
				if k%2 == 1 && gm.Players <= 6 { // rivals who reply at once may keep entering and leaving together
					s.letSomeReply(x, round)
				} else {
					copy(x, s.replies)
				}
			}
			polish(x, s.newton.solve)
		}
	}
	if s.hopeless() {
		crew.Fail(s.obstacle)
	}
	if found == nil && s.pinpoint(x) {
		keep(x)
	}
	return found, starts
}
