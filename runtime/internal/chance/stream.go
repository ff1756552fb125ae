package chance

import (
	"hash/fnv"
	"math"
	"math/bits"
	"math/rand/v2"
)

// Each number is made from a counter: the sum of a key for the seed and the name, a hash of the episode, and
// a multiple of the member and the entry. So a row of them is as cheap across seeds as across members.

const (
	// step is the increment of wyrand (Wang Yi, 2019).
	step = 0xa0761d6478bd642f
	// leastShare is the spacing of uniform numbers.
	leastShare = 0x1p-52
)

// mix is the finaliser of SplitMix64 (Steele, Lea and Flood, 2014).
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// scramble is the output of wyrand at a counter.
func scramble(counter uint64) uint64 {
	hi, lo := bits.Mul64(counter, counter^0xe7037ed1a0b428db)
	return hi ^ lo
}

func counterOf(episode, entry, member int) uint64 {
	return mix(uint64(episode)*step) + (uint64(entry)<<32|uint64(member))*step
}

// Key stands for a seed's draws.
func (d *Draw) Key(seed uint64) uint64 {
	name := fnv.New64a()
	_, _ = name.Write([]byte(d.Name)) // a hash never fails
	return mix(mix(seed+step) ^ name.Sum64())
}

// Sampler makes the numbers of any episode by itself, for one goroutine.
type Sampler struct {
	source source
	random *rand.Rand
	// strides holds the counters of some members, from that of the first.
	strides [64]uint64
}

// NewSampler makes one.
func NewSampler() *Sampler {
	s := new(Sampler)
	s.random = rand.New(&s.source)
	for k := range s.strides {
		s.strides[k] = uint64(k) * step
	}
	return s
}

// A source gives the further bits that one number may need.
type source uint64

func (s *source) Uint64() uint64 {
	*s = source(scramble(uint64(*s)))
	return uint64(*s)
}

// Fill sets an episode's numbers. Each depends only on the seed, the name, the episode, the member and the entry.
func (s *Sampler) Fill(d *Draw, key uint64, episode int, numbers []float64) {
	alike := len(s.strides)
	if len(d.Laws) > 1 {
		alike = 1
	}
	for entry := range d.Entries {
		for member := 0; member < d.Members; member += alike {
			strides := s.strides[:min(alike, d.Members-member)]
			s.fill(d.Kind, d.law(member), key+counterOf(episode, entry, member), strides, numbers[entry*d.Members+member:])
		}
	}
}

// FillRows is Fill for several keys, with a row of the given stride for each number, and a lane for each key.
func (s *Sampler) FillRows(d *Draw, keys []uint64, episode int, rows []float64, stride int) {
	for entry := range d.Entries {
		for member := range d.Members {
			s.fill(d.Kind, d.law(member), counterOf(episode, entry, member), keys, rows[(entry*d.Members+member)*stride:])
		}
	}
}

// fill sets a number for each offset from a counter.
func (s *Sampler) fill(kind Kind, l *Law, counter uint64, offsets []uint64, row []float64) {
	row = row[:len(offsets)]
	switch {
	case kind == Normal: // the ziggurat is several times as fast as the quantile
		for k, offset := range offsets {
			s.source = source(counter + offset)
			z := s.random.NormFloat64()
			if math.Abs(z) > farthestNormal {
				z = math.Copysign(farthestNormal, z)
			}
			row[k] = l.Shift + l.Scale*z
		}
	case kind == Uniform:
		for k, offset := range offsets {
			row[k] = l.Shift + l.Scale*shareOf(counter+offset)
		}
	case len(l.values) <= mostCompared:
		l.fillFew(counter, offsets, row)
	default:
		for k, offset := range offsets {
			row[k] = l.quantile(kind, shareOf(counter+offset))
		}
	}
}

// farthestNormal bounds a standard normal draw, as Range says.
var farthestNormal = -Normal.standard(leastShare / 2)

// shareOf is a uniform number between 0 and 1.
func shareOf(counter uint64) float64 {
	return (float64(int64(scramble(counter)>>12)) + 0.5) * leastShare
}

// mostCompared is the longest choice for which comparing with every total beats a search, whose branches
// are mispredicted.
const mostCompared = 12

func (l *Law) fillFew(counter uint64, offsets []uint64, row []float64) {
	row = row[:len(offsets)]
	if len(l.values) == 2 {
		values, first := [2]float64(l.values), uint64(l.totals[0]/leastShare)
		for k, offset := range offsets {
			row[k] = values[(first-scramble(counter+offset)>>12)>>63]
		}
		return
	}
	totals := l.totals[:len(l.totals)-1]
	for k, offset := range offsets {
		share, passed := shareOf(counter+offset), uint64(0)
		for _, total := range totals {
			passed += math.Float64bits(total-share) >> 63
		}
		row[k] = l.values[passed]
	}
}
