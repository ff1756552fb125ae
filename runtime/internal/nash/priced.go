package nash

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// priced is the method of multipliers for a whole game (Kanzow and Steck, 2016). Constraints
// become terms of the costs, with prices in knob tables, which leaves a game on a box. A shared
// constraint has one price and adds the same term to every cost, so the limit is the variational
// equilibrium.
type priced struct {
	original *game.Game
	// augmented is the game with the terms added.
	augmented *game.Game
	solver    *Solver
	prices    []*price   // each group's own constraints, then the shared ones
	byGroup   [][]*price // matching Game.ConstraintsOn
	excesses  *game.Outputs
	sizes     *game.Outputs
}

// A price belongs to one constraint. Its slices run over members, or have one entry if shared.
type price struct {
	game.Constraint
	shared              bool
	multiplier, penalty *graph.Table
	excess, size        []float64
}

// The penalty, relative to the sizes of the costs and the constraint.
const (
	firstPenalty = 10
	lastPenalty  = 1e8
)

// firstPenalty is higher for a constraint of one player's, whose own reply copes with it.
func (pr *price) firstPenalty() float64 {
	if pr.shared {
		return firstPenalty
	}
	return 10 * firstPenalty
}

// newPriced adds the terms to the costs in spec. If planner is set, its last group alone gets
// the terms of shared constraints.
func newPriced(original *game.Game, spec game.Spec, planner bool) *priced {
	p, g := &priced{original: original}, original.Graph
	newPrice := func(c game.Constraint, count int, shared bool) (*price, graph.Node) {
		pr := &price{Constraint: c, shared: shared, excess: make([]float64, count), size: make([]float64, count)}
		index := g.Player()
		if shared {
			index = g.Const(1)
		}
		knob := func(least float64) (*graph.Table, graph.Node) {
			table := &graph.Table{Values: slices.Repeat([]float64{1}, count), Knob: true}
			id := g.AddTable(table)
			table.Assume(least, 1e100)
			return table, g.Lookup(id, index)
		}
		var multiplier, penalty graph.Node
		pr.multiplier, multiplier = knob(-1e100)
		pr.penalty, penalty = knob(1e-100)
		p.prices = append(p.prices, pr)
		term, _ := c.Augmented(g, c.Excess, multiplier, penalty)
		return pr, term
	}
	spec.Groups, p.byGroup = slices.Clone(spec.Groups), make([][]*price, len(original.Groups))
	for k, gr := range original.Groups {
		for _, c := range gr.Constraints {
			pr, term := newPrice(c, gr.Size, false)
			spec.Groups[k].Cost, p.byGroup[k] = g.Add(spec.Groups[k].Cost, term), append(p.byGroup[k], pr)
		}
	}
	var sharedTerms []graph.Node
	for _, c := range original.Shared {
		pr, term := newPrice(c, 1, true)
		sharedTerms = append(sharedTerms, term)
		for k := range p.byGroup {
			p.byGroup[k] = append(p.byGroup[k], pr)
		}
	}
	for k := range spec.Groups {
		if spec.Groups[k].Constraints, spec.Groups[k].Update = nil, nil; !planner || k == len(spec.Groups)-1 {
			spec.Groups[k].Cost = g.Add(spec.Groups[k].Cost, g.Fold(graph.Add, sharedTerms...))
		}
	}
	spec.Shared, spec.Solves, spec.Rounds = nil, 20*(spec.Solves+1), max(spec.Rounds, 100)
	p.augmented = game.New(spec, original.Crew)
	p.excesses = original.NewOutputs(20*original.Solves, func(c *game.Cohort) []graph.Node { return c.Excess })
	p.sizes = original.NewOutputs(original.Solves, func(c *game.Cohort) []graph.Node {
		problem := argmin.Problem{Variables: c.Own, Numeric: original.Numeric}
		return graph.Map(append(slices.Clone(c.Excess), g.Varying(c.Cost, graph.OnOwn)), func(n graph.Node) graph.Node {
			if !g.On(n, graph.OnOwn) && n != g.Varying(c.Cost, graph.OnOwn) {
				return g.Const(0)
			}
			return argmin.Typical(g, problem, n)
		})
	})
	return p
}

// gauge sets each constraint's size at x, and gives how far its excess yields to its price.
func (p *priced) gauge(episode int, x []float64) (yields [][]float64) {
	for _, pr := range p.prices {
		yields = append(yields, make([]float64, len(pr.size)))
		clear(pr.size)
	}
	p.original.At(episode, x)
	p.sizes.Serially(func(l *game.Lanes, slot int) {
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
			}
		}
	}
	return yields
}

// begin sets each penalty so that a price step is about Newton's, for players who answer the
// price alone. Unless warm, prices start from 0.
func (p *priced) begin(episode int, x []float64, warm bool) {
	p.augmented.Crew = p.original.Crew
	for k, yields := range p.gauge(episode, x) {
		pr := p.prices[k]
		for at, yield := range yields {
			pr.penalty.Values[at] = pr.firstPenalty() / yield
		}
		if !warm {
			clear(pr.multiplier.Values)
		}
	}
	p.augmented.KnobsTurned()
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
	p.original.At(episode, x)
	p.excesses.Each(nil, func(l *game.Lanes, slot int) {
		for k, pr := range p.byGroup[l.Cohort.Group.Index] {
			if !pr.shared {
				l.Scatter(pr.excess, l.Row(slot+k))
			} else if l.Block == p.original.Blocks()[0] {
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
			multiplier, penalty := &pr.multiplier.Values[at], pr.penalty.Values[at]
			next := *multiplier + penalty*excess
			if !pr.Equality && next <= 0 {
				next, excess = 0, *multiplier/penalty
			}
			*multiplier, miss = next, max(miss, math.Abs(excess)/pr.size[at])
		}
	}
	p.augmented.KnobsTurned()
	return miss
}

// converge alternates solve with price steps, and reports whether the constraints came to hold.
// If not, capped says that it was not solve that gave up.
func (p *priced) converge(episode int, x []float64, accuracy float64, solve func(miss float64) bool) (met, capped bool) {
	for run := 0; ; run++ {
		if met, capped = p.stepPrices(episode, x, accuracy, solve); run == argmin.MostReruns || !p.shrunk(episode, x) {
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
				for at := range pr.penalty.Values {
					pr.penalty.Values[at] *= 10
				}
			}
			p.augmented.KnobsTurned()
		}
		last = miss
	}
	return false, false
}

func (p *priced) multipliers() [][]float64 {
	all := make([][]float64, len(p.prices))
	for k, pr := range p.prices {
		all[k] = slices.Clone(pr.multiplier.Values)
	}
	return all
}
