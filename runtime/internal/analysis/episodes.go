package analysis

import (
	"hash/maphash"
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// mostDistinct is how many different episodes are remembered.
const mostDistinct = 1 << 19

// episodes lists the episodes in which some expressions differ.
type episodes struct {
	// distinct holds the first episode of each kind, and is complete unless there are too many.
	distinct []int
	complete bool
	// extremes holds the episodes in which each of the expressions' inputs is least and most.
	extremes []int
}

func findEpisodes(gm *game.Evaluator, expressions []graph.Node) episodes {
	g := gm.Graph
	var signals []graph.Node
	for _, gr := range gm.Groups {
		for _, column := range gr.Columns {
			expressions = append(expressions, column.Lo, column.Hi)
		}
	}
	g.Walk(expressions, func(n graph.Node) bool {
		if g.On(n, graph.OnEpisode) && g.Deps(n)&^graph.OnTime == 0 {
			signals = append(signals, n)
			return false
		}
		return g.On(n, graph.OnEpisode)
	})
	if signals == nil {
		return episodes{distinct: []int{1}, complete: true}
	}
	found := episodes{complete: true, extremes: slices.Repeat([]int{1}, 2*len(signals))}
	f := gm.Function([]graph.Node{g.Episode()}, signals, min(gm.Episodes, 128))
	seen := map[uint64]struct{}{}
	seed := maphash.MakeSeed()
	ends := slices.Repeat([]float64{inf}, 2*len(signals))
	for first := 1; first <= gm.Episodes; first += f.Stride {
		lanes := min(f.Stride, gm.Episodes-first+1)
		for l := range lanes {
			f.In(0)[l] = float64(first + l)
		}
		f.Run(lanes)
		gm.Pool.Check()
		for l := range lanes {
			var key uint64
			for k := range signals {
				value := f.Out(k)[l]
				key = maphash.Comparable(seed, [2]uint64{key, math.Float64bits(value)})
				for side, signed := range [2]float64{value, -value} {
					if signed < ends[2*k+side] {
						ends[2*k+side], found.extremes[2*k+side] = signed, first+l
					}
				}
			}
			if _, known := seen[key]; !known && len(seen) < mostDistinct {
				seen[key], found.distinct = struct{}{}, append(found.distinct, first+l)
			} else if !known {
				found.complete = false
			}
		}
	}
	slices.Sort(found.extremes)
	found.extremes = slices.Compact(found.extremes)
	return found
}

// some picks about count episodes: all the distinct ones if that is enough, and otherwise the
// extremes and an even spread.
func (e episodes) some(count, horizon int) (picked []int, all bool) {
	if e.complete && len(e.distinct) <= count {
		return e.distinct, true
	}
	picked = slices.Clone(e.extremes[:min(len(e.extremes), count/2+1)])
	for k := range count {
		_, share := math.Modf(float64(k) * math.Phi)
		if e.complete {
			picked = append(picked, e.distinct[int(share*float64(len(e.distinct)))])
		} else {
			picked = append(picked, 1+int(share*float64(horizon)))
		}
	}
	return picked, false
}
