package study

import (
	"sync"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/nash"
	"github.com/bestreply/bestreply/runtime/internal/play"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/reply"
)

// A compilation is a model's game as a program. It never changes, but for its caches.
type compilation struct {
	*lower.Compiled
	program *game.Program
	shapes  []reply.Shape
	// model is the one that it was compiled from, with the ranges of its runtime parameters.
	model  *lower.Model
	ranges map[string]lower.Range
	// escapes is nil if the scale that was measured at the model's values suits all in the ranges.
	escapes *game.Escapes
	playing playCache
	// idle holds the machines that copies of a session borrow.
	idle sync.Pool
}

// A machine is one workspace's evaluator and solver for a compilation.
type machine struct {
	*compilation
	game   *game.Evaluator
	shaped *reply.Game
	solver *nash.Solver
	// confirmed says that the script has agreed with it at some point.
	confirmed bool
	// path serves all runs, if no runtime parameter moves the game.
	path play.Path
	// exactly caches analysis.Exactly.
	exactly *bool
}

func (w *Workspace) compile(model *lower.Model, ranges map[string]lower.Range, forPlay *lower.Play, reach, solves int) *machine {
	c, m := &compilation{model: new(model.Snapshot()), ranges: ranges}, &machine{}
	c.playing.together = newVariant()
	w.explaining(model, nil, func() { c.Compiled = w.Compile(model, ranges, forPlay) })
	spec := c.Spec
	spec.Backend, spec.Reach, spec.Rounds, spec.Solves = w.Backend, max(spec.Reach, reach), max(spec.Episodes, solves), solves
	if c.Varies {
		spec.Solves = spec.Rounds
	}
	leader := w.Pool
	if c.Stages != nil {
		leader = c.Stages.Pool
	}
	w.explaining(model, c.Compiled, func() {
		c.program = game.New(spec, leader)
		m.compilation, m.game = c, c.program.NewEvaluator(leader)
		m.shaped = reply.Examine(m.game)
		c.shapes = m.shaped.Shapes
	})
	return m
}

func (w *Workspace) newMachine(c *compilation) *machine { return c.newMachine(w.Pool) }

func (c *compilation) newMachine(leader *pool.Pool) *machine {
	e := c.program.NewEvaluator(leader)
	return &machine{compilation: c, game: e, shaped: &reply.Game{Evaluator: e, Shapes: c.shapes}}
}

func (m *machine) equilibria() *nash.Solver {
	if m.solver == nil {
		m.solver = nash.New(m.shaped)
	}
	return m.solver
}
