package game

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// stabilize rewrites the costs and constraints whose exponentials may leave the range of floats
// within the box. It comes before layout, which would make an aggregate of a sum that overflows.
func (c *Compiler) stabilize() {
	for _, gr := range c.Groups {
		gr.rewrite(c.Graph.Stabilizer(c.dataRanges(0, gr.Size-1, nil)))
	}
	c.Shared = rewritten(c.Shared, c.Graph.Stabilizer(c.dataRanges(0, 0, nil)))
}

// joinPieces rewrites the continuous piecewise formulas in costs and constraints as kinks.
func (c *Compiler) joinPieces() {
	for _, gr := range c.Groups {
		join := c.Graph.Joiner(c.signedRanges(gr.Size), nil)
		gr.Cost, gr.Constraints = join(gr.Cost), rewritten(gr.Constraints, join)
	}
	c.Shared = rewritten(c.Shared, c.Graph.Joiner(c.signedRanges(1), nil))
}

// mostTabulated is the most pairs of a player and an episode that are gone through for the sign of some data.
const mostTabulated = 1 << 20

// signedRanges is dataRanges, but goes through data whose sign is in doubt, as that of buy[t] − sell[t] is.
func (c *Compiler) signedRanges(size int) graph.Ranges {
	ranges := c.dataRanges(0, size-1, nil)
	return func(n graph.Node) interval.Interval {
		z, deps := ranges(n), c.Graph.Deps(n)
		members, episodes := 1, 1
		if deps&graph.OnPlayer != 0 {
			members = size
		}
		if deps&graph.OnEpisode != 0 {
			episodes = c.Reach
		}
		if z.Lo >= 0 || z.Hi <= 0 || z.Has(interval.Undefined) || deps&^(graph.OnPlayer|graph.OnEpisode) != 0 || episodes > mostTabulated/members {
			return z
		}
		z.Lo, z.Hi = inf, -inf
		f := c.tabulator([]graph.Node{n}, members).Bind(c.Inputs)
		for episode := 1; episode <= episodes && (z.Lo >= 0 || z.Hi <= 0); episode++ {
			c.tabulate(f, nil, members, episode, func(_, lanes int) {
				z.Lo = min(z.Lo, slices.Min(f.Out(0)[:lanes]))
				z.Hi = max(z.Hi, slices.Max(f.Out(0)[:lanes]))
			})
		}
		if z.Lo < 0 && z.Hi > 0 {
			return ranges(n)
		}
		return z
	}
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
