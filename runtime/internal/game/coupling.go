package game

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// An overlapping pair of aggregate links share some coordinate of the profile.
type overlapping struct {
	a, b  *link
	inner []float64 // of their derivatives: by member if they are exclusive, else one for all
}

func (s *sheet) overlaps(free []bool) []overlapping {
	var pairs []overlapping
	byColumn := map[int][]*link{}
	for at := range s.linked {
		if l := &s.linked[at]; l.spread != nil {
			for _, d := range l.spread.coordinates {
				byColumn[l.spread.group.FirstColumn+d] = append(byColumn[l.spread.group.FirstColumn+d], l)
			}
		}
	}
	for at := range s.linked {
		a := &s.linked[at]
		if a.spread == nil {
			continue
		}
		var partners []*link
		for _, d := range a.spread.coordinates {
			for _, b := range byColumn[a.spread.group.FirstColumn+d] {
				if !slices.Contains(partners, b) {
					partners = append(partners, b)
				}
			}
		}
		for _, b := range partners {
			pairs = append(pairs, overlapping{a, b, innerProducts(a, b, free)})
		}
	}
	return pairs
}

func innerProducts(a, b *link, free []bool) []float64 {
	gr := a.spread.group
	products := make([]float64, 2*gr.Size)
	for c, d := range a.spread.coordinates {
		if other, ok := slices.BinarySearch(b.spread.coordinates, d); ok {
			for member, weight := range a.spread.weights[c] {
				if free[gr.Position(d, member)] {
					products[member] += weight * b.spread.weights[other][member]
				}
			}
		}
	}
	if !a.exclusive {
		return []float64{combine(graph.Add, products)}
	}
	leaveOneOut(graph.Add, products[gr.Size:], products[:gr.Size], 0)
	return products[gr.Size:]
}

// Coupling is the largest spectral norm of a player's rows in the others' free coordinates, and
// whose that is. It works from each player's Gram matrix, whose size is their number of rows.
func (j *Jacobian) Coupling(free []bool) (norm float64, player int) {
	largest := 0.0
	for _, s := range j.sheets {
		rows, pairs := len(s.rows), s.overlaps(free)
		gram, sparse := make([]float64, rows*rows), s.newSparseRows()
		for k := range s.Count {
			clear(gram)
			member := s.Member(k)
			for _, pair := range pairs {
				inner := pair.inner[min(member, len(pair.inner)-1)]
				for _, e := range pair.a.entries {
					for _, f := range pair.b.entries {
						gram[e.row*rows+f.row] += e.values[k] * inner * f.values[k]
					}
				}
			}
			if sparse != nil {
				sparse.addTo(gram, k, free)
			}
			for d := 0; d < rows && j.F != nil; d++ {
				for other := 0; other < rows && !free[s.Group.Position(d, member)]; other++ {
					gram[d*rows+other], gram[other*rows+d] = 0, 0
				}
			}
			if top := topEigenvalue(gram, rows, largest); top > largest {
				largest, player = top, s.Group.FirstPlayer+member
			}
		}
	}
	return math.Sqrt(largest), player
}

// topEigenvalue may return anything up to floor for a matrix that cannot beat it.
func topEigenvalue(gram []float64, n int, floor float64) float64 {
	discs, diagonal := 0.0, 0.0
	for r := range n {
		sum := 0.0
		for _, v := range gram[r*n:][:n] {
			sum += math.Abs(v)
		}
		discs, diagonal = max(discs, sum), max(diagonal, gram[r*n+r])
	}
	switch {
	case math.IsNaN(discs):
		return inf
	case discs <= floor || discs == diagonal:
		return discs
	}
	_, top := interval.SymmetricExtremes(gram, n)
	return top
}

// sparseRows merges the action ports of one player that read the same position.
type sparseRows struct {
	*sheet
	actions, aggregates []*link
	order               []sparseTerm
	column, through     []float64
}

type sparseTerm struct {
	link           *link
	position, term int
}

func (s *sheet) newSparseRows() *sparseRows {
	r := &sparseRows{sheet: s, column: make([]float64, len(s.rows)), through: make([]float64, len(s.rows))}
	for at := range s.linked {
		if l := &s.linked[at]; l.spread == nil {
			r.actions = append(r.actions, l)
		} else {
			r.aggregates = append(r.aggregates, l)
		}
	}
	if r.actions == nil {
		return nil
	}
	return r
}

func (r *sparseRows) addTo(gram []float64, k int, free []bool) {
	r.order = r.order[:0]
	for _, l := range r.actions {
		for term, end := l.span(k); term < end; term++ {
			if position := l.position(term); free[position] {
				r.order = append(r.order, sparseTerm{l, position, term})
			}
		}
	}
	slices.SortStableFunc(r.order, func(a, b sparseTerm) int { return a.position - b.position })
	for at, read := range r.order {
		for _, e := range read.link.entries {
			r.column[e.row] += e.values[read.term]
		}
		if at+1 < len(r.order) && r.order[at+1].position == read.position {
			continue
		}
		r.throughAggregates(k, read.link.column, read.position)
		for a, direct := range r.column {
			for b := 0; b < len(r.column) && direct != 0; b++ {
				gram[a*len(r.column)+b] += direct * (r.column[b] + r.through[b])
				gram[b*len(r.column)+a] += direct * r.through[b]
			}
		}
		clear(r.column)
	}
}

// throughAggregates finds how the rows depend on one position by way of aggregates.
func (r *sparseRows) throughAggregates(k, column, position int) {
	clear(r.through)
	for _, l := range r.aggregates {
		gr := l.spread.group
		if c, ok := slices.BinarySearch(l.spread.coordinates, column-gr.FirstColumn); ok {
			for _, e := range l.entries {
				r.through[e.row] += e.values[k] * l.spread.weights[c][position-gr.Position(column-gr.FirstColumn, 0)]
			}
		}
	}
}
