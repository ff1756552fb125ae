package kernel

import (
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// A table of up to so many terms is copied in a loop's own order, if that runs at least so often.
const (
	mostReordered = 1 << 14
	leastRuns     = 8
)

// inOrder has a loop's terms read fixed data from tables in the order of its binder. A column of a matrix is then
// copied, many times faster than it is gathered.
func (s *stager) inOrder(l graph.Loop, terms []graph.Node) []graph.Node {
	g, span, bound := s.g, s.g.Span(l.Binder), s.g.Deps(l.Binder)
	if span.Hi-span.Lo >= mostReordered || s.target.lanes < leastRuns {
		return terms
	}
	scattered := g.Find(terms, bound, func(n graph.Node) bool {
		return g.Deps(n) == bound && g.IsData(n) && !g.Indexes(n) && g.Offset(g.Args(n)[0], l.Binder) == 0
	})
	if scattered == nil {
		return terms
	}
	count := int(span.Hi-span.Lo) + 1
	binder := g.Variable(graph.OnScratch)
	f := Compile(g, []graph.Node{binder}, graph.Map(scattered, g.Replacer([]graph.Node{l.Binder}, []graph.Node{binder})), count).Bind(nil)
	Count(f.In(0), span.Lo)
	f.Run(count)
	ordered := make([]graph.Node, len(scattered))
	for k := range ordered {
		ordered[k] = g.Lookup(g.AddTable(f.Out(k)), g.Sub(l.Binder, g.Const(span.Lo-1)))
	}
	return graph.Map(terms, g.Replacer(scattered, ordered))
}
