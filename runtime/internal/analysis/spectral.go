package analysis

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/nash"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// Spectral is the spectral radius of Γ, the matrix of how far each player's reply can move with
// each other's action.
type Spectral struct {
	Radius float64
	Basis  Basis
}

// pairs tracks the largest ‖∂F_i/∂x_j‖ seen: pair by pair where the Jacobian is written out, and
// otherwise as an Influence.
type pairs struct {
	*survey
	owned     [][]int   // each player's positions
	top, now  []float64 // by pair
	where     []Worst   // by pair; on the diagonal, where the own block is softest
	influence *game.Influence
}

func newPairs(s *survey) *pairs {
	p, gm := &pairs{survey: s}, s.game
	if s.dense == nil {
		p.influence = s.jacobian.NewInfluence()
		return p
	}
	p.owned = positionsByPlayer(gm)
	p.top = slices.Repeat([]float64{-inf}, gm.Players*gm.Players)
	p.now = make([]float64, gm.Players*gm.Players)
	if s.family.levels == 0 && !s.constant {
		p.where = make([]Worst, len(p.top))
	}
	return p
}

func positionsByPlayer(gm *game.Evaluator) [][]int {
	owned := make([][]int, gm.Players)
	for position := range gm.Size {
		gr, _, member := gm.Locate(position)
		owned[gr.FirstPlayer+member] = append(owned[gr.FirstPlayer+member], position)
	}
	return owned
}

// blockNorm is the spectral norm of a block, over its free rows and columns.
func blockNorm(rows, columns []int, free []bool, at func(r, k int) float64) float64 {
	if len(rows) == 1 && len(columns) == 1 {
		if !free[rows[0]] || !free[columns[0]] {
			return 0
		}
		return math.Abs(at(rows[0], columns[0]))
	}
	gram := make([]float64, len(rows)*len(rows))
	for a, r := range rows {
		for b, other := range rows {
			for _, k := range columns {
				if free[r] && free[other] && free[k] {
					gram[a*len(rows)+b] += at(r, k) * at(other, k)
				}
			}
		}
	}
	_, top := interval.SymmetricExtremes(gram, len(rows))
	return math.Sqrt(max(top, 0))
}

func (p *pairs) see() {
	if p.influence != nil {
		p.influence.See()
		return
	}
	size, players := p.game.Size, p.game.Players
	entry := func(r, k int) float64 { return p.dense[r*size+k] }
	for i, rows := range p.owned {
		for j, columns := range p.owned {
			at, value := i*players+j, -p.own.now[i]
			if i != j && size == players && p.free[i] && p.free[j] {
				value = math.Abs(p.dense[at])
			} else if i != j {
				value = blockNorm(rows, columns, p.free, entry)
			}
			if math.IsNaN(value) {
				value = inf
			}
			p.now[at] = value
			if value > p.top[at] {
				p.top[at] = value
				if p.where != nil {
					p.where[at] = Worst{Episode: p.aimed, X: append(p.where[at].X[:0], p.x...)}
				}
			}
		}
	}
}

func (p *pairs) probe(episode, pair int) float64 {
	if !p.evaluate(episode) {
		return -inf
	}
	p.own.see(p.survey)
	return p.now[pair]
}

// refine climbs from each pair's worst point. Pairs often share theirs, so one that an earlier
// climb has already raised is skipped.
func (p *pairs) refine() {
	if p.where == nil {
		return
	}
	before := slices.Clone(p.top)
	picked, _ := p.episodes.some(min(p.probes/len(p.top), 200)+4, p.game.Episodes)
	for pair, w := range p.where {
		if w.X == nil || p.top[pair] == 0 || p.top[pair] > before[pair]+1e-9*math.Abs(before[pair]) && pair%(p.game.Players+1) != 0 && p.game.Players > 4 {
			continue
		}
		shares := p.sharesOf(w.Episode, w.X)
		p.climb(pair, shares, 0.3)
		if len(picked) > 1 {
			for _, episode := range picked {
				p.family.place(p.x, episode, shares)
				p.probe(episode, pair)
			}
			if p.where[pair].Episode != w.Episode {
				p.climb(pair, shares, 0.3)
			}
		}
	}
}

