package nash

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// priced is the method of multipliers for a whole game (Kanzow and Steck, 2016). It serves where josephy
// cannot: with numerical gradients, kinks that have no weight, or a Jacobian too large to factor. Constraints
// and convex kinks become terms of the costs, with prices in runtime parameters, which leaves a game on a
// box. A shared constraint has one price and adds the same term to every cost, so the limit is the
// variational equilibrium.
type priced struct {
	original *game.Evaluator
	// augmented is the game with the terms added.
	augmented *game.Evaluator
	solver    *Solver
	prices    []*price   // each group's own, then the shared ones
	byGroup   [][]*price // matching Cohort.Watched, which ends in the original cost
	params    []float64
	excesses  *game.Outputs
	sizes     *game.Outputs
	// relaxed says that some kink has a price.
	relaxed bool
	// settled is the last profile that the prices were found to hold.
	settled []float64
}

// A price's slices run over members, or have one entry if it is shared.
type price struct {
	game.Price
	multiplier, penalty []float64 // parts of params
	excess, size        []float64
}

func (pr *price) shared() bool { return pr.Group < 0 }

// The penalty, relative to the sizes of the costs and the constraint.
const (
	firstPenalty = 10
	lastPenalty  = 1e8
)

// firstPenalty is higher for a constraint of one player's, whose own reply copes with it.
func (pr *price) firstPenalty() float64 {
	if pr.shared() {
		return firstPenalty
	}
	return 10 * firstPenalty
}

// newPriced adds the terms to the costs in spec. A planner's last group alone gets those of shared
// constraints.
func newPriced(original *game.Evaluator, spec game.Spec, planner bool) *priced {
	p := &priced{original: original}
	g := spec.Graph
	costs := slices.Clone(spec.Groups)
	var placed [][2]graph.Param
	if original.Constrained() && original.Partial() { // a cost need only be defined where it is allowed
		spec.Groups = slices.Clone(spec.Groups)
		for k, gr := range spec.Groups {
			spec.Groups[k].Cost = g.Select(g.Equal(gr.Cost, gr.Cost), gr.Cost, g.Const(inf))
		}
	}
	shared := spec.Relax(!planner, func(of game.Price) graph.Node {
		p.relaxed = p.relaxed || of.Constraint < 0
		count := 1

		if of.Group >= 0 {
			count = spec.Groups[of.Group].Size
		}
		ones := slices.Repeat([]float64{1}, count)
		params := [2]graph.Param{spec.AddParam(ones, -1e100, 1e100), spec.AddParam(ones, 1e-100, 1e100)}
		placed = append(placed, params)
		p.prices = append(p.prices, &price{Price: of, excess: make([]float64, count), size: make([]float64, count)})
		term, _ := of.Augmented(g, g.Lookup(params[0].Table, of.Index(g)), g.Lookup(params[1].Table, of.Index(g)))
		return term
	}, nil)
	p.byGroup = make([][]*price, len(spec.Groups))
	for k := range spec.Groups {
		gr, last := &spec.Groups[k], k == len(spec.Groups)-1
		for _, pr := range p.prices {
			if pr.Group == k || pr.shared() {
				p.byGroup[k], gr.Watched = append(p.byGroup[k], pr), append(gr.Watched, pr.Excess)
			}
		}
		gr.Watched = append(gr.Watched, costs[k].Cost)
		if planner && !last {
			gr.Watched[len(gr.Watched)-1] = g.Add(costs[k].Cost, costs[len(costs)-1].Cost)
		} else {
			gr.Cost = g.Add(gr.Cost, shared)
		}
	}
	spec.Solves, spec.Rounds = 20*(spec.Solves+1), max(spec.Rounds, 100)
	p.params = slices.Clone(spec.Params)
	for k, pr := range p.prices {
		pr.multiplier = placed[k][0].In(p.params)
		pr.penalty = placed[k][1].In(p.params)
	}
	p.augmented = game.New(spec, original.Pool).NewEvaluator(original.Pool)
	p.excesses = p.augmented.NewOutputs(spec.Solves, func(c *game.Formulas) []graph.Node { return c.Watched[:len(c.Watched)-1] })
	p.sizes = p.augmented.NewOutputs(original.Solves, sizesOf)
	return p
}

// sizesOf gives the typical change of each excess, or 0 if the player does not move it, and then of the cost.
func sizesOf(c *game.Formulas) (sizes []graph.Node) {
	g := c.Game.Graph
	for k, n := range c.Watched {
		size := g.Const(0)
		if g.On(n, graph.OnOwn) || k == len(c.Watched)-1 {
			size = argmin.Typical(g, argmin.Problem{Variables: c.Own, Numeric: c.Game.Numeric}, g.Varying(n, graph.OnOwn))
		}
		sizes = append(sizes, size)
	}
	return sizes
}

// post gives the augmented game the prices, and the original's own parameters.
func (p *priced) post() {
	p.original.Params(p.params[:0])
	p.augmented.SetParams(p.params)
}

