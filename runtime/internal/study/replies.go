package study

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// Box gives the bounds of each coordinate in the view's episode.
func (v View) Box(w *Workspace) (lo, hi []float64) {
	v.with(w, func(m *machine, _ *results) {
		lo, hi = m.game.Bounds(v.Episode)
		lo, hi = slices.Clone(lo), slices.Clone(hi)
	})
	return lo, hi
}

// ReactionCurve gives one of two scalar players' best replies to each of the other's actions,
// which rise. A NaN stands where there is no reply, and between the two sides of a jump.
func (v View) ReactionCurve(w *Workspace, player int, actions []float64) (others, replies []float64) {
	v.with(w, func(m *machine, _ *results) {
		x, next := m.game.Start(), kernel.Floats(v.Size)
		reply := func(other float64) float64 {
			x[1-player] = other
			// Both players reply at once, and the other's reply may fail at this player's start.
			for _, own := range []float64{x[player], m.game.Start()[player], cornerOf(m, v.Episode, player)} {
				x[player] = own
				err := Possibly(func() {
					m.shaped.Best().Reply(game.At(v.Episode, x), next, nil, nil)
				})
				w.Pool.Check()
				if err == nil {
					return next[player]
				}
			}
			return math.NaN()
		}
		for k, other := range actions {
			own := reply(other)
			if k > 0 && jumps(reply, actions[k-1], other, replies[len(replies)-1], own) {
				others, replies = append(others, other), append(replies, math.NaN())
			}
			others, replies = append(others, other), append(replies, own)
		}
	})
	return others, replies
}

// cornerOf is a player's least action, or its start where there is none.
func cornerOf(m *machine, episode, player int) float64 {
	if lo, _ := m.game.Bounds(episode); !math.IsInf(lo[player], 0) {
		return lo[player]
	}
	return m.game.Start()[player]
}

// jumps tells a jump from a steep stretch: halving the interval does not shrink a jump.
func jumps(f func(float64) float64, a, b, fa, fb float64) bool {
	const halvings, noise = 12, 1e-5
	least := max(math.Abs(fb-fa)/2, noise*(math.Abs(fa)+math.Abs(fb)+b-a))
	for range halvings {
		if !(math.Abs(fb-fa) > least) {
			return false
		}
		middle := (a + b) / 2
		if value := f(middle); math.Abs(value-fa) > math.Abs(value-fb) {
			b, fb = middle, value
		} else {
			a, fa = middle, value
		}
	}
	return true
}
