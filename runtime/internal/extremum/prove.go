// Package extremum searches for the worst point of a box, and proves that there is no worse.
package extremum

import (
	"cmp"
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// Verdict is the end of an attempted proof.
type Verdict int

// The verdicts.
const (
	Undecided Verdict = iota
	Proved
	Refuted
)

// Claim says that something is at least 0 throughout a box. A side without the Fractional flag
// holds whole numbers.
type Claim struct {
	Box []interval.Interval
	// Sides lists the sides that the claim depends on.
	Sides []int
	// Least bounds the quantity from below over a part of the box.
	Least func(box []interval.Interval) float64
	// Fails reports whether the claim is false at a point.
	Fails func(point []float64) bool
	// Check is called between steps, and may fail the computation.
	Check func()
}

// mostLookahead is how many sides are tried before one is split.
const mostLookahead = 4

// Prove is interval branch and bound, worst box first, within a budget of calls to Least. With
// a refutation it returns the point and the box whose middle it is.
func (c *Claim) Prove(budget int) (verdict Verdict, point []float64, around []interval.Interval) {
	var boxes interval.Queue[[]interval.Interval]
	depth := 0.0
	push := func(least float64, box []interval.Interval) {
		if !(least >= 0) { // near-ties go to the newest box, so that the search dives
			depth++
			boxes.Push(max(float64(float32(least)), -1e30)*(1+1e-12*depth), box)
		}
	}
	push(c.Least(c.Box), c.Box)
	verdict, point = Proved, make([]float64, len(c.Box))
	for boxes.Len() > 0 {
		c.Check()
		_, box := boxes.Pop()
		for k, side := range box {
			point[k] = middle(side)
		}
		if c.Fails(point) {
			return Refuted, point, box
		}
		if budget <= 0 {
			return Undecided, nil, nil
		}
		halves, least, calls := c.split(box)
		if budget -= calls + 1; calls == 0 {
			verdict = Undecided
			continue
		}
		push(least[0], halves[0])
		push(least[1], halves[1])
	}
	return verdict, nil, nil
}

func middle(side interval.Interval) float64 {
	lo, hi := max(side.Lo, -1e50), min(side.Hi, 1e50)
	if !side.Has(interval.Fractional) {
		return math.Floor(lo + (hi-lo)/2)
	}
	unit := 1.0
	if lo > 0 || hi < 0 {
		unit = 0
	}
	return interval.Split(lo, hi, unit)
}

// breadth is the share of the whole that a side still covers, by length or by magnitude.
func (c *Claim) breadth(box []interval.Interval, k int) float64 {
	side, whole := box[k], c.Box[k]
	at := middle(side)
	if side.Lo == side.Hi || side.Has(interval.Fractional) && (at <= side.Lo || at >= side.Hi) {
		return 0
	}
	if whole.Magnitude() == math.Inf(1) {
		return min(1, (side.Hi-side.Lo)/(1+math.Abs(at)))
	}
	share := (side.Hi - side.Lo) / (whole.Hi - whole.Lo)
	if whole.Lo > 0 && whole.Hi > 100*whole.Lo {
		share = max(share, math.Log(side.Hi/side.Lo)/math.Log(whole.Hi/whole.Lo))
	}
	return share
}

// split cuts the side, among the broadest few, that raises the bounds most.
func (c *Claim) split(box []interval.Interval) (halves [2][]interval.Interval, least [2]float64, calls int) {
	type choice struct {
		side    int
		breadth float64
	}
	var choices []choice
	for _, k := range c.Sides {
		if breadth := c.breadth(box, k); breadth > 0 {
			choices = append(choices, choice{k, breadth})
		}
	}
	slices.SortStableFunc(choices, func(a, b choice) int { return cmp.Compare(b.breadth, a.breadth) })
	best := math.Inf(-1)
	for _, choice := range choices[:min(len(choices), mostLookahead)] {
		if choice.breadth < 1e-4*choices[0].breadth {
			break
		}
		k := choice.side
		tried := [2][]interval.Interval{slices.Clone(box), slices.Clone(box)}
		tried[0][k], tried[1][k] = halve(box[k])[0], halve(box[k])[1]
		bounds, score := [2]float64{c.Least(tried[0]), c.Least(tried[1])}, 0.0
		for _, bound := range bounds {
			if !(bound >= 0) {
				score -= math.Log1p(min(-bound, 1e300) * 1e6)
			}
		}
		if calls += 2; calls == 2 || score > best+1e-3 {
			halves, least, best = tried, bounds, score
		}
		if score == 0 {
			break
		}
	}
	return halves, least, calls
}

// LeastEigenvalue bounds from below the least eigenvalue of the symmetric part of every matrix
// in an interval matrix: by Gershgorin's discs or, if that is negative or wanted is above it, by
// the midpoint's least eigenvalue less the norm of the radii.
func LeastEigenvalue(entries []interval.Interval, n int, wanted float64) float64 {
	discs, radius, size := math.Inf(1), 0.0, 0.0
	var centre []float64
	if n > 1 {
		centre = make([]float64, n*n)
	}
	for r := range n {
		off, spread := 0.0, 0.0
		for k := range n {
			if k != r {
				z := interval.Add(entries[r*n+k], entries[k*n+r])
				off, spread, centre[r*n+k] = off+z.Magnitude()/2, spread+(z.Hi-z.Lo)/4, (z.Lo+z.Hi)/4
			}
		}
		own := entries[r*n+r].Lo // raising the diagonal can only raise eigenvalues
		discs, radius, size = min(discs, own-off*(1+1e-14)), max(radius, spread), max(size, off)
		if n > 1 {
			centre[r*n+r] = own
		}
	}
	if n == 1 || discs >= wanted || math.IsInf(discs, 0) || math.IsNaN(discs) {
		return discs
	}
	least, largest := SymmetricExtremes(centre, n)
	return max(discs, least-radius*(1+1e-14)-1e-14*float64(n)*max(math.Abs(largest), math.Abs(least), size))
}

// Cover visits at most count boxes that together cover box, halving the given sides in turn.
func Cover(box []interval.Interval, sides []int, count int, visit func([]interval.Interval)) {
	for turn, k := range sides {
		whole := box[k]
		if count < 2 || whole.Lo == whole.Hi {
			continue
		}
		next := append(slices.Clone(sides[turn+1:]), sides[:turn+1]...)
		for _, half := range halve(whole) {
			box[k] = half
			Cover(box, next, count/2, visit)
		}
		box[k] = whole
		return
	}
	visit(box)
}

func halve(side interval.Interval) [2]interval.Interval {
	halves := [2]interval.Interval{side, side}
	if halves[0].Hi, halves[1].Lo = middle(side), middle(side); !side.Has(interval.Fractional) {
		halves[1].Lo++
	}
	return halves
}
