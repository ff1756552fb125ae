package native

import (
	"math"
	"runtime"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// needsSelfTest spares its 0.2 ms on the one system whose real processors run the tests.
var needsSelfTest = runtime.GOOS != "linux" || runtime.GOARCH != "amd64"

// selfTests holds each instruction set's result, found before its first use.
var selfTests [len(instructionSets)]struct {
	once   sync.Once
	passed bool
}

// trusted reports whether the instruction set's code may be used on this machine.
func trusted(isa ISA) bool {
	if !needsSelfTest {
		return true
	}
	test := &selfTests[isa]
	test.once.Do(func() { test.passed = matchesTape(isa) })
	return test.passed
}

// matchesTape runs a small program that uses most primitives, both as generated code and on the tape.
// It catches refused memory and wrong numbers. An illegal instruction would still end the process.
func matchesTape(isa ISA) bool {
	const stride, lanes = 8, 7
	spec := sampleProgram(stride)
	anything := func(graph.Node) interval.Interval { return interval.Anything(interval.Moving) }
	program := generate(spec, anything, isa)
	if program == nil {
		return false
	}
	memory := func() *tape.Memory {
		m := &tape.Memory{Frame: make([]float64, (1+len(spec.Stores))*stride), Uniform: []float64{0.75}}
		copy(m.Frame, []float64{0.3, -2.5, 1e-310, 7, math.NaN(), 1.5, 40, 1})
		m.Data = []float64{2, 0.1, 3, 7, 1, math.Inf(1), 0.5, 9}
		return m
	}
	got, want := memory(), memory()
	flag := program.Run(got, lanes)
	spec.Sums = nil
	if flag != tape.Compile(spec).Run(want, lanes) || floats.Sum(program.PartialSums(got, 0)) != lanes*got.Uniform[0] {
		return false
	}
	for k, w := range want.Frame {
		if k%stride < lanes && !agree(got.Frame[k], w) {
			return false
		}
	}
	return true
}

func agree(got, want float64) bool {
	return got == want || math.IsNaN(got) && math.IsNaN(want) || math.Abs(got/want-1) < 1e-13
}

func sampleProgram(stride int) *tape.Spec {
	g := graph.New()
	x, y, z := g.Own(0), g.Own(1), g.Own(2)
	places := map[graph.Node]tape.Place{x: {Space: tape.Frame}, y: {Space: tape.Data}, z: {Space: tape.Uniform}}
	below := g.Less(x, y)
	either := g.Apply(graph.Or, g.Apply(graph.AtMost, y, z), g.Not(below))
	spec := &tape.Spec{Graph: g, Stride: stride, Sums: []graph.Node{z}, Flag: g.And(below, g.Less(z, x))}
	spec.Locate = func(n graph.Node) (tape.Place, bool) {
		place, ok := places[n]
		return place, ok
	}
	for k, value := range []graph.Node{
		g.Apply(graph.Exp, x),
		g.Apply(graph.Log, x),
		g.Sub(g.Apply(graph.Mul, x, y), z),
		g.Select(either, g.Apply(graph.Floor, g.Neg(x)), g.Apply(graph.Sqrt, y)),
	} {
		spec.Stores = append(spec.Stores, tape.Store{Slot: 1 + k, Value: value})
	}
	return spec
}
