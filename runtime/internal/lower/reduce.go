package lower

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// bound evaluates the arguments of sum(j in LIST and FILTER, ..., BODY) to the list of bodies.
// With several binders, inner reduces each inner list.
func (ev *evaluator) bound(call *dsl.Expr, args []*dsl.Expr, scope *Scope, inner func(Value) Value) Value {
	return ev.binding(call, args[0], scope, func(scope *Scope) Value {
		if len(args) > 2 {
			return inner(ev.bound(call, args[1:], scope, inner))
		}
		return ev.eval(args[1], scope)
	})
}

// binding is the list of bodies for one binder.
func (ev *evaluator) binding(call, binder *dsl.Expr, scope *Scope, body func(*Scope) Value) *sequence {
	name, source, filters := binder.Binder()
	if name == nil {
		Fail(binder.Errorf("%s needs a binder here", call.Name).Fix("Write %s(j in 1..N, ...).", call.Name))
	}
	if name.Name == "i" && ev.player != nil || name.Name == "t" && ev.episode != nil || name.Name == "T" {
		Fail(name.Errorf("%s is reserved, and as a binder it would hide its own meaning", name.Name).Fix("Use another name, such as j or k."))
	}
	domain := ev.domain(source, scope)
	with := func(j Value, compute func(*Scope) Value) Value {
		return compute(scope.withBinder(name, domain.at(j)))
	}
	passes := func(scope *Scope) (all Value) {
		all = true
		for _, filter := range filters {
			all = ev.onlyIf(all, func() Value { return ev.truth(filter, ev.eval(filter, scope)) })
		}
		return all
	}
	extent := *domain
	if filters != nil {
		extent.keep = func(j Value) Value {
			return ev.onlyIf(ev.keeps(domain, j), func() Value { return with(j, passes) })
		}
	}
	if ev.g == nil {
		extent.at = func(j Value) Value { return with(j, body) }
		return &extent
	}
	return ev.lazy(extent, func(j Value) Value { return with(j, body) })
}

func (ev *evaluator) domain(source *dsl.Expr, scope *Scope) *sequence {
	if source.Is("..") {
		return ev.span(source, ev.eval(source.Args[0], scope), ev.eval(source.Args[1], scope))
	}
	list := ev.eval(source, scope)
	if s, ok := list.(*sequence); ok {
		ev.requireList(s)
		return &sequence{first: s.first, last: s.last, skip: s.skip, keep: s.keep, at: s.at}
	}
	if !isList(list) {
		Fail(source.Errorf("a binder runs over a list, but %s is %s", source.Brief(), Describe(list)).Fix("Write a range as 1..%s.", source.Brief()))
	}
	return ev.asSequence(list)
}

// where is "guard ? compute() : otherwise".
func (ev *evaluator) where(e *dsl.Expr, guard Value, compute func() Value, otherwise Value) Value {
	if guard == true {
		return compute()
	}
	if c, later := guard.(condition); later {
		if value, defined := ev.guarded(graph.Node(c), compute); defined {
			return ev.choose(e, graph.Node(c), value, otherwise)
		}
	}
	return otherwise
}

// onlyIf is "guard and compute()".
func (ev *evaluator) onlyIf(guard Value, compute func() Value) Value {
	return ev.where(nil, guard, compute, false)
}

// spans says whether j lies between a sequence's ends, and is one of its elements.
func (ev *evaluator) spans(s *sequence, j Value) Value {
	inside := ev.scalar(nil, graph.And, ev.scalar(nil, graph.AtMost, s.first, j), ev.scalar(nil, graph.AtMost, j, s.last))
	return ev.onlyIf(inside, func() Value { return ev.keeps(s, j) })
}

// keeps says whether j is one of a sequence's elements.
func (ev *evaluator) keeps(s *sequence, j Value) Value {
	var kept Value = true
	if s.skip != nil {
		same := ev.scalar(nil, graph.Equal, j, s.skip)
		kept = ev.scalar(nil, graph.Not, same, same)
	}
	if s.keep == nil {
		return kept
	}
	return ev.onlyIf(kept, func() Value { return s.keep(j) })
}

// visit calls use for each element of a sequence whose ends are plain, with its guard.
func (ev *evaluator) visit(s *sequence, use func(guard Value, element func() Value)) {
	first, _ := s.first.(float64)
	last, _ := s.last.(float64)
	for j := first; j <= last; j++ {
		if guard := ev.keeps(s, j); guard != false {
			use(guard, func() Value { return s.at(j) })
		}
		ev.tick(1)
	}
}

func plainEnds(s *sequence) bool {
	_, first := s.first.(float64)
	_, last := s.last.(float64)
	return first && last
}

