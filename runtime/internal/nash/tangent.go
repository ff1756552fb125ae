package nash

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/proof"
)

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
	n, size := l.dense(), l.Size
	n.aim(p.Episode)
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
	t.factors = make([]float64, size*size)
	t.scales = make([]float64, size)
	t.sizes = slices.Clone(n.size)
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
		if !(math.Abs(t.factors[r*size+r]) > leastPivot) {
			return nil
		}
	}
	return t
}

// replySpectrum gives the eigenvalues of the best replies' Jacobian. Each player moves their own actions
// and weights together, so that holds where no shared constraint binds.
func (t *Tangent) replySpectrum() []complex128 {
	size, count := t.Size, t.original.Size
	owners := t.Owners()
	own := mat.NewDense(size, size, nil)
	others := mat.NewDense(size, count, nil)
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
	game.SolveFactored(t.factors, t.pivots, step)
	z := slices.Clone(t.z)
	for k := range z {
		z[k] += step[k] * t.sizes[k]
	}
	x := z[:t.original.Size]
	return &Point{Episode: t.episode, X: x, Replies: x, Gains: make([]float64, t.original.Players), Multipliers: t.Multipliers(z)}
}
