package native_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/native"
	"github.com/bestreply/bestreply/runtime/internal/native/nativetest"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

const stride = 64

var programs = flag.Int("programs", 400, "how many random programs to try; under an emulator, go test cannot fuzz")

var special = []float64{
	0, math.Copysign(0, -1), 1, -1, 2, -2, 3, -3, 0.5, -0.5, math.Inf(1), math.Inf(-1), math.NaN(), 5e-324, -5e-324, 1e-310,
	1e-300, 1e300, -1e300, math.MaxFloat64, 709.7, 710, -745, -746, 1e-17, -1e-17, 27, 1 << 53,
}

func compile(t *testing.T, spec *tape.Spec, ranges graph.Ranges, isa native.ISA) *native.Program {
	t.Helper()
	program := native.Compile(spec, ranges, isa)
	if program == nil {
		t.Fatalf("no %v code was generated", isa)
	}
	return program
}

func newSpec(g *graph.Graph, stores []tape.Store, flag graph.Node) *tape.Spec {
	return &tape.Spec{Graph: g, Stores: stores, Flag: flag, Stride: stride, Locate: func(n graph.Node) (tape.Place, bool) {
		if g.Op(n) == graph.Port {
			return tape.Place{Space: tape.Data + tape.Space(g.Aux(n)%2), Slot: g.Aux(n) / 2}, true
		}
		return tape.Place{Slot: g.Aux(n)}, g.Op(n) == graph.Own
	}}
}

func within(g *graph.Graph, z interval.Interval) graph.Ranges {
	return g.Ranges(func(n graph.Node) (interval.Interval, bool) { return z, g.Op(n) == graph.Own })
}

func ulps(got, want float64) float64 {
	if got == want || math.IsNaN(got) && math.IsNaN(want) {
		return 0
	}
	if apart := math.Abs(got-want) / max(math.Nextafter(math.Abs(want), math.Inf(1))-math.Abs(want), 5e-324); apart >= 0 {
		return apart
	}
	return math.Inf(1)
}

// exact stands in for package math where that is itself more than an ulp or two off.
func exact(op graph.Op, x, y float64) (want, allowed float64) {
	want, allowed = op.Evaluate(x, y), 4
	switch op {
	case graph.Pow: // math.Pow rounds y·log x
		if x != 0 && !math.IsInf(x, 0) && math.Abs(y) < 1e6 {
			allowed += math.Abs(math.Log(math.Abs(x))) + 2*math.Abs(y)
		}
	case graph.Sin, graph.Cos: // math's reduction has an absolute error
		allowed += 1e-30 * math.Abs(x) / (math.Abs(want)*0x1p-53 + 1e-320)
	case graph.Erfc: // math.Erfc subtracts from 1 up to 0.84
		allowed = 5
	case graph.LogAddExp: // the result may cancel
		allowed *= max(1, 1/(math.Abs(want)+1e-300))
	}
	return want, allowed
}

func TestFunctionsStayWithinFourUlps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	draw := func(limit float64) float64 {
		x := [...]float64{
			special[random.IntN(len(special))], random.NormFloat64(), 30 * random.NormFloat64(),
			math.Exp(200 * random.NormFloat64()), 1 + 1e-3*random.NormFloat64(), 1e-5 * random.NormFloat64(),
		}[random.IntN(6)]
		if math.Abs(x) > limit {
			return random.Float64() * limit
		}
		return x
	}
	nativetest.EachGenerated(t, func(t *testing.T, isa native.ISA) {
		for op := graph.Add; op <= graph.Huber; op++ {
			if op == graph.Mod || op >= graph.And && op <= graph.Select {
				continue
			}
			g, limit := graph.New(), math.Inf(1)
			if op == graph.Sin || op == graph.Cos {
				limit = 1e8
			}
			spec := newSpec(g, []tape.Store{{Slot: 2, Value: g.Apply(op, []graph.Node{g.Own(0), g.Own(1)}[:op.Arity()]...)}}, 0)
			program := compile(t, spec, within(g, interval.Interval{Lo: -limit, Hi: limit, Flags: interval.Anything(interval.Moving).Flags}), isa)
			m := &tape.Memory{Frame: make([]float64, 3*stride)}
			for failures, round := 0, 0; round < 300 && failures < 3; round++ {
				for l := range 2 * stride {
					m.Frame[l] = draw(limit)
				}
				program.Run(m, stride)
				for l := range stride {
					x, y, got := m.Frame[l], m.Frame[stride+l], m.Frame[2*stride+l]
					if want, allowed := exact(op, x, y); ulps(got, want) > allowed && (op != graph.Pow || math.Abs(y) < 1e6 || math.Abs(math.Abs(x)-1) > 0.1) {
						failures++
						t.Errorf("op %d(%v, %v) = %v, want %v", op, x, y, got, want)
					}
				}
			}
		}
	})
}

