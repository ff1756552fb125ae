package game

import (
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// tabulator compiles expressions of i and t for tabulate.
func (c *Compiler) tabulator(outputs []graph.Node, lanes int) *kernel.Code {
	return kernel.Compile(c.Graph, []graph.Node{c.Graph.Player(), c.Graph.Episode()}, outputs, min(lanes, 128))
}

// tabulate runs f for count members, or for the first count if members is nil, and calls use
// after each run with the lanes' place in that list.
func (c *Compiler) tabulate(f *kernel.Function, members []int32, count, episode int, use func(first, lanes int)) {
	kernel.Fill(f.In(1), float64(episode))
	for first := 0; first < count; first += f.Stride {
		lanes := min(f.Stride, count-first)
		numberPlayers(f.In(0)[:lanes], members, first)
		f.Run(lanes)
		use(first, lanes)
		c.Check()
	}
}

// eachValue visits an expression of i, for count members as in tabulate.
func (c *Compiler) eachValue(n graph.Node, members []int32, count int, visit func(first int, values []float64)) {
	f := c.tabulator([]graph.Node{n}, count).Bind(c.Inputs)
	c.tabulate(f, members, count, 1, func(first, lanes int) { visit(first, f.Out(0)[:lanes]) })
}

func numberPlayers(row []float64, members []int32, first int) {
	if members == nil {
		kernel.Count(row, float64(first+1))
		return
	}
	for l := range row {
		row[l] = float64(members[first+l] + 1)
	}
}

// termsOf lists an expression of i and a loop's binder, for each member's terms in turn. Those of
// the cohort's k-th player start at starts[k].
func (c *Formulas) termsOf(l graph.Loop, n graph.Node) (starts []int32, terms []float64) {
	gm, g := c.Game, c.Game.Graph
	starts = make([]int32, c.Count+1)
	gm.eachValue(g.Length(l), c.members, c.Count, func(first int, lengths []float64) {
		for k, length := range lengths {
			starts[first+k+1] = starts[first+k] + int32(max(length, 0))
		}
	})
	plan := &kernel.Plan{Graph: g, Stride: 1, Cheap: func(n graph.Node) graph.Node { return n }}
	player := plan.Hold(g.Player())
	program := plan.Terms(l, []graph.Node{n})
	memory := &tape.Memory{Frame: kernel.Floats(plan.Slots()), Inputs: gm.Inputs}
	gm.leader.Reserve(1, int(starts[c.Count]))
	out := [][]float64{make([]float64, starts[c.Count])}
	for k := range c.Count {
		gm.Graph.Tick()
		memory.Frame[player] = float64(c.Member(k) + 1)
		program.Run(memory, 1, func(int) int { return int(starts[k]) }, out)
	}
	return starts, out[0]
}
