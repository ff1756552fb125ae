package graph

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/threshold"
)

// A running sum of n variables has n²/2 slopes, but only 2n if each partial sum is a variable of its own.
// Such a variable is a cut: an expression that is used more than once, and has a long gradient.

// mostUncut is the longest gradient that is carried on to all its users.
var mostUncut = threshold.New("longest gradient that is not cut", 4, 1)

// WithCuts is ExactByTerm of some roots, with cuts as further variables after the reads. It gives the roots'
// gradients, and then those of the cuts, each in terms of the earlier.
func (g *Graph) WithCuts(roots, leaves []Node, reads []LoopRead) []Gradient {
	return g.byTerm(leaves, reads).cutting(roots, len(leaves)+len(reads), func(Gradient) bool { return true })
}

// Adjoint is the exact gradient of n, in reverse mode through its linear parts. So the slopes through a
// running sum are a running sum too, which WithCuts can cut.
func (g *Graph) Adjoint(n Node, leaves []Node) []Node {
	f := g.byTerm(leaves, nil)
	gradients := f.cutting([]Node{n}, len(leaves), func(gradient Gradient) bool {
		return !slices.ContainsFunc(gradient, func(p Partial) bool { return g.On(p.Slope, Moving) || f.mayBlowUp(p.Slope) })
	})
	adjoints := g.Dense(gradients[0], len(leaves)+len(gradients)-1)
	for cut := len(gradients) - 1; cut > 0; cut-- {
		for _, p := range gradients[cut] {
			adjoints[p.Var] = g.Add(adjoints[p.Var], g.Mul(p.Slope, adjoints[len(leaves)+cut-1]))
		}
	}
	return adjoints[:len(leaves)]
}

// cutting makes cuts of the long gradients that pass a test. Their variables count from first.
func (f *forward) cutting(roots []Node, first int, wanted func(Gradient) bool) []Gradient {
	var uses Memo[int]
	use := func(n Node) {
		count, _ := uses.Get(n)
		uses.Set(n, count+1)
	}
	for _, root := range roots {
		use(root)
	}
	inner := f.Find(roots, f.deps, func(n Node) bool {
		for _, arg := range f.Args(n) {
			use(arg)
		}
		return !f.Open(n) && !f.Op(n).IsCondition()
	})
	slices.Sort(inner) // operands first
	all := make([]Gradient, len(roots))
	for _, n := range inner {
		if count, _ := uses.Get(n); count < 2 {
			continue
		}
		if gradient := f.whole(n); len(gradient) > mostUncut.Get() && wanted(gradient) {
			cut := Gradient{{int32(first + len(all) - len(roots)), f.Const(1)}}
			f.done.Set(n, cut)
			f.wholes.Set(n, cut)
			all = append(all, gradient)
		}
	}
	for k, root := range roots {
		all[k] = f.whole(root)
	}
	return all
}
