package lower

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/stdlib"
)

// ResultNames lists the results that a script reads by name.
var ResultNames = []string{"analysis", "equilibrium", "equilibria", "optimum", "run", "table"}

var predefined = map[string]Value{"pi": math.Pi, "π": math.Pi, "inf": math.Inf(1)}

func (ev *evaluator) lookup(name string) *Decl {
	if ev.inLibrary {
		return nil
	}
	d := ev.model.Get(name)
	if _, turned := ev.params[name]; ev.reads != nil && !turned {
		ev.reads[name] = d
	}
	return d
}

func (ev *evaluator) name(e *dsl.Expr, scope *Scope) Value {
	if local := scope.find(e.Name); local != nil {
		return local.value
	}
	switch e.Name {
	case "i":
		if ev.player == nil {
			ev.outOfPlace(e, "i, the player's number,")
		}
		return ev.player
	case "t":
		if ev.episode == nil {
			ev.outOfPlace(e, "t, the episode,")
		}
		return ev.episode
	case "T":
		return float64(ev.env.Horizon(ev.model, ev.reads))
	}
	if value, known := ev.constants[e.Name]; known && !ev.inLibrary {
		return value
	}
	if d := ev.lookup(e.Name); d != nil {
		return ev.declared(e, d)
	}
	if slices.Contains(ObservedNames, e.Name) && ev.turn != nil {
		if ev.turn.group < 0 {
			Fail(e.Errorf("%s is what one player sees, and this is for no one player", e.Name).Fix("%s", ev.withoutPlayer))
		}
		return ev.turn.observation(e.Name)
	}
	if value, ok := predefined[e.Name]; ok {
		return value
	}
	if slices.Contains(ResultNames, e.Name) {
		return ev.result(e, e.Name, 1)
	}
	Fail(unknownName(ev.env, ev.model, e, scope))
	return nil
}

func (ev *evaluator) declared(e *dsl.Expr, d *Decl) Value {
	switch d.Kind {
	case Param:
		return ev.param(e, d)
	case Formula:
		return ev.formula(d)
	case Function:
		Fail(e.Errorf("%s is a function", e.Name).Fix("Call it: %s(%s).", e.Name, strings.Join(d.Statement.Params, ", ")))
	case Action:
		if ev.actions == nil {
			ev.outOfPlace(e, "the action "+e.Name)
		}
		return ev.actions(d)
	case State:
		if ev.states == nil {
			ev.outOfPlace(e, "the state "+e.Name)
		}
		return ev.states(d)
	case Random:
		return ev.drawn(d)

	}
	return d.Value
}

func (ev *evaluator) formula(d *Decl) Value {
	defer ev.env.enter(d)()
	return ev.remember(d.Expr, d.Scope, 0, func() Value { return ev.eval(d.Expr, d.Scope) })
}

func (ev *evaluator) param(e *dsl.Expr, d *Decl) Value {
	if symbol, ok := ev.params[d.Name]; ok {
		return symbol
	}
	if ev.params == nil {
		value := ev.env.Constant(ev.model, d, ev.reads)
		if ev.constants == nil {
			ev.constants = map[string]Value{}
		}
		ev.constants[d.Name] = value
		return value
	}
	reads := Reads{}
	value := ev.env.Constant(ev.model, d, reads)
	for name := range ev.params {
		if _, follows := reads[name]; follows {
			return ev.formula(d)
		}
	}
	maps.Copy(ev.reads, reads)
	return ev.limited(e, value)
}

func (ev *evaluator) checkResultsInReach(e *dsl.Expr) {
	switch {
	case ev.constant != nil:
		Fail(e.Errorf("%s must be a constant, but %s changes with the game", strings.TrimPrefix(ev.constant.Name, OptionPrefix), e.Name).
			Fix("Fix its present value with keep, or name a formula with let."))
	case ev.inGame:
		Fail(e.Errorf("the game cannot depend on its own %s", e.Name).Fix("Fix the value first: keep before = %s, and use before. To let some players move after others, give their actions stage 2.", e.Brief()))
	}
}

func (ev *evaluator) result(e *dsl.Expr, name string, episode int) Value {
	ev.checkResultsInReach(e)
	return ev.env.Host.Result(ev.env, ev.model, name, episode)
}

