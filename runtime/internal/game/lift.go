package game

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// Lifted is a game on a box whose stationary points are the first-order conditions of another. The weights
// are the actions of further players, who maximise the Lagrangian that the true ones minimise.
type Lifted struct {
	*Evaluator
	// Weights lists the further columns.
	Weights  []Weight
	original *Program
}

// A Weight is a column of a lifted profile. It has an entry for each member of its group or, in
// a loop, for each of their terms in turn.
type Weight struct {
	Dual
	Offset, Size int

	// One group of players chooses the weights that are alike in these. No cost reads a weight of its own depth.
	binder graph.Node
	depth  int
	cost   graph.Node
}

// In is the weight's part of a lifted profile.
func (w *Weight) In(z []float64) []float64 { return z[w.Offset:][:w.Size] }

// A lifter makes the weights. Their columns are numbered as they come, until all are known.
type lifter struct {
	*graph.Graph
	original *Program
	weights  []Weight
}

// add makes a weight, and gives what its owner reads.
func (l *lifter) add(w Weight) graph.Node {
	w.Size = 1
	if w.Group >= 0 {
		w.Size = l.original.Groups[w.Group].Size
	}
	index := w.Index(l.Graph)
	if w.binder != 0 {
		first, terms := l.terms(w.binder)
		w.Size *= int(terms)
		index = l.Add(w.binder, l.Add(l.Scale(terms, index), l.Const(1-first-terms)))
	}
	l.weights = append(l.weights, w)
	return l.Read(len(l.original.ranges)+len(l.weights)-1, index)
}

func (l *lifter) terms(binder graph.Node) (first, count float64) {
	span := l.Span(binder)
	return span.Lo, span.Hi - span.Lo + 1
}

// weightIn is the number of the weight that a node reads, and negative for any other node.
func (l *lifter) weightIn(n graph.Node) int {
	if l.Op(n) != graph.Read {
		return -1
	}
	return l.Aux(n) - len(l.original.ranges)
}

func (l *lifter) term(p Dual) graph.Node {
	w := Weight{Dual: p}
	for _, read := range l.Find([]graph.Node{p.Excess}, graph.OnOthers, func(n graph.Node) bool { return l.weightIn(n) >= 0 }) {
		w.depth = max(w.depth, l.weights[l.weightIn(read)].depth+1)
	}
	excess := p.Excess
	if l.Open(excess) { // the player who chooses the weight stands for one term of one member
		free := l.Deps(excess) & graph.OnBinders
		w.binder = l.Find([]graph.Node{excess}, free, func(n graph.Node) bool { return l.Op(n) == graph.Binder })[0]
		first, terms := l.terms(w.binder)
		before := l.Sub(l.Player(), l.Const(1))
		member := l.Apply(graph.Floor, l.Div(l.Add(before, l.Const(0.5)), l.Const(terms)))
		term := l.Add(l.Apply(graph.Mod, before, l.Const(terms)), l.Const(first))
		excess = l.Replacer([]graph.Node{l.Player(), w.binder}, []graph.Node{l.Add(member, l.Const(1)), term})(excess)
	}
	weight := l.add(w)
	l.weights[len(l.weights)-1].cost = l.Neg(l.Mul(l.Read(l.Aux(weight), l.Player()), excess))
	return l.Mul(weight, p.Excess)
}

func (l *lifter) level(group int, formula func(graph.Node) graph.Node) graph.Node {
	at := len(l.weights)
	free := Dual{argmin.Role{Kink: graph.Kink{Least: -inf, Most: inf}, Constraint: -1}, group}
	cost := formula(l.add(Weight{Dual: free, depth: -1 - at}))
	l.weights[at].cost = cost
	return cost
}

