package proof

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// The most profiles that Tabulate goes through, and the most numbers in one.
const (
	MostProfiles = 1 << 24
	mostDigits   = 64
)

// What a table knows of a profile.
const (
	standing uint8 = iota
	// doubtful marks one at which a gain is so small that it may be rounding.
	doubtful
	beaten
)

// A table numbers the profiles of a finite game, with a digit for each coordinate.
type table struct {
	*Judge
	episode int
	joint   *game.Joint
	values  [][]float64 // by coordinate
	strides []int
	marks   []uint8
}

// Tabulate lists the equilibria of a finite game. Each player in turn compares all their actions, against
// each choice of the others that is still standing.
func (j *Judge) Tabulate(episode int) List {
	gm := j.game
	box := gm.Box(episode)
	if gm.Size > mostDigits || box.Profiles() > MostProfiles {
		return List{}
	}
	t, count := &table{Judge: j, episode: episode, joint: gm.Joint()}, 1
	for k := range gm.Size {
		t.values, t.strides = append(t.values, box.Side(k).List()), append(t.strides, count)
		count *= len(t.values[k])
	}
	t.marks = make([]uint8, count)
	for player := range gm.Players {
		t.compare(player)
	}
	list := List{Complete: true}
	for number, mark := range t.marks {
		if mark == standing || mark == doubtful && j.Screen(game.At(episode, t.profile(number))) {
			list.Points = append(list.Points, t.profile(number))
		}
	}
	return list
}

func (t *table) profile(number int) []float64 {
	x := make([]float64, len(t.values))
	for k, values := range t.values {
		x[k], number = values[number%len(values)], number/len(values)
	}
	return x
}

// offsets lists what each choice of some coordinates adds to a profile's number.
func (t *table) offsets(chosen func(k int) bool) []int32 {
	offsets := []int32{0}
	for k, values := range t.values {
		for at, count := 0, len(offsets); chosen(k) && at < count*(len(values)-1); at++ {
			offsets = append(offsets, offsets[at]+int32(t.strides[k]))
		}
	}
	return offsets
}

// cost is a player's, and infinite where they break a constraint. Slack is more than its rounding, or NaN
// where no formula tells.
func (t *table) cost(player int) (cost graph.Node, slack float64) {
	g := t.game.Graph
	cost = t.joint.Costs[player]
	slack = negligible * t.joint.Ranges(cost).Magnitude()
	if g.Opaque(cost) {
		slack = math.NaN()
	}
	for _, c := range t.joint.ConstraintsOn(player) {
		scale := c.Scale(g, t.joint.Variables, false)
		cost = g.Select(g.Less(g.Scale(t.game.Tolerance/1e3, scale), c.Breach(g)), g.Const(inf), cost)
	}
	return cost, slack
}

const tableLanes = 128

func (t *table) compare(player int) {
	gm := t.game
	gr, member := gm.Member(player)
	isOwn := func(k int) bool {
		return k >= gr.Offset && k < gr.Position(gr.Dim(), 0) && (k-gr.Offset)%gr.Size == member
	}
	own := t.offsets(isOwn)
	lines := t.offsets(func(k int) bool { return !isOwn(k) })
	lines = slices.DeleteFunc(lines, func(line int32) bool {
		return !slices.ContainsFunc(own, func(offset int32) bool { return t.marks[line+offset] != beaten })
	})
	cost, slack := t.cost(player)
	inputs := append(graph.Leaves(t.joint.Variables), gm.Graph.Episode())
	code := kernel.CompileFor(gm.Backend.For(float64(len(lines)*len(own))/10), gm.Graph, inputs, []graph.Node{cost}, tableLanes, t.joint.Ranges)

	batch := max(8*tableLanes/len(own), 1)
	functions := make([]*kernel.Function, gm.Pool.Threads)
	costs := make([][]float64, gm.Pool.Threads)
	undefined := make([]int, gm.Pool.Threads)
	gm.Pool.Each((len(lines)+batch-1)/batch, func(worker, item int) {
		if functions[worker] == nil {
			functions[worker] = code.Bind(gm.Inputs)
			costs[worker] = make([]float64, batch*len(own))
			kernel.Fill(functions[worker].In(gm.Size), float64(t.episode))
		}
		some := lines[item*batch : min((item+1)*batch, len(lines))]
		seen, slack := costs[worker][:len(some)*len(own)], slack
		t.evaluate(functions[worker], seen, some, own)
		if math.IsNaN(slack) {
			slack = negligible * largestFinite(seen)
		}
		for k, line := range some {
			undefined[worker] = max(undefined[worker], t.mark(line, own, seen[k*len(own):][:len(own)], slack))
		}
	})
	if number := slices.Max(undefined) - 1; number >= 0 { // this fails, and names the player
		gm.Costs(game.At(t.episode, t.profile(number)), t.Gains, nil)
	}
}

func largestFinite(values []float64) (largest float64) {
	for _, v := range values {
		if math.Abs(v) < inf {
			largest = max(largest, math.Abs(v))
		}
	}
	return largest
}

func (t *table) evaluate(f *kernel.Function, costs []float64, lines, own []int32) {
	var numbers [tableLanes]uint32
	for first := 0; first < len(costs); first += tableLanes {
		lanes := min(tableLanes, len(costs)-first)
		for lane := range lanes {
			numbers[lane] = uint32(lines[(first+lane)/len(own)] + own[(first+lane)%len(own)])
		}
		for k, values := range t.values {
			row, base := f.In(k), uint32(len(values))
			for lane, number := range numbers[:lanes] {
				row[lane], numbers[lane] = values[number%base], number/base
			}
		}
		f.Run(lanes)
		copy(costs[first:], f.Out(0)[:lanes])
	}
}

// mark judges the profiles of a line by the least of their costs. If one has none, it gives its number plus 1.
func (t *table) mark(line int32, own []int32, costs []float64, slack float64) (undefined int) {
	least := slices.Min(costs)
	for k, cost := range costs {
		mark := &t.marks[line+own[k]]
		switch {
		case math.IsNaN(cost):
			return int(line+own[k]) + 1
		case cost == inf || cost-least > slack:
			*mark = beaten
		case cost > least:
			*mark = max(*mark, doubtful)
		}
	}
	return 0
}
