package reply

import (
	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// Flat is one player's reply in each lane of a flat game.
type Flat struct {
	*argmin.Local
	// Positions lists the player's coordinates. From Slot on, the rows hold the start and then the reply,
	// which Action reads.
	Positions []int
	Slot      int
	Action    []graph.Node
	// Guessed says that the start is for the caller to guess.
	Guessed bool
}

// NewFlat compiles a member's reply to a scene. If a weight is given, that is a proximal step from their action
// in the flat game's profile. Guess says that the caller can guess the reply, and needs no gain. It returns nil unless
// there is a local method under which each lane goes its own way.
func (gm *Game) NewFlat(f *game.Flat, scene *game.Scene, gr *game.Group, member int, weight graph.Node, guess bool) *Flat {
	c := f.CohortOf(gr, member)
	r, own := &Flat{Slot: f.Plan.Slots()}, graph.Leaves(c.Own)
	var played []graph.Node
	for d, n := range own {
		position := gr.Position(d, member)
		r.Positions = append(r.Positions, position)
		played = append(played, f.X[position])
		r.Action = append(r.Action, f.Action(f.Plan.Hold(n), position))
	}
	objective := gm.cost(c)
	if weight != 0 {
		objective = gm.anchored(c, append(played, weight), true)
	}
	spell := scene.Deviating(gr, member, own)
	problem := gm.Problem(c, objective)
	problem.Cost, problem.Variables = spell(problem.Cost), nil
	for _, v := range c.Own {
		v.Lo, v.Hi, v.Unit = spell(v.Lo), spell(v.Hi), spell(v.Unit)
		if v.Centre != 0 {
			v.Centre = spell(v.Centre)
		}
		problem.Variables = append(problem.Variables, v)
	}
	r.Guessed = guess && problem.Class == argmin.Smooth && len(own) == 1
	problem.Guessed = r.Guessed
	f.StandFor(gr)
	r.Local = newLocal(problem, f.Plan, true)
	if r.Local == nil || r.Weights != nil { // the method of multipliers moves a lane while others are unsettled
		return nil
	}
	return r
}
