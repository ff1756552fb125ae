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

// The largest profiles over which a change in cost is searched coordinate by coordinate: always,
// and where a player's own view will not do.
const (
	mostJoint     = 24
	mostEntangled = 100
)

// entangled reports whether a change in cost reads ports that change meaning with t, or several
// ports, whose extremes may exclude each other.
func entangled(c *game.Cohort) bool {
	g := c.Game.Graph
	return !c.Steady() || len(g.Find([]graph.Node{drift(g, c.Cost)}, graph.OnOthers, func(n graph.Node) bool { return g.Op(n) == graph.Port })) > 1
}

// FunctionVariation calls add with sup |C_t − C_{t+1}| for every player and episode, each
// player's in order. It reports false for a large game whose ports change meaning with t.
func (r *Run) FunctionVariation(add func(player, episode int, change float64)) bool {
	gm, g := r.game, r.game.Graph
	if !gm.Varies() {
		return true
	}
	if gm.Size <= mostJoint || gm.Size <= mostEntangled && slices.ContainsFunc(gm.Cohorts, entangled) {
		joint := gm.Joint()
		for player, cost := range joint.Costs {
			change := drift(g, cost)
			s := newSupremum(gm.Game, joint.NewView([]graph.Node{change}), change)
			r.sumChanges(s, 0, func(episode int, change float64) { add(player, episode, change) })
		}
		return true
	}
	if slices.ContainsFunc(gm.Cohorts, func(c *game.Cohort) bool { return !c.Steady() }) {
		return false
	}
	for _, c := range gm.Cohorts {
		change := drift(g, c.Cost)
		s, run := newSupremum(gm.Game, c.NewView([]graph.Node{change}), change), 1
		if s.view.Alike() {
			run = c.Count
		}
		for first := 0; first < c.Count; first += run {
			gm.Crew.Report("measuring function variation", first, c.Count)
			r.sumChanges(s, c.Member(first), func(episode int, change float64) {
				for k := first; k < first+run; k++ {
					add(c.Group.FirstPlayer+c.Member(k), episode, change)
				}
			})
		}
	}
	return true
}

func (r *Run) sumChanges(s *supremum, member int, add func(episode int, change float64)) {
	s.placeFor(member)
	for episode := 1; episode <= r.Episodes && episode < r.last; episode++ {
		r.game.Crew.Check()
		add(episode, s.at(episode))
	}
}

// drift is C_t − C_{t+1}, with all that does not depend on t cancelled.
func drift(g *graph.Graph, cost graph.Node) graph.Node {
	later := g.Replacer([]graph.Node{g.Episode()}, []graph.Node{g.Add(g.Episode(), g.Const(1))})
	return g.Rewriter(func(n graph.Node, drift func(graph.Node) graph.Node) graph.Node {
		switch op, args := g.Op(n), g.Args(n); {
		case !g.On(n, graph.OnEpisode):
			return g.Const(0)
		case op == graph.Add || op == graph.Sub || op == graph.Neg:
			return 0
		case (op == graph.Mul || op == graph.Div) && !g.On(args[1], graph.OnEpisode):
			return g.Apply(op, drift(args[0]), args[1])
		case op == graph.Mul && !g.On(args[0], graph.OnEpisode):
			return g.Mul(args[0], drift(args[1]))
		case op == graph.Select && !g.On(args[0], graph.OnEpisode):
			return g.Select(args[0], drift(args[1]), drift(args[2]))
		}
		return g.Select(g.Equal(n, later(n)), g.Const(0), g.Sub(n, later(n)))
	})(cost)
}

// A supremum finds the largest size of an expression over a view's box: samples, then a climb
// from the highest and the lowest.
type supremum struct {
	view      *game.View
	moving    []int // the used leaves that are actions
	samples   *kernel.Function
	slopes    *kernel.Function
	descent   *argmin.Descent
	gradient  []float64
	point     []float64
	openEnded []bool
}

func newSupremum(gm *game.Game, view *game.View, change graph.Node) *supremum {
	g, variables := gm.Graph, len(view.Leaves)-2
	s := &supremum{view: view, point: make([]float64, len(view.Leaves))}
	s.moving = slices.DeleteFunc(slices.Clone(view.Used), func(k int) bool { return k >= variables })
	slopes := g.Dense(gm.Differentiator(view.Variables, graph.FirstStep)(change), variables)
	outputs := []graph.Node{change}
	for _, k := range s.moving {
		outputs = append(outputs, slopes[k])
	}
	count := min(16+16*len(s.moving), 256)
	if g.Degrees(graph.OnActions)(change) > 2 { // it may have many peaks
		count = max(count, min(400_000/gm.Episodes/gm.Players, 2048))
	}
	s.samples = kernel.NewFunction(g, view.Leaves, outputs[:1], count)
	s.slopes = kernel.NewFunction(g, view.Leaves, outputs, 1)
	s.descent, s.gradient, s.openEnded = argmin.NewDescent(len(s.moving)), make([]float64, len(s.moving)), make([]bool, len(s.moving))
	return s
}

func (s *supremum) placeFor(member int) {
	player, lane := len(s.point)-2, 0
	s.point[player], s.point[player+1] = float64(member+1), 1
	extremum.Samples(len(s.moving), s.samples.Stride, func(shares []float64) {
		for d, k := range s.moving {
			lo, hi, unit := s.view.Interval(k, s.point)
			from, to := game.Window(lo, hi, unit)
			s.descent.Lo[d], s.descent.Hi[d], s.descent.Unit[d], s.openEnded[d] = from, to, unit, hi-lo == inf
			s.samples.In(k)[lane] = extremum.Stretch(shares[d], from, to, lo == -inf, hi == inf)
		}
		s.samples.In(player)[lane] = s.point[player]
		lane++
	})
	s.slopes.In(player)[0] = s.point[player]
}

func (s *supremum) at(episode int) float64 {
	times := s.samples.In(len(s.point) - 1)
	for l := range times {
		times[l] = float64(episode)
	}
	s.slopes.In(len(s.point) - 1)[0] = float64(episode)
	s.samples.Run(len(times))
	values, highest, lowest := s.samples.Out(0), 0, 0
	for l, v := range values {
		if v > values[highest] {
			highest = l
		} else if v < values[lowest] {
			lowest = l
		}
	}
	top := max(values[highest], -values[lowest])
	for side, lane := range [2]int{highest, lowest} {
		if sign := float64(1 - 2*side); len(s.moving) > 0 && top < inf && sign*values[lane] > 0.7*top {
			top = max(top, s.climb(lane, sign))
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
		if open && math.Abs(s.descent.X[d]) > game.WindowReach/2*s.descent.Unit[d] {
			s.descent.X[d] *= 1e3
		}
	}
	if s.evaluate(sign) < 1.5*s.descent.Value {
		return inf
	}
	return -s.descent.Value
}
