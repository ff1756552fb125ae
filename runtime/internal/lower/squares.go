package lower

import (
	"math"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// Residuals gives the numbers whose squares add up to an expression, or to its square where it is a norm or
// a square root. It is nil unless the text shows such a sum, with weights or without.
func (env *Env) Residuals(model *Model, e *dsl.Expr, scope *Scope) []float64 {
	ev := env.newEvaluator(model, nil)
	e, scope = ev.spelt(e, scope.fresh())
	var found roots
	switch {
	case ev.isCall(e, "norm") && len(e.Args) == 1:
		found = ev.rootsIn(e, ev.eval(e.Args[0], scope))
	case ev.isCall(e, "sqrt") && len(e.Args) == 1:
		found = ev.roots(e.Args[0], scope)
	default:
		found = ev.roots(e, scope)
	}
	return found.numbers
}

// roots holds the residuals of a value. Where it has a shape, each number of the value is one square.
type roots struct {
	numbers []float64
	shape   Value
}

// spelt replaces the name of a formula, or a call of the script's own function, by its definition. It drops
// a plus sign.
func (ev *evaluator) spelt(e *dsl.Expr, scope *Scope) (*dsl.Expr, *Scope) {
	for range MaxCallDepth {
		d := ev.lookup(e.Name)
		switch {
		case e.Form == dsl.Unary && e.Is("+"):
			e = e.Args[0]
		case d != nil && d.Kind == Formula && e.Form == dsl.Name && scope.find(e.Name) == nil:
			e, scope = d.Expr, d.Scope
		case d != nil && d.Kind == Function && e.Form == dsl.Call && len(e.Args) == len(d.Statement.Params) && !ev.callsItself(d):
			e, scope = d.Expr, d.Scope.withArguments(d.Statement.Params, ev.evalAll(e.Args, scope))
		default:
			return e, scope
		}
	}
	return e, scope
}

// isCall reports whether an expression calls the library's function of that name.
func (ev *evaluator) isCall(e *dsl.Expr, name string) bool {
	if e.Form != dsl.Call || e.Name != name || ev.env.Functions[name] != nil {
		return false
	}
	d := ev.lookup(name)
	return d == nil || d.Kind != Function
}

func (ev *evaluator) rootsIn(e *dsl.Expr, v Value) roots {
	v = ev.plain(e, v)
	numbers, ok := Numbers(v)
	if !ok {
		return roots{}
	}
	return roots{append([]float64{}, numbers...), v}
}

func (ev *evaluator) roots(e *dsl.Expr, scope *Scope) roots {
	e, scope = ev.spelt(e, scope)
	switch {
	case e.Form == dsl.Binary && operator(e) == graph.Pow && e.Args[1].Form == dsl.Number && e.Args[1].Value == 2:
		base := e.Args[0]
		if ev.isCall(base, "norm") && len(base.Args) == 1 {
			return roots{numbers: ev.rootsIn(e, ev.eval(base.Args[0], scope)).numbers}
		}
		return ev.rootsIn(e, ev.eval(base, scope))
	case e.Form == dsl.Binary && e.Is("+"):
		return ev.added(ev.roots(e.Args[0], scope), ev.roots(e.Args[1], scope))
	case e.Is("*") || e.Is("/"):
		if found := ev.roots(e.Args[0], scope); found.numbers != nil {
			return ev.weighted(e, found, e.Args[1], scope)
		}
		if e.Is("*") {
			return ev.weighted(e, ev.roots(e.Args[1], scope), e.Args[0], scope)
		}
	case ev.isCall(e, "sum") || ev.isCall(e, "mean"):
		return ev.totalled(e, e.Args, scope)
	}
	return roots{}
}

// added needs terms of one size: a number added to a list counts once for each element.
func (ev *evaluator) added(a, b roots) roots {
	if a.numbers == nil || b.numbers == nil || a.shape != nil && b.shape != nil && len(a.numbers) != len(b.numbers) {
		return roots{}
	}
	return roots{numbers: append(a.numbers, b.numbers...)}
}

// weighted multiplies or divides the squares by a number, or each by its own.
func (ev *evaluator) weighted(e *dsl.Expr, found roots, weight *dsl.Expr, scope *Scope) roots {
	if found.numbers == nil {
		return roots{}
	}
	weights := ev.rootsIn(e, ev.eval(weight, scope)).numbers
	if len(weights) != 1 && (found.shape == nil || len(weights) != len(found.numbers)) {
		return roots{}
	}
	for k := range found.numbers {
		root := math.Sqrt(weights[k%len(weights)])
		if e.Is("/") {
			root = 1 / root
		}
		found.numbers[k] *= root
	}
	return found
}

// totalled gives the residuals of a sum or a mean, with binders or of a list.
func (ev *evaluator) totalled(call *dsl.Expr, args []*dsl.Expr, scope *Scope) roots {
	var numbers []float64
	count := 0
	switch {
	case len(args) == 1:
		inner := ev.roots(args[0], scope)
		numbers, count = inner.numbers, 1
		if items, listed := Items(inner.shape); listed && len(args) == len(call.Args) {
			count = len(items)
		}
	case hasBinder(call) && len(args) > 1:
		numbers = []float64{}
		terms := ev.binding(call, args[0], scope, func(scope *Scope) Value { return Vector(ev.totalled(call, args[1:], scope).numbers) })
		ev.visit(terms, func(_ Value, element func() Value) {
			term, _ := element().(Vector)
			if term == nil || numbers == nil {
				numbers = nil
				return
			}
			numbers = append(numbers, term...)
			checkLength(call, float64(len(numbers)))
			count++
		})
	}
	for k := 0; k < len(numbers) && call.Name == "mean"; k++ {
		numbers[k] /= math.Sqrt(float64(count))
	}
	return roots{numbers: numbers}
}
