package play

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/nash"
)

// Hindsight is each player's best fixed action against what the others did, and the static
// regret for not having played it.
type Hindsight struct {
	Regret []float64

	*Run
	// exact totals the costs, and descended is the same with the terms of any prices.
	exact, descended objective
	prices           *nash.Prices
	best             []float64 // a profile
	least            []float64 // by player: the total cost of best

	totals, slopes []float64
}

// An objective gives each player's slopes and cost in one episode of a game.
type objective struct {
	game    *game.Evaluator
	outputs *game.Outputs
}

// FixedSets reports whether each player has the same choices throughout, as static regret and
// function variation require.
func FixedSets(gm *game.Evaluator) bool {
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
	h.use(gm.Evaluator, func(c *game.Formulas) graph.Node { return c.Cost })
	h.evaluate(nil, nil)
	h.Regret, h.least = slices.Clone(h.totals), slices.Repeat([]float64{inf}, gm.Players)
	for _, start := range h.starts() {
		h.descend(start)
	}
	h.sweepCoordinates()
	if Creased(gm.Evaluator) {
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

func (h *Hindsight) use(gm *game.Evaluator, cost func(*game.Formulas) graph.Node) {
	if gm.Constrained() {
		h.prices = nash.NewPrices(gm)
	}
	of := func(gm *game.Evaluator) objective {
		return objective{gm, gm.NewOutputs(10*gm.Rounds, func(c *game.Formulas) []graph.Node {
			value := gm.Graph.Varying(cost(c), graph.OnOwn)
			return append(c.Slopes(value), value)
		})}
	}
	h.exact = of(gm)
	if h.descended = h.exact; h.prices != nil {
		h.descended = of(h.prices.Game())
	}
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
		if h.exact.outputs.Each(game.At(episode, x), own, add); after != nil {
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

// descend improves on own, with constraints priced into the costs.
func (h *Hindsight) descend(own []float64) {
	if h.prices == nil {
		h.descendInBox(own)
		return
	}
	priced := *h
	priced.exact, priced.best = h.descended, slices.Clone(own)
	h.prices.Settle(own, func() {
		priced.least = slices.Repeat([]float64{inf}, h.game.Players)
		priced.descendInBox(own)
		copy(own, priced.best)
	})
	h.try(own, h.best, h.least)
}

func (h *Hindsight) descendInBox(own []float64) {
	gm := h.game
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
