package game

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/native"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// Flat compiles a small game with its players spelt out, so that each lane can hold a whole game at runtime
// parameters of its own. The frame starts with a row for each coordinate of the profile, and then one for each
// number of the parameters.
type Flat struct {
	*Compiler
	Plan *kernel.Plan
	// X holds the variables of the profile's rows.
	X []graph.Node

	code      *FlatCode
	variables graph.Memo[flatVariable]
	params    map[int]graph.Node // by offset
	ranges    []graph.Ranges     // by group, whose action Own stands for
	exact     bool
	// fixed holds what only the parameters move, and timed what generated code cannot compute of them and t.
	fixed, timed []tape.Store
}

type flatVariable struct {
	slot int
	span interval.Interval
}

// FlatCode supplies what a Flat's programs read and do not compute. It never changes.
type FlatCode struct {
	Stride          int
	slots, uniforms int
	signals         []signalCode
	fixed, timed    tape.Runner
}

// NewFlat starts a family of programs that will be evaluated on about so many lanes.
func (c *Compiler) NewFlat(stride int, lanes float64) *Flat {
	f := &Flat{Compiler: c, code: &FlatCode{Stride: stride, signals: make([]signalCode, 1)}, params: map[int]graph.Node{}}
	g := c.Graph
	f.Plan = &kernel.Plan{Graph: g, Stride: stride, Target: c.Backend.For(lanes), Outside: f.hoist}
	for range c.Size + len(c.params) {
		f.Plan.NewSlot()
	}
	for position := range c.Size {
		f.X = append(f.X, f.Action(position, position))
	}
	for _, gr := range c.Groups {
		f.ranges = append(f.ranges, f.rangesFor(gr))
	}
	f.exact = slices.ContainsFunc(c.cohorts, func(cohort *Cohort) bool { return g.Steps([]graph.Node{cohort.Cost}, graph.OnActions) != nil })
	f.StandFor(c.Groups[0])
	return f
}

func (f *Flat) rangesFor(gr *Group) graph.Ranges {
	return f.Graph.Ranges(func(n graph.Node) (interval.Interval, bool) {
		switch f.Graph.Op(n) {
		case graph.Episode:
			return interval.Whole(1, f.Reach), true
		case graph.Own:
			return f.Program.ranges[gr.FirstColumn+f.Graph.Aux(n)].Range, true
		}
		v, known := f.variables.Get(n)
		return v.span, known
	})
}

// StandFor has the plan take Own for the action of a group's player.
func (f *Flat) StandFor(gr *Group) {
	f.Plan.Ranges = f.ranges[gr.Index]
	f.Plan.Cheap = f.Graph.Cheapener(f.Plan.Ranges, f.exact)
}

// Row makes a variable that reads a slot, whose numbers lie in the span.
func (f *Flat) Row(slot int, deps graph.Deps, span interval.Interval) graph.Node {
	n := f.Graph.Variable(deps)
	f.variables.Set(n, flatVariable{slot, span})
	return n
}

// Action is Row for a value of the coordinate at a position of the profile.
func (f *Flat) Action(slot, position int) graph.Node {
	gr, d, _ := f.Locate(position)
	return f.Row(slot, graph.OnOthers, f.Program.ranges[gr.FirstColumn+d].Range)
}

// Param is the variable for a number of a runtime parameter, counted from 0.
func (f *Flat) Param(p graph.Param, k int) graph.Node {
	g, offset := f.Graph, p.Offset()+k
	if f.params[offset] == 0 {
		entry := g.Lookup(p.Table, g.Const(float64(k+1)))
		f.params[offset] = f.Row(f.Size+offset, g.Deps(entry), f.Plan.Ranges(entry))
	}
	return f.params[offset]
}

// locate places the variables, and makes signals of what only t moves.
func (f *Flat) locate(n graph.Node) (tape.Place, bool) {
	if v, known := f.variables.Get(n); known {
		return tape.Place{Slot: v.slot}, true
	}
	if f.Graph.Deps(n) != graph.OnEpisode {
		return tape.Place{}, false
	}
	s := &f.code.signals[len(f.code.signals)-1]
	s.nodes, s.slots = append(s.nodes, n), append(s.slots, f.code.uniforms)
	f.code.uniforms++
	return tape.Place{Space: tape.Uniform, Slot: f.code.uniforms - 1}, true
}

