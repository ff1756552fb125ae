package nash

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// linearize evaluates the Jacobian at an equilibrium, as newton.classify does.
func (s *Solver) linearize(p *Point) (degenerate []bool) {
	s.aim(p.Episode)
	return s.newton.classify(p.X)
}

// clippedRate is the most that replies enlarge a disturbance which stays in the box, where some
// coordinates are on a bound with no slope and so are clipped to it. It is NaN if that is undecided.
func (n *newton) clippedRate(slope operator, x []float64, degenerate []bool) float64 {
	const steps = 200
	inward := make([]float64, len(x))
	for k, is := range degenerate {
		if is {
			inward[k] = math.Copysign(1, (n.Hi[k]-x[k])-(x[k]-n.Lo[k]))
		}
	}
	clip := func(v []float64) {
		n.dropHeld(v)
		for k, sign := range inward {
			if v[k]*sign < 0 {
				v[k] = 0
			}
		}
	}
	rate := 0.0
	for trial := range 2 * min(len(x)+1, 16) {
		v := scattered(len(x))
		for k := range v {
			moves := trial < 2 || k%15 == trial/2-1 // all of them, or one class
			sign := cmp.Or(inward[k], float64(1-2*(trial&1)))
			v[k] *= n.size[k] * sign * graph.Truth(moves)
		}
		clip(v)
		rate = max(rate, lateGrowth(func(out, v []float64) { slope(out, v); clip(out) }, v, steps))
	}
	if rate > 1 || len(x) > mostDense {
		return rate
	}
	// No disturbance grows faster than under the sizes of the entries that clipping can let through.
	largest := mat.NewDense(len(x), len(x), nil)
	for k := range x {
		v, column := make([]float64, len(x)), largest.RawRowView(k)
		v[k] = cmp.Or(inward[k], 1) * graph.Truth(n.free[k])
		slope(column, v)
		n.dropHeld(column)
		if degenerate[k] {
			clip(column)
		}
		for r, entry := range column {
			column[r] = math.Abs(entry)
		}
	}
	switch bound := Radius(Eigenvalues(largest)); {
	case bound <= 1.01*rate:
		return bound
	case bound < 1:
		return rate
	}
	return math.NaN()
}

// ReplySpectrum gives the eigenvalues of the best replies' Jacobian at an equilibrium, over the
// coordinates that no bound holds. See spectrumOf. Rough says that they come from differences.
func (s *Solver) ReplySpectrum(p *Point) (spectrum []complex128, rough bool) {
	if s.game.Discrete() {
		return []complex128{cmplx.NaN()}, true
	}
	if s.game.Worst() != argmin.Unknown && (s.game.Constrained() || s.game.Worst() == argmin.Kinked) {
		if spectrum := s.tangentSpectrum(p); spectrum != nil {
			return spectrum, false
		}
	}
	degenerate, n := s.linearize(p), s.newton

	slope := n.replySlope(func(out, v []float64) { n.jacobian.Apply(out, v, game.OthersPart) })
	// On a kink, under a constraint, or for a player who is indifferent, only replying tells.
	regular := !s.game.Constrained() && n.inverse.Factor(n.jacobian, n.free, nil)
	if regular && slices.Contains(degenerate, true) && s.game.Smooth() {
		return []complex128{complex(n.clippedRate(slope, p.X, degenerate), 0)}, true
	}
	if regular && s.game.Worst() <= argmin.Smooth {
		return n.replySpectrum(), false
	}
	s.reply(p.X, nil)
	base := slices.Clone(s.judge.Replies)
	for k, x := range p.X { // a tie that rounding broke
		if math.Abs(base[k]-x) > nearReply*n.Size(k, x) {
			base[k] = p.X[k]
		}
	}
	replies := s.replyMap()
	if s.game.Worst() == argmin.Unknown {
		replies.step = max(replies.step, searchedStep)
	}
	if s.game.Staged {
		replies.step = max(replies.step, stagedStep)
	}
	differences := replies.slope(p.X, base, n.size)
	if regular && n.agree(slope, differences, p) {
		return n.replySpectrum(), false
	}
	jumps := false
	spectrum = n.spectrum(func(out, v []float64) {
		differences(out, v)
		size := floats.Norm(v, inf)
		for k, change := range out {
			jumps = jumps || math.Abs(change)*replies.step > jumpShare*size
			if math.Abs(change)*replies.step < replyRounding*size {
				out[k] = 0
			}
		}
	})
	if jumps && s.hasVectorKinks() { // it may only be another of many best replies
		return []complex128{cmplx.NaN()}, true
	}
	if jumps {
		return nil, true
	}
	// Searched replies that do not jump stay in their wells, where first-order conditions hold.
	if s.game.Worst() == argmin.Unknown && s.game.Constrained() && s.game.Smooth() {
		if exact := s.tangentSpectrum(p); exact != nil {
			return exact, false
		}
	}
	if rate, kinked := n.kinkedRate(differences); kinked {
		return []complex128{complex(rate, 0)}, true
	}
	return spectrum, true
}

