package game

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A game that shrinks with t or a state leaves its units behind, and with them all accuracy. Its solvers then
// hand over to those of the same game in smaller units.

const (
	// Each level of those is smaller by shrinkage. A reply that seems to be 0 may be as large as lost.
	shrinkage = 32.0
	lost      = 1e-12
	// speck is the least share of a unit whose square is still a number.
	speck = 1e-150
)

// Shrunk gives the program in smaller units, if both a profile and the game itself lie far within the present
// ones. Otherwise it gives nil.
func (e *Evaluator) Shrunk(at Point) *Program {
	asMeasured := (at.Episode == 1 || !e.Varies()) && !e.ReadsParams()
	if asMeasured || e.Staged {
		return nil
	}
	// A curved constraint loses accuracy by the square, and its solver costs far more than a look at the pulls.
	small := 1 / snug
	if e.Constrained() {
		small = 1 / shrinkage
	}
	units, reach := e.Units(), 0.0
	for k, x := range at.X {
		reach = max(reach, math.Abs(x-e.moving.origins[k])/units[k])
		if !(reach < small) {
			return nil
		}
	}
	if reach < speck {
		reach = lost
	}
	level := math.Floor(-math.Log(reach) / math.Log(shrinkage))
	share := math.Pow(shrinkage, -level)
	within, p := share*rung, e.proberAt(at.Episode)
	if p.allBetween(speck, within, featureless) || p.turnsBetween(within, farthest) {
		return nil
	}
	return Compiled(e, fmt.Sprint("shrunk ", level), func(*Compiler) *Program {
		smaller := slices.Clone(units)
		floats.Scale(share, smaller)
		return New(e.scaled(slices.Clone(e.moving.origins), smaller), e.Pool)
	})
}

// featureless reports whether a pull neither turns nor doubles, as it does past two turns. One that all but
// vanishes at the origin doubles at every size.
func featureless(near, far float64) bool {
	doubles := math.Abs(far) > 2*math.Abs(near) && math.Abs(near) > math.Sqrt(speck)*math.Abs(far)
	return goesOn(near, far) && !doubles
}
