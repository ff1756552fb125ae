package reply

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// chordPassesUnder looks for a counter-example to convexity. Values along a segment see the kinks and
// jumps that second derivatives miss.
func chordPassesUnder(c *game.Formulas, cost graph.Node) bool {
	const work = 6e6
	dim := len(c.Own)
	return someChordPassesUnder(c, cost, max(work/(dim*dim), 6))
}

func someChordPassesUnder(c *game.Formulas, cost graph.Node, mostChords int) (found bool) {
	const points = 32
	view, dim := c.NewView([]graph.Node{cost}), len(c.Own)
	f := kernel.CompileFor(c.Game.Backend.For(points), c.Game.Graph, view.Leaves, []graph.Node{cost}, points, c.Ranges).Bind(c.Game.Inputs)
	from := make([]float64, len(view.Leaves))
	to := make([]float64, len(view.Leaves))
	count := 0
	other := search.NewSequence(len(view.Used))
	chords := min(144+24*min(len(view.Used), 24), mostChords)
	if c.Game.Staged { // each value solves the later stages
		chords /= 6
	}
	view.Explore(from, chords, func() {
		count++
		if found {
			return
		}
		view.Place(to, other.Next())
		for k := range from {
			if along := dim == 1 || count%2 == 0; k >= dim || along && k != count/2%dim {
				to[k] = from[k]
			} else if along && count%3 == 0 {
				from[k], to[k] = view.Side(k, from).Window()
			}
			for l := range points {
				f.In(k)[l] = min(from[k]+(to[k]-from[k])*float64(l)/(points-1), max(from[k], to[k]))
			}
		}
		f.Run(points)
		found = bulges(f.Out(0))
	})
	return found
}

// chordAtProfile is chordPassesUnder among the others' actions themselves, for a cohort whose ports
// cannot take all the values that a view allows them.
func (gm *Game) chordAtProfile(c *game.Formulas) bool {
	const points, work = 16, 2_000_000
	random := rand.New(rand.NewPCG(1, 1))
	from := kernel.Floats(gm.Size)
	to := kernel.Floats(gm.Size)
	own := kernel.Floats(gm.Size)
	costs := make([]float64, gm.Players)
	values := make([]float64, points*c.Count)
	for range min(max(work/points/gm.Size, 2), 200) {
		episode, reach := 1+random.IntN(gm.Episodes), random.Float64()
		box := gm.Box(episode)
		for k := range from {
			from[k], to[k] = box.Side(k).Sample(reach*random.Float64()), box.Side(k).Sample(reach*random.Float64())
		}
		for l := range points {
			for k, x := range from {
				own[k] = x + (to[k]-x)*float64(l)/points
			}
			gm.Varying(game.At(episode, from), costs, own)
			for k := range c.Count {
				values[k*points+l] = costs[c.Group.FirstPlayer+c.Member(k)]
			}
		}
		for chord := range slices.Chunk(values, points) {
			if bulges(chord) {
				return true
			}
		}
	}
	return false
}

// bulges reports whether evenly spaced values rise above a chord by more than rounding.
func bulges(values []float64) bool {
	size, last := 0.0, -1
	for l, v := range values {
		if math.Abs(v) < math.Inf(1) {
			if last >= 0 && values[l-1] == math.Inf(1) { // a wall between two allowed points
				return true
			}
			size, last = max(size, math.Abs(v)), l
		}
	}
	for l := 1; l+1 < len(values); l++ {
		if values[l] > (values[l-1]+values[l+1])/2+1e-9*size {
			return true
		}
	}
	return false
}
