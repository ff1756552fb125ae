package analysis

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// The budgets of interval operations for one claim about a small game. Every solve tries for uniqueness.
const (
	proofWork      = 1_000_000
	uniquenessWork = proofWork / 4
)

// A prover encloses the Jacobian of a small game over any box of profiles.
type prover struct {
	*Analysis
	view      *game.View
	enclosure *kernel.Enclosure
	free      []bool
	packed    []interval.Interval
}

func (a *Analysis) newProver() *prover {
	if a.prover != nil {
		return a.prover
	}
	p, gm := &prover{Analysis: a, free: make([]bool, a.game.Size)}, a.game
	g, joint := gm.Graph, gm.Joint()
	derive := g.Exact(graph.Leaves(joint.Variables))
	var entries, field []graph.Node
	for position := range gm.Size {
		gr, _, member := gm.Locate(position)
		slope := g.Dense(derive(joint.Costs[gr.FirstPlayer+member]), gm.Size)[position]
		entries = append(entries, g.Dense(derive(slope), gm.Size)...)
		field = append(field, slope)
	}
	if a.jumps.possible && !a.jumps.harmless {
		entries = append(entries, field...)
		for _, c := range gm.Cohorts {
			if g.Steps([]graph.Node{g.Varying(c.Cost, graph.OnOwn)}, graph.OnOwn) != nil && gm.Shapes[c.Index].Convex != search.Holds {
				entries = append(entries, joint.Costs...)
			}
		}
	}
	p.view = joint.NewView(entries)
	p.enclosure = kernel.NewEnclosure(g, p.view.Leaves, entries)
	for k := range p.free {
		p.free[k] = p.view.Domain[k].Lo < p.view.Domain[k].Hi
	}
	a.prover = p
	return p
}

func (p *prover) least(entries []interval.Interval, positions []int, wanted float64) float64 {
	p.packed = p.packed[:0]
	n := 0
	for _, r := range positions {
		for _, k := range positions {
			if p.free[r] && p.free[k] {
				p.packed = append(p.packed, entries[r*len(p.free)+k])
			}
		}
		if p.free[r] {
			n++
		}
	}
	if n == 0 {
		return inf
	}
	return interval.LeastEigenvalue(p.packed, n, wanted)
}

func (p *prover) norm(entries []interval.Interval, rows, columns []int) float64 {
	magnitude := func(r, k int) float64 { return entries[r*len(p.free)+k].Magnitude() }
	if len(rows) > 1 {
		return (1 + 1e-12) * blockNorm(rows, columns, p.free, magnitude)
	}
	sum := 0.0
	for _, k := range columns {
		if p.free[rows[0]] && p.free[k] {
			sum += magnitude(rows[0], k) * magnitude(rows[0], k)
		}
	}
	return (1 + 1e-12) * math.Sqrt(sum)
}

// prove checks a margin over the episodes from first to last. Fails is asked of each suspect
// point once the survey stands at it; a refutation comes with the size of the box around it.
func (p *prover) prove(first, last, budget int, margin func([]interval.Interval) float64, fails func(episode int) bool) (search.Verdict, float64) {
	size, s := p.game.Size, p.survey
	box := slices.Clone(p.view.Domain)
	box[size+1] = search.WholeSide(float64(first), float64(last))
	claim := search.Claim{Domain: box, Sides: p.view.Used}
	claim.Lower = func(box []interval.Interval) float64 {
		entries := p.enclosure.Over(p.view.Narrowed(box))
		for k, z := range entries {
			if z.Has(interval.Partial) || k >= size*size && z.Has(interval.Broken) {
				return -inf
			}
		}
		return margin(entries)
	}
	claim.Fails = func(point []float64) bool {
		episode := int(point[size+1])
		copy(s.x, point)
		p.game.Project(episode, s.x)
		return p.view.Near(point) && fails(episode)
	}
	verdict, around := search.Prove(claim, search.Goal{Work: budget / (p.enclosure.Cost() + 4*size*size), Check: p.game.Pool.Check})
	reach := 0.3
	for k := 0; k < size && around != nil; k++ {
		if share := (around[k].Hi - around[k].Lo) / (box[k].Hi - box[k].Lo); share > 0 {
			reach = min(reach, share)
		}
	}
	return verdict, reach
}

