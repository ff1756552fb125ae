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

// Each term is (y − centre)² − weight·sqrt(y), whose slope at the bound 0 has no limit.
func TestDescentIsNotHeldByAnEndlessSlopeOnABound(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 1))
	slope := func(y, centre, weight float64) float64 { return 2*(y-centre) - weight/2/math.Sqrt(max(y, 1e-100)) }
	for trial := range 300 {
		count, weight := 1+random.IntN(100), 0.03+random.Float64()/3
		d, centres, gradient := argmin.NewDescent(count), make([]float64, count), make([]float64, count)
		for k := range centres {
			centres[k], d.X[k], d.Hi[k], d.Unit[k] = random.NormFloat64(), max(random.NormFloat64()+float64(trial%3), 0), 30, 1
		}
		d.Start(1e-9)
		for more := true; more; {
			value := 0.0
			for k, y := range d.X {
				value, gradient[k] = value+(y-centres[k])*(y-centres[k])-weight*math.Sqrt(y), slope(y, centres[k], weight)
			}
			more = d.Next(value, gradient)
		}
		least := 0.0
		for _, centre := range centres {
			y := 0.0
			for step := 16.0; step > 1e-14; step /= 2 {
				if slope(y+step, centre, weight) < 0 {
					y += step
				}
			}
			least += (y-centre)*(y-centre) - weight*math.Sqrt(y)
		}
		if d.Value > least+1e-7 {
			t.Fatalf("trial %d, %d variables: ended %v above the least", trial, count, d.Value-least)
		}
	}
}
