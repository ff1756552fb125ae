package game

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// A Role says what becomes of a column in a Subgame.
type Role int

// The roles: players choose it, it is a runtime parameter, or it follows from the others.
const (
	Free Role = iota
	Held
	Following
)

// Subgame is the game in some of a program's columns, among the groups that have any.
type Subgame struct {
	Spec
	// Origins, Positions and Players give the whole game's number for each group, position and player, and
	// Constraints for each constraint, counting each group's in turn and then the shared ones.
	Origins, Positions, Players, Constraints []int
	// Rewrite turns a formula of the whole game into one of the part.
	Rewrite func(graph.Node) graph.Node

	whole *Program
	held  map[int]graph.Param // by column
}

// Restriction says which part of a game is wanted.
type Restriction struct {
	Role func(Column) Role
	// Keeps says whether a constraint belongs. Its group is nil if it is shared.
	Keeps func(*Group, Constraint) bool
	// Follow gives a Following action by its position in the whole profile, from 0.
	Follow func(p *Subgame, position graph.Node) graph.Node
}

// Restrict makes a part of a game, given as a spec with the evaluator's groups and columns, whose graph it takes over.
func (e *Evaluator) Restrict(spec Spec, r Restriction) *Subgame {
	p := &Subgame{Spec: spec, whole: e.Program, held: map[int]graph.Param{}}
	g := spec.Graph
	start := e.Start()
	p.Groups, p.Shared, p.Scaled = nil, nil, true
	renumbered := map[int]int{}
	for _, gr := range e.Groups {
		for d, column := range gr.Columns {
			switch at := gr.FirstColumn + d; r.Role(column) {
			case Free:
				renumbered[at] = len(renumbered)
			case Held:
				p.held[at] = p.AddParam(start[gr.Position(d, 0):][:gr.Size], e.ranges[at].Range.Lo, e.ranges[at].Range.Hi)
			}
		}
	}
	p.Rewrite = g.Rewriter(func(n graph.Node, rewrite func(graph.Node) graph.Node) graph.Node {
		if g.Op(n) != graph.Read {
			return 0
		}
		index := rewrite(g.Args(n)[0])
		if column, free := renumbered[g.Aux(n)]; free {
			return g.Read(column, index)
		}
		if param, held := p.held[g.Aux(n)]; held {
			return g.Lookup(param.Table, index)
		}
		return r.Follow(p, g.Add(g.Const(float64(e.ranges[g.Aux(n)].Offset-1)), index))
	})

	counted := 0
	kept := func(gr *Group, all []Constraint, wanted bool) (constraints []Constraint) {
		for _, c := range all {
			if wanted && r.Keeps(gr, c) {
				constraints = append(constraints, c)
				p.Constraints = append(p.Constraints, counted)
			}
			counted++
		}
		return rewritten(constraints, p.Rewrite)
	}
	for k, gr := range e.Groups {
		part := GroupSpec{Size: gr.Size, Columns: p.freeColumns(e, gr, spec.Groups[k].Columns, r)}
		part.Constraints = kept(gr, spec.Groups[k].Constraints, part.Columns != nil)
		if part.Columns == nil {
			continue
		}
		part.Cost = p.Rewrite(spec.Groups[k].Cost)
		p.Groups, p.Origins = append(p.Groups, part), append(p.Origins, k)
		for member := range gr.Size {
			p.Players = append(p.Players, gr.FirstPlayer+member)
		}
	}
	p.Shared = kept(nil, spec.Shared, true)
	return p
}

// freeColumns gives a group's, with the scale that they have in the whole game.
func (p *Subgame) freeColumns(e *Evaluator, gr *Group, columns []Column, r Restriction) (free []Column) {
	g, box := p.Graph, e.Box(1)
	for d, column := range columns {
		if r.Role(column) != Free {
			continue
		}
		column.Unit, column.Centre = 0, 0
		column = column.rewritten(p.Rewrite)
		from, to := gr.Position(d, 0), gr.Position(d+1, 0)
		column.Unit = g.Lookup(g.AddTable(slices.Clone(box.Units[from:to])), g.Player())
		column.Centre = g.Clamp(g.Lookup(g.AddTable(slices.Clone(box.Origins[from:to])), g.Player()), column.Lo, column.Hi)
		free = append(free, column)
		for position := from; position < to; position++ {
			p.Positions = append(p.Positions, position)
		}
	}
	return free
}

// Hold sets the part's runtime parameters from the whole game's, and from its profile.
func (p *Subgame) Hold(params, given, whole []float64) {
	copy(params, given)
	for column, param := range p.held {
		copy(param.In(params), whole[p.whole.ranges[column].Offset:])
	}
}

// Take sets the part's profile from the whole game's.
func (p *Subgame) Take(x, whole []float64) {
	for k, position := range p.Positions {
		x[k] = whole[position]
	}
}

// Put is the reverse of Take.
func (p *Subgame) Put(whole, x []float64) {
	for k, position := range p.Positions {
		whole[position] = x[k]
	}
}

// PutMultipliers places the part's among the whole game's.
func (p *Subgame) PutMultipliers(whole, multipliers [][]float64) {
	for k, own := range multipliers {
		whole[p.Constraints[k]] = own
	}
}

// NoMultipliers gives a 0 for each constraint, by member.
func (p *Program) NoMultipliers() (all [][]float64) {
	for _, gr := range p.Groups {
		for range gr.Constraints {
			all = append(all, make([]float64, gr.Size))
		}
	}
	for range p.Shared {
		all = append(all, []float64{0})
	}
	return all
}

// WholeFault renumbers a fault of the part, given the whole profile that it was met at.
func (p *Subgame) WholeFault(f *Fault, whole []float64) *Fault {
	renumbered := *f
	renumbered.Group, renumbered.Profile = p.Origins[f.Group], slices.Clone(whole)
	if f.Profile != nil {
		p.Put(renumbered.Profile, f.Profile)
	}
	before := f.Coordinate * p.Groups[f.Group].Size
	for _, gr := range p.Groups[:f.Group] {
		before += gr.Size * len(gr.Columns)
	}
	_, renumbered.Coordinate, _ = p.whole.Locate(p.Positions[before])
	return &renumbered
}

// ColumnsIn lists the columns that a formula of a Spec reads: those of one group, or of all if that is nil.
func (p *Program) ColumnsIn(g *graph.Graph, n graph.Node, of *Group) (columns []Column) {
	for _, read := range g.Find([]graph.Node{n}, graph.OnOthers, func(n graph.Node) bool { return g.Op(n) == graph.Read }) {
		if gr := p.columns[g.Aux(read)]; of == nil || gr == of {
			columns = append(columns, gr.Columns[g.Aux(read)-gr.FirstColumn])
		}
	}
	return columns
}

// OwnColumnsIn lists the columns in which a player's own action moves one of their group's constraints.
func (e *Evaluator) OwnColumnsIn(gr *Group, constraint int) (columns []Column) {
	for _, c := range e.Cohorts {
		if c.Group != gr {
			continue
		}
		g, excess := c.Game.Graph, c.Unrolled().Excess[constraint]
		for _, own := range g.Find([]graph.Node{excess}, graph.OnOwn, func(n graph.Node) bool { return g.Op(n) == graph.Own }) {
			columns = append(columns, gr.Columns[g.Aux(own)])
		}
	}
	return columns
}
