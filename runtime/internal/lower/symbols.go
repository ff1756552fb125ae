package lower

import (
	"math"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/threshold"
)

// symbols is the part of an evaluator that only compiling a game uses.
type symbols struct {
	g *graph.Graph
	// fault is the condition, or 0, under which what was evaluated has a bad index. It ends up
	// making the cost NaN, and evaluating that player again in plain numbers gives the message.
	fault graph.Node
	// binders holds the symbolic binders in scope, by level.
	binders []graph.Node
	// indexing is the latest index expression, for errors in the elements it reaches.
	indexing *dsl.Expr
	group    *GroupLayout
	// ranges serves enclose for one group. It keeps its answers, or each index of a recursion would walk all before it.
	ranges   graph.Ranges
	rangesOf *GroupLayout
	// params holds the runtime parameters.
	params map[string]Value
	arrays map[listKey]graph.Node
	// reached holds an array as far as an index reaches it.
	reached map[[2]graph.Node]graph.Node
	tables  map[listKey]*tabled
	// unrolled holds the reductions that cannot take a symbolic binder.
	unrolled map[loopKey]bool
	holdings map[*Ownership]*holding
}

func (ev *evaluator) useGraph(g *graph.Graph) {
	g.Check = ev.env.Pool.Check
	ev.symbols = symbols{g: g, tables: map[listKey]*tabled{}, arrays: map[listKey]graph.Node{}, unrolled: map[loopKey]bool{}, holdings: map[*Ownership]*holding{}}
	ev.reached = map[[2]graph.Node]graph.Node{}
}

type loopKey struct {
	expr        *dsl.Expr
	first, last Value
}

// errUnroll abandons the innermost of some symbolic binders, for one that takes each value in turn.
type errUnroll struct{ binders graph.Deps }

func (errUnroll) Error() string { return "the binder must be a plain number" }

// needPlain starts again with plain values for the innermost binder that any of the values uses.
func (ev *evaluator) needPlain(values ...Value) {
	var binders graph.Deps
	for _, v := range values {
		binders |= ev.g.Deps(ev.node(v)) & graph.OnBinders
	}
	pool.Fail(errUnroll{binders})
}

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

// violated reports whether a requirement plainly fails. Where that is known only later, it adds the fault.
func (ev *evaluator) violated(requirement Value) bool {
	if c, later := requirement.(condition); later {
		ev.addFault(ev.g.Not(graph.Node(c)))
	}
	return requirement == false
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
	group := ev.group
	if ev.ranges == nil || ev.rangesOf != group {
		ev.rangesOf = group
		ev.ranges = ev.g.Ranges(func(n graph.Node) (interval.Interval, bool) {
			switch ev.g.Op(n) {
			case graph.Player:
				return interval.Whole(1, group.Size), true
			case graph.Episode:
				return interval.Whole(1, math.MaxInt), true
			}
			return interval.Interval{}, false
		})
	}
	return ev.ranges(ev.node(v))
}

func (ev *evaluator) byBinder(v Value) bool {
	n, ok := v.(graph.Node)
	return ok && ev.g.On(n, graph.OnBinders)
}

// requireWhole adds the fault of a symbolic number that is not whole.
func (ev *evaluator) requireWhole(v Value) {
	if n := ev.node(v); ev.enclose(v).Has(interval.Fractional | interval.Undefined) {
		ev.addFault(ev.g.Not(ev.g.Equal(n, ev.g.Apply(graph.Floor, n))))
	}
}

// lazy makes a sequence of the given extent, which computes each element once.
func (ev *evaluator) lazy(extent sequence, at func(j Value) Value) *sequence {
	known, inLibrary, written := map[Value]remembered{}, ev.inLibrary, ev.env.active
	compute := func(j Value) (r remembered) {
		outer := ev.inLibrary
		defer func() { ev.inLibrary = outer }()
		defer ev.env.resume(written, dsl.Span{}, 1)()
		ev.inLibrary = inLibrary
		r.value, r.fault = ev.isolated(func() Value { return at(j) })
		return r
	}
	extent.at = func(j Value) Value {
		ev.tick(1)
		r, ok := known[j]
		if !ok {
			r = compute(j)
			known[j] = r
		}
		ev.addFault(r.fault)
		return r.value
	}
	return &extent
}

// asSequence makes a list one whose elements are read on demand.
func (ev *evaluator) asSequence(list Value) *sequence {
	return &sequence{first: 1.0, last: ev.length(list), at: func(k Value) Value { return ev.element(list, k) }}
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
	// plain says that the rows hold numbers alone.
	plain bool
}

// shortRow is the longest row that a symbolic index picks column by column.
var shortRow = threshold.New("rows picked by column", 64, 1)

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
		t := ev.tabled(listKey{numbers: &numbers[0], length: len(numbers)}, func() *tabled { return &tabled{flat: ev.g.AddTable(numbers)} })
		return lookup(t.flat, index)
	}
	items, _ := list.(List)
	switch t := ev.tabled(listKey{items: &items[0], length: len(items)}, func() *tabled { return ev.prepareRows(items) }); {
	case t == nil && ev.byBinder(index):
		return ev.pickInLoop(items, index)
	case t == nil:
		return ev.pickByCases(items, index)
	case !t.plain:
		return ev.each(t.columns, func(column Value) Value { return ev.pick(column, index) })
	default:
		return ev.lazy(sequence{first: 1.0, last: lookup(t.lengths, index)}, func(k Value) Value {
			if at, known := k.(float64); known && t.columns != nil { // a column's own range is tighter
				return ev.pick(t.columns[int(at)-1], index)
			}
			return lookup(t.flat, ev.g.Add(ev.g.Lookup(t.starts, index), ev.node(k)))
		})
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
		plain = plain && isVector
		even = even && ev.length(row) == ev.length(rows[0])
		total += len(numbers)
	}
	var columns List
	if width, _ := ev.length(rows[0]).(float64); even && width > 0 && (!plain || max(int(width), len(rows)) <= shortRow.Get()) {
		columns, _ = ev.transpose(nil, rows).(List)
	}
	if !plain && columns == nil {
		return nil
	}
	if !plain {
		return &tabled{columns: columns}
	}
	flat := make([]float64, 0, total)
	starts := make([]float64, len(rows))
	lengths := make([]float64, len(rows))
	for k, row := range rows {
		numbers, _ := row.(Vector)
		starts[k], lengths[k] = float64(len(flat)), float64(len(numbers))
		flat = append(flat, numbers...)
	}
	if total == 0 {
		flat = []float64{1}
	}
	return &tabled{flat: ev.g.AddTable(flat), starts: ev.g.AddTable(starts), lengths: ev.g.AddTable(lengths), columns: columns, plain: true}
}

// pickByCases chooses among elements that no table can hold, by halving.
func (ev *evaluator) pickByCases(items List, index graph.Node) Value {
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
	return concrete && count > 1 || ev.isLongArray(list)
}
