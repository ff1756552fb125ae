package graph_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/native/nativetest"
)

// excessByQuadrature integrates f over the standard outcomes at which centre + spread·outcome is above 0.
func excessByQuadrature(op graph.Op, centre, spread float64, f func(outcome float64) float64) float64 {
	reach, density := 12.0, distuv.UnitNormal.Prob
	if op == graph.UniformExcess {
		reach, density = 1, func(float64) float64 { return 0.5 }
	}
	from := max(-centre/spread, -reach)
	if from >= reach {
		return 0
	}
	return quad.Fixed(func(z float64) float64 { return f(z) * density(z) }, from, reach, 100, nil, 0)
}

func TestMeanExcessesAgreeWithQuadrature(t *testing.T) {
	nativetest.ReportSkipped(t)
	for _, op := range []graph.Op{graph.UniformExcess, graph.NormalExcess} {
		g, random := graph.New(), rand.New(rand.NewPCG(uint64(op), 7))
		operands := []graph.Node{g.Own(0), g.Own(1)}
		mean := g.Apply(op, operands...)
		slopes := g.Dense(g.Exact(operands)(mean), 2)
		values, inCentre, inSpread := backEnds(g, mean), backEnds(g, slopes[0]), backEnds(g, slopes[1])
		for range *draws {
			spread := math.Exp(8 * random.NormFloat64())
			centre := spread * random.NormFloat64() * math.Exp(3*random.NormFloat64())
			check := func(what string, computed []float64, size float64, f func(float64) float64) {
				want := excessByQuadrature(op, centre, spread, f)
				for _, got := range computed {
					if !(math.Abs(got-want) <= 1e-12*size) {
						t.Fatalf("op %d(%v, %v): %s is %v, want %v", op, centre, spread, what, got, want)
					}
				}
			}
			check("the value", values(centre, spread), spread+max(centre, 0), func(z float64) float64 { return centre + spread*z })
			check("the slope in the centre", inCentre(centre, spread), 1, func(float64) float64 { return 1 })
			check("the slope in the spread", inSpread(centre, spread), 1, func(z float64) float64 { return z })
			z := op.Enclose(around(random, centre), interval.Action(spread, spread*float64(1+random.IntN(2))))
			for _, got := range values(centre, spread) {
				if !z.Contains(got) {
					t.Fatalf("op %d(%v, %v) = %v is outside %v", op, centre, spread, got, z)
				}
			}
		}
	}
}
