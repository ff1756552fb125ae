package nash

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/proof"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// A descender lowers the total cost of a large planner's game, by the method of multipliers around L-BFGS.
type descender struct {
	*augmented
	slopes                game.Symbolic
	x, costs, ones, slope []float64
	// evaluations counts those of one descent, and mayFinish says that Newton's method on team may yet end it.
	evaluations int
	mayFinish   bool
	team        *lifted
	// curvesDown says that the total was seen not to be convex, where Newton's method is slow and drawn to saddles.
	curvesDown bool
	// holding keeps discrete actions where they are, which a descent otherwise takes as continuous. It also keeps those
	// on a bound if costs may jump, as a fixed cost does there.
	holding bool
}

func newDescender(gm *game.Evaluator) *descender {
	d := &descender{augmented: newAugmented(gm, true)}
	d.slopes = d.NewCostSlopes(1000)
	gm.Pool.Reserve(4, gm.Size)
	d.x = kernel.Floats(gm.Size)
	d.costs = make([]float64, gm.Players)
	d.ones = slices.Repeat([]float64{1}, gm.Size)
	d.slope = make([]float64, gm.Size)
	return d
}

// function is the search's objective, on profiles without their last 0.
func (d *descender) function(episode int, domain search.Domain, cost func([]float64) float64) search.Function {
	f := search.Function{Value: cost, Descents: min(2+1200/len(d.x), 12)}
	if d.radiusUnit > 0 {
		f.Descents = 1
	}
	var known []float64 // the last minimum
	f.Descend = func(point []float64) {
		at := game.At(episode, append(slices.Clone(point), 0))
		repeats, finished := false, false
		d.evaluations = 0
		d.mayFinish = !d.curvesDown && !d.original.Discrete() && suitsTeam(d.original)
		progress := d.solve(at, false, proof.Tolerance(d.original.Program)/10, inexactness, func(accuracy float64) bool {
			repeats = !d.holding && known != nil && domain.Distance(known, at.X) <= sameValley
			finished = !repeats && d.finish(at)
			return !repeats && !finished && d.descend(at, accuracy)
		})
		if repeats {
			copy(point, known)
			return
		}
		copy(point, at.X)
		if !d.holding && (finished || progress == argmin.Converged) {
			known = at.X[:len(point)]
		}
	}
	return f
}

// finish hands a descent that has been slow to Newton's method, once, and reports whether that converged.
func (d *descender) finish(at game.Point) bool {
	if !d.mayFinish || d.evaluations < slowDescent {
		return false
	}
	d.mayFinish = false
	if d.team == nil {
		d.curvesDown = !d.convexAt(at)
		if d.curvesDown {
			return false
		}
		d.team = newTeam(d.original)
	}
	return d.team.finishDescent(at)
}

// descend lowers the total from a point, and reports whether it found a minimum.
func (d *descender) descend(at game.Point, accuracy float64) bool {
	d.original.Pool.Reserve(argmin.DescentVectors, len(at.X))
	box, descent := d.original.Box(at.Episode), argmin.NewDescent(len(at.X))
	copy(descent.X, at.X)
	copy(descent.Lo, box.Lo)
	copy(descent.Hi, box.Hi)
	copy(descent.Unit, box.Units)
	copy(descent.Origin, box.Origins)
	rough := d.holding && !d.original.Smooth()
	for k, x := range at.X {
		if d.holding && box.Side(k).Discrete() || rough && (x == box.Lo[k] || x == box.Hi[k]) {
			descent.Lo[k], descent.Hi[k] = x, x
		}
	}

	left := math.MaxInt
	if d.radiusUnit > 0 { // along kinks a descent crawls, and a finer radius is the quicker way
		left = max(2_000_000/len(at.X), 200)
	}
	if d.mayFinish {
		left = slowDescent - d.evaluations
	}
	last := inf
	for restart := 0; restart < mostRestarts && left > 0; restart++ {
		descent.Start(accuracy / 100) // a short step may leave a long way to go
		for more := true; more; {
			total := d.evaluate(at.Episode, descent.X)
			left--
			if left <= 0 && total <= descent.Value {
				descent.Value = total
				break
			}
			more = descent.Next(total, d.slope)
		}
		if !(descent.Value < last-max(sumRounding, accuracy*accuracy)*math.Abs(descent.Value)) {
			break
		}
		last = descent.Value
	}
	copy(at.X, descent.X)
	return descent.Value < inf
}

// evaluate gives the total, and sets its gradient.
func (d *descender) evaluate(episode int, x []float64) float64 {
	d.evaluations++
	copy(d.x, x)
	at := game.At(episode, d.x)
	d.Costs(at, d.costs, nil)
	d.slopes.Evaluate(at)
	clear(d.slope)
	d.slopes.Apply(d.slope, d.ones, game.Whole|game.Transposed)
	return kernel.Sum(d.costs)
}
