package reply

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// responderCode minimises one objective for all players. All evaluators of a program share it.
type responderCode struct {
	kernel *game.Kernel
	parts  []*part // by cohort
}

type part struct {
	local *argmin.Local // nil where only a search will do
	// gain and pending are slots, as in argmin.Local, and anchor is the first of the Anchor's.
	gain, pending, anchor int
	anchors               int
}

// Responder is an evaluator's means of minimising one objective for all players.
type Responder struct {
	*responderCode

	game      *Game
	name      string
	objective func(*game.Formulas) Objective
	pass      *game.Pass
	searchers [][]*Searcher // by worker and cohort

	// These are the operands of the Reply in progress.
	at                                 game.Point
	from, next, gains, anchor, weights []float64
	groups                             []bool

	work func(*game.Lanes)
	// shrunk holds the responders of the game in smaller units, which share the tally.
	shrunk map[*Game]*Responder
	*tally
}

type tally struct {
	searched atomic.Int64
	// unproved and open each hold a player, as in Doubts.
	unproved, open firstPlayer
}

// NewResponder prepares the minimisation of the objective that goes by the given name.
func (gm *Game) NewResponder(name string, of func(*game.Formulas) Objective) *Responder {
	r := &Responder{game: gm, name: name, objective: of, searchers: make([][]*Searcher, gm.Pool.Threads), tally: new(tally)}
	r.work = r.respond
	return r
}

// suited is the responder whose units suit a point.
func (r *Responder) suited(at game.Point) *Responder {
	gm := r.game.Shrunk(at)
	if gm == r.game {
		return r
	}
	if r.shrunk == nil {
		r.shrunk = map[*Game]*Responder{}
	}
	if r.shrunk[gm] == nil {
		r.shrunk[gm] = gm.NewResponder(r.name, r.objective)
		r.shrunk[gm].tally = r.tally
	}
	return r.shrunk[gm]
}

// compiled makes the code when the first reply is wanted.
func (r *Responder) compiled() *game.Pass {
	if r.pass == nil {
		gm := r.game
		r.responderCode = game.Compiled(gm.Evaluator, r.name, func(compiler *game.Compiler) *responderCode {
			code := &responderCode{}
			code.kernel = compiler.NewKernel(3*gm.Rounds, func(c *game.Formulas, plan *kernel.Plan) {
				code.parts = append(code.parts, gm.newPart(c, plan, r.objective(c)))
			})
			return code
		})
		r.pass = gm.Bind(r.kernel)
	}
	return r.pass
}

// Problem is the minimisation of an objective by one of a cohort.
func (gm *Game) Problem(c *game.Formulas, objective Objective) argmin.Problem {
	return argmin.Problem{
		Cost: objective.Cost, Variables: c.Own, Constraints: objective.Constraints, Class: objective.Class,
		Numeric: gm.Numeric, Singular: gm.Singular, Stiff: gm.Stiff, Often: gm.Rounds >= 8, Tolerance: gm.Tolerance,
	}
}

func (gm *Game) newPart(c *game.Formulas, plan *kernel.Plan, objective Objective) *part {
	p := &part{anchor: plan.Slots(), anchors: len(objective.Anchor)}
	g := plan.Graph
	problem := gm.Problem(c, objective)
	coupled := func(c argmin.Constraint) bool { return g.On(c.Excess, graph.OnOthers) }
	problem.Feasible = problem.Constraints != nil && !slices.ContainsFunc(problem.Constraints, coupled)
	for _, n := range objective.Anchor {
		plan.Hold(n)
	}
	p.local = newLocal(problem, plan, gm.Backend.Always || float64(gm.Rounds)*float64(c.Count) >= 500)
	p.gain, p.pending = plan.NewSlot(), plan.NewSlot()
	if p.local != nil {
		p.gain, p.pending = p.local.Gain, p.local.Pending
	}
	for _, leaf := range g.Find(append([]graph.Node{problem.Cost}, c.Excess...), graph.OnOthers, func(n graph.Node) bool { return g.Op(n) == graph.Port }) {
		plan.Locate(leaf)
	}
	return p
}

// newLocal is nil where only a search will do, or where the problem is not solved often enough to cut it into pieces.
func newLocal(problem argmin.Problem, plan *kernel.Plan, often bool) *argmin.Local {
	if problem.Class == argmin.Unknown {
		if ratio := argmin.NewRatio(problem, plan); ratio != nil {
			return ratio
		}
	}
	switch {
	case problem.Class == argmin.Unknown && often:
		return argmin.NewPiecewise(problem, plan)
	case problem.Class != argmin.Unknown && (problem.Class != argmin.Kinked || !problem.Numeric):
		return argmin.NewLocal(problem, plan)
	}
	return nil
}

// Reply writes the replies to a point into next, and adds what each player gains by theirs to
// gains. If from is not nil, players start from their action there, and their gain is measured from it.
func (r *Responder) Reply(at game.Point, next, gains, from []float64) {
	r.ReplyOf(nil, at, next, gains, from)
}

