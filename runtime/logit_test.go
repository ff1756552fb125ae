package runtime_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

// A logitSeller prices two products for some types of consumer. A type that likes high prices, or types that
// differ much, give the profit several peaks.
type logitSeller struct {
	quality, unitCost, highest []float64
	thrift, weights            []float64
}

func (s logitSeller) profit(p ...float64) (total float64) {
	for r, thrift := range s.thrift {
		first, second := math.Exp(s.quality[0]-thrift*p[0]), math.Exp(s.quality[1]-thrift*p[1])
		total += s.weights[r] * ((p[0]-s.unitCost[0])*first + (p[1]-s.unitCost[1])*second) / (1 + first + second)
	}
	return total
}

func (s logitSeller) check(t *testing.T, wantProof bool) {
	p := newProbe(t, fmt.Sprintf(`param thrift = %s
param weights = %s
player seller
  action p[2] in [0, %s]
  payoff sum(r in 1..len(thrift), weights[r]*dot(p - %s, logit_shares(p, %s, thrift[r])))
`, literal(s.thrift), literal(s.weights), literal(s.highest), literal(s.unitCost), literal(s.quality)))
	found := s.profit(p.list("equilibrium.p")...)
	const steps = 40
	for a := range steps + 1 {
		for b := range steps + 1 {
			if other := s.profit(s.highest[0]*float64(a)/steps, s.highest[1]*float64(b)/steps); !(other <= found+1e-9*math.Abs(found)) {
				t.Fatalf("the reply earns %v, and a point of the grid %v", found, other)
			}
		}
	}
	if wantProof && p.number(`equilibrium.basis == "proved" ? 1 : 0`) != 1 {
		t.Error("the reply is not proved")
	}
}

func newLogitSeller(random *rand.Rand) logitSeller {
	draw := func(lo, hi float64) []float64 {
		return listOf(2, func(int) float64 { return between(random, lo, hi) })
	}
	return logitSeller{quality: draw(-3, 8), unitCost: draw(0, 4), highest: draw(1, 30)}
}

func TestLogitRepliesSurviveBruteForce(t *testing.T) {
	eachSeed(t, 2, func(t *testing.T, random *rand.Rand) {
		s := newLogitSeller(random)
		s.thrift, s.weights = []float64{between(random, -0.5, 3)}, []float64{pick(random, 1, 1e-9, 1e9, -1)}
		s.check(t, s.thrift[0] > 0 && s.weights[0] > 0)
	})
}

// So many types put branch and bound out of reach.
func TestMixedLogitRepliesSurviveBruteForce(t *testing.T) {
	eachSeed(t, 10, func(t *testing.T, random *rand.Rand) {
		s, rich := newLogitSeller(random), between(random, 0.02, 0.3)
		s.thrift = listOf(1500, func(int) float64 {
			if random.Float64() < rich {
				return between(random, 0.25, 0.3)
			}
			return between(random, 2, 2.5)
		})
		s.weights = listOf(len(s.thrift), func(int) float64 { return between(random, 0.5, 1) })
		s.check(t, false)
	})
}
