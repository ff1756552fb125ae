package game

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// Scene is a point of a Flat's game as expressions, at which it spells out each player's formulas.
type Scene struct {
	flat    *Flat
	episode graph.Node
	x       []graph.Node
	// params holds, by offset, the runtime parameters that are not read from their rows.
	params  map[int]graph.Node
	players map[int]func(graph.Node) graph.Node
}

// At makes the scene of an episode, a profile, and changes to the runtime parameters.
func (f *Flat) At(episode graph.Node, x []graph.Node, params map[int]graph.Node) *Scene {
	return &Scene{flat: f, episode: episode, x: slices.Clone(x), params: params, players: map[int]func(graph.Node) graph.Node{}}
}

// CohortOf gives the formulas of a group's member.
func (c *Compiler) CohortOf(gr *Group, member int) *Formulas {
	at := slices.IndexFunc(gr.cohorts, func(cohort *Cohort) bool {
		return cohort.members == nil || slices.Contains(cohort.members, int32(member))
	})
	return c.Cohorts[gr.cohorts[at].Index]
}

// Of returns a function that gives the value of a member's formulas.
func (s *Scene) Of(gr *Group, member int) func(graph.Node) graph.Node {
	player := gr.FirstPlayer + member
	if s.players[player] == nil {
		own := make([]graph.Node, gr.Dim())
		for d := range own {
			own[d] = s.x[gr.Position(d, member)]
		}
		s.players[player] = s.Deviating(gr, member, own)
	}
	return s.players[player]
}

// Deviating is Of with another action for the member alone.
func (s *Scene) Deviating(gr *Group, member int, own []graph.Node) func(graph.Node) graph.Node {
	g, cohort := s.flat.Graph, s.flat.CohortOf(gr, member)
	return g.Rewriter(func(n graph.Node, spell func(graph.Node) graph.Node) graph.Node {
		switch op := g.Op(n); {
		case op == graph.Player:
			return g.Const(float64(member + 1))
		case op == graph.Episode:
			return s.episode
		case op == graph.Own:
			return own[g.Aux(n)]
		case op == graph.Read:
			return s.read(g.Aux(n), spell(g.Args(n)[0]))
		case g.IsParam(n):
			return s.lookUp(g.ParamOf(n), spell(g.Args(n)[0]))
		case op != graph.Port:
			return 0
		}
		p := cohort.ports[g.Aux(n)]
		if p.aggregate == nil {
			return s.read(p.column, spell(p.whose))
		}
		return s.total(p, member)
	})
}

func (s *Scene) read(column int, index graph.Node) graph.Node {
	at := s.flat.Program.ranges[column]
	return s.choose(index, at.Size, func(k int) graph.Node { return s.x[at.Offset+k] })
}

func (s *Scene) lookUp(p graph.Param, index graph.Node) graph.Node {
	return s.choose(index, p.Size(), func(k int) graph.Node {
		if changed := s.params[p.Offset()+k]; changed != 0 {
			return changed
		}
		return s.flat.Param(p, k)
	})
}

func (s *Scene) choose(index graph.Node, size int, item func(k int) graph.Node) graph.Node {
	g := s.flat.Graph
	if at, fixed := g.Value(index); fixed || size == 1 {
		return item(graph.Position(at, size))
	}
	items := make([]graph.Node, size)
	for k := range items {
		items[k] = item(k)
	}
	return g.Pick(g.Array(items), index)
}

// total is an aggregate as a member sees it. The terms before and after them are chains that all members share.
func (s *Scene) total(p *port, member int) graph.Node {
	g, a := s.flat.Graph, p.aggregate
	before, after := g.Const(a.op.Identity()), g.Const(a.op.Identity())
	if !p.exclusive {
		member = a.group.Size
	}
	for k := range member {
		before = g.Apply(a.op, before, s.Of(a.group, k)(a.term))
	}
	for k := a.group.Size - 1; k > member; k-- {
		after = g.Apply(a.op, after, s.Of(a.group, k)(a.term))
	}
	return g.Apply(a.op, before, after)
}

// Bounds gives those of the coordinate at a position.
func (s *Scene) Bounds(position int) (lo, hi graph.Node) {
	gr, d, member := s.flat.Locate(position)
	spell := s.Of(gr, member)
	return spell(gr.Columns[d].Lo), spell(gr.Columns[d].Hi)
}