// gauge sets each constraint's size at x, and gives how far its excess yields to its price.
func (p *priced) gauge(episode int, x []float64) (yields [][]float64) {
	for _, pr := range p.prices {
		yields = append(yields, make([]float64, len(pr.size)))
		clear(pr.size)
	}
	p.sizes.Serially(game.At(episode, x), nil, func(l *game.Lanes, slot int) {
		prices := p.byGroup[l.Cohort.Group.Index]
		for k, pr := range prices {
			yield := yields[slices.Index(p.prices, pr)]
			for lane, size := range l.Row(slot + k) {
				at := min(l.Cohort.Member(l.First+lane), len(yield)-1)
				yield[at], pr.size[at] = yield[at]+size*size/l.Row(slot + len(prices))[lane], pr.size[at]+size
			}
		}
	})
	for k, pr := range p.prices {
		for at, yield := range yields[k] {
			if yield == 0 { // no action moves this constraint
				yields[k][at], pr.size[at] = pr.firstPenalty(), 1
			} else if pr.Constraint < 0 { // a kink's weight has no units
				yields[k][at] = pr.firstPenalty() * pr.size[at]
			}
		}
	}
	return yields
}

// begin sets each penalty so that a price step is about Newton's, for players who answer the
// price alone. Unless warm, prices start from 0.
func (p *priced) begin(episode int, x []float64, warm bool) {
	p.post()

	for k, yields := range p.gauge(episode, x) {
		pr := p.prices[k]
		for at, yield := range yields {
			pr.penalty[at] = pr.firstPenalty() / yield
		}
		if !warm {
			clear(pr.multiplier)
		}
	}
	p.post()
}

// shrunk reports whether some constraint is far smaller at x than when it was last gauged.
func (p *priced) shrunk(episode int, x []float64) bool {
	var before, after []float64
	for _, pr := range p.prices {
		before = append(before, pr.size...)
	}
	p.gauge(episode, x)
	for _, pr := range p.prices {
		after = append(after, pr.size...)
	}
	return !slices.EqualFunc(before, after, func(was, is float64) bool { return was <= argmin.Shrinkage*is })
}

// measure sets the excesses at x.
func (p *priced) measure(episode int, x []float64) {
	p.excesses.Each(game.At(episode, x), nil, func(l *game.Lanes, slot int) {
		for k, pr := range p.byGroup[l.Cohort.Group.Index] {
			if !pr.shared() {
				l.Scatter(pr.excess, l.Row(slot+k))
			} else if l.Cohort.Index == 0 && l.First == 0 {
				pr.excess[0] = l.Row(slot + k)[0]
			}
		}
	})
}

// update moves the prices, and returns how far x is from feasible and complementary.
func (p *priced) update(episode int, x []float64) (miss float64) {
	p.measure(episode, x)
	for _, pr := range p.prices {
		for at, excess := range pr.excess {
			multiplier, penalty := &pr.multiplier[at], pr.penalty[at]
			wanted := *multiplier + penalty*excess
			next := min(max(wanted, pr.Least), pr.Most)
			if next != wanted {
				excess = (next - *multiplier) / penalty
			}
			*multiplier, miss = next, max(miss, math.Abs(excess)/pr.size[at])
		}
	}
	p.post()
	return miss
}

// converge alternates solve with price steps, and reports whether the constraints came to hold.
// If not, capped says that it was not solve that gave up.
func (p *priced) converge(episode int, x []float64, accuracy float64, solve func(miss float64) bool) (met, capped bool) {
	for run := 0; ; run++ {
		met, capped = p.stepPrices(episode, x, accuracy, solve)
		if run == argmin.MostReruns || !p.shrunk(episode, x) {
			return met, capped
		}
		p.begin(episode, x, false)
	}
}

func (p *priced) stepPrices(episode int, x []float64, accuracy float64, solve func(miss float64) bool) (met, capped bool) {
	last, strength, limit, atRaise := inf, float64(firstPenalty), lastPenalty, inf
	for range 100 {
		if !solve(min(last, 1)) {
			return last <= 100*accuracy, false
		}
		miss := p.update(episode, x)
		if miss <= accuracy || miss > 0.9*last && miss <= 100*accuracy {
			return true, false
		}
		// This is as far as solve can see. A higher penalty would only spoil the prices.
		if miss <= 1e-6 && (math.Abs(miss-last) <= 0.01*last || p.original.Numeric && miss > 0.5*last) {
			return true, false
		}
		// Where only one point meets a curved constraint, no price will do, but each raise still helps.
		if strength >= limit && miss < 0.5*atRaise && limit < lastPenalty*lastPenalty*1e4 {
			limit *= 10
		}
		if math.IsNaN(miss) || strength >= limit && miss > 0.9*last {
			return false, true
		}
		slow := miss > 0.03*last || miss < 1e-3 && strength == firstPenalty
		if p.original.Numeric && miss < 1e-4 { // differences blur the kink of a steep penalty
			slow = miss > 0.5*last
		}
		if slow && strength < limit {
			strength, atRaise = 10*strength, miss
			for _, pr := range p.prices {
				for at := range pr.penalty {
					pr.penalty[at] *= 10
				}
			}
			p.post()
		}
		last = miss
	}
	return false, false
}

func (p *priced) multipliers() (all [][]float64) {
	for _, pr := range p.prices {
		if pr.Constraint >= 0 {
			all = append(all, slices.Clone(pr.multiplier))
		}
	}
	return all
}

func (p *priced) settledAt(x []float64) bool { return slices.Equal(p.settled, x) }
