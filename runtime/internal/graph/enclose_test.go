package graph_test

import (
	"flag"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/native"
	"github.com/bestreply/bestreply/runtime/internal/native/nativetest"
)

var draws = flag.Int("draws", 800, "random operands for each operation that is held to math/big")

var landmarks = []float64{
	0, 1, 2, 3, 0.5, 0.25, 10, 1 / math.E, math.Ln2, math.Pi / 2, math.Pi, 3 * math.Pi / 2, 1e6 * math.Pi, 27, 355, 372, 709.5, 709.782712893384, 745,
	5e-324, 0x1p-1022, 0x1p-537, 0x1p512, 1e-200, 1e200, 1 << 53, math.MaxFloat64,
}

// anyNumber draws a finite number of any size, often at or near one where some operation is delicate.
func anyNumber(random *rand.Rand) float64 {
	landmark := landmarks[random.IntN(len(landmarks))]
	x := [...]float64{
		landmark, landmark * (1 + math.Ldexp(random.NormFloat64(), -random.IntN(54))), float64(random.IntN(40)) / 4,
		random.NormFloat64(), 10 * random.NormFloat64(), 750 * random.Float64(), math.Ldexp(random.Float64(), random.IntN(2100)-1075),
	}[random.IntN(7)]
	return math.Copysign(min(math.Abs(x), math.MaxFloat64), random.Float64()-0.35)
}

// around draws a range that holds x, often as an end.
func around(random *rand.Rand, x float64) interval.Interval {
	end := func(side float64) float64 {
		return [...]float64{x, x, math.Nextafter(x, side), math.Nextafter(x, side), anyNumber(random), side}[random.IntN(6)]
	}
	return interval.Action(min(x, end(math.Inf(-1))), max(x, end(math.Inf(1))))
}

// backEnds compiles a function of two coordinates in every way that this machine can.
func backEnds(g *graph.Graph, root graph.Node) func(x, y float64) []float64 {
	ranges := g.Ranges(func(n graph.Node) (interval.Interval, bool) {
		if g.Op(root) == graph.Sin || g.Op(root) == graph.Cos {
			return interval.Action(-1e9, 1e9), g.Op(n) == graph.Own
		}
		return interval.Anything(interval.Moving), g.Op(n) == graph.Own
	})
	var functions []*kernel.Function
	for _, isa := range native.Available() {
		functions = append(functions, kernel.CompileFor(kernel.Backend{ISA: isa, Always: true}.For(0), g, []graph.Node{g.Own(0), g.Own(1)}, []graph.Node{root}, 8, ranges).Bind(nil))
	}
	return func(x, y float64) (values []float64) {
		for _, f := range functions {
			f.In(0)[0], f.In(1)[0] = x, y
			f.Run(1)
			values = append(values, f.Out(0)[0])
		}
		return values
	}
}

func eachOperation(test func(op graph.Op, compute func(x, y float64) []float64, draw func() (x, y float64), random *rand.Rand)) {
	for op := graph.Add; op <= graph.Huber; op++ {
		if op >= graph.And && op <= graph.Select {
			continue
		}
		g, random := graph.New(), rand.New(rand.NewPCG(uint64(op), 5))
		draw := func() (x, y float64) {
			x, y = anyNumber(random), anyNumber(random)
			if op == graph.Sin || op == graph.Cos {
				x = math.Mod(x, 1e9)
			}
			if op == graph.LogAddExp && x < 0 && x > -700 && random.IntN(2) == 0 { // the result cancels
				y = math.Log(-math.Expm1(x))
			}
			return x, y
		}
		test(op, backEnds(g, g.Apply(op, []graph.Node{g.Own(0), g.Own(1)}[:op.Arity()]...)), draw, random)
	}
}

// fault says what an enclosure gets wrong about a true value and the computed ones, or nothing.
func fault(z interval.Interval, want *big.Float, computed []float64) string {
	switch {
	case !(z.Lo <= z.Hi):
		return "is no range"
	case z.Has(interval.Partial) && !z.Has(interval.Undefined), z.Has(interval.Infinite) && z.Magnitude() < math.Inf(1):
		return "has flags that cannot be"
	case want == nil && !z.Has(interval.Partial):
		return "is not Partial"
	case want != nil && want.IsInf() && !z.Has(interval.Infinite):
		return "is not Infinite"
	case want != nil && (want.Cmp(exactly(z.Lo)) < 0 || want.Cmp(exactly(z.Hi)) > 0):
		return "misses the true value"
	}
	for _, value := range computed {
		switch {
		case math.IsNaN(value) != (want == nil):
			return "is computed as NaN, or should be"
		case want != nil && !z.Contains(value):
			return "misses a computed value"
		case want != nil && math.IsInf(value, 0) && !want.IsInf() && !z.Has(interval.Overflow):
			return "has no Overflow"
		}
	}
	return ""
}

func TestEnclosuresHoldTrueAndComputedValues(t *testing.T) {
	nativetest.ReportSkipped(t)
	eachOperation(func(op graph.Op, compute func(x, y float64) []float64, draw func() (x, y float64), random *rand.Rand) {
		for range *draws {
			x, y := draw()
			want, computed := trueValue(op, x, y), compute(x, y)
			for range 12 {
				a, b := around(random, x), around(random, y)
				if z := op.Enclose(a, b); fault(z, want, computed) != "" {
					t.Errorf("op %d(%v, %v) = %v, computed %v: over %v and %v, %v %s", op, x, y, want, computed, a, b, z, fault(z, want, computed))
					return
				}
			}
		}
	})
}

func TestFixedPowersHoldTrueAndComputedValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 6))
	for _, p := range []float64{2, 3, 4, 5, 7, 16, 17, 100, 3001, -1, -2, -3, -16, -41, 0.5, 1.5, 0.7, 3.3, -0.3, -2.5, 15.5, 1e-20, 1e17} {
		g := graph.New()
		compute := backEnds(g, g.Power(g.Own(0), p))
		for range *draws / 4 {
			x := anyNumber(random) + 0
			want, computed := trueValue(graph.Pow, x, p), compute(x, 0)
			for range 12 {
				a := around(random, x)
				if z := graph.Pow.Enclose(a, interval.Point(p)); fault(z, want, computed) != "" {
					t.Fatalf("%v^%v = %v, computed %v: over %v, %v %s", x, p, want, computed, a, z, fault(z, want, computed))
				}
			}
		}
	}
}

// The enclosures allow twice this error.
func TestFunctionsErrByAtMostFourUlps(t *testing.T) {
	nativetest.ReportSkipped(t)
	eachOperation(func(op graph.Op, compute func(x, y float64) []float64, draw func() (x, y float64), _ *rand.Rand) {
		if op <= graph.Pow || op == graph.LogAddExp { // their errors have other bounds
			return
		}
		worst := 0.0 // shown by go test -v
		for range *draws {
			x, y := draw()
			want := trueValue(op, x, y)
			if want == nil || math.IsInf(rounded(want), 0) {
				continue
			}
			unit := plus(times(size(want), exactly(0x1p-52)), exactly(2*5e-324))
			if op == graph.Sin || op == graph.Cos {
				unit = plus(unit, exactly(0x1p-100*math.Abs(x)+0x1p-53*graph.Truth(math.Abs(x) >= 1<<29)))
			}
			for isa, value := range compute(x, y) {
				if math.IsNaN(value) {
					t.Fatalf("back end %d: op %d(%v, %v) is NaN", isa, op, x, y)
				}
				ulps := rounded(over(size(minus(exactly(value), want)), unit))
				worst = max(worst, ulps)
				if ulps > 4 {
					t.Errorf("back end %d: op %d(%v, %v) = %v, which is %.3g ulps from %v", isa, op, x, y, value, ulps, want)
					return
				}
			}
		}
		t.Logf("op %d: %.2f ulps", op, worst)
	})
}

// Infinite operands have no reference in math/big, so floats stand in.
func TestEnclosuresHoldWhatInfinitiesGive(t *testing.T) {
	eachOperation(func(op graph.Op, _ func(x, y float64) []float64, draw func() (x, y float64), random *rand.Rand) {
		for range 4 * *draws {
			x, y := draw()
			operands, ranges := [2]float64{x, y}, [2]interval.Interval{}
			for k := range operands {
				if k == 0 && op.Arity() == 1 || random.IntN(2) == 0 {
					operands[k] = math.Inf(random.IntN(2) - 1)
				}
				ranges[k] = interval.Hull(around(random, operands[k]), interval.Point(operands[k]))
			}
			value, z := op.Evaluate(operands[0], operands[1]), op.Enclose(ranges[0], ranges[1])
			overflows := operands == [2]float64{x, y} || op == graph.Huber && operands[0] == x
			held := z.Contains(value) && (!math.IsInf(value, 0) || z.Has(interval.Infinite) || overflows)
			if math.IsNaN(value) {
				held = z.Has(interval.Partial) && z.Has(interval.Undefined)
			}
			if !held || !(z.Lo <= z.Hi) {
				t.Errorf("op %d%v = %v, but over %v it is %v", op, operands, value, ranges, z)
				return
			}
		}
	})
}

func TestFixedDataGiveTheFloatResultUnlessItOverflows(t *testing.T) {
	point := interval.Point
	huge := graph.Exp.Enclose(point(1000), point(1000))
	if !(huge.Lo > 1e308 && huge.Lo <= math.MaxFloat64) || !huge.Has(interval.Overflow) || huge.Has(interval.Infinite) {
		t.Errorf("exp(1000) is %v", huge)
	}
	if z := graph.Add.Enclose(graph.Min.Enclose(huge, point(3)), point(1)); !z.Fixed() || !z.Has(interval.Overflow) {
		t.Errorf("min(exp(1000), 3) + 1 is %v", z)
	}
	if z := graph.Div.Enclose(point(1), point(3)); z != point(1.0/3) {
		t.Errorf("1/3 is %v", z)
	}
	if z := graph.Div.Enclose(point(1), point(0)); z != point(math.Inf(1)) {
		t.Errorf("1/0 is %v", z)
	}
}

func TestSlopesKeepTheirPrecisionInTheTails(t *testing.T) {
	for op, scale := range map[graph.Op]float64{graph.Sigmoid: 1, graph.Tanh: 2} {
		g := graph.New()
		derivatives := g.Derivatives(g.Apply(op, g.Own(0)), g.Own(0), 3, nil)
		for order, n := range derivatives {
			for _, x := range []float64{-300, -50, 50, 300} {
				want := scale * scale * math.Exp(-scale*math.Abs(x)) * math.Pow(-math.Copysign(scale, x), float64(order))
				for _, got := range backEnds(g, n)(x, 0) {
					if !(math.Abs(got/want-1) < 1e-14) {
						t.Errorf("op %d, derivative %d at %v: got %v, want %v", op, order+1, x, got, want)
					}
				}
			}
		}
	}
}
