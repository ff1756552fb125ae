package nash

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
)

// This file scales the linear problems of josephy, so that neither units nor the scale of a constraint matter.

// linearise poses the linear problem at z, which was evaluated last, and reports whether it is finite.
func (n *josephy) linearise(z []float64) bool {
	m := n.linear
	if !n.scaled || !n.Constant || n.drifted(z) {
		m.Begin(n.Unknowns, n.Entries())
		n.Each(func(row, column int, value float64) {
			if row >= len(z) && math.IsNaN(value-value) { // a cut in a branch that is not taken
				value = 0
			}
			m.Add(row, column, value)
		})
		m.End()
		n.measure(z)
		n.scaled = m.Scale(n.forces, n.sizes)
	}
	total := 0.0
	for k, v := range z {
		m.Q[k], m.Lo[k], m.Hi[k] = n.F[k]/n.forces[k], (n.Lo[k]-v)/n.sizes[k], (n.Hi[k]-v)/n.sizes[k]
		total += m.Q[k]
	}
	return n.scaled && math.Abs(total) < inf
}

func (n *josephy) drifted(z []float64) bool {
	for k, v := range z {
		if k < n.actions && drift*n.Size(k, v) < n.sizes[k] || math.Abs(v-n.Origins[k]) > drift*n.sizes[k] {
			return true
		}
	}
	return n.faded(z)
}

// faded reports whether most of some force is gone, with the multipliers or the value of F that it came of. Any
// residual in that row would look like rounding. It works on the scaled matrix.
func (n *josephy) faded(z []float64) bool {
	sizes, forces := n.scratch, n.pulls
	clear(forces)
	for k, v := range z {
		sizes[k], forces[k] = 1, math.Abs(n.F[k])/n.forces[k]
		if k >= n.actions && n.Hi[k] == inf {
			sizes[k] = math.Abs(v) / n.sizes[k]
		}
	}
	n.spread(sizes, forces)
	for k, was := range n.measured {
		if was > mostFaded*forces[k]*n.forces[k] {
			return true
		}
	}
	return false
}

// measure sets the sizes and forces. A row's force is how much it changes as all unknowns move by their
// size. A multiplier has no size of its own, and gets that at which it would rival some row's force.
func (n *josephy) measure(z []float64) {
	for k, v := range z {
		width := n.Hi[k] - n.Lo[k]
		switch {
		case k < n.actions && width > 0:
			n.sizes[k] = min(n.Size(k, v), width)
		case k < n.actions:
			n.sizes[k] = n.Size(k, v)
		case width > 0 && width < inf:
			n.sizes[k] = width
		default:
			n.sizes[k] = math.Abs(v)
		}
	}
	n.spreadSizes()
	copy(n.measured, n.forces)
	work := 0.0
	for k := range z {
		n.pulls[k] = 0
		if n.forces[k] > 0 {
			n.pulls[k] = 1 / n.forces[k]
		}
		if k < n.actions {
			work += n.forces[k] * n.sizes[k] / float64(n.actions)
		}
	}
	for k := n.Unknowns - 1; k >= len(z); k-- {
		n.pulls[k] = n.pull(k)
	}
	for k := n.actions; k < len(z); k++ {
		if n.Hi[k] < inf {
			continue
		}
		size := 1 / n.pull(k)
		if size == inf { // it moves nothing just here
			size = work * n.pulls[k]
		}
		n.sizes[k] += orOne(size)
	}
	n.spreadSizes()
	for k := range n.forces {
		n.forces[k], n.sizes[k] = orOne(n.forces[k]), orOne(n.sizes[k])
	}
}

func orOne(size float64) float64 {
	if size > argmin.Tiny {
		return size
	}
	return 1
}

func (n *josephy) spreadSizes() {
	clear(n.forces)
	for k, f := range n.F {
		n.forces[k] = math.Abs(f)
	}
	n.spread(n.sizes, n.forces)
}

// spread adds what the unknowns do to the forces, and sets the sizes of the further unknowns, which their rows define.
func (n *josephy) spread(sizes, forces []float64) {
	for k := range sizes {
		if k >= len(n.F) {
			sizes[k] = forces[k]
		}
		if sizes[k] == 0 {
			continue
		}
		rows, values := n.linear.Column(k)
		for at, row := range rows {
			if int(row) != k || k < len(n.F) {
				forces[row] += math.Abs(values[at]) * sizes[k]
			}
		}
	}
}

// pull is the largest share of a row's force by which a unit of an unknown moves it.
func (n *josephy) pull(k int) (most float64) {
	rows, values := n.linear.Column(k)
	for at, row := range rows {
		if int(row) != k {
			most = max(most, math.Abs(values[at])*n.pulls[row])
		}
	}
	return most
}
