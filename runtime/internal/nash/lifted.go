package nash

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// lifted is the first-order conditions of a game, in its actions and weights together.
type lifted struct {
	game.Lifted
	original *game.Evaluator
	// z is the last point, and solved says that it is a solution of the episode.
	z       []float64
	solved  bool
	episode int
	// smooth says that every kink has a weight.
	smooth bool

	// These are made on demand.
	josephy *josephy
	newton  *newton
}

func newLifted(gm *game.Evaluator) *lifted {
	l := &lifted{Lifted: gm.Lift(), original: gm}
	l.z, l.smooth = kernel.Floats(l.Size), l.Smooth()
	return l
}

// lift gives those of the solver's game, at its present parameters.
func (s *Solver) lift() *lifted {
	if s.lifted == nil {
		s.lifted = newLifted(s.game.Evaluator)
	}
	s.lifted.SetParams(s.game.Inputs.Params)
	return s.lifted
}

// weighted reports whether an equilibrium is sought together with weights.
func (s *Solver) weighted() bool {
	gm := s.game
	if gm.Discrete() || gm.Numeric {
		return false
	}
	if gm.Size > mostLifted.Get() && gm.Worst() <= argmin.Smooth && s.convexSets() {
		return false
	}
	return gm.Constrained() || s.hasVectorKinks() && s.lift().Weights != nil
}

// sparse gives the method for an episode.
func (l *lifted) sparse(episode int) *josephy {
	if l.josephy == nil {
		l.josephy = newJosephy(&l.Lifted, l.original)
	}
	l.josephy.aim(episode)
	return l.josephy
}

func (l *lifted) dense() *newton {
	if l.newton == nil {
		l.newton = newNewton(l.Evaluator, mostFactored)
	}
	return l.newton
}

// solveLifted moves x to where the first-order conditions hold. Onward says to try first from the
// weights of the last episode.
func (s *Solver) solveLifted(x []float64, onward bool) bool {
	l := s.lift()
	onward = onward && l.solved
	l.solved, l.episode = false, s.episode
	if onward {
		copy(l.z, x)
		l.solved = l.sparse(s.episode).follow(l.z)
	}
	if !l.solved {
		l.place(l.z, x, nil)
		l.solved = s.solveAfresh(l.sparse(s.episode), l.z)
	}
	if l.solved {
		copy(x, l.z)
	}
	return l.solved
}

func (s *Solver) solveAfresh(n *josephy, z []float64) bool {
	if !s.convexSets() {
		n.approach(z)
	}
	return n.solve(z, s.isConvex())
}

// followLeads is solveLifted until the result is accepted.
func (s *Solver) followLeads(x []float64, _ bool) bool {
	for range mostLeads {
		if !s.solveLifted(x, false) {
			return false
		}
		if s.accept(x) {
			return true
		}
		if s.lead == nil {
			return false
		}
		copy(x, s.lead)
		s.lead = nil
	}
	return false
}

// polish finds the multipliers of a profile that was accepted without its weights and, if it can, the last
// digits of both.
func (s *Solver) polish(x []float64) {
	p := s.accepted
	if s.multipliers.solvedAt(x) {
		p.Multipliers = s.multipliers.ofConstraints()
	} else {
		p.Multipliers = s.ownMultipliers(x)
	}
	if !s.weighted() || s.game.Size > mostDense {
		return
	}
	l := s.lift()
	l.place(l.z, x, p.Multipliers)
	l.episode = s.episode
	l.solved = l.refine(p, l.z)
	l.solved = l.solved && s.accept(l.z[:len(x)])
	if l.solved {
		copy(x, l.z)
	}
}

// place makes a lifted point of a profile and, if there are any, its multipliers.
func (l *lifted) place(z, x []float64, multipliers [][]float64) {
	copy(z, x)
	for _, w := range l.Weights {
		if w.Constraint >= 0 && multipliers != nil {
			copy(w.In(z), multipliers[0])
			multipliers = multipliers[1:]
		} else {
			clear(w.In(z))
		}
	}
}

func (l *lifted) solvedAt(episode int, x []float64) bool {
	return l != nil && l.solved && l.episode == episode && slices.Equal(l.z[:len(x)], x)
}

// field is F at the last solution.
func (l *lifted) field() []float64 {
	l.josephy.Evaluate(game.At(l.episode, l.z))
	return l.josephy.F
}

// point lifts an equilibrium. Newton's method finds the kinks' weights, and the last digits.
func (l *lifted) point(p *Point) []float64 {
	z := kernel.Floats(l.Size)
	l.place(z, p.X, p.Multipliers)
	if refined := slices.Clone(z); l.refine(p, refined) {
		return refined
	}
	return z
}

// refine moves z to a solution, and reports whether that is still the same equilibrium.
func (l *lifted) refine(p *Point, z []float64) (same bool) {
	switch {
	case l.Weights != nil && !l.Numeric:
		same = l.sparse(p.Episode).solve(z, true)
	case l.Size <= mostFactored:
		l.dense().aim(p.Episode)
		same = l.dense().finish(z)
	}
	return same && l.original.Box(p.Episode).Distance(p.X, z) <= sameEquilibrium
}
