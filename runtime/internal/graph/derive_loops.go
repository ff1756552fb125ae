package graph

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"
)

// A loop's body may read a different variable in each term, through a Pick or a Read. The body is
// then differentiated once, in a stand-in for "the variable of this term", and the loop resolves
// the stand-in. So a derivative is as short as the loop, however many terms that has.

// firstStandIn is the number of the first stand-in. They follow all real variables in a gradient.
const firstStandIn = 1 << 30

type standIn struct {
	binder Deps
	// resolve gives the partials of a loop over binder, given the slope of its body in the stand-in.
	resolve func(l Loop, slope Node) Gradient
	// open, if not nil, gives what it stands for in a formula that is differentiated without its loop.
	open func() Gradient
	// wide is what it stands for, if for no loop's terms, and risk is the worst of those slopes'.
	wide Gradient
	risk risk
}

func (f *forward) newStandIn(binder Deps, resolve func(l Loop, slope Node) Gradient) Gradient {
	return f.add(standIn{binder: binder, resolve: resolve})
}

func (f *forward) add(s standIn) Gradient {
	f.standIns = append(f.standIns, s)
	return Gradient{{int32(firstStandIn + len(f.standIns) - 1), f.Const(1)}}
}

// termAt is a loop's slope for one value of its binder, and 0 if the binder never takes it.
func (g *Graph) termAt(l Loop, slope, index Node) Node {
	return g.Select(g.Covers(l, index), g.Replace(slope, l.Binder, index), g.Const(0))
}

type invariant struct {
	node   Node
	binder Deps
}

// operand is the gradient of one of n's operands. If that has slopes by term, and is the same in all
// terms of the loop around n, it gets a stand-in: else each of its terms would run that loop.
func (f *forward) operand(n, arg Node) Gradient {
	gradient, binders := f.derive(arg), f.Deps(n)&OnBinders
	if binders == 0 {
		return gradient
	}
	key := invariant{arg, 1 << (bits.Len32(uint32(binders)) - 1)}
	if f.On(arg, key.binder) || !slices.ContainsFunc(gradient, func(p Partial) bool { return f.On(p.Slope, OnBinder(MaxBinders)) }) {
		return gradient
	}
	if f.invariants == nil {
		f.invariants = map[invariant]Gradient{}
	}
	if f.invariants[key] == nil {
		f.invariants[key] = f.newStandIn(key.binder, func(l Loop, slope Node) (all Gradient) {
			total, zero := f.Reduce(l.Over(Add, slope)), f.Const(0)
			for _, p := range gradient { // where no term uses the operand, its slopes may be undefined
				all = append(all, Partial{p.Var, f.Select(f.Equal(total, zero), zero, f.times(total, p.Slope))})
			}
			return all
		})
	}
	return f.invariants[key]
}

// loop differentiates a reduction. A product that moves is never left as one.
func (f *forward) loop(n Node) Gradient {
	l := f.Loop(n)
	if l.Op == ArgMin || l.Op == ArgMax {
		return nil
	}
	var partials Gradient
	for _, p := range f.selectable(f.derive(l.Body), overflowing) {
		slope := f.weighted(n, p.Slope)
		if p.Var >= firstStandIn && f.standIns[p.Var-firstStandIn].binder == f.Deps(l.Binder) {
			partials = append(partials, f.standIns[p.Var-firstStandIn].resolve(l, slope)...)
		} else {
			partials = append(partials, Partial{p.Var, f.Reduce(l.Over(Add, slope))})
		}
	}
	return f.gathered(partials)
}

// weighted is a term's part in the slope of a reduction, given the term's own slope.
func (g *Graph) weighted(n, slope Node) Node {
	switch l := g.Loop(n); l.Op {
	case Add:
		return slope
	case LogAddExp:
		return g.times(g.Apply(Exp, g.Sub(l.Body, n)), slope)
	case Min:
		return g.Select(g.Equal(l.Binder, g.Reduce(l.Over(ArgMin, l.Body))), slope, g.Const(0))
	case Max:
		return g.Select(g.Equal(l.Binder, g.Reduce(l.Over(ArgMax, l.Body))), slope, g.Const(0))
	}
	panic("graph: the derivative of a product that is a loop")
}