// compareRandomProgram uses only operations that round alike on both back ends, so that any
// difference is a fault of scheduling, allocation or encoding.
func compareRandomProgram(t *testing.T, isa native.ISA, seed uint64) {
	random, g := rand.New(rand.NewPCG(seed, 2)), graph.New()
	const slots = 12
	var numbers, conditions []graph.Node
	for k := range slots {
		numbers = append(numbers, g.Own(k), g.Port(k), g.Const(float64(k)-2.5))
	}
	number := func() graph.Node { return numbers[random.IntN(len(numbers))] }
	conditions = append(conditions, g.Less(g.Own(0), g.Own(1)))
	condition := func() graph.Node { return conditions[random.IntN(len(conditions))] }
	for range 1 + random.IntN(600) {
		switch random.IntN(8) {
		case 0:
			conditions = append(conditions, g.Apply(graph.Less+graph.Op(random.IntN(3)), number(), number()))
		case 1:
			conditions = append(conditions, g.Apply(graph.And+graph.Op(random.IntN(2)), condition(), g.Not(condition())))
		case 2:
			numbers = append(numbers, g.Select(condition(), number(), number()))
		case 3:
			numbers = append(numbers, g.Apply([]graph.Op{graph.Neg, graph.Abs, graph.Floor, graph.Sqrt}[random.IntN(4)], number()))
		case 4: // exact, fused or not; only a product with one user is fused
			product := func() graph.Node { return g.Raw(graph.Mul, 0, g.Sign(number()), number()) }
			numbers = append(numbers, g.Add(product(), number()), g.Sub(number(), product()), g.Sub(product(), number()))
		default:
			numbers = append(numbers, g.Apply([]graph.Op{graph.Add, graph.Sub, graph.Min, graph.Max}[random.IntN(4)], number(), number()))
		}
	}
	var stores []tape.Store
	for _, slot := range random.Perm(5 * slots)[:1+random.IntN(5*slots)] {
		stores = append(stores, tape.Store{Slot: slot, Value: []graph.Node{number(), number(), condition()}[random.IntN(3)]})
	}
	spec := newSpec(g, stores, g.And(condition(), condition()))
	spec.Stride = []int{8, 24, stride, native.MaxStride}[random.IntN(4)]
	lanes := 1 + random.IntN(spec.Stride)
	fill := func(count int) []float64 {
		values := make([]float64, count)
		for k := range values {
			values[k] = random.NormFloat64()
			if random.IntN(20) == 0 {
				values[k] = special[random.IntN(17)]
			}
		}
		return values
	}
	start := tape.Memory{Frame: fill(5*slots*spec.Stride + 8), Data: fill(slots * spec.Stride), Uniform: fill(slots)}
	if fault := compareWithTape(t, isa, spec, start, lanes); fault != "" {
		t.Fatalf("seed %d: %s", seed, fault)
	}
}

// compareWithTape describes the first difference, in the lanes run or past the frame's last whole slot.
func compareWithTape(t *testing.T, isa native.ISA, spec *tape.Spec, start tape.Memory, lanes int) (fault string) {
	got, want := start, start
	got.Frame, want.Frame = slices.Clone(start.Frame), slices.Clone(start.Frame)
	wantFlag := tape.Compile(spec).Run(&want, lanes)
	program := compile(t, spec, within(spec.Graph, interval.Anything(interval.Moving)), isa)
	if gotFlag := program.Run(&got, lanes); gotFlag != wantFlag {
		return fmt.Sprintf("flag %v, want %v", gotFlag, wantFlag)
	}
	for at := range got.Frame {
		slot, lane := at/spec.Stride, at%spec.Stride
		if (lane < lanes || slot == len(got.Frame)/spec.Stride) && ulps(got.Frame[at], want.Frame[at]) != 0 {
			return fmt.Sprintf("slot %d lane %d is %v, want %v", slot, lane, got.Frame[at], want.Frame[at])
		}
	}
	return ""
}

func TestRandomProgramsMatchTheTape(t *testing.T) {
	nativetest.EachGenerated(t, func(t *testing.T, isa native.ISA) {
		for seed := range uint64(*programs) {
			compareRandomProgram(t, isa, seed)
		}
	})
}

func FuzzGeneratedCode(f *testing.F) {
	f.Add(uint64(1 << 40))
	f.Fuzz(func(t *testing.T, seed uint64) {
		nativetest.EachGenerated(t, func(t *testing.T, isa native.ISA) { compareRandomProgram(t, isa, seed) })
	})
}

// Its slots, constants, spills and jump all lie further off than one arm64 instruction reaches.
func TestAHugeProgramMatchesTheTape(t *testing.T) {
	const slots, terms = 9000, 40_000
	random, g := rand.New(rand.NewPCG(5, 6)), graph.New()
	parts, total := make([]graph.Node, terms), g.Own(0)
	for k := range parts {
		shifted := g.Add(g.Own(random.IntN(slots)), g.Const(random.Float64()))
		parts[k] = g.Apply(graph.Max, shifted, g.Port(random.IntN(2*slots)))
		total = g.Add(total, parts[k])
	}
	for _, part := range parts { // each has waited until now
		total = g.Sub(part, total)
	}
	spec := newSpec(g, []tape.Store{{Slot: slots - 1, Value: total}}, 0)
	spec.Stride = native.MaxStride
	values := make([]float64, slots*spec.Stride)
	for k := range values {
		values[k] = random.NormFloat64()
	}
	nativetest.EachGenerated(t, func(t *testing.T, isa native.ISA) {
		if fault := compareWithTape(t, isa, spec, tape.Memory{Frame: values, Data: values, Uniform: values}, 19); fault != "" {
			t.Error(fault)
		}
	})
}

func TestUnboundedAnglesAreLeftToTheTape(t *testing.T) {
	g := graph.New()
	spec := newSpec(g, []tape.Store{{Slot: 1, Value: g.Apply(graph.Sin, g.Own(0))}}, 0)
	if native.Compile(spec, within(g, interval.Action(0, 1e300)), native.Best()) != nil {
		t.Error("generated a sine whose argument it cannot reduce")
	}
}
