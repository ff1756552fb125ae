package game

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/extremum"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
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
		alone  *spread
	}
	f := &Influence{jacobian: j}
	for _, s := range j.sheets {
		channels := map[key]*channel{}
		for at := range s.linked {
			l := &s.linked[at]
			k := key{source: j.game.columns[l.column], whose: l.whose}
			if l.spread != nil {
				if k = (key{source: l.spread.group}); k.source.Dim()*len(s.rows) == 1 {
					k.alone = l.spread
				}
			}
			if channels[k] == nil {
				channels[k] = &channel{sheet: s, source: k.source, felt: make([]float64, s.Count)}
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
		for k, felt := range c.felt {
			switch member := c.Member(k); {
			case l.exclusive:
				to[member] += felt * max(total-c.exerted[member]*from[member], 0)
			case l.spread != nil:
				to[member] += felt * total
			default:
				to[member] += felt * from[(c.position(l, k)-c.source.Offset)%c.source.Size]
			}
		}
	}
}

// Enclose replaces the values of the Jacobian of F by bounds on their size over the whole box and
// all episodes, and bounds from below the least eigenvalue of each player's own block. It spends
// about the given number of interval operations, and fails where F may jump.
func (j *Jacobian) Enclose(work int) (leastOwn []float64, ok bool) {
	leastOwn = make([]float64, j.game.Players)
	for _, s := range j.sheets {
		if !s.Steady() || slices.ContainsFunc(s.linked, func(l link) bool { return l.value != nil }) ||
			!s.enclose(work/len(j.sheets), leastOwn[s.Group.FirstPlayer:]) {
			return nil, false
		}
	}
	return leastOwn, true
}

func (s *sheet) enclose(work int, leastOwn []float64) bool {
	outputs := slices.Clone(s.nodes)
	for _, w := range s.weights {
		outputs = append(outputs, w.node)
	}
	sized, dim := len(outputs), len(s.own)
	outputs = append(outputs, s.rows...)
	view := s.NewView(outputs)
	enclosure := kernel.NewEnclosure(s.Game.Graph, view.Leaves, outputs)
	boxes := max(work/(enclosure.Cost()+dim*dim), 1)
	runs := min(s.Count, max(boxes/32, 1))
	if view.Alike() {
		runs = 1
	}
	sizes, block, sound := make([]float64, sized), make([]interval.Interval, dim*dim), true
	for run := 0; run < runs && sound; run++ {
		s.Game.Crew.Check()
		first, end, least := run*s.Count/runs, (run+1)*s.Count/runs, inf
		box := slices.Clone(view.Box)
		box[len(box)-2] = interval.Whole(s.Member(first)+1, s.Member(end-1)+1)
		clear(sizes)
		extremum.Cover(box, view.Used, min(boxes/runs, 1024), func(part []interval.Interval) {
			bounds := enclosure.Over(part)
			for k, z := range bounds {
				if sound = sound && !z.Has(interval.Undefined) && (k < sized || !z.Has(interval.Broken)); k < sized {
					sizes[k] = max(sizes[k], z.Magnitude())
				}
			}
			for d, entries := range s.own {
				for _, e := range entries {
					block[e.row*dim+d] = bounds[s.number[e.node]]
				}
			}
			least = min(least, extremum.LeastEigenvalue(block, dim, least))
		})
		for k := first; k < end; k++ {
			leastOwn[s.Member(k)] = least
			for at, values := range s.values {
				values[k] = sizes[at]
			}
			for at, w := range s.weights {
				w.to[s.Member(k)] = sizes[len(s.values)+at]
			}
		}
	}
	return sound
}
