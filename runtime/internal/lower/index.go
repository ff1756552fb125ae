package lower

import (
	"errors"
	"math"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

func (ev *evaluator) plus(a, b Value) Value  { return ev.scalar(nil, graph.Add, a, b) }
func (ev *evaluator) minus(a, b Value) Value { return ev.scalar(nil, graph.Sub, a, b) }

// length is a number, or nil for a list whose filter is known only later.
func (ev *evaluator) length(list Value) Value {
	switch list := list.(type) {
	case Vector:
		return float64(len(list))
	case List:
		return float64(len(list))
	case *sequence:
		if list.keep != nil {
			return nil
		}
		count := ev.minus(list.last, ev.minus(list.first, graph.Truth(list.skip == nil)))
		if _, plain := count.(float64); plain || ev.enclose(count).Lo < 0 {
			return ev.scalar(nil, graph.Max, count, 0.0)
		}
		return count
	}
	return nil
}

// knownLength is length, and refuses a list that has none.
func (ev *evaluator) knownLength(e *dsl.Expr, list Value) Value {
	length := ev.length(list)
	if length == nil {
		Fail(e.Errorf("a list whose filter depends on i, t or actions can only be reduced").Fix("Put the filter in the reduction: sum(j in 1..N and j != i, ...)."))
	}
	return length
}

// element is the k-th element of a list, for a k that is in range.
func (ev *evaluator) element(list, k Value) Value {
	at, plain := k.(float64)
	switch list := list.(type) {
	case *sequence:
		j := ev.plus(k, ev.minus(list.first, 1.0))
		if list.skip != nil {
			j = ev.plus(j, ev.count(ev.scalar(nil, graph.AtMost, list.skip, j)))
		}
		return list.at(j)
	case Vector:
		if plain {
			return list[int(at)-1]
		}
	case List:
		if plain {
			return list[int(at)-1]
		}
	}
	return ev.pick(list, ev.node(k))
}

// count is 1 for true and 0 for false.
func (ev *evaluator) count(truth Value) Value {
	if c, later := truth.(condition); later {
		return ev.g.Select(graph.Node(c), ev.g.Const(1), ev.g.Const(0))
	}
	return graph.Truth(truth == true)
}

// items lists the elements of a list whose length is known.
func (ev *evaluator) items(e *dsl.Expr, list Value) []Value {
	switch list := list.(type) {
	case List:
		return list
	case Vector:
		items := ev.newItems(len(list))
		for k, x := range list {
			items[k] = x
			ev.env.Pool.CheckAt(k)
		}
		return items
	}
	length := ev.knownLength(e, list)
	count, known := length.(float64)
	if !known {
		if ev.byBinder(length) {
			ev.needPlain(length)
		}
		Fail(e.Errorf("%s needs a list of one length for all players and episodes", e.Brief()).Fix("Reduce it with sum, or use a binder."))
	}
	checkLength(e, count)
	items := ev.newItems(int(count))
	for k := range items {
		items[k] = ev.element(list, float64(k+1))
		ev.tick(1)
	}
	return items
}

// force spells a sequence out, and the sequences in it.
func (ev *evaluator) force(e *dsl.Expr, v Value) Value {
	if !isList(v) {
		return v
	}
	if _, concrete := size(v); concrete {
		return v
	}
	items := slices.Clone(ev.items(e, v))
	for k, item := range items {
		items[k] = ev.force(e, item)
	}
	return NewList(items)
}

// span is first..last.
func (ev *evaluator) span(e *dsl.Expr, first, last Value) *sequence {
	ends := [2]Value{ev.number(e.Args[0], first), ev.number(e.Args[1], last)}
	for k, end := range ends {
		if x, plain := end.(float64); !plain {
			ev.requireWhole(end)
			if ev.g.On(ev.node(end), graph.OnOthers) {
				Fail(e.Args[k].Errorf("a range cannot depend on actions").Fix("Range over all and filter: sum(j in 1..N and j <= x[i], ...)."))
			}
		} else if x != math.Floor(x) || math.Abs(x) > 1<<53 {
			Fail(e.Args[k].Errorf("a range needs whole numbers, not %s", FormatNumber(x, -1)).Fix("Write linspace(from, to, count) for other steps, or round with floor."))
		}
	}
	return &sequence{first: ends[0], last: ends[1], at: func(j Value) Value { return j }}
}

func (ev *evaluator) forceIfConcrete(e *dsl.Expr, s *sequence) Value {
	first, plain := s.first.(float64)
	count, known := ev.length(s).(float64)
	if !plain || !known {
		return s
	}
	checkLength(e, count)
	numbers := ev.newVector(int(count))
	for k := range numbers {
		numbers[k] = first + float64(k)
		ev.env.Pool.CheckAt(k)
	}
	return numbers
}

// checkIndex fails, or adds a fault, unless k is a whole number from 1 to the list's length.
func (ev *evaluator) checkIndex(e *dsl.Expr, list, k Value) {
	length := ev.knownLength(e, list)
	at, plain := k.(float64)
	count, known := length.(float64)
	name := "v"
	if e.Form == dsl.Index && e.Args[0].Form == dsl.Name {
		name = e.Args[0].Name
	} else if e.Form == dsl.Index && (plain && (at < 1 || at != math.Floor(at) || at > count) || count == 0) {
		name = e.Args[0].Brief()
	}
	switch {
	case plain && at != math.Floor(at):
		failUndefined(e.Errorf("the index %s of %s is not a whole number", FormatNumber(at, -1), name).Fix("Round it with floor, ceil or round."))
	case plain && at < 1:
		failUndefined(e.Errorf("there is no %s[%s]: lists count from 1", name, Brief(at)).
			Fix("The first element is %s[1] and the last %[1]s[len(%[1]s)]. Guard an end with i > 1 ? %[1]s[i-1] : 0.", name))
	case known && count == 0:
		failUndefined(e.Errorf("%s is an empty list", name).Fix("Test len(%s) > 0 first.", name))
	case plain && known && at > count:
		failUndefined(e.Errorf("the index %s is past the end of %s, which has %s elements", Brief(at), name, Brief(count)).
			Fix("Give the list an element for each player or episode, or guard the index with c ? a : b."))
	case plain && known:
	default:
		ev.requireWhole(k)
		if ev.enclose(k).Lo < 1 {
			ev.addFault(ev.g.Less(ev.node(k), ev.g.Const(1)))
		}
		if ev.enclose(k).Hi > ev.enclose(length).Lo {
			ev.addFault(ev.g.Less(ev.node(length), ev.node(k)))
		}
	}
}

func (ev *evaluator) checkedElement(e *dsl.Expr, list, k Value) (element Value) {
	ev.checkIndex(e, list, k)
	ev.indexing = e
	_, lazy := list.(*sequence)
	if _, plain := k.(float64); plain || !lazy || ev.byBinder(k) {
		return ev.element(list, k)
	}
	// An element may need its own index as a plain number; then make them all and choose.
	err := pool.Catch(func() { element = ev.element(list, k) })
	if count, known := ev.length(list).(float64); known && count <= 4096 && errors.As(err, new(*dsl.Error)) {
		return ev.element(NewList(ev.items(e, list)), k)
	} else if err != nil {
		pool.Fail(err)
	}
	return element
}

// A selector is one position between an index's brackets.
type selector struct {
	// one is a single index, except is the index left out, and many a list of indices.
	one, except, many Value
	// run says that many is a range.
	run bool
}

func (ev *evaluator) selector(e *dsl.Expr, scope *Scope) selector {
	switch {
	case e.Is("-") && e.Form == dsl.Unary && e.Args[0].Form == dsl.Name:
		return selector{except: ev.number(e, ev.eval(e.Args[0], scope))}
	case e.Is(".."):
		return selector{many: ev.span(e, ev.eval(e.Args[0], scope), ev.eval(e.Args[1], scope)), run: true}
	}
	v := ev.eval(e, scope)
	if isList(v) {
		return selector{many: v}
	}
	return selector{one: ev.number(e, v)}
}

// index evaluates base[...], and reports whether the result is a selection.
func (ev *evaluator) index(e *dsl.Expr, scope *Scope) (result Value, selection bool) {
	var base Value
	inner := e.Args[0]
	if inner.Form == dsl.Index {
		base, selection = ev.index(inner, scope)
	} else {
		base = ev.indexed(inner, scope)
	}
	if selection {
		Fail(e.Errorf("%s indexes a selection again, which could mean two things", e.Brief()).
			Fix("Write %s, %s] for that entry of each selected element. To pick one of them, name the selection with let first.",
				inner.Text()[:len(inner.Text())-1], e.Args[1].Brief()))
	}
	var few [2]selector
	selectors := few[:0]
	for _, arg := range e.Args[1:] {
		selectors = append(selectors, ev.selector(arg, scope))
		selection = selection || selectors[len(selectors)-1].one == nil
	}
	if table, ok := base.(*Table); ok {
		if part := table.selected(selectors); part != nil {
			return ev.limited(e, part), selection
		}
		base = table.List()
	}
	return ev.selected(e, base, selectors), selection
}

func (ev *evaluator) selected(e *dsl.Expr, v Value, selectors []selector) Value {
	if len(selectors) == 0 {
		return v
	}
	ev.requireList(v)
	if !isList(v) {
		err := e.Errorf("%s has an index too many: what it indexes is %s", e.Brief(), Describe(v))
		Fail(err.Fix("Leave the index out. The action of a single player, and a param that is one number, take none."))
	}
	if s := selectors[0]; s.one != nil {
		return ev.selected(e, ev.checkedElement(e, v, s.one), selectors[1:])
	}
	part, rest := ev.part(e, v, selectors[0]), slices.Clone(selectors[1:])
	if len(rest) == 0 {
		return part
	}
	return ev.each(part, func(item Value) Value { return ev.selected(e, item, rest) })
}

func (ev *evaluator) part(e *dsl.Expr, list Value, s selector) Value {
	_, lazy := list.(*sequence)
	element := func(j Value) Value { return ev.checkedElement(e, list, j) }
	if s.except != nil {
		ev.checkIndex(e, list, s.except)
		at, plain := s.except.(float64)
		if !plain || lazy {
			return ev.lazy(sequence{first: 1.0, last: ev.length(list), skip: s.except}, element)
		}
		if numbers, ok := list.(Vector); ok {
			ev.tick(len(numbers))
			return slices.Concat(numbers[:int(at)-1], numbers[int(at):])
		}
		items, _ := Items(list)
		return NewList(slices.Concat(items[:int(at)-1], items[int(at):]))
	}
	if run, ok := s.many.(*sequence); ok && s.run && !lazy {
		s.many = ev.forceIfConcrete(e, run)
	}
	return ev.limited(e, ev.each(s.many, func(j Value) Value { return element(ev.number(e, j)) }))
}
