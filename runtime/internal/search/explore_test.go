package search_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/bestreply/bestreply/runtime/internal/search"
)

// Each function is of the offset from its one global minimiser, where it is 0.
var blackBoxes = map[string]func(u, v float64) float64{
	"bowl":         func(u, v float64) float64 { return u*u + 3*v*v + u*v },
	"thin valley":  func(u, v float64) float64 { return 100*(u-v)*(u-v) + (u+v)*(u+v) },
	"Rosenbrock":   func(u, v float64) float64 { return 100*(v-u*u-2*u)*(v-u*u-2*u) + u*u },
	"kinks":        func(u, v float64) float64 { return math.Abs(u) + 2*math.Abs(v) },
	"oblique kink": func(u, v float64) float64 { return 2*math.Abs(u-v) + (u+v)*(u+v) },
	"two wells":    func(u, v float64) float64 { return min(u*u+v*v, (u-1.5)*(u-1.5)+(v+1)*(v+1)+0.1) },
	"plateau":      func(u, v float64) float64 { return min(u*u+v*v, 0.5) },
	"NaN region":   func(u, v float64) float64 { return u*u + v*v + 0*math.Sqrt(u+0.3) },
	"wall": func(u, v float64) float64 {
		if u < 0 {
			return math.Inf(1)
		}
		return u + v*v
	},
}

func TestMinimizeFindsKnownMinima(t *testing.T) {
	for name, f := range blackBoxes {
		t.Run(name, func(t *testing.T) {
			eachSeed(t, func(t *testing.T, random *rand.Rand) {
				unit, scale := pick(random, 1, 1e-9, 1e9), pick(random, 1, 1e-9, 1e9)
				side := search.Side{Lo: -2 * unit, Hi: 2 * unit, Unit: unit}
				domain, centre := search.Domain{side, side}, []float64{between(random, -1.5, 1.5), between(random, -1.5, 1.5)}
				value := func(x []float64) float64 {
					if !contains(domain, x) {
						t.Fatalf("%v is outside the domain", x)
					}
					return scale * f(x[0]/unit-centre[0], x[1]/unit-centre[1])
				}
				found := search.Minimize(search.Function{Value: value, Descents: 6, Noise: 1e-15}, domain, goal(3000), []float64{0, 0})
				if !(found.Value <= 1e-6*scale) || found.Value != value(found.Point) {
					t.Errorf("in units of %v and scaled by %v, the least value is %v at %v, want 0 at %v", unit, scale, found.Value, found.Point, centre)
				}
				if found.Status != search.Searched || !math.IsInf(found.Lower, -1) {
					t.Errorf("samples prove nothing, but the status is %v and the bound %v", found.Status, found.Lower)
				}
			})
		})
	}
}

func TestMinimizeCallsOnlyMembers(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		domain := draw(random, 1+random.IntN(3), anySide)
		centre := pointIn(random, domain)
		value := func(point []float64) (squares float64) {
			if !contains(domain, point) {
				t.Fatalf("%v is outside %v", point, domain)
			}
			for k, x := range point {
				squares += (x - centre[k]) * (x - centre[k])
			}
			return squares
		}
		found := search.Minimize(search.Function{Value: value, Descents: 6, Noise: 1e-15}, domain, goal(3000), pointIn(random, domain))
		if !(found.Value <= 1e-9) {
			t.Errorf("on %v the least value is %v at %v, want 0 at %v", domain, found.Value, found.Point, centre)
		}
	})
}

func TestDescentsAlongKinksLeaveCallsForThePolish(t *testing.T) {
	side := search.Side{Lo: -2, Hi: 2, Unit: 1}
	value := func(x []float64) float64 { return blackBoxes["kinks"](x[0]+0.991, x[1]-0.778) }
	found := search.Minimize(search.Function{Value: value, Descents: 6, Noise: 1e-15}, search.Domain{side, side}, goal(3000), []float64{0, 0})
	if !(found.Value <= 1e-6) {
		t.Errorf("the least value is %v at %v, want 0", found.Value, found.Point)
	}
}
