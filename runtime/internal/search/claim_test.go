package search_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// bowl claims that |x − centre|² + least ≥ 0. Its bound is loose by the widths, so a proof must split.
func bowl(domain search.Domain, centre []float64, least float64) search.Claim {
	claim := search.Claim{Domain: domain}
	for k := range domain {
		claim.Sides = append(claim.Sides, k)
	}
	claim.Lower = func(box []interval.Interval) float64 {
		lower := least
		for k, z := range box {
			away := max(z.Lo-centre[k], centre[k]-z.Hi, 0)
			lower += away*away - (z.Hi-z.Lo)*(z.Hi-z.Lo)
		}
		return lower
	}
	claim.Fails = func(point []float64) bool {
		value := least
		for k, x := range point {
			value += (x - centre[k]) * (x - centre[k])
		}
		return value < 0
	}
	return claim
}

func openSide(*rand.Rand) search.Side { return search.Side{Lo: math.Inf(-1), Hi: math.Inf(1), Unit: 1} }

func anySide(random *rand.Rand) search.Side {
	return pick(random, continuousSide, continuousSide, discreteSide, openSide)(random)
}

func pointIn(random *rand.Rand, domain search.Domain) (point []float64) {
	for _, side := range domain {
		x := between(random, max(side.Lo, -50), min(side.Hi, 50))
		if members(side) != nil {
			x = pick(random, members(side)...)
		}
		point = append(point, x)
	}
	return point
}

func TestProveDecidesClaims(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		domain := draw(random, 1+random.IntN(3), anySide)
		centre, margin := pointIn(random, domain), pick(random, 0.1, 1e-4, 1e-10)
		verdict, _ := search.Prove(bowl(domain, centre, margin), goal(200_000))
		if verdict != search.Holds {
			t.Errorf("on %v, a true claim with margin %v at %v has the verdict %v", domain, margin, centre, verdict)
		}
		claim := bowl(domain, centre, -margin)
		verdict, around := search.Prove(claim, goal(200_000))
		if verdict != search.Refuted || !(claim.Lower(around) < 0) {
			t.Errorf("on %v, a claim false by %v at %v has the verdict %v, in %v", domain, margin, centre, verdict, around)
		}
		verdict, _ = search.Prove(claim, goal(random.IntN(20)))
		if verdict == search.Holds {
			t.Errorf("on %v, a claim false at %v holds on a small budget", domain, centre)
		}
	})
}

func TestProveSpeaksOfMembersOnly(t *testing.T) {
	listed := search.Side{Lo: 0, Hi: 7, Unit: 1, Members: search.Members{Values: []float64{0, 2, 3, 7}}}
	for _, side := range []search.Side{search.WholeSide(-5, 5), listed} {
		verdict, _ := search.Prove(bowl(search.Domain{side}, []float64{2.5}, -0.2), goal(1000))
		if verdict != search.Holds {
			t.Errorf("a claim false only between the members of %v has the verdict %v", side, verdict)
		}
	}
}

func TestProveTakesNaNForNoBound(t *testing.T) {
	claim := bowl(search.Domain{{Lo: 0, Hi: 1, Unit: 1}}, []float64{0.5}, 1)
	claim.Lower = func([]interval.Interval) float64 { return math.NaN() }
	verdict, _ := search.Prove(claim, goal(1000))
	if verdict != search.Undecided {
		t.Errorf("the verdict is %v", verdict)
	}
}

func TestCoverLeavesNoPointOut(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		domain, count := draw(random, 1+random.IntN(3), anySide), 1+random.IntN(40)
		var whole []interval.Interval
		var boxes [][]interval.Interval
		for _, side := range domain {
			whole = append(whole, interval.Interval{Lo: side.Lo, Hi: side.Hi})
		}
		domain.Cover(whole, random.Perm(len(domain)), count, func(box []interval.Interval) { boxes = append(boxes, slices.Clone(box)) })
		if len(boxes) > count {
			t.Errorf("%d boxes, want at most %d", len(boxes), count)
		}
		for range 100 {
			point := pointIn(random, domain)
			holds := func(box []interval.Interval) bool { return slices.EqualFunc(box, point, interval.Interval.Contains) }
			if !slices.ContainsFunc(boxes, holds) {
				t.Fatalf("the cover of %v leaves out %v", domain, point)
			}
		}
	})
}
