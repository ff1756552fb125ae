package argmin

import "gonum.org/v1/gonum/optimize"

// Simplex runs Nelder and Mead's method over offsets from a start, which follows kinks that run
// across the variables. The cost itself keeps the best point that it meets.
func Simplex(variables int, reach float64, evaluations int, cost func(offsets []float64) float64) {
	var failure any // gonum calls the cost on a goroutine of its own, where nothing could catch it
	guarded := func(offsets []float64) float64 {
		if failure != nil {
			return inf
		}
		defer func() { failure = recover() }()
		return cost(offsets)
	}
	settings := &optimize.Settings{FuncEvaluations: evaluations, Converger: &optimize.FunctionConverge{Relative: 1e-12, Iterations: 40 * variables}}
	// However the method ends, the best point met is valid.
	_, _ = optimize.Minimize(optimize.Problem{Func: guarded}, make([]float64, variables), settings, &optimize.NelderMead{SimplexSize: reach})
	if failure != nil {
		panic(failure)
	}
}
