// Package chance draws random numbers, and turns a formula of them into its expectation or its
// conditional value at risk.
package chance

import (
	"hash/fnv"
	"math"
	"math/rand/v2"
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

// Range holds every number that Fill can give.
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

// mix is the finaliser of SplitMix64 (Steele, Lea and Flood, 2014).
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

const (
	golden = 0x9e3779b97f4a7c15
	// leastShare is the spacing of the uniform numbers from which all draws are made.
	leastShare = 0x1p-52
)

// A Stream makes a draw's numbers from counters, so that any episode can be drawn by itself.
type Stream struct {
	*Draw
	key uint64
}

// Stream gives that of a seed.
func (d *Draw) Stream(seed uint64) Stream {
	name := fnv.New64a()
	_, _ = name.Write([]byte(d.Name)) // a hash never fails
	return Stream{d, mix(mix(seed+golden) ^ name.Sum64())}
}

// Fill sets an episode's numbers. Each depends only on the seed, the name, the episode, the member and the entry.
func (s Stream) Fill(numbers []float64, episode int) {
	s.fill(numbers, 1, []uint64{s.key}, episode)
}

// Streams is the streams of one draw for several seeds.
type Streams struct {
	draw *Draw
	keys []uint64
}

// Reset leaves none.
func (s *Streams) Reset() { s.keys = s.keys[:0] }

// Add appends a stream.
func (s *Streams) Add(stream Stream) { s.draw, s.keys = stream.Draw, append(s.keys, stream.key) }

// Fill is Stream.Fill for all, with a row of the given stride for each number and a lane in it for each stream.
func (s *Streams) Fill(rows []float64, stride, episode int) {
	s.draw.fill(rows, stride, s.keys, episode)
}

// fill hashes each number's counter once, and then once more with each key.
func (d *Draw) fill(rows []float64, stride int, keys []uint64, episode int) {
	base := mix(uint64(episode) * golden)
	for entry := range d.Entries {
		law := &d.Laws[0]
		for member := range d.Members {
			if len(d.Laws) > 1 {
				law = &d.Laws[member]
			}
			counter := mix(base + (uint64(entry)<<32|uint64(member+1))*golden)
			law.fill(d.Kind, rows[(entry*d.Members+member)*stride:][:len(keys)], keys, counter)
		}
	}
}

func (l *Law) fill(kind Kind, row []float64, keys []uint64, counter uint64) {
	row = row[:len(keys)]
	switch {
	case kind == Normal:
		l.fillNormal(row, keys, counter)
	case kind == Uniform:
		for lane, key := range keys {
			row[lane] = l.Shift + l.Scale*shareOf(key+counter)
		}
	case len(l.values) == 2: // a branch would be mispredicted half the time
		values, first := [2]float64(l.values), uint64(l.totals[0]/leastShare)
		for lane, key := range keys {
			row[lane] = values[(first-mix(key+counter)>>12)>>63]
		}
	default:
		for lane, key := range keys {
			row[lane] = l.quantile(kind, shareOf(key+counter))
		}
	}
}

// shareOf is a uniform number between 0 and 1.
func shareOf(counter uint64) float64 { return (float64(int64(mix(counter)>>12)) + 0.5) * leastShare }

// A splitMix is a source that starts at any counter.
type splitMix uint64

func (s *splitMix) Uint64() uint64 {
	*s += golden
	return mix(uint64(*s))
}

// farthestNormal bounds a standard normal draw, for Range.
var farthestNormal = -mathext.NormalQuantile(leastShare / 2)

// fillNormal uses the ziggurat, which is several times as fast as the quantile.
func (l *Law) fillNormal(row []float64, keys []uint64, counter uint64) {
	var source splitMix
	random := rand.New(&source)
	for lane, key := range keys {
		source = splitMix(key + counter)
		z := random.NormFloat64()
		if math.Abs(z) > farthestNormal {
			z = math.Copysign(farthestNormal, z)
		}
		row[lane] = l.Shift + l.Scale*z
	}
}

var inf = math.Inf(1)
