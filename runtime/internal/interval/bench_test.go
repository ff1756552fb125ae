package interval_test

import (
	"math/rand/v2"
	"testing"

	"github.com/bestreply/bestreply/runtime/internal/interval"
)

var sink interval.Interval

func BenchmarkArithmetic(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	var signed, positive [1 << 14]interval.Interval
	for k := range signed {
		lo, width := random.NormFloat64(), random.Float64()/4
		signed[k], positive[k] = interval.Action(lo, lo+width), interval.Action(lo*lo+0.1, lo*lo+0.1+width)
	}
	power := func(p float64) func(x, _ interval.Interval) interval.Interval {
		exponent := interval.Point(p)
		return func(x, _ interval.Interval) interval.Interval { return interval.Pow(x, exponent) }
	}
	for _, c := range []struct {
		name     string
		apply    func(x, y interval.Interval) interval.Interval
		operands *[len(signed)]interval.Interval
	}{
		{"add", interval.Add, &signed},
		{"mul", interval.Mul, &signed},
		{"mul-positive", interval.Mul, &positive},
		{"div", interval.Div, &positive},
		{"square", power(2), &signed},
		{"cube", power(3), &signed},
		{"reciprocal", power(-1), &positive},
		{"root", power(0.5), &positive},
		{"power", power(0.7), &positive},
		{"pow", interval.Pow, &positive},
	} {
		b.Run(c.name, func(b *testing.B) {
			for k := range uint(b.N) {
				sink = c.apply(c.operands[k%uint(len(signed))], c.operands[(k+7)%uint(len(signed))])
			}
		})
	}
}
