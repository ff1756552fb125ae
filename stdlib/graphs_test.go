package stdlib

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// checkUndirected checks what every graph promises.
func checkUndirected(t *testing.T, lists [][]float64) {
	t.Helper()
	for k, list := range lists {
		for n, other := range list {
			if node := float64(k + 1); other == node || n > 0 && other <= list[n-1] || !slices.Contains(lists[int(other)-1], node) {
				t.Fatalf("node %v has the neighbours %v, and %v has %v", node, list, other, lists[int(other)-1])
			}
		}
	}
}

func TestRingAndGrid(t *testing.T) {
	for _, c := range []struct {
		graph [][]float64
		want  string
	}{
		{Ring(1), "[[]]"},
		{Ring(2), "[[2] [1]]"},
		{Ring(4), "[[2 4] [1 3] [2 4] [1 3]]"},
		{Grid(1, 1), "[[]]"},
		{Grid(3, 1), "[[2] [1 3] [2]]"},
		{Grid(2, 3), "[[2 4] [1 3 5] [2 6] [1 5] [2 4 6] [3 5]]"},
	} {
		if got := fmt.Sprint(c.graph); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestRandomGraphJoinsEachPairWithItsChance(t *testing.T) {
	const nodes, draws = 5, 4000
	random := rand.New(rand.NewPCG(1, 2))
	for _, chance := range []float64{0, 1e-320, 0.3, 1} {
		var counts [nodes][nodes]float64
		for range draws {
			graph := RandomGraph(nodes, chance, random)
			checkUndirected(t, graph)
			for k, list := range graph {
				for _, other := range list {
					counts[k][int(other)-1]++
				}
			}
		}
		for a := range nodes {
			for b := range a {
				if share := counts[a][b] / draws; math.Abs(share-chance) > 4*math.Sqrt(chance*(1-chance)/draws)+1e-9 {
					t.Errorf("at chance %v, nodes %d and %d were joined in %v of the draws", chance, a+1, b+1, share)
				}
			}
		}
	}
}
