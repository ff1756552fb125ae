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
	// Reads holds the declarations that the game was made from, other than its knobs.
	Reads Reads
	// Knobs holds the tables through which the game reads the params that may change.
	Knobs map[string]*graph.Table
	// ListKnobs holds those that are lists.
	ListKnobs map[string]bool

	symbolic *evaluator
}

// Compile lowers a model's game. The params named as knobs, each a number or a list of numbers,
// stay symbolic.
func (env *Env) Compile(model *Model, knobs []string) *Compiled {
	c := &Compiled{Reads: Reads{StructureKey: model.Get(StructureKey)}, Knobs: map[string]*graph.Table{}, ListKnobs: map[string]bool{}}
	structure := model.Structure()
	if len(structure.Groups) == 0 {
		Fail(dsl.Span{}.Errorf("there is no game yet").Fix("Declare one, for example:\n  players 2\n  action x in [0, 1]\n  cost (x[i] - x[-i]/2)^2"))
	}
	c.Layout = env.layOut(model, structure, c.Reads)
	options, g := env.Options(model, c.Reads), graph.New()
	g.Check = env.Crew.Check
	horizon := env.Horizon(model, c.Reads)
	c.Spec = game.Spec{Graph: g, Episodes: horizon, Reach: horizon + 1, Numeric: options.Numeric, Tolerance: options.Tolerance, Seed: options.Seed}

	ev := env.newEvaluator(model, c.Reads)
	ev.g, ev.tables, ev.unrolled, ev.inGame, ev.episode = g, map[listKey]*tabled{}, map[*dsl.Expr]bool{}, true, g.Episode()
	c.symbolic = ev
	for _, name := range knobs {
		c.addKnob(name, env.Constant(model, model.Get(name), nil))
	}
	for k := range c.Layout.Groups {
		c.Spec.Groups = append(c.Spec.Groups, c.group(k))
	}
	c.standFor(-1, true)
	for _, d := range structure.Shared {
		c.Spec.Shared = append(c.Spec.Shared, c.constraint(d, -1)...)
	}
	return c
}

// Varies reports whether the game depends on t.
func (c *Compiled) Varies() bool {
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

// Welfare lowers a model's welfare, or returns 0 if it declares none. The model must have the
// same game.
func (c *Compiled) Welfare(env *Env, model *Model, reads Reads) graph.Node {
	ev := c.symbolic
	ev.env, ev.model, ev.reads, ev.g.Check = env, model, reads, env.Crew.Check
	if c.standFor(-1, true); ev.lookup(WelfareKey) == nil {
		return 0
	}
	return c.number("welfare", model.Get(WelfareKey).Expr, model.Get(WelfareKey).Scope)
}

func (c *Compiled) addKnob(name string, value Value) {
	ev, table := c.symbolic, &graph.Table{Knob: true}
	numbers, isList := value.(Vector)
	if x, ok := value.(float64); ok {
		numbers = Vector{x}
	}
	if len(numbers) == 0 {
		Fail(dsl.Span{}.Errorf("%s is %s, which cannot change without compiling again", name, Describe(value)))
	}
	table.Values = append(table.Values, numbers...)
	id := ev.g.AddTable(table)
	at := func(k Value) Value { return ev.g.Lookup(id, ev.node(k)) }
	if c.Knobs[name], c.ListKnobs[name] = table, isList; ev.knobs == nil {
		ev.knobs = map[string]Value{}
	}
	if ev.knobs[name] = at(1.0); isList {
		ev.knobs[name] = &sequence{first: 1.0, last: float64(len(numbers)), at: at}
	}
}
