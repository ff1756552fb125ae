package nash

import (
	"math"
	"slices"
)

// absorbRounding mends a proof that fails where some players act far from 0. No float is their exact action,
// and to a player whose floats lie closer together, the difference is a gain. So the coarser players are held
// where they are, and the conditions of the rest are solved again.
func (s *Solver) absorbRounding(p *Point) {
	gm := s.game
	if gm.Discrete() || gm.Estimated() || gm.Size > mostFactored {
		return
	}
	grains := make([]float64, gm.Players)
	for k, x := range p.X {
		gr, _, member := gm.Locate(k)
		player := gr.FirstPlayer + member
		grains[player] = max(grains[player], math.Abs(x)/s.box.Size(k, x))
	}
	if slices.Max(grains) < coarse || s.Gap(p).Proved() {
		return
	}
	l, gap := s.lift(), s.Gap(p)
	z, owners := l.point(p), l.Owners()
	x := z[:gm.Size:gm.Size]
	for range mostReleases {
		n := l.sparse(s.episode)
		n.hold(z, func(k int) bool { return owners[k] >= 0 && grains[owners[k]] > grains[gap.Unproved] })
		if !n.solve(z, true) || s.box.Distance(p.X, x) > sameEquilibrium {
			return
		}
		multipliers := l.Multipliers(z)
		gap = s.judge.Gap(s.at(x), multipliers)
		if gap.Proved() {
			p.X, p.Multipliers, p.gap = x, multipliers, &gap
			return
		}
	}
}