// ReplyOf is Reply for the chosen groups, or for all if that is nil. The others reply only if there are
// gains, and one of them who has no best reply stays, and gains infinitely much.
func (r *Responder) ReplyOf(groups []bool, at game.Point, next, gains, from []float64) {
	r.suited(at).reply(groups, at, next, gains, from)
}

func (r *Responder) reply(groups []bool, at game.Point, next, gains, from []float64) {
	r.at, r.groups = at, groups
	r.next, r.gains, r.from = next, gains, from
	r.compiled().Each(at, r.work)
	r.at.X, r.next = nil, nil
	r.gains, r.from = nil, nil
}

func (r *Responder) needs(c *game.Cohort) bool { return r.groups == nil || r.groups[c.Group.Index] }

// ReplyInTurn has the players reply one by one, in the point's own profile.
func (r *Responder) ReplyInTurn(at game.Point) {
	r = r.suited(at)
	r.at, r.next, r.groups = at, at.X, nil
	r.gains, r.from = nil, nil
	r.compiled().InTurn(at, r.work)
	r.at.X, r.next = nil, nil
}

// Doubts names the first player whose reply was not proved global, and the first whose reply is only
// the last number before a jump, or −1.
type Doubts struct{ Unproved, Open int }

// Doubts tells of the replies since it was last called.
func (r *Responder) Doubts() Doubts {
	doubts := Doubts{r.unproved.take(), r.open.take()}
	for k, c := range r.game.Cohorts {
		if shape := r.game.Shapes[k]; doubts.Unproved < 0 && shape.Class != argmin.Unknown && shape.Convex != search.Holds {
			doubts.Unproved = c.Group.FirstPlayer + c.Member(0)
		}
	}
	return doubts
}

// A firstPlayer keeps the least of the players that any goroutine names, plus 1.
type firstPlayer struct{ atomic.Int64 }

func (f *firstPlayer) name(player int) {
	for known := f.Load(); (known == 0 || int64(player+1) < known) && !f.CompareAndSwap(known, int64(player+1)); {
		known = f.Load()
	}
}

func (f *firstPlayer) take() int { return int(f.Swap(0)) - 1 }

