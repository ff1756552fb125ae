package argmin_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
)

// The least of a·(y − centre)² + b·|y − kink| is the centre, moved toward the kink by b/2a at most.
func TestDescentFindsMinimaOnAndBesideAKink(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		a, b, centre, kink := 0.1+5*random.Float64(), 3*random.Float64(), random.NormFloat64(), random.NormFloat64()
		want := min(max(kink, centre-b/2/a), centre+b/2/a)
		d := argmin.NewDescent(1)
		d.X[0], d.Lo[0], d.Hi[0], d.Unit[0] = random.NormFloat64(), -10, 10, 1
		d.Start(1e-11)
		for more := true; more; {
			y := d.X[0]
			more = d.Next(a*(y-centre)*(y-centre)+b*math.Abs(y-kink), []float64{2*a*(y-centre) + math.Copysign(b, y-kink)})
		}
		if math.Abs(d.X[0]-want) > 1e-8 || d.Failed {
			t.Fatalf("%v(y − %v)² + %v|y − %v|: got %v, want %v", a, centre, b, kink, d.X[0], want)
		}
	}
}
