package game

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/threshold"
)

// mostUndivided is the largest group that is never divided into cohorts.
var mostUndivided = threshold.New("players in an undivided group", 16, 1)

// partition sorts a group's players by the length of their lists, so that a hub does not make
// everyone pad. One nil part stands for the whole group.
func (gm *Compiler) partition(gr *Group, roots []graph.Node) [][]int32 {
	g := gm.Graph
	var lengths []graph.Node
	loops := true
	g.Walk(roots, func(n graph.Node) bool {
		// A loop over a vector action saves nothing by being shorter than the action.
		if g.Op(n) == graph.Reduce && !g.Picks(g.Loop(n), graph.OnActions) {
			if length := g.Sub(g.Args(n)[1], g.Args(n)[0]); g.Deps(length) == graph.OnPlayer {
				lengths = append(lengths, g.Add(length, g.Const(1)))
				loops = loops && gm.canLoop(g.Loop(n))
			}
		}
		return true
	})
	if len(lengths) == 0 || gr.Size <= mostUndivided.Get() {
		return [][]int32{nil}
	}
	classes, counts := make([]uint8, gr.Size), make([]int, math.MaxUint8)
	gm.eachValue(g.Fold(graph.Max, lengths...), nil, gr.Size, func(first int, lengths []float64) {
		for l, length := range lengths {
			if loops && isLong(length) { // a loop serves all lengths without padding
				length = inf
			}
			classes[first+l] = lengthClass(length)
			counts[classes[first+l]]++
		}
	})
	partOf, parts := mergeClasses(counts, gr.Size)
	if parts == 1 {
		return [][]int32{nil}
	}
	members := make([][]int32, parts)
	for member, class := range classes {
		members[partOf[class]] = append(members[partOf[class]], int32(member))
	}
	return members
}

// lengthClass is the length itself up to 8, and then rises by one for every 30%.
func lengthClass(length float64) uint8 {
	switch {
	case length > 8:
		return uint8(8 + math.Ceil(math.Log(min(length, 1e9)/8)/math.Log(1.3)))
	case length > 0:
		return uint8(length)
	}
	return 0
}

// mergeClasses lets shorter lists join longer ones while they fit in the same vectors, or while
// padding them costs less than a program of their own, which is about one term for every player.
func mergeClasses(counts []int, players int) (partOf []int, parts int) {
	partOf = make([]int, len(counts))
	var longest, merged, padding int
	for class, count := range slices.Backward(counts) {
		if count == 0 {
			continue
		}
		padding += count * (longest - class)
		if parts == 0 || merged+count > mostUndivided.Get() && (longest > 16 || padding > players) {
			parts, longest, merged, padding = parts+1, class, 0, 0
		}
		partOf[class], merged = parts-1, merged+count
	}
	return partOf, parts
}
