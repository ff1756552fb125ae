package tape

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/graph"
)

func bits(x float64) uint64 { return math.Float64bits(x) }

// pick selects through the bits: a condition that varies by lane would defeat branch prediction.
func pick(holds bool, a, b float64) float64 {
	chosen, other := bits(b), bits(a)
	if holds {
		chosen = other
	}
	return math.Float64frombits(chosen)
}

func truth(holds bool) float64 { return pick(holds, 1, 0) }

func choose(to, conditions, a, b []float64) {
	conditions, a, b = conditions[:len(to)], a[:len(to)], b[:len(to)]
	for l := range to {
		to[l] = pick(bits(conditions[l]) != 0, a[l], b[l])
	}
}

// productAndSum runs a fused instruction. The conversions keep the product rounded by itself, so
// that fusing changes no result.
func productAndSum(op graph.Op, to, a, b, c []float64) {
	a, b, c = a[:len(to)], b[:len(to)], c[:len(to)]
	switch op {
	case mulAdd:
		for l := range to {
			to[l] = float64(a[l]*b[l]) + c[l]
		}
	case mulSub:
		for l := range to {
			to[l] = float64(a[l]*b[l]) - c[l]
		}
	case subMul:
		for l := range to {
			to[l] = c[l] - float64(a[l]*b[l])
		}
	default:
		for l := range to {
			to[l] = float64(a[l]*b[l]) * c[l]
		}
	}
}

// apply has loops for the operations that cost less than a call. The rest go through the table.
func apply(op graph.Op, to, a, b []float64) {
	a, b = a[:len(to)], b[:len(to)]
	switch op {
	case move:
		copy(to, a)
	case graph.Add:
		for l := range to {
			to[l] = a[l] + b[l]
		}
	case graph.Sub:
		for l := range to {
			to[l] = a[l] - b[l]
		}
	case graph.Mul, graph.And:
		for l := range to {
			to[l] = a[l] * b[l]
		}
	case graph.Div:
		for l := range to {
			to[l] = a[l] / b[l]
		}
	case graph.Neg:
		for l := range to {
			to[l] = -a[l]
		}
	case graph.Abs:
		for l := range to {
			to[l] = math.Abs(a[l])
		}
	case graph.Sqrt:
		for l := range to {
			to[l] = math.Sqrt(a[l])
		}
	case graph.Min:
		for l := range to {
			to[l] = min(a[l], b[l])
		}
	case graph.Max:
		for l := range to {
			to[l] = max(a[l], b[l])
		}
	case graph.Or:
		for l := range to {
			to[l] = math.Float64frombits(bits(a[l]) | bits(b[l]))
		}
	case graph.Not:
		for l := range to {
			to[l] = 1 - a[l]
		}
	case graph.Less:
		for l := range to {
			to[l] = truth(a[l] < b[l])
		}
	case graph.AtMost:
		for l := range to {
			to[l] = truth(a[l] <= b[l])
		}
	case graph.Equal:
		for l := range to {
			to[l] = truth(a[l] == b[l])
		}
	default:
		value := op.Scalar()
		for l := range to {
			to[l] = value(a[l], b[l])
		}
	}
}
