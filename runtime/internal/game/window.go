package game

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/crew"
	"github.com/bestreply/bestreply/runtime/internal/extremum"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// Window holds the sizes that searches of a wide or open-ended box go by.
type Window struct {
	// extent is the size of open-ended actions in play, and widest the width of the widest window.
	extent, widest float64
}

// Cover is the finite part of an interval that searches cover.
func (w Window) Cover(lo, hi, unit float64) (from, to float64) {
	centre := min(max(0, lo), hi)
	reach := max(100*(unit+math.Abs(centre)), 5*w.extent*max(unit, 1))
	if math.IsInf(lo, 0) {
		lo = centre - reach
	}
	if math.IsInf(hi, 0) {
		hi = centre + reach
	}
	return lo, hi
}

// Sample is the point at a share of an interval's window, shrunk by a zoom.
func (w Window) Sample(lo, hi, unit, share, zoom float64) float64 {
	from, to := w.Cover(lo, hi, unit)
	from, to = argmin.Zoom(from, to, unit, zoom)
	return extremum.Stretch(share, from, to, lo == -inf, hi == inf)
}

// Zooms lists the factors, from 1 down, by which a search shrinks its windows in turn. In a generous
// box all that matters may happen in a speck near 0, which samples of the whole would miss.
func (w Window) Zooms() []float64 {
	zooms := []float64{1}
	for zoom := 1.0; zoom*w.widest > 24 && len(zooms) < 8; zoom /= 30 {
		zooms = append(zooms, zoom/30)
	}
	return zooms
}

// fitWindow makes windows wide enough for the sizes at which open-ended actions are played: their
// start, and as far out as a cost draws a player, alone or with all the others.
func (p *Program) fitWindow(leader *crew.Crew) (w Window) {
	if p.boxDeps == 0 && !p.Open() {
		for _, column := range p.ranges {
			w.widest = max(w.widest, column.Range.Hi-column.Range.Lo)
		}
		return w
	}
	lo, hi := p.firstBox().lo, p.firstBox().hi
	sides := slices.DeleteFunc([]float64{-1, 1}, func(side float64) bool { return !slices.Contains(lo, side*inf) && !slices.Contains(hi, side*inf) })
	if len(sides) > 0 {
		w.extent = p.NewEvaluator(leader).findExtent(sides)
	}
	for k := range lo {
		from, to := lo[k], hi[k]
		if to-from == inf {
			from, to = w.Cover(from, to, 1)
		}
		if to-from > w.widest {
			w.widest = to - from
		}
	}
	return w
}

func (gm *Evaluator) findExtent(sides []float64) (extent float64) {
	lo, hi := gm.Bounds(1)
	pull := gm.NewOutputs(4, (*Formulas).allowedSlopes)
	start := gm.Start()
	for k, x := range start {
		if hi[k]-lo[k] == inf {
			extent = max(extent, math.Abs(x))
		}
	}
	episodes := []int{1}
	if gm.Varies() && !gm.BoxMoves() && len(gm.roaming) == 0 { // their data may end early, which a solve allows
		episodes = append(episodes, gm.Episodes)
	}
	for _, episode := range episodes {
		gm.Project(episode, start)
		for _, side := range sides {
			extent = max(extent, gm.drawnTo(pull, episode, start, side, false), gm.drawnTo(pull, episode, start, side, true))
		}
	}
	return extent
}

// drawnTo moves the actions that are open on one side outward, and gives the last size at which
// costs stop falling, or 0. A large game stops at the first.
func (gm *Evaluator) drawnTo(pull *Outputs, episode int, start []float64, side float64, together bool) (extent float64) {

	own, slopes, units := kernel.Floats(gm.Size), kernel.Floats(gm.Size), gm.Units()
	lo, hi := gm.Bounds(episode)
	open := func(k int) bool { return lo[k] == side*inf || hi[k] == side*inf }
	copy(own, start)
	for steps, size, drawn := 10.0, 0.0, false; steps < 1e10 && (drawn || steps == 10 || gm.Size <= 1000); steps *= 3 {
		for k := range own {
			if open(k) {
				own[k], size = min(max(0, lo[k]), hi[k])+side*steps*units[k], max(size, steps*units[k])
			}
		}
		at := At(episode, start)
		if together {
			at.X = own
		}
		pull.Each(at, own, func(l *Lanes, first int) { l.StoreProfile(slopes, first) })
		was := drawn
		drawn = false
		for k, slope := range slopes {
			drawn = drawn || open(k) && side*slope < 0
		}
		if was && !drawn {
			extent = size
		}
	}
	return extent
}

// allowedSlopes is the cost's gradient where the constraints leave room, and 0 elsewhere.
func (c *Formulas) allowedSlopes() []graph.Node {
	g, zero := c.Game.Graph, c.Game.Graph.Const(0)
	broken := g.Less(zero, g.Fold(graph.Max, append([]graph.Node{zero}, c.Excess...)...))
	return graph.Map(c.Slopes(c.Cost), func(slope graph.Node) graph.Node { return g.Select(broken, zero, slope) })
}
