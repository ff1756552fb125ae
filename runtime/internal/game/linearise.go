package game

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// A linearisation holds the slopes of an aggregate that is not a sum. Without member i, its slope in
// term j is rows[i]·columns[j]. That fails, or loses its digits, only for the one member whose term
// matters most, so this pivot has columns of its own.
type linearisation struct {
	rows, columns, pivotColumns []float64
	// whole is the row of the aggregate with no member left out.
	whole float64
	pivot int
}

func (l *linearisation) set(op graph.Op, terms []float64) {
	if l.rows == nil {
		m := matrix(3, len(terms))
		l.rows, l.columns, l.pivotColumns = m[0], m[1], m[2]
	}
	l.pivot = weightiest(op, terms, -1)
	// Rows holds the terms without the pivot's for now, and pivotColumns leaves out one more.
	copy(l.rows, terms)
	l.rows[l.pivot] = op.Identity()
	leaveOneOut(op, l.pivotColumns, l.rows, op.Identity())
	switch op {
	case graph.Mul:
		l.setProduct(terms)
	case graph.LogAddExp:
		l.setLogSumExp(terms)
	default:
		l.setExtreme(weightiest(op, terms, l.pivot))
	}
	l.rows[l.pivot], l.pivotColumns[l.pivot] = 0, 0
}

// weightiest finds the first term that an aggregate depends on most, with one left out.
func weightiest(op graph.Op, terms []float64, except int) (best int) {
	best, most := -1, 0.0
	for k, weight := range terms {
		switch op {
		case graph.Mul:
			weight = -math.Abs(weight)
		case graph.Min:
			weight = -weight
		}
		if k != except && (best < 0 || weight > most) {
			best, most = k, weight
		}
	}
	return best
}

func (l *linearisation) setProduct(terms []float64) {
	copy(l.rows, l.pivotColumns)
	l.whole = l.rows[l.pivot]
	for k, term := range terms {
		l.columns[k] = 0
		if term != 0 {
			l.columns[k] = terms[l.pivot] / term
		}
	}
	l.columns[l.pivot] = 1
}

func (l *linearisation) setLogSumExp(terms []float64) {
	top, rest := terms[l.pivot], l.pivotColumns[l.pivot]
	total := graph.LogAddExp.Evaluate(top, rest)
	l.whole = 1
	for k, term := range terms {
		l.rows[k] = math.Exp(total - graph.LogAddExp.Evaluate(top, l.pivotColumns[k]))
		l.columns[k], l.pivotColumns[k] = math.Exp(term-total), 0
		if term > -inf {
			l.pivotColumns[k] = math.Exp(term - rest)
		}
	}
}

func (l *linearisation) setExtreme(runnerUp int) {
	kernel.Fill(l.rows, 1)
	clear(l.columns)
	clear(l.pivotColumns)
	l.whole, l.columns[l.pivot] = 1, 1
	if runnerUp >= 0 {
		l.pivotColumns[runnerUp] = 1
	}
}

// row is the factor on a link's entries, for the member that reads it.
func (l *linearisation) row(link *link, member int) float64 {
	switch {
	case link.spread.forPivot:
		return graph.Truth(member == l.pivot)
	case link.exclusive:
		return l.rows[member]
	}
	return l.whole
}

// linearise scales the entries and the weights of an aggregate that is not a sum, so that it acts as one.
func (j *Jacobian) linearise(sp *spread) {
	sp.slopes.set(sp.op, sp.terms)
	for _, s := range j.sheets {
		for at := range s.linked {
			l := &s.linked[at]
			for e := 0; e < len(l.entries) && l.spread == sp; e++ {
				for k := range s.Count {
					l.entries[e].values[k] *= sp.slopes.row(l, s.Member(k))
				}
			}
		}
	}
	columns := sp.slopes.columns
	if sp.forPivot {
		columns = sp.slopes.pivotColumns
	}
	for _, weights := range sp.weights {
		floats.Mul(weights, columns)
	}
}