// settle makes the list of a map, unless it is better left to be made on demand.
func (ev *evaluator) settle(e *dsl.Expr, list Value) Value {
	s, _ := list.(*sequence)
	if !plainEnds(s) || ev.g != nil && s.keep == nil {
		return s
	}
	if count, known := ev.length(s).(float64); known {
		checkLength(e, count)
	}
	var items []Value
	total, later := 0, false
	ev.visit(s, func(guard Value, element func() Value) {
		later = later || guard != true
		if !later {
			items = append(items, element())
			count, _ := size(items[len(items)-1])
			total += count
			checkLength(e, float64(total))
		}
	})
	if later {
		return s
	}
	return NewList(items)
}

// errEmpty is the failure of a mean or an extreme of nothing.
func errEmpty(e *dsl.Expr) *dsl.Error {
	return e.Errorf("%s of an empty list is undefined", e.Name).Fix("Test len(...) > 0 first.")
}

// reduce combines the elements of a list, whatever their shape.
func (ev *evaluator) reduce(e *dsl.Expr, op graph.Op, list Value) Value {
	if numbers, ok := list.(Vector); ok && len(numbers) > 0 && !op.IsCondition() && staysInRange(op, numbers) {
		return ev.reduceNumbers(e, op, numbers)
	}
	s, lazy := list.(*sequence)
	if rows, ok := list.(List); ok && op == graph.Add {
		if total := ev.sumRows(rows); total != nil {
			return total
		}
	}
	if !lazy {
		s = ev.asSequence(list)
	} else if ev.g != nil {
		if result := ev.reduceSymbolically(e, op, s); result != nil {
			return result
		}
	}
	// Partial results of equal weight merge, as in pairwise summation: the tree stays shallow.
	var partial []Value
	count := 0
	merge := func() {
		last := len(partial) - 1
		partial = append(partial[:last-1], ev.combine(e, op, partial[last-1], partial[last]))
	}
	var some Value = false
	ev.visit(s, func(guard Value, element func() Value) {
		partial = append(partial, ev.term(e, op, guard, element))
		some = ev.scalar(e, graph.Or, some, guard)
		count++
		for carried := count; carried%2 == 0; carried /= 2 {
			merge()
		}
	})
	ev.requireSome(e, op, some)
	for len(partial) > 1 {
		merge()
	}
	if len(partial) == 0 {
		return identity(op)
	}
	return partial[0]
}

func (ev *evaluator) requireSome(e *dsl.Expr, op graph.Op, some Value) {
	if !math.IsInf(op.Identity(), 0) || some == true {
		return
	}
	if some == false {
		failUndefined(errEmpty(e))
	}
	ev.addFault(ev.g.Not(ev.node(some)))
}

func (ev *evaluator) reduceNumbers(e *dsl.Expr, op graph.Op, numbers Vector) float64 {
	total, apply := numbers[0], op.Scalar()
	if len(numbers) > 128 {
		numbers = Vector{ev.reduceNumbers(e, op, numbers[:len(numbers)/2]), ev.reduceNumbers(e, op, numbers[len(numbers)/2:])}
		total = numbers[0]
	} else {
		ev.tick(len(numbers))
	}
	for _, x := range numbers[1:] {
		next := apply(total, x)
		if math.IsNaN(next) {
			notANumber(e, op, total, x)
		}
		total = next
	}
	return total
}

// sumRows adds plain rows of one length, pairwise. It returns nil for any others, and for a total that is not finite.
func (ev *evaluator) sumRows(rows List) Vector {
	if len(rows) > 64 {
		left := ev.sumRows(rows[:len(rows)/2])
		right := ev.sumRows(rows[len(rows)/2:])
		if left == nil || right == nil {
			return nil
		}
		rows = List{left, right}
	}
	var total Vector
	for k, row := range rows {
		numbers, _ := row.(Vector)
		ev.tick(len(numbers))
		switch {
		case len(numbers) == 0 || k > 0 && len(numbers) != len(total):
			return nil
		case k == 0:
			total = slices.Clone(numbers)
		default:
			floats.Add(total, numbers)
		}
	}
	if !staysInRange(graph.Add, total) {
		return nil
	}
	return total
}

func identity(op graph.Op) Value {
	if op.IsCondition() {
		return op == graph.And
	}
	return op.Identity()
}

// term is an element where its guard holds, and the operation's identity elsewhere.
func (ev *evaluator) term(e *dsl.Expr, op graph.Op, guard Value, element func() Value) Value {
	checked := func() Value {
		v := element()
		if _, plain := v.(Vector); plain && !op.IsCondition() {
			return v
		}
		return ev.force(e, ev.deep(v, func(v Value) Value {
			if op.IsCondition() {
				return ev.truth(e, v)
			}
			return ev.operand(e, v)
		}))
	}
	return ev.where(e, guard, checked, identity(op))
}

func (ev *evaluator) combine(e *dsl.Expr, op graph.Op, a, b Value) Value {
	if op.IsCondition() {
		return ev.zip(e, a, b, func(a, b Value) Value { return ev.scalar(e, op, a, b) })
	}
	if isList(a) && isList(b) { // a row of one is no number here: the rows are ragged
		ev.checkSameLength(e, a, b)
	}
	return ev.numeric(e, op, a, b)
}
