package game

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/extremum"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// Window is the finite part of an interval that searches cover.
func (gm *Game) Window(lo, hi, unit float64) (from, to float64) {
	centre := min(max(0, lo), hi)
	reach := max(100*(unit+math.Abs(centre)), 5*gm.extent*max(unit, 1))
	if math.IsInf(lo, 0) {
		lo = centre - reach
	}
	if math.IsInf(hi, 0) {
		hi = centre + reach
	}
	return lo, hi
}

// Sample is the point at a share of an interval's window, shrunk by a zoom.
func (gm *Game) Sample(lo, hi, unit, share, zoom float64) float64 {
	from, to := gm.Window(lo, hi, unit)
	from, to = argmin.Zoom(from, to, unit, zoom)
	return extremum.Stretch(share, from, to, lo == -inf, hi == inf)
}

// Zooms lists the factors, from 1 down, by which a search shrinks its windows in turn. In a generous
// box all that matters may happen in a speck near 0, which samples of the whole would miss.
func (gm *Game) Zooms() []float64 {
	zooms := []float64{1}
	for zoom := 1.0; zoom*gm.widest > 24 && len(zooms) < 8; zoom /= 30 {
		zooms = append(zooms, zoom/30)
	}
	return zooms
}

// FitWindow makes windows wide enough for the sizes at which open-ended actions are played: their
// start, and as far out as a cost draws a player, alone or with all the others.
func (gm *Game) FitWindow() {
	if gm.widest > 0 && gm.turns == 0 { // only a knob can change the fit
		return
	}
	gm.findExtent()
	lo, hi := gm.Bounds(1)
	gm.widest = 0
	for k := range lo {
		if from, to := gm.Window(lo[k], hi[k], 1); to-from > gm.widest {
			gm.widest = to - from
		}
	}
}

func (gm *Game) findExtent() {
	lo, hi := gm.Bounds(1)
	sides := slices.DeleteFunc([]float64{-1, 1}, func(side float64) bool { return !slices.Contains(lo, side*inf) && !slices.Contains(hi, side*inf) })
	if gm.extent = 0; len(sides) == 0 {
		return
	}
	start := gm.Start()
	for k, x := range start {
		if hi[k]-lo[k] == inf {
			gm.extent = max(gm.extent, math.Abs(x))
		}
	}
	episodes := []int{1}
	if gm.Varies() && !gm.BoxMoves() && len(gm.roaming) == 0 { // their data may end early, which a solve allows
		episodes = append(episodes, gm.Episodes)
	}
	for _, episode := range episodes {
		gm.Project(episode, start)
		for _, side := range sides {
			gm.extent = max(gm.extent, gm.drawnTo(episode, start, side, false), gm.drawnTo(episode, start, side, true))
		}
	}
}

// drawnTo moves the actions that are open on one side outward, and gives the last size at which
// costs stop falling, or 0. A large game stops at the first.
func (gm *Game) drawnTo(episode int, start []float64, side float64, together bool) (extent float64) {
	if gm.pull == nil {
		gm.pull = gm.NewOutputs(4, (*Cohort).allowedSlopes)
	}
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
		if together {
			gm.At(episode, own)
		} else {
			gm.At(episode, start)
		}
		gm.pull.Each(own, func(l *Lanes, first int) { l.StoreProfile(slopes, first) })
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
func (c *Cohort) allowedSlopes() []graph.Node {
	g, zero := c.Game.Graph, c.Game.Graph.Const(0)
	broken := g.Less(zero, g.Fold(graph.Max, append([]graph.Node{zero}, c.Excess...)...))
	return graph.Map(c.Slopes(c.Cost), func(slope graph.Node) graph.Node { return g.Select(broken, zero, slope) })
}
