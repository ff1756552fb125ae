package game

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// Influence bounds the norms ‖∂F_i/∂x_j‖ of a large game, over all the Jacobians that it has
// seen, without forming them pair by pair.
type Influence struct {
	jacobian *Jacobian
	channels []*channel
}

// A channel is the links by which a cohort feels one source: a player, or a group as a whole.
// Its block for a pair of players is at most felt[i]·exerted[j].
type channel struct {
	*sheet
	links         []*link
	source        *Group
	felt, exerted []float64
}

// NewInfluence starts from no Jacobian at all.
func (j *Jacobian) NewInfluence() *Influence {
	type key struct {
		source *Group
		whose  graph.Node
		loop   graph.Loop
		alone  *spread
	}
	f := &Influence{jacobian: j}
	for _, s := range j.sheets {
		channels := map[key]*channel{}
		for at := range s.linked {
			l := &s.linked[at]
			k := key{source: j.game.columns[l.column], whose: l.whose}
			if l.starts != nil {
				k.loop = s.loops[l.loop].loop
			}
			if l.spread != nil {
				k = key{source: l.spread.group}
				if k.source.Dim()*len(s.rows) == 1 {
					k.alone = l.spread
				}
			}
			if channels[k] == nil {
				channels[k] = &channel{sheet: s, source: k.source, felt: make([]float64, len(l.entries[0].values))}
				f.channels = append(f.channels, channels[k])
				if l.spread != nil {
					channels[k].exerted = make([]float64, k.source.Size)
				}
			}
			channels[k].links = append(channels[k].links, l)
		}
	}
	return f
}

// See raises the bounds to cover the Jacobian's current values. A block's norm is at most the
// geometric mean of its largest row and column sums.
func (f *Influence) See() {
	for _, c := range f.channels {
		raise := func(bounds []float64, rows int, each func(l *link, k int, add func(row int, value float64))) {
			sums := make([]float64, rows)
			var column float64
			add := func(row int, value float64) { sums[row], column = sums[row]+math.Abs(value), column+math.Abs(value) }
			for k := range bounds {
				f.jacobian.game.Pool.CheckAt(k)
				clear(sums)
				widest := 0.0
				for _, l := range c.links {
					column = 0
					each(l, k, add)
					widest = max(widest, column)
				}
				bounds[k] = max(bounds[k], math.Sqrt(widest*slices.Max(sums)))
			}
		}
		raise(c.felt, len(c.rows), func(l *link, k int, add func(int, float64)) {
			for _, e := range l.entries {
				add(e.row, e.values[k])
			}
		})
		raise(c.exerted, c.source.Dim(), func(l *link, member int, add func(int, float64)) {
			for at, d := range l.spread.coordinates {
				add(d, l.spread.weights[at][member])
			}
		})
	}
}

// Apply sets out[i] to the sum over j of the bound for (i, j) times v[j].
func (f *Influence) Apply(out, v []float64) {
	clear(out)
	for _, c := range f.channels {
		l, from, to, total := c.links[0], v[c.source.FirstPlayer:], out[c.Group.FirstPlayer:], 0.0
		for member, weight := range c.exerted {
			total += weight * from[member]
		}
		for k := range c.Count {
			switch member := c.Member(k); {
			case l.exclusive:
				to[member] += c.felt[k] * max(total-c.exerted[member]*from[member], 0)
			case l.spread != nil:
				to[member] += c.felt[k] * total
			default:
				for term, end := l.span(k); term < end; term++ {
					to[member] += c.felt[term] * from[(l.position(term)-c.source.Offset)%c.source.Size]
				}
			}
		}
	}
}
