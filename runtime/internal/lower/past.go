package lower

import (
	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/play"
)

// A record names a ring in which a formula, or a whole table, is kept for some episodes.
type record struct {
	formula      graph.Node
	table        *graph.Table
	group, depth int
}

// A recall reads formulas as they were in an earlier episode.
type recall struct {
	*turn
	call *dsl.Expr
	// episode is that one, and depth how many the rings must hold.
	episode graph.Node
	depth   int
}

func (ev *evaluator) past(call *dsl.Expr, scope *Scope) Value {
	t, g := ev.turn, ev.g
	if t == nil {
		Fail(call.Errorf("past belongs in a rule, or in the next of a state").
			Fix("A cost belongs to one episode, but a state can remember for it: state before start 0 next sum(x). In results, index the series: run.x[T - 1]."))
	}
	if len(call.Args) != 2 {
		ev.arguments(call, scope, 2)
	}
	lag := ev.number(call.Args[1], ev.eval(call.Args[1], scope))
	if _, later := lag.(graph.Node); later {
		lag = t.realise(ev.node(lag))
		ev.addFault(g.Or(g.Less(ev.node(lag), g.Const(0)), g.Less(g.Apply(graph.Floor, ev.node(lag)), ev.node(lag))))
	} else {
		Whole(call.Args[1].Span, "the lag of past", lag, 0, MaxHorizon)
	}
	if g.On(ev.node(lag), graph.Moving) {
		Fail(call.Args[1].Errorf("the lag of past cannot depend on actions").Fix("It may use i, t, states and draws."))
	}
	reach := t.compiled.Spec.Reach
	longest := g.Ranges(func(n graph.Node) (interval.Interval, bool) {
		if g.Op(n) == graph.Episode {
			return interval.Whole(1, reach), true
		}
		return ev.enclose(n), g.Op(n) == graph.Player
	})(ev.node(lag)).Hi
	r := &recall{turn: t, call: call, episode: g.Max(g.Sub(g.Episode(), ev.node(lag)), g.Const(1)), depth: 1 + int(min(max(longest, 0), float64(reach)))}
	return r.value(func() Value { return ev.eval(call.Args[0], scope) })
}

// value recalls what compute gives. An index into a list is of the present, so a long list's element
// is recalled for a binder, and then given its index.
func (r *recall) value(compute func() Value) Value {
	ev, g := r.symbolic, r.symbolic.g
	var raggedLength Value
	v, fault := ev.isolated(func() Value {
		v := compute()
		if ev.longest(v) > 0 {
			raggedLength = ev.length(v)
			return ev.filledOut(r.call, v, 0)
		}
		if count, known := ev.length(v).(float64); isList(v) && (!known || !isLong(count)) {
			return ev.force(r.call, v)
		}
		return v
	})
	if fault != 0 {
		ev.addFault(r.node(fault))
	}
	if raggedLength != nil {
		return ev.firstOf(r.each(v, r.node), raggedLength)
	}
	if _, lazy := v.(*sequence); !lazy {
		return r.each(v, r.node)
	}
	count, _ := ev.length(v).(float64)
	binder, outer := g.Binder(len(ev.binders), 1, count), ev.binders
	ev.binders = append(ev.binders, binder)
	defer func() { ev.binders = outer }()
	general, fault := ev.isolated(func() Value { return r.value(func() Value { return ev.force(r.call, ev.element(v, binder)) }) })
	return ev.lazy(sequence{first: 1.0, last: count}, func(k Value) Value {
		at := g.Replacer([]graph.Node{binder}, []graph.Node{ev.node(k)})
		if fault != 0 {
			ev.addFault(at(fault))
		}
		return r.each(general, at)
	})
}

func (r *recall) each(v Value, f func(graph.Node) graph.Node) Value {
	return r.symbolic.replaced(r.symbolic.force(r.call, v), f)
}

// node recalls a formula. What has a value of its own is recorded; what a binder indexes, copied whole.
func (r *recall) node(n graph.Node) graph.Node {
	g := r.symbolic.g
	return g.Rewriter(func(n graph.Node, recall func(graph.Node) graph.Node) graph.Node {
		switch {
		case g.Op(n) == graph.Episode:
			return r.episode
		case !g.On(n, graph.OnTime|graph.Moving):
			return n
		case !g.On(n, graph.OnParam|graph.Moving):
			return 0
		case !g.Open(n):
			return r.recorded(n)
		case g.Op(n) == graph.Read || g.IsParam(n):
			return r.copied(n, recall(g.Args(n)[0]))
		}
		return 0
	})(r.realise(n))
}

// ring gives the ring for a record of so many numbers, and makes it with its update if it is new.
func (r *recall) ring(key record, size int, u play.Update, nodes []graph.Node, position graph.Node) graph.Node {
	g := r.symbolic.g
	key.depth = r.depth
	ring, known := r.records[key]
	if !known {
		r.symbolic.env.Pool.Reserve(r.depth, size)
		ring = r.addState(make([]float64, r.depth*size), anyRange)
		r.records[key] = ring
		u.To = ring
		u.Depth = r.depth
		r.add(u, nodes, nil)
	}
	slot := g.Apply(graph.Mod, r.episode, g.Const(float64(r.depth)))
	return g.Lookup(ring.Table, g.Add(g.Scale(float64(size), slot), position))
}

func (r *recall) recorded(n graph.Node) graph.Node {
	g := r.symbolic.g
	u := play.Update{Kind: play.Record, Shared: true}
	size := 1
	position := g.Const(1)
	if r.group >= 0 && g.On(n, graph.OnPlayer|graph.OnScratch) {
		u.Shared = false
		u.Group = r.group
		size = r.Layout.Groups[r.group].Size
		position = r.member()
	}
	kept := r.ring(record{formula: n, group: u.Group}, size, u, []graph.Node{n}, position)
	if g.Op(n).IsCondition() {
		return g.Or(g.And(g.Equal(r.episode, g.Episode()), n), g.And(g.Less(r.episode, g.Episode()), g.Equal(kept, g.Const(1))))
	}
	return g.Select(g.Equal(r.episode, g.Episode()), n, kept)
}

func (r *recall) copied(n, position graph.Node) graph.Node {
	g := r.symbolic.g
	u, key, size := play.Update{Kind: play.Copy}, record{}, 0
	if g.IsParam(n) {
		u.From = g.ParamOf(n).Offset()
		size = g.ParamOf(n).Size()
		key.table = g.Table(n)
	}
	for _, a := range r.Layout.placed() {
		if entry := g.Aux(n) - a.Column; g.Op(n) == graph.Read && entry >= 0 && entry < a.Width() {
			size = r.Layout.Groups[a.Group].Size
			u.From = a.Offset + entry*size
			u.InProfile = true
			key.group = -1 - g.Aux(n)
		}
	}
	return r.ring(key, size, u, nil, position)
}
