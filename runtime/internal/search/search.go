// Package search is the one global search: best-first branch and bound over a box. A Searcher
// minimises a formula, and bounds it by interval arithmetic. Minimize takes any other function.
package search

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
)

var inf = math.Inf(1)

// Status is how a search ended.
type Status int

// The statuses. With the last two, the point is where the trouble lies.
const (
	// Proved says that no point is lower than the best by more than the gap, or than rounding.
	Proved Status = iota
	// Searched says that the point is only the best that was found.
	Searched
	// Infeasible says that no point is allowed, which is proved. If none was merely found, the
	// status is Searched and the value infinite.
	Infeasible
	Undefined
	Unbounded
)

// Goal says when a search may stop.
type Goal struct {
	// Work is the budget: of operations for a formula, and of calls for a Function.
	Work int
	// Gap is by how much a point may be lower than the best without mattering.
	Gap float64
	// Certify has the search trust no local method, and not care which of several minimisers it finds.
	Certify bool
	// Check is called between steps, and may fail the computation.
	Check func()
}

// Result is the end of a search.
type Result struct {
	Point []float64
	// Value is that at the point, and Lower a bound on all others.
	Value, Lower float64
	Status       Status
	Work         int
}

// A cell is a part of the domain.
type cell struct {
	box []interval.Interval
	// shared says, by side, which of its ends a neighbour holds too.
	shared [][2]bool
	// limiting marks the sides that stand at an end for all the points before it, which a strict
	// comparison may allow though it forbids the end itself.
	limiting []bool
	// point is where to start a descent.
	point []float64
	lower float64
	depth int
	// side is the one to split, at the given place, or −1 for a cell that is closed. If that place is
	// NaN, the side's two ends alone are kept.
	side int
	at   float64
}

// An examiner is an objective, as the tree sees it.
type examiner interface {
	// examine raises a cell's lower bound, may narrow it, and closes it or says where to split it.
	examine(c *cell)
	// wanted reports whether an open cell may still change the result.
	wanted(c *cell) bool
}

// A tree holds the cells of a branch and bound. Its memory serves one search after another.
type tree struct {
	Goal
	domain Domain
	// queues holds the cells that have a bound, and those that have none.
	queues [2]interval.Queue[*cell]

	spare []*cell
	// lower is the least bound of the cells that have left the queues.
	lower   float64
	work    int
	stopped bool

	// open is the share of the tree that has not closed, where each cell counts half its parent. Once the
	// work reaches review, unless that is 0, it is compared with its value at the last review.
	open, openBefore float64
	review           int
	stalled          bool
}

func (t *tree) begin(goal Goal) {
	t.Goal, t.lower = goal, inf
	t.work, t.stopped = 0, false
	t.review = 0
}

// spent reports whether the budget is, or whether twice the work has closed next to none of what was open.
func (t *tree) spent() bool {
	if t.review > 0 && t.work >= t.review && !t.stalled {
		t.stalled = t.open > max(stalledShare*t.openBefore, 1-stalledShare)
		t.openBefore, t.review = t.open, 2*t.work
	}
	return t.stalled || t.work > t.Work
}

func (t *tree) newCell() *cell {
	if last := len(t.spare) - 1; last >= 0 {
		c := t.spare[last]
		t.spare = t.spare[:last]
		return c
	}
	return &cell{box: make([]interval.Interval, len(t.domain)), shared: make([][2]bool, len(t.domain)), limiting: make([]bool, len(t.domain))}
}

// root is the whole domain.
func (t *tree) root(start []float64) *cell {
	c := t.newCell()
	for k, side := range t.domain {
		z := side.Range()
		z.Lo, z.Hi = side.above(z.Lo), side.below(z.Hi)
		c.box[k], c.shared[k], c.limiting[k] = z, [2]bool{}, false
	}
	c.point = append(c.point[:0], start...)
	c.lower, c.depth = -inf, 0
	return c
}

func (t *tree) close(c *cell) {
	t.open -= math.Ldexp(1, -c.depth)
	t.lower = min(t.lower, c.lower)
	t.spare = append(t.spare, c)
}

// halves splits a cell, which becomes the upper half.
func (t *tree) halves(c *cell) [2]*cell {
	k, side, low := c.side, t.domain[c.side], t.newCell()
	c.depth++
	copy(low.box, c.box)
	copy(low.shared, c.shared)
	copy(low.limiting, c.limiting)

	low.point = append(low.point[:0], c.point...)
	low.lower = c.lower
	low.depth = c.depth
	switch {
	case math.IsNaN(c.at):
		low.box[k].Hi, c.box[k].Lo = c.box[k].Lo, c.box[k].Hi
		low.shared[k], c.shared[k] = [2]bool{}, [2]bool{}
		low.limiting[k], c.limiting[k] = true, true

	case side.Discrete():
		low.box[k].Hi = side.below(min(c.at, math.Nextafter(c.box[k].Hi, -inf)))
		c.box[k].Lo = side.above(math.Nextafter(low.box[k].Hi, inf))
	default:
		low.box[k].Hi, c.box[k].Lo = c.at, c.at
		low.shared[k][1], c.shared[k][0] = true, true
	}
	return [2]*cell{low, c}
}

// run examines cells until none is wanted or the budget is spent.
func (t *tree) run(root *cell, e examiner) {
	t.open, t.openBefore, t.stalled = 1, inf, false
	t.Check()
	e.examine(root)
	t.keep(root, e)
	for pops := 0; t.queues[0].Len()+t.queues[1].Len() > 0; pops++ {
		// Cells may never get a bound, as where floats overflow, and must not starve the others.
		turn := pops & 1
		if t.queues[turn].Len() == 0 {
			turn = 1 - turn
		}
		_, c := t.queues[turn].Pop()
		for c != nil {
			if t.stopped || t.spent() || !e.wanted(c) {
				t.close(c)
				break
			}
			t.Check()
			c = t.branch(c, e, pops%diveEvery == 0)
		}
	}
}

// branch splits a cell and examines the halves. In a dive it gives the better one, if that is open.
func (t *tree) branch(c *cell, e examiner, dive bool) *cell {
	halves := t.halves(c)
	e.examine(halves[0])
	e.examine(halves[1])
	if halves[0].side < 0 || halves[1].side >= 0 && halves[1].lower < halves[0].lower {
		halves[0], halves[1] = halves[1], halves[0]
	}
	t.keep(halves[1], e)
	if dive && halves[0].side >= 0 && halves[0].lower > -inf {
		return halves[0]
	}
	t.keep(halves[0], e)
	return nil
}

func (t *tree) keep(c *cell, e examiner) {
	if c.side < 0 || !e.wanted(c) {
		t.close(c)
		return
	}
	t.queues[int(graph.Truth(c.lower == -inf))].Push(c.lower, c)
}

// splitBroadest aims at the middle of the broadest among the first sides, and closes a cell that has none.
func (t *tree) splitBroadest(c *cell, sides int) {
	c.side = -1
	most := 0.0
	for k, side := range t.domain[:sides] {
		if breadth := side.Breadth(c.box[k]); breadth > most {
			c.side, c.at, most = k, side.Cut(c.box[k]), breadth
		}
	}
}

// middle sets a point to where a cell would be cut on each side.
func (t *tree) middle(point []float64, c *cell) {
	for k := range point {
		side := t.domain[k]
		side.Lo, side.Hi = c.box[k].Lo, c.box[k].Hi
		point[k] = side.Nearest(t.domain[k].Cut(c.box[k]))
	}
}
