package nash

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/reply"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// Planner maximises welfare over the whole profile. Its game has one more player, with no real
// action, who carries the terms that are no one player's; the total of all costs is minimised.
type Planner struct {
	original *reply.Game
	game     *game.Evaluator
	x, costs []float64
	// A small game has a searcher, and a large one a descender.
	searcher  *search.Searcher
	descender *descender
}

const (
	// An optimum is sought by branch and bound where players times decisions are at most mostSpelt, and
	// the decisions fall into independent sets of at most mostPlanned.
	mostSpelt   = 100_000
	mostPlanned = 100
	// optimumWork is the budget of operations for a search, and for its proof.
	optimumWork = 20_000_000
	// optimumGap is the share of what actions change in welfare by which a proved optimum may fall short.
	optimumGap = 1e-6
)

// NewPlanner prepares to maximise what lower puts on the game's graph, or the sum of payoffs if that is 0.
func NewPlanner(gm *reply.Game, lower func(*game.Spec) graph.Node) *Planner {
	spec := gm.Spec()
	g := spec.Graph
	welfare, zero := lower(&spec), g.Const(0)
	last := game.GroupSpec{Size: 1, Cost: zero, Columns: []game.Column{{Lo: zero, Hi: zero}}}
	for k := range spec.Groups {

		if welfare != 0 {
			spec.Groups[k].Cost, last.Cost = zero, g.Neg(welfare)
		}
	}
	spec.Groups, spec.Rounds = append(spec.Groups, last), 4000
	p := &Planner{original: gm, game: game.New(spec, gm.Pool).NewEvaluator(gm.Pool), x: kernel.Floats(gm.Size + 1), costs: make([]float64, gm.Players+1)}
	if gm.Size*gm.Players <= mostSpelt {
		joint := p.game.Joint()
		total := p.game.Graph.Fold(graph.Add, joint.Costs...)
		problem := joint.Problem(total)
		problem.Variables, problem.Exact = problem.Variables[:gm.Size], p.game.Cohorts[0].OnBoundary(total)
		problem.Target = gm.Backend.For(reply.SearchRuns)
		if problem.Largest() <= mostPlanned {
			p.searcher = search.New(problem, p.game.Inputs)
			return p
		}
	}
	p.descender = newDescender(p.game)
	return p
}

// Game is the planner's, whose profile ends in one more number, a 0.
func (p *Planner) Game() *game.Evaluator { return p.game }

func (p *Planner) extended(episode int, x []float64) game.Point {
	copy(p.x, x)
	return game.At(episode, p.x)
}

// Welfare is the welfare at a profile.
func (p *Planner) Welfare(episode int, x []float64) float64 {
	p.game.Costs(p.extended(episode, x), p.costs, nil)
	return 0 - kernel.Sum(p.costs)
}

// Optimum is a profile of most welfare.
type Optimum struct {
	X []float64
	// Proved says that no profile has more, by a share optimumGap of what actions change in it.
	Proved bool
}

// Optimum searches from the best of the given starts. Its error is a *game.Fault.
func (p *Planner) Optimum(episode int, starts ...[]float64) (Optimum, error) {
	gm, box := p.original, p.original.Box(episode)
	for _, start := range starts {
		gm.Project(episode, start)
	}
	cost := func(x []float64) float64 {
		if gm.Constrained() && gm.Breach(game.At(episode, x), true).Broken(gm.Evaluator) {
			return inf
		}
		return -p.Welfare(episode, x)
	}
	start := slices.MinFunc(starts, func(a, b []float64) int { return int(math.Copysign(1, cost(a)-cost(b))) })
	goal, found, proved := search.Goal{Work: optimumWork, Check: gm.Pool.Check}, search.Result{}, false
	if p.searcher != nil {
		query := search.Query{Goal: goal, Given: []interval.Interval{interval.Whole(episode, episode)}, Start: start}
		query.Gap = 1e-3 * optimumGap * p.costScale(episode, start)
		found = p.searcher.Minimize(query).Result
		if found.Value < inf && found.Status <= search.Searched {
			query.Start = slices.Clone(found.Point)
			query.Certify = true
			query.Gap = optimumGap * p.costScale(episode, found.Point)
			certified := p.searcher.Minimize(query)
			proved, found.Point = certified.Status == search.Proved, query.Start
			if certified.Value < found.Value-query.Gap || certified.Status > search.Searched {
				found = certified.Result
			}
		}
	} else {
		domain := make(search.Domain, gm.Size)
		for k := range domain {
			domain[k] = box.Side(k)
		}
		goal.Work = min(max(1_200_000/gm.Size, 24), 600)
		found = search.Minimize(p.descender.function(episode, cost), domain, goal, starts...)
	}
	at := slices.Clone(p.extended(episode, found.Point).X)
	if gm.Singular && math.Abs(found.Value) < inf && found.Status <= search.Searched {
		p.stepInside(episode, at[:gm.Size])
	}

	switch {
	case found.Status == search.Undefined:
		p.Welfare(episode, found.Point) // this fails, and names the player
		return Optimum{}, &game.Fault{Trouble: game.Undefined, Group: len(gm.Groups), Episode: episode, Profile: at}
	case found.Status == search.Unbounded || found.Value == -inf || floats.Norm(at, inf) >= argmin.Far:
		return Optimum{}, &game.Fault{Trouble: game.EndlessWelfare, Episode: episode, Profile: at}
	case found.Value == inf && gm.Constrained():
		return Optimum{}, gm.Unmet(gm.Breach(game.At(episode, found.Point), true), episode)
	}
	return Optimum{at[:gm.Size], proved && !p.game.Sampled}, nil
}

// stepInside moves a profile off a singular boundary, if the welfare that the search saw there is only
// approached from inside.
func (p *Planner) stepInside(episode int, x []float64) {
	box, inside := p.original.Box(episode), slices.Clone(x)
	for k, v := range x {
		inset := p.original.Inset(box.Side(k))
		inside[k] = min(max(v, box.Lo[k]+inset[0]/2), box.Hi[k]-inset[1]/2)
	}
	if p.Welfare(episode, inside) > p.Welfare(episode, x)+p.Rounding(episode, inside) {
		copy(x, inside)
	}
}

// costScale is how much a modest move from x changes the welfare. The move is shortened while that grows
// faster than a square, since a size may be overrated.
func (p *Planner) costScale(episode int, x []float64) float64 {
	share := 0.05
	costScale := p.change(episode, x, share)
	for range 12 {
		share /= 4
		nearer := p.change(episode, x, share)
		if costScale <= 20*nearer || nearer == 0 {
			break
		}
		costScale = nearer
	}
	return costScale
}

func (p *Planner) change(episode int, x []float64, share float64) (most float64) {
	box, moved := p.original.Box(episode), slices.Clone(x)
	for _, side := range [2]float64{-share, share} {
		for k := range moved {
			moved[k] = x[k] + side*(1+math.Sin(float64(k*k+1))/2)*box.Plausible(k, x[k], 1e3)
		}
		p.original.Project(episode, moved)
		game.Attempt(func() {
			if change := math.Abs(p.Welfare(episode, moved) - p.Welfare(episode, x)); change < inf {
				most = max(most, change)
			}
		})
	}
	return most
}

// Rounding is how far from 0 the welfare near x can be by rounding alone.
func (p *Planner) Rounding(episode int, x []float64) float64 {
	costScale := p.costScale(episode, x)
	p.Welfare(episode, x)
	if floats.Norm(p.costs, 1) < inf {
		return 1e-14 * (100*costScale + floats.Norm(p.costs, 1))
	}
	return 0
}
