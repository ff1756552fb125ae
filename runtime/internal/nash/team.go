package nash

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"gonum.org/v1/gonum/mat"
)

// suitsTeam reports whether a planner's problem is constrained and smooth, and short enough to spell out. A
// player's own constraint must not bind others too.
func suitsTeam(gm *game.Evaluator) bool {
	smooth := gm.Smooth() && !gm.Singular && !gm.Numeric
	return smooth && gm.Constrained() && !gm.Generalised() && gm.Size <= mostFactored && gm.Size*gm.Players <= mostSpelt
}

// newTeam gives the first-order conditions of a planner's problem: those of the game in which each player's cost is
// the total.
func newTeam(gm *game.Evaluator) *lifted {
	spec := gm.Spec()
	g := spec.Graph
	var costs []graph.Node
	for _, gr := range spec.Groups {
		for member := range gr.Size {
			costs = append(costs, g.Replace(gr.Cost, g.Player(), g.Const(float64(member+1))))
		}
	}
	for k := range spec.Groups {
		spec.Groups[k].Cost = g.Fold(graph.Add, costs...)
	}
	spec.Rounds, spec.Solves = 1, 10
	return newLifted(game.New(spec, gm.Pool).NewEvaluator(gm.Pool))
}

// finishDescent moves a profile to where the conditions hold, and reports whether it could.
func (l *lifted) finishDescent(at game.Point) bool {
	l.place(l.z, at.X, nil)
	if !l.sparse(at.Episode).solve(l.z, true) {
		return false
	}
	copy(at.X, l.z)
	return true
}

// convexAt reports whether the differences of the total's gradient show no downward curvature at a point.
func (d *descender) convexAt(at game.Point) bool {
	box, x, size := d.original.Box(at.Episode), slices.Clone(at.X), len(at.X)
	d.evaluate(at.Episode, x)
	slope := slices.Clone(d.slope)
	hessian, largest := mat.NewSymDense(size, nil), 0.0
	for k, v := range at.X {
		if box.Lo[k] == box.Hi[k] {
			continue
		}
		x[k] = v + math.Copysign(graph.FirstStep*box.Size(k, v), (box.Hi[k]-v)-(v-box.Lo[k]))
		d.evaluate(at.Episode, x)
		for row := range k + 1 {
			if box.Lo[row] < box.Hi[row] {
				second := (d.slope[row] - slope[row]) / (x[k] - v)
				hessian.SetSym(row, k, second*box.Size(row, at.X[row])*box.Size(k, v))
			}
		}
		largest = max(largest, hessian.At(k, k))
		x[k] = v
	}
	for k := range size {
		hessian.SetSym(k, k, hessian.At(k, k)+differenceError*largest)
	}
	return new(mat.Cholesky).Factorize(hessian)
}
