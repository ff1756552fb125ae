// Package game is a compiled game: players, boxes, costs and their derivatives, evaluated a block
// of players at a time. A Program never changes, and any number of goroutines share it. Each has an
// Evaluator, which holds its memory and is given the point to evaluate at.
//
// A profile is one slice of numbers: a column for each coordinate of each group's action, and in
// each column an entry for each player of the group.
package game

import (
	"math"
	"slices"
	"sync"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

var inf = math.Inf(1)

// Group is a GroupSpec with its place in the game.
type Group struct {
	GroupSpec
	Index                    int
	FirstPlayer, FirstColumn int
	// Offset is where the group's first column starts in a profile.
	Offset int

	cohorts    []*Cohort
	aggregates []*aggregate
	blocks     int
	box        boxCode
}

// Dim is the number of coordinates in one player's action.
func (gr *Group) Dim() int { return len(gr.Columns) }

// Position is the place in a profile of a coordinate of a member, both counted from 0.
func (gr *Group) Position(coordinate, member int) int { return gr.Offset + coordinate*gr.Size + member }

// Program is a Spec laid out for evaluation.
type Program struct {
	Settings
	Groups []*Group
	Shared []Constraint
	// Players and Size are the numbers of players and of coordinates in a profile.
	Players, Size int
	// Singular says that costs are evaluated just inside the box, as they may not be finite on it.
	Singular bool

	// graph no longer grows: all that is compiled later is compiled on a clone.
	graph  *graph.Graph
	params []float64

	cohorts    []*Cohort
	columns    []*Group // by column
	ranges     []graph.Column
	blocks     []*Block
	aggregates []*aggregate
	// roaming lists the ports whose index depends on t or a runtime parameter.
	roaming []*port
	// links counts the pairs of players that sums take one by one.
	links int
	// discrete counts the columns that are.
	discrete int

	// deps is what the costs, bounds and constraints depend on, and boxDeps what the bounds do.
	deps, boxDeps graph.Deps
	// firstBox gives that of episode 1, at the typical params.
	firstBox func() box

	compiled sync.Map // of *cell; see Compiled
}

// New lays a game out. It fails with a *Fault if a bound is undefined or an interval empty.
func New(spec Spec, leader *pool.Pool) *Program {
	p := &Program{Settings: spec.Settings, Shared: spec.Shared, graph: spec.Graph, params: spec.Params}
	p.placeGroups(spec.Groups)
	c := p.newCompiler(p.graph, leader)
	c.compileBox()
	c.unrollArrays()
	c.joinPieces()
	c.stabilize()
	c.layOut()
	if c.singular() {
		p.Singular = true
		c.layOut()
	}
	c.finishLayout()
	p.graph.Check = nil
	if spec.Scaled {
		return p
	}
	if centres, units := p.NewEvaluator(leader).measure(); units != nil {
		return New(p.scaled(centres, units), leader)
	}

	return p
}

func (p *Program) placeGroups(specs []GroupSpec) {
	g := p.graph
	for k, s := range specs {
		gr := &Group{GroupSpec: s, Index: k, FirstPlayer: p.Players, FirstColumn: len(p.columns), Offset: p.Size}
		p.Groups = append(p.Groups, gr)
		p.Players += s.Size
		p.Size += s.Size * gr.Dim()
		for _, column := range s.Columns {
			p.columns = append(p.columns, gr)
			p.discrete += int(graph.Truth(column.Discrete()))
			p.boxDeps |= g.Deps(column.Lo) | g.Deps(column.Hi)
		}
		for _, root := range p.roots(gr) {
			p.deps |= g.Deps(root)
			p.Numeric = p.Numeric || g.Opaque(root)
		}
	}
	p.deps |= p.boxDeps
}

// Links counts the pairs of players that sums take one by one.
func (p *Program) Links() int { return p.links }

// Spec gives a copy of what the program was made from, to derive another game.
func (p *Program) Spec() Spec {
	spec := Spec{Settings: p.Settings, Scaled: true, Graph: p.graph.Clone(), Shared: p.Shared, Params: slices.Clone(p.params)}
	spec.Landmarks, spec.Proposal = nil, nil // a game that is made from this one may have other profiles
	for _, gr := range p.Groups {
		spec.Groups = append(spec.Groups, gr.GroupSpec)
	}
	return spec
}

// roots lists a group's cost, then its own constraints, then the shared ones.
func (p *Program) roots(gr *Group) []graph.Node {
	roots := []graph.Node{gr.Cost}
	for _, c := range p.ConstraintsOn(gr) {
		roots = append(roots, c.Excess)
	}
	return roots
}

// Varies reports whether anything in the game depends on t.
func (p *Program) Varies() bool { return p.deps&graph.OnEpisode != 0 }

// ReadsParams reports whether anything in the game depends on a runtime parameter.
func (p *Program) ReadsParams() bool { return p.deps&graph.OnParam != 0 }

// Locate gives the group, coordinate and member at a position of a profile.
func (p *Program) Locate(position int) (gr *Group, coordinate, member int) {
	for _, gr = range p.Groups {
		if position < gr.Offset+gr.Size*gr.Dim() {
			break
		}
	}
	return gr, (position - gr.Offset) / gr.Size, (position - gr.Offset) % gr.Size
}

// Member gives the group of a player, and their place in it.
func (p *Program) Member(player int) (gr *Group, member int) {
	for _, gr = range p.Groups {
		if player < gr.FirstPlayer+gr.Size {
			break
		}
	}
	return gr, player - gr.FirstPlayer
}