// gathered orders partials, and adds up those in one variable.
func (g *Graph) gathered(partials Gradient) Gradient {
	slices.SortStableFunc(partials, func(a, b Partial) int { return cmp.Compare(a.Var, b.Var) })
	merged := partials[:0]
	for _, p := range partials {
		if last := len(merged) - 1; last >= 0 && merged[last].Var == p.Var {
			merged[last].Slope = g.Add(merged[last].Slope, p.Slope)
		} else {
			merged = append(merged, p)
		}
	}
	return slices.DeleteFunc(merged, func(p Partial) bool { return g.Is(p.Slope, 0) })
}

// pick differentiates the item of an array. Where the index walks along the array and each item
// has few variables, that takes a stand-in. Otherwise each variable gets an array of slopes.
func (f *forward) pick(n Node) Gradient {
	array, index := f.Args(n)[0], f.Args(n)[1]
	items := f.Args(array)
	gradients := make([]Gradient, len(items))
	variables, partials := map[int32]bool{}, 0
	for k, item := range items {
		gradients[k] = f.selectable(f.derive(item), overflowing)
		partials += len(gradients[k])
		for _, p := range gradients[k] {
			variables[p.Var] = true
		}
	}
	if partials == 0 {
		return nil
	}
	if binder, offset := f.walks(index); binder != 0 && !f.On(array, OnBinders) && 2*partials <= len(variables)*len(items) {
		resolve := func(l Loop, slope Node) (all Gradient) {
			for k, gradient := range gradients {
				if gradient == nil {
					continue
				}
				outer := f.termAt(l, slope, f.Const(float64(k+1)-offset))
				for _, p := range gradient {
					all = append(all, Partial{p.Var, f.times(outer, p.Slope)})
				}
			}
			return all
		}
		return f.add(standIn{binder: f.Deps(binder), resolve: resolve, open: func() Gradient { return f.picked(gradients, index) }})
	}
	return f.picked(gradients, index)
}

// picked gives each variable an array of its slopes in the items, and picks from that.
func (f *forward) picked(gradients []Gradient, index Node) Gradient {
	columns := map[int32][]Node{}
	for k, gradient := range gradients {
		for _, p := range gradient {
			if columns[p.Var] == nil {
				columns[p.Var] = slices.Repeat([]Node{f.Const(0)}, len(gradients))
			}
			columns[p.Var][k] = p.Slope
		}
	}
	var all Gradient
	for _, variable := range slices.Sorted(maps.Keys(columns)) {
		all = append(all, Partial{variable, f.Pick(f.Array(columns[variable]), index)})
	}
	return all
}

// walks writes an index as a binder plus a constant. The binder is 0 if there is no such form.
func (g *Graph) walks(index Node) (binder Node, offset float64) {
	for _, binder := range g.Find([]Node{index}, OnBinders, func(n Node) bool { return g.Op(n) == Binder }) {
		if shift := g.Offset(index, binder); shift != 0 && g.Op(shift) == Const {
			offset, _ = g.Value(shift)
			return binder, offset
		}
	}
	return 0, 0
}

// LoopRead is an action that a loop reads in each of its terms.
type LoopRead struct{ Read, Binder Node }

// ExactByTerm is Exact with further variables, numbered after the leaves. The partial in each of
// those is an expression of Term(Binder): the slope in the action that this one term reads.
func (g *Graph) ExactByTerm(leaves []Node, reads []LoopRead) func(Node) Gradient {
	return g.byTerm(leaves, reads).whole
}

func (g *Graph) byTerm(leaves []Node, reads []LoopRead) *forward {
	seeds, deps := g.seeds(leaves)
	f := &forward{Graph: g, deps: deps, seed: seeds.Get}
	for k, r := range reads {
		f.deps |= OnOthers
		seeds.Set(r.Read, f.newStandIn(g.Deps(r.Binder), func(l Loop, slope Node) Gradient {
			return Gradient{{int32(len(leaves) + k), g.termAt(l, slope, g.Term(l.Binder))}}
		}))
	}
	return f
}
