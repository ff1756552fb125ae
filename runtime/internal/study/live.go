package study

import (
	"errors"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/play"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// liveReach is the last episode of live play, which has no horizon.
const liveReach = min(1<<40, math.MaxInt-2)

// Live plays one episode at a time, with params that the host supplies.
type Live struct {
	// positions holds those of the actions that have been observed.
	positions map[string][]int

	*Workspace
	Layout *lower.Layout
	// Episode is the one to be played next, X its profile, and Regret the total so far.
	Episode   int
	X, Regret []float64
	// Played is the profile of the last episode played, and State the coming one's states and draws.
	Played, State []float64

	// Width is the number of values that the params hold together.
	Width int

	model   lower.Model
	names   []string
	machine *machine
	// named holds the runtime parameters in the order of their names.
	named []lower.RuntimeParam

	stepper *play.Stepper
	// assumed holds the ranges of the states, which have been widened so many times.
	assumed   map[string]lower.Range
	widenings int
	// fitted says that X is known to suit the coming episode, at the last params.
	fitted bool

	gains, next []float64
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
	l.assumed = l.assumedAtStart(&l.model)
	l.compile(ranges)
	gm := l.machine.game
	l.positions = map[string][]int{}
	l.X = gm.Start()
	l.next = kernel.Floats(gm.Size)
	l.Played = kernel.Floats(gm.Size)
	l.Regret = make([]float64, gm.Players)
	l.gains = make([]float64, gm.Players)
	l.explainingOn(&l.model, l.machine, func() {
		starts, _ := l.Starts(&l.model, l.Layout.States, nil)
		l.stepper.Start(l.X, starts)
		l.State, l.fitted = l.stepper.State(nil), true
		l.machine.confirm(l.Workspace, &l.model, l.Frame())
	})
	return l
}

// Frame is the coming episode.
func (l *Live) Frame() lower.Frame {
	return lower.Frame{Point: game.At(l.Episode, l.X), States: l.Layout.States, State: l.State}
}

// compile assumes the widest room around the values seen that keeps the costs convex.
func (l *Live) compile(seen map[string]lower.Range) {
	var forPlay *lower.Play
	if needsDynamics(&l.model, nil) {
		forPlay = &lower.Play{Reach: liveReach, Assumed: l.assumed}
	}
	for _, factor := range []float64{1e3, 4, 1.2, 1e3} {
		ranges := maps.Clone(seen)
		for name, r := range ranges {
			ranges[name] = r.Widened(factor)
		}
		l.machine = l.Workspace.compile(&l.model, ranges, forPlay, liveReach, 100_000)
		if l.machine.shaped.Worst() < argmin.Unknown {
			break
		}
	}
	if l.machine.Stages != nil {
		lower.Fail(dsl.Span{}.Errorf("a game in stages cannot be played live: later stages would have to see data that has not come yet").Fix("Set the params, and ask for the equilibrium or the run."))
	}
	l.Layout, l.named, l.Width = l.machine.Layout, nil, 0
	for _, name := range l.names {
		l.named, l.Width = append(l.named, l.machine.Params[name]), l.Width+l.machine.Params[name].Size()
	}
	old := l.stepper
	l.stepper = l.newStepper(&l.model, l.machine, nil)
	if old != nil {
		l.stepper.TakeOver(old, l.Episode)
	}
}

// assign makes the model hold the given values.
func (l *Live) assign(values []float64) (seen map[string]lower.Range) {
	seen = map[string]lower.Range{}
	for k, name := range l.names {
		size := l.named[k].Size()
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
	rest, gm := values, l.machine.game
	for _, p := range l.named {
		numbers := rest[:p.Size()]
		if slices.ContainsFunc(numbers, func(x float64) bool { return !(p.Lo <= x && x <= p.Hi) }) {
			// What was shown of the costs holds only within the range assumed.
			l.compile(l.assign(values))
			return
		}
		rest = rest[copy(p.In(gm.Inputs.Params), numbers):]
	}
	if l.machine.Arguments != nil {
		l.assign(values)
	}
	if len(values) > 0 {
		gm.ParamsChanged()
	}
}

// Step plays an episode with the given values of the params. A failure changes nothing.
func (l *Live) Step(values []float64) error {
	err := l.step(values)
	for errors.Is(err, play.ErrOutOfRange) {
		l.widenings++
		l.assumed = l.machine.widened(l.assumed, l.widenings)
		err = pool.Catch(func() { l.compile(l.assign(values)) })
		if err == nil {
			err = l.step(values)
		}
	}
	if err == nil || errors.As(err, new(*dsl.Error)) || l.Pool.Context.Err() != nil {
		return err
	}
	return pool.Catch(func() {
		l.assign(values)
		pool.Fail(l.explain(&l.model, l.machine.Compiled, l.machine.state(), err))
	})
}

func (l *Live) step(values []float64) (err error) {
	defer pool.Recover(&err)
	l.Pool.Check()
	l.setParams(values)
	s := l.stepper
	s.Resume(l.State)
	copy(l.Played, l.X)
	s.Horizon = math.MaxInt
	if len(values) > 0 || !l.fitted {
		s.Enter(l.Episode, l.Played)
	}
	clear(l.gains)
	s.Step(l.Episode, l.Played, l.next, l.gains)
	s.Horizon = l.Episode // the next episode's params are yet to come, and may make it possible
	l.fitted = s.Advance(l.Episode, l.Played, l.next)
	floats.Add(l.Regret, l.gains)
	l.X, l.next, l.State, l.Episode = l.next, l.X, s.State(l.State[:0]), l.Episode+1
	return nil
}

// Observe replaces one action of the coming episode's profile, given player by player.
func (l *Live) Observe(action lower.ActionLayout, values []float64) {
	if l.positions[action.Name] == nil {
		l.positions[action.Name] = l.Layout.Positions(action)
	}
	positions := l.positions[action.Name]
	if len(values) != len(positions) {
		lower.Fail(dsl.Span{}.Errorf("%s holds %d numbers, but %d were given", action.Name, len(positions), len(values)).Fix("Give each player's in turn."))
	}

	for k, x := range values {
		side := search.Side{Lo: math.Inf(-1), Hi: math.Inf(1)}
		if gm := l.machine.game; !gm.BoxTurns() { // bounds that move are applied in Step
			side = gm.Box(1).Side(positions[k])
		}
		member := k / max(action.Dim, 1)
		if action.By != nil {
			member = action.By.Owners[k]
		}
		if !(x >= side.Lo && x <= side.Hi) || math.IsInf(x, 0) {
			lower.Fail(action.Span().Errorf("the observed %s of %s is %v, outside its interval", action.Name, l.Layout.Groups[action.Group].Who(member), x).
				Fix("Widen the interval, or clamp the observation."))
		}
		if side.Nearest(x) != x {
			lower.Fail(action.Span().Errorf("the observed %s of %s is %v, which is not among its choices", action.Name, l.Layout.Groups[action.Group].Who(member), x).
				Fix("Round the observation to one of them."))
		}
	}
	for k, x := range values {
		l.X[positions[k]] = x
	}
	l.fitted = false
}

// ObserveState replaces one state or draw of the coming episode, given player by player.
func (l *Live) ObserveState(state *lower.StateLayout, values []float64) {
	if len(values) != state.Size() || slices.ContainsFunc(values, func(x float64) bool { return math.IsNaN(x - x) }) {
		lower.Fail(state.Span().Errorf("%s holds %d finite numbers, and cannot be %s", state.Name, state.Size(), lower.Brief(lower.Vector(values))).Fix("Give each player's in turn."))
	}
	if state.Kind == lower.Random {
		lower.Fail(state.Span().Errorf("%s is drawn, and cannot be observed", state.Name).Fix("Make it a live param."))
	}
	for k, x := range values {
		l.State[state.Offset+k%state.Count*max(state.Members, 1)+k/state.Count] = x
	}
	l.fitted = false
}
