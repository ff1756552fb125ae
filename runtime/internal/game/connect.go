package game

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// numbers gives the player that an index of i names, for each member. It is 0 for a bad index.
func (c *Cohort) numbers(index graph.Node) []int32 {
	if c.numbered == nil {
		c.numbered = map[graph.Node][]int32{}
	}
	if c.numbered[index] == nil {
		c.numbered[index] = make([]int32, c.Count)
		c.number(c.numbered[index], c.Game.tabulator([]graph.Node{index}, c.Count))
	}
	return c.numbered[index]
}

func (c *Cohort) number(numbers []int32, index *kernel.Function) {
	c.Game.tabulate(index, c.members, len(numbers), max(c.Game.episode, 1), func(first, lanes int) {
		for l, number := range index.Out(0)[:lanes] {
			switch {
			case number >= math.MaxInt32:
				numbers[first+l] = math.MaxInt32
			case number >= 1:
				numbers[first+l] = int32(number)
			default:
				numbers[first+l] = 0
			}
		}
	})
}

// connect finds the positions that an action port reads. An index out of range, which a guard or
// the cost's own check deals with, reads the nearest player.
func (gm *Game) connect(c *Cohort, p *port) {
	if p.aggregate != nil || p.positions != nil {
		return
	}
	source := gm.columns[p.column]
	before := int32(source.Position(p.column-source.FirstColumn, -1))
	place := func(numbers []int32) {
		for k, number := range numbers {
			numbers[k] = before + min(max(number, 1), int32(source.Size))
		}
	}
	if known := c.numbered[p.whose]; known != nil {
		delete(c.numbered, p.whose)
		place(known)
		p.positions = known
		return
	}
	count := c.Count
	if p.uniform(gm.Graph) {
		count = 1
	}
	positions, index := make([]int32, count), gm.tabulator([]graph.Node{p.whose}, count)
	aim := func() {
		c.number(positions, index)
		place(positions)
	}
	aim()
	if p.positions = positions; gm.Graph.On(p.whose, graph.OnTime) {
		gm.roaming = append(gm.roaming, aim)
	}
}
