package kernel_test

import (
	"math"
	"testing"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/native"
	"github.com/bestreply/bestreply/runtime/internal/native/nativetest"
	"gonum.org/v1/gonum/floats"
)

// A loop of any length, with a loop inside it, gives what Go's own does, and its enclosure holds that.
func TestLoopsAgreeWithGo(t *testing.T) {
	for _, length := range []int{1, 7, 8, 255, 256, 257, 1001} {
		g, data := graph.New(), make([]float64, length)
		for k := range data {
			data[k] = math.Sin(float64(k))
		}
		x, table, one := g.Scratch(), g.AddTable(data), g.Const(1)
		outer, inner := g.Binder(0, 1, float64(length)), g.Binder(1, 1, 3)
		largest := g.Reduce(graph.Loop{Op: graph.Max, Binder: inner, First: one, Last: g.Const(3), Body: g.Mul(inner, g.Sub(g.Lookup(table, outer), x))})
		total := g.Reduce(graph.Loop{Op: graph.Add, Binder: outer, First: one, Last: g.Const(float64(length)), Body: largest})

		points := []float64{-2, 0.25, 0.5}
		f := kernel.Compile(g, []graph.Node{x}, []graph.Node{total}, 8).Bind(new(graph.Inputs))
		copy(f.In(0), points)
		f.Run(len(points))
		enclosure := kernel.NewEnclosure(g, []graph.Node{x}, []graph.Node{total})
		for lane, at := range points {
			want := 0.0
			for _, value := range data {
				want += max(value-at, 3*(value-at))
			}
			if got := f.Out(0)[lane]; !(math.Abs(got-want) <= 1e-12*float64(length)) {
				t.Errorf("%d terms at %v give %v, want %v", length, at, got, want)
			}
			if z := enclosure.Over([]interval.Interval{interval.Action(at-1e-6, at+1e-6)})[0]; !z.Contains(want) || !(z.Hi-z.Lo <= 1e-5*float64(length)) {
				t.Errorf("%d terms around %v lie in %v, want %v", length, at, z, want)
			}
		}
	}
}

// Generated code adds up the terms itself, and must leave out the lanes past the last, where they are undefined.
func TestSumsOfAColumnInGeneratedCode(t *testing.T) {
	nativetest.EachGenerated(t, func(t *testing.T, isa native.ISA) {
		for _, length := range []int{1, 7, 8, 17, 255, 256, 257, 1001} {
			g, matrix := graph.New(), make([]float64, 3*length)
			for k := range matrix {
				matrix[k] = math.Sin(float64(k))
			}
			x, binder := g.Scratch(), g.Binder(0, 1, float64(length))
			entry := g.Lookup(g.AddTable(matrix), g.Scale(3, binder))
			loop := graph.Loop{Binder: binder, First: g.Const(1), Last: g.Const(float64(length))}
			sums := []graph.Node{
				g.Reduce(loop.Over(graph.Add, g.Apply(graph.Exp, g.Mul(entry, x)))),
				g.Reduce(loop.Over(graph.Add, g.Apply(graph.Log, g.Sub(x, binder)))),
			}
			anything := func(graph.Node) interval.Interval { return interval.Anything(interval.Moving) }
			target := kernel.Backend{ISA: isa, Always: true}.For(100)
			f := kernel.CompileFor(target, g, []graph.Node{x}, sums, 8, anything).Bind(new(graph.Inputs))
			at := float64(length) + 0.5
			f.In(0)[0], f.In(0)[1] = 0.5, at
			f.Run(2)
			var exponentials, logarithms float64
			for k := 1; k <= length; k++ {
				exponentials += math.Exp(matrix[3*k-1] / 2)
				logarithms += math.Log(at - float64(k))
			}
			if got := []float64{f.Out(0)[0], f.Out(1)[1]}; !floats.EqualApprox(got, []float64{exponentials, logarithms}, 1e-13) {
				t.Errorf("%d terms give %v, want %v and %v", length, got, exponentials, logarithms)
			}
		}
	})
}
