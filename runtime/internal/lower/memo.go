package lower

import (
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/threshold"
)

// worthKeeping is the number of steps from which a call's value is kept.
var worthKeeping = threshold.New("steps worth keeping", 64, 0)

// A memo holds the values of expressions, by the loop variables around their statement.
type memo map[memoKey]remembered

type memoKey struct {
	expr  *dsl.Expr
	loops *Scope
}

type remembered struct {
	value Value
	fault graph.Node
}

// remember evaluates once what does not change: the sum(x) in map(j in 1..N, x[j]/sum(x)) would
// otherwise make it quadratic. The value is kept with the innermost variable that the text of the
// expression uses, if it took at least the given number of steps.
func (ev *evaluator) remember(e *dsl.Expr, scope *Scope, worth int, compute func() Value) Value {
	if ev.forgetful || ev.once && e.Form == dsl.Field && ev.env.active == nil && !scope.isLocal() {
		return compute()
	}
	owner := scope.upTo(e.Level)
	known, ok := ev.recall(e, owner)
	if !ok {
		steps := ev.steps
		known.value, known.fault = ev.isolated(compute)
		if ev.steps-steps >= worth && ev.dependence(e)&onDraws == 0 {
			ev.store(e, owner, known)
		}
	}
	ev.addFault(known.fault)
	return known.value
}

func (ev *evaluator) recall(e *dsl.Expr, owner *Scope) (known remembered, ok bool) {
	if owner.isLocal() {
		known, ok = owner.memo[memoKey{expr: e}]
		return known, ok
	}
	known, ok = ev.commonMemo[memoKey{e, owner}]
	if !ok {
		known, ok = ev.playerMemo[memoKey{e, owner}]
	}
	return known, ok
}

func (ev *evaluator) store(e *dsl.Expr, owner *Scope, known remembered) {
	to, key := &ev.commonMemo, memoKey{e, owner}
	switch {
	case owner.isLocal():
		to, key = &owner.memo, memoKey{expr: e}
	case ev.dependence(e)&onPlayer != 0:
		to = &ev.playerMemo
	}
	if *to == nil {
		*to = memo{}
	}
	(*to)[key] = known
}

// dependence is what an expression depends on beside its local variables.
type dependence uint8

const (
	onPlayer dependence = 1 << iota
	onEpisode
	onDraws
)

var drawingFunctions = []string{"uniform", "normal", "random_graph"}

// dependence follows an expression's free names through the model's formulas and functions.
func (ev *evaluator) dependence(e *dsl.Expr) dependence {
	uses, known := ev.dependences[e]
	if known {
		return uses
	}
	visit := func(name *dsl.Expr) {
		switch {
		case name.Form == dsl.Name && name.Name == "i" && name.Level == 0, name.Form == dsl.Call && name.Name == "owned" && ev.model.Get("owned") == nil:
			uses |= onPlayer
		case name.Form == dsl.Name && name.Name == "t" && name.Level == 0:
			uses |= onEpisode
		case name.Form == dsl.Call && slices.Contains(drawingFunctions, name.Name):
			uses |= onDraws
		case name.Form == dsl.Call && hasBinder(name) && (ev.model.Get(name.Name) != nil || ev.env.Functions[name.Name] != nil):
			// To a function of the script's own, "i in v" is a test and binds nothing.
			uses |= onPlayer | onEpisode
		}
	}
	ev.model.Reaches(e, visit)
	if ev.dependences == nil {
		ev.dependences = map[*dsl.Expr]dependence{}
	}
	ev.dependences[e] = uses
	return uses
}
