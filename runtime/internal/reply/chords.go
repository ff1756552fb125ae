package reply

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// A chord gives a cost's values at evenly spaced points of a segment in the own action, between two shares of its length.
// They are valid until the next call.
type chord func(from, to float64) []float64

// passesUnder reports whether a chord is a counter-example to convexity. Values along a segment see the kinks and
// jumps that second derivatives miss.
func (values chord) passesUnder() bool { return bulges(values(0, 1)) }

// kinked reports whether the slope jumps inside a chord. It zooms in on the place where fourth differences are
// largest beside second ones. Only at a kink do they shrink no faster than the step.
func (values chord) kinked() bool {
	const zooms, leastJump, rounding = 6, 1e-3, 1e-12
	from, to := 0.0, 1.0
	whole := values(from, to)
	lowest, highest := floats.Min(whole), floats.Max(whole)
	for range zooms {
		v := values(from, to)
		if bulges(v) { // a jump that the curvature hid, perhaps on the boundary
			return true
		}
		step := (to - from) / float64(len(v)-1)
		floor := leastJump*(highest-lowest)*step + rounding*max(-lowest, highest)
		second := func(l int) float64 { return v[l-1] - 2*v[l] + v[l+1] }
		roughest, roughness := 0, 0.0
		for l := 2; l+2 < len(v); l++ {
			fourth := math.Abs(second(l-1) - 2*second(l) + second(l+1))
			share := fourth / (math.Abs(second(l-1)) + math.Abs(second(l)) + math.Abs(second(l+1)))
			if fourth > floor && share > roughness {
				roughest, roughness = l, share
			}
		}
		if roughness == 0 {
			return false
		}
		centre := from + step*float64(roughest)
		from, to = max(centre-3*step, 0), min(centre+3*step, 1)
	}
	return from > 0 && to < 1 // a singularity on the boundary is no kink
}

// anyChord reports whether a test holds for one of as many chords as can be afforded.
func anyChord(c *game.Formulas, cost graph.Node, test func(chord) bool) bool {
	const work = 6e6
	dim := len(c.Own)
	return anyOfChords(c, cost, max(work/(dim*dim), 6), test)
}

func anyOfChords(c *game.Formulas, cost graph.Node, mostChords int, test func(chord) bool) (found bool) {
	const points = 32
	view, dim := c.NewView([]graph.Node{cost}), len(c.Own)
	f := kernel.CompileFor(c.Game.Backend.For(points), c.Game.Graph, view.Leaves, []graph.Node{cost}, points, c.Ranges).Bind(c.Game.Inputs)
	first := make([]float64, len(view.Leaves))
	last := make([]float64, len(view.Leaves))
	values := func(from, to float64) []float64 {
		for k := range first {
			for l := range points {
				share := from + (to-from)*float64(l)/(points-1)
				f.In(k)[l] = min(first[k]+(last[k]-first[k])*share, max(first[k], last[k]))
			}
		}
		f.Run(points)
		return f.Out(0)
	}
	count := 0
	other := search.NewSequence(len(view.Used))
	chords := min(144+24*min(len(view.Used), 24), mostChords)
	if c.Game.Staged { // each value solves the later stages
		chords /= 6
	}
	view.Explore(first, chords, func() {
		count++
		if found {
			return
		}
		view.Place(last, other.Next())
		alongSide := dim == 1 || count%2 == 0
		for k := range first {
			if k >= dim || alongSide && k != count/2%dim {
				last[k] = first[k]
			} else if alongSide && count%3 == 0 {
				first[k], last[k] = view.Side(k, first).Window()
			}
		}
		found = test(values)
	})
	return found
}

// chordAtProfile looks for a chord that passes under the cost among the others' actions themselves, for a
// cohort whose ports cannot take all the values that a view allows them.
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
			from[k] = box.Side(k).Sample(reach * random.Float64())
			to[k] = box.Side(k).Sample(reach * random.Float64())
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
