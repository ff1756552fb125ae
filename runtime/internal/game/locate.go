package game

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// Seen from 0, a game of time stamps looks like one whose unit is their size. This file tells the two apart,
// by going to where the pulls lead and looking at the costs there.

const (
	// A coordinate gets another centre if it happens so many units from its origin. A curved constraint loses
	// accuracy by the square of that.
	remote            = 1e5
	remoteConstrained = 1e3
	// grain is the share of a number that spans a few floats.
	grain = 1e-15
	// The steps that find the place roughly, and those that may follow to find it to the last digit.
	roughSteps = 40
	fineSteps  = 600
)

// locate moves the centres of the coordinates that happen in a small place far away, and reports whether there
// are any. A quadratic game is the same at every scale, and needs none.
func (p *prober) locate(centres, units []float64) (changed bool) {
	curved := func(gr *Group) bool { return p.Graph.Degrees(graph.OnActions)(gr.Cost) > 2 }
	far := remote
	if p.Constrained() {
		far = remoteConstrained
	}
	expensive := p.Size > mostProbed || p.Numeric || slices.ContainsFunc(p.cohorts, func(c *Cohort) bool { return c.looped })
	if expensive && slices.Max(units) < far/rung || !p.Constrained() && !slices.ContainsFunc(p.Groups, curved) {
		return false
	}
	x, steps := slices.Clone(centres), slices.Clone(units)
	clear(p.signs)
	p.followPulls(x, steps, roughSteps)
	if slices.Min(p.doublings(x, centres)) == inf {
		return false
	}
	p.followPulls(x, steps, fineSteps)
	for k, centre := range centres { // beside a pole on its bound, one coordinate makes the place look small for all
		if clearance := min(units[k], p.hi[k]-p.lo[k]) / rung; p.Singular && math.Abs(x[k]-centre) < clearance {
			x[k] = min(max(x[k], p.lo[k]+clearance), p.hi[k]-clearance)
		}
	}
	for k, share := range p.doublings(x, centres) {
		// A cost of 0 tells no unit, and a large one may hide it. The script's own is then the best guess.
		distance, unit := math.Abs(x[k]-centres[k]), 1.0
		if share*distance > rung*rung*grain*math.Abs(x[k]) {
			unit = min(share*distance, 1)
		}
		if share < inf && distance > far*unit {
			centres[k], units[k], changed = x[k], max(unit, grain*math.Abs(x[k])), true
		}
	}
	return changed
}

// followPulls moves all coordinates at once, each by a step that grows until its pull turns round, and is then
// halved (Rprop). It reads only signs, so steep costs, kinks and constraints are all alike to it.
func (p *prober) followPulls(x, steps []float64, count int) {
	for moving := true; moving && count > 0; count-- {
		p.Pool.Check()
		p.pulls.Each(At(p.probed, x), nil, func(l *Lanes, first int) { l.StoreProfile(p.slopes, first) })
		moving = false
		for k, slope := range p.slopes {
			if !(math.Abs(slope) > 0) {
				continue
			}
			sign := math.Copysign(1, slope)
			if sign == -p.signs[k] {
				steps[k] /= 2
			} else {
				steps[k] *= 1.2
			}
			to := min(max(x[k]-sign*min(steps[k], farthest), p.lo[k]), p.hi[k])
			moving = moving || to != x[k]
			x[k], p.signs[k] = to, sign
		}
	}
}

// doublings gives, by coordinate, the least share of the way back to the centres that doubles the player's cost.
// It is infinite unless that is a small one.
func (p *prober) doublings(x, centres []float64) []float64 {
	moved, shares := kernel.Floats(p.Size), slices.Repeat([]float64{inf}, p.Size)
	held, costs := make([]float64, p.Players), make([]float64, p.Players)
	Attempt(func() {
		p.Varying(At(p.probed, x), held, nil)
		for share := 1.0 / distant; share > grain; share /= rung {
			for k, centre := range centres {
				moved[k] = x[k] + share*(centre-x[k])
			}
			p.Varying(At(p.probed, x), costs, moved)
			for k := range shares {
				gr, _, member := p.Locate(k)
				if player := gr.FirstPlayer + member; math.Abs(costs[player]) > 2*math.Abs(held[player]) {
					shares[k] = share
				}
			}
		}
	})
	return shares
}
