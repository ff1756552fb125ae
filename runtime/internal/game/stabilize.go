package game

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// stabilize rewrites the costs and constraints whose exponentials may leave the range of floats
// within the box. It comes before layout, which would make an aggregate of a sum that overflows.
func (c *Compiler) stabilize() {
	for _, gr := range c.Groups {
		stabilize := c.Graph.Stabilizer(c.dataRanges(0, gr.Size-1, nil))
		gr.Cost, gr.Constraints = stabilize(gr.Cost), rewritten(gr.Constraints, stabilize)
	}
	c.Shared = rewritten(c.Shared, c.Graph.Stabilizer(c.dataRanges(0, 0, nil)))
}

func rewritten(constraints []Constraint, rewrite func(graph.Node) graph.Node) []Constraint {
	constraints = slices.Clone(constraints)
	for k := range constraints {
		constraints[k].Excess = rewrite(constraints[k].Excess)
	}
	return constraints
}
