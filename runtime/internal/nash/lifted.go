package nash

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/mat"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/proof"
)

// lifted is the first-order conditions of a game, in its actions and weights together.
type lifted struct {
	game.Lifted
	original *game.Evaluator
	newton   *newton
	// last is the last solution that Follow found, or nil.
	last []float64
}

// lift gives those of the solver's game, at its present parameters.
func (s *Solver) lift() *lifted {
	if s.lifted == nil {
		s.lifted = &lifted{Lifted: s.game.Lift(), original: s.game.Evaluator}
		s.lifted.newton = newNewton(s.lifted.Evaluator, mostFactored)
	}
	s.lifted.SetParams(s.game.Params(nil))
	return s.lifted
}

// weights is the part of a lifted point that holds one price's weights.
func (l *lifted) weights(z []float64, price int) []float64 {
	gr := l.Groups[len(l.original.Groups)+price]
	return z[gr.Offset:][:gr.Size]
}

func (l *lifted) multipliers(z []float64) (all [][]float64) {
	for k, price := range l.Prices {
		if price.Constraint >= 0 {
			all = append(all, slices.Clone(l.weights(z, k)))
		}
	}
	return all
}

// point lifts an equilibrium. Newton's method finds the kinks' weights, and the last digits.
func (l *lifted) point(p *Point) []float64 {
	z, multipliers := kernel.Floats(l.Size), p.Multipliers
	copy(z, p.X)
	for k, price := range l.Prices {
		if price.Constraint >= 0 {
			copy(l.weights(z, k), multipliers[0])
			multipliers = multipliers[1:]
		} else {
			kernel.Fill(l.weights(z, k), (price.Least+price.Most)/2)
		}
	}
	l.newton.aim(p.Episode)
	refined := slices.Clone(z)
	if l.Size <= mostFactored && l.newton.finish(refined) && l.original.Box(p.Episode).Distance(p.X, refined) <= sameEquilibrium {
		return refined
	}
	return z
}

// mostFollowed is the most unknowns, weights included, for which Newton's method on them all is quick.
const mostFollowed = 300

// followLifted solves for actions and multipliers together, from the last active set. In a smooth convex
// game that is an equilibrium.
func (s *Solver) followLifted(x []float64) bool {
	if s.lifted == nil || s.lifted.last == nil {
		return false
	}
	l := s.lift()
	z := slices.Clone(l.last)
	copy(z, x)
	l.newton.aim(s.episode)
	if !l.newton.solve(z, 10) {
		return false
	}
	l.last = z
	copy(x, z)
	return true
}

// remember keeps an equilibrium for followLifted, and passes its multipliers on.
func (s *Solver) remember(x []float64, multipliers [][]float64) [][]float64 {
	unknowns := len(x)
	for _, byMember := range multipliers {
		unknowns += len(byMember)
	}
	if multipliers == nil || unknowns > mostFollowed || !s.isConvex() || s.game.Worst() > argmin.Smooth || s.game.Singular || s.game.Numeric {
		return multipliers
	}
	l := s.lift()
	l.last = l.point(&Point{Episode: s.episode, X: x, Multipliers: multipliers})
	copy(x, l.last)
	return l.multipliers(l.last)
}

// Accuracy is a distance within which an exact equilibrium is proved to lie, or NaN.
func (s *Solver) Accuracy(p *Point) float64 {
	if s.game.Finite() {
		return 0
	}
	if s.game.Discrete() {
		return math.NaN()
	}
	if s.game.Size > proof.MostDense {
		if s.game.Constrained() {
			return math.NaN()
		}
		return s.judge.Accuracy(game.At(p.Episode, p.X), s.game.Evaluator, p.X)
	}
	l := s.lift()
	return s.judge.Accuracy(game.At(p.Episode, p.X), l.Evaluator, l.point(p))
}

// mostFactored is the most unknowns, weights included, for which an equilibrium has a Tangent.
const mostFactored = 1000

// A Tangent is the derivative of an equilibrium in all runtime parameters, by the implicit function
// theorem: one factorisation of the first-order conditions, over the unknowns that no bound holds.
type Tangent struct {
	*lifted
	episode int
	z       []float64
	// held is −1 or +1 for an unknown on its lower or upper bound, and else 0.
	held []float64
	// matrix is the scaled Jacobian, and factors its factorisation.
	matrix, factors []float64

	pivots []int
	// scales holds the factor on each free row, and sizes that on each column.
	scales, sizes []float64
}

