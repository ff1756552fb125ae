// Package game is a compiled game, and all that solvers see of one: players, boxes, costs and
// their derivatives, evaluated a block of players at a time.
//
// A profile is one slice of numbers: a column for each coordinate of each group's action, and in
// each column an entry for each player of the group.
package game

import (
	"math"
	"sync"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/crew"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// Spec is a game as the language describes it. Costs are expressions of i, t, and Read nodes
// whose columns count through all groups in order.
type Spec struct {
	Graph  *graph.Graph
	Groups []GroupSpec
	// Shared are the constraints on all players together.
	Shared []Constraint
	// Episodes is the horizon, and Reach the last episode that will be evaluated.
	Episodes, Reach int
	// Rounds is about how many times the game will be evaluated, which decides what is worth tuning.
	// Solves is about how many equilibria will be sought.
	Rounds, Solves int
	Numeric        bool
	Tolerance      float64
	Seed           uint64
	Backend        kernel.Backend
}

// GroupSpec is a set of players who share one cost formula.
type GroupSpec struct {
	Size        int
	Cost        graph.Node
	Columns     []Column
	Constraints []Constraint
	// Update is a custom rule's next action, or nil. Beside all that a cost reads, it reads the
	// variables Reply and Slope.
	Update, Reply, Slope []graph.Node
}

// Column is one coordinate of a group's action. Its parts are expressions of i and t.
type Column struct {
	Lo, Hi graph.Node
	// Start is 0 for the default.
	Start graph.Node
}

// Constraint is one number that a require or shared statement constrains.
type Constraint struct {
	argmin.Constraint
	// Source is the caller's number for the statement that it comes from.
	Source int
}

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
	alone      []Block
}

// Dim is the number of coordinates in one player's action.
func (gr *Group) Dim() int { return len(gr.Columns) }

// Position is the place in a profile of a coordinate of a member, both counted from 0.
func (gr *Group) Position(coordinate, member int) int { return gr.Offset + coordinate*gr.Size + member }

// Game is a compiled Spec. It holds the state of one evaluation, so one goroutine leads it.
type Game struct {
	Spec
	Crew    *crew.Crew
	Groups  []*Group
	Cohorts []*Cohort
	// Players and Size are the numbers of players and of coordinates in a profile.
	Players, Size int
	// Singular says that costs are evaluated just inside the box, as they may not be finite on it.
	Singular bool
	// Building guards the graph while workers compile on demand.
	Building sync.Mutex

	columns []*Group // by column
	blocks  []*Block
	deps    graph.Deps // of all costs, bounds and constraints
	box     box
	// extent is the size of open-ended actions in play, and widest the width of the widest window.
	extent, widest float64
	state
	costs, field, breaches, pull *Outputs
	fieldTo                      []float64
	storeField                   func(l *Lanes, first int)
}

// New lays a game out. It fails with a *Fault if a bound is undefined or an interval empty.
func New(spec Spec, leader *crew.Crew) *Game {
	gm := &Game{Spec: spec, Crew: leader}
	g := gm.Graph
	g.Check = func() { gm.Crew.Check() }
	for k, s := range spec.Groups {
		gr := &Group{GroupSpec: s, Index: k, FirstPlayer: gm.Players, FirstColumn: len(gm.columns), Offset: gm.Size}
		gm.Groups, gm.Players, gm.Size = append(gm.Groups, gr), gm.Players+s.Size, gm.Size+s.Size*gr.Dim()
		for _, column := range s.Columns {
			gm.columns = append(gm.columns, gr)
			gm.box.deps |= g.Deps(column.Lo) | g.Deps(column.Hi)
		}
		gm.deps |= gm.box.deps
		for _, root := range gm.roots(gr) {
			gm.deps |= g.Deps(root)
			gm.Numeric = gm.Numeric || g.Opaque(root)
		}
	}
	gm.Bounds(1)
	if gm.layOut(); gm.singular() {
		gm.Singular = true
		gm.layOut()
	}
	gm.cutBlocks()
	return gm
}

// roots lists a group's cost, then its own constraints, then the shared ones.
func (gm *Game) roots(gr *Group) []graph.Node {
	roots := []graph.Node{gr.Cost}
	for _, c := range gm.ConstraintsOn(gr) {
		roots = append(roots, c.Excess)
	}
	return roots
}

// Varies reports whether anything in the game depends on t.
func (gm *Game) Varies() bool { return gm.deps&graph.OnEpisode != 0 }

// Locate gives the group, coordinate and member at a position of a profile.
func (gm *Game) Locate(position int) (gr *Group, coordinate, member int) {
	for _, gr = range gm.Groups {
		if position < gr.Offset+gr.Size*gr.Dim() {
			break
		}
	}
	return gr, (position - gr.Offset) / gr.Size, (position - gr.Offset) % gr.Size
}

// Member gives the group of a player, and their place in it.
func (gm *Game) Member(player int) (gr *Group, member int) {
	for _, gr = range gm.Groups {
		if player < gr.FirstPlayer+gr.Size {
			break
		}
	}
	return gr, player - gr.FirstPlayer
}

var inf = math.Inf(1)
