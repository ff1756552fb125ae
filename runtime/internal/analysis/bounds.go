package analysis

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// boundWork holds the budgets of interval operations for rough bounds and for fine ones.
var boundWork = [2]int{20_000, 4_000_000}

// bounds holds proved limits on m, L and the spectral radius, found player by player.
type bounds struct{ leastM, mostL, mostRadius float64 }

const rounding = 1 + 1e-10

// leastM uses Weyl's inequality: m is at least the softest own block less the norm of the rest,
// which is at most the geometric mean of the largest row and column sums. J must be enclosed.
func leastM(j game.Symbolic, leastOwn []float64) float64 {
	ones := slices.Repeat([]float64{1}, len(j.F))
	rows := make([]float64, len(j.F))
	columns := make([]float64, len(j.F))
	j.Apply(rows, ones, game.OthersPart)
	j.Apply(columns, ones, game.OthersPart|game.Transposed)
	return floats.Min(leastOwn) - rounding*math.Sqrt(floats.Max(rows)*floats.Max(columns))
}

func (a *Analysis) findBounds(work int) bounds {
	j := a.survey.jacobian
	leastOwn, ok := j.Enclose(work)
	if !ok {
		return bounds{-inf, inf, inf}
	}
	mostL, _ := j.Coupling(slices.Repeat([]bool{true}, a.game.Size))
	influence := j.NewInfluence()
	influence.See()
	radius, _ := perronRoot(influence, leastOwn, a.survey.probes)
	return bounds{leastM(j, leastOwn), rounding * mostL, rounding * radius}
}

// boundsShow reports whether the bounds bear a claim out. Most claims need only the rough ones.
func (a *Analysis) boundsShow(claim func(bounds) bool) bool {
	for level := 0; level < len(boundWork) && !a.jumps.possible; level++ {
		if level == len(a.bounds) {
			a.bounds = append(a.bounds, a.findBounds(boundWork[level]))
		}
		if claim(a.bounds[level]) {
			return true
		}
	}
	return false
}

// PlainlyUnique shows, with no search, that a smooth game is strongly monotone and so has one
// equilibrium. Where it fails, Analysis.Unique may still succeed.
func PlainlyUnique(gm *game.Evaluator) bool {
	if gm.Numeric || gm.Discrete() || gm.Generalised() || !gm.ConvexSets() {
		return false
	}
	j := gm.SymbolicJacobian(1)
	for _, c := range gm.Cohorts {
		if slices.ContainsFunc(append(j.Terms(c.Group), c.Cost), func(n graph.Node) bool { return !gm.Graph.Smooth(n, graph.OnActions) }) {
			return false
		}
	}
	leastOwn, ok := j.Enclose(boundWork[0])
	return ok && leastM(j, leastOwn) > 0
}
