package play

import (
	"errors"
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/chance"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/nash"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/reply"
)

// Stepper plays one episode at a time. The episode's states and draws are its game's runtime parameters.
type Stepper struct {
	*Dynamics
	Game *reply.Game
	// Horizon is the last episode that must be possible to play, and Last the one whose game stands for any later.
	Horizon, Last int
	// Given, if not nil, sets the parameters that the caller computes for an episode.
	Given func(episode int, params []float64)

	stages  []*stage
	sampler *chance.Sampler
	keys    []uint64 // by state
	solver  *nash.Solver
	// changes says that a step changes parameters, and moves that entering an episode may change a profile.
	changes, moves, replying bool
	replies, trial, unfitted []float64
	// mean is that of the profiles so far, for fictitious play.
	mean []float64
	// episode and next are those of the Step in progress.
	episode int
	next    []float64
}

// NewStepper prepares to play, with the draws of a seed.
func NewStepper(gm *reply.Game, d *Dynamics, seed uint64) *Stepper {
	s := &Stepper{Dynamics: d, Game: gm, Horizon: math.MaxInt, Last: math.MaxInt, replying: slices.Contains(d.Replying, true)}
	s.moves = gm.BoxTurns() || gm.Discrete() || gm.Constrained()
	if d.Stages != nil {
		s.replies = kernel.Floats(gm.Size)
	}
	if slices.Contains(d.Rules, Equilibrium) {
		s.solver, s.moves = nash.New(gm), true
	}
	s.sampler, s.keys = chance.NewSampler(), make([]uint64, len(d.States))
	s.Reseed(seed)
	for number, updates := range d.Stages {
		s.stages = append(s.stages, s.newStage(number, updates))
		s.changes = s.changes || slices.ContainsFunc(updates, func(u Update) bool { return u.Kind != NextAction })
	}
	s.changes = s.changes || d.States != nil
	return s
}

// Reseed changes to the draws of another seed.
func (s *Stepper) Reseed(seed uint64) {
	for k, state := range s.States {
		if state.Draw != nil {
			s.keys[k] = state.Draw.Key(seed)
		}
	}
}

// Start makes x the profile of episode 1, with the given states and that episode's draws.
func (s *Stepper) Start(x, state []float64) {
	clear(s.mean)
	s.Resume(state)
	for k, state := range s.States {
		if state.Draw != nil {
			s.sampler.Fill(state.Draw, s.keys[k], 1, state.Now.In(s.Game.Inputs.Params))
		}
	}
	if s.solver == nil {
		s.Game.Admit(1, x)
		return
	}
	found, err := s.solver.Solve(1, x)
	if err != nil {
		pool.Fail(err)
	}
	copy(x, found.X)
	s.setPrices(game.At(1, x), found.Multipliers)
	s.solver.Forget()
}

// Restart goes back to episode 1, with the given states and draws.
func (s *Stepper) Restart(state []float64) {
	clear(s.mean)
	s.SetState(state)
	if s.solver != nil {
		s.solver.Forget()
	}
}

// Resume is SetState for states that may lie anywhere.
func (s *Stepper) Resume(state []float64) {
	s.SetState(state)
	params := s.Game.Inputs.Params
	for _, state := range s.States {
		copy(state.Next.In(params), state.Now.In(params))
	}
	for k := range s.States {
		s.checkRange(k)
	}
}

// State appends the present states and draws.
func (s *Stepper) State(to []float64) []float64 { return s.StateIn(to, s.Game.Inputs.Params) }

// SetState is the reverse of State.
func (s *Stepper) SetState(from []float64) {
	for _, state := range s.States {
		from = from[copy(state.Now.In(s.Game.Inputs.Params), from):]
	}
	if s.States != nil {
		s.Game.ParamsChanged()
	}
}

func (s *Stepper) checkRange(state int) {
	st := &s.States[state]
	if st.Lo == -inf && st.Hi == inf || st.Draw != nil {
		return
	}
	for _, x := range st.Next.In(s.Game.Inputs.Params) {
		if x < st.Lo || x > st.Hi {
			pool.Fail(ErrOutOfRange)
		}
	}
}

// Step writes the answer to an episode's profile x into next, and works out the next states. It adds each
// player's regret, unless that is nil. Until Advance, it can be made again.
func (s *Stepper) Step(episode int, x, next, regret []float64) {
	at, best := game.At(episode, x), s.Game.Best
	if s.Stages == nil {
		best().Reply(at, next, regret, nil)
		return
	}
	s.episode, s.next = episode, next
	if s.replying || regret != nil {
		best().ReplyOf(s.Replying, at, s.replies, regret, nil)
	}
	params := s.Game.Inputs.Params
	for k, state := range s.States {
		if state.Draw != nil {
			s.sampler.Fill(state.Draw, s.keys[k], episode+1, state.Next.In(params))
		}
	}
	if s.Given != nil {
		s.Given(episode, params)
	}
	if s.changes || s.Given != nil {
		s.Game.ParamsChanged()
	}
	for _, st := range s.stages {
		st.run(at, next)
	}
}

