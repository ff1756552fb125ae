package study

import (
	"errors"
	"math"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/nash"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// Optimum is the result "optimum".
type Optimum struct{ View }

// planned holds the optima for one welfare, by episode.
type planned struct {
	reads   lower.Reads
	planner *nash.Planner
	optima  map[int]nash.Optimum
}

// Kind implements lower.Record.
func (Optimum) Kind() string { return "optimum" }

var optimumFields = []field[Optimum]{
	{name: "welfare", get: func(w *Workspace, o Optimum) lower.Value { return o.Welfare(w, o.Profile(w)) }},
	{name: "basis", yields: true, get: func(w *Workspace, o Optimum) lower.Value { return Basis(o.Proved(w)) }},
	{name: "costs", get: func(w *Workspace, o Optimum) lower.Value { return vector(o.Costs(w)) }},
	{name: "payoffs", get: func(w *Workspace, o Optimum) lower.Value { return vector(Negated(o.Costs(w))) }},
	{name: "price_of_anarchy", get: func(w *Workspace, o Optimum) lower.Value { return Optional(o.PriceOfAnarchy(w)) }},
}

// Field implements lower.Record.
func (o Optimum) Field(env *lower.Env, at dsl.Span, name string) lower.Value {
	return readField(env, at, name, o, o.View, optimumFields, func(read lower.Reading) lower.Value {
		return read(lower.FrameAt(o.Episode, o.Profile(workspaceOf(env))))
	})
}

func (o Optimum) plan(w *Workspace, use func(*machine, *planned)) {
	o.withExact(w, func(m *machine, r *results) {
		w.explaining(o.Model, m.Compiled, func() {
			if r.planned == nil || !r.planned.reads.Hold(o.Model) {
				reads := lower.Reads{}
				welfare := func(spec *game.Spec) graph.Node { return w.Welfare(o.Model, o.Layout, spec, reads) }
				joint := m.shaped
				if m.Stages != nil {
					joint = m.Stages.Joint()
				}
				r.planned = &planned{reads, nash.NewPlanner(joint, welfare), map[int]nash.Optimum{}}
			}
			use(m, r.planned)
		})
	})
}

// found searches from the equilibrium too, so that the optimum is never the worse of the two.
func (o Optimum) found(w *Workspace) (best nash.Optimum) {
	o.plan(w, func(m *machine, p *planned) {
		best = p.optima[o.Episode]
		if best.X != nil {
			return
		}
		starts := [][]float64{m.whole().Start()}
		_ = Possibly(func() { starts = append(starts, slices.Clone((&Equilibrium{View: o.View}).Point(w).X)) })
		var err error
		if caught := pool.Catch(func() { best, err = p.planner.Optimum(o.Episode, starts...) }); caught != nil {
			err = caught
		}
		if fault := (*game.Fault)(nil); errors.As(err, &fault) {
			fault.Whole = true
		}
		if err != nil {
			pool.Fail(err)
		}
		o.confirm(w, m, game.At(o.Episode, best.X))
		o.confirmWelfare(w, p.planner, best.X)
		p.optima[o.Episode] = best
	})
	return best
}

// Profile is the profile of most welfare.
func (o Optimum) Profile(w *Workspace) []float64 { return o.found(w).X }

// Proved reports whether no profile has more.
func (o Optimum) Proved(w *Workspace) bool { return o.found(w).Proved }

// Welfare is the welfare at any profile.
func (o Optimum) Welfare(w *Workspace, x []float64) (welfare float64) {
	o.plan(w, func(_ *machine, p *planned) { welfare = p.planner.Welfare(o.Episode, x) })
	return welfare
}

// Costs is each player's cost at the optimum.
func (o Optimum) Costs(w *Workspace) []float64 { return o.costsAt(w, o.Profile(w)) }

// worstEquilibrium is the profile of least welfare among the equilibria found.
func (o Optimum) worstEquilibrium(w *Workspace) []float64 {
	first := &Equilibrium{View: o.View}
	worst := first.Point(w).X
	if first.Unique(w) {
		return worst
	}
	least := o.Welfare(w, worst)
	for _, p := range o.all(w).Found {
		var x []float64
		o.with(w, func(m *machine, _ *results) { x = m.wholeProfile(game.At(o.Episode, p.X)).X })
		if welfare := o.Welfare(w, x); welfare < least {
			worst, least = slices.Clone(x), welfare
		}
	}
	return worst
}

// PriceOfAnarchy compares the welfare with that of the worst equilibrium. It is the ratio that is at
// least 1, or nil if their signs differ.
func (o Optimum) PriceOfAnarchy(w *Workspace) *float64 {
	var welfares [2]float64
	for k, x := range [2][]float64{o.Profile(w), o.worstEquilibrium(w)} {
		o.plan(w, func(_ *machine, p *planned) { // a ratio of two roundings of 0 means nothing
			if welfare := p.planner.Welfare(o.Episode, x); math.Abs(welfare) > p.planner.Rounding(o.Episode, x) {
				welfares[k] = welfare
			}
		})
	}
	best, selfish := welfares[0], welfares[1]
	switch {
	case best == selfish:
		return new(1.0)
	case best > 0 && selfish < 0:
		return nil
	}
	return new(max(math.Abs(best), math.Abs(selfish)) / min(math.Abs(best), math.Abs(selfish)))
}
