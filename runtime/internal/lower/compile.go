package lower

import (
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// Compiled is a model's game as expressions.
type Compiled struct {
	Spec   game.Spec
	Layout *Layout
	// Reads holds the declarations that the game was made from, other than its runtime parameters.
	Reads  Reads
	Params Params
	// Varies says that the game depends on t.
	Varies bool
}

// A lowering is one use of the interpreter to put formulas on a graph.
type lowering struct {
	symbolic *evaluator
	Layout   *Layout
}

func (env *Env) newLowering(model *Model, layout *Layout, g *graph.Graph, reads Reads) *lowering {
	g.Check = env.Pool.Check
	ev := env.newEvaluator(model, reads)
	ev.symbols = symbols{g: g, tables: map[listKey]*tabled{}, arrays: map[listKey]graph.Node{}, unrolled: map[loopKey]bool{}}
	ev.inGame, ev.episode = true, g.Episode()
	return &lowering{ev, layout}
}

// Compile lowers a model's game. The params that have a range stay symbolic, as runtime parameters.
func (env *Env) Compile(model *Model, ranges map[string]Range) *Compiled {
	c := &Compiled{Reads: Reads{StructureKey: model.Get(StructureKey)}}
	structure := model.Structure()
	if len(structure.Groups) == 0 {
		Fail(dsl.Span{}.Errorf("there is no game yet").Fix("Declare one, for example:\n  players 2\n  action x in [0, 1]\n  cost (x[i] - x[-i]/2)^2"))
	}
	c.Layout = env.layOut(model, structure, c.Reads)
	options, horizon := env.Options(model, c.Reads), env.Horizon(model, c.Reads)
	c.Spec.Settings = game.Settings{Episodes: horizon, Reach: horizon + 1, Numeric: options.Numeric, Tolerance: options.Tolerance, Seed: options.Seed}
	c.Spec.Graph = graph.New()
	l := env.newLowering(model, c.Layout, c.Spec.Graph, c.Reads)
	c.Params, c.Spec.Params = l.symbolic.addParams(ranges)
	for k := range c.Layout.Groups {
		c.Spec.Groups = append(c.Spec.Groups, l.group(k))
	}
	l.standFor(-1, true)
	for _, d := range structure.Shared {
		c.Spec.Shared = append(c.Spec.Shared, l.constraint(d, -1)...)
	}
	c.Varies = c.varies()
	return c
}

func (c *Compiled) varies() bool {
	for _, group := range c.Spec.Groups {
		nodes := []graph.Node{group.Cost}
		for _, column := range group.Columns {
			nodes = append(nodes, column.Lo, column.Hi)
		}
		for _, constraint := range slices.Concat(group.Constraints, c.Spec.Shared) {
			nodes = append(nodes, constraint.Excess)
		}
		if slices.ContainsFunc(nodes, func(n graph.Node) bool { return c.Spec.Graph.On(n, graph.OnEpisode) }) {
			return true
		}
	}
	return false
}

// Welfare lowers a model's welfare on a graph of its game, or returns 0 if it declares none.
func (env *Env) Welfare(model *Model, layout *Layout, g *graph.Graph, reads Reads) graph.Node {
	l := env.newLowering(model, layout, g, reads)
	l.standFor(-1, true)
	d := l.symbolic.lookup(WelfareKey)
	if d == nil {
		return 0
	}
	return l.number("welfare", d.Expr, d.Scope)
}

// Objective is an expression of params, on a graph of its own.
type Objective struct {
	Graph  *graph.Graph
	Value  graph.Node
	Params Params
}

// LowerObjective lowers an expression, with the params that have a range left symbolic. It fails for
// one that reads a result.
func (env *Env) LowerObjective(model *Model, e *dsl.Expr, scope *Scope, ranges map[string]Range) *Objective {
	o := &Objective{Graph: graph.New()}
	l := env.newLowering(model, &Layout{}, o.Graph, Reads{})
	for name := range ranges {
		if d := model.Get(name); d == nil || d.Kind != Param {
			Fail(e.Errorf("%s is not a param", name))
		}
	}
	o.Params, _ = l.symbolic.addParams(ranges)
	o.Value = l.number("the objective", e, scope)
	return o
}
