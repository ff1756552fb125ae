package lower

import (
	"slices"

	"github.com/bestreply/bestreply/dsl"
)

// at makes an evaluator that stands at a profile.
func (env *Env) at(model *Model, layout *Layout, episode int, x []float64) *evaluator {
	ev, values := env.newEvaluator(model, nil), map[*Decl]Value{}
	ev.episode = float64(episode)
	ev.actions = func(d *Decl) Value {
		if values[d] == nil {
			a, _ := layout.Action(d.Name)
			values[d] = layout.Value(a, x)
		}
		return values[d]
	}
	return ev
}

// EvalAt evaluates a setting's expression in an episode.
func (env *Env) EvalAt(model *Model, e *dsl.Expr, scope *Scope, episode int, reads Reads) Value {
	ev := env.newEvaluator(model, reads)
	ev.episode, ev.inGame, ev.withoutPlayer = float64(episode), true, "All players share this number. For one each, write rule custom(...)."
	return inRange(ev.eval(e, scope))
}

// Reading gives the value of an action or formula at any episode and profile.
type Reading func(episode int, x []float64) Value

// Reader prepares to read an action or formula, and returns nil if the name is neither. A formula
// that uses i gives a list over the group whose actions it indexes.
func (env *Env) Reader(model *Model, layout *Layout, at dsl.Span, name string) Reading {
	d := model.Get(name)
	if a, ok := layout.Action(name); ok {
		return func(_ int, x []float64) Value { return layout.Value(a, x) }
	}
	if d == nil || d.Kind != Formula && d.Kind != Param && d.Kind != Kept {
		return nil
	}
	group := env.groupOf(model, layout, at, d)
	return func(episode int, x []float64) Value {
		ev := env.at(model, layout, episode, x)
		read := func() Value { return inRange(ev.declared(&dsl.Expr{Span: at, Name: name}, d)) }
		if group == nil {
			return read()
		}
		values := make([]Value, group.Size)
		for member := range values {
			ev.setPlayer(float64(member + 1))
			values[member] = read()
		}
		return NewList(values)
	}
}

// groupOf is the group over which a formula's i runs, or nil if it has none.
func (env *Env) groupOf(model *Model, layout *Layout, at dsl.Span, d *Decl) *GroupLayout {
	ev := env.newEvaluator(model, nil)
	usesPlayer := func(e *dsl.Expr) bool { return ev.dependence(e)&onPlayer != 0 }
	if d.Kind != Formula || !usesPlayer(d.Expr) {
		return nil
	}
	var mentioned, indexed []int
	note := func(groups *[]int, name string) {
		if a, ok := layout.Action(name); ok && !layout.Groups[a.Group].Single() && !slices.Contains(*groups, a.Group) {
			*groups = append(*groups, a.Group)
		}
	}
	seen := map[*dsl.Expr]bool{}
	var walk func(e *dsl.Expr)
	walk = func(e *dsl.Expr) {
		if seen[e] {
			return
		}
		seen[e] = true
		if e.Form == dsl.Index && usesPlayer(e.Args[1]) {
			note(&indexed, e.Args[0].Name)
		}
		if inner := model.Get(e.Name); inner != nil && (e.Form == dsl.Name || e.Form == dsl.Call) {
			note(&mentioned, e.Name)
			if inner.Kind == Formula || inner.Kind == Function {
				walk(inner.Expr)
			}
		}
		for _, arg := range e.Args {
			walk(arg)
		}
	}
	walk(d.Expr)
	var all []int
	for k := range layout.Groups {
		if !layout.Groups[k].Single() {
			all = append(all, k)
		}
	}
	for _, groups := range [][]int{indexed, mentioned, all} {
		if len(groups) == 1 || len(groups) > 1 && !slices.ContainsFunc(groups, func(k int) bool { return layout.Groups[k].Size != layout.Groups[groups[0]].Size }) {
			return &layout.Groups[groups[0]]
		} else if len(groups) > 1 {
			break
		}
	}
	Fail(at.Errorf("%s uses i, and it is not clear over which group", d.Name).Fix("Write it as a list: let %s = map(j in 1..N, ...).", d.Name))
	return nil
}
