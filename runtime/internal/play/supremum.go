package play

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/extremum"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// A supremum finds the largest size of an expression over a view's box: samples, then climbs
// from the highest and the lowest hills.
type supremum struct {
	view      *game.View
	moving    []int // the used leaves that are actions
	samples   *kernel.Function
	terrain   extremum.Terrain
	hills     []int
	climbs    int // on each side of 0
	slopes    *kernel.Function
	descent   *argmin.Descent
	gradient  []float64
	point     []float64
	openEnded []bool
	// peak is where the last supremum lies, by variable.
	peak []float64
}

func newSupremum(gm *game.Evaluator, view *game.View, change graph.Node) *supremum {
	g, variables := gm.Graph, len(view.Leaves)-2
	s := &supremum{view: view, point: make([]float64, len(view.Leaves)), peak: make([]float64, variables)}
	s.moving = slices.DeleteFunc(slices.Clone(view.Used), func(k int) bool { return k >= variables })
	slopes := g.Dense(gm.Differentiator(view.Variables, graph.FirstStep)(change), variables)
	outputs := []graph.Node{change}
	for _, k := range s.moving {
		outputs = append(outputs, slopes[k])
	}
	count := min(16+16*len(s.moving), 256)
	if s.climbs = 1; g.Degrees(graph.OnActions)(change) > 2 { // it may have many peaks
		count, s.climbs = min(max(min(2*count, 256), 400_000/gm.Episodes/gm.Players), 2048), 5
	}
	extremum.Samples(len(s.moving), count&^7, func(shares []float64) {
		s.terrain.Points = append(s.terrain.Points, extremum.TowardFaces(shares))
	})
	s.samples = kernel.CompileFor(gm.Backend.For(float64(gm.Episodes)*float64(gm.Players)), g, view.Leaves, outputs[:1], count&^7, view.Ranges).Bind(gm.Inputs)
	s.slopes = gm.Function(view.Leaves, outputs, 1)
	s.descent, s.gradient, s.openEnded = argmin.NewDescent(len(s.moving)), make([]float64, len(s.moving)), make([]bool, len(s.moving))
	return s
}

func (s *supremum) placeFor(member int) {
	player := len(s.point) - 2
	s.point[player], s.point[player+1] = float64(member+1), 1
	for d, k := range s.moving {
		lo, hi, unit := s.view.Interval(k, s.point)
		from, to := s.view.Span(k, s.point)
		s.descent.Lo[d], s.descent.Hi[d], s.descent.Unit[d], s.openEnded[d] = from, to, unit, hi-lo == inf
		for lane, shares := range s.terrain.Points {
			s.samples.In(k)[lane] = extremum.Stretch(shares[d], from, to, lo == -inf, hi == inf)
		}
	}
	kernel.Fill(s.samples.In(player), s.point[player])
	s.slopes.In(player)[0] = s.point[player]
}

func (s *supremum) at(episode int) float64 {
	times := s.samples.In(len(s.point) - 1)
	kernel.Fill(times, float64(episode))
	s.slopes.In(len(s.point) - 1)[0] = float64(episode)
	s.samples.Run(len(times))
	values, top := s.samples.Out(0), math.Abs(s.samples.Out(0)[0])
	for _, v := range values {
		if math.Abs(v) > top {
			top = math.Abs(v)
		}
	}
	floor := 0.7 * top
	for sign := 1.0; sign >= -1 && len(s.moving) > 0 && top < inf; sign -= 2 {
		s.hills = s.terrain.Peaks(s.hills[:0], values, sign, floor)
		for _, lane := range s.hills[:min(len(s.hills), s.climbs)] {
			if height := s.climb(lane, sign); !(height < top) {
				top = height
				for d, k := range s.moving {
					s.peak[k] = s.descent.X[d]
				}
			}
		}
	}
	if math.IsNaN(top) {
		return inf
	}
	return top
}

func (s *supremum) evaluate(sign float64) float64 {
	for d, k := range s.moving {
		s.slopes.In(k)[0] = s.descent.X[d]
	}
	s.slopes.Run(1)
	for d := range s.gradient {
		s.gradient[d] = -sign * s.slopes.Out(1 + d)[0]
	}
	return -sign * s.slopes.Out(0)[0]
}

func (s *supremum) climb(lane int, sign float64) float64 {
	for d, k := range s.moving {
		s.descent.X[d] = s.samples.In(k)[lane]
	}
	s.descent.Start(1e-6)
	for more := true; more; {
		more = s.descent.Next(s.evaluate(sign), s.gradient)
	}
	if top := -s.descent.Value; !slices.Contains(s.openEnded, true) {
		return top
	}
	for d, open := range s.openEnded { // a change that still grows past the window has no limit
		if open && math.Abs(s.descent.X[d]) > max(-s.descent.Lo[d], s.descent.Hi[d])/2 {
			s.descent.X[d] *= 1e3
		}
	}
	if s.evaluate(sign) < 1.5*s.descent.Value {
		return inf
	}
	return -s.descent.Value
}