func (p *pairs) climb(pair int, shares []float64, reach float64) {
	episode := p.where[pair].Episode
	p.climbShares(func(shares []float64) float64 {
		p.family.place(p.x, episode, shares)
		return p.probe(episode, pair)
	}, shares, reach, min(p.probes/p.game.Players+len(shares), 12*(len(shares)+1)))
}

func (p *pairs) radius() float64 {
	if p.influence != nil {
		bound, estimate := perronRoot(p.influence, p.own.least, 10*p.probes)
		if estimate < 1 && bound >= 1-nearOne { // only the bound may pass the test
			return bound
		}
		return estimate
	}
	return denseRadius(p.top, p.own.least)
}

func denseRadius(top, least []float64) float64 {
	n := len(least)
	if floats.Min(least) <= 0 {
		return inf
	}
	gamma := mat.NewDense(n, n, nil)
	gamma.Apply(func(i, j int, _ float64) float64 {
		if i == j {
			return 0
		}
		return top[i*n+j] / least[i]
	}, gamma)
	return nash.Radius(nash.Eigenvalues(gamma))
}

// perronRoot bounds the radius of the influence, its rows divided by least, from above:
// by the largest ratio of (Γv)_i to v_i, along a power iteration (Collatz and Wielandt). The estimate
// is the Rayleigh quotient, a mean of those ratios that is closer when the steps run out.
func perronRoot(influence *game.Influence, least []float64, steps int) (bound, estimate float64) {
	if floats.Min(least) <= 0 {
		return inf, inf
	}
	// The ratios can stand still until influence has crossed the network, and settle only later.
	patience := 20 + 4*influence.KeepCycles()
	steps = max(min(steps, 5000), min(10*patience, 1e8/len(least)))
	v := slices.Repeat([]float64{1}, len(least))
	next := make([]float64, len(least))
	influence.Apply(next, v)
	for k, felt := range next { // a player who feels no one would only dilute the estimate
		v[k] = graph.Truth(felt != 0)
	}
	bound = inf
	for step, stale := 0, 0; step < steps; step++ {
		influence.Apply(next, v)
		floats.Div(next, least)
		upper, lower, image, size := 0.0, inf, 0.0, 0.0
		for k := range v {
			if v[k] > 0 {
				upper, lower = max(upper, next[k]/v[k]), min(lower, next[k]/v[k])
			}
			if least[k] < inf {
				image, size = image+least[k]*v[k]*next[k], size+least[k]*v[k]*v[k]
			}
		}
		estimate = image / max(size, 1e-300)
		if !(upper < inf) {
			return inf, inf
		}
		stale++
		if upper < bound*(1-1e-12) {
			bound, stale = upper, 0
		}
		if upper-lower <= 1e-12*upper || stale >= patience {
			return bound, bound
		}
		floats.AddScaled(next, upper/2, v) // the shift stops a bipartite graph from oscillating
		top := floats.Max(next)
		for k := range v {
			if v[k] > 0 {
				v[k] = next[k]/top + 1e-200
			}
		}
	}
	return bound, min(estimate, bound)
}

// Spectral runs the spectral test.
func (a *Analysis) Spectral() Spectral {
	if a.spectral != nil {
		return *a.spectral
	}
	result, p := Spectral{inf, Proved}, a.survey.pairs
	if !a.jumps.inOthers && !a.jumps.breaksMonotonicity && floats.Min(p.own.least) > 0 && a.game.Convex() != search.Refuted {
		p.refine()
		switch result.Radius = Snap(p.radius(), a.game.Numeric); {
		case a.game.Estimated():
			result.Basis = Estimated
		case a.Basis == Exact:
			result.Basis = Exact
		case result.Radius < 1 && (!a.provable() || !a.proveSpectral()):
			result.Radius = Snap(p.radius(), a.game.Numeric)
			if result.Radius < 1 {
				result.Basis = Estimated
			}
		}
	}
	a.spectral = &result
	return result
}
