package argmin

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// Status is how a global search ended.
type Status int

// The statuses. With the last two, the point is where the trouble lies.
const (
	Found Status = iota
	Undefined
	Unbounded
)

// Searcher is one goroutine's copy of a global search. It replaces point, the current action,
// with the global minimiser nearest to it, counts its evaluations, and returns how far the
// objective fell.
type Searcher func(game *graph.Inputs, inputs, point []float64, evaluations *int) (gain float64, status Status)

// Global describes a search of one player's whole box.
type Global struct {
	Problem
	Graph *graph.Graph
	// Inputs are the other leaves of the objective.
	Inputs []graph.Node
	// Exact is the objective without any approach from inside.
	Exact  graph.Node
	Ranges graph.Ranges
	// Window gives the finite part of an interval that samples should cover.
	Window func(lo, hi, unit float64) (from, to float64)
	// Zooms are the scales at which to search it; see Zoom.
	Zooms  []float64
	Target kernel.Target
}

// Zoom shrinks a window toward its point nearest 0, but not to less than a few units.
func Zoom(from, to, unit, zoom float64) (float64, float64) {
	if zoom = max(zoom, 4*min(unit, 1)/(to-from)); !(zoom < 1) {
		return from, to
	}
	centre := min(max(0, from), to)
	return centre + zoom*(from-centre), centre + zoom*(to-centre)
}

// Compile returns a function that makes Searchers.
func (spec Global) Compile() func() Searcher {
	if spec.Constraints != nil {
		return spec.compileConstrained()
	}
	return spec.compileWith(spec.Problem)
}

func (spec Global) compileWith(local Problem) func() Searcher {
	if len(spec.Variables) == 1 {
		return newLineSearch(spec).searcher
	}
	return newBoxSearch(spec, local).searcher
}

// solo is what the searches for one player share. All that does not depend on the variables is
// computed once a search, and is uniform across lanes.
type solo struct {
	Global
	statics []graph.Node
	number  graph.Memo[int]
	setup   *kernel.Code
	// Among the statics: each variable's lower bound, upper bound and unit, then the constant terms.
	box  []int
	rest int
}

func newSolo(spec Global) *solo {
	s := &solo{Global: spec}
	for _, v := range s.Variables {
		s.box = append(s.box, s.static(v.Lo), s.static(v.Hi), s.static(v.Unit))
	}
	s.rest = s.static(s.Graph.Constant(s.Cost, graph.OnOwn))
	return s
}

func (s *solo) static(n graph.Node) int {
	k, ok := s.number.Get(n)
	if !ok {
		k, s.statics = s.number.Set(n, len(s.statics)), append(s.statics, n)
	}
	return k
}

func (s *solo) newPlan(stride int) *kernel.Plan {
	g := s.Graph
	plan := &kernel.Plan{Graph: g, Stride: stride, Ranges: s.Ranges, Cheap: g.Cheapener(s.Ranges, true), Target: s.Target}
	var isInput graph.Memo[bool]
	for _, n := range s.Inputs {
		isInput.Set(n, true)
	}
	// The plan's own variables vary by lane, and so does all that is built on them.
	var working func(graph.Node) bool
	var known graph.Memo[bool]
	working = func(n graph.Node) bool {
		if answer, ok := known.Get(n); ok {
			return answer
		}
		input, _ := isInput.Get(n)
		answer := g.On(n, graph.OnOwn|graph.OnScratch) || g.Op(n) == graph.Variable && !input
		for _, arg := range g.Args(n) {
			answer = answer || working(arg)
		}
		return known.Set(n, answer)
	}
	plan.Outside = func(n graph.Node) (tape.Place, bool) {
		if working(n) {
			return tape.Place{}, false
		}
		return tape.Place{Space: tape.Uniform, Slot: s.static(n)}, true
	}
	for _, v := range s.Variables {
		plan.Hold(v.Node)
	}
	return plan
}

// soloEnclosure bounds expressions over the variables, given the statics.
type soloEnclosure struct {
	*kernel.Enclosure
	statics []int
	inputs  []interval.Interval
}

func (s *solo) newEnclosure(outputs ...graph.Node) soloEnclosure {
	g := s.Graph
	var e soloEnclosure
	inputs := graph.Leaves(s.Variables)
	g.Walk(outputs, func(n graph.Node) bool {
		if g.Open(n) {
			return true
		}
		if !g.On(n, graph.OnOwn) && g.Op(n) != graph.Const {
			inputs, e.statics = append(inputs, n), append(e.statics, s.static(n))
		}
		return g.On(n, graph.OnOwn)
	})
	e.Enclosure, e.inputs = kernel.NewEnclosure(g, inputs, outputs), make([]interval.Interval, len(inputs))
	return e
}

func (e soloEnclosure) bind(m *soloMemory) soloEnclosure {
	return soloEnclosure{e.Bind(m.Inputs), e.statics, make([]interval.Interval, len(e.inputs))}
}

func (e soloEnclosure) load(uniform []float64) {
	for k, at := range e.statics {
		e.inputs[len(e.inputs)-len(e.statics)+k] = interval.Point(uniform[at])
	}
}

func (s *solo) finish() { s.setup = kernel.Compile(s.Graph, s.Inputs, s.statics, 1) }

// soloMemory is one goroutine's memory for a solo.
type soloMemory struct {
	tape.Memory
	setup *kernel.Function
}

func (s *solo) newMemory(plan *kernel.Plan) *soloMemory {
	inputs := new(graph.Inputs)
	memory := tape.Memory{Frame: kernel.Floats(plan.Slots() * plan.Stride), Uniform: make([]float64, len(s.statics)), Inputs: inputs}
	return &soloMemory{memory, s.setup.Bind(inputs)}
}

// load computes the statics, and reports whether the constant terms are defined.
func (s *solo) load(m *soloMemory, game *graph.Inputs, inputs []float64) bool {
	*m.Inputs = *game
	for k, value := range inputs {
		m.setup.In(k)[0] = value
	}
	m.setup.Run(1)
	for k := range m.Uniform {
		m.Uniform[k] = m.setup.Out(k)[0]
	}
	return !math.IsNaN(m.Uniform[s.rest])
}

func (s *solo) interval(m *soloMemory, d int) (lo, hi, unit float64) {
	return m.Uniform[s.box[3*d]], m.Uniform[s.box[3*d+1]], m.Uniform[s.box[3*d+2]]
}

// fall is played − best, and 0 where both are infinite.
func fall(played, best float64) float64 {
	if played > best {
		return played - best
	}
	return 0
}
