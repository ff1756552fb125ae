package lower

import (
	"errors"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

func isLong(length float64) bool { return length > float64(graph.MostUnrolled.Get()) }

// reduceSymbolically evaluates the body once, for a symbolic binder, so that a sum over a million
// players is as short as a sum over two. It returns nil where the list is better spelt out.
func (ev *evaluator) reduceSymbolically(e *dsl.Expr, op graph.Op, s *sequence) Value {
	g, level, plain := ev.g, len(ev.binders), plainEnds(s)
	least, most := ev.enclose(s.first).Lo, ev.enclose(s.last).Hi
	key := loopKey{e, s.first, s.last}
	if plain && (ev.unrolled[key] || most <= least) {
		return nil
	}
	if g.On(ev.node(s.last), graph.Moving) { // a loop's end cannot move with the actions, but a filter can
		return ev.reduce(e, op, ev.padded(e, s, least, most))
	}
	if level >= graph.MaxBinders {
		Fail(e.Errorf("binders are nested more than %d deep, the limit", graph.MaxBinders).Fix("Compute the inner sums as params."))
	}
	loop := graph.Loop{Binder: g.Binder(level, least, most), First: ev.node(s.first), Last: ev.node(s.last)}
	term, err := ev.symbolicTerm(e, op, s, loop.Binder)
	if entries := (errByOwner{}); errors.As(err, &entries) && entries.binder == loop.Binder {
		return ev.reduceByOwner(e, op, s, entries.holding)
	}
	var unroll errUnroll

	mustUnroll := errors.As(err, &unroll) && unroll.binders&g.Deps(loop.Binder) != 0
	switch {
	case plain && (mustUnroll || errors.As(err, new(*dsl.Error))):
		ev.unrolled[key] = mustUnroll
		return nil
	case mustUnroll:
		return ev.reduce(e, op, ev.padded(e, s, least, most))
	case err != nil:
		pool.Fail(err)
	case term.rowLength > 0:
		return ev.lazy(sequence{first: 1.0, last: term.rowLength}, func(k Value) Value {
			return ev.reduce(e, op, &sequence{first: s.first, last: s.last, at: func(j Value) Value { return ev.element(s.at(j), k) }})
		})
	case plain && !ev.worthALoop(loop.Binder, term.body):
		return nil
	}
	return ev.closeLoop(e, op, s, loop, term)
}

// A symbolicTerm is a reduction's term, the condition for having it, and its fault.
type symbolicTerm struct {
	body, guard Value
	fault       graph.Node
	// rowLength, unless it is 0, says that the terms are lists made on demand. The result is then one too,
	// so that a player who reads one entry pays for one.
	rowLength float64
}

func (ev *evaluator) symbolicTerm(e *dsl.Expr, op graph.Op, s *sequence, binder graph.Node) (term symbolicTerm, err error) {
	outer := ev.binders
	defer func() { ev.binders = outer }()
	ev.binders = append(ev.binders, binder)
	err = pool.Catch(func() {
		term.body, term.fault = ev.isolated(func() Value {
			term.guard = ev.keeps(s, binder)
			if term.guard != true {
				return ev.term(e, op, term.guard, func() Value { return s.at(binder) })
			}
			element := s.at(binder)
			if row, lazy := element.(*sequence); lazy && row.number == 0 && plainEnds(s) {
				term.rowLength, _ = ev.length(row).(float64)
			}
			if term.rowLength > 0 {
				return nil
			}
			return ev.term(e, op, true, func() Value { return element })
		})
	})
	return term, err
}

// worthALoop reports whether a reduction of fixed length runs over players, or is long and more
// than a constant.
func (ev *evaluator) worthALoop(binder graph.Node, body Value) bool {
	g, bound := ev.g, ev.g.Deps(binder)
	var terms []graph.Node
	var deps graph.Deps
	ev.deep(body, func(v Value) Value {
		terms = append(terms, ev.node(v))
		deps |= g.Deps(ev.node(v))
		return v
	})
	if span := g.Span(binder); isLong(span.Hi-span.Lo+1) && deps&^bound != 0 {
		return true
	}
	// Spelt out, the others' draws could not be told from the player's own.
	overOthers := g.Find(terms, bound, func(n graph.Node) bool { return g.Op(n) == graph.Equal && g.On(n, graph.OnPlayer) }) != nil
	return g.Find(terms, bound, func(n graph.Node) bool { return g.Op(n) == graph.Read || overOthers && g.IsRandom(n) }) != nil
}

// closeLoop makes a loop for each number in the term, and for its faults.
func (ev *evaluator) closeLoop(e *dsl.Expr, op graph.Op, s *sequence, loop graph.Loop, term symbolicTerm) Value {
	g := ev.g
	anywhere := func(c Value) Value {
		count := g.Reduce(loop.Over(graph.Add, ev.node(ev.count(c))))
		return ev.wrap(g.Less(g.Const(0), count), true)
	}
	if term.fault != 0 {
		ev.addFault(ev.node(anywhere(condition(term.fault))))
	}
	if length := ev.length(s); length != nil {
		ev.requireSome(e, op, ev.scalar(e, graph.Less, 0.0, length))
	} else {
		ev.requireSome(e, op, anywhere(term.guard))
	}
	not := func(c Value) Value { return ev.scalar(e, graph.Not, c, c) }
	return ev.deep(term.body, func(body Value) Value {
		switch op {
		case graph.Or:
			return anywhere(body)
		case graph.And:
			return not(anywhere(not(body)))
		}
		return ev.wrap(g.Reduce(loop.Over(op, ev.node(body))), false)
	})
}

// padded gives a sequence of symbolic extent plain ends, and a filter in their place.
func (ev *evaluator) padded(e *dsl.Expr, s *sequence, first, last float64) *sequence {
	if !(last-first < 100_000) {
		if ev.byBinder(s.first) || ev.byBinder(s.last) {
			ev.needPlain(s.first, s.last)
		}
		Fail(e.Errorf("the range of this binder has no fixed end").Fix("Range over a fixed list and filter: sum(j in 1..D and j <= t, ...)."))
	}
	ev.unrolled[loopKey{e, first, last}] = true
	return &sequence{first: first, last: last, at: s.at, keep: func(j Value) Value { return ev.spans(s, j) }}
}
