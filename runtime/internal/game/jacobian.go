package game

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// Jacobian holds the derivatives of a few rows for each player: block-diagonal in the own
// action, sparse through action ports, and of low rank through aggregates. It is never N by N.
type Jacobian struct {
	// F holds the rows themselves, as a profile, when they are the players' gradients.
	F []float64

	game     *Game
	outputs  *Outputs
	sheets   []*sheet // by cohort
	spreads  []*spread
	spreadOf map[*aggregate]*spread
	product  jacobianProduct
	store    func(l *Lanes, first int)
}

// A sheet is one cohort's part. Its values run over the cohort's members.
type sheet struct {
	*Cohort
	all    Block
	rows   []graph.Node
	own    [][]entry // by coordinate
	linked []link
	nodes  []graph.Node // the distinct expressions, each evaluated into values
	values [][]float64
	number map[graph.Node]int
	// weights says which values are the slopes of the group's aggregates' terms.
	weights []weightSource

	in  []float64
	out [][]float64
}

type entry struct {
	row    int
	node   graph.Node
	values []float64
}

// A link is the entries of one port.
type link struct {
	*port
	entries []entry
	spread  *spread
	value   []float64 // of the port, where its aggregate is not a sum
}

// A spread is the derivative of an aggregate's terms, by coordinate and member.
type spread struct {
	*aggregate
	coordinates []int
	weights     [][]float64
	terms       []float64 // by member, where the aggregate is not a sum
	tangent     []float64 // by member
	sum         float64
}

type weightSource struct {
	node graph.Node
	to   []float64
}

// NewJacobian compiles the Jacobian of F.
func (gm *Game) NewJacobian(rounds int) *Jacobian {
	j := gm.newJacobian(rounds, func(c *Cohort) []graph.Node { return c.Slopes(c.Cost) }, graph.SecondStep)
	j.F = kernel.Floats(gm.Size)
	return j
}

// NewCostSlopes compiles the derivatives of the costs themselves, as one row a player.
func (gm *Game) NewCostSlopes(rounds int) *Jacobian {
	return gm.newJacobian(rounds, func(c *Cohort) []graph.Node { return []graph.Node{c.Cost} }, graph.FirstStep)
}

func (gm *Game) newJacobian(rounds int, rowsOf func(*Cohort) []graph.Node, step float64) *Jacobian {
	j := &Jacobian{game: gm, spreadOf: map[*aggregate]*spread{}}
	for _, c := range gm.Cohorts {
		j.sheets = append(j.sheets, j.newSheet(c, rowsOf(c), step))
	}
	for _, s := range j.sheets {
		j.addWeights(s)
	}
	j.outputs = gm.NewOutputs(rounds, func(c *Cohort) []graph.Node {
		s, g := j.sheets[c.Index], gm.Graph
		outputs := append([]graph.Node{}, s.rows...)
		// The gradient of an infinite cost is no guide, and an undefined one must be noticed.
		if z := c.Ranges(c.Cost); !z.Finite() {
			outputs[0] = g.Select(g.Less(c.Cost, g.Const(inf)), outputs[0], g.Const(math.NaN()))
		}
		outputs = append(outputs, s.nodes...)
		for _, w := range s.weights {
			outputs = append(outputs, w.node)
		}
		return outputs
	})
	j.store = func(l *Lanes, slot int) {
		s := j.sheets[l.Cohort.Index]
		if j.F != nil {
			l.StoreProfile(j.F, slot)
		}
		slot += len(s.rows)
		for k, values := range s.values {
			copy(values[l.First:], l.Row(slot+k))
		}
		for k, w := range s.weights {
			l.Scatter(w.to, l.Row(slot+len(s.values)+k))
		}
	}
	return j
}

func (s *sheet) column(n graph.Node) []float64 {
	k, ok := s.number[n]
	if !ok {
		k = len(s.nodes)
		s.number[n], s.nodes, s.values = k, append(s.nodes, n), append(s.values, make([]float64, s.Count))
	}
	return s.values[k]
}

