package game

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// Cohort is the players of a group who run one straight-line program. A group is one cohort,
// unless its players sum over lists of very different lengths.
type Cohort struct {
	Game  *Game
	Group *Group
	Index int
	Count int
	// Cost and Excess are expressions of i, t, Own and the ports.
	Cost graph.Node
	// Excess matches Game.ConstraintsOn.
	Excess []graph.Node
	// Update is GroupSpec.Update in the same terms.
	Update []graph.Node
	// Own lists the coordinates of the player's own action.
	Own []graph.Bounded
	// Inputs lists all other leaves: i, t and the ports.
	Inputs []graph.Node
	// Ranges encloses an expression over all members, episodes and profiles.
	Ranges graph.Ranges
	Stride int

	members []int32 // nil for the whole group
	ports   []*port
	extent  []interval.Interval // by own coordinate
	derive  func(graph.Node) graph.Gradient
	// numbered holds what numbers has worked out, until connect takes it over.
	numbered map[graph.Node][]int32
}

// A port is one number through which others reach a cost: an action, or an aggregate of many.
type port struct {
	number int
	leaf   graph.Node
	// For an action: its column, whose it is, and that as positions, by member or one for all.
	column    int
	whose     graph.Node
	positions []int32
	// For an aggregate of the player's own group, exclusive leaves the player out.
	aggregate *aggregate
	exclusive bool
}

// uniform reports whether the port has one value for the whole cohort.
func (p *port) uniform(g *graph.Graph) bool {
	if p.aggregate != nil {
		return !p.exclusive
	}
	return !g.On(p.whose, graph.OnPlayer)
}

// Member is the place in the group of the cohort's k-th player.
func (c *Cohort) Member(k int) int {
	if c.members == nil {
		return k
	}
	return int(c.members[k])
}

// Variables lists the own action and then the ports, with their bounds.
func (c *Cohort) Variables() []graph.Bounded {
	variables := c.Own[:len(c.Own):len(c.Own)]
	g := c.Game.Graph
	for _, p := range c.ports {
		if p.aggregate == nil {
			column := c.Game.columnOf(p.column, p.whose)
			variables = append(variables, graph.Bounded{Node: p.leaf, Lo: column.Lo, Hi: column.Hi, Unit: c.Game.unit(column)})
			continue
		}
		lo, hi := p.aggregate.bounds(c.Game, p.exclusive)
		z := c.Ranges(p.leaf)
		unit := min(z.Hi-z.Lo, float64(p.aggregate.group.Size))
		variables = append(variables, graph.Bounded{Node: p.leaf, Lo: lo, Hi: hi, Unit: g.Const(math.Max(unit, 1e-300))})
	}
	return variables
}

// Differentiator returns the game's way of differentiating in the given variables. The step
// matters only to numerical gradients.
func (gm *Game) Differentiator(variables []graph.Bounded, step float64) func(graph.Node) graph.Gradient {
	return gm.Graph.Differentiator(variables, gm.Numeric, step)
}

// Slopes is the gradient of an expression in the own action.
func (c *Cohort) Slopes(n graph.Node) []graph.Node {
	return c.Game.Graph.Dense(c.gradient(n), len(c.Own))
}

func (c *Cohort) gradient(n graph.Node) graph.Gradient {
	if c.derive == nil {
		c.derive = c.Game.Differentiator(c.Own, graph.FirstStep)
	}
	return c.derive(n)
}

// OnBoundary undoes Inward for the player's own action, so that an expression may be infinite.
func (c *Cohort) OnBoundary(root graph.Node) graph.Node {
	g := c.Game.Graph
	return g.Rewriter(func(n graph.Node, rewrite func(graph.Node) graph.Node) graph.Node {
		switch op := g.Op(n); {
		case !g.On(n, graph.OnOwn):
			return n
		case op == graph.Above || op == graph.Below:
			return rewrite(g.Args(n)[0])
		}
		return 0
	})(root)
}

func (gm *Game) newCohort(gr *Group, members []int32) *Cohort {
	c := &Cohort{Game: gm, Group: gr, Count: gr.Size, members: members, Inputs: []graph.Node{gm.Graph.Player(), gm.Graph.Episode()}}
	if members != nil {
		c.Count = len(members)
	}
	for d, column := range gr.Columns {
		c.Own = append(c.Own, graph.Bounded{Node: gm.Graph.Own(d), Lo: column.Lo, Hi: column.Hi, Unit: gm.unit(column)})
		c.extent = append(c.extent, gm.columnRange(gr, d))
	}
	c.Ranges = gm.dataRanges(c.Member(0), c.Member(c.Count-1), c.leafRange)
	return c
}

func (c *Cohort) leafRange(n graph.Node) (interval.Interval, bool) {
	gm := c.Game
	if gm.Graph.Op(n) == graph.Own {
		return c.extent[gm.Graph.Aux(n)], true
	}
	p := c.ports[gm.Graph.Aux(n)]
	if p.aggregate != nil {
		lo, hi := p.aggregate.bounds(gm, p.exclusive)
		return interval.Interval{Lo: c.Ranges(lo).Lo, Hi: c.Ranges(hi).Hi, Flags: p.aggregate.flags}, true
	}
	source := gm.columns[p.column]
	if source == c.Group {
		return c.extent[p.column-source.FirstColumn], true
	}
	return gm.columnRange(source, p.column-source.FirstColumn), true
}

func (gm *Game) singular() bool {
	for _, c := range gm.Cohorts {
		if gm.Graph.BlowsUp(append([]graph.Node{c.Cost}, c.Excess...), c.Ranges) {
			return true
		}
		for _, a := range c.Group.aggregates {
			if gm.Graph.BlowsUp([]graph.Node{a.term}, c.Ranges) {
				return true
			}
		}
	}
	return false
}
