package lower

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/chance"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// randomness is the part of an evaluator that only formulas of draws use.
type randomness struct {
	chance *chance.Integrator
	draws  map[*Decl]Value
	// probes is as in chance.Integrator, for a game.
	probes func() []chance.Probe
	// realised says that no expectation will be taken, so that a frame's draws can be read as plain numbers.
	realised bool
	// meanError, if not nil, collects the error of the means that miss their aim, for the caller to judge.
	meanError *float64
}

func (ev *evaluator) integrator() *chance.Integrator {
	if ev.chance == nil {
		if ev.g == nil {
			ev.useGraph(graph.New())
		}
		ev.chance = &chance.Integrator{Graph: ev.g, Pool: ev.env.Pool, Backend: ev.env.Backend, Samples: ev.env.samples(ev.model, ev.reads), Probes: ev.probes}
		if ev.probes == nil {
			ev.chance.Probes = func() []chance.Probe { return []chance.Probe{{Share: 0}, {Share: 0.5}, {Share: 1}} }
		}
		ev.draws = map[*Decl]Value{}
	}
	return ev.chance
}

// noteSampling tells a game how rough the expectations are that have been lowered for it.
func (ev *evaluator) noteSampling(spec *game.Spec) {
	if in := ev.chance; in != nil {
		spec.Sampled = spec.Sampled || in.Estimated
		spec.Rippled = spec.Rippled || in.Rippled
		spec.Aim, spec.Extent = max(spec.Aim, in.Aim), max(spec.Extent, in.Size)
	}
}

// drawIn is the first draw that a formula reads, or nil.
func (ev *evaluator) drawIn(n graph.Node) *chance.Draw {
	if ev.chance == nil || ev.chance.Reads(n) == nil {
		return nil
	}
	return ev.chance.Reads(n)[0]
}

func (ev *evaluator) expect(call *dsl.Expr, scope *Scope) Value {
	return ev.integrated(call, ev.isolatedArgument(call, scope, 1), 0)
}

func (ev *evaluator) cvar(call *dsl.Expr, scope *Scope) Value {
	outcome := ev.isolatedArgument(call, scope, 2)
	share := ev.number(call.Args[1], ev.eval(call.Args[1], scope))
	wrong := ev.scalar(call, graph.Or, ev.scalar(call, graph.AtMost, share, 0.0), ev.scalar(call, graph.Less, 1.0, share))
	if wrong == true {
		failUndefined(call.Args[1].Errorf("the share of cvar cannot be %s", Brief(share)).Fix("Give a number above 0 and at most 1: 0.05 takes the highest 5%% of outcomes."))
	}
	ev.integrator()
	if n := ev.node(share); ev.g.On(n, graph.Moving) || ev.drawIn(n) != nil {
		Fail(call.Args[1].Errorf("the share of cvar cannot depend on actions or draws").Fix("Use a number or a param."))
	}
	ev.addFault(ev.node(wrong))
	return ev.integrated(call, outcome, ev.node(share))
}

func (ev *evaluator) isolatedArgument(call *dsl.Expr, scope *Scope, count int) (outcome remembered) {
	if len(call.Args) != count {
		ev.arguments(call, scope, count)
	}
	outcome.value, outcome.fault = ev.isolated(func() Value { return ev.eval(call.Args[0], scope) })
	return outcome
}

// integrated gives each number's mean, or its cvar if there is a share.
func (ev *evaluator) integrated(e *dsl.Expr, outcome remembered, share graph.Node) Value {
	switch s, lazy := outcome.value.(*sequence); {
	case lazy:
		return ev.lazy(*s, func(j Value) Value {
			value, fault := ev.isolated(func() Value { ev.addFault(outcome.fault); return s.at(j) })
			return ev.integrated(e, remembered{value, fault}, share)
		})
	case isList(outcome.value):
		return ev.each(outcome.value, func(item Value) Value { return ev.integrated(e, remembered{item, outcome.fault}, share) })
	}
	value := ev.operand(e, outcome.value)
	if ev.g == nil {
		return value
	}
	n := ev.turn.withoutObservations(e, ev.turn.withComingDraws(e, ev.node(value)), share)
	if ev.drawIn(outcome.fault) != nil {
		n = ev.nanWhere(n, outcome.fault)
	} else {
		ev.addFault(outcome.fault)
	}
	return ev.wrap(ev.integrate(e, n, share), false)
}

