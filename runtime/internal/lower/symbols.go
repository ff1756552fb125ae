package lower

import (
	"errors"
	"math"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/crew"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// symbols is the part of an evaluator that only compiling a game uses.
type symbols struct {
	g *graph.Graph
	// fault is the condition, or 0, under which what was evaluated has a bad index. It ends up
	// making the cost NaN, and evaluating that player again in plain numbers gives the message.
	fault graph.Node
	// binders holds the ranges of the symbolic binders in scope.
	binders []interval.Interval
	// pass tells the innermost of them from every other use of a binder, of which there were passes.
	pass, passes int
	// readsByBinder counts the actions read at an index that a binder decides.
	readsByBinder int
	// indexing is the latest index expression, for errors in the elements it reaches.
	indexing *dsl.Expr
	group    *GroupLayout
	knobs    map[string]Value
	tables   map[listKey]*tabled
	// unrolled holds the reductions that cannot take a symbolic binder.
	unrolled map[*dsl.Expr]bool
}

// errUnroll abandons a symbolic binder, for one that takes each value in turn.
var errUnroll = errors.New("the binder must be a plain number")

func (ev *evaluator) node(v Value) graph.Node {
	switch v := v.(type) {
	case graph.Node:
		return v
	case condition:
		return graph.Node(v)
	}
	x, _ := plainNumber(v)
	return ev.g.Const(x)
}

// wrap turns a node into a value, which is plain if the node is constant.
func (ev *evaluator) wrap(n graph.Node, isCondition bool) Value {
	switch x, constant := ev.g.Value(n); {
	case constant && isCondition:
		return x == 1
	case constant && !math.IsNaN(x):
		return x
	case isCondition:
		return condition(n)
	}
	return n
}

func (ev *evaluator) addFault(fault graph.Node) {
	if fault != 0 && ev.fault != 0 {
		fault = ev.g.Or(ev.fault, fault)
	}
	if fault != 0 && !ev.g.Is(fault, 0) {
		ev.fault = fault
	}
}

// isolated gives the fault of a computation by itself.
func (ev *evaluator) isolated(compute func() Value) (Value, graph.Node) {
	outer := ev.fault
	defer func() { ev.fault = outer }()
	ev.fault = 0
	value := compute()
	return value, ev.fault
}

// enclose bounds a symbolic index, to spare the check where it cannot fail.
func (ev *evaluator) enclose(v Value) interval.Interval {
	return ev.g.Ranges(func(n graph.Node) (interval.Interval, bool) {
		switch ev.g.Op(n) {
		case graph.Player:
			return interval.Whole(1, ev.group.Size), true
		case graph.Episode:
			return interval.Whole(1, math.MaxInt), true
		case graph.Binder:
			return ev.binders[ev.g.Aux(n)], true
		}
		return interval.Interval{}, false
	})(ev.node(v))
}

func (ev *evaluator) byBinder(v Value) bool {
	n, ok := v.(graph.Node)
	return ok && ev.g.Deps(n) >= graph.OnBinder(0)
}

// requireWhole adds the fault of a symbolic number that is not whole.
func (ev *evaluator) requireWhole(v Value) {
	if n := ev.node(v); ev.enclose(v).Has(interval.Fractional | interval.Undefined) {
		ev.addFault(ev.g.Not(ev.g.Equal(n, ev.g.Apply(graph.Floor, n))))
	}
}

// lazy makes a sequence of the given extent, which computes each element once.
func (ev *evaluator) lazy(extent sequence, at func(j Value) Value) *sequence {
	type key struct {
		j    Value
		pass int
	}
	known, inLibrary := map[key]remembered{}, ev.inLibrary
	extent.at = func(j Value) Value {
		k := key{j: j}
		if ev.byBinder(j) { // a binder's range differs from use to use
			k.pass = ev.pass
		}
		r, ok := known[k]
		if ev.tick(1); !ok {
			outer := ev.inLibrary
			defer func() { ev.inLibrary = outer }()
			ev.inLibrary = inLibrary
			r.value, r.fault = ev.isolated(func() Value { return at(j) })
			known[k] = r
		}
		ev.addFault(r.fault)
		return r.value
	}
	return &extent
}

type listKey struct {
	numbers *float64
	items   *Value
	length  int
}

// tabled is a plain list prepared for a symbolic index.
type tabled struct {
	// flat holds the numbers. For a list of lists, rows start after starts and have lengths.
	flat, starts, lengths int
	// columns holds a list of short lists of one length, transposed.
	columns List
}

// shortRow is the longest row that a symbolic index picks column by column.
const shortRow = 64

func (ev *evaluator) table(values []float64) int { return ev.g.AddTable(&graph.Table{Values: values}) }

func (ev *evaluator) tabled(key listKey, prepare func() *tabled) *tabled {
	t, ok := ev.tables[key]
	if !ok {
		t = prepare()
		ev.tables[key] = t
	}
	return t
}

// pick is the element of a Vector or List at a symbolic index that is in range.
func (ev *evaluator) pick(list Value, index graph.Node) Value {
	lookup := func(table int, at graph.Node) Value { return ev.wrap(ev.g.Lookup(table, at), false) }
	if numbers, ok := list.(Vector); ok {
		t := ev.tabled(listKey{numbers: &numbers[0], length: len(numbers)}, func() *tabled { return &tabled{flat: ev.table(numbers)} })
		return lookup(t.flat, index)
	}
	items, _ := list.(List)
	switch t := ev.tabled(listKey{items: &items[0], length: len(items)}, func() *tabled { return ev.prepareRows(items) }); {
	case t == nil:
		return ev.pickByCases(items, index)
	case t.columns != nil:
		return ev.each(t.columns, func(column Value) Value { return ev.pick(column, index) })
	default:
		start := ev.g.Lookup(t.starts, index)
		return ev.lazy(sequence{first: 1.0, last: lookup(t.lengths, index)}, func(k Value) Value { return lookup(t.flat, ev.g.Add(start, ev.node(k))) })
	}
}

func (ev *evaluator) prepareRows(rows List) *tabled {
	if _, concrete := size(rows); !concrete {
		return nil
	}
	plain, even, total := true, true, 0
	for _, row := range rows {
		if !isList(row) {
			return nil
		}
		numbers, isVector := row.(Vector)
		plain, even, total = plain && isVector, even && ev.length(row) == ev.length(rows[0]), total+len(numbers)
	}
	if width, _ := ev.length(rows[0]).(float64); even && width > 0 && (!plain || width <= shortRow && len(rows) <= shortRow) {
		columns, _ := ev.transpose(nil, rows).(List)
		return &tabled{columns: columns}
	} else if !plain {
		return nil
	}
	flat, starts, lengths := make([]float64, 0, total), make([]float64, len(rows)), make([]float64, len(rows))
	for k, row := range rows {
		numbers, _ := row.(Vector)
		starts[k], lengths[k], flat = float64(len(flat)), float64(len(numbers)), append(flat, numbers...)
	}
	if total == 0 {
		flat = []float64{1}
	}
	return &tabled{flat: ev.table(flat), starts: ev.table(starts), lengths: ev.table(lengths)}
}

// pickByCases chooses among elements that no table can hold, by halving.
func (ev *evaluator) pickByCases(items List, index graph.Node) Value {
	if ev.byBinder(index) {
		crew.Fail(errUnroll)
	}
	var among func(first, end int) Value
	among = func(first, end int) Value {
		if end-first == 1 {
			return items[first]
		}
		middle := (first + end) / 2
		return ev.choose(ev.indexing, ev.g.AtMost(index, ev.g.Const(float64(middle))), among(first, middle), among(middle, end))
	}
	return among(0, len(items))
}

// indexable reports whether a list takes a symbolic index at no cost.
func (ev *evaluator) indexable(list Value) bool {
	if _, lazy := list.(*sequence); lazy {
		return true
	}
	count, concrete := size(list)
	return concrete && count > 1
}