// tangentSpectrum is ReplySpectrum by the implicit function theorem, or nil where that does not apply.
func (s *Solver) tangentSpectrum(p *Point) []complex128 {
	shared := p.Multipliers[len(p.Multipliers)-len(s.game.Shared):]
	if s.game.Size > mostDense || slices.ContainsFunc(shared, func(multiplier []float64) bool { return multiplier[0] != 0 }) {
		return nil
	}
	if tangent := s.Tangent(p); tangent != nil {
		return tangent.replySpectrum()
	}
	return nil
}

// kinkedRate serves replies that answer a disturbance and its opposite differently, and so have no
// Jacobian. It follows both until their growth has settled.
func (n *newton) kinkedRate(differences operator) (rate float64, kinked bool) {
	const steps = 20
	var from, to [2][]float64
	for side, sign := range [2]float64{1, -1} {
		from[side] = scattered(len(n.free))
		to[side] = make([]float64, len(n.free))
		floats.Scale(sign, from[side])
		n.dropHeld(from[side])
		differences(to[side], from[side])
	}
	uneven := length(floats.AddTo(make([]float64, len(n.free)), to[0], to[1]))
	if !(uneven > unevenShare*length(to[0])+slopeError*length(from[0])) {
		return 0, false
	}
	return max(lateGrowth(differences, from[0], steps), lateGrowth(differences, from[1], steps)), true
}

// replySpectrum is ReplySpectrum from the Jacobian. On a long network whose links are stronger one
// way, a disturbance can grow while it travels and still die out, which misleads Arnoldi's method.
// There the estimate is held to the growth that remains once it has crossed. If that takes too
// long to see, instability is not shown, and the spectrum is NaN.
func (n *newton) replySpectrum() []complex128 {
	const shallow = 20
	others, depth := n.jacobian.OnCycles(n.free)
	slope := n.replySlope(others)
	spectrum, size := n.spectrum(slope), len(n.free)
	if size <= mostDense || depth <= shallow || spectrum == nil || n.symmetric() {
		return spectrum
	}
	if steps := 20 * depth; steps*size <= 2*propagationWork {
		share := lateGrowth(func(out, v []float64) { slope(out, v); n.dropHeld(out) }, scattered(size), steps) / Radius(spectrum)
		if share < 0.99 {
			cmplxs.ScaleReal(share, spectrum)
		}
	} else if Radius(spectrum) > 1 {
		return []complex128{cmplx.NaN()}
	}
	return spectrum
}

func (n *newton) dropHeld(v []float64) {
	for k, free := range n.free {
		if !free {
			v[k] = 0
		}
	}
}

// symmetric reports whether every two players affect each other's slopes alike.
func (n *newton) symmetric() bool {
	v := scattered(len(n.free))
	clear(n.work)
	clear(n.product)
	n.jacobian.Apply(n.work, v, game.OthersPart)
	n.jacobian.Apply(n.product, v, game.OthersPart|game.Transposed)
	return floats.Distance(n.work, n.product, 2) <= asymmetry*length(n.work)
}

// replySlope is the replies' Jacobian, given the product with the others' part of F's.
func (n *newton) replySlope(others operator) operator {
	return func(out, v []float64) {
		clear(out)
		others(out, v)
		n.inverse.Solve(out)
		floats.Scale(-1, out)
	}
}

// agree compares the Jacobian's slope of the replies with their differences, along one direction.
// A kink can hold a player still even where F happens to vanish, as that of abs does at 0.
func (n *newton) agree(slope, differences operator, p *Point) bool {
	v := make([]float64, len(p.X))
	exact := make([]float64, len(p.X))
	seen := make([]float64, len(p.X))
	for k, free := range n.free {
		if free {
			v[k] = 1.5 + math.Sin(float64(k*k%8191))
		}
	}
	differences(seen, v)
	floats.Mul(v, n.size)
	n.evaluate(p.X)
	slope(exact, v)
	slack := slopeError
	if n.game.Numeric {
		slack = numericSlopeError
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
