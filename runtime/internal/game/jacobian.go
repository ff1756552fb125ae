package game

import (
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// Jacobian holds the derivatives of a few rows for each player: block-diagonal in the own
// action, sparse through actions, and of low rank through aggregates. It is never N by N.
type Jacobian struct {
	// F holds the rows themselves, as a profile, when they are the players' gradients.
	F []float64

	game    *Evaluator
	outputs *Outputs
	sheets  []*sheet // by cohort
	spreads []*spread
	product jacobianProduct
	store   func(l *Lanes, first int)
}

// A sheet is one cohort's values.
type sheet struct {
	*sheetCode
	game   *Evaluator
	all    Block
	values [][]float64 // by column
	own    [][]entry   // by coordinate
	linked []link
	in     []float64
	out    [][]float64
}

// An entry's values run over the members or, in a link with starts, over their terms.
type entry struct {
	entryCode
	values []float64
}

type link struct {
	*linkCode
	positions []int32
	entries   []entry
	spread    *spread
	// terms holds the entries' values again, where there are starts.
	terms [][]float64
}

// span is the part of a link's values that belongs to a cohort's k-th player.
func (l *link) span(k int) (from, to int) {
	if l.starts == nil {
		return k, k + 1
	}
	return int(l.starts[k]), int(l.starts[k+1])
}

// position is the action that one of a link's values is the slope in.
func (l *link) position(term int) int {
	if l.uniform {
		return int(l.positions[0])
	}
	return int(l.positions[term])
}

// A spread is the derivative of an aggregate's terms, by coordinate and member.
type spread struct {
	*spreadCode
	weights [][]float64
	terms   []float64 // by member, where the aggregate is not a sum
	slopes  linearisation
	tangent []float64 // by member
	sum     float64
}

// Jacobian gives the Jacobian of F, with code that all evaluators share.
func (e *Evaluator) Jacobian() *Jacobian {
	return e.bindJacobian(Compiled(e, "jacobian", func(c *Compiler) *derivatives { return c.compileField(8 + 3*c.Solves) }))
}

// SymbolicJacobian is Jacobian with expressions on the evaluator's own graph. There is only one, so its
// values are those of its last use.
func (e *Evaluator) SymbolicJacobian(rounds int) Symbolic {
	if e.symbolic.Jacobian == nil {
		e.symbolic = Symbolic{e.bindJacobian(e.compileField(rounds))}
	}
	return e.symbolic
}

// NewCostSlopes is SymbolicJacobian for the derivatives of the costs themselves, as one row a player.
func (e *Evaluator) NewCostSlopes(rounds int) Symbolic {
	rows := func(c *Formulas) []graph.Node { return []graph.Node{c.Cost} }
	return Symbolic{e.bindJacobian(e.compileInto(&derivatives{}, rounds, rows, graph.FirstStep))}
}

func (e *Evaluator) bindJacobian(code *derivatives) *Jacobian {
	j := &Jacobian{game: e, outputs: e.bindOutputs(&code.outputCode)}
	if code.isField {
		j.F = kernel.Floats(e.Size)
	}
	for _, sp := range code.spreads {
		size := sp.group.Size
		bound := &spread{spreadCode: sp, weights: j.reserved(len(sp.coordinates), size), tangent: make([]float64, size)}
		if sp.op != graph.Add {
			bound.terms = make([]float64, size)
		}
		j.spreads = append(j.spreads, bound)
	}
	for _, s := range code.sheets {
		j.sheets = append(j.sheets, j.bindSheet(s))
	}
	j.store = j.storeBlock
	return j
}

// reserved is a matrix that may be large.
func (j *Jacobian) reserved(rows, columns int) [][]float64 {
	j.game.Pool.Reserve(rows, columns)
	return matrix(rows, columns)
}

func matrix(rows, columns int) [][]float64 {
	all, m := make([]float64, rows*columns), make([][]float64, rows)
	for r := range m {
		m[r] = all[r*columns:][:columns:columns]
	}
	return m
}

func bindEntries(codes []entryCode, values [][]float64) []entry {
	entries := make([]entry, len(codes))
	for k, code := range codes {
		entries[k] = entry{code, values[code.column]}
	}
	return entries
}

func (j *Jacobian) bindSheet(code *sheetCode) *sheet {
	s := &sheet{sheetCode: code, game: j.game, all: code.block(0, code.Count), values: j.reserved(len(code.nodes), code.Count)}
	for _, entries := range code.own {
		s.own = append(s.own, bindEntries(entries, s.values))
	}
	for k := range code.linked {
		l := link{linkCode: &code.linked[k], positions: j.game.positions(code.linked[k].port)}
		values := s.values
		if l.starts != nil {
			l.terms = j.reserved(len(l.linkCode.entries), len(l.positions))
			values = l.terms
		}
		if l.aggregate != nil {
			l.spread = j.spreads[l.through]
		}
		l.entries = bindEntries(l.linkCode.entries, values)
		s.linked = append(s.linked, l)
	}
	return s
}

// weight is where one of a sheet's weights goes, by member.
func (j *Jacobian) weight(w weightCode) []float64 {
	if w.k < 0 {
		return j.spreads[w.spread].terms
	}
	return j.spreads[w.spread].weights[w.k]
}

func (j *Jacobian) storeBlock(l *Lanes, slot int) {
	s := j.sheets[l.Cohort.Index]
	if j.F != nil {
		l.StoreProfile(j.F, slot)
	}
	slot += len(s.rows)
	for k, column := range s.computed {
		copy(s.values[column][l.First:], l.Row(slot+k))
	}
	for _, c := range s.fixed {
		kernel.Fill(s.values[c.column][l.First:][:l.Lanes], c.value)
	}
	for k, w := range s.weights {
		l.Scatter(j.weight(w), l.Row(slot+len(s.computed)+k))
	}
	for k := 0; k < len(s.linked) && s.loops != nil; k++ {
		if link := &s.linked[k]; link.starts != nil {
			s.loops[link.loop].program.Run(&l.Memory, l.Lanes, func(lane int) int { return int(link.starts[l.First+lane]) }, link.terms)
		}
	}
}

// Evaluate computes the rows and their derivatives at a point.
func (j *Jacobian) Evaluate(at Point) {
	j.outputs.Each(at, nil, j.store)
	for _, sp := range j.spreads {
		if sp.terms != nil {
			j.linearise(sp)
		}
	}
}