func (j *Jacobian) newSheet(c *Cohort, rows []graph.Node, step float64) *sheet {
	gm, dim := j.game, len(c.Own)
	s := &sheet{Cohort: c, all: c.block(0, c.Count), rows: rows, own: make([][]entry, dim), number: map[graph.Node]int{}}
	byPort := make([][]entry, len(c.ports))
	var derive func(graph.Node) graph.Gradient
	if gm.Numeric {
		derive = gm.Differentiator(c.Variables(), step)
	} else {
		derive = gm.Graph.Exact(append(graph.Leaves(c.Own), c.Inputs[2:]...))
	}
	for r, row := range rows {
		for _, partial := range derive(row) {
			e := entry{r, partial.Slope, s.column(partial.Slope)}
			if k := int(partial.Var); k < dim {
				s.own[k] = append(s.own[k], e)
			} else {
				byPort[k-dim] = append(byPort[k-dim], e)
			}
		}
	}
	for k, entries := range byPort {
		if entries == nil {
			continue
		}
		l := link{port: c.ports[k], entries: entries}
		if gm.connect(c, l.port); l.aggregate != nil {
			if j.spreadOf[l.aggregate] == nil {
				j.spreads = append(j.spreads, &spread{aggregate: l.aggregate})
				j.spreadOf[l.aggregate] = j.spreads[len(j.spreads)-1]
			}
			if l.spread = j.spreadOf[l.aggregate]; l.aggregate.op != graph.Add {
				l.value = s.column(l.leaf)
				for e := range entries { // these are rescaled in place, so they cannot be shared
					delete(s.number, entries[e].node)
					entries[e].values = s.column(entries[e].node)
					delete(s.number, entries[e].node)
				}
			}
		}
		s.linked = append(s.linked, l)
	}
	return s
}

func (j *Jacobian) addWeights(s *sheet) {
	for _, a := range s.Group.aggregates {
		sp := j.spreadOf[a]
		if sp == nil {
			continue
		}
		first := sp.tangent == nil
		if first {
			sp.tangent = make([]float64, s.Group.Size)
		}
		for k, partial := range s.gradient(a.term) {
			if first {
				sp.coordinates, sp.weights = append(sp.coordinates, int(partial.Var)), append(sp.weights, make([]float64, s.Group.Size))
			}
			s.weights = append(s.weights, weightSource{partial.Slope, sp.weights[k]})
		}
		if a.op != graph.Add {
			if first {
				sp.terms = make([]float64, s.Group.Size)
			}
			s.weights = append(s.weights, weightSource{a.term, sp.terms})
		}
	}
}

// Evaluate computes the rows and their derivatives at the game's current episode and profile.
func (j *Jacobian) Evaluate() {
	j.outputs.Each(nil, j.store)
	for _, s := range j.sheets {
		for _, l := range s.linked {
			if l.value != nil {
				row, _ := l.aggregate.factors()
				for _, e := range l.entries {
					for k, port := range l.value {
						e.values[k] *= row(port)
					}
				}
			}
		}
	}
	for _, sp := range j.spreads {
		if sp.terms != nil {
			_, column := sp.factors()
			for member, term := range sp.terms {
				factor := column(term)
				for _, weights := range sp.weights {
					weights[member] *= factor
				}
			}
		}
	}
}

// Expressions lists all that the derivatives are computed from.
func (j *Jacobian) Expressions() []graph.Node {
	var nodes []graph.Node
	for _, s := range j.sheets {
		nodes = append(nodes, s.nodes...)
		for _, w := range s.weights {
			nodes = append(nodes, w.node)
		}
		for _, l := range s.linked {
			if l.aggregate == nil {
				nodes = append(nodes, l.whose)
			}
		}
	}
	return nodes
}

// Terms lists the terms of a group's aggregates that some row depends on.
func (j *Jacobian) Terms(gr *Group) []graph.Node {
	var terms []graph.Node
	for _, a := range gr.aggregates {
		for _, s := range j.sheets {
			for _, p := range s.ports {
				if p.aggregate == a && kernel.Used(j.game.Graph, []graph.Node{p.leaf}, s.rows) != nil {
					terms = append(terms, a.term)
				}
			}
		}
	}
	return terms
}

// Work is about how many operations one evaluation takes.
func (j *Jacobian) Work() int {
	work := 0
	for _, s := range j.sheets {
		operations := 0
		j.game.Graph.Walk(s.nodes, func(n graph.Node) bool {
			operations++
			return j.game.Graph.On(n, graph.OnActions)
		})
		for _, entries := range s.own {
			operations += len(entries)
		}
		work += (operations + 4*len(s.linked) + 10) * max(s.Count, 4)
	}
	return work
}
