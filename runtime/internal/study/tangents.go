package study

import (
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/nash"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// tangents stands in for solving, in a workspace that differentiates in params: it moves the
// equilibria of a model along their derivatives.
type tangents struct {
	// owner has the model's own equilibria.
	owner *Workspace
	model *lower.Model
	// machine has the params as runtime parameters, and params holds their values in the model.
	machine   *machine
	params    []float64
	byEpisode map[int]*nash.Tangent
}

// longestStep is the share of a param's size by which a difference may move it.
const longestStep = 0.03

// compileTangents compiles a game with params open, or gives nil where that cannot be done.
func (w *Workspace) compileTangents(model *lower.Model, ranges map[string]lower.Range) *compilation {
	var m *machine
	err := pool.Catch(func() { m = w.compile(model, ranges, nil, 0, 1) })
	w.Pool.Check()
	if err != nil || m.Stages != nil {
		return nil
	}
	return m.compilation
}

// followTangents has a workspace use the tangents at a model's equilibria, unless the compilation is nil.
// The base is that model, as it is differentiated.
func (w *Workspace) followTangents(c *compilation, owner *Workspace, model, base *lower.Model) {
	if c == nil {
		return
	}
	if w.tangents == nil {
		w.expect(c)
		w.tangents = &tangents{machine: w.newMachine(c)}
	}
	t := w.tangents
	t.owner, t.model, t.byEpisode = owner, model, map[int]*nash.Tangent{}
	_, t.params, _ = w.paramsFor(c, base)
	w.current = nil
}

// at gives the equilibrium of a study to first order, or nil where it must be solved for.
func (t *tangents) at(s *Study, episode int) *nash.Point {
	if t == nil || s.quick != t.machine.compilation {
		return nil
	}
	tangent, known := t.byEpisode[episode]
	if !known {
		point := t.owner.lend(t.model, episode)
		t.machine.game.SetParams(t.params)
		tangent = t.machine.equilibria().Tangent(point)
		t.byEpisode[episode] = tangent
	}
	if tangent == nil {
		return nil
	}
	return tangent.At(s.params)
}

// lend gives the equilibrium of a model to another workspace. Several may ask at once while this one is idle.
func (w *Workspace) lend(model *lower.Model, episode int) *nash.Point {
	w.lending.Lock()
	defer w.lending.Unlock()
	return (&Equilibrium{View: w.View(model, episode)}).Point(w)
}
