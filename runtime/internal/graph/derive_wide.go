package graph

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/threshold"
)

// A total of D variables that D terms read would give forward mode D² slopes. So a wide gradient is replaced by
// one stand-in, and spelt out once at the end, as reverse mode would.

// wideGradient is the number of partials from which a gradient gets a stand-in.
var wideGradient = threshold.New("partials in a wide gradient", 8, 2)

func (f *forward) narrowed(n Node, gradient Gradient) Gradient {
	if len(gradient) < wideGradient.Get() || f.Open(n) || slices.ContainsFunc(gradient, f.isByTerm) {
		return gradient
	}
	finite := !slices.ContainsFunc(gradient, func(p Partial) bool { return f.mayBlowUp(p.Slope) || f.isUnsafe(p) })
	return f.add(standIn{wide: gradient, finite: finite})
}

func (f *forward) isByTerm(p Partial) bool { return f.On(p.Slope, OnBinders) }

func (f *forward) isWide(p Partial) bool {
	return p.Var >= firstStandIn && f.standIns[p.Var-firstStandIn].wide != nil
}

// isUnsafe reports whether a partial stands for slopes that a factor of 0 might not hide.
func (f *forward) isUnsafe(p Partial) bool {
	return f.isWide(p) && !f.standIns[p.Var-firstStandIn].finite
}

// mayBlowUp reports whether n may be infinite or undefined, other than by overflow.
func (f *forward) mayBlowUp(n Node) bool {
	if known, ok := f.blowsUp.Get(n); ok {
		return known
	}
	var may bool
	switch op, args := f.Op(n), f.Args(n); op {
	case Const:
		value, _ := f.Value(n)
		may = value-value != 0
	case Lookup:
		return f.blowsUp.Set(n, f.Table(n).source == fromData && !f.Table(n).whole.Finite())
	case Div:
		may = f.Op(args[1]) != Const || f.Is(args[1], 0)
	case Pow:
		may = !f.Is(args[1], 2) && !f.Is(args[1], 3)
	case Log, Log2, Log10, Log1p, XLogX, Mod, Call:
		may = true
	}
	return f.blowsUp.Set(n, may || slices.ContainsFunc(f.Args(n), f.mayBlowUp))
}

// selectable is the gradient of a branch that may not be taken.
func (f *forward) selectable(gradient Gradient) Gradient { return f.spelt(gradient, f.isUnsafe) }

// spelt replaces the chosen stand-ins by their gradients. Each reads only earlier ones, so the last goes first.
func (f *forward) spelt(gradient Gradient, chosen func(Partial) bool) Gradient {
	if !slices.ContainsFunc(gradient, chosen) {
		return gradient
	}
	var done, pending Gradient
	sortOut := func(partials Gradient) {
		var later Gradient
		for _, p := range partials {
			if chosen(p) {
				later = append(later, p)
			} else {
				done = append(done, p)
			}
		}
		pending = f.merge(pending, later, f.Add)
	}
	sortOut(gradient)
	for len(pending) > 0 {
		outer := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		inner := f.standIns[outer.Var-firstStandIn].wide
		sortOut(f.merge(inner, nil, func(slope, _ Node) Node { return f.times(outer.Slope, slope) }))
	}
	return f.gathered(done)
}

// whole is derive without stand-ins for wide gradients.
func (f *forward) whole(n Node) Gradient {
	if known, ok := f.wholes.Get(n); ok {
		return known
	}
	return f.wholes.Set(n, f.spelt(f.derive(n), f.isWide))
}
