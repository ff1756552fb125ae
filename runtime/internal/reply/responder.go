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

// responderCode minimises one objective for all players. All evaluators of a program share it.
type responderCode struct {
	kernel *game.Kernel
	parts  []*part // by cohort
	// searching guards the compiler, which goes on to compile searches as they are needed.
	searching sync.Mutex
}

type part struct {
	Objective
	formulas *game.Formulas
	problem  argmin.Problem
	local    *argmin.Local // nil where only a search will do
	// gain and pending are slots, as in argmin.Local, and anchor is the first of the Anchor's.
	gain, pending, anchor int

	newSearcher func() argmin.Searcher
	searchers   sync.Pool
}

// Responder is an evaluator's means of minimising one objective for all players.
type Responder struct {
	*responderCode
	game *Game
	pass *game.Pass

	// These are the operands of the Reply in progress.
	from, next, gains, anchor []float64
	weight                    float64

	work     func(*game.Lanes)
	searched atomic.Int64
}

// NewResponder compiles the minimisation of the objective that goes by the given name.
func (gm *Game) NewResponder(name string, of func(*game.Formulas, *kernel.Plan) Objective) *Responder {
	code := game.Compiled(gm.Evaluator, name, func(compiler *game.Compiler) *responderCode {
		code := &responderCode{}
		code.kernel = compiler.NewKernel(3*gm.Rounds, func(c *game.Formulas, plan *kernel.Plan) {
			code.parts = append(code.parts, gm.newPart(c, plan, of(c, plan)))
		})
		return code
	})
	r := &Responder{responderCode: code, game: gm, pass: gm.Bind(code.kernel)}
	r.work = r.respond
	return r
}

func (gm *Game) newPart(c *game.Formulas, plan *kernel.Plan, objective Objective) *part {
	p, g := &part{Objective: objective, formulas: c}, plan.Graph
	p.problem = argmin.Problem{
		Cost: p.Cost, Variables: c.Own, Constraints: p.Constraints, Class: p.Class, Numeric: gm.Numeric, Singular: gm.Singular, Stiff: gm.Stiff,
		Often: gm.Rounds >= 8, Tolerance: gm.Tolerance,
	}
	switch {
	case p.Class == argmin.Unknown && (gm.Backend.Always || float64(gm.Rounds)*float64(c.Count) >= 500):
		p.local = argmin.NewPiecewise(p.problem, plan)
	case p.Class != argmin.Unknown && (p.Class != argmin.Kinked || !gm.Numeric):
		p.local = argmin.NewLocal(p.problem, plan)
	}
	p.gain, p.pending = plan.NewSlot(), plan.NewSlot()
	if p.local != nil {
		p.gain, p.pending = p.local.Gain, p.local.Pending
	}
	if p.Anchor != nil {
		p.anchor = plan.Slot(p.Anchor[0])
	}
	for _, leaf := range g.Find(append([]graph.Node{p.Cost}, c.Excess...), graph.OnOthers, func(n graph.Node) bool { return g.Op(n) == graph.Port }) {
		plan.Locate(leaf)
	}
	return p
}

// Reply writes the replies to a point into next, and adds what each player gains by theirs to
// gains. If from is not nil, players start from their action there, and their gain is measured from it.
func (r *Responder) Reply(at game.Point, next, gains, from []float64) {
	r.next, r.gains, r.from = next, gains, from
	r.pass.Each(at, r.work)
	r.next, r.gains, r.from = nil, nil, nil
}

// ReplyInTurn has the players reply one by one, in the point's own profile.
func (r *Responder) ReplyInTurn(at game.Point) {
	r.next = at.X
	r.pass.InTurn(at, r.work)
	r.next = nil
}

// Searched counts the evaluations of all global searches so far.
func (r *Responder) Searched() int64 { return r.searched.Load() }

func (r *Responder) respond(l *game.Lanes) {
	p := r.parts[l.Cohort.Index]
	if p.Anchor != nil {
		l.LoadProfile(p.anchor, r.anchor)
		kernel.Fill(l.Row(p.anchor+len(l.Cohort.Own)), r.weight)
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
		search = r.compileSearch(p)()
	}
	fixed, evaluations := len(c.Inputs), 0
	inputs, point, start := make([]float64, fixed+len(p.Anchor)), make([]float64, len(c.Own)), r.from
	if start == nil {
		start = l.Memory.Inputs.Profile
	}
	for lane, pending := range l.Row(p.pending) {
		if p.local != nil && pending == 0 {
			continue
		}
		gm.Crew.Check()
		l.Inputs(lane, inputs)
		for k := range p.Anchor {
			inputs[fixed+k] = l.Row(p.anchor + k)[lane]
		}
		for d := range point {
			point[d] = start[c.Group.Position(d, c.Member(l.First+lane))]
		}
		gain, status := search(l.Memory.Inputs, inputs, point, &evaluations)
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

func (r *Responder) compileSearch(p *part) func() argmin.Searcher {
	r.searching.Lock()
	defer r.searching.Unlock()
	if p.newSearcher == nil {
		c, gm, problem := p.formulas, p.formulas.Game, p.problem
		problem.Class, gm.Graph.Check = argmin.Unknown, r.game.Crew.Check
		p.newSearcher = argmin.Global{
			Problem: problem, Graph: gm.Graph, Inputs: slices.Concat(c.Inputs, p.Anchor), Exact: c.OnBoundary(p.Cost),
			Ranges: c.Ranges, Window: gm.Cover, Zooms: gm.Zooms(), Target: gm.Backend.For(100 * float64(gm.Rounds*c.Count)),
		}.Compile()
	}
	return p.newSearcher
}
