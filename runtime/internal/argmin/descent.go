package argmin

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// Descent is a projected quasi-Newton method: gonum's L-BFGS directions on the coordinates that
// are free, and a backtracking search along their projection on the box (Bertsekas' two-metric
// method). The caller evaluates, so that many descents can share one pass over lanes.
type Descent struct {
	// X is the point to evaluate next, and in the end the best one found, whose value is Value.
	X     []float64
	Value float64
	// Lo and Hi are the box, and Unit and Origin as in graph.SizeAt. Set them and X before Start.
	Lo, Hi, Unit, Origin []float64
	// Failed says that the method ran out of steps, off to infinity, or into an undefined value.
	Failed bool

	tolerance                  float64
	base, slope                []float64
	direction, size            []float64
	free                       []bool
	packed                     optimize.Location
	packedDirection            []float64
	lbfgs                      optimize.LBFGS
	fraction, inverseCurvature float64
	// beyond is a point past the minimum of a single variable, or NaN.
	beyond float64
	steps  int
	fresh  bool
	singularities
}

const (
	// rememberedSteps is the length of the memory of L-BFGS.
	rememberedSteps = 12
	// DescentVectors is how many numbers a Descent holds for each variable.
	DescentVectors = 15 + 2*rememberedSteps
)

// NewDescent makes a method for count variables.
func NewDescent(count int) *Descent {
	d := &Descent{free: make([]bool, count), lbfgs: optimize.LBFGS{Store: min(count+1, rememberedSteps)}}
	for _, vector := range []*[]float64{
		&d.X, &d.Lo, &d.Hi, &d.Unit, &d.Origin, &d.base, &d.slope, &d.direction, &d.size, &d.singular, &d.packed.X, &d.packed.Gradient, &d.packedDirection,
	} {
		*vector = make([]float64, count)
	}
	return d
}

// Start begins a descent from X, to the given relative accuracy.
func (d *Descent) Start(tolerance float64) {
	d.tolerance = tolerance
	d.steps = 0
	d.inverseCurvature = 0
	d.beyond = math.NaN()
	d.Failed = false
	d.anySingular, d.hop = false, 0
	for k := range d.X {
		d.Lo[k], d.Hi[k] = max(d.Lo[k], -Far), min(d.Hi[k], Far)
	}
	for k := range d.X {
		d.size[k], d.singular[k] = d.usualSize(k), 0
	}
}

func (d *Descent) usualSize(k int) float64 {
	return max(min(graph.SizeAt(d.X[k], d.Origin[k], d.Unit[k]), d.Hi[k]-d.Lo[k]), Tiny)
}

// Next takes the value and gradient at X, and reports whether it wants another evaluation.
func (d *Descent) Next(value float64, gradient []float64) bool {
	defined := value < inf && !math.IsNaN(floats.Sum(gradient))
	d.steps++
	if d.steps == 1 {
		d.Value = value
		if !defined {
			d.Failed = true
			return false
		}
		return d.stepOff(gradient, firstHop) || d.accept(value, gradient, 0)
	}
	if d.hop > 0 {
		return d.land(value, gradient, defined)
	}
	if defined && d.findSingularities(d.X, gradient, d.base, d.slope) {
		return d.propose()
	}
	var promised, ending, length float64
	for k, x := range d.X {
		move := x - d.base[k]
		promised += d.slope[k] * move
		ending += gradient[k] * move
		length = max(length, math.Abs(move)/graph.SizeAt(x, d.Origin[k], NearZero*d.Unit[k]))
	}
	// Once values differ only by rounding, the slopes at both ends of the step decide.
	level := math.Abs(value-d.Value) <= valueRounding*math.Abs(d.Value) && ending <= -wolfe*promised
	better := defined && promised < 0 && (optimize.ArmijoConditionMet(value, d.Value, promised, 1, armijo) || level)
	d.Failed = d.steps > 200+40*len(d.X) || slices.ContainsFunc(d.X, func(x float64) bool { return better && math.Abs(x) >= Far })
	if len(d.X) == 1 && !better {
		d.beyond = d.X[0]
	} else if len(d.X) == 1 && ending > 0 {
		d.beyond = d.base[0]
	}
	switch {
	case d.Failed || length <= d.tolerance && (!better || !d.fresh):
		return d.stop(value, better)
	case better:
		return d.accept(value, gradient, ending-promised)
	case defined && ending > promised && promised < 0: // aim for where the slope changes sign
		d.fraction *= min(max(promised/(promised-ending), 0.01), 0.5)
	default:
		d.fraction *= 0.25
	}
	return d.propose()
}

