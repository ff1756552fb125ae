package graph

import iv "github.com/bestreply/bestreply/runtime/internal/interval"

// Rebuild makes n again, with each operand passed through f.
func (g *Graph) Rebuild(n Node, f func(Node) Node) Node {
	old := g.Args(n)
	var few [3]Node
	args, same := few[:0], true
	for _, arg := range old {
		args = append(args, f(arg))
		same = same && args[len(args)-1] == arg
	}
	if same {
		return n
	}
	switch op := g.Op(n); op {
	case Read:
		return g.Read(g.Aux(n), args[0])
	case Lookup:
		return g.Lookup(g.Aux(n), args[0])
	case Call:
		return g.Call(g.Function(n), append([]Node(nil), args...))
	case Array:
		return g.Array(append([]Node(nil), args...))
	case Pick:
		return g.Pick(args[0], args[1])
	case Reduce:
		l := g.Loop(n)
		l.First, l.Last, l.Body = args[0], args[1], args[2]
		return g.Reduce(l)
	default:
		return g.Apply(op, args...)
	}
}

// Rewriter returns a memoised function that rewrites an expression by rule. The rule gets each
// node with the function itself, to recurse with; if it returns 0, the node is rebuilt from its
// rewritten operands.
func (g *Graph) Rewriter(rule func(n Node, rewrite func(Node) Node) Node) func(Node) Node {
	var done Memo[Node]
	var rewrite func(Node) Node
	rewrite = func(n Node) Node {
		if known, ok := done.Get(n); ok {
			return known
		}
		g.Tick()
		result := rule(n, rewrite)
		if result == 0 {
			result = g.Rebuild(n, rewrite)
		}
		return done.Set(n, result)
	}
	return rewrite
}

// Replacer returns a function that puts each of to in place of the matching node of from.
func (g *Graph) Replacer(from, to []Node) func(Node) Node {
	var deps Deps
	var replacement Memo[Node]
	for k, n := range from {
		deps |= g.Deps(n)
		replacement.Set(n, to[k])
	}
	return g.Rewriter(func(n Node, _ func(Node) Node) Node {
		if !g.On(n, deps) {
			return n
		}
		result, _ := replacement.Get(n)
		return result
	})
}

// Replace puts to in place of from in n.
func (g *Graph) Replace(n, from, to Node) Node { return g.Replacer([]Node{from}, []Node{to})(n) }

// Walk visits the nodes under roots once each, and goes below those for which enter is true.
func (g *Graph) Walk(roots []Node, enter func(Node) bool) {
	var seen Memo[struct{}]
	var visit func(Node)
	visit = func(n Node) {
		if _, ok := seen.Get(n); ok {
			return
		}
		seen.Set(n, struct{}{})
		g.Tick()
		if enter(n) {
			for _, arg := range g.Args(n) {
				visit(arg)
			}
		}
	}
	for _, root := range roots {
		visit(root)
	}
}

// Find lists the nodes under roots that depend on deps and pass the test.
func (g *Graph) Find(roots []Node, deps Deps, test func(Node) bool) []Node {
	var found []Node
	g.Walk(roots, func(n Node) bool {
		if g.On(n, deps) && test(n) {
			found = append(found, n)
		}
		return g.On(n, deps)
	})
	return found
}

// Map applies f to each node.
func Map(nodes []Node, f func(Node) Node) []Node {
	out := make([]Node, len(nodes))
	for k, n := range nodes {
		out[k] = f(n)
	}
	return out
}

// Ranges encloses any expression of a graph.
type Ranges func(Node) iv.Interval

// Ranges returns a memoised enclosure. The given function bounds the leaves, and may bound any
// other node too.
func (g *Graph) Ranges(given func(Node) (iv.Interval, bool)) Ranges {
	var done Memo[iv.Interval]
	var enclose Ranges
	enclose = func(n Node) iv.Interval {
		if value, ok := g.Value(n); ok {
			return iv.Point(value)
		}
		if known, ok := done.Get(n); ok {
			return known
		}
		g.Tick()
		if z, ok := given(n); ok {
			return done.Set(n, z)
		}
		switch op, args := g.Op(n), g.Args(n); {
		case op == Select:
			return done.Set(n, iv.Select(enclose(args[0]), enclose(args[1]), enclose(args[2])))
		case op == Lookup || op == Read && g.Aux(n) < len(g.columns):
			return done.Set(n, g.Table(n).Enclose(enclose(args[0]), nil))
		case op == Binder:
			return g.Span(n)
		case op == Reduce:
			return done.Set(n, EncloseLoop(g.Loop(n).Op, enclose(args[0]), enclose(args[1]), enclose(args[2])))
		case op == Pick:
			return enclose(args[0])
		case op == Array:
			z := enclose(args[0])
			for _, item := range args[1:] {
				z = iv.Hull(z, enclose(item))
			}
			return done.Set(n, z)
		case op == Call && g.Function(n).Enclose != nil:
			bounds := make([]iv.Interval, len(args))
			for k, arg := range args {
				bounds[k] = enclose(arg)
			}
			return done.Set(n, g.Function(n).Enclose(bounds))
		case op == Mul && args[0] == args[1]:
			return done.Set(n, Pow.Enclose(enclose(args[0]), iv.Point(2)))
		case op >= Add:
			return done.Set(n, op.Enclose(enclose(args[0]), enclose(args[len(args)-1])))
		case g.On(n, Moving):
			return iv.Anything(iv.Moving)
		}
		return iv.Anything(0)
	}
	return enclose
}
