package study

import (
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/play"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// liveReach is the last episode of live play, which has no horizon.
const liveReach = min(1<<40, math.MaxInt-2)

// Live plays one episode at a time, with params that the host supplies.
type Live struct {
	*Workspace
	Layout *lower.Layout
	// Episode is the one to be played next, X its profile, and Regret the total so far.
	Episode   int
	X, Regret []float64
	// Width is the number of values that the params hold together.
	Width int

	model   lower.Model
	names   []string
	machine *machine
	// named holds the runtime parameters in the order of their names, and params their values.
	named   []lower.RuntimeParam
	params  []float64
	rule    play.Rule
	stepper *play.Stepper

	next  []float64
	gains []float64
	moves bool
}

// NewLive compiles a model with the named params as runtime parameters.
func (w *Workspace) NewLive(model *lower.Model, names []string) *Live {
	l := &Live{Workspace: w.Fork(w.Pool.Threads), model: model.Snapshot(), names: names, Episode: 1}
	ranges := map[string]lower.Range{}
	for k, name := range names {
		d := model.Get(name)
		if d == nil || d.Kind != lower.Param || slices.Contains(names[:k], name) {
			lower.Fail(NotAParam(model, dsl.Span{}, name))
		}
		r, ok := lower.RangeOf(w.Constant(model, d, nil))
		ranges[name] = r
		if !ok {
			lower.Fail(d.Span().Errorf("a live param must be a finite number or a list of them, and %s is not", name).Fix("Give it a typical value."))
		}
	}
	l.compile(ranges)
	gm := l.machine.game
	l.Layout, l.X, l.next = l.machine.Layout, gm.Start(), kernel.Floats(gm.Size)
	l.Regret, l.gains = make([]float64, gm.Players), make([]float64, gm.Players)
	l.explaining(&l.model, l.machine.Compiled, func() {
		l.machine.shaped.Admit(1, l.X)
		l.machine.confirm(l.Workspace, &l.model, game.At(1, l.X))
	})
	l.stepper = play.NewStepper(l.machine.shaped, l.rule)
	return l
}

// compile assumes the widest room around the values seen that keeps the costs convex.
func (l *Live) compile(seen map[string]lower.Range) {
	var ranges map[string]lower.Range
	for _, factor := range []float64{1e3, 4, 1.2, 1e3} {
		ranges = maps.Clone(seen)
		for name, r := range ranges {
			ranges[name] = r.Widened(factor)
		}
		l.machine = l.Workspace.compile(&l.model, ranges, liveReach, 100_000)
		if l.machine.shaped.Worst() < argmin.Unknown {
			break
		}
	}
	l.named, l.params = nil, slices.Clone(l.machine.Spec.Params)
	for _, name := range l.names {
		l.named = append(l.named, l.machine.Params[name])
	}
	l.Width, l.rule = len(l.params), l.ruleOf(&l.model, ranges, l.params, lower.Reads{})
	l.moves = l.machine.game.BoxTurns() || l.machine.game.Constrained()
}

// assign makes the model hold the given values.
func (l *Live) assign(values []float64) (seen map[string]lower.Range) {
	seen = map[string]lower.Range{}
	for k, name := range l.names {
		size := len(l.named[k].In(l.params))
		var value lower.Value = lower.Vector(slices.Clone(values[:size]))
		if !l.named[k].IsList {
			value = values[0]
		}
		r, ok := lower.RangeOf(value)
		if !ok || math.IsNaN(r.Lo) {
			lower.Fail(dsl.Span{}.Errorf("the value given for %s is %s", name, lower.Brief(value)).Fix("Give finite numbers."))
		}
		Assign(&l.model, name, value)
		seen[name], values = r, values[size:]
	}
	return seen
}

func (l *Live) setParams(values []float64) {
	rest := values
	for _, p := range l.named {
		numbers := p.In(l.params)
		rest = rest[copy(numbers, rest):]
		if slices.ContainsFunc(numbers, func(x float64) bool { return !(p.Lo <= x && x <= p.Hi) }) {
			// What was shown of the costs holds only within the range assumed.
			l.compile(l.assign(values))
			l.stepper.Rule = l.rule
			l.stepper.Rebind(l.machine.shaped)
			return
		}
	}
	l.machine.game.SetParams(l.params)
}

// Step plays an episode with the given values of the params. A failure changes nothing.
func (l *Live) Step(values []float64) error {
	err := l.step(values)
	if err == nil || errors.As(err, new(*dsl.Error)) || l.Pool.Context.Err() != nil {
		return err
	}
	return pool.Catch(func() {
		l.assign(values)
		pool.Fail(l.explain(&l.model, l.machine.Compiled, err))
	})
}

func (l *Live) step(values []float64) (err error) {
	defer pool.Recover(&err)
	l.Pool.Check()
	l.setParams(values)
	if l.moves {
		l.machine.shaped.Admit(l.Episode, l.X)
	}
	clear(l.gains)
	l.stepper.Step(l.Episode, l.X, l.next, l.gains)
	for player, gain := range l.gains {
		l.Regret[player] += gain
	}
	l.X, l.next, l.Episode = l.next, l.X, l.Episode+1
	return nil
}

// Observe replaces one action of the coming episode's profile, given player by player.
func (l *Live) Observe(action lower.ActionLayout, values []float64) {
	size, dim := l.Layout.Groups[action.Group].Size, max(action.Dim, 1)
	if len(values) != size*dim {
		lower.Fail(dsl.Span{}.Errorf("%s holds %d numbers, but %d were given", action.Name, size*dim, len(values)).Fix("Give each player's in turn."))
	}
	position := func(k int) int { return action.Offset + k%dim*size + k/dim }
	for k, x := range values {
		lo, hi := math.Inf(-1), math.Inf(1)
		if gm := l.machine.game; !gm.BoxTurns() { // bounds that move are applied in Step
			los, his := gm.Bounds(1)
			lo, hi = los[position(k)], his[position(k)]
		}
		if !(x >= lo && x <= hi) || math.IsInf(x, 0) {
			lower.Fail(action.Span().Errorf("the observed %s of %s is %v, outside its interval", action.Name, l.Layout.Groups[action.Group].Who(k/dim), x).
				Fix("Widen the interval, or clamp the observation."))
		}
	}
	for k, x := range values {
		l.X[position(k)] = x
	}
}
