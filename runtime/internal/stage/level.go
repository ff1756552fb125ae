package stage

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/analysis"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/nash"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/reply"
)

// A level solves one of the later stages.
type level struct {
	*game.Subgame
	solver
	game         *Game
	index, stage int
	// after is nil for the last stage.
	after *sequel
	// start is where solving starts. It follows the solutions only if they are unique, so that which of
	// several is taken never depends on the moves tried before.
	start  []float64
	unique bool
	// strict says that no player is ever indifferent.
	strict bool

	// obliging, made on demand, is the same stage with a slight concern for the one before.
	obliging *solver
}

type solver struct {
	shaped *reply.Game
	*nash.Solver
}

func (gm *Game) newSolver(spec game.Spec) solver {
	shaped := reply.Classified(game.New(spec, gm.Pool).NewEvaluator(gm.Pool))
	return solver{shaped, nash.New(shaped)}
}

func (gm *Game) newLevel(index int) *level {
	l := &level{game: gm, index: index, stage: gm.stages[index]}
	l.Subgame, l.after = gm.split(gm.copySpec(), index)
	l.solver = gm.newSolver(l.Spec)
	l.unique, l.strict = analysis.PlainlyUnique(l.shaped.Evaluator), l.shaped.Strict()
	return l
}

func (l *level) hold(s *solver, params, x []float64) {
	l.Hold(s.shaped.Inputs.Params, params, x)
	s.shaped.ParamsChanged()
	if !l.unique { // at a tie, even the last digits of a warm start would decide
		s.Forget()
	}
}

// settle finds this stage's equilibrium after the earlier actions in x, and those of the stages after it.
func (l *level) settle(episode int, params, x []float64) (o Outcome, own *nash.Point) {
	err := pool.Catch(func() {
		l.hold(&l.solver, params, x)
		own = l.solve(&l.solver, episode, l.start)
		o = l.outcome(episode, params, x, own)
		if l.after != nil && !l.shaped.Discrete() || l.strict {
			return
		}
		if other := l.oblige(episode, params, x, own.X); other != nil {
			if better := l.outcome(episode, params, x, other); l.concern(better.Costs) < l.concern(o.Costs) {
				o, own = better, other
			}
		}
	})
	if err != nil {
		pool.Fail(l.failure(episode, x, err))
	}
	if l.unique {
		l.start = own.X
	}
	return o, own
}

// solve starts from the stage's own start if from is nil.
func (l *level) solve(s *solver, episode int, from []float64) *nash.Point {
	p := &nash.Point{Episode: episode, X: slices.Clone(from)}
	if from == nil {
		p.X = s.shaped.Start()
	}
	var err error
	p.Multipliers, err = s.Follow(episode, p.X)
	if err != nil {
		pool.Fail(err)
	}
	return p
}

func (l *level) outcome(episode int, params, x []float64, own *nash.Point) (o Outcome) {
	whole := l.game.Whole
	o.X = slices.Clone(x)
	l.Put(o.X, own.X)
	if l.after != nil {
		o = l.after.answer(episode, params, o.X).Outcome
		o.Multipliers = slices.Clone(o.Multipliers)
	} else {
		o.Costs = make([]float64, whole.Players)
		o.Multipliers = whole.NoMultipliers()
		whole.SetParams(params)
		if err := pool.Catch(func() { whole.Costs(game.At(episode, o.X), o.Costs, nil) }); err != nil {
			pool.Fail(l.wholeFailure(episode, o.X, err))
		}
	}
	l.PutMultipliers(o.Multipliers, own.Multipliers)
	return o
}

// A later player's concern for the stage before, as a share of their own cost's spread: for its first player,
// and of that for the next, and so on.
const (
	firstConcern = 1e-9
	nextConcern  = 1e-3
	mostMinded   = 2
)

// minded lists the first players of the stage before, with the weight of each one's cost.
func (l *level) minded() (players []int, weights []float64) {
	weight := 1.0
	for _, gr := range l.game.Whole.Groups {
		moves := slices.ContainsFunc(gr.Columns, func(c game.Column) bool { return c.Stage == l.game.stages[l.index-1] })
		for member := 0; moves && member < gr.Size && len(players) < mostMinded; member++ {
			players = append(players, gr.FirstPlayer+member)
			weights = append(weights, weight/l.game.spreads[gr.FirstPlayer+member])
			weight *= nextConcern
		}
	}
	return players, weights
}