func (r *Responder) respond(l *game.Lanes) {
	if r.gains == nil && !r.needs(l.Cohort) {
		return
	}
	p := r.parts[l.Cohort.Index]
	if p.anchors > 0 {
		l.LoadProfile(p.anchor, r.anchor)
	}
	if r.weights != nil {
		l.Gather(l.Row(p.anchor+len(l.Cohort.Own)), r.weights[l.Cohort.Group.Offset:])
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

// Work is the budget of operations for one global reply.
const Work = 8_000_000

// search handles, one by one, the lanes that no local method has settled.
func (r *Responder) search(p *part, l *game.Lanes) {
	c, fixed := l.Cohort, len(l.Cohort.Inputs)
	searcher := r.Searcher(l.Worker, c.Index)
	inputs := make([]float64, fixed)
	start := r.from
	query := search.Query{Goal: search.Goal{Work: Work, Check: r.game.Pool.Check}}
	if start == nil {
		start = l.Memory.Inputs.Profile
	}
	var landmarks [][]float64
	if r.game.Landmarks != nil {
		landmarks = r.game.Landmarks(r.at, l.Memory.Inputs.Params)
	}
	*searcher.Inputs = *l.Memory.Inputs
	for lane, pending := range l.Row(p.pending) {
		if p.local != nil && pending == 0 {
			continue
		}
		l.Inputs(lane, inputs)
		query.Given = query.Given[:0]
		for _, value := range inputs {
			query.Given = append(query.Given, interval.Point(value))
		}
		for k := range p.anchors {
			query.Given = append(query.Given, interval.Point(l.Row(p.anchor + k)[lane]))
		}
		member := c.Member(l.First + lane)
		query.Start = actionOf(query.Start[:0], c.Group, member, start)
		query.Landmarks = nil
		for _, profile := range landmarks {
			query.Landmarks = append(query.Landmarks, actionOf(nil, c.Group, member, profile))
		}
		if r == r.game.best {
			query.Proposal = r.game.Proposed(r.at, c, member)
		}
		query.Check()
		m := searcher.reply(query)
		r.searched.Add(int64(m.Work))
		switch {
		case m.Status == search.Undefined:
			l.Fail(game.Undefined, lane, m.Point)
		case m.Status == search.Unbounded && r.needs(c):
			l.Fail(game.Unbounded, lane, m.Point)
		case m.Status == search.Unbounded && m.Fades:
			m.Point = query.Start
		case m.Status == search.Unbounded:
			m.Point, m.Value = query.Start, math.Inf(-1)
		case m.Status == search.Searched:
			r.unproved.name(c.Group.FirstPlayer + member)
		}
		if m.Open {
			r.open.name(c.Group.FirstPlayer + member)
		}
		l.Row(p.gain)[lane] = searcher.gain(m)
		for d, x := range m.Point {
			l.Row(d)[lane] = x
		}
	}
	searcher.Inputs.Profile = nil
}

// Proposed is the game's proposal for a member of a cohort, with the multipliers that their search has, or nil.
func (gm *Game) Proposed(at game.Point, c *game.Cohort, member int) *search.Proposal {
	if gm.Proposal == nil {
		return nil
	}
	given := gm.Proposal(at, gm.Inputs.Params, c.Group.FirstPlayer+member)
	if given == nil {
		return nil
	}
	proposal := new(*given)
	proposal.Multipliers = nil
	for k, multiplier := range given.Multipliers {
		if gm.Cohorts[c.Index].Moves(k) {
			proposal.Multipliers = append(proposal.Multipliers, multiplier)
		}
	}
	return proposal
}

// actionOf appends a member's action in a profile.
func actionOf(action []float64, gr *game.Group, member int, profile []float64) []float64 {
	for d := range gr.Dim() {
		action = append(action, profile[gr.Position(d, member)])
	}
	return action
}

// SearchRuns is about how often a search runs its code, which repays generating it for long loops.
const SearchRuns = 100

// Searcher is one worker's global search for the players of one cohort.
type Searcher struct {
	*search.Searcher
	// Inputs is for the caller to set.
	Inputs *graph.Inputs

	problem search.Problem
	// These are made on demand: least finds an action that breaks the constraints least, and relaxed the best of those.
	least, relaxed *search.Searcher
}

// Searcher gives a worker's search for a cohort.
func (r *Responder) Searcher(worker, cohort int) *Searcher {
	gm := r.game
	if r.searchers[worker] == nil {
		r.searchers[worker] = make([]*Searcher, len(gm.Cohorts))
	}
	if r.searchers[worker][cohort] == nil {
		c := gm.Fork().Cohorts[cohort]
		objective := r.objective(c)
		s := &Searcher{Inputs: new(graph.Inputs), problem: search.Problem{
			Problem: gm.Problem(c, objective), Graph: c.Game.Graph, Inputs: slices.Concat(c.Inputs, objective.Anchor),
			Exact: c.OnBoundary(objective.Cost), Ranges: c.Ranges, Target: gm.Backend.For(SearchRuns),
		}}
		s.Searcher = search.New(s.problem, s.Inputs)
		r.searchers[worker][cohort] = s
	}
	return r.searchers[worker][cohort]
}

// reply is Minimize, but a player who has no allowed action takes the best of those that break the constraints least.
func (s *Searcher) reply(q search.Query) search.Minimum {
	m := s.Minimize(q)
	if m.Value < math.Inf(1) || m.Status >= search.Undefined || s.problem.Constraints == nil {
		return m
	}
	if s.least == nil {
		p, g := s.problem, s.problem.Graph
		p.Cost = g.Const(0)
		for _, c := range p.Constraints {
			p.Cost = g.Add(p.Cost, g.Power(c.Breach(g), 2))
		}
		p.Constraints, p.Exact, p.Class = nil, 0, argmin.Unknown
		s.least = search.New(p, s.Inputs)
		s.relaxed = search.New(relaxed(s.problem), s.Inputs)
	}
	nearest := q
	nearest.Work /= 10
	q.Start = slices.Clone(s.least.Minimize(nearest).Point)
	q.Given = slices.Clone(q.Given)
	for _, x := range q.Start {
		q.Given = append(q.Given, interval.Point(x))
	}
	best := s.relaxed.Minimize(q)
	m.Point, m.Value = q.Start, best.Played
	if best.Value < math.Inf(1) && best.Status < search.Infeasible { // a cost need not be defined beyond the constraints
		m.Point, m.Value = best.Point, best.Value
		if best.Status == search.Searched {
			m.Status = search.Searched
		}
	}
	return m
}

// relaxed lets each constraint be broken by as much as it is at a point, which is given as further inputs.
func relaxed(p search.Problem) search.Problem {
	g, point := p.Graph, make([]graph.Node, len(p.Variables))
	for d := range point {
		point[d] = g.Variable(graph.OnOthers)
	}
	atPoint := g.Replacer(graph.Leaves(p.Variables), point)
	var loosened []argmin.Constraint
	for _, c := range p.Constraints {
		// The point lies on the edge of what is left, and without some room, rounding may leave nothing.
		room := g.Scale(p.Tolerance/20, c.Scale(g, p.Variables, p.Numeric))
		allowed := atPoint(g.Add(c.Breach(g), room))
		loosened = append(loosened, argmin.Constraint{Excess: g.Sub(c.Excess, allowed)})
		if c.Equality {
			loosened = append(loosened, argmin.Constraint{Excess: g.Sub(g.Neg(c.Excess), allowed)})
		}
	}
	p.Inputs, p.Constraints = slices.Concat(p.Inputs, point), loosened
	return p
}

// gain is how far a reply lowers the cost. Only a start that breaks a constraint can lose by it.
func (s *Searcher) gain(m search.Minimum) float64 {
	gain := m.Played - m.Value
	if math.IsNaN(gain) || gain < 0 && s.problem.Constraints == nil {
		return 0
	}
	return gain
}