// stop ends at the better of X and the base, unless the memory has misled. Then it tries once more without.
func (d *Descent) stop(value float64, better bool) (more bool) {
	if better {
		d.Value = value
		return false
	}
	copy(d.X, d.base)
	if d.Failed || d.fresh || len(d.X) == 1 || d.fraction >= misledFraction {
		return false
	}
	d.inverseCurvature = 0
	return d.accept(d.Value, d.slope, 0)
}

// accept makes X the base and chooses a direction. Curvature is the last step's s·y.
func (d *Descent) accept(value float64, gradient []float64, curvature float64) bool {
	same, change := curvature > 0, 0.0
	if d.anySingular && d.rescaleNearSingularities() {
		same = false
	}
	at, slope := d.packed.X[:0], d.packed.Gradient[:0]
	for k, x := range d.X {
		margin := boundMargin * d.size[k]
		free := !(x <= d.Lo[k]+margin && gradient[k] >= 0 || x >= d.Hi[k]-margin && gradient[k] <= 0)
		same = same && free == d.free[k]
		d.free[k] = free
		if free {
			at = append(at, x/d.size[k])
			slope = append(slope, gradient[k]*d.size[k])
			difference := (gradient[k] - d.slope[k]) * d.size[k]
			change += difference * difference
		}
	}
	if curvature > 0 && change > 0 {
		d.inverseCurvature = curvature / change
	} else {
		d.inverseCurvature *= 8 * d.fraction
	}
	d.Value = value
	d.packed.X, d.packed.Gradient = at, slope
	copy(d.base, d.X)
	copy(d.slope, gradient)
	direction := d.packedDirection[:len(at)]
	d.aim(direction, same)
	for k, free := range d.free {
		d.direction[k] = -math.Copysign(2*boundMargin*d.size[k], gradient[k])
		if free {
			d.direction[k], direction = direction[0]*d.size[k], direction[1:]
		} else if gradient[k] == 0 {
			d.direction[k] = 0
		}
	}
	d.fraction = 1
	return d.propose()
}

// aim sets the direction of the free coordinates: from memory if the last step tells of their
// curvature, and otherwise afresh, straight downhill.
func (d *Descent) aim(direction []float64, remember bool) {
	slope := d.packed.Gradient
	d.fresh = !remember || len(slope) == 0
	if len(slope) == 1 { // L-BFGS is then the secant method
		if d.inverseCurvature == 0 {
			d.inverseCurvature = min(firstStep/math.Abs(slope[0]), 1/Tiny)
		}
		direction[0] = -d.inverseCurvature * slope[0]
		return
	}
	if !d.fresh {
		d.lbfgs.NextDirection(&d.packed, direction)
		d.fresh = !(floats.Dot(direction, slope) < 0)
		if d.fresh {
			d.lbfgs = optimize.LBFGS{Store: d.lbfgs.Store} // InitDirection would keep a weight that is not finite
		}
	}
	if d.fresh && len(slope) > 0 {
		first := d.lbfgs.InitDirection(&d.packed, direction)
		if d.inverseCurvature == 0 {
			d.inverseCurvature = min(firstStep*first, 1/Tiny)
		}
		floats.Scale(d.inverseCurvature, direction)
	}
}

func (d *Descent) propose() bool {
	for k, x := range d.base {
		d.X[k] = min(max(x+d.fraction*d.direction[k], d.Lo[k]), d.Hi[k])
	}
	if d.anySingular {
		d.keepOffSingularities()
	}
	// Secants zigzag across a kink, so in time every other step halves the bracket.
	bracketed := (d.beyond-d.base[0])*d.slope[0] < 0
	overshoots := (d.beyond-d.X[0])*d.slope[0] >= 0
	if d.steps > 12 && bracketed && (d.steps%2 == 1 || overshoots) {
		d.X[0] = (d.base[0] + d.beyond) / 2
		d.direction[0], d.fraction = d.X[0]-d.base[0], 1
	}
	if floats.HasNaN(d.X) {
		copy(d.X, d.base)
		d.Failed = true
	}
	return !slices.Equal(d.X, d.base)
}
