package lower

import (
	"slices"

	"github.com/bestreply/bestreply/dsl"
)

// at makes an evaluator that stands at a frame.
func (env *Env) at(model *Model, layout *Layout, f Frame) *evaluator {
	ev, values := env.newEvaluator(model, nil), map[*Decl]Value{}
	ev.episode, ev.frame, ev.layout = float64(f.Episode), f, layout
	ev.actions = func(d *Decl) Value {
		if values[d] == nil {
			values[d] = layout.valueAt(d, f)
		}
		return values[d]
	}
	ev.states = ev.actions
	if f.State == nil {
		ev.states = ev.startOf
	}
	return ev
}

// valueAt is an action, a state or a draw of a frame.
func (l *Layout) valueAt(d *Decl, f Frame) Value {
	if a, ok := l.Action(d.Name); ok {
		return l.Value(a, f.X)
	}
	s, numbers := f.Held(d.Name)
	return s.Value(numbers)
}

// Reading gives the value of a name at any frame.
type Reading func(Frame) Value

// Reader prepares to read a name, and returns nil if it has no value. A formula
// that uses i gives a list over the group whose actions it indexes.
func (env *Env) Reader(model *Model, layout *Layout, at dsl.Span, name string) Reading {
	d := model.Get(name)
	if d == nil || d.Kind == Function || d.Kind == Setting {
		return nil
	}
	if d.Kind == Action {
		return func(f Frame) Value { return layout.valueAt(d, f) }
	}
	group := env.groupOf(model, layout, at, d)
	realised := true
	e := &dsl.Expr{Span: at, Name: name}
	if d.Kind == Formula {
		model.Reaches(d.Expr, func(name *dsl.Expr) { realised = realised && name.Name != "expect" && name.Name != "cvar" })
	}
	return func(f Frame) Value {
		if f.State != nil && (d.Kind == State || d.Kind == Random) {
			return layout.valueAt(d, f)
		}
		ev := env.at(model, layout, f)
		ev.realised = realised
		read := func() Value { return ev.plain(e, ev.declared(e, d)) }
		if group == nil {
			return read()
		}
		values := make([]Value, group.Members)
		for member := range values {
			ev.setPlayer(float64(member + 1))
			values[member] = read()
		}
		return NewList(values)
	}
}

// groupOf is the group over which a formula's i runs, or nil if it has none.
func (env *Env) groupOf(model *Model, layout *Layout, at dsl.Span, d *Decl) *GroupLayout {
	if d.Kind != Formula {
		return nil
	}
	ev := env.newEvaluator(model, nil)
	usesPlayer := func(e *dsl.Expr) bool { return ev.dependence(e)&onPlayer != 0 }
	if !usesPlayer(d.Expr) {
		return nil
	}
	var mentioned, indexed []int
	note := func(groups *[]int, name string) {
		if a, ok := layout.Action(name); ok && !layout.Groups[a.Group].Single() && !slices.Contains(*groups, a.Group) {
			*groups = append(*groups, a.Group)
		}
		for k, g := range layout.Groups {
			if slices.ContainsFunc(g.States, func(d *Decl) bool { return d.Name == name }) && !g.Single() && !slices.Contains(*groups, k) {
				*groups = append(*groups, k)
			}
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
		if e.Form == dsl.Call && e.Name == "owned" && len(e.Args) == 1 {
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
		if !layout.Groups[k].Single() && layout.Groups[k].Before == 0 {
			all = append(all, k)
		}
	}
	for _, groups := range [][]int{indexed, mentioned, all} {
		if len(groups) == 1 || len(groups) > 1 && !slices.ContainsFunc(groups, func(k int) bool { return layout.Groups[k].Members != layout.Groups[groups[0]].Members }) {
			return &layout.Groups[groups[0]]
		} else if len(groups) > 1 {
			break
		}
	}
	Fail(at.Errorf("%s uses i, and it is not clear over which group", d.Name).Fix("Write it as a list: let %s = map(j in 1..N, ...).", d.Name))
	return nil
}
