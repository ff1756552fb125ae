package game

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// Sparse is F with its Jacobian as a sparse matrix. To keep it so, the changes in the aggregates and in
// the cuts are further unknowns, after the profile's. Each has a row that defines it by earlier unknowns.
type Sparse struct {
	// F is as in Jacobian.
	F        []float64
	Unknowns int
	// Constant says that the matrix is the same at all points, in all episodes and for all parameters.
	Constant bool

	jacobian *Jacobian
	entries  int
}

// Sparse makes one for about so many evaluations. The game must have exact gradients.
func (e *Evaluator) Sparse(rounds int) *Sparse {
	code := &derivatives{isField: true, cutting: true}
	rows := func(c *Formulas) []graph.Node { return e.Graph.Adjoint(c.Cost, graph.Leaves(c.Own)) }
	j := e.bindJacobian(e.compileInto(code, rounds, rows, 0))
	s := &Sparse{F: j.F, Unknowns: e.Size + len(j.spreads), Constant: e.roaming == nil, jacobian: j}
	moves := func(n graph.Node) bool { return e.Graph.On(n, graph.OnActions|graph.OnTime) }
	for _, sheet := range code.sheets {
		s.Unknowns += (len(sheet.own) - len(sheet.rows)) * sheet.Count
		s.Constant = s.Constant && !slices.ContainsFunc(sheet.nodes, moves) &&
			!slices.ContainsFunc(sheet.weights, func(w weightCode) bool { return moves(w.node) }) &&
			!slices.ContainsFunc(sheet.loops, func(l termCode) bool { return slices.ContainsFunc(l.slopes, moves) })
	}
	return s
}

// Evaluate computes F and the matrix at a point.
func (s *Sparse) Evaluate(at Point) { s.jacobian.Evaluate(at) }

// Entries is the number that Each visits, once some point has been evaluated.
func (s *Sparse) Entries() int {
	if s.entries == 0 {
		s.Each(func(int, int, float64) { s.entries++ })
	}
	return s.entries
}

// Each visits the matrix's entries. Those in the same place add up.
func (s *Sparse) Each(visit func(row, column int, value float64)) {
	j := s.jacobian
	size := j.game.Size
	for k := size; k < s.Unknowns; k++ {
		visit(k, k, -1)
	}
	for at, sp := range j.spreads {
		for c, weights := range sp.weights {
			for member, weight := range weights {
				visit(size+at, sp.group.Position(sp.coordinates[c], member), weight)
			}
		}
	}
	firstCut := size + len(j.spreads)
	for _, sheet := range j.sheets {
		sheet.eachEntry(firstCut, visit)
		firstCut += (len(sheet.own) - len(sheet.rows)) * sheet.Count
	}
}

// eachEntry leaves out the entries that are always 0 for a player, as many are where a formula names players.
func (s *sheet) eachEntry(firstCut int, visit func(row, column int, value float64)) {
	unknown := func(coordinate, k int) int {
		if coordinate < len(s.rows) {
			return s.Group.Position(coordinate, s.Member(k))
		}
		return firstCut + (coordinate-len(s.rows))*s.Count + k
	}
	void := func(e entry, k int) bool {
		return e.values[k] == 0 && !s.game.Graph.On(s.nodes[e.column], graph.OnActions|graph.OnTime)
	}
	for d, entries := range s.own {
		for _, e := range entries {
			for k, value := range e.values {
				if !void(e, k) {
					visit(unknown(e.row, k), unknown(d, k), value)
				}
			}
		}
	}
	for at := range s.linked {
		s.eachTerm(&s.linked[at], func(_ *sheet, l *link, k, term int) {
			for _, e := range l.entries {
				row, value := unknown(e.row, k), e.values[term]
				if l.spread == nil {
					if l.starts != nil || !void(e, k) {
						visit(row, l.position(term), value)
					}
					continue
				}
				visit(row, s.game.Size+l.through, value)
				for c := 0; c < len(l.spread.weights) && l.exclusive; c++ {
					visit(row, unknown(l.spread.coordinates[c], k), -value*l.spread.weights[c][s.Member(k)])
				}
			}
		})
	}
}
