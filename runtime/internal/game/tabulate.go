package game

import (
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// tabulator compiles expressions of i and t for tabulate.
func (gm *Game) tabulator(outputs []graph.Node, lanes int) *kernel.Function {
	return kernel.NewFunction(gm.Graph, []graph.Node{gm.Graph.Player(), gm.Graph.Episode()}, outputs, min(lanes, 128))
}

// tabulate runs f for count members, or for the first count if members is nil, and calls use
// after each run with the lanes' place in that list.
func (gm *Game) tabulate(f *kernel.Function, members []int32, count, episode int, use func(first, lanes int)) {
	kernel.Fill(f.In(1), float64(episode))
	for first := 0; first < count; first += f.Stride {
		lanes := min(f.Stride, count-first)
		numberPlayers(f.In(0)[:lanes], members, first)
		f.Run(lanes)
		use(first, lanes)
		gm.Crew.Check()
	}
}

func numberPlayers(row []float64, members []int32, first int) {
	number := float64(first)
	for l := range row {
		if number++; members != nil {
			number = float64(members[first+l] + 1)
		}
		row[l] = number
	}
}
