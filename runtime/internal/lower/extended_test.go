package lower

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func (x extended) big() *big.Float {
	return new(big.Float).SetMantExp(big.NewFloat(x.mantissa), int(x.exponent.Int64()))
}

func TestExtendedArithmeticRoundsAsBigFloatsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		exponent := random.Int64N(20_000) - 10_000
		x := scaled(random.NormFloat64(), big.NewInt(exponent))
		y := scaled(random.NormFloat64(), big.NewInt(exponent+random.Int64N(1<<random.IntN(14))))
		for name, pair := range map[string][2]*big.Float{
			"sum":      {x.add(y).big(), new(big.Float).Add(x.big(), y.big())},
			"product":  {x.mul(y).big(), new(big.Float).Mul(x.big(), y.big())},
			"quotient": {x.div(y).big(), new(big.Float).Quo(x.big(), y.big())},
		} {
			if pair[0].Cmp(pair[1]) != 0 {
				t.Fatalf("the %s of %v and %v is %v, want %v", name, x.big(), y.big(), pair[0], pair[1])
			}
		}
		if x.less(y) != (x.big().Cmp(y.big()) < 0) {
			t.Fatalf("%v < %v is %v", x.big(), y.big(), x.less(y))
		}
	}
}

func TestExtendedFunctionsKeepTheirIdentities(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		z := math.Ldexp(random.Float64()+1, 10+random.IntN(1<<random.IntN(10))) * float64(1-2*random.IntN(2))
		x, half := extend(z).exp(), extend(z/2).exp()
		for name, ratio := range map[string]extended{
			"log":    x.log().div(extend(z)),
			"square": half.mul(half).div(x),
			"root":   x.sqrt().div(half),
			"power":  x.pow(extend(-0.5)).mul(half),
		} {
			if !(math.Abs(ratio.float()-1) < 2e-15) {
				t.Fatalf("%s of exp(%v) is off by the factor %v", name, z, ratio.float())
			}
		}
	}
}
