package play

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/reply"
	"github.com/bestreply/bestreply/runtime/internal/search"
	"github.com/bestreply/bestreply/runtime/internal/threshold"
)

// Hindsight is each player's best fixed action against what the others did, and the static
// regret for not having played it.
type Hindsight struct {
	Regret []float64

	*Run
	costs   *game.Outputs
	best    []float64 // a profile
	endless []bool    // by player: whether their total cost falls without end
	totals  []float64
	// states holds each state that costs read, episode after episode.
	states map[graph.Param][]float64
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

// mostRecorded is the most numbers that are recorded in one replay of a run.
var mostRecorded = threshold.New("numbers recorded for static regret", 1<<23, 300)

// Hindsight minimises each player's total cost, by the search that finds their replies.
func (r *Run) Hindsight() *Hindsight {
	gm := r.game
	h := &Hindsight{Run: r, best: slices.Clone(r.Final.X), endless: make([]bool, gm.Players), totals: make([]float64, gm.Players)}
	h.costs = gm.NewOutputs(2*gm.Rounds, func(c *game.Formulas) []graph.Node { return []graph.Node{gm.Graph.Varying(c.Cost, graph.OnOwn)} })
	h.recordStates()
	var profiles [][]float64
	for _, c := range gm.Cohorts {
		if profiles == nil && c.ReadsProfile() {
			profiles = h.recordColumns()
		}
		h.searchCohort(c, profiles)
	}
	h.evaluate(nil, nil)
	h.Regret = slices.Clone(h.totals)
	h.evaluate(h.best, nil)
	h.subtract(h.Regret, h.Regret, h.totals)
	return h
}

func (h *Hindsight) subtract(regret, played, fixed []float64) {
	for player, endless := range h.endless {
		regret[player] = played[player] - fixed[player]
		if endless {
			regret[player] = inf
		} else if math.IsNaN(regret[player]) {
			regret[player] = 0
		}
	}
}

func (h *Hindsight) recordStates() {
	g := h.game.Graph
	h.states = map[graph.Param][]float64{}
	for _, c := range h.game.Cohorts {
		for _, n := range g.Find([]graph.Node{c.Cost}, graph.OnParam, g.IsState) {
			h.states[g.ParamOf(n)] = nil
		}
	}
	if len(h.states) == 0 {
		return
	}
	h.Each(func(f Frame) bool {
		for p, history := range h.states {
			h.states[p] = append(history, f.State[h.stepper.offsetOf(p):][:p.Size()]...)
		}
		return true
	})
}

// recordColumns gives each column of the profile, episode after episode.
func (h *Hindsight) recordColumns() (columns [][]float64) {
	last := h.game.Groups[len(h.game.Groups)-1]
	columns = make([][]float64, last.FirstColumn+last.Dim())
	h.Each(func(f Frame) bool {
		for _, gr := range h.game.Groups {
			for d := range gr.Dim() {
				columns[gr.FirstColumn+d] = append(columns[gr.FirstColumn+d], f.X[gr.Position(d, 0):][:gr.Size]...)
			}
		}
		return true
	})
	return columns
}

// searchCohort records what as many players see as memory allows, and searches for them side by side.
func (h *Hindsight) searchCohort(c *game.Formulas, profiles [][]float64) {
	gm, ports := h.game, c.Inputs[2:]
	seen := gm.NewOutputs(gm.Rounds, func(other *game.Formulas) []graph.Node { return ports[:len(ports)*int(graph.Truth(other == c))] })
	width := len(ports) * h.Episodes
	batch := max(mostRecorded.Get()/(width+1), 1)
	record := make([]float64, min(batch, c.Count)*width)
	searchers := make([]*totalSearcher, gm.Pool.Threads)
	for first := 0; first < c.Count; first += batch {
		count := min(batch, c.Count-first)
		wanted := func(b *game.Block) bool {
			return b.Cohort == c.Cohort && b.First < first+count && b.First+b.Lanes > first
		}
		h.Each(func(f Frame) bool {
			seen.Serially(f.Point, wanted, func(l *game.Lanes, slot int) {
				for k := max(l.First, first); k < min(l.First+l.Lanes, first+count); k++ {
					for port := range ports {
						record[(k-first)*width+port*h.Episodes+f.Episode-1] = l.Row(slot + port)[k-l.First]
					}
				}
			})
			return width > 0
		})
		gm.Pool.Each(count, func(worker, k int) {
			if searchers[worker] == nil {
				searchers[worker] = h.newTotalSearcher(c.Index, profiles)
			}
			h.searchPlayer(searchers[worker], c.Member(first+k), record[k*width:][:width])
		})
	}
}

// A totalSearcher minimises a cohort's cost summed over the episodes. What a player saw in them follows
// the game's own runtime parameters.
type totalSearcher struct {
	*search.Searcher
	group  *game.Group
	inputs *graph.Inputs
}

func (h *Hindsight) newTotalSearcher(cohort int, profiles [][]float64) *totalSearcher {
	gm := h.game
	c := gm.Fork().Cohorts[cohort]
	g := c.Game.Graph
	objective := reply.Within(c, reply.Objective{Cost: c.Cost, Class: gm.Shapes[cohort].Class}, reply.All)
	episodes := graph.Loop{Op: graph.Add, Binder: g.Binder(graph.MaxBinders+1, 1, float64(h.Episodes)), First: g.Const(1), Last: g.Const(float64(h.Episodes))}
	var past graph.Memo[graph.Node]
	past.Set(g.Episode(), episodes.Binder)
	for _, port := range c.Inputs[2:] {
		z := c.Ranges(port)
		past.Set(port, g.Lookup(g.AddParam(h.Episodes, z.Lo, z.Hi).Table, episodes.Binder))
	}
	tables := map[*graph.Table]int{}
	recall := g.Rewriter(func(n graph.Node, recall func(graph.Node) graph.Node) graph.Node {
		var history []float64
		switch {
		case g.Op(n) == graph.Read:
			history = profiles[g.Aux(n)]
		case g.IsState(n):
			history = h.states[g.ParamOf(n)]
		default:
			known, _ := past.Get(n)
			return known
		}
		if _, known := tables[g.Table(n)]; !known {
			tables[g.Table(n)] = g.AddTable(history)
		}
		before := g.Scale(float64(len(history)/h.Episodes), g.Sub(episodes.Binder, g.Const(1)))
		return g.Lookup(tables[g.Table(n)], g.Add(before, recall(g.Args(n)[0])))
	})
	total := func(cost graph.Node) graph.Node {
		return g.SumFactored(episodes.Over(graph.Add, recall(g.Varying(cost, graph.OnOwn))))
	}
	objective.Cost = total(c.Cost)
	s := &totalSearcher{group: c.Group, inputs: &graph.Inputs{Params: gm.Params(nil), Check: gm.Pool.Check}}
	s.Searcher = search.New(search.Problem{
		Problem: gm.Problem(c, objective), Graph: g, Inputs: c.Inputs[:2], Exact: total(c.OnBoundary(c.Cost)), Ranges: c.Ranges,
		Target: gm.Backend.For(float64(c.Count)),
	}, s.inputs)
	return s
}

// hindsightWork is the budget of operations for all players' searches together.
const hindsightWork = 50 * reply.Work

func (h *Hindsight) searchPlayer(s *totalSearcher, member int, seen []float64) {
	gm, gr := h.game, s.group
	s.inputs.Params = append(s.inputs.Params[:len(gm.Inputs.Params)], seen...)
	query := search.Query{
		Goal:  search.Goal{Work: min(max(hindsightWork/gm.Players, 5000*h.Episodes), 8*reply.Work), Check: gm.Pool.Check},
		Given: []interval.Interval{interval.Whole(member+1, member+1), interval.Whole(1, 1)},
	}
	for d := range gr.Dim() {
		query.Start = append(query.Start, h.Final.X[gr.Position(d, member)])
	}
	m := s.Minimize(query)
	h.endless[gr.FirstPlayer+member] = m.Status == search.Unbounded && !m.Fades
	for d, x := range m.Point {
		h.best[gr.Position(d, member)] = x
	}
}

// evaluate totals the costs of fixed actions, or of those played if own is nil.
func (h *Hindsight) evaluate(own []float64, after func(episode int)) {
	clear(h.totals)
	add := func(l *game.Lanes, slot int) {
		gr := l.Cohort.Group
		for lane, cost := range l.Row(slot) {
			if math.IsNaN(cost) && own != nil && !h.endless[gr.FirstPlayer+l.Cohort.Member(l.First+lane)] {
				l.Fail(game.Undefined, lane, l.Action(lane))
			}
		}
		l.Accumulate(h.totals[gr.FirstPlayer:], l.Row(slot))
	}
	h.Each(func(f Frame) bool {
		h.costs.Each(f.Point, own, add)
		if after != nil {
			after(f.Episode)

		}
		return true
	})
}

// Running visits the static regret up to each episode, against the whole run's best action.
func (h *Hindsight) Running(visit func(episode int, regret []float64)) {
	var fixed [][]float64
	h.evaluate(h.best, func(int) { fixed = append(fixed, slices.Clone(h.totals)) })
	h.evaluate(nil, func(episode int) {
		regret := fixed[episode-1]
		h.subtract(regret, h.totals, regret)
		visit(episode, regret)
	})
}
