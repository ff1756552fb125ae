package game

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// Cohort is the players of a group who run one program. A group is one cohort, unless its players
// sum over lists of very different lengths, or are few and differ by cases.
type Cohort struct {
	Group *Group
	Index int
	Count int
	// Cost and Excess are expressions of i, t, Own, the ports, and the actions that loops read.
	Cost graph.Node
	// Excess matches Program.ConstraintsOn.
	Excess []graph.Node
	// Update is GroupSpec.Update in the same terms.
	Update []graph.Node
	// Watched is GroupSpec.Watched.
	Watched []graph.Node
	// Own lists the coordinates of the player's own action.
	Own []graph.Bounded
	// Inputs lists all other leaves: i, t and the ports.
	Inputs []graph.Node
	Stride int

	// perBlock is the most players in a block.
	perBlock int
	members  []int32 // nil for the whole group
	ports    []*port
	// looped says that a long reduction stays a loop.
	looped bool
	// written holds Cost and Excess with the terms that cancel, whose rounding the script's own arithmetic has.
	written []graph.Node
}

// Member is the place in the group of the cohort's k-th player.
func (c *Cohort) Member(k int) int {
	if c.members == nil {
		return k
	}
	return int(c.members[k])
}

// Formulas is a cohort as one Compiler sees it.
type Formulas struct {
	*Cohort
	Game *Compiler
	// Ranges encloses an expression over all members, episodes and profiles.
	Ranges graph.Ranges

	derive func(graph.Node) graph.Gradient
}

func (c *Compiler) formulasOf(cohort *Cohort) *Formulas {
	f := &Formulas{Cohort: cohort, Game: c}
	f.Ranges = c.dataRanges(cohort.Member(0), cohort.Member(cohort.Count-1), f.leafRange)
	return f
}

func (c *Compiler) newCohort(gr *Group, members []int32) *Formulas {
	g := c.Graph
	cohort := &Cohort{Group: gr, Count: gr.Size, members: members, Inputs: []graph.Node{g.Player(), g.Episode()}}
	if members != nil {
		cohort.Count = len(members)
	}
	for d, column := range gr.Columns {
		cohort.Own = append(cohort.Own, c.bounded(g.Own(d), column))
	}
	return c.formulasOf(cohort)
}

func (c *Formulas) leafRange(n graph.Node) (interval.Interval, bool) {
	gm := c.Game
	if gm.Graph.Op(n) == graph.Own {
		return gm.ranges[c.Group.FirstColumn+gm.Graph.Aux(n)].Range, true
	}
	p := c.ports[gm.Graph.Aux(n)]
	if p.aggregate == nil {
		return gm.ranges[p.column].Range, true
	}
	lo, hi := p.aggregate.bounds(gm, p.exclusive)
	return interval.Interval{Lo: c.Ranges(lo).Lo, Hi: c.Ranges(hi).Hi, Flags: p.aggregate.flags}, true
}

// Variables lists the own action and then the ports, with their bounds.
func (c *Formulas) Variables() []graph.Bounded {
	variables, g := slices.Clip(c.Own), c.Game.Graph
	for _, p := range c.ports {
		if p.aggregate == nil {
			column := c.Game.columnOf(p.column, p.whose)
			variables = append(variables, c.Game.bounded(p.leaf, column))
			continue
		}
		lo, hi := p.aggregate.bounds(c.Game, p.exclusive)
		z := c.Ranges(p.leaf)
		unit := min(z.Hi-z.Lo, float64(p.aggregate.group.Size)*c.Game.termUnit(p.aggregate))
		variables = append(variables, graph.Bounded{Node: p.leaf, Lo: lo, Hi: hi, Unit: g.Const(math.Max(unit, 1e-300))})
	}
	return variables
}

// Slopes is the gradient of an expression in the own action.
func (c *Formulas) Slopes(n graph.Node) []graph.Node {
	return c.Game.Graph.Dense(c.gradient(n), len(c.Own))
}

func (c *Formulas) gradient(n graph.Node) graph.Gradient {
	if c.derive == nil {
		c.derive = c.Game.Differentiator(c.Own, graph.FirstStep)
	}
	return c.derive(n)
}

// Opaque reports whether a cost or constraint calls a Go function on actions.
func (c *Formulas) Opaque() bool {
	return slices.ContainsFunc(append([]graph.Node{c.Cost}, c.Excess...), c.Game.Graph.Opaque)
}

// Smooth reports whether all costs are surely free of kinks and jumps.
func (c *Compiler) Smooth() bool {
	for _, a := range c.aggregates {
		if a.op == graph.Min || a.op == graph.Max || !c.Graph.Smooth(a.term, graph.OnActions) {
			return false
		}
	}
	return !slices.ContainsFunc(c.Cohorts, func(f *Formulas) bool { return !c.Graph.Smooth(f.Cost, graph.OnActions) })
}

// Partial reports whether some cost may be undefined in the box.
func (c *Compiler) Partial() bool {
	return slices.ContainsFunc(c.Cohorts, func(f *Formulas) bool { return f.Ranges(f.Cost).Has(interval.Partial) })
}

// FiniteCosts reports whether every cost is surely a finite number all over the box.
func (c *Compiler) FiniteCosts() bool {
	return !c.Singular && !slices.ContainsFunc(c.Cohorts, func(f *Formulas) bool { return !f.Ranges(f.Cost).Finite() })
}

// Jumps reports whether the cost of the player who chooses a position may jump in their own action.
func (c *Compiler) Jumps(position int) bool {
	gr, _, _ := c.Locate(position)
	return slices.ContainsFunc(gr.cohorts, func(cohort *Cohort) bool { return c.Graph.Steps([]graph.Node{cohort.Cost}, graph.OnOwn) != nil })
}

// OnBoundary undoes Inward for the player's own action, so that an expression may be infinite.
func (c *Formulas) OnBoundary(root graph.Node) graph.Node {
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

func (c *Compiler) singular() bool {
	for _, f := range c.Cohorts {
		roots := append([]graph.Node{f.Cost}, f.Excess...)
		for _, a := range f.Group.aggregates {
			roots = append(roots, a.term)
		}
		if c.Graph.BlowsUp(roots, f.Ranges) {
			return true
		}
	}
	return false
}