// Advance goes on from the episode just stepped, whose profile was x, and fits next to the one after, as Enter does.
func (s *Stepper) Advance(episode int, x, next []float64) (fitted bool) {
	if s.States != nil {
		s.swapStates()
	}
	fitted = s.Enter(episode+1, next)
	for k, mean := range s.mean {
		s.mean[k] += (x[k] - mean) / float64(episode)
	}
	return fitted
}

func (s *Stepper) swapStates() {
	params := s.Game.Inputs.Params
	for _, state := range s.States {
		now, next := state.Now.In(params), state.Next.In(params)
		for k, value := range next {
			now[k], next[k] = value, now[k]
		}
	}
	s.Game.ParamsChanged()
}

// Enter fits a profile to an episode at the present states: it is allowed there or, under the rule
// equilibrium, solves its game. After the horizon it stays as it is if that cannot be done, and Enter reports false.
func (s *Stepper) Enter(episode int, x []float64) (fitted bool) {
	if !s.moves {
		return true
	}
	if episode <= s.Horizon {
		s.enter(episode, x)
		return true
	}
	s.unfitted = append(s.unfitted[:0], x...)
	err := pool.Catch(func() { s.enter(min(episode, s.Last), x) })
	if err == nil {
		return true
	}
	if !errors.As(err, new(*game.Fault)) && !errors.As(err, new(*nash.NotFound)) {
		pool.Fail(err)
	}
	copy(x, s.unfitted)
	return false
}

func (s *Stepper) enter(episode int, x []float64) {
	if s.solver == nil {
		s.Game.Admit(episode, x)
		return
	}
	multipliers, err := s.solver.Follow(episode, x)
	if err != nil {
		pool.Fail(err)
	}
	s.setPrices(game.At(episode, x), multipliers)
}

// setPrices keeps the shared constraints' multipliers, which come last, among the states.
func (s *Stepper) setPrices(at game.Point, multipliers [][]float64) {
	if s.Prices == 0 {
		return
	}
	shared := s.Game.Prices(at, multipliers)[len(multipliers)-len(s.Game.Shared):]
	for _, state := range s.States[len(s.States)-s.Prices:] {
		for k := range state.Now.Size() {
			state.Now.In(s.Game.Inputs.Params)[k], shared = shared[0][0], shared[1:]
		}
	}
}

// publish fits a group's next action to the next episode, whose bounds may read the next states.
func (s *Stepper) publish(u *Update, at game.Point, next []float64) {
	gr := s.Game.Groups[u.Group]
	own := next[gr.Offset:gr.Position(gr.Dim(), 0)]
	if s.moves {
		s.trial = append(s.trial[:0], at.X...)
		copy(s.trial[gr.Offset:], own)
		s.swapStates()
		defer s.swapStates()
		s.Enter(at.Episode+1, s.trial)
		copy(own, s.trial[gr.Offset:])
	}
	copy(u.To.In(s.Game.Inputs.Params), own)
}

func (s *Stepper) copyGroups(to, from []float64, groups []bool) {
	for k, gr := range s.Game.Groups {
		if groups[k] {
			copy(to[gr.Offset:gr.Position(gr.Dim(), 0)], from[gr.Offset:])
		}
	}
}

// TakeOver goes on from an episode where a stepper on another compilation of the same model stands.
func (s *Stepper) TakeOver(old *Stepper, episode int) {
	copy(s.mean, old.mean)
	rings := func(of *Stepper) []Update {
		return slices.DeleteFunc(slices.Concat(of.Stages...), func(u Update) bool { return u.Depth == 0 })
	}
	before := rings(old)
	for k, ring := range rings(s) {
		kernel.Fill(ring.To.In(s.Game.Inputs.Params), math.NaN()) // what was not kept has no value
		for past := max(episode-min(ring.Depth, before[k].Depth)+1, 1); past < episode; past++ {
			copy(ring.into(s.Game.Inputs.Params, past), before[k].into(old.Game.Inputs.Params, past))
		}
	}
}

// offsetOf is the place in a Frame's State of the state that a formula reads.
func (d *Dynamics) offsetOf(p graph.Param) (offset int) {
	for _, state := range d.States {
		if state.Now == p {
			break
		}
		offset += state.Now.Size()
	}
	return offset
}
