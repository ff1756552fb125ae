package reply

import (
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// probe evaluates the costs at a few profiles, which play itself might never visit.
func (gm *Game) probe() {
	x := kernel.Floats(gm.Size)
	own := kernel.Floats(gm.Size)
	costs := make([]float64, gm.Players)
	gm.Costs(game.At(1, gm.Start()), costs, nil)
	box := gm.Box(1)

	place := func(profile []float64, share func(k int) float64) {
		for k := range profile {
			profile[k] = box.Side(k).Sample(share(k))
		}
	}
	dimensions := min(gm.Size, 12)
	search.Samples(dimensions+1, min(5+20_000/gm.Size, 40), func(shares []float64) {
		place(x, func(k int) float64 { return shares[k%dimensions] })
		place(own, func(int) float64 { return 1 - shares[dimensions] })
		gm.Costs(game.At(1, x), costs, own)
	})
}

// probeEpisodes finds any episode whose data is missing, by halving the range of episodes in
// which the terms free of actions may be undefined.
func (gm *Game) probeEpisodes() {
	g, x, costs := gm.Graph, gm.Start(), make([]float64, gm.Players)
	for _, c := range gm.Cohorts {
		data := graph.Map(append([]graph.Node{c.Cost}, c.Excess...), func(n graph.Node) graph.Node { return g.Constant(n, graph.OnActions) })
		total := g.Fold(graph.Add, data...)
		if !g.On(total, graph.OnEpisode) {
			continue
		}
		enclosure := kernel.NewEnclosure(g, c.Inputs[:2], []graph.Node{total})
		var bisect func(first, last int)
		bisect = func(first, last int) {
			gm.Pool.Check()
			switch {
			case !enclosure.Over([]interval.Interval{c.Ranges(g.Player()), interval.Whole(first, last)})[0].Has(interval.Undefined):
			case first == last:
				gm.Project(first, x)
				gm.Costs(game.At(first, x), costs, nil)
			default:
				bisect(first, (first+last)/2)
				bisect((first+last)/2+1, last)
			}
		}
		bisect(1, gm.Episodes)
	}
}
