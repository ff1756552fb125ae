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

// Hindsight is each player's best fixed action against what the others did, and the static
// regret for not having played it.
type Hindsight struct {
	Regret []float64

	*Run
	outputs *game.Outputs
	best    []float64 // a profile
	least   []float64 // by player: the total cost of best

	totals, slopes []float64
}

// FixedSets reports whether each player has the same choices throughout, as static regret and
// function variation require.
func FixedSets(gm *game.Game) bool {
	for _, c := range gm.Cohorts {
		if slices.ContainsFunc(c.Excess, func(n graph.Node) bool { return gm.Graph.On(n, graph.OnEpisode|graph.OnOthers) }) {
			return false
		}
	}
	return !gm.BoxMoves()
}

// Hindsight minimises each player's total cost. One pass through the episodes serves a step of
// every player's descent.
func (r *Run) Hindsight() *Hindsight {
	gm := r.game
	h := &Hindsight{Run: r, best: slices.Clone(r.Final), totals: make([]float64, gm.Players), slopes: make([]float64, gm.Size)}
	h.compile(func(c *game.Cohort) graph.Node { return c.Cost })
	h.evaluate(nil, nil)
	h.Regret, h.least = slices.Clone(h.totals), slices.Repeat([]float64{inf}, gm.Players)
	for _, start := range h.starts() {
		h.descend(start)
	}
	if Creased(gm.Game) {
		h.roundCreases()
		h.followCreases()
	}
	for player, least := range h.least {
		if h.Regret[player] -= least; math.IsNaN(h.Regret[player]) {
			h.Regret[player] = 0
		}
	}
	return h
}

func (h *Hindsight) compile(cost func(*game.Cohort) graph.Node) {
	h.outputs = h.game.NewOutputs(10*h.game.Rounds, func(c *game.Cohort) []graph.Node {
		value := h.game.Graph.Varying(cost(c), graph.OnOwn)
		return append(c.Slopes(value), value)
	})
}

// evaluate totals the costs and slopes of fixed actions, or of those played if own is nil.
func (h *Hindsight) evaluate(own []float64, after func(episode int)) {
	clear(h.totals)
	clear(h.slopes)
	add := func(l *game.Lanes, slot int) {
		gr := l.Cohort.Group
		for d := range gr.Dim() {
			l.Accumulate(h.slopes[gr.Position(d, 0):], l.Row(slot+d))
		}
		l.Accumulate(h.totals[gr.FirstPlayer:], l.Row(slot+gr.Dim()))
	}
	h.Each(func(episode int, x []float64) bool {
		h.game.At(episode, x)
		if h.outputs.Each(own, add); after != nil {
			after(episode)
		}
		return true
	})
}

func (h *Hindsight) eachPlayer(visit func(player int, position func(d int) int, dim int)) {
	for _, gr := range h.game.Groups {
		var member int
		position := func(d int) int { return gr.Position(d, member) }
		for member = range gr.Size {
			visit(gr.FirstPlayer+member, position, gr.Dim())
		}
	}
}

