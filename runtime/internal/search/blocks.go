package search

import "github.com/bestreply/bestreply/runtime/internal/graph"

// blocks sorts the variables into sets that no term of the cost and no constraint ties together,
// and gives the problem of each.
func (p Problem) blocks() (variables [][]int, problems []Problem) {
	g, count := p.Graph, len(p.Variables)
	var number graph.Memo[int]
	leader := make([]int, count)
	for k, v := range p.Variables {
		leader[k] = number.Set(v.Node, k)
	}
	find := func(k int) int {
		for leader[k] != k {
			leader[k] = leader[leader[k]]
			k = leader[k]
		}
		return k
	}
	var tied graph.Memo[int]
	var tie func(n graph.Node) int
	tie = func(n graph.Node) int {
		if k, known := number.Get(n); known {
			return k
		}
		if k, known := tied.Get(n); known {
			return k
		}
		first := -1
		for _, arg := range g.Args(n) {
			if !g.On(arg, graph.OnOwn) {
				continue
			}
			k := find(tie(arg))
			if first < 0 {
				first = k
			}
			leader[k] = find(first)
		}
		return tied.Set(n, first)
	}
	terms := g.Terms(p.Cost, graph.OnOwn)
	for _, n := range terms {
		tie(n)
	}
	for _, c := range p.Constraints {
		if tie(c.Excess) < 0 {
			return nil, nil
		}
	}
	place, costs := map[int]int{}, [][]graph.Node{}
	for k, v := range p.Variables {
		at, known := place[find(k)]
		if !known {
			at = len(problems)
			place[find(k)] = at
			part := p
			part.Variables, part.Constraints, part.Exact = nil, nil, 0
			variables = append(variables, nil)
			problems = append(problems, part)
			costs = append(costs, nil)
		}
		variables[at], problems[at].Variables = append(variables[at], k), append(problems[at].Variables, v)
	}
	for _, n := range terms {
		at := place[find(tie(n))]
		costs[at] = append(costs[at], n)
	}
	for _, c := range p.Constraints {
		part := &problems[place[find(tie(c.Excess))]]
		part.Constraints = append(part.Constraints, c)
	}
	for at := range problems {
		problems[at].Cost = g.Fold(graph.Add, costs[at]...)
	}
	problems[0].Cost = g.Add(problems[0].Cost, g.Constant(p.Cost, graph.OnOwn))
	return variables, problems
}

// Largest is the most variables that must be searched together.
func (p Problem) Largest() (most int) {
	variables, _ := p.blocks()
	if variables == nil {
		return len(p.Variables)
	}
	for _, block := range variables {
		most = max(most, len(block))
	}
	return most
}
