package reply

import (
	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// Flat is one player's reply in each lane of a flat game.
type Flat struct {
	*argmin.Local
	// Positions lists the player's coordinates. From Slot on, the rows hold the start and then the reply,
	// which Action reads.
	Positions []int
	Slot      int
	Action    []graph.Node
	// Tied is a condition that holds if the reply may depend on the start. It is 0 where a start
	// near the reply would save nothing, or where that cannot be told.
	Tied graph.Node
}

// NewFlat compiles a member's reply to a scene. If a weight is given, that is a proximal step from their action
// in the flat game's profile. It returns nil where only a search will do.
func (gm *Game) NewFlat(f *game.Flat, scene *game.Scene, gr *game.Group, member int, weight graph.Node) *Flat {
	g, c := f.Graph, f.CohortOf(gr, member)
	r, own := &Flat{Slot: f.Plan.Slots()}, graph.Leaves(c.Own)
	var played []graph.Node
	for d, n := range own {
		position := gr.Position(d, member)
		r.Positions, played = append(r.Positions, position), append(played, f.X[position])
		r.Action = append(r.Action, f.Action(f.Plan.Hold(n), position))
	}
	objective := gm.cost(c)
	if weight != 0 {
		objective = gm.anchored(c, append(played, weight), true)
	}
	spell, problem := scene.Deviating(gr, member, own), gm.Problem(c, objective)
	problem.Cost, problem.Variables = spell(problem.Cost), nil
	for _, v := range c.Own {
		v.Lo, v.Hi, v.Unit = spell(v.Lo), spell(v.Hi), spell(v.Unit)
		if v.Centre != 0 {
			v.Centre = spell(v.Centre)
		}
		problem.Variables = append(problem.Variables, v)
	}
	f.StandFor(gr)
	r.Local = newLocal(problem, f.Plan, true)
	if r.Local == nil {
		return nil
	}
	if problem.Class == argmin.Smooth && len(own) == 1 {
		curvature := g.Derivatives(problem.Cost, own[0], 2, f.Plan.Ranges)[1]
		r.Tied = g.Const(0)
		if known := f.Plan.Ranges(curvature); known.Lo <= 0 || known.Has(interval.Undefined) {
			r.Tied = g.AtMost(g.Replace(curvature, own[0], r.Action[0]), g.Const(0))
		}
	}
	return r
}
