package reply

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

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
			Ranges: c.Ranges, Window: c.Game.Window, Zooms: gm.Zooms(), ISA: gm.Backend.For(100 * float64(gm.Rounds*c.Count)),
		}.Compile()
	}
	return p.newSearcher
}
