package game

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// stabilize rewrites the costs and constraints whose exponentials may leave the range of floats
// within the box. It comes before layout, which would make an aggregate of a sum that overflows.
func (c *Compiler) stabilize() {
	for _, gr := range c.Groups {
		gr.rewrite(c.Graph.Stabilizer(c.dataRanges(0, gr.Size-1, nil)))
	}
	c.Shared = rewritten(c.Shared, c.Graph.Stabilizer(c.dataRanges(0, 0, nil)))
}

func (gr *GroupSpec) rewrite(f func(graph.Node) graph.Node) {
	gr.Cost, gr.Constraints = f(gr.Cost), rewritten(gr.Constraints, f)
	gr.Watched, gr.Update = slices.Clip(graph.Map(gr.Watched, f)), graph.Map(gr.Update, f)
}

func rewritten(constraints []Constraint, rewrite func(graph.Node) graph.Node) []Constraint {
	constraints = slices.Clone(constraints)
	for k := range constraints {
		constraints[k].Excess = rewrite(constraints[k].Excess)
	}
	return constraints
}
