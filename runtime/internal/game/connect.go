package game

import (
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// A port is one number through which others reach a cost: an action, or an aggregate of many.
type port struct {
	portKey
	number int
	leaf   graph.Node
	// uniform says that the port has one value for the whole cohort.
	uniform bool
	// exclusive says that the aggregate is of the player's own group, and leaves the player out.
	exclusive bool

	// positions holds where an action lies, by member or one for all. If that depends on t or on a
	// runtime parameter, it is nil, and each evaluator runs index for the members of cohort.
	positions []int32
	index     *kernel.Code
	cohort    *Cohort
}

// A portKey names an aggregate, or an action by its column and whose it is.
type portKey struct {
	column    int
	whose     graph.Node
	aggregate *aggregate
}

// place turns players' numbers into positions in a column. A number out of range, which a guard or
// the cost's own check deals with, reads the nearest player.
func place(positions []int32, numbers []float64, column graph.Column) {
	for k, number := range numbers {
		positions[k] = int32(column.Offset + graph.Position(number, column.Size))
	}
}

// readers is the number of positions that the port has.
func (p *port) readers() int {
	if p.uniform {
		return 1
	}
	return p.cohort.Count
}

// connect finds the positions that an action port reads.
func (c *Compiler) connect(p *port) {
	if p.aggregate != nil || p.positions != nil {
		return
	}
	if c.Graph.On(p.whose, graph.OnTime) {
		p.index = c.tabulator([]graph.Node{p.whose}, p.readers())
		c.roaming = append(c.roaming, p)
		return
	}
	p.positions = make([]int32, p.readers())
	c.eachValue(p.whose, p.cohort.members, p.readers(), func(first int, numbers []float64) {
		place(p.positions[first:], numbers, c.ranges[p.column])
	})
}

// An aim is an evaluator's positions for a roaming port.
type aim struct {
	positions []int32
	point     func(episode int)
}

func (e *Evaluator) newAim(p *port) *aim {
	a := &aim{positions: make([]int32, p.readers())}
	index := p.index.Bind(e.Inputs)
	store := func(first, lanes int) { place(a.positions[first:], index.Out(0)[:lanes], e.ranges[p.column]) }
	a.point = func(episode int) { e.tabulate(index, p.cohort.members, len(a.positions), episode, store) }
	return a
}

// positions gives a port's positions, which follow the evaluator's point if they roam.
func (e *Evaluator) positions(p *port) []int32 {
	if p.index != nil {
		return e.aims[p].positions
	}
	return p.positions
}
