package lower

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/chance"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// StateLayout is a state or a draw. Its numbers lie like an action's: entry by entry, and in each entry
// member by member.
type StateLayout struct {
	*Decl
	// Group is −1 for one that is no group's. Members is how many have it, and 0 where it is one value.
	Group, Members int
	// Shape is a plain value of one member's shape, which holds Count numbers.
	Shape Value
	Count int
	// Offset is where it starts in a Frame's State.
	Offset int

	// A state has starts, and a draw has laws.
	starts []float64
	draw   *chance.Draw
}

// Copies is how many values it has: one for each member, or one.
func (s *StateLayout) Copies() int { return max(s.Members, 1) }

// Size is how many numbers it has.
func (s *StateLayout) Size() int { return s.Count * s.Copies() }

// OfMember is one member's value, given the state's numbers. It is nil where there is none.
func (s *StateLayout) OfMember(numbers []float64, member int) Value {
	own := make([]float64, s.Count)
	for k := range own {
		own[k] = numbers[k*s.Copies()+member]
		if math.IsNaN(own[k]) {
			return nil
		}
	}
	return Shaped(s.Shape, own)
}

// Value is the state as a script sees it.
func (s *StateLayout) Value(numbers []float64) Value {
	if s.Members == 0 {
		return s.OfMember(numbers, 0)
	}
	if !isList(s.Shape) && !slices.ContainsFunc(numbers[:s.Members], math.IsNaN) {
		return Vector(slices.Clone(numbers[:s.Members]))
	}
	members := make(List, s.Members)
	for member := range members {
		members[member] = s.OfMember(numbers, member)
	}
	return members
}

// Frame is a point at which formulas are read. Without a State, the states are at their starts, and
// formulas of draws give their expectations.
type Frame struct {
	game.Point
	States []StateLayout
	State  []float64
}

// FrameAt is the Frame of a point without a State.
func FrameAt(episode int, x []float64) Frame { return Frame{Point: game.At(episode, x)} }

// Held gives the layout and the numbers of a state or a draw, or nil if the frame has none of that name.
func (f Frame) Held(name string) (*StateLayout, []float64) {
	for k := range f.States {
		if s := &f.States[k]; s.Name == name {
			return s, f.State[s.Offset:][:s.Size()]
		}
	}
	return nil, nil
}

// States lists the states and draws in the order of their declaration.
func (s Structure) States() []*Decl {
	all := slices.Clone(s.Common)
	for _, g := range s.Groups {
		all = append(all, g.States...)
	}
	slices.SortStableFunc(all, func(a, b *Decl) int { return a.Order - b.Order })
	return all
}

// StatesIn lists the states that costs read, if asked, or else that bounds and constraints do.
func (m *Model) StatesIn(costs bool) (read []*Decl) {
	structure := m.Structure()
	if structure.States() == nil {
		return nil
	}
	declarations := slices.Clone(structure.Shared)
	for _, g := range structure.Groups {
		declarations = slices.Concat(declarations, g.Constraints, g.Actions)
		if costs && g.Cost != nil {
			declarations = append(declarations, g.Cost)
		}
	}
	for _, d := range declarations {
		for _, e := range d.Statement.Exprs() {
			m.Reaches(e, func(name *dsl.Expr) {
				state := m.Get(name.Name)
				if state != nil && state.Kind == State && name.Level == 0 && e != d.Statement.Start && !slices.Contains(read, state) {
					read = append(read, state)
				}
			})
		}
	}
	return read
}

// stateOf works out a state's start, or a draw's laws.
func (env *Env) stateOf(model *Model, d *Decl, reads Reads) *StateLayout {
	s, _ := env.cached(model, d, reads, func(ev *evaluator) Value {
		structure, s := model.Structure(), &StateLayout{Decl: d}
		ev.reads[StructureKey] = model.Get(StructureKey)
		s.Group = slices.IndexFunc(structure.Groups, func(g Group) bool { return slices.Contains(g.States, d) })
		if d.Statement.Each {
			s.Members, _ = ev.roster(structure.Groups[s.Group])
		}
		if d.Kind == Random {
			ev.lawsOf(s)
		} else {
			ev.startsOf(s)
		}
		return s
	}).(*StateLayout)
	return s
}

// eachMember visits a state's members, or only the first if an expression is the same for all.
func (ev *evaluator) eachMember(s *StateLayout, e *dsl.Expr, visit func(member int)) {
	if s.Members == 0 || ev.dependence(e)&onPlayer == 0 {
		visit(0)
		return
	}
	for member := range s.Members {
		ev.setPlayer(float64(member + 1))
		visit(member)
	}
}

// checkOwnValue refuses a written list that could hold a number for each player.
func checkOwnValue(s *StateLayout, e *dsl.Expr) {
	if s.Members > 0 && e.Form == dsl.List && len(e.Args) == s.Members {
		Fail(e.Errorf("%s could be each player's list, or a number for each of the %d players", e.Brief(), s.Members).
			Fix("Write %s[i] for a number each. For a list each, name it: let whole = %[1]s, and write whole.", e.Brief()))
	}
}

