package play

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/extremum"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// Creased reports whether some vector action's cost has kinks, which makes hindsight dear.
func Creased(gm *game.Evaluator) bool {
	return slices.ContainsFunc(gm.Cohorts, func(c *game.Formulas) bool { return len(c.Own) > 1 && !gm.Graph.Smooth(c.Cost, graph.OnOwn) })
}

// followCreases improves vector actions along the kinks that a descent stalls at.
func (h *Hindsight) followCreases() {
	gm, own, going := h.game, slices.Clone(h.best), false
	lo, hi := gm.Bounds(1)
	ellipsoids := make([]*extremum.Ellipsoid, gm.Players)
	h.eachPlayer(func(player int, position func(int) int, dim int) {
		if dim == 1 || dim > extremum.MostEllipsoid {
			return
		}
		centre, reach := make([]float64, dim), make([]float64, dim)
		for d := range dim {
			centre[d] = own[position(d)]
		}
		for d := range dim {
			at := position(d)
			reach[d] = 4 * min(floats.Norm(centre, inf)+math.Abs(h.Final[at])+gm.Units()[at], max(hi[at]-lo[at], gm.Units()[at]))
		}
		ellipsoids[player], going = extremum.NewEllipsoid(centre, reach), true
	})
	var at, gradient []float64
	for going {
		gm.Nearest(game.At(1, h.First), own)
		h.evaluate(own, nil)
		h.offer(own, h.best, h.least)
		going = false
		h.eachPlayer(func(player int, position func(int) int, dim int) {
			at, gradient = at[:0], gradient[:0]
			for d := range dim {
				at, gradient = append(at, own[position(d)]), append(gradient, h.slopes[position(d)])
			}
			if e := ellipsoids[player]; e == nil || !e.Next(at, gradient, h.totals[player]-h.least[player]) {
				ellipsoids[player] = nil
				return
			}
			for d, x := range ellipsoids[player].Centre {
				own[position(d)], going = x, true
			}
		})
	}
}

// roundCreases serves actions too long for followCreases. It descends with the kinks rounded off,
// by less and less.
func (h *Hindsight) roundCreases() {
	gm := h.game
	if !slices.ContainsFunc(gm.Groups, func(gr *game.Group) bool { return gr.Dim() > extremum.MostEllipsoid }) {
		return
	}
	spec := gm.Spec()

	radius := spec.AddParam([]float64{1}, 1e-12, 1)
	smooth, params := *h, append(gm.Params(nil), 1)
	smooth.use(game.New(spec, gm.Crew).NewEvaluator(gm.Crew), func(c *game.Formulas) graph.Node {
		g := c.Game.Graph
		return argmin.Rounded(g, c.Ranges, c.Cost, g.Lookup(radius.Table, g.Const(1)))
	})
	smooth.best = slices.Clone(h.best)
	for r := 0.03; r > max(gm.Tolerance, 1e-11); r /= 5 {
		radius.In(params)[0] = r
		smooth.exact.game.SetParams(params)
		smooth.least = slices.Repeat([]float64{inf}, gm.Players)
		smooth.descend(slices.Clone(smooth.best))
		h.evaluate(smooth.best, nil)
		h.offer(smooth.best, h.best, h.least)
	}
}
