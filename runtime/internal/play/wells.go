package play

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/extremum"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// starts gives the profiles to descend from. Unless costs are convex, they include each player's
// best sample in every quarter of the box, and the best of the actions that they did play.
func (h *Hindsight) starts() [][]float64 {
	gm, starts := h.game, [][]float64{slices.Clone(h.Final)}
	if gm.Worst() < argmin.Unknown {
		return starts
	}
	const regions = 4
	var least [][]float64
	for range regions + 1 {
		starts, least = append(starts, slices.Clone(h.Final)), append(least, slices.Repeat([]float64{inf}, gm.Players))
	}
	own, dimensions := kernel.Floats(gm.Size), h.dimensions()
	try := func(region int) { h.try(own, starts[1+region], least[region]) }
	count := min(max(2e7/(gm.Size*h.Episodes), 64), 400*dimensions, 2000)
	zooms, sample := gm.Zooms(), 0
	extremum.Samples(dimensions, count*len(zooms), func(shares []float64) {
		sample++
		for k := range own {
			_, d, _ := gm.Locate(k)
			own[k] = h.place(k, shares[d], zooms[sample/3%len(zooms)])
		}
		try(min(int(regions*shares[0]), regions-1))
	})
	var played [][]float64
	h.Each(func(episode int, x []float64) bool {
		if episode <= 4 || episode%(h.Episodes/16+1) == 0 {
			played = append(played, slices.Clone(x))
		}
		return true
	})
	for _, x := range played {
		copy(own, x)
		try(regions)
	}
	return starts
}

// sweepCoordinates tries each entry of a vector all along its interval, since samples of the whole
// box seldom have every entry in its best well.
func (h *Hindsight) sweepCoordinates() {
	gm, dimensions := h.game, h.dimensions()
	points := min(2e7/(gm.Size*h.Episodes*dimensions), 64)
	if gm.Worst() < argmin.Unknown || dimensions == 1 || points < 8 {
		return
	}
	own, zooms := kernel.Floats(gm.Size), gm.Zooms()
	for range 4 {
		before := slices.Clone(h.least)
		for trial := range dimensions * len(zooms) * points {
			d, zoom, share := trial/points/len(zooms), zooms[trial/points%len(zooms)], float64(trial%points)/float64(points-1)
			copy(own, h.best)
			h.eachPlayer(func(_ int, position func(int) int, dim int) {
				if d < dim {
					own[position(d)] = h.place(position(d), share, zoom)
				}
			})
			h.try(own, h.best, h.least)
		}
		if slices.EqualFunc(before, h.least, func(was, is float64) bool { return was-is <= 1e-9*math.Abs(is) }) {
			return
		}
		h.descend(slices.Clone(h.best))
	}
}

func (h *Hindsight) dimensions() (most int) {
	for _, gr := range h.game.Groups {
		most = max(most, gr.Dim())
	}
	return most
}

// place is the action at a share of a coordinate's window.
func (h *Hindsight) place(position int, share, zoom float64) float64 {
	lo, hi := h.game.Bounds(1)
	return h.game.Sample(lo[position], hi[position], h.game.Units()[position], share, zoom)
}

// try offers the feasible actions nearest to own.
func (h *Hindsight) try(own, kept, least []float64) {
	if h.game.Admit(1, own); h.game.Coupled() { // a lone player's shared constraint
		h.game.Nearest(game.At(1, h.First), own)
	}
	h.evaluate(own, nil)
	h.offer(own, kept, least)
}