func (ev *evaluator) startsOf(s *StateLayout) {
	e, members := s.Statement.Start, s.Copies()
	checkOwnValue(s, e)
	ev.episode, ev.states = 1.0, ev.startOf
	ev.withoutPlayer = "For a state of each player, write state " + s.Name + "[i]."
	ev.eachMember(s, e, func(member int) {
		value := ev.plain(e, ev.eval(e, s.Scope))
		numbers, ok := Numbers(value)
		if !ok || len(numbers) == 0 {
			Fail(e.Errorf("the state %s must be a number or a list of them, not %s", s.Name, Describe(value)).Fix("Write 1 and 0 for true and false, and zeros(n) for a list."))
		}
		if member == 0 {
			checkLength(e, float64(members)*float64(len(numbers)))
			s.Shape = value
			s.Count = len(numbers)
			s.starts = make([]float64, 0, members*len(numbers))
			for _, x := range numbers {
				s.starts = append(s.starts, slices.Repeat([]float64{x}, members)...)
			}
			return
		}
		for k, x := range ev.conformed(s, e, value) {
			s.starts[k*members+member], _ = x.(float64)
		}
	})
}

// conformed lists the numbers of a value that must have a state's shape.
func (ev *evaluator) conformed(s *StateLayout, e *dsl.Expr, value Value) (numbers []Value) {
	var visit func(shape, v Value)
	visit = func(shape, v Value) {
		switch {
		case isList(shape) && mayBeNumber(v):
			ev.addFault(ev.isNumberWhen(v))
		case mayBeNumber(v):
			ev.addFault(ev.g.Not(ev.isNumberWhen(v)))
			v = ev.element(v, 1.0)
		case !isList(shape):
			v = ev.unwrap(v)
		}
		same := Value(isList(shape) == isList(v))
		if isList(shape) && isList(v) {
			same = ev.scalar(e, graph.Equal, ev.length(shape), ev.knownLength(e, v))
		}
		if ev.violated(same) {
			failUndefined(e.Errorf("the state %s must keep its shape: it starts as %s, but this is %s", s.Name, Describe(shape), Describe(v)).
				Fix("Give the start and the next one length. zeros(n) starts a list."))
		}
		items, listed := Items(shape)
		if !listed {
			numbers = append(numbers, ev.number(e, v))
		}
		for k, item := range items {
			visit(item, ev.element(v, float64(k+1)))
		}
	}
	visit(s.Shape, value)
	return numbers
}

// layoutOf is stateOf for what is being evaluated. No runtime parameter may change it.
func (ev *evaluator) layoutOf(d *Decl) *StateLayout {
	reads := Reads{}
	s := ev.env.stateOf(ev.model, d, reads)
	for name, read := range reads {
		if _, runtime := ev.params[name]; runtime {
			Fail(d.Span().Errorf("%s depends on %s, which must then stay fixed", d.Name, name).Fix("Draw a standard number, and scale it by %s where it is used.", name))
		}
		if ev.reads != nil {
			ev.reads[name] = read
		}
	}
	return s
}

// startOf is a state at its start.
func (ev *evaluator) startOf(d *Decl) Value {
	if ev.starts[d] == nil {
		if ev.starts == nil {
			ev.starts = map[*Decl]Value{}
		}
		ev.starts[d] = ev.start(d)
	}
	return ev.starts[d]
}

// start is a formula where it follows a runtime parameter.
func (ev *evaluator) start(d *Decl) Value {
	reads := Reads{}
	s, follows := ev.env.stateOf(ev.model, d, reads), false
	for name := range ev.params {
		_, read := reads[name]
		follows = follows || read
	}
	if !follows {
		return ev.layoutOf(d).Value(s.starts)
	}
	ev.lookup(d.Name)
	e := d.Statement.Start
	inner := ev.env.newEvaluator(ev.model, ev.reads)
	inner.symbols = ev.symbols
	inner.inGame = true
	inner.episode = 1.0
	inner.states = ev.startOf
	members := make(List, s.Copies())
	for member := range members {
		inner.setPlayer(float64(member + 1))
		members[member] = inner.force(e, inner.eval(e, d.Scope))
		inner.conformed(s, e, members[member])
	}
	ev.addFault(inner.fault)
	if s.Members == 0 {
		return members[0]
	}
	return NewList(members)
}

// StartRange is the range of a state's start.
func (env *Env) StartRange(model *Model, d *Decl) Range {
	starts := env.stateOf(model, d, nil).starts
	return Range{slices.Min(starts), slices.Max(starts)}
}

// Starts gives the State of a run's first frame, with 0 for the draws. It reports false if the states have
// other shapes in this model.
func (env *Env) Starts(model *Model, states []StateLayout, reads Reads) (starts []float64, ok bool) {
	for _, s := range states {
		own := make([]float64, s.Size())
		if s.starts != nil {
			own = env.stateOf(model, s.Decl, reads).starts
		}
		if len(own) != s.Size() {
			return nil, false
		}
		starts = append(starts, own...)
	}
	return starts, true
}

// symbolic is the value of a state or a draw whose numbers at gives by position, from 1.
func (ev *evaluator) symbolic(s *StateLayout, at func(position graph.Node) graph.Node) Value {
	g := ev.g
	of := func(member Value) Value {
		entry := 0
		return ev.deep(s.Shape, func(Value) Value {
			entry++
			return at(g.Add(g.Const(float64((entry-1)*s.Copies())), ev.node(member)))
		})
	}
	switch numbers, flat := s.Shape.(Vector); {
	case s.Members > 0:
		return ev.lazy(sequence{first: 1.0, last: float64(s.Members)}, of)
	case flat:
		return ev.lazy(sequence{first: 1.0, last: float64(len(numbers))}, func(k Value) Value { return at(ev.node(k)) })
	}
	return of(1.0)
}
