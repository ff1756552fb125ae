package lower

import (
	"cmp"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

type builtin func(ev *evaluator, call *dsl.Expr, scope *Scope) Value

// builtins holds the library functions that the language cannot define for itself.
var builtins = map[string]builtin{}

func init() {
	for name, op := range map[string]graph.Op{
		"abs": graph.Abs, "floor": graph.Floor, "exp": graph.Exp, "expm1": graph.Expm1, "log": graph.Log, "log1p": graph.Log1p,
		"log2": graph.Log2, "log10": graph.Log10, "sin": graph.Sin, "cos": graph.Cos, "atan": graph.Atan, "tanh": graph.Tanh,
		"erf": graph.Erf, "erfc": graph.Erfc, "sigmoid": graph.Sigmoid, "xlogx": graph.XLogX,
		"pow": graph.Pow, "huber": graph.Huber, "logaddexp": graph.LogAddExp,
	} {
		builtins[name] = func(ev *evaluator, call *dsl.Expr, scope *Scope) Value {
			args := append(ev.arguments(call, scope, op.Arity()), 0.0)
			return ev.numeric(call, op, args[0], args[1])
		}
	}
	for name, op := range map[string]graph.Op{
		"sum": graph.Add, "prod": graph.Mul, "min": graph.Min, "max": graph.Max, "logsumexp": graph.LogAddExp, "all": graph.And, "any": graph.Or,
	} {
		builtins[name] = func(ev *evaluator, call *dsl.Expr, scope *Scope) Value { return ev.reduction(call, scope, op) }
	}
	for name, f := range map[string]builtin{
		"sqrt": (*evaluator).sqrt, "sign": (*evaluator).sign, "mean": (*evaluator).mean, "map": (*evaluator).mapped,
		"count": (*evaluator).counted, "len": (*evaluator).lengthOf, "dot": (*evaluator).dot, "norm": (*evaluator).norm,
		"transpose": (*evaluator).transposed, "cumsum": (*evaluator).cumsum,
		"zeros": filled(0), "ones": filled(1), "eye": (*evaluator).eye, "mm1": (*evaluator).mm1, "linspace": (*evaluator).linspace,
		"uniform": (*evaluator).draw, "normal": (*evaluator).draw, "random_graph": (*evaluator).randomGraph,
		"ring": (*evaluator).ring, "grid": (*evaluator).grid, "neighbors": (*evaluator).neighbors, "csv": (*evaluator).csv,
		"labels": (*evaluator).labels, "unique": (*evaluator).unique, "concat": (*evaluator).concat, "sort": (*evaluator).sort,
		"argmin": argExtreme(graph.Min), "argmax": argExtreme(graph.Max), "interp": (*evaluator).interp, "atan2": (*evaluator).atan2,
		"matmul": (*evaluator).matmul, "linsolve": (*evaluator).linsolve, "inv": (*evaluator).inverse, "eigenvalues": (*evaluator).eigenvalues,
		"var": (*evaluator).variance, "std": (*evaluator).deviation, "quantile": (*evaluator).quantile, "over": (*evaluator).over,
		"expect": (*evaluator).expect, "cvar": (*evaluator).cvar, "past": (*evaluator).past, "owned": (*evaluator).owned,
		"equilibrium_at": resultAt("equilibrium"), "optimum_at": resultAt("optimum"), "sensitivity": (*evaluator).sensitivity,
	} {
		builtins[name] = f
	}
}

func hasBinder(call *dsl.Expr) bool {
	if len(call.Args) < 2 {
		return false
	}
	name, _, _ := call.Args[0].Binder()
	return name != nil
}

// list evaluates the one argument of a function of lists.
func (ev *evaluator) list(call *dsl.Expr, scope *Scope) Value {
	if len(call.Args) > 1 && call.Args[0].Is("or") {
		Fail(call.Args[0].Errorf("a binder's filter with or needs brackets").Fix("Write %s(j in 1..N and (a or b), ...).", call.Name))
	}
	if len(call.Args) == 1 {
		if name, _, _ := call.Args[0].Binder(); name != nil && scope.find(name.Name) == nil && ev.model.Get(name.Name) == nil && name.Name != "i" && name.Name != "t" {
			Fail(call.Errorf("the binder has no body").Fix("Write %s(%s, EXPRESSION).", call.Name, call.Args[0].Brief()))
		}
	}
	return ev.needList(call, call.Args, ev.arguments(call, scope, 1))[0]
}

func (ev *evaluator) needList(call *dsl.Expr, args []*dsl.Expr, values []Value) []Value {
	for k, v := range values {
		ev.requireList(v)
		if !isList(v) {
			err := args[k].Errorf("%s needs a list, but %s is %s", call.Name, args[k].Brief(), Describe(v))
			remedy := "Pass the whole list: sum(x) is over all players, and sum(x[-i]) over the others."
			if call.Name == "mean" || call.Name == "var" || call.Name == "std" {
				remedy += "\nOver random draws, the mean of y is expect(y), and its variance expect(y^2) - expect(y)^2."
			}
			Fail(err.Fix("%s", remedy))
		}
	}
	return values
}

// terms gives the list that a reduction is over, with or without a binder.
func (ev *evaluator) terms(call *dsl.Expr, scope *Scope, inner func(Value) Value) Value {
	if hasBinder(call) {
		return ev.bound(call, call.Args, scope, inner)
	}
	return ev.list(call, scope)
}

func (ev *evaluator) reduction(call *dsl.Expr, scope *Scope, op graph.Op) Value {
	if (op == graph.Min || op == graph.Max) && len(call.Args) > 1 && !hasBinder(call) {
		args := ev.evalAll(call.Args, scope)
		for _, arg := range args[1:] {
			args[0] = ev.numeric(call, op, args[0], arg)
		}
		return args[0]
	}
	reduce := func(list Value) Value { return ev.reduce(call, op, list) }
	result := reduce(ev.terms(call, scope, reduce))
	for op.IsCondition() && isList(result) {
		result = reduce(result)
	}
	return result
}

func (ev *evaluator) mean(call *dsl.Expr, scope *Scope) Value {
	if len(call.Args) > 2 && hasBinder(call) {
		Fail(call.Errorf("mean takes one binder").Fix("Nest two means, or divide a sum by the count."))
	}
	list := ev.terms(call, scope, nil)
	count := ev.howMany(call, list)
	ev.requireSome(call, graph.Max, ev.scalar(call, graph.Less, 0.0, count))
	return ev.numeric(call, graph.Div, ev.reduce(call, graph.Add, list), count)
}

func (ev *evaluator) mapped(call *dsl.Expr, scope *Scope) Value {
	if len(call.Args) < 2 {
		ev.arguments(call, scope, 2)
	}
	settle := func(list Value) Value { return ev.settle(call, list) }
	return settle(ev.bound(call, call.Args, scope, settle))
}

func (ev *evaluator) counted(call *dsl.Expr, scope *Scope) Value {
	var total func(list Value) Value
	total = func(list Value) Value {
		counts := func(v Value) Value {
			if isList(v) {
				return total(v)
			}
			return ev.count(ev.truth(call, v))
		}
		if s, ok := list.(*sequence); ok {
			each := *s
			each.at = func(j Value) Value { return counts(s.at(j)) }
			return ev.reduce(call, graph.Add, &each)
		}
		return ev.reduce(call, graph.Add, ev.each(list, counts))
	}
	return total(ev.terms(call, scope, func(list Value) Value { return list }))
}

func (ev *evaluator) lengthOf(call *dsl.Expr, scope *Scope) Value {
	return ev.howMany(call, ev.list(call, scope))
}

// howMany is a list's length, counted one by one if it has a filter.
func (ev *evaluator) howMany(call *dsl.Expr, list Value) Value {
	if length := ev.length(list); length != nil {
		return length
	}
	s, _ := list.(*sequence)
	ones := *s
	ones.at = func(Value) Value { return 1.0 }
	return ev.reduce(call, graph.Add, &ones)
}

func (ev *evaluator) sqrt(call *dsl.Expr, scope *Scope) Value {
	return ev.deep(ev.arguments(call, scope, 1)[0], func(v Value) Value {
		if _, later := ev.operand(call, v).(graph.Node); !later {
			return ev.function(call, graph.Sqrt, v)
		}
		return ev.numeric(call, graph.Pow, v, 0.5)
	})
}

func (ev *evaluator) sign(call *dsl.Expr, scope *Scope) Value {
	return ev.deep(ev.arguments(call, scope, 1)[0], func(v Value) Value {
		return ev.minus(ev.count(ev.numeric(call, graph.Less, 0.0, v)), ev.count(ev.numeric(call, graph.Less, v, 0.0)))
	})
}

func (ev *evaluator) dot(call *dsl.Expr, scope *Scope) Value {
	args := ev.needList(call, call.Args, ev.arguments(call, scope, 2))
	ev.checkSameLength(call, args[0], args[1])
	return ev.total(call, ev.numeric(call, graph.Mul, args[0], args[1]))
}

// total sums all the numbers in a value.
func (ev *evaluator) total(e *dsl.Expr, v Value) Value {
	for isList(v) {
		v = ev.reduce(e, graph.Add, v)
	}
	return v
}

func (ev *evaluator) norm(call *dsl.Expr, scope *Scope) Value {
	v := ev.arguments(call, scope, 1)[0]
	squares := ev.total(call, ev.numeric(call, graph.Pow, v, 2.0))
	if s, lazy := v.(*sequence); lazy && s.number != 0 { // a number counts once, however often it is repeated
		squares = ev.choose(call, s.number, ev.total(call, ev.numeric(call, graph.Pow, ev.element(s, 1.0), 2.0)), squares)
	}
	return ev.function(call, graph.Norm, squares)
}

func (ev *evaluator) transposed(call *dsl.Expr, scope *Scope) Value {
	list := ev.list(call, scope)
	if s, lazy := list.(*sequence); lazy && plainEnds(s) && s.keep == nil && ev.length(s) != 0.0 {
		if width, known := ev.length(ev.element(s, 1.0)).(float64); known { // each column stays a list over players
			columns := make(List, int(width))
			for k := range columns {
				columns[k] = ev.each(s, func(row Value) Value { return ev.checkedElement(call, row, float64(k+1)) })
			}
			return columns
		}
	}
	return ev.transpose(call, ev.items(call, list))
}

func (ev *evaluator) transpose(call *dsl.Expr, rows []Value) Value {
	var columns [][]Value
	for r, row := range rows {
		if !isList(row) || ev.length(row) != ev.length(rows[0]) {
			Fail(call.Errorf("%s needs rows of one length, but row %d is %s", cmp.Or(call.Name, "transpose"), r+1, Describe(row)).Fix("Write a matrix as [[1, 2], [3, 4]]."))
		}
		for k, item := range ev.items(call, row) {
			if r == 0 {
				columns = append(columns, make([]Value, len(rows)))
			}
			columns[k][r] = item
			ev.tick(1)
		}
	}
	out := make([]Value, len(columns))
	for k, column := range columns {
		out[k] = NewList(column)
	}
	return NewList(out)
}

func (ev *evaluator) cumsum(call *dsl.Expr, scope *Scope) Value {
	items := ev.items(call, ev.list(call, scope))
	totals := make([]Value, len(items))
	total := Value(0.0)
	for k, item := range items {
		total = ev.numeric(call, graph.Add, total, item)
		totals[k] = total
		ev.tick(1)
	}
	return NewList(totals)
}

func resultAt(name string) builtin {
	return func(ev *evaluator, call *dsl.Expr, scope *Scope) Value {
		episode := ev.arguments(call, scope, 1)[0]
		ev.checkResultsInReach(call)
		return ev.result(call, name, Whole(call.Args[0].Span, "the episode", episode, 1, MaxHorizon+1))
	}
}

func (ev *evaluator) sensitivity(call *dsl.Expr, scope *Scope) Value {
	ev.checkResultsInReach(call)
	if len(call.Args) != 2 || call.Args[1].Form != dsl.Name {
		Fail(call.Errorf("sensitivity takes a result and the name of a param").Fix("Write sensitivity(equilibrium.x, a), or sensitivity(equilibrium.x, a)[k] for one entry of a list a."))
	}

	return ev.env.Host.Sensitivity(ev.env, ev.model, call.Args[0], call.Args[1], ev.plainScope(call, scope))
}

func (ev *evaluator) over(call *dsl.Expr, scope *Scope) Value {
	ev.checkResultsInReach(call)
	var name, list *dsl.Expr
	var filters []*dsl.Expr
	if len(call.Args) == 2 {
		name, list, filters = call.Args[0].Binder()
	}
	if name == nil || filters != nil {
		Fail(call.Errorf("over takes a param with its values, and an expression").Fix("Write over(a in [1, 2, 3], equilibrium.x). For two params, nest two."))
	}
	values := ev.needList(call, []*dsl.Expr{list}, []Value{ev.plain(list, ev.eval(list, scope))})[0]
	return ev.limited(call, ev.env.Host.Over(ev.model, name, ev.items(list, values), call.Args[1], ev.plainScope(call, scope)))
}

// plainScope is a scope that another evaluator can read.
func (ev *evaluator) plainScope(e *dsl.Expr, scope *Scope) *Scope {
	return scope.mapped(func(v Value) Value { return ev.plain(e, v) })
}
