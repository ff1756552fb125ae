package search

import (
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// A hoisted is a part of a loop's terms that no variable moves, such as what the rivals offer each type of
// consumer. It is tabled once for each search.
type hoisted struct {
	loop   graph.Loop
	term   graph.Node
	values []float64
	code   *kernel.Terms
}

// hoister returns a function that puts tables in place of such parts.
func (r *routine) hoister() func(graph.Node) graph.Node {
	g := r.Graph
	inLoops := map[graph.Loop]func(graph.Node) graph.Node{}
	return g.Rewriter(func(n graph.Node, _ func(graph.Node) graph.Node) graph.Node {
		if !g.Indexes(n) || !r.isWorking(n) {
			return n
		}
		if g.Op(n) != graph.Reduce || g.Open(n) {
			return 0
		}
		l := g.Loop(n)
		length, fixed := g.Value(g.Length(l))
		if !fixed || !g.Is(l.First, 1) || length > mostHoistedTerms {
			return n
		}
		key := l.Over(0, 0)
		if inLoops[key] == nil {
			inLoops[key] = r.tabler(key, int(length))
		}
		return g.Reduce(l.Over(l.Op, inLoops[key](l.Body)))
	})
}

func (r *routine) tabler(l graph.Loop, length int) func(graph.Node) graph.Node {
	g, bound := r.Graph, r.Graph.Deps(l.Binder)
	return g.Rewriter(func(n graph.Node, _ func(graph.Node) graph.Node) graph.Node {
		if !g.On(n, bound) {
			return n
		}
		if r.isWorking(n) || g.Deps(n)&graph.OnBinders != bound || g.Op(n) == graph.Array || g.Op(n).IsCondition() {
			return 0
		}
		if len(g.Find([]graph.Node{n}, bound, func(graph.Node) bool { return true })) < leastHoisted {
			return n
		}
		h := &hoisted{loop: l, term: n, values: make([]float64, length)}
		r.hoisted = append(r.hoisted, h)
		return g.Lookup(g.AddBuffer(h.values, r.Ranges(n)), l.Binder)
	})
}
