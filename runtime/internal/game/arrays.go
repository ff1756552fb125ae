package game

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/threshold"
)

// cheapPasses is how many passes over an array are worth spelling out. The array is that long
// anyway, and its terms then show how they separate. A matrix product makes many more.
var cheapPasses = threshold.New("passes over an array to unroll", 8, 0)

// unrollArrays spells out the loops over arrays that are passed over only a few times.
func (c *Compiler) unrollArrays() {
	var roots []graph.Node
	for _, gr := range c.Groups {
		roots = slices.Concat(roots, c.roots(gr), gr.Watched, gr.Update)
	}
	unroll := arrayUnroller(c.Graph, roots)
	if unroll == nil {
		return
	}
	for _, gr := range c.Groups {
		gr.rewrite(unroll)
	}
	c.Shared = rewritten(c.Shared, unroll)
}

// arrayUnroller is nil if the roots have no loop over an array.
func arrayUnroller(g *graph.Graph, roots []graph.Node) func(graph.Node) graph.Node {
	picked, terms := map[graph.Node][]graph.Node{}, map[graph.Node]float64{}
	g.Walk(roots, func(n graph.Node) bool {
		if g.Op(n) == graph.Reduce {
			picked[n] = arraysIn(g, g.Loop(n))
			for _, array := range picked[n] {
				terms[array] += termsOver(g, n, array)
			}
		}
		return true
	})
	if len(terms) == 0 {
		return nil
	}
	isHeavy := func(array graph.Node) bool {
		return terms[array] > float64(cheapPasses.Get()*max(len(g.Args(array)), 8*graph.MostUnrolled.Get()))
	}
	// A loop around a heavy one stays too: each copy of that would have a gradient of its own.
	stays := func(n graph.Node) bool {
		l := g.Loop(n)
		inner := g.Find([]graph.Node{l.Body}, g.Deps(l.Binder), func(n graph.Node) bool { return slices.ContainsFunc(picked[n], isHeavy) })
		return picked[n] == nil || g.Op(l.First) != graph.Const || g.Op(l.Last) != graph.Const || inner != nil || slices.ContainsFunc(picked[n], isHeavy)
	}
	return g.Rewriter(func(n graph.Node, rewrite func(graph.Node) graph.Node) graph.Node {
		if g.Op(n) != graph.Reduce || stays(n) {
			return 0
		}
		l := g.Loop(n)
		return g.Spell(l.Over(l.Op, rewrite(l.Body)))
	})
}

// arraysIn lists the arrays whose item a loop's binder chooses.
func arraysIn(g *graph.Graph, l graph.Loop) (arrays []graph.Node) {
	bound := g.Deps(l.Binder)
	for _, pick := range g.Find([]graph.Node{l.Body}, bound, func(n graph.Node) bool { return g.Op(n) == graph.Pick }) {
		if args := g.Args(pick); g.On(args[1], bound) && !slices.Contains(arrays, args[0]) {
			arrays = append(arrays, args[0])
		}
	}
	return arrays
}

// termsOver counts a loop's terms, for all values of the binders around it that leave an array alone.
func termsOver(g *graph.Graph, loop, array graph.Node) float64 {
	around := g.Deps(loop) &^ g.Deps(array) & graph.OnBinders
	binders := g.Find([]graph.Node{loop}, around, func(n graph.Node) bool { return g.Op(n) == graph.Binder })
	terms := 1.0
	for _, binder := range append(binders, g.Loop(loop).Binder) {
		terms *= g.Span(binder).Hi - g.Span(binder).Lo + 1
	}
	return terms
}
