package lower

import (
	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/chance"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/play"
	"github.com/bestreply/bestreply/runtime/internal/stage"
)

// Compiled is a model's game as expressions.
type Compiled struct {
	// Spec is the game of the first stage, and Stages nil unless there are later ones.
	Spec   game.Spec
	Stages *stage.Game

	Layout *Layout
	// Reads holds the declarations that the game was made from, other than its runtime parameters.
	Reads  Reads
	Params Params
	// Varies says that the game depends on t, and Driven that it reads a state.
	Varies, Driven bool
	// Dynamics and Arguments are set for a game that was compiled for play.
	Dynamics  *play.Dynamics
	Arguments []Argument
}

// A lowering is one use of the interpreter to put formulas on a graph.
type lowering struct {
	symbolic *evaluator
	Layout   *Layout
	compiled *Compiled
	// whole is that of all stages, while the rules of the first are lowered.
	whole *lowering
}

func (env *Env) newLowering(model *Model, layout *Layout, g *graph.Graph, reads Reads) *lowering {
	ev := env.newEvaluator(model, reads)
	ev.useGraph(g)
	ev.inGame = true
	ev.episode = g.Episode()
	ev.states = ev.startOf
	ev.layout = layout
	return &lowering{symbolic: ev, Layout: layout}
}

// Play says what a game is compiled for, if for play: its rules are part of it, and its states symbolic.
type Play struct {
	// Reach is the last episode, and Assumed holds the range of each state that the game reads.
	Reach   int
	Assumed map[string]Range
}

// Compile lowers a model's game. The params that have a range stay symbolic, as runtime parameters.
// If the seed has one, the game serves any seed, unless it reads a param that is drawn and has none.
// Unless it is for play, the states stand at their starts.
func (env *Env) Compile(model *Model, ranges map[string]Range, forPlay *Play) *Compiled {
	c := &Compiled{Reads: Reads{StructureKey: model.Get(StructureKey)}}
	structure := model.Structure()
	if len(structure.Groups) == 0 {
		Fail(dsl.Span{}.Errorf("there is no game yet").Fix("Declare one, for example:\n  players 2\n  action x in [0, 1]\n  cost (x[i] - x[-i]/2)^2"))
	}
	c.Layout = env.layOut(model, structure, c.Reads)
	options := env.Options(model, c.Reads)
	horizon := env.Horizon(model, c.Reads)
	c.Spec.Settings = game.Settings{Episodes: horizon, Reach: horizon + 1, Numeric: options.Numeric, Tolerance: options.Tolerance}
	c.Spec.Seed = env.Seed(model, nil)
	if _, changes := ranges[SeedKey]; !changes {
		env.Seed(model, c.Reads)
	}
	c.Spec.Graph = graph.New()
	l := env.newLowering(model, c.Layout, c.Spec.Graph, c.Reads)
	c.Params, c.Spec.Params = l.symbolic.addParams(ranges)
	l.compiled, l.symbolic.probes = c, l.probes(&c.Spec)
	var t *turn
	if forPlay != nil {
		c.Spec.Reach = max(c.Spec.Reach, forPlay.Reach)
		t = l.newTurn(forPlay.Assumed)
	}
	for k := range c.Layout.Groups {
		c.Spec.Groups = append(c.Spec.Groups, game.GroupSpec{Size: c.Layout.Groups[k].Size, Columns: l.columns(k)})
	}
	var costs []graph.Node
	for k := range c.Layout.Groups {
		costs = append(costs, l.group(k))
	}
	l.standFor(-1, true)
	for _, d := range structure.Shared {
		c.Spec.Shared = append(c.Spec.Shared, l.constraint(d, -1)...)
	}
	c.Varies = c.Spec.ReadsEpisode()
	c.Driven = model.StatesIn(true) != nil
	l.symbolic.noteSampling(&c.Spec)
	if len(stage.Numbers(c.Spec)) > 1 {
		l.split()
	}
	if t != nil {
		if c.Stages != nil {
			costs = t.playFirstStage(costs)
		}
		t.costs = costs
		t.finish()
		c.Layout.States = append(c.Layout.States, t.Layout.States[len(c.Layout.States):]...)
	}

	return c
}

// probes gives those of probesOf, made again whenever more of the game is known.
func (c *lowering) probes(spec *game.Spec) func() []chance.Probe {
	var probes []chance.Probe
	groups, params := -1, 0
	return func() []chance.Probe {
		if groups != len(spec.Groups) || params != len(spec.Params) {
			probes = probesOf(spec, len(spec.Groups) >= len(c.Layout.Groups))
			groups = len(spec.Groups)
			params = len(spec.Params)
		}
		return probes
	}
}

// Welfare lowers a model's welfare on a graph of its game, or returns 0 if it declares none.
func (env *Env) Welfare(model *Model, layout *Layout, spec *game.Spec, reads Reads) graph.Node {
	l := env.newLowering(model, layout, spec.Graph, reads)
	l.symbolic.probes = l.probes(spec)
	l.standFor(-1, true)
	d := l.symbolic.lookup(WelfareKey)
	if d == nil {
		return 0
	}
	welfare := l.symbolic.integrate(d.Expr, l.number("welfare", d.Expr, d.Scope), 0)
	l.symbolic.noteSampling(spec)
	return welfare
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
	l.symbolic.states = nil
	o.Value = l.number("the objective", e, scope)
	if l.symbolic.chance != nil { // a quadrature rule holds only where it was tested
		Fail(e.Errorf("the objective reads a draw"))
	}
	return o
}