// Tangent gives nil where the theorem does not apply: at a jump, on a bound with no slope, or where the
// Jacobian is singular.
func (s *Solver) Tangent(p *Point) *Tangent {
	if s.game.Size > mostFactored || s.game.Discrete() || slices.ContainsFunc(s.game.Cohorts, (*game.Formulas).Opaque) {
		return nil
	}
	l := s.lift()
	if l.Size > mostFactored {
		return nil
	}
	t := &Tangent{lifted: l, episode: p.Episode, z: l.point(p), held: make([]float64, l.Size), pivots: make([]int, l.Size)}
	n, size := l.newton, l.Size
	if !l.Smooth() && !proof.SmoothAt(l.Evaluator, game.At(p.Episode, t.z)) {
		return nil
	}

	if degenerate := n.classify(t.z); slices.Contains(degenerate, true) {
		return nil
	}
	for k, free := range n.free { // something other than its slope holds this coordinate
		if free && !(math.Abs(n.jacobian.F[k]) <= sameEquilibrium*n.metric[k]*n.size[k]) {
			return nil
		}
	}
	t.factors, t.scales, t.sizes = make([]float64, size*size), make([]float64, size), slices.Clone(n.size)
	n.jacobian.Dense(t.factors)
	for r, free := range n.free {
		row := t.factors[r*size:][:size]
		t.scales[r] = 1 / (n.metric[r] * n.size[r])
		for k := range row {
			row[k] *= t.scales[r] * n.size[k]
		}
		if !free {
			clear(row)
			row[r], t.held[r] = 1, math.Copysign(1, (t.z[r]-n.Lo[r])-(n.Hi[r]-t.z[r]))
		}
	}
	t.matrix = slices.Clone(t.factors)
	if !l.Factorize(t.factors, t.pivots) {
		return nil
	}
	for r := range size {
		if !(math.Abs(t.factors[r*size+r]) > 1e-11) {
			return nil
		}
	}
	return t
}

// replySpectrum gives the eigenvalues of the best replies' Jacobian. Each player moves their own actions
// and weights together, so that holds where no constraint is shared.
func (t *Tangent) replySpectrum() []complex128 {
	size, count := t.Size, t.original.Size
	owners := make([]int, size)
	for k := range owners {
		gr, _, member := t.Locate(k)
		if price := gr.Index - len(t.original.Groups); price >= 0 {
			gr = t.Groups[t.Prices[price].Group]
		}
		owners[k] = gr.FirstPlayer + member
	}
	own, others := mat.NewDense(size, size, nil), mat.NewDense(size, count, nil)
	for at, entry := range t.matrix {
		if r, k := at/size, at%size; owners[r] == owners[k] {
			own.Set(r, k, entry)
		} else if k < count {
			others.Set(r, k, -entry)
		}
	}
	var slopes mat.Dense
	if slopes.Solve(own, others) != nil {
		return nil
	}
	return Eigenvalues(mat.DenseCopyOf(slopes.Slice(0, count, 0, count)))
}

// At gives a point that agrees, to first order, with the equilibrium at other parameters.
func (t *Tangent) At(params []float64) *Point {
	t.SetParams(params)
	n, step := t.newton, make([]float64, t.Size)
	lo, hi := t.Bounds(t.episode)
	n.jacobian.Evaluate(game.At(t.episode, t.z))
	for k, held := range t.held {
		switch {
		case held < 0:
			step[k] = (lo[k] - t.z[k]) / t.sizes[k]
		case held > 0:
			step[k] = (hi[k] - t.z[k]) / t.sizes[k]
		default:
			step[k] = -n.jacobian.F[k] * t.scales[k]
		}
	}
	gonum.Implementation{}.Dgetrs(blas.NoTrans, t.Size, 1, t.factors, t.Size, t.pivots, step, 1)
	z := slices.Clone(t.z)
	for k := range z {
		z[k] += step[k] * t.sizes[k]
	}
	x := z[:t.original.Size]
	return &Point{Episode: t.episode, X: x, Replies: x, Gains: make([]float64, t.original.Players), Multipliers: t.multipliers(z)}
}
