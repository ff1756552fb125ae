package stdlib

import (
	"math"
	"math/rand/v2"
	"slices"
)

// adjacency turns edges, as pairs of nodes counted from 1, into a list of neighbours for each
// node: undirected, each neighbour once, in rising order, and no node its own. It overwrites ends.
func adjacency(nodes int, ends []float64) [][]float64 {
	starts := make([]int32, nodes+2)
	for _, end := range ends {
		starts[int(end)+1]++
	}
	for k := range nodes + 1 {
		starts[k+1] += starts[k]
	}
	unsorted, next := make([]int32, len(ends)), slices.Clone(starts)
	for k, end := range ends {
		unsorted[next[int(end)]] = int32(ends[k^1])
		next[int(end)]++
	}
	// Adding each node in turn to its neighbours' lists sorts them.
	copy(next, starts)
	for node := int32(1); int(node) <= nodes; node++ {
		for _, other := range unsorted[starts[node]:starts[node+1]] {
			if at := next[other]; other != node && (at == starts[other] || ends[at-1] != float64(node)) {
				ends[at], next[other] = float64(node), at+1
			}
		}
	}
	lists := make([][]float64, nodes)
	for k := range lists {
		lists[k] = ends[starts[k+1]:next[k+1]:next[k+1]]
	}
	return lists
}

// Ring joins each node to the next, and the last to the first.
func Ring(nodes int) [][]float64 {
	ends := make([]float64, 0, 2*nodes)
	for k := range nodes {
		ends = append(ends, float64(k+1), float64((k+1)%nodes+1))
	}
	return adjacency(nodes, ends)
}

// Grid joins each cell to those beside, above and below it. Cells are numbered row by row.
func Grid(rows, columns int) [][]float64 {
	var ends []float64
	for cell := 1; cell <= rows*columns; cell++ {
		if cell%columns != 0 {
			ends = append(ends, float64(cell), float64(cell+1))
		}
		if cell+columns <= rows*columns {
			ends = append(ends, float64(cell), float64(cell+columns))
		}
	}
	return adjacency(rows*columns, ends)
}

// RandomGraph joins each pair of nodes with the given chance. It skips from one edge to the next
// (Batagelj and Brandes, 2005), so its time grows with the edges and not with the pairs.
func RandomGraph(nodes int, chance float64, random *rand.Rand) [][]float64 {
	var ends []float64
	for node, earlier := 2.0, 0.0; chance > 0; {
		earlier += 1 + math.Floor(math.Log(1-random.Float64())/math.Log1p(-chance))
		for earlier >= node && node <= float64(nodes) {
			node, earlier = node+1, earlier-(node-1)
		}
		if node > float64(nodes) {
			break
		}
		ends = append(ends, node, earlier)
	}
	return adjacency(nodes, ends)
}