// regroup appends the groups that choose the weights, and numbers the columns through them.
func (l *lifter) regroup(spec *Spec) {
	var teams [][]int
	for k, w := range l.weights {
		at := slices.IndexFunc(teams, func(team []int) bool {
			other := &l.weights[team[0]]
			return other.Group == w.Group && other.binder == w.binder && other.depth == w.depth
		})
		if at < 0 {
			at, teams = len(teams), append(teams, nil)
		}
		teams[at] = append(teams[at], k)
	}
	numbers, offset := make([]int, len(l.weights)), l.original.Size
	columns := slices.Clone(l.original.ranges)
	for _, team := range teams {
		gr := GroupSpec{Size: l.weights[team[0]].Size}
		var costs []graph.Node
		for _, k := range team {
			w := &l.weights[k]
			w.Offset, numbers[k] = offset, len(columns)
			offset += w.Size
			columns = append(columns, graph.Column{Offset: w.Offset, Size: w.Size, Range: interval.Action(w.Least, w.Most)})
			gr.Columns = append(gr.Columns, Column{Lo: l.Const(w.Least), Hi: l.Const(w.Most)})
			costs = append(costs, w.cost)
		}
		gr.Cost = l.Fold(graph.Add, costs...)
		spec.Groups = append(spec.Groups, gr)
	}
	l.SetColumns(columns)
	renumber := l.Rewriter(func(n graph.Node, renumber func(graph.Node) graph.Node) graph.Node {
		if k := l.weightIn(n); k >= 0 {
			return l.Read(numbers[k], renumber(l.Args(n)[0]))
		}
		return 0
	})
	for k := range spec.Groups {
		spec.Groups[k].Cost = renumber(spec.Groups[k].Cost)
	}
}

// Lift gives the evaluator's own game if that has no constraint or convex kink.
func (e *Evaluator) Lift() Lifted {
	spec := e.Spec()
	l := &lifter{Graph: spec.Graph, original: e.Program}
	shared := spec.Relax(true, l.term, l.level)
	if l.weights == nil {
		return Lifted{Evaluator: e, original: e.Program}
	}
	for k := range spec.Groups {
		spec.Groups[k].Cost = l.Add(spec.Groups[k].Cost, shared)
	}
	l.regroup(&spec)
	spec.Rounds, spec.Solves, spec.Numeric = 1, 1, false
	lifted := Lifted{New(spec, e.Pool).NewEvaluator(e.Pool), l.weights, e.Program}
	lifted.SetParams(e.Inputs.Params)
	return lifted
}

// Multipliers copies the constraints' weights out of a lifted profile: each group's own, by member, and
// then the shared ones.
func (l *Lifted) Multipliers(z []float64) [][]float64 {
	if !l.original.Constrained() {
		return nil
	}
	all, weights := make([][]float64, 0, len(l.Weights)), slices.Clone(z)
	for k := range l.Weights {
		if w := &l.Weights[k]; w.Constraint >= 0 {
			all = append(all, slices.Clip(w.In(weights)))
		}
	}
	return all
}

// Successors gives, for each position of a lifted profile, that of the next element of the same vector, or
// itself. All of a player's actions count as one vector.
func (l *Lifted) Successors() []int {
	next := make([]int, l.Size)
	for k := range next {
		next[k] = k
	}
	for _, gr := range l.original.Groups {
		for k := gr.Offset; k < gr.Position(gr.Dim()-1, 0); k++ {
			next[k] += gr.Size
		}
	}
	for at := 1; at < len(l.Weights); at++ {
		w, after := &l.Weights[at-1], &l.Weights[at]
		for k := 0; k < w.Size && w.Group == after.Group && w.Size == after.Size && l.source(w) == l.source(after); k++ {
			next[w.Offset+k] = after.Offset + k
		}
	}
	return next
}

// source is that of a weight's constraint, or −1 for a kink.
func (l *Lifted) source(w *Weight) int {
	switch {
	case w.Constraint < 0:
		return -1
	case w.Group < 0:
		return l.original.Shared[w.Constraint].Source
	}
	return l.original.Groups[w.Group].Constraints[w.Constraint].Source
}

// Owners gives the true player at each position of a lifted profile, or −1 for a shared weight.
func (l *Lifted) Owners() []int {
	owners := slices.Repeat([]int{-1}, l.Size)
	for k := range l.original.Size {
		gr, _, member := l.Locate(k)
		owners[k] = gr.FirstPlayer + member
	}
	for _, w := range l.Weights {
		for k := 0; k < w.Size && w.Group >= 0; k++ {
			gr := l.Groups[w.Group]
			owners[w.Offset+k] = gr.FirstPlayer + k/(w.Size/gr.Size)
		}
	}
	return owners
}
