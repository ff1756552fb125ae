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
	worst := finite
	for _, p := range gradient {
		worst = max(worst, f.riskOf(p.Slope), f.riskBehind(p))
	}
	return f.add(standIn{wide: gradient, risk: worst})
}

func (f *forward) isByTerm(p Partial) bool { return f.On(p.Slope, OnBinders) }

func (f *forward) isWide(p Partial) bool {
	return p.Var >= firstStandIn && f.standIns[p.Var-firstStandIn].wide != nil
}

// A risk is how a slope might fail to be finite, so that a factor of 0 would not hide it.
type risk uint8

const (
	finite risk = iota
	overflowing
	singular
)

// riskBehind is the risk of the slopes that a partial stands for.
func (f *forward) riskBehind(p Partial) risk {
	if !f.isWide(p) {
		return finite
	}
	return f.standIns[p.Var-firstStandIn].risk
}

func (f *forward) riskOf(n Node) risk {
	switch {
	case f.mayBlowUp(n):
		return singular
	case f.hasExponential(n):
		return overflowing
	}
	return finite
}

func (f *forward) hasExponential(n Node) bool {
	if known, ok := f.exponential.Get(n); ok {
		return known
	}
	return f.exponential.Set(n, f.Op(n) == Exp || f.Op(n) == Expm1 || slices.ContainsFunc(f.Args(n), f.hasExponential))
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

// tolerated is the risk that a choice may leave in its branches. One that reads only indices, as for an owner's
// slots, guards against no overflow.
func (f *forward) tolerated(choice Node) risk {
	if f.Op(choice) == Select && f.Deps(f.Args(choice)[0])&^(OnPlayer|OnBinders) == 0 {
		return overflowing
	}
	return finite
}

// selectable is the gradient of a branch that may not be taken.
func (f *forward) selectable(gradient Gradient, tolerated risk) Gradient {
	return f.spelt(gradient, func(p Partial) bool { return f.riskBehind(p) > tolerated })
}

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
		s := f.standIns[outer.Var-firstStandIn]
		inner := s.wide
		if s.open != nil {
			inner = s.open()
		}
		sortOut(f.merge(inner, nil, func(slope, _ Node) Node { return f.times(outer.Slope, slope) }))
	}
	return f.gathered(done)
}

// whole is derive without stand-ins.
func (f *forward) whole(n Node) Gradient {
	if known, ok := f.wholes.Get(n); ok {
		return known
	}
	standsIn := func(p Partial) bool {
		return f.isWide(p) || p.Var >= firstStandIn && f.standIns[p.Var-firstStandIn].open != nil
	}
	return f.wholes.Set(n, f.spelt(f.derive(n), standsIn))
}