// integrate takes the draws out of a formula. A result that is one number is checked.
func (ev *evaluator) integrate(e *dsl.Expr, n, share graph.Node) (result graph.Node) {
	if ev.drawIn(n) == nil {
		return n
	}
	in, g := ev.chance, ev.g
	err := pool.Catch(func() { result = in.Integrate(n, share) })
	if errors.Is(err, chance.ErrTooLarge) {
		Fail(e.Errorf("%s mixes more draws than the limit: 1,000 numbers, or 16 million in all scenarios", e.Brief()).
			Fix("Sums and products of independent draws cost nothing. Draw a total itself, in place of its many parts."))
	} else if err != nil {
		pool.Fail(err)
	}
	if ev.meanError != nil {
		*ev.meanError = max(*ev.meanError, in.Error)
	} else {
		ev.env.NoteAccuracy(e, in.Missed, in.Samples > 0)
	}
	if g.Deps(result) != 0 {
		return result
	}
	x := ev.numbersOf([]graph.Node{result})[0]
	if math.IsNaN(x) {
		err := e.Errorf("%s is undefined for some draws", e.Brief())
		err.Cause = errNaN{}
		Fail(err.Fix("Guard the formula, as with max(..., 0), or draw only where it is defined. A normal draw takes every value."))
	}
	if math.IsInf(x, 0) && in.Estimated && g.Find([]graph.Node{n}, graph.OnParam, func(n graph.Node) bool {
		return slices.ContainsFunc(g.Args(n), func(arg graph.Node) bool { return g.Is(arg, x) })
	}) == nil {
		Fail(rangeError(e, true))
	}
	return g.Const(x)
}

// numbersOf evaluates formulas that depend on nothing.
func (ev *evaluator) numbersOf(nodes []graph.Node) []float64 {
	f := kernel.Compile(ev.g, nil, nodes, 1).Bind(&graph.Inputs{Check: ev.env.Pool.Check})
	f.Run(1)
	return f.Outputs()
}

// plain finishes an evaluation in plain numbers, which may have met draws. Those take a frame's values. At
// a frame without any, a formula gives its expectation, and elsewhere it is refused.
func (ev *evaluator) plain(e *dsl.Expr, v Value) Value {
	if ev.chance == nil {
		return inRange(v)
	}
	v = ev.force(e, v)
	fault := ev.fault
	ev.fault = 0
	var realise func(graph.Node) graph.Node
	if ev.frame.State != nil {
		realise = ev.chance.Realiser(func(d *chance.Draw) int {
			_, numbers := ev.frame.Held(d.Name)
			return ev.g.AddTable(numbers)
		})
	}
	return inRange(ev.deep(v, func(v Value) Value {
		_, truth := v.(condition)
		if _, number := v.(graph.Node); !truth && !number && (fault == 0 || !isNumber(v)) {
			return v
		}
		n := ev.node(v)
		if fault != 0 {
			n = ev.nanWhere(n, fault)
		}
		switch d := ev.drawIn(n); {
		case ev.g.Open(n):
			ev.needPlain(n)
		case realise != nil:
			n = realise(n)
		case d != nil && (ev.actions == nil || truth):
			Fail(e.Errorf("%s is random, and no constant: it reads the draw %s", e.Brief(), d.Name).Fix("Write expect(...) for a mean, or run.%s for each episode's draw.", d.Name))
		}
		x := ev.numbersOf([]graph.Node{ev.integrate(e, n, 0)})[0]
		if math.IsNaN(x) {
			failUndefined(e.Errorf("%s is undefined at these draws", e.Brief()).Fix("Guard it with c ? a : b."))
		}
		return ev.wrap(ev.g.Const(x), truth)
	}))
}

// Shortfalls collects the expectations that missed their aim, from any goroutine.
type Shortfalls struct {
	mutex sync.Mutex
	worst map[*dsl.Expr]float64
}

// NoteAccuracy records the relative error of an expectation that missed its aim, unless that is 0.
func (env *Env) NoteAccuracy(e *dsl.Expr, missed float64, chosen bool) {
	if missed > chance.Hopeless && !chosen {
		err := e.Errorf("the mean in %s does not settle: more points leave it uncertain by over %v%%", e.Brief(), 100*chance.Hopeless).Of(dsl.NoAnswer)
		Fail(err.Fix("It may not exist, as across a pole or under a heavy tail. To take a rough one, set the number of points: option samples = 10000"))
	}
	if missed == 0 {
		return
	}
	s := env.Shortfalls
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.worst == nil {
		s.worst = map[*dsl.Expr]float64{}
	}
	s.worst[e] = max(s.worst[e], missed)
}

// Take words a warning for each, and forgets them.
func (s *Shortfalls) Take() (warnings []*dsl.Error) {
	for e, missed := range s.worst {
		warnings = append(warnings, e.Errorf("the mean in %s is accurate only to about %s of its size; option samples sets the number of points", e.Brief(), FormatNumber(missed, 1)))
	}
	clear(s.worst)
	slices.SortFunc(warnings, func(a, b *dsl.Error) int { return cmp.Compare(a.Error(), b.Error()) })
	return warnings
}