// outOfPlace explains that something has no value in this situation.
func (ev *evaluator) outOfPlace(e *dsl.Expr, what string) {
	err, subject := e.Errorf("%s has no value here", what), e.Name
	active := ev.env.active.chain()
	if at := slices.IndexFunc(active, func(d *Decl) bool { return d.Kind == Formula }); at >= 0 {
		subject = active[at].Name
	}
	switch {
	case ev.constant != nil && ev.constant.Kind == Param:
		Fail(err.Fix("A param is a constant. Write \"let %s = ...\" for a formula, or use map(j in 1..N, ...) for a list.", ev.constant.Name))
	case e.Name == "i" && ev.withoutPlayer != "":
		Fail(err.Fix("%s", ev.withoutPlayer))
	case ev.constant != nil && ev.constant.Kind == Random:
		Fail(err.Fix("A draw's arguments are constant. Draw a standard number, and shift or scale it where it is used."))
	case ev.constant != nil:
		Fail(err.Fix("Use a number or a param."))
	case ev.inGame:
		Fail(err.Fix("A start cannot depend on actions, and a bound only on those of earlier stages. For any other limit, write require."))
	case subject == "i" || subject == "t":
		Fail(err.Fix("Use it in a cost or a let formula, and read that as equilibrium.NAME or run.NAME."))
	default:
		Fail(err.Fix("Say where: equilibrium.%s, run.final.%[1]s, or run.%[1]s for every episode.", subject))
	}
}

func (ev *evaluator) call(e *dsl.Expr, scope *Scope) Value {
	d := ev.lookup(e.Name)
	if d != nil && d.Kind == Function {
		if params := d.Statement.Params; len(e.Args) != len(params) {
			failArguments(e, e.Name+"("+strings.Join(params, ", ")+")")
		}
		args := ev.evalAll(e.Args, scope)
		if ev.callsItself(d) {
			return ev.recursiveCall(e, d, args)
		}
		defer ev.env.enter(d)()
		return ev.eval(d.Expr, d.Scope.withArguments(d.Statement.Params, args))
	}
	if f := ev.env.Functions[e.Name]; f != nil && d == nil && !ev.inLibrary {
		return ev.callHost(e, f, ev.evalAll(e.Args, scope))
	}
	if d != nil && (!isBuiltin(e.Name) || d.Kind == Action && len(e.Args) == 1 && e.Args[0].Name == "i") || !isBuiltin(e.Name) && scope.find(e.Name) != nil {
		Fail(e.Errorf("%s is not a function", e.Name).Fix("Write %s[...] to index it, or %[1]s*(...) to multiply.", e.Name))
	}
	if builtin, ok := builtins[e.Name]; ok {
		return builtin(ev, e, scope)
	}
	definition := stdlib.Definition(e.Name)
	if definition == nil {
		Fail(unknownName(ev.env, ev.model, e, scope))
	}
	args := ev.arguments(e, scope, len(definition.Params))
	return ev.inLibraryCall(e, func() Value {
		var top *Scope
		return ev.eval(definition.Value, top.withArguments(definition.Params, args))
	})
}

func isBuiltin(name string) bool { return builtins[name] != nil || stdlib.Definition(name) != nil }

// inLibraryCall runs the library's own code, and moves its errors to the user's call, as it does
// for the elements of a list made on demand.
func (ev *evaluator) inLibraryCall(call *dsl.Expr, compute func() Value) (result Value) {
	outer := ev.inLibrary
	ev.inLibrary = true
	err := pool.Catch(func() { result = compute() })
	ev.inLibrary = outer
	if located := (*dsl.Error)(nil); errors.As(err, &located) && !outer && stdlib.Defines(located.Span) {
		located.Span, located.Message = call.Span, "in "+call.Name+": "+located.Message
		located.Remedy = "It is used as " + stdlib.Usage(call.Name) + "; see help " + call.Name + "."
	}
	if err != nil {
		pool.Fail(err)
	}
	if lazy, ok := result.(*sequence); ok {
		moved := *lazy
		moved.at = func(j Value) Value { return ev.inLibraryCall(call, func() Value { return lazy.at(j) }) }
		return &moved
	}
	return ev.blameCall(call, result)
}

func failArguments(call *dsl.Expr, usage string) {
	Fail(call.Errorf("%s cannot take %d arguments", call.Name, len(call.Args)).Fix("Write %s.", usage))
}

func (ev *evaluator) arguments(e *dsl.Expr, scope *Scope, count int) []Value {
	return ev.someArguments(e, scope, count, count)
}

func (ev *evaluator) someArguments(e *dsl.Expr, scope *Scope, least, most int) []Value {
	if len(e.Args) < least || len(e.Args) > most {
		failArguments(e, stdlib.Usage(e.Name))
	}
	return ev.evalAll(e.Args, scope)
}
