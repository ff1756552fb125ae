package nash

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// A selfMap takes a box into itself. Its derivative is taken by differences.
type selfMap struct {
	game.Box

	// image maps z. Near, if not nil, is the image of a point close by. The result is valid until
	// the next call, and nil if there is none.
	image func(z, near []float64) []float64
	// step is the relative length of a difference.
	step float64
}

// replyMap is the best replies as a selfMap.
func (s *Solver) replyMap() selfMap {
	return selfMap{s.box, func(x, near []float64) []float64 {
		if s.game.Worst() > argmin.Smooth { // where a search starts may then decide where it ends
			near = nil
		}
		if !s.reply(x, near) {
			return nil
		}
		return s.judge.Replies
	}, math.Sqrt(s.newton.tolerance()) / 30}
}

// slope is the map's derivative at z, whose image is base, with each coordinate in units of its size.
func (f selfMap) slope(z, base, sizes []float64) operator {
	moved := kernel.Floats(len(z))
	for k, x := range z {
		sizes[k] = f.Size(k, x)
	}
	shift := func(v []float64, h float64) (clipped float64) {
		for k, lo := range f.Lo {
			moved[k] = z[k] + h*v[k]*sizes[k]
			if moved[k] < lo || moved[k] > f.Hi[k] {
				moved[k] = min(max(moved[k], lo), f.Hi[k])
				clipped += math.Abs(v[k])
			}
		}
		return clipped
	}
	return func(out, v []float64) {
		h := f.step / max(floats.Max(v), -floats.Min(v), argmin.Tiny)
		clipped := shift(v, h)
		if len(v) <= mostDense && clipped > floats.Norm(v, 1)/2 { // the other way has more room
			h = -h
			shift(v, h)
		}
		clear(out)
		for k, value := range f.image(moved, base) {
			out[k] = (value - base[k]) / (h * sizes[k])
		}
	}
}

// solve is Newton's method on z − image(z), and reports whether that came within the accuracy.
// With replies for the map, each player's active bounds are found exactly, where Newton's method
// on F must guess them for all players at once.
func (f selfMap) solve(z []float64, accuracy float64, krylov *arnoldi) bool {
	trial := kernel.Floats(len(z))
	step := make([]float64, len(z))
	sizes := make([]float64, len(z))
	base := slices.Clone(f.image(z, nil))
	if base == nil {
		return false
	}
	for steps := 0; ; steps++ {
		left, apart := f.Distance(z, base), floats.Distance(z, base, 2)
		if left <= accuracy {
			return true
		}
		slope := f.slope(z, base, sizes)
		floats.SubTo(step, base, z)
		floats.Div(step, sizes)
		// Differences have few digits, and the last step need only reach the accuracy.
		forcing := min(max(left*left, accuracy/left/10, tightestDifferenced), loosestDifferenced)
		krylov.gmres(func(out, v []float64) {
			slope(out, v)
			floats.SubTo(out, v, out)
		}, step, min(len(z), mostDifferencedSteps), forcing)
		noisy := left <= min(1000*accuracy, replyNoise)
		if steps == mostDifferencedSteps || floats.HasNaN(step) {
			return noisy
		}
		for fraction := 1.0; ; fraction /= 3 {
			for k, lo := range f.Lo {
				trial[k] = min(max(z[k]+fraction*step[k]*sizes[k], lo), f.Hi[k])
			}
			image := f.image(trial, base)
			if image != nil && floats.Distance(trial, image, 2) < (1-fraction/10)*apart {
				copy(z, trial)
				copy(base, image)
				break
			}
			if noisy || fraction < shortestDifferencedFraction {
				return noisy
			}
		}
	}
}

// placeKinks moves an accepted profile onto the kinks that differences have blurred. Replies find them exactly.
func (s *Solver) placeKinks(x []float64) {
	gm := s.game
	if !gm.Numeric || gm.Staged || gm.Discrete() || gm.Constrained() || gm.Smooth() {
		return
	}
	trial := slices.Clone(x)
	s.fixedPoint(trial, false)
	if s.accept(trial) {
		copy(x, trial)
	}
}

// fixedPoint goes as far toward one of the replies as it can.
func (s *Solver) fixedPoint(x []float64, _ bool) bool {
	searched, replies := s.searched(), s.replyMap()
	image := replies.image
	replies.image = func(z, near []float64) []float64 {
		if s.searched()-searched > methodWork {
			return nil
		}
		return image(z, near)
	}
	replies.solve(x, s.game.Tolerance/100, &s.newton.krylov)
	return true
}
