package study

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/nash"
	"github.com/bestreply/bestreply/runtime/internal/stage"
)

// In a game in stages a machine's game is that of the first. This file turns its results into the whole game's.

// whole evaluates the costs of all players, at the machine's runtime parameters.
func (m *machine) whole() *game.Evaluator {
	if m.Stages == nil {
		return m.game
	}
	whole := m.Stages.Whole
	whole.SetParams(m.game.Inputs.Params[:len(whole.Inputs.Params)])
	return whole
}

// wholeProfile adds the later stages' answer to a profile.
func (m *machine) wholeProfile(at game.Point) game.Point {
	if m.Stages == nil || at.X == nil {
		return at
	}
	return game.At(at.Episode, m.Stages.Complete(at, m.game.Inputs.Params).X)
}

func (m *machine) wholePoint(p *nash.Point) *nash.Point {
	if m.Stages == nil {
		return p
	}
	o := m.Stages.Complete(game.At(p.Episode, p.X), m.game.Inputs.Params)
	whole := &nash.Point{Episode: p.Episode, X: o.X, Replies: slices.Clone(o.X), Gains: m.byPlayer(p.Gains), Doubts: p.Doubts, Residual: p.Residual}
	whole.Multipliers = slices.Clone(o.Multipliers)
	m.Stages.First.Put(whole.Replies, p.Replies)
	m.Stages.First.PutMultipliers(whole.Multipliers, p.Multipliers)
	whole.Doubts.Unproved = m.player(p.Doubts.Unproved)
	whole.Doubts.Open = m.player(p.Doubts.Open)
	return whole
}

// prices gives a solution's multipliers, as in Evaluator.Prices.
func (m *machine) prices(found *solution) [][]float64 {
	first := m.game.Prices(game.At(found.Episode, found.own.X), found.own.Multipliers)
	if m.Stages == nil {
		return first
	}
	all := slices.Clone(m.whole().Prices(game.At(found.Episode, found.X), found.Multipliers))
	m.Stages.First.PutMultipliers(all, first)
	return all
}

// player gives a player's number among all, and leaves −1 alone.
func (c *compilation) player(player int) int {
	if c.Stages == nil || player < 0 {
		return player
	}
	return c.Stages.First.Players[player]
}

// Player gives the number among all players of one who moves first.
func (s *Study) Player(player int) int { return s.quick.player(player) }

// byPlayer gives 0 to the players who only move later.
func (c *compilation) byPlayer(values []float64) []float64 {
	if c.Stages == nil || values == nil {
		return values
	}
	all := make([]float64, c.Stages.Whole.Players)
	for k, player := range c.Stages.First.Players {
		all[player] = values[k]
	}
	return all
}

// Staged reports whether the game has several stages.
func (s *Study) Staged() bool { return s.quick.Stages != nil }

// Generalised reports whether a require of the first stage involves others who move then.
func (e *Equilibrium) Generalised(w *Workspace) (generalised bool) {
	e.briefly(w, func(m *machine, _ *results) { generalised = m.game.Players > 1 && m.game.Generalised() })
	return generalised
}

// Later says what is known of each later stage at the equilibrium.
func (e *Equilibrium) Later(w *Workspace) (later []stage.Later) {
	if own := e.solution(w).own; e.Staged() {
		e.with(w, func(m *machine, _ *results) {
			later = m.Stages.Examine(game.At(own.Episode, own.X), m.game.Inputs.Params)
		})
	}
	return later
}
