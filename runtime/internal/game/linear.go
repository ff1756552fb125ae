package game

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"
)

// Part selects what Apply multiplies by.
type Part uint8

// The parts of the Jacobian of F, and ways to take them.
const (
	OwnPart Part = 1 << iota
	OthersPart
	Transposed
	Absolute

	Whole = OwnPart | OthersPart
)

func (s *sheet) position(l *link, k int) int {
	if len(l.positions) == 1 {
		return int(l.positions[0])
	}
	return int(l.positions[k])
}

func (s *sheet) take(to, profile []float64, coordinate int) {
	s.all.Gather(to, profile[s.Group.Position(coordinate, 0):])
}

func (s *sheet) give(profile, from []float64, coordinate int) {
	s.all.Accumulate(profile[s.Group.Position(coordinate, 0):], from)
}

func addProduct(to, a, b []float64, part Part) {
	a, b = a[:len(to)], b[:len(to)]
	if part&Absolute != 0 {
		for k := range to {
			to[k] += math.Abs(a[k]) * b[k]
		}
		return
	}
	for k := range to {
		to[k] += a[k] * b[k]
	}
}

// Apply adds the product of a part of the Jacobian of F and v to out.
func (j *Jacobian) Apply(out, v []float64, part Part) {
	j.game.Crew.Check()
	column := func(sp *spread, profile []float64, k int) []float64 {
		return profile[sp.group.Position(sp.coordinates[k], 0):][:sp.group.Size]
	}
	for _, sp := range j.spreads {
		clear(sp.tangent)
		for k := 0; k < len(sp.weights) && part&(Transposed|OthersPart) == OthersPart; k++ {
			addProduct(sp.tangent, sp.weights[k], column(sp, v, k), part)
		}
		sp.sum = Sum(sp.tangent)
	}
	for _, s := range j.sheets {
		if s.in == nil {
			s.in = make([]float64, s.Count)
			for range s.rows {
				s.out = append(s.out, make([]float64, s.Count))
			}
		}
		if part&Transposed == 0 {
			s.forward(out, v, part)
		} else {
			s.backward(out, v, part)
		}
	}
	if part&(Transposed|OthersPart) == Transposed|OthersPart {
		for _, sp := range j.spreads {
			floats.AddConst(sp.sum, sp.tangent)
			for k, weights := range sp.weights {
				addProduct(column(sp, out, k), weights, sp.tangent, part)
			}
		}
	}
}

func (s *sheet) forward(out, v []float64, part Part) {
	for _, row := range s.out {
		clear(row)
	}
	push := func(entries []entry) {
		for _, e := range entries {
			addProduct(s.out[e.row], e.values, s.in, part)
		}
	}
	for d := 0; d < len(s.own) && part&OwnPart != 0; d++ {
		s.take(s.in, v, d)
		push(s.own[d])
	}
	for k := 0; k < len(s.linked) && part&OthersPart != 0; k++ {
		switch l := &s.linked[k]; {
		case l.exclusive:
			for m := range s.in {
				s.in[m] = l.spread.sum - l.spread.tangent[s.Member(m)]
			}
		case l.spread != nil:
			fill(s.in, l.spread.sum)
		case len(l.positions) == 1:
			fill(s.in, v[l.positions[0]])
		default:
			gather(s.in, v, l.positions)
		}
		push(s.linked[k].entries)
	}
	for d, row := range s.out {
		s.give(out, row, d)
	}
}

func (s *sheet) backward(out, v []float64, part Part) {
	for d, row := range s.out {
		s.take(row, v, d)
	}
	pull := func(entries []entry) {
		clear(s.in)
		for _, e := range entries {
			addProduct(s.in, e.values, s.out[e.row], part)
		}
	}
	for d := 0; d < len(s.own) && part&OwnPart != 0; d++ {
		pull(s.own[d])
		s.give(out, s.in, d)
	}
	for k := 0; k < len(s.linked) && part&OthersPart != 0; k++ {
		l := &s.linked[k]
		if pull(l.entries); l.spread != nil {
			l.spread.sum += Sum(s.in)
		}
		for m, value := range s.in {
			if l.exclusive {
				l.spread.tangent[s.Member(m)] -= value
			} else if l.spread == nil {
				out[s.position(l, m)] += value
			}
		}
	}
}

