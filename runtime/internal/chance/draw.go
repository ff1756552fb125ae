// Package chance draws random numbers, and turns a formula of them into its expectation or its
// conditional value at risk.
package chance

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"

	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// Kind is a family of distributions.
type Kind int

// The families.
const (
	Uniform Kind = iota
	Normal
	Choice
)

// Law is one distribution of a family.
type Law struct {
	// A continuous one is Shift + Scale·z, for a z that is standard normal, or uniform from 0 to 1.
	Shift, Scale float64
	// A choice has values, each with a chance above 0, and the running total of those.
	values, chances, totals []float64
}

// ChoiceOf scales the weights to add up to 1, and leaves out the values that have none.
func ChoiceOf(values, weights []float64) (law Law) {
	total := floats.Sum(weights)
	for k, weight := range weights {
		if weight > 0 {
			law.values = append(law.values, values[k])
			law.chances = append(law.chances, weight/total)
		}
	}
	law.totals = floats.CumSum(make([]float64, len(law.chances)), law.chances)
	return law
}

// Draw is a set of independent random numbers, laid out like a group's action: entry by entry, and in
// each entry member by member.
type Draw struct {
	Name             string
	Kind             Kind
	Members, Entries int
	// Laws has one for each member, or one for all.
	Laws []Law
}

// Size is how many numbers it has.
func (d *Draw) Size() int { return d.Members * d.Entries }

func (d *Draw) law(position int) *Law { return &d.Laws[position%len(d.Laws)] }

func (k Kind) standard(share float64) float64 {
	if k == Normal {
		return mathext.NormalQuantile(share)
	}
	return share
}

func (l *Law) quantile(kind Kind, share float64) float64 {
	if kind != Choice {
		return l.Shift + l.Scale*kind.standard(share)
	}
	at, _ := slices.BinarySearch(l.totals[:len(l.totals)-1], share)
	return l.values[at]
}

func (l *Law) mean(kind Kind) float64 {
	if kind == Choice {
		return floats.Dot(l.values, l.chances)
	}
	return l.quantile(kind, 0.5)
}

func (l *Law) variance(kind Kind) (variance float64) {
	switch kind {
	case Normal:
		return l.Scale * l.Scale
	case Uniform:
		return l.Scale * l.Scale / 12
	}
	mean := l.mean(kind)
	for k, value := range l.values {
		variance += l.chances[k] * (value - mean) * (value - mean)
	}
	return variance
}

// Range holds every number that a Sampler can give.
func (d *Draw) Range() interval.Interval {
	z := interval.Point(d.Laws[0].quantile(d.Kind, 0.5))
	for k := range d.Laws {
		law := &d.Laws[k]
		for _, value := range law.values {
			z = interval.Hull(z, interval.Point(value))
		}
		if d.Kind != Choice {
			z = interval.Hull(z, interval.Interval{Lo: law.quantile(d.Kind, leastShare/2), Hi: law.quantile(d.Kind, 1-leastShare/2), Flags: interval.Fractional})
		}
	}
	return z
}

var inf = math.Inf(1)
