package lower

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/stdlib"
)

// array makes a list, or a list of lists, with the sizes that the call's last arguments give.
func (ev *evaluator) array(call *dsl.Expr, sizes []Value, next func() float64) Value {
	args := call.Args[len(call.Args)-len(sizes):]
	row := func(length int) Vector {
		numbers := ev.newVector(length)
		for k := range numbers {
			numbers[k] = next()
			ev.tick(1)
		}
		return numbers
	}
	length := Whole(args[0].Span, "the length", sizes[0], 0, MaxElements)
	if len(sizes) == 1 {
		return row(length)
	}
	width := Whole(args[1].Span, "the length", sizes[1], 0, MaxElements)
	checkLength(call, float64(length)*float64(width+1))
	rows := make([]Value, length)
	for k := range rows {
		rows[k] = row(width)
	}
	return NewList(rows)
}

func filled(value float64) builtin {
	return func(ev *evaluator, call *dsl.Expr, scope *Scope) Value {
		return ev.array(call, ev.someArguments(call, scope, 1, 2), func() float64 { return value })
	}
}

func (ev *evaluator) eye(call *dsl.Expr, scope *Scope) Value {
	size := ev.arguments(call, scope, 1)[0]
	n := Whole(call.Args[0].Span, "the length", size, 0, MaxElements)
	checkLength(call, float64(n)*float64(n+1))
	rows := make([][]float64, n)
	for k := range rows {
		rows[k] = make([]float64, n)
		rows[k][k] = 1
		ev.tick(n)
	}
	return rowsOf(rows)
}

func finite(e *dsl.Expr, v Value) float64 {
	x, ok := single(v).(float64)
	if !ok || math.IsInf(x, 0) {
		Fail(e.Errorf("%s must be a finite constant here", e.Brief()).Fix("Use a number or a param."))
	}
	return x
}

func (ev *evaluator) linspace(call *dsl.Expr, scope *Scope) Value {
	args := ev.arguments(call, scope, 3)
	from := finite(call.Args[0], args[0])
	to := finite(call.Args[1], args[1])
	numbers, _ := ev.array(call, args[2:], func() float64 { return from }).(Vector)
	if len(numbers) > 1 {
		floats.Span(numbers, from, to)
		numbers[len(numbers)-1] = to
	}
	if floats.HasNaN(numbers) {
		Fail(call.Errorf("the ends of %s are too far apart", call.Brief()).Fix("Use smaller units."))
	}
	return numbers
}

func (ev *evaluator) draw(call *dsl.Expr, scope *Scope) Value {
	random := ev.generator(call)
	args := ev.someArguments(call, scope, 3, 4)
	law, standard := continuousLaw(call, args), random.Float64
	if call.Name == "normal" {
		standard = random.NormFloat64
	}
	return ev.array(call, args[2:], func() float64 { return law.Shift + law.Scale*standard() })
}

func rowsOf(rows [][]float64) Value {
	list := make([]Value, len(rows))
	for k, row := range rows {
		list[k] = Vector(row)
	}
	return NewList(list)
}

func nodeCount(e *dsl.Expr, v Value) int {
	return Whole(e.Span, "the number of nodes", v, 1, MaxPlayers)
}

func (ev *evaluator) ring(call *dsl.Expr, scope *Scope) Value {
	args := ev.arguments(call, scope, 1)
	return rowsOf(stdlib.Ring(nodeCount(call.Args[0], args[0])))
}

func (ev *evaluator) grid(call *dsl.Expr, scope *Scope) Value {
	args := ev.arguments(call, scope, 2)
	rows := nodeCount(call.Args[0], args[0])
	columns := nodeCount(call.Args[1], args[1])
	checkLength(call, 5*float64(rows)*float64(columns))
	return rowsOf(stdlib.Grid(rows, columns))
}

func (ev *evaluator) randomGraph(call *dsl.Expr, scope *Scope) Value {
	random, args := ev.generator(call), ev.arguments(call, scope, 2)
	nodes := nodeCount(call.Args[0], args[0])
	chance := finite(call.Args[1], args[1])
	if chance < 0 || chance > 1 {
		Fail(call.Args[1].Errorf("a probability lies between 0 and 1, not at %s", Brief(chance)).Fix("For a mean degree d, write d/(n - 1)."))
	}
	checkLength(call, float64(nodes)*(1+chance*float64(nodes)))
	return rowsOf(stdlib.RandomGraph(nodes, chance, random))
}

// Text checks that a value is a string.
func Text(e *dsl.Expr, what string, v Value) string {
	text, ok := v.(string)
	if !ok {
		Fail(e.Errorf("%s must be text, not %s", what, Describe(v)).Fix("Put it in quotes."))
	}
	return text
}

// readTable hands a file to read, and places that function's error at the call.
func (ev *evaluator) readTable(call *dsl.Expr, name Value, read func(stdlib.File) (Value, error)) Value {
	path := Text(call.Args[0], "the file's name", name)
	value, err := read(stdlib.File{Name: path, Data: ev.env.Host.ReadFile(call.Args[0].Span, path), Check: ev.env.Pool.Check})
	if bad := (*stdlib.TableError)(nil); errors.As(err, &bad) {
		Fail(call.Errorf("%s", bad.Error()).Fix("%s", bad.Remedy))
	} else if err != nil {
		pool.Fail(err)
	}
	return ev.limited(call, value)
}

func (ev *evaluator) csv(call *dsl.Expr, scope *Scope) Value {
	args := ev.someArguments(call, scope, 1, 2)
	return ev.readTable(call, args[0], func(file stdlib.File) (Value, error) {
		if len(args) == 2 {
			column, err := file.Column(Text(call.Args[1], "the column's name", args[1]))
			return Vector(column), err
		}
		rows, err := file.Rows()
		return rowsOf(rows), err
	})
}

func (ev *evaluator) neighbors(call *dsl.Expr, scope *Scope) Value {
	args := ev.arguments(call, scope, 2)
	nodes := nodeCount(call.Args[1], args[1])
	return ev.readTable(call, args[0], func(file stdlib.File) (Value, error) {
		lists, err := file.Neighbors(nodes)
		return rowsOf(lists), err
	})
}

func (ev *evaluator) labels(call *dsl.Expr, scope *Scope) Value {
	args := ev.arguments(call, scope, 2)
	return ev.readTable(call, args[0], func(file stdlib.File) (Value, error) {
		texts, err := file.Labels(Text(call.Args[1], "the column's name", args[1]))
		list := make(List, len(texts))
		for k, text := range texts {
			list[k] = text
		}
		return list, err
	})
}
