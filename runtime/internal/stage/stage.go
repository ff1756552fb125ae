// Package stage turns a game in stages into one in the first stage's actions, whose costs include the
// equilibrium that follows. Each later stage is a game of its own, with the earlier actions as its
// runtime parameters.
package stage

import (
	"errors"
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/nash"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/reply"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// Limits on a game in stages. MostEarly is the most numbers that are chosen before the last stage.
const (
	Most      = 3
	MostEarly = 200
)

// often is about how many times a later stage will be solved.
const often = 10_000

var inf = math.Inf(1)

// Game is a game in stages. It keeps its solvers' memory, and so serves the one goroutine of its Pool.
type Game struct {
	// Whole has all actions at once. A bound that reads earlier actions is as wide as it can get.
	Whole *game.Evaluator
	// First is the game in the first stage's actions.
	First *game.Subgame
	Pool  *pool.Pool

	// spec is the game as it was given, and stages lists the numbers of its stages.
	spec   game.Spec
	stages []int
	after  *sequel
	// params lists the runtime parameters that the game reads.
	params []graph.Param
	// spreads is about how much each player's cost varies over the box.
	spreads []float64
}

// Numbers lists the stages in which something is chosen, in order.
func Numbers(spec game.Spec) (stages []int) {
	for _, gr := range spec.Groups {
		for _, column := range gr.Columns {
			stages = append(stages, column.Stage)
		}
	}
	slices.Sort(stages)
	return slices.Compact(stages)
}

// New splits a game of several stages. First takes over its graph.
func New(spec game.Spec, leader *pool.Pool) *Game {
	gm := &Game{Pool: leader.Alone(), spec: spec, stages: Numbers(spec)}
	gm.spec.Graph = spec.Graph.Clone()
	gm.spec.Rounds = often
	gm.spec.Solves = often
	gm.spec.Numeric = false // the first stage takes differences of what the later ones find, and so needs all their digits
	gm.Whole = game.New(gm.relaxed(), gm.Pool).NewEvaluator(gm.Pool)
	gm.findParams()
	gm.measureSpreads()
	gm.First, gm.after = gm.split(spec, 0)
	gm.First.Proposal = gm.proposals()
	return gm
}

func (gm *Game) copySpec() game.Spec {
	spec := gm.spec
	spec.Graph = spec.Graph.Clone()
	spec.Groups = slices.Clone(spec.Groups)
	spec.Params = slices.Clone(spec.Params)
	return spec
}

// relaxed is the game with all bounds as wide as earlier actions can make them.
func (gm *Game) relaxed() game.Spec {
	spec := gm.copySpec()
	g := spec.Graph
	var columns []graph.Column
	for k, gr := range spec.Groups {
		spec.Groups[k].Columns = slices.Clone(gr.Columns)
		columns = append(columns, slices.Repeat([]graph.Column{{Size: gr.Size}}, len(gr.Columns))...)
	}
	for _, stage := range gm.stages {
		g.SetColumns(columns)
		at := 0
		for _, gr := range spec.Groups {
			ranges := g.Ranges(func(n graph.Node) (interval.Interval, bool) {
				if g.Op(n) == graph.Player {
					return interval.Whole(1, gr.Size), true
				}
				return interval.Whole(1, spec.Reach), g.Op(n) == graph.Episode
			})
			for d := range gr.Columns {
				if column := &gr.Columns[d]; column.Stage == stage {
					lo, hi := ranges(column.Lo).Lo, ranges(column.Hi).Hi
					columns[at].Range = interval.Action(lo, hi)
					if readsActions(g, *column) && column.Whole {
						lo, hi = math.Ceil(lo), math.Floor(hi)
					}
					if readsActions(g, *column) {
						column.Lo, column.Hi, column.Values = g.Const(lo), g.Const(hi), nil
					}
				}
				at++
			}
		}
	}
	return spec
}

func readsActions(g *graph.Graph, c game.Column) bool {
	return g.On(c.Lo, graph.OnOthers) || g.On(c.Hi, graph.OnOthers)
}

// Joint is the game in which all stages are chosen at once. A bound that reads earlier actions is a constraint.
func (gm *Game) Joint() *reply.Game {
	spec, column := gm.relaxed(), 0
	g := spec.Graph
	for k, gr := range gm.spec.Groups {
		own := slices.Clone(gr.Constraints)
		for _, c := range gr.Columns {
			action := g.Read(column, g.Player())
			column++
			if !readsActions(g, c) {
				continue
			}
			limits := []argmin.Constraint{{Excess: g.Sub(c.Lo, action)}, {Excess: g.Sub(action, c.Hi)}}
			if c.Values != nil {
				distances := graph.Map(c.Values, func(value graph.Node) graph.Node { return g.Abs(g.Sub(action, value)) })
				limits = append(limits, argmin.Constraint{Excess: g.Fold(graph.Min, distances...)})
			}
			for _, limit := range limits {
				own = append(own, game.Constraint{Constraint: limit, Source: -1})
			}
		}
		spec.Groups[k].Constraints = own
	}
	spec.Rounds, spec.Solves = 1, 1
	return reply.Classified(game.New(spec, gm.Pool).NewEvaluator(gm.Pool))
}

func (gm *Game) findParams() {
	g := gm.spec.Graph
	var roots []graph.Node
	for _, gr := range gm.spec.Groups {
		roots = append(roots, gm.spec.FormulasOf(gr)...)
	}
	for _, n := range g.Find(roots, graph.OnParam, g.IsParam) {
		if !slices.Contains(gm.params, g.ParamOf(n)) {
			gm.params = append(gm.params, g.ParamOf(n))
		}
	}
}

// measureSpreads takes the median size of each cost over a few profiles, which no pole misleads.
func (gm *Game) measureSpreads() {
	const samples, dimensions = 15, 6
	whole := gm.Whole
	x := make([]float64, whole.Size)
	costs := make([]float64, whole.Players)
	sizes := make([][]float64, whole.Players)
	box := whole.Box(1)
	search.Samples(dimensions, samples, func(shares []float64) {
		for k := range x {
			x[k] = box.Side(k).Sample(shares[k%dimensions])
		}
		whole.Varying(game.At(1, x), costs, nil)
		for player, cost := range costs {
			if size := math.Abs(cost); size > 0 && size < inf {
				sizes[player] = append(sizes[player], size)
			}
		}
	})
	for _, seen := range sizes {
		slices.Sort(seen)
		gm.spreads = append(gm.spreads, append(seen, 1)[len(seen)/2])
	}
}

// stageOf gives the stage that a constraint binds: the last among the player's own actions in it, or for a
// shared one among all.
func (gm *Game) stageOf(gr *game.Group, c game.Constraint) int {
	var columns []game.Column
	if gr == nil {
		columns = gm.Whole.ColumnsIn(gm.spec.Graph, c.Excess, nil)
	} else {
		columns = gm.Whole.OwnColumnsIn(gr, slices.Index(gm.spec.Groups[gr.Index].Constraints, c))
	}
	if columns == nil && gr != nil {
		columns = gr.Columns
	}
	stage := gm.stages[0]
	for _, column := range columns {
		stage = max(stage, column.Stage)
	}
	return stage
}

// roleIn says what becomes of each column in the game of a stage.
func roleIn(stage int) func(game.Column) game.Role {
	return func(c game.Column) game.Role {
		switch {
		case c.Stage < stage:
			return game.Held
		case c.Stage > stage:
			return game.Following
		}
		return game.Free
	}
}

// split gives the game of one of the stages, and what follows it, which is nil for the last.
func (gm *Game) split(spec game.Spec, index int) (*game.Subgame, *sequel) {
	stage, last := gm.stages[index], index == len(gm.stages)-1
	var after *sequel
	if !last {
		after = gm.newSequel(index)
		spec.Groups = slices.Clone(spec.Groups)
		for k := range spec.Groups {
			spec.Groups[k].Cost = after.cost(spec.Graph, gm.Whole.Groups[k], nil)
		}
		spec.Staged = true
		spec.JacobianStep = gm.jacobianStep()
		if !after.finite {
			spec.Landmarks = gm.landmarks(stage)
		}
	}
	part := gm.Whole.Restrict(spec, game.Restriction{
		Role:  roleIn(stage),
		Keeps: func(gr *game.Group, c game.Constraint) bool { return gm.stageOf(gr, c) == stage },
		Follow: func(p *game.Subgame, position graph.Node) graph.Node {
			return p.Rewrite(after.action(p.Graph, position))
		},
	})
	return part, after
}

// Outcome is a whole profile in which the later stages are in equilibrium.
type Outcome struct {
	X, Costs []float64
	// Multipliers is as in nash.Point, and 0 for the stages that were given.
	Multipliers [][]float64
}

// Complete lets the later stages answer a profile of the first, at that game's runtime parameters. The
// caller must not change the result.
func (gm *Game) Complete(at game.Point, params []float64) *Outcome {
	x := make([]float64, gm.Whole.Size)
	gm.First.Put(x, at.X)
	return &gm.after.answer(at.Episode, params, x).Outcome
}

// Later is what is known of a later stage at an outcome.
type Later struct {
	Stage int
	// Proved says that none of its players can gain, and Equilibria is how many it was found to have.
	Proved     bool
	Equilibria int
	// Indifferent says that there are others, but none that changes its players' costs or suits the stage before better.
	Indifferent bool
	// Generalised is as in game.Program.
	Generalised bool
}

// Examine looks at each later stage, after the moves that an outcome made before it.
func (gm *Game) Examine(at game.Point, params []float64) (all []Later) {
	o := gm.Complete(at, params)
	for after := gm.after; after != nil; after = after.level().after {
		all = append(all, after.level().examine(at.Episode, params, o))
	}
	return all
}

// Determined reports whether the stage after the first is the last, and is proved to have just one equilibrium.
func (gm *Game) Determined() bool { return gm.after.level().unique }

// Failure says that a later stage has no answer after some move.
type Failure struct {
	Stage, Episode int
	// X is a whole profile that holds the move.
	X []float64
	// Fault is in the whole game's numbers, or nil if no equilibrium was found. Proved says that there is none.
	Fault  *game.Fault
	Proved bool
}

func (*Failure) Error() string { return "a later stage has no equilibrium" }

func (l *level) failure(episode int, x []float64, err error) error {
	failure := &Failure{Stage: l.stage, Episode: episode, X: slices.Clone(x)}
	var notFound *nash.NotFound
	var fault *game.Fault
	switch {
	case errors.As(err, &notFound):
		failure.Proved = notFound.Proved
	case errors.As(err, &fault):
		failure.Fault = l.WholeFault(fault, x)
	default:
		return err
	}
	return failure
}

// wholeFailure is failure for an error of the whole game.
func (l *level) wholeFailure(episode int, x []float64, err error) error {
	if fault := (*game.Fault)(nil); errors.As(err, &fault) {
		return &Failure{Stage: l.stage, Episode: episode, X: x, Fault: fault}
	}
	return err
}
