package graph_test

import (
	"math"
	"math/big"
	"testing"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// exponentials lists formulas of z whose parts leave the range of floats long before they do.
func exponentials(g *graph.Graph) map[string]graph.Node {
	z, k := g.Own(0), g.Const
	exp := func(rate float64) graph.Node { return g.Apply(graph.Exp, g.Scale(rate, z)) }
	log := func(n graph.Node) graph.Node { return g.Apply(graph.Log, n) }
	logistic, three := g.Add(k(1), exp(1)), g.Add(g.Add(k(2), exp(1)), g.Scale(3, exp(0.99)))
	sinh, cosh := g.Sub(g.Apply(graph.Expm1, z), g.Apply(graph.Expm1, g.Neg(z))), g.Add(exp(1), exp(-1))
	return map[string]graph.Node{
		"softplus":       log(logistic),
		"log1p":          g.Apply(graph.Log1p, exp(1)),
		"log2":           g.Apply(graph.Log2, three),
		"log cosh":       g.Apply(graph.Log10, g.Div(cosh, k(2))),
		"logistic":       g.Div(k(1), g.Add(k(1), exp(-1))),
		"reciprocal":     g.Power(logistic, -1),
		"share":          g.Div(exp(1), logistic),
		"signed share":   g.Div(g.Mul(g.Sub(z, k(3)), exp(1)), three),
		"outside share":  g.Div(k(5), three),
		"foreign share":  g.Div(exp(0.995), three),
		"log share":      log(g.Div(exp(1), three)),
		"density":        g.Div(exp(1), g.Power(logistic, 2)),
		"tanh":           g.Div(sinh, cosh),
		"small power":    g.Power(logistic, 0.01),
		"moving weight":  log(g.Add(g.Add(k(1), g.Power(z, 2)), exp(1))),
		"another base":   g.Div(k(1), g.Add(k(1), g.Apply(graph.Pow, k(10), g.Scale(0.5, z)))),
		"signed term":    log(g.Add(g.Apply(graph.Sigmoid, z), g.Add(g.Sub(g.Power(z, 2), k(0.5)), exp(1)))),
		"difference":     g.Div(z, g.Sub(exp(1), k(1))),
		"coth":           g.Div(cosh, sinh),
		"log of sigmoid": log(g.Apply(graph.Sigmoid, z)),
	}
}

func overRange(g *graph.Graph, lo, hi float64) graph.Ranges {
	return g.Ranges(func(n graph.Node) (interval.Interval, bool) { return interval.Action(lo, hi), g.Op(n) == graph.Own })
}

// bigValue evaluates the operations that exponentials uses.
func bigValue(g *graph.Graph, n graph.Node, z *big.Float) *big.Float {
	if value, ok := g.Value(n); ok {
		return exactly(value)
	} else if g.Op(n) == graph.Own {
		return z
	}
	args := g.Args(n)
	a, b := bigValue(g, args[0], z), one
	if len(args) == 2 {
		b = bigValue(g, args[1], z)
	}
	if binary := map[graph.Op]func(a, b *big.Float) *big.Float{graph.Add: plus, graph.Sub: minus, graph.Mul: times, graph.Div: over}[g.Op(n)]; binary != nil {
		return binary(a, b)
	}
	return map[graph.Op]func(*big.Float) *big.Float{
		graph.Neg: negated, graph.Exp: bigExp, graph.Expm1: bigExpm1, graph.Log: bigLog, graph.Log1p: bigLog1p, graph.Sigmoid: bigSigmoid,
		graph.Log2:  func(a *big.Float) *big.Float { return over(bigLog(a), ln2) },
		graph.Log10: func(a *big.Float) *big.Float { return over(bigLog(a), ln10) },
		graph.Pow:   func(a *big.Float) *big.Float { return bigExp(times(b, bigLog(size(a)))) }, // negatives are only squared
	}[g.Op(n)](a)
}

// bigDerivative is a central difference, with digits to spare.
func bigDerivative(g *graph.Graph, n graph.Node, z *big.Float, order int) *big.Float {
	if order == 0 {
		return bigValue(g, n, z)
	}
	step := exactly(0x1p-40)
	return over(minus(bigDerivative(g, n, plus(z, step), order-1), bigDerivative(g, n, minus(z, step), order-1)), times(two, step))
}

func TestStabilizedFormulasAreRightWithThreeDerivatives(t *testing.T) {
	g := graph.New()
	for name, formula := range exponentials(g) {
		for _, reach := range []float64{140, 260, 2000} { // the first leaves most as they are
			ranges := overRange(g, -reach, reach)
			stable := g.Stabilizer(ranges)(formula)
			for order, n := range append([]graph.Node{stable}, g.Derivatives(stable, g.Own(0), 3, ranges)...) {
				compute := backEnds(g, n)
				for _, z := range []float64{-reach, -0.4 * reach, -2, 0.3, 30, 0.4 * reach, reach} {
					want := rounded(bigDerivative(g, formula, exactly(z), order))
					for _, got := range compute(z, 0) {
						if !(math.Abs(got-want) < 1e-11*max(1, math.Abs(want))) {
							t.Errorf("%s within %v, derivative %d at %v: got %v, want %v", name, reach, order, z, got, want)
						}
					}
				}
			}
		}
	}
}

func TestStabilizedFormulasAreFiniteFarOut(t *testing.T) {
	g := graph.New()
	ranges := overRange(g, math.Inf(-1), math.Inf(1))
	for name, formula := range exponentials(g) {
		if name == "small power" { // it overflows itself
			continue
		}
		stable := g.Stabilizer(ranges)(formula)
		for order, n := range append([]graph.Node{stable}, g.Derivatives(stable, g.Own(0), 3, ranges)...) {
			compute := backEnds(g, n)
			for _, z := range []float64{-1e100, -1e17, 1e17, 1e100} {
				for _, got := range compute(z, 0) {
					if math.IsNaN(got - got) {
						t.Errorf("%s, derivative %d at %v: got %v", name, order, z, got)
					}
				}
			}
		}
	}
}

func TestModerateRangesChangeNothing(t *testing.T) {
	g := graph.New()
	formulas := exponentials(g)
	nodes := g.Size()
	for name, formula := range formulas {
		if g.Stabilizer(overRange(g, -80, 80))(formula) != formula || g.Size() != nodes {
			t.Errorf("%s was rewritten", name)
		}
	}
}

// exponential is a random expression of the operations that the stabilizer looks into.
func (tr *trial) exponential(depth int) graph.Node {
	number := tr.Const(float64(tr.random.IntN(9)-2) / 2)
	if depth == 0 {
		x := tr.variables[tr.random.IntN(2)]
		exp := tr.Apply(graph.Exp, tr.Mul(number, x))
		return [...]graph.Node{number, x, exp, exp, exp, tr.Apply(graph.Expm1, x), tr.Apply(graph.Sigmoid, x)}[tr.random.IntN(7)]
	}
	a, b := tr.exponential(depth-1), tr.exponential(tr.random.IntN(depth))
	switch op := [...]graph.Op{graph.Add, graph.Add, graph.Sub, graph.Mul, graph.Div, graph.Div, graph.Pow, graph.Neg, graph.Log, graph.Log1p}[tr.random.IntN(10)]; op {
	case graph.Pow:
		return tr.Apply(op, a, number)
	default:
		return tr.Apply(op, []graph.Node{a, b}[:op.Arity()]...)
	}
}

func TestStabilizingKeepsValues(t *testing.T) {
	compared := 0
	eachTrial(func(seed uint64, tr *trial) {
		formula := tr.exponential(3)
		stable := tr.Stabilizer(overRange(tr.Graph, -2000, 2000))(formula)
		if stable == formula || !tr.tame(formula) || tr.ranges()(formula).Has(interval.Overflow) {
			return
		}
		f := tr.sample(formula, stable)
		for l := corners; l < lanes; l++ {
			compared++
			if want, got := f.Out(0)[l], f.Out(1)[l]; !(math.Abs(got-want) < 1e-7) {
				t.Fatalf("seed %d: got %v, want %v", seed, got, want)
			}
		}
	})
	if compared < 10_000 {
		t.Errorf("only %d values were compared", compared)
	}
}
