package nash

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/game"
)

// solveLinear solves J·v = b in the free rows and v = b in the others, in place.
func (n *newton) solveLinear(b []float64) bool {
	if n.dense == nil {
		return n.solveKrylov(b)
	}
	size := len(b)
	n.jacobian.Dense(n.dense)
	for r := range size {
		row := n.dense[r*size:][:size]
		if !n.free[r] {
			clear(row)
			row[r] = 1
			continue
		}
		if n.pull != nil {
			row[r] += n.pull[r]
		}
		for k := range row {
			row[k] /= n.metric[r]
		}
		b[r] /= n.metric[r]
	}
	if !n.game.Factorize(n.dense, n.pivots) {
		return false
	}
	game.SolveFactored(n.dense, n.pivots, b)
	total := floats.Sum(b)
	return !math.IsNaN(total - total)
}

// solveKrylov is GMRES on the system multiplied by the inverse of the players' own blocks, with
// each coordinate in units of its size.
func (n *newton) solveKrylov(b []float64) bool {
	for k := range n.trial {
		n.trial[k] = leastPull * n.metric[k]
		if n.pull != nil {
			n.trial[k] += n.pull[k]
		}
	}
	n.inverse.Factor(n.jacobian, n.free, n.trial)
	precondition := func(v []float64) {
		n.inverse.Solve(v)
		floats.Div(v, n.size)
	}
	precondition(b)
	// Far from the solution a rough step does as well, and at the end there is little left to gain.
	size := max(floats.Max(b), -floats.Min(b))
	accuracy := min(max(size, lastKrylov*n.tolerance()/size, tightestKrylov), loosestKrylov)
	left := n.krylov.gmres(func(out, v []float64) {
		floats.MulTo(n.work, v, n.size)
		clear(out)
		n.jacobian.Apply(out, n.work, game.Whole)
		for k, free := range n.free {
			if !free {
				out[k] = n.work[k]
			} else if n.pull != nil {
				out[k] += n.pull[k] * n.work[k]
			}
		}
		precondition(out)
	}, b, min(max(krylovNumbers/len(b), 20), 300), accuracy)
	floats.Mul(b, n.size)
	return left < 0.9
}
