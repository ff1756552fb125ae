package graph_test

import (
	"math"
	"testing"

	"github.com/bestreply/bestreply/runtime/internal/graph"
)

func (tr *trial) pick(nodes ...graph.Node) graph.Node { return nodes[tr.random.IntN(len(nodes))] }

func (tr *trial) number() graph.Node { return tr.Const(float64(tr.random.IntN(9)-3) / 2) }

// subject is an expression that passes through 0 in the box.
func (tr *trial) subject() graph.Node {
	x := tr.Sub(tr.variables[0], tr.Const(tr.box[0].Lo/2+tr.box[0].Hi/2))
	return tr.pick(x, tr.Mul(x, tr.Apply(graph.Exp, tr.variables[1])), tr.Neg(x))
}

// tariff is a formula in cases, which is often continuous.
func (tr *trial) tariff(v graph.Node, depth int) graph.Node {
	at := tr.pick(tr.Const(0), tr.Const(0), tr.Scale(0.25, tr.number()), tr.variables[1])
	beyond := tr.Sub(v, at)
	piece := func() graph.Node {
		if depth > 0 && tr.random.IntN(3) == 0 {
			return tr.tariff(v, depth-1)
		}
		straight := tr.Mul(tr.pick(tr.number(), tr.number(), tr.variables[1]), tr.pick(beyond, beyond, v))
		curved := tr.Mul(tr.number(), tr.Power(beyond, []float64{2, 2, 1.5, 3}[tr.random.IntN(4)]))
		return tr.pick(straight, straight, tr.Add(straight, curved), curved, tr.Const(0), tr.number())
	}
	condition := tr.pick(tr.Less(v, at), tr.AtMost(v, at), tr.Less(at, v), tr.Not(tr.Less(at, v)))
	return tr.pick(tr.Select(condition, piece(), piece()), tr.Mul(tr.Select(condition, tr.number(), tr.number()), piece()))
}

// huber is that loss in cases, or often a formula that only looks like it.
func (tr *trial) huber(v graph.Node) graph.Node {
	size, at, factor := tr.Abs(v), tr.Const(0.125*float64(tr.random.IntN(8))), tr.number()
	or := func(usual graph.Node) graph.Node { return tr.pick(usual, usual, usual, usual, usual, tr.number()) }
	inner := tr.Add(tr.Mul(factor, tr.Scale(0.5, tr.Power(tr.pick(v, size), 2))), tr.Mul(or(tr.Const(0)), tr.pick(size, v)))
	outer := tr.Mul(or(factor), tr.Mul(at, tr.Sub(size, or(tr.Scale(0.5, at)))))
	return tr.pick(tr.Select(tr.AtMost(size, at), inner, outer), tr.Select(tr.Less(at, size), outer, inner))
}

// kinks is a sum of them, of which many lie at one place.
func (tr *trial) kinks(v graph.Node) graph.Node {
	sum := tr.expression(1)
	for range 2 + tr.random.IntN(3) {
		at := tr.pick(tr.Const(0), tr.Const(0), tr.Const(0.125))
		beyond := tr.pick(tr.Sub(v, at), tr.Sub(at, v))
		op := graph.Min + graph.Op(tr.random.IntN(2))
		kink := tr.pick(tr.Apply(op, v, at), tr.Apply(op, beyond, tr.Const(0)), tr.Abs(beyond))
		sum = tr.Apply(graph.Add+graph.Op(tr.random.IntN(2)), tr.pick(sum, tr.Div(sum, tr.Const(3))), tr.Mul(tr.number(), kink))
	}
	return sum
}

// likeTerms is a sum in which some terms cancel.
func (tr *trial) likeTerms() graph.Node {
	terms := []graph.Node{tr.variables[0], tr.variables[1], tr.Apply(graph.Log, tr.variables[1]), tr.Mul(tr.variables[0], tr.variables[1]), tr.Const(1)}
	sum := tr.pick(terms...)
	for range 4 {
		sum = tr.Apply(graph.Add+graph.Op(tr.random.IntN(2)), tr.pick(sum, sum, tr.Neg(sum), tr.Scale(2, sum)), tr.pick(terms...))
	}
	return sum
}

func TestRewritingKeepsValues(t *testing.T) {
	rewritings := map[string]func(tr *trial) (before, after graph.Node){
		"cases": func(tr *trial) (before, after graph.Node) {
			before = tr.tariff(tr.subject(), 2)
			return before, tr.Joiner(tr.ranges(), nil)(before)
		},
		"Huber's loss": func(tr *trial) (before, after graph.Node) {
			before = tr.huber(tr.subject())
			return before, tr.Joiner(tr.ranges(), nil)(before)
		},
		"kinks": func(tr *trial) (before, after graph.Node) {
			before = tr.kinks(tr.subject())
			return before, tr.Joiner(tr.ranges(), nil)(before)
		},
		"like terms": func(tr *trial) (before, after graph.Node) {
			before = tr.likeTerms()
			return before, tr.Canceller(tr.ranges())(before)
		},
		"branches": func(tr *trial) (before, after graph.Node) {
			before = tr.Sub(tr.pick(tr.Max(tr.root, tr.Abs(tr.subject())), tr.number()), tr.pick(tr.Min(tr.root, tr.subject()), tr.number()))
			return before, tr.Fold(graph.Max, tr.Branches(before, graph.OnOwn)...)
		},
	}
	for name, rewriting := range rewritings {
		changed := 0
		eachTrial(func(seed uint64, tr *trial) {
			before, after := rewriting(tr)
			if before == after {
				return
			}
			changed++
			f := tr.sample(before, after)
			for l, want := range f.Out(0) {
				got := f.Out(1)[l]
				if math.IsNaN(got) != math.IsNaN(want) || math.Abs(got-want) > 1e-9*(1+math.Abs(want)) {
					t.Fatalf("%s, seed %d: got %v, want %v", name, seed, got, want)
				}
			}
		})
		if changed < 1000 {
			t.Errorf("only %d formulas with %s were rewritten", changed, name)
		}
	}
}
