package game

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// Spec is a game as the language describes it. Costs are expressions of i, t, and Read nodes
// whose columns count through all groups in order.
type Spec struct {
	Settings
	// Graph belongs to the Program that is made from the Spec.
	Graph  *graph.Graph
	Groups []GroupSpec
	// Shared are the constraints on all players together.
	Shared []Constraint
	// Params holds typical values of the graph's runtime parameters.
	Params []float64
	// Scaled says that the columns' units need no measuring.
	Scaled bool
}

// Settings is all of a Spec that is no formula.
type Settings struct {
	// Episodes is the horizon, and Reach the last episode that will be evaluated.
	Episodes, Reach int
	// Rounds is about how many times the game will be evaluated, which decides what is worth tuning.
	// Solves is about how many equilibria will be sought.
	Rounds, Solves int
	Numeric        bool
	// Sampled says that some formula stands for an expectation only approximately.
	Sampled bool
	// Aim is the largest relative error at which the quadrature in those aims, and Extent their largest mean size.
	Aim, Extent float64
	// Rippled is as in chance.Accuracy.
	Rippled bool
	// Staged says that the costs include the equilibrium of later stages.
	Staged bool
	// JacobianStep, unless it is 0, replaces graph.SecondStep where slopes have fewer digits than usual.
	JacobianStep float64
	// Landmarks, if not nil, gives profiles from which each player's search for a reply also tries their action.
	// They have NaN for the coordinates that do not matter.
	Landmarks func(at Point, params []float64) [][]float64
	// Proposal, if not nil, gives what another method holds to be a player's best reply, or nil. It has a multiplier
	// for each constraint on the player.
	Proposal func(at Point, params []float64, player int) *search.Proposal

	Tolerance float64
	Seed      uint64
	Backend   kernel.Backend
}

// Estimated reports whether nothing can be proved of the script's game from these formulas.
func (s Settings) Estimated() bool { return s.Sampled || s.Staged }

// FormulasOf lists a group's cost, bounds and constraints, the shared ones too.
func (s *Spec) FormulasOf(gr GroupSpec) []graph.Node {
	formulas := []graph.Node{gr.Cost}
	for _, c := range gr.Columns {
		formulas = append(formulas, c.Lo, c.Hi)
	}
	for _, c := range slices.Concat(gr.Constraints, s.Shared) {
		formulas = append(formulas, c.Excess)
	}
	return formulas
}

// ReadsEpisode reports whether any of those formulas depends on t.
func (s *Spec) ReadsEpisode() bool {
	return slices.ContainsFunc(s.Groups, func(gr GroupSpec) bool {
		return slices.ContainsFunc(s.FormulasOf(gr), func(n graph.Node) bool { return s.Graph.On(n, graph.OnEpisode) })
	})
}

// AddParam adds a runtime parameter that stays from lo to hi.
func (s *Spec) AddParam(typical []float64, lo, hi float64) graph.Param {
	s.Params = append(s.Params, typical...)
	return s.Graph.AddParam(len(typical), lo, hi)
}

// GroupSpec is a set of players who share one cost formula.
type GroupSpec struct {
	Size        int
	Cost        graph.Node
	Columns     []Column
	Constraints []Constraint
	// Update holds the formulas of the rules and the next states. Beside all that a cost reads, they read
	// the variables in Reply and Observed.
	Update, Reply []graph.Node
	// Watched lists further costs to evaluate for each player. Observed matches it, or is nil.
	Watched  []graph.Node
	Observed []Observation
}

// Observation holds the variables that stand for a cost's value, and for its slopes in the own action.
type Observation struct {
	Value  graph.Node
	Slopes []graph.Node
}

// Column is one coordinate of a group's action. Its parts are expressions of i and t.
type Column struct {
	Lo, Hi graph.Node
	// These are 0 for the default.
	Start, Unit, Centre graph.Node
	graph.Set
	// Stage is when it is chosen. Only package stage looks at that, and takes bounds that read earlier actions.
	Stage int
}

// Held gives the column with its interval shrunk to one point where a condition holds.
func (c Column) Held(g *graph.Graph, when graph.Node) Column {
	point := g.Clamp(g.Const(0), c.Lo, c.Hi)
	if c.Values != nil {
		point = c.Lo
		c.Values = graph.Map(c.Values, func(value graph.Node) graph.Node { return g.Select(when, point, value) })
	}
	c.Lo, c.Hi = g.Select(when, point, c.Lo), g.Select(when, point, c.Hi)
	return c
}

func (c Column) rewritten(f func(graph.Node) graph.Node) Column {
	for _, part := range []*graph.Node{&c.Lo, &c.Hi, &c.Start, &c.Unit, &c.Centre} {
		if *part != 0 {
			*part = f(*part)
		}
	}
	if c.Values != nil {
		c.Values = graph.Map(c.Values, f)
	}
	return c
}

// Constraint is one number that a require or shared statement constrains.
type Constraint struct {
	argmin.Constraint
	// Source is the caller's number for the statement that it comes from.
	Source int
}
