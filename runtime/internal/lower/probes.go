package lower

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/chance"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// probeShares places the probes within the box, the players and the episodes. NaN stands for the start.
var probeShares = []float64{math.NaN(), 0.5, 0.04, 0.23, 0.81, 1}

// probesOf gives the points at which the quadrature rules of a game are tested, as far as it has been lowered.
func probesOf(spec *game.Spec, whole bool) []chance.Probe {
	g, probes := spec.Graph, make([]chance.Probe, len(probeShares))
	var columns []graph.Column
	largest := 1
	for _, gr := range spec.Groups {
		largest = max(largest, gr.Size)
		for _, column := range gr.Columns {
			columns = append(columns, graph.Column{Offset: len(probes[0].Profile), Size: gr.Size, Range: interval.Action(math.Inf(-1), math.Inf(1))})
			start := column.Start
			if start == 0 {
				start = g.Const(0)
			}
			if g.On(column.Lo, graph.OnOthers) || g.On(column.Hi, graph.OnOthers) {
				column.Lo, column.Hi = start, g.Const(math.Inf(1))
			}
			f := kernel.Compile(g, []graph.Node{g.Player(), g.Episode()}, []graph.Node{column.Lo, column.Hi, start}, 1).Bind(&graph.Inputs{Params: spec.Params})
			for member := range gr.Size {
				f.In(0)[0], f.In(1)[0] = float64(member+1), 1
				f.Run(1)
				for k, share := range probeShares {
					probes[k].Profile = append(probes[k].Profile, probed(f.Outputs(), share, len(probes[k].Profile)))
				}
			}
		}
	}
	if whole && !g.HasColumns() {
		g.SetColumns(columns)
	}
	for k, share := range probeShares {
		if k == 0 {
			share = 0
		}
		p := &probes[k]
		p.Params, p.Share = spec.Params, share
		p.Player = 1 + math.Round(share*float64(largest-1))
		p.Episode = 1 + math.Round(share*float64(spec.Episodes-1))
	}
	return probes
}

// probed places one coordinate, given its bounds and start. On an open side it stays near the start.
func probed(column []float64, share float64, position int) float64 {
	lo, hi := column[0], column[1]
	start := min(max(column[2], lo), hi)
	if math.IsNaN(share) {
		return start
	}
	reach := 4 * max(math.Abs(start), 1)
	if math.IsInf(lo, 0) {
		lo = start - reach
	}
	if math.IsInf(hi, 0) {
		hi = start + reach
	}
	return lo + (hi-lo)*share*(1-0.2*math.Abs(math.Sin(float64(position))))
}
