package argmin_test

import (
	"math"
	"testing"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
)

// Each case minimises (x − 1)² under one constraint. Its inner problem is solved by bisection.
func TestScheduleConvergesUnlessNoPointIsFeasible(t *testing.T) {
	for _, c := range []struct {
		name          string
		excess, slope func(x float64) float64
		want          argmin.Progress
		x             float64
	}{
		{"regular", func(x float64) float64 { return x - 0.5 }, func(float64) float64 { return 1 }, argmin.Converged, 0.5},
		{"slack", func(x float64) float64 { return x - 2 }, func(float64) float64 { return 1 }, argmin.Converged, 1},
		{"one point", func(x float64) float64 { return x * x }, func(x float64) float64 { return 2 * x }, argmin.Converged, 0},
		{"no point", func(x float64) float64 { return x*x + 1 }, func(x float64) float64 { return 2 * x }, argmin.Stalled, 0},
	} {
		for _, noise := range []float64{0, 1e-9} {
			s := argmin.Schedule{Accuracy: 1e-11, Noise: noise, FinestRadius: argmin.FirstRadius}
			var x, multiplier float64
			var progress argmin.Progress
			round := func() bool {
				moved := func(x float64) float64 { return max(multiplier+argmin.FirstPenalty*s.Strength*c.excess(x), 0) }
				x = 0
				for step := 1.0; step > 1e-18; step /= 2 {
					x -= math.Copysign(step, 2*(x-1)+moved(x)*c.slope(x))
				}
				next := moved(x)
				residual := math.Abs(next-multiplier) / (argmin.FirstPenalty * s.Strength)
				multiplier = next
				progress = s.Next(residual)
				return progress == argmin.Going
			}
			argmin.Alternate(s.Begin, round, func() bool { return false })
			if progress != c.want || !(math.Abs(x-c.x) < 1e-5) {
				t.Errorf("%s, with noise %v: progress %v at %v, want %v at %v", c.name, noise, progress, x, c.want, c.x)
			}
		}
	}
}
