package native_test

import (
	"io"
	"math/rand/v2"
	"runtime"
	"runtime/pprof"
	"slices"
	"sync"
	"testing"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/native"
	"github.com/bestreply/bestreply/runtime/internal/native/nativetest"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// wantTheTapeToServe checks that no code is generated, and that answers are right all the same.
func wantTheTapeToServe(t *testing.T, isa native.ISA) {
	g := graph.New()
	root, ranges := g.Add(g.Power(g.Own(0), 2), g.Apply(graph.Sqrt, g.Own(0))), within(g, interval.Action(0, 9))
	if native.Compile(newSpec(g, []tape.Store{{Slot: 1, Value: root}}, 0), ranges, isa) != nil {
		t.Fatal("code was generated all the same")
	}
	f := kernel.CompileFor(kernel.Backend{ISA: isa, Always: true}.For(0), g, []graph.Node{g.Own(0)}, []graph.Node{root}, 8, ranges).Bind(nil)
	f.In(0)[0] = 4
	f.Run(1)
	if f.Out(0)[0] != 18 {
		t.Errorf("4² + √4 = %v", f.Out(0)[0])
	}
}

func TestTheSelfTestPasses(t *testing.T) {
	nativetest.EachGenerated(t, func(t *testing.T, isa native.ISA) {
		if !native.MatchesTape(isa) {
			t.Error("it failed")
		}
	})
}

func TestTheTapeServesWhereTheSelfTestFails(t *testing.T) {
	native.Miscompile(t)
	nativetest.EachGenerated(t, wantTheTapeToServe)
}

func TestTheTapeServesForAnotherProcessorsInstructions(t *testing.T) {
	for _, isa := range native.All() {
		if !isa.Runs() {
			wantTheTapeToServe(t, isa)
		}
	}
}

// The profiler's signals land in generated code, and so do the collector's requests to preempt.
func TestCodeSurvivesSignalsAndCollections(t *testing.T) {
	if err := pprof.StartCPUProfile(io.Discard); err == nil { // or a profile is already being taken
		defer pprof.StopCPUProfile()
	}
	nativetest.EachGenerated(t, func(t *testing.T, isa native.ISA) {
		g := graph.New()
		root := g.Own(0)
		for range 50 {
			root = g.Apply(graph.Tanh, g.Add(root, g.Own(0)))
		}
		spec := newSpec(g, []tape.Store{{Slot: 1, Value: root}}, 0)
		random, want := rand.New(rand.NewPCG(3, 4)), make([]float64, 2*stride)
		for l := range stride {
			want[l] = random.Float64()
		}
		ranges := within(g, interval.Action(0, 1))
		program := compile(t, spec, ranges, isa)
		program.Run(&tape.Memory{Frame: want}, stride)

		var workers sync.WaitGroup
		for range 4 {
			workers.Go(func() {
				m := &tape.Memory{Frame: slices.Clone(want)}
				for round := range 200 {
					clear(m.Frame[stride:])
					program.Run(m, stride)
					if !slices.Equal(m.Frame, want) {
						t.Errorf("round %d differs", round)
						return
					}
					if round%20 == 0 {
						runtime.GC()
					}
				}
			})
		}
		workers.Wait()
	})
}
