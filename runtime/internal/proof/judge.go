// Package proof is the judge. Solvers propose profiles, and only this package says what they are:
// whether anyone can gain, whether an exact equilibrium is near, and whether there is another. All
// that it calls proved rests on interval arithmetic over the formulas.
package proof

import (
	"errors"
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/reply"
)

var inf = math.Inf(1)

// The judge's tolerances. A cost scale is how much a player's own action changes their cost nearby.
const (
	// negligible is the share of their cost scale that a player may gain at an equilibrium.
	negligible = 1e-9
	// tie is the share that they may gain by a distant reply. Under constraints, the little slack
	// that a solver leaves is worth its price, and negligible takes its place.
	tie = 1e-12
	// nearby is the share of an action's size over which a cost scale is measured, and mostUnits the most
	// units that this size counts for: large numbers do not make a gain small.
	nearby    = 0.05
	mostUnits = 1e3
	// grain is the share of a number that spans a few floats.
	grain = 1e-15
	// coarsest is the most units by which a reply may differ from an action and count as the same.
	coarsest = 1e-3
)

// Judge examines the profiles of one game.
type Judge struct {
	game *reply.Game
	// Replies and Gains are those of the profile last replied to, and Doubts what is not sure of them.
	Replies, Gains []float64
	Doubts         reply.Doubts
	// Obstacle is the fault that kept a player from having a best reply there, or nil.
	Obstacle error

	// lagrangians is by cohort, and made on demand.
	lagrangians map[int]*lagrangian
}

// NewJudge makes a judge.
func NewJudge(gm *reply.Game) *Judge {
	return &Judge{game: gm, Replies: kernel.Floats(gm.Size), Gains: make([]float64, gm.Players), lagrangians: map[int]*lagrangian{}}
}

// Tolerance is the relative accuracy to ask of a game's solvers.
func Tolerance(gm *game.Program) float64 {
	if gm.Numeric {
		return max(gm.Tolerance, 100*argmin.NoiseFloor)
	}
	return max(gm.Tolerance, 1e-14)
}

// Reply finds every player's global best reply, as in Responder.Reply, and reports whether all have one.
func (j *Judge) Reply(at game.Point, from []float64) bool {
	best := j.game.Best()
	clear(j.Gains)
	best.Doubts()
	j.Obstacle = pool.Catch(func() { best.Reply(at, j.Replies, j.Gains, from) })
	j.Doubts = best.Doubts()
	if j.Obstacle == nil {
		return true
	}
	if fault := (*game.Fault)(nil); !errors.As(j.Obstacle, &fault) || fault.Trouble != game.Unbounded {
		pool.Fail(j.Obstacle)
	}
	copy(j.Replies, at.X)
	return false
}

// Screen reports whether a profile is an equilibrium as far as plain numbers can tell: it is allowed,
// and each player's best reply is their action, or ties with it. Gap then proves that.
func (j *Judge) Screen(at game.Point) bool {
	gm := j.game
	if !j.Reply(at, nil) || gm.Constrained() && gm.Breach(at, true).Broken(gm.Evaluator) {
		return false
	}
	return j.Doubts.Open < 0 && j.gainer(at, 100*Tolerance(gm.Program)) < 0
}

// Stalled gives a player who, where play stands still, gains far more than its tolerance explains, or −1.
func (j *Judge) Stalled(at game.Point) int {
	if !j.Reply(at, nil) {
		fault := (*game.Fault)(nil)
		errors.As(j.Obstacle, &fault)
		return j.game.Groups[fault.Group].FirstPlayer + fault.Member
	}
	if j.Doubts.Open >= 0 {
		return j.Doubts.Open
	}
	return j.gainer(at, max(math.Sqrt(Tolerance(j.game.Program)), 1e-3))
}

