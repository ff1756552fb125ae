package nash

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/crew"
	"github.com/bestreply/bestreply/runtime/internal/extremum"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// Planner maximises welfare over the whole profile. Its game has one more player, with no real
// action, who carries the terms that are no one player's; the total of all costs is minimised.
type Planner struct {
	solver *Solver
	priced *priced
	slopes *game.Jacobian
	// plain is the planner's game without the constraints' terms.
	plain       *game.Game
	x, costs    []float64
	ones, slope []float64
	// creased says that welfare has kinks, and few enough variables for an ellipsoid.
	creased bool
}

// NewPlanner prepares to maximise an expression, or the sum of payoffs if that is 0.
func (s *Solver) NewPlanner(welfare graph.Node) *Planner {
	gm, g := s.game.Game, s.game.Graph
	spec, zero := gm.Spec, g.Const(0)
	spec.Groups = append(slices.Clone(spec.Groups), game.GroupSpec{Size: 1, Cost: zero, Columns: []game.Column{{Lo: zero, Hi: zero}}})
	for k := range spec.Groups {
		if spec.Groups[k].Constraints, spec.Groups[k].Update = nil, nil; welfare != 0 {
			spec.Groups[k].Cost = zero
		}
	}
	if spec.Shared, spec.Rounds = nil, 4000; welfare != 0 {
		spec.Groups[len(gm.Groups)].Cost = g.Neg(welfare)
	}
	p := &Planner{solver: s, priced: newPriced(gm, spec, true), costs: make([]float64, gm.Players+1)}
	if p.plain = p.priced.augmented; gm.Constrained() {
		p.plain = game.New(spec, gm.Crew)
	}
	p.creased = gm.Size > 1 && gm.Size <= extremum.MostEllipsoid &&
		slices.ContainsFunc(spec.Groups, func(gr game.GroupSpec) bool { return !g.Smooth(gr.Cost, graph.OnActions) })
	p.slopes = p.priced.augmented.NewCostSlopes(1000)
	p.x, p.ones, p.slope = kernel.Floats(gm.Size+1), slices.Repeat([]float64{1}, gm.Size+1), make([]float64, gm.Size+1)
	return p
}

func (p *Planner) total(gm *game.Game, episode int, x []float64) float64 {
	copy(p.x, x)
	gm.Crew = p.solver.game.Crew
	gm.At(episode, p.x)
	gm.Costs(p.costs, nil)
	return game.Sum(p.costs)
}

// Welfare is the welfare at a profile.
func (p *Planner) Welfare(episode int, x []float64) float64 { return -p.total(p.plain, episode, x) + 0 }

// evaluate gives the augmented total and its gradient.
func (p *Planner) evaluate(episode int, x []float64) (total float64, gradient []float64) {
	total = p.total(p.priced.augmented, episode, x)
	p.slopes.Evaluate()
	clear(p.slope)
	p.slopes.Apply(p.slope, p.ones, game.Whole|game.Transposed)
	return total, p.slope[:len(x)]
}

// followCreases improves x along the kinks that no one coordinate can follow.
func (p *Planner) followCreases(episode int, x []float64) {
	gm, reach, at := p.solver.game, make([]float64, len(x)), make([]float64, len(x))
	for k, unit := range gm.Units() {
		reach[k] = math.Abs(x[k]) + unit
	}
	best, ellipsoid := p.total(p.priced.augmented, episode, x), extremum.NewEllipsoid(slices.Clone(x), reach)
	for more := true; more; {
		copy(at, ellipsoid.Centre)
		gm.Project(episode, at)
		total, gradient := p.evaluate(episode, at)
		if total <= best {
			best = total
			copy(x, at)
		}
		more = total < inf && ellipsoid.Next(at, gradient)
	}
}

// descend lowers the augmented total from x, and reports whether it found a minimum.
func (p *Planner) descend(episode int, x []float64) bool {
	gm, descent := p.solver.game, argmin.NewDescent(len(x))
	lo, hi := gm.Bounds(episode)
	copy(descent.X, x)
	copy(descent.Lo, lo)
	copy(descent.Hi, hi)
	copy(descent.Unit, gm.Units())
	for restart, last := 0, inf; restart < 8; restart++ {
		descent.Start(p.solver.newton.tolerance() / 1000)
		for more := true; more; {
			more = descent.Next(p.evaluate(episode, descent.X))
		}
		if floats.Norm(descent.X, inf) >= argmin.Far || descent.Value == -inf {
			crew.Fail(&game.Fault{Trouble: game.EndlessWelfare, Episode: episode, Profile: descent.X})
		}
		if !(descent.Value < last-1e-14*math.Abs(descent.Value)) {
			break
		}
		last = descent.Value
	}
	copy(x, descent.X)
	return descent.Value < inf
}

// refine searches along each coordinate, which settles the kinks that a descent stalls at.
func (p *Planner) refine(episode int, x []float64) (improved bool) {
	gm := p.solver.game
	lo, hi := gm.Bounds(episode)
	best := p.total(p.priced.augmented, episode, x)
	for k, unit := range gm.Units() {
		start := x[k]
		at := func(v float64) [2]float64 {
			x[k] = v
			return [2]float64{p.total(p.priced.augmented, episode, x), v}
		}
		from, to := game.Window(lo[k], hi[k], unit)
		const cells = 32
		lowest := [2]float64{best, start}
		for cell := range cells + 1 {
			if tried := at(min(from+(to-from)*float64(cell)/cells, to)); tried[0] < lowest[0] {
				lowest = tried
			}
		}
		reach := (to - from) / cells
		lowest = argmin.GoldenSection(max(lowest[1]-reach, lo[k]), lowest[1], min(lowest[1]+reach, hi[k]), unit, at,
			func(a, b [2]float64) int { return slices.Compare(a[:1], b[:1]) })
		if x[k] = start; lowest[0] < best-1e-13*math.Abs(best) {
			x[k], best, improved = lowest[1], lowest[0], true
		}
	}
	return improved
}

// Optimum is the profile of most welfare found from the given starts and from seeded others.
func (p *Planner) Optimum(episode int, starts ...[]float64) []float64 {
	s, gm := p.solver, p.solver.game
	s.aim(episode)
	var best []float64
	most, count := -inf, len(starts)+min(1200/gm.Size, 60)
	for k := range count {
		gm.Crew.Report("searching for the optimum", k, count)
		x := kernel.Floats(gm.Size)
		if k < len(starts) {
			copy(x, starts[k])
			gm.Project(episode, x)
		} else {
			s.scatter(x, 1+k-len(starts))
		}
		p.priced.begin(episode, x, false)
		met, _ := p.priced.converge(episode, x, s.newton.tolerance()/10, func(float64) bool {
			found := p.descend(episode, x)
			for round := 0; found && k < len(starts)+2 && gm.Size <= 50 && round < 20 && p.refine(episode, x); round++ {
				p.descend(episode, x)
			}
			if found && k < len(starts) && p.creased {
				p.followCreases(episode, x)
			}
			return found
		})
		if gm.At(episode, x); !met && gm.Breach(true).Broken(gm.Game) {
			s.obstacle = gm.Breach(true).Fault(episode)
		} else if welfare := p.Welfare(episode, x); best == nil || most == -inf || welfare > most+1e-10*math.Abs(most) {
			best, most = x, welfare
		}
	}
	if best == nil {
		crew.Fail(s.obstacle)
	}
	return best
}
