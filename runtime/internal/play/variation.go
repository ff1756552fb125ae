package play

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// The largest profiles over which a change in cost is searched coordinate by coordinate: always,
// and where a player's own view will not do.
const (
	mostJoint     = 24
	mostEntangled = 100
)

// entangled reports whether a change in cost reads ports that change meaning with t, or several
// ports, whose extremes may exclude each other.
func entangled(c *game.Formulas) bool {
	c, g := c.Unrolled(), c.Game.Graph
	return !c.Steady() || len(g.Find([]graph.Node{drift(g, c.Ranges, c.Cost)}, graph.OnOthers, func(n graph.Node) bool { return g.Op(n) == graph.Port })) > 1
}

// FunctionVariation calls add with sup |C_t − C_{t+1}| for every player and episode, each
// player's in order. It reports false for a large game whose ports change meaning with t, or where
// a supremum over the ports may lie at values that no profile gives them together.
func (r *Run) FunctionVariation(add func(player, episode int, change float64)) bool {
	gm, g := r.game, r.game.Graph
	if !gm.Varies() {
		return true
	}
	if gm.Size <= mostJoint || gm.Size <= mostEntangled && slices.ContainsFunc(gm.Cohorts, entangled) {
		joint := gm.Joint()
		for player, cost := range joint.Costs {
			change := drift(g, joint.Ranges, cost)
			s := newSupremum(gm.Evaluator, joint.NewView([]graph.Node{change}), change)
			r.eachChange(s, 0, func(episode int, change float64) { add(player, episode, change) })
		}
		return true
	}
	if slices.ContainsFunc(gm.Cohorts, func(c *game.Formulas) bool { return !c.Steady() }) {
		return false
	}
	return !slices.ContainsFunc(gm.Cohorts, func(c *game.Formulas) bool { return !r.cohortVariation(c, add) })
}

func (r *Run) cohortVariation(c *game.Formulas, add func(player, episode int, change float64)) (attained bool) {
	gm, looped := r.game, c
	if g := gm.Graph; g.On(drift(g, c.Ranges, c.Cost), graph.OnOthers) {
		c = c.Unrolled()
	}
	change := drift(gm.Graph, c.Ranges, c.Cost)
	s := newSupremum(gm.Evaluator, c.NewView([]graph.Node{change}), change)
	run := 1
	tangled := c.Tangled(change)
	if c != looped && tangled != nil {
		return false
	}
	corners := r.cornerPorts(c, tangled)
	attained = true
	if s.view.Alike() {
		run = c.Count
	}
	for first := 0; first < c.Count && attained; first += run {
		gm.Pool.Report("measuring function variation", first, c.Count)
		r.eachChange(s, c.Member(first), func(episode int, change float64) {
			attained = attained && (change == 0 || slices.ContainsFunc(corners[:], func(ports [][]float64) bool {
				return !slices.ContainsFunc(tangled, func(k int) bool {
					return !(math.Abs(s.peak[k]-ports[k][first]) <= 1e-7*(s.view.Domain[k].Hi-s.view.Domain[k].Lo))
				})
			}))
			for k := first; k < first+run; k++ {
				add(c.Group.FirstPlayer+c.Member(k), episode, change)
			}
		})
	}
	return attained
}

// cornerPorts gives some variables of a cohort's view, by member, at the lowest and highest profiles.
func (r *Run) cornerPorts(c *game.Formulas, variables []int) (corners [2][][]float64) {
	if variables == nil {
		return corners
	}
	gm, leaves := r.game, graph.Leaves(c.Variables())
	ports := gm.NewOutputs(1, func(other *game.Formulas) (outputs []graph.Node) {
		for k := 0; k < len(variables) && other == c; k++ {
			outputs = append(outputs, leaves[variables[k]])
		}
		return outputs
	})
	lo, hi := gm.Bounds(1)
	for side, corner := range [2][]float64{lo, hi} {
		corners[side] = make([][]float64, len(leaves))
		ports.Serially(game.At(1, corner), nil, func(l *game.Lanes, slot int) {
			for at := 0; at < len(variables) && l.Cohort == c.Cohort; at++ {
				corners[side][variables[at]] = append(corners[side][variables[at]], l.Row(slot+at)...)
			}
		})
	}
	return corners
}

func (r *Run) eachChange(s *supremum, member int, add func(episode int, change float64)) {
	for episode := 1; episode <= r.Episodes && episode < r.stepper.Last; episode++ {
		r.game.Pool.Check()
		add(episode, s.at(member, episode))
	}
}

// swamping is the size from which the rounding of two values may show in their difference.
const swamping = 1e9

// drift is C_t − C_{t+1}, with all that does not depend on t cancelled.
func drift(g *graph.Graph, ranges graph.Ranges, cost graph.Node) graph.Node {
	later := g.Replacer([]graph.Node{g.Episode()}, []graph.Node{g.Add(g.Episode(), g.Const(1))})
	swamps := func(n graph.Node) bool { return ranges(n).Magnitude() > swamping && !ranges(n).Has(interval.Infinite) }
	return g.Rewriter(func(n graph.Node, drift func(graph.Node) graph.Node) graph.Node {
		switch op, args := g.Op(n), g.Args(n); {
		case !g.On(n, graph.OnEpisode):
			return g.Const(0)
		case !g.On(n, graph.OnActions) && !ranges(n).Has(interval.Infinite):
			return g.Sub(n, later(n))
		case op == graph.Add || op == graph.Sub || op == graph.Neg:
			return 0
		case (op == graph.Mul || op == graph.Div) && !g.On(args[1], graph.OnEpisode):
			return g.Apply(op, drift(args[0]), args[1])
		case op == graph.Mul && !g.On(args[0], graph.OnEpisode):
			return g.Mul(args[0], drift(args[1]))
		case op == graph.Mul && !ranges(n).Has(interval.Infinite):
			return g.Add(g.Mul(drift(args[0]), args[1]), g.Mul(later(args[0]), drift(args[1])))
		case op == graph.Pow && g.Is(args[1], 2) && !ranges(n).Has(interval.Infinite):
			return g.Mul(drift(args[0]), g.Add(args[0], later(args[0])))
		case op == graph.Select && !g.On(args[0], graph.OnEpisode):
			return g.Select(args[0], drift(args[1]), drift(args[2]))
		case (op == graph.Norm || op == graph.Pow && g.Is(args[1], 0.5)) && swamps(args[0]):
			return g.Div(drift(args[0]), g.Max(g.Add(n, later(n)), g.Const(argmin.Tiny)))
		case op == graph.Log && swamps(args[0]) && ranges(args[0]).Lo > 0:
			return g.Apply(graph.Log1p, g.Div(drift(args[0]), later(args[0])))
		case !ranges(n).Has(interval.Infinite):
			return g.Sub(n, later(n))
		}
		return g.Select(g.Equal(n, later(n)), g.Const(0), g.Sub(n, later(n)))
	})(cost)
}