// Seal keeps later programs from changing, even by rounding, what those so far compute.
func (f *Flat) Seal() { f.code.signals = append(f.code.signals, signalCode{}) }

func (f *Flat) hoist(n graph.Node) (tape.Place, bool) {
	if place, known := f.locate(n); known {
		return place, true
	}
	g, to := f.Graph, &f.fixed
	switch op := g.Op(n); {
	case g.On(n, graph.Moving) || op == graph.Const || g.ComparesWithConstant(n):
		return tape.Place{}, false
	case !g.On(n, graph.OnEpisode):
	case native.Supports(op) || op == graph.Reduce || op == graph.Pick:
		return tape.Place{}, false
	default:
		to = &f.timed
	}
	slot := f.Plan.NewSlot()
	*to = append(*to, tape.Store{Slot: slot, Value: n})
	return tape.Place{Slot: slot}, true
}

// Finish compiles what the programs have left to it.
func (f *Flat) Finish() *FlatCode {
	plan := &kernel.Plan{Graph: f.Graph, Stride: f.Plan.Stride, Ranges: f.Plan.Ranges, Cheap: func(n graph.Node) graph.Node { return n }, Outside: f.locate}
	for range f.Plan.Slots() {
		plan.NewSlot()
	}
	compile := func(stores []tape.Store) tape.Runner {
		if stores == nil {
			return nil
		}
		program := plan.NewProgram()
		for _, store := range stores {
			program.Store(store.Slot, store.Value)
		}
		return program.Compile()
	}
	code := f.code
	code.fixed, code.timed = compile(f.fixed), compile(f.timed)
	code.signals = slices.DeleteFunc(code.signals, func(s signalCode) bool { return s.nodes == nil })
	for k := range code.signals {
		code.signals[k].compile(f.Compiler, plan.Ranges, true)
	}
	code.slots = plan.Slots()
	return code
}

// FlatFrame is an evaluator's memory for a FlatCode.
type FlatFrame struct {
	Memory tape.Memory
	// Lanes is how many games it holds.
	Lanes int

	code      *FlatCode
	evaluator *Evaluator
	signals   []signals
}

// NewFrame gives the code memory.
func (c *FlatCode) NewFrame(e *Evaluator) *FlatFrame {
	memory := tape.Memory{Frame: kernel.Floats(c.slots * c.Stride), Uniform: kernel.Floats(c.uniforms), Inputs: e.Inputs}
	f := &FlatFrame{Memory: memory, code: c, evaluator: e}
	for k := range c.signals {
		f.signals = append(f.signals, c.signals[k].bind(e))
	}
	return f
}

// Row is one slot of the frame.
func (f *FlatFrame) Row(slot int) []float64 { return f.Memory.Frame[slot*f.code.Stride:][:f.Lanes] }

// Load fills the frame with so many games, each of which is a profile and then the runtime parameters.
func (f *FlatFrame) Load(lanes int, game func(lane int) []float64) {
	clear(f.Memory.Frame)
	f.Lanes = lanes
	for lane := range lanes {
		for slot, x := range game(lane) {
			f.Memory.Frame[slot*f.code.Stride+lane] = x
		}
	}
	if f.code.fixed != nil {
		f.code.fixed.Run(&f.Memory, f.Lanes)
	}
}

// CopyLane makes one lane the twin of another.
func (f *FlatFrame) CopyLane(to, from int) {
	for row := f.Memory.Frame; len(row) > 0; row = row[f.code.Stride:] {
		row[to] = row[from]
	}
}

// Enter works out all that an episode's programs share.
func (f *FlatFrame) Enter(episode int) {
	for k := range f.signals {
		f.signals[k].read(moment{episode: episode}, f.evaluator.Reach, f.Memory.Uniform)
	}
	if f.code.timed != nil {
		f.code.timed.Run(&f.Memory, f.Lanes)
	}
}
