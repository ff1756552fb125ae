package search

import (
	"cmp"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// given is the inputs of the search in progress, which it counts.
type given struct {
	inputs *graph.Inputs
	values []interval.Interval
	search int
}

// statics is the parts of some code that stay the same throughout a search, and are computed once.
type statics struct {
	*formula
	nodes   []graph.Node
	number  graph.Memo[int]
	working graph.Memo[bool]
	loaded  int
}

// isWorking reports whether an expression changes during a search.
func (s *statics) isWorking(n graph.Node) bool {
	if answer, known := s.working.Get(n); known {
		return answer
	}
	g := s.Graph
	answer := g.On(n, graph.OnOwn|graph.OnScratch) || g.Op(n) == graph.Variable && !slices.Contains(s.Inputs, n)
	for _, arg := range g.Args(n) {
		answer = answer || s.isWorking(arg)
	}
	return s.working.Set(n, answer)
}

func (s *statics) place(n graph.Node) int {
	k, known := s.number.Get(n)
	if !known {
		k = s.number.Set(n, len(s.nodes))
		s.nodes = append(s.nodes, n)
	}
	return k
}

// An enclosure bounds expressions over a cell. Its leaves are the cell's sides, and then any weights.
type enclosure struct {
	statics
	given       *given
	setup, main *kernel.Enclosure
	leaves      []interval.Interval
}

func (f *formula) newEnclosure(given *given, leaves, outputs []graph.Node) *enclosure {
	g := f.Graph
	e := &enclosure{statics: statics{formula: f}, given: given}
	g.Walk(outputs, func(n graph.Node) bool {
		if g.Open(n) || e.isWorking(n) {
			return true
		}
		if g.Op(n) != graph.Const {
			e.place(n)
		}
		return false
	})
	e.setup = kernel.NewEnclosure(g, f.Inputs, e.nodes).Bind(given.inputs)
	e.main = kernel.NewEnclosure(g, slices.Concat(leaves, e.nodes), outputs).Bind(given.inputs)
	e.leaves = make([]interval.Interval, len(leaves)+len(e.nodes))
	return e
}

// over encloses the outputs, until the next call.
func (e *enclosure) over(box, weights []interval.Interval) []interval.Interval {
	if e.loaded != e.given.search {
		e.loaded = e.given.search
		for k, z := range e.setup.Over(e.given.values) {
			z.Flags &^= interval.Broken // a jump in what the search does not move is none
			e.leaves[len(e.leaves)-len(e.nodes)+k] = z
		}
	}
	copy(e.leaves[copy(e.leaves, box):], weights)
	return e.main.Over(e.leaves)
}

// A routine is programs in plain numbers for one point, which lies in the first slots.
type routine struct {
	statics
	given   *given
	plan    *kernel.Plan
	setup   *kernel.Function
	memory  tape.Memory
	hoisted []*hoisted
	// plain is the plan's Cheap without hoisting.
	plain func(graph.Node) graph.Node
}

func (f *formula) newRoutine(given *given) *routine {
	g := f.Graph
	r := &routine{statics: statics{formula: f}, given: given}
	r.plan = &kernel.Plan{Graph: g, Stride: 1, Ranges: f.Ranges, Cheap: g.Cheapener(f.Ranges, true), Target: f.Target}
	r.plain = r.plan.Cheap
	hoist := r.hoister()
	r.plan.Cheap = func(n graph.Node) graph.Node { return hoist(r.plain(n)) }
	r.plan.Outside = func(n graph.Node) (tape.Place, bool) {
		if r.isWorking(n) {
			return tape.Place{}, false
		}
		return tape.Place{Space: tape.Uniform, Slot: r.place(n)}, true
	}
	for _, v := range f.Variables {
		r.plan.Hold(v.Node)
	}
	return r
}

func (r *routine) finish() {
	r.plan.Cheap = r.plain
	for _, h := range r.hoisted {
		h.code = r.plan.Terms(h.loop, []graph.Node{h.term})
	}
	r.setup = kernel.Compile(r.Graph, r.Inputs, r.nodes, 1).Bind(r.given.inputs)
	r.memory = tape.Memory{Frame: kernel.Floats(r.plan.Slots()), Uniform: r.setup.Outputs(), Inputs: r.given.inputs}
}

// load brings the statics up to date, and gives the frame.
func (r *routine) load() []float64 {
	if r.loaded != r.given.search {
		r.loaded = r.given.search
		for k, z := range r.given.values {
			r.setup.In(k)[0] = middleOf(z)
		}
		r.setup.Run(1)
		for _, h := range r.hoisted {
			h.code.Run(&r.memory, 1, func(int) int { return 0 }, [][]float64{h.values})
		}
	}
	return r.memory.Frame
}

func middleOf(z interval.Interval) float64 {
	if z.Lo == z.Hi {
		return z.Lo
	}
	return z.Lo/2 + z.Hi/2
}

// An evaluator computes the cost at a point, and the switches as they truly stand there.
type evaluator struct {
	*routine
	program, exact tape.Runner
	// out is the slot of the value, which the switches follow, and broken that of the breach. Among the statics, box is the place
	// of each variable's lower bound, upper bound, unit and origin, and rest that of the constant terms.
	out, broken, rest int
	box               []int
	// values holds, by variable, the places of its listed values.
	values [][]int
}

func (f *formula) newEvaluator(given *given) *evaluator {
	g := f.Graph
	e := &evaluator{routine: f.newRoutine(given)}
	for _, v := range f.Variables {
		e.box = append(e.box, e.place(v.Lo), e.place(v.Hi), e.place(v.Unit), e.place(g.Origin(v)))
		var places []int
		for _, value := range v.Values {
			places = append(places, e.place(value))
		}
		e.values = append(e.values, places)

	}
	e.rest = e.place(g.Constant(f.Cost, graph.OnOwn))
	program := e.plan.NewProgram()
	e.out = program.Output(f.value)
	truly := g.Rewriter(func(n graph.Node, truly func(graph.Node) graph.Node) graph.Node {
		if g.Op(n) != graph.Variable {
			return 0
		}
		if k := slices.IndexFunc(f.links, func(l link) bool { return l.state == n }); k >= 0 {
			return truly(f.links[k].test)
		}
		return n
	})
	for _, l := range f.switches() {
		program.Output(truly(l.test))
	}
	breach := g.Const(0)
	for _, c := range f.Constraints {
		breach = g.Max(breach, g.Div(c.Breach(g), g.Add(c.Scale(g, f.Variables, f.Numeric), g.Const(argmin.Tiny))))
	}
	e.broken = program.Output(breach)
	e.program = program.Compile()
	if f.Exact != 0 && f.Exact != f.Cost {
		exact := e.plan.NewProgram()
		exact.Store(e.out, g.Varying(f.Exact, graph.OnOwn))
		e.exact = exact.Compile()
	}
	e.finish()
	return e
}

// at gives the value and the switches, until the next call.
func (e *evaluator) at(program tape.Runner, point []float64) (value float64, switches []float64) {
	frame := e.load()
	copy(frame, point)
	program.Run(&e.memory, 1)
	return frame[e.out], frame[e.out+1:][:len(e.switches())]
}

// breach is by how much the last point breaks a constraint, relative to that one's scale.
func (e *evaluator) breach() float64 { return e.memory.Frame[e.broken] }

// A descender is a local method on a piece, within a cell.
type descender struct {
	*routine
	local *argmin.Local
	// The slots of each variable's lower and upper end, of each switch, and of the signs of its excess.
	ends, states, signs []int
}

// linkedProblem is a piece with its constraints, and a constraint for each switch that is not plain:
// its excess times a variable, which is 0 while the switch is not set.
func (f *formula) linkedProblem(signs []graph.Node) argmin.Problem {
	p := f.Problem.Problem
	p.Cost, p.Constraints = f.piece, f.constraints()
	for k, l := range f.switches() {
		if l.direction == 0 {
			p.Constraints = append(p.Constraints, argmin.Constraint{Excess: f.Graph.Mul(signs[k], l.excess), Equality: l.op == graph.Equal})
		}
	}
	return p
}

func (f *formula) newSigns() (signs []graph.Node) {
	for range f.switches() {
		signs = append(signs, f.variable(interval.Whole(-1, 1)))
	}
	return signs
}

// newDescender keeps to the links if linked, and otherwise only to the cell.
func (f *formula) newDescender(given *given, linked bool) *descender {
	g := f.Graph
	d := &descender{routine: f.newRoutine(given)}
	signs := f.newSigns()
	p := f.linkedProblem(signs)
	if !linked {
		p.Constraints = nil
	}
	p.Variables = slices.Clone(p.Variables)
	p.Often = false
	p.Tolerance /= 100
	for k := range p.Variables {
		v := &p.Variables[k]
		whole := f.Ranges(v.Node)
		v.Centre = g.Origin(*v)
		v.Lo, v.Hi = f.variable(whole), f.variable(whole)
		d.ends = append(d.ends, d.plan.Hold(v.Lo), d.plan.Hold(v.Hi))
	}
	for k, l := range f.switches() {
		d.states, d.signs = append(d.states, d.plan.Hold(l.state)), append(d.signs, d.plan.Hold(signs[k]))
	}
	smooth := g.Smooth(p.Cost, graph.OnOwn)
	p.Numeric = p.Numeric && (smooth || f.opaque()) // differences blur a kink, which only its formula can place
	switch {
	case len(p.Variables) > 1 && !f.convex:
		p.Class = argmin.Unknown
	case smooth:
		p.Class = argmin.Smooth
	default:
		p.Class = argmin.Kinked
	}
	d.local = argmin.NewLocal(p, d.plan)
	d.finish()
	return d
}

// A lagrangian is a piece with a weight on each kink and link. Where the links hold, it is nowhere
// above the cost, whatever the weights.
type lagrangian struct {
	// value is an expression of leaves: the cell's sides, the weights, the switches' signs, and last a
	// weight on the cost itself.
	value  graph.Node
	leaves []graph.Node
	roles  []argmin.Role
	// slopes encloses the value and the gradient, and hessian, made on demand, the second derivatives.
	slopes, hessian *enclosure
}

func (f *formula) sideLeaves() []graph.Node {
	leaves := f.leaves()
	for _, l := range f.switches() {
		leaves = append(leaves, l.state)
	}
	return leaves
}

func (f *formula) newLagrangian(given *given) *lagrangian {
	g := f.Graph
	l := &lagrangian{leaves: f.sideLeaves()}
	signs := f.newSigns()
	newWeight := func(role argmin.Role) graph.Node {
		weight := f.variable(interval.Action(role.Least, role.Most))
		l.leaves, l.roles = append(l.leaves, weight), append(l.roles, role)
		return weight
	}
	term := func(role argmin.Role) graph.Node { return g.Mul(newWeight(role), role.Excess) }
	tail := func(outcomes, masses []graph.Node) graph.Node {
		return g.WeightedTail(outcomes, masses, graph.Map(outcomes, func(outcome graph.Node) graph.Node {
			return newWeight(argmin.Role{Kink: graph.Kink{Excess: outcome, Most: 1}, Constraint: -1})
		}))
	}
	relaxed, terms := f.linkedProblem(signs).Lagrangian(g, f.Ranges, term, tail)
	counted := f.variable(interval.Whole(0, 1))
	l.value = g.Add(g.Select(counted, relaxed, g.Const(0)), terms)
	l.leaves = slices.Concat(l.leaves, signs, []graph.Node{counted})
	l.slopes = f.newEnclosure(given, l.leaves, append([]graph.Node{l.value}, f.gradient(l.value)...))
	return l
}

func (f *formula) gradient(n graph.Node) []graph.Node {
	return f.Graph.Dense(f.Graph.Exact(f.leaves())(n), len(f.Variables))
}

func (f *formula) newHessian(given *given, l *lagrangian) *enclosure {
	g, derive := f.Graph, f.Graph.Exact(f.leaves())
	var entries []graph.Node
	slopes := g.Dense(derive(l.value), len(f.Variables))
	for _, slope := range slopes {
		entries = append(entries, g.Dense(derive(slope), len(slopes))...)
	}
	return f.newEnclosure(given, l.leaves, append(entries, slopes...))
}

// newSurvey encloses the piece and its gradient, then for each link its excess, that one's slopes and,
// for a plain switch, its threshold and charge.
func (f *formula) newSurvey(given *given) *enclosure {
	outputs := append([]graph.Node{f.piece}, f.gradient(f.piece)...)
	derive := f.Graph.Exact(f.leaves())
	for k := range f.links {
		l := &f.links[k]
		l.first = len(outputs)
		outputs = append(outputs, l.excess)
		for _, partial := range derive(l.excess) {
			outputs = append(outputs, partial.Slope)
		}
		if l.direction != 0 {
			outputs = append(outputs, l.threshold, cmp.Or(l.charge, f.Graph.Const(0)))
		}
	}
	return f.newEnclosure(given, f.sideLeaves(), outputs)
}
