package nash

import (
	"cmp"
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

// NewPlanner prepares to maximise what lower puts on the game's graph, or the sum of payoffs if that is 0.
func NewPlanner(gm *reply.Game, lower func(*game.Spec) graph.Node) *Planner {
	spec := gm.Spec()
	g := spec.Graph
	welfare, zero := lower(&spec), g.Const(0)
	last := game.GroupSpec{Size: 1, Cost: zero, Columns: []game.Column{{Lo: zero, Hi: zero}}}
	if welfare != 0 {
		last.Cost = g.Neg(welfare)
		for k := range spec.Groups {
			spec.Groups[k].Cost = zero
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
	var found search.Result
	if p.searcher != nil {
		found = p.branchAndBound(episode, slices.MinFunc(starts, func(a, b []float64) int { return cmp.Compare(cost(a), cost(b)) }))
	} else {
		domain := make(search.Domain, gm.Size)
		for k := range domain {
			domain[k] = box.Side(k)
		}
		goal := search.Goal{Work: min(max(sampledNumbers/gm.Size, 24), 600), Check: gm.Pool.Check}
		f := p.descender.function(episode, domain, cost)
		if gm.Discrete() { // differences between members come first, as they need no relaxation
			stepped := search.Function{Value: cost, Descents: f.Descents, Noise: search.Resolution}
			starts = [][]float64{search.Minimize(stepped, domain, goal, starts...).Point}
			f.Descend = p.newStepper(f, episode, domain).descend
		}
		found = search.Minimize(f, domain, goal, starts...)
		if !gm.Discrete() && gm.Worst() == argmin.Unknown { // as with fixed costs, where no descent changes who takes part
			p.newStepper(f, episode, domain).improve(found.Point)
		}
	}
	at := slices.Clone(p.extended(episode, found.Point).X)
	switch {
	case found.Status == search.Undefined:
		p.Welfare(episode, found.Point) // this fails, and names the player
		return Optimum{}, &game.Fault{Trouble: game.Undefined, Group: len(gm.Groups), Episode: episode, Profile: at}
	case found.Status == search.Unbounded || found.Value == -inf || floats.Norm(at, inf) >= argmin.Far:
		return Optimum{}, &game.Fault{Trouble: game.EndlessWelfare, Episode: episode, Profile: at}
	case found.Value == inf && gm.Constrained():
		fault, _ := gm.Unmet(gm.Breach(game.At(episode, found.Point), true), episode)
		return Optimum{}, fault
	}
	return Optimum{at[:gm.Size], found.Status == search.Proved && found.Value < inf && !p.game.Sampled}, nil
}

// branchAndBound searches, and then tries to prove what it found. Only that second search makes it search.Proved.
func (p *Planner) branchAndBound(episode int, start []float64) search.Result {
	goal := search.Goal{Work: optimumWork, Gap: optimumGap / 1000 * p.costScale(episode, start), Check: p.original.Pool.Check}
	query := search.Query{Goal: goal, Given: []interval.Interval{interval.Whole(episode, episode)}, Start: start}
	found := p.searcher.Minimize(query).Result
	if found.Value == inf || found.Status > search.Searched {
		return found
	}
	found.Point = slices.Clone(found.Point)
	query.Start = found.Point
	query.Certify = true
	query.Gap = optimumGap * p.costScale(episode, found.Point)
	certified := p.searcher.Minimize(query).Result
	if certified.Value < found.Value-query.Gap || certified.Status > search.Searched {
		return certified
	}
	found.Status = certified.Status
	return found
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
	box, centre, moved := p.original.Box(episode), slices.Clone(x), slices.Clone(x)
	for _, side := range [2]float64{-share, share} {
		for k := range moved {
			step := side * (1 + math.Sin(float64(k*k+1))/2) * box.Plausible(k, x[k], plausibleUnits)
			centre[k], moved[k] = p.original.Move(box.Side(k), x[k], step)
		}
		p.original.Project(episode, moved)
		game.Attempt(func() {
			if change := math.Abs(p.Welfare(episode, moved) - p.Welfare(episode, centre)); change < inf {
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
		return sumRounding * (100*costScale + floats.Norm(p.costs, 1))
	}
	return 0
}