// proveCondition shows m > L·sqrt(N−1) by putting a threshold between the two: one for all
// episodes if there is room, and otherwise one for each.
func (a *Analysis) proveCondition() bool {
	s, root := a.survey, a.survey.rootOfRivals
	if a.game.Size > mostSearched {
		return a.boundsShow(func(b bounds) bool { return b.leastM*(1-nearOne) > b.mostL*root })
	}
	p := a.newProver()
	for range 4 {
		verdict := search.Undecided
		if a.M.Value > a.L.Value*root {
			verdict = p.separate(1, a.game.Episodes, proofWork, a.M.Value, a.L.Value*root)
		} else if distinct := s.episodes.distinct; s.episodes.complete {
			verdict = search.Holds
			for k := 0; k < len(distinct) && verdict == search.Holds; k++ {
				seen, known := s.byEpisode[distinct[k]]
				verdict = search.Undecided
				if known {
					verdict = p.separate(distinct[k], distinct[k], proofWork/len(distinct), -seen[monotonicity], seen[coupling]*root)
				}
			}
		}
		a.collect()
		if verdict != search.Refuted || !a.Condition() {
			return verdict == search.Holds
		}
	}
	return false
}

func (p *prover) separate(first, last, budget int, m, scaledL float64) search.Verdict {
	s := p.survey
	root := s.rootOfRivals
	threshold := (min(m, 1e300) + scaledL) / 2
	everyone := make([]int, p.game.Size)
	for k := range everyone {
		everyone[k] = k
	}
	others := make([][]int, p.game.Players)
	for i, own := range s.pairs.owned {
		others[i] = slices.DeleteFunc(slices.Clone(everyone), func(k int) bool { return slices.Contains(own, k) })
	}
	broken := monotonicity
	verdict, reach := p.prove(first, last, budget, func(entries []interval.Interval) float64 {
		margin := p.least(entries, everyone, threshold*(1+nearOne)) - threshold*(1+nearOne)
		for i, own := range s.pairs.owned {
			margin = min(margin, threshold*(1-nearOne)-root*p.norm(entries, own, others[i]))
		}
		return margin
	}, func(episode int) bool {
		broken = monotonicity
		if s.probe(episode, coupling, nil)*root > threshold {
			broken = coupling
		}
		return -s.probe(episode, monotonicity, nil) < threshold || broken == coupling
	})
	if verdict == search.Refuted {
		shares := s.sharesOf(s.aimed, s.x)
		s.climb(s.aimed, broken, slices.Clone(shares), reach)
		s.climb(s.aimed, 1-broken, shares, reach)
	}
	return verdict
}

// proveMonotone shows m > 0 in episode 1.
func (a *Analysis) proveMonotone() bool {
	if a.game.Size > mostSearched {
		return a.boundsShow(func(b bounds) bool { return b.leastM > 0 })
	}
	p, everyone := a.newProver(), slices.Concat(a.survey.pairs.owned...)
	verdict, _ := p.prove(1, a.game.Episodes, uniquenessWork,
		func(entries []interval.Interval) float64 {
			return p.least(entries, everyone, 1e-9*a.M.Value) - 1e-9*a.M.Value
		},
		func(episode int) bool { return a.survey.probe(episode, monotonicity, nil) >= 0 })
	return verdict == search.Holds
}

// proveSpectral shows that no entry of Γ exceeds its estimate by enough to lift the radius to 1.
func (a *Analysis) proveSpectral() bool {
	if a.game.Size > mostSearched {
		return a.boundsShow(func(b bounds) bool { return b.mostRadius < 1-nearOne })
	}
	p, pairs, players := a.newProver(), a.survey.pairs, a.game.Players
	for range 4 {
		radius := pairs.radius()
		slack := min(math.Pow(radius, -0.4), 4)
		allowed := slices.Clone(pairs.top)
		least := slices.Clone(pairs.own.least)
		floats.Scale(1/slack, least)
		for at := range allowed {
			allowed[at] = allowed[at]*slack + 1e-6*least[at/players]/float64(players)
			if at%(players+1) == 0 {
				allowed[at] = -least[at/players]
			}
		}
		if radius >= 1 || denseRadius(allowed, least) >= 1-nearOne {
			return false
		}
		broken := -1
		verdict, reach := p.prove(1, a.game.Episodes, proofWork, func(entries []interval.Interval) float64 {
			margin := inf
			for i, rows := range pairs.owned {
				for j, columns := range pairs.owned {
					switch {
					case least[i] == inf:
					case i == j:
						margin = min(margin, p.least(entries, rows, least[i])/least[i]-1)
					default:
						margin = min(margin, (allowed[i*players+j]-p.norm(entries, rows, columns))/least[i])
					}
				}
			}
			return margin
		}, func(episode int) bool {
			pairs.probe(episode, 0)
			for at, value := range pairs.now {
				if value > allowed[at] && least[at/players] < inf {
					broken = at
				}
			}
			return broken >= 0
		})
		if verdict != search.Refuted {
			return verdict == search.Holds
		}
		if pairs.where != nil {
			pairs.climb(broken, pairs.sharesOf(pairs.aimed, pairs.x), reach)
		}
	}
	return false
}
