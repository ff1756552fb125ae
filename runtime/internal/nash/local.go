package nash

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
)

// linearize evaluates the Jacobian at an equilibrium and marks the coordinates off their bounds.
func (s *Solver) linearize(p *Point) {
	s.aim(p.Episode)
	n := s.newton
	n.evaluate(p.X)
	for k, unit := range s.game.Units() {
		n.free[k] = min(p.X[k]-n.lo[k], n.hi[k]-p.X[k]) > 1e-12*(math.Abs(p.X[k])+unit)
	}
}

// ReplySpectrum gives the eigenvalues of the best replies' Jacobian at an equilibrium, over the
// coordinates that no bound holds. See Spectrum. Rough says that they come from differences.
func (s *Solver) ReplySpectrum(p *Point) (spectrum []complex128, rough bool) {
	s.linearize(p)
	n := s.newton
	slope := func(out, v []float64) {
		clear(out)
		n.jacobian.Apply(out, v, game.OthersPart)
		n.inverse.Solve(out)
		for k := range out {
			out[k] = -out[k]
		}
	}
	// On a kink, under a constraint, or for a player who is indifferent, only replying tells.
	regular := !s.game.Constrained() && n.inverse.Factor(n.jacobian, n.free, nil)
	if regular && s.game.Worst() <= argmin.Smooth {
		return n.spectrum(slope), false
	}
	s.reply(p.X)
	base := slices.Clone(s.replies)
	for k, unit := range s.game.Units() { // a tie that rounding broke
		if math.Abs(base[k]-p.X[k]) > 1e-4*(math.Abs(p.X[k])+unit) {
			base[k] = p.X[k]
		}
	}
	replies := s.replyMap()
	differences := replies.slope(p.X, base, n.size)
	if regular && n.agree(slope, differences, p) {
		return n.spectrum(slope), false
	}
	jumps := false
	spectrum = n.spectrum(func(out, v []float64) {
		differences(out, v)
		size := floats.Norm(v, inf)
		for k, change := range out {
			if jumps = jumps || math.Abs(change)*replies.step > 1e-2*size; math.Abs(change)*replies.step < 1e-12*size {
				out[k] = 0 // the replies' rounding
			}
		}
	})
	if jumps {
		return nil, true
	}
	return spectrum, true
}

// agree compares the Jacobian's slope of the replies with their differences, along one direction.
// A kink can hold a player still even where F happens to vanish, as that of abs does at 0.
func (n *newton) agree(slope, differences operator, p *Point) bool {
	v, exact, seen := make([]float64, len(p.X)), make([]float64, len(p.X)), make([]float64, len(p.X))
	for k, free := range n.free {
		if free {
			v[k] = 1.5 + math.Sin(float64(k*k%8191))
		}
	}
	differences(seen, v)
	floats.Mul(v, n.size)
	n.evaluate(p.X)
	slope(exact, v)
	slack := 1e-3
	if n.game.Numeric { // sampled replies have only half the digits
		slack = 0.1
	}
	for k, free := range n.free {
		if free && !(math.Abs(exact[k]/n.size[k]-seen[k]) <= slack*(0.1+math.Abs(seen[k]))) {
			return false
		}
	}
	return true
}

// FieldSpectrum gives the eigenvalues of the Jacobian of F in the same way.
func (s *Solver) FieldSpectrum(p *Point) []complex128 {
	s.linearize(p)
	return s.newton.spectrum(func(out, v []float64) {
		clear(out)
		s.newton.jacobian.Apply(out, v, game.Whole)
	})
}

func (n *newton) spectrum(apply operator) []complex128 {
	var free []int
	for k, is := range n.free {
		if is {
			free = append(free, k)
		}
	}
	return restrictedSpectrum(apply, len(n.free), free)
}
