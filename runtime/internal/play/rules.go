// Package play runs learning rules over the episodes, and measures the run.
package play

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// The names of the rules that others must know.
const (
	BestResponse  = "best_response"
	Custom        = "custom"
	Damped        = "damped"
	Extragradient = "extragradient"
	Proximal      = "proximal"
	Equilibrium   = "equilibrium"
	PrimalDual    = "primal_dual"
)

// A move is one call of a rule: the groups that follow it go from the profile at a point into next. For a
// rule that is a formula, next already holds its value, and for any other its argument.
type move struct {
	game.Point
	groups []bool
	next   []float64
}

// Definition describes a rule.
type Definition struct {
	// Argument names the rule's one argument, if it has any; Most is its largest value.
	Argument string
	Most     float64
	// Joint says that the rule moves all players together, so that no group can have it alone.
	Joint bool

	// prepare makes the function that finishes a move, or is nil.
	prepare func(s *Stepper) func(move)
	// spell does the same for the runs of an Ensemble, and is nil if they cannot follow the rule.
	spell func(s *spelling, groups []*game.Group)
}

// Rules holds every rule by name. The formulas of damped, gradient and optimistic are in package stdlib.
var Rules = map[string]Definition{
	BestResponse:  {prepare: bestResponse, spell: spellBestResponse},
	"sequential":  {Joint: true, prepare: sequential, spell: spellSequential},
	Damped:        {Argument: "w", Most: 2, spell: spellNothing},
	Proximal:      {Argument: "w", Most: math.MaxFloat64, prepare: proximal, spell: spellProximal},
	"fictitious":  {prepare: fictitious, spell: spellFictitious},
	"gradient":    {Argument: "step", Most: math.MaxFloat64, prepare: projected, spell: spellNothing},
	"optimistic":  {Argument: "step", Most: math.MaxFloat64, prepare: projected, spell: spellNothing},
	Extragradient: {Argument: "step", Most: math.MaxFloat64, prepare: extragradient, spell: spellExtragradient},
	Custom:        {Argument: "EXPR", prepare: projected, spell: spellNothing},
	Equilibrium:   {Joint: true, prepare: standing},
	PrimalDual:    {Argument: "step", Most: math.MaxFloat64, Joint: true, prepare: projectedAlone},
}

func bestResponse(s *Stepper) func(move) {
	return func(m move) { s.copyGroups(m.next, s.replies, m.groups) }
}

// standing leaves the profile as the start from which the next episode's equilibrium is sought.
func standing(*Stepper) func(move) {
	return func(m move) { copy(m.next, m.X) }
}

func sequential(s *Stepper) func(move) {
	return func(m move) {
		copy(m.next, m.X)
		s.Game.Best().ReplyInTurn(game.At(m.Episode, m.next))
	}
}

// projected is nil without constraints: a rule's formula keeps to the box by itself.
func projected(s *Stepper) func(move) {
	if !s.Game.Constrained() {
		return nil
	}
	return func(m move) { s.Game.Nearest(m.Point, m.next, m.groups) }
}

func projectedAlone(s *Stepper) func(move) {
	return func(m move) { s.Game.NearestOwn(m.Point, m.next) }
}

func proximal(s *Stepper) func(move) {
	step, weights := s.Game.NewProximal(), kernel.Floats(s.Game.Size)
	return func(m move) {
		copy(weights, m.next)
		step.Minimize(m.Point, m.next, m.X, weights, m.groups)
	}
}

func fictitious(s *Stepper) func(move) {
	belief := kernel.Floats(s.Game.Size)
	if s.mean == nil {
		s.mean = kernel.Floats(s.Game.Size)
	}
	return func(m move) {
		for k, x := range m.X {
			belief[k] = s.mean[k] + (x-s.mean[k])/float64(m.Episode)
		}
		s.Game.Clamp(m.Episode, belief)
		s.Game.Best().ReplyOf(m.groups, game.At(m.Episode, belief), m.next, nil, m.X)
	}
}

// extragradient steps along the slope that a first step leads to. Groups with another rule stay put meanwhile.
// The Update of a group that follows it starts with its slopes.
func extragradient(s *Stepper) func(move) {
	gm := s.Game
	steps := kernel.Floats(gm.Size)
	ahead := kernel.Floats(gm.Size)
	slope := kernel.Floats(gm.Size)
	slopes := gm.SharedOutputs("observed slopes", 2*gm.Rounds, func(c *game.Formulas) []graph.Node {
		if s.Rules[c.Group.Index] != Extragradient {
			return slices.Repeat([]graph.Node{c.Cost}, len(c.Own)) // never used
		}
		return c.Update[:len(c.Own)]
	})
	store := func(l *game.Lanes, first int) { l.StoreProfile(slope, first) }
	descend := func(m move, from, to []float64) {
		slopes.Each(game.At(m.Episode, from), nil, store)
		for k, x := range m.X {
			slope[k] = x - steps[k]*slope[k]
		}
		gm.Nearest(m.Point, slope, m.groups)
		s.copyGroups(to, slope, m.groups)
	}
	return func(m move) {
		s.copyGroups(steps, m.next, m.groups)
		copy(ahead, m.X)
		descend(m, m.X, ahead)
		descend(m, ahead, m.next)
	}
}
