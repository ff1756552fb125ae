package argmin

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// totals finds the sums through which alone the cost couples coordinates, such as sum(x) in
// (sum(x) − need)². It reports false if there are many, or other couplings.
func (n *vectorNewton) totals() (totals []graph.Node, ok bool) {
	coordinate, ok := n.Coordinates(), true
	couples := func(v graph.Node) bool { return n.On(v, graph.OnOwn) && coordinate(v) == graph.Several }
	var known graph.Memo[bool]
	var separable func(graph.Node) bool
	separable = func(v graph.Node) bool {
		if answer, ok := known.Get(v); ok || !couples(v) {
			return answer || !ok
		}
		return known.Set(v, n.Linear(v, graph.OnOwn) && !slices.ContainsFunc(n.Args(v), func(arg graph.Node) bool { return !separable(arg) }))
	}
	// Below the cost's own sum, every operand must be a total or a function of totals.
	var inside graph.Memo[bool]
	var visit func(v graph.Node, nested bool)
	visit = func(v graph.Node, nested bool) {
		if seen, _ := inside.Get(v); seen || !n.On(v, graph.OnOwn) || !nested && separable(v) {
			return
		}
		inside.Set(v, nested)
		if separable(v) {
			totals = append(totals, v)
			ok = ok && couples(v) && !n.Open(v) // within a loop, it stands for a total in each term
			return
		}
		for _, arg := range n.Args(v) {
			visit(arg, nested || !n.Linear(v, graph.OnOwn))
		}
	}
	visit(n.value, false)
	return totals, ok && len(totals) <= mostTotals
}

// lowRank is a Hessian that is a positive diagonal D plus UᵀCU.
type lowRank struct {
	*vectorNewton
	slopes, hessian [][]graph.Node // U and C
}

// newLowRank returns nil for any other Hessian.
func (n *vectorNewton) newLowRank() *lowRank {
	totals, ok := n.totals()
	if !ok || n.damped {
		return nil
	}
	h := &lowRank{vectorNewton: n, hessian: n.hessianIn(totals)}
	derive := n.Exact(graph.Leaves(n.Variables))
	for _, total := range totals {
		h.slopes = append(h.slopes, n.Dense(derive(total), len(n.Variables)))
	}
	return h
}

// solve gives Newton's step by Woodbury's identity, and the gradient that each coordinate would
// have after the others' steps.
func (h *lowRank) solve(s system) (step, pushed []graph.Node) {
	rank := len(h.slopes)
	columns := make([][]graph.Node, rank+1) // of D⁻¹Uᵀ, and then the step without coupling
	for d, weight := range s.weight {
		for a, slopes := range h.slopes {
			columns[a] = append(columns[a], h.Mul(weight, slopes[d]))
		}
		columns[rank] = append(columns[rank], h.Sub(s.slide[d], h.Mul(weight, h.gradient[d])))
	}
	rows := make([][]graph.Node, rank)
	for a, row := range h.hessian {
		for b, column := range columns {
			through := make([]graph.Node, rank)
			for c := range through {
				through[c] = h.Dot(h.slopes[c], column)
			}
			rows[a] = append(rows[a], h.Add(h.Const(graph.Truth(a == b)), h.Dot(row, through)))
		}
	}
	step, pushed = columns[rank], slices.Clone(h.gradient)
	for a, pull := range h.eliminate(rows) {
		for d := range step {
			step[d] = h.Sub(step[d], h.Mul(pull, columns[a][d]))
			pushed[d] = h.Add(pushed[d], h.Mul(pull, h.slopes[a][d]))
		}
	}
	return step, pushed
}

// withinBounds solves again a few times, pinning the coordinates that the last step would carry
// out of the box. Under a stiff penalty, merely cutting those short ruins the step.
func (h *lowRank) withinBounds(pushed []graph.Node) (step []graph.Node) {
	for range 3 {
		var s system
		for d, v := range h.Variables {
			inverse := h.Div(h.Const(1), h.diagonal[d])
			wanted := h.Sub(v.Node, h.Mul(pushed[d], inverse))
			target := h.Clamp(wanted, v.Lo, v.Hi)
			free := h.Equal(target, wanted)
			s.weight = append(s.weight, h.Select(free, inverse, h.Const(0)))
			s.slide = append(s.slide, h.Select(free, h.Const(0), h.Sub(target, v.Node)))
		}
		step, pushed = h.solve(s)
	}
	return step
}

// hessianIn is the Hessian of the cost in its totals.
func (n *vectorNewton) hessianIn(totals []graph.Node) [][]graph.Node {
	if totals == nil {
		return nil
	}
	standIns := make([]graph.Node, len(totals))
	for a := range standIns {
		standIns[a] = n.Scratch()
	}
	derive, restore := n.Exact(standIns), n.Replacer(standIns, totals)
	hessian := make([][]graph.Node, len(totals))
	for a, slope := range n.Dense(derive(n.Replacer(totals, standIns)(n.value)), len(totals)) {
		hessian[a] = graph.Map(n.Dense(derive(slope), len(totals)), restore)
	}
	return hessian
}

// eliminate solves a small augmented system by Gauss and Jordan's method.
func (n *vectorNewton) eliminate(rows [][]graph.Node) (solution []graph.Node) {
	for p, pivot := range rows {
		for r, row := range rows {
			factor := n.Div(row[p], pivot[p])
			for k := p + 1; k < len(row) && r != p; k++ {
				row[k] = n.Sub(row[k], n.Mul(factor, pivot[k]))
			}
		}
	}
	for r, row := range rows {
		solution = append(solution, n.Div(row[len(rows)], row[r]))
	}
	return solution
}
