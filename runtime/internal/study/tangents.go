package study

import (
	"cmp"
	"math"

	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/nash"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// tangents stands in for solving, in a workspace that differentiates in one param: it moves the
// equilibria of a model along their derivatives.
type tangents struct {
	// owner has the model's own equilibria.
	owner *Workspace
	model *lower.Model
	// machine has the param as a runtime parameter.
	machine   *machine
	byEpisode map[int]*nash.Tangent
}

// longestStep is the share of a param's size by which a difference may move it.
const longestStep = 0.03

// followTangents has a workspace use tangents, unless the game cannot be compiled with the param open.
func (w *Workspace) followTangents(owner *Workspace, model, base *lower.Model, name string, r lower.Range) {
	room := 1.01 * longestStep * cmp.Or(max(math.Abs(r.Lo), math.Abs(r.Hi)), 1)
	t := &tangents{owner: owner, model: model, byEpisode: map[int]*nash.Tangent{}}
	err := pool.Catch(func() {
		t.machine = w.compile(base, map[string]lower.Range{name: {Lo: r.Lo - room, Hi: r.Hi + room}}, nil, 0, 1)
	})
	w.Pool.Check()
	if err == nil && t.machine.Stages == nil {
		w.expect(t.machine.compilation)
		w.tangents = t
	}
}

// at gives the equilibrium of a study to first order, or nil where it must be solved for.
func (t *tangents) at(s *Study, episode int) *nash.Point {
	if t == nil || s.quick != t.machine.compilation {
		return nil
	}
	tangent, known := t.byEpisode[episode]
	if !known {
		point := (&Equilibrium{View: t.owner.View(t.model, episode)}).Point(t.owner)
		t.machine.game.SetParams(t.machine.Spec.Params)
		tangent = t.machine.equilibria().Tangent(point)
		t.byEpisode[episode] = tangent
	}
	if tangent == nil {
		return nil
	}
	return tangent.At(s.params)
}
