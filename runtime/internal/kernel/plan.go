// Package kernel compiles families of programs that share one memory, so that each value is
// computed no more often than it changes, and on the fastest back end that can run it.
package kernel

import (
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// Plan lays out the memory of a family of programs.
type Plan struct {
	Graph  *graph.Graph
	Stride int
	Target Target
	Ranges graph.Ranges
	// Cheap makes an expression ready to compile; see graph.Cheapener.
	Cheap func(graph.Node) graph.Node
	// Outside says where the plan's owner will provide a node, if it will.
	Outside func(graph.Node) (tape.Place, bool)

	slots  int
	placed graph.Memo[tape.Place]
}

// Slots is the number of frame slots handed out so far.
func (p *Plan) Slots() int { return p.slots }

// NewSlot reserves a frame slot.
func (p *Plan) NewSlot() int {
	p.slots++
	return p.slots - 1
}

// Hold reserves a frame slot from which later programs read n.
func (p *Plan) Hold(n graph.Node) int { return p.placed.Set(n, tape.Place{Slot: p.NewSlot()}).Slot }

// Variable makes a working variable with a frame slot of its own.
func (p *Plan) Variable(deps graph.Deps) graph.Node {
	n := p.Graph.Variable(deps)
	p.Hold(n)
	return n
}

// Variables makes several.
func (p *Plan) Variables(count int, deps graph.Deps) []graph.Node {
	variables := make([]graph.Node, count)
	for k := range variables {
		variables[k] = p.Variable(deps)
	}
	return variables
}

// Slot is the frame slot of a variable or held node.
func (p *Plan) Slot(n graph.Node) int {
	place, _ := p.placed.Get(n)
	return place.Slot
}

// Row is the lanes of one frame slot.
func (p *Plan) Row(m *tape.Memory, slot, lanes int) []float64 { return m.Frame[slot*p.Stride:][:lanes] }

// Locate says where a node is kept, if anywhere.
func (p *Plan) Locate(n graph.Node) (tape.Place, bool) {
	if place, ok := p.placed.Get(n); ok {
		return place, true
	}
	if p.Outside != nil && !p.Graph.Open(n) {
		if place, ok := p.Outside(n); ok {
			return p.placed.Set(n, place), true
		}
	}
	return tape.Place{}, false
}

// Program is a program in the making.
type Program struct {
	plan   *Plan
	stores []tape.Store
	flag   graph.Node
	// handed holds what an earlier program leaves in the frame for this one alone: any other
	// might run when it is out of date.
	handed []tape.Store
}

// NewProgram starts an empty program.
func (p *Plan) NewProgram() *Program { return &Program{plan: p} }

// Store makes the program write a value to a slot.
func (p *Program) Store(slot int, value graph.Node) {
	p.stores = append(p.stores, tape.Store{Slot: slot, Value: p.plan.Cheap(value)})
}

// Set makes the program write a value to a variable.
func (p *Program) Set(variable, value graph.Node) { p.Store(p.plan.Slot(variable), value) }

// Output makes the program write a value to a new slot, and returns that.
func (p *Program) Output(value graph.Node) int {
	slot := p.plan.NewSlot()
	p.Store(slot, value)
	return slot
}

// Flag sets the condition that running reports.
func (p *Program) Flag(condition graph.Node) { p.flag = p.plan.Cheap(condition) }

// Prepare makes p compute, once, the parts of a later program that do not depend on what
// changes between that program's runs.
func (p *Program) Prepare(later *Program, changing graph.Deps) {
	g := p.plan.Graph
	g.Walk(later.roots(), func(n graph.Node) bool {
		if g.Op(n) == graph.Const {
			return false
		}
		if _, kept := p.plan.Locate(n); kept {
			return false
		}
		if g.On(n, changing) || g.Open(n) || g.ComparesWithConstant(n) {
			return true
		}
		store := tape.Store{Slot: p.plan.NewSlot(), Value: n}
		p.stores = append(p.stores, store)
		later.handed = append(later.handed, store)
		return false
	})
}

func (p *Program) roots() []graph.Node { return (&tape.Spec{Stores: p.stores, Flag: p.flag}).Roots() }

// Compile finishes the program.
func (p *Program) Compile() tape.Runner {
	defer p.receive()()
	return p.compile()
}

// receive places what was handed to the program, until its result is called.
func (p *Program) receive() func() {
	for _, store := range p.handed {
		p.plan.placed.Set(store.Value, tape.Place{Slot: store.Slot})
	}
	return func() {
		for _, store := range p.handed {
			p.plan.placed.Delete(store.Value)
		}
	}
}

func (p *Program) compile() tape.Runner { return p.plan.stager().compile(p.stores, p.flag) }

func (p *Plan) stager() *stager {
	return &stager{g: p.Graph, ranges: p.Ranges, target: p.Target, stride: p.Stride, outside: p.Locate, newSlot: p.NewSlot}
}

// Floats makes a slice that starts on a cache line, as the allocator's sizes from 512 bytes do.
func Floats(count int) []float64 { return make([]float64, max(count, 64))[:count] }

// Fill sets every lane of a row.
func Fill(row []float64, value float64) {
	for l := range row {
		row[l] = value
	}
}

// Count numbers the lanes of a row, upward from first.
func Count(row []float64, first float64) {
	for ; len(row) >= 4; row, first = row[4:], first+4 {
		row[0], row[1], row[2], row[3] = first, first+1, first+2, first+3
	}
	for l := range row {
		row[l] = first + float64(l)
	}
}
