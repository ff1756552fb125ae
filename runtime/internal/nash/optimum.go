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
	slopes game.Symbolic
	// plain is the planner's game without the constraints' terms.
	plain       *game.Evaluator
	x, costs    []float64
	ones, slope []float64
	// rounded is nil unless welfare or a constraint has kinks.
	rounded *rounded
}

// NewPlanner prepares to maximise what lower puts on a graph, or the sum of payoffs if that is 0.
func (s *Solver) NewPlanner(lower func(*graph.Graph) graph.Node) *Planner {
	gm, spec := s.game.Evaluator, s.game.Spec()
	g := spec.Graph
	welfare, zero := lower(g), g.Const(0)
	spec.Groups = append(slices.Clone(spec.Groups), game.GroupSpec{Size: 1, Cost: zero, Columns: []game.Column{{Lo: zero, Hi: zero}}})
	for k := range spec.Groups {
		if spec.Groups[k].Constraints, spec.Groups[k].Update = nil, nil; welfare != 0 {
			spec.Groups[k].Cost = zero
		}
	}
	if spec.Shared, spec.Rounds = nil, 4000; welfare != 0 {
		spec.Groups[len(gm.Groups)].Cost = g.Neg(welfare)
	}
	plain := spec
	plain.Graph = g.Clone()
	p := &Planner{solver: s, priced: newPriced(gm, spec, true), costs: make([]float64, gm.Players+1)}
	if p.plain = p.priced.augmented; gm.Constrained() {
		p.plain = game.New(plain, gm.Crew).NewEvaluator(gm.Crew)
	}
	p.rounded = newRounded(p.priced.augmented)
	p.slopes = p.priced.augmented.NewCostSlopes(1000)
	p.x, p.ones, p.slope = kernel.Floats(gm.Size+1), slices.Repeat([]float64{1}, gm.Size+1), make([]float64, gm.Size+1)
	return p
}

// Game is the planner's, whose profile ends in one more number, a 0.
func (p *Planner) Game() *game.Evaluator { return p.plain }

func (p *Planner) total(gm *game.Evaluator, episode int, x []float64) float64 {
	copy(p.x, x)
	gm.Costs(game.At(episode, p.x), p.costs, nil)
	return kernel.Sum(p.costs)
}

// Welfare is the welfare at a profile.
func (p *Planner) Welfare(episode int, x []float64) float64 { return -p.total(p.plain, episode, x) + 0 }

