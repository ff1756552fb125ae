package proof

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
)

const (
	// distinct is the relative distance from which a reply is not the action, blurred by rounding.
	distinct = 1e-13
	// A convex cost has fallen by at least firstPart of its gain after that share of the way. Far less shows a second well.
	firstPart = 0.01
)

// markOtherWells marks the players whose reply lies in another well, however close that is for the action's size.
// Far from the origin, size says nothing of how narrow a well may be.
func (j *Judge) markOtherWells(at game.Point, far []bool) {
	gm := j.game
	if gm.Worst() != argmin.Unknown || gm.Constrained() || gm.Numeric || gm.Estimated() {
		return
	}
	box, moving := gm.Box(at.Episode), map[int]bool{}
	for k, x := range at.X {
		gr, _, member := gm.Locate(k)
		player := gr.FirstPlayer + member
		if !far[player] && math.Abs(j.Replies[k]-x) > distinct*box.Size(k, x) {
			moving[player] = true
		}
	}
	if len(moving) == 0 {
		return
	}
	own := make([]float64, gm.Size)
	for k, x := range at.X {
		own[k] = x + firstPart*(j.Replies[k]-x)
	}
	held, moved := make([]float64, gm.Players), make([]float64, gm.Players)
	gm.Varying(at, held, nil)
	gm.Varying(at, moved, own)
	for player := range moving {
		gain := j.Gains[player]
		far[player] = gain > negligible*math.Abs(held[player]) && math.Abs(moved[player]-held[player]) < firstPart*gain/10
	}
}
