package reply

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// Anchored minimises (weight/2)·‖y − anchor‖², with or without the cost added.
type Anchored struct{ responder *Responder }

func (gm *Game) newAnchored(name string, withCost bool, scope Scope) *Anchored {
	return &Anchored{gm.NewResponder(name, func(c *game.Formulas) Objective {
		g, anchor := c.Game.Graph, make([]graph.Node, len(c.Own)+1)
		for d := range anchor {
			anchor[d] = g.Variable(graph.OnOthers)
		}
		return Within(c, gm.anchored(c, anchor, withCost), scope)
	})}
}

func (gm *Game) anchored(c *game.Formulas, anchor []graph.Node, withCost bool) Objective {
	g := c.Game.Graph
	squares := make([]graph.Node, len(c.Own))
	for d, v := range c.Own {
		squares[d] = g.Power(g.Sub(v.Node, anchor[d]), 2)
	}
	objective := Objective{Cost: g.Scale(0.5, g.Fold(graph.Add, squares...)), Anchor: anchor}
	if withCost {
		objective.Cost = g.Add(c.Cost, g.Mul(anchor[len(c.Own)], objective.Cost))
		objective.Class = gm.Shapes[c.Index].Class
	}
	return objective
}

// NewProximal makes the proximal step.
func (gm *Game) NewProximal() *Anchored { return gm.newAnchored("proximal", true, All) }

// Minimize writes each player's minimiser, against a point, into next. Their weight is their first entry in
// a profile. Groups is as for Responder.ReplyOf.
func (a *Anchored) Minimize(at game.Point, next, anchor, weights []float64, groups []bool) {
	r := a.responder.suited(at)
	r.anchor, r.weights = anchor, weights
	r.reply(groups, at, next, nil, nil)
	r.anchor, r.weights = nil, nil
}

// Nearest moves each player's action in target to the nearest that their bounds and all their
// constraints allow, given the others' actions at a point.
func (gm *Game) Nearest(at game.Point, target []float64, groups []bool) {
	if !gm.Constrained() {
		gm.Project(at.Episode, target)
		return
	}
	if gm.nearest == nil {
		gm.nearest = gm.newAnchored("nearest", false, All)
	}
	gm.nearest.Minimize(at, target, target, nil, groups)
}

// NearestOwn is Nearest without the shared constraints.
func (gm *Game) NearestOwn(at game.Point, target []float64) {
	if !gm.hasOwnConstraints() {
		gm.Project(at.Episode, target)
		return
	}
	if gm.nearestOwn == nil {
		gm.nearestOwn = gm.newAnchored("nearest own", false, Own)
	}
	gm.nearestOwn.Minimize(at, target, target, nil, nil)
}

func (gm *Game) hasOwnConstraints() bool {
	return slices.ContainsFunc(gm.Groups, func(gr *game.Group) bool { return gr.Constraints != nil })
}

// Admit moves each action in x to the nearest that an episode's bounds and the player's private
// constraints allow. It fails if there is none.
func (gm *Game) Admit(episode int, x []float64) {
	if !gm.hasOwnConstraints() {
		gm.Project(episode, x)
		return
	}
	gm = gm.Shrunk(game.At(episode, x))
	if gm.inBox == nil {
		gm.inBox = kernel.Floats(gm.Size)
	}
	inBox := gm.inBox
	copy(inBox, x)
	gm.Project(episode, inBox)
	if gm.Breach(game.At(episode, inBox), false).Relative <= gm.Tolerance/10 {
		copy(x, inBox)
		return
	}
	if gm.admit == nil {
		gm.admit = gm.newAnchored("admit", false, Private)
	}
	gm.admit.Minimize(game.At(episode, inBox), x, x, nil, nil)
	if breach := gm.Breach(game.At(episode, x), false); breach.Broken(gm.Evaluator) {
		fault, _ := gm.Unmet(breach, episode)
		pool.Fail(fault)
	}
}