func (l *level) concern(costs []float64) (total float64) {
	players, weights := l.minded()
	for k, player := range players {
		total += weights[k] * costs[player]
	}
	return total
}

func (l *level) newObliging() *solver {
	gm := l.game
	part, after := gm.split(gm.copySpec(), l.index)
	g := part.Graph
	players, weights := l.minded()
	for k, origin := range part.Origins {
		gr, concern := gm.Whole.Groups[origin], g.Const(0)
		for at, player := range players {
			theirs, member := gm.Whole.Member(player)
			cost := g.Replace(gm.spec.Groups[theirs.Index].Cost, g.Player(), g.Const(float64(member+1)))
			if after != nil {
				cost = after.cost(g, gr, &player)
			}
			concern = g.Add(concern, g.Scale(weights[at], part.Rewrite(cost)))
		}
		spread := g.Lookup(g.AddTable(gm.spreads[gr.FirstPlayer:][:gr.Size]), g.Player())
		part.Groups[k].Cost = g.Add(part.Groups[k].Cost, g.Mul(g.Scale(firstConcern, spread), concern))
	}
	return new(gm.newSolver(part.Spec))
}

// oblige gives another equilibrium, in which players who were indifferent have moved for the sake of the stage
// before, or nil.
func (l *level) oblige(episode int, params, x, own []float64) (other *nash.Point) {
	const moved = 1e-5
	if l.obliging == nil {
		l.obliging = l.newObliging()
	}
	l.hold(l.obliging, params, x)
	replies := make([]float64, len(own))
	game.Attempt(func() { // a tie that leads to no equilibrium is not broken
		l.obliging.shaped.Best().Reply(game.At(episode, own), replies, nil, nil)
		box := l.shaped.Box(episode)
		tied := false
		for k, x := range own {
			tied = tied || math.Abs(replies[k]-x) > moved*box.Size(k, x) || box.Side(k).Discrete() && replies[k] != x
		}
		if !tied {
			return
		}
		if _, err := l.obliging.Follow(episode, replies); err == nil {
			if multipliers, err := l.Follow(episode, replies); err == nil {
				other = &nash.Point{Episode: episode, X: replies, Multipliers: multipliers}
			}
		}
	})
	return other
}

// mostListed is the largest stage whose other equilibria are looked for.
const mostListed = 30

func (l *level) examine(episode int, params []float64, o *Outcome) Later {
	later := Later{Stage: l.stage, Equilibria: 1, Generalised: l.shaped.Players > 1 && l.shaped.Generalised()}
	p := &nash.Point{Episode: episode, X: make([]float64, len(l.Positions))}
	l.Take(p.X, o.X)
	for _, k := range l.Constraints {
		p.Multipliers = append(p.Multipliers, o.Multipliers[k])
	}
	l.hold(&l.solver, params[:len(l.game.spec.Params)], o.X)
	later.Proved = !l.shaped.Estimated() && l.Gap(p).Proved()
	if !l.unique && l.shaped.Size <= mostListed && (l.after == nil || l.shaped.Finite()) {
		all, _ := l.All(episode)
		later.Equilibria = max(len(all.Found), 1)
		later.Indifferent = later.Equilibria > 1 && !slices.ContainsFunc(all.Found, func(other *nash.Point) bool {
			return l.matters(l.outcome(episode, params[:len(l.game.spec.Params)], o.X, other).Costs, o.Costs)
		})
	}
	return later
}

// matters reports whether other costs differ for a player of this stage, or suit the stage before better.
func (l *level) matters(other, costs []float64) bool {
	const negligible = 1e-7
	return l.concern(other) < l.concern(costs)-negligible || slices.ContainsFunc(l.Players, func(player int) bool {
		return math.Abs(other[player]-costs[player]) > negligible*l.game.spreads[player]
	})
}