// offer moves the actions just evaluated into kept, for the players whose least they beat.
func (h *Hindsight) offer(own, kept, least []float64) {
	h.eachPlayer(func(player int, position func(int) int, dim int) {
		if h.totals[player] < least[player] {
			least[player] = h.totals[player]
			for d := range dim {
				kept[position(d)] = own[position(d)]
			}
		}
	})
}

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
	own, dimensions := kernel.Floats(gm.Size), 1
	for _, gr := range gm.Groups {
		dimensions = max(dimensions, gr.Dim())
	}
	try := func(region int) {
		gm.Admit(1, own)
		h.evaluate(own, nil)
		h.offer(own, starts[1+region], least[region])
	}
	count := min(max(2e7/(gm.Size*h.Episodes), 64), 400*dimensions, 2000)
	zooms, sample := gm.Zooms(), 0
	extremum.Samples(dimensions, count*len(zooms), func(shares []float64) {
		lo, hi := gm.Bounds(1)
		sample++
		for k, unit := range gm.Units() {
			_, d, _ := gm.Locate(k)
			from, to := gm.Window(lo[k], hi[k], unit)
			from, to = argmin.Zoom(from, to, unit, zooms[sample/3%len(zooms)])
			own[k] = extremum.Stretch(shares[d], from, to, lo[k] == -inf, hi[k] == inf)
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

func (h *Hindsight) descend(own []float64) {
	gm := h.game
	if gm.Constrained() {
		h.descendProjected(own)
		return
	}
	lo, hi := gm.Bounds(1)
	descents, units := make([]*argmin.Descent, gm.Players), gm.Units()
	h.eachPlayer(func(player int, position func(int) int, dim int) {
		descent := argmin.NewDescent(dim)
		for d := range dim {
			at := position(d)
			descent.X[d], descent.Lo[d], descent.Hi[d], descent.Unit[d] = own[at], lo[at], hi[at], units[at]
		}
		// A smooth cost is flat at its minimum, so half the digits in the action give all in the cost.
		if descent.Start(math.Sqrt(gm.Tolerance) / 100); gm.Worst() >= argmin.Kinked {
			descent.Start(gm.Tolerance / 100)
		}
		descents[player] = descent
	})
	var gradient []float64
	for going := true; going; {
		h.evaluate(own, nil)
		h.offer(own, h.best, h.least)
		going = false
		h.eachPlayer(func(player int, position func(int) int, dim int) {
			descent := descents[player]
			if descent == nil {
				return
			}
			gradient = gradient[:0]
			for d := range dim {
				gradient = append(gradient, h.slopes[position(d)])
			}
			if !descent.Next(h.totals[player], gradient) {
				descents[player] = nil
			}
			for d, x := range descent.X {
				own[position(d)], going = x, going || descents[player] != nil
			}
		})
	}
}

// descendProjected is the spectral projected gradient method, for sets that are not boxes.
func (h *Hindsight) descendProjected(own []float64) {
	gm := h.game
	base, baseSlopes := slices.Clone(own), make([]float64, gm.Size)
	steps, values := make([]float64, gm.Players), slices.Repeat([]float64{inf}, gm.Players)
	for round, moved := 0, true; round < 500 && moved; round++ {
		h.evaluate(own, nil)
		h.offer(own, h.best, h.least)
		h.eachPlayer(func(player int, position func(int) int, dim int) {
			var squares, curvature, pull float64
			for d := range dim {
				at := position(d)
				move := own[at] - base[at]
				squares, curvature = squares+move*move, curvature+move*(h.slopes[at]-baseSlopes[at])
				pull = max(pull, math.Abs(h.slopes[at])/gm.Units()[at])
			}
			accepted := h.totals[player] <= values[player]
			switch {
			case round == 0:
				steps[player] = 0.1 / max(pull, 1e-300)
			case !accepted:
				steps[player] /= 4
			case curvature > 0:
				steps[player] = min(squares/curvature, 1e3/max(pull, 1e-300))
			default:
				steps[player] = min(4*steps[player], 1e3/max(pull, 1e-300))
			}
			for d := range dim {
				at := position(d)
				if accepted {
					values[player], base[at], baseSlopes[at] = h.totals[player], own[at], h.slopes[at]
				}
				own[at] = base[at] - steps[player]*baseSlopes[at]
			}
		})
		gm.At(1, h.First)
		gm.Nearest(own)
		moved = false
		for k, unit := range gm.Units() {
			moved = moved || math.Abs(own[k]-base[k]) > 10*gm.Tolerance*(math.Abs(own[k])+unit)
		}
	}
}

// Running visits the static regret up to each episode, against the whole run's best action.
func (h *Hindsight) Running(visit func(episode int, regret []float64)) {
	var fixed [][]float64
	h.evaluate(h.best, func(int) { fixed = append(fixed, slices.Clone(h.totals)) })
	h.evaluate(nil, func(episode int) {
		regret := fixed[episode-1]
		for player, played := range h.totals {
			if regret[player] = played - regret[player]; math.IsNaN(regret[player]) {
				regret[player] = 0
			}
		}
		visit(episode, regret)
	})
}
