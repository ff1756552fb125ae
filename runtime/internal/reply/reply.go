// Package reply computes every player's best reply. It classes each cost by its shape in the
// player's own action, and uses a local method only where that is enough.
package reply

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// Game is an evaluator with the shapes of its program's costs.
type Game struct {
	*game.Evaluator
	// Shapes is by cohort.
	Shapes []Shape
	// Stiff is as in argmin.Problem.
	Stiff bool
	// NotConvex is a player whose cost Convex has refuted, or the first of their cohort.
	NotConvex int

	convex *search.Verdict
	best   *Responder
	shrunk map[*game.Program]*Game

	nearest, nearestOwn, admit *Anchored
	// inBox is Admit's scratch memory.
	inBox []float64
}

// Classified classes a game's costs.
func Classified(gm *game.Evaluator) *Game {
	examined := &Game{Evaluator: gm}
	for _, c := range gm.Cohorts {
		examined.Shapes = append(examined.Shapes, Classify(c))
	}
	return examined
}

// Examine is Classified, and fails if it meets a profile at which a cost is undefined.
func Examine(gm *game.Evaluator) *Game {
	examined := Classified(gm)
	if gm.Staged { // every reply looks at the whole box
		return examined
	}

	if slices.ContainsFunc(gm.Cohorts, func(c *game.Formulas) bool {
		return c.Ranges(c.Cost).Has(interval.Partial) || !gm.Open() && c.Ranges(c.Cost).Has(interval.Undefined)
	}) || gm.Constrained() {
		examined.probe()
		examined.probeEpisodes()
	}
	return examined
}

// Shrunk is the game in the units that suit a point, which as a rule is itself; see game.Evaluator.Shrunk.
func (gm *Game) Shrunk(at game.Point) *Game {
	if gm.Stiff {
		return gm
	}
	program := gm.Evaluator.Shrunk(at)
	if program == nil {
		return gm
	}
	if gm.shrunk == nil {
		gm.shrunk = map[*game.Program]*Game{}
	}
	if gm.shrunk[program] == nil {
		gm.shrunk[program] = &Game{Evaluator: program.NewEvaluator(gm.Pool), Shapes: gm.Shapes}
	}
	smaller := gm.shrunk[program]
	smaller.Seed = gm.Seed
	smaller.SetParams(gm.Inputs.Params)
	return smaller
}

// Worst is the hardest class among the costs.
func (gm *Game) Worst() argmin.Class {
	worst := argmin.Quadratic
	for _, shape := range gm.Shapes {
		worst = max(worst, shape.Class)
	}
	return worst
}

// Best is the responder for the costs themselves.
func (gm *Game) Best() *Responder {
	if gm.best == nil {
		gm.best = gm.NewResponder("best", gm.cost)
	}
	return gm.best
}

func (gm *Game) cost(c *game.Formulas) Objective {
	return Within(c, Objective{Cost: c.Cost, Class: gm.Shapes[c.Index].Class}, All)
}

// Searched counts the operations of all global best replies so far.
func (gm *Game) Searched() int64 {
	if gm.best == nil {
		return 0
	}
	return gm.best.searched.Load()
}

// Objective is what a cohort's players minimise.
type Objective struct {
	Cost        graph.Node
	Class       argmin.Class
	Constraints []argmin.Constraint
	// Anchor lists variables that Cost reads: a point in the own action, then a weight.
	Anchor []graph.Node
}

// Scope says which of a player's constraints count.
type Scope int

// The scopes: the requires in which the others have no part, all requires, and the shared constraints too.
const (
	Private Scope = iota
	Own
	All
)

// Within adds to an objective the constraints in scope that a player can do something about.
func Within(c *game.Formulas, objective Objective, scope Scope) Objective {
	gm := c.Game
	if c.Group.Discrete() {
		objective.Class = argmin.Unknown
	}
	for k, constraint := range gm.ConstraintsOn(c.Group) {
		if excess := c.Excess[k]; c.Moves(k) && (scope == All || k < len(c.Group.Constraints) && (scope == Own || !gm.Graph.On(excess, graph.OnOthers))) {
			objective.Constraints = append(objective.Constraints, argmin.Constraint{Excess: excess, Equality: constraint.Equality})
			if !c.ConvexConstraint(excess, constraint.Equality) {
				objective.Class = argmin.Unknown
			}
		}
	}
	return objective
}