// descend lowers a game's total from x, and reports whether it found a minimum.
func (p *Planner) descend(objective *game.Evaluator, slopes game.Symbolic, episode int, x []float64) bool {
	gm, descent := p.solver.game, argmin.NewDescent(len(x))
	lo, hi := gm.Bounds(episode)
	copy(descent.X, x)
	copy(descent.Lo, lo)
	copy(descent.Hi, hi)
	copy(descent.Unit, gm.Units())
	left := math.MaxInt
	if p.rounded != nil { // along kinks a descent crawls, and rounding them is the quicker way
		left = max(2_000_000/len(x), 200)
	}
	for restart, last := 0, inf; restart < 8 && left > 0; restart++ {
		descent.Start(p.solver.newton.tolerance() / 1000)
		for more := true; more; {
			total := p.total(objective, episode, descent.X)
			slopes.Evaluate(game.At(episode, p.x))
			clear(p.slope)
			slopes.Apply(p.slope, p.ones, game.Whole|game.Transposed)
			if left--; left <= 0 && total <= descent.Value {
				descent.Value = total
				break
			}
			more = descent.Next(total, p.slope[:len(x)])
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
		from, to := gm.Cover(lo[k], hi[k], unit)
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

// followCreases improves x along kinks that no one coordinate can follow, by rounding them off
// less and less.
func (p *Planner) followCreases(episode int, x []float64) {
	trial, best := slices.Clone(x), p.total(p.priced.augmented, episode, x)
	for radius := 0.1 * floats.Max(p.solver.game.Units()); radius > 1e-11*floats.Min(p.solver.game.Units()) && radius > 1e-30; radius /= 10 {
		p.rounded.game.SetParams(append(p.priced.augmented.Params(nil), radius))
		// A fault of the rounded game is not the game's.
		game.Attempt(func() { p.descend(p.rounded.game, p.rounded.slopes, episode, trial) })
		if total := p.total(p.priced.augmented, episode, trial); total <= best {
			best = total
			copy(x, trial)
		}
	}
}

// improve lowers the augmented total from x, and reports whether it found a minimum.
func (p *Planner) improve(episode int, x []float64, thorough bool) bool {
	found := p.descend(p.priced.augmented, p.slopes, episode, x)
	if !found || !thorough {
		return found
	}
	for round := 0; len(x) <= 50 && round < 20 && p.refine(episode, x); round++ {
		if p.descend(p.priced.augmented, p.slopes, episode, x); p.rounded != nil && round >= 2 {
			break
		}
	}
	if p.rounded != nil {
		p.followCreases(episode, x)
	}
	return true
}

// bestAlike is the profile of most welfare among samples in which all of a group act alike. Random
// profiles of many players all have middling averages, and miss what players can do together.
func (p *Planner) bestAlike(episode int) []float64 {
	gm, most := p.solver.game, -inf
	lo, hi := gm.Bounds(episode)
	x, best, last := kernel.Floats(gm.Size), kernel.Floats(gm.Size), gm.Groups[len(gm.Groups)-1]
	columns := last.FirstColumn + last.Dim()
	try := func(shares []float64, widening float64) {
		for _, gr := range gm.Groups {
			for d := range gr.Dim() {
				for k := gr.Position(d, 0); k < gr.Position(d+1, 0); k++ {
					if x[k] = gm.Sample(lo[k], hi[k], gm.Units()[k], shares[gr.FirstColumn+d], 1); hi[k]-lo[k] == inf {
						x[k] = min(max(widening*x[k], lo[k]), hi[k])
					}
				}
			}
		}
		if welfare := p.Welfare(episode, x); welfare > most && (widening == 1 || welfare < inf) || most == -inf && widening == 1 {
			most = welfare
			copy(best, x)
		}
	}
	open, count := slices.Contains(lo, -inf) || slices.Contains(hi, inf), 0
	extremum.Samples(columns, min(max(400_000/gm.Size, 8), 64*columns), func(shares []float64) {
		if try(shares, 1); open { // all may gain far beyond where any one is drawn
			count++
			game.Attempt(func() { try(shares, math.Pow(30, float64(1+count%3))) })
		}
	})
	return best
}

// Optimum is the profile of most welfare found from the given starts and from seeded others.
func (p *Planner) Optimum(episode int, starts ...[]float64) []float64 {
	s, gm := p.solver, p.solver.game
	s.aim(episode)
	var best []float64
	most := -inf
	// try takes x if it ends better than the best so far by a relative margin.
	accuracy := s.newton.tolerance() / 10
	try := func(x []float64, thorough bool, margin float64) {
		p.priced.begin(episode, x, false)
		met, _ := p.priced.converge(episode, x, accuracy, func(float64) bool { return p.improve(episode, x, thorough) })
		if breach := gm.Breach(game.At(episode, x), true); !met && breach.Broken(gm.Evaluator) {
			s.obstacle = breach.Fault(episode)
		} else if welfare := p.Welfare(episode, x); best == nil || most == -inf || welfare > most+margin*math.Abs(most) {
			best, most = x, welfare
		}
	}
	starts = append(starts, p.bestAlike(episode))
	count, margin := len(starts)+min(1200/gm.Size, 60), 1e-10
	if gm.Constrained() { // a start must not win by the slack left in a constraint
		margin = 1e3 * accuracy
	}
	for k := range count {
		gm.Crew.Report("searching for the optimum", k, count)
		x := kernel.Floats(gm.Size)
		if k < len(starts) {
			copy(x, starts[k])
			gm.Project(episode, x)
		} else {
			s.scatter(x, 1+k-len(starts))
		}
		before := most
		thorough := k == 0 || k < len(starts) && gm.Size <= 1000 || k < len(starts)+2 && p.rounded == nil
		if try(x, thorough, margin); !thorough && most > before {
			try(slices.Clone(x), true, -margin)
		}
	}
	if best == nil {
		crew.Fail(s.obstacle)
	}
	return best
}

// Rounding is how far from 0 the welfare near x can be by rounding alone, judged by how much a
// modest move changes it.
func (p *Planner) Rounding(episode int, x []float64) float64 {
	gm, moved := p.solver.game, kernel.Floats(len(x))
	for k, unit := range gm.Units() {
		moved[k] = x[k] + 0.01*math.Sin(float64(k*k+1))*(math.Abs(x[k])+1e-3*unit)
	}
	gm.Project(episode, moved)
	change := math.Abs(p.Welfare(episode, moved) - p.Welfare(episode, x))
	if scale := 1e3*change + floats.Norm(p.costs, 1); scale < inf {
		return 1e-14 * scale
	}
	return 0
}
