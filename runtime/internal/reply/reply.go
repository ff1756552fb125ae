// Package reply computes every player's best reply. It classes each cost by its shape in the
// player's own action, and uses a local method only where that is enough.
package reply

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// Game is a game with the shapes of its costs.
type Game struct {
	*game.Game
	// Shapes is by cohort.
	Shapes []Shape
	// Stiff is as in argmin.Problem.
	Stiff bool

	best           *Responder
	nearest, admit *Anchored
}

// Examine classes a game's costs. It fails if it meets a profile at which one is undefined.
func Examine(gm *game.Game) *Game {
	examined := &Game{Game: gm}
	for _, c := range gm.Cohorts {
		examined.Shapes = append(examined.Shapes, Classify(c, c.Cost))
	}
	if slices.ContainsFunc(gm.Cohorts, func(c *game.Cohort) bool { return c.Ranges(c.Cost).Has(interval.Undefined) }) || gm.Constrained() {
		examined.probe()
		examined.probeEpisodes()
	}
	return examined
}

// Worst is the hardest class among the costs.
func (gm *Game) Worst() argmin.Class {
	worst := argmin.Quadratic
	for _, shape := range gm.Shapes {
		worst = max(worst, shape.Class)
	}
	return worst
}

// Convex reports whether every cost passes the check of convexity in the player's own action.
func (gm *Game) Convex() bool {
	for k, c := range gm.Cohorts {
		if g := gm.Graph; gm.Shapes[k].Class == argmin.Unknown && (g.Smooth(c.Cost, graph.OnOwn) || !ConvexOnSegments(c, g.Varying(c.Cost, graph.OnOwn))) {
			return false
		}
	}
	return true
}

// Best is the responder for the costs themselves.
func (gm *Game) Best() *Responder {
	if gm.best == nil {
		gm.best = gm.NewResponder(gm.Rounds, func(c *game.Cohort, _ *kernel.Plan) Objective {
			return gm.Within(c, Objective{Cost: c.Cost, Class: gm.Shapes[c.Index].Class}, true)
		})
	}
	return gm.best
}

// Objective is what a cohort's players minimise.
type Objective struct {
	Cost        graph.Node
	Class       argmin.Class
	Constraints []argmin.Constraint
	// Extra lists variables of the plan that Cost reads. Fill sets them for a block.
	Extra []graph.Node
	Fill  func(l *game.Lanes)
}

// Within adds the constraints that a player can do something about to an objective: all of them,
// or only those that the others have no part in.
func (gm *Game) Within(c *game.Cohort, objective Objective, coupled bool) Objective {
	for k, constraint := range gm.ConstraintsOn(c.Group) {
		if excess := c.Excess[k]; gm.Graph.On(excess, graph.OnOwn) && (coupled || k < len(c.Group.Constraints) && !gm.Graph.On(excess, graph.OnOthers)) {
			objective.Constraints = append(objective.Constraints, argmin.Constraint{Excess: excess, Equality: constraint.Equality})
			if !c.ConvexConstraint(excess, constraint.Equality) {
				objective.Class = argmin.Unknown
			}
		}
	}
	return objective
}

// Responder minimises one objective for all players.
type Responder struct {
	game  *Game
	pass  *game.Pass
	parts []*part // by cohort

	from, next, gains []float64
	work              func(*game.Lanes)
	searched          atomic.Int64
}

type part struct {
	Objective
	plan  *kernel.Plan
	local *argmin.Local // nil where only a search will do
	// gain and pending are slots, as in argmin.Local.
	gain, pending int

	newSearcher func() argmin.Searcher
	searchers   sync.Pool
}

// NewResponder compiles the minimisation of an objective.
func (gm *Game) NewResponder(rounds int, of func(*game.Cohort, *kernel.Plan) Objective) *Responder {
	r := &Responder{game: gm}
	r.work = r.respond
	r.pass = gm.NewPass(3*rounds, func(c *game.Cohort, plan *kernel.Plan) {
		p := &part{Objective: of(c, plan), plan: plan}
		if p.Class == argmin.Unknown || p.Class == argmin.Kinked && gm.Numeric {
			if p.Class == argmin.Unknown && (gm.Backend.Always || float64(rounds)*float64(c.Count) >= 500) {
				p.local = argmin.NewPiecewise(r.problem(c, p), plan)
			}
		} else {
			p.local = argmin.NewLocal(r.problem(c, p), plan)
		}
		if p.gain, p.pending = plan.NewSlot(), plan.NewSlot(); p.local != nil {
			p.gain, p.pending = p.local.Gain, p.local.Pending
		}
		for _, leaf := range gm.Graph.Find(append([]graph.Node{p.Cost}, c.Excess...), graph.OnOthers, func(n graph.Node) bool { return gm.Graph.Op(n) == graph.Port }) {
			plan.Locate(leaf)
		}
		r.parts = append(r.parts, p)
	})
	return r
}

