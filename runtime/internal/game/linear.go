package game

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/kernel"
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
	j.game.Pool.Check()
	column := func(sp *spread, profile []float64, k int) []float64 {
		return profile[sp.group.Position(sp.coordinates[k], 0):][:sp.group.Size]
	}
	for _, sp := range j.spreads {
		clear(sp.tangent)
		for k := 0; k < len(sp.weights) && part&(Transposed|OthersPart) == OthersPart; k++ {
			addProduct(sp.tangent, sp.weights[k], column(sp, v, k), part)
		}
		sp.sum = kernel.Sum(sp.tangent)
	}
	if part&Transposed == 0 {
		if len(j.product.rows) < j.game.Pool.Threads {
			j.product.rows, j.product.work = make([][]float64, j.game.Pool.Threads), j.forward
		}
		j.product.out, j.product.v, j.product.part = out, v, part
		j.game.eachBlock(j.outputs.pass.size, j.product.work)
		return
	}
	for _, s := range j.sheets {
		s.backward(out, v, part)
	}
	if part&OthersPart != 0 {
		for _, sp := range j.spreads {
			floats.AddConst(sp.sum, sp.tangent)
			for k, weights := range sp.weights {
				addProduct(column(sp, out, k), weights, sp.tangent, part)
			}
		}
	}
}

// A jacobianProduct is the operands of the Apply in progress, and each worker's rows.
type jacobianProduct struct {
	out, v []float64
	part   Part
	rows   [][]float64
	work   func(worker, block int)
	// cut lists, by link, the values to leave out.
	cut map[*link][]bool
}

func (j *Jacobian) forward(worker, block int) {
	p, b := &j.product, j.game.blocks[block]
	s := j.sheets[b.Cohort.Index]
	if need := (len(s.rows) + 1) * b.Lanes; len(p.rows[worker]) < need {
		p.rows[worker] = kernel.Floats(need)
	}
	in, sums := p.rows[worker][:b.Lanes], p.rows[worker][b.Lanes:][:len(s.rows)*b.Lanes]
	clear(sums)
	push := func(entries []entry) {
		for k := range entries {
			addProduct(sums[entries[k].row*b.Lanes:][:b.Lanes], entries[k].values[b.First:], in, p.part)
		}
	}
	for d := 0; d < len(s.own) && p.part&OwnPart != 0; d++ {
		b.Gather(in, p.v[s.Group.Position(d, 0):])
		push(s.own[d])
	}
	for k := 0; k < len(s.linked) && p.part&OthersPart != 0; k++ {
		l := &s.linked[k]
		switch {
		case l.starts != nil:
			p.pushTerms(l, b, sums)
			continue
		case l.exclusive:
			b.Gather(in, l.spread.tangent)
			subtractFrom(in, in, l.spread.sum)
		case l.spread != nil:
			kernel.Fill(in, l.spread.sum)
		case l.uniform:
			kernel.Fill(in, p.v[l.positions[0]])
		default:
			gather(in, p.v, l.positions[b.First:])
		}
		for lane, cut := 0, p.cut[l]; cut != nil && lane < b.Lanes; lane++ {
			if cut[b.First+lane] {
				in[lane] = 0
			}
		}
		push(l.entries)
	}
	for d := range s.rows {
		b.Accumulate(p.out[s.Group.Position(d, 0):], sums[d*b.Lanes:])
	}
}

// pushTerms adds the part of a link by term to a block's rows.
func (p *jacobianProduct) pushTerms(l *link, b *Block, sums []float64) {
	cut := p.cut[l]
	for _, e := range l.entries {
		for lane := range b.Lanes {
			sum := 0.0
			for term, end := l.span(b.First + lane); term < end; term++ {
				if cut == nil || !cut[term] {
					sum += p.part.of(e.values[term]) * p.v[l.positions[term]]
				}
			}
			sums[e.row*b.Lanes+lane] += sum
		}
	}
}

// pullTerms is pushTerms transposed, for a whole cohort.
func (s *sheet) pullTerms(l *link, out []float64, part Part) {
	for _, e := range l.entries {
		for k, v := range s.out[e.row] {
			for term, end := l.span(k); term < end; term++ {
				out[l.positions[term]] += part.of(e.values[term]) * v
			}
		}
	}
}

func (part Part) of(value float64) float64 {
	if part&Absolute != 0 {
		return math.Abs(value)
	}
	return value
}

func (s *sheet) backward(out, v []float64, part Part) {
	if s.in == nil {
		s.in = make([]float64, s.Count)
		for range s.rows {
			s.out = append(s.out, make([]float64, s.Count))
		}
	}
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
		if l.starts != nil {
			s.pullTerms(l, out, part)
			continue
		}
		pull(l.entries)
		if l.spread != nil {
			l.spread.sum += kernel.Sum(s.in)
		}
		for m, value := range s.in {
			if l.exclusive {
				l.spread.tangent[s.Member(m)] -= value
			} else if l.spread == nil {
				out[l.position(m)] += value
			}
		}
	}
}
