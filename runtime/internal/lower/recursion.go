package lower

import (
	"errors"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// Limits on one recursion.
const (
	maxRecursionDepth = 50_000
	// maxRecursionHeight is maxHeight for all its stacks together.
	maxRecursionHeight = 2_000_000
	maxRecursiveCalls  = 2_000_000
	// maxOpenDepth bounds the nested calls that each wait on a condition known only in play.
	maxOpenDepth = 10_100
	// shallowDepth is where a small group gives up waiting on i, and works the call out for each member.
	shallowDepth = 64
	// stackHeight is the height at which it moves to a new goroutine, since Go limits each stack.
	stackHeight = 10_000
)

// recursion is the part of an evaluator that serves functions which call themselves.
type recursion struct {
	isRecursive map[*Decl]bool
	keys        keys
	// guards holds the symbolic conditions under which evaluation stands, outermost first.
	guards []graph.Node
	// descent is the outermost call in progress, if any.
	descent *descent
}

// calls holds what one function has given. It lies in a memo, and lasts as long as that.
type calls struct {
	// positions has no pointers, so that the collector need not read it.
	positions map[digest]int32
	results   []remembered
}

// These stand for the value of a call that has none yet.
type (
	notStarted struct{}
	inProgress struct{}
)

// callsOwner tells a function's calls from the value of its body, in a memo.
var callsOwner = &Scope{}

// A descent is a call with all those that it makes.
type descent struct {
	depth, openDepth, height int
	calls                    int
	// firstGuard and lastGuard count the guards at the outermost call and at the innermost.
	firstGuard, lastGuard int
}

// A runaway ends a whole descent. It is no *dsl.Error on its way up, or each binder that it passed
// would try again with plain numbers.
type runaway struct {
	reason *dsl.Error
	// deciders is what the end depends on, if it is not known yet.
	deciders graph.Deps
}

func (r *runaway) Error() string { return r.reason.Message }

func (ev *evaluator) callsItself(d *Decl) bool {
	recursive, known := ev.isRecursive[d]
	if known {
		return recursive
	}
	ev.model.Reaches(d.Expr, func(name *dsl.Expr) { recursive = recursive || name.Form == dsl.Call && name.Name == d.Name })
	if ev.isRecursive == nil {
		ev.isRecursive = map[*Decl]bool{}
	}
	ev.isRecursive[d] = recursive
	return recursive
}

// recursiveCall calls a function that may call itself.
func (ev *evaluator) recursiveCall(call *dsl.Expr, d *Decl, args []Value) (result Value) {
	for _, arg := range args {
		if ev.byBinder(arg) && !ev.g.On(ev.node(arg), graph.Moving) { // it may well count the steps
			ev.needPlain(arg)
		}
	}
	if ev.descent != nil {
		return ev.callOnce(call, d, args)
	}
	ev.descent = &descent{firstGuard: len(ev.guards), lastGuard: len(ev.guards)}
	err := pool.Catch(func() { result = ev.callOnce(call, d, args) })
	ev.descent = nil
	var stopped *runaway
	if errors.As(err, &stopped) {
		return ev.byCases(call, d.Expr, stopped.deciders, args, stopped.reason, func(args []Value) Value { return ev.recursiveCall(call, d, args) })
	}
	if err != nil {
		pool.Fail(err)
	}
	return result
}

func (ev *evaluator) callsOf(d *Decl) *calls {
	known, _ := ev.recall(d.Expr, callsOwner)
	made, ok := known.value.(*calls)
	if !ok {
		made = &calls{positions: map[digest]int32{}}
		ev.store(d.Expr, callsOwner, remembered{value: made})
	}
	return made
}

// callOnce works a call out, unless an equal one has been.
func (ev *evaluator) callOnce(call *dsl.Expr, d *Decl, args []Value) Value {
	made, key := ev.callsOf(d), ev.keys.digestOf(args)
	at, ok := made.positions[key]
	if !ok {
		at = int32(len(made.results))
		made.positions[key] = at
		made.results = append(made.results, remembered{value: notStarted{}})
	}
	known := made.results[at]
	repeated := known.value == inProgress{}
	if repeated || known.value == (notStarted{}) {
		made.results[at].value = inProgress{}
		err := pool.Catch(func() {
			known.value, known.fault = ev.isolated(func() Value { return ev.descend(call, d, args, repeated) })
		})
		if errors.Is(err, errUndefined) { // a guard may hide it, and then the call comes again
			known.value = err
		} else if err != nil {
			made.results[at].value = notStarted{}
			pool.Fail(err)
		}
		made.results[at] = known
	}
	if err, undefined := known.value.(error); undefined {
		pool.Fail(err)
	}
	ev.addFault(known.fault)
	return known.value
}

// descend evaluates a function's body, one level deeper.
func (ev *evaluator) descend(call *dsl.Expr, d *Decl, args []Value, repeated bool) Value {
	descent := ev.descent
	depth := descent.depth
	openDepth := descent.openDepth
	height := descent.height
	lastGuard := descent.lastGuard
	if len(ev.guards) > lastGuard {
		descent.openDepth++
	}
	descent.depth = depth + 1
	descent.height = height + d.Expr.Height
	descent.lastGuard = len(ev.guards)
	descent.calls++
	defer func() {
		descent.depth = depth
		descent.openDepth = openDepth
		descent.height = height
		descent.lastGuard = lastGuard
	}()
	ev.checkDescent(call, d, args, repeated)
	body := func() Value {
		defer ev.env.reenter(d)()
		return ev.eval(d.Expr, d.Scope.withArguments(d.Statement.Params, args))
	}
	if descent.height/stackHeight > height/stackHeight {
		return ev.env.onNewStack(body)
	}
	return body()
}

// checkDescent stops a recursion that shows no end.
func (ev *evaluator) checkDescent(call *dsl.Expr, d *Decl, args []Value, repeated bool) {
	descent, stop := ev.descent, runaway{}
	const giveAnEnd = "Give it a case that ends it, and that every call reaches: k <= 0 ? 1 : k*f(k - 1)."
	switch {
	case descent.openDepth > maxOpenDepth, repeated && descent.openDepth > 0, descent.openDepth == shallowDepth && ev.waitsOnFewPlayers():
		stop.deciders = ev.deciders()
		if stop.deciders&graph.OnBinders != 0 && stop.deciders&graph.Moving == 0 {
			pool.Fail(errUnroll{stop.deciders & graph.OnBinders})
		}
		stop.reason = d.Span().Errorf("an action, or something else that changes in play, decides where the recursion of %s ends", d.Name).
			Fix("Let a count of steps end it, within %d: f(y, k) = k == 0 or y < 1 ? y : f(y/2, k - 1).", maxOpenDepth)
	case repeated:
		stop.reason = d.Span().Errorf("%s never ends: %s calls itself with the same arguments", d.Name, call.Brief()).Fix(giveAnEnd)
	case descent.depth > maxRecursionDepth, descent.height > maxRecursionHeight:
		stop.reason = d.Span().Errorf("%s has not ended after %d nested calls, the limit%s", d.Name, descent.depth-1, reached(d, args)).Fix(giveAnEnd)
	case descent.calls > maxRecursiveCalls:
		stop.reason = d.Span().Errorf("%s makes more than %d different calls, the limit", d.Name, maxRecursiveCalls).Fix("Let its arguments take fewer values.")
	default:
		return
	}
	pool.Fail(new(stop))
}

// deciders is what the conditions depend on that the descent stands under.
func (ev *evaluator) deciders() (deps graph.Deps) {
	for _, guard := range ev.guards[ev.descent.firstGuard:] {
		deps |= ev.g.Deps(guard)
	}
	return deps
}

func (ev *evaluator) waitsOnFewPlayers() bool {
	_, symbolic := ev.player.(graph.Node)
	return symbolic && ev.group.Size <= mostSpeltOut && ev.deciders() == graph.OnPlayer
}

// reached says where the plain numbers among a call's arguments stand.
func reached(d *Decl, args []Value) (text string) {
	for k, arg := range args {
		if _, plain := arg.(float64); plain {
			text += ", " + d.Statement.Params[k] + " = " + Brief(arg)
		}
	}
	if text == "" {
		return ""
	}
	return "; it has reached" + text[1:]
}

// onNewStack runs compute on another goroutine, and waits for its value or its panic.
func (env *Env) onNewStack(compute func() Value) (result Value) {
	height := env.height
	env.height = 0
	ended := make(chan any)
	go func() {
		defer func() { ended <- recover() }()
		result = compute()
	}()
	failure := <-ended
	env.height = height
	if failure != nil {
		panic(failure)
	}
	return result
}