// gainer gives the first player whose reply is neither within a relative distance nor a tie, or −1.
func (j *Judge) gainer(at game.Point, near float64) int {
	gm, box := j.game, j.game.Box(at.Episode)
	far, spread := make([]bool, gm.Players), 1.0
	if gm.Coupled() { // each reply makes up alone for what is left of a constraint on all
		spread = float64(gm.Players)
	}

	for k, x := range at.X {
		// Where neighbouring numbers lie far apart, a reply equals the action only by rounding.
		blur := max(math.Abs(x-j.Replies[k]), grain*math.Abs(x-box.Origins[k])*inside(box, k, x))
		same := blur <= min(spread*near*box.Fine(k, x), max(coarsest, near)*box.Plausible(k, x, 1))
		if box.Members != nil && box.Members[k].Discrete() {
			same = x == j.Replies[k]
		}
		if !same {
			gr, _, member := gm.Locate(k)
			far[gr.FirstPlayer+member] = true
			if x == j.Replies[k] {
				j.Gains[gr.FirstPlayer+member] = inf
			}
		}
	}
	for player, gain := range j.Gains { // a loss is what the action earns by breaking a constraint
		j.Gains[player] = math.Abs(gain)
	}
	if gm.Worst() <= argmin.Kinked && !gm.Singular && !slices.Contains(far, true) {
		return -1
	}
	tied := tie
	if gm.Constrained() {
		tied = negligible
	}
	// A cost scale is measured no further out than the reply lies, so that no overrated size hides a well.
	reach := slices.Repeat([]float64{inf}, gm.Size)
	for k, x := range at.X {
		if gr, _, member := gm.Locate(k); far[gr.FirstPlayer+member] && (gm.Worst() == argmin.Unknown || gm.Singular) {
			reach[k] = math.Abs(x - j.Replies[k])
		}
	}
	atAction := j.costScales(at, at.X, inf, reach)
	atReply := atAction
	if slices.Contains(far, true) { // nor may a steep start hide one
		atReply = j.costScales(at, j.Replies, inf, reach)
	}
	for player := range atAction {
		costScale := min(atAction[player], atReply[player])
		allowed := 10 * min(spread*near, coarsest)
		if far[player] {
			allowed = tied * near / 1e-7
		}
		if math.IsNaN(costScale) {
			j.Gains[player] = inf
		}
		if !(j.Gains[player] <= allowed*costScale) {
			return player
		}
	}
	return -1
}

// inside is 1 for a coordinate off its bounds, and else 0.
func inside(box game.Box, k int, x float64) float64 {
	if x == box.Lo[k] || x == box.Hi[k] {
		return 0
	}
	return 1
}

// costScales is by player, around their action in own, and NaN for one whose cost is infinite. No size counts for more
// than so many strides. Reach, if not nil, limits their own moves.
func (j *Judge) costScales(at game.Point, own []float64, strides float64, reach []float64) []float64 {
	gm := j.game
	costScales := make([]float64, gm.Players)
	held := make([]float64, gm.Players)
	changed := make([]float64, gm.Players)
	from, to := kernel.Floats(gm.Size), kernel.Floats(gm.Size)
	others := kernel.Floats(gm.Size)

	// A player may be indifferent just here, so the others move too.
	compare := func(profile []float64) (walled bool) {
		gm.Varying(game.At(at.Episode, profile), held, from)
		gm.Varying(game.At(at.Episode, profile), changed, to)
		for player := range costScales {
			if change := math.Abs(changed[player] - held[player]); change < inf {
				costScales[player] = max(costScales[player], change)
			} else {
				walled = true
			}
		}
		return walled
	}
	// A change that runs into a wall of infinite cost tells nothing, so try a smaller one.
	for scale, walled := nearby, true; walled && scale > 1e-8; scale /= 30 {
		walled = false
		for _, side := range [2]float64{-1, 1} {
			j.move(at.Episode, at.X, side*scale, strides, from, others)
			j.move(at.Episode, own, side*scale, strides, from, to)
			for k, most := range reach {
				to[k] = min(max(to[k], from[k]-most), from[k]+most)
			}
			walled = compare(at.X) || walled
			compare(others)
		}
		walled = walled && slices.Contains(costScales, 0)
	}
	if !gm.Constrained() && gm.FiniteCosts() {
		return costScales
	}
	gm.Costs(at, held, nil)
	for player, cost := range held {
		if math.IsInf(cost, 0) {
			costScales[player] = math.NaN()
		}
	}
	return costScales
}

// move sets the ends of an uneven step from a profile, by about a share of each size.
func (j *Judge) move(episode int, profile []float64, share, strides float64, from, to []float64) {
	gm, box := j.game, j.game.Box(episode)
	for k, x := range profile {
		gm.Pool.CheckAt(k)
		side := box.Side(k)
		size := min(box.Plausible(k, x, mostUnits), max(strides*side.Stride(), grain*math.Abs(x)/nearby))
		from[k], to[k] = gm.Move(side, x, share*(1+math.Abs(math.Sin(float64(k+1))))*size)
		if side.Discrete() {
			to[k] = side.Beside(x, math.Copysign(1, share))
		}
	}
	gm.Project(episode, to)
}
