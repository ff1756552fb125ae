package study

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/chance"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/nash"
)

// confirm fails unless the script's own arithmetic agrees with the compiled game at a point. Of the
// many points of a sweep or a search, it looks at the first on each machine, and at the last.
func (s *Study) confirm(w *Workspace, m *machine, at game.Point) {
	if w.skimming && m.confirmed {
		return
	}
	m.confirm(w, s.model, lower.Frame{Point: at})
	m.confirmed = true
}

func (m *machine) confirm(w *Workspace, model *lower.Model, f lower.Frame) {
	at, opinion := f.Point, w.NewOpinion(model, m.Layout, f)
	for _, spot := range m.whole().Spots(at) {
		for k, script := range opinion.Player(spot.Group.Index, spot.Member) {
			compare(m.whole(), at, spot, k, opinion, script, func(near game.Point) lower.Confirmed {
				f.Point = near
				return w.NewOpinion(model, m.Layout, f).Player(spot.Group.Index, spot.Member)[k]
			})
		}
	}
}

// compare holds one of a spot's values to the script's. scriptAt gives that at another point.
func compare(
	e *game.Evaluator, at game.Point, spot game.Spot, k int,
	opinion *lower.Opinion, script lower.Confirmed, scriptAt func(game.Point) lower.Confirmed,
) {
	if e.Aim > script.Aim { // at one point the script's formula may be simpler, and need no such quadrature
		script.Aim, script.Size = e.Aim, max(script.Size, e.Extent)
	}
	if script.Known && script.Aim > 0 {
		// A kink or a jump may all but vanish just here, as with no stock to sell.
		if script.Aim == chance.RoughAim && script.Missed(spot.Values[k]) > 0 {
			script.Size = max(script.Size, scriptAt(e.Near(at)).SureSize())
		}
		opinion.NoteAccuracy(script, spot.Values[k])
	} else if script.Known && !e.Agrees(at, spot, k, script.Value) && !e.OnSingularity(at) {
		lower.Fail(opinion.Mismatch(script, spot.Values[k]))
	}
}

// confirmWelfare is confirm for the welfare that a model declares, which is the last player's payoff
// in the planner's game.
func (o Optimum) confirmWelfare(w *Workspace, planner *nash.Planner, x []float64) {
	e := planner.Game()
	at := game.At(o.Episode, append(slices.Clone(x), 0))
	opinion := w.NewOpinion(o.Model, o.Layout, lower.FrameAt(o.Episode, x))
	if script := opinion.Welfare(); script.Known {
		spots := e.Spots(at)
		script.Value = -script.Value
		compare(e, at, spots[len(spots)-1], 0, opinion, script, func(near game.Point) lower.Confirmed {
			return w.NewOpinion(o.Model, o.Layout, lower.FrameAt(o.Episode, near.X[:len(x)])).Welfare()
		})
	}
}
