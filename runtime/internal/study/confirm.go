package study

import (
	"slices"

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

// confirm looks at a frame. Any later profiles of its run help to give the scale of a mean that vanishes there.
func (m *machine) confirm(w *Workspace, model *lower.Model, f lower.Frame, later ...[]float64) {
	c := comparison{e: m.whole(), at: f.Point, opinion: w.NewOpinion(model, m.Layout, f), later: later}
	for _, spot := range c.e.Spots(c.at) {
		c.compare(spot, func(o *lower.Opinion) []lower.Confirmed { return o.Player(spot.Group.Index, spot.Member) })
	}
}

// confirmWelfare is confirm for the welfare that a model declares, which is the last player's payoff
// in the planner's game.
func (o Optimum) confirmWelfare(w *Workspace, planner *nash.Planner, x []float64) {
	if o.Model.Get(lower.WelfareKey) == nil {
		return
	}
	opinion := w.NewOpinion(o.Model, o.Layout, lower.FrameAt(o.Episode, x))
	c := comparison{e: planner.Game(), at: game.At(o.Episode, append(slices.Clone(x), 0)), opinion: opinion}
	spots := c.e.Spots(c.at)
	c.compare(spots[len(spots)-1], (*lower.Opinion).Planner)
}

// A comparison holds a compiled game to the script at one point.
type comparison struct {
	e       *game.Evaluator
	at      game.Point
	opinion *lower.Opinion
	later   [][]float64
	// others stand at the later profiles and nearby, once they are needed.
	others []*lower.Opinion
}

// compare holds a spot's values to those that valuesOf takes from an opinion.
func (c *comparison) compare(spot game.Spot, valuesOf func(*lower.Opinion) []lower.Confirmed) {
	e := c.e
	for k, script := range valuesOf(c.opinion) {
		if e.Aim > script.Aim { // at one point the script's formula may be simpler, and need no such quadrature
			script.Aim, script.Size = e.Aim, max(script.Size, e.Extent)
		}
		if script.Known && script.Aim > 0 {
			c.opinion.NoteAccuracy(script, spot.Values[k], func(yield func(lower.Confirmed) bool) {
				for _, other := range c.elsewhere() {
					if !yield(valuesOf(other)[k]) {
						return
					}
				}
			})
		} else if script.Known && !e.Agrees(c.at, spot, k, script.Value) && !e.OnSingularity(c.at) {
			lower.Fail(c.opinion.Mismatch(script, spot.Values[k]))
		}
	}
}

func (c *comparison) elsewhere() []*lower.Opinion {
	if c.others == nil {
		for _, x := range append(c.later, c.e.Near(c.at).X) {
			c.others = append(c.others, c.opinion.At(x))
		}
	}
	return c.others
}
