// Package lower gives the language its meaning. It is the one interpreter: a value is concrete or
// a graph node, and "print 1 + 2" simply never meets a node.
package lower

import (
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// Value is a float64, bool, string, nil, Vector, List or Record. While a game is being compiled
// it may also be a graph.Node, a condition or a *sequence. Within the interpreter, a number that
// no float64 holds is an extended.
type Value = any

// Vector is a list of plain numbers.
type Vector []float64

// List is any other list.
type List []Value

// Record is a result with named fields.
type Record interface {
	// Kind is the result's name, such as "equilibrium".
	Kind() string
	// Field computes a field, or fails with an error at the given place.
	Field(env *Env, at dsl.Span, name string) Value
}

// Listed is a result that stands in a list with fields of its own.
type Listed interface {
	// Whole gives those fields, if it is the first of so many, and otherwise nil.
	Whole(env *Env, count int) Record
}

// ListingName is the name under which the Host gives the fields of the list "equilibria".
const ListingName = "equilibria."

// A condition is a truth value that is known only later.
type condition graph.Node

// A sequence is a list whose elements are made on demand, so that the index may be symbolic.
// They are at(j) for j from first to last, without j = skip and those for which keep fails.
type sequence struct {
	first, last Value
	skip        Value
	keep        func(j Value) Value
	at          func(j Value) Value
	// number, if not 0, is the condition under which this stands for one number, repeated.
	number graph.Node
}

// Limits on values.
const (
	// MaxElements bounds one list, and so the time and memory of one step on it.
	MaxElements  = 30_000_000
	MaxCallDepth = 500
	// maxHeight bounds the operations in progress through all definitions, and so the stack.
	maxHeight = 100_000
	maxText   = 100_000
)

// NewList makes a Vector if it can, and a List otherwise.
func NewList(items []Value) Value {
	if slices.ContainsFunc(items, func(item Value) bool { _, ok := item.(float64); return !ok }) {
		return List(items)
	}
	numbers := make(Vector, len(items))
	for k, item := range items {
		numbers[k], _ = item.(float64)
	}
	return numbers
}

// Items lists the elements of a Vector or List.
func Items(v Value) ([]Value, bool) {
	switch list := v.(type) {
	case List:
		return list, true
	case Vector:
		items := make([]Value, len(list))
		for k, x := range list {
			items[k] = x
		}
		return items, true
	}
	return nil, false
}

// Numbers lists the numbers in a value, and fails if it holds anything else.
func Numbers(v Value) (numbers []float64, ok bool) {
	switch v := v.(type) {
	case float64:
		return []float64{v}, true
	case Vector:
		return v, true
	case List:
		for _, item := range v {
			more, ok := Numbers(item)
			numbers = append(numbers, more...)
			if !ok {
				return nil, false
			}
		}
		return numbers, true
	}
	return nil, false
}

// Shaped is the reverse of Numbers, for a value of the given shape.
func Shaped(shape Value, numbers []float64) Value {
	var fill func(shape Value) Value
	fill = func(shape Value) Value {
		items, isList := Items(shape)
		if !isList {
			first := numbers[0]
			numbers = numbers[1:]
			return first + 0
		}
		filled := make([]Value, len(items))
		for k, item := range items {
			filled[k] = fill(item)
		}
		return NewList(filled)
	}
	return fill(shape)
}

func isList(v Value) bool {
	switch v.(type) {
	case Vector, List, *sequence:
		return true
	}
	return false
}

func isNumber(v Value) bool {
	switch v.(type) {
	case float64, extended, graph.Node:
		return true
	}
	return false
}

func isTruth(v Value) bool {
	switch v.(type) {
	case bool, condition:
		return true
	}
	return false
}

// Size counts the numbers and lists in a value, up to a little past MaxElements.
func Size(v Value) int {
	count, _ := size(v)
	return count
}

// size counts the numbers in a value, up to a little past MaxElements, and reports whether it is
// free of symbols.
func size(v Value) (count int, concrete bool) {
	switch v := v.(type) {
	case Vector:
		return len(v) + 1, true
	case List:
		count, concrete = 1, true
		for _, item := range v {
			n, ok := size(item)
			count, concrete = count+n, concrete && ok
			if count > MaxElements {
				break
			}
		}
		return count, concrete
	case graph.Node, condition, *sequence:
		return 1, false
	case string:
		return 1 + len(v)/8, true
	}
	return 1, true
}
