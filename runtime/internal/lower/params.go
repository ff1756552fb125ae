package lower

import (
	"maps"
	"math"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// Range is the least and the most that a param's numbers may be.
type Range struct{ Lo, Hi float64 }

// RangeOf is the range of a number or a list of numbers. It fails for any other value.
func RangeOf(v Value) (r Range, ok bool) {
	numbers, _ := AsNumbers(v)
	if len(numbers) == 0 {
		return r, false
	}
	r = Range{slices.Min(numbers), slices.Max(numbers)}
	return r, !math.IsInf(r.Lo, 0) && !math.IsInf(r.Hi, 0)
}

// Join is the least range that holds both.
func (r Range) Join(other Range) Range { return Range{min(r.Lo, other.Lo), max(r.Hi, other.Hi)} }

// Holds reports whether other lies within r.
func (r Range) Holds(other Range) bool { return r.Lo <= other.Lo && other.Hi <= r.Hi }

// Widened leaves room for a param to move by a factor without changing its sign.
func (r Range) Widened(factor float64) Range {
	if r.Lo == 0 && r.Hi == 0 {
		return Range{1 - factor, factor - 1}
	}
	return Range{min(r.Lo*factor, r.Lo/factor), max(r.Hi*factor, r.Hi/factor)}
}

// RuntimeParam is a param that changes without compiling again, within a range.
type RuntimeParam struct {
	graph.Param
	Range
	IsList bool
}

// Params holds the runtime parameters by name.
type Params map[string]RuntimeParam

// AsNumbers gives a number or a list of numbers as a list, and nil for any other value.
func AsNumbers(v Value) (numbers Vector, isList bool) {
	if x, isNumber := v.(float64); isNumber {
		return Vector{x}, false
	}
	numbers, isList = v.(Vector)
	return numbers, isList
}

// addParams makes the named params symbolic, and gives their present values as graph.Inputs holds them.
func (ev *evaluator) addParams(ranges map[string]Range) (params Params, values []float64) {
	for _, name := range slices.Sorted(maps.Keys(ranges)) {
		if params == nil {
			params, ev.params = Params{}, map[string]Value{}
		}
		if name == SeedKey { // no formula reads it, but what follows it is not fixed
			ev.params[name] = nil
			continue
		}
		value := ev.env.Constant(ev.model, ev.model.Get(name), nil)
		numbers, isList := AsNumbers(value)
		if len(numbers) == 0 {
			Fail(dsl.Span{}.Errorf("%s is %s, which cannot change without compiling again", name, Describe(value)))
		}
		p := RuntimeParam{ev.g.AddParam(len(numbers), ranges[name].Lo, ranges[name].Hi), ranges[name], isList}
		at := func(k Value) Value { return ev.g.Lookup(p.Table, ev.node(k)) }
		params[name] = p
		ev.params[name] = at(1.0)
		values = append(values, numbers...)
		if isList {
			ev.params[name] = &sequence{first: 1.0, last: float64(len(numbers)), at: at}
		}
	}
	return params, values
}
