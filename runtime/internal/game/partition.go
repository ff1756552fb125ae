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
	if gm.differByCases(gr, roots) {
		alone := make([][]int32, gr.Size)
		for member := range alone {
			alone[member] = []int32{int32(member)}
		}
		return alone
	}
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
	partOf, parts := mergeClasses(counts, gm.Rounds)
	if parts == 1 {
		return [][]int32{nil}
	}
	members := make([][]int32, parts)
	for member, class := range classes {
		members[partOf[class]] = append(members[partOf[class]], int32(member))
	}
	return members
}

// mostApart is the largest group whose members may each have a program of their own.
const mostApart = 12

// differByCases reports whether a few players with vector actions choose among formulas by their number, as when owners
// pick their entries from a list. In one program for all, those cases would hide each one's form from the solvers.
func (gm *Compiler) differByCases(gr *Group, roots []graph.Node) bool {
	g := gm.Graph
	return gr.Size > 1 && gr.Size <= mostApart && gr.Dim() > 1 && nil != g.Find(roots, graph.OnOthers, func(n graph.Node) bool {
		args := g.Args(n)
		return g.Op(n) == graph.Select && g.Deps(args[0])&^graph.OnBinders == graph.OnPlayer && g.On(args[1], graph.OnOthers) && g.On(args[2], graph.OnOthers)
	})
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

// classLength is the longest of a class.
func classLength(class int) float64 {
	return float64(min(class, 8)) * math.Pow(1.3, float64(max(class-8, 0)))
}

// compilingWork is about how often a term runs in the time that compiling it takes.
const compilingWork = 20_000

// mergeClasses lets shorter lists join longer ones while they fit in the same vectors, or while
// padding them for so many rounds costs less than a program of their own.
func mergeClasses(counts []int, rounds int) (partOf []int, parts int) {
	partOf = make([]int, len(counts))
	var longest, padding float64
	merged := 0
	for class, count := range slices.Backward(counts) {
		if count == 0 {
			continue
		}
		length := classLength(class)
		padding += float64(count) * (longest - length)
		wasteful := padding*float64(rounds) > compilingWork*(length+8)
		if parts == 0 || wasteful && merged+count > mostUndivided.Get() {
			parts++
			longest, merged, padding = length, 0, 0
		}
		partOf[class] = parts - 1
		merged += count
	}
	return partOf, parts
}