func (r *Responder) problem(c *game.Cohort, p *part) argmin.Problem {
	gm := r.game
	return argmin.Problem{
		Cost: p.Cost, Variables: c.Own, Constraints: p.Constraints, Class: p.Class, Numeric: gm.Numeric, Singular: gm.Singular, Stiff: gm.Stiff,
		Often: gm.Rounds >= 8, Tolerance: gm.Tolerance,
	}
}

// Reply writes the replies to the game's current profile into next, and adds what each player
// gains by theirs to gains. If from is not nil, players start from their action there, and their
// gain is measured from it.
func (r *Responder) Reply(next, gains, from []float64) {
	r.next, r.gains, r.from = next, gains, from
	r.pass.Each(r.work)
}

// ReplyInTurn has the players reply one by one. X must be the game's current profile.
func (r *Responder) ReplyInTurn(x []float64) {
	r.next, r.gains, r.from = x, nil, nil
	r.pass.InTurn(r.work)
}

// Searched counts the evaluations of all global searches so far.
func (r *Responder) Searched() int64 { return r.searched.Load() }

func (r *Responder) respond(l *game.Lanes) {
	p := r.parts[l.Cohort.Index]
	if p.Fill != nil {
		p.Fill(l)
	}
	if r.from != nil {
		l.LoadProfile(0, r.from)
	}
	if p.local == nil || p.local.Minimize(&l.Memory, l.Lanes) {
		r.search(p, l)
	}
	l.StoreProfile(r.next, 0)
	if r.gains != nil {
		l.Accumulate(r.gains[l.Cohort.Group.FirstPlayer:], l.Row(p.gain))
	}
}

// search handles, one by one, the lanes that no local method has settled.
func (r *Responder) search(p *part, l *game.Lanes) {
	c, gm := l.Cohort, r.game
	search, ok := p.searchers.Get().(argmin.Searcher)
	if !ok {
		search = r.compileSearch(p, c)()
	}
	fixed, evaluations := len(c.Inputs), 0
	inputs, point, start := make([]float64, fixed+len(p.Extra)), make([]float64, len(c.Own)), r.from
	if start == nil {
		start = gm.Profile()
	}
	for lane, pending := range l.Row(p.pending) {
		if p.local != nil && pending == 0 {
			continue
		}
		gm.Crew.Check()
		l.Inputs(lane, inputs)
		for k, extra := range p.Extra {
			inputs[fixed+k] = l.Row(p.plan.Slot(extra))[lane]
		}
		for d := range point {
			point[d] = start[c.Group.Position(d, c.Member(l.First+lane))]
		}
		gain, status := search(inputs, point, &evaluations)
		switch status {
		case argmin.Undefined:
			l.Fail(game.Undefined, lane, point)
		case argmin.Unbounded:
			l.Fail(game.Unbounded, lane, point)
		}
		l.Row(p.gain)[lane] = gain
		for d, x := range point {
			l.Row(d)[lane] = x
		}
	}
	p.searchers.Put(search)
	r.searched.Add(int64(evaluations))
}

func (r *Responder) compileSearch(p *part, c *game.Cohort) func() argmin.Searcher {
	gm := r.game
	gm.Building.Lock()
	defer gm.Building.Unlock()
	if p.newSearcher == nil {
		problem := r.problem(c, p)
		problem.Class = argmin.Unknown
		p.newSearcher = argmin.Global{
			Problem: problem, Graph: gm.Graph, Inputs: slices.Concat(c.Inputs, p.Extra), Exact: c.OnBoundary(p.Cost),
			Ranges: c.Ranges, Window: game.Window, ISA: gm.Backend.For(100 * float64(gm.Rounds*c.Count)),
		}.Compile()
	}
	return p.newSearcher
}
