package lower

import (
	"errors"
	"math/rand/v2"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// An evaluator evaluates expressions in one situation: as constants, at a profile, or symbolically.
type evaluator struct {
	env   *Env
	model *Model
	reads Reads
	// constant is the param or setting being evaluated, if any.
	constant *Decl
	random   *rand.Rand
	// These are i, t, the actions and the states, or nil where there are none.
	player, episode Value
	actions, states func(*Decl) Value
	layout          *Layout
	// frame is the one at which it stands, if any, and starts holds the states read at their starts.
	frame  Frame
	starts map[*Decl]Value
	// turn is set while a rule or a next is lowered.
	turn *turn

	// inGame says that results are out of reach, since they are what is being computed.
	inGame bool
	// inLibrary hides the user's names from the library's own definitions.
	inLibrary bool
	// withoutPlayer explains why there is no i.
	withoutPlayer string

	steps, nextCheck int
	// The memos hold what uses no local variable: for all players, and for the current one.
	commonMemo, playerMemo memo
	dependences            map[*dsl.Expr]dependence
	undefinable            graph.Memo[bool]
	// constants holds the params read so far.
	constants map[string]Value
	// once says that a field outside all binders and definitions is not read again and again.
	once bool
	// forgetful turns all memos off.
	forgetful bool
	// outOfRange is the first sub-expression that left the range of floats, upward if overflowed.
	outOfRange *dsl.Expr
	overflowed bool

	symbols
	randomness
	recursion
}

func (env *Env) newEvaluator(model *Model, reads Reads) *evaluator {
	return &evaluator{env: env, model: model, reads: reads, nextCheck: stepsPerCheck}
}

// Eval evaluates an expression of a command.
func (env *Env) Eval(model *Model, e *dsl.Expr, scope *Scope) Value {
	ev := env.spare
	if ev == nil {
		ev = new(evaluator)
	}
	*ev, env.spare = evaluator{env: env, model: model, once: true}, nil
	value := ev.plain(e, ev.eval(e, scope.fresh()))
	if _, isNumber := value.(float64); isNumber { // which cannot hold on to it
		*ev, env.spare = evaluator{}, ev
	}
	return value
}

func (ev *evaluator) setPlayer(player Value) { ev.player, ev.playerMemo = player, nil }

// stepsPerCheck is the number of steps between looks at the time and the memory.
const stepsPerCheck = 1 << 12

func (ev *evaluator) tick(steps int) {
	ev.steps += steps
	if ev.steps >= ev.nextCheck {
		ev.check()
	}
}

func (ev *evaluator) check() {
	ev.nextCheck = ev.steps + stepsPerCheck
	ev.env.Pool.Check()
	if ev.forgetful && ev.steps > mostForgetfulSteps {
		pool.Fail(errTooSlow)
	}
}

func (ev *evaluator) newVector(length int) Vector {
	ev.env.Pool.Reserve(1, length)
	return make(Vector, length)
}

func (ev *evaluator) newItems(length int) []Value {
	ev.env.Pool.Reserve(2, length) // a Value takes two words
	return make([]Value, length)
}

func (ev *evaluator) eval(e *dsl.Expr, scope *Scope) Value {
	ev.tick(1)
	switch e.Form {
	case dsl.Number:
		return e.Value
	case dsl.Text:
		return e.Name
	case dsl.Truth:
		return e.Value == 1
	case dsl.Name:
		return ev.name(e, scope)
	case dsl.List:
		return ev.literal(e, scope)
	case dsl.Unary:
		return ev.unary(e, ev.eval(e.Args[0], scope))
	case dsl.Binary:
		return ev.binary(e, scope)
	case dsl.Conditional:
		return ev.conditional(e, scope)
	case dsl.Index:
		value, _ := ev.index(e, scope)
		return value
	case dsl.Call:
		return ev.remember(e, scope, worthKeeping.Get(), func() Value { return ev.call(e, scope) })
	case dsl.Field:
		return ev.remember(e, scope, 0, func() Value { return ev.field(e, scope, false) })
	}
	return nil
}

func (ev *evaluator) evalAll(exprs []*dsl.Expr, scope *Scope) []Value {
	values := make([]Value, len(exprs))
	for k, e := range exprs {
		values[k] = ev.eval(e, scope)
	}
	return values
}

// literal makes a written list, and stops at the element that takes it past the limit.
func (ev *evaluator) literal(e *dsl.Expr, scope *Scope) Value {
	items, total := make([]Value, len(e.Args)), 1
	for k, arg := range e.Args {
		items[k] = ev.eval(arg, scope)
		count, _ := size(items[k])
		total += count
		checkLength(e, float64(total))
		ev.tick(count)
	}
	return NewList(items)
}

func (ev *evaluator) limited(e *dsl.Expr, v Value) Value {
	count, _ := size(v)
	checkLength(e, float64(count))
	ev.tick(count)
	return v
}

func checkLength(e *dsl.Expr, count float64) {
	if count > MaxElements+1 {
		Fail(e.Errorf("this list would hold more than %d numbers, the limit", MaxElements).Fix("Make it smaller, or reduce it with a binder: sum(j in 1..N, ...)."))
	}
}

// field may give a *Table if it is indexed.
func (ev *evaluator) field(e *dsl.Expr, scope *Scope, indexed bool) Value {
	if word := e.Args[0]; word.Form == dsl.Name && word.Name == "next" && scope.find("next") == nil && ev.lookup("next") == nil {
		if ev.turn == nil {
			Fail(e.Errorf("%s belongs in a rule, or in the next of a state", e.Brief()).Fix("For the episode after a run's last, write run.%s.", e.Brief()))
		}
		return ev.turn.upcoming(e)
	}
	base := ev.eval(e.Args[0], scope)
	record, ok := base.(Record)
	if list, isList := base.(List); isList {
		record = ev.wholeOf(e.Args[0], list)
		ok = record != nil
	}
	if !ok {
		err := e.Errorf("%s is %s, which has no field %s", e.Args[0].Brief(), Describe(base), e.Name)
		Fail(err.Fix("Only results have fields, as in equilibrium.x. Write len(v) for a length, and sum(v) for a total."))
	}
	if tabular, ok := record.(Tabular); ok && indexed {
		if table := tabular.Table(ev.env, record, e.Name); table != nil {
			return table
		}
	}
	at := e.Span
	at.Start = max(at.Start, at.End-len(e.Name))
	return record.Field(ev.env, at, e.Name)
}

// wholeOf gives the record with the fields of the list "equilibria", or nil for another list.
func (ev *evaluator) wholeOf(e *dsl.Expr, list List) Record {
	if e.Form == dsl.Name && e.Name == "equilibria" {
		record, _ := ev.result(e, ListingName, 1).(Record)
		return record
	}
	if len(list) == 0 {
		return nil
	}
	if first, ok := list[0].(Listed); ok {
		return first.Whole(ev.env, len(list))
	}
	return nil
}

func (ev *evaluator) conditional(e *dsl.Expr, scope *Scope) Value {
	switch c := ev.truth(e.Args[0], ev.eval(e.Args[0], scope)).(type) {
	case condition:
		yes, definedYes := ev.guarded(graph.Node(c), func() Value { return ev.eval(e.Args[1], scope) })
		no, definedNo := ev.guarded(ev.g.Not(graph.Node(c)), func() Value { return ev.eval(e.Args[2], scope) })
		switch {
		case definedYes && definedNo:
			return ev.chooseBranch(e, graph.Node(c), yes, no)
		case definedYes:
			return yes
		case definedNo:
			return no
		}
	case bool:
		if !c {
			return ev.eval(e.Args[2], scope)
		}
	}
	return ev.eval(e.Args[1], scope)
}

// guarded evaluates something that matters only where a condition holds. If it is undefined,
// that becomes a fault under the condition.
func (ev *evaluator) guarded(when graph.Node, compute func() Value) (value Value, defined bool) {
	var fault graph.Node
	ev.guards = append(ev.guards, when)
	err := pool.Catch(func() { value, fault = ev.isolated(compute) })
	ev.guards = ev.guards[:len(ev.guards)-1]
	switch {
	case errors.Is(err, errUndefined):
		ev.addFault(when)
	case err != nil:
		pool.Fail(err)
	case fault != 0:
		ev.addFault(ev.g.And(when, fault))
	}
	return value, err == nil
}

// unwrap makes a list of one count as its element.
func (ev *evaluator) unwrap(v Value) Value {
	if isList(v) && ev.length(v) == 1.0 {
		if only := ev.element(v, 1.0); !isList(only) {
			return only
		}
	}
	return v
}

func (ev *evaluator) truth(e *dsl.Expr, v Value) Value {
	v = ev.unwrap(v)
	if !isTruth(v) {
		err := e.Errorf("a condition is needed here, but %s is %s", e.Brief(), Describe(v))
		if isList(v) {
			Fail(err.Fix("Use all(...) or any(...), or choose element by element with map(j in 1..N, c ? a : b)."))
		}
		Fail(err.Fix("Truth values are not numbers: compare, as in %s != 0.", e.Brief()))
	}
	return v
}

func (ev *evaluator) number(e *dsl.Expr, v Value) Value {
	return inRange(ev.operand(e, v))
}

func (ev *evaluator) notNumber(e *dsl.Expr, v Value) {
	err := e.Errorf("a number is needed in %s, not %s", e.Brief(), Describe(v))
	switch record, isRecord := v.(Record); {
	case isTruth(v):
		Fail(err.Fix("Truth values are not numbers: write (c ? 1 : 0), or count(...)."))
	case isRecord:
		Fail(err.Fix("Name one of its fields; see help %s.", record.Kind()))
	case isList(v):
		Fail(err.Fix("Pick one element, as in x[i], or reduce the list, as in sum(x)."))
	case v == nil:
		Fail(err.Fix("nil marks a value that does not exist. Test for it first: v != nil ? v : 0."))
	}
	Fail(err.Fix("Text only names files, columns and labels."))
}

func (ev *evaluator) binary(e *dsl.Expr, scope *Scope) Value {
	left, right := e.Args[0], e.Args[1]
	if e.Name == "and" || e.Name == "or" {
		return ev.logic(e, scope)
	}
	if operator(e) != 0 {
		return ev.calculate(e, scope).boxed()
	}
	if !e.IsComparison() {
		return ev.arithmetic(e, ev.eval(left, scope), ev.eval(right, scope))
	}
	// A chain of comparisons shares its middle operands, which may be chains themselves.
	operand := func(e *dsl.Expr) Value {
		if e.Form != dsl.Conditional && e.Form != dsl.Binary && e.Form != dsl.Index {
			return ev.eval(e, scope)
		}
		return ev.remember(e, scope, worthKeeping.Get(), func() Value { return ev.eval(e, scope) })
	}
	return ev.compare(e, operand(left), operand(right))
}

func (ev *evaluator) logic(e *dsl.Expr, scope *Scope) Value {
	op, decisive := graph.And, false
	if e.Name == "or" {
		op, decisive = graph.Or, true
	}
	left := ev.unwrap(ev.eval(e.Args[0], scope))
	right := func() Value { return ev.eval(e.Args[1], scope) }
	combine := func(a, b Value) Value { return ev.scalar(e, op, ev.truth(e.Args[0], a), ev.truth(e.Args[1], b)) }
	if isList(left) {
		return ev.zip(e, left, right(), combine)
	}
	c, later := ev.truth(e.Args[0], left).(condition)
	if !later {
		if left == decisive {
			return left
		}
		return ev.zip(e, left, right(), combine)
	}
	when := graph.Node(c)
	if decisive {
		when = ev.g.Not(when)
	}
	if value, defined := ev.guarded(when, right); defined {
		return ev.zip(e, left, value, combine)
	}
	return left
}