// Dense writes the Jacobian of F out, row by row.
func (j *Jacobian) Dense(matrix []float64) {
	clear(matrix)
	n := j.game.Size
	for _, s := range j.sheets {
		gr := s.Group
		for k := range s.Count {
			member := s.Member(k)
			for d, entries := range s.own {
				for _, e := range entries {
					matrix[gr.Position(e.row, member)*n+gr.Position(d, member)] += e.values[k]
				}
			}
			for at := range s.linked {
				l := &s.linked[at]
				for _, e := range l.entries {
					l.addTo(matrix[gr.Position(e.row, member)*n:][:n], s, k, e.values[k])
				}
			}
		}
	}
}

// addTo adds a multiple of the port's derivative, for one member, to a row over the profile.
func (l *link) addTo(row []float64, s *sheet, k int, factor float64) {
	if l.spread == nil {
		row[s.position(l, k)] += factor
		return
	}
	for c, weights := range l.spread.weights {
		to := row[l.spread.group.Position(l.spread.coordinates[c], 0):]
		for other, weight := range weights {
			if !l.exclusive || other != s.Member(k) {
				to[other] += factor * weight
			}
		}
	}
}

// Diagonal copies out the diagonal of the Jacobian of F.
func (j *Jacobian) Diagonal(diagonal []float64) {
	clear(diagonal)
	for _, s := range j.sheets {
		for d, entries := range s.own {
			for _, e := range entries {
				if e.row == d {
					s.give(diagonal, e.values, d)
				}
			}
		}
	}
}

// EachOwn visits each player's own block, which the visitor may overwrite, with the positions of
// its coordinates. Coordinates that are not free are left out.
func (j *Jacobian) EachOwn(free []bool, visit func(player int, block []float64, positions []int)) {
	for _, s := range j.sheets {
		dim := len(s.own)
		block, positions, packed := make([]float64, dim*dim), make([]int, dim), make([]int, dim)
		for k := range s.Count {
			member, count := s.Member(k), 0
			for d := range dim {
				if packed[d] = -1; free[s.Group.Position(d, member)] {
					packed[d], positions[count], count = count, s.Group.Position(d, member), count+1
				}
			}
			clear(block[:count*count])
			for d, entries := range s.own {
				for at := 0; at < len(entries) && packed[d] >= 0; at++ {
					if e := &entries[at]; packed[e.row] >= 0 {
						block[packed[e.row]*count+packed[d]] = e.values[k]
					}
				}
			}
			if k&255 == 0 {
				j.game.Crew.Check()
			}
			visit(s.Group.FirstPlayer+member, block[:count*count], positions[:count])
		}
	}
}

// OwnInverse solves with the players' own blocks.
type OwnInverse struct {
	factors   []float64
	positions []int
	pivots    []int
	sizes     []int32
	buffer    []float64
}

// Factor takes the own blocks over the free coordinates, with shift added to their diagonal. It
// reports whether all are regular; a singular one is replaced by the identity.
func (inverse *OwnInverse) Factor(j *Jacobian, free []bool, shift []float64) (regular bool) {
	inverse.factors, inverse.positions, inverse.pivots, inverse.sizes = inverse.factors[:0], inverse.positions[:0], inverse.pivots[:0], inverse.sizes[:0]
	regular = true
	j.EachOwn(free, func(_ int, block []float64, positions []int) {
		n := len(positions)
		if n == 0 {
			return
		}
		for d, at := range positions {
			if inverse.pivots = append(inverse.pivots, 0); shift != nil {
				block[d*n+d] += shift[at]
			}
		}
		pivots := inverse.pivots[len(inverse.pivots)-n:]
		if n == 1 && block[0] == 0 || n > 1 && !(gonum.Implementation{}).Dgetrf(n, n, block, n, pivots) {
			clear(block)
			for d := range n {
				block[d*n+d], pivots[d], regular = 1, d, false
			}
		}
		inverse.factors, inverse.positions = append(inverse.factors, block...), append(inverse.positions, positions...)
		inverse.sizes = append(inverse.sizes, int32(n))
	})
	return regular
}

// Solve applies the inverse to the free coordinates of v.
func (inverse *OwnInverse) Solve(v []float64) {
	factors, positions, pivots := inverse.factors, inverse.positions, inverse.pivots
	for _, size := range inverse.sizes {
		n := int(size)
		if n == 1 {
			v[positions[0]] /= factors[0]
		} else {
			inverse.buffer = inverse.buffer[:0]
			for _, at := range positions[:n] {
				inverse.buffer = append(inverse.buffer, v[at])
			}
			gonum.Implementation{}.Dgetrs(blas.NoTrans, n, 1, factors, n, pivots[:n], inverse.buffer, 1)
			for d, at := range positions[:n] {
				v[at] = inverse.buffer[d]
			}
		}
		factors, positions, pivots = factors[n*n:], positions[n:], pivots[n:]
	}
}
