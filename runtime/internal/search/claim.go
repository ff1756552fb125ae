package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// Verdict is the end of an attempted proof.
type Verdict int

// The verdicts. That of several claims together is the least of theirs.
const (
	Refuted Verdict = iota - 1
	Undecided
	Holds
)

// Claim says that some quantity is at least 0 throughout a domain.
type Claim struct {
	Domain Domain
	// Sides lists the sides that the claim depends on.
	Sides []int
	// Lower bounds the quantity from below over a part of the domain.
	Lower func(box []interval.Interval) float64
	// Fails reports whether the claim is false at a point.
	Fails func(point []float64) bool
}

// A claimant searches for the least of a claim's quantity, as far as that is below 0.
type claimant struct {
	tree
	Claim
	point []float64
	// around is the cell in whose middle the claim failed.
	around []interval.Interval
}

// Prove decides a claim within a budget of calls. With a refutation it gives the cell around the point.
func Prove(claim Claim, goal Goal) (verdict Verdict, around []interval.Interval) {
	p := &claimant{tree: tree{domain: claim.Domain}, Claim: claim, point: make([]float64, len(claim.Domain))}
	p.begin(goal)
	root := p.root(nil)
	for k, side := range claim.Domain { // a claim is about the whole of an open side
		root.box[k].Lo, root.box[k].Hi = side.Lo, side.Hi
	}
	if claim.Lower(root.box) >= 0 {
		return Holds, nil
	}
	for k, side := range claim.Domain {
		reach := Farthest * side.Size(side.Origin())

		if side.Lo == -inf {
			root.box[k].Lo = side.Origin() - reach
		}
		if side.Hi == inf {
			root.box[k].Hi = side.Origin() + reach
		}
	}
	p.run(root, p)
	switch {
	case p.stopped:
		return Refuted, p.around
	case p.lower >= 0:
		return Holds, nil
	}
	return Undecided, nil
}

func (p *claimant) bound(box []interval.Interval) float64 {
	p.work++
	if lower := p.Lower(box); lower > -inf {
		return lower
	}
	return -math.MaxFloat64
}

func (p *claimant) wanted(c *cell) bool { return c.lower < 0 }

func (p *claimant) examine(c *cell) {
	c.lower, c.side = p.bound(c.box), -1
	if c.lower >= 0 || p.stopped {
		return
	}
	p.middle(p.point, c)
	if p.Fails(p.point) {
		p.stopped, p.around = true, slices.Clone(c.box)
		return
	}
	p.lookAhead(c)
}

// lookAhead aims at the side, among the broadest few, whose halves have the highest bounds.
func (p *claimant) lookAhead(c *cell) {
	breadth := func(k int) float64 { return p.domain[k].Breadth(c.box[k]) }
	sides := slices.DeleteFunc(slices.Clone(p.Sides), func(k int) bool { return breadth(k) == 0 })
	slices.SortStableFunc(sides, func(a, b int) int { return cmp.Compare(breadth(b), breadth(a)) })
	best := -inf
	for _, k := range sides[:min(len(sides), mostLookahead)] {
		whole, score := c.box[k], 0.0
		at := p.domain[k].Cut(whole)
		if breadth(k) < narrowSide*breadth(sides[0]) {
			break
		}
		for _, half := range [2][2]float64{{whole.Lo, p.domain[k].below(at)}, {p.domain[k].above(at), whole.Hi}} {
			c.box[k].Lo, c.box[k].Hi = half[0], half[1]
			if len(sides) > 1 {
				score -= math.Log1p(max(p.bound(c.box)/c.lower, 0) / scoreResolution)
			}
		}
		c.box[k] = whole
		if score > best+scoreResolution {
			c.side, c.at, best = k, at, score
		}
		if score == 0 {
			break
		}
	}
}

// Cover visits at most count boxes that together cover a box of the domain, halving the given sides in turn.
func (d Domain) Cover(box []interval.Interval, sides []int, count int, visit func([]interval.Interval)) {
	for turn, k := range sides {
		whole, finite := box[k], d[k].Range()
		finite.Lo, finite.Hi = max(finite.Lo, whole.Lo), min(finite.Hi, whole.Hi)
		if count < 2 || whole.Lo == whole.Hi {
			continue
		}
		next := append(slices.Clone(sides[turn+1:]), sides[:turn+1]...)
		at := d[k].below(d[k].Cut(finite))
		box[k].Hi = at
		d.Cover(box, next, count/2, visit)
		box[k].Lo, box[k].Hi = at, whole.Hi
		if d[k].Discrete() {
			box[k].Lo = min(d[k].above(math.Nextafter(at, inf)), whole.Hi)
		}
		d.Cover(box, next, count/2, visit)
		box[k] = whole
		return
	}
	visit(box)
}
