package reply

import (
	"github.com/bestreply/bestreply/runtime/internal/crew"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// Anchored minimises (Weight/2)·‖y − anchor‖², with or without the cost added.
type Anchored struct {
	Weight float64

	responder *Responder
	anchor    []float64
}

func (gm *Game) newAnchored(withCost, coupled bool) *Anchored {
	a, g := &Anchored{Weight: 1}, gm.Graph
	a.responder = gm.NewResponder(gm.Rounds, func(c *game.Cohort, plan *kernel.Plan) Objective {
		extra := plan.Variables(len(c.Own)+1, graph.OnOthers)
		squares, first := make([]graph.Node, len(c.Own)), plan.Slot(extra[0])
		for d, v := range c.Own {
			squares[d] = g.Power(g.Sub(v.Node, extra[d]), 2)
		}
		objective := Objective{Cost: g.Scale(0.5, g.Fold(graph.Add, squares...)), Extra: extra, Fill: func(l *game.Lanes) {
			l.LoadProfile(first, a.anchor)
			kernel.Fill(l.Row(first+len(c.Own)), a.Weight)
		}}
		if withCost {
			objective.Cost, objective.Class = g.Add(c.Cost, g.Mul(extra[len(c.Own)], objective.Cost)), gm.Shapes[c.Index].Class
		}
		return gm.Within(c, objective, coupled)
	})
	return a
}

// NewProximal makes the proximal step.
func (gm *Game) NewProximal() *Anchored { return gm.newAnchored(true, true) }

// Minimize writes each player's minimiser, against the game's current profile, into next.
func (a *Anchored) Minimize(next, anchor []float64) {
	a.anchor = anchor
	a.responder.Reply(next, nil, nil)
}

// Nearest moves each player's action in target to the nearest that their bounds and all their
// constraints allow, given the others' actions in the game's current profile.
func (gm *Game) Nearest(target []float64) {
	if !gm.Constrained() {
		gm.Project(gm.Episode(), target)
		return
	}
	if gm.nearest == nil {
		gm.nearest = gm.newAnchored(false, true)
	}
	gm.nearest.Minimize(target, target)
}

// Admit moves each action in x to the nearest that an episode's bounds and the player's private
// constraints allow. It fails if there is none.
func (gm *Game) Admit(episode int, x []float64) {
	if !gm.Constrained() {
		gm.Project(episode, x)
		return
	}
	inBox := kernel.Floats(len(x))
	copy(inBox, x)
	gm.Project(episode, inBox)
	if gm.At(episode, inBox); gm.Breach(false).Relative <= gm.Tolerance/10 {
		copy(x, inBox)
		return
	}
	if gm.admit == nil {
		gm.admit = gm.newAnchored(false, false)
	}
	gm.admit.Minimize(x, x)
	if gm.At(episode, x); gm.Breach(false).Broken(gm.Game) {
		crew.Fail(gm.Breach(false).Fault(episode))
	}
}
