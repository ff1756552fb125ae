package nash

import (
	"math"
	"slices"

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
// coordinates that no bound holds. See Spectrum.
func (s *Solver) ReplySpectrum(p *Point) []complex128 {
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
	smooth := s.game.Worst() <= argmin.Smooth || p.Residual <= 100*n.tolerance()
	if !smooth || s.game.Constrained() || !n.inverse.Factor(n.jacobian, n.free, nil) {
		s.reply(p.X)
		slope = s.replyMap().slope(p.X, slices.Clone(s.replies), n.size)
	}
	return n.spectrum(slope)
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
	if free == nil {
		return []complex128{}
	}
	return Spectrum(func(out, v []float64) {
		clear(n.step)
		for k, at := range free {
			n.step[at] = v[k]
		}
		apply(n.product, n.step)
		for k, at := range free {
			out[k] = n.product[at]
		}
	}, len(free))
}
